#include "export/job_summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "export/summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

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

    std::string line_of(const analysis::Study::Process& process) const {
        const Source& source = *process.source;
        const analysis::Statistics& kernels = process.kernels;
        return line(printable(source.label), time(source.start_ns() - start_ns_),
                    time(source.end_ns() - source.start_ns()), with_separators(kernels.count()),
                    time(kernels.total_ns()), with_separators(process.record_count),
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

std::string job_summary(const analysis::Timeline& timeline, const analysis::Naming& naming,
                        const Screen& screen) {
    const analysis::Study study = analysis::study_of(timeline.sources, naming);
    const ProcessTable table(timeline);
    std::string head = fmt::format("{} processes\n\n{}", timeline.sources.size(), table.heading());
    const std::size_t count = study.processes.size();
    const std::size_t shown =
        screen.height > 0 ? std::min(count, std::max<std::size_t>(screen.height / 5, 4)) : count;
    for (const auto& process : std::span(study.processes).first(shown))
        head += table.line_of(process);
    if (shown < count) head += fmt::format("({} more, which a pipe gets)\n", count - shown);
    if (const auto& devices = study.activity.devices; !devices.empty()) {
        const auto fullest =
            std::ranges::max_element(devices, {}, &analysis::DeviceActivity::peak_bytes);
        head += fitted(fmt::format("\nDevices, over all processes: {}\n",
                                   device_use(study.activity.device_time(), fullest->peak_bytes)),
                       screen);
    }
    const std::vector<std::string> problems = gaps(timeline);
    std::string foot = fmt::format(
        "\n{}.\n{}.\n{} records{}.\n", overhead_text(study), completeness(timeline),
        with_separators(study.profile.record_count()), problems.empty() ? ", none lost" : "");
    for (const std::string& problem : problems) foot += "Warning: " + problem + ".\n";
    for (const std::string& remark : timeline.remarks) foot += "Note: " + printable(remark) + ".\n";
    if (study.profile.inspection.event_count > 0) {
        foot += "For the hot lines: warpwave summary --each\n";
    }
    foot = fitted(foot, screen);
    return head + time_sections(study, screen, head + foot) + foot;
}

}  // namespace warpwave::exports
