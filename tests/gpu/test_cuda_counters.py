"""Counters for each CUDA kernel, on an NVIDIA GPU. tests/gpu/run runs this file."""

import csv
import shutil
from collections import defaultdict
from itertools import pairwise

import pytest

from counted_kernels import (
    ADDITIONS,
    BYTES_READ,
    COUNTED,
    CUDA_WORK,
    INSTRUCTIONS,
    MANY_PASSES,
    ONE_PASS,
    POISONED_HEAP,
    REPLAY,
    WARPS,
    count,
    instructions_per_warp,
    warps_of,
)
from counting_examples import (
    DEVICE_TOOLS,
    DISPATCH_TOOLS,
    check_samples_rise,
    counted_dispatches,
    tried_counters,
    values_in,
)
from example_tools import KERNEL_CENSUS, listed
from harness import BUILD, printed_number, run, started, warpwave

pytestmark = pytest.mark.alone

counted_and_replayed = pytest.mark.parametrize(
    "options", [{}, {"counters": MANY_PASSES, "flags": REPLAY}], ids=["once", "replayed"]
)


@pytest.fixture(scope="module")
def by_ncu():
    if shutil.which("ncu") is None:
        pytest.skip("Nsight Compute is not installed")
    flags = ("--clock-control", "none", "--cache-control", "none", "--print-units", "base", "--csv")
    metrics = ",".join((*ONE_PASS, ADDITIONS))
    output = run("ncu", *flags, "--metrics", metrics, COUNTED, "pairs", 3, check=True).stdout
    kernels = defaultdict(dict)
    for row in csv.DictReader(line for line in output.splitlines() if line.startswith('"')):
        kernels[row["ID"]][row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    assert len(kernels) == 6, output
    return list(kernels.values())


def assert_equal_to_ncu(kernels, by_ncu, exact):
    for ours, theirs in zip(kernels, by_ncu, strict=False):
        print({name: (ours[name], theirs[name]) for name in (*exact, BYTES_READ)})
        assert [ours[name] for name in exact] == [theirs[name] for name in exact]
    # What the other kernel reads depends on what is left in the cache.
    for ours, theirs in zip(kernels[::2], by_ncu[::2], strict=False):
        assert ours[BYTES_READ] == pytest.approx(theirs[BYTES_READ], rel=0.01)


def test_counts_equal_ncus_and_each_kernel_is_traced_once(by_ncu):
    made, kernels = count(COUNTED, "pairs", 151, flags=["--runtime-trace"])
    print("us per kernel:", printed_number(made.result.stdout, "us_per_kernel"))
    assert len(kernels) == 302
    assert_equal_to_ncu(kernels, by_ncu, [WARPS, INSTRUCTIONS])
    assert len(instructions_per_warp(kernels)) == 2
    columns = ("Dispatch_Id", "Kernel_Name", "Start_Timestamp", "End_Timestamp")
    assert [[row[name] for name in columns] for row in made.kernels()] == [
        [row[name] for name in columns] for row in kernels
    ]
    assert {kernel["timing"] for kernel in made.details("kernel")} == {"measured"}
    assert "serialized" in made.result.stderr


def test_a_replay_leaves_the_result_of_one_run_and_counts_as_ncu_does(by_ncu):
    made, kernels = count(COUNTED, "pairs", 6, counters=MANY_PASSES, flags=[*REPLAY, "-r"])
    print("us per kernel:", printed_number(made.result.stdout, "us_per_kernel"))
    assert len(kernels) == len(made.kernels()) == 12
    assert_equal_to_ncu(kernels, by_ncu, [WARPS, INSTRUCTIONS, ADDITIONS])
    assert [copy[1] for copy in made.copies()] == ["MEMSET"] * 2 + ["DEVICE_TO_HOST"] * 2


def test_memory_is_restored_or_the_kernel_runs_once_with_the_reason():
    made, kernels = count(COUNTED, "memories", counters=MANY_PASSES, flags=REPLAY, lossless=False)
    assert warps_of(kernels) == [1, 2, 3, 4], made.result.stderr
    assert "they are given host memory" in made.result.stderr
    assert "the program has managed memory" in made.result.stderr


def test_a_kernel_that_is_given_memory_of_unknown_origin_runs_once():
    flags = [*REPLAY, "--pmc", ADDITIONS]
    made, kernels = count(COUNTED, "unseen_memories", flags=flags, lossless=False)
    assert [ADDITIONS in kernel for kernel in kernels] in ([False], [False, False])
    assert "whose allocation was not seen" in made.result.stderr
    is_pageable = printed_number(made.result.stdout, "pageable") == 1
    assert ("they are given host memory" in made.result.stderr) == is_pageable


def test_a_replay_gives_its_copy_of_the_memory_back():
    made, kernels = count(COUNTED, "room", counters=MANY_PASSES, flags=REPLAY)
    assert warps_of(kernels) == [1, 2]
    assert printed_number(made.result.stdout, "taken_mib") < 1024


@counted_and_replayed
def test_every_way_to_launch_is_counted(options):
    made, kernels = count(COUNTED, "ways", **options, env=POISONED_HEAP)
    assert warps_of(kernels) == [1, 2, 3, 4, 5, 6], made.result.stderr


def test_threads_with_fills_and_copies_do_not_mix():
    _, kernels = count(COUNTED, "threads", 4, 60)
    assert sorted(warps_of(kernels)) == list(range(1, 241))
    assert len(instructions_per_warp(kernels)) == 1
    times = sorted((kernel["Start_Timestamp"], kernel["End_Timestamp"]) for kernel in kernels)
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(times))


