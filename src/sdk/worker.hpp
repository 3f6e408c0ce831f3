#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace warpwave::sdk {

// A thread of ours that runs tasks in the order of their posting.
class Worker {
  public:
    static constexpr std::uint64_t for_ever = ~std::uint64_t{0};

    explicit Worker(const char* name) : name_(name) {}

    // Null on the program's threads.
    static Worker* current();

    // Starts the thread unless it runs. Throws if it cannot.
    void start();

    void post(std::function<void()> task);

    // Waits until at most `left` of the tasks posted so far remain. False if it gave up, because
    // none has ended for `patience_ns`, or because this is the worker's own thread.
    bool catch_up(std::uint64_t patience_ns, std::uint64_t left = 0);

    // For a task that is about to wait for other threads, which may be waiting for this worker: the
    // task counts as done, and a new thread takes the rest. Does nothing on any other thread.
    void step_aside();

    std::uint64_t backlog() const { return posted_ - done_; }

    // Ends the thread when it is idle. A later task starts another.
    void stop(std::uint64_t patience_ns);

    void forget_thread_in_child();

  private:
    void run();

    const char* name_;
    std::mutex mutex_;
    std::condition_variable has_work_;
    std::condition_variable has_progressed_;
    std::deque<std::function<void()>> tasks_;
    std::atomic<std::uint64_t> posted_{0};
    std::atomic<std::uint64_t> done_{0};
    std::atomic<bool> has_thread_{false};
    bool is_stopping_ = false;
};

}  // namespace warpwave::sdk
