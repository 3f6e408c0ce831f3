// warpwave --pid
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "cli/control_client.hpp"
#include "cli/profile.hpp"
#include "cli/results/run.hpp"
#include "cli/results/stored_job.hpp"
#include "collector/live_control.hpp"
#include "collector/other_processes.hpp"
#include "collector/program.hpp"
#include "records/hooks.hpp"

namespace warpwave::cli {
namespace {

using collector::Request;

// Tells when the user has had enough.
class Stay {
  public:
    explicit Stay(const Attachment& attachment) : attachment_(attachment) {}

    void begin() {
        const std::optional<std::uint64_t> duration_ns = attachment_.duration_ns;
        if (duration_ns) end_ns_ = boottime_ns() + *duration_ns;
        reads_input_ = !duration_ns;
        print_message(fmt::format("attached to process {}{}", attachment_.pid,
                                  duration_ns ? "" : "; Enter or Ctrl-C detaches"));
    }

    // False once it is over.
    bool wait(std::uint64_t duration_ns, int for_descriptor) {
        const std::uint64_t left_ns = end_ns_ - std::min(end_ns_, boottime_ns());
        const bool is_told = is_told_to_end(std::min(duration_ns, left_ns), for_descriptor);
        return !is_told && left_ns > 0 && !has_got_enter();
    }

    bool is_told_to_end(std::uint64_t duration_ns, int for_descriptor = -1) const {
        const std::optional<siginfo_t> signal = signals_.wait(duration_ns, for_descriptor);
        constexpr std::array endings{SIGINT, SIGTERM, SIGQUIT, SIGHUP};
        return signal && std::ranges::count(endings, signal->si_signo) > 0;
    }

  private:
    // A job in the background must not read its terminal, and an input that ends says nothing.
    bool has_got_enter() {
        const pid_t foreground = tcgetpgrp(STDIN_FILENO);
        if (foreground >= 0 && foreground != getpgrp()) return false;
        while (reads_input_ && is_readable(STDIN_FILENO)) {
            char letter = 0;
            reads_input_ = read(STDIN_FILENO, &letter, 1) == 1 && letter != '\0';
            if (letter == '\n') return true;
        }
        return false;
    }

    Attachment attachment_;
    collector::HeldSignals signals_;
    std::uint64_t end_ns_ = UINT64_MAX;
    bool reads_input_ = false;
};

// Each capture of a process gets files of its own, unless the user has named them.
void name_by_time(ProfileCommand& command) {
    if (command.options.has("output-file")) return;
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    char text[32] = {};
    std::strftime(text, sizeof text, "_%Y%m%d-%H%M%S", localtime_r(&now, &local));
    command.output.prefix += text;
    command.replaces = collector::RunLayout::Replaces::nothing;
}

// The run's own warpwave records the capture, and writes its files.
int attach_to_run(const ProfileCommand& command, const std::string& run_folder) {
    const Attachment& attachment = *command.attachment;
    if (command.flight.history_bytes > 0) {
        throw Error("it runs under a warpwave, which is the one to give --flight-recorder");
    }
    if (command.settings.stores_environment) {
        print_message(
            "ignoring --store-environment: the warpwave that started the process decides that");
    }
    const collector::Connection connection = connect_to_run(run_folder);
    Request request{.kind = Request::Kind::attach,
                    .job = StoredJob::of(command).encode(),
                    .pid = attachment.pid,
                    .has_children = attachment.has_children};
    if (command.chooses_tracing) request.topics = command.settings.topics();
    {
        Stay stay(attachment);
        connection.send(request);
        if (await_answer(connection).exit_status != 0) return 1;
        stay.begin();
        while (stay.wait(10 * ns_per_ms, connection.descriptor()) &&
               !is_readable(connection.descriptor())) {
        }
    }
    connection.send(Request{.kind = Request::Kind::detach});
    return static_cast<int>(*await_answer(connection).exit_status);
}

// False, after a message, if something went wrong on the way.
bool record_hosts(const ProfileCommand& command, collector::Collector& collector, Stay& stay) {
    // A second Ctrl-C ends the wait for work in flight.
    collector::LiveControl control(collector, save_snapshot, [&](std::uint64_t pause_ns) {
        return !stay.is_told_to_end(pause_ns);
    });
    control.start(command.settings.topics());
    stay.begin();
    while (stay.wait(collector.poll(), control.descriptor()) && collector.any_host_is_alive()) {
        control.poll();
    }
    const bool has_stopped = attempt([&] { control.stop(); });
    return control.finish(std::nullopt) && has_stopped;
}

int attach_to_hosts(const ProfileCommand& command, const std::vector<std::string>& host_folders,
                    collector::OutputPaths& outputs) {
    const Attachment& attachment = *command.attachment;
    collector::Setup setup = setup_for(command);
    setup.settings.ticks = best_tick_source();  // as the hosts have chosen
    setup.settings.awaits_start = true;
    collector::Collected collected;
    bool is_done = false;
    {
        Stay stay(attachment);
        collector::Collector collector(std::move(setup), outputs);
        attempt([&] {
            for (const std::string& folder : host_folders) collector.attach_to(folder);
            is_done = record_hosts(command, collector, stay);
        });
        collected = collector.finish(std::nullopt);
    }
    // Forked children share a host's folder.
    std::erase_if(collected.recordings, [&](const collector::Recording& made) {
        const bool is_wanted = attachment.has_children || made.pid == attachment.pid;
        if (is_wanted && (is_done || made.event_count() > 0)) return false;
        unlink(made.path.c_str());
        return true;
    });
    if (!is_done && collected.recordings.empty()) return 1;
    return deliver(command, std::move(collected), outputs) == 0 && is_done ? 0 : 1;
}

std::string why_not_attachable(std::uint32_t pid) {
    if (!collector::has_loaded(pid, records::runtime_library)) {
        return "start it under warpwave --start-paused, or with librocprofiler-sdk.so in "
               "LD_PRELOAD";
    }
    return "it has the SDK, but has not used OpenCL, CUDA or HIP yet, or has the SDK neither in "
           "LD_PRELOAD nor with ROCP_TOOL_ATTACH=1";
}

}  // namespace

int attach(ProfileCommand command) {
    const auto [pid, duration_ns, has_children] = *command.attachment;
    try {
        collector::check_own_process(pid);
        command.program = collector::command_of(pid);
        if (command.program.empty()) command.program = {"the process"};
        name_by_time(command);
        collector::OutputPaths outputs = output_paths(command);
        const std::vector<std::string> hosts = collector::host_folders_of(pid, has_children);
        if (!hosts.empty()) return attach_to_hosts(command, hosts, outputs);
        const std::string run_folder = collector::run_folder_around(pid);
        if (run_folder.empty()) throw Error(why_not_attachable(pid));
        return attach_to_run(command, run_folder);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot attach to process {}: {}", pid, error.what()));
    }
}

}  // namespace warpwave::cli
