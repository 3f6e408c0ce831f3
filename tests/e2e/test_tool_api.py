"""Runs the GoogleTest cases of tests/tool_api, each in a process of its own."""

import pytest

from harness import PROGRAMS, run

TOOL_API_TESTS = PROGRAMS / "tool_api_tests"


def cases():
    suite = ""
    for line in run(TOOL_API_TESTS, "--gtest_list_tests", check=True).stdout.splitlines():
        name = line.split()[0]
        if line.startswith(" "):
            yield suite + name
        else:
            suite = name


@pytest.mark.parametrize("case", cases())
def test(case):
    result = run(TOOL_API_TESTS, f"--gtest_filter={case}")
    assert result.returncode == 0, result.stdout + result.stderr
    if "[  SKIPPED ]" in result.stdout:
        pytest.skip(result.stdout.partition("Skipped\n")[2].splitlines()[0])
    assert f"[ RUN      ] {case}\n" in result.stdout
