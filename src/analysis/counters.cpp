#include "analysis/counters.hpp"

#include "base/kernel_names.hpp"

namespace warpwave::analysis {

void CounterProfiler::add(const trace::Reading& reading) {
    const auto add_values = [&](Sums& sums, AgentId agent) {
        reading.for_each_total([&](CounterId counter, double total) {
            sums.counters[{agent, counter}].add(total);
        });
    };
    if (const auto* sample = std::get_if<records::CounterSample>(&reading.subject)) {
        ++profile_.sample_count;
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

CounterProfile CounterProfiler::finish(const trace::Catalog& catalog) {
    std::map<std::string, CountedKernel> named;
    for (const auto& [key, sums] : kernels_) {
        const auto [id, label] = key;
        CountedKernel& kernel =
            named[label != TextId::none ? catalog.text(label) : demangled(catalog.kernel(id).name)];
        kernel.durations.merge(sums.durations);
        for (const auto& [counter, values] : sums.counters) {
            kernel.counters[catalog.counter(counter.first, counter.second).name].merge(values);
        }
    }
    for (auto& [name, kernel] : named) {
        kernel.name = name;
        profile_.kernels.push_back(std::move(kernel));
    }
    std::ranges::stable_sort(profile_.kernels, std::greater(), [](const CountedKernel& kernel) {
        return kernel.durations.total_ns();
    });
    return std::move(profile_);
}

}  // namespace warpwave::analysis
