// Dispatch counting with a callback: prints the counters of each kernel once it has run.
//
//   dispatch 1: SQ_WAVES=8
//
// While the context is active, the kernels of an agent run one at a time.

#include "counting.hpp"

namespace {

// Runs on the thread that launches the kernel. Leaving the config at 0 would skip it.
void on_dispatch(rocprofiler_dispatch_counting_service_data_t dispatch,
                 rocprofiler_counter_config_id_t* config, rocprofiler_user_data_t* /*user_data*/,
                 void* data) {
    *config = static_cast<Configs*>(data)->of(dispatch.dispatch_info.agent_id);
}

// Runs on a thread of the library, with all the values of one dispatch.
void on_values(rocprofiler_dispatch_counting_service_data_t dispatch,
               rocprofiler_counter_record_t* records, size_t count,
               rocprofiler_user_data_t /*user_data*/, void* /*data*/) {
    Sums sums;
    for (size_t index = 0; index < count; ++index) sums.add(records[index]);
    sums.print("dispatch", dispatch.dispatch_info.dispatch_id);
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* configs) {
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    CHECK(rocprofiler_configure_callback_dispatch_counting_service(context, on_dispatch, configs,
                                                                   on_values, nullptr));
    CHECK(rocprofiler_start_context(context));
    return 0;
}

void finalize(void* configs) { delete static_cast<Configs*>(configs); }

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "count_by_callback";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Configs};
    return &result;
}
