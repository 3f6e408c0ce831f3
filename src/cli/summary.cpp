#include "export/summary.hpp"

#include "base/process.hpp"
#include "cli/options.hpp"
#include "cli/streams.hpp"
#include "cli/writing.hpp"
#include "export/job_summary.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using analysis::Timeline;

void print_one(const SummaryCommand& command, const analysis::Profile& profile) {
    if (!command.output.tables.is_wanted()) {
        return print_output(exports::summary(profile, command.annotated));
    }
    write_tables(profile, command.output.tables, "", Announcing::briefly);
    print_message(exports::completeness(profile.catalog));
    for (const std::string& gap : exports::gaps(profile.catalog)) print_message(gap);
}

void print_each(const SummaryCommand& command, const Timeline& timeline) {
    for (const std::string& remark : timeline.remarks) print_message(exports::printable(remark));
    for (const analysis::Source& source : timeline.sources) {
        if (&source != &timeline.sources.front()) print_output("\n");
        print_one(command, analysis::profile_of(source, command.output.naming));
    }
}

void print_together(const SummaryCommand& command, const Timeline& timeline) {
    const exports::Settings& output = command.output;
    if (!output.tables.is_wanted()) {
        return print_output(exports::job_summary(timeline, output.naming));
    }
    write_tables(profile_of(timeline, output.naming), output.tables, "", Announcing::briefly);
    print_message(exports::completeness(timeline));
    print_caveats(timeline);
}

int exit_status(const SummaryCommand& command, bool has_all, bool is_whole) {
    const bool is_refused = command.is_strict && !is_whole;
    if (is_refused) print_message(strict_failure);
    return has_all && !is_refused ? 0 : 1;
}

}  // namespace

int run(const SummaryCommand& command) {
    check_window(command.window);
    bool has_all = true;  // a trace that cannot be read does not hide the others
    std::vector<std::string> paths;
    for (const std::string& given : command.traces) {
        has_all &= attempt([&] {
            for (std::string& path : analysis::traces_at(given)) paths.push_back(std::move(path));
        });
    }
    // One reading is enough for this, so it may be a pipe.
    if (paths.size() == 1 && !command.window.is_given()) {
        const auto profile = analysis::profile_trace(paths.front(), command.output.naming);
        print_one(command, profile);
        return exit_status(command, has_all, exports::gaps(profile.catalog).empty());
    }
    std::vector<analysis::Source> sources;
    for (const std::string& path : paths) has_all &= attempt([&] { sources.emplace_back(path); });
    if (sources.empty()) return 1;
    Timeline timeline = analysis::make_timeline(std::move(sources));
    apply_window(command.window, timeline);
    const bool is_apart = command.prints_each || command.annotated || timeline.sources.size() == 1;
    is_apart ? print_each(command, timeline) : print_together(command, timeline);
    return exit_status(command, has_all, exports::gaps(timeline).empty());
}

}  // namespace warpwave::cli
