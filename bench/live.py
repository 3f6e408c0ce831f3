#!/usr/bin/env python3
"""live.py [SERVER]: what a paused run costs, and whether a very long one stays in flat memory."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BUILD = Path(__file__).resolve().parent.parent / "build"
WARPWAVE = str(BUILD / "bin/warpwave")
ROUNDS = 15
KERNELS = 10_000_000
MOST_GROWTH_MB = 8
MOST_FINISHING_SHARE = 0.1


class Server:
    """A program of tests/programs/server.hpp."""

    def __init__(self, command: list[str], folder: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )
        self.pid = int(self.read_line().split()[1])

    def read_line(self) -> str:
        assert self.process.stdout is not None
        return str(self.process.stdout.readline()) or sys.exit(self.process.communicate()[1])

    def seconds_for(self, command: str) -> float:
        start = time.perf_counter()
        print(command, file=self.process.stdin, flush=True)
        while self.read_line() != "done\n":
            pass
        return time.perf_counter() - start

    def control(self, action: str) -> None:
        subprocess.run(
            [WARPWAVE, "ctl", action, "-p", str(self.pid)], check=True, capture_output=True
        )

    def finish(self) -> str:
        return str(self.process.communicate()[1])


def peak_mb(pid: int) -> float:
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) * 1024 / 1e6 if peak else sys.exit("the process has ended")


def costs_ns(server: Server) -> tuple[float, float]:
    """Of a launch, and of a call."""
    launches, calls = 20_000, 1_000_000
    server.seconds_for("range rest 250")
    launching = sum(server.seconds_for("run second 1000") for _ in range(launches // 1000))
    return launching / launches * 1e9, server.seconds_for(f"calls {calls}") / calls * 1e9


def pauses(program: str, folder: str) -> None:
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0))), program]
    rounds: dict[str, list[tuple[float, float]]] = {}
    for _ in range(ROUNDS):
        bare = Server(pinned, folder)
        rounds.setdefault("bare", []).append(costs_ns(bare))
        bare.finish()
        traced = Server([WARPWAVE, "-r", "--start-paused", "-o", "t", "--", *pinned], folder)
        for state, action in (
            ("before a start", "stop"),
            ("recording", "start"),
            ("after a stop", "stop"),
        ):
            traced.control(action)
            rounds.setdefault(state, []).append(costs_ns(traced))
        if "none lost" not in traced.finish():
            sys.exit("The trace is not whole, so nothing was measured")
    print(f"{Path(program).name} under --start-paused, on one core; medians of {ROUNDS} rounds")
    bare_launch_ns = median(launch for launch, _ in rounds["bare"])
    for state, costs in rounds.items():
        launch_ns, call_ns = (median(column) for column in zip(*costs, strict=True))
        print(
            f"  {state:16} a launch {launch_ns:7.0f} ns ({launch_ns / bare_launch_ns:.2f} times "
            f"bare), a call {call_ns:6.1f} ns"
        )


def long_run(program: str, folder: str) -> bool:
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0))), program]
    server = Server([WARPWAVE, "-r", "--strict", "-o", "t", "--", *pinned], folder)
    peaks, running_s = [], 0.0
    for count in (KERNELS // 10, KERNELS - KERNELS // 10):
        running_s += server.seconds_for(f"overlap 1 1 {count}")
        peaks.append((peak_mb(server.pid), peak_mb(server.process.pid)))
    start = time.perf_counter()
    messages = server.finish()
    finishing_s = time.perf_counter() - start
    summary = subprocess.check_output([WARPWAVE, "summary", "t_results.wwt"], cwd=folder, text=True)
    if server.process.returncode != 0 or f"kernels {KERNELS + 1:,} = " not in summary:
        sys.exit(f"The trace is not whole, so nothing was measured:\n{messages}")
    trace_mb = Path(folder, "t_results.wwt").stat().st_size / 1e6
    (program_early, own_early), (program_late, own_late) = peaks
    print(f"""
{KERNELS:,} kernels and their calls, in {running_s:.0f} s: peak memory after a tenth, and at the end
  the program  {program_early:6.1f} MB {program_late:6.1f} MB
  warpwave     {own_early:6.1f} MB {own_late:6.1f} MB (limit for both: {MOST_GROWTH_MB} MB more)
  finishing took {finishing_s:.2f} s, and the trace has {trace_mb:.0f} MB""")
    growth_mb = max(program_late - program_early, own_late - own_early)
    return growth_mb <= MOST_GROWTH_MB and finishing_s <= MOST_FINISHING_SHARE * running_s


def main() -> int:
    program = Path(
        sys.argv[1] if len(sys.argv) > 1 else BUILD / "tests/bin/opencl_server"
    ).resolve()
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        pauses(str(program), folder)
        return 0 if long_run(str(program), folder) else 1


if __name__ == "__main__":
    sys.exit(main())
