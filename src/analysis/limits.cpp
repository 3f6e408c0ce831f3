#include "analysis/limits.hpp"

#include <cmath>

namespace warpwave::analysis {
namespace {

using CounterNames = std::initializer_list<const char*>;

Peaks peaks_of(const records::Agent& agent) {
    constexpr std::uint32_t nvidia = 0x10de;
    constexpr double schedulers_per_multiprocessor = 4;
    Peaks peaks{.bytes_per_s = static_cast<double>(agent.memory_bytes_per_s)};
    if (agent.vendor_id == nvidia) {
        peaks.instructions_per_s =
            schedulers_per_multiprocessor * agent.compute_units * agent.clock_mhz * 1e6;
    }
    return peaks;
}

Peaks peaks_of(const trace::Catalog& catalog) {
    const records::Agent* counted = nullptr;
    for (const auto& [id, counter] : catalog.counters) {
        const auto agent = catalog.agents.find(counter.agent);
        if (agent == catalog.agents.end()) continue;
        if (counted != nullptr && counted->product != agent->second.product) return {};
        counted = &agent->second;
    }
    return counted != nullptr ? peaks_of(*counted) : Peaks();
}

// The mean of the first of them that was counted.
std::optional<double> mean_of(const CountedKernel& kernel, CounterNames names) {
    for (const char* name : names) {
        const auto found = kernel.counters.find(name);
        if (found != kernel.counters.end() && std::isfinite(found->second.mean())) {
            return found->second.mean();
        }
    }
    return std::nullopt;
}

double bytes_of(const CountedKernel& kernel) {
    if (const auto all = mean_of(kernel, {"dram__bytes.sum"})) return *all;
    const auto read = mean_of(kernel, {"BYTES_READ", "dram__bytes_read.sum"});
    const auto written = mean_of(kernel, {"BYTES_WRITTEN", "dram__bytes_write.sum"});
    if (read && written) return *read + *written;
    const auto read_kib = mean_of(kernel, {"FETCH_SIZE"});
    const auto written_kib = mean_of(kernel, {"WRITE_SIZE"});
    return read_kib && written_kib ? 1024 * (*read_kib + *written_kib) : 0;
}

// The highest of the vendor's own percentages, or else the rate against the peak.
std::optional<Utilization> utilization(const CountedKernel& kernel, CounterNames percentages,
                                       double amount, double peak_per_s, const char* what) {
    std::optional<Utilization> highest;
    for (const char* name : percentages) {
        const auto percent = mean_of(kernel, {name});
        if (percent && (!highest || *percent > highest->percent)) highest = {*percent, name};
    }
    if (highest || amount == 0 || peak_per_s == 0) return highest;
    return Utilization{100 * amount / (kernel.durations.mean_ns() / 1e9) / peak_per_s, what};
}

}  // namespace

Limits limits_of(const Profile& profile) {
    Limits limits{peaks_of(profile.catalog)};
    // The values of samples are not those of whole launches.
    if (profile.counters.sample_count > 0) return limits;
    for (const CountedKernel& kernel : profile.counters.kernels) {
        if (kernel.durations.total_ns() == 0) continue;
        const double bytes = bytes_of(kernel);
        const double instructions =
            mean_of(kernel, {"INSTRUCTIONS", "sm__inst_executed.sum", "smsp__inst_executed.sum"})
                .value_or(0);
        limits.kernels.push_back(
            {kernel.name, kernel.durations,
             utilization(kernel,
                         {"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
                          "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
                          "dram__throughput.avg.pct_of_peak_sustained_elapsed", "MemUnitBusy"},
                         bytes, limits.peaks.bytes_per_s, "the bytes that it read and wrote"),
             utilization(kernel, {"sm__throughput.avg.pct_of_peak_sustained_elapsed", "VALUBusy"},
                         instructions, limits.peaks.instructions_per_s, "its instructions"),
             instructions, bytes});
    }
    return limits;
}

}  // namespace warpwave::analysis
