// What traces and counters say of kernels, and the decoder.
#include <gmock/gmock.h>
#include <warpwave/thread_trace.h>

#include <map>
#include <span>

#include "programs/simulated_kernels.hpp"
#include "tool_api/counting/counting.hpp"
#include "tool_api/oclgrind/tracing.hpp"
#include "tool_api/opencl/handles.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using TraceEvent = warpwave_thread_trace_event_t;
using Instruction = rocprofiler_thread_trace_decoder_inst_t;
using Texts = std::vector<std::string>;

std::string trace_of(const std::function<void(const Handles&)>& launch_kernels) {
    Tracing tracing;
    const Tool tool([&] { tracing.device().start(); });
    const Workload work;
    launch_kernels(work.handles());
    tracing.stop();
    return tracing.traces().at(0).bytes;
}

std::string trace_of_mirror() {
    return trace_of([](const Handles& cl) { launch_mirror(cl, 3); });
}

std::string trace_of_source(const char* source, cl_uint dimensions, const size_t* offset,
                            const size_t* grid, const size_t* group, const char* options = "") {
    return trace_of([&](const Handles& cl) {
        cl_kernel kernel = clCreateKernel(cl.new_program(source, options), "run", nullptr);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &cl.scratch));
        CHECK(clEnqueueNDRangeKernel(cl.queue, kernel, dimensions, offset, grid, group, 0, nullptr,
                                     nullptr));
    });
}

std::vector<TraceEvent> events_of(const std::string& bytes) {
    std::vector<TraceEvent> events;
    const auto keep = [](const TraceEvent* event, void* all) {
        static_cast<decltype(events)*>(all)->push_back(*event);
        return 0;
    };
    EXPECT_OK(warpwave_thread_trace_read(bytes.data(), bytes.size(), keep, &events));
    return events;
}

// The high bits of an address are the number of its buffer.
uint32_t offset_of(const TraceEvent& event) { return static_cast<uint32_t>(event.access.address); }

std::string text_of(const TraceEvent& event) {
    constexpr std::array kinds{"", "load", "store", "atomic", "barrier", "lost"};
    constexpr std::array spaces{" private", " global", " constant", " local"};
    std::string text = std::to_string(event.instruction.line) + ": " + kinds.at(event.kind);
    if (event.kind == WARPWAVE_THREAD_TRACE_BARRIER) return text;
    return text + spaces.at(event.access.space) + " " + std::to_string(event.access.size) + " at " +
           std::to_string(offset_of(event));
}

struct Records {
    struct Wave {
        rocprofiler_thread_trace_decoder_wave_t record;
        std::vector<Instruction> instructions;
        std::vector<rocprofiler_thread_trace_decoder_wave_state_t> timeline;
    };

    std::vector<Wave> waves;
    std::vector<rocprofiler_thread_trace_decoder_occupancy_t> occupancies;
    std::vector<rocprofiler_thread_trace_decoder_info_t> infos;
};

void keep_records(rocprofiler_thread_trace_decoder_record_type_t type, void* first, uint64_t count,
                  void* data) {
    auto& all = *static_cast<Records*>(data);
    const auto append_to = [&]<typename Record>(std::vector<Record>& list) {
        list.insert(list.end(), static_cast<Record*>(first), static_cast<Record*>(first) + count);
    };
    if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO) return append_to(all.infos);
    if (type == ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY)
        return append_to(all.occupancies);
    ASSERT_EQ(type, ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE);
    for (const auto& wave :
         std::span(static_cast<rocprofiler_thread_trace_decoder_wave_t*>(first), count)) {
        all.waves.push_back(
            {wave,
             {wave.instructions_array, wave.instructions_array + wave.instructions_size},
             {wave.timeline_array, wave.timeline_array + wave.timeline_size}});
    }
}

Records decoded(std::string bytes, std::optional<uint64_t> loaded_object) {
    Records all;
    rocprofiler_thread_trace_decoder_id_t decoder{};
    EXPECT_OK(rocprofiler_thread_trace_decoder_create(&decoder, "/"));
    if (loaded_object) {
        EXPECT_OK(
            rocprofiler_thread_trace_decoder_codeobj_load(decoder, *loaded_object, 0, 1, "x", 1));
    }
    EXPECT_OK(rocprofiler_trace_decode(decoder, keep_records, bytes.data(), bytes.size(), &all));
    return all;
}

