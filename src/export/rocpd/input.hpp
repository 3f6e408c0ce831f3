#pragma once

#include <string>
#include <vector>

#include "export/rocpd/schema.hpp"

namespace warpwave::exports::rocpd {

// A database that warpwave or rocprofv3 has written.
struct Input {
    std::string path;
    std::string version;  // of its schema, in three parts
    std::vector<TableSet> sets;
};

// Throws an Error that says why, if it is no rocpd database.
Input open_input(const std::string& path);

}  // namespace warpwave::exports::rocpd
