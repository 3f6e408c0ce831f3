// The tracing of OpenCL calls, and of the runtime's start.
#include <cstring>

#include "tool_api/workload.hpp"

namespace {

// Each argument as "index type name=text depth dereferences".
Names arguments_of(const Event& event, int max_dereferences) {
    const auto describe = [](rocprofiler_callback_tracing_kind_t, rocprofiler_tracing_operation_t,
                             uint32_t index, const void*, int32_t depth, const char* type,
                             const char* name, const char* text, int32_t dereferences, void* list) {
        static_cast<Names*>(list)->push_back(std::to_string(index) + " " + type + " " + name + "=" +
                                             text + " " + std::to_string(depth) + " " +
                                             std::to_string(dereferences));
        return 0;
    };
    Names list;
    EXPECT_OK(rocprofiler_iterate_callback_tracing_kind_operation_args(*event.callback, describe,
                                                                       max_dereferences, &list));
    return list;
}

std::string text_of(const void* address) { return testing::PrintToString(address); }

TEST(Calls, CallbackBufferAndCombinedContextsSeeEveryCallWithEqualIds) {
    Listener by_callback;
    Listener by_buffer;
    Listener by_both;
    const Tool tool([&] {
        by_callback.callbacks(call_callbacks).start();
        by_buffer.records(call_records).start();
        by_both.callbacks(call_callbacks).records(call_records).start();
    });
    ping(3);
    by_buffer.flush();
    by_both.flush();
    const Values ids{1, 2, 3};
    EXPECT_EQ(values(by_callback.events(), &Event::id), (Values{1, 1, 2, 2, 3, 3}));
    EXPECT_EQ(values(by_buffer.events(), &Event::id), ids);
    for (const char* name : {ping_enter, ping_exit, ping_record}) {
        EXPECT_EQ(values(by_both.events(name), &Event::id), ids) << name;
    }
}

TEST(Calls, AreReportedOnTheCallingThreadWithUserDataOfEachContextsOwn) {
    Listener first;
    Listener second;
    const Tool tool([&] {
        first.callbacks(call_callbacks, [](const Event& event) { *event.kept = event.id; }).start();
        second.callbacks(call_callbacks, [](const Event& event) { *event.kept = 9; }).start();
    });
    on_threads(3, [](int) { ping(100); });
    EXPECT_EQ(values(first.events(ping_enter), &Event::user_data), Values(300, 0));
    EXPECT_EQ(values(second.events(ping_enter), &Event::user_data), Values(300, 0));
    EXPECT_EQ(values(second.events(ping_exit), &Event::user_data), Values(300, 9));
    const Events exits = first.events(ping_exit);
    EXPECT_EQ(values(exits, &Event::user_data), values(exits, &Event::id));
    EXPECT_EQ(values(exits, &Event::thread), values(exits, &Event::heard_on));
}

TEST(Calls, ContextsRunInTheSameOrderForBothPhases) {
    std::array<Listener, 3> listeners;
    Values order;
    const Tool tool([&] {
        for (uint64_t index = 0; index < listeners.size(); ++index) {
            const auto note = [&order, index](const Event&) { order.push_back(index); };
            listeners[index].callbacks(call_callbacks, note).start();
        }
    });
    ping();
    ASSERT_EQ(order.size(), 6U);
    EXPECT_EQ(Values(order.begin(), order.begin() + 3), Values(order.begin() + 3, order.end()));
}

TEST(Calls, BelongToTheContextsThatWereActiveAtTheirStart) {
    Listener stopped;
    Listener started;
    const auto hand_over = [&](const Event& event) {
        if (event.name != ping_enter) return;
        stopped.stop();
        started.start();
    };
    const Tool tool([&] {
        stopped.callbacks(call_callbacks, hand_over).records(call_records).start();
        started.callbacks(call_callbacks).records(call_records);
    });
    ping(2);
    stopped.flush();
    started.flush();
    EXPECT_EQ(values(stopped.events(), &Event::id), (Values{1, 1, 1}));
    EXPECT_EQ(values(started.events(), &Event::id), (Values{2, 2, 2}));
}

TEST(Calls, EveryEnterHasItsExitAndRecordWhileTheContextIsToggled) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(call_callbacks).records(call_records); });
    std::atomic<bool> is_over{false};
    on_threads(3, [&](int index) {
        for (size_t round = 1; index == 0 && round <= 30; ++round) {
            const size_t heard = listener.count(ping_enter);
            listener.start();
            listener.wait_for(ping_enter, heard + 1);
            listener.stop();
        }
        if (index == 0) is_over = true;
        while (!is_over) {
            ping();
            std::this_thread::yield();
        }
    });
    listener.flush();
    const Values entered = sorted(values(listener.events(ping_enter), &Event::id));
    EXPECT_EQ(sorted(values(listener.events(ping_exit), &Event::id)), entered);
    EXPECT_EQ(sorted(values(listener.events(ping_record), &Event::id)), entered);
}

