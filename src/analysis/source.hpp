#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trace/reader.hpp"

namespace warpwave::analysis {

// A span of the timeline's clock, with both its ends.
struct Window {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = std::numeric_limits<std::uint64_t>::max();
    bool keeps_overlapping = false;  // and not only what is wholly inside

    bool is_unlimited() const { return start_ns == 0 && end_ns == Window().end_ns; }

    bool keeps(std::uint64_t from_ns, std::uint64_t to_ns) const {
        return keeps_overlapping ? from_ns <= end_ns && to_ns >= start_ns
                                 : from_ns >= start_ns && to_ns <= end_ns;
    }
};

// The trace of one process, as a part of a timeline. It can be read any number of times.
class Source {
  public:
    // Reads it once, for its definitions and its extent. Throws an Error if it is no trace, or is a
    // pipe.
    explicit Source(std::string path);

    const std::string& path() const { return path_; }

    // Complete, and with the trace's own times.
    const trace::Catalog& catalog() const { return catalog_; }

    // Whatever the window.
    std::uint64_t count_of(records::EventKind kind) const { return counts_[number(kind)]; }

    // When the process began and ended on the timeline's clock. No event lies outside.
    std::uint64_t start_ns() const { return start_ns_ + shift_ns; }
    std::uint64_t end_ns() const { return end_ns_ + shift_ns; }

    // Calls `visit` with each event in the window, with the timeline's times, in the order of
    // recording. Kinds that `visit` cannot be called with are skipped, quickly.
    void for_each_event(auto&& visit) const;

    // For other orders. What is remembered of a block has the trace's own times.
    struct Block {
        std::uint64_t position = 0;
        std::uint64_t earliest_ns = std::numeric_limits<std::uint64_t>::max();
        std::uint64_t latest_ns = 0;
        std::uint32_t count = 0;
        records::EventKind kind{};
    };
    const std::vector<Block>& blocks() const { return blocks_; }
    bool may_have_kept_events(const Block& block) const;
    trace::Events read(const Block& block, trace::Reader& reader) const;

    // A time of 0 was not reported, and stays.
    std::uint64_t on_timeline(std::uint64_t own_ns) const {
        return own_ns == 0 ? 0 : own_ns + shift_ns;
    }

    std::int64_t shift_ns = 0;  // from the trace's clock to the timeline's
    Window window;
    std::string label;  // such as "node7 rank 3", unique in its timeline
    std::string guid;   // names the process in rocpd's databases and CSV files

    // Told how many events each block of a wanted kind has, in the window or not. It may throw.
    std::function<void(std::uint64_t)> on_progress;

  private:
    void take_in(std::uint64_t time_ns);
    std::set<DispatchId> probes_outside_window() const;
    void for_each_block(trace::KindSet kinds,
                        const std::function<void(const trace::Events&)>& visit) const;

    std::string path_;
    trace::Catalog catalog_;
    std::array<std::uint64_t, records::event_kind_count> counts_{};
    std::vector<Block> blocks_;
    std::uint64_t start_ns_ = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t end_ns_ = 0;
};

template <typename Visit, typename... Event>
constexpr trace::KindSet kinds_taken_by(const std::variant<std::vector<Event>...>* /*all*/) {
    return ((std::uint64_t{std::invocable<Visit, const Event&>} << number(Event::kind)) | ...);
}

void Source::for_each_event(auto&& visit) const {
    using Visit = decltype(visit);
    const auto visit_all = [&]<typename Event>(const std::vector<Event>& events) {
        if constexpr (std::invocable<Visit, const Event&>) {
            for (const Event& event : events) visit(event);
        }
    };
    for_each_block(kinds_taken_by<Visit>(static_cast<trace::Events*>(nullptr)),
                   [&](const trace::Events& block) { std::visit(visit_all, block); });
}

}  // namespace warpwave::analysis
