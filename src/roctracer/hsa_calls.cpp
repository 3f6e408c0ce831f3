#include "roctracer/hsa_calls.hpp"

#include <rocprofiler-sdk/hsa/amd_ext_api_id.h>
#include <rocprofiler-sdk/hsa/core_api_id.h>

#include <cstring>

#include "roctracer/operations.hpp"

namespace warpwave::roctracer {
namespace {

struct Function {
    const char* name;
    std::size_t argument_bytes;
};

#include "roctracer/hsa_rows.inc"

static_assert(hsa_id_end() <= max_operations);

}  // namespace

const char* hsa_name(std::uint32_t id) { return functions[id].name; }

std::uint32_t hsa_id(records::Api api, std::uint32_t operation) {
    if (api != records::Api::hsa_core) operation += ROCPROFILER_HSA_CORE_API_ID_LAST;
    if (api == records::Api::hsa_image) operation += ROCPROFILER_HSA_AMD_EXT_API_ID_LAST;
    return operation;
}

hsa_api_data_t hsa_data(const runtime::ObservedCall& call, activity_api_phase_t phase,
                        std::uint64_t& phase_data) {
    hsa_api_data_t data{number(call.origin.correlation), phase, {call.result}, {}, &phase_data};
    if (const std::size_t size = functions[hsa_id(call.api, call.operation)].argument_bytes) {
        std::memcpy(&data.args, call.arguments.bytes, size);
    }
    return data;
}

}  // namespace warpwave::roctracer
