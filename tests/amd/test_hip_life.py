"""A HIP program cannot tell that it is traced, and its records survive however it ends."""

import signal
from pathlib import Path

import pytest

from amd_records import grids, hip_functions, own_kernels
from harness import PROGRAMS, Trace, memory_growth_mb, run, trace

OTHER_TOOL = PROGRAMS / "libother_amd_tool.so"


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine has an AMD GPU")
def test_calls_that_fail_for_want_of_a_device_are_traced(amd):
    command = (amd.program("hip_life"), "no_device")
    bare = run(*command, check=True).stdout
    assert "0" not in bare.split()
    made = trace(*command, flags=["--sys-trace"])
    assert made.result.stdout == bare
    assert hip_functions(made) == [
        *["hipGetDeviceCount", "hipSetDevice", "hipMalloc", "hipLaunchKernel"],
        "hipDeviceSynchronize",
    ]
    assert made.kernels() == []


def test_errors_reach_the_program_unchanged(amd):
    bare = amd.run("hip_life", "errors").stdout
    assert bare.split()[:4] == ["101", "101", "101", "0"]
    made = amd.trace("hip_life", "errors", flags=["--sys-trace"])
    assert made.result.stdout == bare
    assert made.counts("hip_api")["hipLaunchKernel"] == 2
    assert made.counts("kernel") == {"add": 1}


def test_kernels_in_flight_at_exit_are_waited_for(amd):
    made = amd.trace("hip_life", "exit_in_flight")
    assert made.counts("kernel") == {"slow": 1, "add": 20}
    assert {kernel["timing"] for kernel in made.details("kernel")} == {"measured"}


def test_kernels_that_never_end_are_counted_as_lost(amd):
    if amd.version >= (6, 0):
        pytest.skip("this HIP itself waits for them at exit")
    flags = ["--runtime-trace", "--max-stall", "1"]
    made = amd.trace("hip_life", "exit_while_held", flags=flags, lossless=False)
    assert made.counts("kernel") == {"add": 5}
    assert "3 kernels were lost" in made.result.stderr


@pytest.mark.parametrize(("fatal", "held"), [(signal.SIGKILL, 0), (signal.SIGKILL, 3), (0, 0)])
def test_a_sudden_end_keeps_the_calls_and_the_kernels_that_were_waited_for(amd, fatal, held):
    made = amd.trace("hip_life", "killed", int(fatal), held, status=-fatal, lossless=False)
    assert made.counts("kernel") == {"add": 5}
    assert made.counts("hip_api")["hipLaunchKernel"] == 5 + held
    assert ("3 kernels were lost" in made.result.stderr) == (held == 3)


def test_a_blocked_callback_does_not_hold_up_another_stream(amd):
    made = amd.trace("hip_life", "blocked_callback")
    assert made.copies() == [
        ("hipMemcpyAsync", "HOST_TO_DEVICE", 4 << 20),
        ("hipMemcpyAsync", "DEVICE_TO_HOST", 4 << 20),
    ]
    assert [row["Kernel_Name"] for row in own_kernels(made)] == ["slow", "add"]


def child_trace():
    (path,) = Path().glob("t_*_results.wwt")
    return Trace(path.name.removesuffix("_results.wwt"))


def test_a_child_forked_before_hip_starts_has_its_own_trace(amd):
    parent = amd.trace("hip_life", "fork_then_work")
    assert parent.launching_functions() == {"hipLaunchKernel": 5}
    assert child_trace().launching_functions() == {"hipLaunchKernel": 3}


def test_a_forked_child_does_not_record_its_parents_kernels(amd):
    assert amd.trace("hip_life", "fork_in_flight").counts("kernel") == {"slow": 2, "add": 5}
    assert child_trace().counts("domain") == {"HIP_API": 1}


def test_a_pause_goes_by_when_a_kernel_was_launched(amd):
    made = amd.trace("hip_life", "paused")
    assert grids(made) == [("slow", 1), ("slow", 3)]
    assert made.launching_functions() == {"hipLaunchKernel": 2}
    assert made.counts("hip_api")["hipLaunchKernel"] == 2


def test_the_users_own_tools_keep_working(amd):
    env = {"HSA_TOOLS_LIB": OTHER_TOOL, "LD_PRELOAD": OTHER_TOOL}
    bare = amd.run("hip_work", "tour", env=env).stdout
    assert "other tool: hsa_executable_freeze" in bare
    assert bare.count("other tool: hipGraphLaunch") == 2
    made = amd.trace("hip_work", "tour", env=env, flags=["--sys-trace"])
    assert made.result.stdout == bare
    assert made.counts("hip_api")["hipGraphLaunch"] == 2
    assert made.counts("kernel")["add"] == 6


def test_memory_stays_bounded_over_many_launches(amd):
    command = (amd.program("hip_life"), "launches", 100_000)
    growth_mb, messages = memory_growth_mb(*command, env=amd.env())
    assert "none lost" in messages
    assert growth_mb <= 64