TEST(TraceContents, AreExactlyTheAccessesAndBarriersThatTheSourceImplies) {
    const std::string bytes = trace_of_mirror();
    std::map<uint64_t, Texts> by_item;
    std::vector<std::pair<uint64_t, bool>> phases;  // a group, and whether it is past its barrier
    for (const TraceEvent& event : events_of(bytes)) {
        EXPECT_EQ(event.size, sizeof event);
        EXPECT_EQ(event.dispatch_id, 1U);
        EXPECT_STREQ(event.kernel_name, "mirror");
        EXPECT_EQ(event.global_id[0], 4 * event.group_id[0] + event.local_id[0]);
        if (event.kind == WARPWAVE_THREAD_TRACE_INSTRUCTION) continue;
        EXPECT_STREQ(event.instruction.function, "mirror");
        EXPECT_STREQ(event.instruction.file, "input.cl");
        EXPECT_THAT(event.instruction.text, testing::ContainsRegex("load|store|call"));
        by_item[event.global_id[0]].push_back(text_of(event));
        phases.emplace_back(event.group_id[0], event.instruction.line > 9);
    }
    EXPECT_TRUE(std::ranges::is_sorted(phases));
    ASSERT_EQ(by_item.size(), 8U);
    for (const auto& [item, texts] : by_item) {
        const auto at = [](uint64_t index) { return " 4 at " + std::to_string(4 * index); };
        EXPECT_THAT(texts,
                    ElementsAre("7: load global" + at(item), "7: load global" + at(8 + item),
                                "7: load global" + at(16 + item), "8: store local" + at(item % 4),
                                "9: barrier", "10: load local" + at(3 - item % 4),
                                "10: load constant" + at(item % 4),
                                "10: store global" + at(item + 1), "11: atomic global" + at(0)));
    }
}

TEST(TraceContents, HaveTheIdsThatTheKernelSees) {
    const std::array<size_t, 3> offset{1, 2, 3};
    const std::array<size_t, 3> grid{4, 6, 2};
    const std::array<size_t, 3> group{2, 3, 1};
    const std::string bytes = trace_of_source(
        R"(kernel void run(global char* out) {
            out[get_global_id(0) + 10 * get_global_id(1) + 100 * get_global_id(2)] = 1; })",
        3, offset.data(), grid.data(), group.data());
    std::set<uint32_t> places;
    for (const TraceEvent& event : events_of(bytes)) {
        if (event.kind != WARPWAVE_THREAD_TRACE_STORE) continue;
        const uint64_t* id = event.global_id;
        EXPECT_EQ(offset_of(event), id[0] + 10 * id[1] + 100 * id[2]);
        places.insert(offset_of(event));
    }
    EXPECT_EQ(places.size(), 48U);
}

TEST(TraceContents, HaveTheCopiesOfAGroupAndPrivateMemoryInCalledFunctions) {
    const size_t two = 2;
    const std::string bytes = trace_of_source(R"(short get(short* own) { return *own; }
        kernel void run(global int* in) {
            local int tile[2];
            short own;
            get(&own);
            event_t copy = async_work_group_copy(tile, in + 5, 2, 0);
            wait_group_events(1, &copy);
        })",
                                              1, nullptr, &two, &two, "-cl-opt-disable");
    Texts by_group;
    Texts shorts;
    for (const TraceEvent& event : events_of(bytes)) {
        if (event.is_by_group != 0) by_group.push_back(text_of(event));
        if (event.access.size == 2) shorts.push_back(event.instruction.function + text_of(event));
    }
    EXPECT_THAT(by_group, ElementsAre("0: load global 4 at 20", "0: store local 4 at 0",
                                      "0: load global 4 at 24", "0: store local 4 at 4"));
    EXPECT_EQ(shorts, Texts(2, "get1: load private 2 at 0"));
}

void expect_whole_timeline(const Records::Wave& wave) {
    Values states;
    int64_t time = wave.record.begin_time;
    for (const auto& state : wave.timeline) {
        states.push_back(state.type);
        time += state.duration;
    }
    EXPECT_THAT(states, ElementsAre(ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC,
                                    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT,
                                    ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC));
    EXPECT_EQ(time, wave.record.end_time);
}

