"""When the collector or the disk lets the program down, it runs on and every loss is counted."""

import os
import re
import resource
import signal
from pathlib import Path

from harness import OPENCL_LIFE, Trace, started, warpwave

CALLS = 1_000_000  # three times what a stream holds
STORM = ("--opencl-trace", "--stats", "-f", "csv", "-o", "t", "--", OPENCL_LIFE, "calls", CALLS)


def go_on(process):
    process.stdin.write("\n")
    process.stdin.flush()


def numbers_before(words, text):
    return [int(digits.replace(",", "")) for digits in re.findall(rf"([\d,]+) {words}", text)]


def records_of_a_whole_run():
    (count,) = numbers_before("records, none lost", warpwave(*STORM).stderr)
    assert Trace().counts("opencl_api")["clGetPlatformInfo"] > CALLS
    return count


def test_a_stalled_collector_costs_a_bounded_wait_and_counted_records():
    whole = records_of_a_whole_run()
    with started("--max-stall", "0.1", *STORM) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGSTOP)
        go_on(process)
        assert process.stdout.readline().startswith("peak_kib")
        process.send_signal(signal.SIGCONT)
        messages = process.stderr.read()
    (lost,) = numbers_before("API calls were lost: warpwave kept the program waiting", messages)
    assert Trace().counts("domain")["OPENCL_API"] + lost == whole
    assert numbers_before("API calls were", warpwave("summary", "t_results.wwt").stdout) == [lost]


def test_the_program_runs_on_if_warpwave_is_killed():
    with started("--max-stall", "86400", "--", OPENCL_LIFE, "calls", CALLS) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        go_on(process)
        assert process.stdout.read().startswith("peak_kib")


def test_a_trace_that_cannot_be_written_is_an_error_with_counted_records():
    whole = records_of_a_whole_run()
    with started("--opencl-trace", "-o", "t", *STORM[STORM.index("--") :]) as process:
        assert process.stdout.readline() == "ready\n"
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        go_on(process)
        messages = process.stderr.read()
    assert process.returncode == 1
    assert "File too large" in messages
    (kept,) = numbers_before(r"records\)", messages)
    (lost,) = numbers_before("API calls were lost: the trace could not be written", messages)
    assert kept + lost == whole
    summary = warpwave("summary", "t_results.wwt", check=True).stdout
    assert numbers_before("records", summary) == [kept]
    # The last block may have left no room to say so.
    assert f"{lost:,} API calls were lost" in summary or "cut off" in summary


def limited_to(kib, *command):
    return ("bash", "-c", f'ulimit -f {kib}; exec "$@"', "bash", *command)


def test_a_small_stream_loses_nothing():
    result = warpwave("-r", "--", *limited_to(1024, OPENCL_LIFE, "calls", CALLS), check=True)
    assert numbers_before("records, none lost", result.stderr)[0] > CALLS


def test_no_room_for_a_stream_is_an_error_and_the_program_runs():
    result = warpwave("--", *limited_to(100, "clinfo", "--list"))
    assert "Portable" in result.stdout
    (line,) = result.stderr.splitlines()
    assert "is not traced: cannot make room" in line
    assert result.returncode == 1


def test_the_run_folder_is_private_and_removed():
    script = 'echo "$WARPWAVE_RUN_FOLDER"; stat -c %a "$WARPWAVE_RUN_FOLDER"; clinfo --list'
    folder, mode, *_ = warpwave("--", "sh", "-c", script).stdout.splitlines()
    assert mode == "700"
    assert not Path(folder).exists()


def test_a_process_that_outlives_the_program_is_reported_and_runs_on():
    os.mkfifo("ready")
    script = (
        f"exec 3<&0; {OPENCL_LIFE} calls {CALLS} <&3 2>&- | tee -p ready 2>&- & read line <ready"
    )
    with started("-r", "--", "sh", "-c", script) as process:
        assert process.wait() == 0
        go_on(process)
        assert "peak_kib" in process.stdout.read()
        assert "outlived the program" in process.stderr.read()
