"""Flags, output files and errors."""

import socket
from pathlib import Path

import pytest

from harness import OPENCL_WORK, Trace, trace, warpwave

KERNELS = (OPENCL_WORK, "kernels")
EVERYTHING = {"KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION", "OPENCL_API"}


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("flags", "domains"),
    [
        ("", EVERYTHING),
        ("-r", EVERYTHING),
        ("--sys-trace", EVERYTHING),
        ("--kernel-trace", {"KERNEL_DISPATCH"}),
        ("--memory-copy-trace", {"MEMORY_COPY"}),
        ("--memory-allocation-trace", {"MEMORY_ALLOCATION"}),
        ("--opencl-trace=ON --kernel-trace yes", {"OPENCL_API", "KERNEL_DISPATCH"}),
        ("--opencl-trace=No --runtime-trace", EVERYTHING - {"OPENCL_API"}),
        ("--opencl-trace=0", EVERYTHING - {"OPENCL_API"}),
        ("--runtime-trace false --kernel-trace", {"KERNEL_DISPATCH"}),
        ("-r --kernel-trace=no --kernel-trace", EVERYTHING),
        ("-r --kernel-trace --kernel-trace=no", EVERYTHING - {"KERNEL_DISPATCH"}),
    ],
)
def test_flags_choose_what_is_traced(flags, domains):
    assert set(trace(*KERNELS, flags=flags.split()).counts("domain")) == domains


def test_with_no_flags_there_is_a_summary_and_a_trace_named_after_the_process():
    result = warpwave("--", "sh", "-c", f"echo $$; exec {OPENCL_WORK} kernels")
    path = f"{socket.gethostname()}/{int(result.stdout)}_results.wwt"
    assert files() == [path]
    stored = warpwave("summary", path, check=True).stdout
    assert "increment" in stored
    assert result.stderr == f"\n{stored}Trace: {path}\n"


def test_files_go_where_d_and_o_say():
    warpwave("--kernel-trace", "-d", "a b/c", "-od/run", "-f", "CSV", "--", *KERNELS, check=True)
    names = ["agent_info.csv", "kernel_trace.csv", "results.wwt"]
    assert files() == [f"a b/c/d/run_{name}" for name in names]


def test_a_second_run_replaces_the_files():
    trace(*KERNELS)
    assert len(trace(OPENCL_WORK, "gated", 2).kernels()) == 2


def test_each_process_of_a_script_gets_files_of_its_own():
    script = f"clinfo -l; {OPENCL_WORK} gated 2; {OPENCL_WORK} gated 3"
    trace("sh", "-c", script)
    prefixes = [name.removesuffix("_results.wwt") for name in files() if name.endswith(".wwt")]
    assert sorted(len(Trace(prefix).kernels()) for prefix in prefixes) == [2, 3]
    assert "t" in prefixes


def test_the_summary_flag_prints_rocprofv3s_table():
    result = warpwave("-r", "-S", "-o", "t", "--", *KERNELS, check=True)
    table = warpwave("summary", "-S", "t_results.wwt").stdout
    assert "ROCPROFV3 SUMMARY:" in table
    assert result.stderr.endswith(table)
    assert result.stdout == ""


def test_stats_without_csv_print_the_summary():
    assert "increment" in warpwave("--kernel-trace", "--stats", "--", *KERNELS).stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "no program to run"),
        ("-r --", 2, "no program to run"),
        ("--kernel-trac -- touch ran", 2, "unknown flag '--kernel-trac'"),
        ("touch ran", 2, "put -- before the program"),
        ("--kernel-trace touch ran", 2, "put -- before the program"),
        ("--stats=maybe -- touch ran", 2, "--stats takes yes or no, not 'maybe'"),
        ("-f csv xml -- touch ran", 2, "unknown output format 'xml'"),
        ("-d -- touch ran", 2, "--output-directory"),
        ("-d --kernel-trace -- touch ran", 2, "looks like a flag"),
        ("--max-stall -1 -- touch ran", 2, "--max-stall takes 0 to"),
        ("--max-stall nan -- touch ran", 2, "--max-stall takes 0 to"),
        ("-d /proc/nowhere -- touch ran", 1, "cannot write to the output folder '/proc/nowhere"),
        ("-d /dev/null/x -- touch ran", 1, "Not a directory"),
        (f"-o {'x' * 250} -- touch ran", 1, "too long"),
        ("-- no-such-program", 127, "cannot run 'no-such-program': No such file"),
        ("-- /etc/passwd", 126, "Permission denied"),
        ("summary", 2, "TRACE is required"),
        ("summary missing.wwt", 1, "cannot open 'missing.wwt'"),
        ("summary /etc/passwd", 1, "not a warpwave trace"),
        ("summary .", 1, "Is a directory"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_runs(words, status, message):
    result = warpwave(*words.split())
    assert (result.returncode, result.stdout) == (status, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("warpwave: ")
    assert message in line
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "true"], "true used no OpenCL"),
        (["--cuda-trace", "--", *KERNELS], "did nothing that the given flags trace"),
    ],
)
def test_a_program_with_nothing_to_trace_gets_one_line_and_no_files(words, message):
    result = warpwave("-d", "out", *words, check=True)
    (line,) = result.stderr.splitlines()
    assert message in line
    assert list(Path().iterdir()) == []


def test_help_and_version():
    assert "--memory-copy-trace" in warpwave("--help", check=True).stdout
    assert "TRACE" in warpwave("summary", "--help", check=True).stdout
    assert warpwave("--version", check=True).stdout.startswith("warpwave 0.")
