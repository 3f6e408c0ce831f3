"""PC sampling on an NVIDIA GPU. tests/gpu/run runs this file."""

import re
from collections import Counter, defaultdict
from importlib.util import find_spec
from pathlib import Path

import pytest
from hot_program import (
    ARITHMETIC,
    CALLEE,
    HOT,
    LOAD,
    SHORT_TRAINING,
    hot_lines,
    line_of,
    needs_nvdisasm,
)

from counting_examples import values_in, with_tool
from example_tools import KERNEL_CENSUS, Output
from harness import CSV_FLAGS, PROGRAMS, Trace, run, started, trace, warpwave
from tool_api.cases import cases, run_case

pytestmark = [pytest.mark.alone, needs_nvdisasm]

SAMPLING_TESTS = PROGRAMS / "sampling_cuda_tests"
CUDA_WORK = PROGRAMS / "cuda_work"
REASON = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_"
PLANTED = {"multiply": ARITHMETIC, "chase": LOAD}

in_both_modes = pytest.mark.parametrize("mode", ["serialized", "continuous"])


def sample(*command, mode="serialized", flags=(), **options):
    made = trace(*command, flags=("--pc-sampling", "--pc-sampling-mode", mode, *flags), **options)
    return made, made.rows("pc_sampling_stochastic")


def lines_by(column, samples):
    lines = defaultdict(Counter)
    for row in samples:
        lines[row[column]][line_of(row)] += 1
    return lines


def busy_ns(kernels):
    return sum(kernel["End_Timestamp"] - kernel["Start_Timestamp"] for kernel in kernels)


def expected_samples(made, kernels, interval=1 << 18):
    """If the kernels fill the GPU, and it runs at its highest clock."""
    (gpu, *_) = (agent for agent in made.rows("agent_info") if agent["Agent_Type"] == "GPU")
    cycles = busy_ns(kernels) * gpu["Max_Engine_Clk_Fcompute"] / 1000
    return gpu["Cu_Count"] * cycles / interval


def named(made, name):
    return [kernel for kernel in made.kernels() if kernel["Kernel_Name"] == name]


def assert_samples_are_their_dispatches(made, samples, kernels):
    lines = lines_by("Dispatch_Id", samples)
    for kernel in kernels:
        if own := PLANTED.get(kernel["Kernel_Name"]):
            seen = lines[kernel["Dispatch_Id"]]
            assert [line for line in PLANTED.values() if seen[line]] == [own], (kernel, seen)
            assert seen.total() == pytest.approx(expected_samples(made, [kernel]), rel=0.3)
    ids = {(kernel["Dispatch_Id"], kernel["Correlation_Id"]) for kernel in kernels}
    assert {(row["Dispatch_Id"], row["Correlation_Id"]) for row in samples} <= ids


@in_both_modes
def test_the_planted_lines_are_the_hottest_and_the_load_waits_for_memory(mode):
    made, samples = sample(HOT, "hot", 10, mode=mode)
    assert {line for line, _ in Counter(map(line_of, samples)).most_common(2)} == {ARITHMETIC, LOAD}
    assert len(samples) == pytest.approx(expected_samples(made, made.kernels()), rel=0.3)

    loads = Counter(row["Stall_Reason"] for row in samples if line_of(row) == LOAD)
    assert loads[REASON + "WAITCNT"] > 0.8 * loads.total()
    arithmetic = [row for row in samples if line_of(row) == ARITHMETIC]
    assert sum("FFMA" in row["Instruction"] for row in arithmetic) > 0.9 * len(arithmetic)
    issued = {row["Stall_Reason"] for row in samples if row["Wave_Issued_Instruction"]}
    assert issued == {REASON + "NONE"}

    summary = warpwave("summary", "t_results.wwt", check=True).stdout
    rows = hot_lines(summary)
    assert set(list(rows)[:2]) == {ARITHMETIC, LOAD}, summary
    assert "long_scoreboard" in rows[LOAD]

    assert ("serialized" in made.result.stderr) == (mode == "serialized")
    assert {row["Dispatch_Id"] != 0 for row in samples} == {mode == "serialized"}
    assert [kernel["timing"] for kernel in made.details("kernel")] == ["measured"] * 21
    results = run(HOT, "hot", 10, check=True).stdout.splitlines()[-1]
    assert made.result.stdout.splitlines()[-1] == results


