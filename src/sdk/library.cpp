// What this library does as it is loaded, and in a forked child.
#include <pthread.h>
#include <strings.h>

#include "base/process.hpp"
#include "records/hooks.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "sdk/api_table.hpp"
#include "sdk/buffer.hpp"
#include "sdk/exit.hpp"
#include "sdk/intercept_tables.hpp"
#include "sdk/life_cycle.hpp"
#include "sdk/opencl_check.hpp"
#include "sdk/threads.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

class Host final : public runtime::ToolHost {
  public:
    void start_tools() noexcept override { runtime::guarded(sdk::start_tools); }

    void on_operation(const records::Operation& operation) noexcept override {
        runtime::guarded(
            [&] { add_operation_name(number(operation.api), operation.id, operation.name); });
    }

    void on_runtime(const runtime::StartedRuntime& started) noexcept override {
        offer_tables(started);
        contexts.for_each([](ToolContext& context) {
            runtime::guarded([&] { context.counting().on_runtime_started(); });
        });
    }

    void after_completions(std::function<void()> task) override {
        if (is_completion_thread()) return post_completion(std::move(task));
        const NoCancellation no_cancellation;
        catch_up_with_completions();
        task();
    }

    void keep_pace() override { keep_pace_with_completions(); }

    void before_new_thread() noexcept override { notify_before_new_thread(); }
    void after_new_thread() noexcept override { notify_after_new_thread(); }
};

// Other threads may have been in the middle of anything, so the parent's state is built over.
void start_afresh_in_child() {
    forget_initialization_in_child();
    forget_finalization_in_child();
    forget_threads_in_child();
    clients.for_each([](Client& client) {
        client.callbacks.forget_other_threads();
        client.deliveries.forget_other_threads();
    });
    buffers.for_each([](Buffer& buffer) { buffer.forget_records_in_child(); });
    contexts.for_each([](ToolContext& context) {
        std::construct_at(&context.external_ids());
        context.counting().forget_work_in_child();
    });
}

bool is_switched_on(const char* variable) {
    const std::string value = environment_variable(variable);
    return std::ranges::any_of(
        std::array{"1", "y", "yes", "t", "true", "on"},
        [&](const char* word) { return strcasecmp(value.c_str(), word) == 0; });
}

[[gnu::constructor]] void on_load() {
    runtime::initialize();
    runtime::guarded([] {
        pthread_atfork(nullptr, nullptr, start_afresh_in_child);
        runtime::set_tool_host(*new Host);
        watch_main_thread();
        check_opencl_loader();
        records::add_hooks_to_environment(runtime::library_folder());
        records::add_openmp_hook(runtime::library_folder());
        if (is_switched_on("ROCPROFILER_LIBRARY_CTOR")) start_tools();
    });
}

}  // namespace
}  // namespace warpwave::sdk
