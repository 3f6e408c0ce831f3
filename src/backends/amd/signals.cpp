#include "backends/amd/signals.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backends/amd/completions.hpp"
#include "base/immortal.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::amd {
namespace {

using Use = PooledSignal::Use;

struct Signals {
    std::mutex mutex;
    std::array<std::vector<hsa_signal_t>, 2> idle;  // by use
    // The program may ask its signals for times, as HIP's events do. An entry lasts until the
    // signal's next use, and the work holds its own reference.
    std::unordered_map<std::uint64_t, std::shared_ptr<DeviceTimes>> times_of_programs;
    std::vector<hsa_signal_t> gates_to_open;  // after the pause
};

Signals& signals() { return immortal<Signals>(); }

std::atomic<bool> is_paused{false};
std::atomic<std::size_t> awaited_count{0};

constexpr double ns_per_s = 1e9;

double ticks_per_ns() {
    static const auto ticks_per_s =
        query<std::uint64_t>(HSA_CORE(hsa_system_get_info), HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY);
    return ticks_per_s != 0 ? static_cast<double>(ticks_per_s) / ns_per_s : 1;
}

std::shared_ptr<const DeviceTimes> find_times(hsa_signal_t programs) {
    const WorkLock lock(signals().mutex);
    const auto found = signals().times_of_programs.find(programs.handle);
    return found != signals().times_of_programs.end() ? found->second : nullptr;
}

// False unless our signal stood in for this one. A copy's may since have been used on a queue that
// we do not see.
bool answer_with_our_times(hsa_signal_t signal, bool is_of_copy, auto* answer) {
    const std::shared_ptr<const DeviceTimes> times = find_times(signal);
    if (times == nullptr || answer == nullptr) return false;
    if (times->end == 0) collect_finished_work();
    if (times->is_of_copy != is_of_copy) return false;
    *answer = {times->start, times->end};
    return true;
}

hsa_status_t get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                               hsa_amd_profiling_dispatch_time_t* times) {
    if (answer_with_our_times(signal, false, times)) return HSA_STATUS_SUCCESS;
    return HSA_AMD(hsa_amd_profiling_get_dispatch_time)(agent, signal, times);
}

hsa_status_t get_copy_time(hsa_signal_t signal, hsa_amd_profiling_async_copy_time_t* times) {
    if (answer_with_our_times(signal, true, times)) return HSA_STATUS_SUCCESS;
    return HSA_AMD(hsa_amd_profiling_get_async_copy_time)(signal, times);
}

// Once the program sees that some work is done, it may take the signals of earlier work to be
// complete too, and use them again. Waiting for a signal has the same effect.
template <auto load>
hsa_signal_value_t load_signal(hsa_signal_t signal) {
    const hsa_signal_value_t value = load(signal);
    if (awaited_count > 0) collect_finished_work();
    return value;
}

hsa_status_t destroy_signal(hsa_signal_t signal) {
    if (awaited_count > 0) collect_finished_work();
    forget_times_of(signal);
    return HSA_CORE(hsa_signal_destroy)(signal);
}

// Gives whether the device has timed the work.
bool set_times(hsa_status_t status, hsa_amd_profiling_dispatch_time_t times,
               records::DeviceWork& work) {
    if (status != HSA_STATUS_SUCCESS || times.start == 0 || times.end == 0) {
        work.timing = records::Timing::missing;
        return false;
    }
    work.start_ns = to_boottime_ns(times.start);
    work.end_ns = to_boottime_ns(times.end);
    return true;
}

void destroy_idle(Use use, std::size_t kept_count) {
    const WorkLock lock(signals().mutex);
    for (auto& idle = signals().idle[number(use)]; idle.size() > kept_count; idle.pop_back()) {
        HSA_CORE(hsa_signal_destroy)(idle.back());
    }
}

}  // namespace

PooledSignal::PooledSignal(Use use, hsa_signal_t programs) : use_(use), programs_(programs) {
    const WorkLock lock(signals().mutex);
    if (programs.handle != 0) {
        for_program_ = std::make_shared<DeviceTimes>();
        signals().times_of_programs[programs.handle] = for_program_;
    }
    if (auto& idle = signals().idle[number(use)]; !idle.empty()) {
        handle_ = idle.back();
        idle.pop_back();
        HSA_CORE(hsa_signal_silent_store_relaxed)(handle_, 1);
    } else {
        const std::uint64_t attributes = is_awaited() ? 0 : HSA_AMD_SIGNAL_AMD_GPU_ONLY;
        check(HSA_AMD(hsa_amd_signal_create)(1, 0, nullptr, attributes, &handle_),
              "create a signal");
    }
    if (is_awaited()) ++awaited_count;
}

