#!/usr/bin/env python3
"""Measures `warpwave export` on a made-up trace, and on one a tenth as long."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from turns import BUILD, processor

LEAST_RECORDS_PER_SECOND = {"csv": 2e6, "pftrace": 2e6, "rocpd": 3e5, "json": 0, "otf2": 0}
MOST_MEMORY_MB = 300
# How much longer a record may take in the long trace. Quadratic growth would give 10.
MOST_SLOWDOWN = 1.5


@dataclass
class Export:
    format: str
    trace: Path
    records: int
    wall_s: list[float] = field(default_factory=list)
    cpu_s: list[float] = field(default_factory=list)
    memory_mb: float = 0
    size_bytes: int = 0

    def run_once(self) -> None:
        folder = self.trace.parent / "out"
        words = [
            f"{BUILD}/bin/warpwave",
            "export",
            f"{self.trace}",
            f"-f{self.format}",
            f"-d{folder}",
        ]
        start_s = time.perf_counter()
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr is not None
            messages = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        self.wall_s.append(time.perf_counter() - start_s)
        self.cpu_s.append(usage.ru_utime + usage.ru_stime)
        self.memory_mb = max(self.memory_mb, usage.ru_maxrss * 1024 / 1e6)
        files = [path for path in folder.rglob("*") if path.is_file()]
        self.size_bytes = sum(path.stat().st_size for path in files)
        if status != 0 or self.size_bytes < 10 * self.records:
            sys.exit(f"The export is not whole, so nothing was measured:\n{messages}")
        shutil.rmtree(folder)

    @property
    def rate(self) -> float:
        return self.records / median(self.wall_s)


def report(short: Export, long: Export) -> bool:
    """Prints the figures of a format, and says whether they are within its limits."""
    least_rate = LEAST_RECORDS_PER_SECOND[long.format]
    slowdown = short.rate / long.rate
    is_within = long.rate >= least_rate and long.memory_mb < MOST_MEMORY_MB
    is_within = is_within and slowdown <= MOST_SLOWDOWN
    verdict = "no limits" if not least_rate else "within limits" if is_within else "TOO COSTLY"
    print(
        f"  {long.format:8} {median(long.wall_s):7.2f} {median(long.cpu_s):7.2f} "
        f"{long.rate:11,.0f} {long.memory_mb:7.0f} {long.size_bytes / 1e6:8,.0f} "
        f"{10 * slowdown:7.1f}  {verdict}",
        flush=True,
    )
    return is_within or not least_rate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    formats = list(LEAST_RECORDS_PER_SECOND)
    parser.add_argument("-f", "--formats", nargs="+", choices=formats, default=formats)
    parser.add_argument("--records", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    limits = ", ".join(f"{k} {v:,.0f}" for k, v in LEAST_RECORDS_PER_SECOND.items() if v)
    print(f"""
Exporting {options.records:,} records; {processor()}; medians of {options.rounds} rounds
  Limits: records a second {limits}; {MOST_MEMORY_MB} MB; growth {10 * MOST_SLOWDOWN:.0f}
  Growth is the time over that for a tenth of the records.
  format    wall s   CPU s   records/s peak MB files MB  growth""")
    results = []
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        counts = (options.records // 10, options.records)
        traces = {count: Path(folder) / f"{count}_results.wwt" for count in counts}
        for count, trace in traces.items():
            subprocess.run([BUILD / "bench/make_trace", str(count), trace], check=True)
        for name in options.formats:
            short, long = (Export(name, trace, count) for count, trace in traces.items())
            for _ in range(options.rounds):
                short.run_once()
                long.run_once()
            results.append(report(short, long))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
