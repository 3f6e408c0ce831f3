// Definition files, the counters of an agent, configs and programs.
#include <sys/wait.h>

#include <fstream>
#include <thread>

#include "base/process.hpp"
#include "base/yaml.hpp"
#include "services/catalogue/definition_check.hpp"
#include "unit/fake_source.hpp"
#include "unit/support.hpp"

namespace warpwave::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> names_of(const FakeSource& source, Use use) {
    std::vector<std::string> names;
    for (const Counter* counter : counters_of(source.agent, use)) names.push_back(counter->name);
    return names;
}

void check(const std::string& yaml) { check_without_agent(read_definitions({"my.yaml", yaml})); }

class Catalogue : public ::testing::Test {
  protected:
    ~Catalogue() override { unsetenv("ROCPROFILER_METRICS_PATH"); }

    void give_vendors(const std::vector<std::array<std::string, 2>>& counters) {
        source.texts.push_back({"vendor.yaml", definitions_yaml(counters), true});
    }

    void give_users(const std::string& yaml) {
        std::ofstream(folder / "counter_defs.yaml") << yaml;
        set_environment_variable("ROCPROFILER_METRICS_PATH", folder.path());
    }

    std::string first_warnings() const {
        ::testing::internal::CaptureStderr();
        source.named("row");
        return ::testing::internal::GetCapturedStderr();
    }

    FakeSource& source = FakeSource::make();
    const std::string ours = "architectures: [" + source.architecture + "], ";
    TemporaryFolder folder;
};

TEST_F(Catalogue, ListsForEachUseWhatItsEventsServe) {
    give_vendors({{"BLOCK", "{block: SQ, event: 4}"},
                  {"BOTH", "{expression: row}"},
                  {"FOREIGN", "{architectures: [other], expression: row}"},
                  {"MIXED", "{expression: one.sum + power}"},
                  {"UNLISTED", "{expression: one.avg}"}});
    EXPECT_THAT(names_of(source, Use::dispatch),
                ElementsAre("BLOCK", "BOTH", "UNLISTED", "cu_count", "grid", "one.sum", "row"));
    EXPECT_THAT(names_of(source, Use::device),
                ElementsAre("BLOCK", "BOTH", "cu_count", "power", "row"));
    EXPECT_THAT(names_of(source, Use::stream), ElementsAre());
}

TEST_F(Catalogue, SaysWhyThereIsNoCounter) {
    EXPECT_REFUSED(source.named("ROW"), unknown_counter, "no counter 'ROW'; did you mean 'row'?");
    EXPECT_REFUSED(source.named("wave_front_size"), unknown_counter, "warpwave list");
    EXPECT_REFUSED(source.named("secret"), forbidden, "ask for permission");
    EXPECT_REFUSED(source.derive("secret * 2"), forbidden, "ask for permission");
    EXPECT_REFUSED(counters_of(AgentId::host, Use::dispatch), no_counters,
                   "NVIDIA GPUs through CUDA");
    EXPECT_REFUSED(counter_named(AgentId{9999}, "row"), unknown_agent, "9999");
}

TEST_F(Catalogue, AsksAgainOnceTheRuntimeHasStarted) {
    source.is_started = false;
    EXPECT_REFUSED(counters_of(source.agent, Use::dispatch), runtime_not_started, "not yet");
    source.is_started = true;
    EXPECT_THAT(names_of(source, Use::dispatch), ElementsAre("cu_count", "grid", "one.sum", "row"));
}

TEST_F(Catalogue, SharesAnIdOnlyWithinAnArchitectureAndAShape) {
    FakeSource& larger = FakeSource::make({.name = source.architecture, .compute_units = 132});
    larger.shapes["row"] = {{Axis::instance, 132}};
    const Counter& created = source.derive("cu_count * reduce(row, max)");
    EXPECT_EQ(&larger.named("grid"), &source.named("grid"));
    EXPECT_EQ(&larger.named(created.name), find_counter(created.id));
    EXPECT_THAT(larger.evaluate(created, {{"row", Reading(132, 2)}}), ElementsAre(264));
    EXPECT_REFUSED(Config(larger.agent, {&source.named("row")}), not_on_agent, "'row'");
    EXPECT_REFUSED(Config(FakeSource::make().agent, {&source.named("grid")}), not_on_agent,
                   "'grid'");

    const Instance last = decode_instance(instance_id(larger.named("row"), 131));
    EXPECT_EQ(position_along(Axis::instance, find_counter(last.counter_id)->shape, last.index),
              131U);
}

