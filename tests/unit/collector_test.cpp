#include <fcntl.h>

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
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ProcessTraceTest : public ::testing::Test {
  protected:
    void write(const auto& event) { events.write(number(event.kind), &event, sizeof event); }

    testing::TemporaryFolder folder;
    stream::Producer producer{folder / "stream", {{{{64, 64 << 10}, {2, 4096}}}}};
    stream::Writer events{producer, stream::Lane::small};
    stream::Writer definitions{producer, stream::Lane::large};
    TickConverter ticks;
    ProcessTrace trace{folder / "stream", TickSource::boottime, ticks};
};

TEST_F(ProcessTraceTest, ADefinitionPrecedesItsEventsInTheFile) {
    trace.start_writing(folder / "t.wwt");
    const std::string kernel = records::encode(records::Kernel{.id = KernelId{1}, .name = "k"});
    definitions.write(0, kernel.data(), static_cast<std::uint32_t>(kernel.size()));
    for (int count = 0; count < 20'000; ++count)
        write(records::KernelDispatch{.kernel = KernelId{1}});
    EXPECT_EQ(trace.finish({}).events_written, 20'000);

    trace::Reader reader(folder / "t.wwt");
    ASSERT_TRUE(reader.next_events());
    EXPECT_EQ(reader.catalog().kernel(KernelId{1}).name, "k");
}

TEST_F(ProcessTraceTest, LossesAndDamageAreStoredInTheTrace) {
    trace.start_writing(folder / "t.wwt");
    producer.add(records::loss_counter(EventKind::memory_copy, records::LossCause::unfinished), 3);
    write(records::ApiCall{});
    events.write(number(EventKind::api_call), "too short", 8);
    EXPECT_EQ(trace.finish({}).events_written, 1);

    trace::Reader reader(folder / "t.wwt");
    reader.for_each_event([](const auto&) {});
    EXPECT_THAT(
        exports::gaps(reader.catalog()),
        ElementsAre(HasSubstr("16 bytes of records were lost"), HasSubstr("3 copies were lost")));
}

TEST_F(ProcessTraceTest, WhatCannotBeWrittenIsDrainedAndCounted) {
    trace.start_writing(folder / "no-such-folder/t.wwt");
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
