#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.hpp"

// Checked access to bytes that anybody may have written.
namespace warpwave {

inline std::string_view part(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) throw Error("the code is cut short");
    return bytes.substr(offset, size);
}

template <typename Value>
Value value_at(std::string_view bytes, std::uint64_t offset) {
    Value value;
    std::memcpy(&value, part(bytes, offset, sizeof value).data(), sizeof value);
    return value;
}

// Up to the next NUL. Empty if the offset is outside.
inline std::string_view text_at(std::string_view bytes, std::uint64_t offset) {
    if (offset >= bytes.size()) return {};
    return bytes.substr(offset, bytes.find('\0', offset) - offset);
}

}  // namespace warpwave
