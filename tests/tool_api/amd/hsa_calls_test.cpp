// HSA's calls: those of a program, and those that HIP makes.
#include <map>

#include "tool_api/amd/handles.hpp"

namespace {

constexpr auto hsa_records = ROCPROFILER_BUFFER_TRACING_HSA_CORE_API;
constexpr auto hsa_amd_records = ROCPROFILER_BUFFER_TRACING_HSA_AMD_EXT_API;

TEST(HsaCalls, OfTheCoreHaveTypedArgumentsAndResults) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(hsa_callbacks).records(hsa_records); });
    CHECK(hsa_init());
    listener.start();
    hsa_signal_t signal{};
    CHECK(hsa_signal_create(3, 0, nullptr, &signal));
    hsa_signal_store_relaxed(signal, -(1L << 40));
    EXPECT_EQ(hsa_signal_load_relaxed(signal), -(1L << 40));
    EXPECT_EQ(hsa_signal_create(3, 0, nullptr, nullptr), HSA_STATUS_ERROR_INVALID_ARGUMENT);
    listener.flush();

    const Events events = listener.events();
    ASSERT_EQ(values(events, &Event::id), (Values{1, 1, 2, 2, 3, 3, 4, 4, 1, 2, 3, 4}));
    EXPECT_EQ(events[0].as<HsaData>().size, sizeof(HsaData));
    EXPECT_EQ(events[0].as<HsaData>().args.hsa_signal_create.signal, &signal);
    EXPECT_EQ(events[7].as<HsaData>().retval.hsa_status_t_retval,
              HSA_STATUS_ERROR_INVALID_ARGUMENT);
    const auto store = listener.only("hsa_signal_store_relaxed enter").as<HsaData>();
    EXPECT_EQ(store.args.hsa_signal_store_relaxed.signal.handle, signal.handle);
    EXPECT_EQ(store.args.hsa_signal_store_relaxed.value, -(1L << 40));
    const auto load = listener.only("hsa_signal_load_relaxed exit").as<HsaData>();
    EXPECT_EQ(load.retval.hsa_signal_value_t_retval, -(1L << 40));
    EXPECT_EQ(listener.only("hsa_signal_load_relaxed record").kind, hsa_records);
}

// The first is before the place where AMD's table has grown between releases, the second after it.
TEST(HsaCalls, OfAmdsExtensionHaveTheirOwnNamesInEveryRelease) {
    Listener listener;
    Names at_exit;
    const auto read = [&](const Event& event) {
        if (event.name == "hsa_amd_memory_pool_allocate exit") at_exit = arguments_of(event, 2);
    };
    const Tool tool([&] { listener.callbacks(hsa_amd_callbacks, read).records(hsa_amd_records); });
    const hsa_amd_memory_pool_t pool = first_pool_of(hsa_agents().at(1));
    listener.start();
    void* memory = nullptr;
    hsa_signal_t signal{};
    CHECK(hsa_amd_memory_pool_allocate(pool, 12345, 0, &memory));
    CHECK(hsa_amd_signal_create(3, 0, nullptr, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &signal));
    listener.flush();

    ASSERT_EQ(listener.names(),
              (Names{"hsa_amd_memory_pool_allocate enter", "hsa_amd_memory_pool_allocate exit",
                     "hsa_amd_signal_create enter", "hsa_amd_signal_create exit",
                     "hsa_amd_memory_pool_allocate record", "hsa_amd_signal_create record"}));
    const auto allocation = listener.events().at(0).as<HsaData>().args.hsa_amd_memory_pool_allocate;
    EXPECT_EQ(allocation.memory_pool.handle, pool.handle);
    ASSERT_EQ(at_exit.size(), 4U);
    EXPECT_EQ(at_exit[1], "1 size_t size=12345 0 0");
    EXPECT_EQ(at_exit[3], "3 void** ptr=" + text_of(memory) + " 2 1");
    EXPECT_EQ(listener.events().at(2).as<HsaData>().args.hsa_amd_signal_create.signal, &signal);
}

TEST(HsaCalls, OfTheImageExtensionAreTraced) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API);
        listener.records(ROCPROFILER_BUFFER_TRACING_HSA_IMAGE_EXT_API).start();
    });
    const hsa_agent_t gpu = hsa_agents().at(1);
    const hsa_ext_image_format_t format{HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT,
                                        HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA};
    uint32_t capabilities = 0;
    const hsa_status_t status =
        hsa_ext_image_get_capability(gpu, HSA_EXT_IMAGE_GEOMETRY_2D, &format, &capabilities);
    listener.flush();
    const std::string name = "hsa_ext_image_get_capability";
    ASSERT_EQ(listener.names(), (Names{name + " enter", name + " exit", name + " record"}));
    const auto call = listener.only(name + " exit").as<HsaData>();
    EXPECT_EQ(call.args.hsa_ext_image_get_capability.agent.handle, gpu.handle);
    EXPECT_EQ(call.args.hsa_ext_image_get_capability.geometry, HSA_EXT_IMAGE_GEOMETRY_2D);
    EXPECT_EQ(call.args.hsa_ext_image_get_capability.capability_mask, &capabilities);
    EXPECT_EQ(call.retval.hsa_status_t_retval, status);
}

TEST(HsaCalls, ThatHipMakesHaveItsCallAsAncestorAndLendTheirIdToTheirWork) {
    Listener listener;
    const Tool tool([&] {
        listener.records(call_records).records(hsa_records).records(hsa_amd_records);
        listener.records(allocation_records).records(kernel_records);
    });
    const Workload work;
    listener.start();
    work.allocate(64);
    work.run();
    listener.flush();

    const Event allocation = listener.only("hsa_amd_memory_pool_allocate record");
    EXPECT_EQ(allocation.ancestor, listener.only(api.allocate.record()).id);
    EXPECT_EQ(listener.only("MEMORY_ALLOCATION_ALLOCATE record").id, allocation.id);

    std::map<uint64_t, Event> calls;
    for (const Event& event : listener.events()) {
        if (event.kind == call_records || event.kind == hsa_records) calls[event.id] = event;
    }
    const Event& doorbell = calls.at(listener.only(kernel_record).id);
    EXPECT_TRUE(doorbell.name.starts_with("hsa_signal_store_")) << doorbell.name;
    const Event& launch = calls.at(doorbell.ancestor);
    EXPECT_EQ(launch.name, api.launch.record());
    EXPECT_EQ(launch.ancestor, 0U);
    EXPECT_LE(launch.start_ns, doorbell.start_ns);
    EXPECT_LE(doorbell.end_ns, launch.end_ns);
}

TEST(HsaCalls, TheLibrarysOwnAreNotReported) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(hsa_callbacks).callbacks(hsa_amd_callbacks).records(copy_records);
    });
    const std::vector<hsa_agent_t> agents = hsa_agents();
    const HsaCopy copy(agents[1], agents[2]);
    listener.start();
    CHECK(copy.submit());
    copy.wait();
    list_agents();
    listener.flush();
    EXPECT_EQ(listener.names(),
              (Names{"hsa_amd_memory_async_copy enter", "hsa_amd_memory_async_copy exit",
                     "hsa_signal_wait_scacquire enter", "hsa_signal_wait_scacquire exit",
                     "MEMORY_COPY_DEVICE_TO_DEVICE record"}));
}

}  // namespace
