// Kernels whose counters are known, launched in ways that could mix them up.
#include <cuda.h>
#include <cuda_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "gpu/programs/busy_module.hpp"
#include "gpu/programs/new_context.hpp"
#include "programs/scenario.hpp"

extern "C" __global__ void add_one(float* values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

extern "C" __global__ void multiply(float* values, int rounds) {
    float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int round = 0; round < rounds; ++round) value = value * 0.5F + 1;
}

extern "C" __global__ void wait_for_flag(const volatile int* flag) {
    while (*flag == 0) {
    }
}

extern "C" __global__ void raise_flag(volatile int* flag) { *flag = 1; }

__device__ float variable[32];

extern "C" __global__ void add_to_variable() { variable[threadIdx.x] += 1; }

namespace {

float* new_zeros(std::size_t count) {
    float* values = nullptr;
    CHECK(cudaMalloc(&values, count * sizeof(float)));
    CHECK(cudaMemset(values, 0, count * sizeof(float)));
    CHECK(cudaDeviceSynchronize());
    return values;
}

float read(const float* value) {
    float copy = 0;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDefault));
    return copy;
}

cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void launch_warps(int count, float* values, cudaStream_t stream = nullptr) {
    add_one<<<count, 32, 0, stream>>>(values);
}

// pairs COUNT: the first of each updates 256 MiB in place, which is far more than any cache holds.
void pairs(const Numbers& numbers) {
    constexpr int count = 1 << 26;
    float* const large = new_zeros(count);
    float* const small = new_zeros(1 << 18);
    auto start = std::chrono::steady_clock::now();
    for (long pair = 0; pair < numbers[0]; ++pair) {
        if (pair == 1) start = std::chrono::steady_clock::now();
        add_one<<<count / 256, 256>>>(large);
        multiply<<<1024, 256>>>(small, 100);
    }
    REQUIRE(read(large) == numbers[0] && read(large + count - 1) == numbers[0]);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    std::printf("us_per_kernel %.0f\n", took.count() / std::max(1.0, 2.0 * double(numbers[0]) - 2));
}

// threads COUNT LAUNCHES: no two kernels have the same size, and fills and copies go on meanwhile.
void threads(const Numbers& numbers) {
    std::atomic<int> launches{0};
    const auto work = [&](float* values, cudaStream_t stream) {
        for (long launch = 0; launch < numbers[1]; ++launch) {
            launch_warps(++launches, values, stream);
            CHECK(cudaMemsetAsync(values + (1 << 20), 0, 1 << 20, stream));
            CHECK(cudaMemcpyAsync(values + (2 << 20), values, 1 << 20, cudaMemcpyDefault, stream));
        }
        REQUIRE(read(values) == numbers[1]);
    };
    std::vector<std::thread> workers(numbers[0]);
    for (auto& worker : workers) worker = std::thread(work, new_zeros(3 << 20), new_stream());
    for (auto& worker : workers) worker.join();
}

// Kernels of 1 to 6 warps, and one that is refused.
void ways(const Numbers& /*numbers*/) {
    float* values = new_zeros(1024);
    void* arguments[] = {&values};
    launch_warps(1, values);
    add_one<<<1, 100'000>>>(values);
    REQUIRE(cudaGetLastError() != cudaSuccess);
    launch_warps(2, values, cudaStreamPerThread);
    CHECK(cudaDeviceSynchronize());
    const cudaLaunchConfig_t config{dim3(3), dim3(32)};
    CHECK(cudaLaunchKernelEx(&config, add_one, values));
    CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(add_one), 4, 32, arguments));

    CUfunction function = nullptr;
    void* launch = nullptr;
    std::size_t size = sizeof values;
    void* buffer[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &values, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      CU_LAUNCH_PARAM_END};
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(add_one)));
    CHECK(cuLaunchKernel(function, 5, 1, 1, 32, 1, 1, 0, nullptr, nullptr, buffer));
    CHECK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &launch, 12000,
                                           cudaEnablePerThreadDefaultStream, nullptr));
    CHECK(reinterpret_cast<decltype(&cuLaunchKernel)>(launch)(function, 6, 1, 1, 32, 1, 1, 0,
                                                              nullptr, arguments, nullptr));
    REQUIRE(read(values) == 6);
}

