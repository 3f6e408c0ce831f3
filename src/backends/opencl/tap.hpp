#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/opencl/workers.hpp"

// The two ways to learn where a CPU device's workers are.
namespace warpwave::opencl {

inline std::uint64_t read_clock_ns(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * std::uint64_t{1'000'000'000} + now.tv_nsec;
}

// The clock of PoCL's events.
constexpr clockid_t raw_clock = CLOCK_MONOTONIC_RAW;
inline std::uint64_t raw_time_ns() { return read_clock_ns(raw_clock); }

struct RawSample {
    std::uint64_t raw_ns = 0;
    std::uint64_t address = 0;
    std::uint32_t worker = 0;
};

// Samples workers that run in user mode. It begins paused, and serves one thread at a time.
class Tap {
  public:
    virtual ~Tap() = default;

    // Both may be repeated. The first throws an Error, and the second may drop what is unread.
    virtual void resume() = 0;
    virtual void pause() = 0;

    // Appends the new samples, and gives the number of those that were lost.
    virtual std::uint64_t read(std::vector<RawSample>& samples) = 0;

    virtual bool wakes_idle_workers() const = 0;
};

// Linux's perf, on each worker's CPU time. It keeps mappings, and no descriptor.
std::optional<std::string> why_not_perf();
std::unique_ptr<Tap> make_perf_tap(const Workers& workers, std::uint64_t interval_ns);

// A timer for each worker, with a real-time signal that has no handler yet. Throws an Error.
std::optional<std::string> why_not_timers();
std::unique_ptr<Tap> make_timer_tap(cl_device_id device, const Workers& workers,
                                    std::uint64_t interval_ns);

}  // namespace warpwave::opencl
