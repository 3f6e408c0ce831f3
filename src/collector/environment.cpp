#include "collector/environment.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "records/run_folder.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

fs::path library_folder() {
    return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/warpwave";
}

// The loader that a program would get, if that loader knows nothing of layers; else "".
std::string opencl_loader_without_layers() {
    void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (loader == nullptr) return "";
    std::string path = library_holding(dlsym(loader, "clGetPlatformIDs"));
    dlclose(loader);
    return records::ignores_opencl_layers(path) ? path : "";
}

void stand_in_for_opencl_loader(const fs::path& libraries) {
    const std::string loader = opencl_loader_without_layers();
    if (loader.empty()) return;
    set_environment_variable(records::opencl_loader_variable, fs::absolute(loader));
    const std::string others = environment_variable("LD_LIBRARY_PATH");
    const std::string stand_in = libraries / "opencl-loader";
    set_environment_variable("LD_LIBRARY_PATH",
                             others.empty() ? stand_in : stand_in + ":" + others);
}

}  // namespace

bool has_cuda_backend() { return fs::exists(library_folder() / records::cuda_module); }

void set_up_environment(const std::string& run_folder) {
    const fs::path libraries = library_folder();
    for (const char* name : {records::opencl_module, records::runtime_library}) {
        if (fs::exists(libraries / name)) continue;
        throw Error("'" + (libraries / name).string() +
                    "' is missing: keep warpwave's bin and lib folders together");
    }
    set_environment_variable(records::run_folder_variable, run_folder);
    records::add_hooks_to_environment(libraries);
    stand_in_for_opencl_loader(libraries);
}

}  // namespace warpwave::collector
