#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/spelling.hpp"

// For reading what the user wrote.
namespace warpwave::options {

using Words = std::vector<std::string>;

// A mistake in the options, found before anything has run.
class UsageError : public Error {
  public:
    using Error::Error;
};

// An unknown flag, a missing value, a bad choice or a bad number. rocprofv3 has an exit status for
// these alone.
class SyntaxError : public UsageError {
  public:
    using UsageError::UsageError;
};

// In lower case, and with dashes for underscores.
std::string plain_name(std::string text);

// Blanks separate too.
Words pieces_of(const Words& words, std::string_view separators);

std::optional<bool> as_boolean(const std::string& text);

// Digits with an optional point and exponent, and no sign.
std::optional<double> as_real_number(const std::string& text);

// Of "ms", "sec" and the like, in any letter case. 0 if it is no unit of time.
long double unit_length_ns(std::string_view unit);

// Decimal, or hexadecimal after 0x. Throws a SyntaxError that names the flag.
std::uint64_t parse_number(std::string_view flag, const std::string& text, std::uint64_t least,
                           std::uint64_t most);

// "; did you mean 'name'?", or "" if none is near.
std::string suggestion(std::string_view typed, const Words& names);

}  // namespace warpwave::options
