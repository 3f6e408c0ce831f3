"""Runs the counting cases of tests/tool_api on OpenCL, each in a process of its own."""

import pytest

from harness import PROGRAMS
from tool_api.cases import cases, run_case

COUNTING_TESTS = PROGRAMS / "opencl_counting_tests"


@pytest.mark.parametrize("case", list(cases(COUNTING_TESTS)))
def test(case):
    run_case(COUNTING_TESTS, case)