TEST(Decoder, GivesEachWorkItemAsAWaveWithTimesInInstructions) {
    const std::string bytes = trace_of_mirror();
    std::vector<TraceEvent> steps = events_of(bytes);
    std::erase_if(steps,
                  [](auto& event) { return event.kind != WARPWAVE_THREAD_TRACE_INSTRUCTION; });
    const uint64_t object = 2;  // after the workload's own
    const Records all = decoded(bytes, object);
    EXPECT_THAT(all.infos, testing::IsEmpty());
    ASSERT_EQ(all.waves.size(), 8U);
    ASSERT_EQ(all.occupancies.size(), 16U);
    size_t total = 0;
    for (uint64_t item = 0; const Records::Wave& wave : all.waves) {
        std::map<uint32_t, int> by_category;
        for (const Instruction& instruction : wave.instructions) {
            const TraceEvent& step = steps.at(instruction.time);
            EXPECT_EQ(step.global_id[0], item);
            EXPECT_EQ(instruction.pc.addr, step.instruction.offset);
            EXPECT_EQ(instruction.pc.marker_id, object);
            ++by_category[instruction.category];
            ++total;
        }
        EXPECT_EQ(by_category[ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM], 5);
        EXPECT_EQ(by_category[ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS], 2);
        EXPECT_EQ(by_category[ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM], 1);
        EXPECT_EQ(by_category[ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE], 1);
        EXPECT_GE(by_category[ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP], 3);
        EXPECT_GE(by_category[ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT], 1);
        EXPECT_EQ(wave.record.wave_id, item++ % 4);
        expect_whole_timeline(wave);
        for (const bool is_start : {true, false}) {
            const uint64_t time = is_start ? wave.record.begin_time : wave.record.end_time;
            const auto is_its = [&](const auto& change) {
                return change.time == time && change.start == is_start &&
                       change.slot == wave.record.wave_id;
            };
            EXPECT_EQ(std::ranges::count_if(all.occupancies, is_its), 1);
        }
    }
    EXPECT_EQ(total, steps.size());
}

TEST(Decoder, SaysWhatIsMissing) {
    const std::string bytes = trace_of_mirror();
    const Records unloaded = decoded(bytes + bytes, std::nullopt);
    EXPECT_THAT(unloaded.infos,
                ElementsAre(ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE));
    ASSERT_EQ(unloaded.waves.size(), 16U);
    EXPECT_EQ(unloaded.waves[0].instructions.back().pc.marker_id, 0U);

    size_t most_waves = 0;
    for (size_t size = 1; size < bytes.size(); ++size) {
        const Records part = decoded(bytes.substr(0, size), 2);
        ASSERT_THAT(part.infos, ElementsAre(ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST));
        ASSERT_GE(part.waves.size(), std::exchange(most_waves, part.waves.size()));
    }
    EXPECT_EQ(most_waves, 8U);
    EXPECT_EQ(events_of(bytes.substr(0, 100)).back().kind, WARPWAVE_THREAD_TRACE_DATA_LOST);
}

TEST(Decoder, GivesAVeryLongWorkItemInPieces) {
    // One instruction that follows itself, 64 times for each of the question marks.
    const char start[] = "\xffWWTRACE\1\1\1\1\1\1\1\1\1\0\0\0k\0\x80\0\0\0\0op\0\x81\0";
    const Records all =
        decoded(std::string(start, sizeof start - 1) + std::string(1 << 16, '?'), 1);
    ASSERT_EQ(all.waves.size(), 2U);
    EXPECT_EQ(all.waves[0].instructions.size(), 4U << 20);
    EXPECT_EQ(all.waves[1].instructions.size(), 2U);
    EXPECT_EQ(all.waves[1].record.contexts, 1);
    EXPECT_EQ(all.waves[1].record.begin_time, all.waves[0].record.end_time);
    EXPECT_EQ(all.occupancies.size(), 1U);
}

