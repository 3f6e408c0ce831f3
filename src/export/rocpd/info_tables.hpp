#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "export/request.hpp"
#include "export/rocpd/inserter.hpp"
#include "export/rocpd/schema.hpp"

namespace warpwave::exports::rocpd {

// Writes the rows that the records of one process refer to. The views hide a record that lacks one
// of them, so each function makes sure of its row, whatever the trace defines, and gives its id.
class InfoTables {
  public:
    InfoTables(const Database& database, const TableSet& set, const Request& request,
               const analysis::Source& source);

    std::int64_t nid() const { return nid_; }
    std::int64_t pid() const { return catalog_.process.pid; }

    std::int64_t string(std::string_view text);
    std::int64_t thread(ThreadId id);
    std::int64_t queue(QueueId id) { return queues_.id(*this, number(id)); }
    std::int64_t stream(StreamId id) { return streams_.id(*this, number(id)); }
    std::int64_t track(ThreadId id, std::int64_t name);
    std::int64_t counter(AgentId agent_id, CounterId id);

    // Where a record must name an agent and has none, that is a row of NULLs with the id -1.
    std::int64_t agent(AgentId id);
    std::optional<std::int64_t> agent_if_any(AgentId id) {
        return id != AgentId::none ? std::optional(agent(id)) : std::nullopt;
    }

    void flush();

  private:
    // Queues or streams.
    struct Lanes {
        std::int64_t id(const InfoTables& owner, std::uint32_t handle);

        std::string noun;
        Inserter rows;
        std::unordered_set<std::uint32_t> known;
    };

    const trace::Catalog& catalog_;
    std::int64_t nid_;
    Inserter strings_;
    Inserter threads_;
    Inserter agents_;
    Inserter counters_;
    Inserter tracks_;
    Lanes queues_;
    Lanes streams_;
    std::unordered_map<std::string, std::int64_t> string_ids_;
    std::unordered_set<ThreadId> known_threads_;
    std::unordered_set<AgentId> known_agents_;
    std::map<std::pair<ThreadId, std::int64_t>, std::int64_t> track_ids_;
    std::map<std::pair<AgentId, CounterId>, std::int64_t> counter_ids_;
    std::set<std::int64_t> counter_rows_;
};

}  // namespace warpwave::exports::rocpd
