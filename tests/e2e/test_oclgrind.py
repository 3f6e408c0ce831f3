"""Thread trace and exact counts on Oclgrind: the cases of tests/tool_api, and the command."""

import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, TESTS, Trace, printed_number, run, trace, warpwave
from tool_api.cases import cases, run_case

OCLGRIND_TESTS = PROGRAMS / "oclgrind_tests"
WORK = PROGRAMS / "simulated_work"
TRACE_ALL = ("--att", "--kernel-iteration-range", "1-1000")  # by default, each kernel just once
END_MARK = b"\xffWWTREND"

if not OCLGRIND_TESTS.exists():
    pytest.skip("warpwave was built without Oclgrind", allow_module_level=True)


@pytest.fixture(autouse=True)
def on_oclgrind(monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(PROGRAMS / "oclgrind_vendors"))
    monkeypatch.setenv("TEST_PLATFORM", "Oclgrind")


@pytest.mark.parametrize("case", list(cases(OCLGRIND_TESTS)))
def test(case):
    run_case(OCLGRIND_TESTS, case)


def counters(made):
    """The values by name, for each dispatch in order."""
    values = defaultdict(dict)
    for row in made.rows("counter_collection"):
        values[row["Dispatch_Id"]][row["Counter_Name"]] = float(row["Counter_Value"])
    return [values[dispatch] for dispatch in sorted(values)]


def instructions_by_dispatch(made):
    totals = Counter()
    for row in made.rows("instruction_counts"):
        totals[row["Dispatch_Id"]] += row["Executions"]
    return [totals[dispatch] for dispatch in sorted(totals)]


def raw_traces():
    return [path.read_bytes() for path in Path().glob("t_dispatch_*.att")]


def test_counts_by_line_are_what_the_source_implies():
    made = trace(WORK, "mirror", 3, flags=("--att",))
    by_line = Counter()
    for row in made.rows("instruction_counts"):
        assert (row["Kernel_Name"], row["Function"]) == ("mirror", "mirror")
        assert row["Executions"] == row["Thread_Executions"]
        if found := re.search(r"\b(load|store)\b|barrier|atomic_inc", row["Instruction"]):
            by_line[row["Instruction_Comment"], found[0]] += row["Executions"]
    assert by_line == {
        ("input.cl:7", "load"): 8 * 3,
        ("input.cl:8", "store"): 8,
        ("input.cl:9", "barrier"): 8,
        ("input.cl:10", "load"): 8 * 2,
        ("input.cl:10", "store"): 8,
        ("input.cl:11", "atomic_inc"): 8,
    }
    assert [raw.endswith(END_MARK) for raw in raw_traces()] == [True]
    assert "sum += in[round * 8" in warpwave("summary", "t_results.wwt", check=True).stdout


def test_every_listed_counter_is_exact():
    listing = warpwave("list", check=True).stdout
    names = re.search(r"For --pmc:\n((?:  .*\n)+)", listing)[1].split()
    made = trace(WORK, "mirror", 3, flags=("--att", "--pmc", *names))
    (values,) = counters(made)
    (total,) = instructions_by_dispatch(made)
    classes = {name: values.pop(name) for name in names if name.endswith("_instructions")}
    assert sum(classes.values()) == total
    assert (classes["memory_instructions"], classes["float_instructions"]) == (8 * 8, 0)
    accesses = {"global_load": 24, "global_store": 8, "global_atomic": 8, "constant_load": 8}
    accesses |= {"local_load": 8, "local_store": 8}
    assert {name: value for name, value in values.items() if value != 0} == {
        **{f"{name}s": count for name, count in accesses.items()},
        **{f"{name}_bytes": 4 * count for name, count in accesses.items()},
        **dict.fromkeys(["instructions", "INSTRUCTIONS"], total),
        **dict.fromkeys(["work_items", "SQ_WAVES", "barriers"], 8),
        "work_groups": 2,
        "BYTES_READ": 4 * (24 + 8 + 8),
        "BYTES_WRITTEN": 4 * (8 + 8),
    }


def test_counts_on_several_threads_equal_those_of_a_trace():
    def instructions(flag):
        env = {"OCLGRIND_NUM_THREADS": 4}
        return instructions_by_dispatch(trace(WORK, "mirror", 5000, flags=(flag,), env=env))

    assert instructions("--instruction-counts") == instructions("--att")


def test_a_full_buffer_cuts_the_trace_and_not_the_counts():
    whole = instructions_by_dispatch(trace(WORK, "mirror", 5000, flags=("--att",)))
    (raw,) = raw_traces()
    assert len(raw) < whole[0] / 2
    made = trace(WORK, "mirror", 5000, flags=("--att", "--att-buffer-size", 4096), lossless=False)
    assert raw_traces() == [raw[:4096]]
    assert instructions_by_dispatch(made) == whole
    assert "--att-buffer-size" in made.result.stderr


def test_results_go_to_their_own_dispatch_whatever_the_order_of_running():
    made = trace(WORK, "reversed_queues", flags=("--pmc", "global_loads"))
    assert counters(made) == [{"global_loads": 8}, {"global_loads": 40}]


