#include "analysis/overhead.hpp"

#include <algorithm>

namespace warpwave::analysis {
namespace {

// For one record. docs/performance.md has their origin, and the benchmarks check them.
struct UnitCost {
    double least_ns;
    double most_ns;
};
constexpr UnitCost own_call{20, 100};  // where our own code is all that is added
constexpr UnitCost opencl_work{600, 2000};
constexpr UnitCost opencl_work_on_nvidia{10'000, 18'000};
constexpr UnitCost cuda_call{300, 1000};
constexpr UnitCost cuda_work{1200, 5000};
constexpr UnitCost cuda_graph_node{300, 900};
constexpr UnitCost call_stack{3000, 13'000};

bool has_started(const Study& study, records::Api api) {
    return std::ranges::any_of(study.processes, [api](const Study::Process& process) {
        return std::ranges::any_of(process.source->catalog().operation_names,
                                   [api](const auto& entry) { return entry.first.first == api; });
    });
}

bool uses_nvidia(const Profile& profile) {
    return std::ranges::any_of(profile.catalog.agents, [&](const auto& entry) {
        return profile.agents_used.contains(entry.first) &&
               entry.second.vendor.starts_with("NVIDIA");
    });
}

}  // namespace

Overhead overhead_of(const Study& study) {
    Overhead overhead;
    for (const Study::Process& process : study.processes) {
        overhead.run_ns +=
            static_cast<double>(process.source->end_ns() - process.source->start_ns());
    }
    const Profile& profile = study.profile;
    const auto count_of = [&](Domain domain) { return total_of(profile.rows_of(domain)).count(); };
    const auto add = [&](std::uint64_t count, const UnitCost& cost) {
        overhead.least_ns += static_cast<double>(count) * cost.least_ns;
        overhead.most_ns += static_cast<double>(count) * cost.most_ns;
    };
    const std::uint64_t work_count =
        count_of(Domain::kernel_dispatch) + count_of(Domain::memory_copy);
    const bool is_cuda = has_started(study, records::Api::cuda_runtime);
    if (study.activity.is_serialized) overhead.unknown = Overhead::Unknown::kernels_ran_alone;
    if (study.activity.is_sampled) overhead.unknown = Overhead::Unknown::kernels_were_sampled;
    if (!is_cuda && has_started(study, records::Api::hsa_core)) {
        overhead.unknown = Overhead::Unknown::runtime_is_not_measured;
    }
    add(count_of(Domain::opencl_api) + count_of(Domain::marker_api) + count_of(Domain::openmp),
        own_call);
    add(count_of(Domain::cuda_api), cuda_call);
    add(work_count - profile.graph_node_count, is_cuda                ? cuda_work
                                               : uses_nvidia(profile) ? opencl_work_on_nvidia
                                                                      : opencl_work);
    add(profile.graph_node_count, is_cuda ? cuda_graph_node : own_call);
    add(profile.stack_count, call_stack);
    return overhead;
}

}  // namespace warpwave::analysis
