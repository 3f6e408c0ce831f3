"""The summary's arithmetic and layout, on traces whose every time is known."""

import fcntl
import json
import os
import pty
import random
import re
import struct
import subprocess
import termios
from contextlib import suppress

import pytest

from harness import WARPWAVE, run, summary_of, warpwave
from wwt import CUDA, GPU, HOST, HSA, Wwt

US, MS = 1000, 1_000_000
WIDE = {"grid_x": 64 * 1000}


def launch(made, name, at, start, end, **fields):
    """Ids grow with time, as a thread's do."""
    call = made.call("clEnqueueNDRangeKernel", at, at + US, correlation=at, **fields)
    return made.kernel(name, start, end, correlation=call["correlation"], **WIDE, **fields)


def kinds(made):
    return [each["kind"] for each in summary_of(made.save("t.wwt"))["findings"]]


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_overlapping_work_is_busy_once_and_a_pause_is_not_idle():
    made = Wwt()
    made.kernel("a", 10 * MS, 20 * MS, **WIDE)
    made.kernel("b", 15 * MS, 30 * MS, stream=2, **WIDE)
    made.copy(1 << 20, 33 * MS, 35 * MS)
    made.define("pause", 36 * MS, 90 * MS)
    made.kernel("a", 100 * MS, 101 * MS, **WIDE)
    made.kernel("a", 50 * MS, 50 * MS, timing=2)
    (device,) = summary_of(made.save("t.wwt"))["devices"]
    assert (device["busy_ns"], device["idle_ns"]) == (23 * MS, 3 * MS)
    assert "  busy 23.0 ms (88%), idle 3.00 ms\n" in warpwave("summary", "t.wwt").stdout


def overhead_ns(made):
    overhead = summary_of(made.save("t.wwt"))["overhead"]
    return overhead["least_ns"], overhead["most_ns"]


def test_the_overhead_follows_the_records_and_their_runtime():
    opencl, cuda = Wwt(), Wwt()
    for index in range(1, 1001):
        launch(opencl, "k", index * 100 * US, index * 100 * US + US, index * 100 * US + 2 * US)
        cuda.call("cudaLaunchKernel", index * MS, index * MS + US, api=CUDA)
        cuda.kernel("k", index * MS, index * MS + US)
    assert overhead_ns(opencl) == (620 * US, 2100 * US)
    line = "Estimated overhead: 620 us to 2.10 ms of host time (0.6% to 2.1% of the run).\n"
    assert line in warpwave("summary", "t.wwt").stdout
    assert overhead_ns(cuda) == (1500 * US, 6000 * US)
    cuda.kernel("node", MS, 2 * MS, graph=1)
    assert overhead_ns(cuda) == (1500 * US + 300, 6000 * US + 900)


def test_no_overhead_is_made_up_for_counting_or_for_amd():
    counted, amd = Wwt(), Wwt()
    counted.counters(counted.kernel("k", MS, 2 * MS), waves=[1])
    amd.call("hsa_init", MS, 2 * MS, api=HSA)
    for made, reason in ((counted, "kernels were held up"), (amd, "tracing has not been timed")):
        assert "overhead" not in summary_of(made.save("t.wwt"))
        assert f"Overhead: not estimated, as {reason}" in warpwave("summary", "t.wwt").stdout


def test_the_median_and_tail_are_those_of_the_durations():
    made = Wwt()
    for index in range(1, 201):
        made.kernel("k", index * MS, index * MS + index * US)
    (kernel,) = summary_of(made.save("t.wwt"))["kernels"]
    assert kernel["median_ns"] == pytest.approx(100 * US, rel=1 / 64)
    assert kernel["p99_ns"] == pytest.approx(198 * US, rel=1 / 64)
    assert kernel["usual_launch"] == "4 x 64"


