#include "cli/plan/counter_options.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/file.hpp"
#include "base/numbers.hpp"
#include "base/yaml.hpp"
#include "cli/common/output_options.hpp"

namespace warpwave::cli {
namespace {

using records::Counting;
using Unit = records::SampleInterval::Unit;
using options::pieces_of;
using options::Source;
using options::UsageError;
using options::Values;
using options::Words;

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

records::SampleInterval read_interval(const Values& given) {
    constexpr std::array<records::SampleInterval, 6> units{{{1, Unit::shader_cycles},
                                                            {1, Unit::reference_cycles},
                                                            {1, Unit::ns},
                                                            {1'000, Unit::ns},
                                                            {1'000'000, Unit::ns},
                                                            {1'000'000'000, Unit::ns}}};
    if (!given.has("spm-sample-interval")) return {};
    const auto [length, unit] = units.at(given.choice<std::size_t>("spm-sample-interval-unit"));
    return {given.number("spm-sample-interval", 1, 1'000'000'000) * length, unit};
}

// The variable holds the text. Of a file one byte too many is read, for the parser to refuse.
std::optional<records::ExtraCounters> read_extra_counters(const Values& given) {
    const options::Value* value = given.find("extra-counters");
    if (value == nullptr) return std::nullopt;
    const std::string word = given.setting("extra-counters");
    if (value->source == Source::variable) return {{value->place, word}};
    std::string text(max_yaml_bytes + 1, '\0');
    try {
        text.resize(File(word, O_RDONLY).read(text.data(), text.size()));
    } catch (const Error& error) {
        throw UsageError(std::string("--extra-counters: ") + error.what());
    }
    return {{word, {text.data(), text.size()}}};
}

records::KernelFilter read_filter(const Values& given) {
    records::KernelFilter filter{given.text("kernel-include-regex"),
                                 given.text("kernel-exclude-regex")};
    // An empty one is what a script's unset variable gives, and would exclude every kernel.
    if (filter.exclude == "") filter.exclude.reset();
    if (filter.include) check_pattern("--kernel-include-regex", *filter.include);
    if (filter.exclude) check_pattern("--kernel-exclude-regex", *filter.exclude);
    if (const auto words = given.words("kernel-iteration-range"); words && words != Words{""}) {
        filter.iterations = parse_iterations(*words);
    }
    return filter;
}

void add_groups(const Values& given, std::string_view name,
                std::vector<records::CounterGroup>& groups) {
    for (const Words& words : given.uses(name)) {
        const bool is_fast =
            name == "pmc" && given.table().find("pmc-fast") != nullptr && given.has("pmc-fast");
        groups.push_back(
            parse_counter_group(is_fast ? "--pmc-fast" : given.table().find(name)->flag(), words));
    }
}

records::CounterGroup joined(const std::vector<records::CounterGroup>& groups) {
    records::CounterGroup all;
    for (const records::CounterGroup& group : groups) {
        all.insert(all.end(), group.begin(), group.end());
    }
    return all;
}

// A variable may be set for all runs, also those to which it does not apply.
void refuse_unless(bool applies, const Values& given, std::string_view name, const char* need) {
    if (applies || !given.has(name) || given.is_from(name, Source::variable)) return;
    throw UsageError(fmt::format("{} needs {}", given.table().find(name)->flag(), need));
}

}  // namespace

records::CounterGroup parse_counter_group(const std::string& flag, const Words& words) {
    constexpr std::size_t max_names = 4096;
    const Words pieces = pieces_of(words, ",;+|");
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

bool batches_replays(const Values& given) { return given.setting("replay-mode") == "batch"; }

Counting read_counting(const Values& given) {
    const bool replays = given.setting("replay-mode") != "application";
    const std::string replay_flag = "--replay-mode " + given.setting("replay-mode");
    const bool streams = given.has("spm");
    const bool takes_turns = given.has("pmc-groups");
    const bool counts = given.has("pmc") || takes_turns;
    if (given.has("pmc") && takes_turns) {
        throw UsageError("pmc_groups and --pmc cannot be used in one run");
    }
    if (streams && counts) throw UsageError("--spm and --pmc cannot be used in one run");
    if (replays && streams) throw UsageError(replay_flag + " cannot be used with --spm");
    if (given.has("pmc-fast") && !counts) {
        throw UsageError("--pmc-fast needs a counter; warpwave list names them");
    }
    if (given.has("pmc-fast") && replays) {
        throw UsageError(replay_flag + " cannot be used with --pmc-fast, which has one pass");
    }
    if (replays && !counts && !given.is_from("replay-mode", Source::variable)) {
        throw UsageError(replay_flag + " needs --pmc");
    }
    if (!replays && given.is_on("kernel-replay-beta-enabled")) {
        throw UsageError("--kernel-replay-beta-enabled needs --replay-mode kernel");
    }
    refuse_unless(streams, given, "spm-sample-interval", "--spm");
    refuse_unless(streams, given, "spm-sample-interval-unit", "--spm");
    refuse_unless(takes_turns, given, "pmc-group-interval", "pmc_groups");
    if (streams) return Counting::streams;
    if (!counts) return Counting::nothing;
    return replays ? Counting::replays : Counting::dispatches;
}

records::CounterRequest read_counters(const Values& given) {
    records::CounterRequest request{.filter = read_filter(given),
                                    .interval = read_interval(given),
                                    .extra = read_extra_counters(given),
                                    .prefers_samples = given.has("pmc-fast")};
    for (const char* name : {"pmc", "pmc-groups", "spm"}) add_groups(given, name, request.groups);
    if (batches_replays(given) && request.groups.size() > 1) {
        request.groups = {joined(request.groups)};
    }
    if (given.has("pmc-groups") && read_counting(given) == Counting::dispatches) {
        request.launches_per_group = static_cast<std::uint32_t>(
            given.number("pmc-group-interval", 1, std::numeric_limits<std::uint32_t>::max()));
    }
    return request;
}

records::ListRequest read_listing(const Values& given) {
    using Subject = records::ListRequest::Subject;
    std::vector<records::CounterGroup> groups;
    for (const char* name : {"pmc", "spm"}) add_groups(given, name, groups);
    const Words& patterns = given.operands;
    const bool only_agents = given.is_on("agents");
    const bool only_inspection = given.is_on("pc-sampling");
    const bool is_about_names = (given.is_on("details") && !only_inspection) || !patterns.empty();
    const std::array subjects{is_about_names, only_agents, only_inspection};
    if (groups.size() + std::ranges::count(subjects, true) > 1) {
        throw UsageError(
            "list takes one of: patterns and --details, --agents, --pc-sampling, a --pmc, an "
            "--spm");
    }
    records::ListRequest request{.subject = only_agents ? Subject::agents : Subject::counters,
                                 .patterns = patterns,
                                 .extra = read_extra_counters(given)};
    for (const std::string& pattern : patterns) check_pattern("list", pattern);
    if (only_inspection) request.subject = Subject::inspection;
    if (!groups.empty()) {
        request.subject = given.has("spm") ? Subject::stream_fit : Subject::dispatch_fit;
        request.group = groups.front();
    }
    if (!given.has("device")) return request;
    request.device = as_number<std::uint32_t>(given.setting("device"));
    if (request.device) return request;
    throw UsageError("--device takes a number from 0, not '" + given.setting("device") + "'");
}

}  // namespace warpwave::cli
