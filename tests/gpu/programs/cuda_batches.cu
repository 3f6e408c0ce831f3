// Kernels whose result depends on their order and number, among the calls that must end a batch.
// Each also logs its number in host memory that no replay knows of, which shows every pass.
#include <cuda.h>
#include <cuda_runtime.h>

#include <atomic>
#include <functional>
#include <thread>

#include "gpu/programs/busy_module.hpp"
#include "programs/scenario.hpp"

__device__ volatile unsigned* host_log;  // its length comes first

extern "C" __global__ void mix(unsigned* state, unsigned number) {
    if (blockIdx.x + threadIdx.x != 0) return;
    *state = *state * 31 + number;
    host_log[0] = host_log[0] + 1;
    host_log[host_log[0]] = number;
}

extern "C" __global__ void spin(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {
    }
}

__device__ volatile int* host_flag;

extern "C" __global__ void await_host() {
    *host_flag = 1;
    while (*host_flag == 1) {
    }
}

namespace {

class Chain {
  public:
    Chain() {
        CHECK(cudaMallocHost(&log_, 1 << 20));
        *log_ = 0;
        CHECK(cudaMemcpyToSymbol(static_cast<const void*>(&host_log), &log_, sizeof log_));
        CHECK(cudaMalloc(&state, sizeof *state));
        CHECK(cudaMemset(state, 0, sizeof *state));
        cudaFuncAttributes loaded{};
        CHECK(cudaFuncGetAttributes(&loaded, reinterpret_cast<const void*>(mix)));
    }

    // Kernel N has N warps.
    void launch(long count = 1, cudaLaunchAttribute* attribute = nullptr) {
        for (; count > 0; --count) {
            expected = expected * 31 + ++launched_;
            cudaLaunchConfig_t config{dim3(launched_), dim3(32)};
            config.attrs = attribute;
            config.numAttrs = attribute != nullptr ? 1 : 0;
            CHECK(cudaLaunchKernelEx(&config, mix, state, launched_));
        }
    }

    void finish() const {
        unsigned found = 0;
        CHECK(cudaMemcpy(&found, state, sizeof found, cudaMemcpyDefault));
        REQUIRE(found == expected);
        std::printf("runs");
        for (unsigned index = 1; index <= *log_; ++index) std::printf(" %u", log_[index]);
        std::printf("\n");
    }

    unsigned* state = nullptr;
    unsigned expected = 0;

  private:
    unsigned* log_ = nullptr;
    unsigned launched_ = 0;
};

// Pairs of kernels, with something harmless inside each and something else after it.
void breaks(const Numbers& /*numbers*/) {
    Chain chain;
    cudaEvent_t event = nullptr;
    unsigned* seen = nullptr;
    unsigned expected_then = 0;
    void* more = nullptr;
    CHECK(cudaEventCreate(&event));
    CHECK(cudaMallocHost(&seen, sizeof *seen));
    const std::function<cudaError_t()> calls[] = {
        [&] {
            expected_then = chain.expected;
            return cudaMemcpyAsync(seen, chain.state, sizeof *seen, cudaMemcpyDefault);
        },
        [&] { return cudaMemsetAsync(chain.state, int(chain.expected = 0), sizeof *seen); },
        [&] { return cudaMemcpy(chain.state, &++chain.expected, sizeof *seen, cudaMemcpyDefault); },
        [&] { return cudaEventSynchronize(event); },
        [&] { return cudaEventQuery(event); },
        [&] { return cudaStreamQuery(nullptr); },
        [&] { return cudaDeviceSynchronize(); },
        [&] { return cudaMalloc(&more, 1); },
        [&] { return cudaFree(more); },
        [&] {
            return cudaLaunchHostFunc(
                nullptr, [](void* /*data*/) {}, nullptr);
        },
        [&] {
            std::thread([] { CHECK(cudaStreamSynchronize(nullptr)); }).join();
            return cudaSuccess;
        }};
    for (const auto& call : calls) {
        int device = 0;
        chain.launch();
        CHECK(cudaGetDevice(&device));
        CHECK(cudaEventRecord(event));
        chain.launch();
        const cudaError_t result = call();
        REQUIRE(result == cudaSuccess || result == cudaErrorNotReady);
    }
    chain.finish();
    REQUIRE(*seen == expected_then);
}

// run COUNT
void run(const Numbers& numbers) {
    Chain chain;
    chain.launch(numbers[0]);
    chain.finish();
}

// The third of five kernels signals an event of its own.
void doubt(const Numbers& /*numbers*/) {
    Chain chain;
    cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticEvent};
    CHECK(cudaEventCreateWithFlags(&attribute.val.programmaticEvent.event, cudaEventDisableTiming));
    chain.launch(2);
    chain.launch(1, &attribute);
    chain.launch(2);
    chain.finish();
}

