#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backends/cuda/claim.hpp"
#include "backends/cuda/pm_session.hpp"

namespace warpwave::cuda {

// Meters and streams on one device, one at a time. A thread drains the device while one is open.
// Setting up takes 150 ms, so the session stays for a while, in case the same is opened again.
// Never destroyed.
class Sampler {
  public:
    static constexpr counters::Intervals intervals{10'000, 100'000, 10'000'000};

    Sampler(AgentId agent, int device);

    std::unique_ptr<counters::Meter> open_meter(std::shared_ptr<const counters::Program> program);
    std::unique_ptr<counters::Stream> open_stream(std::shared_ptr<const counters::Program> program,
                                                  std::uint64_t interval_ns);

  private:
    class Meter;
    class Stream;

    // What the open meter or stream has not fetched yet.
    struct Run {
        std::shared_ptr<const counters::Program> program;
        std::uint64_t interval_ns = 0;
        std::optional<counters::Reading> totals;  // a meter's
        std::vector<counters::Sample> samples;    // a stream's
        bool has_gap = false;                     // since the last sample
        bool has_lost = false;                    // ever
        std::exception_ptr failure;
    };

    void open(Run run);
    counters::Reading read_totals();
    std::vector<counters::Sample> take_samples(bool is_last);
    void close() noexcept;

    void drain_until_exit();
    void give_way();
    void leave_at_exit();
    std::unique_lock<std::mutex> lock_in_owner();

    // These need the lock.
    void start();
    void stop();
    bool decode();
    void keep(std::vector<counters::Sample> samples);
    void attempt(const auto& work) noexcept;
    void release();

    const AgentId agent_;
    const int device_;
    const pid_t owner_;

    std::mutex mutex_;
    std::condition_variable has_session_;
    std::optional<Claim> claim_;
    std::unique_ptr<PmSession> session_;
    std::optional<Run> run_;
    bool is_sampling_ = false;
    bool has_exited_ = false;
    std::uint64_t idle_since_ns_ = 0;
    std::once_flag has_thread_;
    std::once_flag has_exit_handler_;
};

}  // namespace warpwave::cuda
