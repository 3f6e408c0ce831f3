#include "drop_in/avail_text.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "base/process.hpp"
#include "export/listing.hpp"
#include "export/text.hpp"
#include "export/values.hpp"

namespace warpwave::drop_in {
namespace {

using exports::labelled;
using records::ListedAgent;

constexpr std::size_t wide = 30;
constexpr std::size_t narrow = 8;

std::string index_of(const ListedAgent& listed) {
    return std::to_string(records::device_index(listed.agent.id));
}

std::string heading(const ListedAgent& listed, std::size_t label_width) {
    return labelled("GPU", index_of(listed), label_width) +
           labelled("Name", listed.agent.name, label_width);
}

std::string config_field(std::string_view label, const auto& value) {
    return "   " + labelled(label, fmt::format("{}", value));
}

// Some of NVIDIA's can only be streamed.
bool is_for_pmc(const records::ListedCounter& each) { return each.is_counted; }

// A name that is too long for its column takes the next one too.
std::string counter_columns(const ListedAgent& listed) {
    constexpr std::size_t column_width = wide + 1;
    constexpr std::size_t line_width = 4 * column_width;
    std::string text = fmt::format("{:<{}}:\n\n", "PMC", wide);
    std::string line;
    for (const records::ListedCounter& each : listed.counters) {
        if (!is_for_pmc(each)) continue;
        const std::string name = exports::printable(each.counter.name);
        if (!line.empty() && line.size() + name.size() >= line_width) {
            text += exports::without_trailing_blanks(std::exchange(line, "")) + "\n";
        }
        line += name;
        line.resize((line.size() / column_width + 1) * column_width, ' ');
    }
    return text + exports::without_trailing_blanks(line) + "\n\n";
}

// Those with several parts look as Python prints a dict.
std::map<std::string, std::string> agent_values(const ListedAgent& listed) {
    const records::Agent& agent = listed.agent;
    const records::KfdNode node = agent.kfd.value_or(records::KfdNode{});
    const std::string node_id = std::to_string(node_of(agent.id));
    std::map<std::string, std::string> values{
        {"name", agent.name},
        {"vendor_name", agent.vendor},
        {"product_name", agent.product},
        {"model_name", node.model},
        {"node_id", node_id},
        {"logical_node_id", node_id},
        {"logical_node_type_id", index_of(listed)},
        {"runtime_visibility",
         fmt::format("{{'hsa': {0:d}, 'hip': {1:d}, 'rccl': {1:d}, 'rocdecode': {1:d}}}",
                     node.is_visible_to_hsa, node.is_visible_to_hip)}};
    for (const exports::AgentNumber& each : exports::agent_numbers(agent)) {
        values[each.key] = std::to_string(each.value);
    }
    for (const std::string key : {"workgroup_max_dim", "grid_max_dim"}) {
        values[key] = fmt::format("{{'x': {}, 'y': {}, 'z': {}}}", values.at(key + "_x"),
                                  values.at(key + "_y"), values.at(key + "_z"));
    }
    return values;
}

std::string agent_lines(const ListedAgent& listed) {
    constexpr std::string_view keys =
        "cpu_cores_count simd_count max_waves_per_simd runtime_visibility wave_front_size num_xcc "
        "cu_count array_count num_shader_banks simd_arrays_per_engine cu_per_simd_array "
        "simd_per_cu gfx_target_version max_waves_per_cu gpu_id workgroup_max_dim grid_max_dim "
        "name vendor_name product_name model_name node_id logical_node_id logical_node_type_id";
    const auto values = agent_values(listed);
    std::string text = "GPU:" + index_of(listed) + "\n";
    for (const std::string& key : split(keys, ' ')) text += labelled(key, values.at(key), wide);
    return text;
}

}  // namespace

std::string agent_fields(const ListedAgent& listed) { return agent_lines(listed) + "\n"; }

std::string agent_fields_and_counters(const ListedAgent& listed) {
    return agent_lines(listed) + counter_columns(listed);
}

std::string counter_names(const ListedAgent& listed) {
    return heading(listed, wide) + counter_columns(listed);
}

std::string counter_details(const ListedAgent& listed) {
    std::string text =
        fmt::format("GPU:{}\nName:{}\n", index_of(listed), exports::printable(listed.agent.name));
    for (const records::ListedCounter& each : listed.counters) {
        if (!is_for_pmc(each)) continue;
        text += exports::counter_fields(each.counter) + (each.counter.is_constant ? "\n\n" : "\n");
    }
    return text;
}

std::string sampling_agent(const ListedAgent& listed) {
    const bool can_sample = listed.inspection && !listed.inspection->samplings.empty();
    return can_sample ? heading(listed, narrow) : "";
}

std::string sampling_configs(const ListedAgent& listed) {
    std::string text = sampling_agent(listed);
    if (text.empty()) return text;
    text += "configs :\n";
    for (const records::ListedSampling& offer : listed.inspection->samplings) {
        text += config_field("Method", records::name_of(offer.method)) +
                config_field("Unit", records::name_of(offer.unit)) +
                config_field("Min_Interval", offer.min_interval) +
                config_field("Max_Interval", offer.max_interval) +
                config_field("Flags", offer.needs_power_of_two ? "interval pow2" : "none") + "\n";
    }
    return text;
}

std::string streaming_configs(const ListedAgent& listed) {
    if (listed.usual_sample_ns == 0) return "";
    return heading(listed, narrow) + "configs :\n" + config_field("Unit", "ns") +
           config_field("Min_Interval", listed.shortest_sample_ns) +
           config_field("Max_Interval", listed.longest_sample_ns) + "\n";
}

}  // namespace warpwave::drop_in
