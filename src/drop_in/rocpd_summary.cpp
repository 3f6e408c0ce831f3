#include <fmt/core.h>

#include <algorithm>

#include "analysis/profile.hpp"
#include "base/process.hpp"
#include "cli/common/writing.hpp"
#include "drop_in/rocpd_command.hpp"

namespace warpwave::drop_in {
namespace {

using analysis::Domain;
using analysis::Profile;
using analysis::Row;
using exports::rocpd::value_of;

struct SummarySubject {
    Domain domain;
    std::string table;
    std::string category;  // for --region-categories
};

std::vector<SummarySubject> all_subjects() {
    std::vector<SummarySubject> calls{{Domain::openmp, "ompt", "ompt"}};
    for (const Domain domain : analysis::library_domains()) {
        const std::string name = lower_case(std::string(names_of(domain).library));
        calls.push_back({domain, name, name});
    }
    std::ranges::sort(calls, {}, &SummarySubject::table);
    std::vector<SummarySubject> all{{Domain::kernel_dispatch, "kernels"},
                                    {Domain::memory_copy, "memory_copies"},
                                    {Domain::memory_allocation, "memory_allocations"},
                                    {Domain::scratch_memory, "scratch_memory"}};
    all.insert(all.end(), calls.begin(), calls.end());
    all.push_back({Domain::marker_api, "markers", "marker"});
    return all;
}

std::vector<SummarySubject> chosen_subjects(const options::Values& given) {
    std::vector<SummarySubject> chosen = all_subjects();
    const std::optional<options::Words> categories = given.words("region-categories");
    std::erase_if(chosen, [&](const SummarySubject& subject) {
        return categories && !subject.category.empty() &&
               std::ranges::count(*categories, subject.category) == 0;
    });
    return chosen;
}

std::vector<Row> domain_rows(const Profile& profile, const std::vector<SummarySubject>& chosen) {
    std::vector<Row> rows;
    for (const SummarySubject& subject : chosen) {
        const analysis::Statistics total = total_of(profile.rows_of(subject.domain));
        if (total.count() == 0) continue;
        rows.push_back({std::string(analysis::name_of(subject.domain)), subject.domain, total});
    }
    sort_rows(rows);
    return rows;
}

// Rows whose percentages add up, and the process that they are of, if they are of one.
struct Part {
    std::vector<Row> rows;
    const records::Process* process = nullptr;
};

void write_parts(TableWriter& table, const std::vector<Part>& parts) {
    for (const auto& [rows, process] : parts) {
        const analysis::Statistics whole = total_of(rows);
        for (const Row& row : rows) {
            const analysis::Statistics& times = row.durations;
            Cells cells{value_of(row.name),         value_of(times.count()),
                        value_of(times.total_ns()), times.mean_ns(),
                        times.percent_of(whole),    value_of(times.min_ns()),
                        value_of(times.max_ns()),   times.deviation_ns()};
            if (process != nullptr) {
                cells.insert(cells.begin(), {value_of(process->pid), value_of(process->host)});
            }
            table.add(cells);
        }
    }
    table.close();
}

class Summary {
  public:
    Summary(const options::Values& given, std::vector<TableFormat> formats, const Inputs& inputs,
            const analysis::Timeline& timeline)
        : given_(given), formats_(std::move(formats)), inputs_(inputs) {
        for (const analysis::Source& source : timeline.sources) {
            Profile profile = profile_of(source, inputs.naming());
            total_.add(profile);
            if (given.is_on("summary-by-rank")) processes_.push_back(std::move(profile));
        }
    }

    // Returns whether it has any rows.
    bool write(std::string_view subject, const auto& rows_of) const {
        const std::vector<Row> rows = rows_of(total_);
        if (rows.empty()) return false;
        write_table(std::string(subject) + "_summary", {{rows}});
        std::vector<Part> parts;
        parts.reserve(processes_.size());
        for (const Profile& each : processes_)
            parts.push_back({rows_of(each), &each.catalog.process});
        if (!parts.empty()) write_table(std::string(subject) + "_summary_by_rank", parts);
        return true;
    }

  private:
    void write_table(const std::string& name, const std::vector<Part>& parts) const {
        std::vector<std::string> columns = split(
            "Name,Calls,DURATION (nsec),AVERAGE (nsec),PERCENT (INC),MIN (nsec),MAX (nsec),STD_DEV",
            ',');
        if (parts[0].process != nullptr) columns.insert(columns.begin(), {"ProcessID", "Hostname"});
        const std::string title = upper_case(name);
        const std::string prefix = output_name(given_);
        for (const TableFormat format : formats_) {
            const std::string path =
                table_path(given_, prefix.empty() ? name : fmt::format("{}_{}", prefix, name),
                           format, inputs_);
            TableWriter table(format, path, title, columns);
            write_parts(table, parts);
            if (!path.empty()) print_message("wrote " + path);
        }
    }

    const options::Values& given_;
    std::vector<TableFormat> formats_;
    const Inputs& inputs_;
    Profile total_;
    std::vector<Profile> processes_;
};

}  // namespace

int run_rocpd_summary(const options::Values& given) {
    const std::vector<TableFormat> formats = table_formats_of(given);
    const cli::WindowFlags window = window_of(given);
    Inputs inputs(*given.words("input"));
    analysis::Timeline timeline = inputs.timeline({.lists_counted_kernels = true});
    cli::apply_window(window, timeline);
    cli::print_caveats(timeline);

    const Summary summary(given, formats, inputs, timeline);
    const std::vector<SummarySubject> chosen = chosen_subjects(given);
    bool has_rows = false;
    for (const SummarySubject& subject : chosen) {
        has_rows |= summary.write(
            subject.table, [&](const Profile& profile) { return profile.rows_of(subject.domain); });
    }
    if (given.is_on("domain-summary")) {
        summary.write("domain",
                      [&](const Profile& profile) { return domain_rows(profile, chosen); });
    }
    if (!has_rows) print_message("there are no records to summarize");
    return 0;
}

}  // namespace warpwave::drop_in
