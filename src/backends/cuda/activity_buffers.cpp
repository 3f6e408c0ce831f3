// Lends CUPTI the buffers for its kernel and copy records, and gets them back in good time.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/kernel_tracing.hpp"
#include "base/clock.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::cuda {
namespace {

constexpr std::size_t buffer_bytes = 256 << 10;
constexpr std::size_t buffers_before_waiting = 32;
constexpr std::size_t spare_buffers_kept = 8;
// About what is lost if the program is killed.
constexpr std::uint64_t flush_interval_ns = 50 * ns_per_ms;

constexpr std::array copy_kinds{CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                CUPTI_ACTIVITY_KIND_MEMSET};

class BufferPool {
  public:
    // Null if there is no memory, upon which CUPTI drops records and counts them.
    std::uint8_t* lend() {
        const std::lock_guard lock(mutex_);
        if (spare_.empty()) spare_.push_back(std::calloc(1, buffer_bytes));
        void* buffer = spare_.back();
        spare_.pop_back();
        if (buffer != nullptr) out_.emplace_back(++newest_, buffer);
        count_out_ = out_.size();
        return static_cast<std::uint8_t*>(buffer);
    }

    // CUPTI is promised zeroed buffers, which spares the launching thread that work.
    void take_back(void* buffer) {
        std::memset(buffer, 0, buffer_bytes);
        const std::lock_guard lock(mutex_);
        std::erase_if(out_, [buffer](const auto& loan) { return loan.second == buffer; });
        count_out_ = out_.size();
        if (spare_.size() >= spare_buffers_kept) return std::free(buffer);
        spare_.push_back(buffer);
    }

    std::uint64_t newest() const { return newest_; }
    std::size_t count_out() const { return count_out_; }

    std::vector<std::uint8_t*> all_out() {
        const std::lock_guard lock(mutex_);
        std::vector<std::uint8_t*> buffers;
        buffers.reserve(out_.size());
        for (const auto& loan : out_) buffers.push_back(static_cast<std::uint8_t*>(loan.second));
        return buffers;
    }

    std::uint64_t oldest_out() {
        const std::lock_guard lock(mutex_);
        return out_.empty() ? newest_ + 1 : out_.front().first;
    }

  private:
    std::mutex mutex_;
    std::vector<void*> spare_;
    std::vector<std::pair<std::uint64_t, void*>> out_;
    std::atomic<std::uint64_t> newest_{0};
    std::atomic<std::size_t> count_out_{0};
};

// How far a buffer has been read.
struct Cursor {
    CUpti_Activity* record = nullptr;
    std::uint32_t call = 0;
};

struct State {
    BufferPool pool;
    std::mutex reading;  // held while a buffer's records are delivered
    std::vector<Activity> activities;
    std::map<const std::uint8_t*, Cursor> cursors;  // of the buffers that are out
    std::timed_mutex flushing;
    std::atomic<bool> has_callbacks{false};
    std::atomic<bool> has_kernels{false};
    std::atomic<bool> has_copies{false};
    std::atomic<bool> is_started{false};
    std::atomic<bool> is_exiting{false};
    pid_t owner = getpid();
};

State& state() { return immortal<State>(); }

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
    *buffer = nullptr;
    runtime::guarded([&] { *buffer = state().pool.lend(); });
    *size = *buffer != nullptr ? buffer_bytes : 0;
    *max_records = 0;
}

void settle_launches() {
    std::size_t dropped = 0;
    cupti.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
    if (dropped > 0) launches().report_dropped(dropped);
    launches().retire(state().pool.oldest_out());
}

void add_details_for_tools(Activity& activity) {
    const auto* kernel = std::get_if<records::KernelDispatch>(&activity.what.event);
    if (kernel == nullptr) return;
    activity.what.symbol = find_symbol(kernel->agent, activity.kernel_name);
    activity.what.queue = decoder().queue_of_stream(activity.cupti_stream);
}

// Delivers the next records for as long as they are ready. The caller holds `reading`.
void read_records(std::uint8_t* buffer, std::size_t size, const auto& is_ready) {
    Cursor& cursor = state().cursors[buffer];
    std::vector<Activity>& activities = state().activities;
    activities.clear();
    CUpti_Activity* record = cursor.record;
    while (cupti.cuptiActivityGetNextRecord(buffer, size, &record) == CUPTI_SUCCESS &&
           is_ready(*record)) {
        cursor.record = record;
        if (const auto activity = decoder().decode(*record)) activities.push_back(*activity);
    }
    if (runtime::expects_tools()) std::ranges::for_each(activities, add_details_for_tools);
    if (activities.empty()) return;
    launches().deliver(activities, boottime_ns(),
                       std::exchange(cursor.call, activities.back().cupti_correlation));
}

