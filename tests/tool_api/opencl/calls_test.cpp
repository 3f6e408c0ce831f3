// The arguments and results of OpenCL's calls, and the properties of its devices.
#include <cstring>

#include "tool_api/opencl/handles.hpp"

namespace {

using CallData = warpwave_callback_tracing_api_data_t;

TEST(Agents, HaveThePropertiesThatOpenClReports) {
    const Workload work;
    const Device& device = work.handles();
    const rocprofiler_agent_t& agent = work.agent();
    const auto sizes = device.property<std::array<size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    EXPECT_EQ(agent.cu_count, device.property<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
    EXPECT_EQ(agent.vendor_id, device.property<cl_uint>(CL_DEVICE_VENDOR_ID));
    EXPECT_EQ(agent.workgroup_max_size, device.property<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
    const rocprofiler_dim3_t most = agent.workgroup_max_dim;
    EXPECT_EQ((std::array<size_t, 3>{most.x, most.y, most.z}), sizes);
    EXPECT_GT(agent.wave_front_size, 0U);
    if (!is_pocl()) return;  // CUDA describes an NVIDIA GPU, and measures the rest differently

    using Text = std::array<char, 256>;
    EXPECT_STREQ(agent.vendor_name, device.property<Text>(CL_DEVICE_VENDOR).data());
    EXPECT_EQ(agent.local_mem_size, device.property<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
    EXPECT_EQ(agent.lds_size_in_kb, device.property<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) / 1024);
    EXPECT_EQ(agent.max_engine_clk_fcompute,
              device.property<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY));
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

}  // namespace
