"""How options are spelled, in flags and in ROCPROF_* variables."""

import re
from pathlib import Path

import pytest
from option_log import mistake, options

from harness import (
    OPENCL_WORK,
    PROGRAMS,
    TESTS,
    WARPWAVE,
    Trace,
    needs_plain_build,
    trace,
    warpwave,
)

KERNELS = (OPENCL_WORK, "kernels")
PRELOAD = PROGRAMS / "libother_tool.so"


def test_the_page_of_options_is_current():
    page = (TESTS.parent / "docs/options.md").read_text()
    assert page == warpwave("--help-markdown").stdout, "warpwave --help-markdown >docs/options.md"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-o a", {"output_file": "a"}),
        ("-oa", {"output_file": "a"}),
        ("-o=a", {"output_file": "a"}),
        ("--output-file=a=b", {"output_file": "a=b"}),
        ("--output-file=-a", {"output_file": "-a"}),
        ("-o a -o b", {"output_file": "b"}),
        ("-f csv -f JSON Otf2 -S", {"output_format": "json otf2", "summary": "yes"}),
        ("-rST", {"runtime_trace": "yes", "summary": "yes", "truncate_kernels": "yes"}),
        ("-rf csv", {"runtime_trace": "yes", "output_format": "csv"}),
        ("-rfalse -S0", {"runtime_trace": "no", "summary": "no"}),
        ("-A Type_Relative", {"agent_index": "type-relative"}),
        ("--att=no", {"advanced_thread_trace": "no"}),
        ("-P 0:1:1 .5:2e-3:0 -M", {"collection_period": "0:1:1 .5:2e-3:0"}),
    ],
)
def test_flags_are_spelled_as_for_rocprofv3(words, expected):
    (given,) = options(*words.split())
    assert given.items() >= expected.items()


def test_a_boolean_has_twelve_spellings_in_any_case():
    for spellings, meaning in [("Y yes T True ON 1", "yes"), ("n NO f False Off 0", "no")]:
        for word in spellings.split():
            (given,) = options(f"--stats={word}", "--kernel-trace", word)
            assert (given["stats"], given["kernel_trace"]) == (meaning, meaning)


@pytest.mark.parametrize(
    ("words", "on", "off"),
    [
        ("--sys-trace --hsa-trace=no", "hip_compiler kernel", "hsa_core hsa_amd"),
        ("--hsa-core-trace --hsa-trace=no -s", "hsa_core", "hsa_amd"),
        ("--hip-compiler-trace=no --hip-trace", "hip_runtime", "hip_compiler kernel"),
        ("-r --hip-trace=no", "hip_runtime", "hip_compiler"),
        ("--hip-trace=no", "kernel", "hip_runtime"),
        ("--sys-trace=no --kernel-trace", "kernel", "marker"),
        ("--kokkos-trace", "marker", "kernel"),
    ],
)
def test_an_aggregate_sets_only_what_is_unset(words, on, off):
    (given,) = options(*words.split())
    traced = {key.removesuffix("_trace") for key, value in given.items() if value == "yes"}
    assert traced & set(f"{on} {off}".split()) == set(on.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--kernel-tra", "unknown flag '--kernel-tra'; did you mean '--kernel-trace'?"),
        ("--kernel_trace=1", "did you mean '--kernel-trace'?"),
        ("-stats", "unknown flag '-stats'; did you mean '--stats'?"),
        ("--no-stats", "unknown flag"),
        ("--pmc-groups A", "unknown flag"),
        ("-f csv,json", "blanks between them, not commas"),
        ("-f", "--output-format takes csv, json"),
        ("-f pftrac", "did you mean 'pftrace'?"),
        ("-A relativ", "did you mean 'relative'?"),
        ("-u days", "not 'days'"),
        ("--summary-groups (", "--summary-groups cannot use '(' as a regular expression"),
        ("--summary-groups", "needs a pattern"),
        ("--summary-output-file a/b", "without a slash"),
        ("-P 1:2", "DELAY:DURATION:REPEAT"),
        ("-P 1::2:3", "DELAY:DURATION:REPEAT"),
        ("-P -1:2:3", "not '-1:2:3'"),
        ("-P 1:nan:3", "not '1:nan:3'"),
        ("-P 1:2:0.5", "not '1:2:0.5'"),
        ("-P 1:0:1", "a duration above 0"),
        ("-P 1e30:1:1", "ten years"),
        ("-P 0:1:1 --selected-regions-ref-count", "cannot be used in one run"),
        ("--profile-mpi-ranks 3-1", "not '3-1'"),
        ("--profile-mpi-ranks 0,x", "not 'x'"),
        ("--mpi-world-rank-variable R", "must be given together"),
        ("--minimum-output-data 1k", "a whole number"),
        ("--perfetto-buffer-size 0", "from 1 to 4194303"),
        ("--preload ./missing.so", "No such file"),
        ("--pid 1", "cannot be used with a program"),
    ],
)
def test_a_bad_value_is_an_error_before_the_program_starts(words, message):
    assert message in mistake(*words.split())


