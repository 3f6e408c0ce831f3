// Kernels with known hot lines, launched in ways that could mix up their samples.
#include <cuda_runtime.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "gpu/programs/busy_module.hpp"
#include "gpu/programs/new_context.hpp"

namespace {

constexpr unsigned link_count = 1 << 26;  // 256 MiB, which is far more than any cache holds
constexpr int blocks = 1024;
constexpr int block_size = 256;
constexpr int usual_rounds = 50'000;

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace

extern "C" __global__ void shuffle(unsigned* links) {
    links[thread_index()] = (thread_index() * 22695477U + 1) % link_count;
}

extern "C" __global__ void multiply(float* values, int rounds) {
    float value = values[thread_index()];
#pragma unroll 64
    for (int round = 0; round < rounds; ++round) {
        value = value * 0.999F + 1;  // HOT_ARITHMETIC
    }
    values[thread_index()] = value;
}

extern "C" __global__ void chase(const unsigned* links, unsigned* ends) {
    unsigned at = thread_index() * 97;
    for (int step = 0; step < 100; ++step) {
        at = links[at];  // HOT_LOAD
    }
    ends[thread_index()] = at;
}

__device__ __noinline__ float halve(float value, int rounds) {
#pragma unroll 16
    for (int round = 0; round < rounds; ++round) {
        value = value * 0.5F + 1;  // HOT_CALLEE
    }
    return value;
}

// A quarter of its threads make the call.
extern "C" __global__ void call(float* values, int rounds) {
    if (threadIdx.x % 4 == 0) values[thread_index()] = halve(values[thread_index()], rounds);
}

extern "C" __global__ void raise_flag(volatile int* flag) { *flag = 1; }

extern "C" __global__ void wait_for_flag(const volatile int* flag) {
    while (*flag == 0) {
    }
}

namespace {

template <typename Value>
Value* new_zeros(std::size_t count) {
    Value* values = nullptr;
    CHECK(cudaMalloc(&values, count * sizeof(Value)));
    CHECK(cudaMemset(values, 0, count * sizeof(Value)));
    return values;
}

// A stream of the current context, with memory for the kernels. It launches one to fill that.
struct Work {
    Work() {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        CHECK(cudaDeviceSynchronize());
        shuffle<<<link_count / block_size, block_size, 0, stream>>>(links);
    }

    void compute(int rounds = usual_rounds) const {
        multiply<<<blocks, block_size, 0, stream>>>(values, rounds);
    }

    void load() const { chase<<<blocks, block_size, 0, stream>>>(links, ends); }

    void print_results() const {
        float value = 0;
        unsigned end = 0;
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaMemcpy(&value, values, sizeof value, cudaMemcpyDefault));
        CHECK(cudaMemcpy(&end, ends, sizeof end, cudaMemcpyDefault));
        std::printf("results %a %u\n", double(value), end);
    }

