"""ROCTx, NVTX and Kokkos markers, in the command's files and as a tool sees them."""

import shutil
import signal
import sqlite3
from collections import Counter
from pathlib import Path

import otf2_reader
import perfetto_reader
import pytest

from harness import (
    BUILD,
    CSV_FLAGS,
    PROGRAMS,
    TESTS,
    Trace,
    memory_growth_mb,
    needs_plain_build,
    printed_number,
    run,
    trace,
    warpwave,
)
from host_events import TOOL, events, run_with_tool

WORK = PROGRAMS / "marker_work"
NVTX_WORK = PROGRAMS / "nvtx_work"
KOKKOS_WORK = PROGRAMS / "kokkos_work"
RANGES = "MARKER_CORE_RANGE_API"
NVTX_MESSAGES = [
    *("mark A", "mark é€😀", "mark Ex", "", "start A", "start W", "start Ex"),
    *("push Ex", "push W", "push A", "registered A", "registered W", "in one", "in two"),
]

needs_nvtx = pytest.mark.skipif(not NVTX_WORK.exists(), reason="no CUDA toolkit, so no NVTX")
needs_kokkos = pytest.mark.skipif(not KOKKOS_WORK.exists(), reason="Kokkos is not installed")


def messages(made):
    return [row["Function"] for row in made.rows("marker_api_trace")]


def spans(made):
    rows = made.rows("marker_api_trace")
    return {row["Function"]: (row["Start_Timestamp"], row["End_Timestamp"]) for row in rows}


@pytest.mark.parametrize("scenario", ["nesting", "overlap", "other_calls", "odd_messages", "forks"])
def test_markers_work_with_no_profiler(scenario):
    result = run(WORK, scenario)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("flag", ["--marker-trace", "--runtime-trace", "--sys-trace"])
def test_a_range_is_one_row_and_a_mark_takes_no_time(flag):
    made = trace(WORK, "nesting", flags=[flag])
    assert messages(made) == ["mark", "inner", "outer"]
    mark, inner, outer = spans(made).values()
    assert outer[0] < inner[0] < mark[0] == mark[1] < inner[1] < outer[1]
    assert {row["Domain"] for row in made.rows("marker_api_trace")} == {RANGES}
    assert made.counts("domain") == {"MARKER_API": 3}


def test_the_summary_lists_markers_and_their_times_are_those_of_kernels():
    result = warpwave("-f", "csv", "-o", "t", "--", WORK, "named_kernels")
    assert "\nMarkers " in result.stderr
    start, end = spans(Trace())["outer"]
    launches = [call for call in Trace().calls().values() if "NDRange" in call["Function"]]
    assert sum(start < call["Start_Timestamp"] < end for call in launches) == 4


def test_ranges_overlap_and_keep_the_thread_that_opened_them():
    made = trace(WORK, "overlap")
    first, second = (spans(made)[name] for name in ("first", "second"))
    assert first[0] < second[0] < first[1] < second[1]
    rows = made.rows("marker_api_trace")
    assert [row["Thread_Id"] for row in rows] == [rows[0]["Process_Id"]] * 4


def test_null_messages_are_empty_and_long_ones_are_cut_between_characters():
    assert messages(trace(WORK, "odd_messages")) == ["", "", "", 'a "b",\nc', "x" + "é" * 2047]


@pytest.mark.parametrize(("is_killed", "status"), [(0, 0), (1, -signal.SIGKILL)])
def test_ranges_left_open_are_counted(is_killed, status):
    made = trace(WORK, "left_open", is_killed, status=status, lossless=False)
    assert messages(made) == ["mark"]
    assert "3 markers were lost: still open" in made.result.stderr


def test_a_forked_child_has_its_own_markers_and_texts():
    made = trace(WORK, "forks")
    (child,) = Path().glob("t_*_results.wwt")
    assert messages(made) == ["both", "both", "parent"]
    assert messages(Trace(child.name.removesuffix("_results.wwt"))) == ["both"]


def test_a_process_with_only_markers_keeps_its_trace_beside_one_with_kernels():
    trace("sh", "-c", f"'{WORK}' nesting; '{WORK}' named_kernels")
    assert len(list(Path().glob("*_results.wwt"))) == 2


