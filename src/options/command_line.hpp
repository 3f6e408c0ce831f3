#pragma once

#include "options/values.hpp"

namespace warpwave::options {

// By rocprofv3's rules: `--name value`, `--name=value`, `-n value` or `-nvalue`, no abbreviations,
// and whatever follows the first -- is an operand. It stops at --help. Throws a UsageError.
Values parse_command_line(const Table& table, const Words& words);

}  // namespace warpwave::options
