#include "cli/switches.hpp"

#include <algorithm>

namespace warpwave::cli {
namespace {

bool any_is_on(std::initializer_list<Switch> switches) {
    return std::ranges::find(switches, Switch(true)) != switches.end();
}

}  // namespace

bool resolve_tracing(const Switches& given, records::Settings& settings) {
    const bool has_chosen = any_is_on({given.runtime,      given.system,
                                       given.kernels,      given.copies,
                                       given.allocations,  given.scratch,
                                       given.opencl,       given.cuda,
                                       given.hip,          given.hip_runtime,
                                       given.hip_compiler, given.hsa,
                                       given.hsa_core,     given.hsa_amd,
                                       given.hsa_image,    given.hsa_finalizer,
                                       given.rccl,         given.rocdecode,
                                       given.rocjpeg,      given.markers,
                                       given.kokkos,       given.openmp_operations != 0});
    // With nothing switched on, a "no" takes something away from the default.
    const bool is_default = !has_chosen && !given.runtime.has_value() &&
                            settings.counting == records::Counting::nothing &&
                            !settings.inspects_kernels;
    const bool is_system = given.system == true;
    const bool all = is_system || given.runtime == true || is_default;
    settings.kernels = given.kernels.value_or(all || settings.inspects_kernels);
    settings.copies = given.copies.value_or(all);
    settings.allocations = given.allocations.value_or(all);
    settings.scratch_memory = given.scratch.value_or(all);
    settings.opencl_calls = given.opencl.value_or(all);
    settings.cuda_getters = given.cuda_getters == true;
    settings.cuda_calls = given.cuda.value_or(all || settings.cuda_getters);
    settings.cuda_inner_calls = settings.cuda_calls && is_system;
    settings.hip_runtime_calls =
        given.hip_runtime.value_or(given.runtime == true || given.hip.value_or(all));
    settings.hip_compiler_calls = given.hip_compiler.value_or(given.hip.value_or(is_system));
    const bool hsa = given.hsa.value_or(is_system);
    settings.hsa_core_calls = given.hsa_core.value_or(hsa);
    settings.hsa_amd_calls = given.hsa_amd.value_or(hsa);
    settings.hsa_image_calls = given.hsa_image.value_or(hsa);
    settings.hsa_finalizer_calls = given.hsa_finalizer.value_or(hsa);
    settings.rccl_calls = given.rccl.value_or(all);
    settings.rocdecode_calls = given.rocdecode.value_or(all);
    settings.rocjpeg_calls = given.rocjpeg.value_or(all);
    settings.markers = given.markers.value_or(all || given.kokkos == true);
    settings.openmp_operations = given.openmp_operations;
    return has_chosen;
}

void resolve_markers(const Switches& given, records::Settings& settings) {
    settings.renames_kernels = given.rename.value_or(given.kokkos == true);
    settings.starts_paused = given.regions.value_or(given.counted_regions == true);
    settings.counts_resumes = settings.starts_paused && given.counted_regions == true;
}

void choose_injections(const Switches& given, const records::Settings& settings,
                       collector::Injections& injections) {
    injections.roctx = any_is_on({given.markers, given.rename, settings.starts_paused});
    injections.openmp = given.openmp_operations != 0;
    injections.kokkos = given.kokkos == true;
    injections.hip = any_is_on({given.hip, given.hip_runtime, given.hip_compiler});
}

}  // namespace warpwave::cli
