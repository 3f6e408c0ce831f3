// Kernels of which the stand-in takes PC samples. It is built with source lines.

#include "hip_support.hpp"

// Each instruction is 4 bytes long.
extern "C" __global__ void sleeper() {
    asm volatile("s_sleep 3");
    asm volatile("s_sleep 7");
}

namespace {

// For each launch, one sample of the first instruction and three of the second.
void launch(long count) {
    stand_in::sample_at_end("sleeper", {{0}, {4}, {4}, {4}});
    for (; count > 0; --count) sleeper<<<1, 1>>>();
}

// launches COUNT, on each GPU.
void launches(const Numbers& numbers) {
    for (const int device : {0, 1}) {
        CHECK(hipSetDevice(device));
        launch(numbers.at(0));
        CHECK(hipDeviceSynchronize());
    }
}

void exit_at_once(const Numbers& /*unused*/) { launch(100); }

// flood COUNT: so many samples, before anything can fetch them.
void flood(const Numbers& numbers) {
    stand_in::sample_at_end("sleeper", std::vector<stand_in::Wave>(numbers.at(0)));
    sleeper<<<1, 1>>>();
    CHECK(hipDeviceSynchronize());
}

void from_module(const Numbers& /*unused*/) {
    hipModule_t module = nullptr;
    hipFunction_t kernel = nullptr;
    CHECK(hipModuleLoad(&module, code_object_path().c_str()));
    CHECK(hipModuleGetFunction(&kernel, module, "slow"));
    stand_in::sample_at_end("slow", {{0}});
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    CHECK(hipDeviceSynchronize());
    CHECK(hipModuleUnload(module));
}

}  // namespace

int main(int argc, char** argv) {
    return run_hip_scenario(argc, argv,
                            {{"launches", launches},
                             {"exit_at_once", exit_at_once},
                             {"flood", flood},
                             {"module", from_module}});
}
