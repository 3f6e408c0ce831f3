"""The program cannot tell that it is traced, and its records survive however it lives and ends."""

import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import OPENCL_LIFE, Trace, memory_growth_mb, pocl_only, run, trace, warpwave


def test_the_program_observes_nothing():
    bare = run(OPENCL_LIFE, "observe", check=True).stdout
    assert "profiling status -7" in bare
    made = trace(OPENCL_LIFE, "observe", flags=["--kernel-trace"])
    assert made.result.stdout == bare
    assert {kernel["timing"] for kernel in made.details("kernel")} == {"measured"}
    assert warpwave("--runtime-trace", "--", OPENCL_LIFE, "observe").stdout == bare


def test_memory_stays_bounded_over_many_calls():
    growth_mb, messages = memory_growth_mb(OPENCL_LIFE, "calls", 10_000_000)
    assert "none lost" in messages
    assert growth_mb <= 64


def test_memory_stays_bounded_in_a_program_that_never_calls_a_wait():
    growth_mb, messages = memory_growth_mb(OPENCL_LIFE, "launches", 200_000)
    assert "none lost" in messages
    assert growth_mb <= 64


def test_more_threads_than_chunks():
    calls = trace(OPENCL_LIFE, "crowd", 400, 100).rows("opencl_api_trace")
    threads = Counter(
        call["Thread_Id"] for call in calls if call["Thread_Id"] != call["Process_Id"]
    )
    assert list(threads.values()) == [100] * 400


@pocl_only("NVIDIA's driver refuses calls in a forked child")
def test_a_forked_child_has_a_trace_of_its_own():
    parent = trace(OPENCL_LIFE, "forks")
    (child_file,) = Path().glob("t_*_results.wwt")
    child = Trace(child_file.name.removesuffix("_results.wwt"))
    assert child.counts("opencl_api") == {"clGetPlatformInfo": 20}
    assert {(c["Process_Id"], c["Thread_Id"]) for c in child.calls().values()} == {
        (int(child.prefix[2:]),) * 2
    }
    functions = [call["Function"] for call in parent.rows("opencl_api_trace")]
    assert functions[-11:] == ["clBuildProgram"] + ["clGetPlatformInfo"] * 10


def test_kernels_in_flight_at_exit_are_waited_for_even_while_they_compile(tmp_path):
    made = trace(OPENCL_LIFE, "exit_in_flight", env={"POCL_CACHE_DIR": tmp_path / "cold"})
    assert [kernel["timing"] for kernel in made.details("kernel")] == ["measured"] * 20


def test_kernels_that_can_never_start_are_counted_as_lost():
    made = trace(OPENCL_LIFE, "exit_behind_user_event", lossless=False)
    assert made.counts("kernel") == {"increment": 5}
    assert "3 kernels were lost: the process ended before" in made.result.stderr


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM])
def test_a_killed_program_keeps_its_calls_and_the_kernels_it_waited_for(fatal):
    made = trace(OPENCL_LIFE, "killed", int(fatal), status=-fatal, lossless=False)
    assert made.counts("kernel") == {"increment": 5}
    assert made.counts("opencl_api")["clEnqueueNDRangeKernel"] == 8
    summary = warpwave("summary", "t_results.wwt").stdout
    assert f"killed by signal {int(fatal)}" in summary
    assert "3 kernels were lost" in summary


def test_a_callback_before_completion_may_call_opencl():
    assert trace(OPENCL_LIFE, "early_callback").counts("kernel") == {"spin": 1, "increment": 1}


@pocl_only("NVIDIA's driver may put off the context's destructor")
def test_a_context_released_with_work_in_flight_is_still_destroyed():
    assert trace(OPENCL_LIFE, "release_in_flight").counts("kernel") == {"spin": 20}


@pocl_only("NVIDIA's driver finishes a read into pageable memory before it returns")
def test_exit_does_not_wait_for_a_read_into_memory_that_may_be_gone():
    assert (
        "1 copy was lost"
        in trace(OPENCL_LIFE, "exit_with_pending_read", lossless=False).result.stderr
    )


@pocl_only("NVIDIA's driver does not work in a forked child")
def test_a_forked_childs_kernels_are_waited_for_at_its_exit():
    assert trace(OPENCL_LIFE, "fork_then_work").counts("kernel") == {"spin": 20}


def test_a_forked_child_does_not_record_its_parents_kernels():
    assert trace(OPENCL_LIFE, "fork_with_work_unseen").counts("kernel") == {"increment": 10}
    assert [path.name for path in Path().glob("*kernel_trace.csv")] == ["t_kernel_trace.csv"]
