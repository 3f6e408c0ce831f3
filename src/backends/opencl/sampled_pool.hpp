#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "backends/opencl/queue.hpp"
#include "backends/opencl/sample_delivery.hpp"

namespace warpwave::opencl {

// Samples the worker threads that the CPU devices of one PoCL share. Never destroyed.
//
// Samples wait in a ledger, from which each launch claims its own as it ends. They are delivered
// when the program has waited, at a flush, and every 20 ms by a thread of ours.
class SampledPool {
  public:
    SampledPool(cl_device_id device, CpuSource& source) : device_(device), source_(source) {}

    // Throws a Refusal if another of its devices is sampled at another interval.
    void add_session(const sampling::Session& session);
    bool is_sampled() const { return interval_ns_ != 0 && !is_forked_; }

    void note_queue(const Queue& queue);

    // Finds the workers, which waits until all are idle, unless that has been done.
    void prepare();

    // Before the runtime gets the launch; when its queue has it, or never will; and once it has
    // ended, with its raw times if it ran. Only the first may run tools' code.
    void begin(SampledLaunch& launch);
    void end_submission(std::uint64_t began_ns);
    void conclude(const std::shared_ptr<SampledLaunch>& launch, std::optional<Times> raw_ns);

    // Delivers what can be attributed, which runs tools' code. The patience is with another thread
    // that is at it.
    void deliver(std::uint64_t patience_ns);
    void deliver_if_cheap();

    // For tools: the command sees that in the trace.
    void warn_if_too_short();

    // The workers are the parent's.
    void forget_in_child() { is_forked_ = true; }

  private:
    std::unique_ptr<Tap> make_tap();
    void start_thread();
    void tick();
    SampledLaunches survey(std::uint64_t now_ns) const;

    // These need the mutex.
    void resume_tap();
    void read_tap();
    bool is_tap_needed() const;

    cl_device_id device_;
    CpuSource& source_;
    std::atomic<std::uint64_t> interval_ns_{0};
    std::atomic<bool> is_forked_{false};
    std::atomic<bool> has_thread_{false};

    std::mutex preparation_mutex_;
    std::atomic<bool> is_prepared_{false};

    // Held by the one thread that delivers, and taken before any other.
    std::timed_mutex delivery_mutex_;
    SampleDelivery delivery_;
    std::atomic<std::uint64_t> delivered_count_{0};

    std::mutex mutex_;  // taken under a queue's locks, so the runtime is never called with it
    std::condition_variable tap_resumed_;
    std::vector<const sampling::Session*> sessions_;  // the one that was used last comes first
    std::unique_ptr<Tap> tap_;
    bool is_tapping_ = false;
    Images images_;
    SampleLedger ledger_;
    bool has_queue_ = false;
    std::multiset<std::uint64_t> submissions_ns_;  // when those that no queue has yet began
    std::size_t open_count_ = 0;
    std::size_t open_ticket_count_ = 0;
    std::uint64_t last_ticket_ns_ = 0;
    std::uint64_t sampled_work_ns_ = 0;
    bool has_warned_ = false;
};

}  // namespace warpwave::opencl
