#pragma once

#include <roctracer/roctracer.h>

#include "base/ids.hpp"
#include "roctracer/hip_calls.hpp"

// The domains of calls: HIP_API, HSA_API and ROCTX.
namespace warpwave::roctracer {

void observe_calls();
void follow_call_settings(activity_domain_t changed);

// The outermost HIP call that we have seen begin on this thread, and not end.
struct OpenHipCall {
    CorrelationId correlation{};
    Transfer unreported;  // what no record has accounted for yet
};
extern constinit thread_local OpenHipCall open_hip_call;

}  // namespace warpwave::roctracer
