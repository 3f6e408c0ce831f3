// PC sampling on a device that really takes samples.
#include "tool_api/sampling/sampling.hpp"

#include <rocprofiler-sdk/experimental/thread_trace.h>

#include <algorithm>
#include <map>

#include "tool_api/counting/counting.hpp"
#include "tool_api/sampling/sampled_workload.hpp"

namespace {

Sampling& set_up(Sampling& sampling) {
    const KnownSampling known = known_sampling();
    EXPECT_OK(sampling.try_agent(known.agent, known.interval));
    return sampling;
}

std::set<uint64_t> dispatches_of(const Samples& samples) {
    std::set<uint64_t> ids;
    for (const Sample& sample : samples) ids.insert(sample.dispatch_id);
    return ids;
}

rocprofiler_status_t count_dispatches(rocprofiler_context_id_t context) {
    return rocprofiler_configure_callback_dispatch_counting_service(
        context, [](DispatchData, ConfigId*, rocprofiler_user_data_t*, void*) {}, nullptr,
        [](DispatchData, rocprofiler_counter_record_t*, size_t, rocprofiler_user_data_t, void*) {},
        nullptr);
}

TEST(PcSamples, BearTheIdsOfTheirDispatchAndPrecedeTheirRetirement) {
    Sampling sampling;
    const Tool tool([&] { set_up(sampling).start(); });
    const Workload work;
    const BusyProgram busy = build_busy(work);
    for (uint64_t external = 101; external <= 103; ++external) {
        EXPECT_OK(rocprofiler_push_external_correlation_id(sampling.context(), this_thread(),
                                                           {external}));
        busy.launch(work);
    }
    work.finish();
    sampling.await_kernels(3);

    std::map<uint64_t, KernelRecord> kernels;
    for (const auto& kernel : sampling.kernels())
        kernels[kernel.dispatch_info.dispatch_id] = kernel;
    const Samples samples = sampling.samples();
    ASSERT_EQ(dispatches_of(samples), (std::set<uint64_t>{1, 2, 3}));
    const KnownSampling known = known_sampling();
    const bool is_stochastic =
        configurations_of(known.agent).at(0).method == ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC;
    for (const Sample& sample : samples) {
        const KernelRecord& kernel = kernels.at(sample.dispatch_id);
        ASSERT_EQ(sample.kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE,
                  is_stochastic);
        ASSERT_EQ(sample.id, kernel.correlation_id.internal);
        ASSERT_EQ(sample.external, 100 + sample.dispatch_id);
        ASSERT_FALSE(sample.follows_retirement);
        if (!known.has_times) continue;
        ASSERT_GE(sample.timestamp, kernel.start_timestamp);
        ASSERT_LE(sample.timestamp, kernel.end_timestamp);
    }
    EXPECT_EQ(sampling.drop_count(), 0U);
}

TEST(PcSamples, ComeFromKernelsSubmittedWhileActiveAndNoOthers) {
    Sampling sampling;
    const Tool tool([&] { set_up(sampling); });
    const Workload work;
    const BusyProgram busy = build_busy(work);
    std::set<uint64_t> windows;
    for (int round = 0; round < 3; ++round) {
        busy.launch(work);
        sampling.start();
        busy.launch(work);
        sampling.stop();
    }
    busy.launch(work);
    work.finish();
    sampling.await_kernels(3);
    for (const auto& kernel : sampling.kernels()) windows.insert(kernel.dispatch_info.dispatch_id);
    EXPECT_EQ(windows.size(), 3U);
    EXPECT_EQ(dispatches_of(sampling.samples()), windows);
}

TEST(PcSamples, ComeBetweenTheLoadAndTheUnloadOfTheirCodeObject) {
    std::mutex mutex;
    std::map<uint64_t, size_t> count_at_load;
    std::map<uint64_t, size_t> count_at_unload;
    Sampling sampling;
    Listener objects;
    const auto note = [&](const Event& event) {
        if (event.name != object_load && event.name != object_unload) return;
        sampling.flush();
        const std::lock_guard lock(mutex);
        auto& counts = event.name == object_load ? count_at_load : count_at_unload;
        counts[event.as<ObjectData>().code_object_id] = sampling.samples().size();
    };
    const Tool tool([&] {
        set_up(sampling).start();
        objects.with_runtimes_own_code().callbacks(code_callbacks, note).start();
    });
    const Workload work;
    for (int round = 0; round < 2; ++round) {
        const BusyProgram busy = build_busy(work);
        busy.launch(work);
        work.finish();
        busy.release();
    }
    sampling.await_kernels(2);
    tool.finalize();

    const Samples samples = sampling.samples();
    size_t placed_count = 0;
    for (size_t index = 0; index < samples.size(); ++index) {
        const uint64_t object = samples[index].pc.code_object_id;
        if (object == 0) continue;
        ASSERT_GE(index, count_at_load.at(object));
        ASSERT_LT(index, count_at_unload.at(object));
        ++placed_count;
    }
    EXPECT_EQ(dispatches_of(samples).size(), 2U);
    EXPECT_GT(placed_count, samples.size() / 2);
}

TEST(PcSamples, OfKernelsInFlightReachTheFinalizeFunction) {
    Sampling sampling;
    const Tool tool([&] { set_up(sampling).start(); }, [&] { sampling.flush(); });
    const Workload work;
    const BusyProgram busy = build_busy(work);
    for (int count = 0; count < 3; ++count) busy.launch(work);
    tool.finalize();
    EXPECT_EQ(dispatches_of(sampling.samples()), (std::set<uint64_t>{1, 2, 3}));
}

TEST(PcSamples, ThatFindTheBufferFullAreCounted) {
    Sampling sampling;
    const Tool tool([&] {
        set_up(sampling.in_buffer({.size_bytes = 1, .policy = ROCPROFILER_BUFFER_POLICY_DISCARD}))
            .start();
    });
    const Workload work;
    const BusyProgram busy = build_busy(work);
    constexpr size_t kernel_count = 10;
    for (size_t count = 0; count < kernel_count; ++count) busy.launch(work);
    work.finish();
    sampling.flush();
    EXPECT_FALSE(sampling.samples().empty());
    EXPECT_GT(sampling.drop_count(), 2 * kernel_count);  // more than the other records
}

TEST(PcSamplingQuery, ListsRangesAndThenOnlyTheChosenInterval) {
    Sampling sampling;
    const Tool tool([&] {
        const KnownSampling known = known_sampling();
        const auto offer = configurations_of(known.agent).at(0);
        EXPECT_EQ(offer.size, sizeof offer);
        EXPECT_LT(offer.min_interval, offer.max_interval);
        set_up(sampling);
        const SamplingConfigurations chosen = configurations_of(known.agent);
        ASSERT_EQ(chosen.size(), 1U);
        EXPECT_EQ(chosen[0].method, offer.method);
        EXPECT_EQ(chosen[0].unit, offer.unit);
        EXPECT_EQ(chosen[0].min_interval, known.interval);
        EXPECT_EQ(chosen[0].max_interval, known.interval);
    });
    rocprofiler_status_t status{};
    configurations_of(host_agent().id, &status);
    EXPECT_ERROR(status, NOT_AVAILABLE);
    configurations_of({999}, &status);
    EXPECT_ERROR(status, AGENT_NOT_FOUND);
}

TEST(PcSamplingStatuses, NameWhatIsWrongAndChangeNothing) {
    Sampling sampling;
    Sampling second;
    const Tool tool([&] {
        const KnownSampling known = known_sampling();
        const auto offer = configurations_of(known.agent).at(0);
        const auto context = sampling.context();
        const auto buffer = sampling.buffer();
        const auto configure = [&](auto in, auto agent, auto unit, auto to) {
            return rocprofiler_configure_pc_sampling_service({in}, {agent}, offer.method, unit,
                                                             known.interval, {to}, 0);
        };
        constexpr uint64_t unknown = 999;
        EXPECT_ERROR(configure(unknown, unknown, offer.unit, unknown), AGENT_NOT_FOUND);
        EXPECT_ERROR(configure(unknown, known.agent, offer.unit, unknown), CONTEXT_NOT_FOUND);
        EXPECT_ERROR(configure(context, known.agent, offer.unit, unknown), BUFFER_NOT_FOUND);
        EXPECT_ERROR(configure(context, host_agent().id, offer.unit, buffer), NOT_AVAILABLE);
        for (const auto unit :
             {ROCPROFILER_PC_SAMPLING_UNIT_NONE, ROCPROFILER_PC_SAMPLING_UNIT_INSTRUCTIONS,
              ROCPROFILER_PC_SAMPLING_UNIT_LAST}) {
            EXPECT_ERROR(configure(context, known.agent, unit, buffer), INVALID_ARGUMENT);
        }
        for (const uint64_t interval :
             {size_t{0}, offer.min_interval - 1, offer.max_interval * 2}) {
            EXPECT_ERROR(sampling.try_agent(known.agent, interval), INVALID_ARGUMENT);
        }
        const bool needs_power_of_two = offer.flags != 0;
        if (needs_power_of_two) {
            EXPECT_ERROR(sampling.try_agent(known.agent, known.interval + 1), INVALID_ARGUMENT);
        }
        set_up(sampling);
        EXPECT_ERROR(sampling.try_agent(known.agent, known.interval), SERVICE_ALREADY_CONFIGURED);
        EXPECT_EQ(second.try_agent(known.agent, known.interval), ROCPROFILER_STATUS_ERROR);
    });
    EXPECT_ERROR(second.try_agent(known_sampling().agent, 1), CONFIGURATION_LOCKED);
}

TEST(PcSamplingStatuses, AContextCannotBothCountAndSample) {
    Sampling sampling;
    Sampling counting;
    const Tool tool([&] {
        const KnownSampling known = known_sampling();
        EXPECT_OK(count_dispatches(counting.context()));
        EXPECT_ERROR(counting.try_agent(known.agent, known.interval), CONTEXT_CONFLICT);
        set_up(sampling);
        EXPECT_ERROR(count_dispatches(sampling.context()), CONTEXT_CONFLICT);
        const auto choose = [](rocprofiler_context_id_t, rocprofiler_agent_id_t,
                               rocprofiler_device_counting_agent_cb_t, void*) {};
        EXPECT_ERROR(rocprofiler_configure_device_counting_service(sampling.context(), {},
                                                                   known.agent, choose, nullptr),
                     CONTEXT_CONFLICT);
    });
}

TEST(ThreadTraceStatuses, ARefusalNamesWhatTheAgentOffers) {
    Sampling sampling;
    const Tool tool([&] {
        const auto ignore = [](rocprofiler_agent_id_t, int64_t, void*, size_t,
                               rocprofiler_user_data_t) {};
        testing::internal::CaptureStderr();
        EXPECT_ERROR(rocprofiler_configure_device_thread_trace_service(
                         sampling.context(), known_sampling().agent, nullptr, 0, ignore, {}),
                     AGENT_ARCH_NOT_SUPPORTED);
        EXPECT_NE(testing::internal::GetCapturedStderr().find("It offers PC sampling"),
                  std::string::npos);
    });
}

}  // namespace
