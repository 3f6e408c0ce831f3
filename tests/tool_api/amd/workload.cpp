// The workload on HIP, which needs the stand-in for the kernel driver. Its programs are modules,
// since only those can be loaded and unloaded at will.
#include <array>

#include "tool_api/amd/handles.hpp"

#define FUNCTION(name) \
    { #name, ROCPROFILER_HIP_RUNTIME_API_ID_##name }

constinit const Api api{
    .callbacks = ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API,
    .records = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API,
    .requests = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HIP_RUNTIME_API,
    .start = {"RUNTIME_INITIALIZATION_HIP", ROCPROFILER_RUNTIME_INITIALIZATION_HIP},
    .ping = FUNCTION(hipGetErrorName),
    .build = FUNCTION(hipModuleLoadData),
    .get_kernel = FUNCTION(hipModuleGetFunction),
    .allocate = FUNCTION(hipMalloc),
    .write = FUNCTION(hipMemcpyAsync),
    .launch = FUNCTION(hipModuleLaunchKernel),
    .finish = FUNCTION(hipStreamSynchronize),
    .symbol_suffix = ".kd",
    .text_in_image = "increment.kd",
    .own_object_count = 1};  // the kernels that copy and fill

namespace {

constexpr size_t scratch_bytes = 4096;
std::atomic<bool> has_started{false};

void increment(int* counter) { ++*counter; }

void start_hip() {
    REQUIRE(stand_in::control() != nullptr);
    has_started = true;
    setenv("GPU_MAX_HW_QUEUES", "8", 1);  // or the fifth stream shares the queue of another
    stand_in::set_body("increment", increment);
    stand_in::set_body("spin", spin);
    CHECK(hipFree(nullptr));
}

// The stand-in's memory starts as zeros, so no kernel is needed to clear it.
void* new_zeros(size_t size_bytes) {
    void* memory = nullptr;
    CHECK(hipMalloc(&memory, size_bytes));
    return memory;
}

hipModule_t load(const std::string& name) {
    hipModule_t module = nullptr;
    CHECK(hipModuleLoadData(&module, code_object(name).data()));
    return module;
}

hipFunction_t kernel_of(hipModule_t module, const char* name) {
    hipFunction_t kernel = nullptr;
    CHECK(hipModuleGetFunction(&kernel, module, name));
    return kernel;
}

void launch_one(hipStream_t stream, hipFunction_t kernel, void* argument = nullptr) {
    std::array<void*, 1> arguments{&argument};
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr));
}

hipEvent_t launch_with_event(const Workload& work) {
    hipEvent_t event = nullptr;
    CHECK(hipEventCreate(&event));
    work.launch();
    CHECK(hipEventRecord(event, work.handles().stream));
    return event;
}

}  // namespace

void ping(size_t count) {
    for (; count > 0; --count) REQUIRE(hipGetErrorName(hipSuccess) != nullptr);
}

Workload::Workload() {
    ping();
    start_hip();
    Handles hip{.stream = new_stream(), .module = load("program"), .device = OnDevice::current()};
    hip.increment = kernel_of(hip.module, "increment");
    hip.counter = new_zeros(sizeof(int));
    hip.scratch = new_zeros(scratch_bytes);
    CHECK(hipHostMalloc(&hip.pinned, scratch_bytes, hipHostMallocDefault));
    CHECK(hipFree(new_zeros(1)));  // the first makes HIP allocate for the default stream
    handles_ = std::make_shared<Handles>(hip);
}

Workload Workload::with_new_queue() const {
    Handles hip = handles();
    const OnDevice device(hip.device);
    hip.stream = new_stream();
    hip.counter = new_zeros(sizeof(int));
    Workload other = *this;
    other.handles_ = std::make_shared<Handles>(hip);
    return other;
}

void Workload::launch(int count) const {
    const Handles& hip = handles();
    const OnDevice device(hip.device);
    for (; count > 0; --count) launch_one(hip.stream, hip.increment, hip.counter);
}

Gate Workload::launch_held() const {
    stand_in::hold("spin");
    launch_slow(1);
    return {[] { stand_in::release_one("spin"); }};
}

