// The tool library's side of OpenMP. The OMPT tool itself is in the OpenMP module.
#include "sdk/openmp.hpp"

#include <dlfcn.h>
#include <rocprofiler-sdk/ompt.h>

#include "records/hooks.hpp"
#include "records/openmp.hpp"
#include "runtime/runtime.hpp"
#include "sdk/entry.hpp"

namespace warpwave::sdk {
namespace {

using records::OpenmpStage;

// Null if the module is missing.
template <typename Function>
Function* from_module(const char* name) {
    const std::string path = runtime::library_folder() + "/" + records::openmp_module;
    void* const module = dlopen(path.c_str(), RTLD_NOW);
    if (module == nullptr) dlerror();
    return module != nullptr ? reinterpret_cast<Function*>(dlsym(module, name)) : nullptr;
}

Status has_reached(OpenmpStage wanted, int* status) {
    return entry([&] {
        if (status == nullptr) return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        auto* const stage = from_module<OpenmpStage()>("warpwave_openmp_stage");
        *status = stage != nullptr && stage() >= wanted ? 1 : 0;
        return ROCPROFILER_STATUS_SUCCESS;
    });
}

std::uint64_t id_in(const warpwave_arg_ompt_data_t* data) {
    return data != nullptr ? data->value : 0;
}

}  // namespace

void describe_target(const rocprofiler_ompt_args_t& arguments,
                     rocprofiler_buffer_tracing_ompt_record_t& record) {
    if (record.operation == ROCPROFILER_OMPT_ID_target_emi) {
        const auto& region = arguments.target_emi;
        record.target = {static_cast<std::int32_t>(region.kind), region.device_num,
                         id_in(region.task_data), id_in(region.target_data), region.codeptr_ra};
    } else if (record.operation == ROCPROFILER_OMPT_ID_target_data_op_emi) {
        const auto& move = arguments.target_data_op_emi;
        record.target_data_op = {.host_op_id = id_in(move.host_op_id),
                                 .optype = static_cast<std::int32_t>(move.optype),
                                 .src_device_num = move.src_device_num,
                                 .dst_device_num = move.dst_device_num,
                                 .bytes = move.bytes,
                                 .codeptr_ra = move.codeptr_ra};
    } else if (record.operation == ROCPROFILER_OMPT_ID_target_submit_emi) {
        const auto& kernel = arguments.target_submit_emi;
        record.target_kernel = {.host_op_id = id_in(kernel.host_op_id),
                                .requested_num_teams = kernel.requested_num_teams};
    }
}

extern "C" {

Status rocprofiler_ompt_is_initialized(int* status) {
    return has_reached(OpenmpStage::initialized, status);
}

Status rocprofiler_ompt_is_finalized(int* status) {
    return has_reached(OpenmpStage::finalized, status);
}

ompt_start_tool_result_t* rocprofiler_ompt_start_tool(unsigned omp_version,
                                                      const char* runtime_version) {
    ompt_start_tool_result_t* result = nullptr;
    runtime::guarded([&] {
        auto* const start = from_module<decltype(rocprofiler_ompt_start_tool)>("ompt_start_tool");
        if (start != nullptr) result = start(omp_version, runtime_version);
    });
    return result;
}

ompt_start_tool_result_t* ompt_start_tool(unsigned omp_version, const char* runtime_version) {
    return rocprofiler_ompt_start_tool(omp_version, runtime_version);
}

}  // extern "C"
}  // namespace warpwave::sdk
