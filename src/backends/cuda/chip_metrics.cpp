#include "backends/cuda/chip_metrics.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "base/spelling.hpp"

namespace warpwave::cuda {
namespace {

using counters::NativeCounter;
using counters::Refusal;
using counters::Use;
using Cause = Refusal::Cause;
using Properties = CUpti_Profiler_Host_GetMetricProperties_Params;

constexpr std::array<std::pair<CUpti_MetricType, const char*>, 3> listed_suffixes{{
    {CUPTI_METRIC_TYPE_COUNTER, ".sum"},
    {CUPTI_METRIC_TYPE_RATIO, ".ratio"},
    {CUPTI_METRIC_TYPE_THROUGHPUT, ".avg.pct_of_peak_sustained_elapsed"},
}};

CUpti_ProfilerType profiler_for(Use use) {
    return use == Use::dispatch ? CUPTI_PROFILER_TYPE_RANGE_PROFILER
                                : CUPTI_PROFILER_TYPE_PM_SAMPLING;
}

std::string joined(std::span<const char* const> words) {
    std::string text;
    for (const char* word : words) text += (text.empty() ? "" : ", ") + std::string(word);
    return text;
}

// A base may start with a group, as in TPC.TriageCompute.sm__cycles_active.
std::string base_of(const std::string& name) {
    return name.substr(0, name.find('.', name.find("__")));
}

std::optional<Properties> properties_of(const Host& host, const std::string& name) {
    if (host == nullptr) return std::nullopt;
    auto params = WARPWAVE_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params,
                                  .pHostObject = host.get(), .pMetricName = name.c_str());
    if (profiler().cuptiProfilerHostGetMetricProperties(&params) != CUPTI_SUCCESS) return {};
    return params;
}

NativeCounter describe(const std::string& name, const Properties& properties) {
    const auto text = [](const char* given) { return given != nullptr ? given : ""; };
    return {name, text(properties.pDescription), text(properties.pHwUnit)};
}

std::vector<const char*> suffixes_of(const Host& host, const std::string& base,
                                     CUpti_MetricType type) {
    const auto found = call_profiler(
        profiler().cuptiProfilerHostGetSubMetrics, "list a metric's suffixes",
        WARPWAVE_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params, .pHostObject = host.get(),
                        .metricType = type, .pMetricName = base.c_str()));
    return {found.ppSubMetrics, found.ppSubMetrics + found.numOfSubmetrics};
}

// There are dozens, but most are the same few after each roll-up.
std::string summarize(const std::vector<const char*>& suffixes) {
    std::vector<const char*> roll_ups;
    std::vector<const char*> endings;
    for (const char* suffix : suffixes) {
        const std::string_view text = suffix;
        if (text.rfind('.') == 0) roll_ups.push_back(suffix);
        if (text.starts_with(".sum.")) endings.push_back(suffix + text.find('.', 1));
    }
    if (roll_ups.empty() || endings.empty()) return joined(suffixes);
    return joined(roll_ups) + ", perhaps followed by one of " + joined(endings);
}

// Null if the metric is fit for the use.
const char* why_unfit(const std::string& name, CUpti_MetricType type, Use use) {
    const auto has = [&name](const char* part) { return name.find(part) != std::string::npos; };
    if (use == Use::dispatch) return nullptr;
    if (has("_cycles_in_frame") || has("_cycles_in_region")) {
        return "samples belong to no frame or region; use the unit's cycles_elapsed";
    }
    // CUPTI loses the times of a few samples whenever its image fills up.
    if (has("gpu__time_") || has(".per_second")) {
        return "it depends on times; take a .sum, and the times of the samples";
    }
    if (use == Use::stream) return nullptr;
    const std::string suffix = name.substr(base_of(name).size());
    const std::string ending = suffix.substr(std::min(suffix.find('.', 1), suffix.size()));
    const bool adds_up = type == CUPTI_METRIC_TYPE_COUNTER &&
                         (suffix.starts_with(".sum") || suffix.starts_with(".avg")) &&
                         (ending.empty() || ending == ".peak_sustained_active" ||
                          ending == ".peak_sustained_elapsed");
    return adds_up ? nullptr
                   : "a rate or extreme cannot be totalled; take a .sum, or stream it with SPM";
}

