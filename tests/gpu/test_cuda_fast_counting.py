"""--replay-mode batch and --pmc-fast, on an NVIDIA GPU. tests/gpu/run runs this file."""

import sys
from importlib.util import find_spec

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
from harness import CSV_FLAGS, PROGRAMS, TESTS, Trace, in_own_group, run, warpwave

pytestmark = pytest.mark.alone

BATCHES = PROGRAMS / "cuda_batches"
BATCH = ("--replay-mode", "batch")
TWO_PASSES = (*ONE_PASS, ADDITIONS)
BATCHED = {"counters": TWO_PASSES, "flags": BATCH}
FAST = {"way": "--pmc-fast"}
in_both_ways = pytest.mark.parametrize("way", [BATCHED, FAST], ids=["batch", "fast"])


def exact_values(kernels, names=(WARPS, INSTRUCTIONS)):
    return [[kernel[name] for name in names] for kernel in kernels]


def batches_of(made):
    """The kernels that ran together, having checked that each batch ran equally often."""
    runs = [int(word) for word in made.result.stdout.split()[1:]]
    passes = runs.count(runs[0])
    batches = []
    while runs:
        batch = runs[: runs.index(runs[0], 1)] if runs[0] in runs[1:] else runs[:1]
        repeated = batch * (passes if runs[0] in runs[1:] else 1)
        assert runs[: len(repeated)] == repeated
        batches.append(batch)
        del runs[: len(repeated)]
    assert passes > 1
    return batches


def test_a_batch_ends_at_whatever_could_observe_or_change_memory():
    made, kernels = count(BATCHES, "breaks", **BATCHED)
    assert batches_of(made) == [[first, first + 1] for first in range(1, 23, 2)]
    assert warps_of(kernels) == list(range(1, 23))


def test_a_long_run_is_split_and_its_groups_are_joined():
    made, kernels = count(BATCHES, "run", 130, flags=[*BATCH, "--pmc", ADDITIONS, "--kernel-trace"])
    assert batches_of(made) == [list(range(1, 101)), list(range(101, 131))]
    assert warps_of(kernels) == list(range(1, 131))
    assert all(ADDITIONS in kernel for kernel in kernels)
    assert len(made.kernels()) == 130


def test_a_launch_in_doubt_is_replayed_alone():
    made, kernels = count(BATCHES, "doubt", **BATCHED)
    assert batches_of(made) == [[1, 2], [3], [4, 5]]
    assert warps_of(kernels) == [1, 2, 3, 4, 5]


def test_a_kernel_that_is_left_out_ends_the_batch_and_runs_once():
    flags = [*BATCH, "--kernel-iteration-range", "1-2", "4-5"]
    made, kernels = count(BATCHES, "run", 5, counters=TWO_PASSES, flags=flags)
    assert batches_of(made) == [[1, 2], [3], [4, 5]]
    assert made.result.stdout.split().count("3") == 1
    assert warps_of(kernels) == [1, 2, 4, 5]


def test_a_thread_whose_kernels_are_left_out_keeps_no_batch_waiting():
    flags = [*BATCH, "--kernel-include-regex", "mix"]
    _, kernels = count(BATCHES, "beside", 20, counters=TWO_PASSES, flags=flags)
    assert warps_of(kernels) == list(range(1, 21))


def test_batches_end_for_good_once_other_devices_may_reach_the_memory():
    made, _ = count(BATCHES, "exposed", **BATCHED)
    assert batches_of(made) == [[1, 2], [3], [4]]
    assert "one by one, as the program lets other devices reach its memory" in made.result.stderr


def test_batches_end_for_good_once_a_module_is_unloaded():
    made, _ = count(BATCHES, "unloaded", **BATCHED)
    assert batches_of(made) == [[1, 2], [3], [4]]
    assert "one by one, as the program has unloaded a module" in made.result.stderr


@pytest.mark.parametrize("blocking", ["0", "1"], ids=["in the GPU", "in the driver"])
def test_a_stuck_kernel_holds_up_no_other_thread_for_good(blocking):
    options = {"env": {"CUDA_LAUNCH_BLOCKING": blocking}, "lossless": False}
    flags = [*BATCH, "--max-stall", "0.5"]
    made, kernels = count(BATCHES, "stuck", counters=TWO_PASSES, flags=flags, **options)
    assert [kernel["Kernel_Name"] for kernel in kernels] == ["mix", "mix"], made.result.stderr
    assert batches_of(made) == [[1], [2]]
    assert "stall limit" in made.result.stderr


def test_memory_that_cannot_be_restored_keeps_a_kernel_out_of_batches():
    made, kernels = count(COUNTED, "memories", **BATCHED, lossless=False)
    assert warps_of(kernels) == [1, 2, 3, 4], made.result.stderr
    assert "they are given host memory" in made.result.stderr
    assert "the program has managed memory" in made.result.stderr


