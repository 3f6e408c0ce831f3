#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "records/events.hpp"

namespace warpwave::collector {

template <typename Event>
std::span<const Event> events_as(std::span<const std::byte> events) {
    return {reinterpret_cast<const Event*>(events.data()), events.size() / sizeof(Event)};
}

// Whole blocks in a trace's file.
struct Piece {
    std::string path;
    std::uint64_t offset = 0;
    std::uint64_t size_bytes = 0;
};

// Some of a trace's events. Copying the pieces in order gives a trace that lacks only its end.
struct Excerpt {
    std::vector<Piece> pieces;
    records::Counts counts{};
    std::uint64_t start_ns = 0;  // 0 if it starts with the trace
};

// A point in a file that is being written.
struct Mark {
    std::uint64_t time_ns = 0;
    std::uint64_t offset = 0;
    records::Counts counts{};  // of the events before it
};

// Adds what lies between two points.
inline void extend(Excerpt& excerpt, const std::string& path, const Mark& from, const Mark& to) {
    excerpt.pieces.push_back({path, from.offset, to.offset - from.offset});
    for (std::size_t kind = 0; kind < excerpt.counts.size(); ++kind) {
        excerpt.counts[kind] += to.counts[kind] - from.counts[kind];
    }
}

}  // namespace warpwave::collector
