#pragma once

#include <functional>
#include <vector>

#include "records/board.hpp"
#include "stream/consumer.hpp"

// Balances what a process has counted on its board against what came out of its stream.
namespace warpwave::collector {

using records::Counts;

// Over the whole life of a stream. Two of them bound a trace.
struct Totals {
    Counts submitted{};
    Counts taken{};  // from the stream
    std::array<std::array<std::uint64_t, records::loss_cause_count>, records::event_kind_count>
        lost{};
    std::uint64_t lost_definitions = 0;
    std::uint64_t damaged_bytes = 0;
    std::uint64_t waited_ns = 0;

    std::uint64_t dropped(std::size_t kind) const;
    std::uint64_t in_flight(std::size_t kind) const;
};

// The process may be running. `drain` must take all that is in the stream, and give how much has
// been taken in all: whatever was closed before that and is neither taken nor lost is unaccounted.
Totals read_totals(const stream::Consumer& stream, const std::function<Counts()>& drain);

// The accounts and losses of a trace that holds `recorded` of what was taken after `start`. The
// rest of that was `unwritten`, or else overwritten.
std::vector<records::Definition> balance(const Totals& start, const Totals& end,
                                         const Counts& recorded, const Counts& unwritten);

records::InProgress read_in_progress(
    const records::Board& board, const Totals& totals,
    const std::function<std::uint64_t(std::uint64_t)>& ticks_to_ns);

}  // namespace warpwave::collector
