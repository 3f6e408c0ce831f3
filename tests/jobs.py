"""What the tests of process trees, prefixes and clusters share."""

import re
from pathlib import Path

from harness import PROGRAMS, Trace, warpwave

JOB_WORK = PROGRAMS / "job_work"
KERNEL_CSV = ("--kernel-trace", "-f", "csv")


def files():
    return sorted(str(path) for path in Path().rglob("*") if not path.is_dir())


def kernel_counts():
    """By prefix, for every trace under the current folder."""
    prefixes = [name.removesuffix("_results.wwt") for name in files() if name.endswith(".wwt")]
    return {prefix: len(Trace(prefix).kernels()) for prefix in prefixes}


def record(*flags, count=1, **options):
    return warpwave(*KERNEL_CSV, *flags, "--", JOB_WORK, "kernels", count, check=True, **options)


def process_lines(report):
    """The lines of a job's summary, each as a dict by the table's headings."""
    headings, *lines = (re.split(r" {2,}", line) for line in report.split("\n\n")[1].splitlines())
    return [dict(zip(headings, line, strict=True)) for line in lines]
