#include <fmt/core.h>

#include "export/csv.hpp"
#include "export/csv_file.hpp"

namespace warpwave::exports {
namespace {

using analysis::Row;

Formatted nanoseconds(double value) {
    return {value > 0.01 ? fmt::format("{:.6f}", value) : fmt::format("{:.8e}", value)};
}

Formatted percentage(double value) {
    if (value >= 1) return {fmt::format("{:.2f}", value)};
    return {value > 0.01 ? fmt::format("{:.4f}", value) : fmt::format("{:.3e}", value)};
}

std::string write_rows(const std::vector<Row>& rows, const std::string& prefix,
                       std::string_view stem) {
    CsvFile file(fmt::format("{}_{}_stats.csv", prefix, stem),
                 "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev");
    const analysis::Statistics whole = analysis::total_of(rows);
    for (const Row& row : rows) {
        const analysis::Statistics& times = row.durations;
        file.row(row.name, times.count(), times.total_ns(), nanoseconds(times.mean_ns()),
                 percentage(times.percent_of(whole)), times.min_ns(), times.max_ns(),
                 nanoseconds(times.deviation_ns()));
    }
    file.close();
    return file.path();
}

}  // namespace

Paths write_statistics_csv(const analysis::Profile& profile, const std::string& prefix) {
    Paths paths;
    std::vector<Row> domains;
    for (const std::vector<Row>& rows : profile.rows) {
        if (rows.empty()) continue;
        const analysis::Domain domain = rows.front().domain;
        paths.push_back(write_rows(rows, prefix, analysis::file_stem(domain)));
        domains.push_back(
            {std::string(analysis::name_of(domain)), domain, analysis::total_of(rows)});
    }
    analysis::sort_rows(domains);
    if (!domains.empty()) paths.push_back(write_rows(domains, prefix, "domain"));
    return paths;
}

}  // namespace warpwave::exports
