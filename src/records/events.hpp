#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/ids.hpp"
#include "records/families.hpp"

// Events are the records of things that happened. They have a fixed size and carry ids, never
// names. Enumerator values are stored in traces: append, and never renumber.
namespace warpwave::records {

enum class EventKind : std::uint8_t {
    api_call,
    kernel_dispatch,
    memory_copy,
    memory_allocation,
    marker,
    scratch_memory,
    counted_dispatch,
    counter_sample,
    counter_value,
    pc_sample,
    probed_dispatch,
    instruction_count,
};
constexpr std::size_t event_kind_count = 12;

// A number for each kind.
using Counts = std::array<std::uint64_t, event_kind_count>;

struct ApiCall {
    static constexpr EventKind kind = EventKind::api_call;

    // Inside the profiled program these two hold ticks, which the collector converts.
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    CorrelationId correlation{};
    CorrelationId ancestor{};  // the enclosing traced call
    ThreadId thread{};
    Api api{};
    std::uint16_t operation = 0;
};

// A range that the program has named, or a mark, which ends as it starts.
struct Marker {
    static constexpr EventKind kind = EventKind::marker;

    ApiCall call;
    TextId text{};
    std::uint32_t reserved = 0;
};

// What the times of a piece of device work mean.
enum class Timing : std::uint32_t {
    measured,  // the device's own start and end
    batch,     // somewhere in this interval: the device timed only the whole command buffer
    missing,   // the device gave no times; both hold the time of submission
    failed,    // the work ended in an error; both hold the time of submission
};

// What kernels and copies have in common.
struct DeviceWork {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    CorrelationId correlation{};
    ThreadId thread{};
    QueueId queue{};
    StreamId stream{};
    Timing timing{};
    std::uint32_t graph = 0;  // the CUDA graph or OpenCL command buffer, or 0
    std::uint32_t graph_node = 0;
};

template <typename Number>
struct Extent {
    Number x = 0;
    Number y = 0;
    Number z = 0;
};

struct KernelDispatch {
    static constexpr EventKind kind = EventKind::kernel_dispatch;

    DeviceWork work;
    DispatchId dispatch{};
    KernelId kernel{};
    AgentId agent{};
    Extent<std::uint64_t> grid;       // in work-items
    Extent<std::uint32_t> workgroup;  // zero where the program left the choice to the runtime
    std::uint32_t shared_bytes = 0;   // per work-group, static and dynamic
    std::uint64_t private_bytes = 0;  // per work-item
    TextId label{};                   // the range that it is named after, with --kernel-rename
    StackId stack{};                  // of its launch, with --backtrace
};

enum class CopyOperation : std::uint32_t {
    none,
    host_to_host,
    host_to_device,
    device_to_host,
    device_to_device,
    memset,
};

struct MemoryCopy {
    static constexpr EventKind kind = EventKind::memory_copy;

    DeviceWork work;
    std::uint64_t size_bytes = 0;
    AgentId source{};
    AgentId destination{};
    CopyOperation operation{};
    std::uint32_t pageable = 0;  // 1 if the runtime reports the host memory as not pinned
};

// The direction of a copy between two agents.
CopyOperation copy_direction(AgentId source, AgentId destination);

enum class AllocationOperation : std::uint32_t { none, allocate, vmem_allocate, free, vmem_free };

struct MemoryAllocation {
    static constexpr EventKind kind = EventKind::memory_allocation;

    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    CorrelationId correlation{};
    std::uint64_t address = 0;     // or the handle, for memory that has no address
    std::uint64_t size_bytes = 0;  // 0 for a free
    ThreadId thread{};
    AgentId agent{};  // none for a free
    AllocationOperation operation{};
    std::uint32_t reserved = 0;
};

enum class ScratchOperation : std::uint32_t { none, allocate, free, async_reclaim };

// The runtime changes the memory that backs the private variables of a queue's kernels.
struct ScratchMemory {
    static constexpr EventKind kind = EventKind::scratch_memory;

    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    CorrelationId correlation{};
    std::uint64_t size_bytes = 0;  // of an allocation
    ThreadId thread{};
    AgentId agent{};
    QueueId queue{};
    ScratchOperation operation{};
    std::uint32_t flags = 0;  // rocprofiler_scratch_alloc_flag_t
    std::uint32_t reserved = 0;
};

// One run of a kernel for which counters were read or sampled.
struct CountedDispatch {
    static constexpr EventKind kind = EventKind::counted_dispatch;

