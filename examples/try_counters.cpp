// Tries every counter of the agents that run kernels, a few with each dispatch, and prints those
// that give values.
//
//   dispatch 1: GRBM_COUNT=5120 SQ_WAVES=8
//   counters that work: 2, that do not: 0, not tried: 0
//
// The program must launch enough kernels. A GPU may have thousands of counters, so COUNTER_FILTER
// can limit them to the names that contain it. The library warns of the first sets that it refuses.

#include <atomic>
#include <cstring>
#include <deque>

#include "counting.hpp"

namespace {

struct Tool {
    std::mutex mutex;
    std::map<uint64_t, std::deque<rocprofiler_counter_id_t>> untried;  // by agent
    size_t tried_count = 0;
    std::atomic<size_t> working_count = 0;
};

struct Batch {
    rocprofiler_counter_config_id_t config{};
    size_t size = 0;
};

std::deque<rocprofiler_counter_id_t> counters_to_try(rocprofiler_agent_id_t agent) {
    const char* filter = std::getenv("COUNTER_FILTER");
    std::deque<rocprofiler_counter_id_t> counters;
    for (const rocprofiler_counter_id_t counter : counters_of(agent)) {
        const rocprofiler_counter_info_v0_t info = info_of(counter);
        const bool matches = filter == nullptr || std::strstr(info.name, filter) != nullptr;
        if (matches && !info.is_constant) counters.push_back(counter);
    }
    return counters;
}

// Takes counters for as long as they fit one pass. One that is refused even alone is dropped.
Batch next_batch(rocprofiler_agent_id_t agent, std::deque<rocprofiler_counter_id_t>& untried) {
    constexpr size_t max_size = 16;
    Batch batch;
    for (; !untried.empty() && batch.size < max_size; untried.pop_front()) {
        rocprofiler_counter_config_id_t larger = batch.config;  // which the new one then includes
        if (rocprofiler_create_counter_config(agent, &untried.front(), 1, &larger) ==
            ROCPROFILER_STATUS_SUCCESS) {
            if (batch.size > 0) CHECK(rocprofiler_destroy_counter_config(batch.config));
            batch = {larger, batch.size + 1};
        } else if (batch.size > 0) {
            break;
        }
    }
    return batch;
}

void on_dispatch(rocprofiler_dispatch_counting_service_data_t dispatch,
                 rocprofiler_counter_config_id_t* config, rocprofiler_user_data_t* user_data,
                 void* data) {
    auto& tool = *static_cast<Tool*>(data);
    const rocprofiler_agent_id_t agent = dispatch.dispatch_info.agent_id;
    const std::lock_guard lock(tool.mutex);
    if (!tool.untried.contains(agent.handle)) tool.untried[agent.handle] = counters_to_try(agent);
    auto& untried = tool.untried[agent.handle];
    const size_t count_before = untried.size();
    const Batch batch = next_batch(agent, untried);
    tool.tried_count += count_before - untried.size();
    *config = batch.config;
    user_data->value = batch.size;
}

// A dispatch that could not be counted has no records.
void on_values(rocprofiler_dispatch_counting_service_data_t dispatch,
               rocprofiler_counter_record_t* records, size_t count,
               rocprofiler_user_data_t batch_size, void* data) {
    if (count == 0) return;
    Sums sums;
    for (size_t index = 0; index < count; ++index) sums.add(records[index]);
    sums.print("dispatch", dispatch.dispatch_info.dispatch_id);
    static_cast<Tool*>(data)->working_count += batch_size.value;
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* tool) {
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_configure_callback_dispatch_counting_service(context, on_dispatch, tool,
                                                                   on_values, tool));
    CHECK(rocprofiler_start_context(context));
    return 0;
}

void finalize(void* tool_data) {
    auto* tool = static_cast<Tool*>(tool_data);
    size_t untried_count = 0;
    for (const auto& [agent, untried] : tool->untried) untried_count += untried.size();
    std::fprintf(stderr, "counters that work: %zu, that do not: %zu, not tried: %zu\n",
                 tool->working_count.load(), tool->tried_count - tool->working_count,
                 untried_count);
    delete tool;
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "try_counters";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Tool};
    return &result;
}