// Kernels of 1 to 3 warps, around a graph with two of 10 and one of 20 beside its capture.
void graphs(const Numbers& /*numbers*/) {
    float* const values = new_zeros(1024);
    float* const others = new_zeros(1024);
    cudaStream_t stream = new_stream();
    cudaStream_t other = new_stream();
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t graph = nullptr;
    launch_warps(1, values, stream);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_warps(10, values, stream);
    launch_warps(20, others, other);
    launch_warps(10, values, stream);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiate(&graph, captured, 0));
    for (int warps : {2, 3}) {
        CHECK(cudaGraphLaunch(graph, stream));
        launch_warps(warps, values, stream);
    }
    REQUIRE(read(values) == 7);
}

// Kernels of 1 to 6 warps: in turns in two contexts, after one is destroyed, and after a reset.
void contexts(const Numbers& /*numbers*/) {
    float* const values = new_zeros(1024);
    launch_warps(1, values);
    CUcontext second = new_context();
    launch_warps(2, new_zeros(1024));
    launch_warps(3, new_zeros(1024));
    CHECK(cuCtxDestroy(second));
    launch_warps(4, values);
    launch_warps(5, values);
    CHECK(cudaDeviceReset());
    launch_warps(6, new_zeros(1024));
}

// reloads THREADS: each launches four kernels, two modules at a time, and unloads each at once.
void reloads(const Numbers& numbers) {
    const auto work = [] {
        cudaStream_t stream = new_stream();
        for (int pair = 0; pair < 2; ++pair) {
            for (const BusyModule& busy : {BusyModule(), BusyModule()}) {
                busy.launch(stream);
                busy.unload();
            }
        }
    };
    std::vector<std::thread> workers(numbers[0]);
    for (auto& worker : workers) worker = std::thread(work);
    for (auto& worker : workers) worker.join();
}

// Only the kernels of 1 to 4 warps are launched while resumed. Nothing waits for any.
void windows(const Numbers& /*numbers*/) {
    float* const values = new_zeros(1024);
    for (int warps = 1; warps <= 4; ++warps) {
        launch_warps(10, values);
        roctxProfilerResume(0);
        launch_warps(warps, values);
        roctxProfilerPause(0);
    }
    launch_warps(10, values);
}

// A kernel that waits for the host, then one that waits for another, then one of 7 warps.
void waits(const Numbers& /*numbers*/) {
    float* const values = new_zeros(1024);
    int* flags = nullptr;
    cudaFuncAttributes loaded{};  // or loading it would wait for the kernel before
    CHECK(cudaFuncGetAttributes(&loaded, reinterpret_cast<const void*>(raise_flag)));
    CHECK(cudaMallocHost(&flags, 2 * sizeof(int)));
    cudaStream_t streams[] = {new_stream(), new_stream()};
    flags[0] = flags[1] = 0;
    wait_for_flag<<<2, 32>>>(&flags[0]);
    *static_cast<volatile int*>(flags) = 1;
    CHECK(cudaDeviceSynchronize());

    wait_for_flag<<<1, 32, 0, streams[0]>>>(&flags[1]);
    raise_flag<<<1, 32, 0, streams[1]>>>(&flags[1]);
    CHECK(cudaDeviceSynchronize());
    launch_warps(7, values);
}

// One kernel, which runs until the test answers.
void holds(const Numbers& /*numbers*/) {
    int* flag = nullptr;
    CHECK(cudaMallocHost(&flag, sizeof(int)));
    *flag = 0;
    wait_for_flag<<<1, 32>>>(flag);
    pause_at("launched");
    *static_cast<volatile int*>(flag) = 1;
}

