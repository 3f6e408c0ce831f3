"""The installed tree, and what is made for it from the option tables. See also tests/packages."""

import re
import sys
from pathlib import Path

import pytest

import installed
from harness import BUILD, needs_plain_build, run, warpwave


@needs_plain_build
def test_the_installed_tree_works_after_a_move():
    with installed.public_folder() as folder:
        run("cmake", "--install", BUILD, "--prefix", folder / "first", "--strip", check=True)
        prefix = Path("first").rename(folder / "moved")
        command = prefix / "bin/warpwave"
        assert installed.prefix_of(command) == prefix
        for library in prefix.glob("lib/**/*.so*"):
            assert str(BUILD) not in run("readelf", "--dynamic", library, check=True).stdout
        installed.check_tracing(command)
        installed.check_cmake(command)
        installed.check_own_package_name(prefix)
        installed.check_pkg_config(command, "rocprofiler-sdk", prefix / "lib/pkgconfig")
        installed.check_python(sys.executable, command, PYTHONPATH=prefix / "lib/python")


@needs_plain_build
def test_the_man_page_has_every_flag_of_the_help_and_no_mistake():
    page = warpwave("--help-man", check=True).stdout
    shown = run("groff", "-man", "-Tascii", "-ww", "-P-cbou", input=page, check=True)
    assert shown.stderr == ""
    for words in ((), ("export",), ("ctl",)):
        flags = re.findall(r"--[a-z][a-z-]+", warpwave(*words, "--help").stdout)
        assert len(flags) > 3
        assert [flag for flag in flags if flag not in shown.stdout] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("re", "report recover"),
        ("--pmc-f", "--pmc-fast"),
        ("--replay-mode ", "application kernel batch"),
        ("--replay-mode batch ", ""),
        ("-f csv p", "pftrace"),
        ("export t.wwt --gr", "--group-by-queue"),
        ("export --pmc", ""),
        ("--kernel-trace -- clpea", "clpeak"),
        ("-- clpeak --kernel-", ""),
    ],
)
def test_bash_completes(line, expected):
    script = warpwave("--help-completion", check=True).stdout
    script += 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _warpwave; echo "${COMPREPLY[@]}"'
    result = run("bash", "-c", script, "bash", "warpwave", *line.split(" "), check=True)
    assert set(result.stdout.split()) == set(expected.split())
