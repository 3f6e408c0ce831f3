#include "export/inspection_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "export/hot_text.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

std::string agent_label(const analysis::Profile& profile, AgentId agent) {
    return analysis::Names(profile.catalog, profile.naming).agent(agent);
}

using analysis::InspectionProfile;
using records::Sampling;
using records::SamplingUnit;
using CodeFormat = records::Code::Format;

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", with_separators(count), noun, count == 1 ? "" : "s");
}

std::string interval_text(const Sampling& plan) {
    if (plan.unit == SamplingUnit::microseconds) {
        return duration_text(static_cast<double>(plan.interval) * 1000);
    }
    return counted(plan.interval, plan.unit == SamplingUnit::cycles ? "cycle" : "instruction");
}

InspectionProfile::Agent results_of(const InspectionProfile& profile, AgentId agent) {
    const auto found = profile.agents.find(agent);
    return found != profile.agents.end() ? found->second : InspectionProfile::Agent{};
}

std::string sampling_lines(const analysis::Profile& profile) {
    std::string text;
    for (const auto& [agent, plan] : profile.catalog.samplings) {
        const InspectionProfile::Agent results = results_of(profile.inspection, agent);
        const bool is_idle =
            results.kernels.count() + results.samples + results.invalid_samples == 0;
        if (is_idle && profile.catalog.samplings.size() > 1) continue;
        text += fmt::format(
            "  {}: {}, {} every {}", agent_label(profile, agent),
            counted(results.samples, "sample"),
            plan.method == records::SamplingMethod::stochastic ? "stochastic" : "by host trap",
            interval_text(plan));
        if (results.invalid_samples > 0) {
            text += fmt::format("; {} more were invalid", with_separators(results.invalid_samples));
        }
        text += "\n";
    }
    return text.empty() ? "" : "\nPC sampling\n" + text;
}

std::string probe_lines(const InspectionProfile& profile) {
    std::string text;
    if (profile.thread_traces > 0) {
        text += fmt::format("Thread traces: {}, {}\n", counted(profile.thread_traces, "kernel"),
                            size_text(profile.thread_trace_bytes));
    }
    if (profile.counted_dispatches > 0) {
        const bool has_counts = !profile.hot_spots.empty() && !profile.hot_spots.back().sampling;
        text += fmt::format("Instruction counts: {}, {}\n",
                            counted(profile.counted_dispatches, "kernel"),
                            counted(has_counts ? profile.hot_spots.back().total : 0, "execution"));
    }
    return text.empty() ? "" : "\n" + text;
}

// How many of the plan's units pass in a nanosecond, roughly.
double units_per_ns(const Sampling& plan, const trace::Catalog& catalog) {
    if (plan.unit == SamplingUnit::microseconds) return 1e-3;
    const auto agent = catalog.agents.find(plan.agent);
    const bool has_clock = agent != catalog.agents.end() && agent->second.clock_mhz > 0;
    return has_clock ? agent->second.clock_mhz / 1e3 : 1;
}

std::string remedy_for_short_kernels(const Sampling& plan, double total, double longest) {
    constexpr double wanted_samples = 20;
    const bool is_time = plan.unit == SamplingUnit::microseconds;
    const double shortest_offered = is_time ? 50 : 1 << 14;  // by PoCL, and by CUDA
    if (total < 2 * shortest_offered || static_cast<double>(plan.interval) <= shortest_offered) {
        return "give them more work";
    }
    const auto fitting = static_cast<std::uint64_t>(
        std::max(std::min(total / wanted_samples, longest / 2), shortest_offered));
    std::uint64_t rounded = std::bit_floor(fitting);
    if (is_time) {
        rounded = 1;
        while (rounded * 10 <= fitting) rounded *= 10;
        rounded *= fitting / rounded;
    }
    return fmt::format("try --pc-sampling-interval {}, or give them more work", rounded);
}

