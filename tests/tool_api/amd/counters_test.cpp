// What only AMD's counters and replay have. amd/driver/counters.hpp has the rules for the values.
#include <rocprofiler-sdk/experimental/counters.h>
#include <rocprofiler-sdk/experimental/kernel_replay.h>

#include <array>
#include <bit>

#include "tool_api/amd/handles.hpp"

#include "amd/programs/hsa_device.hpp"
#include "tool_api/counting/counting.hpp"

namespace {

using Doubles = std::vector<double>;
using Packet = hsa_kernel_dispatch_packet_t;

Doubles values_in(const CounterRecords& records) {
    Doubles list;
    for (const auto& record : records) list.push_back(record.counter_value);
    return list;
}

// This one starts no runtime.
const rocprofiler_agent_t& first_gpu() { return *list_agents().at(1); }

bool counters_are_running() {
    return stand_in::control()->counters_are_running(static_cast<uint32_t>(first_gpu().gpu_id));
}

// Three workgroups of two waves: four waves on the first shader engine, and two on the second.
void run_six_waves(const Workload& work) {
    work.launch_stage({384, 1, 1}, {128, 1, 1}, 0);
    work.finish();
}

Doubles sample(Counting& counting) {
    CounterRecords records(100);
    size_t count = records.size();
    EXPECT_OK(rocprofiler_sample_device_counting_service(
        counting.context(), {}, ROCPROFILER_COUNTER_FLAG_NONE, records.data(), &count));
    records.resize(count);
    return values_in(records);
}

Packet waiting_for(hsa_signal_t signal) {
    return std::bit_cast<Packet>(
        hsa_barrier_and_packet_t{.header = HSA_PACKET_TYPE_BARRIER_AND, .dep_signal = {signal}});
}

void run(const HsaDevice& device, Packet packet) {
    packet.completion_signal = new_signal(1);
    device.submit({packet});
    wait_for_zero(packet.completion_signal);
    CHECK(hsa_signal_destroy(packet.completion_signal));
}

// Has each kernel run three times.
void start_replaying(Listener& listener, const Action& after_pass = {}) {
    const auto hook = [after_pass](const Event& event) {
        const auto& record = *event.callback;
        if (record.operation == ROCPROFILER_KERNEL_REPLAY_CONFIG) {
            static_cast<rocprofiler_callback_tracing_kernel_replay_data_t*>(record.payload)
                ->replay_pass_count = [](auto, auto) { return uint64_t{3}; };
        } else if (record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT && after_pass) {
            after_pass();
        }
    };
    listener.callbacks(ROCPROFILER_CALLBACK_TRACING_KERNEL_REPLAY, hook).start();
}

TEST(AmdCounters, EachValueIsInItsPlaceWithConfigsFromBeforeHsaStarted) {
    const std::vector<std::pair<Names, Doubles>> expected{
        {{"SQ_WAVES"}, {4, 2}},
        {{"TA_TA_BUSY"}, {40, 80, 120, 20, 40, 60}},
        {{"TCC_HIT", "GRBM_GUI_ACTIVE"}, {6528, 13056, 19584, 26112, 1000}},
        {{"WAVE_CYCLES"}, {400, 200}},
        {{"SQ_LEVEL_WAVES", "WAVE_CYCLES"}, {20, 10, 400, 200}},
        {{"BYTES_READ", "BYTES_WRITTEN", "INSTRUCTIONS"}, {7680 * 64, 3840 * 64, 150}},
        {{"OCCUPANCY"}, {100.0 * 600 / 1000 / 256}}};
    std::vector<ConfigId> configs;
    Counting counting;
    counting.choose = [&](auto&) { return Counting::Choice{configs.at(counting.offers() - 1)}; };
    const Tool tool([&] {
        for (const auto& [names, values] : expected) {
            configs.push_back(config_of(first_gpu().id, names));
        }
        counting.by_callback().start();
    });
    const Workload work;
    for (size_t done = 0; done < expected.size(); ++done) run_six_waves(work);
    counting.stop();
    ASSERT_EQ(counting.count(), expected.size());
    for (size_t index = 0; index < expected.size(); ++index) {
        EXPECT_EQ(values_in(counting.results()[index].records), expected[index].second) << index;
    }
    EXPECT_FALSE(counters_are_running());
}

TEST(AmdCounters, AnAccumulationTakesTwoRegistersAndAnAliasNone) {
    std::string yaml = "rocprofiler-sdk: {counters-schema-version: 1, counters: [";
    for (const int event : {4, 31, 32, 33, 34, 35, 36}) {
        yaml += "{name: E" + std::to_string(event) +
                ", description: x, definitions: [{architectures: [gfx90a], block: SQ, event: " +
                std::to_string(event) + "}]},";
    }
    yaml += "]}";
    const Tool tool([&] {
        EXPECT_OK(rocprofiler_load_counter_definition(yaml.data(), yaml.size(),
                                                      ROCPROFILER_COUNTER_FLAG_APPEND_DEFINITION));
    });
    Names names{"SQ_WAVES", "E4", "WAVE_CYCLES", "E31", "E32", "E33", "E34", "E35"};
    config_of(first_gpu().id, names);
    names.emplace_back("E36");
    CounterIds ids = counters_named(first_gpu().id, names);
    ConfigId config{};
    EXPECT_ERROR(rocprofiler_create_counter_config(first_gpu().id, ids.data(), ids.size(), &config),
                 EXCEEDS_HW_LIMIT);
}

TEST(AmdCounters, ThousandsOfKernelsOnTwoQueuesEachGetTheirOwn) {
    constexpr uint32_t launches = 1500;
    Counting counting;
    const Tool tool([&] { counting.by_buffer().start(); });
    const Workload first;
    const std::vector works{first, first.with_new_queue()};
    on_threads(2, [&](int index) {
        for (uint32_t size = 1; size <= launches; ++size) {
            works[index].launch_stage({size, 1, 1}, {1, 1, 1}, 0);
        }
        works[index].finish();
    });
    counting.flush();
    EXPECT_EQ(counting.count(), 2 * launches);
    for (const Result& result : counting.results()) {
        ASSERT_EQ(first_sum(result.records), result.dispatch.dispatch_info.grid_size.x);
    }
}

TEST(AmdCounters, AStopWaitsForKernelsThatAreStillInTheProgramsRing) {
    SKIP_UNLESS(hip_major_version() >= 6, "on ROCr 5 a launch waits for room");
    constexpr size_t launches = 60;
    Counting counting;
    const Tool tool([&] { counting.by_callback().start(); });
    const HsaDevice device;
    stand_in::hold("slow");
    for (size_t done = 0; done < launches; ++done) device.submit({device.packet_for("slow")});
    EXPECT_LT(counting.offers(), launches);
    const std::jthread stopper = counting.begin_stop([&] {
        EXPECT_EQ(counting.count(), launches);
        for (const Result& result : counting.results()) EXPECT_EQ(first_sum(result.records), 1);
    });
    stand_in::release_all("slow");
}

TEST(AmdCounters, KernelsThatWaitForTheProgramHoldUpNoCountedOne) {
    Counting counting;
    const Tool tool([&] { counting.by_callback(); });
    const Workload work;
    const HsaDevice device;
    const hsa_signal_t later = new_signal(1);
    device.submit({waiting_for(later), device.packet_for("slow"), device.packet_for("slow")});
    counting.start();
    run_six_waves(work);
    counting.stop();
    EXPECT_EQ(first_sum(counting.results().at(0).records), 6);
    hsa_signal_store_screlease(later, 0);
    run(device, device.packet_for("slow"));
}

TEST(Stalls, OnAmdOnlyKernelsThatNeverFinishAreLeftWithoutValuesWhenHsaShutsDown) {
    NEEDS_SHORT_STALL_LIMIT();
    Counting counting;
    const Tool tool([&] { counting.by_callback().start(); });
    stand_in::hold("slow");
    HsaDevice closed;
    closed.submit({closed.packet_for("slow"), closed.packet_for("slow")});
    stand_in::wait_until_held("slow");
    closed.shut_down();

    const HsaDevice left;
    left.submit({left.packet_for("add"), left.packet_for("add"), left.packet_for("slow")});
    CHECK(hsa_shut_down());

    const HsaDevice restarted;
    run(restarted, restarted.packet_for("add"));
    counting.stop();
    Doubles waves;
    for (const Result& result : counting.results()) {
        waves.push_back(result.records.empty() ? -1 : first_sum(result.records));
    }
    EXPECT_EQ(waves, (Doubles{-1, -1, 1, 1, -1, 1}));
}

TEST(AmdDeviceCounting, BeginsWithHsaAndSeesEveryQueueOfItsOwnGpu) {
    setenv("KFD_STAND_IN_PROFILER", "linux", 1);
    Counting counting;
    const Tool tool([&] {
        EXPECT_ERROR(rocprofiler_start_context(counting.whole_device(first_gpu().id).context()),
                     HSA_NOT_LOADED);
    });
    const Workload work;
    run_six_waves(work);
    const Doubles before = sample(counting);
    EXPECT_GE(before.at(1), 2);
    run_six_waves(work.with_new_queue());
    workload_on_other_device().value_or(work).run();
    EXPECT_EQ(sample(counting), (Doubles{before[0] + 4, before[1] + 2, before[2] + 1000}));
    counting.stop();
    EXPECT_FALSE(counters_are_running());
}

TEST(AmdDeviceCounting, IsRefusedWithoutTheDriversLock) {
    Counting counting;
    const Tool tool([&] { counting.whole_device(first_gpu().id); });
    const HsaDevice device;
    for (const auto& [driver, remedy] : {std::pair("unprivileged", "CAP_PERFMON"),
                                         {"busy", "another profiler"},
                                         {"absent", "this amdgpu driver"}}) {
        setenv("KFD_STAND_IN_PROFILER", driver, 1);
        testing::internal::CaptureStderr();
        EXPECT_NE(rocprofiler_start_context(counting.context()), ROCPROFILER_STATUS_SUCCESS);
        EXPECT_NE(testing::internal::GetCapturedStderr().find(remedy), std::string::npos) << driver;
        EXPECT_FALSE(counters_are_running());
    }
}

TEST(AmdDeviceCounting, AndDispatchCountingKeepEachOtherOut) {
    Counting whole;
    Counting each;
    const Tool tool([&] {
        whole.whole_device(first_gpu().id);
        each.by_callback().start();
    });
    const Workload work;
    const Gate gate = work.launch_held();
    EXPECT_ERROR(rocprofiler_start_context(whole.context()), CONTEXT_CONFLICT);
    gate.open();
    work.finish();
    whole.start();
    run_six_waves(work);
    EXPECT_EQ(sample(whole), (Doubles{4, 2, 1000}));
    whole.stop();
    run_six_waves(work);
    each.stop();
    ASSERT_EQ(each.count(), 3U);
    EXPECT_TRUE(each.results()[1].records.empty());
    EXPECT_EQ(first_sum(each.results()[2].records), 6);
}

TEST(AmdDeviceCounting, EndsWhenHsaShutsDown) {
    Counting counting;
    const Tool tool([&] { counting.whole_device(first_gpu().id); });
    CHECK(hsa_init());
    counting.start();
    EXPECT_TRUE(counters_are_running());
    CHECK(hsa_shut_down());
    EXPECT_FALSE(counters_are_running());
    EXPECT_ERROR(rocprofiler_sample_device_counting_service(
                     counting.context(), {}, ROCPROFILER_COUNTER_FLAG_NONE, nullptr, nullptr),
                 HSA_NOT_LOADED);
}

int* variable_on_host = nullptr;
int runs_of_kernel = 0;

TEST(AmdReplay, RestoresAModulesVariablesAndShowsNothingOfItsOwnWork) {
    Listener replaying;
    Listener tracing;
    Counting counting;
    const Tool tool([&] {
        tracing.records(kernel_records).records(copy_records).records(allocation_records);
        counting.by_callback();
        start_replaying(replaying);
    });
    const Workload work;
    hipFunction_t kernel = nullptr;
    void* variable = nullptr;
    size_t size_bytes = 0;
    CHECK(hipModuleGetFunction(&kernel, counted_program(0), "increment_variable"));
    CHECK(hipModuleGetGlobal(&variable, &size_bytes, counted_program(0), "variable"));
    variable_on_host = static_cast<int*>(stand_in::control()->host_pointer(number(variable)));
    stand_in::set_body(
        "increment_variable", +[] { ++*variable_on_host, ++runs_of_kernel; });
    tracing.start();
    counting.start();
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, work.handles().stream, nullptr,
                                nullptr));
    work.finish();
    tracing.flush();
    EXPECT_EQ(runs_of_kernel, 3);
    EXPECT_EQ(counting.count(), 3U);
    EXPECT_EQ(*variable_on_host, 6);
    EXPECT_EQ(tracing.names(), Names{kernel_record});
}

