#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "export/slices/sorter.hpp"

namespace warpwave::exports::perfetto {

// Holds records back until the notes with their key have come too, wherever in the trace those are.
template <typename Record>
class Join {
  public:
    explicit Join(const std::string& output_path) : sorter_(output_path) {}

    void add_note(std::uint64_t key, std::string_view note) {
        sorter_.add({.start = key, .tiebreak = is_note, .details = note});
    }

    void add(std::uint64_t key, const Record& record) {
        sorter_.add({.start = key, .tiebreak = is_record, .details = slices::bytes_of(record)});
    }

    // Calls `visit` with each record and its notes, one after another. A repeated note counts once.
    void drain(auto&& visit) {
        std::uint64_t key = 0;
        std::string notes;
        while (const slices::Span* span = sorter_.next()) {
            if (span->start != key) notes.clear();
            key = span->start;
            if (span->tiebreak == is_record) {
                visit(slices::from_bytes<Record>(span->details), std::string_view(notes));
            } else if (!notes.ends_with(span->details)) {
                notes.append(span->details);
            }
        }
    }

  private:
    static constexpr std::uint64_t is_note = 0;
    static constexpr std::uint64_t is_record = 1;

    slices::Sorter sorter_;
};

}  // namespace warpwave::exports::perfetto
