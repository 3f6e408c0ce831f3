"""OpenMP events from LLVM's runtime, in the command's files and as a tool sees them."""

from collections import Counter
from pathlib import Path

import pytest

from harness import PROGRAMS, printed_number, run, trace, warpwave
from host_events import TOOL, events, run_with_tool

WORK = PROGRAMS / "openmp_work"
TWO_TEAMS = {
    "omp_thread_begin": 3,
    "omp_parallel_begin": 2,
    "omp_parallel_end": 2,
    "omp_implicit_task": 1 + 2 * 3,
    "omp_task_create": 2 * 4,
    "omp_mutex_acquired": 2 * 3,
}

pytestmark = pytest.mark.skipif(not WORK.exists(), reason="LLVM's libomp is not installed")


@pytest.mark.parametrize("value", [[], ["yes"], ["all"]])
def test_every_event_is_recorded(value):
    made = trace(WORK, "two_teams", flags=["--ompt-trace", *value])
    assert made.counts("ompt").items() >= {**TWO_TEAMS, "omp_thread_end": 3}.items()
    rows = made.rows("ompt_trace")
    takes_time = {(row["Function"], row["End_Timestamp"] > row["Start_Timestamp"]) for row in rows}
    assert ("omp_implicit_task", False) not in takes_time
    assert ("omp_task_create", True) not in takes_time
    assert {row["Domain"] for row in rows} == {"OMPT"}
    assert len({row["Thread_Id"] for row in rows}) == 3


def test_categories_choose_events():
    made = trace(WORK, "two_teams", flags=["--ompt-trace", "thread", "task"])
    names = {"omp_thread_begin", "omp_thread_end", "omp_task_create", "omp_task_schedule"}
    assert set(made.counts("ompt")) == names


@pytest.mark.parametrize("value", ["threads", "thread,task"])
def test_an_unknown_category_is_refused(value):
    result = warpwave("--ompt-trace", value, "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"'{value}'" in result.stderr


@pytest.mark.parametrize(
    ("flags", "has_tool"),
    [
        ([], 0),
        (["--ompt-trace=no"], 0),
        (["--tool", PROGRAMS / "libagent_tool.so"], 0),
        (["--ompt-trace"], 1),
    ],
)
def test_the_runtime_has_no_tool_unless_someone_asks(flags, has_tool):
    result = warpwave(*flags, "--", WORK, "two_teams", check=True)
    assert printed_number(result.stderr, "has_tool") == has_tool


def test_a_displaced_tool_of_the_users_is_named():
    made = trace(WORK, "two_teams", flags=["--ompt-trace"], env={"OMP_TOOL_LIBRARIES": "own.so"})
    assert "'own.so' of OMP_TOOL_LIBRARIES is not started" in made.result.stderr


def ids(result, *what):
    return sorted(event["id"] for event in events(result, *what))


@pytest.mark.parametrize("way", ["preload", "flag"])
def test_a_tool_gets_pairs_instants_and_a_record_of_each(way):
    if way == "preload":
        result = run_with_tool(WORK, "two_teams")
    else:
        result = warpwave("--tool", TOOL, "--", WORK, "two_teams", check=True)
    begun = events(result, "ENTER", "NONE")
    assert Counter(event["op"] for event in begun).items() >= TWO_TEAMS.items()
    assert all((event["what"] == "ENTER") == ("endpoint" in event) for event in begun)
    assert ids(result, "ENTER") == ids(result, "EXIT")
    assert ids(result, "ENTER", "NONE") == ids(result, "record")
    assert {record["size"] for record in events(result, "record")} == {104}
    assert events(result, "NONE", op="omp_parallel_begin", requested_parallelism="3")
    assert events(result, "EXIT", op="omp_sync_region", endpoint="2")
    assert events(result, "finalize", openmp=1)


@pytest.mark.parametrize(("scenario", "status"), [("team_at_exit", 0), ("exit_in_team", 5)])
def test_exit_with_the_runtime_at_work_finalizes_once_and_last(scenario, status):
    assert run(WORK, scenario).returncode == status
    result = warpwave("--ompt-trace", "--tool", TOOL, "--", WORK, scenario)
    assert result.returncode == status, result.stderr
    assert len(events(result, "finalize")) == 1
    assert "finalize" in result.stdout.splitlines()[-1]


def test_constructs_left_open_are_counted():
    made = trace(WORK, "exit_in_team", flags=["--ompt-trace"], status=5, lossless=False)
    assert "still open" in made.result.stderr


def test_a_forked_child_has_its_own_events():
    made = trace(WORK, "forks", flags=["--ompt-trace"])
    assert made.counts("ompt")["omp_parallel_begin"] == 2
    assert len(list(Path().glob("*_ompt_trace.csv"))) == 2
    assert "lost:" not in made.result.stderr
