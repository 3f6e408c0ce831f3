#include "backends/amd/sample_parser.hpp"

#include <rocprofiler-sdk/pc_sampling.h>

#include <algorithm>
#include <bit>

namespace warpwave::amd {
namespace {

using records::PcSample;
using HardwareId = rocprofiler_pc_sampling_hw_id_v0_t;

constexpr std::uint8_t bits(std::uint32_t word, unsigned first, unsigned count) {
    return static_cast<std::uint8_t>(word >> first & ((1U << count) - 1));
}

// The compiler cannot see that each value fits its bit field.
#pragma GCC diagnostic ignored "-Wconversion"

// The register HW_ID of AMD's ISA manuals.
HardwareId cdna_hardware_id(std::uint32_t word) {
    return {.wave_id = bits(word, 0, 4),
            .simd_id = bits(word, 4, 2),
            .pipe_id = bits(word, 6, 2),
            .cu_or_wgp_id = bits(word, 8, 4),
            .shader_array_id = bits(word, 12, 1),
            .shader_engine_id = bits(word, 13, 3),
            .workgroup_id = bits(word, 16, 4),
            .vm_id = bits(word, 20, 4),
            .queue_id = bits(word, 24, 3),
            .microengine_id = bits(word, 30, 2)};
}

// The trap handler's own blend of HW_ID1 and HW_ID2.
HardwareId rdna4_hardware_id(std::uint32_t word) {
    return {.wave_id = bits(word, 0, 5),
            .simd_id = bits(word, 14, 2),
            .pipe_id = bits(word, 20, 2),
            .cu_or_wgp_id = bits(word, 10, 4),
            .shader_array_id = bits(word, 16, 1),
            .shader_engine_id = bits(word, 18, 2),
            .workgroup_id = bits(word, 23, 5),
            .vm_id = bits(word, 28, 4),
            .queue_id = bits(word, 5, 4),
            .microengine_id = bits(word, 17, 1)};
}

// These two follow SQ_INST_TYPE and SQ_NO_INST_ISSUE of the driver's soc24_enum.h.
#define TYPE(name) ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_##name
constexpr std::array<std::uint8_t, 16> rdna4_instruction_types{
    TYPE(VALU),         TYPE(SCALAR),     TYPE(TEX),
    TYPE(LDS),          TYPE(LDS_DIRECT), TYPE(EXPORT),
    TYPE(MESSAGE),      TYPE(BARRIER),    TYPE(BRANCH_NOT_TAKEN),
    TYPE(BRANCH_TAKEN), TYPE(JUMP),       TYPE(OTHER),
    TYPE(NO_INST),      TYPE(DUAL_VALU),  TYPE(FLAT),
    TYPE(MATRIX)};
#undef TYPE

#define REASON(name) ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_##name
constexpr std::array<std::uint8_t, 8> rdna4_stall_reasons{REASON(NO_INSTRUCTION_AVAILABLE),
                                                          REASON(ALU_DEPENDENCY),
                                                          REASON(WAITCNT),
                                                          REASON(ARBITER_NOT_WIN),
                                                          REASON(SLEEP_WAIT),
                                                          REASON(BARRIER_WAIT),
                                                          REASON(OTHER_WAIT),
                                                          REASON(INTERNAL_INSTRUCTION)};
#undef REASON

// As the driver's gc_12_0_0_sh_mask.h has the three registers.
void read_rdna4_snapshot(const RawSample& raw, PcSample& sample) {
    const auto [wave, arbiter, memory] = raw.snapshot;
    sample.is_invalid = bits(wave, 0, 1) ^ 1;
    if (sample.is_invalid != 0) return;
    sample.is_issued = bits(wave, 1, 1);
    sample.instruction_type = rdna4_instruction_types[bits(wave, 2, 4)];
    sample.wave_count = bits(arbiter, 0, 6);
    const auto issued = [word = arbiter](unsigned pipeline) { return bits(word, 6 + pipeline, 1); };
    const auto stalled = [word = arbiter](unsigned pipeline) {
        return bits(word, 14 + pipeline, 1);
    };
    sample.snapshot = std::bit_cast<std::uint32_t>(rocprofiler_pc_sampling_snapshot_v0_t{
        .reason_not_issued = sample.is_issued != 0 ? 0U : rdna4_stall_reasons[bits(wave, 6, 3)],
        .arb_state_issue_valu = issued(6),
        .arb_state_issue_lds = issued(3),
        .arb_state_issue_lds_direct = issued(2),
        .arb_state_issue_scalar = issued(5),
        .arb_state_issue_vmem_tex = issued(4),
        .arb_state_issue_exp = issued(1),
        .arb_state_issue_brmsg = issued(0),
        .arb_state_stall_valu = stalled(6),
        .arb_state_stall_lds = stalled(3),
        .arb_state_stall_lds_direct = stalled(2),
        .arb_state_stall_scalar = stalled(5),
        .arb_state_stall_vmem_tex = stalled(4),
        .arb_state_stall_exp = stalled(1),
        .arb_state_stall_brmsg = stalled(0)});
    sample.has_memory_counters = 1;
    sample.memory_counters = memory;  // the tool API has the register's own layout
}

}  // namespace

std::optional<SampleLayout> sample_layout_of(std::uint64_t target_version) {
    constexpr std::uint64_t gfx90a = 9'00'10;
    const std::uint64_t series = target_version / 100;
    if (target_version == gfx90a || series == 9'04 || series == 9'05) return SampleLayout::cdna;
    if (series == 12'00) return SampleLayout::rdna4;
    return std::nullopt;
}

// ROCr 6.3's trap handler puts the chiplet at bit 8, and some later ones at bit 6.
std::vector<PcSample> SampleParser::parse(std::span<const RawSample> samples) {
    const auto has_low_chiplet = [](const auto& raw) { return bits(raw.wave_and_chiplet, 6, 2); };
    if (std::ranges::any_of(samples, has_low_chiplet)) chiplet_bit_ = 6;
    std::vector<PcSample> parsed;
    parsed.reserve(samples.size());
    for (const RawSample& raw : samples) parsed.push_back(parse(raw));
    return parsed;
}

PcSample SampleParser::parse(const RawSample& raw) const {
    constexpr std::uint64_t address_mask = (std::uint64_t{1} << 48) - 1;
    HardwareId hardware = layout_ == SampleLayout::cdna ? cdna_hardware_id(raw.hardware_id)
                                                        : rdna4_hardware_id(raw.hardware_id);
    hardware.chiplet = bits(raw.wave_and_chiplet, chiplet_bit_, 3);
    PcSample sample{.offset = raw.pc & address_mask,
                    .exec_mask = raw.exec_mask,
                    .hardware_id = std::bit_cast<std::uint64_t>(hardware),
                    .workgroup = {raw.workgroup[0], raw.workgroup[1], raw.workgroup[2]},
                    .wave_in_group = bits(raw.wave_and_chiplet, 0, 6)};
    if (method_ == records::SamplingMethod::stochastic && layout_ == SampleLayout::rdna4) {
        read_rdna4_snapshot(raw, sample);
    }
    return sample;
}

}  // namespace warpwave::amd
