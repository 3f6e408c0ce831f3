// The CUDA workloads of run.py.
#include <cuda_runtime.h>

#include "programs/scenario.hpp"
#include "turns.hpp"

extern "C" __global__ void do_nothing() {}

extern "C" __global__ void add_one(float* values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

extern "C" __global__ void multiply(float* values, int rounds) {
    float& value = values[blockIdx.x * blockDim.x + threadIdx.x];
    for (int round = 0; round < rounds; ++round) value = value * 0.5F + 1;
}

namespace {

constexpr int graph_nodes = 1000;

void launch_nothing(long count, cudaStream_t stream) {
    for (; count > 0; --count) do_nothing<<<1, 1, 0, stream>>>();
}

long until_idle_ns(const std::function<void()>& submit) {
    return nanoseconds_of([&] {
        submit();
        CHECK(cudaDeviceSynchronize());
    });
}

// The orders `launches` and `graph` give the number of empty kernels.
void turns(const Numbers& /*numbers*/) {
    cudaStream_t stream = nullptr;
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t graph = nullptr;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_nothing(graph_nodes, stream);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiate(&graph, captured, 0));
    const auto launches = [&](long count) {
        return until_idle_ns([&] { launch_nothing(count, stream); });
    };
    const auto replays = [&](long count) {
        return until_idle_ns([&] {
            for (; count > 0; count -= graph_nodes) CHECK(cudaGraphLaunch(graph, stream));
        });
    };
    take_turns({{"launches", launches}, {"graph", replays}});
}

// pairs COUNT: an addition over 64 MiB and a loop of multiplications, after one untimed pair.
void pairs(const Numbers& numbers) {
    constexpr int count = 1 << 24;
    float* values = nullptr;
    CHECK(cudaMalloc(&values, (count + (1 << 18)) * sizeof(float)));
    CHECK(cudaMemset(values, 0, (count + (1 << 18)) * sizeof(float)));
    const auto run = [&](long pair_count) {
        for (; pair_count > 0; --pair_count) {
            add_one<<<count / 256, 256>>>(values);
            multiply<<<1024, 256>>>(values + count, 100);
        }
    };
    until_idle_ns([&] { run(1); });
    std::printf("elapsed_ns %ld\n", until_idle_ns([&] { run(numbers[0]); }));
    float last = 0;
    CHECK(cudaMemcpy(&last, values + count - 1, sizeof last, cudaMemcpyDefault));
    REQUIRE(last == static_cast<float>(numbers[0] + 1));
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv, {{"turns", turns}, {"pairs", pairs}});
}
