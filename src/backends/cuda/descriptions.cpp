// Reads launches and copies from the arguments of the driver's functions, for tools and counting.
#include "backends/cuda/backend.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "base/pages.hpp"

namespace warpwave::cuda {
namespace {

using runtime::Place;
using Described = std::optional<runtime::Description>;

// CUlaunchConfig names its members as the launch functions do their parameters.
Described launch_of(CUfunction handle, const auto& shape, const CUpti_CallbackData& call) {
    const Function function = find_function(call.context, handle, call.symbolName);
    const bool is_per_thread = std::string_view(call.functionName).ends_with("_ptsz");
    std::uint32_t stream = 0;
    cupti.cuptiGetStreamIdEx(call.context, shape.hStream, is_per_thread ? 1 : 0, &stream);
    const records::KernelDispatch dispatch{
        .kernel = function.kernel,
        .agent = agent_of(call.context),
        .grid = {std::uint64_t{shape.gridDimX} * shape.blockDimX,
                 std::uint64_t{shape.gridDimY} * shape.blockDimY,
                 std::uint64_t{shape.gridDimZ} * shape.blockDimZ},
        .workgroup = {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
        .shared_bytes = function.shared_bytes + shape.sharedMemBytes,
        .private_bytes = function.private_bytes};
    return {{dispatch, function.symbol, decoder().queue_of_stream(stream)}};
}

Described launch(const auto& arguments, const CUpti_CallbackData& call) {
    return launch_of(arguments.f, arguments, call);
}

Described launch_configured(const auto& arguments, const CUpti_CallbackData& call) {
    if (arguments.config == nullptr) return std::nullopt;
    return launch_of(arguments.f, *arguments.config, call);
}

Place on_host(const void* address) { return {AgentId::host, address_of(address)}; }

// For an address that it does not know, the driver leaves both values alone or zero.
Place wherever(CUdeviceptr address) {
    unsigned type = 0;
    int ordinal = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void* values[] = {&type, &ordinal};
    WARPWAVE_DRIVER(cuPointerGetAttributes, 2U, names, values, address);
    return {type == CU_MEMORYTYPE_DEVICE ? decoder().agent_of(ordinal) : AgentId::host, address};
}

Described copy(Place source, Place destination, std::uint64_t size_bytes) {
    if (size_bytes == 0) return std::nullopt;
    return runtime::describe_copy(source, destination, size_bytes);
}

Described copy_anywhere(const auto& arguments, const CUpti_CallbackData& /*call*/) {
    return copy(wherever(arguments.src), wherever(arguments.dst), arguments.ByteCount);
}

Described copy_in(const auto& arguments, const CUpti_CallbackData& /*call*/) {
    return copy(on_host(arguments.srcHost), wherever(arguments.dstDevice), arguments.ByteCount);
}

Described copy_out(const auto& arguments, const CUpti_CallbackData& /*call*/) {
    return copy(wherever(arguments.srcDevice), on_host(arguments.dstHost), arguments.ByteCount);
}

Described copy_across(const auto& arguments, const CUpti_CallbackData& /*call*/) {
    return copy(wherever(arguments.srcDevice), wherever(arguments.dstDevice), arguments.ByteCount);
}

Described copy_region(const auto& arguments, const CUpti_CallbackData& call) {
    if (arguments.pCopy == nullptr) return std::nullopt;
    const auto& region = *arguments.pCopy;
    const auto place = [&](CUmemorytype type, const void* host, CUdeviceptr device, CUarray array) {
        if (type == CU_MEMORYTYPE_HOST) return on_host(host);
        if (type != CU_MEMORYTYPE_ARRAY) return wherever(device);
        return Place{agent_of(call.context), reinterpret_cast<std::uintptr_t>(array)};
    };
    std::uint64_t size_bytes = region.WidthInBytes * region.Height;
    if constexpr (requires { region.Depth; }) size_bytes *= region.Depth;
    return copy(place(region.srcMemoryType, region.srcHost, region.srcDevice, region.srcArray),
                place(region.dstMemoryType, region.dstHost, region.dstDevice, region.dstArray),
                size_bytes);
}

}  // namespace

Described describe_call(CUpti_CallbackId function, const CUpti_CallbackData& call) {
// Each function has a twin for per-thread default streams, with the same parameters.
#define READ(name, twin, read)                 \
    case CUPTI_DRIVER_TRACE_CBID_##name:       \
    case CUPTI_DRIVER_TRACE_CBID_##name##twin: \
        return read(*static_cast<const name##_params*>(call.functionParams), call)
    switch (function) {
        READ(cuLaunchKernel, _ptsz, launch);
        READ(cuLaunchCooperativeKernel, _ptsz, launch);
        READ(cuLaunchKernelEx, _ptsz, launch_configured);
        READ(cuMemcpy, _ptds, copy_anywhere);
        READ(cuMemcpyAsync, _ptsz, copy_anywhere);
        READ(cuMemcpyHtoD_v2, _ptds, copy_in);
        READ(cuMemcpyHtoDAsync_v2, _ptsz, copy_in);
        READ(cuMemcpyDtoH_v2, _ptds, copy_out);
        READ(cuMemcpyDtoHAsync_v2, _ptsz, copy_out);
        READ(cuMemcpyDtoD_v2, _ptds, copy_across);
        READ(cuMemcpyDtoDAsync_v2, _ptsz, copy_across);
        READ(cuMemcpyPeer, _ptds, copy_across);
        READ(cuMemcpyPeerAsync, _ptsz, copy_across);
        READ(cuMemcpy2D_v2, _ptds, copy_region);
        READ(cuMemcpy2DUnaligned_v2, _ptds, copy_region);
        READ(cuMemcpy2DAsync_v2, _ptsz, copy_region);
        READ(cuMemcpy3D_v2, _ptds, copy_region);
        READ(cuMemcpy3DAsync_v2, _ptsz, copy_region);
        READ(cuMemcpy3DPeer, _ptds, copy_region);
        READ(cuMemcpy3DPeerAsync, _ptsz, copy_region);
        default:
            return std::nullopt;
    }
}

}  // namespace warpwave::cuda
