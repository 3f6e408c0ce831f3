#include "backends/amd/node_description.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>

#include "base/file.hpp"
#include "base/process.hpp"

namespace warpwave::amd {
namespace {

// The driver has no property for these, which are the same on every GPU.
constexpr std::uint64_t max_workgroup_size = 1024;
constexpr std::uint64_t max_grid_size = 0xffff'ffff;
constexpr records::Extent<std::uint64_t> max_grid{0x7fff'ffff, 0xffff, 0xffff};

// Those that are passed on as they are, and have no field in an Agent.
constexpr const char* plain_properties =
    "cpu_cores_count simd_count cpu_core_id_base simd_id_base max_waves_per_simd gds_size_in_kb "
    "num_gws array_count simd_arrays_per_engine cu_per_simd_array simd_per_cu "
    "max_slots_scratch_cu gfx_target_version device_id drm_render_minor num_sdma_engines "
    "num_sdma_xgmi_engines num_sdma_queues_per_engine num_cp_queues max_engine_clk_ccompute "
    "capability hive_id";

std::uint32_t ratio(std::uint32_t whole, std::uint32_t part) {
    return part == 0 ? 0 : whole / part;
}

// 90010 is gfx90a.
std::string architecture(std::uint32_t version) {
    char name[32];
    std::snprintf(name, sizeof name, "gfx%u%x%x", version / 10000, version / 100 % 100,
                  version % 100);
    return name;
}

// The AMDGPU_FAMILY_* constant, for which the runtimes ask the device itself.
std::uint32_t family_of(const std::string& architecture) {
    constexpr std::pair<std::string_view, std::uint32_t> families[] = {
        {"gfx700", 125}, {"gfx7", 120},    {"gfx801", 135},  {"gfx8", 130},    {"gfx902", 142},
        {"gfx90c", 142}, {"gfx9", 141},    {"gfx1033", 144}, {"gfx1035", 146}, {"gfx1036", 149},
        {"gfx10", 143},  {"gfx1103", 148}, {"gfx110", 145},  {"gfx115", 150},  {"gfx120", 152}};
    for (const auto& [start, family] : families) {
        if (architecture.starts_with(start)) return family;
    }
    return 0;
}

// libdrm lists a name for each PCI device and revision. Where the revision is not listed, a name
// that all revisions share will do.
std::string listed_product(const Properties& gpu) {
    const std::string device = "/sys/class/drm/renderD" + std::to_string(gpu["drm_render_minor"]);
    const auto revision = read_small_file(device + "/device/revision");
    auto list = read_small_file("/opt/amdgpu/share/libdrm/amdgpu.ids");
    if (!list) list = read_small_file("/usr/share/libdrm/amdgpu.ids");
    const auto from_hex = [](const std::string& text) {
        return std::strtoul(text.c_str(), nullptr, 16);
    };
    std::set<std::string> names;
    for (const std::string& line : split(list.value_or(""), '\n')) {
        const std::vector<std::string> cells = split(line, '\t');
        if (cells.size() != 3 || from_hex(cells[0]) != gpu["device_id"]) continue;
        if (revision && from_hex(cells[1]) == from_hex(*revision)) return cells[2];
        names.insert(cells[2]);
    }
    return names.size() == 1 ? *names.begin() : "";
}

void add_memories(const NodeFiles& node, records::KfdNode& facts) {
    for (const Properties& bank : node.memory_banks) {
        facts.memory_banks.push_back({.heap_type = bank["heap_type"],
                                      .flags = bank["flags"],
                                      .width_bits = bank["width"],
                                      .clock_mhz = bank["mem_clk_max"],
                                      .size_bytes = bank.wide("size_in_bytes")});
    }
    for (const Properties& cache : node.caches) {
        facts.caches.push_back({.first_processor = cache.wide("processor_id_low"),
                                .size_kib = cache.wide("size"),
                                .level = cache["level"],
                                .line_bytes = cache["cache_line_size"],
                                .lines_per_tag = cache["cache_lines_per_tag"],
                                .ways = cache["association"],
                                .latency = cache["latency"],
                                .type = cache["type"]});
    }
}

records::KfdNode gpu_facts(const NodeFiles& node, const records::Agent& agent) {
    const Properties& gpu = node.properties;
    constexpr std::uint32_t microcode_bits = 0x3ff;
    const std::uint32_t engines = ratio(gpu["array_count"], gpu["simd_arrays_per_engine"]);
    records::KfdNode facts{.model = node.name};
    facts.numbers = {{"gpu_id", node.gpu_id},
                     {"num_xcc", std::max(gpu["num_xcc"], 1U)},
                     {"num_shader_banks", engines},
                     {"cu_per_engine", ratio(agent.compute_units, engines)},
                     {"fw_version", gpu["fw_version"] & microcode_bits},
                     {"sdma_fw_version", gpu["sdma_fw_version"] & microcode_bits},
                     {"family_id", family_of(agent.name)},
                     {"grid_max_size", max_grid_size}};
    for (const std::string& name : split(plain_properties, ' ')) {
        facts.numbers[name] = gpu.wide(name);
    }
    add_memories(node, facts);
    return facts;
}

}  // namespace

records::Agent describe_gpu(const NodeFiles& node) {
    const Properties& gpu = node.properties;
    const std::uint32_t version = gpu["gfx_target_version"];  // since Linux 5.15
    records::Agent agent{
        .type = records::AgentType::gpu,
        .name = version != 0 ? architecture(version) : node.name,
        .vendor = "AMD",
        .product = listed_product(gpu),
        .uuid = std::string(16, '\0'),
        .compute_units = ratio(gpu["simd_count"], gpu["simd_per_cu"]),
        .max_waves_per_unit = gpu["max_waves_per_simd"] * gpu["simd_per_cu"],
        .wave_size = gpu["wave_front_size"],
        .clock_mhz = gpu["max_engine_clk_fcompute"],
        .vendor_id = gpu["vendor_id"],
        .pci_domain = gpu["domain"],
        .pci_location = gpu["location_id"],
        .shared_memory_bytes = gpu.wide("lds_size_in_kb") * 1024,
        .max_workgroup_size = max_workgroup_size,
        .max_workgroup = {max_workgroup_size, max_workgroup_size, max_workgroup_size},
        .max_grid = max_grid};
    // For newer chips the driver's name only says how it recognized them.
    if (agent.product.empty()) agent.product = node.name != "ip discovery" ? node.name : agent.name;
    const std::uint64_t unique_id = gpu.wide("unique_id");
    std::memcpy(agent.uuid.data(), &unique_id, sizeof unique_id);
    // The driver leaves local_mem_size at 0.
    for (const Properties& bank : node.memory_banks) {
        agent.global_memory_bytes += bank.wide("size_in_bytes");
    }
    agent.kfd = gpu_facts(node, agent);
    return agent;
}

void add_cpu(const NodeFiles& node, records::KfdNode& host) {
    host.numbers["max_engine_clk_ccompute"] = node.properties["max_engine_clk_ccompute"];
    add_memories(node, host);
}

records::Link describe_link(const Properties& link, AgentId to) {
    return {.to = to,
            .type = link["type"],
            .version_major = link["version_major"],
            .version_minor = link["version_minor"],
            .weight = link["weight"],
            .min_latency = link["min_latency"],
            .max_latency = link["max_latency"],
            .min_bandwidth = link["min_bandwidth"],
            .max_bandwidth = link["max_bandwidth"],
            .recommended_transfer_bytes = link["recommended_transfer_size"],
            .flags = link["flags"]};
}

}  // namespace warpwave::amd
