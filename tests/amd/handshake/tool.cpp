// A tool that prints, as lines of JSON, what it sees of the libraries that offer tables. It also
// replaces rocJpegCreate with a function that reports and passes on.
#include <rocprofiler-sdk/rocprofiler.h>

#include <cstdio>
#include <span>
#include <string>

#include "register.hpp"

namespace {

rocprofiler_buffer_id_t buffer;
int (*next_create)(int, int, void**) = nullptr;

std::string member(const char* name, const std::string& text) {
    return std::string(", \"") + name + "\": \"" + text + '"';
}

std::string member(const char* name, std::integral auto value) {
    return std::string(", \"") + name + "\": " + std::to_string(value);
}

void print(const char* what, const std::string& members) {
    std::printf("{\"what\": \"%s\"%s}\n", what, members.c_str());
}

std::string rccl_members(const rocprofiler_callback_tracing_record_t& record) {
    const auto& data = *static_cast<rocprofiler_callback_tracing_rccl_api_data_t*>(record.payload);
    std::string members = member("result", data.retval.ncclResult_t_retval);
    if (record.operation == ROCPROFILER_RCCL_API_ID_ncclCommInitRank) {
        const auto& arguments = data.args.ncclCommInitRank;
        members += member("id_end", std::string(1, arguments.commId.internal[127])) +
                   member("myrank", arguments.myrank);
    } else if (record.operation == ROCPROFILER_RCCL_API_ID_mscclRunAlgo) {
        members += member("count", data.args.mscclRunAlgo.count) +
                   member("peer", data.args.mscclRunAlgo.peer);
    }
    return members;
}

std::string payload_members(const rocprofiler_callback_tracing_record_t& record) {
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_RCCL_API) return rccl_members(record);
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION) {
        using Data = rocprofiler_callback_tracing_runtime_initialization_data_t;
        return member("version", static_cast<Data*>(record.payload)->version);
    }
    if (record.kind == ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API) {
        if (record.operation != ROCPROFILER_ROCJPEG_API_ID_rocJpegCreate) return {};
        using Data = rocprofiler_callback_tracing_rocjpeg_api_data_t;
        const auto& data = *static_cast<Data*>(record.payload);
        return member("device_id", data.args.rocJpegCreate.device_id) +
               member("result", data.retval.RocJpegStatus_retval);
    }
    std::string members;
    const auto add = [](auto, auto, uint32_t, const void*, int32_t, const char*, const char* name,
                        const char* value, int32_t, void* text) {
        *static_cast<std::string*>(text) += member(name, value);
        return 0;
    };
    rocprofiler_iterate_callback_tracing_kind_operation_args(record, add, 1, &members);
    return members;
}

void on_callback(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    const char* name = "";
    rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation, &name,
                                                           nullptr);
    constexpr const char* phases[] = {"start", "enter", "exit"};
    print(phases[record.phase], member("op", name) + member("id", record.correlation_id.internal) +
                                    payload_members(record));
}

std::string extended_members(const rocprofiler_record_header_t& header) {
    using Record = rocprofiler_buffer_tracing_rocdecode_api_ext_record_t;
    const auto& record = *static_cast<Record*>(header.payload);
    if (record.operation != ROCPROFILER_ROCDECODE_API_ID_rocDecCreateBitstreamReader) return {};
    return member("path", record.args.rocDecCreateBitstreamReader.input_file_path) +
           member("result", record.retval.rocDecStatus_retval);
}

void on_records(rocprofiler_context_id_t, rocprofiler_buffer_id_t,
                rocprofiler_record_header_t** headers, size_t count, void*, uint64_t) {
    for (const rocprofiler_record_header_t* header : std::span(headers, count)) {
        // All of these kinds begin with the same fields.
        const auto& record =
            *static_cast<rocprofiler_buffer_tracing_rccl_api_record_t*>(header->payload);
        const char* kind = "";
        const char* name = "";
        rocprofiler_query_buffer_tracing_kind_name(record.kind, &kind, nullptr);
        rocprofiler_query_buffer_tracing_kind_operation_name(record.kind, record.operation, &name,
                                                             nullptr);
        const bool is_extended = record.kind == ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT;
        print("record", member("kind", kind) + member("op", name) +
                            member("id", record.correlation_id.internal) +
                            (is_extended ? extended_members(*header) : ""));
    }
}

int patched_create(int backend, int device, void** handle) {
    print("patch", "");
    return next_create(backend, device, handle);
}

void on_table(rocprofiler_intercept_table_t type, uint64_t version, uint64_t /*instance*/,
              void** tables, uint64_t count, void*) {
    const char* name = "";
    rocprofiler_query_intercept_table_name(type, &name, nullptr);
    print("table", member("name", name) + member("version", version) + member("count", count));
    if (type != ROCPROFILER_ROCJPEG_TABLE || next_create != nullptr) return;
    auto& table = *static_cast<Table*>(tables[0]);
    next_create = table.get<decltype(patched_create)>(ROCPROFILER_ROCJPEG_API_ID_rocJpegCreate);
    table.set(ROCPROFILER_ROCJPEG_API_ID_rocJpegCreate, patched_create);
}

int initialize(rocprofiler_client_finalize_t, void*) {
    rocprofiler_context_id_t context{};
    rocprofiler_create_context(&context);
    for (const auto kind :
         {ROCPROFILER_CALLBACK_TRACING_RCCL_API, ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API,
          ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API,
          ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION}) {
        rocprofiler_configure_callback_tracing_service(context, kind, nullptr, 0, on_callback,
                                                       nullptr);
    }
    rocprofiler_create_buffer(context, 1 << 16, 1 << 15, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                              on_records, nullptr, &buffer);
    for (const auto kind :
         {ROCPROFILER_BUFFER_TRACING_RCCL_API, ROCPROFILER_BUFFER_TRACING_ROCDECODE_API,
          ROCPROFILER_BUFFER_TRACING_ROCDECODE_API_EXT, ROCPROFILER_BUFFER_TRACING_ROCJPEG_API,
          ROCPROFILER_BUFFER_TRACING_RUNTIME_INITIALIZATION}) {
        rocprofiler_configure_buffer_tracing_service(context, kind, nullptr, 0, buffer);
    }
    return rocprofiler_start_context(context);
}

}  // namespace

rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t,
                                                           rocprofiler_client_id_t*) {
    rocprofiler_at_intercept_table_registration(on_table, ~0, nullptr);
    static rocprofiler_tool_configure_result_t result{
        sizeof result, initialize, [](void*) { rocprofiler_flush_buffer(buffer); }, nullptr};
    return &result;
}
