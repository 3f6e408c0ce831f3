// Built so that each thread has a default stream of its own.

#include <thread>

#include "hip_support.hpp"

namespace {

// Thread n launches grids of n blocks, and the main thread is number one.
void launch_twice(int number) {
    int* value = nullptr;
    CHECK(hipHostMalloc(&value, sizeof *value));
    *value = 0;
    add<<<number, 1>>>(value, 1, 1);
    add<<<number, 1, 0, hipStreamPerThread>>>(value, 1, 1);
    CHECK(hipStreamSynchronize(nullptr));
    REQUIRE(*value == 2);
}

void threads(const Numbers& /*unused*/) {
    launch_twice(1);
    std::thread(launch_twice, 2).join();
    std::thread(launch_twice, 3).join();
}

}  // namespace

int main(int argc, char** argv) { return run_hip_scenario(argc, argv, {{"threads", threads}}); }
