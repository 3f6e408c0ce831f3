// The arguments and results of HIP's calls, in callbacks and in records, and its stream events.
#include "tool_api/amd/handles.hpp"

namespace {

constexpr auto records_with_arguments = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT;
constexpr auto stream_callbacks = ROCPROFILER_CALLBACK_TRACING_HIP_STREAM;

using RecordWithArguments = rocprofiler_buffer_tracing_hip_api_ext_record_t;
using StreamData = rocprofiler_callback_tracing_hip_stream_data_t;

// Each as "name=text".
Names arguments_in_record(Event event) {
    const auto describe = [](rocprofiler_buffer_tracing_kind_t, rocprofiler_tracing_operation_t,
                             uint32_t, const void*, int32_t, const char*, const char* name,
                             const char* text, void* list) {
        static_cast<Names*>(list)->push_back(name + std::string("=") + text);
        return 0;
    };
    rocprofiler_record_header_t header{.payload = event.payload.data()};
    header.hash = rocprofiler_record_header_compute_hash(ROCPROFILER_BUFFER_CATEGORY_TRACING,
                                                         static_cast<uint32_t>(event.kind));
    Names list;
    EXPECT_OK(rocprofiler_iterate_buffer_tracing_record_args(header, describe, &list));
    return list;
}

// Such as "HIP_STREAM_SET enter 2", with the stream's id. Other events have only their names.
Names story_of_streams(const Listener& listener) {
    Names told;
    for (const Event& event : listener.events()) {
        told.push_back(event.name);
        if (event.kind != stream_callbacks) continue;
        told.back() += " " + std::to_string(event.as<StreamData>().stream_id.handle);
        EXPECT_EQ(event.id, 0U);
        EXPECT_EQ(event.thread, event.heard_on);
    }
    return told;
}

TEST(HipCalls, HaveTypedArgumentsInRegistersAndOnTheStack) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(call_callbacks); });
    const Workload work;
    listener.start();
    work.launch_stage({8, 15, 28}, {4, 5, 7}, 2048);
    for (const std::string& name : {api.launch.enter(), api.launch.exit()}) {
        const auto call = listener.only(name).as<HipData>();
        const auto& launch = call.args.hipModuleLaunchKernel;
        EXPECT_EQ(call.size, sizeof call);
        EXPECT_EQ((Values{launch.gridDimX, launch.gridDimY, launch.gridDimZ, launch.blockDimX,
                          launch.blockDimY, launch.blockDimZ, launch.sharedMemBytes}),
                  (Values{2, 3, 4, 4, 5, 7, 2048}));
        EXPECT_EQ(launch.stream, work.handles().stream);
        EXPECT_EQ(launch.extra, nullptr);
    }
    work.finish();
}

TEST(HipCalls, ExitHasTheResultOfEachType) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(call_callbacks).start(); });
    const auto result = [&](const std::string& name) {
        return listener.only(name + " exit").as<HipData>().retval;
    };
    EXPECT_EQ(hipSetDevice(99), hipErrorInvalidDevice);
    EXPECT_EQ(result("hipSetDevice").hipError_t_retval, hipErrorInvalidDevice);
    EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);

    const char* name = hipGetErrorName(hipErrorOutOfMemory);
    EXPECT_STREQ(name, "hipErrorOutOfMemory");
    EXPECT_EQ(result("hipGetErrorName").const_charp_retval, name);

    const auto made = hipCreateChannelDesc(8, 16, 32, 4, hipChannelFormatKindFloat);
    for (const auto& format : {made, result("hipCreateChannelDesc").hipChannelFormatDesc_retval}) {
        EXPECT_EQ((std::vector{format.x, format.y, format.z, format.w}),
                  (std::vector{8, 16, 32, 4}));
        EXPECT_EQ(format.f, hipChannelFormatKindFloat);
    }
    const auto call = listener.only("hipCreateChannelDesc enter").as<HipData>();
    EXPECT_EQ(call.args.hipCreateChannelDesc.x, 8);
    EXPECT_EQ(call.args.hipCreateChannelDesc.f, hipChannelFormatKindFloat);
}

