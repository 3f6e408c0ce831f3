"""Callbacks and activity of libroctracer64 switch independently, and share one id for each call."""

import re
from itertools import count

import pytest

import harness

CALLS = {
    "hipSetDevice": 186,
    "__hipPushCallConfiguration": 2,
    "__hipPopCallConfiguration": 1,
    "hipLaunchKernel": 107,
    "hipDeviceSynchronize": 48,
}
# C and c turn callbacks on and off, A and a activity.
ROUNDS = ["C", "A", "c", "Ca", "A", "a", "ca"]


def expected_lines():
    ids = count(1)
    is_on = {"C": False, "A": False}
    for switches in ROUNDS:
        is_on.update({letter.upper(): letter.isupper() for letter in switches})
        calls = [(name, next(ids)) for name in CALLS] if any(is_on.values()) else []
        if is_on["C"]:
            yield from (
                f"<{name} id({CALLS[name]}) correlation_id({number}) on-{phase} pid() tid()>"
                for name, number in calls
                for phase in ("enter", "exit")
            )
        if is_on["A"]:
            yield from (f"{name} correlation_id({number}) time_ns()" for name, number in calls)


def check(output):
    steady = re.sub(r"\b(pid|tid|time_ns)\([\d:]+\)", r"\1()", output)
    assert steady.splitlines() == list(expected_lines())
    assert len(set(re.findall(r"[pt]id\((\d+)\)", output))) == 1
    times = [tuple(map(int, pair)) for pair in re.findall(r"time_ns\((\d+):(\d+)\)", output)]
    assert times == sorted(times)
    assert all(0 < begin <= end for begin, end in times)


@pytest.mark.parametrize("program", ["roctracer_golden", "roctracer_golden_hip_first"])
def test_golden_trace_in_either_link_order(amd, program):
    needed = harness.run("readelf", "-d", amd.program(program)).stdout
    is_hip_first = needed.index("libamdhip64") < needed.index("libroctracer64")
    assert is_hip_first == program.endswith("hip_first")
    result = amd.run(program, *ROUNDS)
    check(result.stdout)
    assert result.stderr == ""


def test_golden_trace_beside_the_tool_library(amd):
    sdk = harness.BUILD / "lib/librocprofiler-sdk.so.1"
    check(amd.run("roctracer_golden", *ROUNDS, env={"LD_PRELOAD": sdk}).stdout)
