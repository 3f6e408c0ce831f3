// The start of HSA and HIP: announcements, intercept tables, and tools that call the runtimes.
#include "tool_api/amd/handles.hpp"

#define AMD_INTERNAL_BUILD  // or it looks for its neighbours in a folder named inc
#include <hsa/hsa_api_trace.h>

#include <map>

namespace {

using StartData = rocprofiler_callback_tracing_runtime_initialization_data_t;
using StartRecord = rocprofiler_buffer_tracing_runtime_initialization_record_t;

Action initialize_discovered_tool;

// The tool is left for the runtime's first call to find. The test must end in std::exit(0).
void offer_tool(Action initialize) {
    check_at_exit([] {});
    initialize_discovered_tool = std::move(initialize);
    setenv("ROCP_TOOL_LIBRARIES", (program_folder() / "../libdiscovered_tool.so").c_str(), 1);
}

void expect_tracing_whole(Listener& listener) {
    const Workload work;
    work.write(4);
    work.run(2);
    listener.flush();
    EXPECT_EQ(listener.count(api.launch.record()), 2U);
    EXPECT_EQ(listener.count(kernel_record), 2U);
    EXPECT_EQ(listener.count(write_record), 1U);
    EXPECT_EQ(listener.count(object_load), 1U);
    EXPECT_EQ(listener.count("RUNTIME_INITIALIZATION_HSA"), 1U);
    EXPECT_EQ(listener.count("RUNTIME_INITIALIZATION_HIP"), 1U);
}

void listen(Listener& listener) {
    listener.callbacks(runtime_callbacks).callbacks(code_callbacks);
    listener.records(call_records).records(kernel_records).records(copy_records).start();
}

int device_count() {
    int count = 0;
    CHECK(hipGetDeviceCount(&count));
    return count;
}

// The tables that a tool is offered, by type. `patch` runs as each arrives.
struct Tables {
    void ask_for(int types) {
        const auto keep = [](rocprofiler_intercept_table_t type, uint64_t version,
                             uint64_t instance, void** tables, uint64_t count, void* data) {
            Tables& self = *static_cast<Tables*>(data);
            EXPECT_EQ(instance, 0U);
            EXPECT_EQ(count, 1U);
            EXPECT_TRUE(self.versions.emplace(type, version).second) << "offered twice";
            if (self.patch) self.patch(tables[0]);
        };
        EXPECT_OK(rocprofiler_at_intercept_table_registration(keep, types, this));
    }

