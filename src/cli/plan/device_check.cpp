// Refuses, before the program starts, what no device can do.
#include <algorithm>

#include "base/process.hpp"
#include "cli/plan/profile_command.hpp"
#include "collector/lister.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using records::ListedAgent;

// None if the lister fails, or is slow. The program will find out what the trouble is.
std::vector<ListedAgent> agents_asked(const ProfileCommand& command) {
    try {
        return collector::ask_lister({.subject = records::ListRequest::Subject::inspection_fit,
                                      .inspection = command.inspection},
                                     command.settings.max_stall_ns)
            .agents;
    } catch (const Error&) {
        return {};
    }
}

const char* task_of(const records::InspectionRequest& request) {
    if (request.sampling) return "be sampled as asked";
    return request.probes->trace ? "give a thread trace" : "count instructions";
}

}  // namespace

void check_devices(const ProfileCommand& command) {
    const std::vector<ListedAgent> agents = agents_asked(command);
    const auto is_able = [](const ListedAgent& listed) { return listed.problems.empty(); };
    if (agents.empty() || std::ranges::any_of(agents, is_able)) return;
    for (const ListedAgent& listed : agents) {
        for (const std::string& problem : listed.problems) {
            print_message(exports::printable(problem));
        }
    }
    throw UsageError(
        std::string("no device here can ") + task_of(command.inspection) +
        ". If a variable such as OCL_ICD_VENDORS gives the program another, set it before "
        "warpwave; if a script sets it, or the program brings its own runtime, add "
        "--device-check=no");
}

}  // namespace warpwave::cli