def test_samples_bear_the_ids_of_their_kernel_whichever_thread_launched_it():
    made, samples = sample(HOT, "threads", 4, flags=["--runtime-trace"])
    assert made.launching_functions() == {"cudaLaunchKernel": 24}
    assert_samples_are_their_dispatches(made, samples, made.kernels())
    assert [copy[1] for copy in made.copies()] == ["MEMSET"] * 12


def test_a_function_that_is_not_inlined_has_its_own_lines():
    _, samples = sample(HOT, "calls", 20_000)
    assert Counter(map(line_of, samples)).most_common(1)[0][0] == CALLEE


@in_both_modes
def test_only_kernels_launched_while_resumed_are_sampled_and_to_their_end(mode):
    made, samples = sample(HOT, "windows", mode=mode, flags=["--selected-regions"])
    assert len(named(made, "multiply")) == len(made.kernels()) == 3
    assert LOAD not in map(line_of, samples)
    assert len(samples) == pytest.approx(expected_samples(made, made.kernels()), rel=0.3)


def test_a_graphs_samples_have_its_correlation_id_and_no_dispatch_id():
    made, samples = sample(HOT, "graphs", flags=["--runtime-trace"])
    of_graphs = [row for row in samples if row["Dispatch_Id"] == 0]
    nodes = named(made, "multiply")
    lines = lines_by("Correlation_Id", of_graphs)
    assert [made.calls()[call]["Function"] for call in lines] == ["cudaGraphLaunch"] * 2
    assert [seen.most_common(1)[0][0] for seen in lines.values()] == [ARITHMETIC] * 2
    assert len(of_graphs) == pytest.approx(expected_samples(made, nodes), rel=0.3)
    others = [row for row in samples if row["Dispatch_Id"] != 0]
    direct = [kernel for kernel in made.kernels() if kernel not in nodes]
    assert_samples_are_their_dispatches(made, others, direct)


@pytest.mark.parametrize("scenario", ["graphs", "contexts"])
def test_continuous_mode_sees_graphs_and_every_context(scenario):
    made, samples = sample(HOT, scenario, mode="continuous")
    kernels = named(made, "multiply")
    assert len(kernels) == 4
    seen = Counter(map(line_of, samples))[ARITHMETIC]
    assert seen == pytest.approx(expected_samples(made, kernels), rel=0.2)


def test_contexts_take_turns_and_may_be_destroyed():
    made, samples = sample(HOT, "contexts")
    assert len(named(made, "multiply")) == 4
    assert_samples_are_their_dispatches(made, samples, made.kernels())


@in_both_modes
def test_samples_are_resolved_in_modules_that_are_unloaded(mode):
    _, samples = sample(HOT, "reloads", 5, mode=mode)
    assert all(row["Instruction"] for row in samples)
    assert len(samples) > 5 * 150
    if mode == "serialized":
        assert {row["Dispatch_Id"] for row in samples} == set(range(1, 6))


def test_kernels_that_wait_for_each_other_run_together_without_ids():
    made, samples = sample(HOT, "waits", flags=["--max-stall", "0.5"], lossless=False)
    assert "could not keep kernels apart" in made.result.stderr
    assert_samples_are_their_dispatches(
        made, [row for row in samples if row["Dispatch_Id"] != 0], made.kernels()
    )


def test_continuous_mode_holds_no_kernel_up():
    made, _ = sample(HOT, "waits", mode="continuous", flags=["--max-stall", "0.5"])
    assert "stall limit" not in made.result.stderr


@in_both_modes
@pytest.mark.parametrize("scenario", ["exit_in_flight", "reset"])
def test_work_in_flight_is_sampled_to_its_end(scenario, mode):
    _, samples = sample(CUDA_WORK, scenario, mode=mode)
    assert len(samples) == pytest.approx(400_000_000 / (1 << 18), rel=0.02)


def test_a_forked_child_ends():
    made, _ = sample(CUDA_WORK, "forks")
    assert len(made.kernels()) == 200


def test_a_kernel_that_outlasts_the_program_keeps_its_samples_so_far():
    flags = ["--max-stall", "0.3", "--pc-sampling-interval", 1 << 14]
    made, samples = sample(CUDA_WORK, "exit_stuck", mode="continuous", flags=flags, lossless=False)
    assert "the last PC samples are missing" in made.result.stderr
    assert len(samples) > 0


