// Reads allocations and frees from the arguments of the driver's functions.
#include <algorithm>

#include "backends/cuda/backend.hpp"
#include "base/pages.hpp"

namespace warpwave::cuda {
namespace {

using records::AllocationOperation;

// Its agent is none where that is the device of the current context.
using Change = runtime::Allocation::Change;

// These two are also read before the driver has checked the arguments.
template <typename Arguments>
Change allocate_on_device(const Arguments& call) {
    return {
        AllocationOperation::allocate, call.dptr != nullptr ? *call.dptr : 0, {}, call.bytesize};
}

template <typename Arguments>
Change allocate_on_host(const Arguments& call) {
    return {AllocationOperation::allocate, call.pp != nullptr ? address_of(*call.pp) : 0,
            AgentId::host, call.bytesize};
}

Change allocate_pitched(const cuMemAllocPitch_v2_params& call) {
    return {AllocationOperation::allocate, *call.dptr, {}, *call.pPitch * call.Height};
}

// Zero for the compressed and planar formats.
std::uint64_t channel_bytes(CUarray_format format) {
    switch (format) {
        case CU_AD_FORMAT_UNSIGNED_INT8:
        case CU_AD_FORMAT_SIGNED_INT8:
            return 1;
        case CU_AD_FORMAT_UNSIGNED_INT16:
        case CU_AD_FORMAT_SIGNED_INT16:
        case CU_AD_FORMAT_HALF:
            return 2;
        case CU_AD_FORMAT_UNSIGNED_INT32:
        case CU_AD_FORMAT_SIGNED_INT32:
        case CU_AD_FORMAT_FLOAT:
            return 4;
        default:
            return 0;
    }
}

template <typename Arguments>
Change allocate_array(const Arguments& call) {
    const auto& array = *call.pAllocateArray;
    std::uint64_t elements = array.Width * std::max<std::size_t>(array.Height, 1);
    if constexpr (requires { array.Depth; }) elements *= std::max<std::size_t>(array.Depth, 1);
    return {AllocationOperation::allocate,
            address_of(*call.pHandle),
            {},
            elements * array.NumChannels * channel_bytes(array.Format)};
}

Change allocate_physical(const cuMemCreate_params& call) {
    const CUmemLocation& location = call.prop->location;
    const bool on_device = location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    return {AllocationOperation::vmem_allocate, *call.handle,
            on_device ? decoder().agent_of(location.id) : AgentId::host, call.size};
}

template <typename Arguments>
Change free_on_device(const Arguments& call) {
    return {AllocationOperation::free, call.dptr};
}

Change free_on_host(const cuMemFreeHost_params& call) {
    return {AllocationOperation::free, address_of(call.p)};
}

Change free_array(const cuArrayDestroy_params& call) {
    return {AllocationOperation::free, address_of(call.hArray)};
}

Change free_physical(const cuMemRelease_params& call) {
    return {AllocationOperation::vmem_free, call.handle};
}

using ReadChange = Change (*)(const void* arguments);

ReadChange reader_for(CUpti_CallbackId function) {
#define READ(name, read)                                                \
    case CUPTI_DRIVER_TRACE_CBID_##name:                                \
        return [](const void* arguments) {                              \
            return read(*static_cast<const name##_params*>(arguments)); \
        }
    switch (function) {
        READ(cuMemAlloc_v2, allocate_on_device);
        READ(cuMemAllocManaged, allocate_on_device);
        READ(cuMemAllocAsync, allocate_on_device);
        READ(cuMemAllocAsync_ptsz, allocate_on_device);
        READ(cuMemAllocFromPoolAsync, allocate_on_device);
        READ(cuMemAllocFromPoolAsync_ptsz, allocate_on_device);
        READ(cuMemAllocPitch_v2, allocate_pitched);
        READ(cuMemAllocHost_v2, allocate_on_host);
        READ(cuMemHostAlloc, allocate_on_host);
        READ(cuArrayCreate_v2, allocate_array);
        READ(cuArray3DCreate_v2, allocate_array);
        READ(cuMemCreate, allocate_physical);
        READ(cuMemFree_v2, free_on_device);
        READ(cuMemFreeAsync, free_on_device);
        READ(cuMemFreeAsync_ptsz, free_on_device);
        READ(cuMemFreeHost, free_on_host);
        READ(cuArrayDestroy, free_array);
        READ(cuMemRelease, free_physical);
        default:
            return nullptr;
    }
}

// The others take their sizes from memory that a bad call may lack.
bool is_known_beforehand(CUpti_CallbackId function) {
    return function != CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2 &&
           function != CUPTI_DRIVER_TRACE_CBID_cuArrayCreate_v2 &&
           function != CUPTI_DRIVER_TRACE_CBID_cuArray3DCreate_v2 &&
           function != CUPTI_DRIVER_TRACE_CBID_cuMemCreate;
}

Change with_agent(Change change, const CUpti_CallbackData& call) {
    if (change.operation == AllocationOperation::allocate && change.agent == AgentId::none) {
        change.agent = agent_of(call.context);
    }
    return change;
}

}  // namespace

bool is_allocation_function(CUpti_CallbackId function) { return reader_for(function) != nullptr; }

std::optional<Change> read_allocation(CUpti_CallbackId function, const CUpti_CallbackData& call) {
    if (!is_allocation_function(function)) return std::nullopt;
    return reader_for(function)(call.functionParams);
}

void begin_allocation(std::optional<runtime::Allocation>& allocation, CUpti_CallbackId function,
                      const CUpti_CallbackData& call) {
    if (!is_known_beforehand(function)) return (void)allocation.emplace();
    Change change = reader_for(function)(call.functionParams);
    const bool allocates = change.operation == AllocationOperation::allocate;
    // cudaFree(0) is the customary way to start the runtime.
    if ((allocates ? change.size_bytes : change.address) == 0) return;
    if (allocates) change.address = 0;
    allocation.emplace([&] { return with_agent(change, call); });
}

void report_allocation(runtime::Allocation& allocation, CUpti_CallbackId function,
                       const CUpti_CallbackData& call) {
    if (!allocation.is_wanted()) return;
    allocation.report(with_agent(reader_for(function)(call.functionParams), call));
}

}  // namespace warpwave::cuda
