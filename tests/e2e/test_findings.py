"""Findings and launching lines of real programs on PoCL."""

import pytest

from finding_cases import *  # noqa: F403
from finding_cases import record
from harness import MPIRUN, PROGRAMS, WARPWAVE, needs_mpi, run, summary_of, warpwave


@pytest.fixture
def faults():
    return PROGRAMS / "opencl_faults"


def test_a_program_that_keeps_its_device_busy_has_no_finding(faults):
    text = warpwave("summary", record(faults, "idle_in_host_code", 0), check=True).stdout
    assert "Findings: none." in text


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
