"""Runs the GoogleTest cases of tests/tool_api on OpenCL, each in a process of its own."""

import pytest

from harness import PROGRAMS
from tool_api.cases import cases, run_case

TOOL_API_TESTS = PROGRAMS / "tool_api_tests"


@pytest.mark.parametrize("case", list(cases(TOOL_API_TESTS)))
def test(case):
    run_case(TOOL_API_TESTS, case)