TEST(HipCalls, ArgumentsComeInOrderAndAreFollowedAsFarAsAsked) {
    Listener listener;
    Names at_enter;
    Names at_exit;
    const auto read = [&](const Event& event) {
        if (event.name == "hipDeviceGetAttribute enter") at_enter = arguments_of(event, 0);
        if (event.name == "hipDeviceGetAttribute exit") at_exit = arguments_of(event, 1);
    };
    const Tool tool([&] { listener.callbacks(call_callbacks, read).start(); });
    int lanes = 0;
    CHECK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 1));
    const std::string attribute =
        "1 hipDeviceAttribute_t attr=" + std::to_string(hipDeviceAttributeWarpSize) + " 0 0";
    const std::string device = "2 int deviceId=1 0 0";
    EXPECT_EQ(at_enter, (Names{"0 int* pi=" + text_of(&lanes) + " 1 0", attribute, device}));
    EXPECT_EQ(at_exit, (Names{"0 int* pi=64 1 1", attribute, device}));
}

TEST(HipCalls, ChevronsAreThreeCallsWithTheirSizesByValue) {
    Listener listener;
    Names pushed;
    const auto read = [&](const Event& event) {
        if (event.name == "__hipPushCallConfiguration enter") pushed = arguments_of(event, 1);
    };
    const Tool tool([&] {
        listener.callbacks(compiler_callbacks, read).callbacks(call_callbacks);
        listener.records(kernel_records);
    });
    const KernelLibrary& kernels = load_kernel_library();
    hipStream_t stream = new_stream();
    listener.start();
    kernels.launch_occupy({2, 3, 4}, {5, 6, 7}, 96, stream);
    ASSERT_EQ(listener.names(),
              (Names{"__hipPushCallConfiguration enter", "__hipPushCallConfiguration exit",
                     "__hipPopCallConfiguration enter", "__hipPopCallConfiguration exit",
                     "hipLaunchKernel enter", "hipLaunchKernel exit"}));
    EXPECT_EQ(values(listener.events(), &Event::id), (Values{1, 1, 2, 2, 3, 3}));
    EXPECT_EQ(pushed, (Names{"0 rocprofiler_dim3_t gridDim={x=2, y=3, z=4} 0 0",
                             "1 rocprofiler_dim3_t blockDim={x=5, y=6, z=7} 0 0",
                             "2 size_t sharedMem=96 0 0",
                             "3 hipStream_t stream=" + text_of(stream) + " 1 0"}));

    const auto launch = listener.only("hipLaunchKernel exit").as<HipData>().args.hipLaunchKernel;
    EXPECT_EQ(launch.function_address, kernels.occupy);
    EXPECT_EQ(sizes(launch.numBlocks), (Values{2, 3, 4}));
    EXPECT_EQ(sizes(launch.dimBlocks), (Values{5, 6, 7}));
    EXPECT_EQ(launch.sharedMemBytes, 96U);
    EXPECT_EQ(launch.stream, stream);

    CHECK(hipStreamSynchronize(stream));
    listener.flush();
    const auto kernel = listener.only(kernel_record).as<KernelRecord>();
    EXPECT_EQ(kernel.correlation_id.internal, 3U);
    EXPECT_EQ(sizes(kernel.dispatch_info.grid_size), (Values{10, 18, 28}));
    EXPECT_EQ(kernel.dispatch_info.group_segment_size, 400U + 96);
}

TEST(HipCalls, ALibraryRegistersItsKernelsAsItLoads) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(compiler_callbacks).records(ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API);
        listener.records(ROCPROFILER_BUFFER_TRACING_HIP_COMPILER_API_EXT).start();
    });
    const KernelLibrary& kernels = load_kernel_library();
    listener.flush();
    const auto binary = listener.only("__hipRegisterFatBinary exit").as<HipData>();
    const auto call = listener.events("__hipRegisterFunction enter").at(0).as<HipData>();
    EXPECT_EQ(call.args.__hipRegisterFunction.modules, binary.retval.voidpp_retval);
    EXPECT_EQ(call.args.__hipRegisterFunction.hostFunction, kernels.occupy);
    EXPECT_STREQ(call.args.__hipRegisterFunction.deviceName, occupy_name);
    for (const std::string form : {"enter", "exit", "record", "record with arguments"}) {
        EXPECT_EQ(values(listener.events("__hipRegisterFunction " + form), &Event::id),
                  (Values{2, 3}));
    }
}

