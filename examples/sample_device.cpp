// Synchronous device counting: ten times a second, prints what the GPUs have counted so far.
//
//   sample 1: SQ_WAVES=4096
//   sample 2: SQ_WAVES=9216
//
// Kernels run as they would without the tool.

#include "sampling.hpp"

namespace {

rocprofiler_status_t sample_and_print(rocprofiler_context_id_t context, uint64_t number) {
    std::vector<rocprofiler_counter_record_t> records;
    size_t count = 1024;
    rocprofiler_status_t status{};
    do {  // if the array is too small, `count` becomes the size that it needs
        records.resize(count);
        status = rocprofiler_sample_device_counting_service(
            context, {.value = number}, ROCPROFILER_COUNTER_FLAG_NONE, records.data(), &count);
    } while (count > records.size());
    if (status != ROCPROFILER_STATUS_SUCCESS || count == 0) return status;

    Sums sums;
    for (size_t index = 0; index < count; ++index) sums.add(records[index]);
    sums.print("sample", number);
    return status;
}

int initialize(rocprofiler_client_finalize_t /*finalize_early*/, void* configs) {
    rocprofiler_context_id_t context{};
    CHECK(rocprofiler_create_context(&context));
    if (!start_on_every_gpu(context, {}, *static_cast<Configs*>(configs))) return -1;
    sample_periodically([context](uint64_t number) { return sample_and_print(context, number); });
    return 0;
}

void finalize(void* configs) { delete static_cast<Configs*>(configs); }

}  // namespace

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t /*version*/, const char* /*version_text*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* client) {
    client->name = "sample_device";
    static rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize,
                                                      new Configs};
    return &result;
}
