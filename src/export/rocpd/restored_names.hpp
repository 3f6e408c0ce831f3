#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "export/rocpd/restore.hpp"
#include "trace/writer.hpp"

namespace warpwave::exports::rocpd {

// Turns the tables that describe a process into the definitions of a trace, and gives the trace's
// ids for what records refer to.
class RestoredNames {
  public:
    RestoredNames(const Database& database, const TableSet& set, trace::Writer& writer,
                  analysis::AgentIndex agent_index);

    // From a column of the current row that refers to info_agent.
    AgentId agent(const Statement& row, int column) const;
    AgentId agent_of_counter(std::int64_t row) const;

    // Empty if there is no such row.
    const std::string& string(std::int64_t row);

    TextId text(const std::string& text);
    std::uint16_t operation(records::Api api, const std::string& name);
    CounterId counter(std::int64_t row, AgentId agent);

    // The last definition.
    const records::Ending& ending() const { return ending_; }

  private:
    std::string define_process();
    void define_agents(analysis::AgentIndex index);
    void define_kernels();
    void read_counters();
    void define_exactly(const std::string& encoded);

    const Database& database_;
    const TableSet& set_;
    trace::Writer& writer_;
    Statement string_finder_;
    records::Ending ending_;
    std::unordered_map<std::int64_t, AgentId> agents_;
    std::unordered_map<std::int64_t, std::string> strings_;
    std::unordered_map<std::string, TextId> texts_;
    std::map<records::Api, std::unordered_map<std::string, std::uint16_t>> operations_;
    std::map<records::Api, std::uint32_t> next_operations_;
    std::unordered_map<std::int64_t, records::Counter> counters_;
    std::set<std::pair<std::int64_t, AgentId>> defined_counters_;
};

}  // namespace warpwave::exports::rocpd
