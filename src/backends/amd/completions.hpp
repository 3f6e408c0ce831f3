#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

// Finished work is noticed by whoever comes first: the next dispatch on its queue, a call in which
// the program has waited, a tool's flush, or a thread of ours.
namespace warpwave::amd {

inline constinit std::atomic<std::size_t> work_in_flight{0};

// Counts one kernel or copy as in flight.
class InFlight {
  public:
    // Throws if the thread that notices completions cannot be started.
    InFlight();
    InFlight(InFlight&& other) noexcept;
    InFlight& operator=(InFlight&& other) noexcept;
    ~InFlight();

  private:
    bool is_counted_ = true;
};

// For the locks that collecting takes. A signal handler may call exit() while its thread holds one.
class WorkLock {
  public:
    explicit WorkLock(std::mutex& mutex);
    WorkLock(const WorkLock&) = delete;
    WorkLock& operator=(const WorkLock&) = delete;
    ~WorkLock();

    static bool is_any_held();  // by this thread

  private:
    std::mutex& mutex_;
};

// Makes our thread look again at which signals it should wait for.
void wake_completion_thread();

// A quick look can miss a copy that has overtaken several others between the same two agents.
enum class Look : bool { quick, thorough };

void collect_finished_work(Look look = Look::quick) noexcept;

// Waits, within the stall limit, for the work that is in flight now, and delivers its PC samples.
// At exit, only the first waits.
void await_work(bool is_at_exit);

// These go around a call that may shut HSA down. If it does, what has not finished is lost.
void pause_completions();
void resume_completions(bool has_hsa_shut_down);

void prepare_for_forks();

}  // namespace warpwave::amd
