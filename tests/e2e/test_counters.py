"""--pmc, --spm and their filters, on PoCL's CPU device."""

import csv
import re
import signal
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from harness import (
    OPENCL_WORK,
    PROGRAMS,
    SKIPPED,
    WARPWAVE,
    Trace,
    pocl_only,
    printed_number,
    run,
    started,
    warpwave,
)

pytestmark = pocl_only("the counters are those of a CPU device")

WORK = PROGRAMS / "counted_work"
CSV = ("-f", "csv", "-o", "t")
CLOCK, FAULTS, SWITCHES = "task_clock_ns", "page_faults", "context_switches"
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}
TWO_PASSES = f"--pmc {CLOCK} --pmc {FAULTS}"
EXTRA = """rocprofiler-sdk:
  counters-schema-version: 1
  counters:
    - name: twice_the_faults
      description: Two for each, "of course"
      definitions:
        - expression: 2 * reduce(page_faults, sum)
    - name: a_quarter
      description: A fraction
      definitions:
        - expression: 1 / 4
"""


def count(flags, steps, status=0, **options):
    """Both are lists, or words with blanks between."""
    flags, steps = (words.split() if isinstance(words, str) else words for words in (flags, steps))
    result = warpwave(*flags, *CSV, "--", WORK, *steps, **options)
    assert result.returncode == status, result.stderr
    return result


def rows(prefix="t"):
    found = Trace(prefix).rows("counter_collection")
    return sorted(found, key=lambda row: row["Dispatch_Id"])


def cells(*columns, prefix="t"):
    return [tuple(row[column] for column in columns) for row in rows(prefix)]


def dispatches(prefix="t"):
    """The counters of each."""
    by_id = {}
    for row in rows(prefix):
        counters = by_id.setdefault(row["Dispatch_Id"], {})
        assert row["Counter_Name"] not in counters
        counters[row["Counter_Name"]] = float(row["Counter_Value"])
    return list(by_id.values())


def test_each_dispatch_has_one_row_for_each_counter_and_nothing_else_is_traced():
    result = count(["--pmc", f"{FAULTS},{CLOCK}", f"{FAULTS} {CLOCK}"], "touch=4096 touch=1024")
    assert sorted(path.name for path in Path().iterdir()) == [
        "t_agent_info.csv",
        "t_counter_collection.csv",
        "t_results.wwt",
    ]
    assert cells("Dispatch_Id", "Counter_Name") == [
        (1, FAULTS),
        (1, CLOCK),
        (2, FAULTS),
        (2, CLOCK),
    ]
    for counters, pages in zip(dispatches(), (4096, 1024), strict=True):
        assert pages <= counters[FAULTS] < pages + 200
        assert counters[CLOCK] > 0
    assert "none lost" in result.stderr
    assert re.search(r"Note: .*(one at a time|serializ)", result.stderr)
    assert re.search(r"touch: 2 launches.*\n +page_faults +2 +2,[567]\d\d +1,", result.stderr)
    assert warpwave("summary", "t_results.wwt", check=True).stdout in result.stderr


def test_a_row_agrees_with_the_kernel_trace():
    name = 'a "quoted", name'
    count(f"-r --kernel-rename --pmc {CLOCK}", ["width=3", "_Z5gammaPif", f"push={name}", "beta"])
    assert cells("Kernel_Name", "Grid_Size") == [("gamma(int*, float)", 3), (name, 3)]
    for row, kernel in zip(rows(), Trace().kernels(), strict=True):
        shared = row.keys() & kernel.keys()
        assert len(shared) == 14
        assert {column: row[column] for column in shared} == {c: kernel[c] for c in shared}


def test_filters_choose_launches_per_kernel_and_device():
    flags = "--kernel-include-regex a[lm] --kernel-exclude-regex two$ --kernel-iteration-range 2-3"
    steps = "alpha=4 alpha_two=4 beta=4 _Z5gammaPif=2 device=1 alpha=2"
    count(f"--kernel-trace --pmc {CLOCK} {flags}", steps, env=TWO_DEVICES)
    assert cells("Dispatch_Id", "Kernel_Name", "Agent_Id") == [
        (2, "alpha", "Agent 1"),
        (3, "alpha", "Agent 1"),
        (14, "gamma(int*, float)", "Agent 1"),
        (16, "alpha", "Agent 2"),
    ]
    assert len(Trace().kernels()) == 16


