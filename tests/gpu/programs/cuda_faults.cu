// The programs of faults.hpp on CUDA, and those for the faults that only it can show.
#include <cuda.h>
#include <cuda_runtime.h>

#include "gpu/programs/busy_module.hpp"
#include "programs/faults.hpp"

extern "C" {

__global__ void work(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

__global__ void increment(int* value) { ++*value; }

__global__ void stream(float4* values) { values[blockIdx.x * blockDim.x + threadIdx.x].x += 1; }

__global__ void iterate(float4* values) {
    float4 value = values[threadIdx.x];
#pragma unroll 64
    for (int round = 0; round < 16384; ++round) {
        value = {value.x * value.x + 1, value.y * value.y + 1, value.z * value.z + 1,
                 value.w * value.w + 1};
    }
    if (value.x + value.y + value.z + value.w == 3) values[0] = value;
}
}

namespace {

class Gpu {
  public:
    static constexpr size_t size_bytes = 1 << 30;
    static constexpr size_t host_bytes = 32 << 20;

    Gpu() {
        setenv("CUDA_CACHE_DISABLE", "1", 1);
        CHECK(cudaMalloc(&buffer, size_bytes));
        CHECK(cudaMemset(buffer, 0, size_bytes));
        CHECK(cudaMallocHost(&pinned, host_bytes));
        launch(1, 0);
        tidy_up();
        finish();
    }

    void launch(int groups, int microseconds) { work<<<groups, 32>>>(1700LL * microseconds); }
    void tidy_up() { increment<<<1, 1>>>(reinterpret_cast<int*>(buffer)); }
    void finish() { CHECK(cudaDeviceSynchronize()); }
    void read() { CHECK(cudaMemcpy(pinned, buffer, 4, cudaMemcpyDeviceToHost)); }
    void upload(size_t bytes) { CHECK(cudaMemcpy(buffer, pinned, bytes, cudaMemcpyHostToDevice)); }
    void compile() { const BusyModule module; }

    void allocate_slowly() {
        void* more = nullptr;
        CHECK(cudaMallocHost(&more, 2 * host_bytes));
    }

    float4* buffer = nullptr;
    void* pinned = nullptr;
};

void pageable_copies(Gpu& gpu, bool is_faulty) {
    const std::vector<char> pageable(Gpu::host_bytes);
    for (int count = 0; count < 10; ++count) {
        CHECK(cudaMemcpy(gpu.buffer, is_faulty ? pageable.data() : gpu.pinned, Gpu::host_bytes,
                         cudaMemcpyHostToDevice));
        gpu.launch(faults::enough_groups, 1000);
    }
}

// One kernel is bound by memory and one by arithmetic. The healthy one comes near neither limit.
void bound(Gpu& gpu, bool is_faulty) {
    for (int count = 0; count < 4; ++count) {
        if (!is_faulty) {
            gpu.launch(132, 2000);
            continue;
        }
        stream<<<Gpu::size_bytes / sizeof(float4) / 256, 256>>>(gpu.buffer);
        iterate<<<2048, 256>>>(gpu.buffer);
    }
}

}  // namespace

int main(int argc, char** argv) {
    Scenarios scenarios = faults::scenarios<Gpu>();
    scenarios["pageable_copies"] = faults::run<Gpu, pageable_copies>;
    scenarios["bound"] = faults::run<Gpu, bound>;
    return run_scenario(argc, argv, scenarios);
}
