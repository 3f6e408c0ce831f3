#include "analysis/sample_names.hpp"
#include "export/json/process.hpp"
#include "export/labels.hpp"

namespace warpwave::exports::json {
namespace {

using records::PcSample;

// rocprofv3 has the blank after workgroup_id, so readers expect it.
constexpr BitField hardware_id_bits[] = {
    {"chiplet", 6},      {"wave_id", 7},      {"simd_id", 2},          {"pipe_id", 4},
    {"cu_or_wgp_id", 4}, {"shader_array_id"}, {"shader_engine_id", 5}, {"workgroup_id ", 7},
    {"vm_id", 6},        {"queue_id", 4},     {"microengine_id", 2}};

constexpr BitField snapshot_bits[] = {
    {"", 5},  // has the stall reason
    {"arb_state_issue_valu"},
    {"arb_state_issue_matrix"},
    {"arb_state_issue_lds"},
    {"arb_state_issue_lds_direct"},
    {"arb_state_issue_scalar"},
    {"arb_state_issue_vmem_tex"},
    {"arb_state_issue_flat"},
    {"arb_state_issue_exp"},
    {"arb_state_issue_misc"},
    {"arb_state_issue_brmsg"},
    {""},
    {"arb_state_stall_valu"},
    {"arb_state_stall_matrix"},
    {"arb_state_stall_lds"},
    {"arb_state_stall_lds_direct"},
    {"arb_state_stall_scalar"},
    {"arb_state_stall_vmem_tex"},
    {"arb_state_stall_flat"},
    {"arb_state_stall_exp"},
    {"arb_state_stall_misc"},
    {"arb_state_stall_brmsg"},
    {""},
    {"dual_issue_valu"},
};

bool is_sampled_stochastically(const trace::Catalog& catalog, AgentId agent) {
    const auto plan = catalog.samplings.find(agent);
    return plan != catalog.samplings.end() &&
           plan->second.method == records::SamplingMethod::stochastic;
}

void write_wave(Writer& out, const Process& process, const PcSample& sample) {
    out.key("hw_id").object([&] { out.bit_fields(sample.hardware_id, hardware_id_bits); });
    out.key("pc").object([&] {
        out.field("code_object_id", process.object_indices.of(sample.object));
        out.field("code_object_offset", sample.offset);
    });
    out.field("exec_mask", sample.exec_mask).field("timestamp", sample.time_ns);
    out.field("dispatch_id", number(sample.dispatch));
    out.key("corr_id").object(
        [&] { out.field("internal", number(sample.correlation)).field("external", 0); });
    out.field("wrkgrp_id", sample.workgroup).field("wave_in_grp", sample.wave_in_group);
}

void write_issue(Writer& out, const PcSample& sample) {
    out.key("flags").object([&] { out.field("has_mem_cnt", sample.has_memory_counters); });
    out.field("wave_issued", sample.is_issued);
    out.field("inst_type", sampling_enumerator(
                               "TYPE_", analysis::instruction_type_name(sample.instruction_type)));
    out.field("wave_cnt", sample.wave_count);
    out.key("snapshot").object([&] {
        const auto reason = analysis::stall_reason_name(analysis::stall_reason_of(sample));
        out.field("stall_reason", sampling_enumerator("NOT_ISSUED_REASON_", reason));
        out.bit_fields(sample.snapshot, snapshot_bits);
    });
}

void write_list(Writer& out, const Process& process, bool is_stochastic) {
    const auto& instructions = process.inventory.instructions;
    const auto write_sample = [&](const PcSample& sample) {
        out.key("record").object([&] {
            write_wave(out, process, sample);
            if (is_stochastic) write_issue(out, sample);
        });
        const auto known = instructions.find({sample.object, sample.offset});
        out.field("inst_index", known != instructions.end() ? known->second : -1);
    };
    out.key(is_stochastic ? "pc_sample_stochastic" : "pc_sample_host_trap").list([&] {
        if (process.source.count_of(records::EventKind::pc_sample) == 0) return;
        process.source.for_each_event([&](const PcSample& sample) {
            if (sample.is_invalid != 0) return;
            if (is_sampled_stochastically(process.catalog, sample.agent) != is_stochastic) return;
            for (std::uint32_t copy = 0; copy < sample.count; ++copy) {
                out.object([&] { write_sample(sample); });
            }
        });
    });
}

}  // namespace

void write_instructions(Writer& out, const Process& process) {
    const auto write_each = [&](std::string_view name, const auto& text_for) {
        out.key(name).list([&] {
            for (const auto& [place, index] : process.inventory.instructions) {
                out.value(text_for(process.catalog.instructions.at(place.first, place.second)));
            }
        });
    };
    write_each("pc_sample_instructions", [](const auto& facts) { return facts.text; });
    write_each("pc_sample_comments", [](const auto& facts) {
        return facts.line == 0 ? "" : std::string(facts.file) + ":" + std::to_string(facts.line);
    });
}

void write_samples(Writer& out, const Process& process) {
    write_list(out, process, false);
    write_list(out, process, true);
}

}  // namespace warpwave::exports::json
