"""PC sampling on PoCL, with perf and with the timers that stand in for it."""

import re
import sys
from collections import Counter

import pytest

from example_tools import Output
from harness import (
    BUILD,
    CSV_FLAGS,
    PROGRAMS,
    SKIPPED,
    TESTS,
    WARPWAVE,
    Trace,
    pocl_index,
    pocl_only,
    run,
)
from tool_api.cases import cases, run_case

pytestmark = pocl_only("the samples are those of a CPU device")

SAMPLING_TESTS = PROGRAMS / "opencl_sampling_tests"
OPENCL_HOT = PROGRAMS / "opencl_hot"
WITHOUT_PERF = PROGRAMS / "without_perf"
EXAMPLE = BUILD / "examples/libhot_instructions.so"
TIMER_NOTE = "sampled by timers"
LINES = ("--source-lines",)
SPLIT_LINES = {4, 5}
OTHER_LINE = 11


@pytest.fixture(params=["perf", "timers"])
def wrapper(request):
    if request.param == "timers":
        return (WITHOUT_PERF,)
    if run(WITHOUT_PERF).returncode == 0:
        pytest.skip("perf_event_open is forbidden here")
    return ()


def sample(*command, flags=(), wrapper=(), **options):
    result = run(*wrapper, WARPWAVE, "--pc-sampling", *flags, *CSV_FLAGS, "--", *command, **options)
    if result.returncode == SKIPPED:
        pytest.skip(result.stdout.strip())
    assert result.returncode == 0, result.stderr
    assert "none lost" in result.stderr
    return Trace("t", result)


def samples_of(made):
    """Each has its kernel's name, and has been checked against its dispatch."""
    kernels = {kernel["Dispatch_Id"]: kernel for kernel in made.kernels()}
    samples = made.rows("pc_sampling_host_trap")
    for row in samples:
        kernel = kernels[row["Dispatch_Id"]]
        assert kernel["Start_Timestamp"] <= row["Sample_Timestamp"] <= kernel["End_Timestamp"]
        assert (row["Correlation_Id"], row["Exec_Mask"]) == (kernel["Correlation_Id"], 1)
        row["Kernel_Name"] = kernel["Kernel_Name"]
    return samples


def lines_of(samples):
    places = (re.fullmatch(r"program_\d+\.cl:(\d+)", row["Instruction_Comment"]) for row in samples)
    return Counter(int(place[1]) for place in places if place)


def dispatches_of(made):
    return {row["Dispatch_Id"] for row in samples_of(made) if row["Instruction"]}


@pytest.mark.parametrize("case", list(cases(SAMPLING_TESTS)))
def test_tool_api(case, wrapper):
    run_case(SAMPLING_TESTS, case, wrapper=wrapper)


def test_two_loops_get_their_shares_on_the_right_lines_and_dispatches(wrapper):
    made = sample(OPENCL_HOT, "alternate", 20, flags=LINES, wrapper=wrapper)
    assert made.result.stderr.count(TIMER_NOTE) == len(wrapper)
    assert dispatches_of(made) == set(range(1, 41))
    samples = samples_of(made)
    split = lines_of(row for row in samples if row["Kernel_Name"] == "split")
    other = lines_of(row for row in samples if row["Kernel_Name"] == "other")
    assert split[5] / split[4] == pytest.approx(3, rel=0.1)
    assert split[4] + split[5] + other[OTHER_LINE] > 0.95 * len(samples)
    assert max(split) < 9 <= min(other)

    summary = run(WARPWAVE, "summary", "t_results.wwt", check=True).stdout
    assert "step < thrice" in summary


def test_without_the_flag_there_are_instructions_and_no_lines():
    samples = samples_of(sample(OPENCL_HOT, "alternate", 1))
    assert sum(bool(row["Instruction"]) for row in samples) > 0.9 * len(samples) > 0
    assert not lines_of(samples)


def test_the_summary_says_why_it_has_no_overhead():
    result = run(WARPWAVE, "--pc-sampling", "--", PROGRAMS / "counted_work", "spin", check=True)
    assert "Overhead: not estimated, as kernels were sampled" in result.stderr


def test_files_are_read_before_pocl_deletes_them(tmp_path):
    env = {"POCL_KERNEL_CACHE": 0, "POCL_CACHE_DIR": tmp_path}
    made = sample(OPENCL_HOT, "release_in_flight", flags=LINES, env=env)
    assert dispatches_of(made) == {1, 2, 3}
    assert lines_of(samples_of(made)).keys() >= SPLIT_LINES
    assert not list(tmp_path.rglob("split.so"))


def test_a_fork_with_a_kernel_in_flight_disturbs_neither_process(wrapper):
    assert dispatches_of(sample(OPENCL_HOT, "fork_in_flight", wrapper=wrapper)) == {1, 2, 3}
    run(*wrapper, "env", f"LD_PRELOAD={EXAMPLE}", OPENCL_HOT, "fork_in_flight", check=True)


