#include <gmock/gmock.h>

#include <random>

#include "records/thread_trace_writer.hpp"

namespace warpwave::records::thread_trace {
namespace {

using Log = std::vector<std::string>;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::string text_of(const Triple& triple) {
    return " " + std::to_string(triple[0]) + "," + std::to_string(triple[1]) + "," +
           std::to_string(triple[2]);
}

std::string text_of(const Access& access) {
    return text_of({number(access.operation), number(access.space), access.size_bytes}) + " at " +
           std::to_string(access.address);
}

struct Logger final : Visitor {
    void on_launch(const Launch& launch) override {
        log.push_back("launch " + std::string(launch.kernel) +
                      text_of({number(launch.dispatch), number(launch.object), 0}) +
                      text_of(launch.grid) + text_of(launch.group) + text_of(launch.grid_offset));
    }
    void on_work_item(const WorkItem& item) override {
        log.push_back("item" + text_of(item.global_id) + text_of(item.local_id) +
                      text_of(item.group_id));
    }
    void on_instruction(const Instruction& each) override {
        log.push_back(std::string(each.text) + " " + std::string(each.function) + " " +
                      std::string(each.file) +
                      text_of({each.offset, number(each.kind), each.line}));
    }
    void on_access(const Access& access) override { log.push_back("access" + text_of(access)); }
    void on_barrier() override { log.emplace_back("barrier"); }
    void on_finish() override { log.emplace_back("finish"); }
    void on_group_access(const Access& access) override { log.push_back("copy" + text_of(access)); }
    void on_launch_end() override { log.emplace_back("end"); }
    void on_loss() override { log.emplace_back("loss"); }

    Log log;
};

Log log_of(std::string_view bytes) {
    Logger logger;
    if (!read(bytes, logger)) return {"unknown"};
    return logger.log;
}

// Makes up a run, and tells the writer and a logger the same.
class Simulation {
  public:
    Simulation(unsigned seed, std::size_t most_bytes) : random_(seed) {
        launch_ = {DispatchId{any()},
                   CodeObjectId{any()},
                   "kernel",
                   {1 + below(5), 1 + below(3), 1 + below(2)},
                   {1 + below(3), 1 + below(2), 1 + below(2)},
                   {below(9), any(), 0}};
        Writer writer(launch_, most_bytes);
        logger_.on_launch(launch_);
        for (std::uint64_t stretch = below(25); stretch > 0; --stretch) run_stretch(writer);
        logger_.on_launch_end();
        bytes = std::move(writer).finish();
        log = logger_.log;
    }

    std::string bytes;
    Log log;

  private:
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
    std::uint64_t any() { return random_() >> below(64); }

    void run_stretch(Writer& writer) {
        WorkItem item;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const std::uint64_t place = below(launch_.grid[axis]);
            item.global_id[axis] = place + launch_.grid_offset[axis];
            item.group_id[axis] = place / launch_.group[axis];
            item.local_id[axis] = place % launch_.group[axis];
        }
        writer.switch_to(item.group_id, item.local_id);
        logger_.on_work_item(item);
        const bool is_plain = below(8) == 0;  // for long runs
        for (std::uint64_t left = 1 + below(is_plain ? 200 : 15); left > 0; --left) {
            offset_ = !is_plain && below(6) == 0 ? below(12) : (offset_ + 1) % 12;
            run_instruction(writer);
            for (std::uint64_t count = is_plain ? 0 : offset_ % 4; count > 0; --count) {
                const Access access = next_access(count);
                writer.add_access(access);
                logger_.on_access(access);
            }
        }
        const bool waits = below(2) == 0;
        waits ? writer.add_barrier() : writer.add_finish();
        waits ? logger_.on_barrier() : logger_.on_finish();
        for (std::uint64_t count = waits ? below(5) : 0; count > 0; --count) {
            const Access access = next_access(count % 2);
            writer.add_group_access(access);
            logger_.on_group_access(access);
        }
    }

    void run_instruction(Writer& writer) {
        const std::string text = "op" + std::to_string(offset_);
        const Instruction instruction{offset_ * offset_,
                                      static_cast<Class>(offset_ % 6),
                                      static_cast<std::uint32_t>(offset_ << 28),
                                      text,
                                      offset_ % 3 == 0 ? "" : "function",
                                      offset_ < 6 ? "input.cl" : ""};
        writer.has_run(instruction.offset) ? writer.add_instruction(instruction.offset)
                                           : writer.add_instruction(instruction);
        logger_.on_instruction(instruction);
    }

    Access next_access(std::uint64_t ordinal) {
        Access& access = accesses_[offset_][ordinal];
        access.address += below(8) == 0 ? 0 - any() : 4;
        if (below(12) != 0) return access;
        access = {static_cast<Operation>(below(3)), static_cast<Space>(below(4)), any(), any()};
        return access;
    }

