// When buffers deliver, what they drop, and in which order.
#include <unistd.h>

#include <algorithm>
#include <latch>
#include <map>

#include "tool_api/workload.hpp"

namespace {

constexpr auto discard = ROCPROFILER_BUFFER_POLICY_DISCARD;
constexpr size_t record_bytes = sizeof(warpwave_buffer_tracing_api_record_t);

// A size of 1 is rounded up to a page.
const size_t records_in_page = getpagesize() / record_bytes;

// Keeps a buffer's first delivery from returning.
class Blockage {
  public:
    Action hook() {
        return [this] {
            if (has_begun_.exchange(true)) return;
            has_begun_.notify_all();
            lifted_.wait();
        };
    }
    void wait_until_blocked() const { has_begun_.wait(false); }
    void lift() { lifted_.count_down(); }

  private:
    std::atomic<bool> has_begun_{false};
    std::latch lifted_{1};
};

TEST(Buffers, DeliveryStartsAtTheWatermarkAndNoSooner) {
    Listener listener;
    Listener fence;  // on the same callback thread, so its flush follows any delivery begun before
    const Tool tool([&] {
        listener.buffer({.watermark_bytes = 10 * record_bytes}).records(call_records).start();
        fence.records(call_records).start();
    });
    for (size_t round = 0; round < 3; ++round) {
        on_threads(3, [](int) { ping(3); });
        fence.flush();
        EXPECT_EQ(listener.count(), 10 * round);
        ping();
        listener.wait_for(ping_record, 10 * (round + 1));
    }
    EXPECT_EQ(listener.batch_sizes(), (Values{10, 10, 10}));
}

TEST(Buffers, AWatermarkOfZeroDeliversEachRecordUnasked) {
    Listener listener;
    const Tool tool([&] { listener.buffer({.watermark_bytes = 0}).records(call_records).start(); });
    for (size_t count = 1; count <= 100; ++count) {
        ping();
        listener.wait_for(ping_record, count);
    }
    EXPECT_EQ(listener.batch_sizes(), Values(100, 1));
}

TEST(Buffers, AFlushDeliversEarlierRecordsOnAnotherThreadAndNeverAnEmptyBatch) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); });
    listener.flush();
    ping(5);
    listener.flush();
    listener.flush();
    EXPECT_EQ(listener.batch_sizes(), Values{5});
    EXPECT_NE(listener.events().at(0).heard_on, this_thread());
}

TEST(Buffers, EachOfManyFlushingThreadsGetsItsOwnRecordsDelivered) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); });
    on_threads(4, [&](int) {
        for (long round = 1; round <= 50; ++round) {
            ping();
            listener.flush();
            const Values threads = values(listener.events(), &Event::thread);
            ASSERT_EQ(std::count(threads.begin(), threads.end(), this_thread()), round);
        }
    });
}

TEST(Buffers, ATinyLosslessBufferLosesNothingOfManyThreads) {
    constexpr size_t calls_per_thread = 5000;
    Listener listener;
    const Tool tool([&] { listener.buffer({.size_bytes = 1}).records(call_records).start(); });
    on_threads(6, [](int) { ping(calls_per_thread); });
    listener.flush();

    std::map<uint64_t, Values> ids_by_thread;
    for (const Event& event : listener.events()) ids_by_thread[event.thread].push_back(event.id);
    EXPECT_EQ(ids_by_thread.size(), 6U);
    for (const auto& [thread, ids] : ids_by_thread) {
        EXPECT_EQ(ids.size(), calls_per_thread);
        EXPECT_TRUE(std::adjacent_find(ids.begin(), ids.end(), std::greater_equal()) == ids.end());
    }
    EXPECT_LE(sorted(listener.batch_sizes()).back(), records_in_page);
    EXPECT_EQ(listener.drop_count(), 0U);
}

TEST(Buffers, ALosslessBufferOfNoSizeStillDelivers) {
    Listener listener;
    const Tool tool([&] { listener.buffer({.size_bytes = 0}).records(call_records).start(); });
    ping(200);
    listener.flush();
    EXPECT_EQ(listener.count(), 200U);
}

TEST(Buffers, DiscardKeepsTheOldestRecordsAndCountsTheRestCumulatively) {
    Listener listener;
    const Tool tool([&] {
        listener.buffer({.size_bytes = 1, .policy = discard}).records(call_records).start();
    });
    ping(records_in_page + 7);
    listener.flush();
    EXPECT_EQ(values(listener.events(), &Event::id), from_one_to(records_in_page));
    for (size_t round = 2; round <= 4; ++round) {
        ping(records_in_page + 7);
        listener.flush();
        EXPECT_EQ(listener.count(), round * records_in_page);
        EXPECT_EQ(listener.drop_count(), round * 7);
    }
}

TEST(Buffers, TheCapacityIsExactWithManyThreads) {
    Listener listener;
    const size_t capacity = 16 * records_in_page;
    const Tool tool([&] {
        listener.buffer({.size_bytes = capacity * record_bytes, .policy = discard});
        listener.records(call_records).start();
    });
    on_threads(8, [&](int) { ping(capacity); });
    listener.flush();
    EXPECT_EQ(listener.count(), capacity);
    EXPECT_EQ(listener.drop_count(), 7 * capacity);
}

