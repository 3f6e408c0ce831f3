#pragma once

#include <algorithm>

#include "tool_api/counting/counting.hpp"
#include "tool_api/opencl/handles.hpp"

constexpr size_t worker_count = 4;

// From version 7, PoCL has a thread for callbacks, each of which holds a reference to its event.
inline bool calls_back_late(const Handles& cl) {
    return std::stoi(cl.property<std::array<char, 256>>(CL_DRIVER_VERSION).data()) >= 7;
}

// The program's only kernel, with these arguments.
cl_kernel kernel_of(cl_program program, const auto&... arguments) {
    cl_kernel kernel = nullptr;
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, nullptr));
    [[maybe_unused]] cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    (CHECK(clSetKernelArg(kernel, index++, sizeof arguments, &arguments)), ...);
    return kernel;
}

// Runs it as a native kernel, and waits.
inline void run_natively(const Handles& cl, const Action& work) {
    const Action* address = &work;
    const auto call = [](void* argument) { (**static_cast<const Action**>(argument))(); };
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the pointer is the argument
    CHECK(clEnqueueNativeKernel(cl.queue, call, &address, sizeof address, 0, nullptr, nullptr, 0,
                                nullptr, nullptr));
    CHECK(clFinish(cl.queue));
}

// What `work` writes to standard error must hold `piece`.
inline void expect_message(const std::string& piece, const Action& work) {
    testing::internal::CaptureStderr();
    work();
    const std::string text = testing::internal::GetCapturedStderr();
    EXPECT_NE(text.find(piece), std::string::npos) << "'" << piece << "' is not in: " << text;
}

// A device whose kernels are counted from the start.
class Counted : public testing::Test {
  protected:
    void SetUp() override { NEEDS_COUNTERS(); }

    // Call it once the environment is as it should be.
    const Handles& start(const Names& counters = known_counters().dispatch,
                         const Action& initialize = {}) {
        tool.emplace([&] {
            counting.by_callback().start();
            if (initialize) initialize();
        });
        work.emplace();
        if (!counters.empty()) use(counters);
        return work->handles();
    }

    void use(const Names& counters) {
        counting.choose = [this, config = config_of(work->agent().id, counters)](auto) {
            return Counting::Choice{config, counting.offers()};
        };
    }

    // In the order of the launches.
    Results results() {
        counting.stop();
        counting.start();
        Results all = counting.results();
        std::ranges::sort(all, {}, &Result::user_data);
        return all;
    }

    // Which of them have values.
    std::vector<bool> successes() {
        std::vector<bool> list;
        for (const Result& result : results()) list.push_back(!result.records.empty());
        return list;
    }

    // Of the latest launch, over all workers.
    double latest(size_t counter = 0) {
        const CounterRecords records = results().back().records;
        double sum = 0;
        for (size_t worker = 0; worker < worker_count; ++worker) {
            sum += records.at(counter * worker_count + worker).counter_value;
        }
        return sum;
    }

    Counting counting;
    std::optional<Tool> tool;
    std::optional<Workload> work;
};
