#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The driver's folder in sysfs is played by the one that KFD_STAND_IN_TOPOLOGY names, or else by
// the one that the build made with make_topology.py.

namespace stand_in {

// The path to open in place of this one. It is empty for a path outside the topology.
std::string redirected(const char* path);

// In the order of the nodes.
std::vector<uint32_t> gpu_ids();

}  // namespace stand_in
