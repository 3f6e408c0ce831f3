#include <optional>

#include "backends/cuda/range_batch.hpp"
#include "backends/cuda/sample_windows.hpp"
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
    static bool is_sampled() { return false; }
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
        if (std::ranges::count(names, name) == 0) names.push_back(name);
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

    bool suits(std::string_view letters, std::uint32_t pass_count = 1) const {
        return batch.suits({std::make_shared<Job>(Job{program_of(letters, pass_count)})});
    }

    std::shared_ptr<Job> run(std::shared_ptr<Job> job, bool is_replayed_with_last = false) {
        const CountedRun<Job> counted{.job = job, .is_replayed_with_last = is_replayed_with_last};
        EXPECT_TRUE(batch.suits(counted));
        batch.open_range(counted);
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
    EXPECT_FALSE(counting.suits("ad"));
    EXPECT_FALSE(counting.suits("a", 2));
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
    EXPECT_FALSE(counting.suits("abc", 3));
    EXPECT_FALSE(counting.run(job)->reading);
    EXPECT_THAT(counting.run(job)->reading.value(), ElementsAre(10, 20, 30));
    EXPECT_EQ(counting.hardware->calls, "R[()][()][()]D");

    const auto cut_short = counting.run("abc", 3);
    EXPECT_THAT([&] { counting.batch.decode(); }, throws_error_with("before its last pass"));
    EXPECT_FALSE(cut_short->reading);
}

TEST(RangeBatchTest, JobsThatAreReplayedTogetherShareEachPassAndKeepTheirOrder) {
    Counting counting(2);
    const auto first = counting.run("a", 2);
    const auto second = counting.run(std::make_shared<Job>(Job{program_of("b", 2)}), true);
    EXPECT_FALSE(counting.batch.suits({second}));
    EXPECT_FALSE(counting.run(first)->reading);
    EXPECT_FALSE(counting.batch.suits({first}));
    counting.run(second);
    EXPECT_THAT(first->reading.value(), ElementsAre(10));
    EXPECT_THAT(second->reading.value(), ElementsAre(21));
    EXPECT_EQ(counting.hardware->calls, "R[()()][()()]D");
}

// Sample N is from N + 1 to N + 2 intervals, and has the value 2 to the power of N.
std::vector<counters::Sample> eight_samples() {
    std::vector<counters::Sample> samples(8);
    for (std::uint64_t index = 0; index < samples.size(); ++index) {
        const std::uint64_t start_ns = (index + 1) * SampleWindow::interval_ns;
        samples[index] = {start_ns, start_ns + SampleWindow::interval_ns, {double(1 << index)}};
    }
    return samples;
}

TEST(SampleWindowTest, WindowsAGapApartShareNoSampleAndMissNoneWithinTheMargin) {
    const auto samples = eight_samples();
    const auto taken_by = [&](const SampleWindow& window) {
        return static_cast<int>(window.total(samples).value().front());
    };
    const auto sample_at = [](std::uint64_t time_ns) {
        return 1 << (time_ns / SampleWindow::interval_ns - 1);
    };
    for (std::uint64_t end_ns = 200'000; end_ns <= 400'000; end_ns += 1000) {
        const SampleWindow first{end_ns - 30'000, end_ns};
        const SampleWindow next{end_ns + SampleWindow::gap_ns, end_ns + 300'000};
        EXPECT_EQ(taken_by(first) & taken_by(next), 0) << end_ns;
        EXPECT_NE(taken_by(first) & sample_at(first.start_ns - SampleWindow::margin_ns), 0);
        EXPECT_NE(taken_by(first) & sample_at(end_ns + SampleWindow::margin_ns - 1), 0);
    }
}

TEST(SampleWindowTest, ThereIsNoTotalUnlessSamplesCoverTheWholeWindow) {
    auto samples = eight_samples();
    EXPECT_FALSE((SampleWindow{110'000, 250'000}.total(samples)));
    EXPECT_FALSE((SampleWindow{750'000, 890'000}.total(samples)));
    EXPECT_FALSE((SampleWindow{950'000, 960'000}.total(samples)));
    samples.erase(samples.begin() + 3);
    samples[3].follows_loss = true;
    EXPECT_FALSE((SampleWindow{350'000, 550'000}.total(samples)));
    EXPECT_FALSE((SampleWindow{440'000, 450'000}.total(samples)));
    EXPECT_THAT((SampleWindow{250'000, 350'000}.total(samples).value()), ElementsAre(2 + 4));
}

}  // namespace
}  // namespace warpwave::cuda
