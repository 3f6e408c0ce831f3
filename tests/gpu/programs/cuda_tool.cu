// A CUDA program that is its own tool. It prints what it is told, for the test to judge.
#include <cuda_runtime.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <unistd.h>
#include <warpwave/warpwave.h>

#include <atomic>
#include <cstdio>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "gpu/programs/busy_module.hpp"
#include "gpu/programs/new_context.hpp"
#include "programs/print_agents.hpp"
#include "programs/scenario.hpp"

extern "C" __global__ void empty() {}

namespace {

using Record = rocprofiler_callback_tracing_record_t;
using UserData = rocprofiler_user_data_t;

rocprofiler_context_id_t context{};
rocprofiler_buffer_id_t buffer{};
rocprofiler_client_id_t* client = nullptr;
rocprofiler_client_finalize_t finalize_early = nullptr;

// Makes a tool with one context, which `configure` sets up.
void start_tool(void (*configure)()) {
    const auto initialize = [](rocprofiler_client_finalize_t finalize, void* data) {
        finalize_early = finalize;
        CHECK(rocprofiler_create_context(&context));
        reinterpret_cast<void (*)()>(data)();
        CHECK(rocprofiler_start_context(context));
        return 0;
    };
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, nullptr,
                                                      reinterpret_cast<void*>(configure)};
    CHECK(rocprofiler_force_configure(
        [](uint32_t, const char*, uint32_t, rocprofiler_client_id_t* id) {
            client = id;
            return &result;
        }));
}

void on(rocprofiler_callback_tracing_kind_t kind, rocprofiler_callback_tracing_cb_t callback) {
    CHECK(rocprofiler_configure_callback_tracing_service(context, kind, nullptr, 0, callback,
                                                         nullptr));
}

const char* name_of(const Record& record) {
    const char* name = nullptr;
    CHECK(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation,
                                                                 &name, nullptr));
    return name;
}

rocprofiler_timestamp_t now_ns() {
    rocprofiler_timestamp_t time = 0;
    CHECK(rocprofiler_get_timestamp(&time));
    return time;
}

void launch_and_wait(int count) {
    for (; count > 0; --count) empty<<<2, 32>>>();
    CHECK(cudaDeviceSynchronize());
}

// Kernel records, judged against the symbols and the time at which the round began.
struct Tally {
    std::mutex mutex;
    std::map<rocprofiler_kernel_id_t, std::string> names;
    std::string expected_name = "empty";
    void (*on_code_object)() = nullptr;
    rocprofiler_timestamp_t round_start_ns = 0;
    int records = 0;
    int named = 0;
    int timed = 0;
};
Tally& tally = *new Tally;

void tally_kernels() {
    on(ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, [](Record record, UserData*, void*) {
        if (tally.on_code_object != nullptr) tally.on_code_object();
        if (record.operation != ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER) return;
        using Symbol = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;
        const auto& symbol = *static_cast<const Symbol*>(record.payload);
        const std::lock_guard lock(tally.mutex);
        tally.names[symbol.kernel_id] = symbol.kernel_name;
    });
    const auto on_records = [](rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                               rocprofiler_record_header_t** headers, size_t count, void*,
                               uint64_t) {
        const std::lock_guard lock(tally.mutex);
        for (size_t index = 0; index < count; ++index) {
            using Kernel = rocprofiler_buffer_tracing_kernel_dispatch_record_t;
            const auto& kernel = *static_cast<const Kernel*>(headers[index]->payload);
            ++tally.records;
            tally.named += tally.names[kernel.dispatch_info.kernel_id] == tally.expected_name;
            tally.timed += tally.round_start_ns < kernel.start_timestamp &&
                           kernel.start_timestamp < kernel.end_timestamp &&
                           kernel.end_timestamp < now_ns();
        }
    };
    CHECK(rocprofiler_create_buffer(context, 1 << 20, 1 << 21, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                    on_records, nullptr, &buffer));
    CHECK(rocprofiler_configure_buffer_tracing_service(
        context, ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH, nullptr, 0, buffer));
}

void print_tally() {
    CHECK(rocprofiler_flush_buffer(buffer));
    const std::lock_guard lock(tally.mutex);
    std::fprintf(stderr, "%d records, %d named, %d timed\n", tally.records, tally.named,
                 tally.timed);
}

void tally_rounds() {
    for (const int count : {1, 10, 1000}) {
        tally.records = tally.named = tally.timed = 0;
        tally.round_start_ns = now_ns();
        launch_and_wait(count);
        print_tally();
    }
}