// After two kernels, a network card might write to their memory.
void exposed(const Numbers& /*numbers*/) {
    Chain chain;
    const int is_on = 1;
    chain.launch(2);
    CHECK(cuPointerSetAttribute(&is_on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                reinterpret_cast<CUdeviceptr>(chain.state)));
    chain.launch(2);
    chain.finish();
}

// After two kernels, a module goes, and another could take the place of its variables.
void unloaded(const Numbers& /*numbers*/) {
    Chain chain;
    const BusyModule module;
    chain.launch(2);
    module.unload();
    chain.launch(2);
    chain.finish();
}

// Between two kernels, one waits for a thread that first makes a call that ends batches.
void stuck(const Numbers& /*numbers*/) {
    Chain chain;
    int* flag = nullptr;
    cudaStream_t stream = nullptr;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaMallocHost(&flag, sizeof *flag));
    CHECK(cudaMemcpyToSymbol(static_cast<const void*>(&host_flag), &flag, sizeof flag));
    *flag = 0;
    chain.launch();
    CHECK(cudaDeviceSynchronize());
    CUcontext context = nullptr;
    CHECK(cuCtxGetCurrent(&context));
    std::thread other([context, stream, shared = static_cast<volatile int*>(flag)] {
        while (*shared == 0) std::this_thread::yield();
        CHECK(cuCtxSetCurrent(context));
        CHECK(cuStreamQuery(stream));
        *shared = 2;
    });
    await_host<<<1, 1>>>();
    other.join();
    CHECK(cudaDeviceSynchronize());
    chain.launch();
    chain.finish();
}

// beside COUNT: meanwhile another thread keeps launching.
void beside(const Numbers& numbers) {
    Chain chain;
    std::atomic<bool> is_done{false};
    std::thread other([&] {
        while (!is_done) spin<<<1, 1, 0, cudaStreamPerThread>>>(1000);
    });
    chain.launch(numbers[0]);
    is_done = true;
    other.join();
    chain.finish();
}

// Four threads launch three kernels each, and wait for the device over and over.
void synchronize(const Numbers& /*numbers*/) {
    std::vector<std::thread> threads(4);
    for (auto& thread : threads) {
        thread = std::thread([] {
            for (int count = 0; count < 3000; ++count) {
                if (count % 1000 == 0) spin<<<1, 1>>>(1000);
                CHECK(cudaDeviceSynchronize());
            }
        });
    }
    for (auto& thread : threads) thread.join();
}

// spins MILLIONS...: one kernel for each number of cycles.
void spins(const Numbers& numbers) {
    for (const long millions : numbers) spin<<<1024, 128>>>(millions * 1'000'000);
    CHECK(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
    return run_scenario(argc, argv,
                        {{"breaks", breaks},
                         {"run", run},
                         {"doubt", doubt},
                         {"exposed", exposed},
                         {"unloaded", unloaded},
                         {"stuck", stuck},
                         {"beside", beside},
                         {"synchronize", synchronize},
                         {"spins", spins}});
}
