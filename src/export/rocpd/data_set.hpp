#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/source.hpp"
#include "export/rocpd/input.hpp"

// Several databases as one. No two of their processes may have the same guid.
namespace warpwave::exports::rocpd {

struct Selection {
    std::map<std::string, analysis::Window> windows;  // by guid, on the database's clock
    bool renames_kernels = false;
};

// A scratch database, in which the views of a rocpd file show all the inputs. It cannot change
// them.
Database open_data_set(const std::vector<Input>& inputs, const Selection& selection);

// Fills an empty database. Throws an Error unless they have one schema version.
void merge_into(Database& database, const std::vector<Input>& inputs);

}  // namespace warpwave::exports::rocpd