def test_four_windows_without_synchronization_give_four_records():
    _, kernels = count(COUNTED, "windows", flags=["--selected-regions"])
    assert warps_of(kernels) == [1, 2, 3, 4]


def test_filters_go_by_name():
    filters = ("--kernel-include-regex", "^mul", "--kernel-iteration-range", "[2-3]")
    _, kernels = count(COUNTED, "pairs", 5, flags=filters)
    assert [kernel["Dispatch_Id"] for kernel in kernels] == [4, 6]


def test_captures_and_graphs_are_traced_and_spoil_nothing():
    made, kernels = count(COUNTED, "graphs", flags=["--kernel-trace"], lossless=False)
    assert warps_of(kernels) == [1, 2, 3]
    streams = {kernel["Grid_Size_X"] // 32: kernel["Stream_Id"] for kernel in made.kernels()}
    assert streams[1] == streams[10] != streams[20]
    assert len(instructions_per_warp(kernels)) == 1
    traced = sorted(kernel["Grid_Size_X"] // 32 for kernel in made.kernels())
    assert traced == [1, 2, 3, 10, 10, 10, 10, 20]
    assert {kernel["timing"] for kernel in made.details("kernel")} == {"measured"}
    assert "graphs" in made.result.stderr


@counted_and_replayed
def test_contexts_take_turns_and_may_be_destroyed(options):
    made, kernels = count(COUNTED, "contexts", **options, env=POISONED_HEAP)
    assert warps_of(kernels) == [1, 2, 3, 4, 5, 6], made.result.stderr


@counted_and_replayed
@pytest.mark.parametrize("threads", [1, 3])
def test_modules_may_be_unloaded(options, threads):
    made, kernels = count(COUNTED, "reloads", threads, **options, env=POISONED_HEAP)
    assert len(kernels) == 4 * threads, made.result.stderr


def test_kernels_that_wait_for_each_other_run_together_uncounted():
    made, kernels = count(COUNTED, "waits", flags=["--max-stall", "0.5"], lossless=False)
    assert warps_of(kernels) == [2, 7], made.result.stderr
    assert "wait for each other" in made.result.stderr


def test_while_another_process_counts_kernels_are_only_traced():
    with started("--pmc", WARPS, "-o", "other", "--", COUNTED, "holds") as other:
        assert other.stdout.readline() == "launched\n"
        made, kernels = count(COUNTED, "ways", flags=["--kernel-trace"], status=1, lossless=False)
        assert "none lost" in other.communicate("\n")[1]
    assert (len(kernels), len(made.kernels())) == (0, 6)
    assert "another profiler or DCGM is using the counters" in made.result.stderr


@pytest.mark.parametrize("scenario", ["exit_in_flight", "forks"])
def test_nothing_is_lost_at_exit_or_fork(scenario):
    _, kernels = count(CUDA_WORK, scenario)
    assert len(kernels) == 200


@pytest.mark.parametrize("tool", DISPATCH_TOOLS)
def test_the_examples_count_every_kernel(tool):
    assert counted_dispatches(tool, (COUNTED, "ways"), {}) == [{"SQ_WAVES": n} for n in range(1, 7)]


@pytest.mark.parametrize("tool", DISPATCH_TOOLS)
@pytest.mark.parametrize(
    ("scenario", "warps"), [("reloads 3", [128] * 12), ("contexts", [1, 2, 3, 4, 5, 6])]
)
def test_one_tool_counts_while_another_flushes_at_unloads(tool, scenario, warps):
    output = listed([BUILD / f"examples/lib{tool}.so", KERNEL_CENSUS], COUNTED, *scenario.split())
    counted = sorted(values_in(output.lines, "dispatch"))
    assert [sums["SQ_WAVES"] for _, sums in counted] == warps, str(output)
    assert f"dispatches: {len(warps)}, without a name: 0" in output.lines, str(output)


@pytest.mark.parametrize("tool", DEVICE_TOOLS)
def test_the_examples_sample_the_device(tool):
    check_samples_rise(tool, (CUDA_WORK, "threads", 1, 10**9), "SQ_WAVES")


def test_the_example_tries_the_counters_of_a_unit():
    command = (CUDA_WORK, "threads", 1, 200)
    working, _, untried_count = tried_counters(command, {"COUNTER_FILTER": "sm__warps_launched"})
    assert working["sm__warps_launched.sum"] > 0
    assert untried_count == 0


def test_a_group_that_needs_several_passes_is_refused_with_the_remedy():
    result = warpwave("--pmc", *MANY_PASSES, "--", COUNTED, "ways")
    assert result.returncode == 1
    assert "add --replay-mode kernel" in result.stderr
