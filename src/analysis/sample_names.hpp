#pragma once

#include <array>
#include <string_view>

#include "records/events.hpp"

// The ends of the names of the tool API's enumerators. Values without a name give "NONE".
namespace warpwave::analysis {

constexpr unsigned stall_reason_of(const records::PcSample& sample) {
    return sample.snapshot & 0xf;
}

constexpr std::string_view stall_reason_name(unsigned reason) {
    constexpr auto names = std::to_array<std::string_view>(
        {"NONE", "NO_INSTRUCTION_AVAILABLE", "ALU_DEPENDENCY", "WAITCNT", "INTERNAL_INSTRUCTION",
         "BARRIER_WAIT", "ARBITER_NOT_WIN", "ARBITER_WIN_EX_STALL", "OTHER_WAIT", "SLEEP_WAIT"});
    return names[reason < names.size() ? reason : 0];
}

constexpr std::string_view instruction_type_name(unsigned type) {
    constexpr auto names = std::to_array<std::string_view>(
        {"NONE", "VALU", "MATRIX", "SCALAR", "TEX", "LDS", "LDS_DIRECT", "FLAT", "EXPORT",
         "MESSAGE", "BARRIER", "BRANCH_NOT_TAKEN", "BRANCH_TAKEN", "JUMP", "OTHER", "NO_INST",
         "DUAL_VALU"});
    return names[type < names.size() ? type : 0];
}

}  // namespace warpwave::analysis
