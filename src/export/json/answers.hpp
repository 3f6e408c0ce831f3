#pragma once

#include <limits>

#include "export/gate.hpp"
#include "export/json/writer.hpp"

// The summary and the comparison, for scripts and for the report. Each writes an object's members.
namespace warpwave::exports::json {

struct Abridgement {
    std::size_t most_rows = std::numeric_limits<std::size_t>::max();  // in each list
    std::size_t most_name_bytes = std::numeric_limits<std::size_t>::max();
};

void write_summary(Writer& out, const analysis::Study& study,
                   const std::vector<std::string>& remarks, const Abridgement& limits = {});

void write_gate(Writer& out, const Gate& gate);

}  // namespace warpwave::exports::json