std::string why_no_samples(const Sampling& plan, const InspectionProfile::Agent& results,
                           const trace::Catalog& catalog) {
    if (results.invalid_samples > 0) return "the device marked all of them as invalid";
    if (std::ranges::count(catalog.losses, records::PcSample::kind, &records::Loss::kind) > 0) {
        return "they were lost; a longer --pc-sampling-interval gives fewer to keep up with";
    }
    if (!catalog.ending || catalog.ending->reason == records::Ending::Reason::killed) {
        return "the process or the trace was probably cut off before they were delivered";
    }
    if (!results.kernels.is_timed()) {
        return "its kernels have no times of their own, as in a command buffer";
    }
    const auto total_ns = static_cast<double>(results.kernels.total_ns());
    const auto longest_ns = static_cast<double>(results.kernels.max_ns());
    const double rate = units_per_ns(plan, catalog);
    const auto interval = static_cast<double>(plan.interval);
    const std::string ran = "its kernels ran for " + duration_text(total_ns) + " in all";
    if (total_ns * rate < 10 * interval || longest_ns * rate < interval) {
        const std::string longest =
            longest_ns < total_ns ? ", the longest for " + duration_text(longest_ns) : "";
        return fmt::format("{}{}, which is too short for an interval of {}; {}", ran, longest,
                           interval_text(plan),
                           remedy_for_short_kernels(plan, total_ns * rate, longest_ns * rate));
    }
    return ran +
           ", which is long enough; another profiler or a debugger may hold the device, or they "
           "were launched through an API that is not sampled";
}

std::string_view remedy_for_lines(CodeFormat format) {
    if (format == CodeFormat::cubin) return "compile with nvcc's -lineinfo";
    if (format == CodeFormat::amd_elf) return "compile with hipcc's -g";
    return "add --source-lines, which needs a program that is built from source";
}

}  // namespace

std::string inspection_summary(const analysis::Profile& profile,
                               const std::optional<NamePattern>& annotated) {
    std::string text = sampling_lines(profile) + probe_lines(profile.inspection);
    const std::vector<analysis::HotSpots>& all = profile.inspection.hot_spots;
    bool has_annotation = false;
    for (const analysis::HotSpots& spots : all) {
        if (spots.sampling && all.size() > 1 && all[1].sampling) {
            text += fmt::format("\n{}, and agents that are sampled like it:\n",
                                agent_label(profile, spots.sampling->agent));
        }
        const std::string source =
            annotated ? annotated_functions(spots, *annotated) : source_excerpts(spots);
        has_annotation = has_annotation || !source.empty();
        text += hot_tables(spots) + source;
    }
    if (!annotated && !all.empty())
        text += "\nFor every line and instruction: warpwave summary --annotate\n";
    if (!annotated || has_annotation) return text;
    return text +
           (all.empty()
                ? "\nNothing to annotate: the trace has no PC samples or instruction counts.\n"
                : "\nNothing to annotate: no function with samples or counts matches.\n");
}

std::vector<std::string> inspection_warnings(const analysis::Profile& profile) {
    const InspectionProfile& inspection = profile.inspection;
    std::vector<std::string> warnings;
    for (const auto& [agent, plan] : profile.catalog.samplings) {
        const InspectionProfile::Agent results = results_of(inspection, agent);
        if (results.samples > 0 || results.kernels.count() == 0) continue;
        warnings.push_back(fmt::format("{} gave no PC samples: {}", agent_label(profile, agent),
                                       why_no_samples(plan, results, profile.catalog)));
    }
    if (inspection.probed_dispatches > 0 &&
        inspection.thread_traces + inspection.counted_dispatches == 0) {
        warnings.push_back(
            fmt::format("the device reported no instruction for the {} that it followed",
                        counted(inspection.probed_dispatches, "kernel")));
    }
    if (inspection.missing_counts > 0) {
        warnings.push_back(fmt::format("the trace lacks {}, so the executions are too few",
                                       counted(inspection.missing_counts, "instruction count")));
    }
    return warnings;
}

std::vector<std::string> inspection_notes(const analysis::Profile& profile) {
    std::vector<std::string> notes = profile.inspection.missing_tools;
    for (const CodeFormat format : profile.inspection.formats_without_lines) {
        notes.push_back(fmt::format("to see source lines, {}", remedy_for_lines(format)));
    }
    return notes;
}

}  // namespace warpwave::exports
