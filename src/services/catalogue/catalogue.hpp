#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "services/catalogue/source.hpp"

// The counters of every agent. Functions throw a Refusal.
namespace warpwave::counters {

// Never destroyed or changed.
struct Counter {
    std::uint16_t id = 0;
    std::string name;
    std::string description;
    std::string block;
    std::string expression;  // of a derived counter
    bool is_constant = false;
    Shape shape;

    bool operator==(const Counter&) const = default;
};

// Sorted by name. Empty if the agent counts nothing for this use.
std::vector<const Counter*> counters_of(AgentId agent, Use use);

// The refusal suggests a near name.
const Counter& counter_named(AgentId agent, std::string_view name);

// Null if unknown.
const Counter* find_counter(std::uint64_t id);

// For every agent of the same architecture.
const Counter& create_counter(AgentId agent, std::string_view name, std::string_view expression,
                              std::string_view description);

// Only before the catalogue is first used.
enum class Loading : std::uint8_t { replace, append };
void load_definitions(const DefinitionText& text, Loading loading);

// The tool API's id for the instance at `index` among the counter's values.
std::uint64_t instance_id(const Counter& counter, std::size_t index);

struct Instance {
    std::uint16_t counter_id = 0;
    std::size_t index = 0;
};
Instance decode_instance(std::uint64_t id);

}  // namespace warpwave::counters
