"""Runs the GoogleTest cases of tests/tool_api on HIP, each in a process of its own."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from amd_runtimes import RUNTIMES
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


@pytest.mark.parametrize("case", list(cases(RUNTIMES[0].program(PROGRAM))))
def test(amd, case, runs, request):
    runs[request.node].result()
