#include "cli/plan/profile_table.hpp"

#include <deque>

#include "base/process.hpp"
#include "cli/common/output_options.hpp"
#include "options/variables.hpp"

namespace warpwave::cli {
namespace {

using options::boolean;
using options::flag;
using options::Kind;
using options::list;
using options::option;
using options::text;
using options::Words;

// "pmc: A B", a line for each group.
Words counter_lines(const std::string& text) {
    Words lines = split(text, '\n');
    for (std::string& line : lines) {
        for (const char* label : {"pmc:", "spm:"}) {
            if (const std::size_t at = line.find(label); at != line.npos) line.erase(0, at + 4);
        }
    }
    return lines;
}

Words counters_unless_off(const char* variable, const std::string& text) {
    const std::string state = environment_variable(variable);
    return state.empty() || options::is_true_as_variable(state) ? counter_lines(text) : Words();
}

Words pmc_variable(const std::string& text) {
    return counters_unless_off("ROCPROF_COUNTER_COLLECTION", text);
}

Words spm_variable(const std::string& text) {
    return counters_unless_off("ROCPROF_SPM_COUNTER_COLLECTION", text);
}

Words replay_variable(const std::string& text) {
    return {options::is_true_as_variable(text) ? "kernel" : "application"};
}

Words openmp_variable(const std::string& text) {
    if (!options::is_true_as_variable(text)) return {"no"};
    const Words categories =
        options::pieces_of({environment_variable("ROCPROF_OMPT_TRACE_OPERATIONS")}, ",");
    return categories.empty() ? Words{"all"} : categories;
}

// The options that the table of families describes by itself.
const OptionList& libraries() {
    static std::deque<std::string> helps;
    static const OptionList made = [] {
        OptionList list;
        for (const records::Family& family : records::families) {
            if (family.variable == nullptr) continue;
            helps.push_back(std::string(names_of(family.domain).library) + " calls");
            list.push_back(boolean(std::string("--") + family.flag, helps.back(),
                                   {.variable = family.variable}));
        }
        return list;
    }();
    return made;
}

std::string with_common_members(std::string members) {
    members +=
        " marker-trace kernel-trace memory-copy-trace memory-allocation-trace scratch-memory-trace";
    for (const options::Option& library : libraries()) members += " " + library.name();
    return "opencl-trace cuda-trace " + members;
}

OptionList aggregates() {
    static const std::string of_runtimes = with_common_members("hip-runtime-trace");
    static const std::string of_system = with_common_members("hip-trace hsa-trace");
    return {boolean("-r --runtime-trace", "Calls, kernels, copies, allocations and markers",
                    {.members = of_runtimes}),
            boolean("-s --sys-trace",
                    "The same, plus HSA calls, HIP's compiler calls and CUDA's inner driver calls",
                    {.members = of_system})};
}

OptionList tracing() {
    return {
        boolean("--kernel-trace", "Kernels", {.variable = "ROCPROF_KERNEL_TRACE"}),
        boolean("--memory-copy-trace", "Copies and fills",
                {.variable = "ROCPROF_MEMORY_COPY_TRACE"}),
        boolean("--memory-allocation-trace", "Allocations and frees",
                {.variable = "ROCPROF_MEMORY_ALLOCATION_TRACE"}),
        boolean("--opencl-trace", "OpenCL calls", {.variable = "ROCPROF_OPENCL_API_TRACE"}),
        boolean("--cuda-trace", "CUDA runtime and driver calls",
                {.variable = "ROCPROF_CUDA_API_TRACE"}),
        boolean("--marker-trace", "ROCTx and NVTX marks and ranges",
                {.variable = "ROCPROF_MARKER_API_TRACE"}),
        boolean("--kokkos-trace", "Kokkos kernels and regions, as markers that name the kernels",
                {.members = "marker-trace kernel-rename"}),
        list("--ompt-trace", "[BOOL|CATEGORY...]",
             "OpenMP: all, thread, parallel, task, sync, mutex, target, device, error",
             {.variable = "ROCPROF_OMPT_TRACE", .read_variable = openmp_variable})};
}

OptionList amd_tracing() {
    return {
        boolean("--hip-trace", "HIP calls", {.members = "hip-runtime-trace hip-compiler-trace"}),
        boolean("--hip-runtime-trace", "hip* calls", {.variable = "ROCPROF_HIP_RUNTIME_API_TRACE"}),
        boolean("--hip-compiler-trace", "__hip* calls",
                {.variable = "ROCPROF_HIP_COMPILER_API_TRACE"}),
        boolean("--hsa-trace", "HSA calls",
                {.members = "hsa-core-trace hsa-amd-trace hsa-image-trace hsa-finalizer-trace"}),
        boolean("--hsa-core-trace", "HSA's core calls", {.variable = "ROCPROF_HSA_CORE_API_TRACE"}),
        boolean("--hsa-amd-trace", "hsa_amd_* calls",
                {.variable = "ROCPROF_HSA_AMD_EXT_API_TRACE"}),
        boolean("--hsa-image-trace", "HSA's image and sampler calls",
                {.variable = "ROCPROF_HSA_IMAGE_EXT_API_TRACE"}),
        boolean("--hsa-finalizer-trace --hsa-finalize-trace", "hsa_ext_program_* calls",
                {.variable = "ROCPROF_HSA_FINALIZER_EXT_API_TRACE"}),
        boolean("--scratch-memory-trace", "Scratch memory of the queues",
                {.variable = "ROCPROF_SCRATCH_MEMORY_TRACE"})};
}

OptionList recording() {
    return {
        boolean("--cuda-getter-trace", "Include trivial getters such as cudaGetDevice",
                {.members = "cuda-trace"}),
        boolean("--backtrace", "Record the call stack of each launch, with Python's lines"),
        boolean("--kernel-rename", "Name kernels after the innermost pushed range",
                {.variable = "ROCPROF_KERNEL_RENAME"}),
        boolean("--selected-regions", "Record only from roctxProfilerResume to roctxProfilerPause",
                {.variable = "ROCPROF_SELECTED_REGIONS"}),
        boolean("--selected-regions-ref-count", "The same, but such regions may nest and overlap",
                {.members = "selected-regions", .variable = "ROCPROF_SELECTED_REGIONS_REF_COUNT"}),
        list("-P --collection-period", "DELAY:DURATION:REPEAT...",
             "Wait, record, and do so REPEAT times, or for ever if that is 0",
             {.variable = "ROCPROF_COLLECTION_PERIOD"}),
        text("--collection-period-unit", "UNIT", "The unit of DELAY and DURATION",
             {.choices = "nsec usec msec sec min hour", .fallback = "sec"}),
        text("--profile-mpi-ranks", "RANKS,...", "Record only these ranks, as in 0-3,8",
             {.variable = "ROCPROF_MPI_RANKS"}),
        text("--mpi-world-rank-variable", "NAME", "The variable with the rank, for other launchers",
             {.variable = "ROCPROF_MPI_RANK_VAR"}),
        text("--mpi-world-size-variable", "NAME", "The variable with the number of ranks",
             {.variable = "ROCPROF_MPI_SIZE_VAR"}),
        boolean("--store-environment", "Keep the program's environment variables in the trace"),
        boolean("--strict", "Fail if any record is lost, or a process ends abruptly"),
        text("--max-stall", "SECONDS",
             "Longest wait that tracing may cause, before records count as lost",
             {.fallback = "10", .variable = "ROCPROF_FINALIZE_WAIT_TIMEOUT_SECONDS"})};
}

OptionList counters() {
    return {
        option(Kind::lists, "--pmc", "NAME...",
               "Read for each kernel; each further --pmc is one more pass",
               {.variable = "ROCPROF_COUNTERS", .read_variable = pmc_variable}),
        option(Kind::lists, "--pmc-fast", "NAME...",
               "As --pmc, but on CUDA from samples of the whole GPU, which is quicker"),
        option(Kind::lists, "--pmc-groups", "[[NAME...]...]",
               "Only in job files: groups that take turns in one run",
               {.variable = "ROCPROF_COUNTER_GROUPS",
                .read_variable = pmc_variable,
                .is_only_in_files = true}),
        text("--pmc-group-interval", "N", "Only in job files: the launches in each group's turn",
             {.fallback = "1",
              .variable = "ROCPROF_COUNTER_GROUPS_INTERVAL",
              .is_only_in_files = true}),
        text("--replay-mode", "MODE", "What runs again for each pass",
             {.choices = "application kernel batch",
              .fallback = "application",
              .variable = "ROCPROF_KERNEL_REPLAY",
              .read_variable = replay_variable}),
        list("--spm", "NAME...", "Sample over time during each kernel",
             {.variable = "ROCPROF_SPM_COUNTERS", .read_variable = spm_variable}),
        text("--spm-sample-interval", "N", "Length of a sample",
             {.variable = "ROCPROF_SPM_SAMPLE_INTERVAL"}),
        text("--spm-sample-interval-unit", "UNIT", "Its unit",
             {.choices = "sclk_cycles refclk_cycles nsec usec msec sec",
              .fallback = "sclk_cycles",
              .variable = "ROCPROF_SPM_SAMPLE_INTERVAL_UNIT"}),
        text("-E --extra-counters", "FILE", "Derived counters, in YAML",
             {.variable = "ROCPROF_EXTRA_COUNTERS_CONTENTS"}),
        text("--kernel-include-regex", "REGEX", "Count only these kernels",
             {.variable = "ROCPROF_KERNEL_FILTER_INCLUDE_REGEX"}),
        text("--kernel-exclude-regex", "REGEX", "Do not count these",
             {.variable = "ROCPROF_KERNEL_FILTER_EXCLUDE_REGEX"}),
        list("--kernel-iteration-range", "RANGE...",
             "Count only these launches of each kernel, as in 1 3-5",
             {.variable = "ROCPROF_KERNEL_FILTER_RANGE"}),
        boolean("-L --list-avail", "The same as warpwave list --details")};
}

OptionList inspection() {
    return {
        boolean("--pc-sampling", "Find the hot lines by sampling, in each device's best way"),
        text("--pc-sampling-method", "METHOD", "How to sample",
             {.choices = "host_trap stochastic", .variable = "ROCPROF_PC_SAMPLING_METHOD"}),
        text("--pc-sampling-unit", "UNIT", "The interval's unit; time is in microseconds",
             {.choices = "time cycles instructions", .variable = "ROCPROF_PC_SAMPLING_UNIT"}),
        text("--pc-sampling-interval", "N", "From one sample to the next",
             {.variable = "ROCPROF_PC_SAMPLING_INTERVAL"}),
        text("--pc-sampling-mode", "MODE",
             "On CUDA, the first gives dispatch ids and is the default with -f csv; the second is "
             "faster",
             {.choices = "serialized continuous"}),
        boolean("--instruction-counts",
                "Count exactly how often each instruction runs; takes the kernel filters"),
        boolean("--advanced-thread-trace --att",
                "Trace every instruction of each kernel's first launch; takes the kernel filters"),
        text("--att-buffer-size", "BYTES", "The most for one kernel's trace, if not 256 MiB"),
        text("--att-gpu-index", "N,...", "Trace only on these devices"),
        text("--att-consecutive-kernels", "N",
             "Trace N kernels in a row, from each that is chosen"),
        boolean("--att-serialize-all", "Run all kernels one at a time, not only those traced"),
        boolean(
            "--source-lines",
            "Build OpenCL programs with lines; before PoCL 5, kernels get several times slower"),
        boolean("--device-check", "With no, start even if no device seems able to do these",
                {.fallback = "yes"})};
}

OptionList output(bool is_drop_in) {
    return {text("-d --output-directory", "DIR", "Folder for all files, if not the current one",
                 {.variable = "ROCPROF_OUTPUT_PATH"}),
            text("-o --output-file", "PREFIX", "Start of each file's name",
                 {.fallback = "%hostname%/%pid%", .variable = "ROCPROF_OUTPUT_FILE_NAME"}),
            list("-f --output-format", "FORMAT...", "What to write beside the .wwt trace",
                 {.choices = format_choices,
                  .fallback = is_drop_in ? "rocpd" : "",
                  .variable = "ROCPROF_OUTPUT_FORMAT"}),
            boolean("--output-config", "Write the options to <prefix>_config.json",
                    {.variable = "ROCPROF_OUTPUT_CONFIG_FILE"}),
            text("--minimum-output-data", "KB", "Write nothing for a process with fewer records",
                 {.fallback = "0", .variable = "ROCPROF_MINIMUM_OUTPUT_BYTES"}),
            boolean("--group-by-queue", "In Perfetto, a track for each queue, not each stream",
                    {.variable = "ROCPROF_GROUP_BY_QUEUE"})};
}

OptionList reports() {
    return {boolean("--stats", "Write *_stats.csv with -f csv, and the summary in -f json",
                    {.variable = "ROCPROF_STATS"}),
            boolean("--print-summary", "Print warpwave's own summary, whatever else is asked for"),
            text("--summary-output-file", "WHERE",
                 "Where the tables go: stdout, stderr, or else <prefix>_WHERE.txt",
                 {.fallback = "stderr", .variable = "ROCPROF_STATS_SUMMARY_OUTPUT"})};
}

OptionList general() {
    return {
        options::help_option(),
        flag("--help-markdown", "Print this page", {.is_hidden = true}),
        flag("--help-man", "Print the manual page", {.is_hidden = true}),
        flag("--help-completion", "Print the completions for bash", {.is_hidden = true}),
        flag("--print-prefix", "Print the folder that has warpwave's bin, lib and include"),
        flag("-v --version", "Print the version"),
        flag("--doctor", "The same as warpwave doctor"),
        text("-i --input", "FILE", "Jobs, in a .txt, .json or .yaml file: a run for each"),
        option(Kind::texts, "--tool", "LIBRARY",
               "Load a rocprofiler-sdk tool beside the recorder; may be repeated"),
        list("--preload", "LIBRARY...", "Put these first in the program's LD_PRELOAD",
             {.variable = "ROCPROF_PRELOAD",
              .read_variable = [](const std::string& paths) { return split(paths, ':'); }}),
        boolean("--suppress-marker-preload", "Never preload our ROCTx library",
                {.is_hidden = true}),
        text(
            "--log-level", "LEVEL",
            "env lists the variables set for the program, config the options, info and trace both. "
            "Warnings and errors are printed at every level",
            {.choices = "fatal error warning info trace env config",
             .variable = "ROCPROF_LOG_LEVEL"}),
        boolean("--echo", "Check the options, print the program's command line, and run nothing")};
}

OptionList needless() {
    const options::Option hidden{.is_hidden = true};
    return {
        boolean("--pc-sampling-beta-enabled", "PC sampling needs no consent", hidden),
        boolean("--spm-beta-enabled", "Nor does --spm", hidden),
        boolean("--kernel-replay-beta-enabled", "Nor does --replay-mode kernel", hidden),
        boolean("--disable-signal-handlers", "warpwave puts no handlers into the program",
                {.variable = "ROCPROF_SIGNAL_HANDLERS",
                 .read_variable = options::opposite,
                 .is_hidden = true}),
        boolean("--process-sync", "The files of all processes are written before warpwave exits",
                {.variable = "ROCPROF_PROCESS_SYNC", .is_hidden = true}),
        boolean("--attach-sync-output", "So are those of --pid",
                {.variable = "ROCPROF_ATTACH_OUTPUT_GENERATION_SYNC", .is_hidden = true}),
        boolean("--readlink", "warpwave finds its libraries by their real paths", hidden),
        boolean("--realpath", "Likewise", hidden)};
}

OptionList lacking() {
    const auto untraced = [](std::string_view flags, std::string_view help,
                             std::string_view variable = "") {
        return boolean(
            flags, help,
            {.variable = variable, .lack = "warpwave has no such records", .is_hidden = true});
    };
    const options::Option own_libraries{.lack = "warpwave uses its own libraries",
                                        .is_hidden = true};
    const options::Option amd_only{
        .lack = "only AMD's hardware thread trace has that, and warpwave's is Oclgrind's",
        .is_hidden = true};
    return {untraced("--kfd-trace", "Events of AMD's kernel driver"),
            untraced("--kfd-page-migration-trace", "Page migrations",
                     "ROCPROF_KFD_PAGE_MIGRATION_TRACE"),
            untraced("--kfd-page-mapping-trace", "Page mappings", "ROCPROF_KFD_PAGE_MAPPING_TRACE"),
            untraced("--kfd-queue-trace", "Evicted queues", "ROCPROF_KFD_QUEUE_TRACE"),
            untraced("--kfd-dropped-events-trace", "Dropped events",
                     "ROCPROF_KFD_DROPPED_EVENTS_TRACE"),
            untraced("--hip-graph-trace", "Launches of HIP graphs", "ROCPROF_HIP_GRAPH_TRACE"),
            untraced("--hip-event-trace", "HIP events on the device", "ROCPROF_HIP_EVENT_TRACE"),
            untraced("--rocshmem-trace", "rocSHMEM calls", "ROCPROF_ROCSHMEM_API_TRACE"),
            untraced("--hipfile-trace", "hipFile calls", "ROCPROF_HIPFILE_API_TRACE"),
            text("--rocm-root", "DIR", "Where rocprofv3's libraries are", own_libraries),
            text("--sdk-soversion", "X", "Their suffix", own_libraries),
            text("--sdk-version", "X.Y.Z", "Likewise", own_libraries),
            text("--benchmark-mode", "MODE", "Measures rocprofv3 itself",
                 {.choices = "disabled-sdk-contexts sdk-buffer-overhead sdk-callback-overhead "
                             "tool-runtime-overhead execution-profile",
                  .lack = "make bench measures what warpwave costs",
                  .is_hidden = true}),
            boolean("--list-metrics", "Only in job files",
                    {.lack = "list_avail lists the counters", .is_only_in_files = true}),
            list("--att-library-path", "DIR...", "Where the decoder is", amd_only),
            text("--att-target-cu", "N", "The compute unit to trace", amd_only),
            text("--att-simd-select", "MASK", "Its SIMDs", amd_only),
            text("--att-shader-engine-mask", "MASK", "The shader engines", amd_only),
            text("--att-perfcounters", "NAME,...", "Counters within the trace", amd_only),
            text("--att-perfcounter-ctrl", "N", "How often they are read", amd_only),
            boolean("--att-perfcounter-target-only", "Only on the traced unit", amd_only),
            text("--att-activity", "N", "A preset of such counters", amd_only),
            text("--att-resource-mode", "MODE", "When buffers are allocated", amd_only),
            boolean("--att-no-intercept", "Leave the queues alone", amd_only),
            boolean("--att-no-detail", "Leave out instructions", amd_only)};
}

OptionList live_control() {
    return {
        boolean("--start-paused", "Record nothing until warpwave ctl start, or --pid"),
        text("--flight-recorder", "SIZE",
             "Keep only the latest records of each process, as in 64M"),
        list("--flight-trigger", "REGEX:TIME...",
             "Save them when such a range or kernel takes longer, as in step:50ms"),
        text("--flight-saves", "N", "The most saves that triggers may cause", {.fallback = "10"}),
        text("-p --pid --attach", "PID",
             "Record a process that was started paused, or with the SDK preloaded"),
        text("--attach-duration-msec", "N", "Detach after this long, and not at Enter or Ctrl-C",
             {.variable = "ROCPROF_ATTACH_DURATION"}),
        boolean("--attach-children", "With no, leave out its descendants",
                {.fallback = "yes", .variable = "ROCPROF_ATTACH_CHILDREN"})};
}

options::Table make_table(bool is_drop_in) {
    return {
        .command = is_drop_in ? "rocprofv3" : "warpwave",
        .usage = "[flags] -- program [arguments]",
        .purpose =
            "Traces an OpenCL, CUDA or HIP program, reads counters, and finds the hot lines.",
        .groups = {{"General", general()},
                   {is_drop_in
                        ? "What to trace"
                        : "What to trace (with none of these: --runtime-trace and a summary)",
                    aggregates() + tracing()},
                   {amd_tracing_title, amd_tracing() + libraries()},
                   {"Recording", recording()},
                   {"Live jobs", live_control()},
                   {"Counters (warpwave list names them)", counters()},
                   {"Inside kernels (warpwave list --pc-sampling shows what each device offers)",
                    inspection()},
                   {"Output", output(is_drop_in) + naming_options()},
                   {"Statistics", table_options() + reports()},
                   {"Accepted, and not needed", needless()},
                   {"Only reported: warpwave writes Perfetto's file itself, without a buffer",
                    perfetto_options()},
                   {"Accepted, with a line that says so", lacking()}},
        .footer =
            "A BOOL may be left out for yes, or be one of: yes no true false on off 1 0.\n"
            "To summarize stored traces: warpwave summary TRACE...\n"
            "To look at them in a browser: warpwave report TRACE... -o FILE.html\n"
            "To compare two: warpwave diff A B\n"
            "To ask in SQL: warpwave query TRACE... SQL\n"
            "To convert them: warpwave export TRACE... -f FORMAT...\n"
            "To see the devices and their counters: warpwave list\n"
            "To start, stop or save the recording of a run: warpwave ctl\n"
            "To finish the traces of a warpwave that was killed: warpwave recover\n"
            "To check this machine: warpwave doctor",
        .operands = options::Operands::program};
}

}  // namespace

const options::Table& profile_table(bool is_drop_in) {
    static const options::Table own = make_table(false);
    static const options::Table drop_in = make_table(true);
    return is_drop_in ? drop_in : own;
}

}  // namespace warpwave::cli