@pytest.mark.parametrize("words", [["1", "3-4"], ["[1,3-4]"], ["[3-4],[1]", "4"]])
def test_iteration_ranges_have_several_spellings(words):
    count(["--pmc", CLOCK, "--kernel-iteration-range", *words], "alpha=5")
    assert cells("Dispatch_Id") == [(1,), (3,), (4,)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--kernel-include-regex Alpha", "'Alpha' matched no kernel, so nothing"),
        ("--kernel-exclude-regex a", "'a' left no kernel, so nothing"),
        ("--kernel-exclude-regex beta", "'beta' matched no kernel"),
        ("--kernel-iteration-range 3", "--kernel-iteration-range matched no launch"),
    ],
)
def test_a_filter_that_matches_nothing_warns(flags, message):
    assert message in count(f"--pmc {CLOCK} {flags}", "alpha=2").stderr


def test_a_filter_without_counters_warns():
    assert "apply only to --pmc" in count("--kernel-include-regex beta", "alpha").stderr
    assert len(Trace().kernels()) == 1


def test_a_counter_can_be_limited_to_a_device():
    count(f"--pmc {CLOCK}:device=1 {FAULTS}", "alpha device=1 alpha", env=TWO_DEVICES)
    assert [list(counters) for counters in dispatches()] == [[FAULTS], [CLOCK, FAULTS]]
    assert "had no device 7" in count(f"--pmc {CLOCK}:device=7", "alpha", status=1).stderr


def test_only_the_selected_region_is_counted_and_paused_launches_are_no_iterations():
    flags = f"--selected-regions --pmc {CLOCK} --kernel-iteration-range 1-2"
    count(flags, "alpha=1000 resume width=2 alpha width=3 alpha=2 pause beta")
    assert cells("Kernel_Name", "Grid_Size") == [("alpha", 2), ("alpha", 3)]


def rounds(times):
    return " ".join(["resume width=2 alpha pause width=1 alpha"] * 4 * times)


@pytest.mark.parametrize(
    "steps", [rounds(1), f"hold {rounds(1)} release", f"{rounds(1)} exit=0"], ids=range(3)
)
def test_four_rounds_without_synchronization_give_four_records(steps):
    assert "none lost" in count(f"--selected-regions --pmc {CLOCK}", steps).stderr
    assert cells("Grid_Size") == [(2,)] * 4


def test_four_rounds_give_four_records_200_times_in_a_row():
    steps = " ".join(f"push={index} {rounds(1)} pop finish" for index in range(200))
    assert "none lost" in count(f"--selected-regions --kernel-rename --pmc {CLOCK}", steps).stderr
    assert Counter(cells("Kernel_Name", "Grid_Size")) == {(index, 2): 4 for index in range(200)}


def test_a_killed_program_keeps_its_results_and_owns_up_to_the_rest():
    result = count(f"--pmc {CLOCK}", "alpha=5 finish hold beta=3 kill", status=-signal.SIGKILL)
    assert cells("Kernel_Name") == [("alpha",)] * 5
    assert "3 counter results were lost: the process ended before" in result.stderr


def test_the_kernels_of_a_command_buffer_are_counted_as_lost():
    result = warpwave("--pmc", CLOCK, "--", OPENCL_WORK, "command_buffer")
    if result.returncode == SKIPPED:
        pytest.skip(result.stdout)
    assert re.search(r"\d counter results were lost: the kernels of a graph", result.stderr)
    assert result.returncode == 1


def test_an_unknown_counter_is_named_with_a_near_one_and_the_others_are_collected():
    result = count(f"--pmc page_fault {CLOCK} dram__bytes.sum", "alpha")
    assert re.search(rf"page_fault is not collected on device 0: .*'{FAULTS}'", result.stderr)
    assert "dram__bytes.sum is not collected" in result.stderr
    assert cells("Counter_Name") == [(CLOCK,)]


