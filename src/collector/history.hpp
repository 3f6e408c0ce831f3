#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>

#include "collector/excerpt.hpp"
#include "trace/writer.hpp"

namespace warpwave::collector {

// The texts that records may still refer to, in bounded memory: the first ones, among which are
// the ranges that last for the whole run, and the latest.
class RecentTexts {
  public:
    void add(const records::Text& text);

    // Texts are read well ahead of their records, so it is a record that makes older ones stale.
    void note_use(TextId id);

    // Null if it has been forgotten.
    const std::string* find(TextId id) const;

  private:
    struct Table {
        std::map<TextId, std::string> texts;
        std::size_t bytes = 0;

        void add(const records::Text& text);
        records::Text take_oldest();
    };

    Table first_;
    Table used_;
    Table ahead_;
};

// The flight recorder's memory: the latest events of one process, compressed, in a row of small
// traces of which the oldest is removed. They are files so that they outlive a collector that is
// killed. Each has the texts that it needs, as a program may never stop making new ones.
class History {
  public:
    // Where the last segment ended, when all that had been read was in it.
    struct End {
        std::uint64_t segment = 0;
        std::uint64_t size_bytes = 0;
    };

    // The files' names begin with the stem. With an end, it goes on with those that are there.
    History(std::string stem, std::uint64_t limit_bytes, std::optional<End> end = std::nullopt);

    void define(const records::Text& text);
    void write_events(records::EventKind kind, std::span<const std::byte> events);
    const std::string* find_text(TextId id) const { return texts_.find(id); }

    // Call it only when no kind has events held back, so that all kinds begin at one time.
    End flush();

    void begin_capture();
    void add_capture_to(Excerpt& excerpt) const { add_to(excerpt, capture_segment_, capture_); }
    void add_all_to(Excerpt& excerpt) const { add_to(excerpt, 0, {}); }

    std::uint64_t size_bytes() const;
    void remove_files();

  private:
    struct Segment {
        std::uint64_t start_ns;  // also its name
        Mark end;
    };

    std::string path_of(std::uint64_t segment) const;
    void begin_segment();
    void take_over(std::uint64_t segment);
    void define_in_segment(TextId id);
    void use_text(TextId id);
    void add_to(Excerpt& excerpt, std::uint64_t first_segment, const Mark& first_mark) const;

    std::string stem_;
    std::uint64_t limit_bytes_;
    std::deque<Segment> segments_;
    std::optional<trace::Writer> writer_;
    bool has_dropped_any_ = false;
    RecentTexts texts_;
    std::unordered_set<TextId> defined_;  // since the segment or the capture began
    std::uint64_t capture_segment_ = 0;
    Mark capture_;
};

}  // namespace warpwave::collector
