#include "cli/plan/live_options.hpp"

#include <fmt/core.h>

#include "base/spelling.hpp"

namespace warpwave::cli {
namespace {

using options::Values;

// A number, and the letters after it.
std::pair<std::optional<double>, std::string> amount_and_unit(const std::string& text) {
    const std::size_t end = text.find_last_of("0123456789.") + 1;
    std::string unit = lower_case(text.substr(end));
    std::erase(unit, ' ');
    return {options::as_real_number(text.substr(0, end)), unit};
}

std::uint64_t read_history_bytes(const std::string& text) {
    constexpr double mib = 1 << 20;
    auto [amount, unit] = amount_and_unit(text);
    double unit_bytes = unit.empty() || unit == "b" ? 1 : 0;
    for (const auto& [letter, bytes] : {std::pair("k", 1024.0), {"m", mib}, {"g", 1024 * mib}}) {
        for (const char* end : {"", "b", "ib"}) {
            if (unit == std::string(letter) + end) unit_bytes = bytes;
        }
    }
    const double size_bytes = amount.value_or(0) * unit_bytes;
    if (size_bytes >= mib && size_bytes <= mib * mib) return static_cast<std::uint64_t>(size_bytes);
    throw UsageError("--flight-recorder takes a size from 1M to 1024G, not " + in_quotes(text));
}

collector::TimeLimit read_limit(const std::string& text) {
    constexpr double longest_ns = 1e18;
    const std::size_t colon = text.rfind(':');
    const auto [amount, unit] = amount_and_unit(text.substr(colon + 1));
    const auto limit_ns = static_cast<double>(amount.value_or(0) * options::unit_length_ns(unit));
    if (colon == std::string::npos || limit_ns < 1 || limit_ns > longest_ns) {
        throw UsageError("--flight-trigger takes REGEX:TIME with a unit, as in step:50ms, not " +
                         in_quotes(text));
    }
    try {
        return {NamePattern(text.substr(0, colon)), static_cast<std::uint64_t>(limit_ns)};
    } catch (const Error& error) {
        throw UsageError(fmt::format("--flight-trigger {} is not a regular expression: {}",
                                     in_quotes(text.substr(0, colon)), error.what()));
    }
}

void resolve_flight(ProfileCommand& command) {
    const Values& given = command.options;
    if (!given.has("flight-recorder")) {
        if (!given.has("flight-trigger") && !given.has("flight-saves")) return;
        throw UsageError("--flight-trigger and --flight-saves need --flight-recorder SIZE");
    }
    if (given.is_on("att")) {
        throw UsageError("--flight-recorder cannot hold thread traces, which have no fixed size");
    }
    command.flight = {.history_bytes = read_history_bytes(given.setting("flight-recorder")),
                      .most_saves = given.number("flight-saves", 1, 1'000'000)};
    for (const std::string& word : given.words("flight-trigger").value_or(options::Words())) {
        command.flight.limits.push_back(read_limit(word));
    }
    if (given.has("flight-trigger") && command.flight.limits.empty()) read_limit("");
}

// These take effect as a program starts.
void refuse_what_cannot_attach(const ProfileCommand& command) {
    const records::Settings& settings = command.settings;
    const collector::Injections& injections = command.injections;
    const std::pair<bool, const char*> wishes[]{
        {settings.counting != records::Counting::nothing, "counters"},
        {settings.inspects_kernels || settings.adds_source_lines, "looking inside kernels"},
        {settings.records_stacks, "--backtrace"},
        {injections.kokkos || injections.openmp, "--kokkos-trace or --ompt-trace"},
        {settings.renames_kernels || settings.starts_paused,
         "--kernel-rename or --selected-regions"},
        {!injections.tools.empty() || !injections.preloads.empty(), "--tool or --preload"}};
    for (const auto& [is_wanted, what] : wishes) {
        if (!is_wanted) continue;
        throw UsageError(fmt::format(
            "--pid cannot be used with {}: give that with --start-paused when the program starts",
            what));
    }
    if (!settings.periods.empty() || settings.awaits_start) {
        throw UsageError("--pid cannot be used with --collection-period or --start-paused");
    }
}

}  // namespace

void resolve_live_control(ProfileCommand& command) {
    constexpr std::uint64_t most_pid = 1 << 22;
    constexpr std::uint64_t longest_ms = 1'000'000'000'000;
    const Values& given = command.options;
    command.settings.awaits_start = given.is_on("start-paused");
    resolve_flight(command);
    if (!given.has("pid")) {
        if (!given.is_from("attach-duration-msec", options::Source::command_line)) return;
        throw UsageError("--attach-duration-msec needs --pid");
    }
    if (!command.program.empty()) throw UsageError("--pid cannot be used with a program to run");
    refuse_what_cannot_attach(command);
    Attachment& attachment = command.attachment.emplace();
    attachment.pid = static_cast<std::uint32_t>(given.number("pid", 1, most_pid));
    attachment.has_children = given.is_on("attach-children");
    if (given.has("attach-duration-msec")) {
        attachment.duration_ns = given.number("attach-duration-msec", 0, longest_ms) * ns_per_ms;
    }
}

}  // namespace warpwave::cli
