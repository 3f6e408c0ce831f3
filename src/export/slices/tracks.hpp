#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "base/ids.hpp"

namespace warpwave::exports::slices {

// A row of the timeline. What does not tell it from others of its kind is none.
struct Track {
    enum class Kind : std::uint8_t { thread, stream, queue, copies, allocations, pc_samples };

    Kind kind{};
    ThreadId thread{};
    AgentId agent{};
    QueueId queue{};
    StreamId stream{};

    auto operator<=>(const Track&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The tracks of one process, numbered as they turn up.
class Tracks {
  public:
    std::uint32_t index_of(const Track& track);
    const Track& operator[](std::uint32_t index) const { return tracks_[index]; }
    const std::vector<Track>& all() const { return tracks_; }

  private:
    std::map<Track, std::uint32_t> indices_;
    std::vector<Track> tracks_;
};

// The small numbers in the names of tracks. They go by id, among those that have a track.
struct TrackNumbers {
    TrackNumbers(const Tracks& tracks, ThreadId main_thread);

    std::map<ThreadId, std::uint32_t> threads;                    // the main one is 0
    std::map<std::pair<AgentId, QueueId>, std::uint32_t> queues;  // from 0 on each agent
};

}  // namespace warpwave::exports::slices