def test_a_storm_of_ranges_is_whole():
    made = trace(WORK, "storm", 4, 20_000, 200)
    assert made.counts("marker_api") == {f"step {index}": 400 for index in range(200)}


def test_unique_texts_do_not_make_the_program_grow():
    growth_mb, said = memory_growth_mb(WORK, "storm", 1, 1_000_000, 1_000_000)
    assert "1,000,000 records, none lost" in said
    assert growth_mb < 32


@pytest.mark.parametrize("more", [[], ["--marker-trace"]])
def test_a_kernel_is_named_after_the_range_that_its_thread_had_pushed(more):
    made = trace(WORK, "named_kernels", flags=["--kernel-trace", "--kernel-rename", *more])
    names = [kernel["Kernel_Name"] for kernel in made.kernels()]
    assert names == ["outer", "inner", "increment", "outer", "increment"]
    assert made.counts("kernel") == Counter(names)
    assert len({kernel["Kernel_Id"] for kernel in made.kernels()}) == 1
    assert bool(messages(made)) == bool(more)


def test_kernels_keep_their_names_unless_asked():
    assert trace(WORK, "named_kernels").counts("kernel") == {"increment": 5}


@pytest.mark.parametrize(
    ("flags", "kernels"),
    [
        ([], 1000 + 1 + 2 + 16),
        (["--selected-regions"], 1 + 2 + 16),
        (["--selected-regions", "--selected-regions-ref-count"], 1 + 2 + 4 + 16),
        (["--selected-regions-ref-count"], 1 + 2 + 4 + 16),
    ],
)
def test_only_work_submitted_outside_pauses_is_recorded(flags, kernels):
    made = trace(WORK, "regions", flags=["--kernel-trace", *flags])
    assert made.counts("kernel") == {"increment": kernels}


def test_a_program_that_never_resumes_is_told_so():
    assert "roctxProfilerResume" in warpwave("--selected-regions", "--", WORK, "nesting").stderr


def test_a_pause_stops_the_recorder_and_not_the_tool_beside_it():
    made = trace(WORK, "other_calls", flags=["--marker-trace", "--tool", TOOL])
    assert messages(made) == [
        *["roctxGetThreadId"] * 2,
        "roctxProfilerPause",
        "roctxProfilerResume",
    ]
    assert events(made.result, "EXIT", domain=RANGES, message="paused")


def named_threads(count):
    warpwave("-o", "t", "-f", "rocpd", "--", WORK, "named_threads", count, check=True)
    rows = sqlite3.connect("t_results.db").execute("SELECT tid, name FROM threads ORDER BY name")
    return rows.fetchall()


def test_every_timeline_has_the_names_of_threads():
    (other, none), (loader, name), (main, last) = named_threads(2)
    assert (none, name, last) == (None, "<b>loader's \ufffd", "boss 2")
    for source in ("t_results.wwt", "t_results.db"):
        run(BUILD / "drop-in/rocpd", "convert", "-i", source, "-f", "otf2", "-d", ".", check=True)
        tracks = {each.track for each in otf2_reader.slices("out_results.otf2")}
        assert tracks == {f"Thread {main} boss 2", f"Thread {loader} {name}", f"Thread {other}"}
    warpwave("report", "t_results.wwt", "-o", "r.html", check=True)
    assert "Main thread boss 2: ranges" in Path("r.html").read_text()
    warpwave("export", "t_results.wwt", "-f", "pftrace", check=True)
    tracks = {each.name: each.track for each in perfetto_reader.slices("t_results.pftrace")}
    assert tracks["named"].endswith(f" ({loader}) {name}")
    assert tracks["nameless"].endswith(f" ({other})")
    assert tracks["main"].endswith(" boss 2")


def test_names_that_are_not_kept_get_a_note():
    assert [name for _, name in named_threads(5000)] == [None, None, "boss 4095"]
    assert "only the first 4096 names" in warpwave("summary", "t_results.wwt").stdout
    assert "devices and streams reach only tools" in warpwave("--", WORK, "other_calls").stderr


