"""warpwave ctl, --pid and the flight recorder, beyond what every runtime must pass."""

import json
import os
import re
import shutil
import signal
import socket
import tempfile
from pathlib import Path

import pytest

from harness import (
    BUILD,
    WARPWAVE,
    Trace,
    in_own_group,
    run,
    started,
    warpwave,
    with_sanitizer_first,
)
from live import OPENCL, SDK, Summary, attached, preloaded, serving, traced, wait_for


def test_a_run_that_is_never_started_records_nothing():
    with traced(OPENCL, "--start-paused") as server:
        server.do("run second 100", "calls 100", "marks 5")
        (process,) = server.status()["processes"]
        assert (process["pid"], process["recorded"], process["in_flight"]) == (server.pid, 0, 0)
        assert server.end() == 0
    assert "did nothing to trace while recording was on" in server.messages
    assert list(Path().iterdir()) == []


def test_any_run_can_be_stopped_and_is_found_by_any_of_its_pids_or_by_none():
    with traced(OPENCL) as server:
        assert f"program {server.pid}: paused" in warpwave("ctl", "stop", check=True).stdout
        server.do("run second 5")
        warpwave("ctl", "START", "-p", server.process.pid, check=True)
        server.do("run third 5")
        with traced(OPENCL, "-o", "other") as other:
            assert len(json.loads(warpwave("ctl", "--json").stdout)) == 2
            assert str(other.process.pid) in warpwave("ctl", "stop").stderr
        assert server.end() == 0
    assert Summary().kernels() == {"first": 1, "third": 5}


def test_a_child_that_was_forked_during_a_pause_is_started_too():
    with traced(OPENCL, "--start-paused") as server:
        server.do("fork", "marks 2")
        server.ctl("start")
        wait_for(lambda: server.do("marks 1") == [] and len(server.status()["processes"]) == 2)
        server.ctl("stop")
        recorded = server.status()["processes"][1]["recorded"]
        server.do("marks 50", "die exit")
        assert server.end() == 0
    assert Summary().balances == {"markers": (recorded, recorded, 0, 0)}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("ctl stop", 1, "no warpwave of yours is running"),
        ("ctl starts", 2, "did you mean 'start'"),
        ("ctl start -o t", 2, "only for warpwave ctl snapshot"),
        ("ctl stop --pid 4194304", 1, "no such process"),
        (f"ctl stop --pid {os.getpid()}", 1, "does not run under one"),
        ("--pid 4194304", 1, "cannot attach to process 4194304: there is no such process"),
        (f"--pid {os.getpid()}", 1, "start it under warpwave --start-paused, or with"),
        ("--pid 5 -- true", 2, "cannot be used with a program"),
        ("--pid 5 --pmc A", 2, "--pid cannot be used with counters"),
        ("--pid 5 -P 1:1:1", 2, "--collection-period"),
        ("--pid 4194304 --profile-mpi-ranks 0", 1, "ignoring --profile-mpi-ranks"),
        ("--pid x", 2, "--pid"),
        ("--attach-duration-msec 5 -- true", 2, "needs --pid"),
        ("--flight-recorder 1000 -- true", 2, "from 1M to 1024G"),
        ("--flight-recorder lots -- true", 2, "from 1M to 1024G"),
        ("--flight-trigger a:1ms -- true", 2, "need --flight-recorder"),
        ("--flight-recorder 1M --flight-trigger a:5 -- true", 2, "with a unit"),
        ("--flight-recorder 1M --flight-trigger (:5ms -- true", 2, "not a regular expression"),
        ("recover nowhere", 1, "No such file"),
    ],
    ids=lambda value: re.sub(rf"\b{os.getpid()}\b", "self", str(value))[:30],
)
def test_what_cannot_be_done_says_why(words, status, message):
    result = warpwave(*words.split())
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr


