"""Runs the GoogleTest cases of tests/tool_api/counting on CUDA, each in a process of its own."""

import pytest

from harness import PROGRAMS
from tool_api.cases import cases, run_case

pytestmark = pytest.mark.alone

COUNTING_TESTS = PROGRAMS / "counting_cuda_tests"


@pytest.mark.parametrize("case", list(cases(COUNTING_TESTS)))
def test(case):
    run_case(COUNTING_TESTS, case)
