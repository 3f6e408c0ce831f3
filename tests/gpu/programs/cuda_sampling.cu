// Is its own tool, and counts known kernels for the whole device and as streams. It prints what it
// finds, one "name number" a line.
#include <cuda.h>
#include <cuda_runtime.h>
#include <rocprofiler-sdk/experimental/spm.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "programs/scenario.hpp"

namespace {

// It takes about 80 us on an H100.
__global__ void compute(float* never) {
    float value = float(threadIdx.x);
    for (int step = 0; step < 2000; ++step) value = value * 1.0001f + 1;
    if (value == -1) *never = value;
}

void launch(int count, int blocks = 4096) {
    for (int done = 0; done < count; ++done) compute<<<blocks, 256>>>(nullptr);
}

void run(int count, int blocks = 4096) {
    launch(count, blocks);
    CHECK(cudaDeviceSynchronize());
}

std::uint64_t now_ns() {
    rocprofiler_timestamp_t time = 0;
    rocprofiler_get_timestamp(&time);
    return time;
}

// Gives the number of kernels. Bursts leave the GPU idle now and then.
int run_for(std::uint64_t duration_ms, bool in_bursts) {
    std::minstd_rand random;
    int count = 0;
    for (const auto end_ns = now_ns() + duration_ms * 1'000'000; now_ns() < end_ns;) {
        const int burst = 1 + int(random() % 200);
        launch(burst);
        count += burst;
        if (in_bursts) std::this_thread::sleep_for(std::chrono::milliseconds(random() % 30));
    }
    run(0);
    return count;
}

template <typename Number>
void print(const std::string& name, Number value) {
    std::printf("%s %.0f\n", name.c_str(), double(value));
}

struct Samples {
    std::map<std::uint64_t, double> sums;  // by counter
    std::uint64_t first_ns = 0, last_ns = 0;
    int count = 0, gaps = 0, losses = 0;
};

struct Tool {
    std::vector<std::string> names{"sm__ctas_launched.sum", "SQ_WAVES", "INSTRUCTIONS"};
    std::function<void()> at_initialize = [] {};
    std::function<void()> at_finalize = [] {};
    std::uint64_t interval_ns = 100'000;

    rocprofiler_agent_id_t gpu{};
    std::vector<rocprofiler_counter_id_t> counters;
    rocprofiler_counter_config_id_t config{};
    rocprofiler_buffer_id_t buffer{};
    rocprofiler_context_id_t context{}, dispatch_context{};

    std::mutex mutex;
    std::vector<double> values;
    std::map<std::uint64_t, Samples> streams;  // by dispatch, or 0
};
Tool& tool = *new Tool;

void add_sample(std::uint64_t dispatch, const rocprofiler_spm_counter_record_t& record) {
    rocprofiler_counter_id_t counter{};
    rocprofiler_query_record_counter_id(record.counter.id, &counter);
    Samples& samples = tool.streams[dispatch];
    samples.sums[counter.handle] += record.counter.counter_value;
    if (counter.handle != tool.counters[0].handle) return;
    if (samples.count++ == 0) samples.first_ns = samples.last_ns = record.start_timestamp;
    samples.gaps += record.start_timestamp != samples.last_ns;
    samples.last_ns = record.timestamp;
}

void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                rocprofiler_record_header_t** headers, size_t count, void*, uint64_t) {
    static std::uint64_t dispatch = 0;
    const std::lock_guard lock(tool.mutex);
    for (size_t index = 0; index < count; ++index) {
        const auto kind = headers[index]->kind;
        void* const payload = headers[index]->payload;
        if (kind == ROCPROFILER_COUNTER_RECORD_SPM_BATCH_HEADER) {
            const auto& batch = *static_cast<rocprofiler_spm_batch_record_t*>(payload);
            dispatch = batch.dispatch_data.dispatch_info.dispatch_id;
            if (batch.flags & ROCPROFILER_SPM_RECORD_FLAG_DATA_LOSS)
                ++tool.streams[dispatch].losses;
        } else if (kind == ROCPROFILER_COUNTER_RECORD_SPM_VALUE) {
            add_sample(dispatch, *static_cast<rocprofiler_spm_counter_record_t*>(payload));
        } else if (kind == ROCPROFILER_COUNTER_RECORD_VALUE) {
            tool.values.push_back(
                static_cast<rocprofiler_counter_record_t*>(payload)->counter_value);
        }
    }
}

