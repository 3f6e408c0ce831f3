#include "sdk/refusals.hpp"

#include <atomic>

#include "runtime/definitions.hpp"

namespace warpwave::sdk {
namespace {

using Cause = counters::Refusal::Cause;

// A tool may try thousands of counters. Counting by cause keeps those from hiding other news.
constexpr std::uint64_t max_messages_per_cause = 10;
constinit std::atomic<std::uint64_t> report_counts[static_cast<int>(Cause::failed) + 1];

}  // namespace

Status status_of(const counters::Refusal& refusal) {
    switch (refusal.cause()) {
        case Cause::unknown_agent:
            return ROCPROFILER_STATUS_ERROR_AGENT_NOT_FOUND;
        case Cause::no_counters:
            return ROCPROFILER_STATUS_ERROR_AGENT_ARCH_NOT_SUPPORTED;
        case Cause::unknown_counter:
            return ROCPROFILER_STATUS_ERROR_COUNTER_NOT_FOUND;
        case Cause::not_on_agent:
            return ROCPROFILER_STATUS_ERROR_METRIC_NOT_VALID_FOR_AGENT;
        case Cause::bad_definition:
            return ROCPROFILER_STATUS_ERROR_AST_GENERATION_FAILED;
        case Cause::bad_shape:
            return ROCPROFILER_STATUS_ERROR_AST_NOT_FOUND;
        case Cause::name_taken:
        case Cause::bad_interval:
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        case Cause::too_many:
            return ROCPROFILER_STATUS_ERROR_EXCEEDS_HW_LIMIT;
        case Cause::forbidden:
            return ROCPROFILER_STATUS_ERROR_PERMISSION_DENIED;
        case Cause::busy:
            return ROCPROFILER_STATUS_ERROR_CONTEXT_CONFLICT;
        case Cause::runtime_not_started:
            return ROCPROFILER_STATUS_ERROR_HSA_NOT_LOADED;
        case Cause::old_driver:
            return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL;
        case Cause::failed:
            break;
    }
    return ROCPROFILER_STATUS_ERROR;
}

Status report(const counters::Refusal& refusal) {
    const std::uint64_t count = ++report_counts[static_cast<int>(refusal.cause())];
    if (count <= max_messages_per_cause) {
        runtime::warn(refusal.what());
    } else if (count == max_messages_per_cause + 1) {
        runtime::warn("a tool's requests for counters keep failing; not all of them are shown");
    }
    return status_of(refusal);
}

}  // namespace warpwave::sdk
