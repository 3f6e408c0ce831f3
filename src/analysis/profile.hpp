#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "analysis/counters.hpp"
#include "analysis/distribution.hpp"
#include "analysis/inspection.hpp"
#include "analysis/names.hpp"
#include "analysis/naming.hpp"
#include "analysis/statistics.hpp"
#include "analysis/timeline.hpp"
#include "trace/catalog.hpp"

namespace warpwave::analysis {

// All the events of one name: a kernel, a function, an operation or a marker.
struct Row {
    std::string name;
    Domain domain{};
    Statistics durations;
    std::uint64_t size_bytes = 0;  // copied or allocated
    Distribution spread;           // of the durations

    void add(std::uint64_t duration_ns) {
        durations.add(duration_ns);
        spread.add(duration_ns);
    }

    void merge(const Row& other) {
        durations.merge(other.durations);
        spread.merge(other.spread);
        size_bytes += other.size_bytes;
    }
};

// Longest total first, then by name.
void sort_rows(std::vector<Row>& rows);

Statistics total_of(const std::vector<Row>& rows);

// Where the time of one trace went.
struct Profile {
    trace::Catalog catalog;
    Naming naming;
    std::array<std::vector<Row>, domain_count> rows;  // sorted
    CounterProfile counters;
    std::uint64_t counter_events = 0;
    InspectionProfile inspection;
    std::set<AgentId> agents_used;
    std::array<std::uint64_t, 4> work_by_timing{};  // indexed by records::Timing
    std::uint64_t graph_node_count = 0;  // kernels and copies of graphs and command buffers
    std::uint64_t stack_count = 0;       // other kernels whose launch has a call stack

    const std::vector<Row>& rows_of(Domain domain) const { return rows[number(domain)]; }
    std::vector<Row> all_rows() const;
    std::uint64_t record_count() const;

    // Adds up rows, counters and counts, by name. The catalog, agents and hot spots stay ours.
    void add(const Profile& other);
};

// Reads the trace once, in memory that grows with its names and not with its events.
Profile profile_trace(const std::string& path, const Naming& naming = {});

// Likewise, of what is in its window.
Profile profile_of(const Source& source, const Naming& naming = {});

// The first source's, with the others' added.
Profile profile_of(const Timeline& timeline, const Naming& naming = {});

}  // namespace warpwave::analysis
