#include "collector/history.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/folders.hpp"
#include "trace/format.hpp"
#include "trace/reader.hpp"

namespace warpwave::collector {
namespace {

namespace fs = std::filesystem;
using records::EventKind;

constexpr std::uint64_t segment_count = 8;
constexpr std::size_t bytes_per_text = 96;
constexpr std::size_t most_texts_in_segment = 100'000;
constexpr std::string_view segment_suffix = ".history";

}  // namespace

void RecentTexts::Table::add(const records::Text& text) {
    if (texts.try_emplace(text.id, text.text).second) bytes += text.text.size() + bytes_per_text;
}

records::Text RecentTexts::Table::take_oldest() {
    auto oldest = texts.extract(texts.begin());
    bytes -= oldest.mapped().size() + bytes_per_text;
    return {oldest.key(), std::move(oldest.mapped())};
}

void RecentTexts::add(const records::Text& text) {
    constexpr std::size_t most_first_bytes = 256 << 10;
    constexpr std::size_t most_bytes_ahead = 64 << 20;  // for the marks of a full stream
    (first_.bytes < most_first_bytes ? first_ : ahead_).add(text);
    while (ahead_.bytes > most_bytes_ahead) ahead_.take_oldest();
}

// A process gives no id to new records once 2 MiB of other texts have followed it.
void RecentTexts::note_use(TextId id) {
    constexpr std::size_t most_used_bytes = 4 << 20;
    while (!ahead_.texts.empty() && ahead_.texts.begin()->first <= id)
        used_.add(ahead_.take_oldest());
    while (used_.bytes > most_used_bytes) used_.take_oldest();
}

const std::string* RecentTexts::find(TextId id) const {
    for (const Table* table : {&first_, &used_, &ahead_}) {
        const auto found = table->texts.find(id);
        if (found != table->texts.end()) return &found->second;
    }
    return nullptr;
}

History::History(std::string stem, std::uint64_t limit_bytes, std::optional<End> end)
    : stem_(std::move(stem)), limit_bytes_(limit_bytes), has_dropped_any_(end.has_value()) {
    if (end) {
        const std::string start = fs::path(stem_).filename().string() + "-";
        for (const std::string& name : names_in(fs::path(stem_).parent_path())) {
            if (!is_numbered(name, start, segment_suffix)) continue;
            const std::uint64_t segment = std::stoull(name.substr(start.size()));
            if (segment == end->segment) fs::resize_file(path_of(segment), end->size_bytes);
            if (segment <= end->segment) take_over(segment);
        }
    }
    begin_segment();
}

std::string History::path_of(std::uint64_t segment) const {
    return fmt::format("{}-{:020}{}", stem_, segment, segment_suffix);
}

void History::take_over(std::uint64_t segment) {
    trace::Reader reader(path_of(segment));
    reader.skip_events();
    for (const auto& [id, text] : reader.catalog().texts) texts_.add({id, text});
    segments_.push_back({segment, {0, fs::file_size(path_of(segment)), reader.counts()}});
}

void History::begin_segment() {
    const std::uint64_t now_ns = boottime_ns();
    writer_.emplace(path_of(now_ns));
    segments_.push_back({now_ns, {.offset = trace::header_bytes}});
    defined_.clear();
}

// Written at once, for whoever recovers the records that are still in the stream.
void History::define(const records::Text& text) {
    texts_.add(text);
    define_in_segment(text.id);
}

void History::use_text(TextId id) {
    texts_.note_use(id);
    define_in_segment(id);
}

void History::define_in_segment(TextId id) {
    if (id == TextId::none || !defined_.insert(id).second) return;
    if (const std::string* text = texts_.find(id)) writer_->define(records::Text{id, *text});
}

void History::write_events(EventKind kind, std::span<const std::byte> events) {
    const auto use_labels = [&]<typename Event>(std::span<const Event> results) {
        if (kind != Event::kind) return;
        for (const Event& result : results) use_text(result.launch.label);
    };
    use_labels(events_as<records::CountedDispatch>(events));
    use_labels(events_as<records::ProbedDispatch>(events));
    if (kind == EventKind::marker) {
        for (const auto& marker : events_as<records::Marker>(events)) use_text(marker.text);
    } else if (kind == EventKind::kernel_dispatch) {
        for (const auto& kernel : events_as<records::KernelDispatch>(events))
            use_text(kernel.label);
    } else if (kind == EventKind::pc_sample) {
        for (const auto& sample : events_as<records::PcSample>(events)) use_text(sample.stall);
    }
    writer_->write_events(kind, events);
    Mark& end = segments_.back().end;
    end.offset = writer_->size_bytes();
    end.counts[number(kind)] += events.size() / schema_of(kind).record_bytes;
}

History::End History::flush() {
    writer_->flush();
    segments_.back().end.offset = writer_->size_bytes();
    const std::uint64_t segment_bytes = limit_bytes_ / segment_count;
    if (writer_->size_bytes() >= segment_bytes || defined_.size() >= most_texts_in_segment) {
        begin_segment();
        while (segments_.size() > 2 && size_bytes() + segment_bytes > limit_bytes_) {
            unlink(path_of(segments_.front().start_ns).c_str());
            segments_.pop_front();
            has_dropped_any_ = true;
        }
    }
    return {segments_.back().start_ns, writer_->size_bytes()};
}

void History::begin_capture() {
    capture_segment_ = segments_.back().start_ns;
    capture_ = segments_.back().end;
    capture_.time_ns = boottime_ns();
    defined_.clear();
}

void History::add_to(Excerpt& excerpt, std::uint64_t first_segment, const Mark& first_mark) const {
    excerpt.start_ns =
        std::max(first_mark.time_ns, has_dropped_any_ ? segments_.front().start_ns : 0);
    for (const auto& [segment, end] : segments_) {
        if (segment < first_segment) continue;
        extend(excerpt, path_of(segment),
               segment == first_segment ? first_mark : Mark{.offset = trace::header_bytes}, end);
    }
}

std::uint64_t History::size_bytes() const {
    std::uint64_t total = 0;
    for (const Segment& segment : segments_) total += segment.end.offset;
    return total;
}

void History::remove_files() {
    for (const Segment& segment : segments_) unlink(path_of(segment.start_ns).c_str());
}

}  // namespace warpwave::collector
