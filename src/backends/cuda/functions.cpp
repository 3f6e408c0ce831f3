#include "backends/cuda/functions.hpp"

#include <algorithm>
#include <initializer_list>

namespace warpwave::cuda {
namespace {

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [name](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

Role role_of(std::string_view name) {
    if (name.starts_with("cuLaunchHostFunc")) return Role::none;
    if (name.starts_with("cuLaunch")) return Role::launches_kernel;
    if (name.starts_with("cuMemcpy")) return Role::copies;
    if (name.starts_with("cuMemset")) return Role::fills;
    if (name.starts_with("cuModuleLoad")) return Role::loads_module;
    if (starts_with_any(name, {"cuModuleUnload", "cuLibraryUnload"})) return Role::unloads_module;
    if (name.starts_with("cuGraphLaunch")) return Role::launches_graph;
    if (name.starts_with("cuStreamBeginCapture")) return Role::begins_capture;
    if (name.starts_with("cuStreamEndCapture")) return Role::ends_capture;
    if (starts_with_any(name,
                        {"cuMemAlloc", "cuMemFree", "cuMemMap", "cuMemUnmap", "cuModuleGetGlobal",
                         "cuLibraryGetGlobal", "cuStreamWriteValue", "cuStreamBatchMemOp"})) {
        return Role::changes_memory;
    }
    if (starts_with_any(name,
                        {"cuCtxEnablePeerAccess", "cuIpcGetMemHandle", "cuIpcOpenMemHandle",
                         "cuMemExportTo", "cuMemImportFrom", "cuMemPoolExport", "cuMemPoolImport",
                         "cuMulticastBind", "cuImportExternalMemory", "cuGraphicsMapResources",
                         "cuSurfObjectCreate", "cuGraphAddMemAllocNode"})) {
        return Role::shares_memory;
    }
    return Role::none;
}

bool communicates(std::string_view kernel_name) {
    const auto has = [&](const char* part) { return kernel_name.find(part) != std::string::npos; };
    return has("ncclDevKernel") || has("ncclKernel") || has("nvshmem");
}

bool is_getter(std::string_view name) {
    if (name == "cudaGetDevice") return true;  // unlike cudaGetDeviceProperties, which is slow
    return starts_with_any(name, {"cudaGetDeviceCount",
                                  "cudaGetDeviceFlags",
                                  "cudaGetLastError",
                                  "cudaPeekAtLastError",
                                  "cudaGetError",
                                  "cudaDeviceGet",
                                  "cudaStreamGet",
                                  "cudaStreamIsCapturing",
                                  "cudaPointerGetAttributes",
                                  "cudaDriverGetVersion",
                                  "cudaRuntimeGetVersion",
                                  "cudaGetDriverEntryPoint",
                                  "cuCtxGet",
                                  "cuDeviceGet",
                                  "cuDevicePrimaryCtxGetState",
                                  "cuDeviceTotalMem",
                                  "cuDriverGetVersion",
                                  "cuGetError",
                                  "cuGetProcAddress",
                                  "cuFuncGetAttribute",
                                  "cuFuncGetName",
                                  "cuKernelGetAttribute",
                                  "cuKernelGetName",
                                  "cuModuleGetLoadingMode",
                                  "cuPointerGetAttribute",
                                  "cuStreamGet",
                                  "cuStreamIsCapturing"});
}

bool is_harmless_to_batch(std::string_view name) {
    return is_getter(name) ||
           starts_with_any(
               name, {"cuCtxSetCurrent", "cuCtxPushCurrent", "cuCtxPopCurrent", "cuEventCreate",
                      "cuEventRecord", "cuOccupancy", "cuThreadExchangeStreamCaptureMode",
                      "cuKernelGetFunction", "cuLibraryGetKernel", "cuModuleGetFunction",
                      "cuTensorMapEncode"});
}

bool exposes_memory(std::string_view name) {
    return starts_with_any(name, {"cuPointerSetAttribute", "cuMemGetHandleForAddressRange",
                                  "cuFlushGPUDirectRDMAWrites"});
}

std::string public_name(std::string_view cupti_name) {
    constexpr std::size_t shortest_version = sizeof "_v3020" - 1;  // unlike a real "_v2"
    const std::size_t suffix = cupti_name.rfind("_v");
    const bool has_version =
        suffix != std::string_view::npos && cupti_name.size() - suffix >= shortest_version &&
        cupti_name.find_first_not_of("0123456789", suffix + 2) == std::string_view::npos;
    return std::string(has_version ? cupti_name.substr(0, suffix) : cupti_name);
}

}  // namespace warpwave::cuda
