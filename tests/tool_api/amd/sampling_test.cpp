// PC samples that the stand-in writes as ROCr's trap handler would. tests/amd/test_sampling.py
// gives each suite its runtime and its GPU.
#include <rocprofiler-sdk/pc_sampling.h>
#include <sys/wait.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "tool_api/amd/handles.hpp"
#include "tool_api/sampling/sampling.hpp"
#include "tool_api/waits.hpp"

#include "amd/programs/hsa_device.hpp"

namespace {

using stand_in::Wave;
using HostTrap = rocprofiler_pc_sampling_record_host_trap_v0_t;
using Stochastic = rocprofiler_pc_sampling_record_stochastic_v0_t;
using Packet = hsa_kernel_dispatch_packet_t;

constexpr auto host_trap = ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP;
constexpr auto stochastic = ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC;
constexpr uint32_t ring_size = HsaDevice::queue_packets;

rocprofiler_agent_id_t first_gpu() { return list_agents().at(1)->id; }

bool is_gpu_sampling() {
    return stand_in::control()->sampling_is_running(
        static_cast<uint32_t>(list_agents()[1]->gpu_id));
}

// A context with samples, kernels and retirements in one buffer. It keeps whole records.
class Recording {
  public:
    struct Entry {
        rocprofiler_record_header_t header;
        std::array<uint64_t, 32> payload;
    };

    rocprofiler_status_t configure(rocprofiler_pc_sampling_method_t method,
                                   uint64_t interval = 1024) {
        if (context.handle == 0) create();
        const auto unit = method == host_trap ? ROCPROFILER_PC_SAMPLING_UNIT_TIME
                                              : ROCPROFILER_PC_SAMPLING_UNIT_CYCLES;
        return rocprofiler_configure_pc_sampling_service(context, first_gpu(), method, unit,
                                                         interval, buffer_, 0);
    }

    void set_up(rocprofiler_pc_sampling_method_t method = host_trap) {
        EXPECT_OK(configure(method));
        start();
    }

    void start() const { EXPECT_OK(rocprofiler_start_context(context)); }
    void stop() const { EXPECT_OK(rocprofiler_stop_context(context)); }

    // These flush.
    template <typename Record>
    std::vector<Record> records(unsigned category, unsigned kind) {
        EXPECT_OK(rocprofiler_flush_buffer(buffer_));
        std::vector<Record> found;
        for (const auto& [header, payload] : entries) {
            if (header.hash != rocprofiler_record_header_compute_hash(category, kind)) continue;
            std::memcpy(static_cast<void*>(&found.emplace_back()), payload.data(), sizeof(Record));
            EXPECT_EQ(found.back().size, sizeof(Record));
        }
        return found;
    }

    template <typename Record = HostTrap>
    std::vector<Record> samples() {
        return records<Record>(ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING,
                               std::is_same_v<Record, HostTrap>
                                   ? ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE
                                   : ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE);
    }

    std::vector<KernelRecord> kernels() {
        return records<KernelRecord>(ROCPROFILER_BUFFER_CATEGORY_TRACING, kernel_records);
    }

    // For each sample, the size of its dispatch's grid. The sample must be of the last workgroup.
    // They go by time, since one whose dispatch is in doubt is delivered when that is settled.
    Values sampled_grids() {
        std::vector<HostTrap> all = samples();
        std::ranges::sort(
            all, {}, [](const HostTrap& one) { return std::pair(one.timestamp, one.dispatch_id); });
        std::map<uint64_t, KernelRecord> by_id;
        for (const KernelRecord& kernel : kernels())
            by_id[kernel.dispatch_info.dispatch_id] = kernel;
        Values grids;
        for (const HostTrap& sample : all) {
            const KernelRecord& kernel = by_id.at(sample.dispatch_id);
            grids.push_back(kernel.dispatch_info.grid_size.x);
            EXPECT_EQ(sample.workgroup_id.x + 1, grids.back());
            EXPECT_EQ(sample.correlation_id.internal, kernel.correlation_id.internal);
        }
        return grids;
    }

    rocprofiler_context_id_t context{};
    std::vector<Entry> entries;
    uint64_t drop_count = 0;

