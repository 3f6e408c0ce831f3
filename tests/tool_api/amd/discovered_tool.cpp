// A library for ROCP_TOOL_LIBRARIES, which leaves everything to the test program.
#include <rocprofiler-sdk/registration.h>

extern "C" rocprofiler_tool_configure_result_t* configure_discovered_tool();

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* /*client*/) {
    return configure_discovered_tool();
}
