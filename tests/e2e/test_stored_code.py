"""A trace keeps the instructions and sources of its samples."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import TESTS, WARPWAVE, pocl_only, run, warpwave

pytestmark = pocl_only("the samples are those of a CPU device")

PROGRAM = (sys.executable, TESTS / "programs/hot_header.py")
STORED = TESTS / "data/format_1_code.wwt"
HEADER = "\ufefffloat work(float x) {\r\n\treturn x * 0.5f + 1; // \x1b[2J é\r\n}\r\n"
HOT_LINE = r"% +\d+ +work\.h:2 +work +return x \* 0\.5f \+ 1; // \?\[2J é\n"


def sample(*command, flags=(), env=None):
    Path("work.h").write_bytes(HEADER.encode())
    cache = {"POCL_CACHE_DIR": Path("cache").resolve(), "PYOPENCL_NO_CACHE": 1}
    flags = ("--pc-sampling", "--source-lines", "--device-check=no", "-o", "t", *flags)
    return warpwave(*flags, "--", *command, env=cache | (env or {}))


@pytest.fixture
def without_tools():
    """Variables under which empty files hide the libraries."""
    folder = Path("hidden").resolve()
    folder.mkdir()
    known = run("/sbin/ldconfig", "-p", check=True).stdout
    for name in re.findall(r"^\s(lib(?:dw\.|LLVM|amd_comgr)\S*)", known, re.M):
        (folder / name).touch()
    for version in range(11, 41):
        (folder / f"libLLVM-{version}.so").touch()
    return {"LD_LIBRARY_PATH": folder, "PATH": folder, "CONDA_PREFIX": ""}


def summary(*words, **options):
    return warpwave("summary", *words, check=True, **options).stdout


def test_a_trace_reads_the_same_without_sources_cache_and_tools(without_tools):
    result = sample(*PROGRAM)
    assert result.returncode == 0, result.stderr
    assert re.search(HOT_LINE, result.stderr), result.stderr
    assert "x = work(x);" in result.stderr
    annotated = summary("--annotate", "t_results.wwt")
    assert re.search(r"\| \+0x\w+ +[a-z]", annotated)

    Path("work.h").unlink()
    shutil.rmtree("cache")
    assert summary("t_results.wwt", env=without_tools) in result.stderr
    assert summary("--annotate", "t_results.wwt", env=without_tools) == annotated


def test_what_the_collector_lacked_is_named_and_found_by_a_later_reader(without_tools):
    result = sample(
        "/usr/bin/env", "-u", "LD_LIBRARY_PATH", "PATH=/usr/bin", *PROGRAM, env=without_tools
    )
    assert result.returncode == 0, result.stderr
    assert re.search(r"Hot functions\n.*\n.* (work|spin)\n", result.stderr), result.stderr
    assert result.stderr.count("install libdw1") == result.stderr.count("install llvm") == 1
    assert "add --source-lines" not in result.stderr

    later = summary("--annotate", "t_results.wwt")
    assert "work.h:2" in later
    assert "x = work(x);" in later
    assert re.search(r"work\.h \(not in the trace\)", later)
    assert "install" not in later


def test_a_child_that_is_killed_during_the_run_gets_its_lines(without_tools):
    script = '"$@" die; true'
    assert sample("sh", "-c", script, "sh", *PROGRAM).returncode == 0
    text = summary("t_results.wwt", env=without_tools)
    assert re.search(HOT_LINE, text), text
    assert "cut off" not in text


def test_annotate_takes_a_pattern_or_none():
    everything = summary("--annotate", STORED)
    assert "| +0x60   LDG.E R0" in everything
    assert "slowpath: 10.0%" in everything
    assert summary(STORED, "--annotate") == everything
    assert summary("--annotate", STORED, STORED) == everything  # a trace counts once
    chosen = summary("--annotate", "^scale", STORED)
    assert "LDG.E" in chosen
    assert "slowpath: " not in chosen

    for words, message in [
        (("--annotate", "(", STORED), "not a regular expression"),
        (("--annotate",), "TRACE is required"),
    ]:
        result = warpwave("summary", *words)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_a_trace_from_a_pipe_lacks_only_the_text_of_sources():
    text = run(
        "sh", "-c", 'cat "$1" | "$0" summary /dev/stdin', WARPWAVE, STORED, check=True
    ).stdout
    assert "lines_sm_90.cu:8" in text
