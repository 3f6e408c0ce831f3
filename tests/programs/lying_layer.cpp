// Stands for a faulty driver, as an OpenCL layer below warpwave's. Of every three commands, the
// second has a start of zero, and the third ends before it starts.
#include <CL/cl_layer.h>

namespace {

cl_icd_dispatch driver{};
cl_icd_dispatch table{};
unsigned commands = 0;

cl_int profiling_info(cl_event event, cl_profiling_info name, size_t room, void* out,
                      size_t* size_out) {
    const cl_int status = driver.clGetEventProfilingInfo(event, name, room, out, size_out);
    if (name != CL_PROFILING_COMMAND_START) return status;
    const unsigned turn = commands++ % 3;
    if (turn != 0) *static_cast<cl_ulong*>(out) = turn == 1 ? 0 : ~cl_ulong{0};
    return status;
}

}  // namespace

extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, size_t /*room*/, void* out, size_t* /*size_out*/) {
    if (name != CL_LAYER_API_VERSION || out == nullptr) return CL_INVALID_VALUE;
    *static_cast<cl_layer_api_version*>(out) = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* below, cl_uint* entries_out,
                   const cl_icd_dispatch** table_out) {
    table = driver = *below;
    table.clGetEventProfilingInfo = profiling_info;
    *entries_out = entries;
    *table_out = &table;
    return CL_SUCCESS;
}

}  // extern "C"
