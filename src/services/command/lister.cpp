// The program behind `warpwave list`. Runtimes start, and may fail, here and not in the command.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/file.hpp"
#include "base/kernel_names.hpp"
#include "base/process.hpp"
#include "records/fields.hpp"
#include "records/hooks.hpp"
#include "records/listing.hpp"
#include "runtime/definitions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tools.hpp"
#include "services/command/inspection_listing.hpp"
#include "services/command/passes.hpp"

namespace warpwave::counters::command {
namespace {

using records::ListedAgent;
using records::ListRequest;
using Subject = ListRequest::Subject;
using CountersByName = std::map<std::string, records::ListedCounter>;

bool can_stream(const Counter& counter, AgentId agent) {
    try {
        program_for(agent, Config(agent, {&counter}).events(), Use::stream);
        return true;
    } catch (const Refusal&) {
        return false;
    }
}

CountersByName all_counters(ListedAgent& listed) {
    const AgentId agent = listed.agent.id;
    CountersByName all;
    for (const Counter* counter : counters_of(agent, Use::dispatch)) {
        all[counter->name] = {describe(*counter, agent), true};
    }
    try {
        const std::optional<Intervals> intervals = source_of(agent).stream_intervals();
        if (!intervals) return all;
        for (const Counter* counter : counters_of(agent, Use::stream)) {
            all[counter->name].counter = describe(*counter, agent);
            all[counter->name].is_streamed = true;
        }
        listed.shortest_sample_ns = intervals->shortest_ns;
        listed.usual_sample_ns = intervals->usual_ns;
        listed.longest_sample_ns = intervals->longest_ns;
    } catch (const Refusal& refusal) {
        listed.problems.emplace_back(refusal.what());
    }
    return all;
}

// A pattern that matches nothing may be the name of a counter that is not listed, or near one.
void add_matches(const std::string& pattern, const CountersByName& all, ListedAgent& listed,
                 CountersByName& chosen) {
    const NamePattern compiled(pattern, NamePattern::Case::is_ignored);
    bool has_matched = false;
    for (const auto& entry : all) {
        if (!compiled.is_found_in(entry.first)) continue;
        chosen.insert(entry);
        has_matched = true;
    }
    if (has_matched) return;
    try {
        const AgentId agent = listed.agent.id;
        const Counter& counter = counter_named(agent, pattern);
        chosen[counter.name] = {describe(counter, agent), true, can_stream(counter, agent)};
    } catch (const Refusal& refusal) {
        listed.problems.emplace_back(refusal.what());
    }
}

void list_counters(const ListRequest& request, ListedAgent& listed) {
    CountersByName all = all_counters(listed);
    CountersByName chosen;
    for (const std::string& pattern : request.patterns) add_matches(pattern, all, listed, chosen);
    for (auto& [name, counter] : request.patterns.empty() ? all : chosen) {
        listed.counters.push_back(std::move(counter));
    }
}

void check_fit(const ListRequest& request, ListedAgent& listed) {
    const bool is_stream = request.subject == Subject::stream_fit;
    const AgentPasses passes =
        plan_passes(listed.agent, {.groups = {request.group}},
                    is_stream ? records::Counting::streams : records::Counting::dispatches);
    for (const records::Notice& problem : passes.problems) listed.problems.push_back(problem.text);
    for (const auto& config : passes.configs) {
        for (const Counter* counter : config->counters()) {
            listed.counters.push_back({describe(*counter, listed.agent.id)});
        }
    }
}

void fill_in(const ListRequest& request, ListedAgent& listed) {
    const AgentId agent = listed.agent.id;
    const bool lists_all = request.subject == Subject::counters && request.patterns.empty();
    if (lists_all || request.subject == Subject::inspection) {
        listed.inspection = inspection_offers(agent);
    }
    if (request.subject == Subject::counters) list_counters(request, listed);
    if (!request.group.empty()) check_fit(request, listed);
    if (auto refusal = lasting_refusal(agent, request.inspection)) {
        listed.problems.push_back(std::move(*refusal));
    }
}

std::vector<records::Agent> find_agents() {
    records::add_hooks_to_environment(runtime::library_folder());
    runtime::load_backends();
    for (runtime::Backend* backend : runtime::backends()) {
        runtime::guarded([backend] { backend->define_agents(); });
    }
    return runtime::defined_agents();
}

std::vector<records::RuntimeReport> check_runtimes() {
    std::vector<records::RuntimeReport> reports;
    runtime::load_backends();
    for (runtime::Backend* backend : runtime::backends()) {
        try {
            if (std::string text = backend->check_runtime(); !text.empty())
                reports.push_back({text});
        } catch (const Error& error) {
            const std::string text = error.what();
            const std::size_t end = text.find("; ");
            reports.push_back({text.substr(0, end), text.substr(end == text.npos ? 0 : end + 2)});
        }
    }
    return reports;
}

records::Listing answer(const ListRequest& request) {
    records::Listing listing;
    runtime::initialize();
    if (request.extra)
        load_definitions({request.extra->path, request.extra->yaml}, Loading::append);
    if (request.subject == Subject::definitions) return listing;
    if (request.subject == Subject::runtimes) return {.runtimes = check_runtimes()};
    for (const records::Agent& agent : find_agents()) {
        if (agent.type != records::AgentType::gpu) continue;
        ++listing.device_count;
        if (request.device && *request.device != records::device_index(agent.id)) continue;
        ListedAgent& listed = listing.agents.emplace_back(ListedAgent{agent});
        try {
            fill_in(request, listed);
        } catch (const Refusal& refusal) {
            listed.problems.emplace_back(refusal.what());
        }
    }
    return listing;
}

void serve() {
    unsetenv(records::run_folder_variable);
    unsetenv(records::tool_libraries_variable);
    const File input(STDIN_FILENO, "the request");
    std::string request(input.size(), '\0');
    request.resize(input.read(request.data(), request.size()));
    // Some drivers print as they start.
    const File output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "the listing");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    records::Listing listing;
    try {
        listing = answer(records::decode_fields<ListRequest>(request));
    } catch (const std::exception& error) {
        listing.failure = error.what();
    }
    output.write(records::encode_fields(listing));
}

}  // namespace
}  // namespace warpwave::counters::command

int main() {
    try {
        warpwave::counters::command::serve();
        return 0;
    } catch (const std::exception& error) {
        warpwave::print_message(error.what());
        return 1;
    }
}