@pytest.mark.parametrize(("name", "env"), [("page_fault", {}), (CLOCK, {"POCL_DEVICES": "basic"})])
def test_a_run_that_collects_nothing_fails_and_the_program_does_not(name, env):
    result = count(f"--kernel-trace --pmc {name}", "alpha=2", status=1, env=env)
    assert "none of the requested counters could be collected" in result.stderr
    assert "2 counter results were lost" in result.stderr
    assert printed_number(result.stdout, "total") == 2
    assert (len(Trace().kernels()), rows()) == (2, [])


def test_kernels_that_wait_for_each_other_finish_and_are_not_given_values():
    flags = f"--max-stall 1 --pmc {CLOCK}"
    result = count(flags, "alpha finish meet", env={"POCL_MAX_PTHREAD_COUNT": 2})
    assert cells("Kernel_Name") == [("alpha",)]
    assert "2 counter results were lost" in result.stderr
    assert "stall limit" in result.stderr


def test_extra_counters_are_collected():
    Path("extra.yaml").write_bytes(b"\xef\xbb\xbf" + EXTRA.replace("\n", "\r\n").encode())
    count(f"-E extra.yaml --pmc twice_the_faults {FAULTS} a_quarter", "touch=64")
    (counters,) = dispatches()
    assert counters["twice_the_faults"] == 2 * counters[FAULTS] >= 128
    assert ',"a_quarter",2.50000000e-01,' in Path("t_counter_collection.csv").read_text()


def test_ratios_of_instances_are_not_added_up_without_a_word():
    Path("extra.yaml").write_text(EXTRA.replace("1 / 4", f"{FAULTS}/{CLOCK}"))
    result = count("-E extra.yaml --pmc a_quarter", "alpha", env={"POCL_MAX_PTHREAD_COUNT": "2"})
    assert "a_quarter divides for each of its instances" in result.stderr


@pytest.mark.parametrize("flags", ["--pmc-fast {}", "--pmc {} --pmc-fast", "-i job.yaml"])
def test_fast_counting_is_plain_counting_on_a_device_with_no_quicker_way(flags):
    Path("job.yaml").write_text(f"jobs:\n  - pmc_fast: [{FAULTS}]\n")
    result = count(flags.format(FAULTS), "alpha=2")
    (table,) = Path().rglob("t_counter_collection.csv")
    assert table.read_text().count(FAULTS) == 2
    assert "--pmc-fast is the same as --pmc on device 0" in result.stderr


def test_a_job_that_forbids_fast_counting_clashes_with_the_flag():
    Path("job.yaml").write_text(f"jobs:\n  - pmc: [{FAULTS}]\n    pmc_fast: false\n")
    result = count("-i job.yaml --pmc-fast", "alpha", status=2)
    assert "pmc_fast is 'no' here, but 'yes' on the command line" in result.stderr
    assert "--pmc-fast" not in count("-i job.yaml", "alpha").stderr


def test_batch_replay_counts_all_groups_in_one_run_on_any_device():
    result = count(f"--replay-mode batch {TWO_PASSES}", "alpha=2")
    assert printed_number(result.stdout, "total") == 2
    assert sorted(cells("Counter_Name")) == sorted([(FAULTS,), (CLOCK,)] * 2)
    assert "none lost" in result.stderr
    assert not Path("pass_1").exists()


def test_kernel_replay_gives_each_group_to_the_same_dispatch_and_keeps_the_results():
    flags = f"{TWO_PASSES} {CLOCK} --pmc {SWITCHES} --kernel-iteration-range 2-3"
    result = count(f"--kernel-trace --replay-mode kernel {flags}", "alpha=4")
    assert printed_number(result.stdout, "total") == 4
    assert cells("Dispatch_Id", "Counter_Name") == [
        (dispatch, name) for dispatch in (2, 3) for name in (FAULTS, CLOCK, SWITCHES)
    ]
    assert len(set(cells("Start_Timestamp"))) == 6
    assert len(Trace().kernels()) == 4
    assert "none lost" in result.stderr
    assert "were replayed" in result.stderr
    assert not Path("pass_1").exists()


