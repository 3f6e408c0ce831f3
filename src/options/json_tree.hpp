#pragma once

#include <string>

#include "base/yaml.hpp"

namespace warpwave::options {

// JSON, with or without comments, as the tree that YAML gives. Throws an Error that begins with
// "<origin>:<line>: ".
YamlNode parse_json(const std::string& text, const std::string& origin);

}  // namespace warpwave::options
