#pragma once

#include "options/table.hpp"

namespace warpwave::cli {

constexpr std::string_view amd_tracing_title = "What to trace on AMD's runtimes";

// The options of `warpwave [flags] -- program`, or of the same under the name rocprofv3.
const options::Table& profile_table(bool is_drop_in);

}  // namespace warpwave::cli
