"""Jobs of several ranks: real ones under Open MPI, and other launchers by their variables."""

import socket
from pathlib import Path

import perfetto_reader
import pytest
from jobs import JOB_WORK, KERNEL_CSV, kernel_counts, process_lines, record

from harness import MPIRUN, TESTS, WARPWAVE, Trace, needs_mpi, run, warpwave
from wwt import Wwt

HOST = socket.gethostname()
in_both_places = pytest.mark.parametrize("place", ["outside", "inside"])


def job(place, *flags, ranks=4, arguments=(), check=True):
    """`place` is the launcher's. Rank N launches N + 1 kernels."""
    launcher, profiler = (*MPIRUN, "-n", ranks), (WARPWAVE, *flags, "--")
    words = (*launcher, *profiler) if place == "outside" else (*profiler, *launcher)
    return run(*words, JOB_WORK, "mpi", *arguments, check=check)


def kernels_by_label(report):
    return {line["Process"]: int(line["Kernels"]) for line in process_lines(report)}


def expected_kernels(ranks):
    return {f"{HOST} rank {rank}": rank + 1 for rank in ranks}


def summary(*words):
    return warpwave("summary", *words, check=True).stdout


@needs_mpi
@in_both_places
@pytest.mark.parametrize("ranks", [4, 8])
def test_ranks_with_one_prefix_stay_apart_and_are_labelled(place, ranks):
    job(place, *KERNEL_CSV, "-d", "out", "-o", "t", ranks=ranks)
    counts = kernel_counts()
    assert sorted(counts.values()) == list(range(1, ranks + 1))
    assert all(prefix in ("out/t", f"out/t_rank{count - 1}") for prefix, count in counts.items())
    report = summary("out")
    assert kernels_by_label(report) == expected_kernels(range(ranks))
    assert f"{sum(counts.values())} records, none lost" in report
    assert "missing" not in report


@needs_mpi
def test_the_ranks_of_a_job_are_one_timeline_with_their_own_times():
    said = job("inside", "-f", "csv", "-d", "out", "-o", "%rank%").stderr
    assert kernels_by_label(said[said.index("4 processes") :]) == expected_kernels(range(4))
    warpwave("export", "out", "-f", "pftrace", check=True)
    slices = perfetto_reader.slices("out/timeline_results.pftrace")
    assert {(s.process, s.start) for s in slices if s.category == "kernel_dispatch"} == {
        (f"{HOST} rank {rank}: job_work", kernel["Start_Timestamp"])
        for rank in range(4)
        for kernel in Trace(f"out/{rank}").kernels()
    }


@needs_mpi
@in_both_places
def test_only_the_chosen_ranks_are_recorded(place):
    job(place, *KERNEL_CSV, "--profile-mpi-ranks", "0,2-3", "-o", "%rank%")
    assert kernel_counts() == {"0": 1, "2": 3, "3": 4}
    report = summary(".")
    assert "chose only ranks 0, 2-3" in report
    assert "missing" not in report


@needs_mpi
@in_both_places
def test_a_rank_that_the_job_lacks_is_an_error(place):
    result = job(place, "--profile-mpi-ranks", "0,4", check=False)
    assert result.returncode != 0
    assert "rank 4" in result.stderr


@needs_mpi
@in_both_places
@pytest.mark.parametrize("prefix", ["t", "t%rank%"])
def test_a_smaller_job_replaces_all_of_a_larger_one(place, prefix):
    job(place, *KERNEL_CSV, "-o", prefix)
    job(place, *KERNEL_CSV, "-o", prefix, ranks=2)
    assert sorted(kernel_counts().values()) == [1, 2]
    assert len(list(Path().iterdir())) == 2 * 3


@needs_mpi
def test_a_killed_rank_keeps_its_records_and_a_lost_one_is_named():
    assert job("inside", *KERNEL_CSV, "-o", "%rank%", arguments=[1], check=False).returncode != 0
    Path("2_results.wwt").unlink()
    report = summary(".")
    assert kernels_by_label(report) == expected_kernels([0, 1, 3])
    assert "missing: rank 2 of 4" in report


