#include "analysis/study.hpp"

#include <algorithm>
#include <future>

#include "analysis/call_roles.hpp"

namespace warpwave::analysis {
namespace {

// A range may hold such a call, which launches such a kernel, so these are not added up.
std::uint64_t collective_ns(const Profile& profile) {
    std::uint64_t most_ns = 0;
    for (const Domain domain : {Domain::marker_api, Domain::rccl_api, Domain::kernel_dispatch}) {
        std::uint64_t total_ns = 0;
        for (const Row& row : profile.rows_of(domain)) {
            const bool is_setup = row.name.find("Init") != std::string::npos;
            if (is_collective(row.name) && !is_setup) total_ns += row.durations.total_ns();
        }
        most_ns = std::max(most_ns, total_ns);
    }
    return most_ns;
}

}  // namespace

std::uint64_t Study::start_ns() const {
    std::uint64_t earliest_ns = ~std::uint64_t{0};
    for (const Process& process : processes) {
        const Source& source = *process.source;
        earliest_ns = std::min(earliest_ns, std::max(source.start_ns(), source.window.start_ns));
    }
    return earliest_ns;
}

std::uint64_t Study::end_ns() const {
    std::uint64_t latest_ns = start_ns();
    for (const Process& process : processes) {
        const Source& source = *process.source;
        latest_ns = std::max(latest_ns, std::min(source.end_ns(), source.window.end_ns));
    }
    return latest_ns;
}

Study study_of(std::span<const Source> sources, const Naming& naming) {
    Study study;
    for (const Source& source : sources) {
        // A profile may fork to look up code, which needs the other threads gone.
        const auto policy = source.catalog().codes.empty()
                                ? std::launch::async | std::launch::deferred
                                : std::launch::deferred;
        auto following = std::async(policy, [&] { return activity_of(source, naming); });
        Profile profile = profile_of(source, naming);
        Activity activity = following.get();
        study.processes.push_back({&source, total_of(profile.rows_of(Domain::kernel_dispatch)),
                                   profile.record_count(), collective_ns(profile),
                                   activity.device_time()});
        if (study.processes.size() == 1) {
            study.profile = std::move(profile);
            study.activity = std::move(activity);
        } else {
            study.profile.add(profile);
            study.activity.merge(activity);
        }
    }
    return study;
}

}  // namespace warpwave::analysis
