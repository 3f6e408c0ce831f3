#pragma once

#include <string>

// How our modules get into a process: through the variables that the runtimes read as they start.
namespace warpwave::records {

// These are in lib/warpwave.
constexpr const char* runtime_library = "libwarpwave-runtime.so";
constexpr const char* opencl_module = "libwarpwave-opencl.so";
constexpr const char* cuda_module = "libwarpwave-cuda.so";
constexpr const char* amd_module = "libwarpwave-amd.so";
constexpr const char* hip_watch_library = "libwarpwave-hip-watch.so";
constexpr const char* marker_module = "libwarpwave-markers.so";
constexpr const char* openmp_module = "libwarpwave-openmp.so";
constexpr const char* roctx_folder = "roctx";  // has links to our ROCTx libraries, and nothing else

// These are in lib.
constexpr const char* roctx_library = "librocprofiler-sdk-roctx.so.1";
constexpr const char* tool_library = "librocprofiler-sdk.so.1";

// How the file name of any version of HIP's runtime begins.
constexpr const char* hip_library_stem = "libamdhip64";

constexpr const char* tool_libraries_variable = "ROCP_TOOL_LIBRARIES";

// What the user had in CUDA_INJECTION64_PATH; our CUDA module loads it too.
constexpr const char* other_cuda_injection_variable = "WARPWAVE_OTHER_CUDA_INJECTION";

// Likewise for NVTX_INJECTION64_PATH and our marker module.
constexpr const char* other_nvtx_injection_variable = "WARPWAVE_OTHER_NVTX_INJECTION";

// A copy of OPENCL_LAYERS, which some loaders damage as they read it.
constexpr const char* opencl_layers_variable = "WARPWAVE_OPENCL_LAYERS";

// The OpenCL loader that our stand-in for it forwards to.
constexpr const char* opencl_loader_variable = "WARPWAVE_OPENCL_LOADER";

// Whether the OpenCL loader in this file knows nothing of layers, as the CUDA toolkit's does not.
bool ignores_opencl_layers(const std::string& loader_path);

// Names the modules of `folder` in this process's environment, keeping what the user has there.
// Doing it again changes nothing. Throws an Error if the variables cannot hold the path.
void add_hooks_to_environment(const std::string& folder);

// The part of that which concerns AMD's runtimes. The handshake takes one profiler: false means
// that the user's has that place.
bool add_amd_hooks(const std::string& folder);

// These two are separate, as a runtime that has a tool is slower even if the tool wants nothing.
// Kokkos takes one tool: false means that the user's has that place.
void add_openmp_hook(const std::string& folder);
bool add_kokkos_hook(const std::string& folder);

}  // namespace warpwave::records