def test_each_new_context_is_followed():
    made = trace(WORK, "many_contexts", 8, flags=("--pmc", "global_atomics"))
    assert counters(made) == [{"global_atomics": 1}] * 8


def test_a_replayed_kernel_takes_effect_once():
    flags = ("--replay-mode", "kernel", "--pmc", "global_loads", "--pmc", "barriers")
    made = trace(WORK, "mirror", 2, flags=flags)
    assert counters(made) == [{"global_loads": 16, "barriers": 8}]


@pytest.mark.parametrize(("flags", "traces"), [(["--kernel-trace"], 0), (TRACE_ALL, 2)])
def test_exit_runs_the_kernels_that_can_run(flags, traces):
    made = trace(WORK, "exit_without_flush", flags=flags, lossless=False)
    assert len(made.kernels()) == 2
    assert len(raw_traces()) == traces


def test_a_forked_child_is_counted_on_its_parents_queue():
    warpwave("--pmc", "global_loads", "-f", "csv", "-o", "%pid%", "--", WORK, "forks", check=True)
    pids = [path.name.split("_")[0] for path in Path().glob("*.wwt")]
    loads = [[each["global_loads"] for each in counters(Trace(pid))] for pid in pids]
    assert sorted(loads) == [[8], [16]]


def test_a_kernel_that_oclgrind_cannot_make_does_not_spoil_its_program():
    trace(WORK, "broken_neighbour", flags=("--att",))
    assert len(raw_traces()) == 1


def test_plain_tracing_has_oclgrinds_times_and_does_not_load_the_plug_in():
    made = trace(WORK, "timed", env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"})
    assert made.launching_functions() == {"clEnqueueNDRangeKernel": 1}
    (kernel,) = made.kernels()
    (wait,) = (call for call in made.calls().values() if call["Function"] == "clFinish")
    assert kernel["End_Timestamp"] <= wait["End_Timestamp"]
    duration_ns = kernel["End_Timestamp"] - kernel["Start_Timestamp"]
    assert duration_ns == printed_number(made.result.stdout, "duration_ns")
    loaded = "".join(path.read_text() for path in Path().glob("loaded.*"))
    assert "libwarpwave-opencl.so" in loaded
    assert "libwarpwave-oclgrind.so" not in loaded


def test_oclgrinds_other_plug_ins_still_work():
    env = {"OCLGRIND_INST_COUNTS": 1, "OCLGRIND_PLUGINS": "/no/such/plug-in.so"}
    made = trace(WORK, "mirror", 7, flags=("--att",), env=env)
    assert "/no/such/plug-in.so" in made.result.stderr
    its_own = re.findall(r"^ *([\d,]+) - ", made.result.stdout, re.M)
    assert instructions_by_dispatch(made) == [sum(int(n.replace(",", "")) for n in its_own)]


def test_a_missing_plug_in_is_named_before_the_program_starts():
    for folder in ("bin", "lib"):
        leave_out = shutil.ignore_patterns("*oclgrind*", "*cuda*", "*amd*")
        shutil.copytree(BUILD / folder, folder, symlinks=True, ignore=leave_out)
    result = run("bin/warpwave", "--att", "--", WORK, "timed")
    assert (result.returncode, result.stdout) == (2, "")
    assert "our plug-in does not load" in result.stderr


def test_the_example_prints_each_lines_traffic():
    env = {"ROCP_TOOL_LIBRARIES": BUILD / "examples/libtrace_lines.so"}
    made = trace(WORK, "mirror", 3, flags=("--att",), env=env)
    printed = made.result.stderr
    (total,) = instructions_by_dispatch(made)
    assert f"dispatch 1: 8 work-items, {total} instructions\n" in printed
    lines = re.findall(r"input.cl:(\d+): \d+ instructions, (\d+) bytes loaded, (\d+) sto", printed)
    traffic = {int(line): (int(loaded), int(stored)) for line, loaded, stored in lines}
    busy_lines = {line: sizes for line, sizes in traffic.items() if any(sizes)}
    assert busy_lines == {7: (96, 0), 8: (0, 32), 10: (64, 32), 11: (32, 32)}
    assert not re.search("warning|error", printed)


def test_clblast_still_passes_its_own_checks():
    made = trace("clblast_test_xaxpy", flags=(*TRACE_ALL, "--pmc", "instructions"))
    assert set(re.findall(r"(\d+) test\(s\) failed", made.result.stdout)) == {"0"}
    assert [raw.endswith(END_MARK) for raw in raw_traces()] == [True] * 144
    assert [each["instructions"] for each in counters(made)] == instructions_by_dispatch(made)


def test_pyopencl():
    flags = (*TRACE_ALL, "--pmc", "BYTES_READ", "BYTES_WRITTEN")
    made = trace(sys.executable, TESTS / "programs/axpy.py", flags=flags)
    assert counters(made) == [{"BYTES_READ": 8192, "BYTES_WRITTEN": 4096}] * 25
    assert len(raw_traces()) == 25
