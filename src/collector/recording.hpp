#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "collector/placeholders.hpp"
#include "records/counting.hpp"
#include "trace/catalog.hpp"

namespace warpwave::collector {

// What came of one profiled process.
struct Recording {
    std::uint32_t pid = 0;
    std::string path;
    trace::Catalog catalog;  // it may lack texts and instructions
    records::Counts counts{};
    std::array<std::uint64_t, records::tally_count> tallies{};
    bool write_failed = false;
    ProcessFacts facts{pid};

    std::uint64_t event_count() const;
    std::uint64_t event_bytes() const;  // before compression
    bool has(records::EventKind kind) const { return counts[number(kind)] > 0; }
    bool needs_symbols() const { return !catalog.codes.empty() || !catalog.frames.empty(); }
    bool uses_markers_or_openmp() const;
};

// Of a file that is no longer written to. Throws an Error if it is no trace.
Recording read_recording(const std::string& path);

}  // namespace warpwave::collector
