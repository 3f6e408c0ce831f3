"""What is left when the program, warpwave, the disk or the driver lets the run down."""

import os
import random
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    BUILD,
    LIBRARIES,
    OPENCL_WORK,
    PROGRAMS,
    TESTS,
    WARPWAVE,
    Trace,
    run,
    trace,
    warpwave,
    with_sanitizer_first,
)
from live import IS_SOAK, OPENCL, Summary, as_number, kernels_finished, serving, traced


def leftovers(run_root):
    return [*run_root.iterdir(), *Path().rglob("*.part")]


def test_a_handler_that_raises_the_signal_again_runs_once():
    with traced(OPENCL) as server:
        server.do("on_interrupt raise", "run second 5")
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.wait() == -signal.SIGINT
    assert server.output == "handled\n"
    assert Summary().kernels() == {"first": 1, "second": 5}


def test_the_kernels_of_an_orderly_shutdown_are_recorded():
    with traced(OPENCL, "--strict") as server:
        server.do("on_interrupt finish")
        server.process.send_signal(signal.SIGINT)
        assert server.process.stdout.readline() == "handled\n"
        assert server.end() == 0
    assert "handled" not in server.output
    assert Summary().kernels() == {"first": 1, "second": 3}


def test_a_program_that_ignores_sigterm_is_traced_until_sigkill():
    with traced(OPENCL) as server:
        server.do("ignore_sigterm", "run second 1000")
        os.killpg(server.process.pid, signal.SIGTERM)
        server.do("run third 10")
        os.kill(server.pid, signal.SIGKILL)
        assert server.wait() == -signal.SIGKILL
    assert Summary().kernels() == {"first": 1, "second": 1000, "third": 10}


@pytest.mark.parametrize(("last_command", "status"), [("run second 1", 0), ("launch stuck", 1)])
def test_strict_fails_on_a_loss_in_the_run_and_in_its_trace(last_command, status):
    with traced(OPENCL, "--strict", "--max-stall", "0.05") as server:
        server.do(last_command)
        assert server.end() == status
    assert ("failing for --strict" in server.messages) == (status == 1)
    assert Summary().balances["kernels"] == (2, 2 - status, 0, status)
    assert warpwave("summary", "--strict", "t_results.wwt").returncode == status
    assert warpwave("export", "--strict", "t_results.wwt", "-f", "csv").returncode == status
    assert Path("t_incomplete.csv").exists() == (status == 1)


def test_strict_fails_on_an_abrupt_end_but_keeps_the_programs_own_failure():
    for how, status in (("exit", 1), ("_exit", 7)):
        with traced(OPENCL, "--strict") as server:
            server.send(f"die {how}")
            assert server.wait() == status


def test_a_stored_trace_with_accounts_still_says_all_that():
    summary = Summary(TESTS / "data/format_1_killed", suffix=".wwt")
    assert summary.balances["kernels"] == (7, 6, 0, 1)
    assert "calls in progress at the end: clFinish (thread" in summary.text
    assert "oldest first: stuck (1 launch" in summary.text
    assert "ended without its exit handlers" in summary.text


def test_a_forked_child_may_end_with_underscore_exit():
    with traced(OPENCL, "--strict") as server:
        server.do("fork", "marks 3", "die exit")
        assert server.end() == 0, server.messages
    assert len(list(Path().glob("t*_results.wwt"))) == 2


@pytest.mark.parametrize("flags", [(), ("--flight-recorder", "64M")], ids=["whole", "flight"])
def test_recovery_has_all_that_was_finished_when_the_whole_job_was_killed(run_root, flags):
    choice = random.Random(2)
    for _ in range(50 if IS_SOAK else 3):
        with traced(OPENCL, "-r", "-d", "out", "-f", "csv", *flags) as server:
            calls = choice.choice([1, 40_000, 100_000])
            server.do("load 2 second", "range named 0", f"calls {calls}")
            os.killpg(server.process.pid, signal.SIGKILL)
            server.wait()
        recovered = warpwave("recover", cwd="/", check=True)
        summary = Summary("out/t")
        assert "recovered after its warpwave was killed" in recovered.stderr
        assert summary.count("second") >= kernels_finished()
        assert summary.count("named") == 1
        assert Trace("out/t").launching_functions().total() == summary.balances["kernels"][1]
        assert (
            sum(row["Function"] == OPENCL.cheap_call for row in Trace("out/t").calls().values())
            > calls
        )
        assert {dropped for _, _, dropped, _ in summary.balances.values()} == {0}
        assert leftovers(run_root) == []
        shutil.rmtree("out")


