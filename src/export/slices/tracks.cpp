#include "export/slices/tracks.hpp"

namespace warpwave::exports::slices {

std::uint32_t Tracks::index_of(const Track& track) {
    const auto [entry, is_new] = indices_.try_emplace(track, tracks_.size());
    if (is_new) tracks_.push_back(track);
    return entry->second;
}

TrackNumbers::TrackNumbers(const Tracks& tracks, ThreadId main_thread) {
    for (const Track& track : tracks.all()) {
        if (track.kind == Track::Kind::thread || track.kind == Track::Kind::copies) {
            threads[track.thread] = 0;
        }
        if (track.kind == Track::Kind::queue) queues[{track.agent, track.queue}] = 0;
    }
    std::uint32_t thread_count = 0;
    for (auto& [thread, place] : threads) place = thread == main_thread ? 0 : ++thread_count;
    std::map<AgentId, std::uint32_t> queue_counts;
    for (auto& [queue, place] : queues) place = queue_counts[queue.first]++;
}

}  // namespace warpwave::exports::slices
