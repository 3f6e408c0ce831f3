#include "sdk/payloads.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <limits>

#include "sdk/lasting_text.hpp"

namespace warpwave::sdk {
namespace {

rocprofiler_agent_id_t agent_id(AgentId agent) { return {number(agent)}; }

// Tools divide the grid by it, also where the runtime chose a size and keeps it to itself.
rocprofiler_dim3_t divisor(const records::Extent<std::uint32_t>& size) {
    return {std::max(size.x, 1U), std::max(size.y, 1U), std::max(size.z, 1U)};
}

runtime::Placement placement_of(const std::string& image) {
    const auto address = reinterpret_cast<std::uintptr_t>(image.data());
    char uri[96];
    std::snprintf(uri, sizeof uri, "memory://%d#offset=0x%lx&size=%lu", getpid(), address,
                  image.size());
    return {.uri = uri, .image_address = address, .image_bytes = image.size()};
}

}  // namespace

std::uint32_t to_32_bits(std::uint64_t size) {
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(size, std::numeric_limits<std::uint32_t>::max()));
}

rocprofiler_dim3_t to_dim3(const records::Extent<std::uint64_t>& extent) {
    return {to_32_bits(extent.x), to_32_bits(extent.y), to_32_bits(extent.z)};
}

rocprofiler_callback_tracing_kernel_dispatch_data_t dispatch_data(
    const runtime::Description& what) {
    const auto& kernel = std::get<records::KernelDispatch>(what.event);
    return {
        .size = sizeof(rocprofiler_callback_tracing_kernel_dispatch_data_t),
        .start_timestamp = kernel.work.start_ns,
        .end_timestamp = kernel.work.end_ns,
        .dispatch_info = {.size = offsetof(rocprofiler_kernel_dispatch_info_t, reserved_padding),
                          .agent_id = agent_id(kernel.agent),
                          .queue_id = {number(what.queue)},
                          .kernel_id = number(what.symbol),
                          .dispatch_id = number(kernel.dispatch),
                          .private_segment_size = to_32_bits(kernel.private_bytes),
                          .group_segment_size = kernel.shared_bytes,
                          .workgroup_size = divisor(kernel.workgroup),
                          .grid_size = to_dim3(kernel.grid)}};
}

rocprofiler_buffer_tracing_kernel_dispatch_record_t dispatch_record(
    const runtime::ObservedWork& work, const runtime::Note& note) {
    const auto data = dispatch_data(work.what);
    return {.size = sizeof(rocprofiler_buffer_tracing_kernel_dispatch_record_t),
            .kind = ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH,
            .operation = ROCPROFILER_KERNEL_DISPATCH_COMPLETE,
            .correlation_id = {number(work.origin.correlation), {note.external_id}},
            .thread_id = number(work.origin.thread),
            .start_timestamp = data.start_timestamp,
            .end_timestamp = data.end_timestamp,
            .dispatch_info = data.dispatch_info};
}

rocprofiler_callback_tracing_memory_copy_data_t copy_data(const runtime::Description& what) {
    const auto& copy = std::get<records::MemoryCopy>(what.event);
    return {.size = sizeof(rocprofiler_callback_tracing_memory_copy_data_t),
            .start_timestamp = copy.work.start_ns,
            .end_timestamp = copy.work.end_ns,
            .dst_agent_id = agent_id(copy.destination),
            .src_agent_id = agent_id(copy.source),
            .bytes = copy.size_bytes,
            .dst_address = {what.destination_address},
            .src_address = {what.source_address}};
}

rocprofiler_buffer_tracing_memory_copy_record_t copy_record(const runtime::ObservedWork& work,
                                                            const runtime::Note& note) {
    const auto data = copy_data(work.what);
    const auto direction = std::get<records::MemoryCopy>(work.what.event).operation;
    return {.size = sizeof(rocprofiler_buffer_tracing_memory_copy_record_t),
            .kind = ROCPROFILER_BUFFER_TRACING_MEMORY_COPY,
            .operation = static_cast<rocprofiler_memory_copy_operation_t>(direction),
            .correlation_id = {number(work.origin.correlation), {note.external_id}},
            .thread_id = number(work.origin.thread),
            .start_timestamp = data.start_timestamp,
            .end_timestamp = data.end_timestamp,
            .dst_agent_id = data.dst_agent_id,
            .src_agent_id = data.src_agent_id,
            .bytes = data.bytes,
            .dst_address = data.dst_address,
            .src_address = data.src_address};
}

rocprofiler_callback_tracing_memory_allocation_data_t allocation_data(
    const records::MemoryAllocation& event) {
    return {.size = sizeof(rocprofiler_callback_tracing_memory_allocation_data_t),
            .start_timestamp = event.start_ns,
            .end_timestamp = event.end_ns,
            .agent_id = agent_id(event.agent),
            .address = {event.address},
            .allocation_size = event.size_bytes};
}

