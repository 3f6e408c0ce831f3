#include "records/hooks.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::records {
namespace {

bool is_path_of(const std::string& path, const std::string& module) {
    return path == module || path.ends_with("/" + module);
}

std::string quoted(const std::string& path) {
    std::string text = "\"";
    for (const char letter : path) {
        if (letter == '"' || letter == '\\') text += '\\';
        text += letter;
    }
    return text + '"';
}

// Gives the new list.
std::string put_first(const char* variable, const std::string& folder, const char* module) {
    std::string list = folder + "/" + module;
    for (const std::string& path : split(environment_variable(variable), ':')) {
        if (!is_path_of(path, module)) list += ":" + path;
    }
    set_environment_variable(variable, list);
    return list;
}

// For a variable that holds one path. The user's moves to `other_variable`.
void take_place(const char* variable, const char* other_variable, const std::string& folder,
                const char* module) {
    const std::string ours = folder + "/" + module;
    if (access(ours.c_str(), R_OK) != 0) return;
    const std::string other = environment_variable(variable);
    if (!other.empty() && !is_path_of(other, module))
        set_environment_variable(other_variable, other);
    set_environment_variable(variable, ours);
}

}  // namespace

// There is no way to ask, but a loader that reads the variable has its name inside.
bool ignores_opencl_layers(const std::string& loader_path) {
    const auto contents = read_small_file(loader_path);
    return contents && contents->find("OPENCL_LAYERS") == std::string::npos;
}

void add_hooks_to_environment(const std::string& folder) {
    if (folder.find(':') != std::string::npos) {
        throw Error("warpwave cannot run from '" + folder +
                    "': OPENCL_LAYERS cannot hold a path with a colon");
    }
    for (const char* token : {"$ORIGIN", "$LIB", "$PLATFORM", "${"}) {
        if (folder.find(token) == std::string::npos) continue;
        throw Error("warpwave cannot run from '" + folder + "': the dynamic linker would replace " +
                    token);
    }
    // The loader puts the first layer nearest to the drivers.
    set_environment_variable(opencl_layers_variable,
                             put_first("OPENCL_LAYERS", folder, opencl_module));
    take_place("CUDA_INJECTION64_PATH", other_cuda_injection_variable, folder, cuda_module);
    take_place("NVTX_INJECTION64_PATH", other_nvtx_injection_variable, folder, marker_module);
    add_amd_hooks(folder);
}

bool add_amd_hooks(const std::string& folder) {
    const std::string ours = folder + "/" + amd_module;
    if (access(ours.c_str(), R_OK) != 0) return true;
    // A list with spaces, in which quotes and backslashes protect.
    const std::string tools = environment_variable("HSA_TOOLS_LIB");
    if (tools.find(amd_module) == std::string::npos) {
        // Without this, ROCr skips that list once the handshake has been taken.
        if (!tools.empty()) setenv("HSA_TOOLS_ROCPROFILER_V1_TOOLS", "1", 0);
        set_environment_variable("HSA_TOOLS_LIB",
                                 quoted(ours) + (tools.empty() ? "" : " ") + tools);
    }
    constexpr const char* handshake_variable = "ROCPROFILER_REGISTER_LIBRARY";
    const std::string other = environment_variable(handshake_variable);
    if (!other.empty() && !is_path_of(other, amd_module)) return false;
    set_environment_variable(handshake_variable, ours);
    return true;
}

// The runtime goes on to the next library if ours declines.
void add_openmp_hook(const std::string& folder) {
    put_first("OMP_TOOL_LIBRARIES", folder, openmp_module);
}

// Older releases read only the second variable, and newer ones abort if the two differ. A Kokkos
// tool that chains loads the next one of the list.
bool add_kokkos_hook(const std::string& folder) {
    std::string given = environment_variable("KOKKOS_TOOLS_LIBS");
    if (given.empty()) given = environment_variable("KOKKOS_PROFILE_LIBRARY");
    std::string others;
    for (const std::string& path : split(given, ';')) {
        if (!is_path_of(path, marker_module)) others += path + ";";
    }
    for (const char* variable : {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}) {
        set_environment_variable(variable, others + folder + "/" + marker_module);
    }
    return others.empty();
}

}  // namespace warpwave::records
