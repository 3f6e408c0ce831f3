// The parts of --pmc and --spm that a CPU device cannot show.
#include <numeric>
#include <random>

#include "analysis/merge.hpp"
#include "export/csv.hpp"
#include "export/summary.hpp"
#include "services/command/passes.hpp"
#include "services/command/selection.hpp"
#include "trace/writer.hpp"
#include "unit/fake_source.hpp"
#include "unit/support.hpp"

namespace warpwave::testing {
namespace {

using records::CountedDispatch;
using records::CounterValue;
using records::Counting;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Level = records::Notice::Level;
using Names = std::vector<std::string>;

constexpr AgentId gpu{2};

TEST(NamePatterns, MatchAnywhereUnlessAnchored) {
    EXPECT_TRUE(NamePattern("gemm|conv").is_found_in("void\nmy_conv<float>()"));
    EXPECT_TRUE(NamePattern("^a(?!x)\\w+\\b$").is_found_in("abc"));
    EXPECT_FALSE(NamePattern("^b|b$").is_found_in("abc"));
    EXPECT_FALSE(NamePattern("ABC").is_found_in("abc"));
    EXPECT_THAT([] { NamePattern("(a)\\1"); }, throws_error_with("back-references"));
    EXPECT_THAT([] { NamePattern("(a{999}){999}"); }, throws_error_with("repeats too much"));
    EXPECT_THROW(NamePattern("a)(b"), Error);
}

TEST(Selection, TakesTheLongestNameOnASmallStack) {
    const auto judge = [](void*) -> void* {
        command::Selection selection({.include = "(a|b)*.*c$", .exclude = "(a*)*d"});
        selection.add({KernelId{1}, gpu, "_Z" + std::string(499'997, 'a') + "c"});
        EXPECT_TRUE(selection.next_launch(KernelId{1}, gpu).is_selected);
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, &attributes, judge, nullptr), 0);
    pthread_join(thread, nullptr);
}

TEST(Selection, NumbersLaunchesByNameAndAgent) {
    command::Selection selection({});
    selection.add({KernelId{1}, gpu, "same"});
    selection.add({KernelId{2}, gpu, "same", 64});
    EXPECT_EQ(selection.next_launch(KernelId{1}, gpu).iteration, 1);
    EXPECT_EQ(selection.next_launch(KernelId{2}, gpu).iteration, 2);
    EXPECT_EQ(selection.next_launch(KernelId{2}, AgentId{3}).iteration, 1);
}

// Three events fit a pass, and "wide" has four. No replay can join more than six.
class NarrowSource : public FakeSource {
  public:
    std::unique_ptr<const counters::Setup> compile(std::span<const Event> events,
                                                   Use use) override {
        if (events.size() > 6) throw Refusal(Refusal::Cause::too_many, "out of registers");
        return FakeSource::compile(events, use);
    }
};

command::AgentPasses plan(const std::vector<Names>& groups, Counting counting) {
    static const records::Agent agent = [] {
        records::Agent made{.type = records::AgentType::gpu, .name = "narrow"};
        made.id = runtime::define_agent(made);
        auto* source = new NarrowSource;
        source->natives[Use::dispatch] = {"a", "b", "c", "d", "e", "f", "g"};
        source->texts = {{"test", definitions_yaml({{"wide", "{expression: a + b + c + d}"}})}};
        add_source(made.id, *source);
        return made;
    }();
    records::CounterRequest request;
    for (const Names& names : groups) {
        request.groups.emplace_back();
        for (const std::string& name : names) request.groups.back().push_back({name});
    }
    return command::plan_passes(agent, request, counting);
}

Names passes_of(const command::AgentPasses& passes) {
    Names all;
    for (const auto& config : passes.configs) {
        all.emplace_back();
        for (const Counter* counter : config->counters()) all.back() += counter->name;
    }
    return all;
}

auto is_notice(Level level, const std::string& text) {
    return ::testing::FieldsAre(level, HasSubstr(text));
}

TEST(Passes, AGroupThatDoesNotFitIsAnErrorThatSaysHowToSplitIt) {
    const auto passes = plan({{"a", "b", "c", "d"}}, Counting::dispatches);
    EXPECT_THAT(passes.configs, IsEmpty());
    EXPECT_THAT(
        passes.problems,
        ElementsAre(is_notice(Level::error, "kernel, or split them as --pmc a b c --pmc d")));
    EXPECT_THAT(plan({{"wide"}}, Counting::dispatches).problems,
                ElementsAre(is_notice(Level::error, "add --replay-mode kernel")));
}

TEST(Passes, AReplayTakesAnyGroupAndIsNotUsedWithoutNeed) {
    EXPECT_FALSE(plan({{"a", "b"}, {"a"}}, Counting::replays).needs_replay);
    EXPECT_TRUE(plan({{"wide"}}, Counting::replays).needs_replay);
    const auto passes = plan({{"a", "b", "c", "d", "e", "f", "g"}, {"wide"}}, Counting::replays);
    EXPECT_THAT(passes_of(passes), ElementsAre("abcdef", "g", "wide"));
    EXPECT_THAT(passes.problems, IsEmpty());
}

TEST(Passes, ACounterThatIsForbiddenOrCannotBeSampledIsLeftOutWithTheReason) {
    const auto passes = plan({{"secret", "a"}}, Counting::dispatches);
    EXPECT_THAT(passes_of(passes), ElementsAre("a"));
    EXPECT_THAT(passes.problems, ElementsAre(is_notice(Level::warning, "ask for permission")));
    const auto sampled = plan({{"a"}}, Counting::streams);
    EXPECT_THAT(sampled.configs, IsEmpty());
    EXPECT_THAT(sampled.problems, ElementsAre(is_notice(Level::warning, "a is not collected")));
}

class CounterTraces : public ::testing::Test {
  protected:
    // Launch N has the dispatch id N and `instance_count` values of N.
    analysis::PassTrace write(const std::string& counter, const std::vector<unsigned>& launches,
                              std::uint32_t instance_count = 1, std::size_t lost_values = 0) {
        const std::string path = folder / (counter + ".wwt");
        trace::Writer writer(path);
        writer.define(records::Kernel{KernelId{1}, gpu, "say \"hi\", twice", 513, 24});
        writer.define(records::Counter{CounterId{7}, gpu, counter});
        std::vector<CountedDispatch> dispatches;
        std::vector<CounterValue> values;
        for (const unsigned launch : launches) {
            const records::KernelDispatch kernel{{10, 20}, DispatchId{launch},    KernelId{1},
                                                 gpu,      {5'000'000'000, 2, 3}, {8, 2, 1}};
            dispatches.push_back({kernel, ReadingId{launch}, launch, 0, instance_count});
            for (std::uint32_t instance = 0; instance < instance_count; ++instance) {
                values.push_back({ReadingId{launch}, CounterId{7}, instance, double(launch)});
            }
        }
        values.resize(values.size() - lost_values);
        writer.write_events(CountedDispatch::kind, std::as_bytes(std::span(dispatches)));
        writer.write_events(CounterValue::kind, std::as_bytes(std::span(values)));
        writer.define(records::Ending{});
        writer.close();
        return {++pass_count, path};
    }

    std::string csv_of(const std::string& path, const std::string& name = "counter_collection") {
        exports::write_trace_csv(path, folder / "t");
        return read_small_file(folder / ("t_" + name + ".csv")).value_or("");
    }

    // The totals of each dispatch.
    static std::map<DispatchId, std::vector<double>> totals_in(const std::string& path) {
        std::map<DispatchId, std::vector<double>> totals;
        trace::ReadingJoiner joiner;
        trace::Reader(path).for_each_event([&](const auto& event) {
            if constexpr (trace::PartOfReading<std::decay_t<decltype(event)>>) {
                const auto reading = joiner.add(event);
                if (!reading) return;
                const DispatchId id = std::get<CountedDispatch>(reading->subject).launch.dispatch;
                reading->for_each_total([&](CounterId, double sum) { totals[id].push_back(sum); });
            }
        });
        return totals;
    }

    static std::vector<unsigned> up_to(unsigned count) {
        std::vector<unsigned> launches(count);
        std::iota(launches.begin(), launches.end(), 1);
        return launches;
    }

    TemporaryFolder folder;
    std::string merged = folder / "merged.wwt";
    std::size_t pass_count = 0;
};

TEST_F(CounterTraces, ARowSumsAllInstancesOrIsLeftOut) {
    EXPECT_EQ(csv_of(write("X", {3, 4}, 132, 1).path),
              R"("Correlation_Id","Dispatch_Id","Agent_Id","Queue_Id","Process_Id","Thread_Id",)"
              R"("Grid_Size","Kernel_Id","Kernel_Name","Workgroup_Size","LDS_Block_Size",)"
              R"("Scratch_Size","VGPR_Count","Accum_VGPR_Count","SGPR_Count","Counter_Name",)"
              R"("Counter_Value","Start_Timestamp","End_Timestamp")"
              "\n"
              R"(0,3,"Agent 1",0,0,0,30000000000,1,"say ""hi"", twice",16,1024,0,24,0,0,"X",)"
              "396.000000,10,20\n");
}

TEST_F(CounterTraces, PassesAreMatchedInWhateverOrderTheirResultsCame) {
    std::vector<unsigned> shuffled = up_to(3000);
    std::ranges::shuffle(shuffled, std::mt19937(1));  // NOLINT(cert-msc51-cpp)
    const auto result = analysis::merge_passes(
        {write("X", up_to(3000)), write("Y", shuffled, 3), write("Z", up_to(3000), 2)}, {}, merged);
    EXPECT_THAT(exports::gaps(result), IsEmpty());
    const auto totals = totals_in(merged);
    ASSERT_EQ(totals.size(), 3000);
    for (const auto& [id, sums] : totals) {
        const auto launch = static_cast<double>(number(id));
        ASSERT_THAT(sums, ElementsAre(launch, 3 * launch, 2 * launch));
    }
}

TEST_F(CounterTraces, MergingKeepsToItsWindowAndReportsWhatFindsNoPartner) {
    std::vector<unsigned> late = up_to(1000);
    std::rotate(late.begin(), late.begin() + 1, late.end());
    late.insert(late.begin() + 500, 2000);
    const auto result =
        analysis::merge_passes({write("X", up_to(1000)), write("Y", late)}, {}, merged, 1500);
    EXPECT_THAT(exports::gaps(result), ElementsAre(HasSubstr("differ: 3 of 1002")));
    const auto totals = totals_in(merged);
    EXPECT_THAT(totals.at(DispatchId{1}), ElementsAre(1));
    EXPECT_THAT(totals.at(DispatchId{1000}), ElementsAre(1000, 1000));
}

TEST_F(CounterTraces, ThoseOfFormatVersion1StillOpenWhole) {
    EXPECT_EQ(csv_of(TEST_DATA "/format_1_replay.wwt") +
                  csv_of(TEST_DATA "/format_1_samples.wwt", "spm_counter_collection"),
              read_small_file(TEST_DATA "/format_1_counters.csv"));
    const analysis::Profile profile = analysis::profile_trace(TEST_DATA "/format_1_replay.wwt");
    EXPECT_THAT(exports::summary({.profile = profile}), HasSubstr("none lost.\nNote: "));
    const records::Counter& counter = profile.catalog.counters.begin()->second;
    EXPECT_THAT(counter.description, HasSubstr("worker thread"));
    EXPECT_THAT(counter.dimensions, ElementsAre(::testing::FieldsAre(7, 2)));
}

}  // namespace
}  // namespace warpwave::testing
