// The tables and findings of a summary, fitted to the screen.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "analysis/launch_sites.hpp"
#include "export/findings.hpp"
#include "export/labels.hpp"
#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::Domain;
using analysis::Row;

// How many rows each kind of table may have. One with 0 is left out.
struct Detail {
    std::size_t kernels;
    std::size_t ranges;
    std::size_t others;
    std::size_t allocations;
    std::size_t findings;
};
constexpr std::array<Detail, 6> details{{{10, 10, 6, 4, 10},
                                         {8, 6, 4, 0, 4},
                                         {6, 4, 3, 0, 3},
                                         {4, 3, 2, 0, 2},
                                         {4, 0, 0, 0, 2},
                                         {3, 0, 0, 0, 1}}};

struct Column {
    std::string_view heading;
    std::size_t width;
    std::size_t least_screen_width;
    std::function<std::string(const Row&)> cell;
};
using Columns = std::vector<Column>;

std::string time_of(const Row& row, auto duration_ns) {
    return row.durations.is_timed() ? duration_text(static_cast<double>(duration_ns)) : "-";
}

std::string shown_name(const Row& row, std::size_t width) {
    if (row.domain == Domain::kernel_dispatch) return fitting_name(row.name, width);
    if (row.domain != Domain::memory_copy && row.domain != Domain::memory_allocation &&
        row.domain != Domain::scratch_memory) {
        return row.name;
    }
    const std::string words = operation_words(row.name);
    return row.size_bytes > 0 ? words + ", " + size_text(row.size_bytes) : words;
}

std::string rate_of(const Row& copies) {
    const auto total_ns = static_cast<double>(copies.durations.total_ns());
    if (total_ns == 0 || copies.durations.timed_count() < copies.durations.count()) return "-";
    return rate_text(static_cast<double>(copies.size_bytes) * 1e9 / total_ns);
}

class Sections {
  public:
    Sections(const analysis::Study& study, const Screen& screen) : study_(study), screen_(screen) {
        for (const analysis::LaunchSite* site : study.activity.sorted_sites())
            sites_.push_back(site);
    }

    std::string kernels(const Detail& detail) const {
        const Column launch{"Groups x size", 15, 100, [this](const Row& row) {
                                return usual_launch(study_.activity, row.name);
                            }};
        return table("Kernels", Domain::kernel_dispatch, detail.kernels, {median, p99, launch});
    }

    std::string others(const Detail& detail) const {
        std::string text = launch_sites(detail.others);
        text +=
            table("Copies", Domain::memory_copy, detail.others, {median, {"Rate", 10, 0, rate_of}});
        text += table("Allocations", Domain::memory_allocation, detail.allocations);
        text += table("Scratch memory", Domain::scratch_memory, detail.allocations);
        for (const Domain domain : analysis::library_domains()) {
            text += table(std::string(names_of(domain).library) + " calls", domain, detail.others);
        }
        text += table("Markers", Domain::marker_api, detail.ranges, range_columns());
        return text + table("OpenMP", Domain::openmp, detail.others) + findings(detail.findings);
    }

  private:
    static inline const Column median{
        "Median", 9, 0, [](const Row& row) { return time_of(row, row.spread.median_ns()); }};
    static inline const Column p99{
        "p99", 9, 0, [](const Row& row) { return time_of(row, row.spread.p99_ns()); }};

    Columns range_columns() const {
        const auto kernels_in = [this](const Row& row) {
            const auto found = study_.activity.ranges.find(row.name);
            return found != study_.activity.ranges.end() ? found->second.kernels : analysis::Cost();
        };
        const auto count = [=](const Row& row) {
            return kernels_in(row).count > 0 ? with_separators(kernels_in(row).count) : "-";
        };
        const auto time = [=](const Row& row) {
            return kernels_in(row).count > 0 ? time_of(row, kernels_in(row).total_ns) : "-";
        };
        return {{"Median", 9, 100, median.cell},
                {"Kernels", 9, 0, count},
                {"Kernel time", 11, 0, time}};
    }

    // The columns of every table end in the same place, so that they line up.
    std::size_t name_width() const {
        if (screen_.width == 0) return 44;
        const std::size_t taken = screen_.width >= 140 ? 88 : screen_.width >= 100 ? 68 : 54;
        return std::clamp<std::size_t>(screen_.width - std::min(screen_.width, taken), 16, 100);
    }

    std::string line(const std::string& name, const Columns& columns, const auto& cell_of) const {
        std::string text = name;
        text.append(name_width() + 2 - std::min(width_of(name), name_width() + 2), ' ');
        for (const Column& column : columns) {
            if (screen_.width > 0 && screen_.width < column.least_screen_width) continue;
            text += fmt::format(" {:>{}}", cell_of(column), column.width);
        }
        return without_trailing_blanks(text) + "\n";
    }

