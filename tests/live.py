"""Drives the servers of tests/programs/server.hpp under warpwave, and reads summaries."""

import json
import os
import re
import select
import struct
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from harness import BUILD, PROGRAMS, TIMEOUT_S, WARPWAVE, in_own_group, warpwave

SDK = BUILD / "lib/librocprofiler-sdk.so.1"

# `make soak` runs the repetitive tests at their full length.
IS_SOAK = "TEST_SOAK" in os.environ


@dataclass
class Runtime:
    server: Path
    wait: str  # the call in which the server waits for a queue
    cheap_call: str
    env: dict = field(default_factory=dict)
    reports_late: bool = False  # a wait does not bring the records of its kernels


OPENCL = Runtime(PROGRAMS / "opencl_server", "clFinish", "clGetPlatformInfo")


def wait_for(condition):
    """For a state that nothing announces. Gives the condition's value."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        select.select([], [], [], 0.002)
    return value


def as_number(digits):
    return int(digits.replace(",", ""))


class Summary:
    def __init__(self, prefix="t", suffix="_results.wwt"):
        self.path = Path(f"{prefix}{suffix}").resolve()
        self.text = warpwave("summary", self.path, check=True).stdout
        line = re.search(r"^Completeness \(.*?\): (.*)\.$", self.text, re.M)[1]
        terms = re.findall(r"(\w[\w ]*?) ([\d,]+) = ([\d,]+) \+ ([\d,]+) \+ ([\d,]+)", line)
        assert len(terms) == len(line.split(";")), line
        # By kind: submitted, recorded, dropped and unfinished.
        self.balances = {kind: tuple(map(as_number, numbers)) for kind, *numbers in terms}
        assert all(total == sum(parts) for total, *parts in self.balances.values())
        self.is_complete = "none lost" in self.text

    @cached_property
    def table(self):
        return warpwave("summary", "-S", self.path, check=True).stdout

    def count(self, name):
        row = re.search(rf"\| {name} +\| \w+ +\| +(\d+) ", self.table)
        return as_number(row[1]) if row else 0

    def kernels(self):
        names = ("first", "second", "third", "fourth", "slow", "stuck")
        return {name: count for name in names if (count := self.count(name))}


def kernels_finished():
    """By the threads of the server's "load", as far as they have said."""
    return sum(count for (count,) in struct.iter_unpack("q", Path("finished").read_bytes()))


def read_line(stream):
    """Without a buffer, so that a wait can be bounded."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([stream], [], [], TIMEOUT_S)[0], f"no line came after {line}"
        if not (byte := os.read(stream.fileno(), 1)):
            break
        line += byte
    return line.decode()


class Server:
    """It has run one kernel, "first", by the time that it is ready."""

    def __init__(self, process):
        self.process = process
        line = read_line(process.stdout)
        assert line.startswith("ready"), line + process.stderr.read()
        self.pid = int(line.split()[1])

    def send(self, command):
        self.process.stdin.write(command + "\n")
        self.process.stdin.flush()

    def answer(self):
        lines = []
        while (line := read_line(self.process.stdout)) != "done\n":
            assert line, self.process.stderr.read()
            lines.append(line.split())
        return lines

    def do(self, *commands):
        for command in commands:
            self.send(command)
            lines = self.answer()
        return lines

    def ctl(self, *words, check=True):
        return warpwave("ctl", *words, "--pid", self.pid, check=check)

    def status(self):
        (status,) = json.loads(self.ctl("status", "--json").stdout)
        return status

    def in_flight(self):
        return sum(process["in_flight"] for process in self.status()["processes"])

    def end(self):
        """Closes its input. Gives the exit status, and keeps the rest of its two outputs."""
        self.output, self.messages = self.process.communicate(timeout=TIMEOUT_S)
        return self.process.returncode

    def wait(self):
        self.process.wait(TIMEOUT_S)
        return self.end()


@contextmanager
def serving(command, env):
    with in_own_group(command, env=os.environ | {k: str(v) for k, v in env.items()}) as process:
        yield Server(process)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)


def traced(runtime, *flags, env=None):
    command = (WARPWAVE, "-o", "t", *flags, "--", runtime.server)
    return serving(command, runtime.env | (env or {}))


def preloaded(runtime, *wrapper):
    preloads = ":".join(filter(None, [runtime.env.get("LD_PRELOAD"), str(SDK)]))
    return serving((*wrapper, runtime.server), runtime.env | {"LD_PRELOAD": preloads})


@contextmanager
def attached(pid, *flags):
    """Detaches at the end, and keeps what warpwave said as the process's `messages`."""
    with in_own_group((WARPWAVE, "--pid", pid, *flags)) as process:
        line = read_line(process.stderr)
        assert "attached to process" in line, line + process.stderr.read()
        yield process
        if process.poll() is None or process.returncode == 0:
            process.messages = process.communicate("\n", timeout=TIMEOUT_S)[1]
            assert process.returncode == 0, process.messages