    float* values = new_zeros<float>(blocks * block_size);
    unsigned* links = new_zeros<unsigned>(link_count);
    unsigned* ends = new_zeros<unsigned>(blocks * block_size);
    cudaStream_t stream = nullptr;
};

int* new_flag() {
    int* flag = nullptr;
    CHECK(cudaMallocHost(&flag, sizeof(int)));
    *flag = 0;
    return flag;
}

// Or loading it at its launch would wait for the kernel before.
template <typename Kernel>
void preload(Kernel* kernel) {
    cudaFuncAttributes attributes{};
    CHECK(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
}

// hot PAIRS: the first pair is not timed.
void hot(const Numbers& numbers) {
    const Work work;
    auto start = std::chrono::steady_clock::now();
    for (long pair = 0; pair < numbers[0]; ++pair) {
        work.compute();
        work.load();
        if (pair > 0) continue;
        CHECK(cudaDeviceSynchronize());
        start = std::chrono::steady_clock::now();
    }
    CHECK(cudaDeviceSynchronize());
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    std::printf("us_per_pair %.0f\n", took.count() / std::max(1.0, double(numbers[0]) - 1));
    work.print_results();
}

// calls ROUNDS
void calls(const Numbers& numbers) {
    call<<<blocks, block_size>>>(new_zeros<float>(blocks * block_size), int(numbers[0]));
}

// threads COUNT: the kernels of one thread differ in length, and those of the next in name.
void threads(const Numbers& numbers) {
    const std::vector<Work> works(numbers[0]);
    std::vector<std::thread> workers;
    workers.reserve(works.size());
    for (std::size_t index = 0; index < works.size(); ++index) {
        workers.emplace_back([&works, index] {
            for (int count = 1; count <= 5; ++count) {
                index % 2 == 0 ? works[index].compute(count * usual_rounds) : works[index].load();
            }
        });
    }
    for (auto& worker : workers) worker.join();
}

// Only `multiply` is launched while resumed. Nothing waits for any kernel.
void windows(const Numbers& /*numbers*/) {
    const Work work;
    for (int window = 0; window < 3; ++window) {
        work.load();
        roctxProfilerResume(0);
        work.compute();
        roctxProfilerPause(0);
    }
    work.load();
}

// A graph with `multiply` twice is launched twice. Before its capture and after each, `chase` is.
void graphs(const Numbers& /*numbers*/) {
    const Work work;
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t graph = nullptr;
    work.load();
    CHECK(cudaStreamBeginCapture(work.stream, cudaStreamCaptureModeGlobal));
    work.compute();
    work.compute();
    CHECK(cudaStreamEndCapture(work.stream, &captured));
    CHECK(cudaGraphInstantiate(&graph, captured, 0));
    for (int count = 0; count < 2; ++count) {
        CHECK(cudaGraphLaunch(graph, work.stream));
        work.load();
    }
}

// `multiply` runs in the first context, a second, the first again, and after a reset.
void contexts(const Numbers& /*numbers*/) {
    const Work first;
    first.compute();
    CUcontext second = new_context();
    Work().compute();
    CHECK(cuCtxDestroy(second));
    first.compute();
    CHECK(cudaDeviceReset());
    Work().compute();
}

// reloads COUNT: each module is unloaded straight after its launch.
void reloads(const Numbers& numbers) {
    CHECK(cudaFree(nullptr));
    for (long count = 0; count < numbers[0]; ++count) {
        const BusyModule busy;
        busy.launch(nullptr);
        busy.unload();
    }
}

// A kernel that waits for the host, then one that waits for another, then `multiply`.
void waits(const Numbers& /*numbers*/) {
    const Work work;
    int* const flags[] = {new_flag(), new_flag()};
    preload(raise_flag);
    wait_for_flag<<<1, 32>>>(flags[0]);
    *static_cast<volatile int*>(flags[0]) = 1;
    CHECK(cudaDeviceSynchronize());

    wait_for_flag<<<1, 32>>>(flags[1]);
    raise_flag<<<1, 32, 0, work.stream>>>(flags[1]);
    CHECK(cudaDeviceSynchronize());
    work.compute();
}

// The GPU is kept busy for about a second, while CUPTI's threads are stopped. Then `chase` runs.
void run_while_stopped(int* has_ended) {
    const Work work;
    CHECK(cudaHostRegister(has_ended, sizeof(int), cudaHostRegisterMapped));
    CUdeviceptr address = 0;
    CHECK(cuMemHostGetDevicePointer(&address, has_ended, 0));
    work.compute(2000 * usual_rounds);
    CHECK(cuStreamWriteValue32(work.stream, address, 1, 0));
    raise(SIGSTOP);
    CHECK(cudaDeviceSynchronize());
    work.load();
}

void overflows(const Numbers& /*numbers*/) {
    auto* const has_ended = static_cast<int*>(
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    const pid_t child = fork();
    if (child == 0) return run_while_stopped(has_ended);
    int status = 0;
    REQUIRE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    while (*static_cast<volatile int*>(has_ended) == 0) std::this_thread::yield();
    kill(child, SIGCONT);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"hot", hot},
                         {"calls", calls},
                         {"threads", threads},
                         {"windows", windows},
                         {"graphs", graphs},
                         {"contexts", contexts},
                         {"reloads", reloads},
                         {"waits", waits},
                         {"overflows", overflows}});
}
