// What a replay restores on OpenCL, and what makes it decline.
#include <rocprofiler-sdk/experimental/kernel_replay.h>
#include <sys/sysinfo.h>

#include "tool_api/opencl/counted.hpp"

namespace {

constexpr size_t pass_count = 3;

void ask_for_passes(rocprofiler_callback_tracing_record_t record,
                    rocprofiler_user_data_t* /*user_data*/, void* /*data*/) {
    if (record.operation != ROCPROFILER_KERNEL_REPLAY_CONFIG) return;
    static_cast<rocprofiler_callback_tracing_kernel_replay_data_t*>(record.payload)
        ->replay_pass_count = [](auto, auto) { return uint64_t{pass_count}; };
}

class Replays : public Counted {
  protected:
    const Handles& start() {
        return Counted::start(known_counters().dispatch, [] {
            rocprofiler_context_id_t context{};
            EXPECT_OK(rocprofiler_create_context(&context));
            EXPECT_OK(rocprofiler_configure_callback_tracing_service(
                context, ROCPROFILER_CALLBACK_TRACING_KERNEL_REPLAY, nullptr, 0, ask_for_passes,
                nullptr));
            EXPECT_OK(rocprofiler_start_context(context));
        });
    }

    size_t passes_of(const Action& launch) {
        const size_t before = counting.offers();
        launch();
        work->finish();
        return counting.offers() - before;
    }

    Action launch_of(cl_kernel kernel) {
        return [this, kernel] { CHECK(launch(work->handles().queue, kernel)); };
    }

    void expect_replayed(cl_kernel kernel) { EXPECT_EQ(passes_of(launch_of(kernel)), pass_count); }

    void expect_declined(const std::string& reason, const Action& launch) {
        expect_message(reason, [&] { EXPECT_EQ(passes_of(launch), 1U); });
    }
};

cl_mem buffer_with(const Handles& cl, cl_mem_flags flags, size_t size_bytes, void* host) {
    cl_mem buffer = clCreateBuffer(cl.context, flags, size_bytes, host, nullptr);
    REQUIRE(buffer != nullptr);
    return buffer;
}

cl_kernel increment_at(const Handles& cl, const void* address) {
    cl_kernel kernel = clCreateKernel(cl.program, "increment", nullptr);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, address));
    return kernel;
}

TEST_F(Replays, RestoreEveryKindOfBuffer) {
    const Handles& cl = start();
    alignas(128) static std::array<int, 32> lent{20};
    int hidden_value = 30;
    const cl_buffer_region second_half{2048, 2048};
    cl_mem part =
        clCreateSubBuffer(cl.scratch, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, nullptr);
    cl_mem on_host = buffer_with(cl, CL_MEM_USE_HOST_PTR, sizeof lent, &lent);
    cl_mem hidden = buffer_with(cl, CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR, 4, &hidden_value);
    static const int step = 5;  // where it cannot be written
    cl_mem constant =
        buffer_with(cl, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, 4, const_cast<int*>(&step));
    cl_kernel add = kernel_of(cl.new_program(R"(
        kernel void add(global int* a, global int* b, global int* c, global int* d,
                        global const int* step, ulong number) {
            *a += *step; *b += *step; *c += *step; *d += *step; })"),
                              cl.counter, part, on_host, hidden, constant, uint64_t{7});
    expect_replayed(add);
    expect_replayed(clCloneKernel(add, nullptr));
    EXPECT_EQ(cl.first_number(cl.counter), 10);
    EXPECT_EQ(cl.first_number(part), 10);
    EXPECT_EQ(cl.first_number(on_host), 30);
    CHECK(clEnqueueCopyBuffer(cl.queue, hidden, cl.counter, 0, 0, 4, 0, nullptr, nullptr));
    EXPECT_EQ(cl.first_number(cl.counter), 40);
}

TEST_F(Replays, RestoreAReadOnlyBufferThatIsWrittenAllTheSame) {
    const Handles& cl = start();
    alignas(128) static std::array<int, 32> numbers{};
    for (const cl_mem_flags source : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
        cl_mem buffer = buffer_with(cl, CL_MEM_READ_ONLY | source, sizeof numbers, &numbers);
        expect_replayed(cl.new_kernel("increment", buffer));
        EXPECT_EQ(cl.first_number(buffer), 1);
    }
}

