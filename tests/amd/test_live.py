"""The cases of live_cases.py on HIP, and what needs several devices."""

import pytest

from harness import PROGRAMS, Trace
from live import Runtime, traced
from live_cases import *  # noqa: F403


@pytest.fixture
def runtime(amd):
    stand_in = {"LD_PRELOAD": str(PROGRAMS / "libkfd_stand_in.so")}
    return Runtime(amd.program("hip_server"), "hipStreamSynchronize", "hipGetDeviceCount", stand_in)


def test_with_a_device_hidden_kernels_are_on_the_agent_that_the_program_means(runtime):
    def agents_by_kernel(env, devices):
        with traced(runtime, "--kernel-trace", "-f", "csv", env=env) as server:
            server.do(f"overlap 4 {devices} 50")
            assert server.end() == 0
        return {(row["Kernel_Name"], row["Agent_Id"]) for row in Trace().kernels()}

    both = dict(agents_by_kernel({}, 2))
    assert both["first"] == both["third"] != both["second"] == both["fourth"]
    assert agents_by_kernel({"HIP_VISIBLE_DEVICES": 1}, 1) == {
        (name, both["second"]) for name in both
    }