@in_both_ways
@pytest.mark.parametrize("scenario", ["ways", "contexts"])
def test_every_way_to_launch_is_counted(way, scenario):
    made, kernels = count(COUNTED, scenario, **way, env=POISONED_HEAP)
    assert warps_of(kernels) == [1, 2, 3, 4, 5, 6], made.result.stderr


@in_both_ways
def test_threads_with_fills_and_copies_do_not_mix(way):
    _, kernels = count(COUNTED, "threads", 3, 20, **way)
    assert sorted(warps_of(kernels)) == list(range(1, 61))
    assert len(instructions_per_warp(kernels)) == 1


@in_both_ways
@pytest.mark.parametrize("threads", [1, 3])
def test_modules_may_be_unloaded(way, threads):
    made, kernels = count(COUNTED, "reloads", threads, **way, env=POISONED_HEAP)
    assert len(kernels) == 4 * threads, made.result.stderr


@pytest.mark.parametrize("flags", [BATCH, REPLAY], ids=["batch", "kernel"])
def test_threads_may_synchronize_side_by_side_after_a_replay(flags):
    _, kernels = count(BATCHES, "synchronize", counters=TWO_PASSES, flags=flags, env=POISONED_HEAP)
    assert len(kernels) == 12


@in_both_ways
def test_captures_and_graphs_spoil_nothing(way):
    _, kernels = count(COUNTED, "graphs", **way, lossless=False)
    assert warps_of(kernels) == [1, 2, 3]


@in_both_ways
def test_nothing_is_lost_at_exit(way):
    _, kernels = count(CUDA_WORK, "exit_in_flight", **way)
    assert len(kernels) == 200


def test_samples_add_up_to_the_counts_of_ranges_over_many_streams():
    _, ranges = count(COUNTED, "pairs", 2)
    made, samples = count(COUNTED, "pairs", 5000, **FAST)
    assert exact_values(samples) == exact_values(ranges[2:]) * 5000
    for kernel in samples[2::2]:
        assert kernel[BYTES_READ] == pytest.approx(ranges[2][BYTES_READ], rel=0.01)
    assert "counts all of device 0, other processes included" in made.result.stderr
    assert "other work" not in made.result.stderr


def test_a_kernel_of_many_samples_is_counted_rightly_or_not_at_all_and_spoils_no_other():
    millions = (1, 40, 14_000, 2)
    result = warpwave("--pmc-fast", INSTRUCTIONS, *CSV_FLAGS, "--", BATCHES, "spins", *millions)
    rows = {
        row["Dispatch_Id"]: float(row["Counter_Value"])
        for row in Trace().rows("counter_collection")
    }
    assert {1, 2, 4} <= set(rows)
    assert (3 in rows) != ("their samples were lost" in result.stderr)
    for dispatch, instructions in rows.items():
        assert instructions == pytest.approx(millions[dispatch - 1] * rows[1], rel=0.05)


def test_samples_are_read_while_other_kernels_keep_the_gpu_busy():
    flags = ["--kernel-iteration-range", "1-2"]
    _, kernels = count(BATCHES, "spins", 1, 1, 14_000, **FAST, flags=flags)
    assert len(kernels) == 2


def test_another_process_is_noticed_in_the_samples():
    with in_own_group((PROGRAMS / "cuda_work", "threads", 1, 10**9)) as other:
        result = warpwave("--pmc-fast", WARPS, "--", COUNTED, "pairs", 300)
        other.kill()
    assert "other work ran on the GPU" in result.stderr


def test_what_samples_cannot_give_is_refused_with_the_reason():
    two_passes = ("sm__warps_launched.sum", INSTRUCTIONS)
    result = warpwave("--pmc-fast", *two_passes, "sm__inst_executed.max", "--", COUNTED, "ways")
    assert result.returncode == 1
    assert "cannot be totalled" in result.stderr
    assert f"separate runs, as --pmc-fast {two_passes[0]} --pmc-fast" in result.stderr


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_learns_the_same_however_it_is_counted():
    train = (sys.executable, TESTS / "gpu/programs/short_training.py")
    weights = run(*train, check=True).stdout
    counted, once = count(*train, flags=["--kernel-trace"])
    assert len(once) == len(counted.kernels()) > 20
    assert counted.result.stdout == weights
    for way in (FAST, *({"counters": MANY_PASSES, "flags": flags} for flags in (REPLAY, BATCH))):
        made, kernels = count(*train, **way)
        assert made.result.stdout == weights
        assert warps_of(kernels) == warps_of(once), made.result.stderr
        # The blocks of a few kernels spin while they wait for each other.
        for kernel, first in zip(kernels, once, strict=True):
            assert kernel[INSTRUCTIONS] == pytest.approx(first[INSTRUCTIONS], rel=0.02)


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_a_transformer_learns_the_same_in_batches():
    train = (sys.executable, TESTS / "gpu/programs/short_training.py", "transformer")
    made, kernels = count(*train, **BATCHED)
    assert made.result.stdout == run(*train, check=True).stdout
    assert len(kernels) > 200
