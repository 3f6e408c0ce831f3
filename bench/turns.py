"""Keeps one process for each profiler alive, and gives them the same short work in turns.

The speed of a machine drifts over seconds, so only figures of one round are compared.
"""

import os
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

BUILD = Path(os.environ.get("WARPWAVE_BUILD", Path(__file__).resolve().parent.parent / "build"))
WARPWAVE = BUILD / "bin/warpwave"
TIMEOUT_S = 300

Words = Sequence[str | Path]


@dataclass
class Contender:
    """A workload under one profiler, and what has been measured of it."""

    name: str
    command: Words
    variables: dict[str, str] = field(default_factory=dict)
    share: float = 1  # of the work, for one that is slow
    each_ns: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    finishing_s: list[float] = field(default_factory=list)
    file_bytes: list[float] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)

    def ratios(self, work: str, other: "Contender") -> list[float]:
        return [a / b for a, b in zip(self.each_ns[work], other.each_ns[work], strict=True)]

    def added_ns(self, work: str, bare: "Contender") -> list[float]:
        return [a - b for a, b in zip(self.each_ns[work], bare.each_ns[work], strict=True)]


def added_in_all_ns(ours: Contender, bare: Contender, counts: dict[str, int], rounds: int) -> float:
    """To one process, with its warm-up."""
    each_round_ns = sum(median(ours.added_ns(work, bare)) * count for work, count in counts.items())
    return each_round_ns * (rounds + 1)


class Running:
    """The workload reads orders from one named pipe in its folder, and answers in another."""

    def __init__(self, contender: Contender, stack: ExitStack) -> None:
        self.contender = contender
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.orders, self.answers = (self.open_pipe(name, stack) for name in ("orders", "answers"))
        self.log = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self.process = subprocess.Popen(
            contender.command,
            cwd=self.folder,
            env=os.environ | contender.variables,
            stdin=subprocess.DEVNULL,
            stdout=self.log,
            stderr=self.log,
            process_group=0,
        )
        stack.callback(self.kill)

    def open_pipe(self, name: str, stack: ExitStack) -> int:
        os.mkfifo(self.folder / name)
        pipe = os.open(self.folder / name, os.O_RDWR)
        stack.callback(os.close, pipe)
        return pipe

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def output(self) -> str:
        self.log.seek(0)
        return self.log.read()

    def do(self, work: str, count: int) -> int:
        """Gives the nanoseconds that it took."""
        os.write(self.orders, f"{work} {count}\n".encode())
        for _ in range(TIMEOUT_S):
            if select.select([self.answers], [], [], 1)[0]:
                return int(os.read(self.answers, 100))
            if self.process.poll() is not None:
                break
        sys.exit(f"{self.contender.name} gave no answer:\n{self.output()}")

    def finish(self) -> None:
        start_s = time.monotonic()
        os.write(self.orders, b"finish 0\n")
        self.process.wait()
        self.contender.finishing_s.append(time.monotonic() - start_s)
        files = (path for path in self.folder.rglob("*") if path.is_file())
        self.contender.file_bytes.append(sum(path.stat().st_size for path in files))
        self.contender.outputs.append(self.output())


def rotated(processes: list[Running], steps: int) -> list[Running]:
    first = steps % len(processes)
    return processes[first:] + processes[:first]


@contextmanager
def started(contenders: Sequence[Contender]) -> Iterator[list[Running]]:
    with ExitStack() as stack:
        processes = [Running(contender, stack) for contender in contenders]
        yield processes
        for process in rotated(processes, len(contenders[0].outputs)):
            process.finish()


def take_turns(
    contenders: Sequence[Contender], counts: dict[str, int], rounds: int, pins: bool = False
) -> None:
    """With one set of processes. Their first round is a warm-up.

    Processors differ in speed, so after that the launching threads may all be pinned to one. The
    profilers' own threads have started by then, and stay free.
    """
    with started(contenders) as processes:
        for number in range(rounds + 1):
            for work, count in counts.items():
                for process in rotated(processes, number):
                    own_count = int(count * process.contender.share)
                    each_ns = process.do(work, own_count) / own_count
                    if number > 0:
                        process.contender.each_ns[work].append(each_ns)
            for process in processes if pins and number == 0 else ():
                process.do("pin", max(os.sched_getaffinity(0)))


def printed(output: str, name: str) -> int:
    return next(int(line.split()[1]) for line in output.splitlines() if line.startswith(name + " "))


def require_whole_trace(output: str, least_records: int) -> int:
    """Gives the number of records."""
    whole = re.search(r"([\d,]+) records, none lost", output)
    if whole is None or int(whole[1].replace(",", "")) < least_records:
        sys.exit(f"The trace is not whole, so nothing was measured:\n{output}")
    return int(whole[1].replace(",", ""))


def judge_estimate(output: str, added_ns: float) -> bool:
    """Whether the summary's estimate of the overhead holds what was measured."""
    found = re.search(r"Estimated overhead: (\S+) (\S+) to (\S+) (\S+)", output)
    if found is None:
        sys.exit(f"The summary has no estimate:\n{output}")
    units = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
    least_ns, most_ns = (float(found[group]) * units[found[group + 1]] for group in (1, 3))
    claim = f"{found[0].lower()}; measured: {added_ns * 1e-6:.0f} ms"
    return judge(claim, least_ns <= added_ns <= most_ns)


def spread(values: Sequence[float], style: str, scale: float = 1) -> str:
    """The median, and the quartiles. Of fewer than five values, the extremes."""
    low, high = quantiles(values)[::2] if len(values) >= 5 else (min(values), max(values))
    return f"{median(values) * scale:{style}} ({low * scale:{style}} to {high * scale:{style}})"


def judge(claim: str, is_met: bool) -> bool:
    print(f"  {'met' if is_met else 'MISSED':6} {claim}")
    return is_met


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else 'unknown processor'}, {len(os.sched_getaffinity(0))} cores"
