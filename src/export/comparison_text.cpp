#include "export/comparison_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "export/labels.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::Difference;
using analysis::Row;
using Verdict = Difference::Verdict;

std::string time_of(const Difference& difference, const Row* row, double compared_ns) {
    if (difference.is_compared()) return duration_text(std::round(compared_ns));
    return row != nullptr && row->durations.is_timed() ? duration_text(row->spread.median_ns())
                                                       : "-";
}

std::string count_of(const Difference& difference) {
    const auto count = [](const Row* row) { return row != nullptr ? row->durations.count() : 0; };
    std::string after = with_separators(count(difference.after));
    if (count(difference.before) == count(difference.after)) return after;
    return with_separators(count(difference.before)) + ">" + after;
}

class Tables {
  public:
    Tables(std::optional<double> threshold_percent, const Screen& screen)
        : threshold_percent_(threshold_percent),
          name_width_(screen.width == 0 ? 44
                                        : std::clamp<std::size_t>(screen.width, 80, 160) - 66) {}

    // The largest are always shown, and the others if they have changed.
    std::string table(const char* title, const std::vector<Difference>& differences,
                      bool is_kernel) const {
        constexpr std::size_t always_shown = 10;
        constexpr std::size_t most_shown = 40;
        if (differences.empty()) return "";
        std::string text = "\n" + line(title, "Count", "Share", "A", "B", "Change", "Noise", "");
        std::size_t shown = 0;
        for (const Difference& each : differences) {
            const bool fails = threshold_percent_ && each.fails_above(*threshold_percent_);
            if (!fails && shown >= (each.verdict == Verdict::same ? always_shown : most_shown))
                continue;
            ++shown;
            const std::string whose = each.rank ? fmt::format("rank {}: ", *each.rank) : "";
            text += line(
                "  " + shortened(whose + printable(is_kernel ? fitting_name(each.name, name_width_)
                                                             : each.name),
                                 name_width_),
                count_of(each), fmt::format("{:.1f}%", each.share_percent),
                time_of(each, each.before, each.before_ns),
                time_of(each, each.after, each.after_ns),
                each.is_compared() ? fmt::format("{:+.1f}%", each.change_percent) : "-",
                each.is_compared() ? fmt::format("{:.1f}%", each.noise_percent) : "-",
                fails                           ? "FAILS"
                : each.verdict == Verdict::same ? ""
                                                : name_of(each.verdict));
        }
        if (shown == differences.size()) return text;
        return text + fmt::format("  ({} more, which --json lists)\n", differences.size() - shown);
    }

  private:
    std::string line(const std::string& name, const auto&... cells) const {
        return without_trailing_blanks(
                   fmt::format("{:<{}} {:>11} {:>6} {:>9} {:>9} {:>8} {:>6}  {}", name,
                               name_width_ + 2, cells...)) +
               "\n";
    }

    std::optional<double> threshold_percent_;
    std::size_t name_width_;
};

std::string totals_of(const std::vector<Difference>& kernels) {
    double before_ns = 0;
    double after_ns = 0;
    for (const Difference& kernel : kernels) {
        if (kernel.rank) continue;
        if (kernel.before != nullptr) before_ns += kernel.before->spread.total_ns();
        if (kernel.after != nullptr) after_ns += kernel.after->spread.total_ns();
    }
    if (before_ns == 0) return "";
    return fmt::format("All kernels took {} in A and {} in B ({:+.1f}%).\n",
                       duration_text(before_ns), duration_text(after_ns),
                       100 * (after_ns / before_ns - 1));
}

}  // namespace

std::string_view name_of(Verdict verdict) {
    return std::array{"same", "slower", "faster", "added", "removed", "untimed"}.at(
        number(verdict));
}

std::string comparison_text(const Gate& gate, const Screen& screen) {
    std::string foot = totals_of(gate.comparison().kernels);
    for (const std::string& note : gate.notes()) foot += "Note: " + printable(note) + ".\n";
    for (const std::string& error : gate.errors()) foot += "Error: " + printable(error) + ".\n";
    if (gate.threshold_percent() && gate.errors().empty()) {
        const std::size_t count = gate.failure_count();
        foot += fmt::format("{} slower by over {:g}% and beyond the noise.\n",
                            count == 0 ? "Passed: nothing that matters is"
                                       : "Failed: " + counted(count, "is", "are"),
                            *gate.threshold_percent());
    }
    const Tables tables(gate.threshold_percent(), screen);
    return tables.table("Kernels (each)", gate.comparison().kernels, true) +
           tables.table("Ranges (each)", gate.comparison().ranges, false) + "\n" +
           fitted(foot, screen);
}

}  // namespace warpwave::exports
