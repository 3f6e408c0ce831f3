#!/usr/bin/env python3
"""answers.py [PROGRAM]: how often the gate is right, and what a summary, a report and stacks cost.

PROGRAM is one of tests/programs/faults.hpp.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from turns import BUILD, processor

WARPWAVE = f"{BUILD}/bin/warpwave"
REPEATS = 50
LEAST_RIGHT = 48
RECORDS = 10_000_000
MOST_SUMMARY_S = 3
MOST_SUMMARY_MB = 200
MOST_REPORT_MB = 20


def record(prefix: str, *words: str) -> str:
    subprocess.run(
        [WARPWAVE, "-r", "--strict", "-o", prefix, *words], check=True, capture_output=True
    )
    return f"{prefix}_results.wwt"


def judge(before: str, after: str) -> tuple[int, bool]:
    """The gate's exit status, and whether it has named the kernel that may be slower."""
    words = [WARPWAVE, "diff", before, after, "--fail-above", "10%", "--json"]
    result = subprocess.run(words, check=False, capture_output=True)
    rows = json.loads(result.stdout)["kernels"]
    return result.returncode, any(row["fails"] for row in rows if row["name"] == "work")


def gate(program: str) -> bool:
    passed = caught = 0
    for _ in range(REPEATS):
        same, base, slower = (
            record(prefix, "--selected-regions", "--", program, "steps", percent)
            for prefix, percent in (("same", "100"), ("base", "100"), ("slower", "120"))
        )
        passed += judge(base, same)[0] == 0
        caught += judge(base, slower) == (1, True)
    print(f"""
diff --fail-above 10% on {Path(program).name} steps, {REPEATS} times (limit: {LEAST_RIGHT} of each)
  identical runs passed                   {passed}
  a kernel with 20% more work was caught  {caught}""")
    return min(passed, caught) >= LEAST_RIGHT


def cost_of(*words: str) -> tuple[float, float, float]:
    """Medians of wall seconds, processor seconds and peak MB."""
    rounds = []
    for _ in range(5):
        start_s = time.perf_counter()
        with subprocess.Popen(
            [WARPWAVE, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"warpwave {words[0]} failed, so nothing was measured")
        rounds.append(
            (
                time.perf_counter() - start_s,
                usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss * 1024 / 1e6,
            )
        )
    wall_s, cpu_s, peak_mb = (median(column) for column in zip(*rounds, strict=True))
    return wall_s, cpu_s, peak_mb


def large_trace() -> bool:
    subprocess.run([BUILD / "bench/make_trace", str(RECORDS), "large.wwt"], check=True)
    costs = {command: cost_of(command, "large.wwt") for command in ("summary", "report")}
    page_mb = Path("large.html").stat().st_size / 1e6
    print(
        f"\n{RECORDS:,} records (limits: a summary in {MOST_SUMMARY_S} s and {MOST_SUMMARY_MB} MB)"
    )
    for command, (wall_s, cpu_s, peak_mb) in costs.items():
        print(f"  {command:8} {wall_s:5.2f} s, {cpu_s:5.2f} s of CPU, {peak_mb:4.0f} MB")
    print(f"  the page has {page_mb:.1f} MB (limit: {MOST_REPORT_MB})")
    wall_s, _, peak_mb = costs["summary"]
    return wall_s <= MOST_SUMMARY_S and peak_mb <= MOST_SUMMARY_MB and page_mb < MOST_REPORT_MB


def stacks(program: str) -> None:
    def launch_ns(*flags: str) -> float:
        trace = record("stacks", *flags, "--", program, "launch_bound", "1")
        calls = json.loads(subprocess.check_output([WARPWAVE, "summary", "--json", trace]))["calls"]
        return float(
            next(
                call["median_ns"]
                for call in calls
                if call["count"] >= 2000 and "Kernel" in call["name"] and "Arg" not in call["name"]
            )
        )

    rounds = [(launch_ns(), launch_ns("--backtrace")) for _ in range(9)]
    plain_ns, with_stack_ns = (median(column) for column in zip(*rounds, strict=True))
    print(
        f"\nA launching call takes {plain_ns:.0f} ns, and {with_stack_ns:.0f} ns with --backtrace"
    )


def main() -> int:
    program = str(
        Path(sys.argv[1] if len(sys.argv) > 1 else BUILD / "tests/bin/opencl_faults").resolve()
    )
    print(processor())
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        os.chdir(folder)
        results = [gate(program), large_trace()]
        stacks(program)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