def test_peak_memory_follows_the_frees_and_a_window_keeps_what_came_before():
    made = Wwt()
    made.allocation(3, 50, 700, 710)  # recorded out of order
    made.allocation(1, 100, 100, 110)
    made.allocation(2, 300, 200, 210)
    made.allocation(2, 0, 300, 310)
    made.allocation(9, 0, 320, 330)  # of an allocation that was not recorded
    made.allocation(4, 9000, 400, 410, agent=HOST)
    made.kernel("k", 800, 900)
    for flags, peak in (((), 400), (("--start", 500), 150)):
        assert summary_of(made.save("t.wwt"), *flags)["devices"][0]["peak_memory_bytes"] == peak


def test_a_range_has_the_kernels_launched_inside_it_whenever_they_ran():
    made = Wwt()
    for name, start, end in (
        ("outer", 100, 500),
        ("inner", 200, 300),
        ("outer", 210, 290),
        ("crossing", 400, 700),
    ):
        made.marker(name, start * US, end * US, correlation=start * US)
    for at, length in ((50, 1), (150, 2), (250, 4), (450, 8), (600, 16), (800, 32)):
        launch(made, "k", at * US, 10 * at * US + MS, 10 * at * US + MS + length)
    made.marker("loader", 10 * US, 11 * US, thread=8)
    launch(made, "k", 260 * US, 20 * MS, 20 * MS + 64, thread=7)  # a helper, which has no ranges
    ranges = by_name(summary_of(made.save("t.wwt"))["ranges"])
    times = {name: row["kernel_ns"] for name, row in ranges.items()}
    assert times == {"outer": 2 + 4 + 8 + 64, "inner": 4 + 64, "crossing": 8 + 16, "loader": 0}


def test_threads_with_ranges_keep_their_own_kernels_even_without_calls():
    made = Wwt()
    for thread, name in ((1, "left"), (2, "right")):
        marker = made.marker(name, 100, 900, thread=thread)
        made.kernel("k", 1000, 1000 + thread, thread=thread, correlation=marker["correlation"])
    ranges = by_name(summary_of(made.save("t.wwt"))["ranges"])
    assert (ranges["left"]["kernel_ns"], ranges["right"]["kernel_ns"]) == (1, 2)


def test_findings_are_ranked_and_each_gap_has_one_cause():
    made = Wwt()
    launch(made, "k", MS, 2 * MS, 3 * MS)
    made.call("clBuildProgram", 3 * MS, 23 * MS)
    made.call("clCreateBuffer", 23 * MS, 53 * MS)
    made.marker("parse", 53 * MS, 63 * MS, correlation=53 * MS)
    launch(made, "k", 63 * MS - US, 63 * MS, 64 * MS)
    summary = summary_of(made.save("t.wwt"))
    assert [(each["subject"], each["at_stake_ns"]) for each in summary["findings"]] == [
        ("clCreateBuffer", 30 * MS),
        ("clBuildProgram", 20 * MS),
        ("", 10 * MS),  # the range has less than half of the gap
    ]
    assert summary["devices"][0]["idle_ns"] == 60 * MS


def test_many_brief_calls_are_a_cause_together_and_do_not_hide_their_range():
    made = Wwt()
    launch(made, "k", MS, 2 * MS, 3 * MS)
    made.marker("load", 3 * MS, 203 * MS, correlation=3 * MS)
    for at in range(3 * MS, 203 * MS, 400 * US):
        made.call("clCreateBuffer", at, at + 300 * US)
    launch(made, "k", 203 * MS - US, 203 * MS, 204 * MS)
    found = summary_of(made.save("t.wwt"))["findings"]
    assert [(each["subject"], each["at_stake_ns"]) for each in found] == [
        ("clCreateBuffer", 150 * MS),
        ("load", 50 * MS),
    ]


def test_thousands_of_threads_keep_their_launches_in_their_ranges():
    made = Wwt()
    for thread in range(1000, 4000):
        at = thread * MS
        made.marker("task", at - US, at + 9 * US, thread=thread, correlation=at - US)
        launch(made, "k", at, at + 700 * MS, at + 701 * MS, thread=thread)
    assert summary_of(made.save("t.wwt"))["ranges"][0]["kernels"] == 3000


