#include <fcntl.h>

#include <random>

#include "base/overloaded.hpp"
#include "base/process.hpp"
#include "collector/output_paths.hpp"
#include "collector/process_trace.hpp"
#include "export/summary.hpp"
#include "records/run_folder.hpp"
#include "stream/producer.hpp"
#include "trace/reader.hpp"
#include "unit/support.hpp"

namespace warpwave::collector {
namespace {

using records::EventKind;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ProcessTraceTest : public ::testing::Test {
  protected:
    ProcessTraceTest() { producer.board<records::Board>().ends_in_order = 1; }

    records::KindCounters& counters_of(EventKind kind) {
        return producer.board<records::Board>().kinds[number(kind)];
    }

    void write(const auto& event) {
        ++counters_of(event.kind).submitted;
        ASSERT_TRUE(events.write(number(event.kind), &event, sizeof event));
        ++counters_of(event.kind).closed;
    }

    testing::TemporaryFolder folder;
    stream::Producer producer{folder / "stream", {{{{64, 64 << 10}, {2, 4096}}}}};
    stream::Writer events{producer, stream::Lane::small};
    stream::Writer definitions{producer, stream::Lane::large};
    TickConverter ticks;
    ProcessTrace trace{folder / "stream", TickSource::boottime, ticks};
};

TEST_F(ProcessTraceTest, ADefinitionPrecedesItsEventsInTheFile) {
    trace.start_writing({folder / "t.wwt"});
    const std::string kernel = records::encode(records::Kernel{.id = KernelId{1}, .name = "k"});
    definitions.write(0, kernel.data(), static_cast<std::uint32_t>(kernel.size()));
    for (int count = 0; count < 20'000; ++count)
        write(records::KernelDispatch{.kernel = KernelId{1}});
    EXPECT_EQ(trace.finish({}).event_count(), 20'000);

    trace::Reader reader(folder / "t.wwt");
    ASSERT_TRUE(reader.next_events());
    EXPECT_EQ(reader.catalog().kernel(KernelId{1}).name, "k");
}

TEST_F(ProcessTraceTest, LossesAndDamageAreStoredInTheTrace) {
    trace.start_writing({folder / "t.wwt"});
    counters_of(EventKind::memory_copy).submitted += 3;
    write(records::ApiCall{});
    events.write(number(EventKind::api_call), "too short", 8);
    EXPECT_EQ(trace.finish({}).event_count(), 1);

    trace::Reader reader(folder / "t.wwt");
    reader.for_each_event([](const auto&) {});
    EXPECT_THAT(
        exports::gaps(reader.catalog()),
        ElementsAre(HasSubstr("16 bytes of records were lost"), HasSubstr("3 copies were lost")));
}

TEST_F(ProcessTraceTest, ARecordThatWasClosedAndNeverCameIsFoundOut) {
    trace.start_writing({folder / "t.wwt"});
    write(records::KernelDispatch{});
    counters_of(EventKind::kernel_dispatch).submitted += 5;
    counters_of(EventKind::kernel_dispatch).closed += 2;
    const trace::Catalog catalog = trace.finish({}).catalog;
    EXPECT_THAT(exports::completeness(catalog), EndsWith("kernels 6 = 1 + 2 + 3"));
    EXPECT_THAT(exports::gaps(catalog),
                Contains(HasSubstr("2 kernels were lost: the process handed")));
}

TEST_F(ProcessTraceTest, ARecordThatWasNeverSubmittedIsFoundOut) {
    trace.start_writing({folder / "t.wwt"});
    write(records::KernelDispatch{});
    --counters_of(EventKind::kernel_dispatch).submitted;
    const trace::Catalog catalog = trace.finish({}).catalog;
    EXPECT_THAT(exports::completeness(catalog), EndsWith("kernels 0 != 1 + 0 + 0"));
    EXPECT_THAT(exports::gaps(catalog), ElementsAre("the counts of kernels do not add up"));
}

// A collector that is destroyed has written no more than one that is killed.
TEST_F(ProcessTraceTest, CollectorsThatDieInTurnLeaveEachRecordOnce) {
    for (const std::uint64_t history_bytes : {0, 1 << 30}) {
        const std::string name = folder / std::to_string(history_bytes);
        const Store::Plan plan{name + ".wwt", name, history_bytes};
        std::optional<ProcessTrace> heir(std::in_place, folder / "stream", TickSource::boottime,
                                         ticks);
        const Totals start = heir->skip_backlog();
        heir->start_writing(plan);
        std::mt19937 random(1);
        std::uint64_t last_id = 0;
        for (int round = 0; round < 60; ++round) {
            for (auto count = random() % 9000; count > 0; --count) {
                write(records::KernelDispatch{.dispatch = DispatchId{++last_id}});
            }
            heir->drain();
            if (random() % 4 == 0) heir->flush();
            if (random() % 2 == 0) continue;
            File(plan.path, O_WRONLY | O_APPEND).write("half a block");
            heir.emplace(folder / "stream", TickSource::boottime, ticks);
            ASSERT_TRUE(heir->resume_writing(plan, start, {}));
        }
        heir->finish({});

        trace::Reader reader(plan.path);
        std::uint64_t next_id = 1;
        reader.for_each_event(Overloaded{[&](const records::KernelDispatch& kernel) {
                                             next_id += number(kernel.dispatch) == next_id;
                                         },
                                         [](const auto&) {}});
        EXPECT_EQ(next_id, last_id + 1);
        EXPECT_EQ(reader.counts()[number(EventKind::kernel_dispatch)], last_id);
        EXPECT_THAT(exports::gaps(reader.catalog()), IsEmpty());
    }
}

TEST_F(ProcessTraceTest, WhatCannotBeWrittenIsDrainedAndCounted) {
    trace.start_writing({folder / "no-such-folder/t.wwt"});
    for (int count = 0; count < 10'000; ++count) write(records::ApiCall{});
    const Recording recording = trace.finish({});
    EXPECT_TRUE(recording.write_failed);
    EXPECT_THAT(exports::gaps(recording.catalog),
                ElementsAre(HasSubstr("No such file or directory"),
                            "10,000 API calls were lost: the trace could not be written"));
}

std::string publish(OutputPaths& outputs, std::uint32_t pid) {
    const File file(outputs.temporary_path(pid), O_WRONLY | O_CREAT | O_EXCL);
    return outputs.publish(file.path(), pid);
}

TEST(OutputPaths, FoldersAppearOnlyWithATrace) {
    const testing::TemporaryFolder folder;
    OutputPaths outputs(folder / "{hostname}", "a/%pid%-{pid}");
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    const std::string prefix = publish(outputs, 42);
    EXPECT_EQ(prefix, folder / host_name() + "/a/42-42");
    EXPECT_TRUE(std::filesystem::exists(prefix + "_results.wwt"));
}

TEST(OutputPaths, ProcessesOfOneRunNeverShareAPrefix) {
    const testing::TemporaryFolder folder;
    OutputPaths outputs(folder.path(), "t");
    EXPECT_EQ(publish(outputs, 1), folder / "t");
    EXPECT_EQ(publish(outputs, 2), folder / "t_2");
    EXPECT_EQ(publish(outputs, 2), folder / "t_2_2");
}

}  // namespace
}  // namespace warpwave::collector
