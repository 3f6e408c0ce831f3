#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "export/json/inventory.hpp"
#include "export/request.hpp"

// The parts of the JSON file that a rocpd database holds too.
namespace warpwave::exports::json {

// Both follow from the machine id, or from the host name if the trace has none.
struct Node {
    std::uint64_t id = 0;
    std::uint64_t hash = 0;
};

Node node_of(const trace::Catalog& catalog);

std::string agent_text(const trace::Catalog& catalog, const records::Agent& agent);
std::string counter_text(const records::Counter& counter);
std::string code_object_text(const records::LoadedObject& object);
std::string kernel_symbol_text(const Symbol& symbol, const std::string& formatted_name);
std::string config_text(const Request& request, const Inventory& inventory);

// As a JSON string.
std::string quoted(std::string_view text);

}  // namespace warpwave::exports::json
