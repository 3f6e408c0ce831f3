#pragma once

#include <rocprofiler-sdk-roctx/roctx.h>
#include <unistd.h>

#include <chrono>

#include "programs/scenario.hpp"

// Programs that each have one fault if their number is 1, and do the like without it if that is 0.
// `Gpu` has launch(groups, microseconds), tidy_up(), finish(), read(), upload(bytes),
// allocate_slowly() and compile(). Its constructor compiles and runs its two kernels.
namespace faults {

constexpr int enough_groups = 1024;

inline void keep_host_busy(int microseconds) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end) {
    }
}

// It records from the end of the set-up, with --selected-regions.
template <typename Gpu, void (*scenario)(Gpu&, bool)>
void run(const Numbers& numbers) {
    Gpu gpu;
    roctxProfilerResume(0);
    scenario(gpu, numbers.at(0) == 1);
    gpu.finish();
}

// A host that spun could keep a CPU device from its processor, and the launches would queue up.
template <typename Gpu>
void launch_bound(Gpu& gpu, bool is_faulty) {
    for (int count = 0; count < (is_faulty ? 2000 : 64); ++count) {
        gpu.launch(is_faulty ? 1 : enough_groups, is_faulty ? 0 : 4000);
        usleep(50);
    }
}

// The healthy one loads the next batch while the device works.
template <typename Gpu>
void idle_in_host_code(Gpu& gpu, bool is_faulty) {
    for (int batch = 0; batch < 5; ++batch) {
        gpu.launch(enough_groups, is_faulty ? 5000 : 60'000);
        if (is_faulty) gpu.read();
        roctxRangePush("load batch");
        usleep(10'000);
        roctxRangePop();
    }
}

template <typename Gpu>
void idle_in_call(Gpu& gpu, bool is_faulty) {
    for (int batch = 0; batch < 5; ++batch) {
        if (is_faulty || batch == 0) gpu.allocate_slowly();
        gpu.launch(enough_groups, 3000);
        if (is_faulty) gpu.read();
    }
}

template <typename Gpu>
void synchronizing(Gpu& gpu, bool is_faulty) {
    for (int count = 0; count < 500; ++count) {
        gpu.launch(enough_groups, 150);
        if (is_faulty) gpu.finish();
        keep_host_busy(40);
    }
}

template <typename Gpu>
void small_copies(Gpu& gpu, bool is_faulty) {
    for (int count = 0; count < (is_faulty ? 4096 : 1); ++count) {
        gpu.upload(is_faulty ? 256 : 256 * 4096);
    }
    gpu.launch(enough_groups, 5000);
}

template <typename Gpu>
void small_grid(Gpu& gpu, bool is_faulty) {
    for (int count = 0; count < 10; ++count) gpu.launch(is_faulty ? 1 : enough_groups, 4000);
}

template <typename Gpu>
void compiling(Gpu& gpu, bool is_faulty) {
    for (int count = 0; count < 3 && !is_faulty; ++count) gpu.compile();
    for (int count = 0; count < 4; ++count) {
        if (is_faulty && count > 0) gpu.compile();
        gpu.launch(enough_groups, 2000);
        if (is_faulty) gpu.read();
    }
}

// steps PERCENT: two kernels in ranges. The one with many groups does that share of its usual work.
template <typename Gpu>
void steps(const Numbers& numbers) {
    Gpu gpu;
    roctxProfilerResume(0);
    for (int step = 0; step < 40; ++step) {
        roctxRangePush("step");
        gpu.upload(1 << 20);
        roctxRangePush("solve");
        gpu.launch(enough_groups, static_cast<int>(20 * numbers.at(0)));
        roctxRangePop();
        gpu.tidy_up();
        gpu.read();
        roctxRangePop();
    }
}

template <typename Gpu>
Scenarios scenarios() {
    return {{"launch_bound", run<Gpu, launch_bound<Gpu>>},
            {"idle_in_host_code", run<Gpu, idle_in_host_code<Gpu>>},
            {"idle_in_call", run<Gpu, idle_in_call<Gpu>>},
            {"synchronizing", run<Gpu, synchronizing<Gpu>>},
            {"small_copies", run<Gpu, small_copies<Gpu>>},
            {"small_grid", run<Gpu, small_grid<Gpu>>},
            {"compiling", run<Gpu, compiling<Gpu>>},
            {"steps", steps<Gpu>}};
}

}  // namespace faults
