// Work for PC sampling.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "programs/hot_kernels.hpp"

namespace {

constexpr int steps = 1'000'000;

void run_split(const Device& device, cl_program program) {
    launch_groups(device.queue, hot_kernel(device, program, "split", steps), 2);
    CHECK(clFinish(device.queue));
}

void print_options(const Device& device, cl_program program) {
    size_t size = 0;
    CHECK(clGetProgramBuildInfo(program, device.id, CL_PROGRAM_BUILD_OPTIONS, 0, nullptr, &size));
    std::vector<char> text(size + 1);
    CHECK(clGetProgramBuildInfo(program, device.id, CL_PROGRAM_BUILD_OPTIONS, size, text.data(),
                                nullptr));
    std::printf("options '%s' in %zu bytes\n", text.data(), size);
}

void alternate(const Numbers& numbers) {
    const Device device;
    cl_program program = device.new_program(hot_source);
    cl_kernel split = hot_kernel(device, program, "split", steps);
    cl_kernel other = hot_kernel(device, program, "other", steps / 4);
    for (long round = 0; round < numbers[0]; ++round) {
        launch_groups(device.queue, split, 2);
        launch_groups(device.queue, other, 2);
    }
    CHECK(clFinish(device.queue));
}

// It never waits.
void release_in_flight(const Numbers& /*numbers*/) {
    const Device device;
    cl_program program = device.new_program(hot_source);
    cl_kernel split = hot_kernel(device, program, "split", steps / 4);
    for (int count = 0; count < 3; ++count) launch_groups(device.queue, split, 1);
    CHECK(clReleaseKernel(split));
    CHECK(clReleaseProgram(program));
}

void fork_in_flight(const Numbers& /*numbers*/) {
    const Device device;
    cl_program program = device.new_program(hot_source);
    run_split(device, program);
    cl_kernel split = hot_kernel(device, program, "split", steps);
    launch_groups(device.queue, split, 2);
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    launch_groups(device.queue, split, 2);
    CHECK(clFinish(device.queue));
}

void command_buffer(const Numbers& /*numbers*/) {
    const Device device;
    device.require_extension("cl_khr_command_buffer");
    cl_program program = device.new_program(hot_source);
    void* buffer =
        device.call<void*>("clCreateCommandBufferKHR", 1U, &device.queue, nullptr, nullptr);
    const size_t one = 1;
    for (const char* name : {"split", "other"}) {
        CHECK(device.call("clCommandNDRangeKernelKHR", buffer, nullptr, nullptr,
                          hot_kernel(device, program, name, steps), 1U, nullptr, &one, &one, 0U,
                          nullptr, nullptr, nullptr));
    }
    CHECK(device.call("clFinalizeCommandBufferKHR", buffer));
    run_split(device, program);
    cl_event done = nullptr;  // PoCL 3.1 crashes without one
    CHECK(device.call("clEnqueueCommandBufferKHR", 0U, nullptr, buffer, 0U, nullptr, &done));
    CHECK(clWaitForEvents(1, &done));
}

void options(const Numbers& /*numbers*/) {
    const Device device;
    for (const char* given : {static_cast<const char*>(nullptr), "", "-DA=1", "-DA=1 -g"}) {
        print_options(device, device.new_program("kernel void nothing() {}", given));
    }
    CHECK(launch(device.queue, device.new_kernel("increment", device.new_buffer(4))));
    CHECK(clFinish(device.queue));
}

void compile_and_link(const Numbers& /*numbers*/) {
    const Device device;
    const char* text = hot_source;
    cl_program unit = clCreateProgramWithSource(device.context, 1, &text, nullptr, nullptr);
    CHECK(clCompileProgram(unit, 1, &device.id, "-DA=1", 0, nullptr, nullptr, nullptr, nullptr));
    print_options(device, unit);
    run_split(device, clLinkProgram(device.context, 1, &device.id, "", 1, &unit, nullptr, nullptr,
                                    nullptr));
}

void from_binary(const Numbers& /*numbers*/) {
    const Device device;
    cl_program original = device.new_program(hot_source);
    size_t size = 0;
    CHECK(clGetProgramInfo(original, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    const std::vector<unsigned char> binary(size);
    const unsigned char* start = binary.data();
    CHECK(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
    cl_program program =
        clCreateProgramWithBinary(device.context, 1, &device.id, &size, &start, nullptr, nullptr);
    CHECK(clBuildProgram(program, 1, &device.id, "", nullptr, nullptr));
    run_split(device, program);
}

// As a server does, which has one thread wait for them.
void block_signals(const Numbers& /*numbers*/) {
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, nullptr));
    alternate({1});
    sigset_t pending;
    CHECK(sigpending(&pending));
    REQUIRE(sigisemptyset(&pending) == 1);
}

// It has a handler for all real-time signals but the first so many.
void handle_signals(const Numbers& numbers) {
    for (int signal = SIGRTMIN + static_cast<int>(numbers[0]); signal <= SIGRTMAX; ++signal) {
        std::signal(signal, [](int) { std::_Exit(3); });
    }
    alternate({1});
}

void take_signals_later(const Numbers& /*numbers*/) {
    const Device device;
    handle_signals({0});
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"alternate", alternate},
                         {"release_in_flight", release_in_flight},
                         {"fork_in_flight", fork_in_flight},
                         {"command_buffer", command_buffer},
                         {"options", options},
                         {"compile_and_link", compile_and_link},
                         {"from_binary", from_binary},
                         {"block_signals", block_signals},
                         {"handle_signals", handle_signals},
                         {"take_signals_later", take_signals_later}});
}
