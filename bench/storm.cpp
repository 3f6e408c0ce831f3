// storm floor|calls|launches COUNT: does one small thing COUNT times, and prints the wall time.
#include "base/clock.hpp"
#include "programs/opencl_device.hpp"

namespace {

void print_time(const auto& work) {
    const std::uint64_t start_ns = warpwave::boottime_ns();
    work();
    std::printf("elapsed_ns %lu\n", warpwave::boottime_ns() - start_ns);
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
    cl_kernel kernel = device.new_kernel("stage", device.new_buffer(4));
    print_time([&] {
        cl_uint arguments = 0;
        for (long index = 0; index < numbers[0]; index += 2) {
            CHECK(clSetKernelArg(kernel, 1, 64, nullptr));
            CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, 4, &arguments, nullptr));
        }
    });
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

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"floor", floor_of_tracing}, {"calls", calls}, {"launches", launches}});
}