TEST(Calls, TimesLieBetweenTheCallbacks) {
    Listener listener;
    Values times_ns;
    const Tool tool([&] {
        listener.callbacks(call_callbacks, [&](const Event&) { times_ns.push_back(now_ns()); });
        listener.records(call_records).start();
    });
    ping(1000);
    listener.flush();
    const Events records = listener.events(ping_record);
    ASSERT_EQ(records.size(), 1000U);
    for (size_t index = 0; index < records.size(); ++index) {
        ASSERT_LE(times_ns[2 * index], records[index].start_ns) << index;
        ASSERT_LE(records[index].start_ns, records[index].end_ns) << index;
        ASSERT_LE(records[index].end_ns, times_ns[2 * index + 1]) << index;
    }
}

TEST(Calls, TimesLieBetweenReadingsOfTheClockWithABufferAlone) {
    Listener listener;
    const Tool tool([&] { listener.records(call_records).start(); });
    Values times_ns{now_ns()};
    for (int count = 0; count < 20'000; ++count) {
        ping();
        times_ns.push_back(now_ns());
    }
    listener.flush();
    const Events records = listener.events();
    ASSERT_EQ(records.size(), 20'000U);
    for (size_t index = 0; index < records.size(); ++index) {
        ASSERT_LE(times_ns[index], records[index].start_ns) << index;
        ASSERT_LE(records[index].end_ns, times_ns[index + 1]) << index;
    }
}

TEST(Calls, FiltersApplyToEachServiceApartAndUntracedCallsTakeNoId) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(call_callbacks, {}, {WARPWAVE_OPENCL_API_ID_clFinish});
        listener.records(call_records, {WARPWAVE_OPENCL_API_ID_clCreateKernel,
                                        WARPWAVE_OPENCL_API_ID_clBuildProgram});
        listener.start();
    });
    Workload().run();
    listener.flush();
    EXPECT_EQ(listener.names(), (Names{"clFinish enter", "clFinish exit", "clBuildProgram record",
                                       "clCreateKernel record"}));
    EXPECT_EQ(values(listener.events(), &Event::id), (Values{3, 3, 1, 2}));
}

TEST(Calls, ArgumentsComeInOrderAndAreFollowedAsFarAsAsked) {
    Listener listener;
    Names at_enter;
    Names at_exit;
    const auto read = [&](const Event& event) {
        if (event.name == "clCreateKernel enter") at_enter = arguments_of(event, 0);
        if (event.name == "clCreateKernel exit") at_exit = arguments_of(event, 1);
    };
    const Tool tool([&] { listener.callbacks(call_callbacks, read).start(); });
    const Device device;
    const char* name = "absent";
    cl_int status = 0;
    clCreateKernel(device.program, name, &status);
    const std::string program = "0 cl_program program=" + text_of(device.program) + " 1 0";
    EXPECT_EQ(at_enter, (Names{program, "1 const char* kernel_name=" + text_of(name) + " 1 0",
                               "2 cl_int* errcode_ret=" + text_of(&status) + " 1 0"}));
    EXPECT_EQ(at_exit, (Names{program, "1 const char* kernel_name=absent 1 1",
                              "2 cl_int* errcode_ret=-46 1 1"}));
}