TEST(AmdReplay, TheProgramsSignalCompletesOnceAfterTheLastPass) {
    Listener replaying;
    hsa_signal_t done{};
    std::vector<hsa_signal_value_t> seen;
    const Tool tool([&] {
        start_replaying(replaying, [&] { seen.push_back(hsa_signal_load_scacquire(done)); });
    });
    HsaDevice device;
    Packet packet = device.packet_for("slow");
    packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
    packet.completion_signal = done = new_signal(5);
    device.submit({packet});
    run(device, waiting_for({}));
    EXPECT_EQ(seen, (std::vector<hsa_signal_value_t>{5, 5, 5}));
    EXPECT_EQ(hsa_signal_load_scacquire(done), 4);
    CHECK(hsa_signal_destroy(done));
    testing::internal::CaptureStderr();
    device.shut_down();
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");  // ROCr warns of signals that are left
}

TEST(AmdReplay, IsDeclinedWhileMemoryIsSharedWithOtherProcesses) {
    constexpr size_t size_bytes = 4 << 20;
    Listener replaying;
    int passes = 0;
    const Tool tool([&] { start_replaying(replaying, [&] { ++passes; }); });
    const HsaDevice device;
    char* const memory = device.allocate<char>(device.gpu, size_bytes);
    hsa_amd_ipc_memory_t handle{};
    CHECK(hsa_amd_ipc_memory_create(memory, size_bytes, &handle));
    run(device, device.packet_for("slow"));
    EXPECT_EQ(passes, 0);
    CHECK(hsa_amd_memory_pool_free(memory));
    run(device, device.packet_for("slow"));
    EXPECT_EQ(passes, 3);
}

