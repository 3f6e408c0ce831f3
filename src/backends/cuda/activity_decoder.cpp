#include "backends/cuda/activity_decoder.hpp"

#include <string_view>

#include "runtime/definitions.hpp"

// The structs used here are those of CUDA 12.0. Later versions have only added to their ends.
namespace warpwave::cuda {
namespace {

bool is_host_memory(unsigned kind) {
    return kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
}

bool reads_host(unsigned copy_kind) {
    return copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD ||
           copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOA ||
           copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
}

bool writes_host(unsigned copy_kind) {
    return copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ||
           copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_ATOH ||
           copy_kind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
}

std::uint64_t work_items(std::uint32_t blocks, std::uint32_t threads) {
    return std::uint64_t{blocks} * threads;
}

// The range profiler launches this after each range, in the name of the call in progress.
bool ends_a_range(const CUpti_ActivityKernel9& record) {
    return record.name != nullptr && std::string_view(record.name) == "WaitNs";
}

}  // namespace

bool has_ended(const CUpti_Activity& record, std::uint64_t now_ns) {
    const auto has_times = [now_ns](const auto& timed) {
        return timed.start != 0 && timed.start <= timed.end && timed.end <= now_ns;
    };
    switch (record.kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
            return has_times(reinterpret_cast<const CUpti_ActivityKernel9&>(record));
        case CUPTI_ACTIVITY_KIND_MEMCPY:
            return has_times(reinterpret_cast<const CUpti_ActivityMemcpy5&>(record));
        case CUPTI_ACTIVITY_KIND_MEMCPY2:
            return has_times(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record));
        case CUPTI_ACTIVITY_KIND_MEMSET:
            return has_times(reinterpret_cast<const CUpti_ActivityMemset4&>(record));
        default:
            return false;
    }
}

void ActivityDecoder::add_device(std::uint32_t device, AgentId agent) {
    const std::lock_guard lock(mutex_);
    agents_[device] = agent;
}

void ActivityDecoder::add_default_stream(std::uint32_t stream) {
    const std::lock_guard lock(mutex_);
    default_streams_.insert(stream);
}

void ActivityDecoder::add_own_stream(std::uint32_t stream) {
    const std::lock_guard lock(mutex_);
    own_streams_.insert(stream);
}

bool ActivityDecoder::is_own_stream(std::uint32_t stream) {
    const std::lock_guard lock(mutex_);
    return own_streams_.contains(stream);
}

AgentId ActivityDecoder::agent_of(std::uint32_t device) {
    const std::lock_guard lock(mutex_);
    const auto found = agents_.find(device);
    return found != agents_.end() ? found->second : AgentId::none;
}

QueueId ActivityDecoder::queue_of_stream(std::uint32_t stream) {
    const std::lock_guard lock(mutex_);
    QueueId& queue = stream_queues_[stream];
    if (queue == QueueId::none) queue = runtime::new_queue_id();
    return queue;
}

StreamId ActivityDecoder::stream_id(std::uint32_t stream) {
    const std::lock_guard lock(mutex_);
    return static_cast<StreamId>(default_streams_.contains(stream) ? 0 : stream);
}

template <typename Record>
records::DeviceWork ActivityDecoder::decode_work(const Record& record) {
    const std::uint32_t stream = record.streamId;
    const std::uint32_t context = record.contextId;
    const std::uint32_t channel = record.channelID;
    const bool has_times = record.start != 0 && record.end != 0;

    const std::lock_guard lock(mutex_);
    QueueId& queue = queues_[{context, channel}];
    if (queue == QueueId::none) queue = runtime::new_queue_id();
    return {.start_ns = record.start,
            .end_ns = record.end,
            .queue = queue,
            .stream = static_cast<StreamId>(default_streams_.contains(stream) ? 0 : stream),
            .timing = has_times ? records::Timing::measured : records::Timing::missing,
            .graph = record.graphId,
            // The upper half repeats the graph's id.
            .graph_node = static_cast<std::uint32_t>(record.graphNodeId)};
}

Activity ActivityDecoder::decode_kernel(const CUpti_ActivityKernel9& record) {
    const AgentId agent = agent_of(record.deviceId);
    const auto static_bytes = static_cast<std::uint32_t>(record.staticSharedMemory);
    const records::Extent<std::uint32_t> block{static_cast<std::uint32_t>(record.blockX),
                                               static_cast<std::uint32_t>(record.blockY),
                                               static_cast<std::uint32_t>(record.blockZ)};
    const char* const name = record.name != nullptr ? record.name : "";
    const records::KernelDispatch dispatch{
        .work = decode_work(record),
        .kernel = runtime::define_kernel({.agent = agent,
                                          .name = name,
                                          .static_shared_bytes = static_bytes,
                                          .registers = record.registersPerThread}),
        .agent = agent,
        .grid = {work_items(record.gridX, block.x), work_items(record.gridY, block.y),
                 work_items(record.gridZ, block.z)},
        .workgroup = block,
        .shared_bytes = static_bytes + record.dynamicSharedMemory,
        .private_bytes = record.localMemoryPerThread};
    return {record.correlationId, {dispatch}, name, record.streamId};
}

template <typename Record>
Activity ActivityDecoder::decode_copy(const Record& record, std::uint32_t source,
                                      std::uint32_t destination) {
    records::MemoryCopy copy{.work = decode_work(record), .size_bytes = record.bytes};
    copy.source = reads_host(record.copyKind) ? AgentId::host : agent_of(source);
    copy.destination = writes_host(record.copyKind) ? AgentId::host : agent_of(destination);
    copy.operation = records::copy_direction(copy.source, copy.destination);
    copy.pageable = record.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                    record.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    return {record.correlationId, {copy}};
}

Activity ActivityDecoder::decode_memset(const CUpti_ActivityMemset4& record) {
    const AgentId agent =
        is_host_memory(record.memoryKind) ? AgentId::host : agent_of(record.deviceId);
    const records::MemoryCopy fill{.work = decode_work(record),
                                   .size_bytes = record.bytes,
                                   .source = agent,
                                   .destination = agent,
                                   .operation = records::CopyOperation::memset};
    return {record.correlationId, {fill}};
}

std::optional<Activity> ActivityDecoder::decode(const CUpti_Activity& record) {
    switch (record.kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
            const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
            if (has_profiler_ && ends_a_range(kernel)) return std::nullopt;
            return decode_kernel(kernel);
        }
        case CUPTI_ACTIVITY_KIND_MEMCPY: {
            const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
            if (is_own_stream(copy.streamId)) return std::nullopt;
            return decode_copy(copy, copy.deviceId, copy.deviceId);
        }
        case CUPTI_ACTIVITY_KIND_MEMCPY2: {
            const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record);
            return decode_copy(copy, copy.srcDeviceId, copy.dstDeviceId);
        }
        case CUPTI_ACTIVITY_KIND_MEMSET:
            return decode_memset(reinterpret_cast<const CUpti_ActivityMemset4&>(record));
        default:
            return std::nullopt;
    }
}

}  // namespace warpwave::cuda