  private:
    void create() {
        const auto keep = [](rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                             rocprofiler_record_header_t** headers, size_t count, void* data,
                             uint64_t drops) {
            auto& self = *static_cast<Recording*>(data);
            for (const auto* header : std::span(headers, count)) {
                const uint64_t size = *static_cast<const uint64_t*>(header->payload);
                ASSERT_LE(size, sizeof(Entry::payload));
                std::memcpy(self.entries.emplace_back(Entry{*header}).payload.data(),
                            header->payload, size);
            }
            self.drop_count = drops;
        };
        EXPECT_OK(rocprofiler_create_context(&context));
        EXPECT_OK(rocprofiler_create_buffer(
            context, 8 << 20, SIZE_MAX, ROCPROFILER_BUFFER_POLICY_LOSSLESS, keep, this, &buffer_));
        EXPECT_OK(rocprofiler_configure_buffer_tracing_service(context, kernel_records, nullptr, 0,
                                                               buffer_));
    }

    rocprofiler_buffer_id_t buffer_{};
};

// Kernels with the grids `first` to `last`. It does not wait for them.
hsa_signal_t submit(const HsaDevice& device, uint32_t first, uint32_t last, size_t batch = 1,
                    const char* kernel = "slow") {
    Packet packet = device.packet_for(kernel);
    packet.completion_signal = new_signal(last - first + 1);
    std::vector<Packet> packets;
    for (packet.grid_size_x = first; packet.grid_size_x <= last; ++packet.grid_size_x) {
        packets.push_back(packet);
        if (packets.size() == batch || packet.grid_size_x == last)
            device.submit(std::exchange(packets, {}));
    }
    return packet.completion_signal;
}

void run(const HsaDevice& device, uint32_t first, uint32_t last, size_t batch = 1) {
    wait_for_zero(submit(device, first, last, batch));
}

// Runs one kernel that gives these samples, and checks what both methods have in common.
template <typename Record>
std::vector<Record> five_samples(rocprofiler_pc_sampling_method_t method, std::vector<Wave> waves) {
    Recording recording;
    Listener code;
    const Tool tool([&] {
        recording.set_up(method);
        code.with_runtimes_own_code().callbacks(code_callbacks).start();
    });
    const HsaDevice device;
    for (uint32_t index = 0; index < 5; ++index) {
        waves.at(index).offset = 4 * index;
        waves[index].exec_mask = 0xf000'0000'0000'0001 + index;
        waves[index].wave_and_chiplet = 10 + index;
    }
    stand_in::sample_at_end("slow", waves);
    Packet packet = device.packet_for("slow");
    packet.grid_size_x = 3, packet.grid_size_y = 4, packet.grid_size_z = 5;
    packet.completion_signal = new_signal(1);
    EXPECT_OK(rocprofiler_push_external_correlation_id(recording.context, this_thread(), {77}));
    device.submit({packet});
    wait_for_zero(packet.completion_signal);

    const std::vector<Record> samples = recording.samples<Record>();
    const KernelRecord kernel = recording.kernels().at(0);
    const auto object = code.only(object_load).as<ObjectData>();
    uint64_t entry_offset = 0;
    for (const Event& event : code.events(symbol_load)) {
        const auto& symbol = event.as<SymbolData>();
        if (symbol.kernel_id != kernel.dispatch_info.kernel_id) continue;
        entry_offset =
            symbol.kernel_object + symbol.kernel_code_entry_byte_offset - object.load_base;
    }
    EXPECT_EQ(samples.size(), 5U);
    EXPECT_EQ(recording.entries.size(), 1 + waves.size());
    EXPECT_EQ(recording.drop_count, 0U);
    for (uint32_t index = 0; index < samples.size(); ++index) {
        const Record& sample = samples[index];
        EXPECT_EQ(sample.pc.code_object_id, object.code_object_id);
        EXPECT_EQ(sample.pc.code_object_offset, entry_offset + 4 * index);
        EXPECT_EQ(sample.exec_mask, 0xf000'0000'0000'0001 + index);
        EXPECT_EQ(sample.wave_in_group, 10 + index);
        const auto [x, y, z] = sample.workgroup_id;
        EXPECT_EQ((Values{x, y, z}), (Values{2, 3, 4}));
        EXPECT_EQ(sample.dispatch_id, kernel.dispatch_info.dispatch_id);
        EXPECT_EQ(sample.correlation_id.internal, kernel.correlation_id.internal);
        EXPECT_EQ(sample.correlation_id.external.value, 77U);
        EXPECT_GE(sample.timestamp + 1000, kernel.start_timestamp);
        EXPECT_LE(sample.timestamp, kernel.end_timestamp + 1000);
    }
    using Invalid = rocprofiler_pc_sampling_record_invalid_t;
    EXPECT_EQ(recording
                  .records<Invalid>(ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING,
                                    ROCPROFILER_PC_SAMPLING_RECORD_INVALID_SAMPLE)
                  .size(),
              waves.size() - 5);
    return samples;
}

TEST(AmdSamples, FiveArriveByAFlushInOrderAndIntact) {
    const std::vector<Wave> waves(5, {.hardware_id = 5 << 13 | 9 << 8 | 2 << 4 | 7});
    for (const HostTrap& sample : five_samples<HostTrap>(host_trap, waves)) {
        const auto id = sample.hw_id;
        EXPECT_EQ((Values{id.shader_engine_id, id.cu_or_wgp_id, id.simd_id, id.wave_id}),
                  (Values{5, 9, 2, 7}));
    }
}

TEST(AmdSamples, OfNoKnownDispatchAreDroppedAndOfNoKnownCodeKeepTheirAddress) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    stand_in::sample_at_end("slow", {{.doorbell_offset = 100}, {.address = 0x1234}});
    run(device, 1, 1);
    const std::vector<HostTrap> samples = recording.samples();
    ASSERT_EQ(samples.size(), 1U);
    EXPECT_EQ(samples[0].pc.code_object_id, 0U);
    EXPECT_EQ(samples[0].pc.code_object_offset, 0x1234U);
    EXPECT_EQ(recording.drop_count, 0U);
}

// The batches overflow the device's ring, which makes ROCr put barriers of its own into it.
TEST(AmdSamples, KeepTheirDispatchWhileTheRingWrapsAround) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    stand_in::sample_at_end("slow", {{}});
    uint32_t count = 0;
    for (const size_t batch : {1, 7, 33, 47, 64}) {
        run(device, count + 1, count + 500, batch);
        count += 500;
    }
    EXPECT_EQ(recording.sampled_grids(), from_one_to(count));
    EXPECT_EQ(recording.drop_count, 0U);
}

