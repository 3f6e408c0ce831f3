#pragma once

#include <roctracer/roctracer.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>
#include <vector>

namespace warpwave::roctracer {

// Collects records in batches, which its thread copies into the tool's buffer and hands over. It
// is never destroyed, because work in flight may outlast its closing.
class Pool {
  public:
    using Lock = std::unique_lock<std::mutex>;

    // Throws if there is no memory or no thread for it.
    static Pool& open(const roctracer_properties_t& properties);

    // They stay in one batch, and are dropped if the pool is closed. It never waits.
    void add(std::span<const activity_record_t> records);

    // Holds the program back while the callback is far behind, but at most for the stall limit.
    void wait_for_room();

    // Both return when the callback has had every record, unless that would be a deadlock.
    void flush();
    void close();

    // Gives up after the stall limit, as the callback may need a lock that exit() was called with.
    void flush_at_exit();

    // All pools share one lock, which comes after any other.
    static void before_fork();
    static void after_fork();
    void forget_records_in_child();

  private:
    using Batch = std::vector<activity_record_t>;

    explicit Pool(const roctracer_properties_t& properties);

    void resize_buffer(std::size_t bytes);
    void start_thread();
    void seal();
    void catch_up(Lock& lock);
    void run();

    const roctracer_properties_t properties_;
    const std::size_t capacity_;  // in records
    char* buffer_ = nullptr;

    std::condition_variable has_changed_;
    Batch filling_;
    std::list<Batch> sealed_;
    // Steps of the thread: one for each batch, and a last one that frees the buffer.
    std::uint64_t steps_asked_ = 0;
    std::uint64_t steps_done_ = 0;
    std::atomic<bool> is_behind_{false};
    bool is_stalled_ = false;   // a caller has given up waiting for the present step
    bool is_flushing_ = false;  // its callback is waiting for a pool
    bool is_closed_ = false;
    bool has_thread_ = false;
};

}  // namespace warpwave::roctracer
