#include "backends/amd/installation.hpp"

#include <algorithm>
#include <filesystem>

#include "backends/amd/loaded_object.hpp"
#include "base/process.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using std::filesystem::path;

// Debian has libraries one level deeper, in lib/x86_64-linux-gnu.
path prefix_of(path folder) {
    while (folder.has_relative_path() && !folder.filename().string().starts_with("lib")) {
        folder = folder.parent_path();
    }
    return folder.has_relative_path() ? folder.parent_path() : path();
}

}  // namespace

std::vector<std::string> rocm_prefixes() {
    std::vector<std::string> prefixes;
    const auto add = [&](const std::string& prefix) {
        if (!prefix.empty() && std::ranges::count(prefixes, prefix) == 0)
            prefixes.push_back(prefix);
    };
    add(environment_variable("ROCM_PATH"));
    for (const LoadedObject& object : LoadedObject::all()) {
        if (!object.is_named("libhsa-runtime64")) continue;
        std::error_code ignored;
        add(prefix_of(canonical(path(object.path()), ignored).parent_path()));
    }
    add("/opt/rocm");
    add(prefix_of(runtime::library_folder()));
    return prefixes;
}

}  // namespace warpwave::amd
