"""Runs programs with the tools of examples/, and reads what those print."""

import re
from collections import Counter
from typing import NamedTuple

import pytest

from harness import BUILD, SKIPPED, run

SDK = BUILD / "lib/librocprofiler-sdk.so.1"
CALL_LOG = BUILD / "examples/libcall_log.so"
WORK_LOG = BUILD / "examples/libwork_log.so"
KERNEL_CENSUS = BUILD / "examples/libkernel_census.so"


class Call(NamedTuple):
    id: int
    ancestor: int
    function: str
    arguments: dict[str, str]


class Output:
    """What the tools printed. As an assertion's message, it shows both ends of that."""

    def __init__(self, result):
        self.result = result
        self.lines = result.stderr.splitlines()

    def __str__(self):
        shown = self.lines if len(self.lines) <= 80 else [*self.lines[:40], "…", *self.lines[-40:]]
        lines = [f"exit status {self.result.returncode}", *shown, self.result.stdout]
        return "\n".join(line[:300] for line in lines)

    def matches(self, pattern):
        return [match for line in self.lines if (match := re.fullmatch(pattern, line))]

    def calls(self):
        """call_log's lines."""
        return [
            Call(
                int(call[1]),
                int(call[2] or 0),
                call[3],
                dict(re.findall(r"(\w+)=(\{.*?\}|[^,]*)", call[4])),
            )
            for call in self.matches(r"call (\d+)(?: in (\d+))?: (\w+)\((.*)\) \d+ ns")
        ]

    def work(self):
        """work_log's lines without their durations, which must be under 10 s."""
        return [work[1] for work in self.matches(r"(\w+ of .* from .*): \d{1,10} ns")]

    def code_objects(self, event):
        """The ids in kernel_census's lines that begin with "load" or "unload"."""
        return [int(line[1]) for line in self.matches(event + r" code object (\d+)")]

    def dispatches(self):
        """kernel_census's counts by name, summed over the code objects."""
        counts = Counter()
        for line in self.matches(r"  (\S+): (\d+) dispatches"):
            counts[line[1]] += int(line[2])
        return counts


def output_of(*command, env=None):
    output = Output(run(*command, env=env))
    if output.result.returncode == SKIPPED:
        pytest.skip(output.result.stdout.strip())
    assert output.result.returncode == 0, str(output)
    assert not output.matches(r"(call_log|work_log|kernel_census|warpwave): .*"), str(output)
    return output


def preloaded(tool, *command):
    return output_of(*command, env={"LD_PRELOAD": tool})


def listed(tools, *command):
    names = ":".join(str(tool) for tool in tools)
    return output_of(*command, env={"LD_PRELOAD": SDK, "ROCP_TOOL_LIBRARIES": names})
