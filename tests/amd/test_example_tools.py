"""The binaries of examples/ that run on OpenCL and CUDA print the right things for HIP."""

from collections import Counter

import pytest

from amd_records import TOUR_CALLS
from example_tools import CALL_LOG, KERNEL_CENSUS, SDK, WORK_LOG, Output, output_of

TOUR_WORK = [
    "MEMORY_COPY_HOST_TO_DEVICE of 1048576 bytes from hipMemcpy",
    *["KERNEL_DISPATCH of 262144x1x1 work-items from hipLaunchKernel"] * 2,
    *["KERNEL_DISPATCH of 262144x1x1 work-items from hipGraphLaunch"] * 4,
    "MEMORY_COPY_DEVICE_TO_HOST of 1048576 bytes from hipMemcpyAsync",
]


def preloaded(amd, tools, program, *arguments):
    env = amd.env(LD_PRELOAD=":".join(map(str, tools)))
    return output_of(amd.program(program), *arguments, env=env)


def listed(amd, tools, program, *arguments):
    env = amd.env(LD_PRELOAD=SDK, ROCP_TOOL_LIBRARIES=":".join(map(str, tools)))
    return output_of(amd.program(program), *arguments, env=env)


def by_flag(amd, tools, program, *arguments):
    flags = ["--kernel-trace", *(f"--tool={tool}" for tool in tools)]
    return Output(amd.trace(program, *arguments, flags=flags).result)


@pytest.mark.parametrize("load", [preloaded, listed, by_flag])
def test_all_three_side_by_side(amd, load):
    output = load(amd, [CALL_LOG, WORK_LOG, KERNEL_CENSUS], "hip_work", "tour")
    calls = output.calls()
    assert [call.function for call in calls] == TOUR_CALLS, str(output)
    assert list(calls[3].arguments) == ["dst", "src", "sizeBytes", "kind"]
    assert calls[3].arguments["sizeBytes"] == "1048576"
    assert Counter(output.work()) == Counter(TOUR_WORK), str(output)
    assert output.dispatches() == {"add.kd": 6}, str(output)
    assert sorted(output.code_objects("unload")) == output.code_objects("load")
    assert "dispatches: 6, without a name: 0" in output.lines


def test_every_kernel_of_many_threads_has_its_call_and_its_name(amd):
    output = listed(amd, [WORK_LOG, KERNEL_CENSUS], "hip_work", "threads", 4, 2500)
    launches = Counter(output.work())["KERNEL_DISPATCH of 1x1x1 work-items from hipLaunchKernel"]
    assert (launches, output.dispatches()["add.kd"]) == (10_000, 10_000), str(output)


def test_kernels_in_flight_at_exit_reach_a_tool(amd):
    output = preloaded(amd, [WORK_LOG], "hip_life", "exit_in_flight")
    assert output.lines[-1] == "kernels: 21, copies: 0", str(output)


def test_a_tool_sees_hip_that_is_loaded_later(amd):
    assert preloaded(amd, [WORK_LOG], "hip_loader", "plugin").work() == [
        "KERNEL_DISPATCH of 1x1x1 work-items from hipLaunchKernel"
    ]


def test_kernel_census_follows_code_objects_through_a_restart_of_hsa(amd):
    output = preloaded(amd, [KERNEL_CENSUS], "hsa_work", "restart")
    assert [line for line in output.lines if not line.startswith("  kernel ")] == [
        *["load code object 1", "unload code object 1", "  add.kd: 3 dispatches"],
        *["load code object 2", "unload code object 2", "  add.kd: 4 dispatches"],
        "dispatches: 7, without a name: 0",
    ]