TEST(Buffers, DeliveredAndDroppedAddUpWhileDeliveriesRace) {
    Listener listener;
    const Tool tool([&] {
        listener.buffer({1, 8 * record_bytes, discard}).records(call_records).start();
    });
    on_threads(4, [](int) { ping(20'000); });
    listener.flush();
    ping();  // brings the last count
    listener.flush();
    EXPECT_EQ(listener.count() + listener.drop_count(), 80'001U);
}

TEST(Buffers, RecordsKeepTheirOrderAcrossThreads) {
    constexpr uint64_t total = 2000;
    Listener listener;
    const Tool tool([&] {
        listener.buffer({.watermark_bytes = 300 * record_bytes}).records(call_records).start();
    });
    std::atomic<uint64_t> turn{1};
    on_threads(4, [&](int index) {
        for (uint64_t mine = index + 1; mine <= total; mine += 4) {
            for (uint64_t seen = turn; seen != mine; seen = turn) turn.wait(seen);
            listener.push(mine);
            ping();
            ++turn;
            turn.notify_all();
        }
    });
    listener.flush();
    EXPECT_EQ(values(listener.events(), &Event::external), from_one_to(total));
}

TEST(Buffers, ASlowCallbackDoesNotStallProducersWhileThereIsRoom) {
    Listener listener;
    Blockage blockage;
    const Tool tool([&] {
        listener.buffer({1, 0}, blockage.hook()).records(call_records).start();
    });
    ping();
    blockage.wait_until_blocked();
    ping(records_in_page - 1);
    EXPECT_EQ(listener.count(), 1U);
    blockage.lift();
    listener.wait_for(ping_record, records_in_page);
}

TEST(Buffers, RecordsBeingDeliveredCountAgainstTheCapacityBeyond32KiB) {
    constexpr size_t size_bytes = 64 << 10;
    constexpr size_t records = size_bytes / record_bytes;
    Listener listener;
    Blockage blockage;
    const Tool tool([&] {
        listener.buffer({size_bytes, size_bytes, discard}, blockage.hook());
        listener.records(call_records).start();
    });
    ping(records);
    blockage.wait_until_blocked();
    ping(records);
    blockage.lift();
    listener.flush();
    EXPECT_EQ(listener.count(), records + records / 2);
    EXPECT_EQ(listener.drop_count(), records / 2);
}

TEST(Buffers, AreBusyForTheirOwnCallback) {
    Listener listener;
    const auto meddle = [&] {
        EXPECT_ERROR(rocprofiler_flush_buffer(listener.buffer_id()), BUFFER_BUSY);
        EXPECT_ERROR(rocprofiler_destroy_buffer(listener.buffer_id()), BUFFER_BUSY);
    };
    const Tool tool([&] { listener.buffer({}, meddle).records(call_records).start(); });
    ping();
    listener.flush();
    EXPECT_EQ(listener.count(), 1U);
}

TEST(Buffers, OneCallbackCanFlushAnotherBufferOfItsThread) {
    Listener outer;
    Listener inner;
    size_t delivered = 0;
    const auto flush_inner = [&] {
        inner.flush();
        delivered = inner.count();
    };
    const Tool tool([&] {
        outer.buffer({}, flush_inner).records(call_records).start();
        inner.records(call_records).start();
    });
    ping(3);
    outer.flush();
    EXPECT_EQ(delivered, 3U);
}

TEST(Buffers, ACallbackCanTraceMoreThanItsLosslessBufferHolds) {
    Listener listener;
    std::atomic<bool> has_traced{false};
    const auto trace_once = [&] {
        if (!has_traced.exchange(true)) ping(3 * records_in_page);
    };
    const Tool tool(
        [&] { listener.buffer({.size_bytes = 1}, trace_once).records(call_records).start(); });
    ping();
    listener.flush();
    listener.flush();
    EXPECT_EQ(listener.count(), 1 + 3 * records_in_page);
    EXPECT_EQ(listener.drop_count(), 0U);
}

TEST(Buffers, CannotBeDestroyedDuringADelivery) {
    Listener listener;
    Blockage blockage;
    const Tool tool([&] {
        listener.buffer({1, 0}, blockage.hook()).records(call_records).start();
    });
    ping();
    blockage.wait_until_blocked();
    EXPECT_ERROR(rocprofiler_destroy_buffer(listener.buffer_id()), BUFFER_BUSY);
    blockage.lift();
    listener.flush();
    EXPECT_OK(rocprofiler_destroy_buffer(listener.buffer_id()));
}

TEST(Buffers, ADestroyedBufferDeliversNothingAndHoldsNobodyUp) {
    Listener listener;
    const Tool tool(
        [&] { listener.buffer({.size_bytes = 1}).records(call_records).records(kernel_records); });
    const Workload work;
    listener.start();
    const Gate gate = work.launch_held();
    EXPECT_OK(rocprofiler_destroy_buffer(listener.buffer_id()));
    gate.open();
    work.finish();
    ping(2 * records_in_page);
    tool.finalize();
    EXPECT_EQ(listener.count(), 0U);
}

TEST(Buffers, ABufferOfAnotherContextIsFilledToo) {
    Listener owner;
    Listener borrower;
    const Tool tool([&] {
        EXPECT_OK(rocprofiler_configure_buffer_tracing_service(
            borrower.context(), call_records, nullptr, 0, owner.buffer().buffer_id()));
        borrower.start();
    });
    ping(2);
    owner.flush();
    EXPECT_EQ(owner.count(ping_record), 2U);
}

}  // namespace
