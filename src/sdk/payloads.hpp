#pragma once

#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>

#include "runtime/observer.hpp"

// The runtime's events in the tool API's layouts.
namespace warpwave::sdk {

inline rocprofiler_correlation_id_t correlation_of(const runtime::Origin& origin,
                                                   const runtime::Note& note) {
    return {number(origin.correlation), {note.external_id}, number(origin.ancestor)};
}

// A size that does not fit becomes the largest that does.
std::uint32_t to_32_bits(std::uint64_t size);
rocprofiler_dim3_t to_dim3(const records::Extent<std::uint64_t>& extent);

rocprofiler_callback_tracing_kernel_dispatch_data_t dispatch_data(const runtime::Description& what);
rocprofiler_buffer_tracing_kernel_dispatch_record_t dispatch_record(
    const runtime::ObservedWork& work, const runtime::Note& note);

rocprofiler_callback_tracing_memory_copy_data_t copy_data(const runtime::Description& what);
rocprofiler_buffer_tracing_memory_copy_record_t copy_record(const runtime::ObservedWork& work,
                                                            const runtime::Note& note);

rocprofiler_callback_tracing_memory_allocation_data_t allocation_data(
    const records::MemoryAllocation& event);
rocprofiler_buffer_tracing_memory_allocation_record_t allocation_record(
    const runtime::ObservedAllocation& allocation, const runtime::Note& note);

rocprofiler_callback_tracing_scratch_memory_data_t scratch_data(
    const runtime::ObservedScratch& scratch);
rocprofiler_buffer_tracing_scratch_memory_record_t scratch_record(
    const runtime::ObservedScratch& scratch, const runtime::Note& note);

// The strings of these three stay valid for good.
rocprofiler_callback_tracing_code_object_load_data_t object_data(const runtime::CodeObject& object);
rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t symbol_data(
    const runtime::CodeObject& object, const runtime::Symbol& symbol);
rocprofiler_callback_tracing_code_object_host_kernel_symbol_register_data_t host_symbol_data(
    const runtime::CodeObject& object, const runtime::Symbol& symbol);

}  // namespace warpwave::sdk
