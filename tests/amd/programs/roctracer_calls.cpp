// What a tool sees of calls.

#include <roctracer/roctracer_hsa.h>
#include <roctracer/roctracer_roctx.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <future>
#include <set>
#include <stdexcept>
#include <thread>

#include "roctracer_support.hpp"

namespace {

using Strings = std::vector<std::string>;

bool is_hip_5() {
    int version = 0;
    CHECK(hipRuntimeGetVersion(&version));
    return version < 60000000;
}

// The running HIP is the judge of the ids.
void names(const Numbers& /*unused*/) {
    size_t matches = 0;
    for (uint32_t op = HIP_API_ID_FIRST; op < 500; ++op) {
        const char* const ours = roctracer_op_string(hip_api, op, 0);
        if (hipApiName(op) == std::string("unknown") || (ours == nullptr && op > 392)) continue;
        check_status(ours != nullptr && ours == std::string(hipApiName(op)) ? 0 : 1,
                     hipApiName(op));
        uint32_t found = 0;
        CHECK(roctracer_op_code(hip_api, ours, &found, nullptr));
        ++matches;
        REQUIRE(found == op);
    }
    REQUIRE(matches > 320);

    uint32_t op = 0, kind = 0;
    CHECK(roctracer_op_code(hip_api, "hipGetDeviceProperties", &op, &kind));
    REQUIRE(op == (is_hip_5() ? 81 : 370) && kind == 0);
    CHECK(roctracer_op_code(hip_ops, "FillBuffer", &op, &kind));
    REQUIRE(op == HIP_OP_ID_COPY && kind == 0x1207);
    REQUIRE(roctracer_op_string(hip_ops, 0, 0x11F0) == std::string("KernelExecution"));
    CHECK(roctracer_op_code(ACTIVITY_DOMAIN_HSA_API, "hsa_ext_image_create", &op, nullptr));
    REQUIRE(op == HSA_API_ID_hsa_ext_image_create);
    REQUIRE(roctracer_op_string(ACTIVITY_DOMAIN_ROCTX, 2, 0) == std::string("roctxRangePop"));
}

// This program has HIP 5.2's header, which knows neither phase_data nor the layouts of HIP 6.
template <typename T>
T member_at(const hip_api_data_t& data, size_t offset) {
    T value;
    std::memcpy(&value, reinterpret_cast<const char*>(&data) + offset, sizeof value);
    return value;
}

void arguments(const Numbers& /*unused*/) {
    const bool is_old = is_hip_5();
    std::map<uint32_t, hip_api_data_t> entered, left;
    const HipCallbacks callbacks(hip_api, [&](uint32_t op, const hip_api_data_t& data) {
        auto& own_word = *member_at<uint64_t*>(data, is_old ? 832 : 1512);
        REQUIRE(own_word == (is_enter(data) ? 0 : data.correlation_id + 7));
        own_word = data.correlation_id + 7;
        const auto distance = reinterpret_cast<const char*>(&data) - reinterpret_cast<char*>(&op);
        REQUIRE(distance > 0 && distance < 16384);  // on this thread's stack
        (is_enter(data) ? entered : left).insert_or_assign(op, data);
    });

    void* memory = nullptr;
    CHECK(hipMalloc(&memory, 4096));
    REQUIRE(entered.at(HIP_API_ID_hipMalloc).args.hipMalloc.ptr == &memory);
    REQUIRE(entered.at(HIP_API_ID_hipMalloc).args.hipMalloc.size == 4096);
    REQUIRE(left.at(HIP_API_ID_hipMalloc).args.hipMalloc.ptr__val == memory);

    CHECK(hipMemset_spt(memory, 5, 64));
    const auto& memset = left.at(HIP_API_ID_hipMemset).args.hipMemset;
    REQUIRE(memset.dst == memory && memset.value == 5 && memset.sizeBytes == 64);

    void* parameters[1] = {};
    REQUIRE(hipModuleLaunchKernel(nullptr, 1, 2, 3, 4, 5, 6, 7, nullptr, nullptr, parameters) != 0);
    const auto& launch = left.at(HIP_API_ID_hipModuleLaunchKernel).args.hipModuleLaunchKernel;
    REQUIRE(launch.gridDimZ == 3 && launch.blockDimX == 4 && launch.sharedMemBytes == 7);
    REQUIRE(launch.kernelParams == nullptr && launch.extra == parameters);

    hipDeviceProp_t properties;
    CHECK(hipGetDeviceProperties(&properties, 1));
    REQUIRE(left.at(81).args.hipGetDeviceProperties.device == 1);

    // In HIP 5 a whole hipArray follows the first argument.
    REQUIRE(hipMemcpyHtoA(nullptr, 11, nullptr, 13) != hipSuccess);
    const hip_api_data_t& to_array = left.at(HIP_API_ID_hipMemcpyHtoA);
    REQUIRE((is_old ? to_array.args.hipMemcpyHtoA.count : member_at<size_t>(to_array, 40)) == 13);

    // A failed call's output is not read.
    REQUIRE(hipDeviceGet(reinterpret_cast<hipDevice_t*>(8), 99) != hipSuccess);
    REQUIRE(left.at(HIP_API_ID_hipDeviceGet).args.hipDeviceGet.ordinal == 99);
}

void by_operation(const Numbers& /*unused*/) {
    TestPool pool;
    std::vector<uint32_t> first, second;
    const auto two_calls = [] { make_calls(1), CHECK(hipSetDevice(0)); };
    HipCallbacks others(hip_api, [&](uint32_t op, auto&) { second.push_back(op); });
    HipCallbacks all(hip_api, [&](uint32_t op, auto&) { first.push_back(op); });
    CHECK(roctracer_disable_op_callback(hip_api, HIP_API_ID_hipGetDevice));
    CHECK(roctracer_enable_op_activity_expl(hip_api, HIP_API_ID_hipGetDevice, pool.handle));
    const uint64_t before_ns = now_ns();
    two_calls();
    const uint64_t after_ns = now_ns();
    others.enable(HIP_API_ID_hipGetDevice);
    CHECK(roctracer_disable_op_activity(hip_api, HIP_API_ID_hipGetDevice));
    two_calls();

    REQUIRE(first == std::vector<uint32_t>(4, HIP_API_ID_hipSetDevice));
    REQUIRE(second == std::vector<uint32_t>(2, HIP_API_ID_hipGetDevice));
    const Records records = pool.flushed();
    REQUIRE(records.size() == 1);
    const roctracer_record_t& call = records[0];
    constexpr uint64_t tolerance_ns = 10'000;  // between the clock and converted ticks
    REQUIRE(call.domain == hip_api && call.op == HIP_API_ID_hipGetDevice && call.kind == 0);
    REQUIRE(before_ns < call.begin_ns + tolerance_ns && call.end_ns < after_ns + tolerance_ns);
    REQUIRE(call.process_id == uint32_t(getpid()) && call.thread_id == uint32_t(gettid()));
    pool.close();
}

void switch_inside_a_call(const Numbers& /*unused*/) {
    TestPool pool;
    std::vector<uint32_t> phases;
    HipCallbacks callbacks(hip_api, [&](uint32_t, const hip_api_data_t& data) {
        phases.push_back(data.phase);
        make_calls(1);  // a tool's own calls are not reported
        REQUIRE(pool.flushed().empty());
        CHECK(roctracer_disable_domain_callback(hip_api));
        phases.size() <= 2 ? CHECK(roctracer_disable_domain_activity(hip_api))
                           : pool.enable(hip_api);
    });
    pool.enable(hip_api);
    make_calls(2);
    REQUIRE(phases == (std::vector<uint32_t>{0, 1}) && pool.flushed().size() == 1);

    callbacks.enable();
    make_calls(1);
    REQUIRE(phases.size() == 4 && pool.flushed().empty());
    pool.close();
}

void start_and_stop(const Numbers& /*unused*/) {
    static std::string events;
    roctracer_ext_properties_t properties{[] { events += '+'; }, [] { events += '-'; }};
    CHECK(roctracer_set_properties(ACTIVITY_DOMAIN_EXT_API, &properties));
    TestPool pool;
    const HipCallbacks callbacks(hip_api, [](uint32_t, auto&) { events += 'c'; });
    roctracer_start();
    make_calls(1);
    roctracer_stop();
    roctracer_stop();
    pool.enable(hip_api);
    make_calls(5);
    roctracer_start();
    make_calls(1);
    const Records records = pool.flushed();
    REQUIRE(events == "cc-+cc" && records.size() == 1 && records[0].correlation_id == 2);
    pool.close();
}

void external_ids(const Numbers& /*unused*/) {
    TestPool pool(3);
    pool.on_batch = [](const Records& batch) { REQUIRE(batch.back().domain == hip_api); };
    pool.enable(hip_api);
    uint64_t popped = 0;
    CHECK(roctracer_activity_push_external_correlation_id(70));
    make_calls(1);
    CHECK(roctracer_activity_push_external_correlation_id(80));
    make_calls(1);
    std::thread(make_calls, 1).join();
    CHECK(roctracer_activity_pop_external_correlation_id(&popped));
    make_calls(1);
    CHECK(roctracer_activity_pop_external_correlation_id(nullptr));
    make_calls(1);

    std::vector<uint64_t> seen;
    const Records records = pool.flushed();
    for (const roctracer_record_t& record : records) {
        seen.push_back(record.domain == ACTIVITY_DOMAIN_EXT_API ? record.external_id : 0);
        if (seen.back() == 0) continue;
        REQUIRE(record.op == ACTIVITY_EXT_OP_EXTERN_ID);
        REQUIRE(record.correlation_id == (&record + 1)->correlation_id);
    }
    REQUIRE(popped == 80 && seen == (std::vector<uint64_t>{70, 0, 80, 0, 0, 70, 0, 0}));
    pool.close();
}

void toggling(const Numbers& /*unused*/) {
    make_calls(1);
    TestPool pool(16);
    std::atomic<bool> is_enabled{true}, is_over{false};
    std::atomic<size_t> enters{0}, exits{0};
    HipCallbacks callbacks(hip_api, [&](uint32_t, const hip_api_data_t& data) {
        thread_local uint64_t open_id = 0;
        REQUIRE(is_enter(data) ? is_enabled && open_id == 0 : open_id == data.correlation_id);
        open_id = is_enter(data) ? data.correlation_id : 0;
        ++(is_enter(data) ? enters : exits);
    });
    std::vector<std::thread> threads;
    const auto until_over = [&](auto step) {
        threads.emplace_back([&, step] {
            while (!is_over) step(), std::this_thread::yield();
        });
    };
    for (int caller = 0; caller < 2; ++caller) until_over([] { make_calls(10); });
    until_over([&] { pool.enable(hip_api), CHECK(roctracer_flush_activity_expl(pool.handle)); });
    until_over([] { CHECK(roctracer_disable_domain_activity(hip_api)); });
    for (int round = 0; round < 100; ++round) {
        for (const size_t before = enters; enters == before;) std::this_thread::yield();
        round % 2 == 0 ? CHECK(roctracer_disable_domain_callback(hip_api)) : roctracer_stop();
        is_enabled = false;
        std::this_thread::yield();
        is_enabled = true;
        round % 2 == 0 ? callbacks.enable() : roctracer_start();
    }
    is_over = true;
    for (std::thread& thread : threads) thread.join();
    REQUIRE(enters == exits);
    std::set<uint64_t> ids;
    for (const auto& record : pool.flushed()) REQUIRE(ids.insert(record.correlation_id).second);
    pool.close();
}

// Disabling waits for another thread's enter callback, but not for ever.
void disable_during_enter(const Numbers& /*unused*/) {
    std::promise<void> has_entered, is_disabled;
    std::vector<uint32_t> phases;
    const HipCallbacks callbacks(hip_api, [&](uint32_t, const hip_api_data_t& data) {
        phases.push_back(data.phase);
        if (!is_enter(data)) return;
        has_entered.set_value();
        is_disabled.get_future().wait();
    });
    std::thread caller(make_calls, 2);
    has_entered.get_future().wait();
    const uint64_t before_ns = now_ns();
    CHECK(roctracer_disable_op_callback(hip_api, HIP_API_ID_hipGetDevice));
    REQUIRE(now_ns() - before_ns >= 1'000'000'000);
    is_disabled.set_value();
    caller.join();
    REQUIRE(phases == (std::vector<uint32_t>{0, 1}));
}

void throwing(const Numbers& /*unused*/) {
    make_calls(1);
    const HipCallbacks callbacks(hip_api, [](uint32_t, auto&) {
        errno = EIO;
        throw std::runtime_error("from the tool");
    });
    errno = 0;
    make_calls(2);
    REQUIRE(errno == 0);
}

void hsa_calls(const Numbers& /*unused*/) {
    CHECK(hsa_init());
    TestPool pool;
    pool.enable(ACTIVITY_DOMAIN_HSA_API);
    std::vector<hsa_api_data_t> seen;
    const Callbacks<hsa_api_data_t> callbacks(ACTIVITY_DOMAIN_HSA_API, [&](uint32_t, auto& data) {
        REQUIRE((*data.phase_data)++ == data.phase);
        seen.push_back(data);
    });
    hsa_signal_t signal{};
    CHECK(hsa_amd_signal_create(41, 0, nullptr, 0, &signal));
    REQUIRE(hsa_signal_load_relaxed(signal) == 41);

    const Records records = pool.flushed();
    REQUIRE(records.size() == 2 && seen.size() == 4);
    REQUIRE(records[0].op == HSA_API_ID_hsa_amd_signal_create);
    REQUIRE(records[1].op == HSA_API_ID_hsa_signal_load_relaxed);
    REQUIRE(records[1].domain == ACTIVITY_DOMAIN_HSA_API);
    REQUIRE(records[1].correlation_id == seen[2].correlation_id);
    REQUIRE(seen[0].args.hsa_amd_signal_create.initial_value == 41);
    REQUIRE(seen[2].args.hsa_signal_load_relaxed.signal.handle == signal.handle);
    REQUIRE(seen[3].hsa_signal_value_t_retval == 41);
    pool.close();
}

void markers(const Numbers& /*unused*/) {
    Strings seen;
    const Callbacks<roctx_api_data_t> callbacks(
        ACTIVITY_DOMAIN_ROCTX, [&](uint32_t op, auto& data) {
            seen.push_back(std::string(roctracer_op_string(ACTIVITY_DOMAIN_ROCTX, op, 0)) + " " +
                           (data.args.message != nullptr ? data.args.message : "-") + " " +
                           std::to_string(data.args.id));
        });
    roctxRangePush("outer");
    const roctx_range_id_t id = roctxRangeStart("across");
    roctxMark("here");
    roctxRangePop();
    roctxRangeStop(id);
    CHECK(roctracer_disable_op_callback(ACTIVITY_DOMAIN_ROCTX, ROCTX_API_ID_roctxMarkA));
    roctxMark("unseen");
    const std::string number = std::to_string(id);
    REQUIRE(seen ==
            (Strings{"roctxRangePushA outer 0", "roctxRangeStartA across " + number,
                     "roctxMarkA here 0", "roctxRangePop - 0", "roctxRangeStop - " + number}));
}

}  // namespace

Scenarios call_scenarios() {
    return {{"names", names},
            {"arguments", arguments},
            {"by_operation", by_operation},
            {"switch_inside_a_call", switch_inside_a_call},
            {"start_and_stop", start_and_stop},
            {"external_ids", external_ids},
            {"toggling", toggling},
            {"disable_during_enter", disable_during_enter},
            {"throwing", throwing},
            {"hsa_calls", hsa_calls},
            {"markers", markers}};
}