void Workload::launch_slow(int count) const {
    const OnDevice device(handles_->device);
    hipFunction_t kernel = kernel_of(handles_->module, "spin");
    for (; count > 0; --count) launch_one(handles_->stream, kernel);
}

void Workload::launch_stage(rocprofiler_dim3_t grid, rocprofiler_dim3_t workgroup,
                            uint32_t local_bytes) const {
    const auto [x, y, z] = workgroup;
    void* values = handles_->scratch;
    std::array<void*, 1> arguments{&values};
    CHECK(hipModuleLaunchKernel(kernel_of(handles_->module, "stage"), grid.x / x, grid.y / y,
                                grid.z / z, x, y, z, local_bytes, handles_->stream,
                                arguments.data(), nullptr));
}

// Only a copy of pinned memory is sure to be done by a copy engine.
void Workload::write(size_t size_bytes) const {
    const Handles& hip = handles();
    CHECK(hipMemcpyAsync(hip.scratch, hip.pinned, size_bytes, hipMemcpyHostToDevice, hip.stream));
}

Gate Workload::write_held(size_t size_bytes) const {
    Gate gate = launch_held();
    write(size_bytes);
    return gate;
}

void Workload::read_counter_into(int* place) const {
    const Handles& hip = handles();
    CHECK(hipHostRegister(place, sizeof *place, hipHostRegisterDefault));
    CHECK(hipMemcpyAsync(place, hip.counter, sizeof *place, hipMemcpyDeviceToHost, hip.stream));
}

void Workload::finish() const { CHECK(hipStreamSynchronize(handles_->stream)); }

int Workload::read_counter() const {
    const Handles& hip = handles();
    static std::atomic<size_t> reads{0};  // other threads may be reading too
    int* const place = static_cast<int*>(hip.pinned) + reads++ % (scratch_bytes / sizeof(int));
    CHECK(hipMemcpyWithStream(place, hip.counter, sizeof(int), hipMemcpyDeviceToHost, hip.stream));
    return *place;
}

void Workload::run_with_event() const {
    hipEvent_t event = launch_with_event(*this);
    CHECK(hipEventSynchronize(event));
    CHECK(hipEventDestroy(event));
}

std::vector<Action> Workload::ways_to_run() const {
    const auto then = [this](const Action& wait) -> Action {
        return [this, wait] {
            launch();
            wait();
        };
    };
    const auto poll = [](auto query, auto handle) {
        while (query(handle) == hipErrorNotReady) std::this_thread::yield();
    };
    return {then([this] { finish(); }),
            then([this] { read_counter(); }),
            then([] { CHECK(hipDeviceSynchronize()); }),
            then([this, poll] { poll(hipStreamQuery, handles_->stream); }),
            [this] { run_with_event(); },
            [this, poll] { poll(hipEventQuery, launch_with_event(*this)); }};
}

DeviceMemory Workload::allocate(size_t size_bytes) const {
    void* memory = new_zeros(size_bytes);
    return {number(memory), [memory] { CHECK(hipFree(memory)); }};
}

Program Workload::build(const std::string& kernel_name) const {
    hipModule_t module = load(kernel_name);
    const auto run = [module, kernel_name, work = *this] {
        launch_one(work.handles().stream, kernel_of(module, kernel_name.c_str()));
        work.finish();
    };
    return {run, [module] { CHECK(hipModuleUnload(module)); }};
}

void Workload::release_program() const { CHECK(hipModuleUnload(handles_->module)); }

// A stream holds its commands, and they their module, until the program next waits for it.
void Workload::collect_garbage() const { finish(); }

const rocprofiler_agent_t& Workload::agent() const { return agent_of_device(handles_->device); }

bool runtime_starts_threads_at_any_time() { return false; }

// HIP's exit handlers wait for threads that a child does not have.
bool runtime_can_exit_in_forked_child() { return !has_started; }

// HIP's allocator holds a lock, and a stream would wait for the very work that is being reported.
bool runtime_is_busy_during(const std::string& event_name) {
    return event_name.starts_with("MEMORY_ALLOCATION") || event_name == enqueue_enter ||
           event_name == enqueue_exit || event_name == write_enter;
}
