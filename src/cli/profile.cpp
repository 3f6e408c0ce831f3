#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/process.hpp"
#include "cli/run.hpp"
#include "collector/environment.hpp"
#include "collector/inherited_files.hpp"
#include "collector/program.hpp"
#include "collector/repeated_input.hpp"

namespace warpwave::cli {
namespace {

namespace fs = std::filesystem;
using collector::OutputPaths;

// One run of the program.
struct Pass {
    ProfileCommand command;
    OutputPaths outputs;
};

// A prefix that leads out of the output folder must still keep the passes apart.
OutputPaths outputs_of_pass(const ProfileCommand& command, std::size_t pass) {
    fs::path folder = command.output_folder;
    fs::path prefix = command.output_prefix;
    if (prefix.is_absolute() || std::find(prefix.begin(), prefix.end(), "..") != prefix.end()) {
        folder /= prefix.parent_path();
        prefix = prefix.filename();
    }
    return {folder / fmt::format("pass_{}", pass), prefix};
}

std::vector<Pass> plan_passes(const ProfileCommand& command) {
    const std::vector<records::CounterGroup>& groups = command.counters.groups;
    if (command.settings.counting != records::Counting::dispatches || groups.size() == 1) {
        return {{command, {command.output_folder, command.output_prefix}}};
    }
    std::vector<Pass> passes;
    for (const records::CounterGroup& group : groups) {
        passes.push_back({command, outputs_of_pass(command, passes.size() + 1)});
        passes.back().command.counters.groups = {group};
        // The merged counters have a summary of their own.
        if (!command.has_tracing_flag) passes.back().command.prints_summary = false;
    }
    return passes;
}

class Runner {
  public:
    Runner(const ProfileCommand& command, std::size_t pass_count) {
        collector::set_up_environment(command.injections, command.program.front());
        // Its cache would supply binaries without lines, and keep those that are not optimised.
        if (command.settings.adds_source_lines) set_environment_variable("PYOPENCL_NO_CACHE", "1");
        if (pass_count > 1) input_.emplace();
    }

    Run run(Pass& pass, bool is_last) {
        // First, so that it inherits none of the collector's files.
        const collector::SignalWitness witness;
        collector::Collector collector(pass.command.settings, pass.command.counters,
                                       pass.command.inspection, pass.outputs);
        set_environment_variable(records::run_folder_variable, collector.run_folder());
        if (input_) input_->begin_run();
        collector::Program program(pass.command.program, signals_, witness);
        if (is_last) collector::let_go_of_inherited_files();
        std::optional<records::Ending> ending;
        while (!ending) {
            if (input_) input_->feed();
            ending = program.wait(collector.poll(program.pid()));
        }
        was_told_to_end_ = program.was_told_to_end();
        return publish(pass.command, *ending, collector.finish(program.pid(), *ending),
                       pass.outputs);
    }

    bool was_told_to_end() const { return was_told_to_end_; }

  private:
    collector::HeldSignals signals_;
    std::optional<collector::RepeatedInput> input_;
    bool was_told_to_end_ = false;
};

// The first that fails is the last. On return the traces are in place, so from then on Ctrl-C costs
// only what can be made again.
std::vector<Run> run_passes(const ProfileCommand& command, std::vector<Pass>& passes) {
    Runner runner(command, passes.size());
    std::vector<Run> runs;
    for (Pass& pass : passes) {
        if (passes.size() > 1) {
            print_message(fmt::format("pass {} of {}", runs.size() + 1, passes.size()));
        }
        const Run& run = runs.emplace_back(runner.run(pass, &pass == &passes.back()));
        if (run.ending.code != 0 || run.has_failed || runner.was_told_to_end()) break;
    }
    return runs;
}

// False if it could not be done.
bool merge(ProfileCommand command, const std::vector<Run>& runs, std::size_t pass_count) {
    if (runs.size() < pass_count || runs.back().ending.code != 0 || runs.back().has_failed) {
        print_message(fmt::format("stopped at pass {} of {}, so the passes are not merged",
                                  runs.size(), pass_count));
        return false;
    }
    command.prints_table = command.writes_statistics = false;
    OutputPaths outputs(command.output_folder, command.output_prefix);
    bool is_done = true;
    for (const Published& trace : merge_runs(runs, outputs)) {
        if (!write_outputs(command, trace)) is_done = false;
    }
    return is_done;
}

}  // namespace

int run(const ProfileCommand& command) {
    if (command.listing) run(*command.listing);
    if (command.counters.extra) check_extra_counters(*command.counters.extra);
    if (!command.remark.empty()) print_message(command.remark);
    if (command.checks_devices) check_devices(command);
    std::vector<Pass> passes = plan_passes(command);
    const std::vector<Run> runs = run_passes(command, passes);

    bool has_failed = runs.back().has_failed;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        for (const Published& trace : runs[index].traces) {
            if (!write_outputs(passes[index].command, trace)) has_failed = true;
        }
    }
    if (passes.size() > 1 && !merge(command, runs, passes.size())) has_failed = true;
    if (!check_results(command, runs)) has_failed = true;

    const records::Ending& ending = runs.back().ending;
    const int code = static_cast<int>(ending.code);
    if (ending.reason == records::Ending::Reason::killed) collector::die_by_signal(code);
    return code == 0 && has_failed ? 1 : code;
}

}  // namespace warpwave::cli
