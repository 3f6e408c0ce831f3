#include <rocprofiler-sdk/rocprofiler.h>

namespace warpwave::sdk {
namespace {

struct StatusText {
    const char* name;
    const char* meaning;
};

StatusText text_of(rocprofiler_status_t status) {
#define STATUS(name, meaning)       \
    case ROCPROFILER_STATUS_##name: \
        return { "ROCPROFILER_STATUS_" #name, meaning }

    switch (status) {
        STATUS(SUCCESS, "Success");
        STATUS(ERROR, "The operation failed");
        STATUS(ERROR_CONTEXT_NOT_FOUND, "No context has this id");
        STATUS(ERROR_BUFFER_NOT_FOUND, "No buffer has this id");
        STATUS(ERROR_KIND_NOT_FOUND, "There is no such kind");
        STATUS(ERROR_OPERATION_NOT_FOUND, "The kind has no such operation");
        STATUS(ERROR_THREAD_NOT_FOUND, "No thread has this id");
        STATUS(ERROR_AGENT_NOT_FOUND, "No agent has this id");
        STATUS(ERROR_COUNTER_NOT_FOUND, "There is no such counter");
        STATUS(ERROR_CONTEXT_ERROR, "The context could not do this");
        STATUS(ERROR_CONTEXT_INVALID, "The context's configuration is not valid");
        STATUS(ERROR_CONTEXT_NOT_STARTED, "The context is not started");
        STATUS(ERROR_CONTEXT_CONFLICT, "The context conflicts with another service or context");
        STATUS(ERROR_CONTEXT_ID_NOT_ZERO, "The context id must be zero before it is created");
        STATUS(ERROR_BUFFER_BUSY, "The buffer is in use");
        STATUS(ERROR_SERVICE_ALREADY_CONFIGURED, "The context has this service already");
        STATUS(ERROR_CONFIGURATION_LOCKED,
               "Configuration is allowed only while tools are initialized");
        STATUS(ERROR_NOT_IMPLEMENTED, "This is not implemented");
        STATUS(ERROR_INCOMPATIBLE_ABI,
               "The tool was built for an incompatible version of the interface");
        STATUS(ERROR_INVALID_ARGUMENT, "An argument is not valid");
        STATUS(ERROR_METRIC_NOT_VALID_FOR_AGENT, "The agent cannot collect this counter");
        STATUS(ERROR_FINALIZED, "The profiler has been finalized");
        STATUS(ERROR_HSA_NOT_LOADED, "The device's runtime is not loaded yet");
        STATUS(ERROR_DIM_NOT_FOUND, "The counter has no such dimension");
        STATUS(ERROR_PROFILE_COUNTER_NOT_FOUND, "The counter configuration lacks this counter");
        STATUS(ERROR_AST_GENERATION_FAILED, "The counter's expression could not be parsed");
        STATUS(ERROR_AST_NOT_FOUND, "The counter has no expression");
        STATUS(ERROR_AQL_NO_EVENT_COORD, "The counter has no hardware event on this agent");
        STATUS(ERROR_INCOMPATIBLE_KERNEL, "The kernel driver does not support this");
        STATUS(ERROR_OUT_OF_RESOURCES, "There is not enough memory, or of another resource");
        STATUS(ERROR_PROFILE_NOT_FOUND, "There is no such counter configuration");
        STATUS(ERROR_AGENT_DISPATCH_CONFLICT,
               "Device counting and dispatch counting cannot share an agent");
        STATUS(INTERNAL_NO_AGENT_CONTEXT, "No context is counting on this agent");
        STATUS(ERROR_SAMPLE_RATE_EXCEEDED, "Samples are being asked for too often");
        STATUS(ERROR_NO_PROFILE_QUEUE, "The agent has no queue for counting");
        STATUS(ERROR_NO_HARDWARE_COUNTERS, "The configuration has no hardware counters");
        STATUS(ERROR_AGENT_MISMATCH, "The configuration is for another agent");
        STATUS(ERROR_NOT_AVAILABLE, "The service is not available here, or is in use");
        STATUS(ERROR_EXCEEDS_HW_LIMIT, "This is more than the hardware can collect at once");
        STATUS(ERROR_AGENT_ARCH_NOT_SUPPORTED, "The agent's architecture is not supported");
        STATUS(ERROR_PERMISSION_DENIED, "The process lacks the permission for this");
        case ROCPROFILER_STATUS_LAST:
            break;
    }
    return {};
}

}  // namespace
}  // namespace warpwave::sdk

const char* rocprofiler_get_status_name(rocprofiler_status_t status) {
    return warpwave::sdk::text_of(status).name;
}

const char* rocprofiler_get_status_string(rocprofiler_status_t status) {
    return warpwave::sdk::text_of(status).meaning;
}
