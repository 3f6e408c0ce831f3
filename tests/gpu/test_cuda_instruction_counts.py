"""Exact instruction counts on an NVIDIA GPU. tests/gpu/run runs this file."""

from collections import defaultdict
from importlib.util import find_spec

import pytest
from hot_program import (
    ARITHMETIC,
    CALLEE,
    HOT,
    SHORT_TRAINING,
    hot_lines,
    line_of,
    needs_nvdisasm,
)

from counting_examples import with_tool
from harness import CSV_FLAGS, PROGRAMS, Trace, trace, warpwave

pytestmark = [pytest.mark.alone, needs_nvdisasm]

COUNTED = PROGRAMS / "cuda_counted"
WARPS = 1024 * 8  # in each of cuda_hot's hot kernels


def count(*command, flags=(), **options):
    """The trace, and the rows of each counted kernel in the order of their ids."""
    made = trace(*command, flags=("--instruction-counts", *flags), **options)
    kernels = defaultdict(list)
    for row in made.rows("instruction_counts"):
        kernels[row["Dispatch_Id"]].append(row)
    return made, [kernels[dispatch] for dispatch in sorted(kernels)]


def total(rows, column="Executions"):
    return sum(row[column] for row in rows)


def warps_of(kernels):
    """Each warp executes the first instruction once."""
    return [min(rows, key=lambda row: row["Code_Object_Offset"])["Executions"] for rows in kernels]


def by_hardware(*command, counter="smsp__inst_executed.sum"):
    made = trace(*command, flags=("--pmc", counter))
    rows = sorted(made.rows("counter_collection"), key=lambda row: row["Dispatch_Id"])
    return made, [float(row["Counter_Value"]) for row in rows]


def test_counts_add_up_to_the_hardware_counter():
    counted, instructions = by_hardware(HOT, "hot", 2)
    made, kernels = count(HOT, "hot", 2, flags=["--runtime-trace"])
    assert [total(rows) for rows in kernels] == instructions
    assert [rows[0]["Kernel_Name"] for rows in kernels] == ["shuffle", *["multiply", "chase"] * 2]
    planted = [row for row in kernels[1] if "FFMA" in row["Instruction"]]
    assert {line_of(row) for row in planted} == {ARITHMETIC}
    assert total(planted) == 50_000 * WARPS
    assert next(iter(hot_lines(warpwave("summary", "t_results.wwt").stdout))) == ARITHMETIC

    assert made.result.stdout.splitlines()[-1] == counted.result.stdout.splitlines()[-1]
    assert made.launching_functions() == {"cudaLaunchKernel": 5}
    assert [copy[1] for copy in made.copies()] == ["MEMSET"] * 3 + ["DEVICE_TO_HOST"] * 2


def test_a_called_function_is_counted_by_warps_and_by_threads():
    _, (rows,) = count(HOT, "calls", 100)
    planted = [row for row in rows if line_of(row) == CALLEE and "FFMA" in row["Instruction"]]
    assert (total(planted), total(planted, "Thread_Executions")) == (100 * WARPS, 800 * WARPS)


def test_kernels_that_are_left_out_are_not_patched():
    def durations(made):
        return [kernel["End_Timestamp"] - kernel["Start_Timestamp"] for kernel in made.kernels()]

    filters = ("--kernel-include-regex", "^mul", "--kernel-iteration-range", "[2]")
    made, (rows,) = count(HOT, "hot", 3, flags=filters)
    assert rows[0]["Dispatch_Id"] == 4
    before, patched, after = durations(made)[1::2]
    assert 3 * max(before, after) < patched


@pytest.mark.parametrize(
    ("scenario", "flags", "last"),
    [("ways", (), 6), ("contexts", (), 6), ("windows", ("--selected-regions",), 4)],
)
def test_each_kernel_has_its_own_counts(scenario, flags, last):
    made, kernels = count(COUNTED, scenario, flags=flags)
    assert warps_of(kernels) == list(range(1, last + 1))
    assert len(made.kernels()) == last


def test_threads_get_no_counts_of_each_other():
    made, kernels = count(COUNTED, "threads", 4, 25)
    assert warps_of(kernels) == [kernel["Grid_Size_X"] // 32 for kernel in made.kernels()]
    assert sorted(warps_of(kernels)) == list(range(1, 101))


def test_graphs_are_traced_and_reported_as_not_counted():
    made, kernels = count(COUNTED, "graphs", lossless=False)
    assert warps_of(kernels) == [1, 2, 3]
    assert [kernel["timing"] for kernel in made.details("kernel")] == ["measured"] * 8
    assert "graphs" in made.result.stderr


def test_kernels_that_wait_for_each_other_can_be_left_out():
    _, kernels = count(COUNTED, "waits", flags=["--kernel-exclude-regex", "_flag"])
    assert warps_of(kernels) == [7]


def test_kernels_launched_beside_one_that_outlasts_the_stall_limit_keep_their_records():
    flags = ("--kernel-include-regex", "spin", "--max-stall", "0.05")
    made, kernels = count(PROGRAMS / "cuda_work", "reset", flags=flags, lossless=False)
    assert len(kernels) == 1
    assert "outlasted the stall limit" in made.result.stderr
    timings = [kernel["timing"] for kernel in made.details("kernel")]
    assert (len(timings), timings[-100:]) == (300, ["measured"] * 100)


def test_a_kernel_in_flight_at_exit_is_counted():
    _, kernels = count(HOT, "calls", 100_000)
    assert warps_of(kernels) == [WARPS]


def test_modules_that_are_unloaded_have_counts_of_their_own():
    _, kernels = count(HOT, "reloads", 3)
    assert len({rows[0]["Code_Object_Id"] for rows in kernels}) == 3


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        ("count_by_callback", "use two runs"),
        ("hot_instructions", "the process is using PC sampling"),
        ("sample_device", "in use for device counting"),
    ],
)
def test_a_clash_with_a_tool_gives_no_counts_and_says_why(tool, cause):
    command = ("--instruction-counts", *CSV_FLAGS, "--", HOT, "hot", 1)
    result = warpwave(*command, env=with_tool(tool))
    assert cause in result.stderr
    assert (Trace().rows("instruction_counts"), len(Trace().kernels())) == ([], 3)


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_learns_the_same_and_its_counts_add_up():
    counted, instructions = by_hardware(*SHORT_TRAINING)
    made, kernels = count(*SHORT_TRAINING)
    assert made.result.stdout == counted.result.stdout
    assert [total(rows) for rows in kernels] == pytest.approx(instructions, rel=0.01)
