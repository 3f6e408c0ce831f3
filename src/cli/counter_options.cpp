#include "cli/counter_options.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/file.hpp"
#include "base/kernel_names.hpp"
#include "base/yaml.hpp"
#include "cli/flag_values.hpp"
#include "cli/options.hpp"

namespace warpwave::cli {
namespace {

using records::Counting;
using Unit = records::SampleInterval::Unit;
using Words = std::vector<std::string>;

records::CounterChoice parse_counter(const std::string& flag, const std::string& text) {
    constexpr std::size_t max_name_bytes = 256;
    constexpr std::string_view device_mark = ":device=";
    records::CounterChoice choice{text.substr(0, text.find(':'))};
    const auto is_of_a_name = [](char letter) {
        return isalnum(letter) != 0 || letter == '_' || letter == '.';
    };
    if (choice.name.size() > max_name_bytes) {
        throw UsageError(fmt::format("{} takes names of up to {} bytes", flag, max_name_bytes));
    }
    if (choice.name.empty() || choice.name.starts_with('.') ||
        !std::ranges::all_of(choice.name, is_of_a_name)) {
        throw UsageError(fmt::format(
            "{} takes names of letters, digits, _ and dots, not '{}'; put -- before the program",
            flag, text));
    }
    if (choice.name == text) return choice;
    const std::string suffix = text.substr(choice.name.size());
    if (suffix.starts_with(device_mark)) {
        choice.device = as_number<std::uint32_t>(suffix.substr(device_mark.size()));
    }
    if (choice.device) return choice;
    throw UsageError(fmt::format("{} takes NAME or NAME:device=NUMBER, not '{}'", flag, text));
}

std::vector<records::IterationRange> parse_iterations(const Words& words) {
    std::vector<records::IterationRange> ranges;
    for (const std::string& piece : pieces_of(words, "[],")) {
        const std::size_t dash = piece.find('-');
        const auto first = as_number<std::uint64_t>(piece.substr(0, dash));
        const auto last =
            dash == std::string::npos ? first : as_number<std::uint64_t>(piece.substr(dash + 1));
        if (!first || !last || *first == 0 || *last < *first) {
            throw UsageError(
                "--kernel-iteration-range takes N or FIRST-LAST, counting up from 1, not '" +
                piece + "'");
        }
        ranges.push_back({*first, *last});
    }
    if (ranges.empty()) throw UsageError("--kernel-iteration-range needs an iteration, as in 2-5");
    return ranges;
}

records::SampleInterval parse_interval(const CounterFlags& flags) {
    constexpr std::uint64_t longest = 1'000'000'000;
    const std::map<std::string, records::SampleInterval> units{
        {"sclk_cycles", {1, Unit::shader_cycles}},
        {"refclk_cycles", {1, Unit::reference_cycles}},
        {"nsec", {1, Unit::ns}},
        {"usec", {1'000, Unit::ns}},
        {"msec", {1'000'000, Unit::ns}},
        {"sec", {1'000'000'000, Unit::ns}}};
    const auto unit = units.find(lower_case(flags.interval_unit.value_or("sclk_cycles")));
    if (unit == units.end()) {
        throw UsageError(
            "--spm-sample-interval-unit takes sclk_cycles, refclk_cycles, nsec, usec, msec or sec, "
            "not '" +
            flags.interval_unit.value_or("") + "'");
    }
    if (!flags.interval) return {};
    const std::uint64_t count = as_number<std::uint64_t>(*flags.interval).value_or(0);
    if (count == 0 || count > longest) {
        throw UsageError(
            fmt::format("--spm-sample-interval takes a whole number from 1 to {}, not '{}'",
                        longest, *flags.interval));
    }
    return {count * unit->second.length, unit->second.unit};
}

records::CounterGroup parse_counter_group(const std::string& flag, const Words& words) {
    constexpr std::size_t max_names = 4096;
    const Words pieces = pieces_of(words, ",");
    if (pieces.empty()) throw UsageError(flag + " needs a counter; warpwave list names them");
    if (pieces.size() > max_names) {
        throw UsageError(fmt::format("{} takes up to {} counters", flag, max_names));
    }
    records::CounterGroup group;
    for (const std::string& piece : pieces) {
        const records::CounterChoice choice = parse_counter(flag, piece);
        if (std::ranges::find(group, choice) == group.end()) group.push_back(choice);
    }
    return group;
}

// One byte too many is read, for the parser to refuse.
records::ExtraCounters read_extra_counters(const std::string& path) {
    std::string text(max_yaml_bytes + 1, '\0');
    try {
        text.resize(File(path, O_RDONLY).read(text.data(), text.size()));
    } catch (const Error& error) {
        throw UsageError(std::string("--extra-counters: ") + error.what());
    }
    return {path, text};
}

void check_pattern(const std::string& flag, const std::string& pattern) {
    try {
        const NamePattern checked(pattern);
    } catch (const Error& error) {
        throw UsageError(fmt::format("{} cannot use '{:.80}' as a regular expression: {}", flag,
                                     pattern, error.what()));
    }
}

}  // namespace

Counting resolve_counting(const CounterFlags& flags) {
    const std::string mode = lower_case(flags.replay_mode.value_or("application"));
    if (mode != "application" && mode != "kernel") {
        throw UsageError("--replay-mode takes application or kernel, not '" + mode + "'");
    }
    const bool replays = mode == "kernel";
    if (flags.spm && !flags.pmc.empty()) {
        throw UsageError("--spm and --pmc cannot be used in one run");
    }
    if (replays && flags.spm) throw UsageError("--replay-mode kernel cannot be used with --spm");
    if (replays && flags.pmc.empty()) throw UsageError("--replay-mode kernel needs --pmc");
    if (!replays && flags.replay_beta == true) {
        throw UsageError("--kernel-replay-beta-enabled needs --replay-mode kernel");
    }
    if (flags.spm) return Counting::streams;
    if (flags.interval || flags.interval_unit) throw UsageError("a sample interval needs --spm");
    if (flags.pmc.empty()) return Counting::nothing;
    return replays ? Counting::replays : Counting::dispatches;
}

records::CounterRequest resolve_counters(const CounterFlags& flags) {
    records::CounterRequest request{.filter = {flags.include, flags.exclude},
                                    .interval = parse_interval(flags)};
    for (const Words& words : flags.pmc) {
        request.groups.push_back(parse_counter_group("--pmc", words));
    }
    if (flags.spm) request.groups.push_back(parse_counter_group("--spm", *flags.spm));
    // An empty one is what a script's unset variable gives, and would exclude every kernel.
    if (flags.exclude == "") request.filter.exclude.reset();
    if (flags.include) check_pattern("--kernel-include-regex", *flags.include);
    if (flags.exclude) check_pattern("--kernel-exclude-regex", *flags.exclude);
    if (flags.iterations) request.filter.iterations = parse_iterations(*flags.iterations);
    if (flags.extra_file) request.extra = read_extra_counters(*flags.extra_file);
    return request;
}

records::ListRequest resolve_listing(const ListFlags& flags) {
    using Subject = records::ListRequest::Subject;
    const records::CounterRequest counters = resolve_counters(flags.counters);
    const bool only_inspection = flags.only_inspection == true;
    const bool is_about_names = (flags.details && !only_inspection) || !flags.patterns.empty();
    const std::array subjects{is_about_names, flags.only_agents, only_inspection};
    if (counters.groups.size() + std::ranges::count(subjects, true) > 1) {
        throw UsageError(
            "list takes one of: patterns and --details, --agents, --pc-sampling, a --pmc, an "
            "--spm");
    }
    records::ListRequest request{.subject = flags.only_agents ? Subject::agents : Subject::counters,
                                 .patterns = flags.patterns,
                                 .extra = counters.extra};
    for (const std::string& pattern : flags.patterns) check_pattern("list", pattern);
    if (only_inspection) request.subject = Subject::inspection;
    if (!counters.groups.empty()) {
        request.subject = flags.counters.spm ? Subject::stream_fit : Subject::dispatch_fit;
        request.group = counters.groups.front();
    }
    if (!flags.device) return request;
    request.device = as_number<std::uint32_t>(*flags.device);
    if (request.device) return request;
    throw UsageError("--device takes a number from 0, not '" + *flags.device + "'");
}

}  // namespace warpwave::cli