def test_page_faults_are_counted_in_the_first_pass_of_a_replay():
    count(f"--replay-mode kernel {TWO_PASSES}", "touch=4096")
    assert 4096 <= float(dict(cells("Counter_Name", "Counter_Value"))[FAULTS]) < 4200


def test_a_kernel_that_cannot_be_replayed_runs_once_and_says_so():
    flags = f"--replay-mode kernel --kernel-replay-beta-enabled {TWO_PASSES} --pmc {SWITCHES}"
    result = count(flags, "hold alpha release")
    assert printed_number(result.stdout, "total") == 1
    assert cells("Counter_Name") == [(FAULTS,)]
    assert "2 counter results were lost: the kernel could not be replayed" in result.stderr


def test_a_launch_that_the_runtime_refuses_loses_nothing():
    flags = f"--replay-mode kernel {TWO_PASSES}".split()
    assert "none lost" in warpwave(*flags, "--", OPENCL_WORK, "kernels", check=True).stderr


def test_samples_cover_their_kernel():
    interval = "--spm-sample-interval 500 --spm-sample-interval-unit usec"
    flags = f"--kernel-trace --spm-beta-enabled --spm {CLOCK} {interval}"
    count(f"{flags} --kernel-include-regex spin", "alpha spin")
    samples = Trace().rows("spm_counter_collection")
    kernel = Trace().kernels()[1]
    assert {(row["Dispatch_Id"], row["Kernel_Name"]) for row in samples} == {(2, "spin")}
    assert samples[0]["Start_Timestamp"] < kernel["End_Timestamp"]
    assert samples[-1]["End_Timestamp"] > kernel["Start_Timestamp"]
    for row, following in pairwise(samples):
        assert row["Start_Timestamp"] < row["End_Timestamp"] <= following["Start_Timestamp"]
    assert sum(float(row["Counter_Value"]) for row in samples) > 1e6
    assert rows() == []
    assert "Counters, per sample" in warpwave("summary", "t_results.wwt").stdout


def test_an_interval_that_the_device_lacks_is_named():
    flags = f"--spm {CLOCK} --spm-sample-interval 7 --spm-sample-interval-unit"
    assert "the nearest that it can to 7 ns" in count(f"{flags} nsec", "alpha").stderr
    assert "no reference clock" in count(f"{flags} refclk_cycles", "alpha", status=1).stderr


def test_reruns_have_their_own_folders_and_are_merged():
    result = count(f"{TWO_PASSES} -d out", "touch=512 alpha=2")
    assert result.stdout == "total 2\n" * 2
    first, second = dispatches("out/pass_1/t"), dispatches("out/pass_2/t")
    assert [list(counters) for counters in first + second] == [[CLOCK]] * 3 + [[FAULTS]] * 3
    assert dispatches("out/t") == [one | other for one, other in zip(first, second, strict=True)]
    assert "differ" not in result.stderr
    assert "2 runs of the program" in warpwave("summary", "out/t_results.wwt").stdout


def test_an_absolute_prefix_keeps_the_passes_apart():
    warpwave(*TWO_PASSES.split(), "-o", Path.cwd() / "t", "--", WORK, "alpha", check=True)
    assert {str(path.parent) for path in Path().rglob("t_results.wwt")} == {".", "pass_1", "pass_2"}


def rerun(first, second, flags=TWO_PASSES):
    """Runs two shell commands, one in each pass. $0 is the program."""
    script = f"if [ -e ran ]; then {second}; else touch ran; {first}; fi"
    return warpwave(*flags.split(), *CSV, "--", "sh", "-c", script, WORK)


def test_launches_that_differ_between_reruns_are_reported_and_kept_apart():
    result = rerun("$0 alpha beta", "$0 alpha_two alpha width=2 beta")
    assert "the reruns differ: 3 of 4 dispatches" in result.stderr
    assert sorted(cells("Kernel_Name", "Grid_Size", "Counter_Name")) == [
        ("alpha", 1, FAULTS),
        ("alpha", 1, CLOCK),
        ("alpha_two", 1, FAULTS),
        ("beta", 1, CLOCK),
        ("beta", 2, FAULTS),
    ]
    assert [len(counters) for counters in dispatches()] == [2, 1, 1, 1]


