"""Runs the GoogleTest cases of tests/tool_api on HIP, each in a process of its own."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from amd_runtimes import RUNTIMES
from harness import IS_SANITIZED, PROGRAMS
from tool_api.cases import cases, run_case

PROGRAM = "tool_api_hip_tests"


@pytest.fixture(scope="module")
def runs(request):
    """Runs the selected cases side by side, since HIP compiles its own kernels in each process."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))

    def start(amd, case):
        return pool.submit(run_case, amd.program(PROGRAM), case, amd.env())

    selected = [item for item in request.session.items if item.module is request.module]
    yield {item: start(**item.callspec.params) for item in selected}
    pool.shutdown(cancel_futures=True)


def chosen_cases():
    """Under a sanitizer, the tool API's shared cases are left to OpenCL, where they are quick."""
    shared = set(cases(PROGRAMS / "tool_api_tests")) if IS_SANITIZED else set()
    return [case for case in cases(RUNTIMES[0].program(PROGRAM)) if case not in shared]


@pytest.mark.parametrize("case", chosen_cases())
def test(amd, case, runs, request):
    runs[request.node].result()
