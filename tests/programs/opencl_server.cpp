#include <future>

#include "programs/opencl_device.hpp"
#include "programs/server.hpp"

namespace {

struct Built : Device {
    explicit Built(cl_uint index) : Device(index) {
        program = new_program(R"(
            #define QUICK(name) kernel void name(global int* values) { atomic_inc(values); }
            QUICK(first) QUICK(second) QUICK(third) QUICK(fourth) QUICK(stuck)
            kernel void slow(global int* values) {
                for (int round = 0; round < 5000000; ++round) values[1] = atomic_inc(values + 1);
            })");
    }
};

const Device& device_at(int index) {
    static const Built first(0);
    if (index == 0) return first;
    static const Built second(1);
    return second;
}

void wait_for_callback(cl_event event) {
    std::promise<void> finished;
    const auto future = finished.get_future();
    const auto callback = [](cl_event, cl_int, void* promise) {
        auto taken = std::move(*static_cast<std::promise<void>*>(promise));
        taken.set_value();
    };
    CHECK(clSetEventCallback(event, CL_COMPLETE, callback, &finished));
    future.wait();
}

void poll_until_complete(cl_event event) {
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE; std::this_thread::yield()) {
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, nullptr));
    }
}

}  // namespace

struct Lane::Handles {
    Device device;
    cl_mem buffer;
    std::vector<cl_kernel> kernels;
};

Lane::Lane(int device) : handles_(new Handles{device_at(device)}) {
    Device& own = handles_->device;
    own.queue = own.new_queue();
    handles_->buffer = own.new_buffer(8);
    for (const std::string& name : kernel_names) {
        handles_->kernels.push_back(own.new_kernel(name.c_str(), handles_->buffer));
    }
}

void Lane::launch(Kernel kernel) const {
    const Device& device = handles_->device;
    cl_event never = kernel == stuck_kernel ? clCreateUserEvent(device.context, nullptr) : nullptr;
    CHECK(::launch(device.queue, handles_->kernels[kernel], nullptr, never));
}

void Lane::run(Kernel kernel, long way) const {
    const Device& device = handles_->device;
    if (way % 5 < 2) {
        launch(kernel);
        if (way % 5 == 0) CHECK(clFinish(device.queue));
        if (way % 5 == 1) device.first_number(handles_->buffer);
        return;
    }
    cl_event event = nullptr;
    CHECK(::launch(device.queue, handles_->kernels[kernel], &event));
    CHECK(clFlush(device.queue));
    if (way % 5 == 2) CHECK(clWaitForEvents(1, &event));
    if (way % 5 == 3) poll_until_complete(event);
    if (way % 5 == 4) wait_for_callback(event);
    CHECK(clReleaseEvent(event));
}

void make_calls(long count) {
    size_t size = 0;
    for (; count > 0; --count) {
        CHECK(clGetPlatformInfo(device_at(0).platform, CL_PLATFORM_VENDOR, 0, nullptr, &size));
    }
}

int main() { return (new Server)->serve({}); }
