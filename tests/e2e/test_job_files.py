"""-i with text, JSON and YAML files, and the passes that they make."""

import json
import random
from pathlib import Path

import pytest
from option_log import mistake, options

from harness import PROGRAMS, Trace, pocl_only, warpwave

WORK = PROGRAMS / "counted_work"
CLOCK, FAULTS = "task_clock_ns", "page_faults"
counts = pocl_only("the counters are those of a CPU device")

SAMPLES = {
    "jobs.txt": "# Two passes\n\npmc: A B  # wörth it\n# pmc: X\n\t PMC : C\n",
    "jobs.json": """// Two passes
{"jobs": [

  {"pmc": ["A", "B"]},  /* wörth it */
  # "pmc": "X"
\t{"PMC": "C"}
]}
""",
    "jobs.yaml": "# Two passes\nJobs:\n\n  - pmc: [A, B]  # wörth it\n  - Pmc: C\n",
}


def job_file(name, text):
    Path(name).write_text(text)
    return "-i", name


def counters(prefix):
    return {row["Counter_Name"] for row in Trace(prefix).rows("counter_collection")}


def folders():
    return sorted(str(path.parent) for path in Path().rglob("*.wwt"))


@pytest.mark.parametrize("name", SAMPLES)
def test_files_are_read_as_people_save_them(name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
        for newline in ("\n", "\r\n", "\r"):
            text = ("\ufeff" if encoding == "utf-16-be" else "") + SAMPLES[name]
            Path(name.upper()).write_text(text, encoding, newline=newline)
            assert [job["pmc"] for job in options("-i", name.upper())] == ["A B", "C"]


def test_keys_and_values_may_be_spelled_in_many_ways():
    job = {
        "Kernel-Trace": "On",
        "--stats": 1,
        "output_format": "CSV, json",
        "output_file": ["out \U0001f600"],
        "summary_groups": "A|B",
        "kernel_iteration_range": [1, ["3-5"]],
        "profile_mpi_ranks": [0, "2-3"],
        "max_stall": 0.5,
        "output_directory": None,
        "preload": [],
        "hsa_finalize_trace": False,
        "list_metrics": False,
        "minimum-output-data": 4,
        "disable-signal-handlers": True,
        "pc-sampling-beta-enabled": True,
    }
    (given,) = options(*job_file("jobs.json", json.dumps({"jobs": [job]})))
    expected = {
        "kernel_trace": "yes",
        "stats": "yes",
        "output_format": "csv json",
        "output_file": "out \U0001f600",
        "summary_groups": "A|B",
        "kernel_iteration_range": "1 3-5",
        "profile_mpi_ranks": "0,2-3",
        "max_stall": "0.5",
        "output_directory": None,
        "minimum_output_data": "4",
    }
    assert {key: given.get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yml", "jobs:\n- stats: on\n  kernel_trac: on", "3: unknown key 'kernel_trac'; did you"),
        ("a.json", '{"jobs": [{\n\n"sumary":\n1}]}', "3: unknown key 'sumary'; did you mean 'summ"),
        ("a.yml", "jobs:\n- stats: ture", "2: --stats takes yes or no, not 'ture'"),
        ("a.yml", "jobs:\n- output_format: [csv, jsn]", "2: unknown output format 'jsn'"),
        ("a.yml", "jobs:\n- pmc: A\n- pmc: B\n  kernel_include_regex: (", "4: --kernel-include"),
        ("a.yml", "jobs:\n- pmc: A\n  kernel_iteration_range: 0", "3: --kernel-iteration-range"),
        ("a.yml", "jobs:\n- output_file: [a, b]", "2: output_file takes one value"),
        ("a.yml", "jobs:\n- output_file: {pid}", "2: output_file cannot hold keys"),
        ("a.yml", "jobs:\n- stats: on\n  Stats: off", "3: stats is given twice"),
        ("a.yml", "jobs:\n- pmc: A\n  pmc_groups: [[B]]", "3: pmc_groups and --pmc"),
        ("a.yml", "jobs:\n- pmc_groups: [[A]]\n  pmc_group_interval: 0", "3: pmc_group_interval"),
        ("a.yml", "jobs:\n- input: a.yml", "2: --input is only for the command line"),
        ("a.yml", "jobs:\n- pid: 1", "2: --pid cannot be used"),
        ("a.yml", "jobs:\n- kernel_trace", "2: a job must hold keys"),
        ("a.yml", "\njob: []", "2: unknown key 'job'"),
        ("a.yml", "rocprofiler-sdk: {}", "1: this file is for --extra-counters"),
        ("a.yml", "jobs:\n\t- stats: on", "2: not YAML"),
        ("a.yml", "", "1: there is no job"),
        ("a.json", '{"jobs": [\n{"stats": true,\n}]}', "3: not JSON"),
        ("a.json", "", "1: not JSON"),
        ("a.json", "[" * 100_000, "1: nested more than 32 deep"),
        ("a.yml", "[" * 100_000, "1: nested more than 32 deep"),
        ("a.json", " " * (4 << 20) + "{}", "1: larger than 4 MiB"),
        ("a.txt", "pmc: A\n" * 1001, "1001: more than 1000 jobs"),
        ("a.txt", "pmc: A\npcm: B", "2: unknown key 'pcm'"),
        ("a.txt", "pmc: A\npmc B", "2: 'pmc' needs a colon"),
        ("a.txt", "pmc: A\n\npmc:", "3: --pmc needs a counter"),
        ("a.txt", "pmc: A\npmc: B:gpu=1", "2: --pmc takes NAME or NAME:device=NUMBER"),
        ("a.txt", "# pmc: A", "1: there is no line"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_mistake_is_named_with_its_file_and_line(name, text, message):
    assert mistake(*job_file(name, text)).startswith(f"warpwave: {name}:{message}")


def test_a_file_that_is_no_job_file_is_refused():
    assert "ends in .txt, .json, .yaml or .yml" in mistake(*job_file("jobs.ini", ""))
    assert "No such file" in mistake("-i", "missing.yml")
    Path("endless.txt").symlink_to("/dev/zero")
    assert "larger than 4 MiB" in mistake("-i", "endless.txt")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_understood_or_refused_by_name(name):
    chance = random.Random(name)
    for _ in range(40):
        data = bytearray(SAMPLES[name].encode())
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(len(data))] = chance.choice(b'\0\n\xff{}[]:,"-#*&a ')
        Path(name).write_bytes(data)
        result = warpwave("-i", name, "--echo", "--", "true", errors="replace")
        assert result.returncode == 0 or result.stderr.startswith(f"warpwave: {name}:"), data


def test_the_lines_of_the_first_rocprof_are_ignored_with_a_remark():
    flags = job_file("old.txt", "pmc : A\nrange: 1 : 4\ngpu: 0\nkernel: add\n")
    (line,) = warpwave(*flags, "--echo", "--", "true", check=True).stderr.splitlines()
    assert "old.txt:2: ignoring 3 lines" in line


def test_flags_apply_to_every_job_and_may_not_contradict_it():
    flags = job_file("a.yml", "jobs:\n- output_format: [json, csv]\n- stats: true\n  preload: a.so")
    first, second = options(*flags, "-T", "-f", "csv", "json", env={"ROCPROF_STATS": "0"})
    assert [job["truncate_kernels"] for job in (first, second)] == ["yes", "yes"]
    assert [job["stats"] for job in (first, second)] == ["no", "yes"]
    assert "a.yml:3: stats is 'yes' here, but 'no' on the command" in mistake(*flags, "--stats=0")


def test_each_job_has_its_own_environment():
    flags = job_file("a.yml", "jobs:\n- preload: libm.so.6\n- kernel_trace: true")
    result = warpwave(*flags, "--", "sh", "-c", 'echo "[$LD_PRELOAD]"', env={"LD_PRELOAD": ""})
    assert ["libm.so.6" in line for line in result.stdout.splitlines()] == [True, False]


@counts
@pytest.mark.parametrize(
    ("name", "text", "flags", "expected"),
    [
        ("a.txt", f"pmc: {CLOCK}", "", {"pmc_1": {CLOCK}}),
        ("a.yml", "jobs: [kernel_trace: true]", "", {".": set()}),
        ("a.yml", "jobs: [kernel_trace: true]", f"--pmc {CLOCK}", {"pass_1": {CLOCK}}),
        (
            "a.txt",
            f"pmc: {FAULTS}",
            f"--pmc {CLOCK}",
            {".": {CLOCK, FAULTS}, "pass_1": {CLOCK}, "pmc_2": {FAULTS}},
        ),
        (
            "a.yml",
            f"jobs: [pmc: {CLOCK}, pmc: {FAULTS}]",
            "",
            {".": {CLOCK, FAULTS}, "pass_1": {CLOCK}, "pass_2": {FAULTS}},
        ),
        (
            "a.yml",
            f"jobs: [pmc: {CLOCK}, kernel_trace: true]",
            "",
            {"pass_1": {CLOCK}, "pass_2": set()},
        ),
        ("a.txt", f"pmc: {CLOCK}\npmc: {FAULTS}", "--replay-mode kernel", {".": {CLOCK, FAULTS}}),
    ],
    ids=range(7),
)
def test_passes_have_their_folders_and_like_ones_are_merged(name, text, flags, expected):
    words = (*job_file(name, text), *flags.split(), "-f", "csv", "-o", "t")
    warpwave(*words, "--", WORK, "alpha", check=True)
    assert {folder: counters(f"{folder}/t") for folder in folders()} == expected


@counts
def test_each_job_has_its_own_filter_and_output():
    jobs = [
        {"pmc": CLOCK, "kernel_include_regex": "beta", "output_file": "b"},
        {"pmc": CLOCK, "kernel_iteration_range": "[2-3]", "output_directory": "d"},
    ]
    flags = job_file("a.json", json.dumps({"jobs": jobs}))
    env = {"ROCPROF_OUTPUT_FILE_NAME": "t"}
    warpwave(*flags, "-f", "csv", "--", WORK, "alpha=4", "beta", env=env, check=True)
    assert folders() == ["d/pass_2", "pass_1"]
    first, second = (Trace(at).rows("counter_collection") for at in ("pass_1/b", "d/pass_2/t"))
    assert [row["Kernel_Name"] for row in first] == ["beta"]
    assert sorted(row["Dispatch_Id"] for row in second) == [2, 3]