def test_processes_are_matched_by_their_command_lines():
    result = rerun("$0 alpha; $0 beta; $0 alpha=2", "$0 beta; $0 alpha")
    merged = [
        cells("Kernel_Name", "Counter_Name", prefix=path.name.removesuffix("_results.wwt"))
        for path in Path().glob("*.wwt")
    ]
    assert sorted(merged) == [
        [("alpha", CLOCK), ("alpha", FAULTS)],
        [("alpha", CLOCK), ("alpha", CLOCK)],
        [("beta", CLOCK), ("beta", FAULTS)],
    ]
    assert result.stderr.count("counted in only 1 of 2 passes") == 1


def test_a_forked_child_counts_its_own_kernels():
    count(f"--selected-regions {TWO_PASSES}", "resume fork alpha=2")
    tables = [list(csv.DictReader(path.open())) for path in Path().glob("*counter_collection.csv")]
    assert [[row["Counter_Name"] for row in table] for table in tables] == [[CLOCK, FAULTS] * 2] * 2
    assert tables[0][0]["Process_Id"] != tables[1][0]["Process_Id"]


def test_the_first_failing_pass_stops_the_rest():
    result = rerun("$0 alpha", "$0 alpha exit=3", f"{TWO_PASSES} --pmc {SWITCHES}")
    assert result.returncode == 3
    assert "stopped at pass 2 of 3" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["pass_1", "pass_2", "ran"]


def test_a_signal_that_the_program_survives_stops_the_reruns():
    script = "trap 'exit 0' TERM; echo ready; while :; do :; done"
    with started(*TWO_PASSES.split(), "--", "sh", "-c", script) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.stdout.readline() == ""
        assert "stopped at pass 1 of 2" in process.communicate()[1]


@pytest.mark.parametrize("feed", ['"$@" <in', 'cat in | "$@"'])
def test_every_pass_reads_the_same_input(feed):
    Path("in").write_text("".join(f"{number}\n" for number in range(400_000)))
    result = run("sh", "-c", feed, "sh", WARPWAVE, *TWO_PASSES.split(), "--", "cksum", check=True)
    assert result.stdout == run("cksum", input=Path("in").read_text()).stdout * 2