def test_a_collective_has_no_small_grid_and_a_shared_device_is_named():
    for pid in (1, 2):
        made = Wwt(pid=pid)
        made.kernel("ncclDevKernel_AllReduce", pid * MS, 9 * MS)
        made.save(f"job/{pid}_results.wwt")
    summary = summary_of("job")
    assert summary["findings"] == []
    assert any("share a device" in note for note in summary["notes"])


def test_work_that_was_queued_in_time_is_not_the_hosts_fault():
    made = Wwt()
    launch(made, "k", MS, 2 * MS, 3 * MS)
    launch(made, "k", MS + 5 * US, 50 * MS, 51 * MS)
    assert kinds(made) == []


@pytest.mark.parametrize("is_first", [True, False])
def test_a_late_start_is_compilation_only_at_a_kernels_first_launch(is_first):
    made = Wwt()
    launch(made, "old", MS, 2 * MS, 3 * MS)
    launch(made, "new" if is_first else "old", 3 * MS, 50 * MS, 51 * MS)
    assert kinds(made) == ["compilation"] * is_first


@pytest.mark.parametrize("between", ["clEnqueueReadBuffer", "clGetEventProfilingInfo", "clFlush"])
def test_a_wait_is_needed_if_the_host_reads_something(between):
    made = Wwt()
    for at in range(MS, 51 * MS, 500 * US):
        launch(made, "k", at, at + 10 * US, at + 400 * US)
        made.call("clFinish", at + 2 * US, at + 410 * US)
        made.call(between, at + 420 * US, at + 430 * US)
    assert kinds(made) == ["needless_synchronization"] * (between == "clFlush")


def test_small_grids_that_share_the_device_are_no_fault():
    alone, together = Wwt(), Wwt()
    for stream in (1, 2, 3):
        alone.kernel("k", stream * MS, (stream + 1) * MS)
        together.kernel("k", MS + stream, 5 * MS, stream=stream)
    assert (kinds(alone), kinds(together)) == (["small_grids"], [])


@pytest.mark.parametrize("pageable", [0, 1])
def test_large_copies_of_pageable_memory_are_found(pageable):
    made = Wwt()
    made.copy(1 << 24, MS, 5 * MS, pageable=pageable)
    assert kinds(made) == ["pageable_copies"] * pageable


@pytest.mark.parametrize(
    ("memory", "arithmetic", "found"),
    [(90, 70, ["memory_bound"]), (20, 80, ["compute_bound"]), (30, 30, [])],
)
def test_counters_give_the_limit_and_their_gaps_are_not_judged(memory, arithmetic, found):
    made = Wwt()
    for at in (MS, 100 * MS):
        made.counters(
            made.kernel("k", at, at + 2 * MS, **WIDE), MemUnitBusy=[memory], VALUBusy=[arithmetic]
        )
    assert kinds(made) == found


def test_a_stored_stack_gives_the_users_line():
    made = Wwt()
    made.define("frame", 1, "", 0, "forward", "/env/site-packages/torch/nn.py", 90)
    made.define("frame", 2, "", 0, "step", "/home/train.py", 12)
    made.define("frame", 3, "/lib/libcuda.so.1", 0x10)
    made.define("frame", 4, "/lib/libmath.so", 0x20, "math::gemm(int)")
    made.define("stack", 1, [3, 4], [1, 2])
    made.define("stack", 2, [3, 4], [])
    made.kernel("k", 10, 30, stack=1)
    made.kernel("k", 40, 50, stack=2)
    made.kernel("k", 60, 70, stack=99)
    places = [site["place"] for site in summary_of(made.save("t.wwt"))["launch_sites"]]
    assert places == ["train.py:12 in step", "gemm at libmath.so+0x20"]


def busy_trace():
    made = Wwt(command=("program", "x" * 200))
    for index in range(40):
        at = (1 + 10 * index) * MS
        name = f"void space::kernel_{index}<{'space::Argument, ' * 9}int>(float*)"
        made.marker(f"range {index} \x1b[2J", at, at + 9 * MS)
        made.call(f"clFunction{index}", at + 2 * US, at + (index % 4) * 2 * MS + 3 * US)
        made.copy(
            1 << 20, at + 2 * MS, at + 3 * MS, source=GPU, destination=HOST, operation=3, pageable=1
        )
        made.allocation(index, 4096, at, at + 1)
        made.kernel(name, at + MS, at + 2 * MS)
    return made.save("t.wwt")