// Fills the ring with barriers, which the device passes, up to the slot of the queue's first
// packet.
void go_round(const HsaDevice& device) {
    Packet barrier{.header = HSA_PACKET_TYPE_BARRIER_AND};
    for (uint32_t index = 1; index < ring_size; ++index) {
        barrier.completion_signal = new_signal(1);
        device.submit({barrier});
        wait_for_zero(barrier.completion_signal);
    }
}

// The second kernel takes the slot of the first, which is still running.
void start_two_in_one_slot(
    const HsaDevice& device, bool is_ordered, const Action& between = [] {}) {
    stand_in::hold("slow");
    Packet packet = device.packet_for("slow");
    device.submit({packet});
    stand_in::wait_until_held("slow");
    go_round(device);
    between();
    packet.grid_size_x = 2;
    if (!is_ordered) packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
    device.submit({packet});
}

void finish_held(const HsaDevice& device) {
    stand_in::release_all("slow");
    const hsa_signal_t done = new_signal(1);
    device.submit({{.header = HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER,
                    .completion_signal = done}});
    wait_for_zero(done);
}

TEST(AmdSamples, OfARunningKernelArriveAtOnceThoughTheNextInItsSlotIsWaiting) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    start_two_in_one_slot(device, true);
    stand_in::sample_now({{}});
    EXPECT_EQ(recording.samples().size(), 1U);
    stand_in::sample_at_end("slow", {{}});
    finish_held(device);
    EXPECT_EQ(recording.sampled_grids(), (Values{1, 1, 2}));
}

