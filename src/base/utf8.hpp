#pragma once

#include <string>
#include <string_view>

namespace warpwave {

// Text that every format can hold. Each malformed sequence becomes U+FFFD, as Unicode recommends,
// and so does each NUL, at which readers written in C would stop.
std::string valid_utf8(std::string_view bytes);

// Whether valid_utf8 would change nothing.
bool is_valid_utf8(std::string_view bytes);

}  // namespace warpwave
