#include <fmt/core.h>

#include <set>

#include "base/process.hpp"
#include "cli/common/streams.hpp"
#include "cli/list.hpp"
#include "cli/plan/resolved_options.hpp"
#include "cli/profile.hpp"
#include "cli/results/run.hpp"
#include "cli/results/stored_job.hpp"
#include "collector/environment.hpp"
#include "collector/inherited_files.hpp"
#include "collector/live_control.hpp"
#include "collector/program.hpp"
#include "collector/repeated_input.hpp"

namespace warpwave::cli {
namespace {

using collector::OutputPaths;

void set_up_environment(const ProfileCommand& command) {
    collector::set_up_environment(command.injections, command.program.front());
    // Its cache would supply binaries without lines, and keep those that are not optimised.
    if (command.settings.adds_source_lines) set_environment_variable("PYOPENCL_NO_CACHE", "1");
}

class Runner {
  public:
    explicit Runner(std::size_t pass_count) {
        if (pass_count > 1) input_.emplace();
    }

    Run run(const ProfileCommand& command, OutputPaths& outputs, bool is_last) {
        collector::restore_variables(inherited_);
        set_up_environment(command);
        // First, so that it inherits none of the collector's files.
        const collector::SignalWitness witness;
        collector::Collector collector(setup_for(command), outputs);
        set_environment_variable(records::run_folder_variable, collector.run_folder());
        log_environment(command, inherited_);
        if (input_) input_->begin_run();

        std::optional<collector::Program> program;
        std::optional<records::Ending> ending;
        const auto wait = [&](std::uint64_t duration_ns, int for_descriptor = -1) {
            if (input_) input_->feed();
            if (!ending) ending = program->wait(duration_ns, for_descriptor);
            return !ending;
        };
        collector::LiveControl control(collector, save_snapshot, wait);
        program.emplace(command.program, signals_, witness);
        collector.set_launched(program->pid());
        if (is_last) collector::let_go_of_inherited_files();
        while (wait(collector.poll(), control.descriptor())) control.poll();
        was_told_to_end_ = program->was_told_to_end();

        const bool has_snapshots = control.finish(ending);
        Run run = publish(command, *ending, collector.finish(ending), outputs);
        if (!has_snapshots) run.has_failed = true;
        return run;
    }

    bool was_told_to_end() const { return was_told_to_end_; }

  private:
    const collector::Variables inherited_ = collector::current_variables();
    collector::HeldSignals signals_;
    std::optional<collector::RepeatedInput> input_;
    bool was_told_to_end_ = false;
};

bool has_failed(const Run& run) { return run.ending.code != 0 || run.has_failed; }

// The first that fails is the last. On return the traces are in place, so from then on Ctrl-C costs
// only what can be made again.
std::vector<Run> run_passes(const std::vector<ProfileCommand>& passes) {
    std::vector<OutputPaths> outputs;
    outputs.reserve(passes.size());
    for (const ProfileCommand& pass : passes) outputs.push_back(output_paths(pass));
    Runner runner(passes.size());
    std::vector<Run> runs;
    for (const ProfileCommand& pass : passes) {
        const std::size_t index = runs.size();
        if (passes.size() > 1)
            print_message(fmt::format("pass {} of {}", index + 1, passes.size()));
        runs.push_back(runner.run(pass, outputs[index], &pass == &passes.back()));
        if (has_failed(runs.back()) || runner.was_told_to_end()) break;
    }
    return runs;
}

void remark_on_outer_run() {
    const std::string folder = environment_variable(records::run_folder_variable);
    if (folder.empty() || !records::collector_is_alive(folder)) return;
    print_message("this runs under another warpwave, which will get none of the program's records");
}

// Says what there is to say before anything runs, and leaves out the passes that only echo.
std::vector<ProfileCommand> prepare(const ProfilePlan& plan) {
    std::vector<ProfileCommand> passes;
    std::set<std::string> said;
    std::set<std::string> checked;
    for (const ProfileCommand& pass : plan.passes) {
        const std::optional<records::ExtraCounters>& extra = pass.counters.extra;
        if (extra && checked.insert(extra->path).second) check_extra_counters(*extra);
        for (const std::string& remark : pass.remarks) {
            if (said.insert(remark).second) print_message(remark);
        }
        log_options(pass);
        if (pass.options.is_on("echo")) {
            print_output(echo_line(pass.program));
            continue;
        }
        if (pass.checks_devices) check_devices(pass);
        passes.push_back(pass);
    }
    return passes;
}

// This and the next return false if they could not do all their work.
bool join_passes(const ProfilePlan& plan, const std::vector<Run>& runs, std::size_t pass_count) {
    if (pass_count == 1) return true;
    if (runs.size() < pass_count || has_failed(runs.back())) {
        print_message(fmt::format("stopped at pass {} of {}{}", runs.size(), pass_count,
                                  plan.merged ? ", so the passes are not merged" : ""));
        return false;
    }
    if (!plan.merged) return true;
    OutputPaths outputs = output_paths(*plan.merged);
    return write_outputs(*plan.merged, merge_runs(runs, outputs));
}

bool check_each(const std::vector<ProfileCommand>& passes, const std::vector<Run>& runs) {
    bool has_all = true;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        if (!check_results(passes[index], {runs[index]})) has_all = false;
    }
    return has_all;
}

}  // namespace

int profile(const ProfilePlan& plan) {
    const int listing_status = plan.listing ? print_listing(*plan.listing, true) : 0;
    if (plan.passes.empty()) return listing_status;
    const std::vector<ProfileCommand> passes = prepare(plan);
    if (passes.empty()) return 0;
    if (passes.front().attachment) return attach(passes.front());
    remark_on_outer_run();
    const bool is_drop_in = passes.front().is_drop_in;
    const std::vector<Run> runs = run_passes(passes);

    bool is_done = !runs.back().has_failed;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        if (!write_outputs(passes[index], runs[index].traces)) is_done = false;
        if (!satisfies_strict(passes[index], runs[index])) is_done = false;
    }
    if (!join_passes(plan, runs, passes.size())) is_done = false;
    const bool has_results =
        plan.merged ? check_results(*plan.merged, runs) : check_each(passes, runs);
    // For rocprofv3, a counter that a device lacks is only worth a warning.
    if (!has_results && !is_drop_in) is_done = false;

    const records::Ending& ending = runs.back().ending;
    const int code = static_cast<int>(ending.code);
    if (is_drop_in && passes.size() > 1) return is_done ? 0 : 1;
    if (ending.reason == records::Ending::Reason::killed) collector::die_by_signal(code);
    return code == 0 && !is_done ? 1 : code;
}

}  // namespace warpwave::cli