def test_nonsense_and_idle_clients_do_not_disturb_the_run(run_root):
    with traced(OPENCL, "--strict") as server:
        (folder,) = run_root.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        clients = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(5)]
        for client in clients:
            client.connect(str(folder / "control"))
        requests = {
            b"\x01\x63": b"unknown kind",
            b"\x07": b"another version",
            b"\x01\x05": b"out of turn",
            b"\x01\x03\x01\x00": b"cannot be read",
        }
        for client, (request, complaint) in zip(clients, requests.items(), strict=False):
            client.send(request)
            assert complaint in client.recv(1000)
        assert server.status()["is_recording"]
        assert server.end() == 0


def test_the_program_and_its_recording_go_on_while_a_snapshot_is_saved():
    lock = Path("held_results.warpwave-lock")
    with traced(OPENCL, "--strict") as server:
        lock.touch()
        with started("ctl", "snapshot", "-o", "held") as client:
            wait_for(lambda: server.status()["snapshots"] == 1)
            server.do("calls 1000000", "run second 1")  # three times what a stream holds
            assert client.poll() is None
            lock.unlink()
            assert client.wait() == 0
        assert server.end() == 0
    assert Summary("held").kernels() == {"first": 1}


def test_a_snapshot_of_a_hanging_or_stopped_program_says_where_it_is():
    with traced(OPENCL, "--max-stall", "0.1") as server:
        server.do("hang")
        wait_for(lambda: server.ctl("snapshot", "-o", "s") and "clFinish (" in Summary("s").text)
        os.kill(server.pid, signal.SIGSTOP)
        wait_for(lambda: "(stopped)" in Path(f"/proc/{server.pid}/status").read_text())
        assert "did not answer" in server.ctl("stop", check=False).stderr
        server.ctl("snapshot", "-o", "s")
    summary = Summary("s")
    assert summary.is_complete
    assert "1 kernel was still under way" in summary.text
    assert "oldest first: stuck (1 launch" in summary.text


def test_a_folder_with_snapshots_is_summarized_by_its_final_trace():
    with traced(OPENCL) as server:
        server.ctl("snapshot", "-f", "csv")
        server.end()
    assert len(Trace("t_snapshot_1").kernels()) == 1
    assert warpwave("summary", ".").stdout == Summary().text


@pytest.fixture(
    params=[preloaded, lambda runtime: traced(runtime, "--start-paused")],
    ids=["preloaded", "paused"],
)
def server(request):
    with request.param(OPENCL) as made:
        yield made


def test_captures_without_a_name_do_not_replace_each_other(server):
    server.do("load 1 second")
    for _ in range(3):
        warpwave("--pid", server.pid, "--attach-duration-msec", 200, check=True)
    assert len(list(Path().glob(f"*/{server.pid}_*_results.wwt"))) == 3


def test_only_one_attaches_at_a_time_and_ctrl_c_detaches(server):
    with attached(server.pid, "-o", "one") as attacher:
        second = warpwave("--pid", server.pid)
        assert (second.returncode, "another warpwave is attached" in second.stderr) == (1, True)
        server.do("run second 2")
        attacher.send_signal(signal.SIGINT)
        attacher.wait()
    assert Summary("one").kernels() == {"second": 2}


def test_a_capture_ends_with_a_killed_attacher_and_another_can_follow(server):
    with attached(server.pid, "-o", "one") as attacher:
        server.do("run second 2")
        attacher.kill()
        attacher.wait()
    server.do("calls 1000000")
    with attached(server.pid, "-o", "two"):
        server.do("run third 3")
    summary = Summary("two")
    assert (summary.kernels(), summary.is_complete) == ({"third": 3}, True)
    assert summary.count(OPENCL.cheap_call) == 0


def test_a_killed_attachers_capture_is_recovered():
    with preloaded(OPENCL) as server:
        with attached(server.pid, "-o", "one") as attacher:
            server.do("run second 2")
            attacher.kill()
            attacher.wait()
        warpwave("recover", check=True)
        assert server.end() == 0
    assert Summary("one").kernels() == {"second": 2}


