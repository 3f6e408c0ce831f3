// How long OpenCL's programs live as code objects.
#include "tool_api/opencl/handles.hpp"

namespace {

TEST(CodeObjects, StayLoadedWhileAKernelOrAReferenceRemains) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks).start(); });
    const Workload work;
    const Handles& cl = work.handles();
    cl_kernel clone = clCreateKernel(cl.program, "spin", nullptr);
    CHECK(clRetainProgram(cl.program));
    CHECK(clRetainKernel(clone));
    work.release_program();
    CHECK(clReleaseProgram(cl.program));
    CHECK(clReleaseKernel(clone));
    EXPECT_EQ(listener.count(object_unload), 0U);
    CHECK(clReleaseKernel(clone));
    EXPECT_EQ(listener.count(object_unload), 1U);
}

TEST(CodeObjects, ARebuildReplacesTheObjectAndAFailedBuildLoadsNothing) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks); });
    const Handles cl;
    listener.start();
    const char* text = "kernel void NAME() {}";
    cl_program program = clCreateProgramWithSource(cl.context, 1, &text, nullptr, nullptr);
    const auto build = [&](const char* options) {
        return clBuildProgram(program, 1, &cl.id, options, nullptr, nullptr);
    };
    EXPECT_EQ(build("-DNAME=1"), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_EQ(listener.count(), 0U);
    CHECK(build("-DNAME=first"));
    CHECK(build("-DNAME=second"));
    EXPECT_EQ(story(listener),
              (Names{"load 2", "load first", "unload 2", "unload first", "load 3", "load second"}));
}

TEST(CodeObjects, ALinkedProgramIsOneAndItsCompiledPartIsNot) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks); });
    const Device device;
    listener.start();
    const char* text = "kernel void linked() {}";
    cl_program part = clCreateProgramWithSource(device.context, 1, &text, nullptr, nullptr);
    CHECK(clCompileProgram(part, 1, &device.id, "", 0, nullptr, nullptr, nullptr, nullptr));
    clLinkProgram(device.context, 1, &device.id, "", 1, &part, nullptr, nullptr, nullptr);
    EXPECT_EQ(story(listener), (Names{"load 2", "load linked"}));
}

TEST(CodeObjects, AReleasedProgramThatAKernelGivesBackIsNotLoadedAgain) {
    Listener listener;
    const Tool tool([&] { listener.callbacks(code_callbacks).start(); });
    const Handles cl;
    CHECK(clReleaseProgram(cl.program));
    cl.new_kernel("spin", cl.counter);
    EXPECT_EQ(listener.count(object_load), 1U);
}

}  // namespace
