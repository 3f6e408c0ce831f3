"""Holds the five formats of one run against each other, each read by an outside reader."""

from collections import Counter

import json_reader
import otf2_reader
import perfetto_reader
import rocpd_reader

from harness import Trace

FORMATS = ("csv", "json", "pftrace", "otf2", "rocpd")
APIS = ("opencl", "cuda", "hip", "hsa", "marker")
NAME_COLUMNS = {
    "kernel": "Kernel_Name",
    "memory_copy": "Direction",
    **{f"{api}_api": "Function" for api in APIS},
}


def in_csv(prefix):
    """Counts of (category, name, start, end), and each kind's category."""
    found, categories = Counter(), {}
    for stem, column in NAME_COLUMNS.items():
        category = "kernel_dispatch" if stem == "kernel" else stem
        for row in Trace(prefix).rows(f"{stem}_trace"):
            found[category, str(row[column]), row["Start_Timestamp"], row["End_Timestamp"]] += 1
            categories[row.get("Kind") or row["Domain"]] = category
    return found, categories


def counted(records):
    return Counter((each.category, each.name, each.start, each.end) for each in records)


def in_json(prefix):
    (process,) = json_reader.load(f"{prefix}_results.json")
    return counted(process.records())


def in_rocpd(prefix, categories):
    records = rocpd_reader.records(f"{prefix}_results.db")
    return Counter((categories[kind], *rest) for kind, *rest in records)


def without_allocations(records):
    return Counter({key: n for key, n in records.items() if key[0] != "memory_allocation"})


def allocation_times(records):
    return sorted(key[2:] for key in records.elements() if key[0] == "memory_allocation")


def assert_formats_agree(prefix="t", formats=FORMATS):
    """Gives the number of records of each category."""
    expected, categories = in_csv(prefix)
    rows = Trace(prefix).rows("memory_allocation_trace")
    allocations = sorted((row["Start_Timestamp"], row["End_Timestamp"]) for row in rows)

    of_json = in_json(prefix)
    assert without_allocations(of_json) == expected
    assert allocation_times(of_json) == allocations

    assert in_rocpd(prefix, categories) == expected
    rows = rocpd_reader.query(f"{prefix}_results.db", "SELECT * FROM memory_allocations")
    assert sorted((row["start"], row["end"]) for row in rows) == allocations

    if "pftrace" in formats:
        assert counted(perfetto_reader.slices(f"{prefix}_results.pftrace")) == expected
    if "otf2" in formats:
        of_otf2 = counted(otf2_reader.slices(f"{prefix}_results.otf2"))
        marks = Counter(
            {k: n for k, n in expected.items() if k[0] == "marker_api" and k[2] == k[3]}
        )
        assert without_allocations(of_otf2) == expected - marks
        assert allocation_times(of_otf2) == allocations
    return Counter(key[0] for key in expected.elements())
