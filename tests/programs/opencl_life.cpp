// What a program can observe of OpenCL, and the ways in which it can live and end.
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <future>
#include <latch>
#include <thread>

#include "programs/opencl_device.hpp"

namespace {

void observe_queue(const Device& device, cl_command_queue queue) {
    cl_command_queue_properties flags = 0;
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, nullptr));
    std::printf("flags %lu\n", flags);

    std::array<cl_queue_properties, 8> list{};
    size_t size = 0;
    for (const size_t room : {sizeof list, sizeof list[0]}) {
        const cl_int status =
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, room, list.data(), &size);
        std::printf("list status %d size %zu: %lu %lu %lu\n", status, size, list[0], list[1],
                    list[2]);
    }

    cl_event event = nullptr;
    cl_ulong time = 0;
    CHECK(launch(queue, device.new_kernel("increment", device.new_buffer(4)), &event));
    CHECK(clFinish(queue));
    CHECK(clReleaseCommandQueue(queue));
    std::printf("profiling status %d\n",
                clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &time, nullptr));
}

void observe_event(const Device& device) {
    cl_kernel increment = device.new_kernel("increment", device.new_buffer(4));
    cl_event gate = clCreateUserEvent(device.context, nullptr);
    cl_event event = nullptr;
    CHECK(launch(device.queue, increment, &event, gate));
    cl_uint references = 0;
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, 4, &references, nullptr));
    std::printf("event references %u\n", references);

    std::promise<cl_int> called;
    const auto callback = [](cl_event, cl_int status, void* promise) {
        static_cast<std::promise<cl_int>*>(promise)->set_value(status);
    };
    CHECK(clSetEventCallback(event, CL_COMPLETE, callback, &called));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(device.queue));
    std::printf("callback status %d\n", called.get_future().get());

    std::printf("bad launch %d\n",
                launch(device.queue, clCreateKernel(device.program, "stage", nullptr)));
    std::printf("bad queue %d\n", launch(nullptr, increment));
    cl_int status = 0;
    clEnqueueMapBuffer(device.queue, nullptr, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, nullptr,
                       &status);
    std::printf("bad map %d\n", status);
}

void query_platform(cl_platform_id platform, long count) {
    size_t size = 0;
    for (; count > 0; --count) {
        CHECK(clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, 0, nullptr, &size));
    }
}

// Its output must be the same with and without tracing.
void observe(const Numbers& /*numbers*/) {
    const Device device;
    using List = std::vector<cl_queue_properties>;
    for (const List& list :
         {List{}, List{0}, List{CL_QUEUE_PROPERTIES, 0, 0},
          List{CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
          List{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, List{0x7777, 1, 0}}) {
        cl_int status = 0;
        cl_command_queue queue =
            clCreateCommandQueueWithProperties(device.context, device.id, list.data(), &status);
        std::printf("queue status %d\n", status);
        if (queue != nullptr) observe_queue(device, queue);
    }
    observe_queue(device, device.new_queue());
    observe_queue(device, device.new_queue(CL_QUEUE_PROFILING_ENABLE));
    observe_event(device);

    errno = ENOTTY;
    query_platform(device.platform, 1'000'000);  // many chunks' worth
    std::printf("errno %d\n", errno);
    std::printf("lowest free descriptor %d\n", dup(0));
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD, SIGPIPE}) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        std::printf("signal %d default %d\n", signal, action.sa_handler == SIG_DFL);
    }
}

// calls COUNT
void calls(const Numbers& numbers) {
    const Device device;
    pause_at("ready");
    query_platform(device.platform, numbers[0]);
    print_peak_memory();
}

// launches COUNT: never waits for the queue, only for callbacks.
void launches(const Numbers& numbers) {
    const Device device;
    cl_kernel increment = device.new_kernel("increment", device.new_buffer(4));
    for (long count = 1; count <= numbers[0]; ++count) {
        cl_event event = nullptr;
        CHECK(launch(device.queue, increment, count % 500 == 0 ? &event : nullptr));
        if (event == nullptr) continue;
        std::promise<void> finished;
        const auto callback = [](cl_event, cl_int, void* promise) {
            auto taken = std::move(*static_cast<std::promise<void>*>(promise));
            taken.set_value();
        };
        const auto future = finished.get_future();
        CHECK(clSetEventCallback(event, CL_COMPLETE, callback, &finished));
        CHECK(clFlush(device.queue));
        future.wait();
        CHECK(clReleaseEvent(event));
    }
    print_peak_memory();
}

// crowd THREADS CALLS: all the threads are alive at once.
void crowd(const Numbers& numbers) {
    const Device device;
    std::latch all_have_called(numbers[0]);
    std::vector<std::jthread> workers;
    workers.reserve(numbers[0]);
    for (long index = 0; index < numbers[0]; ++index) {
        workers.emplace_back([&] {
            query_platform(device.platform, 1);
            all_have_called.arrive_and_wait();
            query_platform(device.platform, numbers[1] - 1);
        });
    }
}

