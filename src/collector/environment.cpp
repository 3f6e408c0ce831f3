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

void require(const fs::path& library) {
    if (fs::exists(library)) return;
    throw Error("'" + library.string() +
                "' is missing: keep warpwave's bin and lib folders together");
}

// For variables that hold a list with colons.
void prepend_to(const char* variable, const std::string& item) {
    const std::string others = environment_variable(variable);
    set_environment_variable(variable, others.empty() ? item : item + ":" + others);
}

void append_to(const char* variable, const std::string& item) {
    const std::string others = environment_variable(variable);
    set_environment_variable(variable, others.empty() ? item : others + ":" + item);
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
    prepend_to("LD_LIBRARY_PATH", libraries / "opencl-loader");
}

// The search path gives our ROCTx to nearly every program that asks for AMD's, and loads nothing
// into the others. Only a preload also wins against DT_RPATH or a library with another soname.
void stand_in_for_roctx(const fs::path& libraries, bool preloads) {
    prepend_to("LD_LIBRARY_PATH", libraries / records::roctx_folder);
    if (!preloads) return;
    const std::string path = libraries.parent_path() / records::roctx_library;
    // LD_PRELOAD cannot hold a space.
    append_to("LD_PRELOAD", path.find(' ') == std::string::npos ? path : records::roctx_library);
    // AddressSanitizer refuses to run after a preload, though ours replaces none of its functions.
    prepend_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void add_tools(const fs::path& libraries, const std::vector<std::string>& tools) {
    if (!tools.empty()) require(libraries.parent_path() / records::tool_library);
    for (const std::string& tool : tools) append_to(records::tool_libraries_variable, tool);
}

}  // namespace

bool has_cuda_backend() { return fs::exists(library_folder() / records::cuda_module); }

void set_up_environment(const std::string& run_folder, const Injections& injections) {
    const fs::path libraries = library_folder();
    for (const char* name : {records::opencl_module, records::runtime_library,
                             records::marker_module, records::openmp_module}) {
        require(libraries / name);
    }
    set_environment_variable(records::run_folder_variable, run_folder);
    records::add_hooks_to_environment(libraries);
    stand_in_for_opencl_loader(libraries);
    stand_in_for_roctx(libraries, injections.roctx);
    add_tools(libraries, injections.tools);
    if (injections.openmp || !environment_variable(records::tool_libraries_variable).empty()) {
        records::add_openmp_hook(libraries);
    }
    if (injections.kokkos && !records::add_kokkos_hook(libraries)) {
        print_message(
            "Kokkos is traced only if your own Kokkos tool loads the next one in "
            "KOKKOS_TOOLS_LIBS");
    }
}

}  // namespace warpwave::collector
