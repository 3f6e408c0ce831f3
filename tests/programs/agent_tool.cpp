// A tool that lists the agents from its initialize function, which a runtime calls while it starts.
#include "programs/print_agents.hpp"

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* /*client*/) {
    static rocprofiler_tool_configure_result_t result{
        sizeof result, [](rocprofiler_client_finalize_t, void*) { return print_agents(), 0; }};
    return &result;
}
