"""Findings and launching lines of real programs on PoCL."""

import sys

import pytest

from finding_cases import *  # noqa: F403
from finding_cases import record
from harness import MPIRUN, PROGRAMS, TESTS, WARPWAVE, needs_mpi, run, summary_of, warpwave


@pytest.fixture
def faults():
    return PROGRAMS / "opencl_faults"


def test_a_program_that_keeps_its_device_busy_has_no_finding(faults):
    text = warpwave("summary", record(faults, "idle_in_host_code", 0), check=True).stdout
    assert "Findings: none." in text


def test_brief_pauses_are_not_taken_for_idle_time():
    code = f"""
import runpy, warpwave
scope = runpy.run_path({str(TESTS / "programs/launching_lines.py")!r})
for count in range(2000):
    with warpwave.recording() if count % 5 == 0 else memoryview(b""):
        scope["cl"].clEnqueueTask(*scope["task"])
        scope["cl"].clFinish(scope["queue"])
"""
    flags = ("-r", "--selected-regions", "-o", "t")
    warpwave(
        *flags,
        "--",
        sys.executable,
        "-Bc",
        code,
        env={"PYTHONPATH": TESTS.parent / "python"},
        check=True,
    )
    summary = summary_of("t_results.wwt")
    assert (summary["kernels"][0]["count"], summary["devices"][0]["idle_ns"]) == (400, 0)


def slow_ranks(faults, rank, is_marked):
    profiler = (WARPWAVE, "-r", "--selected-regions", "-d", "job", "-o", "t", "--")
    run(*MPIRUN, "-n", 3, *profiler, faults, "slow_rank", rank, int(is_marked), check=True)
    return [each for each in summary_of("job")["findings"] if each["kind"] == "slow_rank"]


@needs_mpi
@pytest.mark.parametrize("is_marked", [True, False], ids=["slow host", "slow kernels"])
def test_the_rank_that_the_others_wait_for_is_named(faults, is_marked):
    (finding,) = slow_ranks(faults, 1, is_marked)
    assert finding["subject"].endswith(" rank 1")
    assert finding["title"] in warpwave("summary", "job", check=True).stdout


@needs_mpi
def test_no_rank_of_an_even_job_is_named(faults):
    assert slow_ranks(faults, -1, is_marked=True) == []
