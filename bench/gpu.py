#!/usr/bin/env python3
"""Measures warpwave on an NVIDIA GPU beside its peers: gpu.py [--sets N] [PART...]."""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from turns import (
    BUILD,
    WARPWAVE,
    Contender,
    Words,
    added_in_all_ns,
    judge,
    judge_estimate,
    printed,
    processor,
    require_whole_trace,
    spread,
    take_turns,
)

STORM = BUILD / "bench/cuda_storm"
TRAINING = (sys.executable, Path(__file__).resolve().parent / "training.py")
DEFAULT_TRACE = (WARPWAVE, "-o", "t", "--")
ROUNDS = 40

WARPS, INSTRUCTIONS = "sm__warps_launched_shader_cs.sum", "sm__inst_executed.sum"
ONE_PASS = (WARPS, INSTRUCTIONS, "dram__bytes_read.sum")
NINE_PASSES = (
    *ONE_PASS,
    "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum",
    "lts__t_sectors.sum",
    "sm__throughput.avg.pct_of_peak_sustained_elapsed",
)


def nsys() -> Words:
    """Nsight Compute has a copy, which traces but cannot make its report."""
    copies = sorted(Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-x64/nsys"))
    found = shutil.which("nsys") or (copies[-1] if copies else sys.exit("nsys is not installed"))
    flags = ("--trace=cuda", "--sample=none", "--cpuctxsw=none", "--cuda-graph-trace=node")
    return (found, "profile", *flags, "-o", "nsys")


def require_files(contenders: list[Contender]) -> None:
    for contender in contenders:
        if min(contender.file_bytes) == 0:
            sys.exit(f"{contender.name} wrote nothing:\n{contender.outputs[-1]}")


def print_times(title: str, work: str, scale: float, contenders: list[Contender]) -> None:
    print(f"\n{title}")
    for contender in contenders:
        added = [ratio - 1 for ratio in contender.ratios(work, contenders[0])]
        time = spread(contender.each_ns[work], ".2f", scale)
        print(f"  {contender.name:16} {time:28} {spread(added, '+.1%') if any(added) else ''}")


def launches(sets: int) -> list[bool]:
    command = (STORM, "turns")
    probe_library = str(BUILD / "bench/libcupti_probe.so")
    bare, probe, peer, ours = contenders = [
        Contender("bare", command),
        Contender("CUPTI probe", command, {"CUDA_INJECTION64_PATH": probe_library}),
        Contender("nsys", (*nsys(), *command)),
        Contender("warpwave", (*DEFAULT_TRACE, *command)),
    ]
    counts = {"launches": 20_000, "graph": 20_000}
    for _ in range(sets):
        take_turns(contenders, counts, ROUNDS, pins=True)
        require_whole_trace(ours.outputs[-1], ROUNDS * sum(counts.values()))
    require_files(contenders[1:])
    verdicts = []
    for work, title in (("launches", "An empty launch"), ("graph", "A node of a graph")):
        print_times(f"{title}, us", work, 1e-3, contenders)
        of_probe, of_peer = ours.ratios(work, probe), ours.ratios(work, peer)
        verdicts += [
            judge(f"within 5% of the probe: {spread(of_probe, '.3f')}", median(of_probe) <= 1.05),
            judge(f"ahead of nsys: {spread(of_peer, '.3f')}", median(of_peer) < 1),
        ]
    kernels = sum(counts.values()) * (ROUNDS + 1)
    print(f"  trace: {median(ours.file_bytes) / kernels:.1f} bytes a kernel")
    return [*verdicts, judge_estimate(ours.outputs[0], added_in_all_ns(ours, bare, counts, ROUNDS))]


def footprints(contenders: list[Contender]) -> list[bool]:
    print(f"\n{'Added to that run':18} {'memory, MB':24} {'finishing, s':24} files, MB")
    bare = contenders[0]
    for contender in contenders[1:]:
        outputs = zip(contender.outputs, bare.outputs, strict=True)
        memory_mb = [
            (printed(a, "peak_kib") - printed(b, "peak_kib")) * 1024e-6 for a, b in outputs
        ]
        times = zip(contender.finishing_s, bare.finishing_s, strict=True)
        finishing_s = [a - b for a, b in times]
        files_mb = [size * 1e-6 for size in contender.file_bytes]
        print(
            f"  {contender.name:16} {spread(memory_mb, '.0f'):24} {spread(finishing_s, '.2f'):24}",
            spread(files_mb, ".2f"),
        )
    return [
        judge("at most 64 MB of memory", median(memory_mb) <= 64),
        judge("at most 0.3 s to finish", median(finishing_s) <= 0.3),
        judge("at most 2 MB of files", median(files_mb) <= 2),
    ]


def pytorch(sets: int) -> list[bool]:
    bare, peer, inside, proton, ours = contenders = [
        Contender("bare", TRAINING),
        Contender("nsys", (*nsys(), *TRAINING)),
        Contender("torch.profiler", (*TRAINING, "torch")),
        Contender("Proton", (*TRAINING, "proton")),
        Contender("warpwave", (*DEFAULT_TRACE, *TRAINING)),
    ]
    counts = {"eager": 4, "graph": 4, "large": 1}
    for _ in range(sets):
        take_turns(contenders, counts, ROUNDS, pins=True)
        require_whole_trace(ours.outputs[-1], 180_000)
    require_files(contenders[1:])

    def added(contender: Contender, work: str = "eager") -> float:
        return median(contender.ratios(work, bare)) - 1

    print_times("A launch-bound training step, ms", "eager", 1e-6, contenders)
    verdicts = [
        judge("at most half of what nsys adds", added(ours) <= added(peer) / 2),
        judge("at most half of what torch.profiler adds", added(ours) <= added(inside) / 2),
        judge("less than Proton adds", added(ours) < added(proton)),
    ]
    print_times("The same step as a graph, ms", "graph", 1e-6, contenders)
    print_times("A GPU-bound training step, ms", "large", 1e-6, contenders)
    verdicts.append(judge("within 0.5%", added(ours, "large") <= 0.005))
    on_host = {work: counts[work] for work in ("eager", "graph")}
    verdicts.append(judge_estimate(ours.outputs[0], added_in_all_ns(ours, bare, on_host, ROUNDS)))
    return verdicts + footprints(contenders)


@dataclass
class Counting:
    """One way to count kernels. The slower ways get fewer of them, to save time."""

    name: str
    command: Words
    kernels: int
    least_speed_up: float = 0
    each_ms: list[float] = field(default_factory=list)
    values: dict[tuple[str, str], set[float]] = field(default_factory=lambda: defaultdict(set))

    def run_once(self) -> None:
        command = (*self.command, STORM, "pairs", str(self.kernels // 2))
        with tempfile.TemporaryDirectory() as folder:
            result = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, check=False
            )
            if result.returncode != 0:
                sys.exit(f"{self.name} failed:\n{result.stdout[-2000:]}{result.stderr}")
            if self.name == "ncu":
                lines = [line for line in result.stdout.splitlines() if line.startswith('"')]
                self.read_values(lines, ("Kernel Name", "Metric Name", "Metric Value"))
            else:
                require_whole_trace(result.stderr, self.kernels)
                lines = Path(folder, "t_counter_collection.csv").read_text().splitlines()
                self.read_values(lines, ("Kernel_Name", "Counter_Name", "Counter_Value"))
        self.each_ms.append(printed(result.stdout, "elapsed_ns") / self.kernels * 1e-6)

    def read_values(self, lines: list[str], columns: tuple[str, str, str]) -> None:
        rows = [[row[column] for column in columns] for row in csv.DictReader(lines)]
        exact = [row for row in rows if row[1] in (WARPS, INSTRUCTIONS)]
        if len(exact) != 2 * (self.kernels + 2):
            sys.exit(f"{self.name} did not count every kernel, so nothing was measured")
        for kernel, counter, value in exact:
            self.values[kernel, counter].add(float(value.replace(",", "")))


def by_ncu(counters: tuple[str, ...], kernels: int) -> Counting:
    flags = ("--clock-control=none", "--cache-control=none", "--print-units=base", "--csv")
    return Counting("ncu", ("ncu", *flags, "--metrics", ",".join(counters)), kernels)


def by_warpwave(flags: str, counters: tuple[str, ...], kernels: int, speed_up: float) -> Counting:
    command: Words = (WARPWAVE, "-f", "csv", "-o", "t", *flags.split(), *counters, "--")
    return Counting(flags, command, kernels, speed_up)


def compare_counting(title: str, sets: int, peer: Counting, *ours: Counting) -> list[bool]:
    for _ in range(sets):
        for way in (peer, *ours):
            way.run_once()
    print(f"\n{title}, ms for each kernel")
    for way in (peer, *ours):
        print(f"  {way.name:28} {spread(way.each_ms, '.2f'):28} {way.kernels} kernels")
    verdicts = []
    for way in ours:
        speed_ups = [a / b for a, b in zip(peer.each_ms, way.each_ms, strict=True)]
        claim = f"{way.name}: {way.least_speed_up} times as fast: {spread(speed_ups, '.1f')}"
        verdicts += [
            judge(claim, median(speed_ups) >= way.least_speed_up),
            judge(f"{way.name}: the same warps and instructions", way.values == peer.values),
        ]
    return verdicts


def counters(sets: int) -> list[bool]:
    return compare_counting(
        "Counters of one pass",
        sets,
        by_ncu(ONE_PASS, 60),
        by_warpwave("--pmc", ONE_PASS, 600, 15),
        by_warpwave("--pmc-fast", ONE_PASS, 3000, 50),
    ) + compare_counting(
        "Counters of nine passes",
        sets,
        by_ncu(NINE_PASSES, 16),
        by_warpwave("--replay-mode kernel --pmc", NINE_PASSES, 16, 2),
        by_warpwave("--replay-mode batch --pmc", NINE_PASSES, 200, 10),
    )


def main() -> int:
    parts: dict[str, Callable[[int], list[bool]]] = {
        part.__name__: part for part in (launches, pytorch, counters)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=3, help="of processes, one after another")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}")
    query = ("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    print(f"{subprocess.check_output(query, text=True).strip()}; {processor()}")
    print("Medians, with quartiles or extremes; every trace written, and nothing lost")
    verdicts = [met for name in arguments.parts or parts for met in parts[name](arguments.sets)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
