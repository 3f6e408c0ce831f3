#include "services/counting/turn.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/counting/chore.hpp"
#include "services/counting/per_process.hpp"

namespace warpwave::counters {
namespace {

class Turnstile;
using Places = std::list<Turn::Place*>;
using Releases = std::vector<std::function<void()>>;

}  // namespace

struct Turn::Place {
    enum class State : std::uint8_t { submitted, waiting, running, ended };

    Turnstile* turnstile;
    bool is_solitary;
    bool is_held = false;
    bool is_stuck = false;  // it has kept another waiting for the whole stall limit
    State state = State::submitted;
    Places::iterator position;  // among those that wait, or run
    std::function<void()> release;
    std::atomic<bool> was_disturbed{false};
};

namespace {

using State = Turn::Place::State;

// Who may run on one agent. It gives back the releases, which run once it is unlocked.
class Turnstile {
  public:
    void submit(Turn::Place& place, bool must_be_held) {
        place.is_held = must_be_held || solitary_count_ > 0;
        if (!place.is_held) {
            place.position = running_.insert(running_.end(), &place);
            place.state = State::running;
            ++unheld_count_;
        }
        if (place.is_solitary) ++solitary_count_;
    }

    Releases enqueue(Turn::Place& place) {
        if (waiting_.empty()) last_progress_ns_ = boottime_ns();
        place.position = waiting_.insert(waiting_.end(), &place);
        place.state = State::waiting;
        return admit();
    }

    Releases remove(Turn::Place& place) {
        const State state = std::exchange(place.state, State::ended);
        if (state == State::ended) return {};
        if (state == State::waiting) waiting_.erase(place.position);
        if (state == State::running) running_.erase(place.position);
        if (place.is_solitary) --solitary_count_;
        if (!place.is_held) --unheld_count_;
        if (place.is_stuck) --stuck_count_;
        if (waiting_.empty()) return {};
        if (state == State::running) last_progress_ns_ = boottime_ns();
        return admit();
    }

    // Until the kernels that are running now have ended, nothing waits for them any more.
    Releases give_up_if_stuck() {
        const std::uint64_t deadline_ns = last_progress_ns_ + runtime::stall_ns();
        if (waiting_.empty() || boottime_ns() < deadline_ns) return {};
        for (Turn::Place* place : running_) {
            place->is_stuck = true;
            place->was_disturbed = true;
        }
        stuck_count_ = running_.size();
        return admit();
    }

    bool has_waiting() const { return !waiting_.empty(); }
    bool waits_for_unheld() const { return has_waiting() && unheld_count_ > 0; }

  private:
    Releases admit() {
        Releases releases;
        for (auto next = waiting_.begin(); next != waiting_.end();) {
            Turn::Place& place = **next++;
            if (may_run(place)) {
                releases.push_back(std::move(place.release));
                let_in(place);
            } else if (unheld_count_ == 0) {
                break;  // but a kernel that was not held may be waiting for one further back
            }
        }
        return releases;
    }

    bool may_run(const Turn::Place& place) const {
        if (running_.empty() || stuck_count_ > 0) return true;
        return !place.is_solitary && !running_.front()->is_solitary;
    }

    void let_in(Turn::Place& place) {
        place.was_disturbed = !running_.empty();
        running_.splice(running_.end(), waiting_, place.position);
        place.state = State::running;
    }

    Places waiting_;
    Places running_;
    std::size_t solitary_count_ = 0;  // in any state but the last
    std::size_t unheld_count_ = 0;
    std::size_t stuck_count_ = 0;
    std::uint64_t last_progress_ns_ = 0;
};

bool look_after_waiting_kernels();

struct Turnstiles {
    std::mutex mutex;
    std::map<AgentId, Turnstile> by_agent;
    Chore watchman{"warpwave-turns", look_after_waiting_kernels, ns_per_ms};
};

Turnstiles& turnstiles() { return per_process<Turnstiles>(); }

void change(const auto& act) {
    std::unique_lock lock(turnstiles().mutex);
    const Releases releases = act();
    lock.unlock();
    for (const auto& release : releases) runtime::guarded(release);
}

bool look_after_waiting_kernels() {
    bool any_waits = false;
    bool must_poll = false;
    change([&] {
        Releases all;
        for (auto& [agent, turnstile] : turnstiles().by_agent) {
            std::ranges::move(turnstile.give_up_if_stuck(), std::back_inserter(all));
            any_waits = any_waits || turnstile.has_waiting();
            must_poll = must_poll || turnstile.waits_for_unheld();
        }
        return all;
    });
    // Back ends are in no hurry to notice the end of a kernel that they did not hold.
    if (must_poll) std::ranges::for_each(runtime::backends(), &runtime::Backend::poll);
    return any_waits;
}

}  // namespace

Turn::Turn(AgentId agent, Need need) : place_(new Place{nullptr, need == Need::solitude}) {
    if (need != Need::nothing) turnstiles().watchman.prepare();
    const std::lock_guard lock(turnstiles().mutex);
    place_->turnstile = &turnstiles().by_agent[agent];
    place_->turnstile->submit(*place_, need != Need::nothing);
}

Turn::~Turn() {
    runtime::guarded([this] { end(); });
}

bool Turn::is_held() const { return place_->is_held; }

bool Turn::is_solitary() const { return place_->is_solitary; }

void Turn::request(std::function<void()> release) {
    change([&] {
        if (place_->state != State::submitted) return Releases{std::move(release)};
        place_->release = std::move(release);
        Releases releases = place_->turnstile->enqueue(*place_);
        if (place_->state == State::waiting) turnstiles().watchman.wake();
        return releases;
    });
}

void Turn::end() {
    change([this] { return place_->turnstile->remove(*place_); });
}

bool Turn::was_disturbed() const { return place_->was_disturbed; }

}  // namespace warpwave::counters
