#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpwave {

// For ASCII letters, whatever the locale.
bool equal_ignoring_case(std::string_view one, std::string_view other);
std::string lower_case(std::string text);
std::string upper_case(std::string text);

// The one of `names` that was probably meant, or "".
std::string_view nearest_name(std::string_view typed, const std::vector<std::string_view>& names);

// In quotes, cut to fit a message, and with blanks for control characters.
std::string in_quotes(std::string_view text);

}  // namespace warpwave
