// Prints what callbacks and activity report of five calls, in rounds. Each argument is one round's
// switches: C and c turn callbacks on and off, A and a activity.

#include <hip/hip_runtime.h>
#include <roctracer/roctracer_hip.h>
#include <unistd.h>

#include <cinttypes>

#include "programs/scenario.hpp"

__global__ void nothing() {}

namespace {

constexpr activity_domain_t domain = ACTIVITY_DOMAIN_HIP_API;

void print_call(uint32_t called_domain, uint32_t op, const void* data, void* /*unused*/) {
    const auto& call = *static_cast<const hip_api_data_t*>(data);
    std::printf("<%s id(%u) correlation_id(%" PRIu64 ") %s pid(%d) tid(%d)>\n",
                roctracer_op_string(called_domain, op, 0), op, call.correlation_id,
                call.phase == ACTIVITY_API_PHASE_ENTER ? "on-enter" : "on-exit", getpid(),
                gettid());
}

void print_records(const char* begin, const char* end, void* /*unused*/) {
    const auto* record = reinterpret_cast<const roctracer_record_t*>(begin);
    while (record < reinterpret_cast<const roctracer_record_t*>(end)) {
        std::printf("%s correlation_id(%" PRIu64 ") time_ns(%" PRIu64 ":%" PRIu64 ")\n",
                    roctracer_op_string(record->domain, record->op, record->kind),
                    record->correlation_id, record->begin_ns, record->end_ns);
        CHECK(roctracer_next_record(record, &record));
    }
}

void apply(char letter) {
    if (letter == 'C') CHECK(roctracer_enable_domain_callback(domain, print_call, nullptr));
    if (letter == 'c') CHECK(roctracer_disable_domain_callback(domain));
    if (letter == 'A') CHECK(roctracer_enable_domain_activity(domain));
    if (letter == 'a') CHECK(roctracer_disable_domain_activity(domain));
}

}  // namespace

int main(int argc, char** argv) {
    CHECK(hipSetDevice(0));
    roctracer_properties_t properties{};
    properties.buffer_size = 1024;
    properties.buffer_callback_fun = print_records;
    CHECK(roctracer_open_pool(&properties));
    for (int round = 1; round < argc; ++round) {
        for (const char letter : std::string(argv[round])) apply(letter);
        CHECK(hipSetDevice(0));
        nothing<<<1, 1>>>();
        CHECK(hipDeviceSynchronize());
        CHECK(roctracer_flush_activity());
    }
    CHECK(roctracer_close_pool());
}
