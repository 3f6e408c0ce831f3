#include "base/utf8.hpp"

#include <bit>

namespace warpwave {
namespace {

struct Sequence {
    std::size_t size;
    bool is_valid;
};

// A malformed sequence lasts as long as it could be the start of a character.
Sequence first_sequence(std::string_view bytes) {
    const auto first = static_cast<unsigned char>(bytes.front());
    if (first < 0x80) return {1, first != 0};
    if (first < 0xc2 || first > 0xf4) return {1, false};
    // These limits on the second byte rule out long forms, surrogates and codes past U+10FFFF.
    unsigned lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    const std::size_t size = std::countl_one(first);
    for (std::size_t index = 1; index < size; ++index) {
        const auto byte = static_cast<unsigned char>(index < bytes.size() ? bytes[index] : 0);
        if (byte < lowest || byte > highest) return {index, false};
        lowest = 0x80;
        highest = 0xbf;
    }
    return {size, true};
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
    if (is_valid_utf8(bytes)) return std::string(bytes);
    std::string text;
    while (!bytes.empty()) {
        const Sequence sequence = first_sequence(bytes);
        text += sequence.is_valid ? bytes.substr(0, sequence.size) : "\xef\xbf\xbd";
        bytes.remove_prefix(sequence.size);
    }
    return text;
}

bool is_valid_utf8(std::string_view bytes) {
    while (!bytes.empty()) {
        const Sequence sequence = first_sequence(bytes);
        if (!sequence.is_valid) return false;
        bytes.remove_prefix(sequence.size);
    }
    return true;
}

}  // namespace warpwave
