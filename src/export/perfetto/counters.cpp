#include "export/perfetto/counters.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "export/slices/lanes.hpp"
#include "export/slices/words.hpp"

namespace warpwave::exports::perfetto {

using slices::bytes_of;
using slices::from_bytes;

Counters::Counters(Process& process)
    : process_(process), intervals_(process.packets.path()), resizes_(process.packets.path()) {}

std::uint32_t Counters::track_of(Kind kind, AgentId agent, CounterId counter) {
    const auto [entry, is_new] = indices_.try_emplace({kind, agent, counter}, tracks_.size());
    if (!is_new) return entry->second;
    const std::uint32_t index = process_.names.agent_index(agent);
    std::string name;
    Packets::Unit unit = Packets::Unit::kib;
    if (kind == Kind::counted || kind == Kind::sampled) {
        name = fmt::format("Agent [{}] {} {}", index, kind == Kind::counted ? "PMC" : "SPM",
                           process_.catalog.counter(agent, counter).name);
        unit = Packets::Unit::none;
    } else {
        constexpr const char* subjects[] = {"COPY BYTES to", "ALLOCATE BYTES on",
                                            "SCRATCH MEMORY on"};
        name = fmt::format("{} Agent [{}] ({})", subjects[number(kind)], index,
                           slices::agent_type(process_.catalog, agent));
    }
    tracks_.push_back({process_.packets.add_counter(process_.track.id, name, unit), unit});
    return entry->second;
}

void Counters::add_interval(std::uint32_t track, std::uint64_t start_ns, std::uint64_t end_ns,
                            double value) {
    intervals_.add({.track = track, .start = start_ns, .end = end_ns, .details = bytes_of(value)});
}

void Counters::add(const records::MemoryCopy& copy) {
    add_interval(track_of(Kind::copies, copy.destination), copy.work.start_ns, copy.work.end_ns,
                 static_cast<double>(copy.size_bytes));
}

void Counters::add(const trace::Reading& reading) {
    reading.for_each_total([&](CounterId counter, double total) {
        if (const auto* counted = std::get_if<records::CountedDispatch>(&reading.subject)) {
            const records::KernelDispatch& launch = counted->launch;
            add_interval(track_of(Kind::counted, launch.agent, counter), launch.work.start_ns,
                         launch.work.end_ns, total);
        } else {
            const auto& sample = std::get<records::CounterSample>(reading.subject);
            add_interval(track_of(Kind::sampled, sample.agent, counter), sample.start_ns,
                         sample.end_ns, total);
        }
    });
}

// Memory is live from the end of its allocation to the start of its free. Only so is the order
// right when one thread gets the address that another is still freeing.
void Counters::add_resize(const auto& record, const Resize& resize) {
    resizes_.add({.start = resize.size_bytes != 0 ? record.end_ns : record.start_ns,
                  .tiebreak = number(record.correlation),
                  .details = bytes_of(resize)});
}

void Counters::add(const records::MemoryAllocation& allocation) {
    add_resize(allocation,
               {allocation.address, allocation.size_bytes, Kind::allocations, allocation.agent});
}

// A queue has a main and a second area.
void Counters::add(const records::ScratchMemory& scratch) {
    constexpr std::uint32_t is_second_area = 2;
    const bool allocates = scratch.operation == records::ScratchOperation::allocate;
    const std::uint64_t area =
        std::uint64_t{number(scratch.queue)} << 32 | (scratch.flags & is_second_area);
    add_resize(scratch, {area, allocates ? scratch.size_bytes : 0, Kind::scratch, scratch.agent});
}

void Counters::write() {
    write_intervals();
    write_resizes();
}

// A track gets one value for each time, which is that after all changes.
void Counters::write_intervals() {
    std::optional<slices::Edge> latest;
    long double sum = 0;
    std::size_t open_count = 0;
    const auto move_to = [&](const std::optional<slices::Edge>& edge) {
        if (latest && (!edge || edge->track != latest->track || edge->time != latest->time)) {
            write_value(latest->track, latest->time, static_cast<double>(sum));
        }
        latest = edge;
    };
    slices::for_each_edge(
        intervals_, slices::Nesting::always,
        [](const slices::Span& span) { return from_bytes<std::uint64_t>(span.details); },
        [&](const slices::Edge& edge, const slices::Span& /*span*/) {
            move_to(edge);
            ++open_count;
            sum += std::bit_cast<double>(edge.tag);
        },
        [&](const slices::Edge& edge) {
            move_to(edge);
            // Rounding must leave nothing behind.
            sum = --open_count == 0 ? 0 : sum - std::bit_cast<double>(edge.tag);
        });
    move_to(std::nullopt);
}

void Counters::write_resizes() {
    std::map<std::pair<Kind, std::uint64_t>, Resize> live;
    std::map<std::uint32_t, std::uint64_t> totals;
    while (const slices::Span* span = resizes_.next()) {
        const auto resize = from_bytes<Resize>(span->details);
        const auto change = [&](AgentId agent, std::uint64_t added, std::uint64_t removed) {
            const std::uint32_t track = track_of(resize.kind, agent);
            write_value(track, span->start, static_cast<double>(totals[track] += added - removed));
        };
        if (const auto old = live.extract({resize.kind, resize.block})) {
            change(old.mapped().agent, 0, old.mapped().size_bytes);
        }
        if (resize.size_bytes == 0) continue;
        live[{resize.kind, resize.block}] = resize;
        change(resize.agent, resize.size_bytes, 0);
    }
}

void Counters::write_value(std::uint32_t track, std::uint64_t time_ns, double value) {
    if (tracks_[track].unit == Packets::Unit::kib) value /= 1024;
    event_.start(EventType::counter, tracks_[track].id);
    if (value == std::trunc(value) && std::abs(value) < 0x1p63) {
        event_.whole_value(static_cast<std::int64_t>(value));
    } else {
        event_.real_value(value);
    }
    process_.packets.write(time_ns, event_);
}

}  // namespace warpwave::exports::perfetto
