#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "export/rocpd/schema.hpp"

namespace warpwave::exports::rocpd {

struct View {
    std::string name;
    std::string select;
};

// The view of one table of every process, from a SELECT for each.
View plain_view(const Table& table, std::vector<std::string> selects);

// `kernels`, `regions` and the others, which use only the plain views.
std::vector<View> joined_views(bool renames_kernels = false);

// All of them, over the sets of the database itself.
void create_views(const Database& database, const std::vector<TableSet>& sets);

}  // namespace warpwave::exports::rocpd
