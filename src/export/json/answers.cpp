#include "export/json/answers.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/launch_sites.hpp"
#include "analysis/limits.hpp"
#include "analysis/overhead.hpp"
#include "base/utf8.hpp"
#include "export/comparison_text.hpp"
#include "export/completeness.hpp"
#include "export/findings.hpp"
#include "export/inspection_summary.hpp"
#include "export/labels.hpp"
#include "export/text.hpp"

namespace warpwave::exports::json {
namespace {

using analysis::Domain;
using analysis::Row;

void write_durations(Writer& out, const Row& row) {
    const analysis::Statistics& times = row.durations;
    out.field("count", times.count()).field("total_ns", times.total_ns());
    if (!times.is_timed()) return;
    out.field("mean_ns", std::llround(times.mean_ns())).field("min_ns", times.min_ns());
    out.field("median_ns", std::llround(row.spread.median_ns()));
    out.field("p99_ns", std::llround(row.spread.p99_ns())).field("max_ns", times.max_ns());
}

class SummaryWriter {
  public:
    SummaryWriter(Writer& out, const analysis::Study& study, const Abridgement& limits)
        : out_(out), study_(study), limits_(limits) {
        for (const auto& kernel : study.profile.counters.kernels) counted_[kernel.name] = &kernel;
    }

    void write(const std::vector<std::string>& remarks) {
        out_.field("start_ns", study_.start_ns()).field("end_ns", study_.end_ns());
        list("processes", study_.processes, [&](const auto& process) { write(process); });
        list("devices", study_.activity.devices, [&](const auto& device) { write(device); });
        list("findings", findings_of(study_), [&](const Finding& finding) { write(finding); });
        rows("kernels", rows_of(Domain::kernel_dispatch),
             [&](const Row& row) { write_kernel(row); });
        list("launch_sites", study_.activity.sorted_sites(),
             [&](const auto* site) { write(*site); });
        rows("copies", rows_of(Domain::memory_copy), [&](const Row& row) { write_bytes(row); });
        rows("allocations", rows_of(Domain::memory_allocation),
             [&](const Row& row) { out_.field("bytes", row.size_bytes); });
        rows("calls", calls(),
             [&](const Row& row) { out_.field("api", analysis::name_of(row.domain)); });
        rows("ranges", rows_of(Domain::marker_api), [&](const Row& row) { write_range(row); });
        write_limits(analysis::limits_of(study_.profile));
        if (const auto overhead = analysis::overhead_of(study_); !overhead.unknown) {
            out_.key("overhead").object([&] {
                out_.field("least_ns", std::llround(overhead.least_ns));
                out_.field("most_ns", std::llround(overhead.most_ns));
            });
        }
        write_caveats(remarks);
    }

  private:
    const std::vector<Row>& rows_of(Domain domain) const { return study_.profile.rows_of(domain); }
    std::string cut(std::string_view name) const {
        return shortened(name, limits_.most_name_bytes);
    }

    void list(std::string_view key, const auto& items, const auto& write_members) {
        const std::size_t count = std::min(items.size(), limits_.most_rows);
        out_.key(key).objects(std::span(items).first(count), write_members);
        if (count < items.size()) out_.field(std::string(key) + "_left_out", items.size() - count);
    }

    void rows(std::string_view key, const std::vector<Row>& all, const auto& write_more) {
        list(key, all, [&](const Row& row) {
            out_.field("name", cut(row.name));
            write_durations(out_, row);
            write_more(row);
        });
    }

    std::vector<Row> calls() const {
        std::vector<Row> all = rows_of(Domain::openmp);
        for (const Domain domain : analysis::library_domains()) {
            all.insert(all.end(), rows_of(domain).begin(), rows_of(domain).end());
        }
        analysis::sort_rows(all);
        return all;
    }

