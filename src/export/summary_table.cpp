#include <fmt/core.h>

#include <algorithm>

#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

struct Heading {
    std::string_view text;
    std::size_t width;
};

}  // namespace

std::string summary_table(const analysis::Profile& profile) {
    const std::vector<analysis::Row> rows = profile.all_rows();
    const analysis::Statistics whole = analysis::total_of(rows);
    std::size_t name_width = 40;
    std::size_t domain_width = 12;
    for (const analysis::Row& row : rows) {
        name_width = std::max(name_width, row.name.size());
        domain_width = std::max(domain_width, name_of(row.domain).size());
    }

    std::string header = "    |";
    std::string rule = "    |";
    for (const Heading& heading : {Heading{"NAME", name_width},
                                   {"DOMAIN", domain_width},
                                   {"CALLS", 15},
                                   {"DURATION (nsec)", 15},
                                   {"AVERAGE (nsec)", 15},
                                   {"PERCENT (INC)", 13},
                                   {"MIN (nsec)", 15},
                                   {"MAX (nsec)", 15},
                                   {"STDDEV", 15}}) {
        header += fmt::format(" {:^{}} |", heading.text, heading.width);
        rule += std::string(heading.width + 2, '-') + "|";
    }

    std::string table = fmt::format("\n    ROCPROFV3 SUMMARY:\n\n{}\n{}\n", header, rule);
    for (const analysis::Row& row : rows) {
        const analysis::Statistics& times = row.durations;
        table += fmt::format(
            "    | {:<{}} | {:<{}} | {:15} | {:15} | {:15.3e} | {:13.6f} | {:15} | {:15} "
            "| {:15.3e} |\n",
            printable(row.name), name_width, name_of(row.domain), domain_width, times.count(),
            times.total_ns(), times.mean_ns(), times.percent_of(whole), times.min_ns(),
            times.max_ns(), times.deviation_ns());
    }
    return table + "\n";
}

}  // namespace warpwave::exports
