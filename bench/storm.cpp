// storm floor|calls|launches|kernels COUNT [THREADS]: does one thing COUNT times on each thread,
// and prints the wall time and the mean CPU time of those threads.
#include <atomic>
#include <thread>

#include "base/clock.hpp"
#include "programs/hot_kernels.hpp"

namespace {

std::uint64_t thread_cpu_ns() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void print_time(const auto& work, long thread_count = 1) {
    std::atomic<std::uint64_t> cpu_ns{0};
    const auto timed_work = [&] {
        const std::uint64_t before_ns = thread_cpu_ns();
        work();
        cpu_ns += thread_cpu_ns() - before_ns;
    };
    const std::uint64_t start_ns = warpwave::boottime_ns();
    {
        std::vector<std::jthread> others(thread_count - 1);
        for (auto& thread : others) thread = std::jthread(timed_work);
        timed_work();
    }
    std::printf("elapsed_ns %lu\n", warpwave::boottime_ns() - start_ns);
    std::printf("cpu_ns %lu\n", cpu_ns / thread_count);
    print_peak_memory();
}

// The least that tracing a call can cost: two reads of the TSC and a 64-byte store into a ring.
void floor_of_tracing(const Numbers& numbers) {
    struct alignas(64) Record {
        std::array<std::uint64_t, 8> words;
    };
    static std::array<Record, 1024> ring;
    print_time([count = static_cast<std::uint64_t>(numbers[0])] {
        for (std::uint64_t index = 0; index < count; ++index) {
            const std::uint64_t start = warpwave::read_ticks(warpwave::TickSource::tsc);
            const std::uint64_t end = warpwave::read_ticks(warpwave::TickSource::tsc);
            ring[index % ring.size()] = {{start, end, index, 1, 2, 3, 4, 5}};
            asm volatile("" : : "r"(ring.data()) : "memory");  // keeps the store
        }
    });
}

// Two of the cheapest calls there are, in turn.
void calls(const Numbers& numbers) {
    const Device device;
    const auto make_calls = [&] {
        cl_kernel kernel = device.new_kernel("stage", device.new_buffer(4));
        cl_uint arguments = 0;
        for (long index = 0; index < numbers[0]; index += 2) {
            CHECK(clSetKernelArg(kernel, 1, 64, nullptr));
            CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, 4, &arguments, nullptr));
        }
    };
    print_time(make_calls, numbers.size() > 1 ? numbers[1] : 1);
}

void launches(const Numbers& numbers) {
    const Device device;
    cl_mem counter = device.new_buffer(4);
    cl_kernel kernel = device.new_kernel("increment", counter);
    CHECK(launch(device.queue, kernel));  // compiles it
    CHECK(clFinish(device.queue));
    print_time([&] {
        for (long index = 1; index <= numbers[0]; ++index) {
            CHECK(launch(device.queue, kernel));
            if (index % 1000 == 0) CHECK(clFinish(device.queue));
        }
    });
    REQUIRE(device.first_number(counter) == numbers[0] + 1);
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
    print_time([&] { run(numbers[0]); });
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"floor", floor_of_tracing},
                         {"calls", calls},
                         {"launches", launches},
                         {"kernels", kernels}});
}