def test_a_run_that_is_recording_cannot_be_attached_to():
    with traced(OPENCL) as server:
        result = warpwave("--pid", server.pid)
    assert (result.returncode, "recorded already" in result.stderr) == (1, True)


def test_descendants_are_attached_to_unless_that_is_refused():
    with preloaded(OPENCL, "sh", "-c", '"$0"; true') as server:
        alone = warpwave("--pid", server.process.pid, "--attach-children", "no")
        assert (alone.returncode, "has not used OpenCL" in alone.stderr) == (1, True)
        with attached(server.process.pid, "-o", "t"):
            server.do("run second 2")
    assert Summary().kernels() == {"second": 2}


def test_a_preloaded_program_leaves_nothing_behind(run_root):
    with preloaded(OPENCL) as server:
        with attached(server.pid, "-o", "t"):
            server.do("run second 1")
        assert server.end() == 0
    assert list(run_root.iterdir()) == []
    with preloaded(OPENCL) as server:
        server.process.kill()
        server.wait()
    warpwave("--", "true")
    assert list(run_root.iterdir()) == []


def test_the_flight_recorder_keeps_the_latest_records_in_fixed_memory(run_root):
    flags = ("--flight-recorder", "1MiB", "--flight-trigger", "step:200ms", "--strict")
    with traced(OPENCL, *flags) as server:
        server.do("push whole", "run second 5", "range step 0", "range other 250")
        for _ in range(6):
            server.do("marks 59000", "calls 300000", "marks 1000")
            server.status()
            assert sum(path.stat().st_size for path in run_root.rglob("*.history")) < 1.2 * 2**20
        assert server.status()["snapshots"] == 0
        server.do("run third 5", "range step 250")
        wait_for(Path("t_snapshot_1_results.wwt").exists)
        server.do("run fourth 5", "pop")
        assert server.end() == 0, server.messages

    saved = Summary("t_snapshot_1")
    assert saved.kernels() == {"third": 5}
    assert "saved because range 'step' took" in saved.text
    assert "6 kernels were overwritten by the flight recorder" in saved.text
    submitted, recorded, _, _ = saved.balances["API calls"]
    assert submitted > 1_800_000 > recorded > 50_000
    warpwave("export", "t_results.wwt", "-f", "csv", check=True)
    names = [row["Function"] for row in Trace().rows("marker_api_trace")]
    assert names[-2:] == ["step", "whole"]
    assert names[:-2] == [f"mark {n}" for n in range(360_001 - len(names[:-2]), 360_001)]
    assert Summary().kernels() == {"third": 5, "fourth": 5}


def test_the_flight_recorder_is_saved_on_request_and_on_a_crash():
    with traced(OPENCL, "--flight-recorder", "1M") as server:
        server.do("run second 5")
        server.ctl("snapshot")
        server.do("run third 5")
        server.send("die segfault")
        assert server.wait() == -signal.SIGSEGV
    assert Summary("t_snapshot_1").kernels() == {"first": 1, "second": 5}
    assert Summary().kernels() == {"first": 1, "second": 5, "third": 5}


def test_a_childs_crash_saves_the_flight_recorder_while_the_job_goes_on():
    script = f"{OPENCL.server}; read line"
    command = (WARPWAVE, "--flight-recorder", "1M", "-o", "t", "--", "sh", "-c", script)
    with serving(command, {}) as server:
        server.send("die abort")
        wait_for(Path("t_snapshot_1_results.wwt").exists)
    assert f"saved because process {server.pid} ended abruptly" in Summary("t_snapshot_1").text


def test_an_attachment_can_take_something_from_the_default():
    with traced(OPENCL, "--start-paused") as server:
        with attached(server.pid, "--opencl-trace=no", "--marker-trace=no", "-o", "one"):
            server.do("run second 7", "range step 0")
        assert server.end() == 0
    assert set(Summary("one").balances) == {"kernels"}