ODD_WORDS = ["2 2 1", "", "--kernel-trace", "--", "-o", "it's", "a\"b'\\", "tab\t\n\x01", "é"]


def test_arguments_reach_the_program_unchanged():
    result = warpwave("-f", "csv", "--", "printf", r"%s\0", *ODD_WORDS, check=True)
    assert result.stdout.split("\0")[:-1] == ODD_WORDS


def test_echo_prints_the_command_as_python_would_and_runs_nothing():
    command = ["touch", *ODD_WORDS]
    result = warpwave("--echo", "-r", "-d", "out", "--", *command, check=True)
    assert result.stdout == f"command: {command}\n"
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("words", "line"),
    [
        ("--kfd-trace --rocshmem-trace", "ignoring --kfd-trace, --rocshmem-trace: "),
        ("--rocm-root /opt/rocm --sdk-soversion 1", "ignoring --rocm-root, --sdk-soversion: "),
        ("--perfetto-backend system", "ignoring --perfetto-backend system: "),
        ("--sys-trace --kfd-trace=no --disable-signal-handlers --realpath --process-sync", None),
        ("--perfetto-buffer-size 4096 --pc-sampling-beta-enabled --attach-children=no", None),
    ],
)
def test_a_flag_for_what_we_lack_gets_one_line(words, line):
    lines = warpwave("--echo", *words.split(), "--", "true", check=True).stderr.splitlines()
    assert [line in each for each in lines] == ([True] if line else [])


@pytest.mark.skipif(Path("/sys/class/kfd").exists(), reason="there is an AMD GPU")
def test_flags_for_a_missing_amd_gpu_get_one_line():
    made = trace(*KERNELS, flags=["--hsa-trace", "--rccl-trace", "--kernel-trace"])
    (line,) = (line for line in made.result.stderr.splitlines() if "no AMD GPU" in line)
    assert "--hsa-trace, --rccl-trace" in line
    assert made.kernels()


@needs_plain_build
def test_preloads_come_first_and_the_log_shows_what_was_set():
    flags = ("--marker-trace", "--log-level", "env", "--preload", PRELOAD, "libm.so.6")
    result = warpwave(*flags, "--", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libdl.so.2"})
    assert result.stdout.startswith(f"{PRELOAD}:libm.so.6:libdl.so.2:")
    assert "roctx" in result.stdout
    assert f"variable LD_PRELOAD={result.stdout}" in result.stderr
    assert "variable PATH=" not in result.stderr
    flags = ("--marker-trace", "--suppress-marker-preload")
    assert "roctx" not in warpwave(*flags, "--", "printenv", "LD_PRELOAD").stdout


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"KERNEL_TRACE": "2", "STATS": "sure"}, {"kernel_trace": "yes", "stats": "yes"}),
        ({"KERNEL_TRACE": "00", "STATS": "Off"}, {"kernel_trace": "no", "stats": "no"}),
        ({"DEMANGLE_KERNELS": "0"}, {"mangled_kernels": "yes"}),
        ({"OUTPUT_FORMAT": "CSV,json; otf2"}, {"output_format": "csv json otf2"}),
        ({"STATS_SUMMARY_GROUPS": "A|B##@@##C"}, {"summary_groups": "A|B C"}),
        ({"COLLECTION_PERIOD": "0:5:1;5:5:0"}, {"collection_period": "0:5:1;5:5:0"}),
        ({"COUNTERS": "pmc:A B", "KERNEL_REPLAY": "1"}, {"pmc": "A B", "replay_mode": "kernel"}),
        ({"COUNTERS": "pmc: A", "COUNTER_COLLECTION": "0"}, {"pmc": None}),
        ({"COUNTER_GROUPS": "pmc:A\npmc:B C"}, {"pmc_groups": "A; B C"}),
        ({"OMPT_TRACE": "1", "OMPT_TRACE_OPERATIONS": "task,sync"}, {"ompt_trace": "task sync"}),
        ({"SPM_SAMPLE_INTERVAL": "5", "OUTPUT_FILE_NAME": ""}, {"output_file": None}),
    ],
)
def test_variables_are_read_as_rocprofv3_reads_them(variables, expected):
    (given,) = options(env={f"ROCPROF_{name}": value for name, value in variables.items()})
    assert {key: given.get(key) for key in expected} == expected


