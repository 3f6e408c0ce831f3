// Stands for a user's own OpenCL layer or CUDA injection library: it says that it was started.
#include <CL/cl_layer.h>

#include <cstdio>

extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, size_t /*room*/, void* out, size_t* /*size_out*/) {
    if (name != CL_LAYER_API_VERSION || out == nullptr) return CL_INVALID_VALUE;
    *static_cast<cl_layer_api_version*>(out) = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* below, cl_uint* entries_out,
                   const cl_icd_dispatch** table_out) {
    std::puts("other layer started");
    *entries_out = entries;
    *table_out = below;
    return CL_SUCCESS;
}

int InitializeInjection() {
    std::puts("other injection started");
    return 1;
}

}  // extern "C"