    std::function<void(void*)> patch;
    std::map<int, uint64_t> versions;
};

// One of HIP's tables is its size in bytes, then the functions in the order of their ids.
template <typename Function>
Function*& hip_entry(void* table, int id) {
    EXPECT_GE(*static_cast<size_t*>(table), (id + 2) * sizeof(void*));
    return static_cast<Function**>(table)[1 + id];
}

// Puts a function in a table that notes its own beginning and end around the one that it replaces.
Names steps;

template <typename Result, typename... Arguments>
void wrap(Result (*&entry)(Arguments...)) {
    static const auto replaced = entry;
    entry = [](Arguments... arguments) {
        steps.emplace_back("patch begins");
        const Result result = replaced(arguments...);
        steps.emplace_back("patch ends");
        return result;
    };
}

void note_step(const Event& event) { steps.push_back(event.name); }

Names patched(const std::string& name) {
    return {"patch begins", name + " enter", name + " exit", "patch ends"};
}

TEST(AmdStart, HipAndThenHsaAreAnnouncedWithTheirVersions) {
    Listener listener;
    Tables tables;
    const Tool tool([&] {
        listener.callbacks(runtime_callbacks).records(runtime_records).start();
        tables.ask_for(ROCPROFILER_HSA_TABLE | ROCPROFILER_HIP_RUNTIME_TABLE |
                       ROCPROFILER_HIP_COMPILER_TABLE);
    });
    int version = 0;
    CHECK(hipRuntimeGetVersion(&version));
    EXPECT_EQ(device_count(), 2);
    listener.flush();
    ASSERT_EQ(listener.names(),
              (Names{"RUNTIME_INITIALIZATION_HIP", "RUNTIME_INITIALIZATION_HSA",
                     "RUNTIME_INITIALIZATION_HIP record", "RUNTIME_INITIALIZATION_HSA record"}));
    const Events events = listener.events();
    const uint64_t hip = events[0].as<StartData>().version;
    const uint64_t hsa = events[1].as<StartData>().version;
    EXPECT_EQ(hip / 100, version / 100'000U);
    EXPECT_GE(hsa, 10000U);
    EXPECT_EQ(events[2].as<StartRecord>().version, hip);
    EXPECT_EQ(events[3].as<StartRecord>().version, hsa);
    EXPECT_EQ(values(events, &Event::id), Values(4, 0));
    EXPECT_EQ(tables.versions, (std::map<int, uint64_t>{{ROCPROFILER_HSA_TABLE, hsa},
                                                        {ROCPROFILER_HIP_RUNTIME_TABLE, hip},
                                                        {ROCPROFILER_HIP_COMPILER_TABLE, hip}}));
}

TEST(InterceptTables, APatchOfHsasRunsOutsideTheTracing) {
    Listener listener;
    Tables tables{
        [](void* table) { wrap(static_cast<HsaApiTable*>(table)->core_->hsa_signal_create_fn); }};
    const Tool tool([&] {
        listener.callbacks(hsa_callbacks, note_step);
        tables.ask_for(ROCPROFILER_HSA_TABLE);
    });
    CHECK(hsa_init());
    listener.start();
    hsa_signal_t signal{};
    CHECK(hsa_signal_create(3, 0, nullptr, &signal));
    EXPECT_EQ(steps, patched("hsa_signal_create"));
    EXPECT_EQ(hsa_signal_load_relaxed(signal), 3);
}

TEST(InterceptTables, APatchOfHipsRuntimeRunsOutsideTheTracingFromTheFirstCall) {
    Listener listener;
    Tables tables{[](void* table) {
        wrap(hip_entry<decltype(hipGetDeviceCount)>(
            table, ROCPROFILER_HIP_RUNTIME_API_ID_hipGetDeviceCount));
    }};
    const Tool tool([&] {
        listener.callbacks(call_callbacks, note_step).start();
        tables.ask_for(ROCPROFILER_HIP_RUNTIME_TABLE);
    });
    EXPECT_EQ(device_count(), 2);
    EXPECT_EQ(steps, patched("hipGetDeviceCount"));
}

TEST(InterceptTables, APatchOfHipsCompilerRunsOutsideTheTracingAlsoForALateTool) {
    const KernelLibrary& kernels = load_kernel_library();
    constexpr auto push = ROCPROFILER_HIP_COMPILER_API_ID___hipPushCallConfiguration;
    Listener listener;
    Tables tables{
        [](void* table) { wrap(hip_entry<decltype(__hipPushCallConfiguration)>(table, push)); }};
    const Tool tool([&] {
        listener.callbacks(compiler_callbacks, note_step, {push}).records(kernel_records).start();
        tables.ask_for(ROCPROFILER_HIP_COMPILER_TABLE);
    });
    kernels.launch_occupy({2, 3, 4}, 1, 0, nullptr);
    CHECK(hipDeviceSynchronize());
    listener.flush();
    EXPECT_EQ(steps, patched("__hipPushCallConfiguration"));
    EXPECT_EQ(sizes(listener.only(kernel_record).as<KernelRecord>().dispatch_info.grid_size),
              (Values{2, 3, 4}));
}

TEST(ToolsCalls, InAForcedInitializeStartTheRuntimesAndLeaveTracingWhole) {
    Listener listener;
    const Tool tool([&] {
        EXPECT_EQ(device_count(), 2);
        listen(listener);
        EXPECT_EQ(hsa_agents().size(), 3U);
    });
    expect_tracing_whole(listener);
}

TEST(ToolsCalls, InAnInitializeThatHipsFirstCallRunsDoSoToo) {
    Listener listener;
    offer_tool([&] {
        listen(listener);
        EXPECT_EQ(device_count(), 2);
        EXPECT_EQ(hsa_agents().size(), 3U);
    });
    EXPECT_EQ(device_count(), 2);
    EXPECT_EQ(initialization_state(), 1);
    expect_tracing_whole(listener);
    std::exit(0);
}

// HSA holds a lock then that a second hsa_init, and so any use of HIP, would wait for.
TEST(ToolsCalls, InAnInitializeThatHsasStartRunsCanAskHsa) {
    Listener listener;
    offer_tool([&] {
        listen(listener);
        uint16_t major = 0;
        CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &major));
        EXPECT_EQ(major, 1);
        EXPECT_GE(list_agents().size(), 3U);
    });
    CHECK(hsa_init());
    EXPECT_EQ(initialization_state(), 1);
    expect_tracing_whole(listener);
    std::exit(0);
}