TEST(HipRecords, WithArgumentsKeepStringsThatTheCallerHasReused) {
    Listener listener;
    const Tool tool([&] { listener.records(records_with_arguments); });
    const Workload work;
    listener.start();
    hipFunction_t kernel = nullptr;
    std::string name = "absent";
    const hipError_t status = hipModuleGetFunction(&kernel, work.handles().module, name.c_str());
    name.replace(0, 6, "reused");
    listener.flush();

    const Event event = listener.only("hipModuleGetFunction record with arguments");
    const auto& record = event.as<RecordWithArguments>();
    EXPECT_EQ(listener.count(), 1U);
    EXPECT_EQ(status, hipErrorNotFound);
    EXPECT_EQ(record.retval.hipError_t_retval, status);
    EXPECT_EQ(record.args.hipModuleGetFunction.function, &kernel);
    EXPECT_STREQ(record.args.hipModuleGetFunction.kname, "absent");
    const Names arguments = arguments_in_record(event);
    ASSERT_EQ(arguments.size(), 3U);
    EXPECT_EQ(arguments[1], "module=" + text_of(work.handles().module));
    EXPECT_EQ(arguments[2], "kname=absent");
}

TEST(HipRecords, OfBothKindsAgreeAndHaveAFilterEach) {
    Listener listener;
    const Tool tool([&] {
        listener.records(records_with_arguments, {api.ping.id}).records(call_records).start();
    });
    listener.push(7);
    ping();
    hipCreateChannelDesc(8, 0, 0, 0, hipChannelFormatKindSigned);
    listener.flush();
    EXPECT_EQ(listener.count(), 3U);
    EXPECT_EQ(listener.only("hipCreateChannelDesc record").id, 2U);
    const Event plain = listener.only(ping_record);
    const Event full = listener.only(ping_record + " with arguments");
    for (const auto field :
         {&Event::id, &Event::external, &Event::thread, &Event::start_ns, &Event::end_ns}) {
        EXPECT_EQ(full.*field, plain.*field);
        EXPECT_NE(full.*field, 0U);
    }
    EXPECT_STREQ(full.as<RecordWithArguments>().retval.const_charp_retval, "hipSuccess");
}

TEST(HipStreams, AreNumberedFromOneAndNeverReuseAnId) {
    Listener listener;
    const Tool tool([&] {
        const Operations life{ROCPROFILER_HIP_STREAM_CREATE, ROCPROFILER_HIP_STREAM_DESTROY};
        listener.callbacks(stream_callbacks, {}, life).start();
    });
    hipStream_t first = new_stream();
    CHECK(hipStreamDestroy(first));
    hipStream_t second = nullptr;
    hipStream_t third = nullptr;
    CHECK(hipStreamCreate(&second));
    CHECK(hipStreamCreateWithPriority(&third, hipStreamDefault, 0));
    EXPECT_NE(hipStreamCreate(nullptr), hipSuccess);
    EXPECT_NE(hipStreamDestroy(nullptr), hipSuccess);
    CHECK(hipStreamDestroy(second));
    EXPECT_EQ(story_of_streams(listener),
              (Names{"HIP_STREAM_CREATE 1", "HIP_STREAM_DESTROY 1", "HIP_STREAM_CREATE 2",
                     "HIP_STREAM_CREATE 3", "HIP_STREAM_DESTROY 2"}));
    Values handles;
    for (const Event& event : listener.events()) {
        handles.push_back(event.as<StreamData>().stream_value.value);
    }
    EXPECT_EQ(handles, (Values{number(first), number(first), number(second), number(third),
                               number(second)}));
}

TEST(HipStreams, SetBracketsTheCallsThatTakeOneAndTheWorkThatTheySubmit) {
    Listener listener;
    const Tool tool([&] {
        listener.callbacks(stream_callbacks, [](const Event& event) { *event.kept = 5; });
        listener.callbacks(kernel_callbacks, {}, {ROCPROFILER_KERNEL_DISPATCH_ENQUEUE});
    });
    const Workload work = Workload().with_new_queue();
    listener.start();
    work.launch();
    CHECK(hipDeviceSynchronize());
    CHECK(hipStreamSynchronize(nullptr));
    EXPECT_EQ(story_of_streams(listener),
              (Names{"HIP_STREAM_SET enter 2", enqueue_enter, enqueue_exit, "HIP_STREAM_SET exit 2",
                     "HIP_STREAM_SET enter 0", "HIP_STREAM_SET exit 0"}));
    EXPECT_EQ(values(listener.events(), &Event::user_data), (Values{0, 0, 0, 5, 0, 5}));
    EXPECT_EQ(listener.events().front().as<StreamData>().stream_value.ptr, work.handles().stream);
}

}  // namespace
