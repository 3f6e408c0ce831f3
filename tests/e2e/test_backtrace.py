"""--backtrace in Python programs, in snapshots and after a death. finding_cases.py has more."""

import os
import re
import sys
from pathlib import Path

import pytest

from harness import PROGRAMS, TESTS, summary_of, warpwave
from live import Runtime, traced

SCRIPT = TESTS / "programs/launching_lines.py"
# Other versions have other frames. Name them here to test those too.
PYTHONS = os.environ.get("TEST_PYTHONS", sys.executable).split()


def counts_by_line(trace="t_results.wwt"):
    return {
        (site["file"], site["line"]): site["count"] for site in summary_of(trace)["launch_sites"]
    }


def planted_counts():
    lines = enumerate(SCRIPT.read_text().splitlines(), 1)
    marks = {number: re.search(r"# (\d) launches$", line) for number, line in lines}
    counts = {(str(SCRIPT), number): int(mark[1]) for number, mark in marks.items() if mark}
    return counts | {("first", 1): 1, ("second", 1): 1}


@pytest.mark.parametrize("python", PYTHONS)
def test_each_launch_has_its_python_line(python):
    result = warpwave("--backtrace", "-o", "t", "--", python, SCRIPT, check=True)
    assert counts_by_line() == planted_counts()
    assert re.search(r"launching_lines.py:\d+ in größe +5 ", result.stderr)
    site = next(each for each in summary_of("t_results.wwt")["launch_sites"] if each["count"] == 3)
    assert [caller.rpartition(" in ")[2] for caller in site["stack"][:2]] == [
        "generate",
        "<module>",
    ]
    assert any("libffi" in caller for caller in site["stack"])


def test_a_killed_program_keeps_its_lines():
    warpwave("--backtrace", "-o", "t", "--", sys.executable, SCRIPT, "die")
    assert counts_by_line() == planted_counts()


def test_no_stack_is_recorded_unless_asked_for():
    warpwave("-o", "t", "--", sys.executable, SCRIPT, check=True)
    assert counts_by_line() == {}


def test_pyopencl_is_passed_over_for_the_users_line():
    script = TESTS / "programs/axpy.py"
    warpwave("--backtrace", "-o", "t", "--", sys.executable, script, check=True)
    assert {file for file, _ in counts_by_line()} == {str(script)}


def test_a_stack_is_stored_once():
    program = (PROGRAMS / "opencl_faults", "launch_bound", 1)
    for prefix, flags in (("plain", []), ("stacks", ["--backtrace"])):
        warpwave("--kernel-trace", *flags, "-o", prefix, "--", *program, check=True)
    assert sum(counts_by_line("stacks_results.wwt").values()) == 2003
    assert (
        Path("stacks_results.wwt").stat().st_size
        < 1.5 * Path("plain_results.wwt").stat().st_size + 2000
    )


def test_a_flight_recorders_snapshot_has_lines():
    runtime = Runtime(PROGRAMS / "opencl_server", "clFinish", "clGetPlatformIDs")
    with traced(runtime, "--backtrace", "--flight-recorder", "4M") as server:
        server.do("run second 10")
        server.ctl("snapshot", "-o", "saved")
        assert server.end() == 0
    for trace in ("saved_results.wwt", "t_results.wwt"):
        counts = counts_by_line(trace)
        assert sum(counts.values()) == 11
        assert all(file.startswith("/") and line > 0 for file, line in counts)
