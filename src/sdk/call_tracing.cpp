// How a tool's context turns API calls into callbacks and records.
#include <algorithm>
#include <cstring>

#include "records/openmp.hpp"
#include "runtime/runtime.hpp"
#include "sdk/api_table.hpp"
#include "sdk/lasting_text.hpp"
#include "sdk/openmp.hpp"
#include "sdk/safe_read.hpp"
#include "sdk/tool_context.hpp"

namespace warpwave::sdk {
namespace {

using records::Api;

// `to` is a callback's payload or a record with arguments.
template <typename Payload>
void copy_arguments(const runtime::ObservedCall& call, Payload& to) {
    auto [bytes, size] = call.arguments;
    if (size == runtime::Arguments::size_in_table)
        size = argument_bytes(number(call.api), static_cast<int>(call.operation));
    if (bytes != nullptr) std::memcpy(&to.args, bytes, std::min(size, sizeof to.args));
    if constexpr (requires { to.retval; }) {
        const auto result = call.large_result.empty() ? std::as_bytes(std::span(&call.result, 1))
                                                      : call.large_result;
        std::memcpy(&to.retval, result.data(), std::min(result.size(), sizeof to.retval));
    }
}

template <typename Payload>
Payload call_data(const runtime::ObservedCall& call) {
    Payload data;
    std::memset(&data, 0, sizeof data);  // braces would clear only a union's first member
    data.size = sizeof data;
    copy_arguments(call, data);
    return data;
}

template <typename Record>
Record call_record(const runtime::ObservedCall& call, const runtime::Note& note) {
    return {.size = sizeof(Record),
            .kind = feed_of(call.api).buffer,
            .operation = static_cast<decltype(Record::operation)>(call.operation),
            .correlation_id = correlation_of(call.origin, note),
            .start_timestamp = call.start_ns,
            .end_timestamp = call.end_ns,
            .thread_id = number(call.origin.thread)};
}

rocprofiler_buffer_tracing_ompt_record_t openmp_record(const runtime::ObservedCall& call,
                                                       const runtime::Note& note) {
    auto record = call_record<rocprofiler_buffer_tracing_ompt_record_t>(call, note);
    std::ranges::fill(record.reserved, 0);
    describe_target(call_data<rocprofiler_callback_tracing_ompt_data_t>(call).args, record);
    return record;
}

// The caller's strings are gone by the time that a tool reads the record.
void keep_strings(const runtime::ObservedCall& call, std::byte* arguments) {
    constexpr std::size_t longest_kept_string = 4096;
    for (const Parameter& parameter :
         parameters_of(number(call.api), static_cast<int>(call.operation))) {
        if (std::string_view(parameter.type()) != "const char*") continue;
        std::uintptr_t address = 0;
        std::memcpy(&address, arguments + parameter.offset, sizeof address);
        const auto text = safe_read_string(address, longest_kept_string);
        const char* const kept = text ? lasting_text(*text) : nullptr;
        std::memcpy(arguments + parameter.offset, &kept, sizeof kept);
    }
}

template <typename Record>
Record record_with_arguments(const runtime::ObservedCall& call, const runtime::Note& note) {
    auto record = call_record<Record>(call, note);
    record.kind = feed_of(call.api).buffer_with_arguments;
    copy_arguments(call, record);
    keep_strings(call, reinterpret_cast<std::byte*>(&record.args));
    return record;
}

}  // namespace

void ToolContext::call_back(const runtime::ObservedCall& call, rocprofiler_callback_phase_t phase,
                            Note& note) {
    Event event{feed_of(call.api).callback, call.operation, phase, call.origin};
    const auto tell = [&](const auto& payload) { call_back(event, note, payload); };
    switch (call.api) {
        case Api::hsa_core:
        case Api::hsa_amd:
        case Api::hsa_image:
        case Api::hsa_finalizer:
            return tell(call_data<rocprofiler_callback_tracing_hsa_api_data_t>(call));
        case Api::hip_runtime:
        case Api::hip_compiler:
            return tell(call_data<rocprofiler_callback_tracing_hip_api_data_t>(call));
        case Api::rccl:
            return tell(call_data<rocprofiler_callback_tracing_rccl_api_data_t>(call));
        case Api::rocdecode:
            return tell(call_data<rocprofiler_callback_tracing_rocdecode_api_data_t>(call));
        case Api::rocjpeg:
            return tell(call_data<rocprofiler_callback_tracing_rocjpeg_api_data_t>(call));
        case Api::marker_core:
        case Api::marker_control:
        case Api::marker_name:
        case Api::marker_range:
            return tell(call_data<rocprofiler_callback_tracing_marker_api_data_t>(call));
        case Api::openmp:
            if (!records::openmp_operations[call.operation].is_scope) {
                if (phase == leave) return;
                event.phase = instant;
            }
            return tell(call_data<rocprofiler_callback_tracing_ompt_data_t>(call));
        case Api::opencl:
        case Api::cuda_runtime:
        case Api::cuda_driver:
            return tell(call_data<warpwave_callback_tracing_api_data_t>(call));
    }
}

void ToolContext::add_with_arguments(const runtime::ObservedCall& call, const Note& note) {
    using HipRecord = rocprofiler_buffer_tracing_hip_api_ext_record_t;
    using RocdecodeRecord = rocprofiler_buffer_tracing_rocdecode_api_ext_record_t;
    runtime::guarded([&] {
        if (call.api == Api::rocdecode) {
            add_to_buffer(record_with_arguments<RocdecodeRecord>(call, note));
        } else {
            add_to_buffer(record_with_arguments<HipRecord>(call, note));
        }
    });
}

void ToolContext::on_enter(const runtime::ObservedCall& call, Note& note) noexcept {
    const Feed& feed = feed_of(call.api);
    if (services_.request.get() != nullptr)
        request_external_id(feed, call.operation, call.origin, note);
    if (services_.callbacks[feed.callback].for_operation(call.operation) == nullptr) return;
    on_entered(call.origin.thread, note);
    call_back(call, enter, note);
}

void ToolContext::on_entered(ThreadId thread, Note& note) noexcept {
    if (!note.is_settled) note.external_id = external_id(thread);
}

void ToolContext::on_exit(const runtime::ObservedCall& call, Note& note) noexcept {
    const Feed& feed = feed_of(call.api);
    if (services_.callbacks[feed.callback].for_operation(call.operation) != nullptr) {
        call_back(call, leave, note);
    }
    if (services_.buffers[feed.buffer_with_arguments].for_operation(call.operation) != nullptr) {
        add_with_arguments(call, note);
    }
    const auto* const service = services_.buffers[feed.buffer].for_operation(call.operation);
    if (service == nullptr || !client_.callbacks.is_open()) return;
    if (call.api == Api::openmp) {
        service->buffer->add(openmp_record(call, note));
    } else {
        service->buffer->add(call_record<warpwave_buffer_tracing_api_record_t>(call, note));
    }
}

bool ToolContext::only_records(records::Api api) const {
    const Feed& feed = feed_of(api);
    return services_.callbacks[feed.callback].get() == nullptr &&
           services_.buffers[feed.buffer_with_arguments].get() == nullptr &&
           services_.request.get() == nullptr;
}

std::uint64_t ToolContext::external_id(ThreadId thread) noexcept {
    return external_ids_.current(number(thread));
}

void ToolContext::on_call(const records::ApiCall& call, std::uint64_t start_ns,
                          std::uint64_t external_id, bool has_just_ended) noexcept {
    if (!client_.callbacks.is_open()) return;
    const auto kind = feed_of(call.api).buffer;
    const std::uint64_t end_ns = std::max(start_ns, runtime::to_boottime_ns(call.end_ns));
    const auto make = [&] {
        return call_record<warpwave_buffer_tracing_api_record_t>(
            {.origin = {call.correlation, call.ancestor, call.thread},
             .api = call.api,
             .operation = call.operation,
             .start_ns = start_ns,
             .end_ns = end_ns},
            {external_id});
    };
    services_.buffers[kind].get()->buffer->add(kind, make, has_just_ended ? call.end_ns : 0);
}

}  // namespace warpwave::sdk
