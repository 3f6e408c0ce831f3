#!/usr/bin/env python3
"""Measures what tracing costs. Configurations take turns, and each figure is a median of rounds."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

BUILD = Path(__file__).resolve().parent.parent / "build"
ROUNDS = 15
CALLS = 20_000_000
LAUNCHES = 50_000
MOST_FLOORS_PER_CALL = 2.5


@dataclass
class Configuration:
    mode: str
    count: int
    flag: str = ""  # how to trace it, if at all
    pinned: bool = False
    each_ns: list[float] = field(default_factory=list)
    trace_bytes: int = 0

    def run_once(self, folder: Path) -> None:
        command = [str(BUILD / "bench/storm"), self.mode, str(self.count)]
        if self.pinned:
            command = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *command]
        if self.flag:
            command = [str(BUILD / "bin/warpwave"), self.flag, "-o", "t", "--", *command]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        self.each_ns.append(int(result.stdout.split()[1]) / self.count)
        if self.flag:
            whole = re.search(r"([\d,]+) records, none lost", result.stderr)
            if whole is None or int(whole[1].replace(",", "")) < self.count:
                sys.exit(f"The trace is not whole, so nothing was measured:\n{result.stderr}")
            self.trace_bytes = (folder / "t_results.wwt").stat().st_size

    @property
    def ns(self) -> float:
        return median(self.each_ns)

    def describe(self, name: str) -> str:
        spread = f"{min(self.each_ns):.1f} to {max(self.each_ns):.1f}"
        return f"  {name:44} {self.ns:8.1f} ns  ({spread})"


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else 'unknown processor'}, {len(os.sched_getaffinity(0))} cores"


def main() -> int:
    floor = Configuration("floor", CALLS)
    bare_call = Configuration("calls", CALLS)
    traced_call = Configuration("calls", CALLS, "--runtime-trace")
    bare_launch = Configuration("launches", LAUNCHES, pinned=True)
    traced_launch = Configuration("launches", LAUNCHES, "--kernel-trace", pinned=True)
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        for _ in range(ROUNDS):
            for configuration in (floor, bare_call, traced_call, bare_launch, traced_launch):
                configuration.run_once(Path(folder))

    added_ns = traced_call.ns - bare_call.ns
    floors = added_ns / floor.ns
    print(f"""\
{processor()}; medians of {ROUNDS} rounds; every trace written, nothing lost

An OpenCL call, {CALLS:,} times
{floor.describe("floor: two TSC reads and a 64-byte store")}
{bare_call.describe("bare")}
{traced_call.describe(traced_call.flag)}
  added: {added_ns:.1f} ns, {floors:.2f} times the floor (limit {MOST_FLOORS_PER_CALL})
  trace: {traced_call.trace_bytes / CALLS:.1f} bytes a call

A launch on PoCL, {LAUNCHES:,} times, pinned to one core
{bare_launch.describe("bare")}
{traced_launch.describe(traced_launch.flag)}
  traced: {traced_launch.ns / bare_launch.ns:.2f} times bare
  trace: {traced_launch.trace_bytes / LAUNCHES:.1f} bytes a kernel""")
    return 0 if floors <= MOST_FLOORS_PER_CALL else 1


if __name__ == "__main__":
    sys.exit(main())
