"""Kernels, copies and allocations are recorded with the right contents, on any OpenCL driver."""

from collections import Counter
from itertools import pairwise

import pytest

from harness import OPENCL_WORK, pocl_only, printed_number, trace, warpwave

H2D, D2H, D2D, MEMSET = "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE", "MEMSET"


def sizes(kernel, name):
    return tuple(kernel[f"{name}_Size_{axis}"] for axis in "XYZ")


def test_kernels_have_their_names_queues_and_sizes():
    made = trace(OPENCL_WORK, "kernels")
    assert [
        (k["Kernel_Name"], k["Queue_Id"], sizes(k, "Grid"), sizes(k, "Workgroup"))
        for k in made.kernels()
    ] == [
        ("increment", 1, (8, 6, 4), (4, 3, 2)),
        ("increment", 1, (8, 6, 1), (0, 0, 0)),
        ("increment", 1, (1, 1, 1), (1, 1, 1)),
        ("stage", 2, (32, 1, 1), (32, 1, 1)),
    ]
    assert made.launching_functions() == {"clEnqueueNDRangeKernel": 3, "clEnqueueTask": 1}
    assert made.counts("opencl_api")["clEnqueueNDRangeKernel"] == 4  # one was refused
    assert made.kernels()[-1]["LDS_Block_Size"] == 1024  # 800 static bytes
    assert made.details("kernel")[-1]["shared_bytes"] >= 800 + 2048


def test_the_host_and_the_device_are_agents():
    made = trace(OPENCL_WORK, "kernels")
    host, device = made.rows("agent_info")
    assert (host["Node_Id"], host["Agent_Type"], host["Simd_Count"]) == (0, "CPU", 0)
    assert (device["Node_Id"], device["Agent_Type"], device["Cpu_Cores_Count"]) == (1, "GPU", 0)
    assert min(host["Cpu_Cores_Count"], device["Simd_Count"], device["Max_Waves_Per_Simd"]) > 0
    assert device["Product_Name"]
    assert {kernel["Agent_Id"] for kernel in made.kernels()} == {"Agent 1"}


def test_native_kernels_are_recorded():
    assert trace(OPENCL_WORK, "native_kernel").counts("kernel") == {"(native kernel)": 1}


@pytest.mark.parametrize("clock", ["auto", "boottime"])
def test_a_kernel_has_the_devices_duration_and_ends_before_the_wait_for_it(clock):
    made = trace(OPENCL_WORK, "timed_kernel", env={"WARPWAVE_CLOCK": clock})
    (kernel,) = made.kernels()
    (wait,) = (call for call in made.calls().values() if call["Function"] == "clWaitForEvents")
    duration_ns = kernel["End_Timestamp"] - kernel["Start_Timestamp"]
    assert duration_ns == printed_number(made.result.stdout, "duration_ns")
    assert kernel["End_Timestamp"] <= wait["End_Timestamp"]
    assert made.launching_functions() == {"clEnqueueNDRangeKernel": 1}


def test_buffer_copies():
    made = trace(OPENCL_WORK, "buffer_copies")
    assert made.copies() == [
        ("clEnqueueWriteBuffer", H2D, 1001),
        ("clEnqueueCopyBuffer", D2D, 1002),
        ("clEnqueueReadBuffer", D2H, 1003),
        ("clEnqueueFillBuffer", MEMSET, 1004),
        ("clEnqueueWriteBufferRect", H2D, 60),
        ("clEnqueueCopyBufferRect", D2D, 66),
        ("clEnqueueReadBufferRect", D2H, 72),
        ("clEnqueueMapBuffer", D2H, 201),
        ("clEnqueueMapBuffer", D2H, 202),
        ("clEnqueueUnmapMemObject", H2D, 202),
        ("clEnqueueUnmapMemObject", H2D, 203),
    ]
    agents = [
        (c["Source_Agent_Id"], c["Destination_Agent_Id"]) for c in made.rows("memory_copy_trace")
    ]
    assert agents[:3] == [("Agent 0", "Agent 1"), ("Agent 1", "Agent 1"), ("Agent 1", "Agent 0")]


def test_image_copies():
    assert trace(OPENCL_WORK, "image_copies").copies() == [
        ("clEnqueueWriteImage", H2D, 8),
        ("clEnqueueCopyImage", D2D, 16),
        ("clEnqueueCopyImageToBuffer", D2D, 24),
        ("clEnqueueCopyBufferToImage", D2D, 32),
        ("clEnqueueFillImage", MEMSET, 40),
        ("clEnqueueReadImage", D2H, 48),
        ("clEnqueueMapImage", D2H, 56),
        ("clEnqueueUnmapMemObject", H2D, 56),
    ]