TEST(AmdSamples, OfAKernelFromBeforeTheStartDoNotGoToTheNextInItsSlot) {
    Recording recording;
    const Tool tool([&] { EXPECT_OK(recording.configure(host_trap)); });
    const HsaDevice device;
    start_two_in_one_slot(device, true, [&] { recording.start(); });
    stand_in::sample_now({{}});
    EXPECT_EQ(recording.samples().size(), 0U);
    stand_in::sample_at_end("slow", {{}});
    finish_held(device);
    EXPECT_EQ(recording.sampled_grids(), Values{2});
}

TEST(AmdSamples, OfTwoKernelsThatRunInOneSlotAreLostWhileBothRun) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    start_two_in_one_slot(device, false);
    stand_in::wait_until_held("slow", 2);
    stand_in::sample_now({{}});
    stand_in::release_one("slow");
    wait_until([&] { return recording.kernels().size() == 1; });
    stand_in::sample_now({{}});
    finish_held(device);
    EXPECT_EQ(recording.sampled_grids(), Values{2});
    EXPECT_EQ(recording.drop_count, 2U);
}

TEST(AmdSamples, OfQueuesSideBySideAreToldApart) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const std::array<HsaDevice, 2> devices;
    stand_in::hold("slow");
    const std::array done{submit(devices[0], 1, 1), submit(devices[1], 2, 2)};
    stand_in::wait_until_held("slow", 2);
    stand_in::sample_now({{}});
    stand_in::release_all("slow");
    for (const hsa_signal_t signal : done) wait_for_zero(signal);
    stand_in::sample_at_end("slow", {{}});
    on_threads(2, [&](int index) { run(devices.at(index), 3 + 200 * index, 202 + 200 * index); });
    EXPECT_EQ(sorted(recording.sampled_grids()), from_one_to(402));
}

TEST(AmdSamples, OfADestroyedQueueDoNotGoToTheNextWithItsDoorbell) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    HsaDevice device;
    stand_in::sample_at_end("slow", {{}});
    for (uint32_t grid = 1; grid <= 10; ++grid) {
        run(device, grid, grid);
        CHECK(hsa_queue_destroy(device.queue));
        CHECK(hsa_queue_create(device.gpu, ring_size, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0, 0,
                               &device.queue));
    }
    EXPECT_EQ(recording.sampled_grids(), from_one_to(10));
}

// Most of the kernels are still in the program's ring when the context stops.
TEST(AmdSamples, GoOnAfterAStopUntilTheLastKernelFromBeforeHasEnded) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    stand_in::hold("slow");
    stand_in::sample_at_end("slow", {{}});
    submit(device, 1, 80);
    recording.stop();
    const hsa_signal_t done = submit(device, 1000, 1000);
    EXPECT_TRUE(recording.samples().empty());
    EXPECT_TRUE(is_gpu_sampling());
    stand_in::release_all("slow");
    wait_for_zero(done);
    wait_until([] { return !is_gpu_sampling(); });
    run(device, 2000, 2000);
    recording.start();
    run(device, 81, 81);
    EXPECT_EQ(recording.sampled_grids(), from_one_to(81));
}

TEST(AmdSamples, GoOnWhenHsaHasShutDownAndStartedAgain) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    stand_in::sample_at_end("slow", {{}});
    for (uint32_t grid = 1; grid <= 3; ++grid) {
        HsaDevice device;
        run(device, grid, grid);
        if (grid == 2) CHECK(hsa_shut_down());  // with all else left as it is
        if (grid != 2) device.shut_down();
        EXPECT_FALSE(is_gpu_sampling());
    }
    EXPECT_EQ(recording.sampled_grids(), from_one_to(3));
    std::set<uint64_t> objects;
    for (const HostTrap& sample : recording.samples()) objects.insert(sample.pc.code_object_id);
    EXPECT_EQ(objects, (std::set<uint64_t>{1, 2, 3}));
}

TEST(AmdSamples, ThatOverflowTheDevicesBufferAreCounted) {
    constexpr size_t capacity = 3072;
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    stand_in::sample_at_end("slow", std::vector<Wave>(capacity + 7));
    run(device, 1, 1);
    EXPECT_EQ(recording.samples().size(), capacity);
    EXPECT_EQ(recording.drop_count, 7U);
}

