// warpwave ctl
#include <fmt/format.h>

#include "base/spelling.hpp"
#include "cli/common/output_options.hpp"
#include "cli/control_client.hpp"
#include "cli/results/stored_job.hpp"
#include "cli/subcommands.hpp"
#include "collector/other_processes.hpp"
#include "collector/unfinished.hpp"
#include "export/json/writer.hpp"
#include "export/text.hpp"

namespace warpwave::cli {
namespace {

using collector::Request;
using collector::Status;
using options::Values;
using options::Words;

Request::Kind read_action(const Words& operands) {
    const Words actions{"status", "start", "stop", "snapshot"};  // in the order of the kinds
    const std::string typed = operands.empty() ? "status" : lower_case(operands.front());
    const auto found = std::ranges::find(actions, typed);
    if (found == actions.end()) {
        throw UsageError("warpwave ctl takes start, stop, snapshot or status, not " +
                         in_quotes(typed) + options::suggestion(typed, actions));
    }
    if (operands.size() > 1) {
        throw UsageError("unexpected " + in_quotes(operands[1]) + "; choose a run with --pid");
    }
    return static_cast<Request::Kind>(found - actions.begin());
}

std::vector<std::string> find_runs(const Values& given) {
    if (!given.has("pid")) {
        std::vector<std::string> folders = records::find_run_folders();
        std::erase_if(folders, [](const std::string& folder) {
            return !read_small_file(collector::job_path(folder), 1) ||
                   !records::collector_is_alive(folder);
        });
        if (folders.empty()) throw Error("no warpwave of yours is running on this machine");
        return folders;
    }
    const auto pid = static_cast<std::uint32_t>(given.number("pid", 1, 1 << 22));
    try {
        collector::check_own_process(pid);
        const std::string folder = collector::run_folder_around(pid);
        if (folder.empty()) throw Error("it is no warpwave, and does not run under one");
        return {folder};
    } catch (const Error& error) {
        throw Error(fmt::format("cannot control process {}: {}", pid, error.what()));
    }
}

collector::Reply ask(const std::string& run_folder, const Request& request) {
    const collector::Connection connection = connect_to_run(run_folder);
    connection.send(request);
    // One that is stopped must not hide the others. The rest may rightly take long.
    constexpr int patience_ms = 15'000;
    if (request.kind == Request::Kind::status &&
        !is_readable(connection.descriptor(), patience_ms)) {
        throw Error("the warpwave of '" + run_folder + "' does not answer: is it stopped?");
    }
    return await_answer(connection);
}

std::string as_text(const Status& status) {
    std::string text = fmt::format("warpwave {}", status.collector_pid);
    if (status.program_pid != 0) text += fmt::format(", program {}", status.program_pid);
    text += status.is_on ? ": recording" : ": paused";
    if (status.history_bytes > 0) {
        text += ", flight recorder of " + exports::size_text(status.history_bytes);
    }
    if (status.snapshot_count > 0) text += fmt::format(", {} saved", status.snapshot_count);
    if (status.processes.empty()) return text + "\n  No process has started a runtime yet.\n";
    const auto line = [](const auto&... cells) {
        return fmt::format("  {:>8} {:>15} {:>11} {:>11} {:>10}  {}\n", cells...);
    };
    text += "\n" + line("Pid", "Recorded", "Dropped", "In flight", "Stored", "Program");
    for (const Status::Process& process : status.processes) {
        using exports::with_separators;
        text += line(process.pid, with_separators(process.recorded),
                     with_separators(process.dropped), with_separators(process.in_flight),
                     exports::size_text(process.stored_bytes), exports::printable(process.program));
    }
    return text;
}

std::string as_json(const std::vector<Status>& statuses) {
    const auto write_all = [&](exports::json::Writer& out) {
        out.objects(statuses, [&](const Status& status) {
            out.field("warpwave_pid", status.collector_pid)
                .field("program_pid", status.program_pid);
            out.field("is_recording", status.is_on).field("snapshots", status.snapshot_count);
            out.field("flight_recorder_bytes", status.history_bytes);
            out.key("processes").objects(status.processes, [&](const Status::Process& process) {
                out.field("pid", process.pid).field("program", process.program);
                out.field("recorded", process.recorded).field("dropped", process.dropped);
                out.field("in_flight", process.in_flight)
                    .field("stored_bytes", process.stored_bytes);
            });
        });
    };
    return exports::json::text_of(write_all) + "\n";
}

// A run may end before it is asked.
std::vector<Status> statuses_of(const std::vector<std::string>& run_folders) {
    std::vector<Status> statuses;
    for (const std::string& folder : run_folders) {
        attempt([&] {
            if (auto status = ask(folder, {}).status) statuses.push_back(std::move(*status));
        });
    }
    return statuses;
}

void print_statuses(const std::vector<Status>& statuses, const Values& given) {
    if (given.is_on("json")) return print_output(as_json(statuses));
    for (const Status& status : statuses) print_output(as_text(status));
}

[[noreturn]] void refuse_several(const std::vector<std::string>& run_folders) {
    std::vector<std::uint32_t> pids;
    for (const Status& status : statuses_of(run_folders)) pids.push_back(status.collector_pid);
    throw Error(fmt::format("several warpwaves are running ({}): choose one with --pid",
                            fmt::join(pids, ", ")));
}

const options::Table& ctl_table() {
    static const options::Table table{
        .command = "warpwave ctl",
        .usage = "[start|stop|snapshot|status] [flags]",
        .purpose =
            "Controls a running warpwave. A snapshot saves what was recorded since the last start.",
        .groups =
            {{"Which run",
              {options::help_option(),
               options::text("-p --pid", "PID",
                             "Its warpwave or any process under that; needed if there are several"),
               options::flag("--json", "Print the status as JSON")}},
             {"A snapshot's files, if not as the run's with _snapshot_N", redirection_options()}},
        .operands = options::Operands::anywhere,
        .ends_list = [](const std::string& word) { return word == "snapshot"; }};
    return table;
}

int run_ctl(const options::Values& given) {
    Request request{.kind = read_action(given.operands)};
    const bool is_redirected = std::ranges::any_of(
        redirection_options(), [&](const options::Option& each) { return given.has(each.name()); });
    if (is_redirected && request.kind != Request::Kind::snapshot) {
        throw UsageError("-d, -o and -f are only for warpwave ctl snapshot");
    }
    const std::vector<std::string> folders = find_runs(given);
    if (request.kind == Request::Kind::status) {
        const std::vector<Status> statuses = statuses_of(folders);
        print_statuses(statuses, given);
        return statuses.empty() ? 1 : 0;
    }
    if (folders.size() > 1) refuse_several(folders);
    if (is_redirected) {
        StoredJob job =
            StoredJob::decode(read_small_file(collector::job_path(folders.front())).value_or(""));
        job.redirect(given);
        request.job = job.encode();
    }
    const collector::Reply reply = ask(folders.front(), request);
    if (reply.status) print_statuses({*reply.status}, given);
    return static_cast<int>(*reply.exit_status);
}

}  // namespace

const Subcommand ctl_subcommand{ctl_table, run_ctl};

}  // namespace warpwave::cli