TEST(AmdReplay, IsDeclinedForPageableAndManagedMemory) {
    setenv("HSA_XNACK", "1", 1);
    Listener replaying;
    int passes = 0;
    const Tool tool([&] { start_replaying(replaying, [&] { ++passes; }); });
    const HsaDevice device;
    alignas(4096) static std::array<int, 1024> pageable;
    Packet packet = device.packet_for("add");
    int** const arguments = device.allocate<int*>(device.host, 2);
    packet.kernarg_address = static_cast<void*>(arguments);
    arguments[0] = pageable.data();
    run(device, packet);
    EXPECT_EQ(passes, 0);
    arguments[0] = nullptr;
    run(device, packet);
    EXPECT_EQ(passes, 3);
    hsa_amd_svm_attribute_pair_t access{HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, device.gpu.handle};
    CHECK(hsa_amd_svm_attributes_set(pageable.data(), sizeof pageable, &access, 1));
    run(device, packet);
    EXPECT_EQ(passes, 3);
}

TEST(AmdReplay, WaitsForKernelsOfOtherGpus) {
    Listener replaying;
    std::atomic<int> passes{0};
    const Tool tool([&] { start_replaying(replaying, [&] { ++passes; }); });
    const Workload work;
    const Workload other = workload_on_other_device().value_or(work);
    replaying.stop();
    const Gate gate = other.launch_held();
    replaying.start();
    {
        const std::jthread launcher([&] { work.run(); });
        EXPECT_TRUE(stays_false([&] { return passes > 0; }));
        gate.open();
    }
    EXPECT_EQ(passes, 3);
}

TEST(Stalls, OnAmdAKernelBehindAWaitForTheProgramRunsOnce) {
    NEEDS_SHORT_STALL_LIMIT();
    Listener replaying;
    Counting counting;
    const Tool tool([&] {
        start_replaying(replaying);
        counting.by_callback().start();
    });
    const HsaDevice device;
    const hsa_signal_t later = new_signal(1);
    device.submit({waiting_for(later)});
    device.submit({device.packet_for("slow")});
    hsa_signal_store_screlease(later, 0);
    run(device, waiting_for({}));
    counting.flush();
    counting.wait_for(1);
    EXPECT_EQ(counting.offers(), 1U);
}

}  // namespace
