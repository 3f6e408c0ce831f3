#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"

// LEB128: seven bits a byte, low bits first.
namespace warpwave {

constexpr std::size_t max_varint_bytes = 10;

// Returns the end of what it wrote.
inline char* put_varint(char* out, std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
    *out++ = static_cast<char>(value);
    return out;
}

inline void append_varint(std::string& out, std::uint64_t value) {
    char bytes[max_varint_bytes];
    out.append(bytes, put_varint(bytes, value));
}

// Appends the length, then the bytes.
inline void append_sized(std::string& out, std::string_view bytes) {
    append_varint(out, bytes.size());
    out.append(bytes);
}

inline std::uint64_t take_varint(std::string_view& in) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !in.empty(); shift += 7) {
        const auto byte = static_cast<std::uint8_t>(in.front());
        in.remove_prefix(1);
        value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    throw Error("a number is cut short or too long");
}

inline std::string_view take_sized(std::string_view& in) {
    const std::uint64_t size = take_varint(in);
    if (size > in.size()) throw Error("a field is longer than the record that holds it");
    const std::string_view bytes = in.substr(0, size);
    in.remove_prefix(size);
    return bytes;
}

// Makes a small difference of either sign a small number.
constexpr std::uint64_t zigzag(std::uint64_t difference) {
    return difference << 1 ^ (0 - (difference >> 63));
}
constexpr std::uint64_t unzigzag(std::uint64_t coded) { return coded >> 1 ^ (0 - (coded & 1)); }

}  // namespace warpwave
