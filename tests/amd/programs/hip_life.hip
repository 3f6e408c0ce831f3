// The ways in which a HIP program can live and end.

#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "hip_support.hpp"

namespace {

constexpr int count = 1 << 20;

int* pinned_zeros(size_t size) {
    int* values = nullptr;
    CHECK(hipHostMalloc(&values, size * sizeof(int)));
    std::fill_n(values, size, 0);
    return values;
}

void add_and_wait(int launches) {
    int* value = pinned_zeros(1);
    for (int done = 0; done < launches; ++done) add<<<1, 1>>>(value, 1, 1);
    CHECK(hipDeviceSynchronize());
    REQUIRE(*value == launches);
}

// The first is in flight when this returns, and the rest wait behind it.
void launch_held(int launches) {
    stand_in::hold("slow");
    for (int done = 0; done < launches; ++done) slow<<<1, 1>>>();
    stand_in::wait_until_held("slow");
}

// <<<>>> would skip the launch once its first call has failed.
void no_device(const Numbers& /*unused*/) {
    int devices = 0;
    void* memory = nullptr;
    std::printf("%d\n", hipGetDeviceCount(&devices));
    std::printf("%d\n", hipSetDevice(0));
    std::printf("%d\n", hipMalloc(&memory, 4));
    std::printf("%d\n", hipLaunchKernel(reinterpret_cast<void*>(slow), 1, 1, nullptr, 0, nullptr));
    std::printf("%d\n", hipDeviceSynchronize());
}

// HIP keeps the last error for each thread, where a profiler's own calls could disturb it.
void errors(const Numbers& /*unused*/) {
    int* value = pinned_zeros(1);
    std::printf("%d\n", hipSetDevice(99));
    std::printf("%d\n", hipPeekAtLastError());
    std::printf("%d\n", hipGetLastError());
    std::printf("%d\n", hipGetLastError());
    add<<<1, 4096>>>(value, 1, 1);
    std::printf("%d\n", hipGetLastError());
    std::printf("%s\n", hipGetErrorName(hipErrorInvalidValue));
    add_and_wait(1);
}

void exit_in_flight(const Numbers& /*unused*/) {
    int* values = pinned_zeros(count);
    launch_held(1);
    for (int done = 0; done < 20; ++done) add<<<count / 256, 256>>>(values, count, 1);
    stand_in::release_all("slow");
}

void exit_while_held(const Numbers& /*unused*/) {
    add_and_wait(5);
    launch_held(3);
}

// killed SIGNAL HELD: ends by _exit if the signal is zero.
void killed(const Numbers& numbers) {
    add_and_wait(5);
    if (numbers.at(1) != 0) launch_held(static_cast<int>(numbers.at(1)));
    std::raise(static_cast<int>(numbers.at(0)));
    _exit(0);
}

// HIP runs callbacks on the one thread that ROCr has for all signal handlers.
void blocked_callback(const Numbers& /*unused*/) {
    struct Meeting {
        std::promise<void> entered;
        std::promise<void> copied;
    } meeting;
    hipStream_t blocked = new_stream();
    hipStream_t copying = new_stream();
    int* host = pinned_zeros(count);
    int* device = device_zeros(count);
    launch_held(1);
    hipEvent_t released = new_event();
    CHECK(hipEventRecord(released, nullptr));
    CHECK(hipStreamWaitEvent(blocked, released, 0));
    const auto block = [](hipStream_t /*stream*/, hipError_t /*status*/, void* data) {
        static_cast<Meeting*>(data)->entered.set_value();
        static_cast<Meeting*>(data)->copied.get_future().wait();
    };
    CHECK(hipStreamAddCallback(blocked, block, &meeting, 0));
    stand_in::release_all("slow");
    meeting.entered.get_future().wait();

    CHECK(hipMemcpyAsync(device, host, count * sizeof(int), hipMemcpyHostToDevice, copying));
    add<<<count / 256, 256, 0, copying>>>(device, count, 3);
    CHECK(hipMemcpyAsync(host, device, count * sizeof(int), hipMemcpyDeviceToHost, copying));
    CHECK(hipStreamSynchronize(copying));
    REQUIRE(host[0] == 3 && host[count - 1] == 3);
    meeting.copied.set_value();
    CHECK(hipStreamSynchronize(blocked));
}

template <class Function>
void in_a_child(Function function) {
    const pid_t child = fork();
    if (child == 0) function();
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void fork_then_work(const Numbers& /*unused*/) {
    in_a_child([] {
        add_and_wait(3);
        std::exit(0);
    });
    add_and_wait(5);
}

// A child cannot use its parent's GPU, but it can call HIP for something else.
void fork_in_flight(const Numbers& /*unused*/) {
    launch_held(2);
    in_a_child([] {
        REQUIRE(hipGetErrorName(hipSuccess) == std::string("hipSuccess"));
        _exit(0);
    });
    stand_in::release_all("slow");
    add_and_wait(5);
}

// The first kernel ends during the pause. The second is launched in it, and ends after it.
void paused(const Numbers& /*unused*/) {
    launch_held(1);
    CHECK(roctxProfilerPause(0));
    slow<<<2, 1>>>();
    stand_in::release_one("slow");
    stand_in::wait_until_held("slow");
    CHECK(roctxProfilerResume(0));
    slow<<<3, 1>>>();
    stand_in::release_all("slow");
    CHECK(hipDeviceSynchronize());
}

// Four windows, of which no kernel can finish before the last has closed.
void windows(const Numbers& /*unused*/) {
    launch_held(1);
    for (int window = 1; window <= 4; ++window) {
        CHECK(roctxProfilerResume(0));
        slow<<<10 * window, 1>>>();
        CHECK(roctxProfilerPause(0));
        slow<<<1, 1>>>();
    }
    stand_in::release_all("slow");
}

// launches COUNT, with no wait until the last.
void launches(const Numbers& numbers) {
    int* value = pinned_zeros(1);
    for (long done = 0; done < numbers.at(0); ++done) add<<<1, 1>>>(value, 1, 1);
    CHECK(hipDeviceSynchronize());
    REQUIRE(*value == numbers.at(0));
    print_peak_memory();
}

}  // namespace

int main(int argc, char** argv) {
    return run_hip_scenario(argc, argv,
                            {{"no_device", no_device},
                             {"errors", errors},
                             {"exit_in_flight", exit_in_flight},
                             {"exit_while_held", exit_while_held},
                             {"killed", killed},
                             {"blocked_callback", blocked_callback},
                             {"fork_then_work", fork_then_work},
                             {"fork_in_flight", fork_in_flight},
                             {"paused", paused},
                             {"windows", windows},
                             {"launches", launches}});
}
