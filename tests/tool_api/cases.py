"""Lists the GoogleTest cases of a program, and judges the run of one."""

import re

import pytest

from harness import IS_SANITIZED, run

# A sanitizer's allocator is not safe across a fork, and its runtime adds to what is counted.
UNFIT_FOR_SANITIZERS = (
    r"Fork|Child|TheWholeDeviceAndItsStream|HaveAsManyHardwareEvents|SleepsAreSwitches"
)


def cases(program):
    suite = ""
    for line in run(program, "--gtest_list_tests", check=True).stdout.splitlines():
        name = line.split()[0]
        if line.startswith(" "):
            yield suite + name
        else:
            suite = name


def run_case(program, case, env=None, wrapper=()):
    if IS_SANITIZED and re.search(UNFIT_FOR_SANITIZERS, case):
        pytest.skip("it cannot run under a sanitizer")
    if case.startswith("Stalls."):
        env = {**(env or {}), "WARPWAVE_MAX_STALL": "2"}
    result = run(*wrapper, program, f"--gtest_filter={case}", env=env)
    assert result.returncode == 0, f"status {result.returncode}\n{result.stdout}{result.stderr}"
    if "[  SKIPPED ]" in result.stdout:
        pytest.skip(result.stdout.partition("Skipped\n")[2].splitlines()[0])
    assert f"[ RUN      ] {case}\n" in result.stdout, result.stdout
