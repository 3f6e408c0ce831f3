#include "collector/environment.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "records/run_folder.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

constexpr const char* opencl_module = "libwarpwave-opencl.so";
constexpr const char* cuda_module = "libwarpwave-cuda.so";

fs::path library_folder() {
    return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/warpwave";
}

void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

// The loader that a program would get, if that loader knows nothing of layers; else "".
std::string opencl_loader_without_layers() {
    void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (loader == nullptr) return "";
    std::string path = library_holding(dlsym(loader, "clGetPlatformIDs"));
    dlclose(loader);
    // There is no way to ask, but a loader that reads the variable has its name inside.
    const auto contents = read_small_file(path);
    return contents && contents->find("OPENCL_LAYERS") == std::string::npos ? path : "";
}

void hook_opencl(const fs::path& libraries) {
    // Ours goes first, which the loader puts nearest to the drivers.
    std::string layers = libraries / opencl_module;
    for (const std::string& layer : split(environment_variable("OPENCL_LAYERS"), ':')) {
        if (fs::path(layer).filename() != opencl_module) layers += ":" + layer;
    }
    set("OPENCL_LAYERS", layers);
    set(records::opencl_layers_variable, layers);

    const std::string loader = opencl_loader_without_layers();
    if (loader.empty()) return;
    set(records::opencl_loader_variable, fs::absolute(loader));
    const std::string others = environment_variable("LD_LIBRARY_PATH");
    const std::string stand_in = libraries / "opencl-loader";
    set("LD_LIBRARY_PATH", others.empty() ? stand_in : stand_in + ":" + others);
}

void hook_cuda(const fs::path& libraries) {
    const std::string other = environment_variable("CUDA_INJECTION64_PATH");
    if (!other.empty() && fs::path(other).filename() != cuda_module) {
        set(records::other_cuda_injection_variable, other);
    }
    set("CUDA_INJECTION64_PATH", libraries / cuda_module);
}

}  // namespace

bool has_cuda_backend() { return fs::exists(library_folder() / cuda_module); }

void set_up_environment(const std::string& run_folder) {
    const fs::path libraries = library_folder();
    for (const char* name : {opencl_module, "libwarpwave-runtime.so"}) {
        if (fs::exists(libraries / name)) continue;
        throw Error("'" + (libraries / name).string() +
                    "' is missing: keep warpwave's bin and lib folders together");
    }
    if (libraries.string().find(':') != std::string::npos) {
        throw Error("warpwave cannot run from '" + libraries.string() +
                    "': OPENCL_LAYERS cannot hold a path with a colon");
    }
    set(records::run_folder_variable, run_folder);
    hook_opencl(libraries);
    if (has_cuda_backend()) hook_cuda(libraries);
}

}  // namespace warpwave::collector
