#pragma once

#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/ompt/api_args.h>

namespace warpwave::sdk {

// Fills the record's union if its operation is one of the target's.
void describe_target(const rocprofiler_ompt_args_t& arguments,
                     rocprofiler_buffer_tracing_ompt_record_t& record);

}  // namespace warpwave::sdk
