#include <hip/hip_runtime.h>

#include "amd/driver/control.hpp"
#include "programs/server.hpp"

extern "C" {
__global__ void first() {}
__global__ void second() {}
__global__ void third() {}
__global__ void fourth() {}
__global__ void slow() {}
__global__ void stuck() {}
}

struct Lane::Handles {
    hipStream_t stream = nullptr;
};

Lane::Lane(int device) : handles_(std::make_shared<Handles>()) {
    CHECK(hipSetDevice(device));
    CHECK(hipStreamCreateWithFlags(&handles_->stream, hipStreamNonBlocking));
}

void Lane::launch(Kernel kernel) const {
    const std::array kernels{first, second, third, fourth, slow, stuck};
    CHECK(hipLaunchKernel(reinterpret_cast<const void*>(kernels.at(kernel)), 1, 1, nullptr, 0,
                          handles_->stream));
}

void Lane::run(Kernel kernel, long way) const {
    launch(kernel);
    if (way % 2 == 0) return CHECK(hipStreamSynchronize(handles_->stream));
    while (hipStreamQuery(handles_->stream) == hipErrorNotReady) std::this_thread::yield();
}

void make_calls(long count) {
    for (int devices = 0; count > 0; --count) CHECK(hipGetDeviceCount(&devices));
}

int main() {
    using Clock = std::chrono::steady_clock;
    static Clock::time_point end;
    stand_in::set_start(
        "slow", +[] { end = Clock::now() + std::chrono::milliseconds(20); });
    stand_in::set_body(
        "slow", +[] { return Clock::now() >= end; });
    stand_in::hold("stuck");
    return (new Server)->serve({});
}