def test_shared_virtual_memory():
    made = trace(OPENCL_WORK, "virtual_memory")
    assert made.copies() == [
        ("clEnqueueSVMMemcpy", H2D, 301),
        ("clEnqueueSVMMemcpy", D2D, 302),
        ("clEnqueueSVMMemcpy", D2H, 303),
        ("clEnqueueSVMMemFill", MEMSET, 304),
        ("clEnqueueSVMMap", D2H, 305),
        ("clEnqueueSVMUnmap", H2D, 305),
    ]
    assert made.allocations() == [
        ("ALLOCATE", "Agent 1", 4096),
        ("ALLOCATE", "Agent 1", 8192),
        ("FREE", "", 0),
        ("FREE", "", 0),
    ]


def test_unified_shared_memory():
    made = trace(OPENCL_WORK, "unified_memory")
    assert made.copies() == [
        ("clEnqueueMemcpyINTEL", H2D, 401),
        ("clEnqueueMemFillINTEL", MEMSET, 402),
        ("clEnqueueMemcpyINTEL", D2H, 403),
    ]
    assert made.allocations() == [
        ("ALLOCATE", "Agent 0", 4096),
        ("ALLOCATE", "Agent 1", 8192),
        ("FREE", "", 0),
        ("FREE", "", 0),
    ]


def test_only_storage_is_an_allocation_and_only_the_last_release_frees_it():
    made = trace(OPENCL_WORK, "allocations")
    buffer, image, *frees = made.allocations()
    assert buffer == ("ALLOCATE", "Agent 1", 12345)
    assert image[0] == "ALLOCATE"
    assert image[2] >= 16 * 16 * 4
    assert frees == [("FREE", "", 0)] * 2
    calls = made.calls()
    rows = made.rows("memory_allocation_trace")
    assert calls[rows[0]["Correlation_Id"]]["Function"] == "clCreateBuffer"
    assert rows[-1]["Correlation_Id"] == max(calls)
    assert len(rows[0]["Address"]) == len("0x") + 16


def test_command_buffers_report_each_command_at_each_enqueue():
    made = trace(OPENCL_WORK, "command_buffer")
    assert made.launching_functions() == {"clEnqueueCommandBufferKHR": 6}
    assert [kernel["Grid_Size_X"] for kernel in made.kernels()] == [4, 8] * 3
    assert [(k["timing"], k["graph"], k["node"]) for k in made.details("kernel")] == [
        ("batch", 1, 2),
        ("batch", 1, 3),
    ] * 3
    one_run = [("clEnqueueCommandBufferKHR", MEMSET, 48), ("clEnqueueCommandBufferKHR", D2D, 20)]
    assert made.copies()[:-1] == one_run * 3
    assert made.counts("opencl_api")["clCommandNDRangeKernelKHR"] == 2
    assert (
        "12 kernels or copies ran in command buffers" in warpwave("summary", "t_results.wwt").stdout
    )


def test_threads_with_their_own_queues():
    made = trace(OPENCL_WORK, "threads", 8, 1000)
    assert made.launching_functions() == {"clEnqueueNDRangeKernel": 8000}
    kernels = sorted(made.kernels(), key=lambda kernel: kernel["Queue_Id"])
    assert list(Counter((k["Thread_Id"], k["Queue_Id"]) for k in kernels).values()) == [1000] * 8
    for earlier, later in pairwise(kernels):
        if earlier["Queue_Id"] == later["Queue_Id"]:
            assert earlier["Start_Timestamp"] <= later["Start_Timestamp"]


@pocl_only("NVIDIA's driver keeps the order, so the program deadlocks")
def test_an_out_of_order_queue_reports_kernels_as_they_finish():
    made = trace(OPENCL_WORK, "out_of_order")
    assert [row["Kernel_Name"] for row in made.rows("kernel_trace")] == ["increment", "spin"]
    gated, free = made.kernels()
    assert free["End_Timestamp"] < gated["Start_Timestamp"]


def test_enqueues_never_wait():
    assert trace(OPENCL_WORK, "gated", 500).counts("kernel") == {"increment": 500}


def test_a_failed_kernel_is_recorded_as_failed():
    made = trace(OPENCL_WORK, "failed_kernel")
    assert [kernel["timing"] for kernel in made.details("kernel")] == ["failed"]
    assert "ended in an error" in warpwave("summary", "t_results.wwt").stdout
