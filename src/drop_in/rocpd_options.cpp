#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "analysis/names.hpp"
#include "base/process.hpp"
#include "base/spelling.hpp"
#include "cli/common/output_options.hpp"
#include "collector/placeholders.hpp"
#include "drop_in/rocpd_command.hpp"
#include "options/variables.hpp"

namespace warpwave::drop_in {
namespace {

std::string_view region_categories() {
    static const std::string choices = [] {
        std::string words;
        for (const records::Domain domain : analysis::library_domains()) {
            words += lower_case(std::string(names_of(domain).library)) + " ";
        }
        return words + "marker ompt none";
    }();
    return choices;
}

using namespace options;

constexpr std::string_view table_formats = "console csv html json md";

Group files_group(std::string_view usual_name) {
    return {"Input and output",
            {help_option(),
             list("-i --input", "FILE",
                  "Databases, .wwt traces, folders of them, or a package's index.yaml"),
             text("-d --output-path", "DIR", "The folder of the results",
                  {.fallback = "./rocpd-output-data", .variable = "ROCPD_OUTPUT_PATH"}),
             text("-o --output-file", "NAME", "The start of their names",
                  {.fallback = usual_name, .variable = "ROCPD_OUTPUT_NAME"}),
             text("--automerge-limit", "N", "Has no effect: any number of inputs can be read")}};
}

Group window_group() { return {"Window", cli::window_options()}; }

Option rename_option() { return flag("--kernel-rename", "Name kernels after their stored ranges"); }

Table convert_table() {
    return {"rocpd convert",
            "-i FILE... -f FORMAT... [flags]",
            "Converts rocpd databases to other formats.",
            {files_group("out"),
             {"Formats",
              {list("-f --output-format", "FORMAT", "What to write; perfetto is pftrace",
                    {.choices = "csv pftrace otf2 perfetto"}),
               rename_option(),
               text("--agent-index-value", "KIND", "How agents are numbered",
                    {.choices = "absolute relative type-relative", .fallback = "relative"}),
               flag("--group-by-queue", "A Perfetto track for each queue, not for each stream")}},
             window_group(),
             {"Perfetto", cli::perfetto_options()}}};
}

Group refused_group() {
    constexpr std::string_view no_mail =
        "warpwave sends no mail; write a file with --format, and send that with your mail program";
    Group group{"Refused"};
    for (const char* const name : {"--email-to", "--email-from", "--email-subject", "--smtp-server",
                                   "--smtp-port", "--smtp-user", "--smtp-password"}) {
        group.options.push_back(text(name, "TEXT", "", {.refusal = no_mail, .is_hidden = true}));
    }
    for (const char* const name : {"--zip-attachments", "--inline-preview"}) {
        group.options.push_back(flag(name, "", {.refusal = no_mail, .is_hidden = true}));
    }
    group.options.push_back(
        text("--template-path", "FILE", "",
             {.refusal = "warpwave makes no dashboard; use --format html", .is_hidden = true}));
    return group;
}

Table query_table() {
    return {
        "rocpd query",
        "-i FILE... --query SQL [flags]",
        "Runs SQL on rocpd databases, as one data set.",
        {files_group("out"),
         {"Query",
          {text("--query", "SQL", "The statement whose rows are wanted"),
           text("--script", "FILE", "Statements to run first"),
           text("--format", "FORMAT", "console, csv, html, json or md", {.fallback = "console"}),
           rename_option()}},
         window_group(),
         refused_group()}};
}

Table summary_table() {
    return {
        "rocpd summary",
        "-i FILE... [flags]",
        "Gives the statistics of rocpd databases, a table for each domain.",
        {files_group(""),
         {"Tables",
          {list("-f --format", "FORMAT", "console, csv, html, json or md", {.fallback = "console"}),
           flag("--domain-summary", "Add a table with a row for each domain"),
           flag("--summary-by-rank", "Add tables with the rows of each process"),
           list("--region-categories", "NAME", "Only these kinds of call",
                {.choices = region_categories()})}},
         window_group()}};
}

Table merge_table() {
    return {"rocpd merge",
            "-i FILE... [flags]",
            "Makes one database of several.",
            {files_group("merged")}};
}

std::string setting_or_variable(const Values& given, std::string_view name) {
    const std::optional<Value> variable = read_variable(*given.table().find(name));
    return variable && !given.has(name) ? variable->words().front() : given.setting(name);
}

TableFormat table_format_named(const std::string& word) {
    const Words names = split(table_formats, ' ');
    const std::string name = lower_case(word);
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return static_cast<TableFormat>(found - names.begin());
    const auto refusal = [&](std::string_view advice) {
        return UsageError(fmt::format("--format {} cannot be used: {}", name, advice));
    };
    if (name == "pdf") throw refusal("use --format html, and print that from a browser");
    if (name == "dashboard") throw refusal("use --format html for the table");
    if (name == "clipboard") throw refusal("pipe the console's table to xclip or wl-copy");
    throw SyntaxError(fmt::format("--format takes console, csv, html, json or md, not {}{}",
                                  in_quotes(word), suggestion(word, names)));
}

}  // namespace

const Table* rocpd_table(const std::string& subcommand) {
    static const std::map<std::string, Table> tables{{"convert", convert_table()},
                                                     {"query", query_table()},
                                                     {"summary", summary_table()},
                                                     {"merge", merge_table()}};
    const auto found = tables.find(subcommand);
    return found != tables.end() ? &found->second : nullptr;
}

cli::WindowFlags window_of(const Values& given) {
    cli::WindowFlags window = cli::read_window(given);
    try {
        cli::check_window(window);
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
    return window;
}

std::vector<TableFormat> table_formats_of(const Values& given) {
    std::vector<TableFormat> formats;
    for (const std::string& word : given.words("format").value_or(Words{"console"})) {
        const TableFormat format = table_format_named(word);
        if (std::ranges::count(formats, format) == 0) formats.push_back(format);
    }
    if (formats.empty()) throw SyntaxError("--format needs a value");
    return formats;
}

std::string output_folder(const Values& given) {
    const std::string folder = setting_or_variable(given, "output-path");
    return folder.empty() ? "." : folder;
}

std::string output_name(const Values& given) {
    const std::string name = setting_or_variable(given, "output-file");
    return name.empty() ? std::string(given.table().find("output-file")->fallback) : name;
}

std::string output_path(const Values& given, const std::string& name, const Inputs& inputs) {
    std::string path =
        collector::expand_placeholders(std::filesystem::path(output_folder(given)) / name);
    inputs.prepare_output(path);
    return path;
}

std::string table_path(const Values& given, const std::string& name, TableFormat format,
                       const Inputs& inputs) {
    if (format == TableFormat::console) return "";
    const std::string ending = "." + split(table_formats, ' ')[number(format)];
    return output_path(given, name.ends_with(ending) ? name : name + ending, inputs);
}

}  // namespace warpwave::drop_in