    void write(const analysis::Study::Process& process) {
        const trace::Catalog& catalog = process.source->catalog();
        std::string command;
        for (const auto& word : catalog.process.command)
            command += (command.empty() ? "" : " ") + word;
        out_.field("label", process.source->label).field("trace", process.source->path());
        out_.field("command", cut(command)).field("host", catalog.process.host);
        out_.field("pid", catalog.process.pid);
        if (catalog.origin.rank) out_.field("rank", *catalog.origin.rank);
        out_.field("ending", analysis::ending_text(catalog)).field("records", process.record_count);
        out_.field("kernels", process.kernels.count())
            .field("kernel_ns", process.kernels.total_ns());
        out_.field("collective_ns", process.collective_ns);
    }

    void write(const analysis::DeviceActivity& device) {
        out_.field("process", device.process).field("name", device.name);
        out_.field("product", device.agent.product)
            .field("compute_units", device.agent.compute_units);
        out_.field("busy_ns", device.time.busy_ns).field("idle_ns", device.time.idle_ns);
        out_.field("peak_memory_bytes", device.peak_bytes);
    }

    void write(const Finding& finding) {
        out_.field("kind", finding.kind).field("title", finding.title);
        out_.field("subject", cut(finding.subject)).field("at_stake_ns", finding.at_stake_ns);
        out_.field("percent", finding.percent).field("evidence", finding.evidence);
        out_.field("next_step", finding.next_step);
        if (finding.example_ns == 0) return;
        out_.key("example").object([&] {
            const std::uint64_t start_ns = std::max(finding.example_start_ns, study_.start_ns());
            out_.field("offset_ns", start_ns - study_.start_ns());
            out_.field("duration_ns", finding.example_ns);
        });
    }

    void write(const analysis::LaunchSite& site) {
        const records::Frame& frame = site.frame;
        out_.field("place", cut(frame_text(frame, analysis::PathStyle::name)));
        out_.field("file", cut(frame.file)).field("line", frame.line);
        out_.field("function", cut(frame.function)).field("module", cut(frame.module));
        out_.field("count", site.launches.count).field("total_ns", site.launches.total_ns);
        std::vector<std::pair<std::string, analysis::Cost>> kernels(site.kernels.begin(),
                                                                    site.kernels.end());
        std::ranges::stable_sort(kernels, std::greater(),
                                 [](const auto& each) { return each.second.total_ns; });
        list("kernels", kernels, [&](const auto& kernel) {
            out_.field("name", cut(kernel.first)).field("count", kernel.second.count);
            out_.field("total_ns", kernel.second.total_ns);
        });
        out_.key("stack").list([&] {
            for (const auto& caller : site.callers)
                out_.value(cut(frame_text(caller, analysis::PathStyle::whole)));
        });
    }

    void write_kernel(const Row& row) {
        out_.field("brief_name", brief_name(row.name));
        out_.field("usual_launch", usual_launch(study_.activity, row.name));
        const auto shapes = study_.activity.shapes.find(valid_utf8(row.name));
        if (shapes == study_.activity.shapes.end()) return;
        out_.key("launches").objects(shapes->second, [&](const auto& entry) {
            const auto& [grid, workgroup] = entry.first;
            out_.field("grid", records::Extent<std::uint64_t>{grid[0], grid[1], grid[2]});
            out_.field("workgroup",
                       records::Extent<std::uint32_t>{workgroup[0], workgroup[1], workgroup[2]});
            out_.field("count", entry.second.count());
            out_.field("median_ns", std::llround(entry.second.median_ns()));
        });
    }

    void write_bytes(const Row& row) {
        out_.field("bytes", row.size_bytes);
        if (row.durations.total_ns() == 0 || row.durations.timed_count() < row.durations.count())
            return;
        out_.field("bytes_per_s",
                   static_cast<double>(row.size_bytes) * 1e9 / row.spread.total_ns());
    }

