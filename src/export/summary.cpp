#include "export/summary.hpp"

#include <fmt/core.h>

#include <cstring>

#include "analysis/overhead.hpp"
#include "export/inspection_summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using Reason = records::Ending::Reason;

constexpr std::size_t line_width = 100;

std::string outcome(const trace::Catalog& catalog) {
    if (!catalog.ending) return "";
    const records::Ending& ending = *catalog.ending;
    const std::uint64_t start_ns = std::min(catalog.process.start_ns, ending.end_ns);
    std::string text =
        ", traced for " + duration_text(static_cast<double>(ending.end_ns - start_ns));
    if (ending.reason == Reason::exited && ending.code != 0) {
        text += fmt::format(", exit status {}", ending.code);
    } else if (ending.reason == Reason::killed) {
        text += fmt::format(", killed by signal {} ({})", ending.code,
                            strsignal(static_cast<int>(ending.code)));
    }
    return text;
}

std::string heading(const analysis::Study& study) {
    const analysis::Profile& profile = study.profile;
    const trace::Catalog& catalog = profile.catalog;
    std::string command;
    for (const auto& word : catalog.process.command) command += (command.empty() ? "" : " ") + word;
    const std::string rank =
        catalog.origin.rank
            ? fmt::format("{} rank {}, ", printable(catalog.process.host), *catalog.origin.rank)
            : "";
    std::string text =
        fmt::format("{} ({}pid {}{})\n", shortened(printable(command), line_width / 2), rank,
                    catalog.process.pid, outcome(catalog));
    analysis::Names names(catalog, profile.naming);
    for (const auto& [id, agent] : catalog.agents) {
        if (agent.type != records::AgentType::gpu || !profile.agents_used.contains(id)) continue;
        text += fmt::format("{}: {}\n", names.agent(id), printable(agent.product));
        for (const analysis::DeviceActivity& device : study.activity.devices) {
            if (device.agent.id == id)
                text += "  " + device_use(device.time, device.peak_bytes) + "\n";
        }
    }
    return text;
}

std::string untimed_work(const analysis::Profile& profile) {
    std::string text;
    const auto mention = [&](records::Timing timing, std::string_view what) {
        const std::uint64_t count = profile.work_by_timing[number(timing)];
        if (count == 0) return;
        text += fmt::format("Note: {} kernels or copies {}; they are counted, but add no time.\n",
                            with_separators(count), what);
    };
    mention(records::Timing::batch, "ran in command buffers, which devices time only as a whole");
    mention(records::Timing::missing, "got no times from the device");
    mention(records::Timing::failed, "ended in an error");
    return text;
}

std::string foot_of(const analysis::Study& study) {
    const analysis::Profile& profile = study.profile;
    const std::vector<std::string> problems = gaps(profile.catalog);
    const std::size_t error_count = errors(profile.catalog).size();
    std::string text = fmt::format(
        "\n{}.\n{}.\n{} records{}.\n", overhead_text(study), completeness(profile.catalog),
        with_separators(profile.record_count()), problems.empty() ? ", none lost" : "");
    for (std::size_t index = 0; index < problems.size(); ++index) {
        text += (index < error_count ? "Error: " : "Warning: ") + problems[index];
        text += problems[index].ends_with('?') ? "\n" : ".\n";
    }
    for (const std::string& warning : inspection_warnings(profile)) {
        text += "Warning: " + warning + ".\n";
    }
    for (const std::string& note : notes(profile.catalog)) text += "Note: " + note + ".\n";
    for (const std::string& note : inspection_notes(profile)) text += "Note: " + note + ".\n";
    return text + untimed_work(profile);
}

}  // namespace

std::string device_use(const analysis::DeviceTime& time, std::uint64_t peak_bytes) {
    const auto busy_ns = static_cast<double>(time.busy_ns);
    const auto idle_ns = static_cast<double>(time.idle_ns);
    return fmt::format("busy {} ({:.0f}%), idle {}{}", duration_text(busy_ns),
                       100 * busy_ns / std::max(busy_ns + idle_ns, 1.0), duration_text(idle_ns),
                       peak_bytes > 0 ? ", peak memory " + size_text(peak_bytes) : "");
}

std::string overhead_text(const analysis::Study& study) {
    const analysis::Overhead overhead = analysis::overhead_of(study);
    if (overhead.unknown) {
        constexpr std::array reasons{"kernels were held up to run alone", "kernels were sampled",
                                     "tracing has not been timed on AMD's GPUs"};
        return std::string("Overhead: not estimated, as ") + reasons.at(number(*overhead.unknown));
    }
    std::string time =
        fmt::format("Estimated overhead: {} to {} of host time", duration_text(overhead.least_ns),
                    duration_text(overhead.most_ns));
    if (overhead.run_ns == 0) return time;
    const double percent_per_ns = 100 / overhead.run_ns;
    const double most_percent = overhead.most_ns * percent_per_ns;
    const std::string share =
        most_percent < 0.1
            ? "under 0.1%"
            : fmt::format("{:.1f}% to {:.1f}%", overhead.least_ns * percent_per_ns, most_percent);
    return fmt::format("{} ({} of the run)", time, share);
}

std::string summary(const analysis::Study& study, const Screen& screen,
                    const std::optional<NamePattern>& annotated) {
    const std::string head = fitted(heading(study), screen);
    const std::string foot = fitted(foot_of(study), screen);
    return head + time_sections(study, screen, head + foot) +
           inspection_summary(study.profile, annotated) + foot;
}

}  // namespace warpwave::exports
