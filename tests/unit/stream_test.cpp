#include <fcntl.h>
#include <sys/resource.h>

#include <atomic>
#include <random>
#include <thread>

#include "stream/consumer.hpp"
#include "stream/producer.hpp"
#include "unit/support.hpp"

namespace warpwave::stream {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::uint64_t for_ever_ns = ~std::uint64_t{0};
constexpr Shape tiny{{{4, 64}, {1, 256}}};  // a small chunk holds four numbers

class StreamTest : public ::testing::Test {
  protected:
    static bool write(Writer& writer, std::uint64_t value, std::uint32_t type = 0) {
        return writer.write(type, &value, sizeof value);
    }

    static void drain_each(Consumer& consumer, Lane lane, const auto& accept) {
        consumer.drain(lane, [&](const stream::Run& run) {
            for (std::size_t index = 0; index < run.count; ++index) {
                if (!accept(run.type, {run.record(index), run.size_bytes})) return false;
            }
            return true;
        });
        consumer.release();
    }

    static std::vector<std::uint64_t> drain(Consumer& consumer, Lane lane = Lane::small) {
        std::vector<std::uint64_t> values;
        drain_each(consumer, lane, [&](std::uint32_t /*type*/, std::string_view bytes) {
            if (bytes.size() != sizeof(std::uint64_t)) return false;
            std::memcpy(&values.emplace_back(), bytes.data(), bytes.size());
            return true;
        });
        return values;
    }

