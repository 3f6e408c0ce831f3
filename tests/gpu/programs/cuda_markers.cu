// A warm-up, then one selected region with NVTX and ROCTx ranges around its kernels.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <rocprofiler-sdk-roctx/roctx.h>

#include "programs/scenario.hpp"

extern "C" __global__ void empty() {}

int main() {
    const auto launch = [](int count) {
        while (count-- > 0) empty<<<1, 1>>>();
    };
    launch(1000);
    roctxProfilerResume(0);
    nvtxRangePushA("from NVTX");
    launch(1);
    roctxRangePushA("from ROCTx");
    launch(2);
    roctxRangePop();
    nvtxRangePop();
    launch(4);
    roctxProfilerPause(0);
    launch(8);
    CHECK(cudaDeviceSynchronize());
}
