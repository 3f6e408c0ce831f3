#include "analysis/counters.hpp"

namespace warpwave::analysis {

void CounterProfile::add(const CounterProfile& other) {
    sample_count += other.sample_count;
    std::map<std::string, CountedKernel> named;
    for (const CountedKernel& kernel : kernels) named[kernel.name] = kernel;
    for (const CountedKernel& part : other.kernels) {
        CountedKernel& kernel = named[part.name];
        kernel.name = part.name;
        kernel.durations.merge(part.durations);
        for (const auto& [name, values] : part.counters) kernel.counters[name].merge(values);
    }
    kernels.clear();
    for (auto& [name, kernel] : named) kernels.push_back(std::move(kernel));
    std::ranges::stable_sort(kernels, std::greater(), [](const CountedKernel& kernel) {
        return kernel.durations.total_ns();
    });
}

void CounterProfiler::add(const trace::Reading& reading) {
    const auto add_values = [&](Sums& sums, AgentId agent) {
        reading.for_each_total([&](CounterId counter, double total) {
            sums.counters[{agent, counter}].add(total);
        });
    };
    if (const auto* sample = std::get_if<records::CounterSample>(&reading.subject)) {
        ++sample_count_;
        return add_values(kernels_[{sample->kernel, TextId::none}], sample->agent);
    }
    const auto& counted = std::get<records::CountedDispatch>(reading.subject);
    const records::KernelDispatch& launch = counted.launch;
    // Samples are taken before a kernel's label is known.
    Sums& sums = kernels_[{launch.kernel, reading.values.empty() ? TextId::none : launch.label}];
    add_values(sums, launch.agent);
    if (counted.pass != 0) return;
    if (launch.work.timing != records::Timing::measured) return sums.durations.add_untimed();
    sums.durations.add(launch.work.end_ns - launch.work.start_ns);
}

CounterProfile CounterProfiler::finish(const trace::Catalog& catalog, Names& names) const {
    CounterProfile parts{.sample_count = sample_count_};
    for (const auto& [key, sums] : kernels_) {
        CountedKernel kernel{names.kernel(key.first, key.second), sums.durations};
        for (const auto& [counter, values] : sums.counters) {
            kernel.counters[catalog.counter(counter.first, counter.second).name].merge(values);
        }
        parts.kernels.push_back(std::move(kernel));
    }
    CounterProfile profile;
    profile.add(parts);
    return profile;
}

}  // namespace warpwave::analysis
