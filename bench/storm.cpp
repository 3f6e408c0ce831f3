// The OpenCL workloads. `storm floor|calls|kernels COUNT [THREADS]` does one thing COUNT times on
// each thread, and prints the wall time and the mean CPU time of those threads. `storm turns` does
// what tracing.py orders.
#include <atomic>
#include <thread>

#include "base/clock.hpp"
#include "programs/hot_kernels.hpp"
#include "turns.hpp"

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.hpp"
#endif

namespace {

constexpr long launches_between_waits = 1000;

long thread_cpu_ns() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

struct Times {
    long elapsed_ns;
    long cpu_ns;
};

Times times_of(const auto& work, long thread_count = 1) {
    std::atomic<long> cpu_ns{0};
    const auto timed_work = [&] {
        const long before_ns = thread_cpu_ns();
        work();
        cpu_ns += thread_cpu_ns() - before_ns;
    };
    const long elapsed_ns = nanoseconds_of([&] {
        std::vector<std::jthread> others(thread_count - 1);
        for (auto& thread : others) thread = std::jthread(timed_work);
        timed_work();
    });
    return {elapsed_ns, cpu_ns / thread_count};
}

void print(const Times& times) {
    std::printf("elapsed_ns %ld\ncpu_ns %ld\n", times.elapsed_ns, times.cpu_ns);
    print_peak_memory();
}

// The least that tracing a call can cost: two reads of the TSC and a 64-byte store into a ring.
Times time_floor(std::uint64_t count) {
    struct alignas(64) Record {
        std::array<std::uint64_t, 8> words;
    };
    static std::array<Record, 1024> ring;
    return times_of([count] {
        for (std::uint64_t index = 0; index < count; ++index) {
            const std::uint64_t start = warpwave::read_ticks(warpwave::TickSource::tsc);
            const std::uint64_t end = warpwave::read_ticks(warpwave::TickSource::tsc);
            ring[index % ring.size()] = {{start, end, index, 1, 2, 3, 4, 5}};
            asm volatile("" : : "r"(ring.data()) : "memory");  // keeps the store
        }
    });
}

[[gnu::always_inline]] inline void call([[maybe_unused]] long index, const auto& function) {
#ifdef WITH_LTTNG
    lttng_ust_tracepoint(storm, enter, index % 2, index);
    const cl_int status = function();
    lttng_ust_tracepoint(storm, leave, status, index);
    CHECK(status);
#else
    CHECK(function());
#endif
}

// Two of the cheapest calls there are, in turn.
Times time_calls(const Device& device, long count, long thread_count) {
    const auto make_calls = [&] {
        cl_kernel kernel = device.new_kernel("stage", device.new_buffer(4));
        cl_uint number = 0;
        for (long index = 0; index < count; index += 2) {
            call(index, [&] { return clSetKernelArg(kernel, 1, 64, nullptr); });
            call(index + 1,
                 [&] { return clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, 4, &number, nullptr); });
        }
    };
    return times_of(make_calls, thread_count);
}

// The least that timing launches can cost: the runtime stamps an event, and two stamps are read.
void launch_and_read_times(cl_command_queue queue, cl_kernel kernel) {
    const std::size_t one = 1;
    std::array<cl_event, launches_between_waits> events{};
    for (cl_event& event : events) {
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, &event));
    }
    CHECK(clFinish(queue));
    for (cl_event event : events) {
        cl_ulong time_ns = 0;
        for (const auto moment : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END}) {
            CHECK(clGetEventProfilingInfo(event, moment, sizeof time_ns, &time_ns, nullptr));
        }
        CHECK(clReleaseEvent(event));
    }
}

void launch_plainly(cl_command_queue queue, cl_kernel kernel) {
    for (long index = 0; index < launches_between_waits; ++index) CHECK(launch(queue, kernel));
    CHECK(clFinish(queue));
}

// Of one work-item each.
Times time_launches(const Device& device, cl_command_queue queue, long count, const auto& batch) {
    cl_mem counter = device.new_buffer(4);
    cl_kernel kernel = device.new_kernel("increment", counter);
    CHECK(launch(queue, kernel));  // compiles it
    CHECK(clFinish(queue));
    const Times times = times_of([&] {
        for (long left = count; left > 0; left -= launches_between_waits) batch(queue, kernel);
    });
    REQUIRE(device.first_number(counter) == count + 1);
    return times;
}

void floor_of_tracing(const Numbers& numbers) { print(time_floor(numbers[0])); }

void calls(const Numbers& numbers) {
    print(time_calls(Device(), numbers[0], numbers.size() > 1 ? numbers[1] : 1));
}

// Each keeps every worker busy for about 20 ms.
void kernels(const Numbers& numbers) {
    const Device device;
    const auto workers = device.property<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    cl_kernel kernel = hot_kernel(device, device.new_program(hot_source), "split", 1'000'000);
    const auto run = [&](long count) {
        for (; count > 0; --count) {
            launch_groups(device.queue, kernel, workers);
            CHECK(clFinish(device.queue));
        }
    };
    run(1);  // compiles it
    print(times_of([&] { run(numbers[0]); }));
}

// turns [1]: with that, the program times its own launches.
void turns(const Numbers& numbers) {
    const Device device;
    const bool times_itself = !numbers.empty();
    cl_command_queue queue =
        times_itself ? device.new_queue(CL_QUEUE_PROFILING_ENABLE) : device.queue;
    const auto batch = times_itself ? launch_and_read_times : launch_plainly;
    take_turns({{"floor", [](long count) { return time_floor(count).elapsed_ns; }},
                {"calls", [&](long count) { return time_calls(device, count, 1).elapsed_ns; }},
                {"two_threads", [&](long count) { return time_calls(device, count, 2).cpu_ns; }},
                {"launches", [&](long count) {
                     return time_launches(device, queue, count, batch).elapsed_ns;
                 }}});
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(
        argc, argv,
        {{"floor", floor_of_tracing}, {"calls", calls}, {"kernels", kernels}, {"turns", turns}});
}
