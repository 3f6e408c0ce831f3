#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "services/catalogue/source.hpp"

// The syntax of derived counters; see docs/counter-definitions.md.
namespace warpwave::counters {

constexpr std::size_t max_name_bytes = 256;

struct Reference {
    std::string name;
    bool is_accumulated = false;
    Event::Accumulation accumulation{};
};

enum class Arithmetic : char { add = '+', subtract = '-', multiply = '*', divide = '/' };

struct Reduction {
    enum class Kind : std::uint8_t { sum, average, minimum, maximum };

    Kind kind{};
    std::vector<Axis> axes;  // none means all
};

struct Selection {
    Axis axis{};
    std::vector<std::uint32_t> positions;  // sorted, each once
};

struct Term {
    std::variant<double, Reference, Arithmetic, Reduction, Selection> what;
    std::size_t position = 0;  // in the text, from 1
};

// In postfix order, so that nothing but the parser recurses. Throws a Refusal.
std::vector<Term> parse_expression(const std::string& text);

// Throws a Refusal unless an expression could refer to a counter by this name.
void check_name(std::string_view name);

}  // namespace warpwave::counters
