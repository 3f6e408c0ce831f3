#include <rocprofiler-sdk/agent.h>

#include "export/json/driver_words.hpp"
#include "export/json/objects.hpp"
#include "export/json/process.hpp"
#include "export/values.hpp"

namespace warpwave::exports::json {
namespace {

using records::Agent;
using records::KfdNode;

void write_word(Writer& out, std::string_view name, std::uint64_t word,
                std::span<const BitField> layout) {
    out.key(name).object([&] { out.bit_fields(word, layout); });
}

// Those of agent_info.csv, with the packed words unpacked and each three dimensions together.
void write_numbers(Writer& out, const Agent& agent) {
    const std::map<std::string_view, std::span<const BitField>> words{
        {"sdma_fw_version", sdma_version_bits},
        {"fw_version", version_bits},
        {"capability", capability_bits}};
    const std::vector<AgentNumber> numbers = agent_numbers(agent);
    for (auto each = numbers.begin(); each != numbers.end(); ++each) {
        const std::string_view key = each->key;
        if (words.contains(key)) {
            write_word(out, key, each->value, words.at(key));
        } else if (key.ends_with("_dim_x")) {
            out.field(key.substr(0, key.size() - 2),
                      records::Extent<std::uint64_t>{each[0].value, each[1].value, each[2].value});
            each += 2;
        } else {
            out.field(key, each->value);
        }
    }
}

void write_uuid(Writer& out, std::string uuid) {
    uuid.resize(sizeof(rocprofiler_uuid_t));
    out.key("uuid").object([&] {
        out.key("bytes").object([&] {
            for (std::size_t index = 0; index < uuid.size(); ++index) {
                out.field("value" + std::to_string(index), static_cast<std::uint8_t>(uuid[index]));
            }
        });
    });
}

void write_topology(Writer& out, AgentId agent, const KfdNode& node) {
    out.key("mem_banks").objects(node.memory_banks, [&](const records::MemoryBank& bank) {
        out.field("heap_type", bank.heap_type);
        write_word(out, "flags", bank.flags, bank_bits);
        out.field("width", bank.width_bits).field("mem_clk_max", bank.clock_mhz);
        out.field("size_in_bytes", bank.size_bytes);
    });
    out.key("caches").objects(node.caches, [&](const records::Cache& cache) {
        out.field("processor_id_low", cache.first_processor).field("size", cache.size_kib);
        out.field("level", cache.level).field("cache_line_size", cache.line_bytes);
        out.field("cache_lines_per_tag", cache.lines_per_tag).field("association", cache.ways);
        out.field("latency", cache.latency);
        write_word(out, "type", cache.type, cache_bits);
    });
    out.key("io_links").objects(node.links, [&](const records::Link& link) {
        out.field("type", link.type);
        out.field("version_major", link.version_major).field("version_minor", link.version_minor);
        out.field("node_from", node_of(agent)).field("node_to", node_of(link.to));
        out.field("weight", link.weight);
        out.field("min_latency", link.min_latency).field("max_latency", link.max_latency);
        out.field("min_bandwidth", link.min_bandwidth).field("max_bandwidth", link.max_bandwidth);
        out.field("recommended_transfer_size", link.recommended_transfer_bytes);
        write_word(out, "flags", link.flags, link_bits);
    });
}

void write_agent(Writer& out, const trace::Catalog& catalog, const Agent& agent) {
    const KfdNode node =
        agent.kfd.value_or(KfdNode{.memory_banks = {{.size_bytes = agent.global_memory_bytes}}});
    const std::int64_t index_in_type =
        analysis::Names(catalog, {.agents = analysis::AgentIndex::type_relative})
            .agent_index(agent.id);
    out.field("size", sizeof(rocprofiler_agent_v0_t)).handle("id", number(agent.id));
    out.field("type", number(agent.type));
    out.field("mem_banks_count", node.memory_banks.size());
    out.field("caches_count", node.caches.size()).field("io_links_count", node.links.size());
    write_numbers(out, agent);
    out.field("name", agent.name).field("vendor_name", agent.vendor);
    out.field("product_name", agent.product).field("model_name", node.model);
    out.field("node_id", node_of(agent.id)).field("logical_node_id", node_of(agent.id));
    out.field("logical_node_type_id", index_in_type);
    out.key("runtime_visibility").object([&] {
        out.field("hsa", int{node.is_visible_to_hsa});
        for (const char* user_of_hip : {"hip", "rccl", "rocdecode"}) {
            out.field(user_of_hip, int{node.is_visible_to_hip});
        }
    });
    write_uuid(out, agent.uuid);
    write_topology(out, agent.id, node);
    out.field("gpu_index", agent.type == records::AgentType::gpu ? index_in_type : -1);
}

}  // namespace

void write_agents(Writer& out, const trace::Catalog& catalog) {
    out.key("agents").objects(catalog.agents,
                              [&](const auto& entry) { write_agent(out, catalog, entry.second); });
}

std::string agent_text(const trace::Catalog& catalog, const Agent& agent) {
    return text_of([&](Writer& out) { out.object([&] { write_agent(out, catalog, agent); }); });
}

}  // namespace warpwave::exports::json
