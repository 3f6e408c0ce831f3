"""The seeded stress of tests/tool_api, with the recorder beside its tools."""

import random
from pathlib import Path

import pytest

from harness import PROGRAMS, WARPWAVE, in_own_group, printed_number, warpwave
from live import IS_SOAK, Summary

STRESS = (PROGRAMS / "tool_api_tests", "--gtest_filter=Stress.Every*")
SEEDS = range(2, 42 if IS_SOAK else 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_recorder_has_every_kernel_whatever_the_tools_do(seed):
    result = warpwave("--strict", "-o", "t", "--", *STRESS, env={"TEST_SEED": seed})
    assert result.returncode == 0, result.stdout + result.stderr
    launched = printed_number(result.stdout, "launched")
    assert Summary().balances["kernels"] == (launched, launched, 0, 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_accounts_balance_while_the_recorder_is_started_stopped_and_saved(seed):
    command = (WARPWAVE, "-r", "--strict", "-o", "t", "--", "env", f"TEST_SEED={seed}", *STRESS)
    choice = random.Random(seed)
    with in_own_group(command) as process:
        while process.poll() is None:
            warpwave("ctl", choice.choice(["start", "start", "stop", "snapshot"]))
        assert process.returncode == 0, "".join(process.communicate())
    for path in Path().glob("*_results.wwt"):
        assert Summary(path.name.removesuffix("_results.wwt")).is_complete
