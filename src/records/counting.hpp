#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/kernel_names.hpp"
#include "records/definitions.hpp"

// What the command asks about counters. Both sides are the same build, so nothing here is stored.
namespace warpwave::records {

// GPUs count from 0, and come after the host.
constexpr std::uint32_t device_index(AgentId agent) { return node_of(agent) - 1; }

struct CounterChoice {
    std::string name;
    std::optional<std::uint32_t> device;  // else every one

    bool covers(AgentId agent) const { return !device || *device == device_index(agent); }
    bool operator==(const CounterChoice&) const = default;

    static void fields(auto& self, auto& visit) { visit(self.name, self.device); }
};
using CounterGroup = std::vector<CounterChoice>;

struct IterationRange {
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    static void fields(auto& self, auto& visit) { visit(self.first, self.last); }
};

struct KernelFilter {
    std::optional<std::string> include;
    std::optional<std::string> exclude;
    std::vector<IterationRange> iterations;  // none means all
    KernelNameStyle names{};                 // that the patterns are matched against

    static void fields(auto& self, auto& visit) {
        visit(self.include, self.exclude, self.iterations, self.names);
    }
};

struct SampleInterval {
    enum class Unit : std::uint8_t { ns, shader_cycles, reference_cycles };

    std::uint64_t length = 0;  // or 0 for the agent's usual one
    Unit unit{};

    static void fields(auto& self, auto& visit) { visit(self.length, self.unit); }
};

// The user's own counter definitions.
struct ExtraCounters {
    std::string path;
    std::string yaml;

    static void fields(auto& self, auto& visit) { visit(self.path, self.yaml); }
};

struct CounterRequest {
    std::vector<CounterGroup> groups;  // one for each pass
    KernelFilter filter;
    SampleInterval interval;
    std::optional<ExtraCounters> extra;
    // If not 0, there is one pass, in which the groups take turns, each for that many launches.
    std::uint32_t launches_per_group = 0;
    bool prefers_samples = false;  // of the whole device, where they count a kernel sooner

    static void fields(auto& self, auto& visit) {
        visit(self.groups, self.filter, self.interval, self.extra, self.launches_per_group,
              self.prefers_samples);
    }
};

// How many launches got how far through the filter.
enum class Tally : std::uint8_t {
    launched,
    included,
    excluded,  // of those included
    in_range,  // of the rest
};
constexpr std::size_t tally_count = 4;

}  // namespace warpwave::records
