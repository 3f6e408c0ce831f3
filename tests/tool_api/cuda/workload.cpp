// The workload on CUDA, as far as the counting and sampling cases need it.
#include <cuda_runtime_api.h>

#include <array>

#include "programs/scenario.hpp"
#include "tool_api/counting/counted_workload.hpp"
#include "tool_api/cuda/handles.hpp"
#include "tool_api/cuda/kernels.hpp"

constinit const Api api{.callbacks = WARPWAVE_CALLBACK_TRACING_CUDA_RUNTIME_API,
                        .records = WARPWAVE_BUFFER_TRACING_CUDA_RUNTIME_API,
                        .requests = {},
                        .start = {"", 0},
                        .ping = {"", 0},
                        .build = {"", 0},
                        .get_kernel = {"", 0},
                        .allocate = {"", 0},
                        .write = {"", 0},
                        .launch = {"", 0},
                        .finish = {"", 0},
                        .symbol_suffix = "",
                        .text_in_image = "increment",
                        .own_object_count = 0};

namespace {

constexpr size_t scratch_bytes = 4096;
int next_device = 0;

std::shared_ptr<const Handles> new_handles(int device) {
    Handles cuda{.device = device};
    CHECK(cudaSetDevice(device));
    // Loading a kernel at its first launch would wait for those that are running.
    for (const void* kernel : {increment_kernel, wait_kernel}) {
        cudaFuncAttributes attributes{};
        CHECK(cudaFuncGetAttributes(&attributes, kernel));
    }
    CHECK(cudaStreamCreateWithFlags(&cuda.stream, cudaStreamNonBlocking));
    CHECK(cudaMalloc(&cuda.counter, sizeof(int)));
    CHECK(cudaMalloc(&cuda.scratch, scratch_bytes));
    CHECK(cudaMallocHost(&cuda.pinned, scratch_bytes));
    CHECK(cudaMemsetAsync(cuda.counter, 0, sizeof(int), cuda.stream));
    CHECK(cudaStreamSynchronize(cuda.stream));
    return std::make_shared<Handles>(cuda);
}

void launch_one(const Handles& cuda, const void* kernel, void* counter, Flags* flags = nullptr) {
    std::array<void*, 2> arguments{&counter, &flags};
    CHECK(cudaSetDevice(cuda.device));
    CHECK(cudaLaunchKernel(kernel, 1, 1, arguments.data(), 0, cuda.stream));
}

// Never freed, because that would wait for the device.
Flags* new_flags() {
    void* memory = nullptr;
    CHECK(cudaHostAlloc(&memory, sizeof(Flags), cudaHostAllocPortable));
    return new (memory) Flags{};
}

}  // namespace

const KnownCounters& known_counters() {
    static const KnownCounters known{
        .dispatch = {"sm__warps_launched.sum", "dram__bytes_read.sum", "smsp__inst_executed.sum"},
        .device = {"sm__ctas_launched.sum", "sm__inst_executed.sum"},
        .stream = {"sm__ctas_launched.sum", "sm__inst_executed.sum"},
        .too_many = {"sm__throughput.avg.pct_of_peak_sustained_elapsed", "lts__t_sectors.sum",
                     "l1tex__t_sectors.sum"},
        .exact = "smsp__inst_executed.sum"};
    return known;
}

Workload::Workload() : handles_(new_handles(std::exchange(next_device, 0))) {}

Workload Workload::with_new_queue() const {
    Workload other = *this;
    other.handles_ = new_handles(handles_->device);
    return other;
}

std::optional<Workload> workload_on_other_device() {
    int count = 0;
    CHECK(cudaGetDeviceCount(&count));
    if (count < 2) return std::nullopt;
    next_device = 1;
    return Workload();
}

void Workload::launch(int count) const {
    for (; count > 0; --count) launch_one(handles(), increment_kernel, handles_->counter);
}

Gate Workload::launch_held() const {
    Flags* const flags = new_flags();
    launch_one(handles(), wait_kernel, nullptr, flags);
    return {[flags] { std::atomic_ref(flags->is_open) = 1; }};
}

void Workload::write(size_t size_bytes) const {
    const Handles& cuda = handles();
    CHECK(cudaMemcpyAsync(cuda.scratch, cuda.pinned, size_bytes, cudaMemcpyDefault, cuda.stream));
}

void Workload::finish() const { CHECK(cudaStreamSynchronize(handles_->stream)); }

int Workload::read_counter() const {
    const Handles& cuda = handles();
    CHECK(cudaMemcpyAsync(cuda.pinned, cuda.counter, sizeof(int), cudaMemcpyDefault, cuda.stream));
    finish();
    return *static_cast<int*>(cuda.pinned);
}

void Workload::run_with_event() const {
    cudaEvent_t event = nullptr;
    CHECK(cudaEventCreate(&event));
    launch();
    CHECK(cudaEventRecord(event, handles_->stream));
    CHECK(cudaEventSynchronize(event));
    CHECK(cudaEventDestroy(event));
}

// The host comes first, and then CUDA's devices in their order.
const rocprofiler_agent_t& Workload::agent() const {
    return *list_agents().at(1 + handles_->device);
}

struct Latch::Memory {
    Flags* flags = new_flags();
};

Latch::Latch() : memory_(std::make_unique<Memory>()) {}
Latch::~Latch() { open(); }

void Latch::launch_on(const Workload& workload) {
    launch_one(workload.handles(), wait_kernel, workload.handles().counter, memory_->flags);
}

void Latch::open() { std::atomic_ref(memory_->flags->is_open) = 1; }
void Latch::close() { std::atomic_ref(memory_->flags->is_open) = 0; }
int Latch::arrivals() const { return std::atomic_ref(memory_->flags->arrivals); }
