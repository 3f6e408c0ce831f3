#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "services/catalogue/source.hpp"

namespace warpwave::counters {

// One way to get a counter: an expression, or else an event of a block.
struct Definition {
    std::string name;
    std::string description;
    std::string place;                       // "<origin>:<line>", if it is from a text
    std::vector<std::string> architectures;  // none means any
    std::string expression;
    std::string block;
    std::uint32_t event = 0;
    std::string problem;  // why it cannot be used at all
    bool is_users = false;
};

// Throws a Refusal if the text is no list of named counters. What is wrong within one counter
// becomes the problem of its definition. Of one counter's definitions, those that name
// architectures come first.
std::vector<Definition> read_definitions(const DefinitionText& text);

// "counter 'NAME' (<place>): ", to begin a message.
std::string introduce(const Definition& definition);

}  // namespace warpwave::counters