TEST_F(Catalogue, CreatesACounterOnlyUnderAFreeAndValidName) {
    const auto create = [&](const char* name, const char* expression) {
        create_counter(source.agent, name, expression, "");
    };
    EXPECT_REFUSED(create("mine", "mine + 1"), bad_definition, "no counter 'mine'");
    EXPECT_REFUSED(create("my counter", "1"), bad_definition, "cannot name a counter");
    create("mine", "1");
    for (const char* name : {"mine", "row", "cu_count", "one.avg"}) {
        EXPECT_REFUSED(create(name, "1"), name_taken, name);
    }
}

TEST_F(Catalogue, KeepsAVendorsBrokenDefinitionsFromTheRest) {
    give_vendors({{"A", "{expression: B}"},
                  {"B", "{expression: A}"},
                  {"GOOD", "{expression: absent}, {expression: 2 * row}"},
                  {"NUMBER", "{block: SQ, event: many}"},
                  {"SYNTAX", "{expression: 1 +}"},
                  {"USES", "{expression: 1 + SYNTAX}"}});
    EXPECT_EQ(first_warnings(), "");
    EXPECT_THAT(names_of(source, Use::device), ElementsAre("GOOD", "cu_count", "power", "row"));
    EXPECT_EQ(source.named("GOOD").expression, "2 * row");
    EXPECT_REFUSED(source.named("A"), bad_definition, "A -> B -> A");
    EXPECT_REFUSED(source.named("NUMBER"), bad_definition, "(vendor.yaml:6): the event 'many'");
    EXPECT_REFUSED(source.named("USES"), bad_definition,
                   "'SYNTAX' (vendor.yaml:7): at character 4");
}

TEST_F(Catalogue, TriesEachAlternativeOnceAndNoChainWithoutEnd) {
    std::vector<std::array<std::string, 2>> counters;
    for (int index = 0; index < 5000; ++index) {
        const std::string way = "{expression: C" + std::to_string(index + 1) + "},";
        counters.push_back({"C" + std::to_string(index), std::string(way).append(way).append(way)});
    }
    give_vendors(counters);
    EXPECT_REFUSED(source.named("C4970"), bad_definition, "no counter 'C5000'");
    EXPECT_REFUSED(source.named("C0"), bad_definition, "more than 32 deep");
}

TEST_F(Catalogue, LetsAUsersFileReplaceOnlyTheVendors) {
    give_vendors({{"VENDORS", "{expression: row}"}});
    source.texts.push_back({"ours", definitions_yaml({{"PORTABLE", "{expression: MINE}"}})});
    give_users(definitions_yaml({{"MINE", "{expression: 1}, {" + ours + "expression: power}"}}));
    EXPECT_THAT(names_of(source, Use::device),
                ElementsAre("MINE", "PORTABLE", "cu_count", "power", "row"));
    EXPECT_EQ(source.named("MINE").expression, "power");
}

TEST_F(Catalogue, WarnsOfAUsersBrokenDefinitions) {
    source.has_blocks = false;
    source.texts.push_back({"ours", definitions_yaml({{"SHAPE", "{expression: 1}"}})});
    give_users(definitions_yaml({{"NAME", "{expression: rows}"},
                                 {"SHAPE", "{expression: row + grid}"},
                                 {"BLOCK", "{block: SQ, event: 1}"}}));
    const std::string warnings = first_warnings();
    EXPECT_THAT(warnings, HasSubstr("counter_defs.yaml:3): at character 1: "));
    EXPECT_THAT(warnings, HasSubstr("counter_defs.yaml:4): at character 5: "));
    EXPECT_THAT(warnings, HasSubstr("has no blocks and events"));
    EXPECT_REFUSED(source.named("SHAPE"), bad_shape, "reduce or select");
}

