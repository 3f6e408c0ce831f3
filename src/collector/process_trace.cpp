#include "collector/process_trace.hpp"

#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/stable_hash.hpp"
#include "collector/stored_origin.hpp"
#include "records/own_origin.hpp"

namespace warpwave::collector {
namespace {

using records::EventKind;
using Reason = records::Ending::Reason;

// Enough to compress well, and few enough to stay in the cache while their columns are made.
constexpr std::size_t records_per_block = 8192;

records::ApiCall& call_of(records::ApiCall& call) { return call; }
records::ApiCall& call_of(records::Marker& marker) { return marker.call; }

// What we leave in the stream's bookmark.
struct Progress {
    static Progress from(const std::string& note) {
        Progress progress;
        if (note.size() == sizeof progress) std::memcpy(&progress, note.data(), note.size());
        return progress;
    }

    std::uint64_t trace_id = 0;
    Counts taken{};
    Store::End end;
    TickConverter::Reading clocks{};
};

}  // namespace

ProcessTrace::ProcessTrace(const std::string& stream_path, TickSource tick_source,
                           TickConverter& ticks, std::vector<TimeLimit> limits)
    : stream_(stream_path),
      tick_source_(tick_source),
      ticks_(ticks),
      triggers_(std::move(limits)),
      taken_(Progress::from(stream_.note()).taken),
      recording_{stream_.pid()} {}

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

Totals ProcessTrace::skip_backlog() {
    trace_start_ = read_totals(stream_, [this] {
        stream_.drain(stream::Lane::large, [](const stream::Run&) { return true; });
        stream_.drain(stream::Lane::small, [this](const stream::Run& run) {
            if (is_well_formed(run)) taken_[run.type] += run.count;
            return true;
        });
        return taken_;
    });
    return capture_start_ = trace_start_;
}

void ProcessTrace::start_writing(Store::Plan plan, Describe describe) {
    describe_ = std::move(describe);
    recording_.path = plan.path;
    store_.emplace(std::move(plan));
    flush();
}

bool ProcessTrace::resume_writing(const Store::Plan& plan, const Totals& start, Describe describe) {
    const Progress progress = Progress::from(stream_.note());
    if (progress.trace_id != stable_hash(plan.path)) return false;
    describe_ = std::move(describe);
    trace_start_ = start;
    ticks_.add(progress.clocks);
    store_.emplace(plan, progress.end);
    if (store_->failure()) throw Error(*store_->failure());
    recording_ = read_recording(plan.path);
    recording_.catalog.codes.clear();  // whoever reads the trace can look them up
    clock_lead_ns_ = recording_.catalog.origin.clock_offset_ns - records::own_clock_offset_ns();
    last_event_ns_ = progress.clocks.ns + clock_lead_ns_;
    return true;
}

std::size_t ProcessTrace::drain() {
    std::size_t bytes = drain_definitions();
    bytes += stream_.drain(
        stream::Lane::small, [this](const auto& run) { return accept_events(run); },
        [this] { flush(); });
    if (stream_.is_release_due()) flush();
    return bytes;
}

bool ProcessTrace::is_well_formed(const stream::Run& run) {
    return run.type < records::event_kind_count &&
           run.size_bytes == records::schema_of(static_cast<EventKind>(run.type)).record_bytes;
}

bool ProcessTrace::accept_events(const stream::Run& run) {
    if (!is_well_formed(run)) return false;
    const auto kind = static_cast<EventKind>(run.type);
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
    taken_[run.type] += run.count;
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
    store_->define(definition);
    if (const auto* kernel = std::get_if<records::Kernel>(&definition))
        triggers_.add_kernel(*kernel);
    const bool may_be_many = std::holds_alternative<records::Kernel>(definition) ||
                             std::holds_alternative<records::Text>(definition) ||
                             std::holds_alternative<records::Stack>(definition) ||
                             std::holds_alternative<records::Pause>(definition) ||
                             std::holds_alternative<records::Instruction>(definition);
    if (!may_be_many) recording_.catalog.add(std::move(definition));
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
    define(clock_pair());
    store_->flush_definitions();  // if warpwave is killed, the file says at least whose it is
}

records::ClockPair ProcessTrace::clock_pair() const {
    records::ClockPair pair = read_clock_pair();
    pair.boottime_ns += clock_lead_ns_;
    return pair;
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
    if (kind <= EventKind::scratch_memory) {  // these begin with their start and end
        const auto last = events.last(records::schema_of(kind).record_bytes);
        last_event_ns_ = std::max(last_event_ns_, events_as<std::uint64_t>(last)[1]);
    }
    store_->write_events(kind, events);
    triggers_.check(kind, events, *store_);
}

void ProcessTrace::flush() {
    for (std::size_t kind = 0; kind < records::event_kind_count; ++kind) {
        write_block(static_cast<EventKind>(kind));
    }
    release(recording_.path, store_->flush());
}

void ProcessTrace::release(const std::string& trace_path, const Store::End& end) {
    const Progress progress{stable_hash(trace_path), taken_, end,
                            TickConverter::read_clocks(tick_source_)};
    stream_.release({reinterpret_cast<const char*>(&progress), sizeof progress});
}

Totals ProcessTrace::totals() {
    return read_totals(stream_, [this] {
        drain();
        return taken_;
    });
}

void ProcessTrace::begin_capture() {
    capture_start_ = totals();
    flush();
    store_->begin_capture();
}

Cut ProcessTrace::make_cut(Excerpt excerpt, const Totals& start, const Totals& end,
                           records::Ending ending) {
    Cut made{.last_definitions = balance(start, end, excerpt.counts, store_->unwritten()),
             .stored_origin = recording_.catalog.origin,
             .facts = recording_.facts,
             .has_stacks = !recording_.catalog.frames.empty()};
    std::vector<records::Definition>& last = made.last_definitions;
    if (excerpt.start_ns != 0) {
        records::Process process = recording_.catalog.process;
        process.start_ns = std::max(process.start_ns, excerpt.start_ns + clock_lead_ns_);
        last.emplace_back(std::move(process));
    }
    ticks_.add(TickConverter::read_clocks(tick_source_));
    const records::InProgress open = read_in_progress(board(), end, [this](std::uint64_t ticks) {
        if (tick_source_ == TickSource::boottime) return ticks;
        return ticks_.segment_for(ticks).to_ns(ticks) + clock_lead_ns_;
    });
    for (const records::InProgress::Launches& launches : open.launches) {
        const std::string* const name = store_->find_text(launches.name);
        if (name != nullptr) last.emplace_back(records::Text{launches.name, *name});
    }
    if (!open.calls.empty() || !open.launches.empty()) last.emplace_back(open);
    if (store_->failure()) {
        last.emplace_back(records::Notice{records::Notice::Level::warning, *store_->failure()});
    }
    last.emplace_back(clock_pair());
    const bool is_gone = ending.reason <= Reason::killed;
    ending.is_abrupt = is_gone && board().ends_in_order == 0;
    ending.end_ns = ending.end_ns != 0 ? ending.end_ns + clock_lead_ns_ : last_event_ns_;
    last.emplace_back(ending);
    made.excerpt = std::move(excerpt);
    return made;
}

Cut ProcessTrace::cut(records::Ending ending) {
    const Totals end = totals();
    flush();
    return make_cut(store_->capture(), capture_start_, end, ending);
}

Recording ProcessTrace::finish(records::Ending ending, Cut* last_cut) {
    const Totals end = totals();
    flush();
    const Excerpt capture = store_->capture();
    const bool had_failed = store_->failure().has_value();
    Cut whole = make_cut(store_->end_events(), trace_start_, end, ending);
    if (last_cut != nullptr) {
        const bool has_history = store_->plan().history_bytes > 0;  // whose files are about to go
        *last_cut = has_history ? whole : make_cut(capture, capture_start_, end, ending);
    }
    recording_.counts = whole.excerpt.counts;
    for (std::size_t index = 0; index < records::tally_count; ++index) {
        recording_.tallies[index] = board().tallies[index];
    }
    const bool awaits_code = recording_.needs_symbols() && !had_failed;
    for (records::Definition& definition : whole.last_definitions) {
        const bool is_for_later =
            awaits_code && std::holds_alternative<records::Ending>(definition);
        is_for_later ? recording_.catalog.add(std::move(definition))
                     : define(std::move(definition));
    }
    const bool is_failure_told = store_->failure().has_value();
    store_->close();
    recording_.write_failed = store_->failure().has_value();
    if (recording_.write_failed && !is_failure_told) {
        recording_.catalog.add(
            records::Notice{records::Notice::Level::warning, *store_->failure()});
    }
    release("", {});  // there is nothing left to resume
    store_->remove_history();
    return std::move(recording_);
}

}  // namespace warpwave::collector
