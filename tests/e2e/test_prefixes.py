"""Placeholders in output paths, and what a later run does to an earlier one's files."""

import re
import shutil
import socket
import time
from pathlib import Path

import pytest
from five_formats import FORMATS
from jobs import JOB_WORK, KERNEL_CSV, files, kernel_counts, record

from harness import Trace, warpwave

SLURM = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 0, "SLURM_PROCID": 2, "SLURM_NTASKS": 4}


@pytest.mark.parametrize(
    ("pattern", "variables", "prefix"),
    [
        ("%hostname%/{hostname}-%h", {}, "{0}/{0}-{0}".format(socket.gethostname())),
        ("%tag%_%args%", {}, "job_work_kernels_1"),
        ("%argt%", {}, "job_workkernels_1"),
        ("%arg1%-%arg7%-%arg2%", {}, "kernels-1"),
        ("%job%_%rank%_%size%", {}, "0_0_1"),
        ("%job%_%rank%_%size%_%nid%_%j%r%s", SLURM, "77_2_4_2_7724"),
        ("%env{A}%_$ENV{A}_%q{A}_%env{UNSET}%x", {"A": " /a b/c"}, "a_b_c_a_b_c_a_b_c_x"),
        ("%env{A}%/t", {"A": ".."}, "__/t"),
        ("%env{A}%", {"A": "r%rank%", **SLURM}, "r2"),
        ("%launch_date%", {"ROCPROF_DATE_FORMAT": "%Y"}, time.strftime("%Y")),
        ("%cwd%/100%_{other}", {}, "100%_{other}"),
    ],
)
def test_placeholders(pattern, variables, prefix):
    record("-o", pattern, env=variables)
    assert kernel_counts() == {prefix: 1}


def test_placeholders_are_those_of_the_profiled_process():
    script = f"echo $$; MINE=inner {JOB_WORK} kernels 1; true"
    flags = (*KERNEL_CSV, "-d", "%env{MINE}%", "-o", "%ppid%_%pid%")
    shell = warpwave(*flags, "--", "sh", "-c", script, check=True).stdout.strip()
    (prefix,) = kernel_counts()
    (kernel,) = Trace(prefix).kernels()
    assert prefix == f"inner/{shell}_{kernel['Thread_Id']}"


def test_an_export_fills_in_placeholders_from_the_trace():
    record("-o", "t", env=SLURM)
    warpwave(
        "export", "t_results.wwt", "-f", "json", "-d", "%job%", "-o", "%tag%_%rank%", check=True
    )
    assert Path("77/job_work_2_results.json").exists()


def test_a_later_run_leaves_nothing_of_the_earlier():
    flags = ("-r", "--stats", "-S", "--summary-output-file", "table", "--output-config")
    script = f"{JOB_WORK} kernels 2; {JOB_WORK} kernels 3"
    warpwave(*flags, "-f", *FORMATS, "-o", "t", "--", "sh", "-c", script, check=True)
    assert len(kernel_counts()) == 2
    record("-o", "t")
    assert files() == ["t_agent_info.csv", "t_kernel_trace.csv", "t_results.wwt"]
    assert kernel_counts() == {"t": 1}


def test_a_later_run_removes_the_passes_of_the_earlier():
    record("--pmc", "task_clock_ns", "--pmc", "page_faults", "-o", "t")
    assert Path("pass_2/t_results.wwt").exists()
    record("-o", "t")
    assert files() == ["t_agent_info.csv", "t_kernel_trace.csv", "t_results.wwt"]


def test_a_later_run_keeps_other_prefixes_copies_and_the_users_files():
    record("-o", "t")
    record("-o", "t_2", count=2)
    shutil.copy("t_results.wwt", "t_3_results.wwt")
    Path("t_results.json").write_text("{}")
    before = files()
    record("-o", "t", count=4)
    assert files() == before
    assert kernel_counts() == {"t": 4, "t_2": 2, "t_3": 0}


def test_a_run_that_records_nothing_keeps_the_earlier_files_and_says_so():
    record("-o", "t")
    assert "is from an earlier run" in warpwave("-o", "t", "--", "true", check=True).stderr
    assert kernel_counts() == {"t": 1}


def test_a_process_with_too_few_records_leaves_no_files():
    result = record("-o", "small", "--minimum-output-data", 10)
    assert re.search("no files for 1 of 1 process.*--minimum-output-data", result.stderr)
    record("-o", "large", "--minimum-output-data", 10, count=1000)
    assert kernel_counts() == {"large": 1000}