    KernelDispatch launch;  // with the times of this run
    ReadingId reading{};
    std::uint64_t iteration = 0;    // from 1, among the launches of its name on its agent
    std::uint32_t pass = 0;         // from 0, among the results that have this dispatch id
    std::uint32_t value_count = 0;  // 0 if it was sampled
};

// One interval of the counters that were streamed during a kernel.
struct CounterSample {
    static constexpr EventKind kind = EventKind::counter_sample;

    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    ReadingId reading{};
    DispatchId dispatch{};
    KernelId kernel{};
    AgentId agent{};
    std::uint32_t value_count = 0;
    std::uint32_t follows_loss = 0;  // 1 if samples before it are missing
};

// One instance of one counter. It comes after the dispatch or sample that has its reading.
struct CounterValue {
    static constexpr EventKind kind = EventKind::counter_value;

    ReadingId reading{};
    CounterId counter{};
    std::uint32_t instance = 0;  // the last dimension runs fastest
    double value = 0;
};

// Where a wave was, `count` times. What the device does not report is zero. The packed fields are
// laid out as those of the tool API's records, and the enumerations are numbered as theirs.
struct PcSample {
    static constexpr EventKind kind = EventKind::pc_sample;

    std::uint64_t time_ns = 0;
    DispatchId dispatch{};
    CorrelationId correlation{};
    CodeObjectId object{};
    std::uint64_t offset = 0;  // an address, if the object is none
    std::uint64_t exec_mask = 0;
    std::uint64_t hardware_id = 0;  // packed
    Extent<std::uint32_t> workgroup;
    AgentId agent{};
    std::uint32_t count = 1;
    TextId stall{};  // the vendor's name for the reason, if it is finer than the snapshot's
    std::uint32_t snapshot = 0;         // packed; the lowest four bits say why it was not issued
    std::uint32_t memory_counters = 0;  // packed
    std::uint16_t wave_count = 0;
    std::uint8_t wave_in_group = 0;
    std::uint8_t instruction_type = 0;
    std::uint8_t is_issued = 0;
    std::uint8_t has_memory_counters = 0;
    std::uint8_t is_invalid = 0;  // the device says that it cannot be used
    std::uint8_t reserved = 0;
};

// One run of a kernel whose instructions were traced or counted.
struct ProbedDispatch {
    static constexpr EventKind kind = EventKind::probed_dispatch;

    KernelDispatch launch;
    std::uint64_t trace_bytes = 0;  // of the attachment that has its dispatch id
    std::uint32_t count_rows = 0;   // how many instruction counts bear that id
    std::uint32_t is_cut_off = 0;   // 1 if the trace filled its buffer
};

// How often one instruction ran in one dispatch.
struct InstructionCount {
    static constexpr EventKind kind = EventKind::instruction_count;

    DispatchId dispatch{};
    CodeObjectId object{};
    std::uint64_t offset = 0;
    std::uint64_t executions = 0;         // by waves
    std::uint64_t thread_executions = 0;  // by work-items
    KernelId kernel{};
    AgentId agent{};
};

// How a field is stored: mostly, what as a difference from.
enum class Coding : std::uint8_t {
    nothing,
    previous_record,
    previous_column,
    same_in_all,
    even_steps,
    reversed_bytes,  // for a double, whose low bytes are zero if it is a whole number
};

struct Column {
    std::size_t offset;
    std::size_t size;
    Coding coding;
};

// The fields of an event kind, in the order in which traces store them.
struct Schema {
    std::size_t record_bytes;
    std::span<const Column> columns;
    std::string_view singular;  // for messages
    std::string_view plural;
};

const Schema& schema_of(EventKind kind);

}  // namespace warpwave::records
