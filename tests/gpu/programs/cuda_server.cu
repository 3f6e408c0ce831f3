#include <cuda_runtime.h>

#include "programs/server.hpp"

namespace {

__device__ void spin(long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {
    }
}

}  // namespace

extern "C" {
__global__ void first() {}
__global__ void second() {}
__global__ void third() {}
__global__ void fourth() {}
__global__ void slow() { spin(40'000'000); }
__global__ void stuck() { spin(40'000'000'000); }
}

namespace {

void launch_on(cudaStream_t stream, Kernel kernel) {
    constexpr std::array kernels{first, second, third, fourth, slow, stuck};
    CHECK(cudaLaunchKernel(kernels.at(kernel), 1, 1, nullptr, 0, stream));
}

cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

struct Graph {
    void build() {
        cudaGraph_t captured = nullptr;
        stream = new_stream();
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (const int node : {0, 1, 2, 3, 0}) launch_on(stream, Kernel(node));
        CHECK(cudaStreamEndCapture(stream, &captured));
        CHECK(cudaGraphInstantiate(&instance, captured, 0));
    }

    void replay(long count) const {
        for (; count > 0; --count) CHECK(cudaGraphLaunch(instance, stream));
        CHECK(cudaStreamSynchronize(stream));
    }

    // Plain launches, on the graph's stream.
    void launch_beside(long count) const {
        for (; count > 0; --count) launch_on(stream, second_kernel);
        CHECK(cudaStreamSynchronize(stream));
    }

    cudaStream_t stream = nullptr;
    cudaGraphExec_t instance = nullptr;
};

}  // namespace

struct Lane::Handles {
    cudaStream_t stream;
};

Lane::Lane(int device) {
    CHECK(cudaSetDevice(device));
    handles_ = std::make_shared<Handles>(Handles{new_stream()});
}

void Lane::launch(Kernel kernel) const { launch_on(handles_->stream, kernel); }

void Lane::run(Kernel kernel, long way) const {
    launch(kernel);
    if (way % 2 == 0) return CHECK(cudaStreamSynchronize(handles_->stream));
    while (cudaStreamQuery(handles_->stream) == cudaErrorNotReady) std::this_thread::yield();
}

void make_calls(long count) {
    for (; count > 0; --count) CHECK(cudaSetDevice(0));
}

int main() {
    Graph graph;
    return (new Server)
        ->serve(
            {{"graph", [&](const Words&) { graph.build(); }},
             {"beside", [&](const Words& words) { graph.launch_beside(std::stol(words.at(1))); }},
             {"replay", [&](const Words& words) { graph.replay(std::stol(words.at(1))); }}});
}