    std::mt19937_64 random_;
    Launch launch_;
    Logger logger_;
    std::uint64_t offset_ = 0;
    std::array<std::array<Access, 4>, 12> accesses_{};
};

Log joined(Log first, const Log& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

TEST(ThreadTrace, GivesBackWhatWasWrittenAlsoWhenJoined) {
    for (unsigned seed = 0; seed < 50; ++seed) {
        const Simulation first(seed, unlimited);
        const Simulation second(seed + 1000, unlimited);
        ASSERT_EQ(log_of(first.bytes + second.bytes), joined(first.log, second.log)) << seed;
    }
}

TEST(ThreadTrace, CutAtAnyByteGivesItsBeginningAndSaysSo) {
    for (unsigned seed : {1, 2}) {
        const Simulation whole(seed, unlimited);
        std::size_t longest = 0;
        for (std::size_t size = 1; size < whole.bytes.size(); ++size) {
            const std::string part = whole.bytes.substr(0, size);
            Log log = log_of(part);
            ASSERT_EQ(log.back(), "loss");
            log.resize(log.size() - std::min<std::size_t>(log.size(), 2));
            ASSERT_GE(log.size(), std::exchange(longest, log.size()));
            ASSERT_LT(log.size(), whole.log.size());
            ASSERT_TRUE(std::equal(log.begin(), log.end(), whole.log.begin())) << seed << size;
        }
        EXPECT_EQ(longest, whole.log.size() - 1);
    }
}

TEST(ThreadTrace, ACutOneDoesNotSpoilItsNeighbours) {
    const Simulation whole(1, unlimited);
    for (std::size_t size = 1; size < whole.bytes.size(); size += size < 20 ? 1 : 37) {
        const std::string part = whole.bytes.substr(0, size);
        ASSERT_EQ(log_of(whole.bytes + part + whole.bytes),
                  joined(joined(whole.log, log_of(part)), whole.log));
    }
}

TEST(ThreadTrace, AFullWriterGivesExactlyItsLimit) {
    const Simulation whole(2, unlimited);
    const std::size_t size = whole.bytes.size();
    for (const std::size_t limit : {1UL, 30UL, size / 2, size - 9, size - 1, size, size + 1}) {
        EXPECT_EQ(Simulation(2, limit).bytes, whole.bytes.substr(0, limit));
    }
}

TEST(ThreadTrace, DamageIsAlwaysReported) {
    std::mt19937 random(7);
    for (unsigned seed = 0; seed < 150; ++seed) {
        std::string bytes = Simulation(seed, unlimited).bytes;
        const std::size_t place = random() % bytes.size();
        bytes[place] = static_cast<char>(bytes[place] ^ (1 + random() % 255));
        const Log log = log_of(bytes);
        ASSERT_EQ(log.back(), place <= start_mark.size() ? "unknown" : "loss");
        if (place < bytes.size() - end_mark.size()) {
            ASSERT_EQ(log.size(), 1U);
        }

        // Without its end there is no checksum, and only the parser's own checks are left.
        bytes.resize(bytes.size() - end_mark.size());
        for (int count = 0; count < 3; ++count) {
            bytes[9 + random() % (bytes.size() - 9)] = static_cast<char>(random());
        }
        const Log garbled = log_of(bytes);
        ASSERT_EQ(garbled.back(), log.back());
        ASSERT_LE(garbled.size(), (longest_run + 1) * bytes.size());
    }
}

TEST(ThreadTrace, NothingIsAnEmptyTrace) { EXPECT_EQ(log_of(""), Log{}); }

// Files of it have been kept.
TEST(ThreadTrace, Version1KeepsItsMeaning) {
    using namespace std::string_literals;
    const std::string bytes =
        "\xffWWTRACE\x01\x07\x02\x04\x01\x01\x02\x01\x01\x0a\0\0k\0"
        "\x80\x05\x03\x09\x03ld\0f\0x.cl\0\x82\0\x01\x04\x08\x85"
        "\x81\0\x83\x08\x84\x87\x82\x01\x03\x02\x04\x86\x02\x41\x85\x88"s;
    const std::string load = "ld f x.cl 5,3,9";
    EXPECT_THAT(log_of(bytes),
                ::testing::ElementsAre(
                    "launch k 7,2,0 4,1,1 2,1,1 10,0,0", "item 10,0,0 0,0,0 0,0,0", load,
                    "access 0,1,4 at 4", "finish", "item 11,0,0 1,0,0 0,0,0", load,
                    "access 0,1,4 at 8", "barrier", "copy 1,3,2 at 2", "item 13,0,0 1,0,0 1,0,0",
                    load, "access 0,1,4 at 12", "finish", "end", "loss"));
}

}  // namespace
}  // namespace warpwave::records::thread_trace
