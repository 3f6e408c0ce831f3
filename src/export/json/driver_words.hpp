#pragma once

#include "export/json/writer.hpp"

// The packed words with which AMD's driver describes an agent.
namespace warpwave::exports::json {

constexpr BitField sdma_version_bits[] = {{"uCodeSDMA", 10}, {"uCodeRes", 10}};
constexpr BitField version_bits[] = {{"uCode", 10}, {"Major", 6}, {"Minor", 8}, {"Stepping", 8}};
constexpr BitField capability_bits[] = {
    {"HotPluggable"},
    {"HSAMMUPresent"},
    {"SharedWithGraphics"},
    {"QueueSizePowerOfTwo"},
    {"QueueSize32bit"},
    {"QueueIdleEvent"},
    {"VALimit"},
    {"WatchPointsSupported"},
    {"WatchPointsTotalBits", 4},
    {"DoorbellType", 2},
    {"AQLQueueDoubleMap"},
    {"DebugTrapSupported"},
    {"WaveLaunchTrapOverrideSupported"},
    {"WaveLaunchModeSupported"},
    {"PreciseMemoryOperationsSupported"},
    {"DEPRECATED_SRAM_EDCSupport"},
    {"Mem_EDCSupport"},
    {"RASEventNotify"},
    {"ASICRevision", 4},
    {"SRAM_EDCSupport"},
    {"SVMAPISupported"},
    {"CoherentHostAccess"},
    {"DebugSupportedFirmware"},
};
constexpr BitField bank_bits[] = {{"HotPluggable"}, {"NonVolatile"}};
constexpr BitField cache_bits[] = {{"Data"}, {"Instruction"}, {"CPU"}, {"HSACU"}};
constexpr BitField link_bits[] = {
    {"Override"}, {"NonCoherent"}, {"NoAtomics32bit"}, {"NoAtomics64bit"}, {"NoPeerToPeerDMA"}};

}  // namespace warpwave::exports::json
