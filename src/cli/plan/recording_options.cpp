#include "cli/plan/recording_options.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/numbers.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"
#include "cli/plan/tool_library.hpp"
#include "records/openmp.hpp"
#include "records/ranks.hpp"

namespace warpwave::cli {
namespace {

using options::Source;
using options::Values;
using options::Words;
using records::Settings;

constexpr std::pair<const char*, bool Settings::*> traced_by_flag[]{
    {"kernel-trace", &Settings::kernels},
    {"memory-copy-trace", &Settings::copies},
    {"memory-allocation-trace", &Settings::allocations},
    {"scratch-memory-trace", &Settings::scratch_memory}};

bool is_traced(const Values& given, const records::Family& family) {
    return family.flag != nullptr && given.is_on(family.flag);
}

bool any_is_asked_for(const Values& given, std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto name) { return is_asked_for(given, name); });
}

std::uint32_t read_openmp_operations(const Values& given) {
    std::optional<Words> words = given.words("ompt-trace");
    if (!words) return 0;
    if (words->empty()) words = {"all"};
    if (given.is_from("ompt-trace", Source::file)) words = options::pieces_of(*words, ",");
    std::uint32_t chosen = 0;
    for (const std::string& word : *words) {
        const std::optional<bool> answer = options::as_boolean(word);
        const std::uint32_t named =
            records::openmp_operations_in(answer ? "all" : lower_case(word));
        if (named == 0) {
            throw UsageError("--ompt-trace takes yes, no, or categories separated by spaces, not " +
                             in_quotes(word));
        }
        chosen = answer == false ? 0 : chosen | named;
    }
    return chosen;
}

bool has_tracing_flag(const Values& given) {
    return any_is_asked_for(
               given, {"runtime-trace", "sys-trace", "hip-trace", "hsa-trace", "kokkos-trace"}) ||
           std::ranges::any_of(traced_by_flag,
                               [&](auto each) { return given.is_on(each.first); }) ||
           std::ranges::any_of(records::families,
                               [&](auto& each) { return is_traced(given, each); });
}

bool refuses_any_tracing(const Values& given) {
    const auto is_refused = [&](const char* name) {
        return name != nullptr && given.answer(name) == false;
    };
    return std::ranges::any_of(std::array{"runtime-trace", "hip-trace"}, is_refused) ||
           std::ranges::any_of(traced_by_flag, [&](auto each) { return is_refused(each.first); }) ||
           std::ranges::any_of(records::families, is_refused, &records::Family::flag);
}

void set_unless_given(Values& given, std::string_view name, const char* answer) {
    if (given.has(name)) return;
    given.set(*given.table().find(name), {{{answer}}, Source::aggregate, "the default"});
}

void add_default_tracing(ProfileCommand& command) {
    Values& given = command.options;
    const Settings& settings = command.settings;
    if (command.is_drop_in || command.has_tracing_flag || settings.inspects_kernels ||
        settings.counting != records::Counting::nothing) {
        return;
    }
    // With nothing switched on, a "no" takes something away from the default.
    if (given.answer("hip-trace") == false) set_unless_given(given, "hip-runtime-trace", "no");
    set_unless_given(given, "runtime-trace", "yes");
}

records::CollectionPeriod parse_period(const std::string& text, double unit_ns) {
    constexpr double longest_ns = 10 * 365.25 * 86'400e9;
    const auto refusal = [&](const char* need) {
        return UsageError(
            fmt::format("--collection-period takes {}, not {}", need, in_quotes(text)));
    };
    const Words parts = split(text, ':');
    const auto part = [&](std::size_t index) {
        return parts.size() == 3 && std::ranges::count(text, ':') == 2 ? parts[index] : "";
    };
    const auto delay = options::as_real_number(part(0));
    const auto duration = options::as_real_number(part(1));
    const auto repeats = as_number<std::uint64_t>(part(2));
    if (!delay || !duration || !repeats) throw refusal("DELAY:DURATION:REPEAT, as in 0.5:2:1");
    if ((*delay + *duration) * unit_ns > longest_ns) throw refusal("up to ten years");
    const auto in_ns = [&](double time) {
        return static_cast<std::uint64_t>(std::llround(time * unit_ns));
    };
    if (in_ns(*duration) == 0) throw refusal("a duration above 0");
    return {in_ns(*delay), in_ns(*duration), *repeats};
}

records::IterationRange parse_ranks(const std::string& piece) {
    const std::size_t dash = piece.find('-');
    const auto first = as_number<std::uint32_t>(piece.substr(0, dash));
    const auto last =
        dash == std::string::npos ? first : as_number<std::uint32_t>(piece.substr(dash + 1));
    if (first && last && *first <= *last) return {*first, *last};
    throw UsageError("--profile-mpi-ranks takes N or FIRST-LAST, as in 0-3,8, not " +
                     in_quotes(piece));
}