@pytest.mark.parametrize(
    ("flags", "cure", "remark"),
    [
        ("-u sec", "-S", "ignoring --summary-units: no table"),
        ("--group-by-queue", "-f pftrace", "ignoring --group-by-queue"),
        ("--collection-period-unit msec", "-P 0:1:1", "ignoring --collection-period-unit"),
        ("--spm A --spm-sample-interval-unit usec", "--spm-sample-interval 9", "ignoring --spm-s"),
        ("--backtrace --kernel-trace=no", "--pmc A", "ignoring --backtrace"),
        ("--flight-recorder 1M --flight-trigger a:1ms --kernel-trace", "-r", "sees no ranges"),
        ("--flight-recorder 1M --flight-trigger a:1ms --marker-trace", "-r", "sees no kernels"),
    ],
)
def test_a_flag_that_can_do_nothing_gets_a_line(flags, cure, remark):
    assert remark in warpwave(*flags.split(), "--echo", "--", "true", check=True).stderr
    cured = warpwave(*flags.split(), *cure.split(), "--echo", "--", "true", check=True)
    assert cured.stderr == ""


def test_triggers_save_no_more_often_than_allowed():
    flags = ("--flight-recorder", "1M", "--flight-trigger", ":1ms", "--flight-saves", 1)
    with traced(OPENCL, "--marker-trace", *flags) as server:
        server.do("range any 2")
        wait_for(lambda: server.status()["snapshots"] == 1)
        server.do("range any 2")
        assert server.end() == 0
    assert "--flight-saves allows no more than 1" in server.messages
    assert len(list(Path().glob("*snapshot*"))) == 1


@pytest.fixture
def public_folder():
    """With a copy of the build that any user can run."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as two other users")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o1777)
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, folder / part, symlinks=True)
        shutil.copy(OPENCL.server, folder)
        os.chdir(folder)
        yield folder


def as_user(uid, *command):
    home = (f"HOME={Path.cwd()}/home{uid}", f"WARPWAVE_RUN_ROOT={Path.cwd()}")
    libraries = f"LD_LIBRARY_PATH={Path.cwd()}/lib"
    identity = (f"--reuid={uid}", f"--regid={uid}", "--clear-groups")
    return ("setpriv", *identity, "env", "-u", "XDG_CACHE_HOME", *home, libraries, *command)


def test_an_ordinary_user_can_do_it_all_and_another_cannot_reach_the_run(public_folder):
    owner, stranger = 61001, 61002
    launch = as_user(owner, "bin/warpwave", "--start-paused", "-o", "t", "--", "./opencl_server")
    with serving(launch, {}) as server:
        refused = run(*as_user(stranger, "bin/warpwave", "ctl", "start", "--pid", server.pid))
        assert "belongs to another user" in refused.stderr
        assert "no warpwave of yours" in run(*as_user(stranger, "bin/warpwave", "ctl")).stderr
        (path,) = public_folder.glob("warpwave-*/control")
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as root:
            root.connect(str(path))  # root can enter any folder, and is hung up on
            assert root.recv(100) == b""

        run(*as_user(owner, "bin/warpwave", "ctl", "start"), check=True)
        server.do("run second 3")
        run(*as_user(owner, "bin/warpwave", "ctl", "snapshot"), check=True)
        os.killpg(server.process.pid, signal.SIGKILL)
        server.wait()
    run(*as_user(owner, "bin/warpwave", "recover"), check=True)
    assert Summary("t_snapshot_1").kernels() == Summary().kernels() == {"second": 3}

    preload = "LD_PRELOAD=" + with_sanitizer_first(f"lib/{SDK.name}")
    with serving(as_user(owner, preload, "./opencl_server"), {}) as server:
        with in_own_group(as_user(owner, "bin/warpwave", "-p", server.pid, "-o", "a")) as attacher:
            assert "attached" in attacher.stderr.readline()
            server.do("run third 4")
            attacher.communicate("\n")
        assert run(*as_user(owner, "bin/warpwave", "doctor")).returncode == 0
    assert Summary("a").kernels() == {"third": 4}
