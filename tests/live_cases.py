"""Survival and live control, on the runtime of the importing module's `runtime` fixture."""

import json
import os
import random
import re
import signal
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from harness import IS_SANITIZED, Trace
from live import IS_SOAK, Summary, attached, kernels_finished, preloaded, traced, wait_for

DEATHS = {
    "abort": -signal.SIGABRT,
    "segfault": -signal.SIGSEGV,
    "_exit": 7,
    "SIGINT": -signal.SIGINT,
    "SIGTERM": -signal.SIGTERM,
    "SIGKILL": -signal.SIGKILL,
}


def kill(server, how):
    if how.startswith("SIG"):
        os.kill(server.pid, signal.Signals[how])
    else:
        server.send(f"die {how}")
    assert server.wait() == DEATHS[how], server.messages


def is_in_call(server, function):
    server.ctl("snapshot", "-o", "s", "-f", "csv")
    return f"{function} (thread" in Summary("s").text


@pytest.mark.parametrize("how", DEATHS)
def test_a_death_leaves_every_output_marked_and_names_what_was_in_progress(runtime, how):
    with traced(runtime, "-r", "-f", "csv", "json", "rocpd", "pftrace", "otf2") as server:
        server.do("run second 1000", "calls 500", "hang")
        wait_for(lambda: is_in_call(server, runtime.wait))
        kill(server, how)
    summary = Summary()
    assert summary.kernels() == {"first": 1, "second": 1000}
    assert summary.count(runtime.cheap_call) >= 500
    assert summary.balances["kernels"] == (1002, 1001, 0, 1)
    assert summary.balances["API calls"][2:] == (0, 1)
    for text in (summary.text, server.messages):
        assert "the trace is incomplete: the process " in text
        assert re.search(rf"calls in progress at the end: {runtime.wait} \(thread \d+, for", text)
        assert "kernels in progress at the end, oldest first: stuck (1 launch, for" in text

    assert len(Trace().kernels()) == 1001
    assert "incomplete" in Trace().rows("incomplete")[-1]["Reason"]
    (process,) = json.loads(Path("t_results.json").read_text())["rocprofiler-sdk-tool"]
    assert process["metadata"]["completeness"]["is_complete"] is False
    (extdata,) = sqlite3.connect("t_results.db").execute("SELECT extdata FROM rocpd_info_process")
    assert "1 kernel was lost" in json.loads(extdata[0])["incomplete"]
    assert b"\x42\x0aincomplete" in Path("t_results.pftrace").read_bytes()
    assert b"Incomplete: 1 " in Path("t_results.otf2").read_bytes()


