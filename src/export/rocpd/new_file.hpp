#pragma once

#include <functional>
#include <string>

#include "export/rocpd/sqlite.hpp"

namespace warpwave::exports::rocpd {

// The file gets its name, and replaces any other, only once `fill` has returned and all is written.
void write_database(const std::string& path, const std::function<void(Database&)>& fill);

}  // namespace warpwave::exports::rocpd