def test_an_overflow_is_reported_and_sampling_goes_on():
    flags = ("--pc-sampling", "--pc-sampling-mode", "serialized", "--pc-sampling-interval", 1 << 14)
    result = warpwave(*flags, "-o", "t", "--", HOT, "overflows", check=True)
    assert "choose a longer interval" in result.stderr
    assert "none lost" not in result.stderr
    (path,) = Path().glob("*.wwt")
    summary = warpwave("summary", path, check=True).stdout
    assert LOAD in hot_lines(summary), summary


@pytest.mark.parametrize("interval", [1 << 13, 100_000])
def test_an_interval_that_the_gpu_lacks_is_refused_before_the_start(interval):
    flags = ("--pc-sampling-unit", "cycles", "--pc-sampling-interval", interval)
    result = warpwave("--pc-sampling", *flags, "--", HOT, "hot", 1)
    assert (result.returncode, result.stdout) == (2, "")
    assert "a power of two from 16384" in result.stderr


@pytest.mark.parametrize("rival", [("--pmc", "SQ_WAVES"), ("--instruction-counts",)])
def test_a_clash_of_flags_is_refused_before_the_start(rival):
    result = warpwave("--pc-sampling", *rival, "--", HOT, "hot", 1)
    assert (result.returncode, result.stdout) == (2, "")


def test_a_tool_that_counts_beside_the_command_is_refused_and_tracing_goes_on():
    made, samples = sample(HOT, "hot", 2, env=with_tool("count_by_callback"), lossless=False)
    assert "the process is using PC sampling" in made.result.stderr
    assert not any(sums for _, sums in values_in(made.result.stderr.splitlines(), "dispatch"))
    assert [kernel["timing"] for kernel in made.details("kernel")] == ["measured"] * 5
    assert_samples_are_their_dispatches(made, samples, made.kernels())


def test_sampling_is_refused_while_a_tool_counts_the_device():
    command = ("--pc-sampling", *CSV_FLAGS, "--", HOT, "hot", 2)
    result = warpwave(*command, env=with_tool("sample_device"))
    assert "in use for device counting" in result.stderr
    assert len(Trace().kernels()) == 5


def test_while_another_process_samples_kernels_are_only_traced():
    with started("--pc-sampling", "-o", "other", "--", PROGRAMS / "cuda_counted", "holds") as other:
        assert other.stdout.readline() == "launched\n"
        made, samples = sample(HOT, "hot", 2, lossless=False)
        assert "none lost" in other.communicate("\n")[1]
    assert (len(samples), len(made.kernels())) == (0, 5)
    assert "another profiler or DCGM is using the counters" in made.result.stderr


def test_processes_that_start_sampling_together_keep_all_their_kernels():
    script = f"for rank in 1 2 3 4; do {HOT} hot 200 & done; wait"
    result = warpwave("--pc-sampling", "-o", "%pid%", "--", "sh", "-c", script, check=True)
    traces = list(Path().glob("*.wwt"))
    assert len(traces) == 4, result.stderr
    for path in traces:
        assert run(PROGRAMS / "dump_work", path, check=True).stdout.count('"kind": "kernel"') == 401


@pytest.mark.parametrize("case", list(cases(SAMPLING_TESTS)))
def test_the_tool_api(case):
    run_case(SAMPLING_TESTS, case)


def test_the_example_finds_the_hot_instructions():
    output = Output(run(HOT, "hot", 10, env=with_tool("hot_instructions"), check=True))
    (total,) = output.matches(r"(\d+) samples, 0 lost")
    assert int(total[1]) > 1000
    assert len(output.matches(r"[\d.]+% code object [1-9]\d* \+ 0x\w+ .*")) == 10, str(output)


@pytest.mark.parametrize("scenario", ["reloads 5", "contexts"])
def test_one_tool_samples_while_another_flushes_at_unloads(scenario):
    env = with_tool("hot_instructions")
    env["ROCP_TOOL_LIBRARIES"] += f":{KERNEL_CENSUS}"
    output = Output(run(HOT, *scenario.split(), env=env, check=True))
    assert output.matches(r"[1-9]\d* samples, 0 lost"), str(output)
    assert output.matches(r"dispatches: [1-9]\d*, without a name: 0"), str(output)


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_learns_the_same_in_both_modes():
    outputs = set()
    for mode in ("serialized", "continuous"):
        flags = ["--pc-sampling-interval", 1 << 14]
        made, samples = sample(*SHORT_TRAINING, mode=mode, flags=flags)
        assert len(samples) > 100
        assert all(re.match(r"[@A-Z]", row["Instruction"]) for row in samples)
        outputs.add(made.result.stdout)
    assert outputs == {run(*SHORT_TRAINING, check=True).stdout}