// The parent makes 10 vendor queries and the child 20.
void forks(const Numbers& /*numbers*/) {
    const Device device;
    query_platform(device.platform, 5);
    if (fork() == 0) {
        query_platform(device.platform, 20);
        _exit(0);
    }
    int status = 0;
    wait(&status);
    REQUIRE(status == 0);
    query_platform(device.platform, 5);
}

void launch_many(const Device& device, const char* name, int count, cl_event after = nullptr) {
    cl_kernel kernel = device.new_kernel(name, device.new_buffer(4));
    for (; count > 0; --count) CHECK(launch(device.queue, kernel, nullptr, after));
}

void exit_in_flight(const Numbers& /*numbers*/) { launch_many(Device(), "spin", 20); }

// 5 kernels finish, and 3 can never start.
void leave_work_behind() {
    const Device device;
    launch_many(device, "increment", 5);
    CHECK(clFinish(device.queue));
    launch_many(device, "increment", 3, clCreateUserEvent(device.context, nullptr));
}

void exit_behind_user_event(const Numbers& /*numbers*/) { leave_work_behind(); }

// killed SIGNAL
void killed(const Numbers& numbers) {
    leave_work_behind();
    std::signal(static_cast<int>(numbers[0]), SIG_DFL);
    raise(static_cast<int>(numbers[0]));
}

// A callback for the state before completion makes calls of its own.
void early_callback(const Numbers& /*numbers*/) {
    static const Device device;
    static std::promise<void> called;
    cl_event gate = clCreateUserEvent(device.context, nullptr);
    cl_event event = nullptr;
    launch_many(device, "spin", 1, gate);
    CHECK(launch(device.queue, device.new_kernel("increment", device.new_buffer(4)), &event));
    const auto callback = [](cl_event, cl_int, void*) {
        CHECK(clRetainContext(device.context));
        CHECK(clReleaseContext(device.context));
        called.set_value();
    };
    const cl_int status = clSetEventCallback(event, CL_SUBMITTED, callback, nullptr);
    if (status != CL_SUCCESS) skip("the device has callbacks only for completion");
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(device.queue));
    called.get_future().wait();
}

// Releases everything with a kernel in flight, and waits for the context to go.
void release_in_flight(const Numbers& /*numbers*/) {
    static std::promise<void> destroyed;
    const Device device;
    cl_mem buffer = device.new_buffer(4);
    cl_kernel kernel = device.new_kernel("spin", buffer);
    CHECK(clSetContextDestructorCallback(
        device.context, [](cl_context, void*) { destroyed.set_value(); }, nullptr));
    for (int count = 0; count < 20; ++count) CHECK(launch(device.queue, kernel));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseProgram(device.program));
    CHECK(clReleaseCommandQueue(device.queue));
    CHECK(clReleaseContext(device.context));
    destroyed.get_future().wait();
}

// Unless the process ends first, the read lands in the stack that exit() is using.
void exit_with_pending_read(const Numbers& /*numbers*/) {
    const Device device;
    std::array<char, 65536> local{};
    launch_many(device, "spin", 1);
    CHECK(clFinish(device.queue));
    launch_many(device, "spin", 2000);
    CHECK(clEnqueueReadBuffer(device.queue, device.new_buffer(local.size()), CL_FALSE, 0,
                              local.size(), local.data(), 0, nullptr, nullptr));
}

// The child leaves its kernels in flight.
void fork_then_work(const Numbers& /*numbers*/) {
    cl_uint platform_count = 0;
    CHECK(clGetPlatformIDs(0, nullptr, &platform_count));
    if (fork() == 0) return launch_many(Device(), "spin", 20);
    wait(nullptr);
}

void fork_with_work_unseen(const Numbers& /*numbers*/) {
    static std::promise<void> finished;
    const Device device;
    cl_event marker = nullptr;
    launch_many(device, "increment", 10);
    CHECK(clEnqueueMarkerWithWaitList(device.queue, 0, nullptr, &marker));
    CHECK(clSetEventCallback(
        marker, CL_COMPLETE, [](cl_event, cl_int, void*) { finished.set_value(); }, nullptr));
    CHECK(clFlush(device.queue));
    finished.get_future().wait();
    if (fork() == 0) _exit(clReleaseContext(nullptr) == CL_SUCCESS ? 1 : 0);
    wait(nullptr);
}

void print_layers(const Numbers& /*numbers*/) {
    const Device device;
    std::printf("%s\n", std::getenv("OPENCL_LAYERS"));
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"observe", observe},
                         {"calls", calls},
                         {"launches", launches},
                         {"crowd", crowd},
                         {"forks", forks},
                         {"exit_in_flight", exit_in_flight},
                         {"exit_behind_user_event", exit_behind_user_event},
                         {"killed", killed},
                         {"exit_with_pending_read", exit_with_pending_read},
                         {"early_callback", early_callback},
                         {"release_in_flight", release_in_flight},
                         {"fork_then_work", fork_then_work},
                         {"fork_with_work_unseen", fork_with_work_unseen},
                         {"print_layers", print_layers}});
}