TEST(Calls, ArgumentsAreLaidOutAsAStructOfThem) {
    struct CreateBuffer {
        cl_context context;
        cl_mem_flags flags;
        size_t size;
    };
    Listener listener;
    const Tool tool([&] { listener.callbacks(call_callbacks).start(); });
    const Device device;
    device.new_buffer(1234);
    CreateBuffer arguments{};
    const Event call = listener.only("clCreateBuffer enter");
    std::memcpy(&arguments, call.as<CallData>().args.bytes, sizeof arguments);
    EXPECT_EQ(arguments.context, device.context);
    EXPECT_EQ(arguments.flags, cl_mem_flags{CL_MEM_COPY_HOST_PTR});
    EXPECT_EQ(arguments.size, 1234U);
}

TEST(Calls, ExitHasTheResult) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(call_callbacks).start(); });
    const Device device;
    EXPECT_EQ(clFinish(nullptr), CL_INVALID_COMMAND_QUEUE);
    EXPECT_EQ(listener.only("clFinish exit").as<CallData>().retval.status,
              CL_INVALID_COMMAND_QUEUE);
    EXPECT_EQ(listener.only("clBuildProgram exit").as<CallData>().retval.status, CL_SUCCESS);
    EXPECT_EQ(listener.only("clCreateContext exit").as<CallData>().retval.pointer, device.context);
}

TEST(Calls, EditingThePayloadChangesNeitherTheCallNorItsResult) {
    Listener listener;
    const auto scribble = [](const Event& event) {
        auto& call = *static_cast<CallData*>(event.callback->payload);
        call.args = {};
        call.retval.status = CL_OUT_OF_RESOURCES;
    };
    const Tool tool([&] { listener.callbacks(call_callbacks, scribble).start(); });
    const Workload work;
    work.run(2);
    EXPECT_EQ(work.first_number(work.counter), 2);
}

TEST(Calls, TheLibrarysOwnAreNotReported) {
    Listener listener;
    const Tool tool(
        [&] { listener.callbacks(call_callbacks).records(kernel_records).records(copy_records); });
    const Workload work;
    listener.start();
    work.run();
    list_agents();
    EXPECT_EQ(listener.names(),
              (Names{"clEnqueueNDRangeKernel enter", "clEnqueueNDRangeKernel exit",
                     "clFinish enter", "clFinish exit"}));
}

TEST(Calls, TheRuntimesStartIsReportedOnceBeforeTheFirst) {
    Listener listener;
    const Tool tool([&] {
        const Operations opencl{WARPWAVE_RUNTIME_INITIALIZATION_OPENCL};
        listener.callbacks(runtime_callbacks, {}, opencl).records(runtime_records, opencl);
        listener.callbacks(call_callbacks).start();
    });
    const uint64_t before_ns = now_ns();
    ping(2);
    listener.flush();
    ASSERT_EQ(listener.names(),
              (Names{"RUNTIME_INITIALIZATION_OPENCL", ping_enter, ping_exit, ping_enter, ping_exit,
                     "RUNTIME_INITIALIZATION_OPENCL record"}));
    const Event callback = listener.events().front();
    const Event record = listener.events().back();
    const auto& data = callback.as<rocprofiler_callback_tracing_runtime_initialization_data_t>();
    EXPECT_GE(data.version, 10000U);
    EXPECT_EQ(data.instance, 0U);
    EXPECT_EQ(record.as<rocprofiler_buffer_tracing_runtime_initialization_record_t>().version,
              data.version);
    EXPECT_EQ(callback.id + record.id, 0U);
    EXPECT_EQ(record.thread, this_thread());
    EXPECT_LE(before_ns, record.start_ns);
    EXPECT_LE(record.start_ns, now_ns());
}

}  // namespace