void flushes(const Numbers& /*numbers*/) {
    start_tool(tally_kernels);
    tally_rounds();
}

// Each launch is finished, but not yet fetched from CUPTI, when the context changes.
void windows(const Numbers& /*numbers*/) {
    start_tool(tally_kernels);
    for (int window = 0; window < 4; ++window) {
        launch_and_wait(1);
        CHECK(rocprofiler_stop_context(context));
        launch_and_wait(10);
        CHECK(rocprofiler_start_context(context));
    }
    CHECK(rocprofiler_flush_buffer(buffer));
    std::fprintf(stderr, "%d records\n", tally.records);
}

void late_tool(const Numbers& /*numbers*/) {
    launch_and_wait(5);
    start_tool(tally_kernels);
    tally_rounds();
}

void repeat_on_threads(long thread_count, long rounds, void (*round)()) {
    std::vector<std::thread> threads(thread_count);
    for (auto& thread : threads) {
        thread = std::thread([=] {
            CHECK(cudaFree(nullptr));
            for (long done = 0; done < rounds; ++done) round();
        });
    }
    for (auto& thread : threads) thread.join();
    CHECK(cudaDeviceSynchronize());
}

// The tool flushes at every load and unload.
void tally_busy_threads(long thread_count, long rounds, void (*round)()) {
    tally.expected_name = "busy";
    tally.on_code_object = [] { CHECK(rocprofiler_flush_buffer(buffer)); };
    start_tool(tally_kernels);
    repeat_on_threads(thread_count, rounds, round);
    print_tally();
}

void load_and_launch() { BusyModule().launch(CU_STREAM_PER_THREAD); }

// modules_stay THREADS ROUNDS
void modules_stay(const Numbers& numbers) {
    tally_busy_threads(numbers[0], numbers[1], load_and_launch);
}

// modules_go THREADS ROUNDS
void modules_go(const Numbers& numbers) {
    tally_busy_threads(numbers[0], numbers[1], [] {
        const BusyModule busy;
        busy.launch(CU_STREAM_PER_THREAD);
        busy.unload();
    });
}

// contexts_go THREADS ROUNDS: each module goes with its context.
void contexts_go(const Numbers& numbers) {
    tally_busy_threads(numbers[0], numbers[1], [] {
        CUcontext own = new_context();
        BusyModule().launch(nullptr);
        CHECK(cuCtxDestroy(own));
    });
}

void finalizes_at_a_load(const Numbers& /*numbers*/) {
    static std::atomic<int> callback_count{0};
    tally.on_code_object = [] {
        if (++callback_count == 15) finalize_early(*client);
    };
    start_tool(tally_kernels);
    repeat_on_threads(3, 10, load_and_launch);
    int finalized = 0;
    CHECK(rocprofiler_is_finalized(&finalized));
    std::printf("finalized %d\n", finalized);
}

void print_device() {
    cudaDeviceProp device{};
    CHECK(cudaGetDeviceProperties(&device, 0));
    std::printf("agent 1: GPU 0, %d units, waves of %d, sm_%d%d, %s\n", device.multiProcessorCount,
                device.warpSize, device.major, device.minor, device.name);
}

void device_alone(const Numbers& /*numbers*/) { print_device(); }

void agents_in_main(const Numbers& /*numbers*/) {
    print_agents();
    start_tool(tally_kernels);
    tally_rounds();
    print_device();
}

void agents_in_initialize(const Numbers& /*numbers*/) {
    start_tool([] { print_agents(), tally_kernels(); });
    tally_rounds();
    print_device();
}

// Makes no call after the last launch: COMPLETE must come by itself.
void dispatch_phases(const Numbers& /*numbers*/) {
    static auto& all_complete = *new std::promise<void>;
    static std::atomic<int> completed{0};
    start_tool([] {
        on(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, [](Record record, UserData* user, void*) {
            using Dispatch = rocprofiler_callback_tracing_kernel_dispatch_data_t;
            const auto& dispatch = *static_cast<const Dispatch*>(record.payload);
            const rocprofiler_kernel_dispatch_info_t& info = dispatch.dispatch_info;
            std::fprintf(stderr,
                         "dispatch %lu %s phase %d: user data %lu, grid %u, group %u, named %d, "
                         "timed %d, main's %d, on main %d\n",
                         info.dispatch_id, name_of(record), static_cast<int>(record.phase),
                         user->value, info.grid_size.x, info.workgroup_size.x, info.kernel_id != 0,
                         dispatch.end_timestamp != 0,
                         static_cast<pid_t>(record.thread_id) == getpid(), gettid() == getpid());
            if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) {
                user->value = 100 + info.dispatch_id;
            }
            if (record.phase == ROCPROFILER_CALLBACK_PHASE_NONE && ++completed == 3) {
                all_complete.set_value();
            }
        });
    });
    for (int count = 0; count < 3; ++count) empty<<<2, 32>>>();
    REQUIRE(all_complete.get_future().wait_for(std::chrono::seconds(20)) ==
            std::future_status::ready);
}

