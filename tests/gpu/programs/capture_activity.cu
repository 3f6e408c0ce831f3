// capture_activity FILE: runs known work under CUPTI and saves the activity buffer, which is the
// input of tests/unit/activity_decoder_test.cpp.
//
// FILE holds the buffer's size (8 bytes), the buffer, then the kernel names. Each kernel record's
// name pointer is replaced by the offset of its name.
#include <cuda_runtime.h>
#include <cupti.h>

#include <cstdint>
#include <fstream>
#include <string>

#include "programs/scenario.hpp"

extern "C" __global__ void stage(float* values) {
    __shared__ float tile[256];
    extern __shared__ float extra[];
    tile[threadIdx.x] = extra[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[31 - threadIdx.x] + extra[31 - threadIdx.x];
}

template <typename T>
__global__ void scale(T* values, T factor) {
    values[threadIdx.x] *= factor;
}

namespace {

std::string records;
std::string names;

void give_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
    *size = 1 << 20;
    *buffer = static_cast<uint8_t*>(calloc(1, *size));
    *max_records = 0;
}

void keep_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
        auto* kernel = reinterpret_cast<CUpti_ActivityKernel9*>(record);
        const size_t offset = names.size();
        names.append(kernel->name).push_back('\0');
        kernel->name = reinterpret_cast<const char*>(offset);  // NOLINT(performance-no-int-to-ptr)
    }
    records.append(reinterpret_cast<const char*>(buffer), used);
    free(buffer);
}

void run_known_work() {
    static float host[1024];
    float* values = nullptr;
    cudaStream_t stream = nullptr;
    CHECK(cudaMalloc(&values, 2 * sizeof host));
    CHECK(cudaStreamCreate(&stream));

    CHECK(cudaMemset(values, 0, 2 * sizeof host));
    CHECK(cudaMemcpy(values, host, 4096, cudaMemcpyHostToDevice));
    stage<<<dim3(4, 3, 2), dim3(32, 2, 1), 512>>>(values);
    scale<<<1, 64, 0, stream>>>(values, 2.0F);
    CHECK(cudaMemcpy(values + 1024, values, 2048, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy(host, values, 1024, cudaMemcpyDeviceToHost));

    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 3; ++node) scale<<<1, 32, 0, stream>>>(values, 0.5F);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph, 0));
    for (int launch = 0; launch < 2; ++launch) CHECK(cudaGraphLaunch(replay, stream));
    CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    CHECK(cuptiActivityRegisterCallbacks(give_buffer, keep_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET));
    run_known_work();
    CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));

    const uint64_t size = records.size();
    std::ofstream file(argv[1], std::ios::binary);
    file.write(reinterpret_cast<const char*>(&size), sizeof size) << records << names;
    return file.flush() ? 0 : 1;
}