@pytest.mark.parametrize(
    ("variables", "flags"),
    [
        ("SLURM_PROCID={} SLURM_NTASKS=3 SLURM_JOB_ID=5 SLURM_STEP_ID=0", ()),
        ("RANK={} WORLD_SIZE=3 LOCAL_RANK=0 SLURM_PROCID=0 SLURM_NTASKS=1", ()),
        ("PMI_RANK={} PMI_SIZE=3", ()),
        ("ME={} ALL=3", ("--mpi-world-rank-variable", "ME", "--mpi-world-size-variable", "ALL")),
    ],
    ids=["slurm", "torchrun", "pmi", "other"],
)
def test_a_rank_that_starts_after_another_has_ended_does_not_replace_it(variables, flags):
    for rank in (2, 0):
        env = dict(word.split("=") for word in variables.format(rank).split())
        record(*flags, "-o", "t", count=rank + 1, env=env)
    report = summary(".")
    assert kernels_by_label(report) == expected_kernels([0, 2])
    assert "missing: rank 1 of 3" in report


def save_rank(rank, boot_s, kernel_s, error_ns=1_000_000, ending=(1, 0)):
    """A host of its own, which booted at that wall time. Its kernel ran at the other."""
    start_ns = (kernel_s - boot_s) * 10**9
    made = Wwt(pid=100, host=f"node{rank}", start=start_ns - 10)
    made.define("origin", f"machine{rank}", f"boot{rank}", *[""] * 5, [rank], 4)
    made.define("clock_pair", start_ns, kernel_s * 10**9, [error_ns] if error_ns else [])
    made.kernel(f"of {rank}", start_ns, start_ns + 7)
    made.save(f"job/{rank}_results.wwt", ending)


def test_late_killed_and_offset_ranks_make_one_timeline():
    save_rank(0, boot_s=1000, kernel_s=9000)
    save_rank(1, boot_s=8000, kernel_s=9002, ending=(2, 9))
    save_rank(3, boot_s=5, kernel_s=9060, ending=None)
    said = warpwave("export", "job", "-f", "pftrace", check=True).stderr
    slices = perfetto_reader.slices("job/timeline_results.pftrace")
    assert [(each.process, each.start - slices[0].start) for each in slices] == [
        ("node0 rank 0: program", 0),
        ("node1 rank 1: program", 2 * 10**9),
        ("node3 rank 3: program", 60 * 10**9),
    ]
    for text in (said, summary("job")):
        assert "missing: rank 2 of 4" in text
        assert "node1 rank 1 was killed by signal 9" in text
        assert "node3 rank 3 was cut off" in text
        assert "the alignment error is at most 2.000 ms" in text


def test_a_clock_that_is_not_synchronized_is_named():
    save_rank(0, boot_s=1000, kernel_s=9000)
    save_rank(1, boot_s=8000, kernel_s=9002, error_ns=None)
    assert "node1 did not report being synchronized" in summary("job")


def test_a_rank_on_a_really_offset_clock_is_put_in_its_place():
    offset = ("unshare", "--time", "--fork", "--boottime", 100_000)
    if run(*offset, "true").returncode != 0:
        pytest.skip("time namespaces are forbidden here")
    for rank in range(3):
        words = (WARPWAVE, *KERNEL_CSV, "-o", "%rank%", "--", JOB_WORK, "kernels", rank + 1)
        run(*offset * (rank == 1), *words, env={"PMI_RANK": rank, "PMI_SIZE": 3}, check=True)
    own_starts = [Trace(rank).kernels()[0]["Start_Timestamp"] for rank in range(3)]
    assert own_starts[0] < own_starts[2] < own_starts[1]
    warpwave("export", ".", "-f", "pftrace", check=True)
    slices = perfetto_reader.slices("timeline_results.pftrace")
    assert [each.process.split()[2] for each in slices] == ["0:", "1:", "1:", "2:", "2:", "2:"]


def test_an_unreadable_trace_does_not_hide_the_others_and_each_can_be_had_alone():
    save_rank(0, boot_s=1, kernel_s=9)
    save_rank(1, boot_s=1, kernel_s=9)
    assert summary("--each", "job").count("records, none lost") == 2
    Path("job/2_results.wwt").write_text("damaged")
    result = warpwave("summary", "job")
    assert (result.returncode, len(process_lines(result.stdout))) == (1, 2)
    assert "2_results.wwt' is not a warpwave trace" in result.stderr


def test_a_stored_trace_keeps_its_rank_and_clock_pairs():
    save_rank(0, boot_s=1, kernel_s=9)
    report = summary("job", TESTS / "data/format_1_rank.wwt")
    assert kernels_by_label(report) == {"node0 rank 0": 1, "vm rank 1": 3}
    assert "2 clocks were aligned" in report
