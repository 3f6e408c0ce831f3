// Known CUDA work, and the ways in which a CUDA program can end.
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "programs/scenario.hpp"

extern "C" __global__ void empty() {}

extern "C" __global__ void spin(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

template <typename T>
__global__ void stage(T* values) {
    __shared__ T tile[200];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[31 - threadIdx.x];
}

namespace {

constexpr long long about_200_ms = 400'000'000;

cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void launch_empty(long count, cudaStream_t stream = nullptr) {
    for (; count > 0; --count) empty<<<1, 32, 0, stream>>>();
}

// threads COUNT LAUNCHES: each thread has a stream of its own.
void threads(const Numbers& numbers) {
    CHECK(cudaFree(nullptr));
    std::vector<std::thread> workers(numbers[0]);
    for (auto& worker : workers)
        worker = std::thread([&] { launch_empty(numbers[1], new_stream()); });
    for (auto& worker : workers) worker.join();
    CHECK(cudaDeviceSynchronize());
    print_peak_memory();
}

// graph KERNELS REPLAYS: the graph has a memset and a copy too.
void graph(const Numbers& numbers) {
    char* memory = nullptr;
    CHECK(cudaMalloc(&memory, 4096));
    cudaStream_t stream = new_stream();
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t replay = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(memory, 0, 1024, stream));
    launch_empty(numbers[0], stream);
    CHECK(cudaMemcpyAsync(memory + 2048, memory, 512, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiate(&replay, captured, 0));
    for (long count = 0; count < numbers[1]; ++count) CHECK(cudaGraphLaunch(replay, stream));
    CHECK(cudaDeviceSynchronize());
    print_peak_memory();
}

void kernels(const Numbers& /*numbers*/) {
    float* values = nullptr;
    int device = 0;
    CHECK(cudaMalloc(&values, 4096));
    stage<<<dim3(4, 3, 2), dim3(32, 2, 1), 512>>>(values);
    for (int count = 0; count < 10; ++count) CHECK(cudaGetDevice(&device));
    empty<<<1, 100'000>>>();
    REQUIRE(cudaGetLastError() != cudaSuccess);
    launch_empty(1, new_stream());

    cudaFunction_t function = nullptr;
    void* driver_launch = nullptr;
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(empty)));
    CHECK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &driver_launch, 12000, 0, nullptr));
    CHECK(reinterpret_cast<decltype(&cuLaunchKernel)>(driver_launch)(function, 7, 1, 1, 32, 1, 1, 0,
                                                                     nullptr, nullptr, nullptr));
    CHECK(cudaDeviceSynchronize());
}

void memory(const Numbers& /*numbers*/) {
    static char pageable[4096];
    char* device = nullptr;
    char* pinned = nullptr;
    void* pooled = nullptr;
    cudaArray_t array = nullptr;
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    CHECK(cudaFree(nullptr));
    CHECK(cudaMalloc(&device, 8192));
    CHECK(cudaMallocHost(&pinned, 4096));
    CHECK(cudaMallocAsync(&pooled, 2048, nullptr));
    CHECK(cudaMallocArray(&array, &format, 16, 4));

    CHECK(cudaMemcpy(device, pageable, 1001, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyAsync(device + 4096, device, 1002, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy(pinned, device, 1003, cudaMemcpyDefault));
    CHECK(cudaMemset(device, 0, 1004));
    CHECK(cudaMemcpy2D(device, 64, pinned, 32, 10, 3, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device, pageable, 0, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());

    CHECK(cudaFree(device));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaFreeAsync(pooled, nullptr));
    CHECK(cudaFreeArray(array));
}

// 100 kernels finish, and 100 are left in flight.
void leave_work_behind(long long cycles) {
    spin<<<1, 1>>>(1);
    launch_empty(99);
    CHECK(cudaDeviceSynchronize());
    spin<<<1, 1>>>(cycles);
    launch_empty(99);
}

void exit_in_flight(const Numbers& /*numbers*/) { leave_work_behind(about_200_ms); }

void exit_stuck(const Numbers& /*numbers*/) { leave_work_behind(25 * about_200_ms); }

void killed(const Numbers& /*numbers*/) {
    leave_work_behind(about_200_ms);
    raise(SIGKILL);
}

void reset(const Numbers& /*numbers*/) {
    leave_work_behind(about_200_ms);
    CHECK(cudaDeviceReset());
    launch_empty(100);
    CHECK(cudaDeviceSynchronize());
}

void forks(const Numbers& /*numbers*/) {
    launch_empty(100);
    CHECK(cudaDeviceSynchronize());
    if (fork() == 0) std::exit(0);
    int status = 0;
    wait(&status);
    REQUIRE(status == 0);
    launch_empty(100);
    CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"threads", threads},
                         {"graph", graph},
                         {"kernels", kernels},
                         {"memory", memory},
                         {"exit_in_flight", exit_in_flight},
                         {"exit_stuck", exit_stuck},
                         {"killed", killed},
                         {"reset", reset},
                         {"forks", forks}});
}
