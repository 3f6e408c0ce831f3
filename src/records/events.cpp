#include "records/events.hpp"

#include <algorithm>
#include <array>

namespace warpwave::records {
namespace {

// Columns are matched by position: a new field goes at the end of its list.
#define COLUMN(Event, field, coding) \
    Column { offsetof(Event, field), sizeof(Event::field), Coding::coding }

#define DEVICE_WORK_COLUMNS(Event)                                                              \
    COLUMN(Event, work.start_ns, previous_record), COLUMN(Event, work.end_ns, previous_column), \
        COLUMN(Event, work.correlation, previous_record),                                       \
        COLUMN(Event, work.thread, previous_record), COLUMN(Event, work.queue, nothing),        \
        COLUMN(Event, work.stream, nothing), COLUMN(Event, work.timing, nothing),               \
        COLUMN(Event, work.graph, nothing), COLUMN(Event, work.graph_node, previous_record)

constexpr std::array api_call_columns{
    COLUMN(ApiCall, start_ns, previous_record),    COLUMN(ApiCall, end_ns, previous_column),
    COLUMN(ApiCall, correlation, previous_record), COLUMN(ApiCall, ancestor, previous_record),
    COLUMN(ApiCall, thread, previous_record),      COLUMN(ApiCall, api, nothing),
    COLUMN(ApiCall, operation, nothing),
};

constexpr std::array kernel_dispatch_columns{
    DEVICE_WORK_COLUMNS(KernelDispatch),
    COLUMN(KernelDispatch, dispatch, previous_record),
    COLUMN(KernelDispatch, kernel, nothing),
    COLUMN(KernelDispatch, agent, nothing),
    COLUMN(KernelDispatch, grid.x, nothing),
    COLUMN(KernelDispatch, grid.y, nothing),
    COLUMN(KernelDispatch, grid.z, nothing),
    COLUMN(KernelDispatch, workgroup.x, nothing),
    COLUMN(KernelDispatch, workgroup.y, nothing),
    COLUMN(KernelDispatch, workgroup.z, nothing),
    COLUMN(KernelDispatch, shared_bytes, nothing),
    COLUMN(KernelDispatch, private_bytes, nothing),
    COLUMN(KernelDispatch, label, nothing),
    COLUMN(KernelDispatch, stack, nothing),
};

constexpr std::array memory_copy_columns{
    DEVICE_WORK_COLUMNS(MemoryCopy),        COLUMN(MemoryCopy, size_bytes, nothing),
    COLUMN(MemoryCopy, source, nothing),    COLUMN(MemoryCopy, destination, nothing),
    COLUMN(MemoryCopy, operation, nothing), COLUMN(MemoryCopy, pageable, nothing),
};

constexpr std::array memory_allocation_columns{
    COLUMN(MemoryAllocation, start_ns, previous_record),
    COLUMN(MemoryAllocation, end_ns, previous_column),
    COLUMN(MemoryAllocation, correlation, previous_record),
    COLUMN(MemoryAllocation, address, previous_record),
    COLUMN(MemoryAllocation, size_bytes, nothing),
    COLUMN(MemoryAllocation, thread, previous_record),
    COLUMN(MemoryAllocation, agent, nothing),
    COLUMN(MemoryAllocation, operation, nothing),
    COLUMN(MemoryAllocation, reserved, nothing),
};

constexpr std::array marker_columns{
    COLUMN(Marker, call.start_ns, previous_record),
    COLUMN(Marker, call.end_ns, previous_column),
    COLUMN(Marker, call.correlation, previous_record),
    COLUMN(Marker, call.ancestor, previous_record),
    COLUMN(Marker, call.thread, previous_record),
    COLUMN(Marker, call.api, nothing),
    COLUMN(Marker, call.operation, nothing),
    COLUMN(Marker, text, previous_record),
    COLUMN(Marker, reserved, nothing),
};

constexpr std::array scratch_memory_columns{
    COLUMN(ScratchMemory, start_ns, previous_record),
    COLUMN(ScratchMemory, end_ns, previous_column),
    COLUMN(ScratchMemory, correlation, previous_record),
    COLUMN(ScratchMemory, size_bytes, nothing),
    COLUMN(ScratchMemory, thread, previous_record),
    COLUMN(ScratchMemory, agent, nothing),
    COLUMN(ScratchMemory, queue, nothing),
    COLUMN(ScratchMemory, operation, nothing),
    COLUMN(ScratchMemory, flags, nothing),
    COLUMN(ScratchMemory, reserved, nothing),
};

constexpr std::array counted_dispatch_columns{
    COLUMN(CountedDispatch, reading, previous_record),
    COLUMN(CountedDispatch, iteration, previous_record),
    COLUMN(CountedDispatch, pass, nothing),
    COLUMN(CountedDispatch, value_count, nothing),
};

// A kernel's columns come last, so that it can still gain fields.
template <typename Event, std::size_t own_count>
constexpr auto with_launch_columns(const std::array<Column, own_count>& own) {
    static_assert(offsetof(Event, launch) == 0);
    std::array<Column, own_count + kernel_dispatch_columns.size()> all{};
    std::ranges::copy(kernel_dispatch_columns, std::ranges::copy(own, all.begin()).out);
    return all;
}

constexpr auto counted_launch_columns =
    with_launch_columns<CountedDispatch>(counted_dispatch_columns);

constexpr std::array counter_sample_columns{
    COLUMN(CounterSample, start_ns, previous_record),
    COLUMN(CounterSample, end_ns, previous_column),
    COLUMN(CounterSample, reading, previous_record),
    COLUMN(CounterSample, dispatch, previous_record),
    COLUMN(CounterSample, kernel, nothing),
    COLUMN(CounterSample, agent, nothing),
    COLUMN(CounterSample, value_count, nothing),
    COLUMN(CounterSample, follows_loss, nothing),
};

constexpr std::array counter_value_columns{
    COLUMN(CounterValue, reading, previous_record),
    COLUMN(CounterValue, counter, nothing),
    COLUMN(CounterValue, instance, previous_record),
    COLUMN(CounterValue, value, reversed_bytes),
};

constexpr std::array pc_sample_columns{
    COLUMN(PcSample, time_ns, previous_record),
    COLUMN(PcSample, dispatch, previous_record),
    COLUMN(PcSample, correlation, previous_record),
    COLUMN(PcSample, object, nothing),
    COLUMN(PcSample, offset, previous_record),
    COLUMN(PcSample, exec_mask, previous_record),
    COLUMN(PcSample, hardware_id, nothing),
    COLUMN(PcSample, workgroup.x, nothing),
    COLUMN(PcSample, workgroup.y, nothing),
    COLUMN(PcSample, workgroup.z, nothing),
    COLUMN(PcSample, agent, nothing),
    COLUMN(PcSample, count, nothing),
    COLUMN(PcSample, stall, nothing),
    COLUMN(PcSample, snapshot, nothing),
    COLUMN(PcSample, memory_counters, nothing),
    COLUMN(PcSample, wave_count, nothing),
    COLUMN(PcSample, wave_in_group, nothing),
    COLUMN(PcSample, instruction_type, nothing),
    COLUMN(PcSample, is_issued, nothing),
    COLUMN(PcSample, has_memory_counters, nothing),
    COLUMN(PcSample, is_invalid, nothing),
    COLUMN(PcSample, reserved, nothing),
};

constexpr auto probed_dispatch_columns = with_launch_columns<ProbedDispatch>(std::array{
    COLUMN(ProbedDispatch, trace_bytes, nothing),
    COLUMN(ProbedDispatch, count_rows, nothing),
    COLUMN(ProbedDispatch, is_cut_off, nothing),
});

constexpr std::array instruction_count_columns{
    COLUMN(InstructionCount, dispatch, previous_record),
    COLUMN(InstructionCount, object, nothing),
    COLUMN(InstructionCount, offset, previous_record),
    COLUMN(InstructionCount, executions, previous_record),
    COLUMN(InstructionCount, thread_executions, previous_record),
    COLUMN(InstructionCount, kernel, nothing),
    COLUMN(InstructionCount, agent, nothing),
};

constexpr std::array<Schema, event_kind_count> schemas{{
    {sizeof(ApiCall), api_call_columns, "API call", "API calls"},
    {sizeof(KernelDispatch), kernel_dispatch_columns, "kernel", "kernels"},
    {sizeof(MemoryCopy), memory_copy_columns, "copy", "copies"},
    {sizeof(MemoryAllocation), memory_allocation_columns, "allocation or free",
     "allocations and frees"},
    {sizeof(Marker), marker_columns, "marker", "markers"},
    {sizeof(ScratchMemory), scratch_memory_columns, "scratch event", "scratch events"},
    {sizeof(CountedDispatch), counted_launch_columns, "counter result", "counter results"},
    {sizeof(CounterSample), counter_sample_columns, "counter sample", "counter samples"},
    {sizeof(CounterValue), counter_value_columns, "counter value", "counter values"},
    {sizeof(PcSample), pc_sample_columns, "PC sample", "PC samples"},
    {sizeof(ProbedDispatch), probed_dispatch_columns, "instruction profile",
     "instruction profiles"},
    {sizeof(InstructionCount), instruction_count_columns, "instruction count",
     "instruction counts"},
}};

constexpr bool columns_cover_every_field() {
    for (const Schema& schema : schemas) {
        std::size_t covered = 0;
        for (const Column& column : schema.columns) covered += column.size;
        if (covered != schema.record_bytes) return false;
    }
    return true;
}
static_assert(columns_cover_every_field());

// The encoder finds the previous column's value right before the field's own.
constexpr bool paired_columns_are_neighbours() {
    for (const Schema& schema : schemas) {
        for (std::size_t index = 0; index < schema.columns.size(); ++index) {
            const Column& column = schema.columns[index];
            if (column.coding != Coding::previous_column) continue;
            const Column& base = schema.columns[index - 1];
            if (base.size != column.size || base.offset + base.size != column.offset) return false;
        }
    }
    return true;
}
static_assert(paired_columns_are_neighbours());

}  // namespace

const Schema& schema_of(EventKind kind) { return schemas.at(number(kind)); }

CopyOperation copy_direction(AgentId source, AgentId destination) {
    const bool to_host = destination == AgentId::host;
    if (source == AgentId::host) {
        return to_host ? CopyOperation::host_to_host : CopyOperation::host_to_device;
    }
    return to_host ? CopyOperation::device_to_host : CopyOperation::device_to_device;
}

}  // namespace warpwave::records
