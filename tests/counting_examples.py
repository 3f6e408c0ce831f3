"""Checks of the counting tools of examples/, for any runtime.

Each takes the tool, a command that knows nothing of tools, and the variables that it needs.
"""

import os
import re
import signal

from example_tools import SDK, output_of
from harness import BUILD, TIMEOUT_S, in_own_group, run

DISPATCH_TOOLS = ["count_by_callback", "count_to_buffer"]
DEVICE_TOOLS = ["sample_device", "sample_device_async"]


def with_tool(tool, env=None):
    env = {name: str(value) for name, value in (env or {}).items()}
    return {
        **env,
        "LD_PRELOAD": f"{env.get('LD_PRELOAD', '')} {SDK}".strip(),
        "ROCP_TOOL_LIBRARIES": str(BUILD / f"examples/lib{tool}.so"),
    }


def values_in(lines, what):
    """(number, {counter: sum}) for each line such as "dispatch 1: A=2 B=3"."""
    return [
        (int(match[1]), {name: float(sum) for name, sum in re.findall(r" (\S+)=(\S+)", match[2])})
        for line in lines
        if (match := re.fullmatch(what + r" (\d+):(.*)\n?", line))
    ]


def counted_dispatches(tool, command, env=None):
    """The sums of each dispatch in the order of their ids. There must be no error or warning."""
    output = output_of(*command, env=with_tool(tool, env))
    assert not output.matches("error: .*"), str(output)
    dispatches = values_in(output.lines, "dispatch")
    assert len(dict(dispatches)) == len(dispatches), str(output)
    return [sums for _, sums in sorted(dispatches)]


def check_samples_rise(tool, command, counter, env=None):
    """Kills `command`, which must run kernels without end, once the counter has risen twice."""
    lines = []
    totals = []
    bounded = ["timeout", "--foreground", "--signal=KILL", TIMEOUT_S, "env"]
    bounded += [f"{name}={value}" for name, value in with_tool(tool, env).items()]
    with in_own_group([*bounded, *command]) as process:
        for line in process.stderr:
            lines.append(line)
            assert not line.startswith("error: "), lines
            totals = [sums[counter] for _, sums in values_in(lines, "sample")]
            if len(set(totals)) == 3:
                os.killpg(process.pid, signal.SIGKILL)
                break
    assert len(set(totals)) == 3, lines
    assert totals == sorted(totals), lines
    assert [number for number, _ in values_in(lines, "sample")] == [*range(1, len(totals) + 1)]


def tried_counters(command, env=None):
    """try_counters's sums by name, and how many counters did not work and were not tried."""
    result = run(*command, env=with_tool("try_counters", env), check=True)
    assert "error: " not in result.stderr, result.stderr
    working = [
        item
        for _, sums in values_in(result.stderr.splitlines(), "dispatch")
        for item in sums.items()
    ]
    summary = re.search(r"that work: (\d+), that do not: (\d+), not tried: (\d+)", result.stderr)
    assert summary and int(summary[1]) == len(working), result.stderr
    return dict(working), int(summary[2]), int(summary[3])