float* map_zeros() {
    CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    constexpr std::size_t size_bytes = 2 << 20;
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr address = 0;
    CHECK(cuMemCreate(&memory, size_bytes, &properties, 0));
    CHECK(cuMemAddressReserve(&address, 2 * size_bytes, 0, 0, 0));
    CHECK(cuMemMap(address, size_bytes, 0, memory, 0));
    CHECK(cuMemMap(address + size_bytes, size_bytes, 0, memory, 0));  // and never made accessible
    CHECK(cuMemSetAccess(address, size_bytes, &access, 1));
    CHECK(cuMemsetD8(address, 0, size_bytes));
    return reinterpret_cast<float*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void add_once_to(float* values, int warps) {
    CHECK(cudaMemset(values, 0, warps * 32 * sizeof(float)));
    launch_warps(warps, values);
    REQUIRE(read(values) == 1);
}

// Each kernel updates memory that no replay knows of.
void unseen_memories(const Numbers& /*numbers*/) {
    int reaches_pageable_memory = 0;
    CHECK(cudaDeviceGetAttribute(&reaches_pageable_memory, cudaDevAttrPageableMemoryAccess, 0));
    std::printf("pageable %d\n", reaches_pageable_memory);
    if (reaches_pageable_memory != 0) {
        std::vector<float> pageable(32);
        launch_warps(1, pageable.data());
        CHECK(cudaDeviceSynchronize());
        REQUIRE(pageable[0] == 1);
    }
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaGraphNodeParams allocation{};
    allocation.type = cudaGraphNodeTypeMemAlloc;
    allocation.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
    allocation.alloc.poolProps.location.type = cudaMemLocationTypeDevice;
    allocation.alloc.bytesize = 4096;
    CHECK(cudaGraphCreate(&graph, 0));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &allocation));
#else
    CHECK(cudaGraphAddNode(&node, graph, nullptr, 0, &allocation));
#endif
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, nullptr));
    add_once_to(static_cast<float*>(allocation.alloc.dptr), 2);
}

// Kernels of 1 to 4 warps update memory that can be restored, those of 10 and 11 other memory.
void memories(const Numbers& /*numbers*/) {
    float* values = nullptr;
    CHECK(cudaFree(new_zeros(1024)));
    add_to_variable<<<1, 32>>>();
    CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&values), variable));
    REQUIRE(read(values) == 1);
    add_once_to(new_zeros(1024), 2);
    CHECK(cudaMallocAsync(&values, 4096, nullptr));
    add_once_to(values, 3);
    CHECK(cudaFreeAsync(values, nullptr));
    add_once_to(map_zeros(), 4);
    CHECK(cudaMallocHost(&values, 4096));
    add_once_to(values, 10);
    CHECK(cudaMallocManaged(&values, 4096));
    add_once_to(values, 11);
}

// How much less memory is free after a kernel, beside an allocation of 4 GiB.
void room(const Numbers& /*numbers*/) {
    const auto free_mib = [] {
        std::size_t free_bytes = 0;
        std::size_t all_bytes = 0;
        CHECK(cudaMemGetInfo(&free_bytes, &all_bytes));
        return static_cast<long>(free_bytes >> 20);
    };
    launch_warps(1, new_zeros(1024));  // the profiler takes memory of its own
    float* const values = new_zeros(1 << 30);
    const long before_mib = free_mib();
    launch_warps(2, values);
    std::printf("taken_mib %ld\n", std::max(0L, before_mib - free_mib()));
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"pairs", pairs},
                         {"threads", threads},
                         {"unseen_memories", unseen_memories},
                         {"ways", ways},
                         {"graphs", graphs},
                         {"contexts", contexts},
                         {"reloads", reloads},
                         {"windows", windows},
                         {"waits", waits},
                         {"holds", holds},
                         {"room", room},
                         {"memories", memories}});
}
