"""Counting on OpenCL: the cases of tests/tool_api, and work in flight under the command."""

from collections import Counter

import pytest

from harness import OPENCL_LIFE, PROGRAMS, pocl_only, trace
from tool_api.cases import cases, run_case

COUNTING_TESTS = PROGRAMS / "opencl_counting_tests"


@pytest.mark.parametrize("case", list(cases(COUNTING_TESTS)))
def test(case):
    run_case(COUNTING_TESTS, case)


def counted_kernels(*command, **options):
    made = trace(*command, flags=("--kernel-trace", "--pmc", "task_clock_ns"), **options)
    rows = made.rows("counter_collection")
    assert all(float(row["Counter_Value"]) > 0 for row in rows)
    return Counter(row["Kernel_Name"] for row in rows)


@pocl_only("the counters are those of a CPU device")
@pytest.mark.parametrize("scenario", ["exit_in_flight", "release_in_flight", "fork_then_work"])
def test_the_command_counts_kernels_that_the_program_never_waits_for(scenario):
    assert counted_kernels(OPENCL_LIFE, scenario) == {"spin": 20}


@pocl_only("the counters are those of a CPU device")
def test_exit_does_not_hang_on_counted_kernels_that_can_never_start():
    kernels = counted_kernels(OPENCL_LIFE, "exit_behind_user_event", lossless=False)
    assert kernels == {"increment": 5}


@pocl_only("the counters are those of a CPU device")
def test_a_replayed_kernel_is_traced_with_the_times_of_its_first_pass():
    passes = ("--replay-mode", "kernel", "--pmc", "page_faults", "--pmc", "task_clock_ns")
    made = trace(OPENCL_LIFE, "exit_in_flight", flags=("--kernel-trace", *passes))

    def durations(rows):
        return {
            row["Dispatch_Id"]: int(row["End_Timestamp"]) - int(row["Start_Timestamp"])
            for row in rows
        }

    counted = made.rows("counter_collection")
    first_passes = durations(row for row in counted if row["Counter_Name"] == "page_faults")
    assert len(first_passes) == 20
    assert durations(made.rows("kernel_trace")) == first_passes