TEST(AmdSamples, LetIdsRetireThoughNobodyFlushes) {
    Recording recording;
    Listener retirements;
    const Tool tool([&] {
        recording.set_up();
        retirements.buffer({.watermark_bytes = 0}).records(retirement_records).start();
    });
    const HsaDevice device;
    run(device, 1, 300);
    retirements.wait_for(retirement, 300);
    EXPECT_EQ(retirements.count(retirement), 300U);
}

TEST(AmdSamples, AreNeitherAwaitedNorRepeatedByAForkedChild) {
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    const HsaDevice device;
    stand_in::hold("slow");
    submit(device, 1, 1);
    stand_in::wait_until_held("slow");
    stand_in::sample_now({{}});
    const pid_t child = fork();
    if (child == 0) {
        testing::internal::CaptureStderr();
        _exit(recording.samples().empty() && testing::internal::GetCapturedStderr().empty() ? 0
                                                                                            : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    finish_held(device);
    EXPECT_EQ(recording.sampled_grids(), Values{1});
}

TEST(AmdSamples, LeaveTheProgramsFineGrainedMemoryAlone) {
    setenv("HSA_FORCE_FINE_GRAIN_PCIE", "1", 1);
    Recording recording;
    const Tool tool([&] { recording.set_up(); });
    hsa_amd_memory_pool_t pool{};
    const auto keep_fine = [](hsa_amd_memory_pool_t candidate, void* found) {
        uint32_t flags = 0;
        hsa_amd_memory_pool_get_info(candidate, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
        if ((flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) != 0) {
            *static_cast<hsa_amd_memory_pool_t*>(found) = candidate;
        }
        return HSA_STATUS_SUCCESS;
    };
    CHECK(hsa_amd_agent_iterate_memory_pools(hsa_agents().at(1), keep_fine, &pool));
    std::array<void*, 2> blocks{};
    for (void*& block : blocks) CHECK(hsa_amd_memory_pool_allocate(pool, 512 << 10, 0, &block));
    CHECK(hsa_amd_memory_pool_free(blocks[0]));  // leaves a hole that ROCr's buffers fit
    int* const value = static_cast<int*>(stand_in::control()->host_pointer(number(blocks[1])));
    *value = 42;
    const HsaDevice device;
    run(device, 1, 1);
    EXPECT_EQ(*value, 42);
}

void expect_refusal(const char* obstacle, rocprofiler_status_t wanted, const char* text) {
    setenv("KFD_STAND_IN_SAMPLING", obstacle, 1);
    Recording recording;
    const Tool tool([&] {
        testing::internal::CaptureStderr();
        EXPECT_EQ(recording.configure(host_trap), wanted);
        const std::string message = testing::internal::GetCapturedStderr();
        EXPECT_NE(message.find(text), std::string::npos) << message;
        recording.start();
    });
    const HsaDevice device;
    run(device, 1, 1);
    EXPECT_EQ(recording.kernels().size(), 1U);
}

TEST(AmdSamplingStatuses, AnOldDriverIsNamed) {
    expect_refusal("old_driver", ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL, "amdgpu driver");
}

TEST(AmdSamplingStatuses, ADebuggerIsNamed) {
    expect_refusal("debugger", ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE, "debugger");
}

TEST(AmdSamplingStatuses, AnotherProcessesIntervalIsNamed) {
    expect_refusal("other_process", ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE, "interval of 500");
}

TEST(AmdSamplingStatuses, Rocm6NeedsItsFragmentAllocator) {
    setenv("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1", 1);
    expect_refusal("", ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE, "HSA_DISABLE_FRAGMENT_ALLOCATOR");
}

TEST(AmdSamplingStatuses, Rocm6HasNoStochasticSampling) {
    Recording recording;
    const Tool tool([&] {
        EXPECT_EQ(configurations_of(first_gpu()).size(), 1U);
        EXPECT_ERROR(recording.configure(stochastic), INVALID_ARGUMENT);
    });
}

TEST(Rocm5, RefusesSamplingAndGoesOnTracing) {
    expect_refusal("", ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE, "ROCm 6.2 or later");
}

// No ROCr at hand has stochastic sampling. It handles the samples of both methods alike, so its
// table is patched to check what it is asked for, and to ask for host traps instead.
void lend_stochastic_sampling() {
    using Create =
        hsa_status_t(hsa_agent_t, uint32_t, uint32_t, size_t, size_t, size_t, void*, void*, void*);
    struct Table {
        uint32_t version[4];
        void* entries[7];
    };
    static Create* real = nullptr;
    const auto patch = [](rocprofiler_intercept_table_t, uint64_t, uint64_t, void** tables,
                          uint64_t, void*) {
        Create* const create = [](hsa_agent_t agent, uint32_t method, uint32_t unit,
                                  size_t interval, size_t latency, size_t size, void* callback,
                                  void* data, void* handle) {
            EXPECT_EQ((Values{method, unit, interval}), (Values{1, 1, 1024}));
            return real(agent, 0, 0, interval, latency, size, callback, data, handle);
        };
        auto* const extension = static_cast<Table*>(static_cast<Table*>(tables[0])->entries[5]);
        real = reinterpret_cast<Create*>(
            std::exchange(extension->entries[1], reinterpret_cast<void*>(create)));
    };
    EXPECT_OK(rocprofiler_at_intercept_table_registration(patch, ROCPROFILER_HSA_TABLE, nullptr));
}

TEST(Rocm7OnRdna4, FiveStochasticSamplesArriveIntactAndAnInvalidOneAsSuch) {
    const Tool lender(lend_stochastic_sampling);
    const Wave waiting{.snapshot = {1 | 2 << 2 | 2 << 6, 12 | 1 << 12 | 1 << 18, 3}};
    const Wave issuing{.snapshot = {1 | 2 | 9 << 2, 5}};
    const auto samples =
        five_samples<Stochastic>(stochastic, {waiting, waiting, waiting, waiting, issuing, {}});
    const Stochastic& first = samples.at(0);
    EXPECT_FALSE(first.wave_issued);
    EXPECT_EQ(first.inst_type, ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_TEX);
    EXPECT_EQ(first.snapshot.reason_not_issued,
              ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT);
    EXPECT_TRUE(first.snapshot.arb_state_issue_valu && first.snapshot.arb_state_stall_vmem_tex);
    EXPECT_EQ(first.wave_count, 12U);
    EXPECT_TRUE(first.flags.has_memory_counter);
    EXPECT_EQ(first.memory_counters.load_cnt, 3U);
    EXPECT_TRUE(samples.at(4).wave_issued);
    EXPECT_EQ(samples[4].inst_type, ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_BRANCH_TAKEN);
}

TEST(Rocm7OnRdna4, StochasticSamplingComesFirstAndTakesPowersOfTwo) {
    const Tool tool([] {
        const SamplingConfigurations offers = configurations_of(first_gpu());
        ASSERT_EQ(offers.size(), 2U);
        EXPECT_EQ(offers[0].method, stochastic);
        EXPECT_EQ(offers[0].unit, ROCPROFILER_PC_SAMPLING_UNIT_CYCLES);
        EXPECT_EQ(
            (Values{offers[0].min_interval, offers[0].max_interval, offers[0].flags}),
            (Values{256, 1U << 31, ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2}));
    });
}

TEST(Rocm7OnCdna3, FiveStochasticSamplesArriveWithoutTheirSnapshotAndAWarningSaysSo) {
    const Tool lender(lend_stochastic_sampling);
    testing::internal::CaptureStderr();
    const std::vector<Wave> waves(5, {.snapshot = {~0U, ~0U, ~0U}});
    for (const Stochastic& sample : five_samples<Stochastic>(stochastic, waves)) {
        EXPECT_EQ((Values{sample.wave_issued, sample.inst_type, sample.wave_count,
                          sample.snapshot.reason_not_issued}),
                  Values(4, 0));
    }
    EXPECT_NE(testing::internal::GetCapturedStderr().find("no issue state"), std::string::npos);
}

}  // namespace
