#pragma once

#include <charconv>
#include <clocale>
#include <cstdlib>
#include <new>
#include <optional>
#include <string_view>

#include "base/error.hpp"

namespace warpwave {

// Nothing unless all of the text is a whole number that fits.
template <typename Number>
std::optional<Number> as_number(std::string_view text, int base = 10) {
    Number value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

struct RealNumber {
    double value = 0;
    std::size_t length = 0;  // 0 if there is none
};

// The one at the start of `text`, whatever the program's locale. std::from_chars would make an
// injected library need libm.
inline RealNumber read_real_number(const char* text) {
    const ErrnoGuard errno_guard;
    locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    if (plain == nullptr) throw std::bad_alloc();
    char* end = nullptr;
    const double value = strtod_l(text, &end, plain);
    freelocale(plain);
    return {value, static_cast<std::size_t>(end - text)};
}

}  // namespace warpwave
