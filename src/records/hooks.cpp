#include "records/hooks.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::records {
namespace {

bool is_path_of(const std::string& path, const std::string& module) {
    return path == module || path.ends_with("/" + module);
}

void hook_opencl(const std::string& folder) {
    // Ours goes first, which the loader puts nearest to the drivers.
    std::string layers = folder + "/" + opencl_module;
    for (const std::string& layer : split(environment_variable("OPENCL_LAYERS"), ':')) {
        if (!is_path_of(layer, opencl_module)) layers += ":" + layer;
    }
    set_environment_variable("OPENCL_LAYERS", layers);
    set_environment_variable(opencl_layers_variable, layers);
}

void hook_cuda(const std::string& folder) {
    const std::string ours = folder + "/" + cuda_module;
    if (access(ours.c_str(), R_OK) != 0) return;
    const std::string other = environment_variable("CUDA_INJECTION64_PATH");
    if (!other.empty() && !is_path_of(other, cuda_module)) {
        set_environment_variable(other_cuda_injection_variable, other);
    }
    set_environment_variable("CUDA_INJECTION64_PATH", ours);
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
    hook_opencl(folder);
    hook_cuda(folder);
}

}  // namespace warpwave::records