def test_samples_of_a_command_buffer_have_its_correlation_id_and_no_dispatch():
    made = sample(OPENCL_HOT, "command_buffer", flags=LINES)
    alone, batch, _ = made.kernels()
    rows = [row for row in made.rows("pc_sampling_host_trap") if row["Dispatch_Id"] == 0]
    assert lines_of(rows).keys() >= {*SPLIT_LINES, OTHER_LINE}
    for row in rows:
        assert row["Correlation_Id"] == batch["Correlation_Id"] != alone["Correlation_Id"]
        assert batch["Start_Timestamp"] <= row["Sample_Timestamp"] <= batch["End_Timestamp"]


def test_a_tool_is_told_when_kernels_are_too_short():
    env = {"LD_PRELOAD": EXAMPLE, "INTERVAL": 1_000_000}
    result = run(OPENCL_HOT, "options", env=env, check=True)
    assert re.search(r"ran for only \d+ us in all, at an interval of 1000000", result.stderr)


def test_a_driver_without_workers_is_refused_before_the_start():
    result = run(
        WARPWAVE, "--pc-sampling", "--", OPENCL_HOT, "options", env={"POCL_DEVICES": "basic"}
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "POCL_DEVICES" in result.stderr


@pytest.mark.parametrize("scenario", [("block_signals",), ("handle_signals", 1)])
def test_timers_find_a_signal_that_disturbs_nobody(scenario):
    assert dispatches_of(sample(OPENCL_HOT, *scenario, wrapper=(WITHOUT_PERF,))) == {1, 2}


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (("handle_signals", 0), "no real-time signal is free"),
        (("take_signals_later",), "the program has taken over signal"),
    ],
)
def test_timers_leave_the_programs_signals_alone(scenario, cause):
    result = run(WITHOUT_PERF, WARPWAVE, "--pc-sampling", *CSV_FLAGS, "--", OPENCL_HOT, *scenario)
    assert cause in result.stderr
    assert len(Trace().kernels()) == 2
    assert not Trace().rows("pc_sampling_host_trap")


def test_added_build_options_are_hidden_and_announced_once():
    result = sample(OPENCL_HOT, "options", flags=LINES).result
    assert result.stdout == run(OPENCL_HOT, "options", check=True).stdout
    assert result.stderr.count("--source-lines builds OpenCL programs with -g") == 1


def test_a_program_that_is_compiled_and_linked_has_lines():
    made = sample(OPENCL_HOT, "compile_and_link", flags=LINES)
    assert "options '-DA=1' " in made.result.stdout
    assert lines_of(samples_of(made)).keys() >= SPLIT_LINES


def test_a_program_from_a_binary_is_said_to_get_no_lines():
    made = sample(OPENCL_HOT, "from_binary", flags=LINES)
    assert "cannot add lines to an OpenCL program that is loaded from" in made.result.stderr
    assert ("left unoptimised" in made.result.stderr) == ("opt-disable" in made.result.stderr)
    assert dispatches_of(made) == {1}


def test_the_example_names_the_hot_file(wrapper):
    output = Output(
        run(*wrapper, "env", f"LD_PRELOAD={EXAMPLE}", OPENCL_HOT, "alternate", 2, check=True)
    )
    assert output.result.stderr.count(TIMER_NOTE) == len(wrapper)
    assert output.matches(r"[1-9]\d+ samples, 0 lost"), str(output)
    assert output.matches(r".*% code object .* \((file://.*)\)")[0][1].endswith("/split.so")


def test_clblast_still_passes_its_own_checks(wrapper):
    flags = ("--pc-sampling-interval", 100)
    made = sample("clblast_test_xdot", "-platform", pocl_index(), flags=flags, wrapper=wrapper)
    assert set(re.findall(r"(\d+) test\(s\) failed", made.result.stdout)) == {"0"}
    assert "Xdot" in {row["Kernel_Name"] for row in samples_of(made) if row["Instruction"]}


def test_clpeak_has_its_samples_inside_twenty_thousand_short_kernels():
    flags = ("--pc-sampling-interval", 100)
    made = sample("clpeak", "-p", pocl_index(), "-d", 0, "--kernel-latency", flags=flags)
    assert len(made.kernels()) == 20_002
    assert len(dispatches_of(made)) > 10


def test_pyopencl_has_lines_though_its_cache_is_warm(tmp_path):
    command = (sys.executable, TESTS / "programs/hot.py")
    env = {"XDG_CACHE_HOME": tmp_path}
    run(*command, env=env, check=True)
    made = sample(*command, flags=LINES, env=env)
    assert lines_of(samples_of(made)).most_common(1)[0][0] == 4
    assert "binary" not in made.result.stderr
