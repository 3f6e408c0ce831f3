#include "analysis/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "analysis/profile.hpp"
#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/stable_hash.hpp"

namespace warpwave::analysis {
namespace {

using namespace records;

struct Times {
    std::uint64_t& start_ns;
    std::uint64_t& end_ns;
};

// Counter values and instruction counts have none: they go with the event that they belong to.
template <typename Event>
concept Timed = !std::same_as<Event, CounterValue> && !std::same_as<Event, InstructionCount>;

Times times_of(Timed auto& event) {
    if constexpr (requires { event.launch; }) {
        return times_of(event.launch);
    } else if constexpr (requires { event.work; }) {
        return times_of(event.work);
    } else if constexpr (requires { event.call; }) {
        return times_of(event.call);
    } else if constexpr (requires { event.time_ns; }) {
        return {event.time_ns, event.time_ns};
    } else {
        return {event.start_ns, event.end_ns};
    }
}

template <Timed Event>
void shift_and_cut(std::vector<Event>& events, const Source& source) {
    const Window& window = source.window;
    if (source.shift_ns != 0) {
        for (Event& event : events) {
            const Times times = times_of(event);
            const std::uint64_t end_ns = source.on_timeline(times.end_ns);  // they may be one field
            times.start_ns = source.on_timeline(times.start_ns);
            times.end_ns = end_ns;
        }
    }
    if (window.is_unlimited()) return;
    std::erase_if(events, [&](Event& event) {
        const Times times = times_of(event);
        return !window.keeps(times.start_ns, times.end_ns);
    });
}

// A UUID of version 7. Its free bits come from the process, so every export gives the same.
std::string guid_of(const trace::Catalog& catalog) {
    const Process& process = catalog.process;
    const auto& pairs = catalog.clock_pairs;
    const std::uint64_t time_ms =
        (pairs.empty() ? process.start_ns : pairs.front().realtime_ns) / ns_per_ms;
    const std::uint64_t hash = stable_hash(fmt::format("{} {} {} {}", process.start_ns, process.pid,
                                                       process.host, catalog.origin.boot_id));
    return fmt::format("{:08x}-{:04x}-7{:03x}-{:04x}-{:012x}", time_ms >> 16, time_ms & 0xffff,
                       process.pid & 0xfff, 0x8000 | hash >> 50, hash & 0xffff'ffff'ffff);
}

}  // namespace

Source::Source(std::string path) : path_(std::move(path)) {
    std::error_code ignored;
    if (std::filesystem::is_fifo(path_, ignored)) {
        throw Error("'" + path_ + "' is a pipe, and has to be read more than once: save it first");
    }
    trace::Reader reader(path_);
    const auto add_block = [&]<typename Event>(std::vector<Event>& events) {
        Block block{.position = reader.block_position(),
                    .count = static_cast<std::uint32_t>(events.size()),
                    .kind = Event::kind};
        if constexpr (Timed<Event>) {
            for (Event& event : events) {
                const Times times = times_of(event);
                block.earliest_ns = std::min({block.earliest_ns, times.start_ns, times.end_ns});
                block.latest_ns = std::max({block.latest_ns, times.start_ns, times.end_ns});
                take_in(times.start_ns);
                take_in(times.end_ns);
            }
        }
        counts_[number(Event::kind)] += block.count;
        blocks_.push_back(block);
    };
    while (std::optional<trace::Events> events = reader.next_events()) {
        std::visit(add_block, *events);
    }
    // A profile looks up the instructions that the trace lacks.
    catalog_ = reader.catalog().codes.empty() ? reader.catalog() : profile_trace(path_).catalog;
    guid = guid_of(catalog_);
    take_in(catalog_.process.start_ns);
    if (catalog_.ending) take_in(catalog_.ending->end_ns);
    start_ns_ = std::min(start_ns_, end_ns_);
}

void Source::take_in(std::uint64_t time_ns) {
    if (time_ns != 0) start_ns_ = std::min(start_ns_, time_ns);
    end_ns_ = std::max(end_ns_, time_ns);
}

bool Source::may_have_kept_events(const Block& block) const {
    const bool has_times = block.earliest_ns <= block.latest_ns;
    return !has_times || (on_timeline(block.earliest_ns) <= window.end_ns &&
                          on_timeline(block.latest_ns) >= window.start_ns);
}

std::set<DispatchId> Source::probes_outside_window() const {
    std::set<DispatchId> outside;
    if (window.is_unlimited()) return outside;
    trace::Reader reader(path_);
    for (const Block& block : blocks_) {
        if (block.kind != EventKind::probed_dispatch) continue;
        const trace::Events events = reader.events_at(block.position);
        for (const ProbedDispatch& probed : std::get<std::vector<ProbedDispatch>>(events)) {
            const DeviceWork& work = probed.launch.work;
            if (!window.keeps(on_timeline(work.start_ns), on_timeline(work.end_ns))) {
                outside.insert(probed.launch.dispatch);
            }
        }
    }
    return outside;
}

trace::Events Source::read(const Block& block, trace::Reader& reader) const {
    trace::Events events = reader.events_at(block.position);
    const auto select = [this]<typename Event>(std::vector<Event>& some) {
        if constexpr (Timed<Event>) shift_and_cut(some, *this);
    };
    std::visit(select, events);
    return events;
}

void Source::for_each_block(trace::KindSet kinds,
                            const std::function<void(const trace::Events&)>& visit) const {
    std::set<DispatchId> left_out;
    if (kinds[number(EventKind::instruction_count)]) left_out = probes_outside_window();
    trace::Reader reader(path_);
    for (const Block& block : blocks_) {
        if (!kinds[number(block.kind)]) continue;
        if (on_progress) on_progress(block.count);
        if (!may_have_kept_events(block)) continue;
        trace::Events events = read(block, reader);
        if (auto* const counts = std::get_if<std::vector<InstructionCount>>(&events)) {
            std::erase_if(*counts, [&](auto& count) { return left_out.contains(count.dispatch); });
        }
        visit(events);
    }
}

}  // namespace warpwave::analysis
