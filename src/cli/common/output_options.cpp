#include "cli/common/output_options.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include "base/spelling.hpp"
#include "options/variables.hpp"

namespace warpwave::cli {
namespace {

using options::boolean;
using options::list;
using options::text;
using options::UsageError;
using options::Values;
using options::Words;

Words split_groups(const std::string& text) {
    constexpr std::string_view separator = "##@@##";
    Words groups;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        groups.push_back(text.substr(start, end - start));
        start = end + separator.size();
    }
    return groups;
}

}  // namespace

OptionList operator+(OptionList first, const OptionList& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

std::set<exports::Format> read_formats(const Values& given) {
    std::set<exports::Format> formats;
    for (const std::string& name : given.words("output-format").value_or(Words())) {
        formats.insert(static_cast<exports::Format>(given.index_of("output-format", name)));
    }
    return formats;
}

OptionList redirection_options() {
    return {options::text("-d --output-directory", "DIR", "Folder for all files"),
            options::text("-o --output-file", "PREFIX", "Start of each file's name"),
            options::list("-f --output-format", "FORMAT...", "What to write beside the .wwt trace",
                          {.choices = format_choices})};
}

OptionList naming_options() {
    return {
        boolean("-M --mangled-kernels",
                "Leave kernels' names as their symbols are; the variable says the opposite",
                {.variable = "ROCPROF_DEMANGLE_KERNELS", .read_variable = options::opposite}),
        boolean("-T --truncate-kernels", "Cut kernels' names to the bare function; wins over -M",
                {.variable = "ROCPROF_TRUNCATE_KERNELS"}),
        text("-A --agent-index", "LABEL", "How agents are numbered",
             {.choices = "absolute relative type-relative",
              .fallback = "relative",
              .variable = "ROCPROF_AGENT_INDEX"})};
}

analysis::Naming read_naming(const Values& given) {
    analysis::Naming naming{.agents = given.choice<analysis::AgentIndex>("agent-index")};
    if (given.is_on("mangled-kernels")) naming.kernels = KernelNameStyle::mangled;
    if (given.is_on("truncate-kernels")) naming.kernels = KernelNameStyle::truncated;
    return naming;
}

options::Option stored_rename_option() {
    return options::boolean("--kernel-rename",
                            "With no, kernels that were named after ranges have their own names",
                            {.fallback = "yes"});
}

OptionList names_in_traces() { return naming_options() + OptionList{stored_rename_option()}; }

analysis::Naming read_names_in_traces(const options::Values& given) {
    analysis::Naming naming = read_naming(given);
    naming.renames_kernels = given.is_on("kernel-rename");
    return naming;
}

OptionList table_options() {
    return {boolean("-S --summary", "Print rocprofv3's table of every name",
                    {.variable = "ROCPROF_STATS_SUMMARY"}),
            boolean("-D --summary-per-domain", "Print such a table for each domain",
                    {.variable = "ROCPROF_STATS_SUMMARY_PER_DOMAIN"}),
            list("--summary-groups", "REGEX...",
                 "Print one for each, of the domains whose whole name it matches",
                 {.variable = "ROCPROF_STATS_SUMMARY_GROUPS", .read_variable = split_groups}),
            text("-u --summary-units", "UNIT", "The tables' unit",
                 {.choices = "nsec usec msec sec",
                  .fallback = "nsec",
                  .variable = "ROCPROF_STATS_SUMMARY_UNITS"})};
}

exports::TableSettings read_tables(const Values& given) {
    exports::TableSettings tables{
        .has_total = given.is_on("summary"),
        .has_each_domain = given.is_on("summary-per-domain"),
        .groups = given.words("summary-groups").value_or(Words()),
        .unit = given.choice<exports::TableSettings::Unit>("summary-units")};
    if (given.has("summary-groups") && tables.groups.empty()) {
        throw options::SyntaxError("--summary-groups needs a pattern, as in '.*_API'");
    }
    for (const std::string& group : tables.groups) check_pattern("--summary-groups", group);
    return tables;
}

exports::Settings read_names_and_tables(const Values& given) {
    exports::Settings output{.naming = read_names_in_traces(given), .tables = read_tables(given)};
    output.tables.destination = "stdout";
    return output;
}

OptionList perfetto_options() {
    return {text("--perfetto-backend", "BACKEND", "Perfetto's back end",
                 {.choices = "inprocess system",
                  .fallback = "inprocess",
                  .variable = "ROCPROF_PERFETTO_BACKEND",
                  .is_hidden = true}),
            text("--perfetto-buffer-size", "KB", "The size of Perfetto's buffer",
                 {.fallback = "1048576",
                  .variable = "ROCPROF_PERFETTO_BUFFER_SIZE_KB",
                  .is_hidden = true}),
            text("--perfetto-buffer-fill-policy", "POLICY", "What a full buffer does",
                 {.choices = "discard ring_buffer",
                  .fallback = "discard",
                  .variable = "ROCPROF_PERFETTO_BUFFER_FILL_POLICY",
                  .is_hidden = true}),
            text("--perfetto-shmem-size-hint", "KB", "The size of Perfetto's shared memory",
                 {.fallback = "64",
                  .variable = "ROCPROF_PERFETTO_SHMEM_SIZE_HINT_KB",
                  .is_hidden = true})};
}

exports::PerfettoSettings read_perfetto(const Values& given) {
    constexpr std::uint64_t most_kib = 4'194'303;
    return {.backend = given.setting("perfetto-backend"),
            .fill_policy = given.setting("perfetto-buffer-fill-policy"),
            .buffer_kib = given.number("perfetto-buffer-size", 1, most_kib),
            .shared_memory_kib = given.number("perfetto-shmem-size-hint", 0, most_kib)};
}

OptionList window_options() {
    return {text("--start", "TIME", "Leave out what is before this: 30% or a timestamp in ns"),
            text("--end", "TIME", "Leave out what is after this"),
            text("--start-marker", "NAME", "Start at this marker"),
            text("--end-marker", "NAME", "End at this marker"),
            text("--marker", "NAME", "Keep only the time of this range"),
            boolean("--inclusive", "Keep only records wholly inside; with no, all that overlap",
                    {.fallback = "yes"})};
}

WindowFlags read_window(const Values& given) {
    return {.start = given.text("start"),
            .end = given.text("end"),
            .start_marker = given.text("start-marker"),
            .end_marker = given.text("end-marker"),
            .marker = given.text("marker"),
            .keeps_overlapping = !given.is_on("inclusive")};
}

bool is_trace(const std::string& word) {
    return word.ends_with(".wwt") || access(word.c_str(), F_OK) == 0;
}

void check_pattern(const std::string& flag, const std::string& pattern) {
    try {
        const NamePattern checked(pattern);
    } catch (const Error& error) {
        throw UsageError(fmt::format("{} cannot use {} as a regular expression: {}", flag,
                                     in_quotes(pattern), error.what()));
    }
}

}  // namespace warpwave::cli
