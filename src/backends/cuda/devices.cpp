#include <dlfcn.h>

#include <atomic>

#include "backends/cuda/backend.hpp"
#include "backends/cuda/cupti.hpp"
#include "backends/cuda/driver.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"

namespace warpwave::cuda {
namespace {

records::Agent describe(CUdevice device) {
    const auto attribute = [device](CUdevice_attribute name) {
        int value = 0;
        WARPWAVE_DRIVER(cuDeviceGetAttribute, &value, name, device);
        return static_cast<std::uint32_t>(value);
    };
    char product[256] = {};
    CUuuid uuid{};
    std::size_t memory_bytes = 0;
    WARPWAVE_DRIVER(cuDeviceGetName, product, static_cast<int>(sizeof product - 1), device);
    WARPWAVE_DRIVER(cuDeviceGetUuid_v2, &uuid, device);
    WARPWAVE_DRIVER(cuDeviceTotalMem_v2, &memory_bytes, device);

    constexpr std::uint32_t nvidia_pci_vendor = 0x10de;
    const std::uint32_t warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    const std::uint32_t threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    const records::Extent<std::uint64_t> block{attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
    return {
        .type = records::AgentType::gpu,
        .name = "sm_" + std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
        .vendor = "NVIDIA Corporation",
        .product = product,
        .uuid = {uuid.bytes, sizeof uuid.bytes},
        .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .max_waves_per_unit = warp_size != 0 ? threads / warp_size : 0,
        .wave_size = warp_size,
        .clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
        .vendor_id = nvidia_pci_vendor,
        .pci_domain = attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
        .pci_location = attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) << 8 |
                        attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID) << 3,
        .shared_memory_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .global_memory_bytes = memory_bytes,
        .max_workgroup_size = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .max_workgroup = block,
        .max_grid = {block.x * attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                     block.y * attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                     block.z * attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
        // The clock is in kHz and the width in bits, and each cycle has two transfers.
        .memory_bytes_per_s = std::uint64_t{attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)} *
                              1000 * 2 * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8,
    };
}

}  // namespace

// The driver may not be in the global scope.
void* find_in_driver(const char* name) {
    void* const driver = dlopen(driver_library, RTLD_NOW | RTLD_NOLOAD);
    void* const function = driver != nullptr ? dlsym(driver, name) : nullptr;
    dlerror();
    return function;
}

// All at once, so that agents are numbered as the devices are.
bool add_devices() {
    static std::atomic<bool> has_devices{false};
    if (has_devices) return true;
    int count = 0;
    if (find_in_driver("cuInit") == nullptr || WARPWAVE_DRIVER(cuDeviceGetCount, &count) != 0)
        return false;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        CUdevice device = 0;
        if (WARPWAVE_DRIVER(cuDeviceGet, &device, ordinal) != CUDA_SUCCESS) continue;
        const AgentId agent = runtime::define_agent(describe(device));
        decoder().add_device(ordinal, agent);
        add_counter_source(agent, ordinal);
        add_inspector(agent, ordinal);
    }
    return has_devices = true;
}

void add_context(CUcontext context) {
    const OwnCalls own;
    add_devices();
    if (runtime::settings().traces(records::Api::cuda_runtime) &&
        !runtime::settings().cuda_getters) {
        runtime::notify(records::Notice::Level::note,
                        "trivial CUDA getters such as cudaGetDevice are left out; "
                        "--cuda-getter-trace includes them");
    }
    std::uint32_t stream = 0;
    if (cupti.cuptiGetStreamIdEx(context, nullptr, 0, &stream) == CUPTI_SUCCESS) {
        decoder().add_default_stream(stream);
    }
}

AgentId agent_of(CUcontext context) {
    add_devices();
    std::uint32_t device = 0;
    const bool is_known = cupti.cuptiGetDeviceId(context, &device) == CUPTI_SUCCESS;
    return is_known ? decoder().agent_of(device) : AgentId::none;
}

}  // namespace warpwave::cuda
