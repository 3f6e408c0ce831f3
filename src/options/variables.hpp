#pragma once

#include <optional>
#include <string>

#include "options/values.hpp"

namespace warpwave::options {

// By rocprofv3's rule: zero, off, false, no, n and f are false, and all else is true. Throws a
// UsageError if it is empty.
bool is_true_as_variable(const std::string& text);

// An Option::read_variable for a variable that says no where the flag says yes.
Words opposite(const std::string& text);

// What the option's environment variable says. Nothing if it is not set, or is empty and no
// boolean. Throws a UsageError that names it.
std::optional<Value> read_variable(const Option& option);

}  // namespace warpwave::options
