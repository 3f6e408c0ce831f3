// What a tool sees of device work.

#include <roctracer/roctracer_hsa.h>

#include <cinttypes>
#include <set>
#include <thread>

#include "hip_support.hpp"
#include "hsa_device.hpp"
#include "roctracer_support.hpp"

// Last, as it includes nothing that it needs.
#include <hip/amd_detail/hip_runtime_prof.h>

namespace {

constexpr int count = 1 << 18;
constexpr size_t bytes = count * sizeof(int);

// By the device's position in HIP's list.
std::vector<int> gpu_nodes() {
    std::vector<int> nodes;
    const auto visit = [](hsa_agent_t agent, void* list) {
        hsa_device_type_t type{};
        int node = 0;
        CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
        CHECK(
            hsa_agent_get_info(agent, hsa_agent_info_t(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID), &node));
        if (type == HSA_DEVICE_TYPE_GPU) static_cast<std::vector<int>*>(list)->push_back(node);
        return HSA_STATUS_SUCCESS;
    };
    CHECK(hsa_iterate_agents(visit, &nodes));
    return nodes;
}

Records with_id(const Records& records, activity_domain_t domain, uint64_t id) {
    Records found;
    for (const roctracer_record_t& record : records) {
        if (record.domain == domain && record.correlation_id == id) found.push_back(record);
    }
    return found;
}

// With 1, the HSA calls inside each launch have ids of their own.
void kernels(const Numbers& numbers) {
    TestPool pool(1 << 16);
    std::vector<uint64_t> launches;
    const HipCallbacks callbacks(hip_api, [&](uint32_t op, const hip_api_data_t& data) {
        if (op != HIP_API_ID_hipLaunchKernel || !is_enter(data)) return;
        const auto& launch = data.args.hipLaunchKernel;
        REQUIRE(launch.numBlocks.x == 2 && launch.dimBlocks.x == 32 && launch.sharedMemBytes == 8);
        REQUIRE(hipKernelNameRefByPtr(launch.function_address, launch.stream) ==
                std::string("add"));
        launches.push_back(data.correlation_id);
    });
    pool.enable(hip_api);
    pool.enable(hip_ops);
    if (numbers.at(0) == 1) pool.enable(ACTIVITY_DOMAIN_HSA_API);
    for (const int device : {0, 1}) {
        CHECK(hipSetDevice(device));
        int* const values = device_zeros(64);
        CHECK(hipDeviceSynchronize());
        hipStream_t stream = new_stream();
        for (hipStream_t to : {stream, stream, new_stream()}) add<<<2, 32, 8, to>>>(values, 64, 1);
        CHECK(hipDeviceSynchronize());
        require_all(values, 64, 3);
    }
    const Records records = pool.flushed();
    const uint64_t end_ns = now_ns();
    pool.close();

    REQUIRE(launches.size() == 6);
    std::vector<uint64_t> queues;
    for (const uint64_t id : launches) {
        const Records calls = with_id(records, hip_api, id), work = with_id(records, hip_ops, id);
        REQUIRE(calls.size() == 1 && calls[0].op == HIP_API_ID_hipLaunchKernel && work.size() == 1);
        const roctracer_record_t& kernel = work[0];
        REQUIRE(kernel.op == HIP_OP_ID_DISPATCH && kernel.kind == kHipVdiCommandKernel);
        REQUIRE(kernel.kernel_name == std::string("add"));
        REQUIRE(kernel.device_id == gpu_nodes().at(queues.size() / 3));
        REQUIRE(calls[0].begin_ns < kernel.begin_ns && kernel.begin_ns < kernel.end_ns);
        REQUIRE(kernel.end_ns <= end_ns);
        queues.push_back(kernel.queue_id);
        std::printf("launch %" PRIu64 "\n", id);
    }
    REQUIRE(queues[0] == queues[1] && queues[1] != queues[2]);
}

// HIP does some with its copy engines and some with kernels. No call is traced here.
void copies(const Numbers& /*unused*/) {
    CHECK(hipSetDevice(1));
    char* const device = reinterpret_cast<char*>(device_zeros(2 * count));
    char* pinned = nullptr;
    CHECK(hipHostMalloc(&pinned, bytes));
    std::vector<char> pageable(bytes);
    CHECK(hipDeviceSynchronize());
    TestPool pool;
    CHECK(roctracer_enable_op_activity_expl(hip_ops, HIP_OP_ID_COPY, pool.handle));
    const auto require_copy = [&](hipError_t status, uint32_t kind, size_t size) {
        CHECK(status);
        slow<<<1, 1>>>();
        CHECK(hipDeviceSynchronize());
        size_t sum = 0;
        for (const roctracer_record_t& copy : pool.flushed()) {
            REQUIRE(copy.op == HIP_OP_ID_COPY && copy.device_id == gpu_nodes().at(1));
            REQUIRE(copy.kind == kind && copy.begin_ns < copy.end_ns);
            sum += copy.bytes;
        }
        check_status(sum == size ? 0 : 1, ("a copy of " + std::to_string(size)).c_str());
    };
    constexpr uint32_t in = kHipHipVdiMemcpyHostToDevice, out = kHipVdiMemcpyDeviceToHost;
    require_copy(hipMemcpy(device, pinned, bytes, hipMemcpyHostToDevice), in, bytes);
    require_copy(hipMemcpyAsync(pinned, device, bytes - 8, hipMemcpyDeviceToHost), out, bytes - 8);
    require_copy(hipMemcpyHtoD(device, pageable.data(), 100'000), in, 100'000);
    require_copy(hipMemcpy(pinned, device, 256, hipMemcpyDeviceToHost), out, 256);
    require_copy(hipMemcpyDtoD(device, device + bytes, 4000), kHipVdiMemcpyDeviceToDevice, 4000);
    require_copy(hipMemset(device + 1, 7, 1001), kHipVdiFillMemory, 1001);
    require_copy(hipMemsetD32(device, 7, 500), kHipVdiFillMemory, 2000);
    require_copy(hipMemset2D(device, 256, 7, 128, 3), kHipVdiFillMemory, 384);
    pool.close();
}

void hsa_work(const Numbers& /*unused*/) {
    int* const values = device_zeros(count);
    int* pinned = nullptr;
    CHECK(hipHostMalloc(&pinned, bytes));
    CHECK(hipDeviceSynchronize());
    TestPool pool;
    pool.enable(ACTIVITY_DOMAIN_HSA_OPS);
    add<<<1, 1>>>(values, 1, 1);
    CHECK(hipDeviceSynchronize());
    const Records kernels = pool.flushed();
    CHECK(hipMemcpy(pinned, values, bytes, hipMemcpyDeviceToHost));
    const Records copies = pool.flushed();
    pool.close();
    REQUIRE(kernels.size() == 1 && kernels[0].domain == ACTIVITY_DOMAIN_HSA_OPS);
    REQUIRE(kernels[0].op == HSA_OP_ID_DISPATCH && kernels[0].kernel_name == std::string("add"));
    REQUIRE(copies.size() == 1 && copies[0].op == HSA_OP_ID_COPY && copies[0].bytes == bytes);
    REQUIRE(copies[0].device_id == gpu_nodes().at(0));
}

void graph(const Numbers& /*unused*/) {
    hipStream_t stream = new_stream();
    hipGraph_t captured = nullptr;
    hipGraphExec_t executable = nullptr;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (int node = 0; node < 3; ++node) slow<<<1, 1, 0, stream>>>();
    CHECK(hipStreamEndCapture(stream, &captured));
    CHECK(hipGraphInstantiate(&executable, captured, nullptr, nullptr, 0));
    TestPool pool;
    pool.enable(hip_ops);
    CHECK(roctracer_enable_op_activity_expl(hip_api, HIP_API_ID_hipGraphLaunch, pool.handle));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    const Records records = pool.flushed();
    pool.close();
    REQUIRE(records.size() == 4);
    REQUIRE(with_id(records, hip_ops, records[0].correlation_id).size() == 3);
}

void launch_and_hold() {
    stand_in::hold("slow");
    slow<<<1, 1>>>();
    stand_in::wait_until_held("slow");
}

void finish_held() {
    stand_in::release_all("slow");
    CHECK(hipDeviceSynchronize());
}

// As happens behind a full queue.
void passed_on_late(const Numbers& /*unused*/) {
    const HsaDevice device;
    hsa_kernel_dispatch_packet_t packet = device.packet_for("slow");
    packet.completion_signal = new_signal(1);
    TestPool pool;
    pool.enable(hip_ops);
    const uint64_t index = device.write({packet});
    CHECK(roctracer_disable_domain_activity(hip_ops));
    std::thread([&] { device.ring_doorbell(index); }).join();
    wait_for_zero(packet.completion_signal);
    REQUIRE(pool.flushed().size() == 1);
    pool.close();
}

void in_flight(const Numbers& /*unused*/) {
    TestPool first, second;
    launch_and_hold();
    first.enable(hip_ops);
    finish_held();
    REQUIRE(first.flushed().empty());

    launch_and_hold();
    CHECK(roctracer_disable_domain_activity(hip_ops));
    REQUIRE(first.flushed().empty());
    second.enable(hip_ops);
    finish_held();
    REQUIRE(first.flushed().size() == 1 && second.flushed().empty());

    slow<<<1, 1>>>();
    CHECK(hipDeviceSynchronize());
    launch_and_hold();
    second.close();
    REQUIRE(second.received().size() == 1);
    finish_held();
    REQUIRE(first.flushed().empty() && second.received().empty());
    first.close();
}

// Returns from main with a kernel in flight, which ends only once the exit has begun.
void unfinished(const Numbers& /*unused*/) {
    auto& pool = *new TestPool;
    pool.on_batch = [](const Records& batch) {
        for (const roctracer_record_t& record : batch) std::printf("%s\n", record.kernel_name);
    };
    pool.enable(hip_ops);
    launch_and_hold();
    struct ReleaseAtExit {
        ~ReleaseAtExit() {
            std::thread([] { stand_in::release_all("slow"); }).detach();
        }
    };
    static thread_local const ReleaseAtExit release;
}

void threads(const Numbers& /*unused*/) {
    constexpr size_t launches = 500;
    TestPool pool(16);
    pool.enable(hip_ops);
    CHECK(roctracer_enable_op_activity_expl(hip_api, HIP_API_ID_hipLaunchKernel, pool.handle));
    std::vector<std::thread> launchers;
    for (const int device : {0, 1, 0, 1}) {
        launchers.emplace_back([device] {
            CHECK(hipSetDevice(device));
            hipStream_t stream = new_stream();
            for (size_t launch = 0; launch < launches; ++launch) slow<<<1, 1, 0, stream>>>();
            CHECK(hipStreamSynchronize(stream));
        });
    }
    for (std::thread& launcher : launchers) launcher.join();
    std::multiset<uint64_t> calls, work;
    for (const roctracer_record_t& record : pool.flushed()) {
        (record.domain == hip_api ? calls : work).insert(record.correlation_id);
    }
    REQUIRE(calls.size() == 4 * launches && calls == work);
    pool.close();
}

}  // namespace

int main(int argc, char** argv) {
    Scenarios scenarios{{"kernels", kernels},     {"copies", copies},
                        {"hsa_work", hsa_work},   {"graph", graph},
                        {"in_flight", in_flight}, {"unfinished", unfinished},
                        {"threads", threads},     {"passed_on_late", passed_on_late}};
    scenarios.merge(call_scenarios());
    scenarios.merge(error_scenarios());
    scenarios.merge(pool_scenarios());
    return run_hip_scenario(argc, argv, scenarios);
}
