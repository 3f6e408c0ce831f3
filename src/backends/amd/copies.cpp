#include "backends/amd/copies.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/clock.hpp"
#include "base/immortal.hpp"

namespace warpwave::amd {
namespace {

using runtime::Submission;

// Copies of one stream between the same two agents nearly always finish in order. So however many
// there are, it is enough to watch the oldest few.
using Lane = std::list<Copy>;
constexpr std::size_t watched_per_lane = 4;

struct Copies {
    std::mutex mutex;
    std::map<std::tuple<StreamId, AgentId, AgentId>, Lane> lanes;  // none is empty
    std::atomic<bool> is_timing_on{false};
};

Copies& copies() { return immortal<Copies>(); }

// The record comes first, so that the program cannot know of a copy that the trace lacks.
void finish(Copy& copy) {
    copy.signal.read_times({}, std::get<records::MemoryCopy>(copy.what.event).work);
    copy.submission.deliver(copy.what, boottime_ns());
    copy.submission.close();
    copy.signal.forward();
}

Lane::iterator end_of_watched(Lane& lane) {
    return std::ranges::next(lane.begin(), watched_per_lane, lane.end());
}

// Gives whether any had finished.
bool collect(Lane& lane, Look look) {
    const auto is_done = [](const Copy& copy) { return copy.signal.is_done(); };
    for (bool has_found = false;; has_found = true) {
        const auto end = look == Look::thorough ? lane.end() : end_of_watched(lane);
        auto copy = std::find_if(lane.begin(), end, is_done);
        if (copy == end) return has_found;
        copy = std::find_if(lane.begin(), copy, is_done);  // an older one may have finished since
        finish(*copy);
        lane.erase(copy);
    }
}

}  // namespace

NewCopy::NewCopy(const runtime::Description& what, hsa_signal_t programs_signal) {
    std::unique_ptr<runtime::Enqueuing> unused;
    Submission submission(
        Submission::Work::copy, [&] { return what; }, unused);
    try {
        if (!copies().is_timing_on) {
            check(HSA_AMD(hsa_amd_profiling_async_copy_enable)(true), "time copies");
            copies().is_timing_on = true;
        }
        InFlight in_flight;
        PooledSignal signal(PooledSignal::Use::awaited, programs_signal);
        one_.push_back({std::move(submission), what, std::move(signal), std::move(in_flight)});
    } catch (const std::exception&) {
        submission.close_as_lost(records::LossCause::dropped_by_runtime);
        throw;
    }
}

void NewCopy::follow() {
    const auto& copy = std::get<records::MemoryCopy>(one_.front().what.event);
    const WorkLock lock(copies().mutex);
    Lane& lane = copies().lanes[{copy.work.stream, copy.source, copy.destination}];
    lane.splice(lane.end(), one_);
    if (lane.size() <= watched_per_lane) wake_completion_thread();
}

hsa_status_t enable_copy_timing(bool is_enabled) {
    return HSA_AMD(hsa_amd_profiling_async_copy_enable)(is_enabled || copies().is_timing_on);
}

void collect_copies(Look look) {
    const WorkLock lock(copies().mutex);
    bool has_more_to_watch = false;
    for (auto& [key, lane] : copies().lanes) {
        const bool has_unwatched = lane.size() > watched_per_lane;
        has_more_to_watch |= collect(lane, look) && has_unwatched;
    }
    std::erase_if(copies().lanes, [](const auto& entry) { return entry.second.empty(); });
    if (has_more_to_watch) wake_completion_thread();
}

std::vector<hsa_signal_t> signals_of_oldest_copies() {
    const WorkLock lock(copies().mutex);
    std::vector<hsa_signal_t> signals;
    for (auto& [key, lane] : copies().lanes) {
        std::for_each(lane.begin(), end_of_watched(lane),
                      [&](const Copy& copy) { signals.push_back(copy.signal.handle()); });
    }
    return signals;
}

bool has_copy_from_before(std::uint64_t time_ns) {
    const WorkLock lock(copies().mutex);
    return std::ranges::any_of(copies().lanes, [=](const auto& entry) {
        return entry.second.front().submission.submitted_ns() < time_ns;
    });
}

bool has_copy_in_flight() {
    const WorkLock lock(copies().mutex);
    return !copies().lanes.empty();
}

void abandon_copies() {
    const WorkLock lock(copies().mutex);
    for (auto& [key, lane] : copies().lanes) {
        for (Copy& copy : lane) {
            copy.submission.close_as_lost(records::LossCause::unfinished);
            copy.signal.abandon();
        }
    }
    copies().lanes.clear();
    copies().is_timing_on = false;
}

void forget_copies_in_child() { std::construct_at(&copies()); }

}  // namespace warpwave::amd