rocprofiler_buffer_tracing_memory_allocation_record_t allocation_record(
    const runtime::ObservedAllocation& allocation, const runtime::Note& note) {
    const records::MemoryAllocation& event = allocation.event;
    return {.size = sizeof(rocprofiler_buffer_tracing_memory_allocation_record_t),
            .kind = ROCPROFILER_BUFFER_TRACING_MEMORY_ALLOCATION,
            .operation = static_cast<rocprofiler_memory_allocation_operation_t>(event.operation),
            .correlation_id = correlation_of(allocation.origin, note),
            .thread_id = number(event.thread),
            .start_timestamp = event.start_ns,
            .end_timestamp = event.end_ns,
            .agent_id = agent_id(event.agent),
            .address = {event.address},
            .allocation_size = event.size_bytes};
}

rocprofiler_callback_tracing_scratch_memory_data_t scratch_data(
    const runtime::ObservedScratch& scratch) {
    const records::ScratchMemory& event = scratch.event;
    const bool is_end = event.end_ns != 0;
    // HSA numbers the start and the end of each operation in turn, from 1.
    return {.size = sizeof(rocprofiler_callback_tracing_scratch_memory_data_t),
            .agent_id = agent_id(event.agent),
            .queue_id = {number(event.queue)},
            .flags = static_cast<rocprofiler_scratch_alloc_flag_t>(event.flags),
            .args_kind = 2 * number(event.operation) - (is_end ? 0 : 1),
            .args = {.alloc_end = {scratch.packet_index, event.size_bytes, scratch.wave_slots}}};
}

rocprofiler_buffer_tracing_scratch_memory_record_t scratch_record(
    const runtime::ObservedScratch& scratch, const runtime::Note& note) {
    const records::ScratchMemory& event = scratch.event;
    return {.size = sizeof(rocprofiler_buffer_tracing_scratch_memory_record_t),
            .kind = ROCPROFILER_BUFFER_TRACING_SCRATCH_MEMORY,
            .operation = static_cast<rocprofiler_scratch_memory_operation_t>(event.operation),
            .correlation_id = correlation_of(scratch.origin, note),
            .agent_id = agent_id(event.agent),
            .queue_id = {number(event.queue)},
            .thread_id = number(event.thread),
            .start_timestamp = event.start_ns,
            .end_timestamp = event.end_ns,
            .flags = static_cast<rocprofiler_scratch_alloc_flag_t>(event.flags),
            .allocation_size = event.size_bytes};
}

rocprofiler_callback_tracing_code_object_load_data_t object_data(
    const runtime::CodeObject& object) {
    rocprofiler_callback_tracing_code_object_load_data_t data{};
    data.size = sizeof data;
    data.code_object_id = number(object.id);
    data.agent_id = agent_id(object.agent);
    const runtime::Placement place =
        object.placement ? *object.placement : placement_of(object.contents);
    data.hsa_agent = {place.agent_handle};
    data.uri = lasting_text(place.uri);
    data.load_base = place.load_address;
    data.load_size = place.load_bytes;
    data.load_delta = place.load_delta;
    if (place.file) {
        data.storage_type = ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_FILE;
        data.storage_file = *place.file;
    } else {
        data.storage_type = ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY;
        data.memory_base = place.image_address;
        data.memory_size = place.image_bytes;
    }
    return data;
}

rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t symbol_data(
    const runtime::CodeObject& object, const runtime::Symbol& symbol) {
    return {.size = sizeof(rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t),
            .kernel_id = number(symbol.id),
            .code_object_id = number(object.id),
            .kernel_name = lasting_text(symbol.name),
            .kernel_object = symbol.descriptor,
            .kernarg_segment_size = symbol.argument_bytes,
            .kernarg_segment_alignment = symbol.argument_alignment,
            .group_segment_size = symbol.shared_bytes,
            .private_segment_size = symbol.private_bytes,
            .sgpr_count = symbol.scalar_registers,
            .arch_vgpr_count = symbol.registers,
            .accum_vgpr_count = symbol.accumulation_registers,
            .kernel_code_entry_byte_offset = symbol.entry_offset,
            .kernel_address = {symbol.descriptor + symbol.entry_offset}};
}

rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t host_symbol_data(
    const runtime::CodeObject& object, const runtime::Symbol& symbol) {
    using Data = rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t;
    const runtime::HostFunction& function = *symbol.host_function;
    return {.size = sizeof(Data),
            .host_function_id = function.id,
            .kernel_id = number(symbol.id),
            .code_object_id = number(object.id),
            .host_function = {function.address},
            .modules = {function.module},
            .device_function = lasting_text(function.kernel_name),
            .thread_limit = function.thread_limit};
}

}  // namespace warpwave::sdk
