#include "export/job_summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::Profile;
using analysis::Source;

class ProcessTable {
  public:
    explicit ProcessTable(const analysis::Timeline& timeline)
        : start_ns_(std::ranges::min_element(timeline.sources, {}, &Source::start_ns)->start_ns()) {
        for (const Source& source : timeline.sources) {
            label_width_ = std::max(label_width_, printable(source.label).size());
        }
    }

    std::string heading() const {
        return line("Process", "Start", "Length", "Kernels", "Kernel time", "Records", "Ending");
    }

    std::string line_of(const Source& source, const Profile& profile) const {
        const auto kernels = analysis::total_of(profile.rows_of(analysis::Domain::kernel_dispatch));
        return line(printable(source.label), time(source.start_ns() - start_ns_),
                    time(source.end_ns() - source.start_ns()), with_separators(kernels.count()),
                    time(kernels.total_ns()), with_separators(profile.record_count()),
                    analysis::ending_text(source.catalog()));
    }

  private:
    static std::string time(auto duration_ns) {
        return duration_text(static_cast<double>(duration_ns));
    }

    std::string line(std::string_view label, const auto&... cells) const {
        return fmt::format("{:<{}}  {:>9}  {:>9}  {:>10}  {:>11}  {:>11}  {}\n", label,
                           label_width_, cells...);
    }

    std::uint64_t start_ns_;
    std::size_t label_width_ = 0;
};

}  // namespace

std::vector<std::string> gaps(const analysis::Timeline& timeline) {
    std::vector<std::string> sentences;
    for (const Source& source : timeline.sources) {
        const std::string whose = timeline.sources.size() > 1 ? printable(source.label) + ": " : "";
        for (const std::string& gap : gaps(source.catalog())) sentences.push_back(whose + gap);
    }
    return sentences;
}

std::string completeness(const analysis::Timeline& timeline) {
    std::vector<const trace::Catalog*> catalogs;
    catalogs.reserve(timeline.sources.size());
    for (const Source& source : timeline.sources) catalogs.push_back(&source.catalog());
    return completeness(catalogs);
}

std::string job_summary(const analysis::Timeline& timeline, const analysis::Naming& naming) {
    const ProcessTable table(timeline);
    std::string text = fmt::format("{} processes\n\n{}", timeline.sources.size(), table.heading());
    Profile sum{.naming = naming};
    for (const Source& source : timeline.sources) {
        const Profile profile = analysis::profile_of(source, naming);
        text += table.line_of(source, profile);
        sum.add(profile);
    }
    const std::vector<std::string> problems = gaps(timeline);
    text += time_sections(sum);
    text += fmt::format("\n{}.\n{} records{}.\n", completeness(timeline),
                        with_separators(sum.record_count()), problems.empty() ? ", none lost" : "");
    for (const std::string& problem : problems) text += "Warning: " + problem + ".\n";
    for (const std::string& remark : timeline.remarks) text += "Note: " + printable(remark) + ".\n";
    if (sum.inspection.event_count > 0) text += "For the hot lines: warpwave summary --each\n";
    return text;
}

}  // namespace warpwave::exports