def test_a_program_outlives_its_warpwave_and_what_did_not_fit_is_counted(run_root):
    with traced(OPENCL, "-r", "--max-stall", "86400") as server:
        server.do("run second 10")
        server.process.kill()
        server.process.wait()
        assert "warpwave recover" in server.ctl("start", check=False).stderr
        server.do("calls 1000000")
        server.end()
    warpwave("recover", check=True)
    summary = Summary()
    submitted, recorded, dropped, unfinished = summary.balances["API calls"]
    assert (submitted // 1000, unfinished) == (1000, 0)
    assert recorded > 300_000
    assert f"{dropped:,} API calls were lost: the stream was full, and its warpwave" in summary.text
    assert "exit handlers" not in summary.text
    assert leftovers(run_root) == []


def test_a_stream_that_was_never_read_is_recovered_while_its_program_runs():
    script = f"kill -STOP $PPID; exec {OPENCL.server}"
    with serving((WARPWAVE, "-o", "t", "--", "sh", "-c", script), {}) as server:
        server.do("run second 10")
        server.process.kill()
        server.process.wait()
        assert "still running" in warpwave("recover", check=True).stderr
        server.do("run third 10")
    assert Summary().kernels() == {"first": 1, "second": 10}


def killed_run(*flags):
    with traced(OPENCL, *flags) as server:
        server.do("run second 10")
        server.ctl("stop")
        server.ctl("start")  # by which all is in the file
        os.killpg(server.process.pid, signal.SIGKILL)
        server.wait()
    (part,) = Path().glob("*.wwt.part")
    return part


def test_recovery_takes_only_the_named_run_and_replaces_no_later_trace(run_root):
    part = killed_run()
    Path("elsewhere").mkdir()
    assert "no killed warpwave" in warpwave("recover", "elsewhere").stderr
    trace(OPENCL_WORK, "kernels")
    later = Path("t_results.wwt").read_bytes()
    warpwave("recover", part, check=True)
    assert Path("t_results.wwt").read_bytes() == later
    (other,) = Path().glob("t_*_results.wwt")
    assert Summary(other.name.removesuffix("_results.wwt")).count("second") == 10
    assert warpwave("recover").returncode == 1


@pytest.mark.parametrize("named", ["out", "out/", "out/deep"])
def test_a_run_is_recovered_by_a_folder_that_it_had_yet_to_make(named):
    killed_run("-d", "out/deep")
    assert "No such file" in warpwave("recover", "ou").stderr
    warpwave("recover", named, check=True)
    assert Summary("out/deep/t").count("second") == 10


def test_a_damaged_run_does_not_stop_the_recovery_of_another(run_root):
    killed_run().rename("damaged")
    (job,) = run_root.glob("*/job")
    job.write_bytes(b"\xff")
    warpwave("recover", killed_run(), check=True)
    assert Summary().count("second") == 10


def test_a_part_file_is_recovered_without_its_run_folder(run_root):
    part = killed_run()
    shutil.rmtree(*run_root.iterdir())
    assert "cut off" in warpwave("recover", part, "-f", "csv", check=True).stderr
    assert len(Trace().kernels()) == 11
    assert leftovers(run_root) == []


def test_a_living_run_is_not_recovered():
    with traced(OPENCL) as server:
        server.status()
        result = warpwave("recover", *Path().glob("*.wwt.part"))
        assert (result.returncode, server.end()) == (1, 0)
    assert "still running" in result.stderr


def test_leftovers_are_kept_for_a_day_and_then_removed_by_any_run(run_root):
    killed_run()
    (folder,) = run_root.iterdir()
    warpwave("--", "true")
    assert "run warpwave recover" in warpwave("doctor", "--only", "storage").stdout
    os.utime(folder, (0, 0))
    warpwave("--", "true")
    assert list(run_root.iterdir()) == []


def on_small_disk(folder, size, *command):
    """In a mount namespace of its own. What is on that disk at the end is copied to "kept"."""
    if run("unshare", "-Urm", "mount", "-t", "tmpfs", "none", "/tmp").returncode != 0:
        pytest.skip("this machine allows no user namespaces")
    script = (
        f'mount -t tmpfs -o size={size} none {folder}; "$@"; status=$?; '
        f"cp -r {folder} kept; exit $status"
    )
    return run("unshare", "-Urm", "sh", "-c", script, "sh", *command, input="calls 1000000\n")


def test_a_full_disk_is_reported_and_counted_in_the_trace_itself():
    Path("disk").mkdir()
    result = on_small_disk("disk", "128k", WARPWAVE, "-o", "disk/t", "--", OPENCL.server)
    assert (result.returncode, result.stdout.split()[-1]) == (1, "done")
    assert "No space left on device" in result.stderr
    (lost,) = re.findall(r"([\d,]+) API calls were lost: the trace could not be", result.stderr)
    text = warpwave("summary", "kept/t_results.wwt", check=True).stdout
    if "cut off" not in text:  # the last block may have ended with the disk
        submitted, _, dropped, _ = Summary("kept/t").balances["API calls"]
        assert (submitted // 1000, dropped) == (1000, as_number(lost))


@pytest.mark.parametrize(
    ("size", "status", "message"),
    [("2m", 0, "none lost"), ("256k", 1, "is not traced: cannot make room")],
)
def test_small_shared_memory_is_made_do_with_or_reported(run_root, size, status, message):
    result = on_small_disk(run_root, size, WARPWAVE, "-o", "t", "--", OPENCL.server)
    assert (result.returncode, result.stdout.split()[-1]) == (status, "done")
    assert message in result.stderr
    assert list(Path("kept").iterdir()) == []


def test_a_history_that_outgrows_shared_memory_is_kept_as_far_as_it_went(run_root):
    flags = ("-o", "t", "--flight-recorder", "8M")
    result = on_small_disk(run_root, "1100k", WARPWAVE, *flags, "--", OPENCL.server)
    assert (result.returncode, result.stdout.split()[-1]) == (1, "done")
    submitted, recorded, dropped, _ = Summary().balances["API calls"]
    assert submitted // 1000 == 1000
    assert min(recorded, dropped) > 0


def test_a_wait_for_warpwave_is_reported_and_is_in_no_call():
    with traced(OPENCL, "--opencl-trace", "--max-stall", "1", "--stats", "-f", "csv") as server:
        server.process.send_signal(signal.SIGSTOP)
        server.do("calls 400000")
        server.process.send_signal(signal.SIGCONT)
        server.end()
    assert int(re.search(r"threads waited (\d+) ms", server.messages)[1]) >= 1000
    (calls,) = (row for row in Trace().rows("opencl_api_stats") if row["Name"] == OPENCL.cheap_call)
    assert calls["MaxNs"] < 1e9


def test_a_program_whose_main_thread_ends_first_still_ends():
    assert trace(PROGRAMS / "marker_work", "main_thread_ends").counts("marker_api") == {"only": 1}


def test_eight_threads_on_two_devices_lose_no_dispatch():
    each = 50_000 if IS_SOAK else 5000
    two_devices = {"POCL_DEVICES": "pthread pthread"}
    with traced(OPENCL, "--kernel-trace", "--strict", "-f", "csv", env=two_devices) as server:
        threads = server.do(f"overlap 8 2 {each}")
        assert server.end() == 0
    kernels = Trace().kernels()[1:]
    assert len({row["Dispatch_Id"] for row in kernels}) == 8 * each
    assert Counter((row["Thread_Id"], row["Agent_Id"]) for row in kernels) == {
        (int(thread), f"Agent {int(device) + 1}"): each for _, thread, _, device in threads
    }


def test_zero_and_reversed_times_are_flagged_and_add_no_time():
    layers = f"{PROGRAMS}/liblying_layer.so:{LIBRARIES}/libwarpwave-opencl.so"
    made = trace("env", f"OPENCL_LAYERS={layers}", OPENCL.server, input="run second 8\n")
    assert [kernel["timing"] for kernel in made.details("kernel")] == [
        "measured",
        "missing",
        "missing",
    ] * 3
    (row,) = (row for row in made.rows("kernel_stats") if row["Name"] == "second")
    measured = [k["End_Timestamp"] - k["Start_Timestamp"] for k in made.kernels()[3::3]]
    assert (row["Calls"], row["TotalDurationNs"], row["MinNs"]) == (8, sum(measured), min(measured))
    assert "6 kernels or copies got no times from the device" in Summary().text


def test_without_a_driver_the_program_runs_and_one_line_says_why():
    Path("no_vendors").mkdir()
    nothing = {"OCL_ICD_VENDORS": "no_vendors"}
    result = warpwave("--", "clinfo", env=nothing)
    assert (result.returncode, result.stdout) == (0, run("clinfo", env=nothing).stdout)
    (line,) = result.stderr.splitlines()
    assert "used no OpenCL, CUDA or AMD device" in line


def test_a_warpwave_inside_another_says_who_gets_the_records():
    result = warpwave("-o", "outer", "--", WARPWAVE, "-o", "t", "--", OPENCL.server, check=True)
    assert "runs under another warpwave" in result.stderr
    assert Summary().kernels() == {"first": 1}


def test_a_tool_with_its_own_copy_of_the_sdk_and_the_recorder_both_get_everything():
    shutil.copytree(BUILD / "lib", "lib", symlinks=True)
    preloads = f"{Path.cwd()}/lib/librocprofiler-sdk.so.1:{BUILD}/examples/libkernel_census.so"
    made = trace(
        "env", f"LD_PRELOAD={with_sanitizer_first(preloads)}", OPENCL.server, input="run second 8\n"
    )
    assert made.counts("kernel") == {"first": 1, "second": 8}
    assert re.search(r"\b8\b.*second|second.*\b8\b", made.result.stdout + made.result.stderr)
