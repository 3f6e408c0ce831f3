"""Each fault of programs/faults.hpp gets its finding, and its healthy twin does not.

A test file imports these, and has a fixture `faults` with the path of its runtime's program.
"""

import re
from pathlib import Path

import pytest

from harness import TESTS, summary_of, warpwave

__all__ = [
    "test_a_fault_gets_its_finding_and_the_healthy_twin_does_not",
    "test_kernels_are_grouped_by_the_line_that_launched_them",
    "test_one_command_says_why_a_run_is_slow",
]

FOUR_UNITS = {"POCL_MAX_PTHREAD_COUNT": 4}

# The kind of its finding, and a pattern for its subject.
FAULTS = {
    "launch_bound": ("launch_bound", ""),
    "idle_in_host_code": ("idle_gaps", "load batch"),
    "idle_in_call": ("idle_gaps", "clCreateBuffer|cudaMallocHost"),
    "synchronizing": ("needless_synchronization", "clFinish|cudaDeviceSynchronize"),
    "small_copies": ("small_copies", ""),
    "small_grid": ("small_grids", "work"),
    "compiling": ("compilation", "clBuildProgram|cuModuleLoadData"),
}


def record(program, *arguments, flags=(), prefix="t"):
    words = ("--selected-regions", "--strict", "-o", prefix, *flags, "--", program, *arguments)
    warpwave(*words, env=FOUR_UNITS, check=True)
    return f"{prefix}_results.wwt"


def findings_like(trace, kind, subject=".*"):
    every = summary_of(trace)["findings"]
    return [
        each for each in every if each["kind"] == kind and re.fullmatch(subject, each["subject"])
    ]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gets_its_finding_and_the_healthy_twin_does_not(faults, fault):
    faulty = record(faults, fault, 1, flags=["-r"], prefix="faulty")
    text = warpwave("summary", faulty, check=True).stdout
    found = findings_like(faulty, *FAULTS[fault])
    assert len(found) == 1, text
    assert all(found[0][part] for part in ("evidence", "next_step", "example"))
    assert found[0]["title"] in text

    healthy = record(faults, fault, 0, flags=["-r"], prefix="healthy")
    assert findings_like(healthy, *FAULTS[fault]) == [], warpwave("summary", healthy).stdout


def test_one_command_says_why_a_run_is_slow(faults):
    trace = record(faults, "steps", 100, flags=["-r", "--backtrace"])
    summary = summary_of(trace)
    work, increment = summary["kernels"]
    assert (work["name"], work["count"], increment["name"]) == ("work", 40, "increment")
    assert work["min_ns"] <= work["median_ns"] <= work["p99_ns"] <= work["max_ns"]
    assert work["usual_launch"] in ("1,024 x 1", "1,024 x 32")

    (device,) = summary["devices"]
    work_ns = sum(row["total_ns"] for row in summary["kernels"] + summary["copies"])
    assert device["busy_ns"] == pytest.approx(work_ns, rel=0.02)
    assert device["busy_ns"] + device["idle_ns"] <= summary["end_ns"] - summary["start_ns"]

    uploads = next(row for row in summary["copies"] if "HOST_TO_DEVICE" in row["name"])
    assert uploads["bytes_per_s"] == pytest.approx((40 << 20) * 1e9 / uploads["total_ns"])
    ranges = {row["name"]: row for row in summary["ranges"]}
    assert (ranges["solve"]["kernels"], ranges["solve"]["kernel_ns"]) == (40, work["total_ns"])
    assert (ranges["step"]["kernels"], ranges["step"]["copies"]) == (80, 80)
    assert summary["is_complete"]

    text = warpwave("summary", trace, check=True).stdout
    for part in ("busy", "Median", "p99", "Groups x size", "Launched from", "Rate", "Findings"):
        assert part in text


def test_kernels_are_grouped_by_the_line_that_launched_them(faults):
    summary = summary_of(record(faults, "steps", 1, flags=["--backtrace"]))
    if any("libdw" in note for note in summary["notes"]):
        pytest.skip("needs libdw")
    sites = summary["launch_sites"]
    by_kernel = {site["kernels"][0]["name"]: site for site in sites}
    assert [site["count"] for site in sites] == [40, 40], sites
    for kernel, words in (
        ("work", r"work<<<|NDRangeKernel\("),
        ("increment", r"NDRangeKernel\(|increment<<<"),
    ):
        site = by_kernel[kernel]
        # The program may have been built in another folder.
        (source,) = TESTS.rglob(Path(site["file"]).name)
        statement = source.read_text().split("\n", site["line"] - 1)[-1].partition(";")[0]
        assert re.search(words, statement), site
        assert any(re.search(r"\bmain\b", caller) for caller in site["stack"])
