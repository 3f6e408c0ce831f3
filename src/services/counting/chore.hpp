#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace warpwave::counters {

// A thread of ours that repeats a task for as long as that returns true, and then sleeps.
class Chore {
  public:
    using Task = bool();

    Chore(const char* name, Task* task, std::uint64_t period_ns)
        : name_(name), task_(task), period_ns_(period_ns) {}

    // Starts the thread unless it runs. Tools are told, so hold no lock. Throws if it cannot.
    void prepare();

    void wake();

  private:
    void run();

    const char* name_;
    Task* task_;
    std::uint64_t period_ns_;
    std::mutex mutex_;
    std::condition_variable is_woken_;
    bool has_thread_ = false;
    bool has_work_ = false;
};

}  // namespace warpwave::counters