TEST_F(Replays, RestoreImages) {
    const Handles& cl = start();
    const auto check = [&](const cl_image_desc& shape, const std::string& type,
                           const std::string& corner, const std::array<size_t, 3>& origin) {
        std::array<int, 64> pixels{};
        const cl_image_format format{CL_R, CL_SIGNED_INT32};
        cl_mem image = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &format, &shape,
                                     pixels.data(), nullptr);
        const std::string text = "kernel void add(read_write " + type + " i) { write_imagei(i, " +
                                 corner + ", read_imagei(i, " + corner + ") + 1); }";
        expect_replayed(kernel_of(cl.new_program(text.c_str(), "-cl-std=CL3.0"), image));
        const std::array<size_t, 3> one{1, 1, 1};
        CHECK(clEnqueueReadImage(cl.queue, image, CL_TRUE, origin.data(), one.data(), 0, 0,
                                 pixels.data(), 0, nullptr, nullptr));
        EXPECT_EQ(pixels[0], 1) << type;
    };
    check({CL_MEM_OBJECT_IMAGE2D, 4, 3}, "image2d_t", "(int2)(3, 2)", {3, 2, 0});
    check({CL_MEM_OBJECT_IMAGE3D, 4, 3, 2}, "image3d_t", "(int4)(3, 2, 1, 0)", {3, 2, 1});
    check({CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 5}, "image1d_array_t", "(int2)(3, 4)", {3, 4, 0});
}

TEST_F(Replays, RestoreSharedMemoryThatOnlyAStoredPointerReaches) {
    const Handles& cl = start();
    const auto allocate = [&](uint64_t value) {
        void* address = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 8, 0);
        CHECK(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, address, &value, 8, 0, nullptr, nullptr));
        return address;
    };
    void* far = allocate(41);
    cl_kernel follow = kernel_of(
        cl.new_program("kernel void follow(global ulong* to) { ++*(global ulong*)*to; }"));
    CHECK(clSetKernelArgSVMPointer(follow, 0, allocate(number(far))));
    expect_replayed(follow);
    uint64_t value = 0;
    CHECK(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, &value, far, 8, 0, nullptr, nullptr));
    EXPECT_EQ(value, 42U);
}

TEST_F(Replays, RestoreUnifiedMemoryOnTheDeviceAndDeclineThatOnTheHost) {
    const Handles& cl = start();
    SKIP_UNLESS(clGetExtensionFunctionAddressForPlatform(cl.platform, "clHostMemAllocINTEL"),
                "the device has no USM");
    const void* const none = nullptr;
    int value = 41;
    const auto copy = [&](void* to, void* from) {
        CHECK(
            cl.call("clEnqueueMemcpyINTEL", cl.queue, 1U, to, from, sizeof value, 0U, none, none));
    };
    auto* address =
        cl.call<void*>("clDeviceMemAllocINTEL", cl.context, cl.id, none, sizeof value, 0U, none);
    copy(address, &value);
    CHECK(cl.call("clSetKernelArgMemPointerINTEL", cl.increment, 0U, address));
    expect_replayed(cl.increment);
    cl.call<void*>("clHostMemAllocINTEL", cl.context, none, sizeof value, 0U, none);
    expect_declined("host or shared USM", launch_of(cl.increment));
    copy(&value, address);
    EXPECT_EQ(value, 43);
}

TEST_F(Replays, WaitForUntracedCopiesAndGiveTheEventOfTheLastPass) {
    const Handles& cl = start();
    const std::vector<int> sevens(8 << 20, 7);
    cl_mem large = cl.new_buffer(sevens.size() * 4);
    cl_event written = nullptr;
    CHECK(clEnqueueWriteBuffer(cl.new_queue(), large, CL_FALSE, 0, sevens.size() * 4, sevens.data(),
                               0, nullptr, &written));
    cl_event event = nullptr;
    CHECK(launch(cl.new_queue(CL_QUEUE_PROFILING_ENABLE), cl.new_kernel("increment", large), &event,
                 written));
    EXPECT_EQ(cl.first_number(large), 8);
    const auto time_of = [&](cl_profiling_info moment) {
        cl_ulong time = 0;
        CHECK(clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr));
        return time;
    };
    const DispatchData last = results().at(pass_count - 1).dispatch;
    EXPECT_EQ(time_of(CL_PROFILING_COMMAND_END) - time_of(CL_PROFILING_COMMAND_START),
              last.end_timestamp - last.start_timestamp);
}

TEST_F(Replays, AreDeclinedWhileTheHostMayUseTheMemory) {
    const Handles& cl = start();
    void* mapped = clEnqueueMapBuffer(cl.queue, cl.counter, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr,
                                      nullptr, nullptr);
    expect_declined("is mapped", launch_of(cl.increment));
    expect_replayed(cl.new_kernel("increment", cl.scratch));
    CHECK(clEnqueueUnmapMemObject(cl.queue, cl.counter, mapped, 0, nullptr, nullptr));
    expect_replayed(cl.increment);

    void* coarse = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 4, 0);
    CHECK(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_WRITE, coarse, 4, 0, nullptr, nullptr));
    expect_declined("mapped for writing", launch_of(cl.increment));
    clSVMFree(cl.context, coarse);
    void* fine = clSVMAlloc(cl.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0);
    expect_declined("fine-grained", launch_of(cl.increment));
    clSVMFree(cl.context, fine);
    expect_replayed(cl.increment);
    EXPECT_EQ(work->read_counter(), 5);

    int anywhere = 0;
    expect_declined("system SVM", launch_of(increment_at(cl, &anywhere)));
    EXPECT_EQ(anywhere, 1);
}

