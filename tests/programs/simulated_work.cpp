// Programs that work on Oclgrind, which runs commands only while the program waits for them.
#include <sys/wait.h>
#include <unistd.h>

#include "programs/simulated_kernels.hpp"

namespace {

// mirror ROUNDS...
void mirror(const Numbers& numbers) {
    const Device device;
    for (const long rounds : numbers) {
        REQUIRE(device.first_number(launch_mirror(device, static_cast<cl_int>(rounds))) == 8);
    }
}

// Prints how long Oclgrind says that a kernel took, although its queue has no profiling.
void timed(const Numbers& /*numbers*/) {
    const Device device;
    cl_event event = nullptr;
    CHECK(launch(device.queue, device.new_kernel("increment", device.new_buffer(4)), &event));
    CHECK(clFinish(device.queue));
    cl_ulong start = 0;
    cl_ulong end = 0;
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, nullptr));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, nullptr));
    std::printf("duration_ns %lu\n", end - start);
}

// Two kernels could run, and one never can.
void exit_without_flush(const Numbers& /*numbers*/) {
    const Device device;
    cl_kernel increment = device.new_kernel("increment", device.new_buffer(4));
    CHECK(launch(device.queue, increment));
    CHECK(launch(device.queue, increment));
    CHECK(launch(device.queue, increment, nullptr, clCreateUserEvent(device.context, nullptr)));
}

// A later context tends to get the address of an earlier one.
void many_contexts(const Numbers& numbers) {
    for (long count = 0; count < numbers[0]; ++count) {
        const Device device;
        cl_mem buffer = device.new_buffer(4);
        cl_kernel increment = device.new_kernel("increment", buffer);
        CHECK(launch(device.queue, increment));
        CHECK(clReleaseKernel(increment));
        CHECK(clReleaseProgram(device.program));
        CHECK(clReleaseMemObject(buffer));
        CHECK(clReleaseCommandQueue(device.queue));
        CHECK(clReleaseContext(device.context));
    }
}

// The kernel that was enqueued last runs first.
void reversed_queues(const Numbers& /*numbers*/) {
    const Device device;
    launch_mirror(device, 1);
    Device other = device;
    other.queue = device.new_queue();
    launch_mirror(other, 5);
    CHECK(clFinish(other.queue));
    CHECK(clFinish(device.queue));
}

// The parent runs 1 round, and the child 2 on the same queue.
void forks(const Numbers& /*numbers*/) {
    const Device device;
    device.first_number(launch_mirror(device, 1));
    if (fork() == 0) return static_cast<void>(launch_mirror(device, 2));
    int status = 0;
    wait(&status);
    REQUIRE(status == 0);
}

// Oclgrind cannot make the second kernel, which the program does not ask for.
void broken_neighbour(const Numbers& /*numbers*/) {
    Device device;
    device.program = device.new_program(R"(
        kernel void good(global int* values) { values[0] = 1; }
        int missing(void);
        kernel void bad(global int* values) { values[0] = missing(); })");
    cl_mem buffer = device.new_buffer(4);
    CHECK(launch(device.queue, device.new_kernel("good", buffer)));
    REQUIRE(device.first_number(buffer) == 1);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"mirror", mirror},
                         {"timed", timed},
                         {"forks", forks},
                         {"exit_without_flush", exit_without_flush},
                         {"many_contexts", many_contexts},
                         {"reversed_queues", reversed_queues},
                         {"broken_neighbour", broken_neighbour}});
}