TEST(ToolsCalls, FromEveryKindOfCallbackReachBothRuntimesAndAreTraced) {
    Listener listener;
    Listener own_calls;
    std::atomic<size_t> asked{0};
    const auto ask = [&](const Event&) {
        uint64_t ticks = 0;
        int device = -1;
        CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &ticks));
        CHECK(hipGetDevice(&device));
        EXPECT_EQ(device, 0);
        ++asked;
    };
    const Tool tool([&] {
        for (const auto kind : {kernel_callbacks, copy_callbacks, allocation_callbacks,
                                code_callbacks, ROCPROFILER_CALLBACK_TRACING_HIP_STREAM}) {
            listener.callbacks(kind, ask);
        }
        listener.callbacks(hsa_amd_callbacks, ask,
                           {ROCPROFILER_HSA_AMD_EXT_API_ID_hsa_amd_memory_pool_allocate});
        listener.callbacks(call_callbacks, ask, {api.launch.id, api.write.id});
        own_calls.records(call_records, {ROCPROFILER_HIP_RUNTIME_API_ID_hipGetDevice}).start();
    });
    const Workload work;
    listener.start();
    work.write(4);
    work.run();
    work.allocate(4).release();
    work.build("first").release();
    own_calls.flush();
    for (const char* name : {enqueue_enter, kernel_complete, write_exit, object_unload}) {
        EXPECT_EQ(listener.count(name), 1U) << name;
    }
    EXPECT_EQ(asked, listener.count());
    EXPECT_EQ(own_calls.count(), asked);
}

TEST(AmdStart, HsaIsAnnouncedAndOfferedEachTimeThatItStarts) {
    Listener listener;
    Values offered;
    const Tool tool([&] {
        const auto keep = [](rocprofiler_intercept_table_t, uint64_t, uint64_t instance, void**,
                             uint64_t,
                             void* list) { static_cast<Values*>(list)->push_back(instance); };
        EXPECT_OK(
            rocprofiler_at_intercept_table_registration(keep, ROCPROFILER_HSA_TABLE, &offered));
        listener.callbacks(runtime_callbacks).start();
    });
    for (int start = 0; start < 2; ++start) {
        CHECK(hsa_init());
        CHECK(hsa_shut_down());
    }
    Values announced;
    for (const Event& event : listener.events("RUNTIME_INITIALIZATION_HSA")) {
        announced.push_back(event.as<StartData>().instance);
    }
    EXPECT_EQ(announced, (Values{0, 1}));
    EXPECT_EQ(offered, (Values{0, 1}));
}

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* configure_discovered_tool() {
    const auto initialize = [](rocprofiler_client_finalize_t, void*) {
        initialize_discovered_tool();
        return 0;
    };
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize};
    return &result;
}