TEST_F(Replays, AreDeclinedForCodeWithOtherEffects) {
    const Handles& cl = start();
    int calls = 0;
    expect_declined("native", [&] { run_natively(cl, [&] { ++calls; }); });
    EXPECT_EQ(calls, 1);

    cl_program stateful = cl.new_program(
        "global int runs = 0; kernel void count(global int* out) { *out = ++runs; }",
        cl.property<size_t>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) > 0 ? "-cl-std=CL3.0"
                                                                    : "-cl-std=CL2.0");
    expect_declined("program-scope", launch_of(kernel_of(stateful, cl.counter)));
    EXPECT_EQ(work->read_counter(), 1);

    const auto from_binary = [&](cl_program program) {
        size_t size = 0;
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
        std::vector<unsigned char> binary(size);
        const unsigned char* start = binary.data();
        CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
        program = clCreateProgramWithBinary(cl.context, 1, &cl.id, &size, &start, nullptr, nullptr);
        CHECK(clBuildProgram(program, 1, &cl.id, "", nullptr, nullptr));
        return program;
    };
    cl_program loud = cl.new_program(R"(kernel void greet() { printf("hello %d\n", 1); })");
    testing::internal::CaptureStdout();
    expect_declined("printf", launch_of(kernel_of(loud)));
    EXPECT_EQ(passes_of(launch_of(kernel_of(from_binary(loud)))), 1U);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "hello 1\nhello 1\n");

    EXPECT_EQ(passes_of(launch_of(kernel_of(from_binary(stateful), cl.scratch))), 1U);
    const bool tells_variables = cl.property<size_t>(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) > 0;
    EXPECT_EQ(
        passes_of(launch_of(kernel_of(from_binary(cl.new_program("kernel void quiet() {}"))))),
        tells_variables ? pass_count : 1);
}

TEST_F(Replays, AreDeclinedWhereWaitingCouldBlockTheProgram) {
    const Handles& cl = start();
    expect_declined("user event", [&] { work->launch_held().open(); });

    static std::atomic<bool> has_launched{false};
    const auto launch_from_callback = [](cl_event, cl_int, void* workload) {
        static_cast<const Workload*>(workload)->launch();
        has_launched = true;
    };
    expect_declined("callback of OpenCL's", [&] {
        cl_event later = cl.new_user_event();
        cl_event marker = nullptr;
        CHECK(clEnqueueMarkerWithWaitList(cl.queue, 1, &later, &marker));
        CHECK(clSetEventCallback(marker, CL_COMPLETE, launch_from_callback, &*work));
        CHECK(clSetUserEventStatus(later, CL_COMPLETE));
        wait_until([] { return has_launched.load(); });
    });
    EXPECT_EQ(work->read_counter(), 2);
}

TEST_F(Replays, AreDeclinedAtOnceWhileAnotherThreadReadsBehindAUserEvent) {
    start();
    const Workload other = work->with_new_queue();
    const Gate held = other.write_held(4);
    std::jthread reader([&] { other.read_counter(); });
    stays_false([] { return false; });  // no event says that the read has begun to wait
    expect_declined("user event", [&] { work->launch(); });
    held.open();
}

TEST_F(Replays, LetACallbackOfEarlierWorkEnqueue) {
    const Handles& cl = start();
    SKIP_UNLESS(!calls_back_late(cl), "commands do not wait for callbacks");
    Workload other = work->with_new_queue();
    static std::atomic<bool> has_written{false};
    const auto write = [](cl_event, cl_int, void* workload) {
        static_cast<const Workload*>(workload)->write(4);
        has_written = true;
    };
    constexpr size_t size_bytes = 128 << 20;  // so that the launch comes while it is being filled
    const int zero = 0;
    cl_event fill = nullptr;
    CHECK(clEnqueueFillBuffer(cl.queue, cl.new_buffer(size_bytes), &zero, sizeof zero, 0,
                              size_bytes, 0, nullptr, &fill));
    CHECK(clSetEventCallback(fill, CL_COMPLETE, write, &other));
    expect_replayed(cl.increment);
    wait_until([] { return has_written.load(); });
}

TEST_F(Replays, AreDeclinedWithoutRoomForTheCopy) {
    const Handles& cl = start();
    struct sysinfo machine {};
    CHECK(sysinfo(&machine));
    constexpr size_t size_bytes = 256 << 20;  // which take no memory until they are touched
    for (size_t total = 0; total < machine.totalram * machine.mem_unit; total += size_bytes) {
        SKIP_UNLESS(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, size_bytes, 0), "no overcommit");
    }
    expect_declined("no room", launch_of(cl.increment));
    EXPECT_EQ(work->read_counter(), 1);
}

}  // namespace