PooledSignal::PooledSignal(PooledSignal&& other) noexcept
    : use_(other.use_),
      handle_(std::exchange(other.handle_, {})),
      programs_(other.programs_),
      for_program_(std::move(other.for_program_)) {}

PooledSignal& PooledSignal::operator=(PooledSignal&& other) noexcept {
    std::swap(use_, other.use_);
    std::swap(handle_, other.handle_);
    std::swap(programs_, other.programs_);
    std::swap(for_program_, other.for_program_);
    return *this;
}

PooledSignal::~PooledSignal() {
    if (handle_.handle == 0) return;
    if (is_awaited()) --awaited_count;
    runtime::guarded([this] {
        const WorkLock lock(signals().mutex);
        signals().idle[number(use_)].push_back(handle_);
    });
}

bool PooledSignal::has_counted_down(hsa_signal_value_t steps) const {
    return !is_paused && HSA_CORE(hsa_signal_load_scacquire)(handle_) <= 1 - steps;
}

void PooledSignal::abandon() {
    if (is_awaited()) --awaited_count;
    handle_ = {};
}

void PooledSignal::forward() const {
    if (is_awaited()) HSA_CORE(hsa_signal_subtract_screlease)(programs_, 1);
}

void PooledSignal::read_times(hsa_agent_t agent, records::DeviceWork& work) const {
    hsa_amd_profiling_dispatch_time_t times{};
    hsa_status_t status{};
    if (agent.handle != 0) {
        status = HSA_AMD(hsa_amd_profiling_get_dispatch_time)(agent, handle_, &times);
    } else {
        hsa_amd_profiling_async_copy_time_t copy_times{};
        status = HSA_AMD(hsa_amd_profiling_get_async_copy_time)(handle_, &copy_times);
        times = {copy_times.start, copy_times.end};
    }
    if (!set_times(status, times, work) || for_program_ == nullptr) return;
    for_program_->is_of_copy = agent.handle == 0;
    for_program_->start = times.start;
    for_program_->end = times.end;
}

void open_gate(hsa_signal_t gate) noexcept {
    const WorkLock lock(signals().mutex);
    if (!is_paused) return HSA_CORE(hsa_signal_store_screlease)(gate, 0);
    runtime::guarded([gate] { signals().gates_to_open.push_back(gate); });
}

void read_dispatch_times(hsa_agent_t agent, hsa_signal_t signal, records::DeviceWork& work) {
    hsa_amd_profiling_dispatch_time_t times{};
    const hsa_status_t status = HSA_AMD(hsa_amd_profiling_get_dispatch_time)(agent, signal, &times);
    set_times(status, times, work);
}

void forget_times_of(hsa_signal_t programs) {
    if (programs.handle == 0) return;
    const WorkLock lock(signals().mutex);
    signals().times_of_programs.erase(programs.handle);
}

std::uint64_t to_system_ticks(std::uint64_t duration_ns) {
    return static_cast<std::uint64_t>(static_cast<double>(duration_ns) * ticks_per_ns());
}

std::uint64_t to_boottime_ns(std::uint64_t system_ticks) {
    return static_cast<std::uint64_t>(static_cast<long double>(system_ticks) / ticks_per_ns());
}

void trim_signal_pool() {
    constexpr std::size_t most_idle = 128;
    destroy_idle(Use::awaited, most_idle);
}

void pause_signals() {
    is_paused = true;
    destroy_idle(Use::polled, 0);
    destroy_idle(Use::awaited, 0);
}

void resume_signals(bool has_hsa_shut_down) {
    const WorkLock lock(signals().mutex);
    if (has_hsa_shut_down) {
        signals().idle = {};
        signals().times_of_programs.clear();
        signals().gates_to_open.clear();
    }
    for (const hsa_signal_t gate : std::exchange(signals().gates_to_open, {})) {
        HSA_CORE(hsa_signal_store_screlease)(gate, 0);
    }
    is_paused = false;
}

void forget_signals_in_child() { std::construct_at(&signals()); }

void install_signal_hooks() {
    HSA_AMD(hsa_amd_profiling_get_dispatch_time).hook(get_dispatch_time);
    HSA_AMD(hsa_amd_profiling_get_async_copy_time).hook(get_copy_time);
    HSA_CORE(hsa_signal_destroy).hook(destroy_signal);
    constexpr auto load = HSA_CORE(hsa_signal_load_scacquire);
    constexpr auto relaxed_load = HSA_CORE(hsa_signal_load_relaxed);
    load.hook(load_signal<load>);
    relaxed_load.hook(load_signal<relaxed_load>);
}

}  // namespace warpwave::amd
