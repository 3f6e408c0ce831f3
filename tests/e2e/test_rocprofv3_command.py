"""warpwave under the name rocprofv3."""

import re
import shutil
import signal
import socket
from pathlib import Path

import pytest
from option_log import options

from harness import BUILD, OPENCL_WORK, PROGRAMS, WARPWAVE, Trace, pocl_only, run

ROCPROFV3 = BUILD / "drop-in/rocprofv3"
KERNELS = (OPENCL_WORK, "kernels")


def rocprofv3(*words, **settings):
    return run(ROCPROFV3, *words, **settings)


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_the_names_are_apart_from_bin_and_work_in_a_copied_tree():
    names = {path.name for path in ROCPROFV3.parent.iterdir()}
    assert names >= {"rocprofv3", "rocprofv3-avail", "rocpd", "rocpd2csv", "rocpd2summary"}
    assert not names & {path.name for path in WARPWAVE.parent.iterdir()}
    shutil.copytree(ROCPROFV3.parent, "copy/drop-in", symlinks=True)
    Path("copy/bin").mkdir()
    shutil.copy(WARPWAVE, "copy/bin")
    Path("copy/lib").symlink_to(BUILD / "lib")
    assert Path("copy/drop-in/rocprofv3").resolve() == Path("copy/bin/warpwave").resolve()
    run("copy/drop-in/rocprofv3", "-r", "-f", "csv", "-o", "t", "--", *KERNELS, check=True)
    assert Trace().kernels()


def test_by_default_there_is_a_database_that_is_announced_and_no_summary():
    script = f"echo $$; exec {OPENCL_WORK} kernels"
    result = rocprofv3("--kernel-trace", "--stats", "--", "sh", "-c", script, check=True)
    prefix = f"{socket.gethostname()}/{int(result.stdout)}"
    assert files() == [f"{prefix}_results.db", f"{prefix}_results.wwt"]
    assert re.search(rf"Opened result file: \S*{prefix}_results.db$", result.stderr, re.M)
    assert "increment" not in result.stderr
    assert "increment" in rocprofv3("-r", "--print-summary", "--", *KERNELS).stderr


def test_with_no_flag_the_program_runs_untraced_after_a_warning():
    result = rocprofv3("--", *KERNELS, check=True)
    assert "warning: nothing is traced" in result.stderr
    assert files() == []
    assert rocprofv3("--", "true", env={"ROCPROFILER_CI": "1"}).returncode == 1


def test_variables_only_add():
    env = {"ROCPROF_OUTPUT_FORMAT": "csv", "ROCPROF_STATS": "1", "ROCPROF_KERNEL_TRACE": "0"}
    (given,) = options("-r", "--stats=no", command=ROCPROFV3, env=env)
    assert given["output_format"] == "csv; rocpd"
    assert (given["stats"], given["kernel_trace"]) == ("yes", "yes")


def test_the_version_has_rocprofv3s_lines():
    lines = rocprofv3("--version", check=True).stdout.splitlines()
    assert lines[0] == "             version: 1.0.0"
    assert [line.index(":") for line in lines] == [20] * 9
    assert rocprofv3("-h", check=True).stdout.startswith("Usage: rocprofv3 ")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 1, "Fatal error: no program"),
        ("--kernel-trac -- true", 2, "usage: rocprofv3"),
        ("-r -f csv,json -- true", 2, "rocprofv3: error: unknown output format"),
        ("--pc-sampling-interval x -- true", 2, "whole number"),
        ("--kernel-trace=maybe -- true", 1, "Fatal error: --kernel-trace takes yes or no"),
        ("--stats -- true", 1, "Fatal error: there can be no statistics"),
        ("-r -i missing.json -- true", 1, "Fatal error: cannot open"),
        ("-r -- no-such-program", 1, "Fatal error: cannot run"),
        ("-r -- sh fail", 7, ""),
        ("-r -- sh die", -signal.SIGTERM, ""),
        ("--pmc A --pmc B -- sh fail", 1, "stopped at pass 1 of 2"),
    ],
)
def test_the_exit_statuses_are_rocprofv3s(words, status, message):
    Path("fail").write_text("exit 7")
    Path("die").write_text("kill $$")
    result = rocprofv3(*words.split())
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr


@pocl_only("the counters are those of a CPU device")
def test_passes_are_not_merged_and_an_unknown_counter_is_only_a_warning():
    flags = ("--pmc", "SQ_WAVES", "--pmc", "page_faults", "-f", "csv", "-o", "t")
    result = rocprofv3(*flags, "--", PROGRAMS / "counted_work", "alpha", check=True)
    assert "SQ_WAVES" in result.stderr
    assert [name for name in files() if "counter" in name] == ["pass_2/t_counter_collection.csv"]
