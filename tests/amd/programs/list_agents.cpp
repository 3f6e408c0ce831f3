// Prints, as lines of JSON, the agents of the tool API and then the devices of ROCr and of HIP.
#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <rocprofiler-sdk/agent.h>

#include <cstring>
#include <iostream>
#include <span>

#include "programs/scenario.hpp"

namespace {

class Line {
  public:
    explicit Line(const char* kind) { std::cout << R"({"kind": ")" << kind << '"'; }
    ~Line() { std::cout << "}\n"; }

    const Line& operator()(const char* name, const char* text) const {
        std::cout << ", \"" << name << "\": \"" << text << '"';
        return *this;
    }
    const Line& operator()(const char* name, std::integral auto value) const {
        std::cout << ", \"" << name << "\": " << value;
        return *this;
    }
};

#define FIELD(name) (#name, of.name)
#define BITS(name) (#name, of.name.Value)
#define EXTENT(name) (#name "_x", of.name.x)(#name "_y", of.name.y)(#name "_z", of.name.z)

// clang-format off
void print_agent(const rocprofiler_agent_t& of) {
    uint64_t uuid[2];
    std::memcpy(uuid, of.uuid.bytes, sizeof uuid);
    const auto& visible = of.runtime_visibility;
    Line("agent")
        FIELD(node_id) FIELD(logical_node_id) FIELD(logical_node_type_id) FIELD(cpu_cores_count)
        FIELD(simd_count) FIELD(cpu_core_id_base) FIELD(simd_id_base) FIELD(max_waves_per_simd)
        FIELD(lds_size_in_kb) FIELD(gds_size_in_kb) FIELD(num_gws) FIELD(wave_front_size)
        FIELD(num_xcc) FIELD(cu_count) FIELD(array_count) FIELD(num_shader_banks)
        FIELD(simd_arrays_per_engine) FIELD(cu_per_simd_array) FIELD(simd_per_cu)
        FIELD(max_slots_scratch_cu) FIELD(gfx_target_version) FIELD(vendor_id) FIELD(device_id)
        FIELD(location_id) FIELD(domain) FIELD(drm_render_minor) FIELD(num_sdma_engines)
        FIELD(num_sdma_xgmi_engines) FIELD(num_sdma_queues_per_engine) FIELD(num_cp_queues)
        FIELD(max_engine_clk_ccompute) FIELD(max_engine_clk_fcompute) BITS(sdma_fw_version)
        BITS(fw_version) BITS(capability) FIELD(cu_per_engine) FIELD(max_waves_per_cu)
        FIELD(family_id) FIELD(workgroup_max_size) FIELD(grid_max_size) FIELD(local_mem_size)
        FIELD(hive_id) FIELD(gpu_id) EXTENT(workgroup_max_dim) EXTENT(grid_max_dim) FIELD(name)
        FIELD(vendor_name) FIELD(product_name) FIELD(model_name)
        ("agent_type", of.type == ROCPROFILER_AGENT_TYPE_CPU ? "CPU" : "GPU")
        ("uuid_low", uuid[0]) ("uuid_high", uuid[1]) ("hsa", visible.hsa) ("hip", visible.hip)
        ("rccl", visible.rccl) ("rocdecode", visible.rocdecode);
}

void print_lists(const rocprofiler_agent_t& agent) {
    for (const auto& of : std::span(agent.mem_banks, agent.mem_banks_count)) {
        Line("mem_bank")("agent", agent.node_id) FIELD(heap_type) BITS(flags) FIELD(width)
            FIELD(mem_clk_max) FIELD(size_in_bytes);
    }
    for (const auto& of : std::span(agent.caches, agent.caches_count)) {
        Line("cache")("agent", agent.node_id) FIELD(processor_id_low) FIELD(size) FIELD(level)
            FIELD(cache_line_size) FIELD(cache_lines_per_tag) FIELD(association) FIELD(latency)
            BITS(type);
    }
    for (const auto& of : std::span(agent.io_links, agent.io_links_count)) {
        Line("io_link")("agent", agent.node_id) FIELD(type) FIELD(version_major)
            FIELD(version_minor) FIELD(node_from) FIELD(node_to) FIELD(weight) FIELD(min_latency)
            FIELD(max_latency) FIELD(min_bandwidth) FIELD(max_bandwidth)
            FIELD(recommended_transfer_size) BITS(flags);
    }
}
// clang-format on

rocprofiler_status_t print_agents(rocprofiler_agent_version_t /*version*/, const void** agents,
                                  size_t count, void* /*data*/) {
    for (const void* agent : std::span(agents, count)) {
        print_agent(*static_cast<const rocprofiler_agent_t*>(agent));
        print_lists(*static_cast<const rocprofiler_agent_t*>(agent));
    }
    return ROCPROFILER_STATUS_SUCCESS;
}

hsa_status_t print_hsa_gpu(hsa_agent_t agent, void* /*data*/) {
    const auto number = [agent](int attribute) {
        uint32_t value = 0;
        CHECK(hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(attribute), &value));
        return value;
    };
    if (number(HSA_AGENT_INFO_DEVICE) != HSA_DEVICE_TYPE_GPU) return HSA_STATUS_SUCCESS;
    char name[64] = {};
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, name));
    const Line line("hsa");
    line("name", name);
    line("location_id", number(HSA_AMD_AGENT_INFO_BDFID));
    line("device_id", number(HSA_AMD_AGENT_INFO_CHIP_ID));
    line("cu_count", number(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT));
    line("max_waves_per_cu", number(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU));
    line("num_shader_banks", number(HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES));
    line("max_engine_clk_fcompute", number(HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY));
    line("wave_front_size", number(HSA_AGENT_INFO_WAVEFRONT_SIZE));
    line("workgroup_max_size", number(HSA_AGENT_INFO_WORKGROUP_MAX_SIZE));
    line("grid_max_size", number(HSA_AGENT_INFO_GRID_MAX_SIZE));
    return HSA_STATUS_SUCCESS;
}

// Each gets an allocation whose size in KiB is its PCI location, which ties records to devices.
void use_hip_devices() {
    int count = 0;
    if (hipGetDeviceCount(&count) != hipSuccess) return;
    for (int device = 0; device < count; ++device) {
        char address[32];
        CHECK(hipDeviceGetPCIBusId(address, sizeof address, device));
        const unsigned long location = std::strtoul(std::strchr(address, ':') + 1, nullptr, 16)
                                       << 8;
        Line("hip")("location_id", location);
        void* memory = nullptr;
        CHECK(hipSetDevice(device));
        CHECK(hipMalloc(&memory, location << 10));
        CHECK(hipFree(memory));
    }
}

}  // namespace

// With any argument, no runtime is started.
int main(int count, char** /*arguments*/) {
    CHECK(rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, print_agents,
                                             sizeof(rocprofiler_agent_t), nullptr));
    if (count > 1) return 0;
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(print_hsa_gpu, nullptr));
    use_hip_devices();
}