void check_chip_name(const std::string& name) {
    const auto known = call_profiler(profiler().cuptiProfilerHostGetSupportedChips, "list chips",
                                     WARPWAVE_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params));
    const std::span chips(known.ppChipNames, known.numChips);
    if (std::ranges::find(chips, name) != chips.end()) return;
    throw Refusal(Cause::no_counters, "this CUPTI has no metrics for the chip '" + name +
                                          "'; it knows " + joined(chips));
}

}  // namespace

ChipMetrics::ChipMetrics(std::string chip_name) : chip_name_(std::move(chip_name)) {
    check_chip_name(chip_name_);
}

// A host is quick to open, and repeats its earlier answers in each list that it gives.
Host ChipMetrics::open(Use use) const {
    try {
        return open_host({chip_name_}, profiler_for(use));
    } catch (const Refusal&) {
        if (use == Use::dispatch) throw;
        return nullptr;  // older chips only lack PM sampling
    }
}

std::vector<NativeCounter> ChipMetrics::list(Use use) const {
    const Host host = open(use);
    std::vector<NativeCounter> listed;
    if (host == nullptr) return listed;
    for (const auto& [type, suffix] : listed_suffixes) {
        const auto found =
            call_profiler(profiler().cuptiProfilerHostGetBaseMetrics, "list metrics",
                          WARPWAVE_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params,
                                          .pHostObject = host.get(), .metricType = type));
        for (const std::string base : std::span(found.ppMetricNames, found.numMetrics)) {
            const std::string name = base + suffix;
            const bool is_in_group = base.find('.') != std::string::npos;
            if (is_in_group || why_unfit(name, type, use) != nullptr) continue;
            if (const auto properties = properties_of(host, name)) {
                listed.push_back(describe(name, *properties));
            }
        }
    }
    return listed;
}

std::optional<NativeCounter> ChipMetrics::find(const std::string& name) const {
    const std::string base = base_of(name);
    for (const Use use : {Use::dispatch, Use::stream}) {
        const Host host = open(use);
        const auto properties = properties_of(host, base);
        if (!properties) continue;
        const auto suffixes = suffixes_of(host, base, properties->metricType);
        if (std::ranges::find(suffixes, name.substr(base.size())) != suffixes.end()) {
            return describe(name, *properties);
        }
        throw Refusal(Cause::unknown_counter, in_quotes(name) +
                                                  " is not a whole metric: " + in_quotes(base) +
                                                  " needs one of " + summarize(suffixes));
    }
    return std::nullopt;
}

void ChipMetrics::check_use(const Host& host, const std::string& name, Use use) const {
    const auto properties = properties_of(host, name);
    const char* const reason = properties ? why_unfit(name, properties->metricType, use)
                                          : "`warpwave list` shows what it can";
    if (reason == nullptr) return;
    const char* const manner = use == Use::dispatch ? "for a dispatch"
                               : use == Use::device ? "for the whole device"
                                                    : "as a stream of samples";
    throw Refusal(Cause::not_on_agent,
                  chip_name_ + " cannot count '" + name + "' " + manner + ": " + reason);
}

std::unique_ptr<MetricSet> ChipMetrics::compile(
    const std::vector<std::string>& names, Use use,
    const std::vector<std::uint8_t>& availability) const {
    const Host host = open(use);
    for (const std::string& name : names) check_use(host, name, use);
    const Chip chip{chip_name_, availability};
    try {
        return std::make_unique<MetricSet>(chip, profiler_for(use), names);
    } catch (const Refusal&) {
        // CUPTI does not say which metric it refuses.
        for (const std::string& name : names) {
            try {
                const MetricSet alone(chip, profiler_for(use), {name});
            } catch (const Refusal&) {
                throw Refusal(Cause::not_on_agent, "this " + chip_name_ +
                                                       " lacks or hides the hardware behind '" +
                                                       name + "'; leave it out");
            }
        }
        throw;
    }
}

}  // namespace warpwave::cuda
