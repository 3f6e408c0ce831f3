#include "export/summary.hpp"

#include <fmt/core.h>

#include <cstring>

#include "export/inspection_summary.hpp"
#include "export/text.hpp"

namespace warpwave::exports {
namespace {

using analysis::Domain;
using analysis::Row;
using Reason = records::Ending::Reason;

constexpr std::size_t line_width = 100;
constexpr std::size_t name_width = 44;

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

std::string heading(const analysis::Profile& profile) {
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
    }
    return text;
}

// MEMORY_COPY_HOST_TO_DEVICE becomes "host to device".
std::string plain_operation(const Row& row) {
    const std::string prefix = std::string(name_of(row.domain)) + "_";
    std::string words = row.name.starts_with(prefix) ? row.name.substr(prefix.size()) : row.name;
    for (char& letter : words) letter = letter == '_' ? ' ' : static_cast<char>(tolower(letter));
    return row.size_bytes > 0 ? words + ", " + size_text(row.size_bytes) : words;
}

std::string line(const std::string& name, const analysis::Statistics& times,
                 const analysis::Statistics& whole) {
    const auto time = [&](auto duration_ns) {
        return times.is_timed() ? duration_text(static_cast<double>(duration_ns)) : "-";
    };
    return fmt::format("  {:<{}} {:>11} {:>9} {:>6.1f}% {:>9} {:>9}\n",
                       shortened(printable(name), name_width), name_width,
                       with_separators(times.count()), time(times.total_ns()),
                       times.percent_of(whole), time(times.mean_ns()), time(times.max_ns()));
}

std::string section(std::string_view title, const std::vector<Row>& rows, std::size_t max_rows) {
    if (rows.empty()) return "";
    std::string text = fmt::format("\n{:<{}} {:>11} {:>9} {:>7} {:>9} {:>9}\n", title,
                                   name_width + 2, "Count", "Total", "Share", "Mean", "Max");
    const analysis::Statistics whole = analysis::total_of(rows);
    const std::size_t shown = rows.size() <= max_rows ? rows.size() : max_rows - 1;
    analysis::Statistics rest;
    for (std::size_t index = 0; index < rows.size(); ++index) {
        const Row& row = rows[index];
        const bool is_operation = row.domain == Domain::memory_copy ||
                                  row.domain == Domain::memory_allocation ||
                                  row.domain == Domain::scratch_memory;
        if (index < shown) {
            text += line(is_operation ? plain_operation(row) : row.name, row.durations, whole);
        } else {
            rest.merge(row.durations);
        }
    }
    if (shown == rows.size()) return text;
    return text + line(fmt::format("({} more)", rows.size() - shown), rest, whole);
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

}  // namespace

std::string time_sections(const analysis::Profile& profile) {
    std::string text = section("Kernels", profile.rows_of(Domain::kernel_dispatch), 10);
    text += counter_summary(profile.counters);
    text += section("Copies", profile.rows_of(Domain::memory_copy), 6);
    text += section("Allocations", profile.rows_of(Domain::memory_allocation), 4);
    text += section("Scratch memory", profile.rows_of(Domain::scratch_memory), 3);
    text += section("OpenCL calls", profile.rows_of(Domain::opencl_api), 6);
    text += section("CUDA calls", profile.rows_of(Domain::cuda_api), 6);
    text += section("HIP calls", profile.rows_of(Domain::hip_api), 6);
    text += section("HSA calls", profile.rows_of(Domain::hsa_api), 6);
    text += section("RCCL calls", profile.rows_of(Domain::rccl_api), 6);
    text += section("rocDecode calls", profile.rows_of(Domain::rocdecode_api), 6);
    text += section("rocJPEG calls", profile.rows_of(Domain::rocjpeg_api), 6);
    text += section("Markers", profile.rows_of(Domain::marker_api), 10);
    return text + section("OpenMP", profile.rows_of(Domain::openmp), 6);
}

std::string summary(const analysis::Profile& profile, const std::optional<NamePattern>& annotated) {
    std::string text =
        heading(profile) + time_sections(profile) + inspection_summary(profile, annotated);
    const std::vector<std::string> problems = gaps(profile.catalog);
    const std::size_t error_count = errors(profile.catalog).size();
    text +=
        fmt::format("\n{}.\n{} records{}.\n", completeness(profile.catalog),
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

}  // namespace warpwave::exports