@pytest.mark.parametrize("fatal", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_warpwave_during_launches_ends_the_run_as_it_would_the_program(runtime, fatal):
    with traced(runtime, "--kernel-trace") as server:
        server.do("load 2 second")
        wait_for(lambda: server.status()["processes"][0]["recorded"] > 1000)
        server.process.send_signal(fatal)
        assert server.wait() == -fatal
    least = 1000 if runtime.reports_late else kernels_finished()
    assert Summary().count("second") >= least


def test_kills_at_random_moments_lose_nothing_that_was_known_to_have_finished(runtime):
    choice = random.Random(8)
    for _ in range(500 if IS_SOAK else 5):
        with traced(runtime, "-r") as server:
            server.do(f"load {choice.randint(1, 4)} second")
            goal = choice.choice([0, 10, 100, 1000]) * choice.random()
            wait_for(lambda goal=goal: kernels_finished() >= goal)
            kill(server, "SIGKILL")
        summary = Summary()
        submitted, recorded, dropped, _ = summary.balances["kernels"]
        assert (submitted if runtime.reports_late else recorded) >= 1 + kernels_finished()
        assert dropped == summary.balances["API calls"][2] == 0


def test_short_captures_are_whole_and_hold_nothing_of_each_other(runtime):
    captures = 100 if IS_SOAK else 12
    with traced(runtime, "-r", "--start-paused") as server:
        for number in range(1, captures + 1):
            server.do("run third 3")
            assert "recording" in server.ctl("start").stdout
            server.do(f"run second {number}")
            assert "paused" in server.ctl("stop").stdout
            server.do("run fourth 2")
            server.ctl("snapshot")
            summary = Summary(f"t_snapshot_{number}")
            assert summary.is_complete
            assert summary.kernels() == {"second": number}
            assert summary.count(runtime.wait) == 1
        assert server.end() == 0
    assert Summary().kernels() == {"second": sum(range(captures + 1))}


def test_a_stop_waits_for_the_kernels_in_flight(runtime):
    with traced(runtime, "--start-paused") as server:
        server.ctl("start")
        server.do("launch slow", "launch slow", "launch slow")
        server.ctl("stop")
        assert server.in_flight() == 0
        server.ctl("snapshot", "-o", "s")
    assert Summary("s").balances["kernels"] == (3, 3, 0, 0)


def resources_of(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "threads": int(re.search(r"Threads:\s+(\d+)", status)[1]),
        "private_kib": int(re.search(r"RssAnon:\s+(\d+)", status)[1]),
    }


def test_cycles_under_load_lose_and_leak_nothing(runtime):
    cycles = 10_000 if IS_SOAK else 60
    with traced(runtime, "-r", "--start-paused", "--strict") as server:
        server.do("load 2 second")
        for cycle in range(cycles):
            server.ctl("start")
            server.ctl("stop")
            if cycle == cycles // 4:
                early = [resources_of(pid) for pid in (server.pid, server.process.pid)]
        late = [resources_of(pid) for pid in (server.pid, server.process.pid)]
        assert server.end() == 0, server.messages
    print(f"program and warpwave after {cycles // 4} cycles: {early}; after {cycles}: {late}")
    for before, after in zip(early, late, strict=True):
        assert after["descriptors"] <= before["descriptors"] + 1  # the last connection
        assert after["threads"] == before["threads"]
        assert IS_SANITIZED or after["private_kib"] <= before["private_kib"] + 4096
    summary = Summary()
    print(summary.balances)
    assert summary.is_complete
    assert 0 < summary.count("second") < kernels_finished()


@pytest.fixture(params=["paused", "preloaded"])
def waiting_server(request, runtime):
    is_paused = request.param == "paused"
    with traced(runtime, "--start-paused") if is_paused else preloaded(runtime) as server:
        yield server


def test_each_attachment_gives_its_own_capture_and_the_program_lives_on(runtime, waiting_server):
    server = waiting_server
    server.do("range shared 0", "run second 5")
    with attached(server.pid, "-o", "one", "-f", "csv"):
        server.do("run second 7", "range shared 0")
    server.do("run third 100", "calls 100")
    with attached(server.pid, "--kernel-trace", "--marker-trace", "-o", "two"):
        server.do("run fourth 9", "range shared 0", "launch slow")
    with attached(server.pid, "-o", "three"):
        server.do("run second 1")
    server.do("run first 1")
    assert server.end() == 0

    one, two, three = Summary("one"), Summary("two"), Summary("three")
    assert (one.kernels(), one.count("shared"), one.count(runtime.wait)) == ({"second": 7}, 1, 1)
    assert Trace("one").launching_functions().total() == 7
    assert (two.kernels(), two.count("shared")) == ({"fourth": 9, "slow": 1}, 1)
    assert set(two.balances) == {"kernels", "markers"}
    assert three.kernels() == {"second": 1}
    assert one.is_complete and two.is_complete and three.is_complete


def test_a_program_that_dies_while_attached_to_leaves_its_capture(runtime, waiting_server):
    server = waiting_server
    with attached(server.pid, "-o", "one") as attacher:
        server.do("run second 7")
        if runtime.reports_late:
            server.do("range idle 200")
        kill(server, "abort")
        attacher.wait()
    summary = Summary("one")
    assert summary.kernels() == {"second": 7}
    assert "the trace is incomplete" in summary.text


def test_a_slow_kernel_saves_the_flight_recorder(runtime):
    with traced(runtime, "--flight-recorder", "1M", "--flight-trigger", "^slow$:5ms") as server:
        server.do("run second 50")
        assert server.status()["snapshots"] == 0
        server.do("run slow 1")
        wait_for(Path("t_snapshot_1_results.wwt").exists)
        assert server.end() == 0
    summary = Summary("t_snapshot_1")
    assert summary.kernels() == {"first": 1, "second": 50, "slow": 1}
    assert "saved because kernel 'slow' took" in summary.text


def test_overlapping_kernels_keep_their_names_threads_and_queues(runtime):
    with traced(runtime, "-r", "-f", "csv") as server:
        threads = server.do("overlap 4 1 300")
        assert server.end() == 0
    kernels = [row for row in Trace().kernels() if row["Thread_Id"] != server.pid]
    found = Counter((row["Thread_Id"], row["Kernel_Name"], row["Stream_Id"]) for row in kernels)
    assert {(thread, name): count for (thread, name, _), count in found.items()} == {
        (int(thread), name): 300 for _, thread, name, _ in threads
    }
    assert len({stream for *_, stream in found}) == 4


def test_kernels_lie_between_their_launch_and_the_wait_for_them_without_drift(runtime):
    with traced(runtime, "-r", "-f", "csv") as server:
        for _ in range(1800 if IS_SOAK else 30):
            server.do("run second 3", f"range idle {100 if IS_SOAK else 1}")
        assert server.end() == 0
    made = Trace()
    made.launching_functions()
    waits = [call for call in made.calls().values() if call["Function"] == runtime.wait]
    kernels = made.kernels()[1:]
    assert len(kernels) == 3 * len(waits[1:])
    for index, kernel in enumerate(kernels):
        assert kernel["End_Timestamp"] <= waits[1 + index // 3]["End_Timestamp"]
        assert index == 0 or kernels[index - 1]["End_Timestamp"] <= kernel["Start_Timestamp"]
