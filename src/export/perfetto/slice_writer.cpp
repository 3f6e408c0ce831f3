#include "export/perfetto/slice_writer.hpp"

#include <fmt/core.h>

#include "export/labels.hpp"
#include "export/slices/pace.hpp"
#include "export/slices/words.hpp"

namespace warpwave::exports::perfetto {

using slices::Edge;
using slices::Span;
using slices::Track;

SliceWriter::SliceWriter(Process& process, std::size_t process_index)
    : process_(process),
      flows_(process_index),
      on_host_(process.packets.path()),
      on_devices_(process.packets.path()) {}

void SliceWriter::add(const Track& track, std::uint64_t start_ns, std::uint64_t end_ns,
                      CorrelationId correlation, Event& fields) {
    const bool is_on_host = track.kind == Track::Kind::thread;
    if (!is_on_host && track.kind != Track::Kind::pc_samples) {
        flows_.add_to_work(fields, correlation);
    }
    // Of two calls with the same times, the outer one has the lower id.
    (is_on_host ? on_host_ : on_devices_)
        .add({tracks_.index_of(track), start_ns, end_ns, number(correlation), fields.bytes()});
}

// Calls come first, so that an arrow leaves from the call also if its work starts at the same time.
void SliceWriter::write() {
    numbers_.emplace(tracks_, ThreadId{process_.catalog.process.pid});
    lanes_.resize(tracks_.all().size());
    write(on_host_, slices::Nesting::always);
    write(on_devices_, slices::Nesting::if_crowded);
}

void SliceWriter::write(slices::Sorter& spans, slices::Nesting nesting) {
    constexpr std::uint64_t has_no_end = 1;
    slices::Pace pace(process_.source);
    const auto begin = [&](const Edge& edge, const Span& span) {
        pace.count_record();
        event_.start(edge.tag == has_no_end ? EventType::instant : EventType::begin, id_of(edge));
        event_.annotate(Key::begin_ns, span.start);
        event_.annotate(Key::end_ns, span.end);
        event_.annotate(Key::delta_ns, span.end - span.start);
        event_.annotate(Key::corr_id, span.tiebreak);
        event_.append(span.details);
        if (&spans == &on_host_) flows_.add_to_call(event_, CorrelationId{span.tiebreak});
        process_.packets.write(edge.time, event_);
    };
    const auto end = [&](const Edge& edge) {
        if (edge.tag == has_no_end) return;
        event_.start(EventType::end, id_of(edge));
        process_.packets.write(edge.time, event_);
    };
    const auto tag_of = [&](const Span& span) { return is_instant(span) ? has_no_end : 0; };
    slices::for_each_edge(spans, nesting, tag_of, begin, end);
}

bool SliceWriter::is_instant(const Span& span) const {
    if (span.start != span.end) return false;
    const Track::Kind kind = tracks_[span.track].kind;
    return kind == Track::Kind::pc_samples ||
           (kind == Track::Kind::thread && process_.settings.is_for_rocpd_command);
}

TrackId SliceWriter::id_of(const Edge& edge) {
    std::vector<TrackId>& lanes = lanes_[edge.track];
    if (edge.lane == lanes.size()) lanes.push_back(add_lane(tracks_[edge.track], lanes));
    return lanes[edge.lane];
}

// Lanes have their track's name, so queries by name find them all. A thread has only one track of
// its own, and what has that as its parent belongs to the thread too.
TrackId SliceWriter::add_lane(const Track& track, const std::vector<TrackId>& earlier) {
    Packets& packets = process_.packets;
    if (track.kind != Track::Kind::thread || number(track.thread) != process_.catalog.process.pid) {
        return packets.add_track(process_.track.id, name_of(track));
    }
    if (!earlier.empty()) return packets.add_track(earlier.front(), name_of(track));
    return packets.add_main_thread(
        process_.track,
        with_thread_name(slices::program_name(process_.catalog), process_.catalog, track.thread));
}

std::string SliceWriter::name_of(const Track& track) const {
    const std::uint32_t agent = process_.names.agent_index(track.agent);
    const std::string_view type = slices::agent_type(process_.catalog, track.agent);
    switch (track.kind) {
        case Track::Kind::thread:
            return with_thread_name(
                fmt::format("THREAD {} ({})", numbers_->threads.at(track.thread),
                            number(track.thread)),
                process_.catalog, track.thread);
        case Track::Kind::stream:
            return process_.settings.is_for_rocpd_command
                       ? fmt::format("STREAM [{}]", number(track.stream))
                       : fmt::format("STREAM [\" {} \"] ", number(track.stream));
        case Track::Kind::queue:
            return fmt::format("COMPUTE Agent [{}] QUEUE [{}] {}", agent,
                               numbers_->queues.at({track.agent, track.queue}), type);
        case Track::Kind::copies:
            return fmt::format("COPY to AGENT [{}] THREAD [{}] ({})", agent,
                               numbers_->threads.at(track.thread), type);
        default:
            return fmt::format("Agent [{}] PC SAMPLES", agent);
    }
}

}  // namespace warpwave::exports::perfetto
