// The least that a CUPTI tracer can do: it asks for the records of kernels and runtime calls, and
// writes 32 bytes of each to probe.bin. It is started by CUDA_INJECTION64_PATH.
#include <cupti.h>

#include <array>
#include <cstdint>

#include "programs/scenario.hpp"

namespace {

std::FILE* file = nullptr;

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
    *size = 4 << 20;
    *buffer = static_cast<std::uint8_t*>(std::malloc(*size));
    *max_records = 0;
}

void write(const auto& record) {
    const std::array<std::uint64_t, 4> words{record.kind, record.correlationId, record.start,
                                             record.end};
    REQUIRE(std::fwrite(words.data(), sizeof words, 1, file) == 1);
}

void read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t used) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
            write(*reinterpret_cast<const CUpti_ActivityAPI*>(record));
        } else {
            write(*reinterpret_cast<const CUpti_ActivityKernel9*>(record));
        }
    }
    std::free(buffer);
}

}  // namespace

extern "C" int InitializeInjection() {
    file = std::fopen("probe.bin", "we");
    REQUIRE(file != nullptr);
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_RUNTIME));
    std::atexit([] { CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)); });
    return 1;
}
