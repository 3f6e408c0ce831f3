// Threads launch while others start, stop, flush and finalize at random. Under the command, the
// recorder is at work beside the tools, and tests/e2e/test_stress.py checks its accounts.
#include <array>
#include <cstdlib>
#include <random>

#include "tool_api/workload.hpp"

namespace {

constexpr int launcher_count = 3;
constexpr int controller_count = 3;

unsigned seed() {
    const char* const given = std::getenv("TEST_SEED");
    return given != nullptr ? static_cast<unsigned>(std::atoi(given)) : 1;
}

// A tool that hears of each kernel as it is submitted, and takes records of nothing else.
struct Client {
    explicit Client(BufferShape shape)
        : tool(
              [this, shape] {
                  listener.callbacks(kernel_callbacks)
                      .buffer(shape)
                      .records(kernel_records)
                      .start();
              },
              [this] { listener.flush(); }) {}

    // Any of these may be refused, as another thread has done it or has finalized.
    void act(unsigned choice) {
        if (choice % 3 == 0) rocprofiler_start_context(context);
        if (choice % 3 == 1) rocprofiler_stop_context(context);
        if (choice % 3 == 2) rocprofiler_flush_buffer(listener.buffer_id());
    }

    Listener listener;
    Tool tool;
    rocprofiler_context_id_t context = listener.context();
};

// Gives how many kernels were launched. It keeps pace with the steps, which it would else starve.
size_t launch_during(const std::atomic<int>& steps_left, const Workload& shared,
                     unsigned own_seed) {
    std::mt19937 random(own_seed);
    const Workload work = shared.with_new_queue();
    size_t launched = 0;
    for (int seen = steps_left; seen > 0; seen = steps_left) {
        const auto count = static_cast<int>(1 + random() % 8);
        work.launch(count);
        launched += count;
        if (random() % 4 == 0) work.finish();
        steps_left.wait(seen);
    }
    EXPECT_EQ(work.read_counter(), launched);
    return launched;
}

// Gives likewise. Each controller ends after its steps.
size_t run_with_controllers(int steps, const std::function<void(int, std::mt19937&)>& step) {
    const Workload work;
    std::atomic<int> steps_left = steps * controller_count;
    std::atomic<size_t> launched = 0;
    on_threads(launcher_count + controller_count, [&](int index) {
        const unsigned own_seed = 100 * seed() + index;
        if (index < launcher_count)
            return (void)(launched += launch_during(steps_left, work, own_seed));
        std::mt19937 random(own_seed);
        const Workload own = work.with_new_queue();
        for (int count = 0; count < steps; ++count) {
            step(count, random);
            --steps_left;
            steps_left.notify_all();
            if (count % 64 != 0) continue;
            own.run();  // keeps it from running far ahead of the launchers
            ++launched;
        }
    });
    std::printf("launched %zu\n", launched.load());
    return launched;
}

// A kernel takes its contexts after its enqueue's enter, so it is submitted to those that hear of
// its completion, and the steady tool tells that no completion is missing.
void expect_balance(const Listener& listener, size_t most_enqueues_cut_short = 0) {
    const size_t completed = listener.count(kernel_complete);
    EXPECT_GT(completed, 0U);
    EXPECT_EQ(listener.count(kernel_record) + listener.drop_count(), completed);
    EXPECT_LE(listener.count(enqueue_enter) - listener.count(enqueue_exit),
              most_enqueues_cut_short);
}

TEST(Stress, EveryKernelIsAccountedForWhateverIsStartedStoppedFlushedOrFinalized) {
    constexpr int steps = 600;
    Client steady({.size_bytes = 4096, .watermark_bytes = 1024});
    Client lossless({.size_bytes = 2048, .watermark_bytes = 512});
    Client discarding({1024, SIZE_MAX, ROCPROFILER_BUFFER_POLICY_DISCARD});
    Client leaving({.watermark_bytes = 0});
    const std::array unsteady{&lossless, &discarding, &leaving};

    const size_t launched = run_with_controllers(steps, [&](int count, std::mt19937& random) {
        unsteady.at(random() % unsteady.size())->act(static_cast<unsigned>(random()));
        if (random() % 8 == 0) steady.act(2);
        if (count > steps / 3 && random() % 100 == 0) leaving.tool.finalize();
    });
    for (const Client* client : {&steady, &lossless, &discarding, &leaving})
        client->tool.finalize();

    EXPECT_EQ(steady.listener.count(enqueue_enter), launched);
    EXPECT_EQ(steady.listener.count(kernel_record), launched);
    EXPECT_EQ(leaving.tool.finalize_count(), 1);
    EXPECT_EQ(lossless.listener.drop_count(), 0U);
    expect_balance(lossless.listener);
    expect_balance(discarding.listener);
    expect_balance(leaving.listener, launcher_count + controller_count);  // one on each thread
}

TEST(Stress, TenThousandCyclesOfAContextLoseNothing) {
    Client client({.size_bytes = 64 << 10, .watermark_bytes = 32 << 10});
    run_with_controllers(10'000 / controller_count + 1,
                         [&](int /*count*/, std::mt19937& /*random*/) {
                             client.act(1);
                             client.act(0);
                         });
    client.tool.finalize();
    expect_balance(client.listener);
}

}  // namespace
