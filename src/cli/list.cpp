#include "cli/list.hpp"

#include <fmt/core.h>

#include "base/process.hpp"
#include "cli/common/streams.hpp"
#include "cli/plan/counter_options.hpp"
#include "cli/subcommands.hpp"
#include "collector/lister.hpp"
#include "export/listing.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using records::ListedAgent;
using Subject = records::ListRequest::Subject;

void check_device(std::optional<std::uint32_t> device, std::uint32_t device_count) {
    if (device_count == 0) throw Error("there is no OpenCL, CUDA or AMD device here");
    if (!device || *device < device_count) return;
    throw Error(fmt::format("there is no device {}: the last is {}", *device, device_count - 1));
}

void print_agent(bool has_details, const ListedAgent& listed, bool is_first) {
    if (has_details) {
        print_output(exports::counter_details(listed));
        if (listed.inspection) print_output(exports::inspection_details(*listed.inspection));
    } else {
        print_output((is_first ? "" : "\n") + exports::counter_names(listed));
        if (listed.inspection) print_output(exports::inspection_lines(*listed.inspection));
    }
}

int print_inspection(bool has_details, const std::vector<ListedAgent>& agents) {
    bool can_sample = false;
    for (const ListedAgent& listed : agents) {
        print_agent(has_details, listed, &listed == &agents.front());
        const std::string& refusal = listed.inspection->sampling_refusal;
        if (!refusal.empty()) print_message(exports::printable(refusal));
        can_sample = can_sample || refusal.empty();
    }
    return can_sample ? 0 : 1;
}

int print_counters(bool has_details, const std::vector<ListedAgent>& agents) {
    bool has_counter = false;
    for (const ListedAgent& listed : agents) {
        print_agent(has_details, listed, &listed == &agents.front());
        print_problems(listed);
        has_counter = has_counter || !listed.counters.empty();
    }
    return has_counter ? 0 : 1;
}

records::Listing ask(const records::ListRequest& request) {
    records::Listing listing = collector::ask_lister(request);
    if (!listing.failure) return listing;
    const std::string failure = exports::printable(*listing.failure);
    if (request.extra) throw options::UsageError("--extra-counters: " + failure);
    throw Error(failure);
}

const options::Table& list_table() {
    static const options::Table table{
        .command = "warpwave list",
        .usage = "[flags] [PATTERN...]",
        .purpose =
            "Prints the devices of this machine and what they offer. A PATTERN is a regular "
            "expression for\nthe counters' names, in any letter case.",
        .groups = {{"What to list",
                    {options::help_option(),
                     options::flag("--details", "With descriptions, expressions and dimensions"),
                     options::flag("--agents", "Only the devices"),
                     options::boolean("--pc-sampling", "Only the ways to look inside kernels"),
                     options::text("-d --device", "N", "Only this device"),
                     options::text("-E --extra-counters", "FILE", "Derived counters, in YAML"),
                     options::option(options::Kind::lists, "--pmc", "NAME...",
                                     "Whether these fit one pass; the exit status tells"),
                     options::list("--spm", "NAME...", "Whether these can be sampled together")}}},
        .operands = options::Operands::anywhere};
    return table;
}

int run_list(const options::Values& given) {
    return print_listing(read_listing(given), given.is_on("details"));
}

}  // namespace

const Subcommand list_subcommand{list_table, run_list};

void check_extra_counters(const records::ExtraCounters& extra) {
    ask({.subject = Subject::definitions, .extra = extra});
}

std::vector<ListedAgent> list_agents(const records::ListRequest& request) {
    records::Listing listing = ask(request);
    check_device(request.device, listing.device_count);
    for (const auto& choice : request.group) check_device(choice.device, listing.device_count);
    return std::move(listing.agents);
}

void print_problems(const ListedAgent& listed) {
    for (const std::string& problem : listed.problems) {
        print_message(fmt::format("device {}: {}", records::device_index(listed.agent.id),
                                  exports::printable(problem)));
    }
}

Answer describe_fit(const std::vector<ListedAgent>& agents) {
    Answer fit;
    for (const ListedAgent& listed : agents) {
        for (const std::string& problem : listed.problems) {
            print_message(exports::printable(problem));
            fit.status = 1;
        }
        if (!listed.problems.empty() || listed.counters.empty()) continue;
        fit.text +=
            fmt::format("These fit one pass on GPU:{}\n", records::device_index(listed.agent.id));
        for (const auto& each : listed.counters) fit.text += "\t" + each.counter.name;
        fit.text += "\n";
    }
    if (fit.text.empty() && fit.status == 0) {
        throw Error("all of these counters are for other devices");
    }
    return fit;
}

int print_listing(const records::ListRequest& request, bool has_details) {
    const Subject subject = request.subject;
    const std::vector<ListedAgent> agents = list_agents(request);
    if (subject == Subject::counters) return print_counters(has_details, agents);
    if (subject == Subject::inspection) return print_inspection(has_details, agents);
    if (subject == Subject::agents) {
        for (const ListedAgent& listed : agents) print_output(exports::agent_heading(listed.agent));
        return 0;
    }
    const Answer fit = describe_fit(agents);
    print_output(fit.text);
    return fit.status;
}

}  // namespace warpwave::cli