rocprofiler_status_t pick_gpu(rocprofiler_agent_version_t, const void** agents, size_t count,
                              void*) {
    for (size_t index = count; index-- > 0;) {
        const auto& agent = *static_cast<const rocprofiler_agent_v0_t*>(agents[index]);
        if (agent.type == ROCPROFILER_AGENT_TYPE_GPU) tool.gpu = agent.id;
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

rocprofiler_status_t pick_counters(rocprofiler_agent_id_t, rocprofiler_counter_id_t* ids,
                                   size_t count, void*) {
    for (const std::string& name : tool.names) {
        for (size_t index = 0; index < count; ++index) {
            rocprofiler_counter_info_v0_t info{};
            rocprofiler_query_counter_info(ids[index], ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
            if (name == info.name) tool.counters.push_back(ids[index]);
        }
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

void choose_for_device(rocprofiler_context_id_t context, rocprofiler_agent_id_t,
                       rocprofiler_device_counting_agent_cb_t set_config, void*) {
    CHECK(set_config(context, tool.config));
}

void choose_for_dispatch(rocprofiler_dispatch_counting_service_data_t,
                         rocprofiler_counter_config_id_t* config, rocprofiler_user_data_t*, void*) {
    *config = tool.config;
}

void add_device_counting() {
    CHECK(rocprofiler_create_counter_config(tool.gpu, tool.counters.data(), tool.counters.size(),
                                            &tool.config));
    CHECK(rocprofiler_configure_device_counting_service(tool.context, tool.buffer, tool.gpu,
                                                        choose_for_device, nullptr));
}

void create_stream_config() {
    const rocprofiler_spm_parameters_t parameters{
        sizeof parameters, ROCPROFILER_SPM_INTERVAL_UNIT_NANOSECONDS, tool.interval_ns};
    CHECK(rocprofiler_spm_create_counter_config(tool.gpu, tool.counters.data(),
                                                tool.counters.size(), &parameters, &tool.config));
}

void add_device_stream() {
    create_stream_config();
    CHECK(rocprofiler_configure_spm_device_counting_service(tool.context, tool.buffer, tool.gpu,
                                                            choose_for_device, nullptr));
}

int initialize(rocprofiler_client_finalize_t, void*) {
    CHECK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, pick_gpu,
                                             sizeof(rocprofiler_agent_v0_t), nullptr));
    CHECK(rocprofiler_spm_iterate_agent_supported_counters(tool.gpu, pick_counters, nullptr));
    REQUIRE(tool.counters.size() == tool.names.size());
    CHECK(rocprofiler_create_context(&tool.context));
    CHECK(rocprofiler_create_buffer(tool.context, 1 << 20, 1 << 19,
                                    ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, nullptr,
                                    &tool.buffer));
    tool.at_initialize();
    return 0;
}

void start_tool(std::function<void()> at_initialize) {
    tool.at_initialize = std::move(at_initialize);
    CHECK(
        rocprofiler_force_configure([](uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) {
            static rocprofiler_tool_configure_result_t result{
                sizeof result, initialize, [](void*) { tool.at_finalize(); }, nullptr};
            return &result;
        }));
}

void start() { CHECK(rocprofiler_start_context(tool.context)); }
void stop() { CHECK(rocprofiler_stop_context(tool.context)); }

void print_buffered_values(const std::string& label) {
    CHECK(rocprofiler_flush_buffer(tool.buffer));
    const std::lock_guard lock(tool.mutex);
    print(label + ":values", tool.values.size());
    for (size_t index = 0; index < std::min(tool.values.size(), tool.names.size()); ++index) {
        print(label + ":" + tool.names[index], tool.values[index]);
    }
    tool.values.clear();
}

void print_totals(const std::string& label,
                  rocprofiler_counter_flag_t flag = ROCPROFILER_COUNTER_FLAG_NONE) {
    print(label + ":status",
          rocprofiler_sample_device_counting_service(tool.context, {}, flag, nullptr, nullptr));
    print_buffered_values(label);
}

void print_streams() {
    rocprofiler_flush_buffer(tool.buffer);
    const std::lock_guard lock(tool.mutex);
    for (auto& [dispatch, samples] : tool.streams) {
        const std::string label = std::to_string(dispatch) + ":";
        for (size_t index = 0; index < tool.names.size(); ++index) {
            print(label + tool.names[index], samples.sums[tool.counters[index].handle]);
        }
        print(label + "first_ns", samples.first_ns);
        print(label + "last_ns", samples.last_ns);
        print(label + "samples", samples.count);
        print(label + "gaps", samples.gaps);
        print(label + "losses", samples.losses);
    }
}

bool has_context() {
    unsigned flags = 0;
    int is_active = 0;
    CUcontext current = nullptr;
    CHECK(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
    CHECK(cuCtxGetCurrent(&current));
    return is_active != 0 || current != nullptr;
}

void totals(const Numbers&) {
    start_tool([] {
        add_device_counting();
        start();
    });
    CHECK(cuInit(0));
    print_totals("before");
    print("has_context", has_context());
    run(1);
    print_totals("one");
    CHECK(cudaDeviceReset());
    run(9);
    print_totals("ten");
    print_totals("again", ROCPROFILER_COUNTER_FLAG_ASYNC);
    stop();
    run(5);
    start();
    run(2);
    print_totals("restarted");
}

// The numbers are those of run_for().
void long_totals(const Numbers& numbers) {
    start_tool(add_device_counting);
    run(1);
    start();
    print("kernels", run_for(numbers.at(0), numbers.at(1)));
    print_totals("all");
}

// Whoever continues this process has used the GPU meanwhile.
void stopped_totals(const Numbers&) {
    start_tool(add_device_counting);
    run(1);
    start();
    std::raise(SIGSTOP);
    print_totals("after");
    stop();
    start();
    run(1);
    print_totals("restarted");
}

// The numbers are those of run_for(), and the interval.
void device_stream(const Numbers& numbers) {
    tool.interval_ns = numbers.at(2);
    start_tool(add_device_stream);
    run(1);
    print("start_ns", now_ns());
    start();
    print("launch_ns", now_ns());
    print("kernels", run_for(numbers.at(0), numbers.at(1)));
    print("done_ns", now_ns());
    stop();
    print("stop_ns", now_ns());
    print_streams();
}

// An idle GPU gives these nothing to divide by.
void ratio_stream(const Numbers& numbers) {
    tool.names = {"OCCUPANCY", "lts__average_t_sector_srcunit_tex.ratio", "BYTES_READ"};
    device_stream(numbers);
}

void dispatch_streams(const Numbers& numbers) {
    const int count = int(numbers.at(0));
    start_tool([] {
        create_stream_config();
        CHECK(rocprofiler_spm_configure_buffer_dispatch_service(tool.context, tool.buffer,
                                                                choose_for_dispatch, nullptr));
        start();
    });
    launch(1, 100);
    const std::uint64_t start_ns = now_ns();
    for (int kernel = 2; kernel <= count; ++kernel) launch(1, 100 * kernel);
    stop();
    print("ns_per_kernel", double(now_ns() - start_ns) / (count - 1));
    print_streams();
}

void both_kinds(const Numbers&) {
    start_tool([] {
        add_device_counting();
        CHECK(rocprofiler_create_context(&tool.dispatch_context));
        CHECK(rocprofiler_configure_buffer_dispatch_counting_service(
            tool.dispatch_context, tool.buffer, choose_for_dispatch, nullptr));
    });
    CHECK(rocprofiler_start_context(tool.dispatch_context));
    run(1);
    CHECK(rocprofiler_stop_context(tool.dispatch_context));
    print_buffered_values("dispatch");
    start();
    CHECK(rocprofiler_start_context(tool.dispatch_context));
    run(1);
    CHECK(rocprofiler_stop_context(tool.dispatch_context));
    print_buffered_values("refused");
    print_totals("device");
}

void exit_while_streaming(const Numbers&) {
    tool.at_finalize = print_streams;
    start_tool(add_device_stream);
    run(1);
    start();
    run(100);
}

void kernels(const Numbers& numbers) { run(int(numbers.at(0))); }

void work(const Numbers& numbers) { run_for(numbers.at(0), false); }

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"totals", totals},
                         {"long_totals", long_totals},
                         {"stopped_totals", stopped_totals},
                         {"device_stream", device_stream},
                         {"ratio_stream", ratio_stream},
                         {"dispatch_streams", dispatch_streams},
                         {"both_kinds", both_kinds},
                         {"exit_while_streaming", exit_while_streaming},
                         {"kernels", kernels},
                         {"work", work}});
}
