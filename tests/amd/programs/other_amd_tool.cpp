// Somebody else's tool, for HSA_TOOLS_LIB and for LD_PRELOAD. It prints the calls that it sees.

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#define AMD_INTERNAL_BUILD  // or the next header looks for its neighbours in another folder
#include <hsa/hsa_api_trace.h>

#include <cstdio>

namespace {

decltype(hsa_executable_freeze)* next_freeze;

hsa_status_t freeze(hsa_executable_t executable, const char* options) {
    std::puts("other tool: hsa_executable_freeze");
    return next_freeze(executable, options);
}

}  // namespace

extern "C" bool OnLoad(HsaApiTable* table, uint64_t /*version*/, uint64_t /*failed_count*/,
                       const char* const* /*failed_names*/) {
    next_freeze = table->core_->hsa_executable_freeze_fn;
    table->core_->hsa_executable_freeze_fn = freeze;
    return true;
}

hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream) {
    std::puts("other tool: hipGraphLaunch");
    void* next = dlsym(RTLD_NEXT, "hipGraphLaunch");
    return reinterpret_cast<decltype(&hipGraphLaunch)>(next)(graph, stream);
}