    testing::TemporaryFolder folder;
    std::string path = folder / "stream";
};

TEST_F(StreamTest, AnOpenChunkIsReadUpToItsLastRecordAndOnlyOnce) {
    Producer producer(path, {tiny});
    Consumer consumer(path);
    Writer writer(producer, Lane::small);
    write(writer, 1);
    write(writer, 2);
    EXPECT_THAT(drain(consumer), ElementsAre(1, 2));
    EXPECT_THAT(drain(consumer), IsEmpty());
    write(writer, 3);
    EXPECT_THAT(drain(consumer), ElementsAre(3));
}

TEST_F(StreamTest, WritersThatOutrunTheReaderLoseNothingAndKeepTheirOrder) {
    constexpr std::uint32_t writer_count = 4;
    constexpr std::uint64_t records_each = 50'000;
    Producer producer(path, {{{{8, 4096}, {1, 64}}}, for_ever_ns});
    Consumer consumer(path);
    std::vector<std::jthread> threads;
    threads.reserve(writer_count);
    for (std::uint32_t index = 0; index < writer_count; ++index) {
        threads.emplace_back([&producer, index] {
            Writer writer(producer, Lane::small);
            for (std::uint64_t value = 0; value < records_each; ++value)
                write(writer, value, index);
        });
    }
    std::array<std::uint64_t, writer_count> next{};
    std::uint64_t out_of_order = 0;
    for (std::uint64_t total = 0; total < writer_count * records_each;) {
        drain_each(consumer, Lane::small, [&](std::uint32_t index, std::string_view bytes) {
            out_of_order += std::memcmp(bytes.data(), &next.at(index), bytes.size()) != 0;
            ++next.at(index);
            ++total;
            return true;
        });
    }
    EXPECT_EQ(out_of_order, 0);
    EXPECT_THAT(next, ::testing::Each(records_each));
}

TEST_F(StreamTest, AFullStreamRefusesUntilItIsDrainedAndLeavesTheOtherLaneFree) {
    Producer producer(path, {tiny});
    Consumer consumer(path);
    Writer writer(producer, Lane::small);
    Writer other(producer, Lane::large);
    for (std::uint64_t value = 0; value < 16; ++value) ASSERT_TRUE(write(writer, value));
    EXPECT_FALSE(write(writer, 16));
    EXPECT_TRUE(write(other, 99));
    EXPECT_EQ(drain(consumer).size(), 16);
    EXPECT_TRUE(write(writer, 17));
    EXPECT_THAT(drain(consumer), ElementsAre(17));
    EXPECT_THAT(drain(consumer, Lane::large), ElementsAre(99));
}

TEST_F(StreamTest, AWriterStopsWaitingForADeadReaderOnce) {
    int questions = 0;
    Producer producer(path, {tiny, for_ever_ns, [&] { return ++questions < 0; }});
    Writer writer(producer, Lane::small);
    int written = 0;
    for (int attempt = 0; attempt < 100; ++attempt) written += write(writer, 0);
    EXPECT_EQ(written, 16);
    EXPECT_EQ(questions, 1);
}

TEST_F(StreamTest, ARecordLargerThanAChunkIsRefused) {
    Producer producer(path, {tiny, for_ever_ns});
    Writer writer(producer, Lane::small);
    const std::array<char, 57> bytes{};
    EXPECT_FALSE(writer.write(0, bytes.data(), 57));
    EXPECT_TRUE(writer.write(0, bytes.data(), 56));
}

TEST_F(StreamTest, RecordsAndCountersOutliveTheProducer) {
    std::optional<Producer> producer(std::in_place, path, Producer::Options{tiny});
    Consumer consumer(path);
    {
        Writer writer(*producer, Lane::small);
        write(writer, 7);
    }
    producer->board<int>() = 5;
    EXPECT_TRUE(consumer.producer_is_alive());
    producer.reset();
    EXPECT_FALSE(consumer.producer_is_alive());
    EXPECT_THAT(drain(consumer), ElementsAre(7));
    EXPECT_EQ(consumer.board<int>(), 5);
}

TEST_F(StreamTest, ANewReaderGoesOnFromTheLastRelease) {
    Producer producer(path, {tiny});
    Writer writer(producer, Lane::small);
    const auto skip = [](const stream::Run&) { return true; };
    {
        Consumer first(path);
        for (std::uint64_t value = 0; value < 6; ++value) write(writer, value);
        first.drain(Lane::small, skip);
        first.release("six");
        for (std::uint64_t value = 6; value < 10; ++value) write(writer, value);
        first.drain(Lane::small, skip);
    }
    Consumer second(path);
    EXPECT_EQ(second.note(), "six");
    EXPECT_THAT(drain(second), ElementsAre(6, 7, 8, 9));
}

TEST_F(StreamTest, ShrinksToFitTheRoomThatThereIs) {
    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit limited{1 << 20, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limited);
    const Producer producer(path, {{{{256, 64 << 10}, {4, 64 << 10}}}});
    EXPECT_THAT(
        [&] {
            Producer(folder / "huge", {{{{256, 1 << 20}, {1, 64}}}});
        },
        testing::throws_error_with("cannot make room"));
    setrlimit(RLIMIT_FSIZE, &before);
    EXPECT_EQ(producer.shape()[0].chunk_count, 8);
}

TEST_F(StreamTest, AFileThatIsNoStreamIsRefused) {
    File(path, O_WRONLY | O_CREAT).write(std::string(sizeof(Header), 'x'));
    EXPECT_THAT([&] { Consumer{path}; }, testing::throws_error_with("is not a stream"));
}

TEST_F(StreamTest, ScribblingOnTheMappingNeverLeadsTheReaderOutsideIt) {
    Producer producer(path, {tiny});
    Consumer consumer(path);
    const Mapping mapping(File(path, O_RDWR));
    auto& header = *reinterpret_cast<Header*>(mapping.data());
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        ChunkHeader& chunk = header.chunks[0][random() % 4];
        chunk.state = static_cast<ChunkState>(random() % 5);
        chunk.committed_bytes = static_cast<std::uint32_t>(random() >> (random() % 32));
        chunk.sequence = random();
        header.shape[0].chunk_bytes = static_cast<std::uint32_t>(random());
        mapping.data()[sizeof(Header) + random() % 256] = static_cast<char>(random() % 64);
        drain_each(consumer, Lane::small, [](std::uint32_t /*type*/, std::string_view bytes) {
            EXPECT_LE(bytes.size(), 56);
            return true;
        });
    }
    EXPECT_GT(consumer.damaged_bytes(), 0);
}

}  // namespace
}  // namespace warpwave::stream
