#include "services/counting/client.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/immortal.hpp"
#include "runtime/context.hpp"
#include "runtime/definitions.hpp"
#include "runtime/quiet_observer.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/counting/exclusion.hpp"

namespace warpwave::counters {
namespace {

struct Clients {
    std::mutex mutex;
    std::vector<Client*> all;
};

Clients& clients() { return immortal<Clients>(); }

constinit thread_local int submitting_depth = 0;
constinit thread_local bool is_collecting = false;

void collect_results() {
    const bool was_collecting = std::exchange(is_collecting, true);
    runtime::guarded(
        [] { std::ranges::for_each(runtime::backends(), &runtime::Backend::collect); });
    is_collecting = was_collecting;
}

Lease new_period() { return std::make_shared<char>(); }

}  // namespace

void follow_every_kernel() {
    [[maybe_unused]] static const bool once = [] {
        auto& context = *new runtime::Context(*new runtime::QuietObserver);
        context.subscribe(runtime::Topic::kernels);
        context.start();
        return true;
    }();
}

constinit std::atomic<bool> Client::exists{false};

Submitting::Submitting() { ++submitting_depth; }
Submitting::~Submitting() { --submitting_depth; }
bool Submitting::is_nested() { return submitting_depth > 1; }

bool is_waiting_for_results() { return is_collecting; }

bool wait_for_results(const std::vector<std::weak_ptr<const void>>& leases) {
    const auto count_owed = [&] {
        long count = 0;
        for (const auto& lease : leases) count += lease.use_count();
        return count;
    };
    for (long owed = count_owed(); owed > 0; owed = std::min(owed, count_owed())) {
        const bool has_progressed = runtime::wait_until([&] {
            collect_results();
            return count_owed() < owed;
        });
        if (!has_progressed) return false;
    }
    return true;
}

Client::Client(Kind kind, runtime::Observer* context) : kind_(kind), context_(context) {
    // A counted kernel must also wait for those from before its client's start, so they need a
    // turn.
    follow_every_kernel();
    [[maybe_unused]] static const int once = pthread_atfork(
        [] { clients().mutex.lock(); }, [] { clients().mutex.unlock(); }, forget_work_in_child);
    if (kind == Kind::replay) expect_replays();
    const std::lock_guard lock(clients().mutex);
    clients().all.push_back(this);
    exists = true;
}

bool Client::any_exists(Kind kind) {
    const std::lock_guard lock(clients().mutex);
    return std::ranges::count(clients().all, kind, &Client::kind_) > 0;
}

void Client::expect_replays() { Exclusion::expect_replays(); }

bool Client::may_replay() { return Exclusion::is_expected(); }

bool Client::set_agents(std::set<AgentId> agents) {
    const std::lock_guard lock(clients().mutex);
    if (period_ != nullptr) return false;
    agents_ = std::move(agents);
    return true;
}

bool Client::conflicts_with(const Client& other) const {
    if (kind_ == Kind::thread_trace) return false;  // one run gives each its trace
    if (&other == this || other.kind_ != kind_ || other.period_ == nullptr) return false;
    return agents_.empty() ||
           std::ranges::any_of(agents_, [&](AgentId agent) { return other.covers(agent); });
}

bool Client::start() {
    const std::lock_guard lock(clients().mutex);
    if (std::ranges::any_of(clients().all,
                            [this](auto* other) { return conflicts_with(*other); })) {
        return false;
    }
    if (period_ == nullptr) period_ = new_period();
    return true;
}

void Client::stop() {
    const std::lock_guard lock(clients().mutex);
    std::erase_if(past_periods_, [](const auto& period) { return period.expired(); });
    if (period_ != nullptr) past_periods_.emplace_back(std::exchange(period_, nullptr));
}

void Client::drain() {
    if (submitting_depth > 0) return;
    if (std::ranges::any_of(runtime::backends(), &runtime::Backend::needs_this_thread)) return;
    std::unique_lock lock(clients().mutex);
    const auto periods = past_periods_;
    lock.unlock();
    if (wait_for_results(periods)) return;
    runtime::warn(std::string(kind_ == Kind::thread_trace
                                  ? "a thread trace was stopped, and its kernels"
                                  : "counting was stopped, and kernels that it counts") +
                  " did not finish within the stall limit; their results will come later");
}

std::vector<Client::Admitted> Client::admit(AgentId agent) {
    std::vector<Admitted> admitted;
    const std::lock_guard lock(clients().mutex);
    for (Client* client : clients().all) {
        if (client->period_ == nullptr) continue;
        if (agent == AgentId::none || client->covers(agent)) {
            admitted.push_back({client, client->period_});
        }
    }
    return admitted;
}

// The work in flight is the parent's.
void Client::forget_work_in_child() {
    std::construct_at(&clients().mutex);
    for (Client* client : clients().all) {
        client->past_periods_.clear();
        if (client->period_ != nullptr) client->period_ = new_period();
    }
    Exclusion::forget_other_threads_in_child();
}

}  // namespace warpwave::counters
