#include "collector/process_trace.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "collector/stored_origin.hpp"
#include "records/own_origin.hpp"

namespace warpwave::collector {
namespace {

using records::EventKind;
using records::LossCause;
using Reason = records::Ending::Reason;

// Enough to compress well, and few enough to stay in the cache while their columns are made.
constexpr std::size_t records_per_block = 8192;

records::ApiCall& call_of(records::ApiCall& call) { return call; }
records::ApiCall& call_of(records::Marker& marker) { return marker.call; }

}  // namespace

ProcessTrace::ProcessTrace(const std::string& stream_path, TickSource tick_source,
                           TickConverter& ticks)
    : stream_(stream_path), tick_source_(tick_source), ticks_(ticks), recording_{stream_.pid()} {}

std::optional<records::Ending> ProcessTrace::poll_ending() {
    constexpr std::uint64_t patience_ns = 1000 * ns_per_ms;
    if (process_is_alive()) return std::nullopt;
    if (!gone_at_ns_) gone_at_ns_ = boottime_ns();
    const records::Ending ending = present_ending();
    const bool may_learn_more = exit_watch_ && exit_watch_->can_tell() &&
                                ending.reason == Reason::ended &&
                                boottime_ns() - *gone_at_ns_ < patience_ns;
    return may_learn_more ? std::nullopt : std::optional(ending);
}

records::Ending ProcessTrace::present_ending() const {
    const std::uint64_t end_ns = gone_at_ns_.value_or(boottime_ns());
    if (process_is_alive()) return {end_ns, Reason::still_running};
    const auto known = exit_watch_ ? exit_watch_->ending(end_ns) : std::nullopt;
    return known.value_or(records::Ending{end_ns, Reason::ended});
}

bool ProcessTrace::try_to_write(const auto& write) {
    if (recording_.write_failed) return false;
    try {
        write();
        return true;
    } catch (const Error& error) {
        recording_.write_failed = true;
        recording_.catalog.add(records::Notice{records::Notice::Level::warning, error.what()});
        return false;
    }
}

void ProcessTrace::start_writing(const std::string& path, Describe describe) {
    describe_ = std::move(describe);
    recording_.path = path;
    try_to_write([&] { writer_.emplace(path); });
}

std::size_t ProcessTrace::drain() {
    const std::size_t definition_bytes = drain_definitions();
    return definition_bytes + stream_.drain(stream::Lane::small,
                                            [this](const auto& run) { return accept_events(run); });
}

bool ProcessTrace::accept_events(const stream::Run& run) {
    if (run.type >= records::event_kind_count) return false;
    const auto kind = static_cast<EventKind>(run.type);
    if (run.size_bytes != records::schema_of(kind).record_bytes) return false;
    Block& block = blocks_[run.type];
    if (block.bytes.empty()) block.bytes.resize(records_per_block * run.size_bytes);
    if (block.used + run.count * run.size_bytes > block.bytes.size()) write_block(kind);

    const auto copy = [run, to = block.bytes.data() + block.used](std::size_t size_bytes) {
        const char* from = run.record(0);
        for (std::size_t index = 0; index < run.count; ++index) {
            std::memcpy(to + index * size_bytes, from + index * stream::framed_size(size_bytes),
                        size_bytes);
        }
    };
    // With a known size the copy is inlined, and calls are the records that come in floods.
    kind == EventKind::api_call ? copy(sizeof(records::ApiCall)) : copy(run.size_bytes);
    block.used += run.count * run.size_bytes;
    return true;
}

std::size_t ProcessTrace::drain_definitions() {
    return stream_.drain(stream::Lane::large, [this](const stream::Run& run) {
        try {
            for (std::size_t index = 0; index < run.count; ++index) {
                auto definition = records::decode({run.record(index), run.size_bytes});
                if (!definition) return false;
                auto* const origin = std::get_if<records::Origin>(&*definition);
                origin != nullptr ? introduce(std::move(*origin)) : define(std::move(*definition));
            }
            return true;
        } catch (const Error&) {
            return false;
        }
    });
}

void ProcessTrace::define(records::Definition definition) {
    try_to_write([&] { writer_->define(definition); });
    const auto* operation = std::get_if<records::Operation>(&definition);
    if (operation != nullptr && !records::drives_devices(operation->api)) {
        recording_.uses_markers_or_openmp = true;
    }
    const bool is_name = operation != nullptr ||
                         std::holds_alternative<records::Kernel>(definition) ||
                         std::holds_alternative<records::Text>(definition) ||
                         std::holds_alternative<records::Instruction>(definition);
    if (!is_name) recording_.catalog.add(std::move(definition));
}

void ProcessTrace::introduce(records::Origin origin) {
    ProcessFacts& facts = recording_.facts;
    facts.process = recording_.catalog.process;
    facts.origin = std::move(origin);
    // Our other children are helpers.
    if (facts.process.parent_pid == static_cast<std::uint32_t>(getpid())) {
        facts.origin.sibling_count = 1;
    }
    clock_lead_ns_ = facts.origin.clock_offset_ns - records::own_clock_offset_ns();
    exit_watch_.emplace(pid(), facts.process.parent_pid);
    if (describe_) define(describe_(facts));
    define_clock_pair();
    // If warpwave is killed, the file says at least whose it is.
    try_to_write([&] { writer_->flush(); });
}

void ProcessTrace::define_clock_pair() {
    records::ClockPair pair = read_clock_pair();
    pair.boottime_ns += clock_lead_ns_;
    define(pair);
}

template <typename Event>
void ProcessTrace::convert_times(std::span<std::byte> events) {
    if (tick_source_ == TickSource::boottime) return;
    ticks_.add(TickConverter::read_clocks(tick_source_));
    const auto lead_ns = static_cast<std::uint64_t>(clock_lead_ns_);
    TickConverter::Segment segment;
    const auto to_ns = [&](std::uint64_t ticks) {
        if (segment.holds(ticks)) [[likely]] {
            return segment.held_to_ns(ticks);
        }
        segment = ticks_.segment_for(ticks);
        return segment.to_ns(ticks);
    };
    for (Event& event :
         std::span(reinterpret_cast<Event*>(events.data()), events.size() / sizeof(Event))) {
        records::ApiCall& call = call_of(event);
        call.start_ns = to_ns(call.start_ns) + lead_ns;
        call.end_ns = std::max(to_ns(call.end_ns) + lead_ns, call.start_ns);
    }
}

void ProcessTrace::write_block(EventKind kind) {
    Block& block = blocks_[number(kind)];
    const std::span events(block.bytes.data(), std::exchange(block.used, 0));
    if (events.empty()) return;
    // Whatever these events refer to was defined before them, so by now it is in the stream.
    drain_definitions();
    // A reader must meet a dispatch or sample before its values.
    if (kind == EventKind::counter_value) {
        write_block(EventKind::counted_dispatch);
        write_block(EventKind::counter_sample);
    }
    if (kind == EventKind::api_call) convert_times<records::ApiCall>(events);
    if (kind == EventKind::marker) convert_times<records::Marker>(events);
    const bool written = try_to_write([&] { writer_->write_events(kind, events); });
    const std::size_t count = events.size() / records::schema_of(kind).record_bytes;
    (written ? recording_.events_written : unwritten_[number(kind)]) += count;
    recording_.event_bytes += events.size();
    if (kind == EventKind::counter_value) recording_.has_counter_values = true;
    if (kind == EventKind::probed_dispatch) recording_.has_probed_dispatches = true;
}

void ProcessTrace::flush() {
    for (std::size_t kind = 0; kind < records::event_kind_count; ++kind) {
        write_block(static_cast<EventKind>(kind));
    }
    try_to_write([&] { writer_->flush(); });
}

void ProcessTrace::warn(std::string text) {
    define(records::Notice{records::Notice::Level::warning, std::move(text)});
}

void ProcessTrace::define_losses() {
    for (std::size_t kind_index = 0; kind_index < records::event_kind_count; ++kind_index) {
        for (std::size_t cause_index = 0; cause_index < records::loss_cause_count; ++cause_index) {
            const auto kind = static_cast<EventKind>(kind_index);
            const auto cause = static_cast<LossCause>(cause_index);
            std::int64_t count = stream_.counter(records::loss_counter(kind, cause));
            if (cause == LossCause::write_failed) count = std::int64_t(unwritten_[kind_index]);
            if (count > 0) define(records::Loss{kind, cause, static_cast<std::uint64_t>(count)});
        }
    }
    if (const auto count = stream_.counter(records::lost_definitions_counter); count > 0) {
        warn(fmt::format("{} names were lost, because warpwave fell behind the program", count));
    }
    if (stream_.damaged_bytes() > 0) {
        warn(fmt::format("up to {} bytes of records were lost, because the program wrote over them",
                         stream_.damaged_bytes()));
    }
}

Recording ProcessTrace::finish(records::Ending ending) {
    drain();
    flush();
    ending.end_ns += clock_lead_ns_;
    define_clock_pair();
    define_losses();
    for (std::size_t index = 0; index < records::tally_count; ++index) {
        recording_.tallies[index] =
            stream_.counter(records::tally_counter(static_cast<records::Tally>(index)));
    }
    recording_.catalog.codes.empty() ? define(ending) : recording_.catalog.add(ending);
    try_to_write([&] { writer_->close(); });
    return std::move(recording_);
}

}  // namespace warpwave::collector
