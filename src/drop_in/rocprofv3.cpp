#include <fmt/core.h>

#include <utility>

#include "cli/common/streams.hpp"
#include "cli/plan/passes.hpp"
#include "cli/plan/profile_table.hpp"
#include "cli/profile.hpp"
#include "cli/subcommands.hpp"
#include "drop_in/avail.hpp"
#include "drop_in/drop_in.hpp"
#include "options/command_line.hpp"
#include "options/help.hpp"

namespace warpwave::drop_in {
namespace {

// Scripts compare the version, so it is that of the rocprofiler-sdk which we stand in for. We
// belong to no revision of it, and to no ROCm.
std::string version_lines() {
    constexpr std::pair<const char*, const char*> facts[]{{"version", "1.0.0"},
                                                          {"git_revision", ""},
                                                          {"library_arch", LIBRARY_ARCH},
                                                          {"system_name", SYSTEM_NAME},
                                                          {"system_processor", SYSTEM_PROCESSOR},
                                                          {"system_version", SYSTEM_VERSION},
                                                          {"compiler_id", COMPILER_ID},
                                                          {"compiler_version", COMPILER_VERSION},
                                                          {"rocm_version", ""}};
    std::string lines;
    for (const auto& [key, value] : facts) lines += fmt::format("{:>20}: {}\n", key, value);
    return lines;
}

std::optional<std::string> text_asked_for(const options::Values& given) {
    if (given.is_on("help") || given.is_on("help-markdown"))
        return options::help_text(given.table());
    if (given.is_on("version")) return version_lines();
    return cli::text_for_installers(given);
}

int list_and_run(const options::Values& given) {
    cli::ProfilePlan plan = cli::plan_passes(given, true);
    if (const auto listing = std::exchange(plan.listing, std::nullopt)) {
        const int status = list_avail(*listing, given.text("output-directory").value_or(""),
                                      given.text("output-file").value_or(""));
        if (plan.passes.empty()) return status;
    }
    return cli::profile(plan);
}

}  // namespace

int run_rocprofv3(const std::vector<std::string>& words) {
    const options::Table& table = cli::profile_table(true);
    try {
        const options::Values given = options::parse_command_line(table, words);
        const std::optional<std::string> text = text_asked_for(given);
        if (!text) return list_and_run(given);
        cli::print_output(*text);
        return 0;
    } catch (const options::SyntaxError& error) {
        cli::print_report(fmt::format("usage: {0} {1}\n{0}: error: {2}\n", table.command,
                                      table.usage, error.what()));
        return 2;
    } catch (const std::exception& error) {
        cli::print_report(fmt::format("[rocprofv3] Fatal error: {}\n", error.what()));
        return 1;
    }
}

}  // namespace warpwave::drop_in
