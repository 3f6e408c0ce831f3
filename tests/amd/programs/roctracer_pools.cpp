// How records reach a tool.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "roctracer_support.hpp"

namespace {

void full_pool(const Numbers& /*unused*/) {
    TestPool pool(4);
    std::vector<size_t> sizes;
    std::promise<void> has_two;
    pool.on_batch = [&](const Records& batch) {
        REQUIRE(gettid() != getpid());
        make_calls(4);  // a tool's own calls are not reported
        sizes.push_back(batch.size());
        if (sizes.size() == 2) has_two.set_value();
    };
    pool.enable(hip_api);
    make_calls(9);
    has_two.get_future().wait();
    REQUIRE(pool.flushed().size() == 9 && pool.flushed().empty());
    make_calls(3);
    pool.close();
    make_calls(1);
    REQUIRE(sizes == (std::vector<size_t>{4, 4, 1, 3}));
}

// More than a pool lets wait for its callback.
void many_records(const Numbers& /*unused*/) {
    constexpr size_t thread_count = 4, calls = 100'000;
    TestPool pool(64);
    std::atomic<size_t> made{0};
    pool.on_batch = [&](const Records&) {
        while (made < 250'000) std::this_thread::yield();
    };
    pool.enable(hip_api);
    std::array<std::thread, thread_count> threads;
    for (std::thread& thread : threads) {
        thread = std::thread([&] {
            for (size_t call = 0; call < calls; ++call) make_calls(1), ++made;
        });
    }
    for (std::thread& thread : threads) thread.join();
    std::map<uint32_t, std::vector<uint64_t>> ids;
    for (const auto& record : pool.flushed())
        ids[record.thread_id].push_back(record.correlation_id);
    REQUIRE(ids.size() == thread_count);
    for (const auto& [thread, own] : ids) {
        REQUIRE(own.size() == calls);
        REQUIRE(std::adjacent_find(own.begin(), own.end(), std::greater_equal()) == own.end());
    }
    pool.close();
}

// The callback does not return until the program is done, so the program must stop waiting for it.
void stuck_callback(const Numbers& /*unused*/) {
    constexpr size_t calls = 300'000;
    TestPool pool(4096);
    std::promise<void> is_done;
    pool.on_batch = [done = is_done.get_future().share()](const Records&) { done.wait(); };
    pool.enable(hip_api);
    make_calls(calls);
    is_done.set_value();
    REQUIRE(pool.flushed().size() == calls);
    pool.close();
}

void default_pool(const Numbers& /*unused*/) {
    TestPool first, second;
    REQUIRE(roctracer_default_pool_expl(first.handle) == nullptr);
    CHECK(roctracer_enable_domain_activity(hip_api));
    REQUIRE(roctracer_default_pool_expl(second.handle) == first.handle);
    CHECK(roctracer_enable_op_activity(hip_api, HIP_API_ID_hipSetDevice));
    make_calls(2);
    CHECK(hipSetDevice(0));
    CHECK(roctracer_close_pool());
    REQUIRE(roctracer_default_pool() == nullptr && second.received().size() == 1);
    CHECK(hipSetDevice(0));
    REQUIRE(first.flushed().size() == 2);

    const roctracer_properties_t without_callback{};
    CHECK(roctracer_open_pool(&without_callback));
    CHECK(roctracer_enable_domain_activity(hip_api));
    make_calls(5);
    CHECK(roctracer_close_pool());
    REQUIRE(first.flushed().empty());
    first.close();
}

void allocator(const Numbers& /*unused*/) {
    alignas(roctracer_record_t) static char memory[512];
    static std::vector<size_t> sizes;
    static size_t bytes = 0;
    roctracer_properties_t properties{};
    properties.buffer_size = sizeof memory + 10;
    properties.alloc_fun = [](char** buffer, size_t size, void* argument) {
        REQUIRE(*buffer == (size == 0 ? argument : nullptr));
        *buffer = size == 0 ? nullptr : static_cast<char*>(argument);
        sizes.push_back(size);
    };
    properties.buffer_callback_fun = [](const char* begin, const char* end, void*) {
        REQUIRE(begin == memory && end <= memory + sizeof memory && sizes.size() == 2);
        bytes += end - begin;
    };
    REQUIRE(roctracer_open_pool(&properties) == ROCTRACER_STATUS_ERROR_MEMORY_ALLOCATION);
    properties.alloc_arg = memory;
    CHECK(roctracer_open_pool(&properties));
    CHECK(roctracer_enable_domain_activity(hip_api));
    make_calls(20);
    CHECK(roctracer_close_pool());
    REQUIRE(bytes == 20 * sizeof(roctracer_record_t));
    REQUIRE(sizes == (std::vector<size_t>{sizeof memory, sizeof memory, 0}));
}

void reentrant(const Numbers& /*unused*/) {
    TestPool first(2), second(2);
    std::atomic<int> arrived{0};
    const auto flush_both = [&](const Records&) {
        for (++arrived; arrived < 2;) std::this_thread::yield();
        CHECK(roctracer_flush_activity_expl(first.handle));
        CHECK(roctracer_flush_activity_expl(second.handle));
    };
    first.on_batch = second.on_batch = flush_both;
    first.enable(hip_api);
    make_calls(3);
    second.enable(hip_api);
    make_calls(3);
    REQUIRE(first.flushed().size() == 3 && second.flushed().size() == 3);

    std::promise<void> is_closed;
    second.on_batch = [&](const Records&) { second.close(), is_closed.set_value(); };
    make_calls(2);
    is_closed.get_future().wait();
    REQUIRE(roctracer_close_pool_expl(second.handle) == ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT);
    first.close();
    std::_Exit(0);  // the second callback may not have returned yet
}

void forking(const Numbers& /*unused*/) {
    TestPool pool;
    pool.enable(hip_api);
    make_calls(3);
    const pid_t child = fork();
    if (child == 0) {
        make_calls(2);
        const Records records = pool.flushed();
        REQUIRE(records.size() == 2 && records[0].process_id == uint32_t(getpid()));
        REQUIRE(records[0].thread_id == uint32_t(gettid()));
        pool.close();
        std::_Exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    REQUIRE(pool.flushed().size() == 3);
    pool.close();
}

// Exits with its pool open: from the main thread, or with 1 from another.
void left_open(const Numbers& numbers) {
    struct Tally {
        size_t count = 0;
        ~Tally() { std::printf("records %zu\n", count); }
    };
    static Tally tally;
    auto& pool = *new TestPool;
    pool.on_batch = [](const Records& batch) { tally.count += batch.size(); };
    pool.enable(hip_api);
    make_calls(3);
    if (numbers.at(0) == 1) std::thread([] { std::exit(0); }).join();
}

}  // namespace

Scenarios pool_scenarios() {
    return {{"full_pool", full_pool},
            {"many_records", many_records},
            {"stuck_callback", stuck_callback},
            {"default_pool", default_pool},
            {"allocator", allocator},
            {"reentrant", reentrant},
            {"forking", forking},
            {"left_open", left_open}};
}
