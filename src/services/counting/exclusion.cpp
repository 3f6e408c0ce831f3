#include "services/counting/exclusion.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/immortal.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"
#include "services/counting/replayer.hpp"

namespace warpwave::counters {
namespace {

constinit std::atomic<bool> may_replay{false};
constinit thread_local int submission_depth = 0;
constinit thread_local bool is_replaying_here = false;

struct Floor {
    std::mutex mutex;
    std::condition_variable has_changed;
    int submitting_threads = 0;  // but for one that replays, or waits to
    bool is_taken = false;
    bool is_copying = false;
    bool was_entered = false;
    std::uint64_t steps = 0;
};

Floor& floor() { return immortal<Floor>(); }

// False if the replay has stood still for longer than any of its own waits can take: a tool's
// callback is then stuck, perhaps on this thread.
bool wait_for_replay(std::unique_lock<std::mutex>& lock) {
    const NoCancellation no_cancellation;
    while (floor().is_taken && !floor().was_entered) {
        const std::uint64_t steps = floor().steps;
        const bool has_moved = floor().has_changed.wait_for(lock, 3 * runtime::stall_limit(), [&] {
            return !floor().is_taken || floor().steps != steps;
        });
        if (!has_moved && !floor().is_copying) floor().was_entered = true;
    }
    return !floor().is_taken;
}

void change_floor(const auto& change) {
    const std::lock_guard lock(floor().mutex);
    change(floor());
    floor().has_changed.notify_all();
}

}  // namespace

NoReplay::NoReplay() : is_counted_(may_replay.load(std::memory_order_relaxed)) {
    if (!is_counted_ || submission_depth++ > 0 || is_replaying_here) return;
    std::unique_lock lock(floor().mutex);
    wait_for_replay(lock);
    ++floor().submitting_threads;
}

NoReplay::~NoReplay() {
    if (!is_counted_ || --submission_depth > 0 || is_replaying_here) return;
    change_floor([](Floor& floor) { --floor.submitting_threads; });
}

Exclusion::Exclusion() {
    const NoCancellation no_cancellation;
    std::unique_lock lock(floor().mutex);
    const int own_share = submission_depth > 0 ? 1 : 0;
    floor().submitting_threads -= own_share;
    floor().has_changed.notify_all();
    if (wait_for_replay(lock)) {
        floor().is_taken = true;
        floor().was_entered = false;
        ++floor().steps;
        is_replaying_here = floor().has_changed.wait_for(
            lock, runtime::stall_limit(), [] { return floor().submitting_threads == 0; });
        if (is_replaying_here) return;
        floor().is_taken = false;
        floor().has_changed.notify_all();
    }
    floor().submitting_threads += own_share;
    throw Error("another thread stayed in a call that uses the device for the whole stall limit");
}

Exclusion::~Exclusion() {
    is_replaying_here = false;
    change_floor([](Floor& floor) {
        floor.is_taken = false;
        if (submission_depth > 0) ++floor.submitting_threads;
    });
}

bool Exclusion::run_undisturbed(const std::function<void()>& work) {
    bool is_alone = false;
    change_floor([&](Floor& floor) { floor.is_copying = is_alone = !floor.was_entered; });
    struct Step {
        ~Step() {
            change_floor([](Floor& floor) {
                floor.is_copying = false;
                ++floor.steps;
            });
        }
    };
    const Step step;
    if (is_alone) work();
    return is_alone;
}

void Exclusion::expect_replays() {
    floor();  // so that no fork comes in the middle of its creation
    may_replay = true;
}

bool Exclusion::is_expected() { return may_replay; }

void Exclusion::forget_other_threads_in_child() {
    std::construct_at(&floor());
    floor().is_taken = is_replaying_here;
    floor().submitting_threads = submission_depth > 0 && !is_replaying_here ? 1 : 0;
}

}  // namespace warpwave::counters
