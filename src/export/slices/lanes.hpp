#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <queue>
#include <vector>

#include "export/slices/sorter.hpp"

namespace warpwave::exports::slices {

// What becomes of a span that lies wholly within another.
enum class Nesting : std::uint8_t {
    always,      // as a call within a call
    if_crowded,  // a kernel is no part of another, so it gets its own lane while those are few
};

// Spreads the spans of one track over lanes, so that on each lane they nest properly.
class Lanes {
  public:
    // Perfetto drops slices that lie much deeper.
    static constexpr std::size_t max_depth = 250;
    static constexpr std::size_t crowd = 64;

    struct Open {
        std::uint64_t end = 0;
        std::uint64_t tag = 0;
        std::uint32_t lane = 0;
        std::uint32_t depth = 0;
    };

    explicit Lanes(Nesting nesting) : nesting_(nesting) {}

    // Removes the span that ends first, if that is no later than `time`.
    std::optional<Open> take_ended(std::uint64_t time);

    // Spans come in a Sorter's order, each once all that ended by its start are taken. Lanes are
    // first used in the order of their numbers.
    std::uint32_t place(std::uint64_t end, std::uint64_t tag);

  private:
    struct EndsLater {
        bool operator()(const Open& one, const Open& other) const {
            return one.end != other.end ? one.end > other.end : one.depth < other.depth;
        }
    };

    std::uint32_t choose_lane(std::uint64_t end);

    Nesting nesting_;
    std::vector<std::vector<std::uint64_t>> ends_{1};  // on each lane, the innermost last
    std::priority_queue<Open, std::vector<Open>, EndsLater> open_;
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> idle_;  // not 0
    std::uint32_t latest_extra_ = 0;
};

// The beginning or end of a span.
struct Edge {
    std::uint32_t track = 0;
    std::uint32_t lane = 0;
    std::uint64_t time = 0;
    std::uint64_t tag = 0;
};

// Empties the sorter track by track, calling `begin(Edge, Span)` and `end(Edge)` in the order of
// time. Both edges of a span have the number that `tag_of(Span)` gives.
void for_each_edge(Sorter& spans, Nesting nesting, auto&& tag_of, auto&& begin, auto&& end) {
    const Span* span = spans.next();
    while (span != nullptr) {
        const std::uint32_t track = span->track;
        Lanes lanes(nesting);
        const auto end_until = [&](std::uint64_t time) {
            while (const std::optional<Lanes::Open> ended = lanes.take_ended(time)) {
                end(Edge{track, ended->lane, ended->end, ended->tag});
            }
        };
        for (; span != nullptr && span->track == track; span = spans.next()) {
            end_until(span->start);
            const std::uint64_t tag = tag_of(*span);
            begin(Edge{track, lanes.place(span->end, tag), span->start, tag}, *span);
        }
        end_until(std::numeric_limits<std::uint64_t>::max());
    }
}

}  // namespace warpwave::exports::slices
