#pragma once

#include <atomic>
#include <memory>

#include "backends/amd/hsa.hpp"
#include "records/events.hpp"

// Work that we follow completes a signal of ours, on which the device leaves its times.
namespace warpwave::amd {

// In HSA's system clock.
struct DeviceTimes {
    std::atomic<bool> is_of_copy{false};
    std::atomic<std::uint64_t> start{0};
    std::atomic<std::uint64_t> end{0};
};

// A signal from the pool, with the value 1. Destroy it once no device can still write to it.
class PooledSignal {
  public:
    enum class Use : std::uint8_t {
        polled,   // which costs no interrupt
        awaited,  // by our thread, which then completes the program's signal
    };

    // If the program's own signal is not null, it will seem to hold this one's times. Throws an
    // Error if HSA cannot make another signal.
    PooledSignal(Use use, hsa_signal_t programs);
    PooledSignal(PooledSignal&& other) noexcept;
    PooledSignal& operator=(PooledSignal&& other) noexcept;
    ~PooledSignal();

    hsa_signal_t handle() const { return handle_; }
    bool is_done() const { return has_counted_down(1); }
    bool has_counted_down(hsa_signal_value_t steps) const;

    bool is_awaited() const { return use_ == Use::awaited; }

    // These two are for when it is done. A copy has no agent.
    void read_times(hsa_agent_t agent, records::DeviceWork& work) const;
    void forward() const;  // if it is awaited

    // For work that we give up on: the signal is never used again.
    void abandon();

  private:
    Use use_;
    hsa_signal_t handle_{};
    hsa_signal_t programs_;
    std::shared_ptr<DeviceTimes> for_program_;
};

// A pooled signal, and how far it is to count down.
struct AwaitedSignal {
    hsa_signal_t handle;
    hsa_signal_value_t steps = 1;
};

// Completes a pooled signal that a device waits for. Any thread may, also while HSA shuts down.
void open_gate(hsa_signal_t gate) noexcept;

// Those that a finished kernel has left on its signal.
void read_dispatch_times(hsa_agent_t agent, hsa_signal_t signal, records::DeviceWork& work);

// The program's signal goes to a device itself, and will hold its own times.
void forget_times_of(hsa_signal_t programs);

std::uint64_t to_system_ticks(std::uint64_t duration_ns);

// HSA's system clock is CLOCK_BOOTTIME, in whatever unit.
std::uint64_t to_boottime_ns(std::uint64_t system_ticks);

// Destroys the idle signals that can be awaited, beyond a few: each holds one of the driver's
// 4,096 events. Only the thread that awaits them may call it.
void trim_signal_pool();

// HSA may be about to shut down. Until the second call, no signal reads as done.
void pause_signals();
void resume_signals(bool has_hsa_shut_down);

void forget_signals_in_child();

}  // namespace warpwave::amd
