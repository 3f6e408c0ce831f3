"""Runs programs under the built warpwave, in the current folder, and reads what it writes."""

import csv
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("WARPWAVE_BUILD", TESTS.parent / "build"))
WARPWAVE = BUILD / "bin/warpwave"
LIBRARIES = BUILD / "lib/warpwave"
PROGRAMS = BUILD / "tests/bin"
OPENCL_WORK = PROGRAMS / "opencl_work"
OPENCL_LIFE = PROGRAMS / "opencl_life"

# Only there to turn a hang into a failure.
TIMEOUT_S = int(os.environ.get("TEST_TIMEOUT_S", "300"))
SKIPPED = 77

IS_SANITIZED = "TEST_SANITIZER" in os.environ
needs_plain_build = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer adds memory and preloads")

# Its ranks talk through shared memory, and its daemon listens only on this machine.
MPIRUN = (
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
)
needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI")


def with_sanitizer_first(preloads):
    """An instrumented library crashes a program that has not loaded the sanitizer before it."""
    first = os.environ.get("TEST_SANITIZER_LIBRARIES", "")
    return preloads if preloads.startswith(first) else f"{first}:{preloads}"


@contextmanager
def in_own_group(command, **options):
    """A process with three pipes. If the test fails or times out, its children die with it."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    words = [str(word) for word in command]
    if "LD_PRELOAD" in (env := options.get("env") or {}):
        env["LD_PRELOAD"] = with_sanitizer_first(env["LD_PRELOAD"])
    with subprocess.Popen(words, text=True, process_group=0, **pipes, **options) as process:
        try:
            yield process
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            raise


def run(*command, env=None, input="", check=False, **options):
    env = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    with in_own_group(command, env=env, **options) as process:
        output = process.communicate(input, timeout=TIMEOUT_S)
    result = subprocess.CompletedProcess(process.args, process.returncode, *output)
    if check:
        result.check_returncode()
    return result


def warpwave(*words, **options):
    return run(WARPWAVE, *words, **options)


def summary_of(*words):
    return json.loads(warpwave("summary", "--json", *words, check=True).stdout)


def started(*words):
    return in_own_group((WARPWAVE, *words))


def pocl_only(reason):
    return pytest.mark.skipif("TEST_PLATFORM" in os.environ, reason=reason)


def pocl_index():
    listing = run("clinfo", "--list", check=True).stdout
    return re.search(r"Platform #(\d+): Portable", listing)[1]


def system_loader():
    return Path(re.search(r"libOpenCL.so.1 => (\S+)", run("ldd", OPENCL_WORK).stdout)[1])


def copy_loader_without_layers():
    """Makes ./libOpenCL.so.1, which like the CUDA toolkit's does not read OPENCL_LAYERS."""
    blind = system_loader().read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_UNREAD")
    Path("libOpenCL.so.1").write_bytes(blind)


def printed_number(output, name):
    (line,) = (line for line in output.splitlines() if line.startswith(name + " "))
    return int(line.split()[1])


class Trace:
    """The files of one process."""

    def __init__(self, prefix="t", result=None):
        self.prefix = str(prefix)
        self.result = result

    def rows(self, name):
        path = Path(f"{self.prefix}_{name}.csv")
        if not path.exists():
            return []
        with path.open(newline="") as file:
            return [
                {column: int(cell) if cell.isdigit() else cell for column, cell in row.items()}
                for row in csv.DictReader(file)
            ]

    def counts(self, domain):
        return {row["Name"]: row["Calls"] for row in self.rows(f"{domain}_stats")}

    def kernels(self):
        return sorted(self.rows("kernel_trace"), key=lambda row: row["Dispatch_Id"])

    def calls(self):
        apis = ("opencl", "cuda", "hip", "hsa")
        rows = [row for api in apis for row in self.rows(f"{api}_api_trace")]
        by_id = {row["Correlation_Id"]: row for row in rows}
        assert len(by_id) == len(rows)
        return by_id

    def details(self, kind):
        """The fields that CSV has no column for, in the order of the file's rows."""
        lines = run(PROGRAMS / "dump_work", f"{self.prefix}_results.wwt", check=True).stdout
        return [work for work in map(json.loads, lines.splitlines()) if work["kind"] == kind]

    def copies(self):
        """(function, direction, bytes) in the order of the calls."""
        calls = self.calls()
        pairs = zip(self.rows("memory_copy_trace"), self.details("copy"), strict=True)
        return [
            (
                calls[row["Correlation_Id"]]["Function"],
                row["Direction"].removeprefix("MEMORY_COPY_"),
                details["bytes"],
            )
            for row, details in sorted(pairs, key=lambda pair: pair[0]["Correlation_Id"])
        ]

    def allocations(self):
        """(operation, agent, bytes), having checked that each free has its allocation."""
        rows = self.rows("memory_allocation_trace")
        live = set()
        for row in rows:
            (live.remove if "FREE" in row["Operation"] else live.add)(row["Address"])
        return [
            (
                row["Operation"].removeprefix("MEMORY_ALLOCATION_"),
                row["Agent_Id"],
                row["Allocation_Size"],
            )
            for row in rows
        ]

    def launching_functions(self):
        """Counts kernels by the function that launched them, checking each against its call."""
        calls = self.calls()
        kernels = self.kernels()
        assert len({kernel["Dispatch_Id"] for kernel in kernels}) == len(kernels)
        for kernel in kernels:
            call = calls[kernel["Correlation_Id"]]
            assert kernel["Thread_Id"] == call["Thread_Id"]
            assert call["Start_Timestamp"] < kernel["Start_Timestamp"] <= kernel["End_Timestamp"]
        return Counter(calls[kernel["Correlation_Id"]]["Function"] for kernel in kernels)


CSV_FLAGS = ("--stats", "-f", "csv", "-o", "t")


def trace(*command, flags=("--runtime-trace",), status=0, lossless=True, **options):
    result = warpwave(*flags, *CSV_FLAGS, "--", *command, **options)
    if result.returncode == SKIPPED:
        pytest.skip(result.stdout.strip())
    assert result.returncode == status, result.stderr
    assert ("none lost" in result.stderr) == lossless, result.stderr
    return Trace("t", result)


def memory_growth_mb(*command, **options):
    """How much more memory the command's process takes when traced, and warpwave's messages."""
    if IS_SANITIZED:
        pytest.skip("a sanitizer takes memory of its own")
    run(*command, **options)  # a first run may compile kernels, and take far more memory for that
    bare = run(*command, check=True, **options)
    traced = warpwave("--runtime-trace", "--", *command, check=True, **options)
    peaks_kib = [printed_number(result.stdout, "peak_kib") for result in (bare, traced)]
    return (peaks_kib[1] - peaks_kib[0]) * 1024 / 1e6, traced.stderr
