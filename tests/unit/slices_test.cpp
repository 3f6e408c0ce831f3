#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <tuple>

#include "base/error.hpp"
#include "export/slices/lanes.hpp"

namespace warpwave::exports::slices {
namespace {

std::string output_path() { return testing::TempDir() + "sorted"; }

// Few different times give many ties, and few tracks much overlap.
std::vector<Span> random_spans(unsigned seed) {
    std::mt19937 random(seed);
    const std::uint64_t origin = seed % 2 == 0 ? 0 : std::uint64_t{1} << 62;
    const std::uint64_t period = 1 + random() % 2000;
    const std::uint64_t longest = 1 + random() % 200;
    std::vector<Span> spans(random() % 1500);
    for (Span& span : spans) {
        span.track = static_cast<std::uint32_t>(random() % 3 * 2);
        span.start = origin + random() % period;
        span.end = span.start + random() % longest;
        span.tiebreak = random() % 2;
    }
    return spans;
}

// The details of each are its index.
void add_all(Sorter& sorter, const std::vector<Span>& spans) {
    for (std::uint64_t index = 0; index < spans.size(); ++index) {
        Span span = spans[index];
        span.details = bytes_of(index);
        sorter.add(span);
    }
}

std::uint64_t index_of(const Span& span) { return from_bytes<std::uint64_t>(span.details); }

struct Layout {
    std::size_t lane_count = 0;
    std::size_t depth = 0;
};

// Expects each span once, with its own times, and each lane in the order of time and well nested.
Layout lay_out(const std::vector<Span>& spans, Nesting nesting) {
    Sorter sorter(output_path());
    add_all(sorter, spans);
    struct Lane {
        std::vector<std::uint64_t> open;
        std::uint64_t time = 0;
    };
    std::map<std::pair<std::uint32_t, std::uint32_t>, Lane> lanes;
    const auto lane_at = [&](const Edge& edge) -> Lane& {
        EXPECT_TRUE(edge.lane == 0 || lanes.contains({edge.track, edge.lane - 1}));
        EXPECT_EQ(edge.track, spans[edge.tag].track);
        Lane& lane = lanes[{edge.track, edge.lane}];
        EXPECT_LE(std::exchange(lane.time, edge.time), edge.time);
        return lane;
    };
    Layout layout;
    std::vector<int> end_counts(spans.size());
    const auto begin = [&](const Edge& edge, const Span& /*span*/) {
        EXPECT_EQ(edge.time, spans[edge.tag].start);
        Lane& lane = lane_at(edge);
        lane.open.push_back(edge.tag);
        layout.depth = std::max(layout.depth, lane.open.size());
    };
    const auto end = [&](const Edge& edge) {
        EXPECT_EQ(edge.time, spans[edge.tag].end);
        Lane& lane = lane_at(edge);
        ASSERT_FALSE(lane.open.empty());
        EXPECT_EQ(lane.open.back(), edge.tag);
        lane.open.pop_back();
        ++end_counts[edge.tag];
    };
    for_each_edge(sorter, nesting, index_of, begin, end);
    EXPECT_EQ(end_counts, std::vector<int>(spans.size(), 1));
    layout.lane_count = lanes.size();
    return layout;
}

TEST(Sorter, GivesTheOrderOfAStableSortHoweverLittleMemoryItHas) {
    for (unsigned seed = 0; seed < 20; ++seed) {
        const std::vector<Span> spans = random_spans(seed);
        std::vector<
            std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t>>
            expected, found;
        for (const Span& span : spans) {
            expected.emplace_back(span.track, span.start, ~span.end, span.tiebreak,
                                  expected.size());
        }
        std::ranges::sort(expected);

        Sorter sorter(output_path(), std::size_t{1} << seed);
        add_all(sorter, spans);
        while (const Span* span = sorter.next()) {
            found.emplace_back(span->track, span->start, ~span->end, span->tiebreak,
                               index_of(*span));
        }
        EXPECT_EQ(found, expected) << "seed " << seed;
        EXPECT_EQ(sorter.next(), nullptr);
    }
}

TEST(Sorter, KeepsDetailsOfAnySizeThroughRunsOfManyPieces) {
    const auto details_of = [](std::uint64_t start) {
        return std::string(start * start * 20, static_cast<char>(start));
    };
    Sorter sorter(output_path(), 1 << 20);
    for (std::uint64_t start = 100; start-- > 0;) {
        sorter.add({.start = start, .details = details_of(start)});
    }
    for (std::uint64_t start = 0; start < 100; ++start) {
        EXPECT_TRUE(sorter.next()->details == details_of(start)) << start;
    }
}

TEST(Sorter, NamesTheOutputIfItCannotSpillBesideIt) {
    Sorter sorter("/nonexistent/out.pftrace", 1);
    try {
        sorter.add({});
        sorter.next();
        ADD_FAILURE();
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(),
                     "cannot create '/nonexistent/out.pftrace': No such file or directory");
    }
}

TEST(Lanes, NestAnySpansProperly) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE(seed);
        lay_out(random_spans(seed), seed % 3 == 0 ? Nesting::always : Nesting::if_crowded);
    }
}

TEST(Lanes, AreOneForCallsAndAsFewAsPossibleForKernels) {
    const std::vector<Span> spans{{0, 1, 9}, {0, 1, 9}, {0, 1, 4},
                                  {0, 4, 4}, {0, 4, 9}, {0, 9, 12}};
    const Layout calls = lay_out(spans, Nesting::always);
    EXPECT_EQ(calls.lane_count, 1);
    EXPECT_EQ(calls.depth, 4);
    const Layout kernels = lay_out(spans, Nesting::if_crowded);
    EXPECT_EQ(kernels.lane_count, 4);
    EXPECT_EQ(kernels.depth, 1);
}

TEST(Lanes, StayFewAndShallowForAHugeCommandBufferThatIsReplayed) {
    constexpr std::size_t command_count = 3000;
    std::vector<Span> spans;
    for (std::uint64_t replay = 0; replay < 5; ++replay) {
        spans.insert(spans.end(), command_count, {0, 10 * replay, 10 * replay + 5});
    }
    const Layout layout = lay_out(spans, Nesting::if_crowded);
    EXPECT_EQ(layout.depth, Lanes::max_depth);
    EXPECT_LE(layout.lane_count, Lanes::crowd + command_count / Lanes::max_depth);
}

}  // namespace
}  // namespace warpwave::exports::slices