def test_variables_configure_a_run_and_flags_win():
    env = {
        "ROCPROF_KERNEL_TRACE": "1",
        "ROCPROF_MEMORY_COPY_TRACE": "1",
        "ROCPROF_OUTPUT_PATH": "out",
        "ROCPROF_OUTPUT_FILE_NAME": "unused",
        "ROCPROF_OUTPUT_FORMAT": "csv",
        "ROCPROF_AGENT_INDEX": "not looked at",
    }
    flags = ("--memory-copy-trace=no", "-o", "t", "-A", "relative")
    warpwave(*flags, "--", *KERNELS, env=env, check=True)
    names = {"t_results.wwt", "t_agent_info.csv", "t_kernel_trace.csv"}
    assert {path.name for path in Path("out").iterdir()} == names


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KERNEL_TRACE", ""),
        ("OUTPUT_FORMAT", "csv,xml"),
        ("KERNEL_FILTER_RANGE", "3-1"),
        ("KERNEL_FILTER_INCLUDE_REGEX", "("),
        ("COLLECTION_PERIOD", "1:2"),
        ("MINIMUM_OUTPUT_BYTES", "many"),
    ],
)
def test_a_bad_variable_is_named_and_troubles_no_other_command(name, value):
    env = {f"ROCPROF_{name}": value}
    assert mistake(env=env).startswith(f"warpwave: ROCPROF_{name}: ")
    assert warpwave("--help", env=env).returncode == 0
    stored = next((TESTS / "data").glob("*.wwt"))
    assert warpwave("summary", stored, env=env).returncode == 0


def test_a_nested_warpwave_records_its_own_program_by_its_own_flags():
    inner = (WARPWAVE, "--kernel-trace", "-f", "csv", "-o", "inner", "--", *KERNELS)
    env = {"ROCPROF_OUTPUT_PATH": "out"}
    warpwave("--opencl-trace", "-f", "csv", "-o", "outer", "--", *inner, env=env, check=True)
    assert Trace("out/inner").kernels()
    assert not Trace("out/inner").calls()
    assert not list(Path().rglob("outer*"))


def test_traces_may_follow_any_flag():
    kernels = trace(*KERNELS).kernels()
    Path("csv").mkdir()
    Path("t_results.wwt").rename("stored")
    warpwave("export", "-o", "again", "-f", "csv", "stored", check=True)
    assert len(Trace("again").kernels()) == len(kernels)
    assert "SUMMARY" in warpwave("summary", "-S", "stored", check=True).stdout
    assert "unknown output format 'xml'" in warpwave("export", "-f", "csv", "xml", "stored").stderr
    assert "say what to write with -f" in warpwave("export", "stored").stderr


def test_the_help_fits_a_terminal_and_hides_what_is_only_accepted():
    text = warpwave("--kernel-trace", "--help", "--nonsense", check=True).stdout
    assert max(map(len, text.splitlines())) <= 100
    assert re.search(r"-A, --agent-index LABEL .*type-relative", text)
    assert "--kfd-trace" not in text
