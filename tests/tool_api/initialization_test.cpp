// How tools are forced in: first, late, and beside others.
#include <ctime>

#include "tool_api/workload.hpp"

namespace {

using Result = rocprofiler_tool_configure_result_t;

Result* decline(uint32_t /*version*/, const char* /*text*/, uint32_t /*priority*/,
                rocprofiler_client_id_t* /*client*/) {
    return nullptr;
}

Result* accept_idly(uint32_t /*version*/, const char* /*text*/, uint32_t /*priority*/,
                    rocprofiler_client_id_t* /*client*/) {
    static Result result{sizeof result, nullptr, nullptr, nullptr};
    return &result;
}

TEST(Initialization, AForcedToolIsFirstNamelessAndToldTheVersion) {
    static int calls = 0;
    const auto configure = [](uint32_t version, const char* text, uint32_t priority,
                              rocprofiler_client_id_t* client) -> Result* {
        uint32_t major = 0;
        uint32_t minor = 0;
        uint32_t patch = 0;
        EXPECT_OK(rocprofiler_get_version(&major, &minor, &patch));
        EXPECT_EQ(version, 10000 * major + 100 * minor + patch);
        EXPECT_EQ(version, uint32_t{ROCPROFILER_VERSION});
        EXPECT_NE(std::string(text).find(ROCPROFILER_VERSION_STRING), std::string::npos);
        EXPECT_EQ(priority, 0U);
        EXPECT_EQ(client->name, nullptr);
        EXPECT_NE(client->handle, 0U);
        EXPECT_EQ(initialization_state(), -1);
        ++calls;
        return nullptr;
    };
    EXPECT_OK(rocprofiler_force_configure(configure));
    EXPECT_EQ(calls, 1);
}

TEST(Initialization, HasRunWhenForceConfigureReturnsAndStopWorksOnce) {
    Listener listener;
    int state_inside = 0;
    EXPECT_EQ(initialization_state(), 0);
    const Tool tool([&] {
        state_inside = initialization_state();
        listener.callbacks(call_callbacks).start();
    });
    EXPECT_EQ(state_inside, -1);
    EXPECT_EQ(initialization_state(), 1);
    EXPECT_EQ(finalization_state(), 0);
    listener.stop();
    EXPECT_ERROR(rocprofiler_stop_context(listener.context()), CONTEXT_NOT_FOUND);
}

TEST(Initialization, DoesNotBeginWhileThereIsNoTool) {
    Workload().run();
    EXPECT_FALSE(list_agents().empty());
    EXPECT_EQ(initialization_state(), 0);
}

TEST(Initialization, ForceConfigureRefusesNullRepeatsAndBadMoments) {
    EXPECT_ERROR(rocprofiler_force_configure(nullptr), INVALID_ARGUMENT);
    EXPECT_EQ(initialization_state(), 0);
    const Tool tool(
        [] { EXPECT_ERROR(rocprofiler_force_configure(decline), CONFIGURATION_LOCKED); });
    EXPECT_OK(rocprofiler_force_configure(accept_idly));
    EXPECT_ERROR(rocprofiler_force_configure(accept_idly), CONFIGURATION_LOCKED);
}

TEST(Initialization, NoToolCanBeAddedAfterFinalization) {
    Tool().finalize();
    EXPECT_ERROR(rocprofiler_force_configure(accept_idly), FINALIZED);
}

TEST(Initialization, TheResultIsCopiedAndInitializesFailureIsIgnored) {
    static bool is_finalized = false;
    static Result result{sizeof result,
                         [](rocprofiler_client_finalize_t, void*) {
                             result = {};
                             return -1;
                         },
                         [](void* flag) { *static_cast<bool*>(flag) = true; }, &is_finalized};
    check_at_exit([] { EXPECT_TRUE(is_finalized); });
    EXPECT_OK(rocprofiler_force_configure(
        [](uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) { return &result; }));
    std::exit(0);
}

TEST(Initialization, AContextMadeInConfigureIsSilentIfTheToolDeclines) {
    static Listener listener;
    EXPECT_OK(rocprofiler_force_configure(
        [](uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) -> Result* {
            listener.callbacks(call_callbacks).start();
            return nullptr;
        }));
    ping();
    EXPECT_EQ(listener.count(), 0U);
}

TEST(Initialization, ALateToolGetsTimedAndNamedKernelsFromAnExistingQueue) {
    const Workload work;
    work.run(3);
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks).records(kernel_records).start(); });
    EXPECT_EQ(listener.count(object_load), 1U);

    const uint64_t before_ns = now_ns();
    work.run();
    listener.flush();
    const Event kernel = listener.only(kernel_record);
    EXPECT_LT(before_ns, kernel.start_ns);
    EXPECT_LT(kernel.start_ns, kernel.end_ns);
    EXPECT_LT(kernel.end_ns, now_ns());
    Names names;
    for (const Event& event : listener.events(symbol_load)) {
        const auto& symbol = event.as<SymbolData>();
        if (symbol.kernel_id == kernel.as<KernelRecord>().dispatch_info.kernel_id) {
            names.push_back(kernel_name(event));
        }
    }
    EXPECT_EQ(names, Names{"increment"});
}

TEST(Initialization, ALateToolHearsNothingOfWorkAlreadyInFlight) {
    const Workload work;
    const Gate gate = work.launch_held();
    Listener listener;
    const Tool tool([&] { listener.callbacks(kernel_callbacks).records(kernel_records).start(); });
    gate.open();
    work.run();
    listener.flush();
    EXPECT_EQ(listener.names(),
              (Names{enqueue_enter, enqueue_exit, kernel_complete, kernel_record}));
}

TEST(Initialization, ASecondToolJoinsWithoutRepeatingAnythingToTheFirst) {
    Listener first;
    Listener second;
    const Tool early([&] { first.callbacks(code_callbacks).records(kernel_records).start(); });
    const Workload work;
    work.run();
    const Tool late([&] { second.callbacks(code_callbacks).records(kernel_records).start(); });
    work.run();
    first.flush();
    second.flush();
    EXPECT_EQ(late.priority(), 1U);
    EXPECT_EQ(first.count(object_load), 1U);
    EXPECT_EQ(second.count(object_load), 1U);
    EXPECT_EQ(first.count(kernel_record), 2U);
    EXPECT_EQ(second.count(kernel_record), 1U);
}

TEST(Initialization, AToolThatDeclinesTakesAPriorityAndDisturbsNobody) {
    EXPECT_OK(rocprofiler_force_configure(decline));
    Listener listener;
    const Tool tool([&] { listener.records(kernel_records).start(); });
    EXPECT_EQ(tool.priority(), 1U);
    Workload().run(2);
    listener.stop();
    listener.flush();
    EXPECT_EQ(listener.count(kernel_record), 2U);
}

TEST(Initialization, TheClockAndThreadIdsAreTheKernelsEvenBeforeIt) {
    const auto boottime_ns = [] {
        timespec time{};
        clock_gettime(CLOCK_BOOTTIME, &time);
        return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
    };
    on_threads(2, [&](int) {
        const uint64_t before_ns = boottime_ns();
        const uint64_t read_ns = now_ns();
        EXPECT_LE(before_ns, read_ns);
        EXPECT_LE(read_ns, boottime_ns());
        rocprofiler_thread_id_t thread = 0;
        EXPECT_OK(rocprofiler_get_thread_id(&thread));
        EXPECT_EQ(thread, this_thread());
    });
}

}  // namespace
