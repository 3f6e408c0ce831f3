#include "backends/amd/traced_call.hpp"

#include <cstring>

#include "backends/amd/completions.hpp"
#include "runtime/tools.hpp"

namespace warpwave::amd {

TracedCall::TracedCall(const Function& function, runtime::Arguments arguments)
    : function_(function) {
    if (function.stream_offset >= 0) {
        runtime::keep_pace_with_tools();
        std::uint64_t handle = 0;
        std::memcpy(&handle, static_cast<const char*>(arguments.bytes) + function.stream_offset,
                    sizeof handle);
        stream_.emplace(handle, function.uses_thread_stream);
        stream_->tell_observers();
    } else if (function.family == Family::hip_runtime) {
        stream_.emplace(0, function.uses_thread_stream);
    }

    const runtime::Topic topic = topic_of(function.family);
    const runtime::Audience* const audience = runtime::audience_of(topic, function.operation);
    if (audience == nullptr) return;
    if (audience->lone_record_keeper != nullptr) {
        kept_call_.emplace(*audience, runtime::api_of(topic), function.operation);
    } else {
        call_.emplace(*audience, runtime::api_of(topic), function.operation, arguments);
    }
}

// What the program knows to have finished must not be lost if it is killed next.
TracedCall::~TracedCall() {
    if (!function_.waits || work_in_flight == 0) return;
    if (call_ || kept_call_) runtime::stop_clock_of_current_call();
    collect_finished_work();
}

}  // namespace warpwave::amd