    void write_range(const Row& row) {
        const auto found = study_.activity.ranges.find(valid_utf8(row.name));
        const auto work =
            found != study_.activity.ranges.end() ? found->second : analysis::RangeWork();
        out_.field("kernels", work.kernels.count).field("kernel_ns", work.kernels.total_ns);
        out_.field("copies", work.copies.count).field("copy_ns", work.copies.total_ns);
    }

    void write_limits(const analysis::Limits& limits) {
        out_.field("peak_instructions_per_s", limits.peaks.instructions_per_s);
        out_.field("peak_bytes_per_s", limits.peaks.bytes_per_s);
        list("counted_kernels", limits.kernels, [&](const analysis::KernelLimits& kernel) {
            out_.field("name", cut(kernel.name)).field("brief_name", brief_name(kernel.name));
            out_.field("count", kernel.durations.count())
                .field("total_ns", kernel.durations.total_ns());
            if (kernel.memory) out_.field("memory_percent", kernel.memory->percent);
            if (kernel.compute) out_.field("compute_percent", kernel.compute->percent);
            if (kernel.instructions > 0) out_.field("instructions", kernel.instructions);
            if (kernel.bytes > 0) out_.field("bytes", kernel.bytes);
            out_.key("means").object([&] {
                for (const auto& [name, values] : counted_.at(kernel.name)->counters) {
                    out_.foreign_key(name).value(values.mean());
                }
            });
        });
    }

    void write_caveats(std::vector<std::string> remarks) {
        std::vector<std::string> warnings;
        std::vector<const trace::Catalog*> catalogs;
        for (const analysis::Study::Process& process : study_.processes) {
            const std::string whose =
                study_.processes.size() > 1 ? process.source->label + ": " : "";
            catalogs.push_back(&process.source->catalog());
            for (const std::string& gap : gaps(*catalogs.back()))
                warnings.push_back(cut(whose + gap));
            for (const std::string& note : notes(*catalogs.back()))
                remarks.push_back(cut(whose + note));
        }
        out_.field("is_complete", warnings.empty()).field("completeness", completeness(catalogs));
        std::ranges::move(inspection_warnings(study_.profile), std::back_inserter(warnings));
        std::ranges::move(inspection_notes(study_.profile), std::back_inserter(remarks));
        std::ranges::move(caveats_of(study_.activity), std::back_inserter(remarks));
        warnings.resize(std::min(warnings.size(), limits_.most_rows));
        remarks.resize(std::min(remarks.size(), limits_.most_rows));
        out_.field("warnings", warnings).field("notes", remarks);
    }

    Writer& out_;
    const analysis::Study& study_;
    const Abridgement& limits_;
    std::map<std::string_view, const analysis::CountedKernel*> counted_;
};

}  // namespace

void write_summary(Writer& out, const analysis::Study& study,
                   const std::vector<std::string>& remarks, const Abridgement& limits) {
    SummaryWriter(out, study, limits).write(remarks);
}

void write_gate(Writer& out, const Gate& gate) {
    out.field("exit_status", int{number(gate.outcome())});
    out.field("errors", gate.errors()).field("notes", gate.notes());
    const auto write = [&](const analysis::Difference& difference) {
        out.field("name", difference.name).field("verdict", name_of(difference.verdict));
        if (difference.rank) out.field("rank", *difference.rank);
        out.field("fails", gate.fails(difference));
        out.field("share_percent", difference.share_percent);
        if (difference.is_compared()) {
            out.field("a_ns", difference.before_ns).field("b_ns", difference.after_ns);
            out.field("change_percent", difference.change_percent);
            out.field("noise_percent", difference.noise_percent);
        }
        for (const auto& [key, row] :
             {std::pair("a", difference.before), {"b", difference.after}}) {
            if (row != nullptr)
                out.key(key).object([&, side = row] { write_durations(out, *side); });
        }
    };
    out.key("kernels").objects(gate.comparison().kernels, write);
    out.key("ranges").objects(gate.comparison().ranges, write);
}

}  // namespace warpwave::exports::json
