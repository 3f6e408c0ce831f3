#pragma once

#include <cstdint>
#include <string_view>

namespace warpwave {

// FNV-1a, for ids that are stored: unlike std::hash, it is the same in every build.
constexpr std::uint64_t stable_hash(std::string_view bytes) {
    std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100'0000'01b3;
    return hash;
}

}  // namespace warpwave
