#!/usr/bin/env python3
"""Measures what sampling and a tool's buffer cost. Each figure is a median of rounds."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from turns import BUILD, printed, processor, require_whole_trace

ROUNDS = 15
CALLS = 10_000_000
KERNELS = 25
MOST_SAMPLING_COST = 0.05
MOST_FLOORS_PER_BUFFERED_CALL = 70 / 24  # 70 ns where the floor is 24
MOST_MEMORY_PER_BUFFER_BYTE = 1.5
MIB = 1 << 20


def run_with_tool(command: list[str], calls: int, buffer_bytes: int, watermark_bytes: int) -> str:
    settings = {
        "LD_PRELOAD": str(BUILD / "bench/libbuffer_tool.so"),
        "BUFFER_BYTES": str(buffer_bytes),
        "WATERMARK_BYTES": str(watermark_bytes),
    }
    env = os.environ | settings
    output = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    if printed(output, "tool_records") < calls:
        sys.exit(f"The tool did not get every record, so nothing was measured:\n{output}")
    return output


@dataclass
class Configuration:
    mode: str
    count: int
    flag: str = ""  # how to trace it, if at all
    threads: int = 1
    has_tool: bool = False
    forbids_perf: bool = False
    each_ns: list[float] = field(default_factory=list)
    each_cpu_ns: list[float] = field(default_factory=list)
    records: int = 0

    def run_once(self, folder: Path) -> None:
        command = [str(BUILD / "bench/storm"), self.mode, str(self.count), str(self.threads)]
        if self.has_tool:
            self.add_round(run_with_tool(command, self.count * self.threads, MIB, MIB // 2))
            return
        if self.flag:
            command = [str(BUILD / "bin/warpwave"), self.flag, "-o", "t", "--", *command]
        if self.forbids_perf:
            command = [str(BUILD / "tests/bin/without_perf"), *command]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        self.add_round(result.stdout)
        if self.flag:
            self.records = require_whole_trace(result.stderr, self.count)

    def add_round(self, output: str) -> None:
        self.each_ns.append(printed(output, "elapsed_ns") / self.count)
        self.each_cpu_ns.append(printed(output, "cpu_ns") / self.count)

    @property
    def ns(self) -> float:
        return median(self.each_ns)

    def describe(self, name: str) -> str:
        spread = f"{min(self.each_ns):.1f} to {max(self.each_ns):.1f}"
        return f"  {name:44} {self.ns:8.1f} ns  ({spread})"


def measure(*configurations: Configuration) -> None:
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        for _ in range(ROUNDS):
            for configuration in configurations:
                configuration.run_once(Path(folder))


# Each of these prints its figures, and says whether they are within their limits.


def sampled_kernels() -> bool:
    bare = Configuration("kernels", KERNELS)
    by_default = Configuration("kernels", KERNELS, "--pc-sampling")
    by_timers = Configuration("kernels", KERNELS, "--pc-sampling", forbids_perf=True)
    measure(bare, by_default, by_timers)
    print(f"""
A kernel that keeps all of PoCL's workers busy, {KERNELS} times, sampled at 1 kHz
  {"bare":44} {bare.ns / 1e6:8.2f} ms""")
    costs = []
    for name, sampled in (("--pc-sampling", by_default), ("where perf is forbidden", by_timers)):
        samples_per_ms = sampled.records / (sampled.each_ns[-1] * KERNELS / 1e6)
        if samples_per_ms < 0.1:
            sys.exit(f"There are too few samples ({name}), so nothing was measured")
        # Each round is compared with its own bare run, as the machine's speed drifts.
        pairs = zip(sampled.each_ns, bare.each_ns, strict=True)
        costs.append(median(sampled_ns / bare_ns for sampled_ns, bare_ns in pairs) - 1)
        print(
            f"  {name:44} {sampled.ns / 1e6:8.2f} ms  {costs[-1]:+.1%} "
            f"(limit {MOST_SAMPLING_COST:.0%}), {samples_per_ms:.1f} samples a millisecond"
        )
    return max(costs) <= MOST_SAMPLING_COST


def buffered_calls(threads: int) -> bool:
    calls = CALLS
    floor = Configuration("floor", calls)
    bare = Configuration("calls", calls, threads=threads)
    traced = Configuration("calls", calls, threads=threads, has_tool=True)
    measure(floor, bare, traced)
    added_ns = traced.ns - bare.ns
    added_cpu_ns = median(traced.each_cpu_ns) - median(bare.each_cpu_ns)
    # Without a core for the callback thread, the wall time also holds the tool's reading.
    has_spare_core = len(os.sched_getaffinity(0)) > threads
    floors = (added_ns if has_spare_core else added_cpu_ns) / floor.ns
    judged = "wall time" if has_spare_core else "CPU time, as no core is left for deliveries"
    print(f"""
An OpenCL call into a tool's lossless buffer of 1 MiB, {calls:,} times on {threads} thread(s)
{floor.describe("floor, on one thread")}
{bare.describe("bare")}
{traced.describe("with the tool")}
  added: {added_ns:.1f} ns of wall time, {added_cpu_ns:.1f} ns of the calling thread's CPU time
  {floors:.2f} times the floor (limit {MOST_FLOORS_PER_BUFFERED_CALL:.2f}), in {judged}""")
    return floors <= MOST_FLOORS_PER_BUFFERED_CALL


def buffer_memory() -> bool:
    """Compares a program whose buffer fills, with two threads, to one whose buffer is tiny."""
    size_bytes = 256 * MIB
    calls = size_bytes // 64
    command = [str(BUILD / "bench/storm"), "calls", str(calls), "2"]
    tiny, large = (
        printed(run_with_tool(command, 2 * calls, size, size), "peak_kib") * 1024
        for size in (MIB // 16, size_bytes)
    )
    ratio = (large - tiny) / size_bytes
    print(f"""
A tool's buffer of {size_bytes // MIB} MiB, filled and delivered
  memory: {ratio:.2f} times its size (limit {MOST_MEMORY_PER_BUFFER_BYTE})""")
    return ratio <= MOST_MEMORY_PER_BUFFER_BYTE


def main() -> int:
    print(f"{processor()}; medians of {ROUNDS} rounds; every trace written, nothing lost")
    results = [
        sampled_kernels(),
        buffered_calls(threads=1),
        buffered_calls(threads=2),
        buffer_memory(),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