def in_terminal(columns, lines, *words):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
    output = b""
    with subprocess.Popen([WARPWAVE, *words], stdout=theirs) as process, suppress(OSError):
        os.close(theirs)
        while piece := os.read(ours, 65536):
            output += piece
    os.close(ours)
    assert process.returncode == 0
    return output.decode()


@pytest.mark.parametrize(
    ("columns", "lines"), [(80, 24), (100, 40), (139, 50), (140, 60), (250, 200)]
)
def test_it_fits_the_terminal(columns, lines):
    text = in_terminal(columns, lines, "summary", busy_trace())
    assert max(map(len, text.splitlines())) <= columns, text
    assert len(text.splitlines()) < lines, text
    assert all(part in text for part in ("kernel_0<Argument,", "Median", "p99", "1. ", "none lost"))
    assert "\x1b" not in text


def test_a_pipe_gets_every_table_with_the_columns_in_their_places():
    text = warpwave("summary", busy_trace(), env={"COLUMNS": 40}, check=True).stdout
    for title in ("Kernels", "Copies", "Allocations", "OpenCL calls", "Markers"):
        assert re.search(rf"^{title} +Count +Total +Share +Mean +Max +Median", text, re.M)
    piped = run("sh", "-c", 'cat t.wwt | "$0" summary /dev/stdin', WARPWAVE, check=True)
    assert piped.stdout == text


def test_json_has_every_row_and_says_what_is_missing():
    name = 'a "b" \\ </script> \n é'
    made = Wwt()
    made.kernel(name, 10, 20)
    made.save("cut.wwt", ending=None)
    summary = summary_of("cut.wwt")
    assert (summary["kernels"][0]["name"], summary["is_complete"]) == (name, False)
    assert summary["warnings"]
    assert len(summary_of(busy_trace())["kernels"]) == 40
    Wwt(pid=5).save("empty.wwt")
    each = warpwave("summary", "--json", "--each", "t.wwt", "empty.wwt", check=True).stdout
    assert [len(json.loads(line)["kernels"]) for line in each.splitlines()] == [0, 40]
    assert warpwave("summary", "--json", "-S", "t.wwt").returncode == 2


@pytest.mark.parametrize("seed", range(6))
def test_any_numbers_in_the_records_give_an_answer(seed):
    chance = random.Random(seed)

    def numbers(names):
        pool = [0, 1, 2, 3, 64, MS, 2 * MS, 9 * MS, 2**32 - 1, 2**63, 2**64 - 1][: 6 + seed]
        return {name: chance.choice(pool) for name in names.split()}

    made = Wwt()
    made.define("frame", 1, "/lib/x.so", 5, "(<(::")
    made.define("stack", 1, [1, 2], [3])
    made.define("pause", *numbers("start end").values())
    for _ in range(200):
        made.call(
            chance.choice(["clFinish", "clEnqueueTask", "clBuildProgram"]),
            **numbers("start end correlation thread"),
        )
        made.marker(chance.choice("ab"), **numbers("start end correlation thread"))
        launched = made.kernel(
            chance.choice(["k", "()", "a<(::)"]),
            **numbers("start end correlation thread grid_x workgroup_x stack"),
        )
        made.kernel("k", **numbers("start end timing agent label"))
        made.copy(**numbers("size start end correlation thread operation source pageable"))
        made.allocation(**numbers("address size start end"))
    if seed % 2:
        made.counters(launched, INSTRUCTIONS=[float("nan")], VALUBusy=[1e300], BYTES_READ=[-1])
    assert summary_of(made.save("t.wwt"))["kernels"]
    warpwave("summary", "t.wwt", check=True)
    warpwave("report", "t.wwt", check=True)
    warpwave("diff", "t.wwt", "t.wwt", "--fail-above", "0%", check=True)
