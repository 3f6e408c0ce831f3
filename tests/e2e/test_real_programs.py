"""Programs that others wrote, traced with exact counts."""

import re
import sys

from harness import TESTS, pocl_index, trace, warpwave

LAUNCH = "clEnqueueNDRangeKernel"


def test_clpeak():
    made = trace("clpeak", "--platform", pocl_index(), "--device", 0, "--kernel-latency")
    assert "Kernel launch latency" in made.result.stdout
    assert made.launching_functions() == {LAUNCH: 20_002}
    assert len({kernel["Correlation_Id"] for kernel in made.kernels()}) == 20_002
    assert made.counts("opencl_api")[LAUNCH] == 20_002
    assert made.counts("kernel") == {"global_bandwidth_v1_local_offset": 20_002}

    # After two warm-up launches, each is followed by a clFinish.
    waits = [call for call in made.calls().values() if call["Function"] == "clFinish"]
    for kernel, wait in zip(made.kernels()[1:], waits, strict=True):
        assert kernel["End_Timestamp"] <= wait["End_Timestamp"]

    summary = warpwave("summary", "t_results.wwt").stdout
    assert re.search(r"global_bandwidth_v1_local_offset +20,002 ", summary)


def test_clblast_still_passes_its_own_checks():
    made = trace("clblast_test_xaxpy", "-platform", pocl_index())
    assert set(re.findall(r"(\d+) test\(s\) failed", made.result.stdout)) == {"0"}
    assert made.launching_functions() == {LAUNCH: 144}
    calls = made.counts("opencl_api")
    copies = made.counts("memory_copy")
    assert copies["MEMORY_COPY_HOST_TO_DEVICE"] == calls["clEnqueueWriteBuffer"]
    assert copies["MEMORY_COPY_DEVICE_TO_HOST"] == calls["clEnqueueReadBuffer"]
    assert made.counts("memory_allocation") == {
        "MEMORY_ALLOCATION_ALLOCATE": calls["clCreateBuffer"],
        "MEMORY_ALLOCATION_FREE": calls["clCreateBuffer"],
    }


def test_pyopencl():
    made = trace(sys.executable, TESTS / "programs/axpy.py")
    assert made.counts("kernel") == {"axpy": 25}
    assert made.launching_functions() == {LAUNCH: 25}
    assert made.copies() == [
        ("clEnqueueWriteBuffer", "HOST_TO_DEVICE", 4096),
        ("clEnqueueWriteBuffer", "HOST_TO_DEVICE", 4096),
        ("clEnqueueReadBuffer", "DEVICE_TO_HOST", 4096),
    ]