TEST_F(Catalogue, SaysThatAUsersFileIsMissing) {
    set_environment_variable("ROCPROFILER_METRICS_PATH", folder.path());
    EXPECT_THAT(first_warnings(), HasSubstr("counter_defs.yaml': No such file"));
    EXPECT_REFUSED(source.named("MINE"), unknown_counter, "ROCPROFILER_METRICS_PATH");
}

TEST_F(Catalogue, ReadsFilesAsPeopleSaveThem) {
    const std::string yaml =
        "---\r\n\r\nROCprofiler-SDK:\r\n  Counters:  # mine\r\n  - Name: 'MINE '\r\n"
        "    description: &text Twice.\r\n    from_a_later_schema: *text\r\n    definitions:\r\n"
        "      expression: |\r\n        2 * row\r\n      architectures: " +
        source.architecture;
    std::string utf16 = "\xff\xfe";
    for (const char each : yaml) utf16 += {each, '\0'};
    for (const std::string& saved : {"\xef\xbb\xbf" + yaml, utf16}) {
        give_users(saved);
        const Counter& mine = FakeSource::make({.name = source.architecture}).named("MINE");
        EXPECT_EQ(mine.description + mine.expression, "Twice.2 * row");
    }
}

TEST(DefinitionTexts, AreRefusedWithTheLineAndTheCause) {
    std::string laughs = "a0: &a0 [x]\n";
    for (int level = 1; level < 25; ++level) {
        const std::string name = "a" + std::to_string(level);
        const std::string before = "*a" + std::to_string(level - 1);
        laughs.append(name).append(": &").append(name).append(" [");
        laughs.append(before).append(", ").append(before).append("]\n");
    }
    const auto one = [](const char* ways) { return definitions_yaml({{"A", ways}}); };
    const std::pair<std::string, const char*> cases[] = {
        {"", "my.yaml:1: expected keys such as 'rocprofiler-sdk'"},
        {"counters: []", "my.yaml:1: 'rocprofiler-sdk' is missing"},
        {"a:\n\tb: 1", "my.yaml:2: not YAML"},
        {"a:\n\tb: 1", "indent with spaces"},
        {"a: 1\nb: caf\xe9!\n", "my.yaml:2: invalid"},
        {"a: 1\na: 2", "my.yaml:2: 'a' is given twice"},
        {"a: 1\n---\nb: 2", "my.yaml:3: a second document"},
        {"a: &a [*a]", "has no anchor"},
        {"rocprofiler-sdk:\n  counters-schema-version: 2",
         "my.yaml:2: only counters-schema-version 1"},
        {std::string(100'000, '['), "nested more than 32 deep"},
        {std::string(max_yaml_bytes + 1, ' '), "larger than 4 MiB"},
        {laughs, "too many values"},
        {one(""), "(my.yaml:3): a counter needs from 1 to 64 definitions"},
        {one("{architecture: [x], expression: 1}"), "did you mean 'architectures'?"},
        {one("{expression: 1, block: SQ}"), "either an expression, or a block and an event"},
        {one("{block: SQ}"), "'event' is missing"},
        {one("{block: '', event: 1}"), "the block has no name"},
        {one("{block: SQ, event: -1}"), "no whole number"},
        {one("{architectures: [x], expression: 1 +}"), "'A' (my.yaml:3): at character 4"},
        {one("{architectures: x, expression: 1}, {architectures: x, expression: 2}"),
         "already defines"},
        {definitions_yaml({{"A", "{architectures: x, expression: B}"}, {"B", "{expression: A}"}}),
         "(my.yaml:3): it refers to itself: A -> B -> A"},
        {definitions_yaml({{"my-counter", "{expression: 1}"}}), "cannot name a counter"}};
    for (const auto& each : cases) EXPECT_REFUSED(check(each.first), bad_definition, each.second);
    check(definitions_yaml(
        {{"A", "{architectures: x, expression: B}"}, {"B", "{architectures: y, expression: A}"}}));
}

TEST_F(Catalogue, GivesAConfigsValuesInItsOrderFromAnyProgramThatHasItsEvents) {
    const Counter& row = source.named("row");
    const Counter& sum = source.derive("reduce(row, sum)");
    const Config config(source.agent, {&sum, &row, &sum, &source.named("cu_count")});
    EXPECT_THAT(config.events(), ElementsAre(Event{"row", "UNIT"}));
    const auto wider =
        program_for(source.agent, {{"row", "UNIT"}, {"one.sum", "UNIT"}}, Use::dispatch);
    std::vector<std::string> values;
    for (const auto& [counter, instance, value] : config.evaluate(*wider, {9, 1, 2, 4})) {
        values.push_back(counter->name + std::to_string(instance) + "=" +
                         std::to_string(int(value)));
    }
    EXPECT_THAT(values, ElementsAre("derived10=7", "row0=1", "row1=2", "row2=4", "cu_count0=6"));
    EXPECT_REFUSED(config.evaluate(*wider, {9, 1}), failed, "no values for 'row'");
    const auto empty = program_for(source.agent, {}, Use::dispatch);
    EXPECT_EQ(empty->setup, nullptr);
    EXPECT_REFUSED(config.evaluate(*empty, {}), failed, "no values for 'row'");
}

TEST_F(Catalogue, MakesAnAccumulatedLevelAnEventOfItsOwn) {
    give_vendors({{"LEVEL", "{block: SQ, event: 0x10}"}});
    const Counter& mean =
        source.derive("accumulate(LEVEL, HIGH_RES) / LEVEL + accumulate(LEVEL, NONE)");
    EXPECT_THAT(Config(source.agent, {&mean}).events(),
                ElementsAre(Event{"LEVEL", "SQ", 16},
                            Event{"LEVEL", "SQ", 16, Event::Accumulation::high_resolution}));
}

TEST_F(Catalogue, RefusesProgramsThatTheUseCannotServe) {
    const std::vector<Event> four{{"a.avg"}, {"b.avg"}, {"c.avg"}, {"d.avg"}};
    EXPECT_EQ(program_for(source.agent, four, Use::dispatch, Passes::any)->setup->pass_count, 2U);
    EXPECT_REFUSED(program_for(source.agent, four, Use::dispatch), too_many,
                   "3 more need 2 passes");
    EXPECT_REFUSED(program_for(source.agent, {{"grid", "UNIT"}}, Use::device), not_on_agent,
                   "cannot count 'grid' for the whole device");
}

TEST_F(Catalogue, KeepsOnlyRecentPrograms) {
    const auto program = [&](int index) {
        return program_for(source.agent, {{"c" + std::to_string(index) + ".avg"}}, Use::dispatch);
    };
    const std::weak_ptr forgotten = program(0);
    const auto in_use = program(1);
    for (int index = 2; index < 100; ++index) {
        program(index);
        ASSERT_EQ(program(1), in_use);
    }
    EXPECT_TRUE(forgotten.expired());
}

TEST_F(Catalogue, GivesAllThreadsTheSameCountersAndOneOfThemAName) {
    for (int index = 0; index < 500; ++index)
        source.natives[Use::dispatch].insert("n" + std::to_string(index));
    std::vector<std::vector<const Counter*>> lists(4);
    std::atomic<int> winners = 0;
    {
        std::vector<std::jthread> threads;
        threads.reserve(lists.size());
        for (auto& list : lists) {
            threads.emplace_back([&] {
                const auto create = [&] { create_counter(source.agent, "prize", "row", ""); };
                winners += refusal(Refusal::Cause::name_taken, create) == "no refusal";
                list = counters_of(source.agent, Use::dispatch);
            });
        }
    }
    EXPECT_EQ(winners, 1);
    EXPECT_EQ(lists[0].size(), 505U);
    EXPECT_THAT(lists, ::testing::Each(lists[0]));
}

TEST_F(Catalogue, WorksInAChildForkedWhileAnotherThreadUsesIt) {
    const Counter& row = source.named("row");
    const std::jthread busy([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) find_counter(row.id);
    });
    for (int round = 0; round < 50; ++round) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(find_counter(row.id) == &row ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        ASSERT_EQ(status, 0);
    }
}

}  // namespace
}  // namespace warpwave::testing
