#pragma once

#include <thread>

#include "programs/opencl_device.hpp"
#include "tool_api/listener.hpp"

// The simplest traced call. It needs no device.
inline void ping(size_t count = 1) {
    cl_uint platform_count = 0;
    for (; count > 0; --count) CHECK(clGetPlatformIDs(0, nullptr, &platform_count));
}

constexpr const char* ping_enter = "clGetPlatformIDs enter";
constexpr const char* ping_exit = "clGetPlatformIDs exit";
constexpr const char* ping_record = "clGetPlatformIDs record";

// Returns when all have ended. `work` gets the thread's index.
inline void on_threads(int count, const std::function<void(int)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}

// A device with a kernel ready to launch. Its program has three kernels.
class Workload : public Device {
  public:
    static constexpr size_t kernels_in_program = 3;

    void launch(int count = 1) const {
        for (; count > 0; --count) CHECK(::launch(queue, increment));
    }

    void finish() const { CHECK(clFinish(queue)); }

    void run(int count = 1) const {
        launch(count);
        finish();
    }

    cl_event new_gate() const { return clCreateUserEvent(context, nullptr); }

    // Launches a kernel that stays in flight until the gate that is returned is opened.
    cl_event launch_held() const {
        cl_event gate = new_gate();
        CHECK(::launch(queue, increment, nullptr, gate));
        CHECK(clFlush(queue));
        return gate;
    }

    // Does not wait.
    void write(size_t size_bytes, cl_event after = nullptr) const {
        static const std::array<char, 4096> zeros{};
        CHECK(clEnqueueWriteBuffer(queue, scratch, CL_FALSE, 0, size_bytes, zeros.data(),
                                   after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr,
                                   nullptr));
    }

    // A further program, whose one kernel has this name and no arguments.
    cl_program build(const std::string& kernel_name) const {
        const std::string text = "kernel void " + kernel_name + "() {}";
        const char* start = text.c_str();
        cl_program made = clCreateProgramWithSource(context, 1, &start, nullptr, nullptr);
        CHECK(clBuildProgram(made, 1, &id, "", nullptr, nullptr));
        return made;
    }

    void release_program() const {
        CHECK(clReleaseKernel(increment));
        CHECK(clReleaseProgram(program));
    }

    cl_mem counter = new_buffer(4);
    cl_mem scratch = new_buffer(4096);
    cl_kernel increment = new_kernel("increment", counter);
};

inline void open_gate(cl_event gate) { CHECK(clSetUserEventStatus(gate, CL_COMPLETE)); }

inline bool is_pocl() { return std::getenv("TEST_PLATFORM") == nullptr; }

inline std::vector<const rocprofiler_agent_t*> list_agents() {
    using List = std::vector<const rocprofiler_agent_t*>;
    const auto keep = [](rocprofiler_agent_version_t, const void** agents, size_t count,
                         void* list) {
        for (size_t index = 0; index < count; ++index) {
            static_cast<List*>(list)->push_back(static_cast<List::value_type>(agents[index]));
        }
        return ROCPROFILER_STATUS_SUCCESS;
    };
    List list;
    EXPECT_OK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, keep,
                                                 sizeof(rocprofiler_agent_t), &list));
    return list;
}

inline const rocprofiler_agent_t& host_agent() { return *list_agents().at(0); }

inline const rocprofiler_agent_t& agent_of(const Device& device) {
    const std::string name = device.property<std::array<char, 256>>(CL_DEVICE_NAME).data();
    for (const rocprofiler_agent_t* agent : list_agents()) {
        if (agent->type == ROCPROFILER_AGENT_TYPE_GPU && agent->product_name == name) return *agent;
    }
    throw std::runtime_error("no agent is named " + name);
}
