#include "backends/opencl/devices.hpp"

#include <array>
#include <map>
#include <mutex>

#include "backends/opencl/cpu_source.hpp"
#include "backends/opencl/sampling.hpp"
#include "backends/opencl/simulator.hpp"
#include "base/immortal.hpp"
#include "runtime/definitions.hpp"

namespace warpwave::opencl {
namespace {

struct Devices {
    std::mutex mutex;
    std::map<cl_device_id, Device> by_handle;
};

template <typename Value>
Value property(cl_device_id device, cl_device_info name) {
    return query<Value>(next.clGetDeviceInfo, device, name);
}

std::string text_property(cl_device_id device, cl_device_info name) {
    return query_text(next.clGetDeviceInfo, device, name);
}

// AMD's extension leaves out the PCI domain, which is all that tells the GPUs of some machines
// apart. Their runtime has made agents of the driver's nodes by now, and those have it.
void find_amd_address(cl_device_id device, std::size_t position, records::Agent& agent) {
    struct Topology {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    };
    const auto pci = property<Topology>(device, CL_DEVICE_TOPOLOGY_AMD);
    agent.pci_location = pci.bus << 8 | pci.device << 3 | pci.function;
    for (const records::Agent& known : runtime::defined_agents()) {
        if (!known.kfd || known.pci_location != agent.pci_location) continue;
        agent.pci_domain = known.pci_domain;
        if (known.kfd->opencl_position == position) return;
    }
}

void describe_extensions(cl_device_id device, std::size_t position, records::Agent& agent) {
    const std::string extensions = text_property(device, CL_DEVICE_EXTENSIONS);
    const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
    if (has("cl_khr_device_uuid")) {
        const auto uuid = property<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
        agent.uuid.assign(uuid.begin(), uuid.end());
    }
    if (has("cl_khr_pci_bus_info")) {
        const auto pci = property<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
        agent.pci_domain = pci.pci_domain;
        agent.pci_location = pci.pci_bus << 8 | pci.pci_device << 3 | pci.pci_function;
    } else if (has("cl_amd_device_attribute_query")) {
        find_amd_address(device, position, agent);
    }
    if (has("cl_nv_device_attribute_query")) {
        const auto major = property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
        const auto minor = property<cl_uint>(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
        agent.name = "sm_" + std::to_string(major) + std::to_string(minor);
        agent.wave_size = property<cl_uint>(device, CL_DEVICE_WARP_SIZE_NV);
    }
}

// The position is that among the devices of its platform, from 1.
records::Agent describe(cl_device_id device, std::size_t position) {
    records::Agent agent{.type = records::AgentType::gpu};
    agent.name = agent.product = text_property(device, CL_DEVICE_NAME);
    agent.vendor = text_property(device, CL_DEVICE_VENDOR);
    agent.vendor_id = property<cl_uint>(device, CL_DEVICE_VENDOR_ID);
    agent.compute_units = property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    agent.clock_mhz = property<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    agent.shared_memory_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
    agent.global_memory_bytes = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
    agent.max_workgroup_size = property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    auto sizes =
        query_list<std::size_t>(next.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    sizes.resize(3);
    agent.max_workgroup = {sizes[0], sizes[1], sizes[2]};
    agent.wave_size = static_cast<std::uint32_t>(
        property<std::size_t>(device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    describe_extensions(device, position, agent);
    return agent;
}

std::vector<cl_device_id> platform_devices(cl_device_id member) {
    auto* platform = property<cl_platform_id>(member, CL_DEVICE_PLATFORM);
    cl_uint count = 0;
    next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> devices(count);
    if (next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != 0) {
        devices.clear();
    }
    // The list leaves out devices of the custom type.
    devices.push_back(member);
    return devices;
}

void define(Device& device, cl_device_id handle, std::size_t position) {
    device.agent = runtime::define_agent(describe(handle, position));
    device.is_simulated = is_oclgrind(handle);
    if (device.is_simulated) return add_simulator(device.agent);
    if ((property<cl_device_type>(handle, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0) return;
    device.cpu_source = new CpuSource(handle);
    counters::add_source(device.agent, *device.cpu_source);
    device.sampled_pool = add_sampling_source(device.agent, handle, *device.cpu_source);
}

}  // namespace

Device& device_of(cl_device_id handle) {
    while (auto* parent = property<cl_device_id>(handle, CL_DEVICE_PARENT_DEVICE)) handle = parent;

    auto& devices = immortal<Devices>();
    const std::lock_guard lock(devices.mutex);
    if (!devices.by_handle.contains(handle)) {
        for (std::size_t position = 0; cl_device_id device : platform_devices(handle)) {
            ++position;
            if (devices.by_handle.contains(device)) continue;
            define(devices.by_handle[device], device, position);
        }
    }
    return devices.by_handle.at(handle);
}

AgentId agent_of(cl_context context) {
    const auto devices =
        query_list<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES);
    return devices.empty() ? AgentId::none : device_of(devices.front()).agent;
}

}  // namespace warpwave::opencl
