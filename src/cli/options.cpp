#include "cli/options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <optional>

#include "base/process.hpp"
#include "base/spelling.hpp"
#include "cli/counter_options.hpp"
#include "cli/inspection_options.hpp"
#include "cli/switches.hpp"
#include "cli/tool_library.hpp"
#include "records/openmp.hpp"

namespace warpwave::cli {
namespace {

using Words = std::vector<std::string>;

Switch as_switch(const std::string& text) {
    const std::string word = CLI::detail::to_lower(text);
    const auto is_among = [&](const Words& words) {
        return std::find(words.begin(), words.end(), word) != words.end();
    };
    if (is_among({"y", "yes", "t", "true", "on", "1"})) return true;
    if (is_among({"n", "no", "f", "false", "off", "0"})) return false;
    return std::nullopt;
}

bool parse_switch(const std::string& flag, const std::string& text) {
    if (const Switch value = as_switch(text)) return *value;
    throw UsageError(flag + " takes yes or no, not '" + text + "'; put -- before the program");
}

std::uint32_t parse_openmp_operations(const Words& words) {
    std::uint32_t chosen = 0;
    for (const std::string& word : words) {
        const Switch value = as_switch(word);
        const std::uint32_t named =
            records::openmp_operations_in(value ? "all" : CLI::detail::to_lower(word));
        if (named == 0) {
            throw UsageError(
                "--ompt-trace takes yes, no, or categories separated by spaces, not '" + word +
                "'");
        }
        chosen = value == false ? 0 : chosen | named;
    }
    return chosen;
}

void add_switch(CLI::App& app, const std::string& names, Switch& value, const std::string& help) {
    const std::string flag = names.substr(names.find("--"));
    app.add_option_function<std::string>(
           names, [flag, &value](const std::string& text) { value = parse_switch(flag, text); },
           help)
        ->expected(0, 1)
        ->default_str("yes")
        ->take_last()
        ->option_text("[BOOL]");
}

void add_amd_flags(CLI::App& app, Switches& switches) {
    add_switch(app, "--hip-trace", switches.hip, "HIP calls: the next two");
    add_switch(app, "--hip-runtime-trace", switches.hip_runtime, "hip* calls");
    add_switch(app, "--hip-compiler-trace", switches.hip_compiler, "__hip* calls");
    add_switch(app, "--hsa-trace", switches.hsa, "HSA calls: the next four");
    add_switch(app, "--hsa-core-trace", switches.hsa_core, "HSA's core calls");
    add_switch(app, "--hsa-amd-trace", switches.hsa_amd, "hsa_amd_* calls");
    add_switch(app, "--hsa-image-trace", switches.hsa_image, "HSA's image and sampler calls");
    add_switch(app, "--hsa-finalizer-trace", switches.hsa_finalizer, "hsa_ext_program_* calls");
    add_switch(app, "--rccl-trace", switches.rccl, "RCCL calls");
    add_switch(app, "--rocdecode-trace", switches.rocdecode, "rocDecode calls");
    add_switch(app, "--rocjpeg-trace", switches.rocjpeg, "rocJPEG calls");
}

void add_tracing_flags(CLI::App& app, Switches& switches) {
    app.option_defaults()->group(
        "What to trace (with none of these: --runtime-trace and a summary)");
    add_switch(app, "-r,--runtime-trace", switches.runtime,
               "Calls, kernels, copies, allocations and markers");
    add_switch(app, "-s,--sys-trace", switches.system,
               "The same, plus HSA calls, HIP's compiler calls and CUDA's inner driver calls");
    add_switch(app, "--kernel-trace", switches.kernels, "Kernels");
    add_switch(app, "--memory-copy-trace", switches.copies, "Copies and fills");
    add_switch(app, "--memory-allocation-trace", switches.allocations, "Allocations and frees");
    add_switch(app, "--scratch-memory-trace", switches.scratch, "Scratch memory of AMD's queues");
    add_switch(app, "--opencl-trace", switches.opencl, "OpenCL calls");
    add_switch(app, "--cuda-trace", switches.cuda, "CUDA runtime and driver calls");
    add_amd_flags(app, switches);
    add_switch(app, "--marker-trace", switches.markers, "ROCTx and NVTX marks and ranges");
    add_switch(app, "--kokkos-trace", switches.kokkos,
               "Kokkos kernels and regions as markers, with --kernel-rename");
    app.add_option_function<Words>(
           "--ompt-trace",
           [&](const Words& words) { switches.openmp_operations = parse_openmp_operations(words); },
           "OpenMP: all thread parallel task sync mutex target device error")
        ->expected(0, CLI::detail::expected_max_vector_size)
        ->default_str("all")
        ->option_text("[BOOL|CATEGORY...]");
    app.option_defaults()->group("Recording");
    add_switch(app, "--cuda-getter-trace", switches.cuda_getters,
               "Include trivial getters such as cudaGetDevice");
    add_switch(app, "--kernel-rename", switches.rename,
               "Name kernels after the innermost pushed range");
    add_switch(app, "--selected-regions", switches.regions,
               "Record only from roctxProfilerResume to roctxProfilerPause");
    add_switch(app, "--selected-regions-ref-count", switches.counted_regions,
               "The same, but such regions may nest and overlap");
}

void add_text(CLI::App& app, const std::string& names, std::optional<std::string>& value,
              const std::string& placeholder, const std::string& help) {
    app.add_option_function<std::string>(
           names, [&value](const std::string& text) { value = text; }, help)
        ->take_last()
        ->option_text(placeholder);
}

// `take` gets the words of each use. A flag that follows is not one of them.
void add_list(CLI::App& app, const std::string& name, const std::string& placeholder,
              const std::string& help, const std::function<void(const Words&)>& take) {
    app.add_option_function<Words>(name, take, help)
        ->expected(0, CLI::detail::expected_max_vector_size)
        ->default_str(",")
        ->trigger_on_parse()
        ->option_text(placeholder);
}

void add_counter_flags(CLI::App& app, CounterFlags& flags) {
    app.option_defaults()->group("Counters (warpwave list names them)");
    add_list(app, "--pmc", "NAME...", "Read for each kernel; each further --pmc is one more pass",
             [&](const Words& words) { flags.pmc.push_back(words); });
    add_text(app, "--replay-mode", flags.replay_mode, "MODE",
             "What runs again for each pass: application (default) or kernel");
    add_list(app, "--spm", "NAME...", "Sample over time during each kernel",
             [&](const Words& words) { flags.spm = words; });
    add_text(app, "--spm-sample-interval", flags.interval, "N", "Length of a sample");
    add_text(app, "--spm-sample-interval-unit", flags.interval_unit, "UNIT",
             "sclk_cycles (default) refclk_cycles nsec usec msec sec");
    add_text(app, "-E,--extra-counters", flags.extra_file, "FILE", "Derived counters, in YAML");
    add_text(app, "--kernel-include-regex", flags.include, "REGEX", "Count only these kernels");
    add_text(app, "--kernel-exclude-regex", flags.exclude, "REGEX", "Do not count these");
    add_list(app, "--kernel-iteration-range", "RANGE...",
             "Count only these launches of each kernel, as in 1 3-5",
             [&](const Words& words) { flags.iterations = words; });
    add_switch(app, "-L,--list-avail", flags.lists, "The same as warpwave list --details");
    add_switch(app, "--kernel-replay-beta-enabled", flags.replay_beta, "Accepted; not needed");
    add_switch(app, "--spm-beta-enabled", flags.spm_beta, "Accepted; not needed");
}

// Scripts for rocprofv3 have them. They are in no group, which keeps them out of the help.
void add_amd_trace_flags(CLI::App& app, InspectionFlags& flags) {
    const auto add = [&](const std::string& name, int least_words, int most_words) {
        app.add_option_function<Words>(
               name, [&flags, name](const Words&) { flags.for_amd_only.insert(name); })
            ->expected(least_words, most_words)
            ->default_str("yes")
            ->trigger_on_parse()
            ->group("");
    };
    for (const char* name :
         {"--att-target-cu", "--att-simd-select", "--att-shader-engine-mask", "--att-perfcounters",
          "--att-perfcounter-ctrl", "--att-activity", "--att-resource-mode"}) {
        add(name, 1, 1);
    }
    for (const char* name :
         {"--att-no-intercept", "--att-no-detail", "--att-perfcounter-target-only"}) {
        add(name, 0, 1);
    }
    add("--att-library-path", 0, CLI::detail::expected_max_vector_size);
}

void add_inspection_flags(CLI::App& app, InspectionFlags& flags) {
    app.option_defaults()->group(
        "Inside kernels (warpwave list --pc-sampling shows what each device offers)");
    add_switch(app, "--pc-sampling", flags.sampling,
               "Find the hot lines by sampling, in each device's best way");
    add_text(app, "--pc-sampling-method", flags.method, "METHOD", "host_trap or stochastic");
    add_text(app, "--pc-sampling-unit", flags.unit, "UNIT",
             "time (in microseconds), cycles or instructions");
    add_text(app, "--pc-sampling-interval", flags.interval, "N", "From one sample to the next");
    add_text(app, "--pc-sampling-mode", flags.mode, "MODE",
             "On CUDA: serialized gives dispatch ids (default with -f csv); continuous is faster");
    add_switch(app, "--pc-sampling-beta-enabled", flags.sampling_beta, "Accepted; not needed");
    add_switch(app, "--instruction-counts", flags.instruction_counts,
               "Count exactly how often each instruction runs; takes the kernel filters");
    add_switch(app, "--att,--advanced-thread-trace", flags.trace,
               "Trace every instruction of each kernel's first launch; takes the kernel filters");
    add_text(app, "--att-buffer-size", flags.buffer_size, "BYTES",
             "The most for one kernel's trace (256 MiB)");
    add_text(app, "--att-gpu-index", flags.devices, "N,...", "Trace only on these devices");
    add_text(app, "--att-consecutive-kernels", flags.consecutive, "N",
             "Trace N kernels in a row, from each that is chosen");
    add_switch(app, "--att-serialize-all", flags.serialize_all,
               "Run all kernels one at a time, not only those traced");
    add_switch(app, "--source-lines", flags.source_lines,
               "Build OpenCL programs with lines; before PoCL 5, kernels get several times slower");
    add_switch(app, "--device-check", flags.device_check,
               "With no, start even if no device seems able to do these");
    add_amd_trace_flags(app, flags);
}

void add_output_flags(CLI::App& app, Switches& switches, ProfileCommand& command, Words& formats) {
    app.option_defaults()->group("Output");
    app.add_option("-d,--output-directory", command.output_folder,
                   "Folder for all files (default: the current one)")
        ->take_last()
        ->option_text("DIR");
    app.add_option("-o,--output-file", command.output_prefix,
                   "Start of each file's name (default: %hostname%/%pid%)")
        ->take_last()
        ->option_text("PREFIX");
    app.add_option("-f,--output-format", formats, "What to write beside the .wwt trace: csv")
        ->option_text("FORMAT...");
    add_switch(app, "--stats", switches.statistics,
               "With -f csv, write *_stats.csv; else print a summary");
    add_switch(app, "-S,--summary", switches.table, "Print rocprofv3's table of every name");
}

TickSource choose_tick_source() {
    const std::string choice = CLI::detail::to_lower(environment_variable("WARPWAVE_CLOCK"));
    if (choice == "boottime") return TickSource::boottime;
    if (choice.empty() || choice == "auto") return best_tick_source();
    throw UsageError("WARPWAVE_CLOCK must be auto or boottime, not '" + choice + "'");
}

// Gives the text to print if help or the version was asked for.
std::optional<PrintCommand> parse(CLI::App& app, const Words& words) {
    app.get_formatter()->column_width(37);
    app.allow_extras();
    try {
        app.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::CallForHelp&) {
        return PrintCommand{app.help()};
    } catch (const CLI::CallForVersion& version) {
        return PrintCommand{std::string(version.what()) + "\n"};
    } catch (const CLI::ParseError& error) {
        throw UsageError(error.what());
    }
    for (const std::string& extra : app.remaining()) {
        if (extra == "--") continue;
        throw UsageError(extra.starts_with('-')
                             ? "unknown flag '" + extra + "'"
                             : "'" + extra + "' is not a command; put -- before the program");
    }
    return std::nullopt;
}

std::uint64_t checked_stall_ns(double seconds) {
    constexpr int longest_s = records::longest_stall_s;
    if (seconds >= 0 && seconds <= longest_s) return static_cast<std::uint64_t>(seconds * 1e9);
    throw UsageError("--max-stall takes 0 to " + std::to_string(longest_s) + " seconds");
}

void apply_inspection(const InspectionFlags& flags, ProfileCommand& command) {
    records::Settings& settings = command.settings;
    command.inspection = resolve_inspection(flags, command.counters.filter, command.writes_csv);
    refuse_clashes(command.inspection, settings.counting);
    settings.probes_kernels = command.inspection.probes.has_value();
    settings.inspects_kernels = settings.probes_kernels || command.inspection.sampling.has_value();
    settings.adds_source_lines = flags.source_lines == true;
    command.checks_devices = settings.inspects_kernels && flags.device_check != false;
    command.remark = remark_on_ignored(flags);
}

void apply_switches(const Switches& switches, ProfileCommand& command) {
    command.has_tracing_flag = resolve_tracing(switches, command.settings);
    resolve_markers(switches, command.settings);
    choose_injections(switches, command.settings, command.injections);
    const bool wants_statistics = switches.statistics == true;
    command.writes_statistics = command.writes_csv && wants_statistics;
    command.prints_table = switches.table == true;
    command.prints_summary =
        !switches.table.has_value() &&
        (!command.has_tracing_flag || (wants_statistics && !command.writes_csv));
}

Command parse_profile(const Words& words) {
    ProfileCommand command;
    Switches switches;
    CounterFlags counter_flags;
    InspectionFlags inspection_flags;
    Words formats;
    double max_stall_s = static_cast<double>(command.settings.max_stall_ns) / 1e9;

    CLI::App app("Traces an OpenCL, CUDA or HIP program, reads counters, and finds the hot lines.",
                 "warpwave");
    app.get_formatter()->label("OPTIONS", "flags] -- program [arguments");
    app.footer(
        "A BOOL may be left out for yes, or be one of: yes no true false on off 1 0.\n"
        "To summarize a stored trace: warpwave summary TRACE...\n"
        "To see the devices and their counters: warpwave list");
    app.set_version_flag("-v,--version", "warpwave " WARPWAVE_VERSION);
    add_tracing_flags(app, switches);
    app.add_option("--max-stall", max_stall_s,
                   "Longest wait that tracing may cause, before records count as lost (10)")
        ->take_last()
        ->option_text("SECONDS");
    app.add_option("--tool", command.injections.tools,
                   "Load a rocprofiler-sdk tool beside the recorder; may be repeated")
        ->allow_extra_args(false)
        ->option_text("LIBRARY");
    add_counter_flags(app, counter_flags);
    add_inspection_flags(app, inspection_flags);
    add_output_flags(app, switches, command, formats);

    const auto separator = std::find(words.begin(), words.end(), "--");
    if (auto print = parse(app, {words.begin(), separator})) return *print;
    command.settings.counting = resolve_counting(counter_flags);
    command.counters = resolve_counters(counter_flags);
    if (counter_flags.lists == true) {
        command.listing = {
            {.subject = records::ListRequest::Subject::counters, .extra = command.counters.extra},
            true};
    }
    if (words.end() - separator < 2) {
        if (command.listing) return *command.listing;
        throw UsageError("no program to run: name one after --");
    }
    command.program.assign(separator + 1, words.end());

    for (const std::string& format : formats) {
        if (CLI::detail::to_lower(format) == "csv") continue;
        throw UsageError("unknown output format '" + format + "': -f takes csv");
    }
    command.settings.max_stall_ns = checked_stall_ns(max_stall_s);
    for (const std::string& value : {command.output_folder, command.output_prefix}) {
        if (!value.starts_with('-')) continue;
        throw UsageError("-d and -o need a value, and '" + value + "' looks like a flag");
    }
    if (command.output_prefix.empty()) throw UsageError("-o needs a prefix that is not empty");
    for (std::string& tool : command.injections.tools) tool = checked_tool_library(tool);

    command.settings.ticks = choose_tick_source();
    command.writes_csv = !formats.empty();
    apply_inspection(inspection_flags, command);
    apply_switches(switches, command);
    return command;
}

Command parse_summary(const Words& words) {
    SummaryCommand command;
    CLI::App app("Prints where the time of stored traces went.", "warpwave summary");
    std::string pattern;
    app.add_option("TRACE", command.traces, "A .wwt file")->option_text("...");
    CLI::Option* const table =
        app.add_flag("-S,--summary", command.prints_table, "Print rocprofv3's table of every name");
    const CLI::Option* const annotate =
        app.add_option("--annotate", pattern,
                       "Print whole functions with their sampled or counted instructions: all, or "
                       "those with this regular expression")
            ->expected(0, 1)
            ->excludes(table)
            ->option_text("[REGEX]");
    if (auto print = parse(app, words)) return *print;
    if (pattern.ends_with(".wwt") || (command.traces.empty() && !pattern.empty())) {
        command.traces.insert(command.traces.begin(), std::exchange(pattern, ""));
    }
    if (command.traces.empty()) throw UsageError("TRACE is required");
    try {
        if (annotate->count() > 0) command.annotated.emplace(pattern);
    } catch (const Error& error) {
        throw UsageError("--annotate " + in_quotes(pattern) +
                         " is not a regular expression: " + error.what());
    }
    return command;
}

Command parse_list(const Words& words) {
    ListFlags flags;
    CounterFlags& counters = flags.counters;
    CLI::App app("Prints the devices of this machine and what they offer.", "warpwave list");
    app.add_option("PATTERN", flags.patterns,
                   "Only names with this regular expression, in any case")
        ->option_text("...");
    app.add_flag("--details", flags.details, "With descriptions, expressions and dimensions");
    app.add_flag("--agents", flags.only_agents, "Only the devices");
    add_switch(app, "--pc-sampling", flags.only_inspection, "Only the ways to look inside kernels");
    add_text(app, "-d,--device", flags.device, "N", "Only this device");
    add_text(app, "-E,--extra-counters", counters.extra_file, "FILE", "Derived counters, in YAML");
    add_list(app, "--pmc", "NAME...", "Whether these fit one pass; the exit status tells",
             [&](const Words& names) { counters.pmc.push_back(names); });
    add_list(app, "--spm", "NAME...", "Whether these can be sampled together",
             [&](const Words& names) { counters.spm = names; });
    if (auto print = parse(app, words)) return *print;
    return ListCommand{resolve_listing(flags), flags.details};
}

}  // namespace

Command parse_command_line(const Words& words) {
    if (!words.empty() && words.front() == "list") {
        return parse_list({words.begin() + 1, words.end()});
    }
    if (words.empty() || words.front() != "summary") return parse_profile(words);
    return parse_summary({words.begin() + 1, words.end()});
}

}  // namespace warpwave::cli