def test_tools_are_added_after_those_of_the_environment():
    for name in "abc":
        shutil.copy(TOOL, f"{name}.so")
    Path("elsewhere").mkdir()
    made = trace(
        *("env", "-C", "elsewhere", WORK, "nesting"),
        flags=["--tool", "b.so", "--tool=c.so", "-r"],
        env={"ROCP_TOOL_LIBRARIES": Path("a.so").resolve()},
    )
    assert [line["priority"] for line in events(made.result, "configure")] == [0, 1, 2]


@pytest.mark.parametrize("tool", ["missing.so", "", ".", __file__, PROGRAMS / "libother_tool.so"])
def test_a_bad_tool_is_refused_before_anything_runs(tool):
    result = warpwave("--tool", tool, "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    assert "--tool" in result.stderr


def test_a_tool_sees_each_call_with_its_result():
    result = run_with_tool(WORK, "nesting")
    calls = events(result, "EXIT", domain="MARKER_CORE_API")
    assert [(call["op"].removeprefix("roctx"), call["result"]) for call in calls] == [
        *(("RangePop", -1), ("RangePushA", 0), ("RangePushA", 1)),
        *(("MarkA", 0), ("RangePop", 1), ("RangePop", 0)),
    ]
    assert len(events(result, "NONE", op="RUNTIME_INITIALIZATION_MARKER")) == 1
    names = events(run_with_tool(WORK, "other_calls"), "ENTER", domain="MARKER_NAME_API")
    assert [call["name"] for call in names] == ["thread", "agent", "device", "stream"]
    assert names[2]["device_id"] == "7"


def test_a_range_keeps_its_message_and_is_the_ancestor_of_what_is_inside():
    result = run_with_tool(WORK, "nesting")
    mark, inner, outer = events(result, "EXIT", domain=RANGES)
    assert [event["message"] for event in (mark, inner, outer)] == ["mark", "inner", "outer"]
    assert [event["ancestor"] for event in (mark, inner, outer)] == [inner["id"], outer["id"], 0]
    records = events(result, "record")
    assert [record["id"] for record in records] == [mark["id"], inner["id"], outer["id"]]
    assert [record["duration"] > 0 for record in records] == [False, True, True]


def test_a_range_closed_on_another_thread_leaves_ancestors_right():
    first, inside, second, outside = events(run_with_tool(WORK, "overlap"), "EXIT", domain=RANGES)
    assert first["thread"] == second["thread"]
    assert (inside["ancestor"], outside["ancestor"]) == (second["id"], 0)


def test_a_patched_table_runs_outside_the_tracing():
    result = run_with_tool(WORK, "nesting", env={"TEST_PATCH": 1})
    tables = [(line["type"], line["count"], line["size"]) for line in events(result, "table")]
    assert tables == [(8, 1, 56), (16, 1, 24), (32, 1, 40)]
    assert {call["message"] for call in events(result, "ENTER", op="roctxMarkA")} == {"patched"}
    assert events(result, "finalize", tables_are_locked=1)


def build_older_program(*flags):
    source = """#include <roctracer/roctx.h>
        int main(void) { roctxMark("older"); return 0; }"""
    command = ("cc", f"-I{TESTS.parent}/include", "-xc", "-", "-o", "older", *flags, "-lroctx64")
    run(*command, input=source, check=True)
    return "./older"


def build_amds_library():
    """A library with the soname and symbol version of AMD's, which records nothing."""
    Path("map").write_text("ROCTX_4.1 { global: roctx*; };")
    flags = ("-shared", "-fPIC", "-Wl,-soname,libroctx64.so.4,--version-script=map")
    source = "void roctxMarkA(const char* message) {}"
    run("cc", *flags, "-xc", "-", "-o", "libroctx64.so.4", input=source, check=True)
    Path("libroctx64.so").symlink_to("libroctx64.so.4")


def test_the_older_library_has_versioned_symbols_and_the_same_records():
    program = build_older_program(f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib")
    assert "roctxMarkA@ROCTX_4.1" in run("nm", "-D", program).stdout
    assert events(run_with_tool(program), "EXIT", domain=RANGES, message="older")


@pytest.mark.parametrize(
    ("linking", "flag"),
    [
        ("-Wl,--enable-new-dtags", "--runtime-trace"),
        ("-Wl,--disable-new-dtags", "--marker-trace"),
        ("-fsanitize=address", "--marker-trace"),
    ],
)
def test_a_program_linked_to_amds_library_gets_ours(linking, flag):
    build_amds_library()
    program = build_older_program("-L.", "-Wl,-rpath,$ORIGIN", linking)
    assert messages(trace(program, flags=[flag])) == ["older"]


@needs_plain_build
def test_a_preload_is_added_only_on_request_and_after_the_users():
    def preloads(*flags):
        result = warpwave(*flags, "--", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
        return [Path(path).name for path in result.stdout.strip().split(":")]

    assert preloads() == preloads("--kernel-trace") == ["libm.so.6"]
    assert preloads("--marker-trace") == ["libm.so.6", "librocprofiler-sdk-roctx.so.1"]


def test_markers_work_from_a_copy_without_links_in_a_folder_with_a_space():
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, f"a copy/{folder}")
    result = run("a copy/bin/warpwave", "--marker-trace", *CSV_FLAGS, "--", WORK, "nesting")
    assert {line.split()[1] for line in result.stderr.splitlines()} == {"wrote"}
    assert messages(Trace()) == ["mark", "inner", "outer"]


@needs_nvtx
def test_every_form_of_nvtx_is_recorded_and_domains_nest_apart():
    made = trace(NVTX_WORK)
    assert messages(made) == NVTX_MESSAGES
    assert printed_number(made.result.stdout, "depth") == 2
    assert printed_number(made.result.stdout, "domain_depth") == 0


@needs_nvtx
def test_a_tool_sees_nvtx_as_roctx_with_no_variable_set():
    result = run_with_tool(NVTX_WORK)
    assert len(events(result, "record")) == len(NVTX_MESSAGES)
    assert events(result, "ENTER", op="roctxRangePushA", message="push W")


@needs_nvtx
def test_the_users_nvtx_injection_still_works_with_its_own_handles():
    made = trace(NVTX_WORK, env={"NVTX_INJECTION64_PATH": PROGRAMS / "libother_nvtx_tool.so"})
    assert messages(made) == NVTX_MESSAGES
    assert "other tool: end 500\n" in made.result.stdout
    assert "other tool: mark own\n" in made.result.stdout


@needs_kokkos
def test_kokkos_kernels_and_regions_are_ranges():
    made = trace(KOKKOS_WORK, flags=["--kokkos-trace"])
    assert messages(made) == ["for", "reduce", "scan", "event", "region", "section"]


def test_kokkos_tracing_renames_kernels():
    made = trace(WORK, "named_kernels", flags=["--kokkos-trace", "--kernel-trace"])
    assert "inner" in made.counts("kernel")


@pytest.mark.parametrize("given", ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"])
def test_the_users_kokkos_tool_stays_first_in_both_variables(given):
    command = ("printenv", "KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY")
    result = warpwave("--kokkos-trace", "--", *command, env={given: "own.so"})
    newer, older = result.stdout.splitlines()
    assert newer == older
    assert newer.startswith("own.so;")
    assert "your own Kokkos tool" in result.stderr


def test_a_stored_trace_with_markers_still_opens():
    summary = warpwave("summary", "-S", TESTS / "data/format_1_markers.wwt", check=True).stdout
    rows = [[cell.strip() for cell in line.split("|")[1:4]] for line in summary.splitlines()]
    assert sorted(row for row in rows if row and row[2].isdigit()) == [
        ["increment", "KERNEL_DISPATCH", "2"],
        ["inner", "KERNEL_DISPATCH", "1"],
        ["inner", "MARKER_API", "1"],
        ["mark", "MARKER_API", "1"],
        ["outer", "KERNEL_DISPATCH", "2"],
        ["outer", "MARKER_API", "1"],
        ["started", "MARKER_API", "1"],
    ]
