#include "analysis/alignment.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"

namespace warpwave::analysis {
namespace {

// Wide enough for any sum of what a damaged trace may hold.
using Time = __int128;

// The wall clock's time at the machine's boot.
Time boot_at(const records::ClockPair& pair, const Source& source) {
    return Time{pair.realtime_ns} - pair.boottime_ns + source.catalog().origin.clock_offset_ns;
}

Time distance(Time one, Time other) { return one > other ? one - other : other - one; }

// One boot of one machine.
struct Clock {
    std::vector<Source*> sources;
    Time boot_ns = 0;  // by the latest pair, since a step of the wall clock corrects it
    std::uint64_t latest_pair_ns = 0;

    // Virtual machines that were cloned while running have one boot id and clocks of their own.
    bool is_that_of(const Source& source) const {
        const trace::Catalog& known = sources.front()->catalog();
        const trace::Catalog& catalog = source.catalog();
        if (catalog.origin.boot_id.empty() || catalog.origin.boot_id != known.origin.boot_id) {
            return false;
        }
        return catalog.process.host == known.process.host ||
               distance(boot_at(catalog.clock_pairs.back(), source), boot_ns) < 1000 * ns_per_ms;
    }

    void add(Source& source) {
        sources.push_back(&source);
        for (const records::ClockPair& pair : source.catalog().clock_pairs) {
            if (pair.realtime_ns < latest_pair_ns) continue;
            latest_pair_ns = pair.realtime_ns;
            boot_ns = boot_at(pair, source);
        }
    }
};

struct Doubt {
    Time drift_ns = 0;  // of the wall clock against the boot time
    Time bound_ns = 0;  // on the wall clock's own error
    bool is_synchronized = true;
};

Doubt doubt_about(const Clock& clock) {
    Doubt doubt;
    for (const Source* source : clock.sources) {
        for (const records::ClockPair& pair : source->catalog().clock_pairs) {
            doubt.drift_ns =
                std::max(doubt.drift_ns, distance(boot_at(pair, *source), clock.boot_ns));
            doubt.bound_ns = std::max<Time>(doubt.bound_ns, pair.error_ns.value_or(0));
            if (!pair.error_ns) doubt.is_synchronized = false;
        }
    }
    return doubt;
}

std::string milliseconds(Time duration_ns) {
    return fmt::format("{:.3f} ms", static_cast<double>(duration_ns) / ns_per_ms);
}

std::string describe(const std::vector<Clock>& clocks) {
    if (clocks.size() == 1) return "the processes ran on one clock, so the alignment error is 0";
    std::vector<Time> drifts;
    std::vector<Time> errors;
    std::vector<std::string> unsynchronized;
    for (const Clock& clock : clocks) {
        const Doubt doubt = doubt_about(clock);
        drifts.push_back(doubt.drift_ns);
        errors.push_back(doubt.drift_ns + doubt.bound_ns);
        if (doubt.is_synchronized) continue;
        unsynchronized.push_back(clock.sources.front()->catalog().process.host);
    }
    const auto between_two = [](std::vector<Time> each) {
        std::ranges::sort(each, std::greater());
        return milliseconds(each[0] + each[1]);
    };
    const std::string start = fmt::format(
        "{} clocks were aligned through their wall clocks; the alignment error is", clocks.size());
    if (unsynchronized.empty()) {
        return fmt::format("{} at most {}, of which {} is drift", start, between_two(errors),
                           between_two(drifts));
    }
    return fmt::format(
        "{} up to {} of drift plus the wall clocks' own difference, which is not known, since {}{} "
        "did not report being synchronized",
        start, between_two(drifts), unsynchronized.front(),
        unsynchronized.size() > 1 ? fmt::format(" and {} more", unsynchronized.size() - 1) : "");
}

// Traces without pairs can only go with another of their host.
std::string place_unpaired(std::vector<Source>& sources) {
    std::vector<const Source*> unpaired;
    for (Source& source : sources) {
        if (!source.catalog().clock_pairs.empty()) continue;
        unpaired.push_back(&source);
        const auto neighbour = std::ranges::find_if(sources, [&](const Source& other) {
            return !other.catalog().clock_pairs.empty() &&
                   other.catalog().process.host == source.catalog().process.host &&
                   other.catalog().origin.clock_offset_ns == 0;
        });
        if (neighbour != sources.end()) source.shift_ns = neighbour->shift_ns;
    }
    return fmt::format(
        "the alignment error is not known for {}{}: without clock pairs, times can be compared "
        "only within one boot of one host",
        unpaired.front()->label,
        unpaired.size() > 1 ? fmt::format(" and {} more", unpaired.size() - 1) : "");
}

void keep_times_positive(std::vector<Source>& sources) {
    const auto start_of = [](const Source& source) {
        return static_cast<std::int64_t>(source.start_ns());
    };
    const Source& earliest = *std::ranges::min_element(sources, {}, start_of);
    if (start_of(earliest) > 0) return;
    const auto shift_ns = static_cast<std::uint64_t>(earliest.shift_ns);
    for (Source& source : sources) {
        source.shift_ns = static_cast<std::int64_t>(source.shift_ns - shift_ns);
    }
}

}  // namespace

std::vector<std::string> align(std::vector<Source>& sources) {
    std::vector<Clock> clocks;
    std::size_t paired_count = 0;
    for (Source& source : sources) {
        if (source.catalog().clock_pairs.empty()) continue;
        ++paired_count;
        const auto known = std::ranges::find_if(
            clocks, [&](const Clock& clock) { return clock.is_that_of(source); });
        (known != clocks.end() ? *known : clocks.emplace_back()).add(source);
    }
    const auto zero_of = [](const Clock& clock, const Source* source) {
        return clock.boot_ns - source->catalog().origin.clock_offset_ns;
    };
    for (const Clock& clock : clocks) {
        for (Source* source : clock.sources) {
            source->shift_ns = static_cast<std::int64_t>(
                zero_of(clock, source) - zero_of(clocks.front(), clocks.front().sources.front()));
        }
    }
    std::vector<std::string> remarks;
    if (paired_count > 1) remarks.push_back(describe(clocks));
    if (paired_count < sources.size()) remarks.push_back(place_unpaired(sources));
    keep_times_positive(sources);
    return remarks;
}

}  // namespace warpwave::analysis
