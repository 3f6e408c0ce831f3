"""The tools of examples/ print the right things for OpenCL programs that know nothing of them."""

import re
from collections import Counter

import pytest

from example_tools import CALL_LOG, KERNEL_CENSUS, WORK_LOG, listed, preloaded
from harness import OPENCL_LIFE, OPENCL_WORK, pocl_only, run

KERNELS = [
    "KERNEL_DISPATCH of 8x6x4 work-items from clEnqueueNDRangeKernel",
    "KERNEL_DISPATCH of 8x6x1 work-items from clEnqueueNDRangeKernel",
    "KERNEL_DISPATCH of 1x1x1 work-items from clEnqueueTask",
    "MEMORY_COPY_DEVICE_TO_HOST of 4 bytes from clEnqueueReadBuffer",
    "KERNEL_DISPATCH of 32x1x1 work-items from clEnqueueNDRangeKernel",
]
ONE_ITEM = "KERNEL_DISPATCH of 1x1x1 work-items from clEnqueueNDRangeKernel"


def test_call_log_prints_every_call_in_order():
    output = preloaded(CALL_LOG, OPENCL_WORK, "kernels")
    calls = output.calls()
    assert len(calls) == len(output.lines)
    assert [(call.id, call.ancestor) for call in calls] == [(n + 1, 0) for n in range(len(calls))]
    assert [call.function for call in calls if call.function != "clGetPlatformInfo"] == [
        *["clGetPlatformIDs", "clGetDeviceIDs", "clCreateContext", "clCreateCommandQueue"],
        *["clCreateProgramWithSource", "clBuildProgram"],
        *["clCreateBuffer", "clCreateKernel", "clSetKernelArg"] * 2,
        *["clSetKernelArg", "clEnqueueNDRangeKernel", "clEnqueueNDRangeKernel", "clEnqueueTask"],
        *["clEnqueueNDRangeKernel", "clEnqueueReadBuffer", "clCreateCommandQueue"],
        *["clEnqueueNDRangeKernel", "clReleaseKernel", "clFinish"],
    ]


def test_call_log_prints_arguments_by_name():
    output = preloaded(CALL_LOG, OPENCL_WORK, "kernels")
    shapes = [re.sub(r"0x\w\w+", "ADDRESS", line[1]) for line in output.matches(r".*?: (.*) .* ns")]
    assert "clCreateKernel(program=ADDRESS, kernel_name=increment, errcode_ret=0x0)" in shapes
    assert "clSetKernelArg(kernel=ADDRESS, arg_index=1, arg_size=2048, arg_value=0x0)" in shapes
    assert shapes[-3] == (
        "clEnqueueNDRangeKernel(command_queue=ADDRESS, kernel=ADDRESS, work_dim=1, "
        "global_work_offset=0x0, global_work_size=32, local_work_size=32, "
        "num_events_in_wait_list=0, event_wait_list=0x0, event=0x0)"
    )


def test_work_log_names_the_call_behind_each_kernel():
    output = preloaded(WORK_LOG, OPENCL_WORK, "kernels")
    assert output.work() == KERNELS
    assert output.lines[len(KERNELS) :] == ["kernels: 4, copies: 1"]


def test_work_log_has_copies_but_no_fills():
    assert preloaded(WORK_LOG, OPENCL_WORK, "virtual_memory").work() == [
        "MEMORY_COPY_HOST_TO_DEVICE of 301 bytes from clEnqueueSVMMemcpy",
        "MEMORY_COPY_DEVICE_TO_DEVICE of 302 bytes from clEnqueueSVMMemcpy",
        "MEMORY_COPY_DEVICE_TO_HOST of 303 bytes from clEnqueueSVMMemcpy",
        "MEMORY_COPY_DEVICE_TO_HOST of 305 bytes from clEnqueueSVMMap",
        "MEMORY_COPY_HOST_TO_DEVICE of 305 bytes from clEnqueueSVMUnmap",
    ]


def test_work_log_gives_command_buffer_nodes_the_call_that_ran_them():
    assert Counter(preloaded(WORK_LOG, OPENCL_WORK, "command_buffer").work()) == {
        "KERNEL_DISPATCH of 4x1x1 work-items from clEnqueueCommandBufferKHR": 3,
        "KERNEL_DISPATCH of 8x1x1 work-items from clEnqueueCommandBufferKHR": 3,
        "MEMORY_COPY_DEVICE_TO_DEVICE of 20 bytes from clEnqueueCommandBufferKHR": 3,
        "MEMORY_COPY_DEVICE_TO_HOST of 4 bytes from clEnqueueReadBuffer": 1,
    }


@pytest.mark.parametrize(
    ("command", "count"),
    [
        ((OPENCL_WORK, "threads", 4, 2500), 10_000),
        ((OPENCL_LIFE, "exit_in_flight"), 20),
        ((OPENCL_LIFE, "release_in_flight"), 20),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_every_kernel_that_ran_has_its_call_and_its_name(command, count):
    output = listed([WORK_LOG, KERNEL_CENSUS], *command)
    assert Counter(output.work()) == {ONE_ITEM: count}
    assert output.dispatches().total() == count
    assert output.lines[-2:] == [
        f"kernels: {count}, copies: 0",
        f"dispatches: {count}, without a name: 0",
    ]


def test_kernels_that_can_never_start_are_counted_in_a_warning():
    result = run(OPENCL_LIFE, "exit_behind_user_event", env={"LD_PRELOAD": WORK_LOG}, check=True)
    assert "tools get no record of 3 submission(s)" in result.stderr
    assert "kernels: 5, copies: 0" in result.stderr


@pocl_only("the order of a program's kernels is the driver's choice")
def test_kernel_census_lists_kernels_at_load_and_counts_them_at_unload():
    assert preloaded(KERNEL_CENSUS, OPENCL_WORK, "kernels").lines == [
        "load code object 1",
        "  kernel 1 is increment",
        "  kernel 2 is stage",
        "  kernel 3 is spin",
        "unload code object 1",
        "  increment: 3 dispatches",
        "  stage: 1 dispatches",
        "dispatches: 4, without a name: 0",
    ]


def test_all_three_work_side_by_side():
    output = listed([CALL_LOG, WORK_LOG, KERNEL_CENSUS], OPENCL_WORK, "kernels")
    assert Counter(call.function for call in output.calls())["clEnqueueNDRangeKernel"] == 4
    assert output.work() == KERNELS
    assert output.dispatches() == {"increment": 3, "stage": 1}
