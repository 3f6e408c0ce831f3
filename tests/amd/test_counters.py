"""--pmc and kernel replay on HIP and HSA. driver/counters.hpp has the rules for the values."""

import shutil
from pathlib import Path

import pytest

from amd_runtimes import ROCM, RUNTIMES
from counting_examples import DISPATCH_TOOLS, counted_dispatches
from harness import BUILD, warpwave

ONLY_ADD = ["--kernel-include-regex", "^add"]
TWO_PASSES = ["--replay-mode", "kernel", "--pmc", "SQ_WAVES", "--pmc", "TCC_HIT"]
ITEMS = 1 << 18  # of each kernel of the tour
HITS_PER_ITEM = 17 * (1 + 2 + 3 + 4)


def dispatches(made):
    by_id = {}
    for row in made.rows("counter_collection"):
        by_id.setdefault(row["Dispatch_Id"], {})[row["Counter_Name"]] = float(row["Counter_Value"])
    return [by_id[number] for number in sorted(by_id)]


def waves(made):
    return [counters["SQ_WAVES"] for counters in dispatches(made)]


def listing(*words, **variables):
    return warpwave("list", "-d", 0, *words, env=RUNTIMES[0].env(**variables))


def test_kernels_of_streams_and_graphs_are_counted(amd):
    made = amd.trace("hip_work", "tour", flags=["--pmc", "SQ_WAVES", "TCC_HIT", *ONLY_ADD])
    assert dispatches(made) == [
        {"SQ_WAVES": ITEMS / wave_size, "TCC_HIT": ITEMS * HITS_PER_ITEM}
        for wave_size in (64, 64, 64, 32, 64, 32)
    ]
    assert "serialized" in made.result.stderr


def test_four_windows_without_synchronization_give_four_records(amd):
    made = amd.trace("hip_life", "windows", flags=["--pmc", "SQ_WAVES", "--selected-regions"])
    assert waves(made) == [10, 20, 30, 40]


@pytest.mark.parametrize("batch", [1, 64])
def test_more_counted_kernels_than_the_queue_holds(amd, batch):
    made = amd.trace("hsa_work", "packets", 300, batch, flags=["--pmc", "SQ_WAVES"])
    assert waves(made) == list(range(1, 301))
    assert "Warning" not in made.result.stderr


def test_a_replay_gives_a_group_the_passes_that_it_needs(amd):
    events = {"TCC_HIT": 17, "TCC_MISS": 19, "TCC_REQ": 3, "TCC_EA_RDREQ": 2, "TCC_EA_WRREQ": 1}
    flags = ["--replay-mode", "kernel", "--pmc", *events, "--kernel-iteration-range", "1"]
    made = amd.trace("hip_work", "tour", flags=[*flags, *ONLY_ADD])
    assert dispatches(made) == [{name: ITEMS * event * 10 for name, event in events.items()}]


def test_a_replay_leaves_the_programs_results_and_runs_a_graph_once(amd):
    made = amd.trace("hip_work", "tour", flags=[*TWO_PASSES, *ONLY_ADD], lossless=False)
    replayed = {"SQ_WAVES": ITEMS / 64, "TCC_HIT": ITEMS * HITS_PER_ITEM}
    once = [{"SQ_WAVES": ITEMS / wave_size} for wave_size in (64, 32, 64, 32)]
    assert dispatches(made) == [replayed, replayed, *once]
    assert "run once: they are part of a graph" in made.result.stderr


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (["hip_work", "cooperative"], "they are cooperative"),
        (["hsa_work", "packets", 4, 2], "they are submitted together"),
        (["hsa_work", "packets", 4, 1], "they are given host memory"),
    ],
)
def test_a_kernel_that_cannot_be_replayed_is_counted_once(amd, program, reason):
    made = amd.trace(*program, flags=[*TWO_PASSES, *ONLY_ADD], lossless=False)
    assert {tuple(counters) for counters in dispatches(made)} == {("SQ_WAVES",)}
    assert reason in made.result.stderr


@pytest.mark.parametrize("tool", DISPATCH_TOOLS)
def test_the_examples_count(amd, tool):
    counted = counted_dispatches(tool, [amd.program("hsa_work"), "packets", 3, 1], amd.env())
    assert counted == [{"SQ_WAVES": number} for number in (1, 2, 3)]


def test_counters_are_listed_and_passes_checked_without_a_runtime():
    names = set(listing().stdout.replace(",", " ").split())
    assert {"SQ_WAVES", "TCC_HIT", "TCC_MISS", "BYTES_READ", "BYTES_WRITTEN"} <= names
    assert {"INSTRUCTIONS", "OCCUPANCY"} <= names
    assert "TD_TD_BUSY" not in names
    four = ["TCC_HIT", "TCC_MISS", "BYTES_READ", "BYTES_WRITTEN"]
    assert listing("--pmc", *four).returncode == 0
    result = listing("--pmc", *four, "TCC_REQ")
    assert result.returncode == 1
    assert f"--pmc {' '.join(four)} --pmc TCC_REQ" in result.stderr


@pytest.mark.skipif(Path("/opt/rocm").exists(), reason="this machine's ROCm would be found")
@pytest.mark.parametrize(
    ("missing", "remedy"),
    [("lib", "hsa-amd-aqlprofile package"), ("share", "rocprofiler-sdk package")],
)
def test_a_missing_part_of_rocm_is_named(missing, remedy):
    shutil.copytree(ROCM, "rocm", ignore=shutil.ignore_patterns(missing))
    amd = RUNTIMES[0]
    command = [amd.program("hsa_work"), "packets", 1, 1]
    result = warpwave("--pmc", "SQ_WAVES", "--", *command, env=amd.env(ROCM_PATH="rocm"))
    assert result.returncode == 1
    assert remedy in result.stderr


def test_a_radeon_counts_only_in_a_stable_power_state():
    topology = Path(shutil.copytree(BUILD / "tests/amd/driver/topology", "topology")).resolve()
    properties = topology / "nodes/1/properties"
    properties.write_text(properties.read_text().replace("90010", "110000"))
    for level, status in (("profile_standard", 0), ("auto", 1)):
        (topology / "performance_level").write_text(level + "\n")
        result = listing("--pmc", "SQ_WAVES", KFD_STAND_IN_TOPOLOGY=topology)
        assert result.returncode == status, result.stdout + result.stderr
    assert "write profile_standard to" in result.stdout + result.stderr