def test_passes_get_the_same_environment_and_need_not_read_endless_input():
    program = ("sh", "-c", "head -n1; env | grep -v WARPWAVE_RUN_FOLDER")
    result = run("sh", "-c", 'yes | "$@"', "sh", WARPWAVE, *TWO_PASSES.split(), "--", *program)
    assert result.stdout.startswith("y\n")
    assert result.stdout == result.stdout[: len(result.stdout) // 2] * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--pmc", "--pmc needs a counter"),
        ("--pmc ,", "--pmc needs a counter"),
        ("--pmc --kernel-trace", "--pmc needs a counter"),
        ("--pmc A ./program", "put -- before the program"),
        ("--pmc A:device=x", "NAME:device=NUMBER, not 'A:device=x'"),
        ("--pmc A:gpu=1", "NAME:device=NUMBER"),
        ("--pmc " + "A" * 257, "up to 256 bytes"),
        ("--pmc A --spm B", "cannot be used in one run"),
        ("--spm B --replay-mode kernel", "cannot be used with --spm"),
        ("--replay-mode kernel", "needs --pmc"),
        ("--pmc A --replay-mode range", "application or kernel or batch, not 'range'"),
        ("--replay-mode batch", "--replay-mode batch needs --pmc"),
        ("--pmc A --pmc-fast B", "with names cannot be used with --pmc"),
        ("--pmc-fast A- no", "--pmc-fast takes names of letters"),
        ("--pmc-fast", "--pmc-fast needs a counter"),
        ("--pmc-fast A --replay-mode batch", "cannot be used with --pmc-fast"),
        ("--pmc A --kernel-replay-beta-enabled", "needs --replay-mode kernel"),
        ("--spm", "--spm needs a counter"),
        ("--pmc A --spm-sample-interval 5", "needs --spm"),
        ("--spm A --spm-sample-interval 0", "a whole number from 1"),
        ("--spm A --spm-sample-interval 1.5", "a whole number from 1"),
        ("--spm A --spm-sample-interval-unit days", "not 'days'"),
        ("--pmc A --kernel-include-regex (", "cannot use '(' as a regular expression"),
        ("--pmc A --kernel-exclude-regex *gemm*", "write .* for any text"),
        ("--pmc A --kernel-iteration-range 0", "counting up from 1, not '0'"),
        ("--pmc A --kernel-iteration-range 3-2", "not '3-2'"),
        ("--pmc A --kernel-iteration-range 3-", "not '3-'"),
        ("--pmc A --kernel-iteration-range 99999999999999999999", "FIRST-LAST"),
        ("--pmc A --kernel-iteration-range []", "needs an iteration"),
        ("--pmc A -E missing.yaml", "missing.yaml': No such file"),
        ("--pmc A -E .", "Is a directory"),
        ("--pmc A -E /dev/zero", "4 MiB"),
        ("--pmc A -E bad.yaml", "bad.yaml:7"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_flags_are_refused_before_the_program_runs(flags, message):
    Path("bad.yaml").write_text(EXTRA.replace("2 *", "2 * *"))
    result = warpwave(*flags.split(), "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_list_shows_devices_and_their_counters():
    agents = warpwave("list", "--agents", env=TWO_DEVICES, check=True).stdout
    assert re.findall(r"^Device (\d) \(Agent (\d)\)", agents, re.M)[:2] == [("0", "1"), ("1", "2")]
    listing = warpwave("list", "-d", "0", check=True).stdout
    assert {CLOCK, FAULTS, SWITCHES} <= set(listing.split())
    assert "Sample intervals: " in listing
    chosen = warpwave("list", "^PAGE_", check=True).stdout.split()
    assert FAULTS in chosen
    assert CLOCK not in chosen


def test_list_gives_details_as_rocprofv3_does():
    Path("extra.yaml").write_text(EXTRA)
    details = warpwave("list", "--details", "-E", "extra.yaml", "twice", check=True).stdout
    entry = (
        "Counter_Name        :\ttwice_the_faults\n"
        'Description         :\tTwo for each, "of course"\n'
        "Expression          :\t2 * reduce(page_faults, sum)\n"
        "Dimensions          :\tDIMENSION_INSTANCE[0:0]\n"
    )
    assert details.startswith("GPU:0\nName:")
    assert entry in details
    assert entry in warpwave("-L", "-E", "extra.yaml", check=True).stdout
    assert warpwave("--list-avail", "--", "echo", "ran", check=True).stdout.endswith("\nran\n")


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (f"-d 0 --pmc {CLOCK},{FAULTS}", 0, f"GPU:0\n\t{CLOCK}\t{FAULTS}\n"),
        (f"--spm {CLOCK}:device=0", 0, f"GPU:0\n\t{CLOCK}\n"),
        (f"--pmc {CLOCK} page_fault", 1, f"'{FAULTS}'"),
        (f"--pmc {CLOCK}:device=99", 1, "there is no device 99"),
        ("page_fualts", 1, f"'{FAULTS}'"),
        ("-d 99", 1, "there is no device 99"),
        ("-d x", 2, "--device takes a number"),
        ("(", 2, "regular expression"),
        (f"--agents --pmc {CLOCK}", 2, "list takes one of"),
    ],
)
def test_the_exit_status_of_list_tells(words, status, text):
    result = warpwave("list", *words.split())
    assert result.returncode == status
    assert text in (result.stderr if status else result.stdout)


def test_list_says_how_to_split_what_does_not_fit_one_pass_of_a_gpu():
    def check(*words):
        return warpwave("list", "-d", "0", *words, env={"WARPWAVE_CUDA_CHIP": "GH100"})

    if "SQ_WAVES" not in check().stdout:
        pytest.skip("needs the CUDA back end and CUPTI")
    result = check("--pmc", "SQ_WAVES", "smsp__sass_inst_executed_op_global_ld.sum", "BYTES_READ")
    assert result.returncode == 1
    groups = result.stderr.split(" --pmc ")[1:]
    assert len(groups) == 2
    assert [check("--pmc", group).returncode for group in groups] == [0, 0]
