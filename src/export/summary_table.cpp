// rocprofv3's text tables.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::Domain;
using analysis::Row;
using Domains = std::vector<Domain>;

struct Unit {
    std::string name;
    double length_ns;

    // The shortest decimal that reads back as the same number.
    std::string exactly(std::uint64_t duration_ns) const {
        if (length_ns == 1) return std::to_string(duration_ns);
        char digits[48];
        const double value = static_cast<double>(duration_ns) / length_ns;
        return {digits,
                std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr};
    }
};

Unit unit_of(const TableSettings& settings) {
    const Unit units[] = {{"nsec", 1}, {"usec", 1e3}, {"msec", 1e6}, {"sec", 1e9}};
    return units[number(settings.unit)];
}

struct Heading {
    std::string text;
    std::size_t width;
};

std::vector<std::string> lines_of(const std::vector<Row>& rows, const Unit& unit) {
    std::size_t name_width = 40;
    std::size_t domain_width = 12;
    for (const Row& row : rows) {
        // Every row is padded to this width, so one monstrous name must not set it.
        constexpr std::size_t widest_column = 4096;
        name_width = std::max(name_width, std::min(width_of(printable(row.name)), widest_column));
        domain_width = std::max(domain_width, analysis::name_of(row.domain).size());
    }
    const std::string in_unit = " (" + unit.name + ")";
    std::string header = "|";
    std::string rule = "|";
    for (const Heading& heading : {Heading{"NAME", name_width},
                                   {"DOMAIN", domain_width},
                                   {"CALLS", 15},
                                   {"DURATION" + in_unit, 15},
                                   {"AVERAGE" + in_unit, 15},
                                   {"PERCENT (INC)", 13},
                                   {"MIN" + in_unit, 15},
                                   {"MAX" + in_unit, 15},
                                   {"STDDEV", 15}}) {
        header += fmt::format(" {:^{}} |", heading.text, heading.width);
        rule += std::string(heading.width + 2, '-') + "|";
    }
    std::vector<std::string> lines{header, rule};
    const analysis::Statistics whole = analysis::total_of(rows);
    for (const Row& row : rows) {
        const analysis::Statistics& times = row.durations;
        std::string name = printable(row.name);
        name.append(name_width - std::min(width_of(name), name_width), ' ');
        lines.push_back(fmt::format(
            "| {} | {:<{}} | {:15} | {:>15} | {:15.3e} | {:13.6f} | {:>15} | {:>15} | {:15.3e} |",
            name, analysis::name_of(row.domain), domain_width, times.count(),
            unit.exactly(times.total_ns()), times.mean_ns() / unit.length_ns,
            times.percent_of(whole), unit.exactly(times.min_ns()), unit.exactly(times.max_ns()),
            times.deviation_ns() / unit.length_ns));
    }
    return lines;
}

std::string table(const std::string& subject, const std::vector<Row>& rows,
                  const TableSettings& settings) {
    const std::string indent = settings.goes_to_file() ? "" : "    ";
    std::string text = "\n" + indent + "ROCPROFV3 " + subject + "SUMMARY:\n\n";
    for (const std::string& line : lines_of(rows, unit_of(settings))) text += indent + line + "\n";
    return text + "\n";
}

// Empty if they have no rows.
std::string table_of(const Domains& domains, const analysis::Profile& profile,
                     const TableSettings& settings) {
    std::string subject;
    std::vector<Row> rows;
    for (const Domain domain : domains) {
        const std::vector<Row>& some = profile.rows_of(domain);
        if (some.empty()) continue;
        subject += fmt::format("{}{} ", rows.empty() ? "" : "+ ", analysis::name_of(domain));
        rows.insert(rows.end(), some.begin(), some.end());
    }
    analysis::sort_rows(rows);
    return rows.empty() ? "" : table(subject, rows, settings);
}

Domains domains_matching(const std::string& group) {
    const NamePattern pattern("^(?:" + group + ")$");
    Domains domains;
    for (const records::DomainNames& each : records::domains) {
        if (pattern.is_found_in(each.name)) domains.push_back(each.domain);
    }
    return domains;
}

}  // namespace

std::string summary_tables(const analysis::Profile& profile, const TableSettings& settings) {
    std::string text;
    if (settings.has_each_domain) {
        for (const auto& each : records::domains)
            text += table_of({each.domain}, profile, settings);
    }
    for (const std::string& group : settings.groups) {
        text += table_of(domains_matching(group), profile, settings);
    }
    if (settings.has_total) text += table("", profile.all_rows(), settings);
    return text;
}

std::vector<std::string> empty_groups(const analysis::Profile& profile,
                                      const TableSettings& settings) {
    std::vector<std::string> groups = settings.groups;
    std::erase_if(groups, [&](const std::string& group) {
        return std::ranges::any_of(domains_matching(group),
                                   [&](Domain domain) { return !profile.rows_of(domain).empty(); });
    });
    return groups;
}

}  // namespace warpwave::exports
