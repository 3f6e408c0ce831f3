#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpwave {

constexpr std::size_t max_yaml_bytes = 4 << 20;

struct YamlNode {
    enum class Kind : std::uint8_t { null, scalar, list, map };

    Kind kind{};
    std::size_t line = 0;  // from 1
    std::string key;       // of a map's item
    std::string text;      // of a scalar
    std::vector<YamlNode> items;
};

// One document, in UTF-8 or, with a byte order mark, UTF-16. Aliases are expanded. Throws an Error
// that begins with "<origin>:<line>: ".
YamlNode parse_yaml(std::string_view text, const std::string& origin);

}  // namespace warpwave
