// A second opinion on how many kernels a program runs, sharing no code with warpwave. Name it in
// CUDA_INJECTION64_PATH, and it prints the count at exit.
#include <cupti.h>

#include <atomic>

#include "programs/scenario.hpp"

namespace {

std::atomic<long> kernel_count{0};

void give_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
    *size = 4 << 20;
    *buffer = static_cast<uint8_t*>(std::malloc(*size));
    *max_records = 0;
}

void count_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/,
                  size_t used) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ++kernel_count;
    }
    std::free(buffer);
}

void print_count() {
    CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    std::printf("counted_kernels %ld\n", kernel_count.load());
}

}  // namespace

extern "C" int InitializeInjection() {
    CHECK(cuptiActivityRegisterCallbacks(give_buffer, count_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    std::atexit(print_count);
    return 1;
}
