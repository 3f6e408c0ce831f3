#pragma once

#include <cstddef>
#include <string>

#include "sdk/api_table.hpp"

namespace warpwave::sdk {

constexpr std::size_t max_string_length = 4096;

struct ArgumentText {
    std::string text;
    int dereferences;
};

// Prints the argument at `address`. Follows its pointers as far as allowed and readable, and prints
// what is there: a value, a string, or the pointer that was not followed.
ArgumentText print_argument(const Parameter& parameter, const std::byte* address,
                            int max_dereferences);

}  // namespace warpwave::sdk