// Prints what it expects on stdout, and what it is told on stderr.
void copies(const Numbers& /*numbers*/) {
    start_tool([] {
        on(ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY, [](Record record, UserData*, void*) {
            using Copy = rocprofiler_callback_tracing_memory_copy_data_t;
            const auto& copy = *static_cast<const Copy*>(record.payload);
            std::fprintf(stderr, "%s %s of %lu bytes from %p to %p\n",
                         record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER ? "enter" : "exit",
                         name_of(record), copy.bytes, copy.src_address.ptr, copy.dst_address.ptr);
        });
    });
    static char pageable[4096];
    char* device = nullptr;
    char* pinned = nullptr;
    CHECK(cudaFree(nullptr));
    CHECK(cudaMalloc(&device, 8192));
    CHECK(cudaMallocHost(&pinned, 4096));

    const auto copy = [](const char* direction, void* to, const void* from, size_t bytes,
                         cudaMemcpyKind kind) {
        std::printf("MEMORY_COPY_%s of %zu bytes from %p to %p\n", direction, bytes, from, to);
        CHECK(cudaMemcpyAsync(to, from, bytes, kind));
    };
    copy("HOST_TO_DEVICE", device + 8, pageable, 1001, cudaMemcpyHostToDevice);
    copy("DEVICE_TO_DEVICE", device + 4096, device, 1002, cudaMemcpyDeviceToDevice);
    copy("DEVICE_TO_HOST", pageable, device, 1003, cudaMemcpyDeviceToHost);
    copy("DEVICE_TO_HOST", pinned, device, 1004, cudaMemcpyDefault);
    copy("HOST_TO_DEVICE", device, pinned + 16, 1005, cudaMemcpyDefault);
    CHECK(cudaMemset(device, 0, 1006));
    CHECK(cudaDeviceSynchronize());
}

void print_allocating_call(Record record, UserData* /*user*/, void* /*data*/) {
    const std::string name = name_of(record);
    if (record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT) return;
    if (name != "cudaMalloc" && name != "cuMemAlloc_v2") return;
    const auto append = [](rocprofiler_callback_tracing_kind_t, rocprofiler_tracing_operation_t,
                           uint32_t, const void*, int32_t, const char* type, const char* argument,
                           const char* value, int32_t, void* text) {
        *static_cast<std::string*>(text) += std::string(" ") + type + " " + argument + "=" + value;
        return 0;
    };
    std::string text;
    CHECK(rocprofiler_iterate_callback_tracing_kind_operation_args(record, append, 1, &text));
    std::fprintf(stderr, "%s%s gives %d\n", name.c_str(), text.c_str(),
                 static_cast<warpwave_callback_tracing_api_data_t*>(record.payload)->retval.status);
}

void arguments(const Numbers& /*numbers*/) {
    start_tool([] {
        on(WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API, print_allocating_call);
        on(WARPWAVE_CALLBACK_TRACING_CUDA_DRIVER_API, print_allocating_call);
    });
    void* memory = nullptr;
    CHECK(cudaFree(nullptr));
    CHECK(cudaMalloc(&memory, 12345));
    std::printf("address %lu\n", reinterpret_cast<uintptr_t>(memory));
    REQUIRE(cudaMalloc(&memory, size_t{1} << 50) == cudaErrorMemoryAllocation);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"flushes", flushes},
                         {"windows", windows},
                         {"late_tool", late_tool},
                         {"modules_stay", modules_stay},
                         {"modules_go", modules_go},
                         {"contexts_go", contexts_go},
                         {"finalizes_at_a_load", finalizes_at_a_load},
                         {"device_alone", device_alone},
                         {"agents_in_main", agents_in_main},
                         {"agents_in_initialize", agents_in_initialize},
                         {"dispatch_phases", dispatch_phases},
                         {"copies", copies},
                         {"arguments", arguments}});
}
