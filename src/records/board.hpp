#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "records/counting.hpp"
#include "records/definitions.hpp"

// What a process keeps up to date beside its records, in its stream, so that however it ends the
// collector can tell what is missing.
//
// Whatever is to have a record is first counted as submitted. Then its record is written, or it is
// counted as lost, and last it is counted as closed. Only work that the runtime refuses, or that
// turns out to have no record, is taken back.
namespace warpwave::records {

struct alignas(64) KindCounters {
    std::atomic<std::int64_t> submitted;
    std::atomic<std::int64_t> closed;
    std::array<std::atomic<std::int64_t>, loss_cause_count> lost;
};

// One thread's count of its calls, and those that it is in. It passes to another when that ends.
struct alignas(64) CallPost {
    static constexpr int open_bits = 16;

    struct Open {
        std::uint64_t start_ticks;
        Api api;
        std::uint16_t operation;
    };

    [[gnu::always_inline]] void open(const ApiCall& call) {
        const std::uint16_t depth = open_count(calls);
        if (depth < outermost.size()) outermost[depth] = {call.start_ns, call.api, call.operation};
        add((1 << open_bits) + 1);
    }

    [[gnu::always_inline]] void close() { add(-1); }

    static std::uint16_t open_count(std::uint64_t word) { return static_cast<std::uint16_t>(word); }

    std::uint64_t calls;  // how many have begun, and in the low bits how many are open
    std::atomic<ThreadId> thread;
    std::array<Open, 3> outermost;

  private:
    // It needs no lock, but a signal handler's call must not come between the load and the store.
    [[gnu::always_inline]] void add(std::int64_t amount) {
#ifdef __x86_64__
        asm volatile("addq %1, %0" : "+m"(calls) : "er"(amount) : "memory");
#else
        __atomic_fetch_add(&calls, amount, __ATOMIC_RELEASE);
#endif
    }
};

// A kernel that has no record yet.
struct LaunchPost {
    std::atomic<DispatchId> dispatch;  // none while the post is free
    std::atomic<KernelId> kernel;
    std::atomic<TextId> name;
    std::atomic<std::uint64_t> submitted_ns;
};

struct Board {
    std::array<KindCounters, event_kind_count> kinds;
    std::array<std::atomic<std::int64_t>, tally_count> tallies;
    std::atomic<std::int64_t> lost_definitions;
    std::atomic<std::uint32_t> last_order_obeyed;
    std::atomic<std::uint32_t> ends_in_order;  // its exit handlers have run, or none are due

    std::array<CallPost, 256> call_posts;
    std::array<LaunchPost, 2048> launch_posts;  // by dispatch id; the older of two keeps the post
};

}  // namespace warpwave::records
