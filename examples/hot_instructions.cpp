// PC sampling: prints the instructions in which most samples fell.
//
//   1520 samples, 0 lost
//   41.2% code object 2 + 0x11d4 (file:///tmp/pocl/spin.so)
//
// The variable INTERVAL sets the distance between samples, in the agent's unit.

#include <warpwave/sampling.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "common.hpp"

namespace {

using Address = std::pair<uint64_t, uint64_t>;  // a code object, and an offset into it
using Configuration = rocprofiler_pc_sampling_configuration_t;

struct Tool {
    rocprofiler_buffer_id_t buffer{};

    std::mutex mutex;
    std::map<uint64_t, std::string> uris;

    // Only the buffer's thread writes these.
    std::map<Address, uint64_t> samples;
    uint64_t lost = 0;
};

// An object is loaded before its first sample.
void on_code_object(rocprofiler_callback_tracing_record_t record,
                    rocprofiler_user_data_t* /*user_data*/, void* data) {
    if (record.operation != ROCPROFILER_CODE_OBJECT_LOAD) return;
    using Load = rocprofiler_callback_tracing_code_object_load_data_t;
    const auto& object = *static_cast<const Load*>(record.payload);
    auto& tool = *static_cast<Tool*>(data);
    const std::lock_guard lock(tool.mutex);
    tool.uris[object.code_object_id] = object.uri;
}

template <typename Sample>
Address address_in(const rocprofiler_record_header_t& header) {
    const rocprofiler_pc_t& pc = static_cast<const Sample*>(header.payload)->pc;
    return {pc.code_object_id, pc.code_object_offset};
}

void on_records(rocprofiler_context_id_t /*context*/, rocprofiler_buffer_id_t /*buffer*/,
                rocprofiler_record_header_t** headers, size_t count, void* data,
                uint64_t drop_count) {
    auto& tool = *static_cast<Tool*>(data);
    tool.lost = drop_count;
    for (size_t index = 0; index < count; ++index) {
        const rocprofiler_record_header_t& header = *headers[index];
        if (header.category != ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING) continue;
        if (header.kind == ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE) {
            ++tool.samples[address_in<rocprofiler_pc_sampling_record_host_trap_v0_t>(header)];
        } else if (header.kind == ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE) {
            ++tool.samples[address_in<rocprofiler_pc_sampling_record_stochastic_v0_t>(header)];
        }
    }
}

// The best comes first. Empty if the agent cannot be sampled, in which case the library says why.
std::vector<Configuration> configurations_of(rocprofiler_agent_id_t agent) {
    std::vector<Configuration> all;
    const auto keep = [](const Configuration* listed, size_t count, void* data) {
        static_cast<decltype(all)*>(data)->assign(listed, listed + count);
        return ROCPROFILER_STATUS_SUCCESS;
    };
    rocprofiler_query_pc_sampling_agent_configurations(agent, keep, &all);
    return all;
}

uint64_t interval_for(const Configuration& offer) {
    if (const char* given = std::getenv("INTERVAL")) return std::strtoull(given, nullptr, 0);
    const size_t usual = offer.unit == ROCPROFILER_PC_SAMPLING_UNIT_TIME ? 1000 : 1 << 18;
    return std::clamp(usual, offer.min_interval, offer.max_interval);
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* tool_data) {
    auto& tool = *static_cast<Tool*>(tool_data);
    constexpr size_t size_bytes = 1 << 20;
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_create_buffer(context, size_bytes, size_bytes / 2,
                                    ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records, &tool,
                                    &tool.buffer));
    CHECK(rocprofiler_configure_callback_tracing_service(
        context, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, nullptr, 0, on_code_object, &tool));
    for (const rocprofiler_agent_id_t agent : list_gpus()) {
        const std::vector<Configuration> offers = configurations_of(agent);
        if (offers.empty()) continue;
        // This tool reads no dispatch ids, so no kernel need wait for another.
        CHECK(rocprofiler_configure_pc_sampling_service(
            context, agent, offers[0].method, offers[0].unit, interval_for(offers[0]), tool.buffer,
            WARPWAVE_PC_SAMPLING_FLAG_CONTINUOUS));
    }
    CHECK(rocprofiler_start_context(context));
    return 0;
}

void print_hottest(Tool& tool) {
    uint64_t total = 0;
    std::vector<std::pair<uint64_t, Address>> ranked;
    for (const auto& [address, count] : tool.samples) {
        total += count;
        ranked.emplace_back(count, address);
    }
    std::ranges::sort(ranked, std::greater());
    ranked.resize(std::min<size_t>(ranked.size(), 10));
    std::fprintf(stderr, "%" PRIu64 " samples, %" PRIu64 " lost\n", total, tool.lost);
    for (const auto& [count, address] : ranked) {
        const auto [object, offset] = address;
        std::fprintf(stderr, "%.1f%% code object %" PRIu64 " + %#" PRIx64 " (%s)\n",
                     100.0 * static_cast<double>(count) / static_cast<double>(total), object,
                     offset, object != 0 ? tool.uris[object].c_str() : "unknown");
    }
}

// The library has waited for the kernels in flight, and put their samples into the buffer.
void finalize(void* tool_data) {
    auto* tool = static_cast<Tool*>(tool_data);
    CHECK(rocprofiler_flush_buffer(tool->buffer));
    print_hottest(*tool);
    delete tool;
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "hot_instructions";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Tool};
    return &result;
}
