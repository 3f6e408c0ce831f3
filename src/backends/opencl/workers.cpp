#include "backends/opencl/workers.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>

#include "backends/opencl/owned.hpp"
#include "base/clock.hpp"
#include "base/thread.hpp"
#include "runtime/runtime.hpp"
#include "services/catalogue/refusal.hpp"

namespace warpwave::opencl {
namespace {

using counters::Refusal;

thread_local bool has_run_callback = false;

Worker describe_this_thread() {
    Worker worker{gettid()};
    pthread_getcpuclockid(pthread_self(), &worker.cpu_clock);
    pthread_sigmask(SIG_BLOCK, nullptr, &worker.blocked_signals);
    std::array<char, 64> link{};
    if (readlink("/proc/thread-self", link.data(), link.size() - 1) > 0) {
        worker.folder = std::string("/proc/") + link.data();
    }
    return worker;
}

// Never destroyed: a native kernel may come too late.
class Roll {
  public:
    Roll(std::size_t count, std::function<void()> errand)
        : count_(count), errand_(std::move(errand)) {}

    static void answer(void* address_of_roll) {
        runtime::guarded([&] { (*static_cast<Roll**>(address_of_roll))->wait_for_the_others(); });
    }

    // Those that have answered in time.
    Workers close(std::uint64_t patience_ns) {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::nanoseconds(patience_ns), [&] { return is_over_; });
        is_over_ = true;
        changed_.notify_all();
        return present_;
    }

  private:
    void wait_for_the_others() {
        std::unique_lock lock(mutex_);
        if (is_over_ || gettid() == caller_) return;
        if (errand_) errand_();
        present_.all.push_back(describe_this_thread());
        present_.run_callbacks = present_.run_callbacks || has_run_callback;
        is_over_ = present_.all.size() == count_;
        if (is_over_) changed_.notify_all();
        changed_.wait(lock, [&] { return is_over_; });
    }

    const std::size_t count_;
    const std::function<void()> errand_;
    const pid_t caller_ = gettid();
    std::mutex mutex_;
    std::condition_variable changed_;
    Workers present_;
    bool is_over_ = false;
};

// They start together, so that the first has its callback by then.
bool enqueue_answers(cl_device_id device, Roll* roll, std::size_t count) {
    const OwnedContext context(
        next.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
    if (context == nullptr) return false;
    const OwnedQueue queue(next.clCreateCommandQueue(
        context.get(), device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
    const OwnedEvent start(next.clCreateUserEvent(context.get(), nullptr));
    if (queue == nullptr || start == nullptr) return false;

    const auto note_thread = [](cl_event, cl_int, void*) { has_run_callback = true; };
    cl_event after = start.get();
    cl_int status = CL_SUCCESS;
    for (std::size_t index = 0; index < count && status == CL_SUCCESS; ++index) {
        cl_event event = nullptr;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): the pointer is the argument
        status = next.clEnqueueNativeKernel(queue.get(), Roll::answer, &roll, sizeof roll, 0,
                                            nullptr, nullptr, 1, &after, &event);
        const OwnedEvent owned(event);
        if (index == 0 && owned) next.clSetEventCallback(event, CL_RUNNING, note_thread, nullptr);
    }
    next.clSetUserEventStatus(after, CL_COMPLETE);
    return status == CL_SUCCESS && next.clFlush(queue.get()) == CL_SUCCESS;
}

}  // namespace

bool this_thread_runs_callbacks() { return has_run_callback; }

Workers call_the_roll(cl_device_id device, std::size_t count, std::function<void()> errand) {
    const NoCancellation no_cancellation;
    auto* const roll = new Roll(count, std::move(errand));
    const bool is_called = enqueue_answers(device, roll, count);
    const std::uint64_t patience_ns = std::max(runtime::stall_ns(), 5000 * ns_per_ms);
    Workers workers = roll->close(is_called ? patience_ns : 0);
    if (!is_called) {
        throw Refusal(Refusal::Cause::failed,
                      "the OpenCL runtime refused the native kernels that find its worker threads; "
                      "use PoCL's usual CPU driver");
    }
    if (workers.all.size() != count) {
        throw Refusal(Refusal::Cause::busy,
                      "only " + std::to_string(workers.all.size()) + " of the OpenCL device's " +
                          std::to_string(count) +
                          " worker threads could be found; set up counting or sampling before long "
                          "kernels run, and use a PoCL that is built without OpenMP");
    }
    std::ranges::sort(workers.all, {}, &Worker::thread);
    return workers;
}

}  // namespace warpwave::opencl