    std::string table(std::string_view title, Domain domain, std::size_t max_rows,
                      const Columns& own = {median, p99}) const {
        const std::vector<Row>& rows = study_.profile.rows_of(domain);
        if (rows.empty() || max_rows == 0) return "";
        const analysis::Statistics whole = analysis::total_of(rows);
        Columns columns{
            {"Count", 11, 0, [](const Row& row) { return with_separators(row.durations.count()); }},
            {"Total", 9, 0, [](const Row& row) { return time_of(row, row.durations.total_ns()); }},
            {"Share", 7, 0,
             [&](const Row& row) {
                 return fmt::format("{:.1f}%", row.durations.percent_of(whole));
             }},
            {"Mean", 9, 140, [](const Row& row) { return time_of(row, row.durations.mean_ns()); }},
            {"Max", 9, 140, [](const Row& row) { return time_of(row, row.durations.max_ns()); }}};
        columns.insert(columns.end(), own.begin(), own.end());
        const auto line_of = [&](const std::string& name, const Row& row) {
            return line("  " + shortened(printable(name), name_width()), columns,
                        [&](const Column& column) { return column.cell(row); });
        };
        std::string text = "\n" + line(std::string(title), columns,
                                       [](const Column& column) { return column.heading; });
        const std::size_t shown = rows.size() <= max_rows ? rows.size() : max_rows - 1;
        for (const Row& row : std::span(rows).first(shown))
            text += line_of(shown_name(row, name_width()), row);
        if (shown == rows.size()) return text;
        Row rest{.name = fmt::format("({} more)", rows.size() - shown)};
        for (const Row& row : std::span(rows).subspan(shown)) rest.merge(row);
        return text + line_of(rest.name, rest);
    }

    std::string launch_sites(std::size_t max_rows) const {
        if (sites_.empty() || max_rows == 0) return "";
        const auto all = analysis::total_of(study_.profile.rows_of(Domain::kernel_dispatch));
        const std::size_t width = name_width();
        const std::size_t room =
            screen_.width > 0 ? std::max(screen_.width, width + 44) - width - 34 : 54;
        const auto line = [&](const std::string& place, const auto& count, const auto& total,
                              const auto& share, const std::string& kernel) {
            return fmt::format("{:<{}} {:>11} {:>9} {:>7}  {}\n", shortened(place, width + 2),
                               width + 2, count, total, share, shortened(kernel, room));
        };
        std::string text = "\n" + line("Launched from", "Count", "Total", "Share", "Mostly");
        for (const auto* site : std::span(sites_).first(std::min(max_rows, sites_.size()))) {
            const auto total_ns = static_cast<double>(site->launches.total_ns);
            const auto longest = std::ranges::max_element(
                site->kernels, {}, [](const auto& kernel) { return kernel.second.total_ns; });
            text +=
                line("  " + printable(frame_text(site->frame, analysis::PathStyle::name)),
                     with_separators(site->launches.count), duration_text(total_ns),
                     fmt::format("{:.1f}%", 100 * total_ns /
                                                std::max(static_cast<double>(all.total_ns()), 1.0)),
                     printable(brief_name(longest->first)));
        }
        return text;
    }

    std::string findings(std::size_t most) const {
        if (study_.activity.devices.empty() && found_.empty()) return "";
        std::string text =
            found_.empty() ? "\nFindings: none.\n" : "\nFindings, by the time at stake\n";
        std::size_t place = 0;
        for (const Finding& finding : std::span(found_).first(std::min(most, found_.size()))) {
            text += fmt::format(
                "  {}. {}: {} ({:.0f}%)\n     {}\n     Next: {}\n", ++place,
                printable(finding.title), duration_text(static_cast<double>(finding.at_stake_ns)),
                finding.percent, printable(finding.evidence), printable(finding.next_step));
        }
        if (place < found_.size()) text += fmt::format("  ({} more)\n", found_.size() - place);
        for (const std::string& caveat : caveats_of(study_.activity)) text += "  " + caveat + "\n";
        return wrapped(text, screen_.width > 0 ? screen_.width : 100);
    }

    const analysis::Study& study_;
    const Screen& screen_;
    const std::vector<Finding> found_ = findings_of(study_);
    std::vector<const analysis::LaunchSite*> sites_;
};

}  // namespace

// Counters were asked for, so they are never cut.
std::string time_sections(const analysis::Study& study, const Screen& screen,
                          std::string_view other_text) {
    constexpr std::size_t lines_for_prompts = 3;
    const Sections sections(study, screen);
    const auto lines_in = [](std::string_view text) -> std::size_t {
        return std::ranges::count(text, '\n');
    };
    std::string kernels;
    std::string others;
    for (const Detail& detail : details) {
        kernels = sections.kernels(detail);
        others = sections.others(detail);
        if (detail.others == 0) others += "For all tables: warpwave summary TRACE | less\n";
        const std::size_t line_count = lines_in(other_text) + lines_in(kernels) + lines_in(others);
        if (screen.height == 0 || line_count + lines_for_prompts <= screen.height) break;
    }
    return kernels + counter_summary(study.profile.counters) + others;
}

}  // namespace warpwave::exports
