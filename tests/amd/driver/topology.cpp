#include "topology.hpp"

#include <cstdlib>
#include <fstream>
#include <string_view>

namespace stand_in {
namespace {

std::string folder() {
    const char* chosen = std::getenv("KFD_STAND_IN_TOPOLOGY");
    return chosen != nullptr ? chosen : BUILT_TOPOLOGY;
}

}  // namespace

std::string redirected(const char* path) {
    if (path == nullptr) return {};
    for (const std::string_view root :
         {"/sys/class/kfd/kfd/topology", "/sys/devices/virtual/kfd/kfd/topology"}) {
        if (std::string_view(path).starts_with(root)) return folder() + (path + root.size());
    }
    const std::string_view name = path;
    if (name.starts_with("/sys/class/drm/") && name.ends_with("_force_performance_level")) {
        return folder() + "/performance_level";
    }
    return {};
}

std::vector<uint32_t> gpu_ids() {
    std::vector<uint32_t> ids;
    for (int node = 0;; ++node) {
        std::ifstream file(folder() + "/nodes/" + std::to_string(node) + "/gpu_id");
        uint32_t id = 0;
        if (!(file >> id)) return ids;
        if (id != 0) ids.push_back(id);
    }
}

}  // namespace stand_in
