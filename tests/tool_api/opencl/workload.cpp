#include "tool_api/opencl/handles.hpp"

#define FUNCTION(name) \
    { #name, WARPWAVE_OPENCL_API_ID_##name }

constinit const Api api{
    .callbacks = WARPWAVE_CALLBACK_TRACING_OPENCL_API,
    .records = WARPWAVE_BUFFER_TRACING_OPENCL_API,
    .requests = WARPWAVE_EXTERNAL_CORRELATION_REQUEST_OPENCL_API,
    .start = {"RUNTIME_INITIALIZATION_OPENCL", WARPWAVE_RUNTIME_INITIALIZATION_OPENCL},
    .ping = FUNCTION(clGetPlatformIDs),
    .build = FUNCTION(clBuildProgram),
    .get_kernel = FUNCTION(clCreateKernel),
    .allocate = FUNCTION(clCreateBuffer),
    .write = FUNCTION(clEnqueueWriteBuffer),
    .launch = FUNCTION(clEnqueueNDRangeKernel),
    .finish = FUNCTION(clFinish),
    .symbol_suffix = "",
    .text_in_image = "kernel void increment",
    .own_object_count = 0};

namespace {

void write_after(const Handles& cl, size_t size_bytes, cl_event after) {
    static const std::array<char, 4096> zeros{};
    CHECK(clEnqueueWriteBuffer(cl.queue, cl.scratch, CL_FALSE, 0, size_bytes, zeros.data(),
                               after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr,
                               nullptr));
}

// `enqueue` gets the event that its command must wait for.
Gate hold(const Handles& cl, const std::function<void(cl_event)>& enqueue) {
    cl_event event = cl.new_user_event();
    enqueue(event);
    CHECK(clFlush(cl.queue));
    return {[event] { CHECK(clSetUserEventStatus(event, CL_COMPLETE)); }};
}

cl_event launch_with_event(const Handles& cl) {
    cl_event event = nullptr;
    CHECK(launch(cl.queue, cl.increment, &event));
    return event;
}

void poll(const Handles& cl, cl_event event) {
    CHECK(clFlush(cl.queue));
    for (cl_int state = CL_QUEUED; state != CL_COMPLETE; std::this_thread::yield()) {
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                             nullptr));
    }
}

}  // namespace

void ping(size_t count) {
    cl_uint platform_count = 0;
    for (; count > 0; --count) CHECK(clGetPlatformIDs(0, nullptr, &platform_count));
}

Workload::Workload() : handles_(std::make_shared<Handles>()) {}

Workload Workload::with_new_queue() const {
    Handles cl = handles();
    cl.queue = cl.new_queue();
    cl.counter = cl.new_buffer(4);
    cl.increment = cl.new_kernel("increment", cl.counter);
    Workload other = *this;
    other.handles_ = std::make_shared<Handles>(cl);
    return other;
}

void Workload::launch(int count) const {
    for (; count > 0; --count) CHECK(::launch(handles_->queue, handles_->increment));
}

Gate Workload::launch_held() const {
    const Handles& cl = handles();
    return hold(cl, [&](cl_event gate) { CHECK(::launch(cl.queue, cl.increment, nullptr, gate)); });
}

void Workload::launch_slow(int count) const {
    cl_kernel spin = handles_->new_kernel("spin", handles_->new_buffer(4));
    for (; count > 0; --count) CHECK(::launch(handles_->queue, spin));
}

void Workload::launch_stage(rocprofiler_dim3_t grid, rocprofiler_dim3_t workgroup,
                            uint32_t local_bytes) const {
    cl_kernel stage = handles_->new_kernel("stage", handles_->scratch);
    CHECK(clSetKernelArg(stage, 1, local_bytes, nullptr));
    const std::array<size_t, 3> global{grid.x, grid.y, grid.z};
    const std::array<size_t, 3> local{workgroup.x, workgroup.y, workgroup.z};
    CHECK(clEnqueueNDRangeKernel(handles_->queue, stage, 3, nullptr, global.data(), local.data(), 0,
                                 nullptr, nullptr));
}

void Workload::write(size_t size_bytes) const { write_after(handles(), size_bytes, nullptr); }

Gate Workload::write_held(size_t size_bytes) const {
    return hold(handles(), [&](cl_event gate) { write_after(handles(), size_bytes, gate); });
}

void Workload::read_counter_into(int* place) const {
    CHECK(clEnqueueReadBuffer(handles_->queue, handles_->counter, CL_FALSE, 0, sizeof *place, place,
                              0, nullptr, nullptr));
}

void Workload::finish() const { CHECK(clFinish(handles_->queue)); }

int Workload::read_counter() const { return handles_->first_number(handles_->counter); }

void Workload::run_with_event() const {
    cl_event event = launch_with_event(handles());
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
}

std::vector<Action> Workload::ways_to_run() const {
    const auto then = [this](const std::function<void(cl_event)>& wait) -> Action {
        return [this, wait] { wait(launch_with_event(handles())); };
    };
    return {then([this](cl_event) { finish(); }), then([this](cl_event) { read_counter(); }),
            then([](cl_event event) { CHECK(clWaitForEvents(1, &event)); }),
            then([this](cl_event event) { poll(handles(), event); })};
}

DeviceMemory Workload::allocate(size_t size_bytes) const {
    cl_mem buffer = handles_->new_buffer(size_bytes);
    return {number(buffer), [buffer] { CHECK(clReleaseMemObject(buffer)); }};
}

Program Workload::build(const std::string& kernel_name) const {
    const std::string text = "kernel void " + kernel_name + "() {}";
    const char* start = text.c_str();
    cl_program program = clCreateProgramWithSource(handles_->context, 1, &start, nullptr, nullptr);
    CHECK(clBuildProgram(program, 1, &handles_->id, "", nullptr, nullptr));
    const auto run = [program, kernel_name, queue = handles_->queue] {
        cl_kernel kernel = clCreateKernel(program, kernel_name.c_str(), nullptr);
        CHECK(::launch(queue, kernel));
        CHECK(clFinish(queue));
        CHECK(clReleaseKernel(kernel));
    };
    return {run, [program] { CHECK(clReleaseProgram(program)); }};
}

void Workload::release_program() const {
    CHECK(clReleaseKernel(handles_->increment));
    CHECK(clReleaseProgram(handles_->program));
}

void Workload::collect_garbage() const {}

const rocprofiler_agent_t& Workload::agent() const {
    const std::string name = handles_->property<std::array<char, 256>>(CL_DEVICE_NAME).data();
    for (cl_uint position = 0; const rocprofiler_agent_t* agent : list_agents()) {
        if (agent->type != ROCPROFILER_AGENT_TYPE_GPU || agent->product_name != name) continue;
        if (position++ == handles_->device_index) return *agent;
    }
    throw std::runtime_error("no agent is named " + name);
}

bool runtime_starts_threads_at_any_time() { return !is_pocl(); }

bool runtime_can_exit_in_forked_child() { return is_pocl(); }

bool runtime_is_busy_during(const std::string& /*event_name*/) { return false; }
