#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace warpwave::analysis {

// Occurrences that took time.
struct Cost {
    std::uint64_t count = 0;
    std::uint64_t total_ns = 0;
    std::uint64_t worst_start_ns = 0;
    std::uint64_t worst_ns = 0;

    void add(std::uint64_t start_ns, std::uint64_t duration_ns) {
        merge({1, duration_ns, start_ns, duration_ns});
    }

    void merge(const Cost& other) {
        count += other.count;
        total_ns += other.total_ns;
        if (other.worst_ns <= worst_ns) return;
        worst_start_ns = other.worst_start_ns;
        worst_ns = other.worst_ns;
    }
};

struct CopyCost : Cost {
    std::uint64_t size_bytes = 0;

    void merge(const CopyCost& other) {
        Cost::merge(other);
        size_bytes += other.size_bytes;
    }
};

template <typename Key, typename Value>
void merge_maps(std::map<Key, Value>& sum, const std::map<Key, Value>& more) {
    for (const auto& [key, value] : more) sum[key].merge(value);
}

// The device time that was lost, by cause. docs/findings.md has the rules.
struct Delays {
    // What the submitting thread did while the device waited for it: a call, or else its own code,
    // perhaps in a range.
    struct HostWork {
        std::string call;
        std::string range;

        auto operator<=>(const HostWork&) const = default;  // NOLINT(modernize-use-nullptr)
    };

    struct SmallGrid {
        std::string kernel;
        std::uint64_t groups = 0;
        std::uint32_t compute_units = 0;

        auto operator<=>(const SmallGrid&) const = default;  // NOLINT(modernize-use-nullptr)
    };

    struct LaunchBound {
        Cost stretches;  // with their whole lengths
        std::uint64_t launches = 0;
        std::uint64_t busy_ns = 0;
        std::uint64_t idle_ns = 0;
    };

    void merge(const Delays& other) {
        launch_bound.stretches.merge(other.launch_bound.stretches);
        launch_bound.launches += other.launch_bound.launches;
        launch_bound.busy_ns += other.launch_bound.busy_ns;
        launch_bound.idle_ns += other.launch_bound.idle_ns;
        merge_maps(idle_gaps, other.idle_gaps);
        merge_maps(needless_waits, other.needless_waits);
        merge_maps(compilations, other.compilations);
        merge_maps(small_grids, other.small_grids);
        first_launches.merge(other.first_launches);
        small_copies.merge(other.small_copies);
        pageable_copies.merge(other.pageable_copies);
    }

    LaunchBound launch_bound;
    std::map<HostWork, Cost> idle_gaps;
    std::map<std::string, Cost> needless_waits;  // by function
    std::map<std::string, Cost> compilations;    // likewise
    std::map<SmallGrid, Cost> small_grids;
    Cost first_launches;
    CopyCost small_copies;
    CopyCost pageable_copies;
};

}  // namespace warpwave::analysis
