#include <fmt/core.h>

#include <cmath>

#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

constexpr std::size_t counter_name_width = 40;
constexpr std::size_t max_kernels = 10;

std::string value_text(double value) {
    constexpr double largest_in_full = 1e11;
    const bool is_whole = value >= 1000 || value == std::floor(value);
    if (!is_whole || value < 0 || !(value < largest_in_full)) return fmt::format("{:.4g}", value);
    return with_separators(std::llround(value));
}

std::string lines_of(const analysis::CountedKernel& kernel) {
    const analysis::Statistics& times = kernel.durations;
    std::string text = fmt::format("  {}: {} launch{}", shortened(printable(kernel.name), 60),
                                   with_separators(times.count()), times.count() == 1 ? "" : "es");
    if (times.is_timed()) text += ", " + duration_text(static_cast<double>(times.total_ns()));
    text += "\n";
    for (const auto& [name, values] : kernel.counters) {
        // Long names differ at their ends, so they are not cut.
        std::string label = printable(name);
        if (label.size() > counter_name_width)
            label += "\n" + std::string(counter_name_width + 4, ' ');
        text += fmt::format("    {:<{}} {:>9} {:>14} {:>14} {:>14}\n", label, counter_name_width,
                            with_separators(values.count), value_text(values.mean()),
                            value_text(values.min), value_text(values.max));
    }
    return text;
}

}  // namespace

std::string counter_summary(const analysis::CounterProfile& profile) {
    if (profile.kernels.empty()) return "";
    const char* const title =
        profile.sample_count > 0 ? "Counters, per sample" : "Counters, per launch";
    std::string text = fmt::format("\n{:<{}} {:>9} {:>14} {:>14} {:>14}\n", title,
                                   counter_name_width + 4, "Count", "Mean", "Min", "Max");
    const std::size_t shown = std::min(profile.kernels.size(), max_kernels);
    for (std::size_t index = 0; index < shown; ++index) text += lines_of(profile.kernels[index]);
    if (shown == profile.kernels.size()) return text;
    return text + fmt::format("  ({} more; -f csv writes all)\n", profile.kernels.size() - shown);
}

}  // namespace warpwave::exports