// A bare name is for the loader to find.
std::string checked_preload(const std::string& library) {
    const auto refusal = [&](const std::string& reason) {
        return UsageError("--preload cannot use " + in_quotes(library) + ": " + reason);
    };
    if (library.find(' ') != std::string::npos) throw refusal("LD_PRELOAD cannot hold a space");
    const bool is_path = library.find('/') != library.npos && library.find('$') == library.npos;
    if (is_path && access(library.c_str(), R_OK) != 0) throw refusal(describe_errno(errno));
    return library;
}

}  // namespace

bool is_asked_for(const Values& given, std::string_view name) {
    return given.is_on(name) && !given.is_from(name, Source::aggregate);
}

void resolve_tracing(ProfileCommand& command) {
    Values& given = command.options;
    Settings& settings = command.settings;
    settings.openmp_operations = read_openmp_operations(given);
    command.has_tracing_flag = has_tracing_flag(given) || settings.openmp_operations != 0;
    command.chooses_tracing = command.has_tracing_flag || refuses_any_tracing(given);
    add_default_tracing(command);
    settings.records_stacks = given.is_on("backtrace");
    if (settings.inspects_kernels || settings.records_stacks) {
        set_unless_given(given, "kernel-trace", "yes");
    }
    given.expand_aggregates();

    for (const auto& [name, setting] : traced_by_flag) settings.*setting = given.is_on(name);
    for (const records::Family& family : records::families) {
        if (is_traced(given, family)) settings.trace(family.api);
    }
    settings.cuda_getters = given.is_on("cuda-getter-trace");
    settings.cuda_inner_calls = given.is_on("cuda-trace") && given.is_on("sys-trace");
    settings.renames_kernels = given.is_on("kernel-rename");
    settings.starts_paused = given.is_on("selected-regions");
    settings.counts_resumes = settings.starts_paused && given.is_on("selected-regions-ref-count");
}

std::vector<records::CollectionPeriod> read_periods(const Values& given) {
    constexpr std::size_t max_periods = 1000;
    constexpr std::array units_ns{1e0, 1e3, 1e6, 1e9, 60e9, 3600e9};
    if (!given.has("collection-period")) return {};
    if (given.is_on("selected-regions")) {
        throw UsageError("--collection-period and --selected-regions cannot be used in one run");
    }
    const Words words = options::pieces_of(*given.words("collection-period"), ";");
    if (words.empty() || words.size() > max_periods) {
        throw options::SyntaxError(
            fmt::format("--collection-period takes 1 to {} of DELAY:DURATION:REPEAT", max_periods));
    }
    const double unit_ns = given.is_from("collection-period", Source::variable)
                               ? 1
                               : units_ns.at(given.choice<std::size_t>("collection-period-unit"));
    std::vector<records::CollectionPeriod> periods;
    for (const std::string& word : words) periods.push_back(parse_period(word, unit_ns));
    return periods;
}

records::RankChoice read_ranks(const Values& given) {
    records::RankChoice choice{.rank_variable = given.setting("mpi-world-rank-variable"),
                               .size_variable = given.setting("mpi-world-size-variable")};
    if (choice.rank_variable.empty() != choice.size_variable.empty()) {
        throw UsageError(
            "--mpi-world-rank-variable and --mpi-world-size-variable must be given together");
    }
    for (const std::string& piece : options::pieces_of({given.setting("profile-mpi-ranks")}, ",")) {
        choice.ranges.push_back(parse_ranks(piece));
    }
    // With a launcher inside, the size is not known yet.
    const std::uint32_t world_size = records::own_rank(choice).world_size;
    if (const auto mistake = why_not_of_job(choice, world_size); mistake && world_size > 1) {
        throw UsageError(*mistake);
    }
    return choice;
}

collector::Injections read_injections(const Values& given) {
    const bool needs_markers = any_is_asked_for(given, {"marker-trace", "kernel-rename"}) ||
                               given.is_on("selected-regions");
    collector::Injections injections{
        .roctx = needs_markers && !given.is_on("suppress-marker-preload"),
        .openmp = read_openmp_operations(given) != 0,
        .kokkos = given.is_on("kokkos-trace"),
        .hip = any_is_asked_for(given, {"hip-trace", "hip-runtime-trace", "hip-compiler-trace"})};
    for (const std::string& tool : given.words("tool").value_or(Words())) {
        injections.tools.push_back(checked_tool_library(tool));
    }
    for (const std::string& word : given.words("preload").value_or(Words())) {
        for (const std::string& library : split(word, ':')) {
            injections.preloads.push_back(checked_preload(library));
        }
    }
    return injections;
}

}  // namespace warpwave::cli