void read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t used) {
    if (buffer == nullptr) return;
    {
        const std::lock_guard lock(state().reading);
        runtime::guarded(
            [&] { read_records(buffer, used, [](const CUpti_Activity&) { return true; }); });
        state().cursors.erase(buffer);
        runtime::guarded([&] { state().pool.take_back(buffer); });
    }
    runtime::guarded(settle_launches);
}

// CUPTI keeps a buffer until all its work has finished, which for long kernels is far later than
// its first did. But a flush completes the records in place, in order, and never changes them
// again.
void read_buffers_early() {
    const std::uint64_t now_ns = boottime_ns();
    const std::lock_guard lock(state().reading);
    for (std::uint8_t* buffer : state().pool.all_out()) {
        read_records(buffer, buffer_bytes,
                     [now_ns](const CUpti_Activity& record) { return has_ended(record, now_ns); });
    }
}

// Without flags, CUPTI hands over only the buffers whose work has finished.
void flush(std::uint32_t flags = 0) {
    const OwnCalls own;
    cupti.cuptiActivityFlushAll(flags);
    read_buffers_early();
    settle_launches();
}

void flush_until_exit() {
    while (true) {
        sleep_ns(flush_interval_ns);
        const std::lock_guard lock(state().flushing);
        if (state().is_exiting) return;
        runtime::guarded([] { flush(); });
    }
}

// Polls instead of synchronizing, because a kernel may never end.
void drain() {
    const std::uint64_t last_buffer = newest_buffer();  // other threads may go on launching
    runtime::wait_until([&] {
        flush();
        return state().pool.oldest_out() > last_buffer;
    });
}

// In a forked child a flush hangs.
bool may_flush() { return state().is_started && !state().is_exiting && getpid() == state().owner; }

void drain_at_exit() {
    if (!may_flush()) return;
    const NoCancellation no_cancellation;
    runtime::guarded([] {
        const std::lock_guard lock(state().flushing);
        state().is_exiting = true;
        drain();
        flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    });
}

void enable(CUpti_ActivityKind kind) { check(cupti.cuptiActivityEnable(kind), "record activity"); }

}  // namespace

bool activity_buffers_are_started() { return state().is_started; }

bool kernels_are_instrumented() { return state().has_kernels && !KernelTracing::is_off(); }

std::uint64_t newest_buffer() { return state().pool.newest(); }

// Reading a buffer never depends on the program, so this cannot deadlock.
void wait_for_buffer_room() {
    if (state().pool.count_out() < buffers_before_waiting) return;
    const std::lock_guard lock(state().reading);
}

// A tool may ask from inside a driver call that our own thread's flush is waiting for, so the
// wait for that flush is bounded.
void collect_activity() {
    if (!may_flush()) return;
    const std::unique_lock lock(state().flushing, std::chrono::seconds(1));
    if (may_flush()) flush();
}

void await_activity(bool is_at_exit) {
    if (is_at_exit) return drain_at_exit();
    if (!may_flush()) return;
    drain();
    collect_activity();
}

void enable_wanted_activity() {
    const bool kernels = runtime::may_be_wanted(runtime::Topic::kernels);
    const bool copies = runtime::may_be_wanted(runtime::Topic::copies);
    if (!kernels && !copies) return;

    const OwnCalls own;
    const bool is_first = !state().has_callbacks.exchange(true);
    if (is_first) {
        std::uint8_t zeroed = 1;
        std::size_t size = sizeof zeroed;
        cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size,
                                        &zeroed);
        use_boot_time();
        check(cupti.cuptiActivityRegisterCallbacks(lend_buffer, read_buffer), "take our buffers");
    }
    if (kernels && !state().has_kernels.exchange(true))
        enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (copies && !state().has_copies.exchange(true)) std::ranges::for_each(copy_kinds, enable);
    if (!is_first) return;
    runtime::start_thread("warpwave-cuda", flush_until_exit);
    // Last, so that it runs before the handlers that CUPTI has registered.
    std::atexit(drain_at_exit);
    state().is_started = true;
}

void disable_activity() {
    const std::lock_guard lock(state().flushing);
    if (state().is_exiting) return;
    const OwnCalls own;
    if (state().has_kernels.exchange(false)) {
        cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    }
    if (state().has_copies.exchange(false)) {
        std::ranges::for_each(copy_kinds, cupti.cuptiActivityDisable);
    }
}

}  // namespace warpwave::cuda
