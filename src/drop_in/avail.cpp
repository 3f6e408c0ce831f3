#include "drop_in/avail.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/process.hpp"
#include "base/spelling.hpp"
#include "cli/common/streams.hpp"
#include "cli/list.hpp"
#include "cli/plan/counter_options.hpp"
#include "collector/placeholders.hpp"
#include "drop_in/avail_text.hpp"
#include "drop_in/drop_in.hpp"
#include "export/output_file.hpp"
#include "export/text.hpp"
#include "options/command_line.hpp"
#include "options/help.hpp"

namespace warpwave::drop_in {
namespace {

using cli::Answer;
using options::Table;
using options::Values;
using options::Words;
using records::ListedAgent;
using records::ListRequest;
using Agents = std::vector<ListedAgent>;
using Subject = ListRequest::Subject;

std::string for_each(const Agents& agents, std::string (*describe)(const ListedAgent&)) {
    std::string text;
    for (const ListedAgent& listed : agents) text += describe(listed);
    return text;
}

ListRequest request_for(Subject subject, const Values& values) {
    ListRequest request{.subject = subject};
    if (values.has("device")) request.device = values.number("device", 0, 65'535);
    return request;
}

// The exit status tells whether there is any counter.
Answer about_counters(const Agents& agents, std::string (*describe)(const ListedAgent&)) {
    Answer answer{for_each(agents, describe), 1};
    for (const ListedAgent& listed : agents) {
        cli::print_problems(listed);
        if (!listed.counters.empty()) answer.status = 0;
    }
    return answer;
}

// That none can sample is an answer too, and no error.
std::string about_sampling(const Values& values, std::string (*describe)(const ListedAgent&)) {
    const Agents agents = cli::list_agents(request_for(Subject::inspection, values));
    for (const ListedAgent& listed : agents) {
        if (!listed.inspection || listed.inspection->sampling_refusal.empty()) continue;
        print_message(exports::printable(listed.inspection->sampling_refusal));
    }
    return for_each(agents, describe);
}

Agents all_counters(const Values& values) {
    return cli::list_agents(request_for(Subject::counters, values));
}

// The lister takes the names for patterns, so it may find more than was asked for.
Answer about_named_counters(const Values& values, const Words& names) {
    ListRequest request = request_for(Subject::counters, values);
    std::set<std::string> wanted;
    for (const std::string& name : names) {
        const auto is_plain = [](char each) { return isalnum(each) || each == '_' || each == '.'; };
        if (!std::ranges::all_of(name, is_plain)) throw Error(in_quotes(name) + " is no name");
        wanted.insert(lower_case(name));
    }
    request.patterns = names;
    Agents agents = cli::list_agents(request);
    std::set<std::string> missing = wanted;
    for (ListedAgent& listed : agents) {
        std::erase_if(listed.counters, [&](const records::ListedCounter& each) {
            const std::string name = lower_case(each.counter.name);
            missing.erase(name);
            return !wanted.contains(name);
        });
    }
    Answer answer = about_counters(agents, counter_details);
    for (const std::string& name : names) {
        if (!missing.contains(lower_case(name))) continue;
        print_message("no device has the counter " + in_quotes(name));
        answer.status = 1;
    }
    return answer;
}

Answer list_agents(const Values& values) {
    Answer answer;
    if (values.answer("pmc").value_or(!values.is_on("agent") && !values.is_on("pc-sampling"))) {
        answer = about_counters(all_counters(values), counter_names);
    }
    if (values.is_on("agent")) {
        answer.text +=
            for_each(cli::list_agents(request_for(Subject::agents, values)), agent_fields);
    }
    if (values.is_on("pc-sampling")) answer.text += about_sampling(values, sampling_agent);
    return answer;
}

Answer info(const Values& values) {
    Answer answer;
    if (const std::optional<Words> words = values.words("pmc")) {
        const Words names = options::pieces_of(*words, ",");
        answer = names.empty() ? about_counters(all_counters(values), counter_details)
                               : about_named_counters(values, names);
    } else if (!values.is_on("pc-sampling") && !values.is_on("spm-config")) {
        return about_counters(all_counters(values), agent_fields_and_counters);
    }
    if (values.is_on("pc-sampling")) answer.text += about_sampling(values, sampling_configs);
    if (values.is_on("spm-config"))
        answer.text += for_each(all_counters(values), streaming_configs);
    return answer;
}

Answer check_fit(const Values& values) {
    ListRequest request = request_for(Subject::dispatch_fit, values);
    try {
        request.group = cli::parse_counter_group("pmc-check", values.operands);
    } catch (const options::UsageError& error) {
        throw Error(error.what());  // scripts take exit status 1 for "cannot be collected"
    }
    return cli::describe_fit(cli::list_agents(request));
}

options::Group common_options() {
    using options::text;
    return {"Options of every command",
            {options::help_option(), text("-d --device", "N", "Only this GPU, counted from 0"),
             text("--output-directory", "DIR", "Write the answer to a file in this folder"),
             text("--output-file", "PREFIX", "Write it to PREFIX_list_avail.txt")}};
}

struct Subcommand {
    std::string_view name;
    Table table;
    Answer (*answer)(const Values&);
};

std::vector<Subcommand> subcommands() {
    using options::boolean;
    const options::Group names{"What to list",
                               {boolean("--pmc", "The names of the counters; the default"),
                                boolean("--agent", "The properties of each GPU"),
                                boolean("--pc-sampling", "The GPUs that can sample")}};
    const options::Group details{
        "What to describe instead",
        {options::list("--pmc", "[NAME...]", "These counters, or all"),
         boolean("--pc-sampling", "The methods and intervals of PC sampling"),
         boolean("--spm-config", "The intervals at which counters can be sampled")}};
    return {{"list",
             {"rocprofv3-avail list",
              "[flags]",
              "Prints what the GPUs offer.",
              {names, common_options()}},
             list_agents},
            {"info",
             {"rocprofv3-avail info",
              "[flags]",
              "Prints the properties and counters of each GPU.",
              {details, common_options()}},
             info},
            {"pmc-check",
             {.command = "rocprofv3-avail pmc-check",
              .usage = "NAME[:device=N]...",
              .purpose = "Checks that counters fit one pass; the exit status tells.",
              .groups = {common_options()},
              .operands = options::Operands::anywhere},
             check_fit}};
}

// The first word that is neither a flag nor the value of one.
Words::const_iterator find_subcommand(const Table& common, const Words& words) {
    bool is_value = false;
    return std::ranges::find_if(words, [&](const std::string& word) {
        if (std::exchange(is_value, false)) return false;
        if (!word.starts_with('-')) return true;
        const options::Option* flag = word.size() == 2  ? common.find(word[1])
                                      : word.size() > 2 ? common.find(word.substr(2))
                                                        : nullptr;
        is_value = flag != nullptr && !flag->is_boolean();
        return false;
    });
}

int deliver(const Answer& answer, const std::string& folder, const std::string& prefix) {
    if (folder.empty() && prefix.empty()) {
        cli::print_output(answer.text);
        return answer.status;
    }
    const std::filesystem::path path =
        std::filesystem::path(collector::expand_placeholders(folder.empty() ? "." : folder)) /
        collector::expand_placeholders(prefix + (prefix.empty() ? "" : "_") + "list_avail.txt");
    std::error_code reported_by_the_file;
    std::filesystem::create_directories(path.parent_path(), reported_by_the_file);
    exports::OutputFile file(path);
    file.write(answer.text);
    file.close();
    print_message("Opened result file: " + exports::printable(path.string()));
    return answer.status;
}

}  // namespace

int run_avail(const Words& words) {
    const Table common{"rocprofv3-avail",
                       "[flags] list|info|pmc-check [flags]",
                       "Prints the GPUs of this machine, their counters and how they can sample.",
                       {common_options()},
                       "Each command has its own --help."};
    const auto named = find_subcommand(common, words);
    Words rest(words.begin(), named);
    if (options::parse_command_line(common, rest).is_on("help") || named == words.end()) {
        cli::print_output(options::help_text(common));
        return 0;
    }
    const std::vector<Subcommand> all = subcommands();
    const auto chosen = std::ranges::find(all, *named, &Subcommand::name);
    if (chosen == all.end()) {
        throw options::SyntaxError("unknown command " + in_quotes(*named) +
                                   options::suggestion(*named, {"list", "info", "pmc-check"}));
    }
    rest.insert(rest.end(), named + 1, words.end());
    const Values values = options::parse_command_line(chosen->table, rest);
    if (values.is_on("help")) {
        cli::print_output(options::help_text(chosen->table));
        return 0;
    }
    return deliver(chosen->answer(values), values.setting("output-directory"),
                   values.setting("output-file"));
}

int list_avail(const ListRequest& request, const std::string& folder, const std::string& prefix) {
    const Agents agents = cli::list_agents(request);
    Answer answer = about_counters(agents, counter_details);
    answer.text.insert(0, for_each(agents, sampling_configs));
    return deliver(answer, folder, prefix);
}

}  // namespace warpwave::drop_in
