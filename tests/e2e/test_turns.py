"""What takes turns within one run: collection periods, and groups of counters."""

from itertools import groupby
from pathlib import Path

import pytest
from jobs import JOB_WORK, kernel_counts, record

from harness import Trace, warpwave


@pytest.mark.parametrize(
    ("periods", "counts"),
    [(["0:1:1"], {"t": 3}), (["1:1:1"], {}), (["0:1e-9:5", "0:1:0"], {"t": 3})],
)
def test_kernels_are_recorded_only_within_a_period(periods, counts):
    record("-P", *periods, "--collection-period-unit", "hour", "-o", "t", count=3)
    assert kernel_counts() == counts


def test_periods_gate_counters():
    flags = ("--pmc", "task_clock_ns", "-P", "3600:1:1", "-f", "csv", "-o", "t")
    warpwave(*flags, "--", JOB_WORK, "kernels", 3)
    assert Trace().rows("counter_collection") == []


def test_endless_periods_record_what_starts_in_them_and_nothing_else():
    flags = ("--opencl-trace", "-P", "3:2:0", "--collection-period-unit", "msec", "-f", "csv")
    env = {"ROCPROF_COLLECTION_PERIOD_TESTING": 1}
    warpwave(*flags, "-o", "t", "--", JOB_WORK, "calls_for_ms", 300, env=env, check=True)
    periods = []
    for cycle in Path("t_collection_periods.log").read_text().split("--\n")[1:]:
        times = {label: span for label, *span in (line.split(":") for line in cycle.split())}
        assert list(times) == ["delay", "start", "duration", "stop"]
        periods.append((int(times["start"][0]), int(times["stop"][1])))
    starts = [row["Start_Timestamp"] for row in Trace().rows("opencl_api_trace")]
    assert len(periods) > 1 and starts
    # A call is admitted just before its start is read, so each period may have one straggler.
    outside = [start for start in starts if not any(on <= start <= off for on, off in periods)]
    assert len(outside) <= len(periods)


def test_groups_of_counters_take_turns():
    Path("job.yaml").write_text(
        "jobs:\n- pmc_groups: [[task_clock_ns], [page_faults]]\n  pmc_group_interval: 2\n"
    )
    record("-i", "job.yaml", "-o", "t", count=7)
    rows = sorted(Trace().rows("counter_collection"), key=lambda row: row["Dispatch_Id"])
    turns = groupby(row["Counter_Name"] for row in rows)
    assert [(name, len(list(launches))) for name, launches in turns] == [
        *(("task_clock_ns", 2), ("page_faults", 2), ("task_clock_ns", 2), ("page_faults", 1))
    ]
