#!/usr/bin/env python3
"""Measures what tracing OpenCL costs, beside the floor and LTTng-UST: tracing.py [PART...]."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from turns import (
    BUILD,
    WARPWAVE,
    Contender,
    added_in_all_ns,
    judge,
    judge_estimate,
    processor,
    require_whole_trace,
    spread,
    take_turns,
)

STORM = (BUILD / "bench/storm", "turns")
CALLS = 50_000_000
LAUNCHES = 10_000


def traced(flags: str, *launcher: str) -> Contender:
    return Contender(flags, (WARPWAVE, *flags.split(), "-o", "t", "--", *launcher, *STORM))


def lttng(home: str, words: str) -> str:
    command = ["lttng", "--no-sessiond", *words.split()]
    env = os.environ | {"LTTNG_HOME": home}
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr if result.returncode == 0 else sys.exit(result.stderr)


@contextmanager
def lttng_daemon(home: str) -> Iterator[None]:
    """Root has only the one daemon of the system, and uses that if it is running."""
    env = os.environ | {"LTTNG_HOME": home}
    asking = subprocess.run(["lttng", "-n", "list"], env=env, capture_output=True, check=False)
    if asking.returncode == 0:
        yield
        return
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    command = ["lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent"]
    with subprocess.Popen(command, env=env) as daemon:
        try:
            if signal.sigtimedwait([signal.SIGUSR1], 30) is None:
                sys.exit("LTTng's daemon did not start")
            yield
        finally:
            daemon.terminate()


@contextmanager
def under_lttng(share: float) -> Iterator[Contender]:
    """As warpwave does, it waits rather than lose a record."""
    with tempfile.TemporaryDirectory() as home, lttng_daemon(home):
        name = f"storm-{os.getpid()}"
        variables = {"LTTNG_HOME": home, "LTTNG_UST_ALLOW_BLOCKING": "1"}
        peer = Contender("LTTng-UST", (BUILD / "bench/lttng_storm", "turns"), variables, share)
        lttng(home, f"create {name} --output {home}/trace")
        try:
            buffers = "--subbuf-size 8M --num-subbuf 8 --blocking-timeout inf"
            lttng(home, f"enable-channel --session {name} --userspace {buffers} calls")
            lttng(home, f"enable-event --session {name} --userspace --channel calls storm:*")
            lttng(home, f"start {name}")
            yield peer
            if "discarded" in (said := lttng(home, f"stop {name}")):
                sys.exit(f"LTTng lost events, so nothing was measured:\n{said}")
        finally:
            lttng(home, f"destroy {name}")
        peer.file_bytes = [sum(path.stat().st_size for path in Path(home).rglob("calls_*"))]


def print_added(work: str, bare: Contender, *others: Contender) -> None:
    print(f"  {'bare':36} {spread(bare.each_ns[work], '.1f')}")
    for other in others:
        print(f"  {other.name:36} adds {spread(other.added_ns(work, bare), '.1f')}")


def estimate_of_calls() -> bool:
    """On a shorter run, as the summary has to read every record."""
    counts, rounds = {"calls": CALLS // 25}, 5
    bare, ours = Contender("bare", STORM), traced("--runtime-trace --stats")
    take_turns([bare, ours], counts, rounds)
    return judge_estimate(ours.outputs[0], added_in_all_ns(ours, bare, counts, rounds))


def calls() -> list[bool]:
    rounds = 7
    bare, ours = Contender("bare", STORM), traced("--runtime-trace")
    counts = {"floor": CALLS // 5, "calls": CALLS, "two_threads": CALLS // 5}
    with under_lttng(share=1 / 50) as peer:
        take_turns([bare, peer, ours], counts, rounds)
    call_count = (rounds + 1) * (counts["calls"] + 2 * counts["two_threads"])
    require_whole_trace(ours.outputs[0], call_count)

    added_ns = ours.added_ns("calls", bare)
    floors = [a / b for a, b in zip(added_ns, bare.each_ns["floor"], strict=True)]
    growth = [a / b for a, b in zip(ours.added_ns("two_threads", bare), added_ns, strict=True)]
    sizes = [each.file_bytes[0] / (call_count * each.share) for each in (peer, ours)]
    print(f"\nAn OpenCL call, {CALLS:,} times on end (a fiftieth for LTTng), ns")
    print(f"  {'floor: two TSC reads and a store':36} {spread(bare.each_ns['floor'], '.1f')}")
    print_added("calls", bare, peer, ours)
    verdicts = [judge(f"at most 1.5 floors: {spread(floors, '.2f')}", median(floors) <= 1.5)]
    print("\nOn each of two threads, ns of its CPU time")
    print_added("two_threads", bare, peer, ours)
    return [
        *verdicts,
        judge(f"at most 1.2 times one thread's: {spread(growth, '.2f')}", median(growth) <= 1.2),
        judge(f"at most 4 bytes a call: {sizes[1]:.2f}; LTTng-UST {sizes[0]:.1f}", sizes[1] <= 4),
        estimate_of_calls(),
    ]


def untraced_calls() -> list[bool]:
    bare = Contender("bare", STORM)
    others = [traced("--runtime-trace --start-paused"), traced("--kernel-trace")]
    for _ in range(3):
        take_turns([bare, *others], {"calls": CALLS // 25}, 20)
    print("\nA call while paused or filtered out, ns")
    print_added("calls", bare, *others)
    most_ns = max(median(each.added_ns("calls", bare)) for each in others)
    return [judge("at most 3 ns", most_ns <= 3)]


def launches() -> list[bool]:
    counts, rounds = {"launches": LAUNCHES}, 20
    pinned = ("taskset", "-c", str(max(os.sched_getaffinity(0))))
    bare, ours = Contender("bare", (*pinned, *STORM)), traced("--kernel-trace --stats", *pinned)
    floor = Contender("floor: it reads its events' times", (*pinned, *STORM, "1"))
    for _ in range(5):
        take_turns([bare, floor, ours], counts, rounds)
        kernels = require_whole_trace(ours.outputs[-1], (rounds + 1) * LAUNCHES)
    print("\nA launch on PoCL, pinned to one core, ns")
    print_added("launches", bare, floor, ours)
    print(f"  the floor is {spread(floor.ratios('launches', bare), '.2f')} times bare")
    ratios = ours.ratios("launches", bare)
    size = median(ours.file_bytes) / kernels
    return [
        judge(f"at most 1.25 times bare: {spread(ratios, '.2f')}", median(ratios) <= 1.25),
        judge(f"at most 12 bytes a kernel: {size:.1f}", size <= 12),
        judge_estimate(ours.outputs[0], added_in_all_ns(ours, bare, counts, rounds)),
    ]


def main() -> int:
    parts = {part.__name__: part for part in (calls, untraced_calls, launches)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part {min(unknown)!r}, only {', '.join(parts)}")
    print(f"{processor()}; medians and quartiles; every trace written, and nothing lost")
    verdicts = [met for name in sys.argv[1:] or parts for met in parts[name]()]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
