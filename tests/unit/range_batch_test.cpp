#include "backends/cuda/range_batch.hpp"

#include <optional>

#include "unit/support.hpp"

namespace warpwave::cuda {
namespace {

using counters::Program;
using counters::Reading;
using ::testing::ElementsAre;
using testing::throws_error_with;

std::shared_ptr<const Program> program_of(std::string_view letters, std::uint32_t pass_count = 1) {
    auto program = std::make_shared<Program>();
    for (const char letter : letters) program->events.push_back({.name = {letter}});
    auto setup = std::make_unique<counters::Setup>();
    setup->pass_count = pass_count;
    program->setup = std::move(setup);
    return program;
}

struct Job {
    const std::shared_ptr<const Program>& program() const { return wanted; }
    void set_reading(Reading values) { reading = std::move(values); }
    void fail(const std::string& reason) { failure = reason; }

    std::shared_ptr<const Program> wanted;
    std::optional<Reading> reading = std::nullopt;
    std::string failure;
};

// Its three values are 10, 20 and 30 more than the range's index.
struct Hardware final : RangeProfiler {
    void reset() override {
        calls += "R";
        names.clear();
    }
    void start_pass() override { calls += "["; }
    void push(const std::string& name) override {
        calls += "(";
        if (names.empty() || names.back() != name) names.push_back(name);
    }
    void pop() override { calls += ")"; }
    void stop_pass() override { calls += "]"; }
    std::vector<std::string> decode() override {
        calls += "D";
        return names;
    }
    Reading evaluate(std::size_t range) override {
        if (range == unreadable) throw Error("no number");
        const auto index = static_cast<double>(range);
        return {index + 10, index + 20, index + 30};
    }
    void abandon() override {}

    std::string calls;
    std::vector<std::string> names;
    std::optional<std::size_t> unreadable;
};

struct Counting {
    explicit Counting(std::uint32_t pass_count = 1)
        : batch(program_of("abc", pass_count), std::unique_ptr<Hardware>(hardware)) {}

    std::shared_ptr<Job> run(std::shared_ptr<Job> job) {
        EXPECT_TRUE(batch.suits(*job));
        batch.open_range(job);
        batch.close_range();
        return job;
    }
    std::shared_ptr<Job> run(std::string_view letters, std::uint32_t pass_count = 1) {
        return run(std::make_shared<Job>(Job{program_of(letters, pass_count)}));
    }

    Hardware* hardware = new Hardware;
    RangeBatch<Job> batch;
};

TEST(RangeBatchTest, EachJobGetsItsOwnRangeAndOnlyItsOwnCounters) {
    Counting counting;
    const auto first = counting.run("abc");
    const auto second = counting.run("ac");
    EXPECT_FALSE(first->reading);
    counting.batch.decode();
    counting.batch.decode();
    EXPECT_THAT(first->reading.value(), ElementsAre(10, 20, 30));
    EXPECT_THAT(second->reading.value(), ElementsAre(11, 31));
    EXPECT_EQ(counting.hardware->calls, "R[()()]D");
    EXPECT_FALSE(counting.batch.suits({program_of("ad")}));
    EXPECT_FALSE(counting.batch.suits({program_of("a", 2)}));
}

TEST(RangeBatchTest, AFullBatchIsDecodedAndTheNextBeginsAfresh) {
    Counting counting;
    for (int count = 0; count < 99; ++count) EXPECT_FALSE(counting.run("a")->reading);
    EXPECT_THAT(counting.run("a")->reading.value(), ElementsAre(109));
    counting.hardware->calls.clear();
    const auto next = counting.run("b");
    counting.batch.decode();
    EXPECT_THAT(next->reading.value(), ElementsAre(20));
    EXPECT_EQ(counting.hardware->calls, "R[()]D");
}

TEST(RangeBatchTest, NoValueIsGivenUnlessTheRangesAreExactlyThosePushed) {
    using Names = std::vector<std::string>;
    for (const Names& names : {Names{"2"}, Names{"2", "1"}, Names{"1", "2", "3"}}) {
        Counting counting;
        const auto jobs = {counting.run("a"), counting.run("a")};
        counting.hardware->names = names;
        EXPECT_THAT([&] { counting.batch.decode(); }, throws_error_with("exactly one"));
        counting.batch.fail("why");
        for (const auto& job : jobs) {
            EXPECT_FALSE(job->reading);
            EXPECT_EQ(job->failure, "why");
        }
    }
}

TEST(RangeBatchTest, ARangeWithoutValuesFailsOnlyItsOwnJob) {
    Counting counting;
    const auto first = counting.run("a");
    const auto second = counting.run("a");
    counting.hardware->unreadable = 0;
    counting.batch.decode();
    EXPECT_EQ(first->failure, "no number");
    EXPECT_THAT(second->reading.value(), ElementsAre(11));
}

TEST(RangeBatchTest, SeveralPassesBelongToOneJobAndGiveOneReading) {
    Counting counting(3);
    const auto job = counting.run("abc", 3);
    EXPECT_FALSE(counting.batch.suits({program_of("abc", 3)}));
    EXPECT_FALSE(counting.run(job)->reading);
    EXPECT_THAT(counting.run(job)->reading.value(), ElementsAre(10, 20, 30));
    EXPECT_EQ(counting.hardware->calls, "R[()][()][()]D");

    const auto cut_short = counting.run("abc", 3);
    EXPECT_THAT([&] { counting.batch.decode(); }, throws_error_with("before its last pass"));
    EXPECT_FALSE(cut_short->reading);
}

}  // namespace
}  // namespace warpwave::cuda
