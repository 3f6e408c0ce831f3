"""The cases of finding_cases.py on CUDA, and the findings that only it can give."""

import sys
from importlib.util import find_spec

import pytest

from finding_cases import *  # noqa: F403
from finding_cases import findings_like, record
from harness import PROGRAMS, TESTS, summary_of, warpwave

pytestmark = pytest.mark.alone
PERCENTAGES = [
    f"{unit}.avg.pct_of_peak_sustained_elapsed" for unit in ("sm__throughput", "dram__throughput")
]


@pytest.fixture
def faults():
    return PROGRAMS / "cuda_faults"


def test_copies_of_pageable_memory_are_found(faults):
    assert findings_like(record(faults, "pageable_copies", 1, prefix="faulty"), "pageable_copies")
    assert summary_of(record(faults, "pageable_copies", 0))["findings"] == []


@pytest.mark.parametrize(
    "counters",
    [["INSTRUCTIONS", "BYTES_READ", "BYTES_WRITTEN"], PERCENTAGES],
    ids=["counts", "percentages"],
)
def test_counters_tell_which_limit_a_kernel_is_at(faults, counters):
    flags = ["--kernel-trace", "--replay-mode", "kernel", "--pmc", *counters]
    summary = summary_of(record(faults, "bound", 1, flags=flags, prefix="faulty"))
    found = {(each["kind"], each["subject"]) for each in summary["findings"]}
    assert found == {("memory_bound", "stream"), ("compute_bound", "iterate")}, summary
    assert summary_of(record(faults, "bound", 0, flags=flags))["findings"] == []


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_has_its_lines_ranges_and_findings():
    script = TESTS / "gpu/programs/marked_training.py"
    warpwave("--backtrace", "--strict", "-o", "t", "--", sys.executable, script, check=True)
    summary = summary_of("t_results.wwt")
    source = script.read_text().splitlines()
    lines = {
        source[site["line"] - 1].strip()
        for site in summary["launch_sites"]
        if site["file"] == str(script)
    }
    assert {"loss = model(batch).square().mean()", "optimizer.step()"} <= lines
    ranges = {row["name"]: row["kernels"] for row in summary["ranges"]}
    assert ranges["backward"] > ranges["forward"] > 0
    assert ranges["step"] == ranges["forward"] + ranges["backward"] + ranges["update"]
    assert findings_like("t_results.wwt", "idle_gaps", "load batch")
