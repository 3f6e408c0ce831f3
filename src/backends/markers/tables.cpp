#include "backends/markers/tables.hpp"

#include <rocprofiler-sdk/fwd.h>
#include <rocprofiler-sdk/marker/api_id.h>
#include <rocprofiler-sdk/version.h>

#include <atomic>
#include <initializer_list>
#include <mutex>

#include "backends/markers/ranges.hpp"
#include "runtime/call.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::markers {
namespace {

using runtime::Topic;

// Runs `body` as a traced call, and gives its result.
auto traced(Topic topic, std::uint16_t operation, runtime::Arguments arguments, const auto& body) {
    const runtime::Audience* const audience = runtime::audience_of(topic, operation);
    if (audience == nullptr) return body();
    runtime::Call call(*audience, runtime::api_of(topic), operation, arguments);
    const auto result = body();
    call.set_result(result);
    return result;
}

// Ranges open and close outside these calls, so that one range's ancestor is another.
template <typename Result = int>
Result report(Topic topic, std::uint16_t operation, runtime::Arguments arguments,
              Result result = 0) {
    return traced(topic, operation, arguments, [result] { return result; });
}

void mark(const char* message) {
    report(Topic::marker_core_calls, ROCPROFILER_MARKER_CORE_API_ID_roctxMarkA,
           arguments_of(message));
    report_mark(message);
}

int push(const char* message) {
    report(Topic::marker_core_calls, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePushA,
           arguments_of(message), thread_range_count());
    return open_thread_range(message);
}

int pop() {
    return report(Topic::marker_core_calls, ROCPROFILER_MARKER_CORE_API_ID_roctxRangePop, {},
                  close_thread_range());
}

roctx_range_id_t start(const char* message) {
    static std::atomic<roctx_range_id_t> last_id{0};
    const roctx_range_id_t id =
        report(Topic::marker_core_calls, ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStartA,
               arguments_of(message), ++last_id);
    open_process_range(id, message);
    return id;
}

void stop(roctx_range_id_t id) {
    close_process_range(id);
    report(Topic::marker_core_calls, ROCPROFILER_MARKER_CORE_API_ID_roctxRangeStop,
           arguments_of(id));
}

int get_thread_id(roctx_thread_id_t* tid) {
    const auto body = [tid] {
        if (tid != nullptr) *tid = number(runtime::current_thread());
        return 0;
    };
    const runtime::Arguments arguments = arguments_of(tid);
    traced(Topic::marker_core_calls, ROCPROFILER_MARKER_CORE_API_ID_roctxGetThreadId, arguments,
           body);
    return traced(Topic::marker_ranges, ROCPROFILER_MARKER_CORE_RANGE_API_ID_roctxGetThreadId,
                  arguments, body);
}

// The order within these two puts both in the trace.
int pause(roctx_thread_id_t tid) {
    report(Topic::marker_control_calls, ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerPause,
           arguments_of(tid));
    runtime::guarded(runtime::pause_recording);
    return 0;
}

int resume(roctx_thread_id_t tid) {
    runtime::guarded(runtime::resume_recording);
    return report(Topic::marker_control_calls,
                  ROCPROFILER_MARKER_CONTROL_API_ID_roctxProfilerResume, arguments_of(tid));
}

int name_thread(const char* name) {
    runtime::guarded(
        [name] { runtime::name_thread(runtime::current_thread(), name != nullptr ? name : ""); });
    return report(Topic::marker_name_calls, ROCPROFILER_MARKER_NAME_API_ID_roctxNameOsThread,
                  arguments_of(name));
}

template <std::uint16_t operation, typename Object>
int name_object(const char* name, Object object) {
    const struct {
        const char* name;
        Object object;
    } arguments{name, object};
    runtime::guarded([] {
        runtime::notify(
            records::Notice::Level::note,
            "the names that ROCTx gives to agents, devices and streams reach only tools");
    });
    return report(Topic::marker_name_calls, operation, arguments_of(arguments));
}

constinit Tables the_tables{
    {sizeof(roctxCoreApiTable_t), mark, push, pop, start, stop, get_thread_id},
    {sizeof(roctxControlApiTable_t), pause, resume},
    {sizeof(roctxNameApiTable_t), name_thread,
     name_object<ROCPROFILER_MARKER_NAME_API_ID_roctxNameHsaAgent>,
     name_object<ROCPROFILER_MARKER_NAME_API_ID_roctxNameHipDevice>,
     name_object<ROCPROFILER_MARKER_NAME_API_ID_roctxNameHipStream>}};

std::atomic<bool> is_started{false};

void define_operations() {
    const auto define = [](records::Api api, std::initializer_list<const char*> names) {
        std::uint16_t id = 0;
        for (const char* name : names) runtime::define_operation({api, id++, name});
    };
    define(records::Api::marker_core, {"roctxMarkA", "roctxRangePushA", "roctxRangePop",
                                       "roctxRangeStartA", "roctxRangeStop", "roctxGetThreadId"});
    define(records::Api::marker_control, {"roctxProfilerPause", "roctxProfilerResume"});
    define(records::Api::marker_name,
           {"roctxNameOsThread", "roctxNameHsaAgent", "roctxNameHipDevice", "roctxNameHipStream"});
    define(records::Api::marker_range,
           {"roctxMarkA", "roctxThreadRangeA", "roctxProcessRangeA", "roctxGetThreadId"});
}

// Other threads wait in here until the tools are ready. A tool's own markers come back in.
void start_up() {
    runtime::initialize();
    [[maybe_unused]] static const bool is_prepared = (prepare_ranges(), define_operations(), true);
    runtime::start_tools();

    static std::recursive_mutex mutex;
    static bool is_announced = false;
    const std::lock_guard lock(mutex);
    if (std::exchange(is_announced, true)) return;
    runtime::announce({runtime::Runtime::markers,
                       ROCPROFILER_VERSION,
                       {{ROCPROFILER_MARKER_CORE_TABLE, &the_tables.core},
                        {ROCPROFILER_MARKER_CONTROL_TABLE, &the_tables.control},
                        {ROCPROFILER_MARKER_NAME_TABLE, &the_tables.name}}});
    is_started = true;
}

}  // namespace

const Tables& tables() {
    if (!is_started) [[unlikely]] {
        runtime::guarded(start_up);
    }
    return the_tables;
}

// For the AMD module, which does not link to this one.
extern "C" const void* warpwave_roctx_tables() { return &tables(); }

}  // namespace warpwave::markers
