#include "collector/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <ranges>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;

fs::path library_folder() { return fs::path(installed_prefix()) / "lib/warpwave"; }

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

void preload(const fs::path& library) {
    // LD_PRELOAD cannot hold a space.
    const bool has_space = library.string().find(' ') != std::string::npos;
    if (has_space) append_to("LD_LIBRARY_PATH", library.parent_path());
    append_to("LD_PRELOAD", has_space ? library.filename() : library);
    // AddressSanitizer refuses to run after a preload, though ours replace none of its functions.
    const std::string allowance = "verify_asan_link_order=0";
    if (!environment_variable("ASAN_OPTIONS").starts_with(allowance)) {
        prepend_to("ASAN_OPTIONS", allowance);
    }
}

// The search path gives our ROCTx to nearly every program that asks for AMD's, and loads nothing
// into the others. Only a preload also wins against DT_RPATH or a library with another soname.
void stand_in_for_roctx(const fs::path& libraries, bool preloads) {
    prepend_to("LD_LIBRARY_PATH", libraries / records::roctx_folder);
    if (preloads) preload(libraries.parent_path() / records::roctx_library);
}

// The names of the libraries that a program needs are near the start of its file.
bool links_hip(const std::string& program) {
    std::vector<std::string> folders{""};
    if (program.find('/') == std::string::npos) folders = split(environment_variable("PATH"), ':');
    for (const std::string& folder : folders) {
        const fs::path path = fs::path(folder) / program;
        std::error_code ignored;
        if (!fs::is_regular_file(path, ignored)) continue;
        return read_small_file(path, 1 << 20).value_or("").find(records::hip_library_stem) !=
               std::string::npos;
    }
    return false;
}

// HIP from a distribution reads no variable, so only a preload gets in before its first call.
// Programs that cannot be using it are spared that.
void watch_for_hip(const fs::path& libraries, bool is_requested, const std::string& program) {
    if (!is_requested && !has_amd_driver() && !links_hip(program)) return;
    if (!has_amd_backend()) {
        return print_message(
            "HIP and HSA are not traced: this warpwave was built without HSA's headers");
    }
    preload(libraries / records::hip_watch_library);
    if (records::add_amd_hooks(libraries)) return;
    print_message(
        "AMD's own builds of HIP and HSA are not traced, because ROCPROFILER_REGISTER_LIBRARY "
        "names another profiler");
}

void add_tools(const fs::path& libraries, const std::vector<std::string>& tools) {
    if (!tools.empty()) require(libraries.parent_path() / records::tool_library);
    for (const std::string& tool : tools) append_to(records::tool_libraries_variable, tool);
}

}  // namespace

bool has_cuda_backend() { return fs::exists(library_folder() / records::cuda_module); }

bool has_amd_backend() { return fs::exists(library_folder() / records::amd_module); }

bool has_amd_driver() {
    return read_small_file("/sys/class/kfd/kfd/topology/generation_id").has_value();
}

Variables current_variables() {
    Variables variables;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string text = *entry;
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos) continue;
        variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
}

void restore_variables(const Variables& variables) {
    for (const auto& [name, value] : current_variables()) {
        if (!variables.contains(name)) unsetenv(name.c_str());
    }
    for (const auto& [name, value] : variables) set_environment_variable(name.c_str(), value);
}

std::string installed_prefix() {
    return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string path_of_module(const char* name) {
    const fs::path path = library_folder() / name;
    require(path);
    return path;
}

void set_up_environment(const Injections& injections, const std::string& program) {
    const fs::path libraries = library_folder();
    for (const char* name : {records::opencl_module, records::runtime_library,
                             records::marker_module, records::openmp_module}) {
        require(libraries / name);
    }
    records::add_hooks_to_environment(libraries);
    stand_in_for_opencl_loader(libraries);
    stand_in_for_roctx(libraries, injections.roctx);
    watch_for_hip(libraries, injections.hip, program);
    add_tools(libraries, injections.tools);
    for (const std::string& library : injections.preloads | std::views::reverse) {
        prepend_to("LD_PRELOAD", library);
    }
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
