#include "roctracer/switches.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <tuple>

#include "base/clock.hpp"
#include "base/immortal.hpp"
#include "roctracer/boundary.hpp"

namespace warpwave::roctracer {
namespace {

template <typename T>
using ByOperation = std::array<std::array<T, max_operations>, ACTIVITY_DOMAIN_NUMBER>;

struct Slot {
    std::atomic<const Setting*> setting;
    std::atomic<std::uint32_t> entering_threads;
};

constinit ByOperation<Slot> slots{};
constinit thread_local Slot* entering_slot = nullptr;

struct SettingOrder {
    static auto key(const Setting& setting) {
        const auto address = [](auto* pointer) {
            return reinterpret_cast<std::uintptr_t>(pointer);
        };
        return std::tuple(address(setting.callback), address(setting.argument),
                          address(setting.pool));
    }
    bool operator()(const Setting& a, const Setting& b) const { return key(a) < key(b); }
};

// No tool's code runs under the mutex, which comes before the runtime's.
struct State {
    std::mutex mutex;
    ByOperation<Setting> wanted;
    std::set<Setting, SettingOrder> published;
    std::vector<Pool*> pools;
    Pool* default_pool = nullptr;
    roctracer_ext_properties_t start_and_stop{};
    bool is_started = true;
    void (*follow)(activity_domain_t) = [](activity_domain_t) {};
};

State& state() { return immortal<State>(); }

// Applies `edit` to what is wanted of each operation, and puts that into effect.
void change(Operations operations, const auto& edit) {
    bool has_changed = false;
    for (std::uint32_t op = operations.first; op < operations.end; ++op) {
        Setting& wanted = state().wanted[operations.domain][op];
        edit(wanted);
        const bool is_on = state().is_started && (wanted.callback || wanted.pool);
        const Setting* const setting = is_on ? &*state().published.insert(wanted).first : nullptr;
        has_changed |= slots[operations.domain][op].setting.exchange(setting) != setting;
    }
    if (has_changed) state().follow(operations.domain);
}

void for_each_domain(const auto& act) {
    for (std::uint32_t domain = 0; domain < ACTIVITY_DOMAIN_NUMBER; ++domain) {
        act(whole_domain(domain));
    }
}

void stop_entering() {
    if (Slot* const slot = std::exchange(entering_slot, nullptr)) --slot->entering_threads;
}

// We cannot see a callback begin, only return. One that has not returned by the deadline has long
// begun, and may be waiting for this thread.
void wait_for_entering_threads(Operations operations) {
    constexpr std::uint64_t patience_ns = 1000 * ns_per_ms, pause_ns = 50'000;
    stop_entering();
    const std::uint64_t deadline_ns = boottime_ns() + patience_ns;
    for (std::uint32_t op = operations.first; op < operations.end; ++op) {
        const Slot& slot = slots[operations.domain][op];
        while (slot.entering_threads > 0 && boottime_ns() < deadline_ns) sleep_ns(pause_ns);
    }
}

Pool& known_pool(roctracer_pool_t* handle) {
    if (handle == nullptr && state().default_pool == nullptr) {
        throw Failure(ROCTRACER_STATUS_ERROR_DEFAULT_POOL_UNDEFINED,
                      "there is no default pool: call roctracer_open_pool first");
    }
    if (handle == nullptr) return *state().default_pool;
    if (std::ranges::count(state().pools, handle) == 0) {
        throw Failure(ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT, "the pool is not open");
    }
    return *static_cast<Pool*>(handle);
}

void before_fork() {
    state().mutex.lock();
    Pool::before_fork();
}

void after_fork() {
    Pool::after_fork();
    state().mutex.unlock();
}

void start_afresh_in_child() {
    entering_slot = nullptr;
    for (auto& domain : slots) {
        for (Slot& slot : domain) {
            if (slot.entering_threads != 0) slot.entering_threads = 0;
        }
    }
    for (Pool* pool : state().pools) pool->forget_records_in_child();
    after_fork();
}

}  // namespace

const Setting* setting_of(activity_domain_t domain, std::uint32_t op) {
    return slots[domain][op].setting;
}

// Either the second reading sees the callback gone, or whoever removed it sees the count.
Entering::Entering(activity_domain_t domain, std::uint32_t op) : setting_(setting_of(domain, op)) {
    if (setting_ == nullptr || setting_->callback == nullptr) return;
    entering_slot = &slots[domain][op];
    ++entering_slot->entering_threads;
    setting_ = setting_of(domain, op);
}

Entering::~Entering() { stop_entering(); }

void prepare_switches(void (*follow)(activity_domain_t)) {
    state().follow = follow;
    pthread_atfork(before_fork, after_fork, start_afresh_in_child);
}

void enable_callback(Operations operations, activity_rtapi_callback_t callback, void* argument) {
    const std::lock_guard lock(state().mutex);
    change(operations, [&](Setting& setting) { setting = {callback, argument, setting.pool}; });
}

void disable_callback(Operations operations) {
    enable_callback(operations, nullptr, nullptr);
    wait_for_entering_threads(operations);
}

void enable_activity(Operations operations, roctracer_pool_t* handle) {
    const std::lock_guard lock(state().mutex);
    change(operations, [pool = &known_pool(handle)](Setting& setting) { setting.pool = pool; });
}

void disable_activity(Operations operations) {
    const std::lock_guard lock(state().mutex);
    change(operations, [](Setting& setting) { setting.pool = nullptr; });
}

Pool& open_pool(const roctracer_properties_t& properties, bool is_default) {
    std::unique_lock lock(state().mutex);
    const auto is_place_taken = [&] { return is_default && state().default_pool != nullptr; };
    if (!is_place_taken()) {
        lock.unlock();
        Pool& pool = Pool::open(properties);  // runs the tool's allocator
        lock.lock();
        if (!is_place_taken()) {
            state().pools.push_back(&pool);
            if (is_default) state().default_pool = &pool;
            return pool;
        }
        lock.unlock();
        pool.close();
    }
    throw Failure(ROCTRACER_STATUS_ERROR_DEFAULT_POOL_ALREADY_DEFINED,
                  "there is a default pool already: call roctracer_close_pool first");
}

Pool& find_pool(roctracer_pool_t* handle) {
    const std::lock_guard lock(state().mutex);
    return known_pool(handle);
}

Pool& withdraw_pool(roctracer_pool_t* handle) {
    const std::lock_guard lock(state().mutex);
    Pool& pool = known_pool(handle);
    for_each_domain([&](Operations all) {
        change(all, [&](Setting& setting) {
            if (setting.pool == &pool) setting.pool = nullptr;
        });
    });
    std::erase(state().pools, &pool);
    if (state().default_pool == &pool) state().default_pool = nullptr;
    return pool;
}

std::vector<Pool*> open_pools() {
    const std::lock_guard lock(state().mutex);
    return state().pools;
}

Pool* exchange_default_pool(roctracer_pool_t* handle) {
    const std::lock_guard lock(state().mutex);
    if (handle == nullptr) return state().default_pool;
    return std::exchange(state().default_pool, &known_pool(handle));
}

void set_start_and_stop_callbacks(const roctracer_ext_properties_t& callbacks) {
    const std::lock_guard lock(state().mutex);
    state().start_and_stop = callbacks;
}

void set_started(bool is_started) {
    std::unique_lock lock(state().mutex);
    const bool has_changed = std::exchange(state().is_started, is_started) != is_started;
    for_each_domain([](Operations all) { change(all, [](Setting&) {}); });
    const auto [on_start, on_stop] = state().start_and_stop;
    lock.unlock();
    if (!is_started) for_each_domain(wait_for_entering_threads);
    const auto callback = is_started ? on_start : on_stop;
    if (has_changed && callback != nullptr) call_tool(callback);
}

}  // namespace warpwave::roctracer
