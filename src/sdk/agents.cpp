#include <rocprofiler-sdk/agent.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>

#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "sdk/entry.hpp"
#include "sdk/lasting_text.hpp"
#include "sdk/payloads.hpp"

namespace warpwave::sdk {
namespace {

struct Agents {
    struct Entry {
        rocprofiler_agent_v0_t agent;
        std::vector<rocprofiler_agent_mem_bank_t> memory_banks;
        std::vector<rocprofiler_agent_cache_t> caches;
        std::vector<rocprofiler_agent_io_link_t> links;
    };

    std::mutex mutex;
    std::deque<Entry> entries;  // which never move
};

// No runtime tells how a compute unit is divided, so each counts as one SIMD, which runs at least
// one wave.
void describe_device(const records::Agent& known, rocprofiler_agent_v0_t& agent) {
    agent.type = ROCPROFILER_AGENT_TYPE_GPU;
    agent.simd_count = known.compute_units;
    agent.simd_per_cu = 1;
    agent.max_waves_per_simd = agent.max_waves_per_cu = std::max(known.max_waves_per_unit, 1U);
    // Nor how the units are grouped, so they count as one group. Tools divide by these.
    agent.num_xcc = agent.num_shader_banks = agent.array_count = agent.simd_arrays_per_engine = 1;
    agent.cu_per_engine = agent.cu_per_simd_array = known.compute_units;
    agent.wave_front_size = known.wave_size;
    agent.lds_size_in_kb = to_32_bits(known.shared_memory_bytes / 1024);
    agent.local_mem_size = known.global_memory_bytes;
    agent.max_engine_clk_fcompute = known.clock_mhz;
    agent.workgroup_max_size = to_32_bits(known.max_workgroup_size);
    agent.workgroup_max_dim = to_dim3(known.max_workgroup);
    constexpr std::uint64_t no_limit = ~std::uint64_t{0};
    agent.grid_max_dim =
        to_dim3(known.max_grid.x != 0 ? known.max_grid
                                      : decltype(known.max_grid){no_limit, no_limit, no_limit});
    agent.grid_max_size = agent.grid_max_dim.x;
    agent.gpu_id = number(known.id);
    agent.logical_node_type_id = agent.logical_node_id - 1;
}

void take_numbers(const records::KfdNode& node, rocprofiler_agent_v0_t& agent) {
    const auto take = [&node]<typename Field>(const char* name, Field& field) {
        const auto found = node.numbers.find(name);
        if (found != node.numbers.end()) field = static_cast<Field>(found->second);
    };
    take("cpu_cores_count", agent.cpu_cores_count);
    take("simd_count", agent.simd_count);
    take("cpu_core_id_base", agent.cpu_core_id_base);
    take("simd_id_base", agent.simd_id_base);
    take("max_waves_per_simd", agent.max_waves_per_simd);
    take("gds_size_in_kb", agent.gds_size_in_kb);
    take("num_gws", agent.num_gws);
    take("num_xcc", agent.num_xcc);
    take("array_count", agent.array_count);
    take("num_shader_banks", agent.num_shader_banks);
    take("simd_arrays_per_engine", agent.simd_arrays_per_engine);
    take("cu_per_simd_array", agent.cu_per_simd_array);
    take("simd_per_cu", agent.simd_per_cu);
    take("max_slots_scratch_cu", agent.max_slots_scratch_cu);
    take("gfx_target_version", agent.gfx_target_version);
    take("device_id", agent.device_id);
    take("drm_render_minor", agent.drm_render_minor);
    take("num_sdma_engines", agent.num_sdma_engines);
    take("num_sdma_xgmi_engines", agent.num_sdma_xgmi_engines);
    take("num_sdma_queues_per_engine", agent.num_sdma_queues_per_engine);
    take("num_cp_queues", agent.num_cp_queues);
    take("max_engine_clk_ccompute", agent.max_engine_clk_ccompute);
    take("sdma_fw_version", agent.sdma_fw_version.Value);
    take("fw_version", agent.fw_version.Value);
    take("capability", agent.capability.Value);
    take("cu_per_engine", agent.cu_per_engine);
    take("family_id", agent.family_id);
    take("grid_max_size", agent.grid_max_size);
    take("hive_id", agent.hive_id);
    take("gpu_id", agent.gpu_id);
}

void take_driver_facts(const records::KfdNode& node, Agents::Entry& entry) {
    take_numbers(node, entry.agent);
    entry.agent.model_name = lasting_text(node.model);
    const bool hip = node.is_visible_to_hip;  // RCCL and rocDecode use HIP's devices
    entry.agent.runtime_visibility = {node.is_visible_to_hsa, hip, hip, hip};
    for (const records::MemoryBank& bank : node.memory_banks) {
        entry.memory_banks.push_back(
            {bank.heap_type, {bank.flags}, bank.width_bits, bank.clock_mhz, bank.size_bytes});
    }
    for (const records::Cache& cache : node.caches) {
        entry.caches.push_back({cache.first_processor,
                                cache.size_kib,
                                cache.level,
                                cache.line_bytes,
                                cache.lines_per_tag,
                                cache.ways,
                                cache.latency,
                                {cache.type}});
    }
    for (const records::Link& link : node.links) {
        entry.links.push_back({link.type,
                               link.version_major,
                               link.version_minor,
                               entry.agent.node_id,
                               node_of(link.to),
                               link.weight,
                               link.min_latency,
                               link.max_latency,
                               link.min_bandwidth,
                               link.max_bandwidth,
                               link.recommended_transfer_bytes,
                               {link.flags}});
    }
}

void describe_basics(const records::Agent& known, rocprofiler_agent_v0_t& agent) {
    agent.size = sizeof agent;
    agent.id = {number(known.id)};
    agent.node_id = node_of(known.id);
    agent.logical_node_id = static_cast<std::int32_t>(agent.node_id);
    agent.name = lasting_text(known.name);
    agent.vendor_name = lasting_text(known.vendor);
    agent.product_name = agent.model_name = lasting_text(known.product);
    agent.cu_count = known.compute_units;
    // OpenCL also has ids for vendors who are not on the PCI bus.
    agent.vendor_id = known.vendor_id <= 0xffff ? static_cast<std::uint16_t>(known.vendor_id) : 0;
    agent.domain = known.pci_domain;
    agent.location_id = known.pci_location;
    known.uuid.copy(reinterpret_cast<char*>(agent.uuid.bytes), sizeof agent.uuid.bytes);
    agent.runtime_visibility = {1, 1, 1, 1};
    if (known.id != AgentId::host) return describe_device(known, agent);
    agent.type = ROCPROFILER_AGENT_TYPE_CPU;
    agent.cpu_cores_count = known.compute_units;
}

void describe(const records::Agent& known, Agents::Entry& entry) {
    rocprofiler_agent_v0_t& agent = entry.agent;
    describe_basics(known, agent);
    if (known.kfd) {
        take_driver_facts(*known.kfd, entry);
    } else {
        entry.memory_banks.push_back({.size_in_bytes = known.global_memory_bytes});
    }
    agent.mem_banks = entry.memory_banks.data();
    agent.mem_banks_count = to_32_bits(entry.memory_banks.size());
    agent.caches = entry.caches.data();
    agent.caches_count = to_32_bits(entry.caches.size());
    agent.io_links = entry.links.data();
    agent.io_links_count = to_32_bits(entry.links.size());
}

std::vector<const void*> list_agents() {
    runtime::load_backends();
    for (runtime::Backend* backend : runtime::backends()) {
        runtime::guarded([backend] { backend->define_agents(); });
    }
    const std::vector<records::Agent> known = runtime::defined_agents();
    auto& [mutex, entries] = immortal<Agents>();
    const std::lock_guard lock(mutex);
    for (std::size_t index = entries.size(); index < known.size(); ++index) {
        describe(known[index], entries.emplace_back());
    }
    std::vector<const void*> list;
    list.reserve(entries.size());
    for (const Agents::Entry& each : entries) list.push_back(&each.agent);
    return list;
}

}  // namespace

extern "C" Status rocprofiler_query_available_agents(
    rocprofiler_agent_version_t version, rocprofiler_query_available_agents_cb_t callback,
    size_t agent_size, void* user_data) {
    return entry([&] {
        if (version != ROCPROFILER_AGENT_INFO_VERSION_0 || callback == nullptr) {
            return ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT;
        }
        if (agent_size > sizeof(rocprofiler_agent_v0_t)) {
            return ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_ABI;
        }
        std::vector<const void*> agents = list_agents();
        return callback(version, agents.data(), agents.size(), user_data);
    });
}

}  // namespace warpwave::sdk
