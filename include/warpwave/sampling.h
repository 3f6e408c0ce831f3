// What warpwave adds to PC sampling.
#pragma once

// A flag of rocprofiler_configure_pc_sampling_service(): the tool needs no dispatch or correlation
// ids. An NVIDIA GPU then samples continuously and leaves them 0, where it would otherwise run one
// kernel at a time. Other agents give the ids in any case.
#define WARPWAVE_PC_SAMPLING_FLAG_CONTINUOUS 0x10000
