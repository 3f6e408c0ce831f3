"""The cases of live_cases.py on CUDA, and what only CUDA has."""

import os
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from harness import PROGRAMS, TESTS, Trace, printed_number, warpwave
from live import Runtime, Summary, attached, kernels_finished, preloaded, traced, wait_for
from live_cases import *  # noqa: F403

CUDA = Runtime(
    PROGRAMS / "cuda_server", "cudaStreamSynchronize", "cudaSetDevice", reports_late=True
)


@pytest.fixture
def runtime():
    return CUDA


def assert_100_replays(made):
    assert made.launching_functions() == {"cudaGraphLaunch": 500}
    launches = Counter(kernel["Correlation_Id"] for kernel in made.kernels())
    assert list(launches.values()) == [5] * 100
    nodes = Counter((kernel["graph"], kernel["node"]) for kernel in made.details("kernel"))
    assert list(nodes.values()) == [100] * 5
    assert Summary(made.prefix).count("cudaGraphLaunch") == 100
    assert Summary(made.prefix).balances["kernels"] == (500, 500, 0, 0)


def test_a_graph_that_was_built_in_a_pause_has_all_its_kernels():
    with traced(CUDA, "--start-paused", "-f", "csv", "--strict") as server:
        server.do("range idle 300", "graph", "replay 3")  # the back end rests by then
        server.ctl("start")
        server.do("replay 100")
        assert server.end() == 0
    assert_100_replays(Trace())


def test_a_graph_that_was_built_before_the_attachment_has_all_its_kernels():
    with preloaded(CUDA) as server:
        for prefix in ("one", "two"):
            server.do("range idle 300", "graph", "replay 3")
            with attached(server.pid, "-o", prefix, "-f", "csv"):
                server.do("replay 100")
            assert_100_replays(Trace(prefix))


def test_a_rest_that_begins_during_a_call_leaves_later_launches_apart():
    with traced(CUDA, "--start-paused", "-f", "csv", "--strict") as server:
        server.do("graph")
        server.ctl("start")
        server.ctl("stop")
        server.do(*["run slow 1"] * 12)
        server.ctl("start")
        server.do("replay 100")
        assert server.end() == 0
    assert_100_replays(Trace())


@pytest.mark.parametrize(
    "meanwhile", [["run slow 1"] * 12, ["load 4 second"]], ids=["wait", "load"]
)
def test_a_first_start_during_calls_leaves_later_launches_apart(meanwhile):
    with traced(CUDA, "--start-paused", "-f", "csv", "--strict") as server:
        server.do("run third 1")
        with ThreadPoolExecutor() as pool:
            pool.submit(server.do, *meanwhile)
            server.ctl("start")
        server.do("run third 100")
        assert server.end() == 0
    launches = Counter(kernel["Correlation_Id"] for kernel in Trace().kernels())
    launches.pop(0, None)  # of kernels that were in flight at the start
    assert set(launches.values()) == {1}
    assert Summary().count("third") == 100


def test_starting_from_rest_under_load_loses_nothing():
    with traced(CUDA, "-r", "--start-paused", "--strict") as server:
        server.do("load 4 second")
        for _ in range(12):
            server.do("range idle 220")
            server.ctl("start")
            server.do("run third 10")
            server.ctl("stop")
        assert server.end() == 0, server.messages
    assert Summary().count("third") == 120


@pytest.mark.alone
def test_a_kill_costs_only_the_last_100_ms_of_a_queue_that_never_drains():
    with traced(CUDA, "-r", "-f", "csv") as server:
        server.do(*["launch slow"] * 200, "range idle 1500", "range last 0")
        os.kill(server.pid, signal.SIGKILL)
        server.wait()
    killed_ns = Trace().rows("marker_api_trace")[-1]["End_Timestamp"]
    missing_ms = (killed_ns - Trace().kernels()[-1]["End_Timestamp"]) / 1e6
    print(f"the last recorded kernel ended {missing_ms:.1f} ms before the kill")
    assert missing_ms < 100
    summary = Summary()
    submitted, recorded, _, unfinished = summary.balances["kernels"]
    assert (submitted, recorded + unfinished) == (201, 201)
    assert f"slow ({unfinished} launches" in summary.text


def test_a_kernel_that_hangs_holds_back_no_other_threads_records():
    with traced(CUDA, "--kernel-trace") as server:
        server.do("run second 1", "launch stuck", "load 1 second")
        wait_for(lambda: kernels_finished() > 2000)
        server.do("halt", "range idle 200")
        os.kill(server.pid, signal.SIGKILL)
        server.wait()
    summary = Summary()
    assert summary.balances["kernels"] == (kernels_finished() + 3, kernels_finished() + 2, 0, 1)
    assert "oldest first: stuck (1 launch" in summary.text


def test_what_a_thread_launches_after_a_kernel_that_hangs_is_recorded_or_counted():
    with traced(CUDA, "--kernel-trace") as server:
        server.do(
            "graph", "replay 1", "range idle 200", "launch stuck", "beside 5000", "range idle 200"
        )
        os.kill(server.pid, signal.SIGKILL)
        server.wait()
    submitted, recorded, _, unfinished = Summary().balances["kernels"]
    print(f"{recorded} kernels were recorded, and {unfinished} were not")
    assert submitted == 5007


def test_the_doctor_finds_the_driver_and_cupti_and_says_if_that_is_missing():
    result = warpwave("doctor")
    print(result.stdout)
    assert (result.returncode, "and CUPTI is /" in result.stdout) == (0, True)
    missing = warpwave("doctor", "--only", "runtimes", env={"WARPWAVE_CUPTI": "/no/libcupti.so"})
    assert "but cannot load CUPTI" in missing.stdout
    assert "Remedy: " in missing.stdout


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_a_program_with_its_own_profiler_survives_and_the_clash_is_named():
    result = warpwave("-o", "t", "--", sys.executable, TESTS / "gpu/programs/own_profiler.py")
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    assert Summary().balances["kernels"][1] >= 200
    if printed_number(result.stdout, "own_kernels") == 0:
        assert "MULTIPLE_SUBSCRIBERS" in result.stderr
