// The OMPT tool: an OpenMP runtime finds it through OMP_TOOL_LIBRARIES, or through the tool
// library's ompt_start_tool.
#include <rocprofiler-sdk/ompt/api_id.h>

#include <atomic>

#include "backends/openmp/scopes.hpp"
#include "base/process.hpp"
#include "records/hooks.hpp"
#include "records/openmp.hpp"
#include "runtime/definitions.hpp"
#include "runtime/range.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"

namespace warpwave::openmp {
namespace {

using records::OpenmpStage;
using Arguments = rocprofiler_ompt_args_t;
using Function = void (*)();
using Lookup = Function (*)(const char* name);
using SetCallback = int (*)(int callback, Function function);

// The bits of ompt_scope_endpoint_t.
constexpr unsigned begins = 1;
constexpr unsigned ends = 2;

std::atomic<OpenmpStage> stage{OpenmpStage::not_initialized};

records::Operation operation_of(std::uint16_t id) {
    return {records::Api::openmp, id, std::string(records::openmp_operations[id].name)};
}

bool is_wanted(std::uint16_t id) {
    return runtime::may_be_wanted(runtime::Topic::openmp_events, operation_of(id));
}

// The runtime leaves it to its tool to number target regions and their operations.
void give_id(warpwave_arg_ompt_data_t* data) {
    static std::atomic<std::uint64_t> last_id{0};
    if (data != nullptr) data->value = ++last_id;
}

void report_scope(Event& event, const auto& arguments) {
    if constexpr (requires { arguments.wait_id; }) event.key = arguments.wait_id;
    if constexpr (requires { arguments.kind; }) event.key = arguments.kind;
    if ((arguments.endpoint & begins) != 0) {
        if constexpr (requires { arguments.host_op_id; }) {
            give_id(arguments.host_op_id);
        } else if constexpr (requires { arguments.target_data; }) {
            give_id(arguments.target_data);
        }
        begin_scope(event);
    }
    if ((arguments.endpoint & ends) != 0) end_scope(event);
}

void report_instant(const Event& event) {
    if (event.operation == ROCPROFILER_OMPT_ID_thread_end) end_thread();
    if (const auto* audience = audience_of(runtime::Topic::openmp_events, event.operation)) {
        runtime::report_instant(*audience, records::Api::openmp, event.operation,
                                {&event.arguments, sizeof event.arguments});
    }
}

template <std::uint16_t operation, auto member, typename... Parameters>
void on_event(Parameters... parameters) {
    runtime::guarded([&] {
        Event event{operation};
        event.arguments.*member = {parameters...};
        if constexpr (records::openmp_operations[operation].is_scope) {
            report_scope(event, event.arguments.*member);
        } else {
            report_instant(event);
        }
    });
}

// The runtime is slower for each callback that is set. The ends of threads and implicit tasks are
// needed to tidy up.
void set_callbacks(SetCallback set_callback) {
    using Data = warpwave_arg_ompt_data_t*;
    using Enum = std::uint32_t;
    using Frame = const warpwave_arg_ompt_frame_t*;
    using Code = const void*;
    using Wait = std::uint64_t;
    const auto set = [&](std::uint16_t id, auto* function) {
        const bool tidies =
            id == ROCPROFILER_OMPT_ID_thread_end || id == ROCPROFILER_OMPT_ID_implicit_task;
        if (!tidies && !is_wanted(id)) return;
        set_callback(records::openmp_operations[id].callback, reinterpret_cast<Function>(function));
    };
#define SET(name, ...)              \
    set(ROCPROFILER_OMPT_ID_##name, \
        &on_event<ROCPROFILER_OMPT_ID_##name, &Arguments::name, __VA_ARGS__>)
    SET(thread_begin, Enum, Data);
    SET(thread_end, Data);
    SET(parallel_begin, Data, Frame, Data, unsigned, int, Code);
    SET(parallel_end, Data, Data, int, Code);
    SET(task_create, Data, Frame, Data, int, int, Code);
    SET(task_schedule, Data, Enum, Data);
    SET(implicit_task, Enum, Data, Data, unsigned, unsigned, int);
    SET(device_initialize, int, const char*, void*, void*, const char*);
    SET(device_finalize, int);
    SET(device_load, int, const char*, std::int64_t, void*, std::size_t, void*, void*,
        std::uint64_t);
    SET(sync_region_wait, Enum, Enum, Data, Data, Code);
    SET(mutex_released, Enum, Wait, Code);
    SET(dependences, Data, const void*, int);
    SET(task_dependence, Data, Data);
    SET(work, Enum, Enum, Data, Data, std::uint64_t, Code);
    SET(masked, Enum, Data, Data, Code);
    SET(sync_region, Enum, Enum, Data, Data, Code);
    SET(lock_init, Enum, unsigned, unsigned, Wait, Code);
    SET(lock_destroy, Enum, Wait, Code);
    SET(mutex_acquire, Enum, unsigned, unsigned, Wait, Code);
    SET(mutex_acquired, Enum, Wait, Code);
    SET(nest_lock, Enum, Wait, Code);
    SET(flush, Data, Code);
    SET(cancel, Data, int, Code);
    SET(reduction, Enum, Enum, Data, Data, Code);
    SET(dispatch, Data, Data, Enum, warpwave_arg_ompt_data_t);
    SET(target_emi, Enum, Enum, int, Data, Data, Data, Code);
    SET(target_data_op_emi, Enum, Data, Data, Data, Enum, void*, int, void*, int, std::size_t,
        Code);
    SET(target_submit_emi, Enum, Data, Data, unsigned);
    SET(error, Enum, const char*, std::size_t, Code);
#undef SET
}

// Idle workers report the end of their last region only as the runtime shuts down, which is after
// tools are finalized. Shutting it down early would free the locks that exit handlers still use.
class Backend final : public runtime::Backend {
  public:
    void define_agents() override {}
    void follow_subscriptions() override {}
    void poll() override {}
    void collect() override {}
    void begin_exit() override {}
    void await_work(bool is_at_exit) override {
        if (is_at_exit) end_scopes_of_all_threads();
    }
};

int initialize(Lookup lookup, int /*initial_device*/, void* /*tool_data*/) {
    const auto set_callback = reinterpret_cast<SetCallback>(lookup("ompt_set_callback"));
    if (set_callback == nullptr) return 0;
    runtime::guarded([&] {
        runtime::add_backend(runtime::Runtime::openmp, *new Backend);
        for (std::size_t id = 0; id < records::openmp_operations.size(); ++id) {
            runtime::define_operation(operation_of(static_cast<std::uint16_t>(id)));
        }
        set_callbacks(set_callback);
    });
    stage = OpenmpStage::initialized;
    return 1;
}

void finalize(void* /*tool_data*/) { stage = OpenmpStage::finalized; }

bool anything_is_wanted() {
    runtime::initialize();
    runtime::start_tools();
    for (std::size_t id = 0; id < records::openmp_operations.size(); ++id) {
        if (is_wanted(static_cast<std::uint16_t>(id))) return true;
    }
    return false;
}

void warn_of_displaced_tools() {
    for (const std::string& path : split(environment_variable("OMP_TOOL_LIBRARIES"), ':')) {
        if (path.ends_with(records::openmp_module)) continue;
        print_message("'" + path + "' of OMP_TOOL_LIBRARIES is not started: OpenMP takes one tool");
    }
}

}  // namespace

// Null leaves the runtime without a tool, and as fast as ever.
extern "C" void* ompt_start_tool(unsigned /*omp_version*/, const char* /*runtime_version*/) {
    static struct {
        decltype(&initialize) on_initialize = initialize;
        decltype(&finalize) on_finalize = finalize;
        std::uint64_t tool_data = 0;
    } functions;
    void* result = nullptr;
    runtime::guarded([&] {
        if (!anything_is_wanted()) return;
        warn_of_displaced_tools();
        result = &functions;
    });
    return result;
}

extern "C" OpenmpStage warpwave_openmp_stage() { return stage; }

}  // namespace warpwave::openmp
