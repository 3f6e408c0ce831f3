#pragma once

#include <cstdint>
#include <optional>

#include "collector/environment.hpp"
#include "records/run_folder.hpp"

// What the yes-or-no flags mean together.
namespace warpwave::cli {

// Unset is not the same as false: an aggregate sets only the members that are unset.
using Switch = std::optional<bool>;

struct Switches {
    Switch runtime, system, kernels, copies, allocations, scratch, opencl, cuda, cuda_getters;
    Switch hip, hip_runtime, hip_compiler, hsa, hsa_core, hsa_amd, hsa_image, hsa_finalizer;
    Switch rccl, rocdecode, rocjpeg;
    Switch markers, kokkos, rename, regions, counted_regions;
    Switch statistics, table;
    std::uint32_t openmp_operations = 0;
};

// Returns whether the user chose what to trace. By default, nothing is traced with counters, and
// only kernels if those are inspected.
bool resolve_tracing(const Switches& given, records::Settings& settings);

void resolve_markers(const Switches& given, records::Settings& settings);

void choose_injections(const Switches& given, const records::Settings& settings,
                       collector::Injections& injections);

}  // namespace warpwave::cli