TEST(Decoder, Statuses) {
    constexpr auto create = rocprofiler_thread_trace_decoder_create;
    constexpr auto load = rocprofiler_thread_trace_decoder_codeobj_load;
    constexpr auto unload = rocprofiler_thread_trace_decoder_codeobj_unload;
    constexpr auto lost = ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST;
    std::string other = "a stream of AMD's";
    rocprofiler_thread_trace_decoder_id_t decoder{};
    const auto decode_other = [&](auto callback) {
        return rocprofiler_trace_decode(decoder, callback, other.data(), other.size(), nullptr);
    };
    EXPECT_ERROR(create(&decoder, nullptr), NOT_AVAILABLE);
    EXPECT_ERROR(create(&decoder, "no such folder"), NOT_AVAILABLE);
    EXPECT_ERROR(create(nullptr, "."), INVALID_ARGUMENT);
    EXPECT_OK(create(&decoder, "."));
    EXPECT_EQ(load(decoder, 1, 0, 0, nullptr, 0), ROCPROFILER_STATUS_ERROR);
    EXPECT_OK(load(decoder, 1, 0, 1, "x", 1));
    EXPECT_OK(unload(decoder, 1));
    EXPECT_EQ(unload(decoder, 1), ROCPROFILER_STATUS_ERROR);
    EXPECT_ERROR(decode_other(keep_records), AGENT_ARCH_NOT_SUPPORTED);
    EXPECT_ERROR(decode_other(nullptr), INVALID_ARGUMENT);
    EXPECT_THAT(rocprofiler_thread_trace_decoder_info_string(decoder, lost), HasSubstr("cut off"));

    rocprofiler_thread_trace_decoder_destroy(decoder);
    rocprofiler_thread_trace_decoder_destroy(decoder);
    EXPECT_ERROR(load(decoder, 1, 0, 1, "x", 1), INVALID_ARGUMENT);
    EXPECT_ERROR(unload(decoder, 1), INVALID_ARGUMENT);
    EXPECT_ERROR(decode_other(keep_records), INVALID_ARGUMENT);
    EXPECT_EQ(rocprofiler_thread_trace_decoder_info_string(decoder, lost), nullptr);
}

TEST(TraceEvents, EndWhenTheCallbackSaysSo) {
    const std::string bytes = trace_of_mirror();
    const auto count_to_five = [](const TraceEvent*, void* count) {
        return ++*static_cast<int*>(count) == 5 ? 1 : 0;
    };
    int count = 0;
    EXPECT_OK(warpwave_thread_trace_read(bytes.data(), bytes.size(), count_to_five, &count));
    EXPECT_ERROR(warpwave_thread_trace_read("other", 5, count_to_five, &count),
                 AGENT_ARCH_NOT_SUPPORTED);
    EXPECT_ERROR(warpwave_thread_trace_read(nullptr, 5, count_to_five, &count), INVALID_ARGUMENT);
    EXPECT_EQ(count, 5);
}

TEST(SimulatedCounters, OfADispatchAgreeWithItsTrace) {
    Counting counting;
    Tracing tracing;
    const Tool tool([&] {
        counting.by_callback().start();
        tracing.dispatches().start();
    });
    const Workload work;
    launch_mirror(work.handles(), 3);
    counting.stop();
    tracing.stop();
    EXPECT_EQ(first_sum(counting.results().at(0).records),
              decode(tracing.traces().at(0).bytes).instructions);
}

TEST(SimulatedCounters, OfTheDeviceCoverTheKernelsThatRanSinceTheStart) {
    Counting counting;
    const Tool tool([&] { counting.buffer(); });
    const Workload work;
    const auto sample = [&] {
        rocprofiler_counter_record_t record{};
        size_t count = 1;
        EXPECT_OK(rocprofiler_sample_device_counting_service(
            counting.context(), {}, ROCPROFILER_COUNTER_FLAG_NONE, &record, &count));
        return record.counter_value;
    };
    work.run(2);
    work.launch();  // before the plug-in is loaded
    counting.whole_device(work.agent().id).start();
    EXPECT_EQ(sample(), 0);
    work.run(4);
    EXPECT_EQ(sample(), 5);
    counting.stop();
    work.run(3);
    counting.start();
    work.run();
    EXPECT_EQ(sample(), 1);
}

}  // namespace

const KnownCounters& known_counters() {
    static const KnownCounters known{.dispatch = {"instructions"}, .device = {"global_atomics"}};
    return known;
}
