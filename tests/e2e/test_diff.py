"""warpwave diff, on traces whose times are known. bench/answers.py measures it on real runs."""

import json
import random
import re

import pytest

from harness import PROGRAMS, warpwave
from wwt import GPU, Wwt

US = 1000
GATE = ("--fail-above", "10%")


def save(path, kernels, ranges=None, spread=0.02, ending=(1, 0), count=100, rank=None, vendor=0):
    """Each name has a duration in us, or a list of those or of (duration, grid) to take in turn."""
    made, noise, now = Wwt(pid=100 + (rank or 0)), random.Random(path), US
    made.define("agent", GPU, 2, "chip", "Maker", "A GPU", "", 8, 32, 64, 0, vendor)
    if rank is not None:
        made.define("origin", "machine", "boot", *[""] * 5, [rank], 3)
    for index in range(count):
        for name, times in kernels.items():
            turn = times[index % len(times)] if isinstance(times, list) else times
            duration, grid = turn if isinstance(turn, tuple) else (turn, 256)
            end = now + round(duration * US * noise.uniform(1 - spread, 1 + spread))
            now = made.kernel(name, now, end, grid_x=grid)["end"]
        for name, duration in (ranges or {}).items():
            now = made.marker(name, now, now + duration * US)["end"]
    return made.save(path, ending)


def diff(a, b, *flags, **options):
    result = warpwave(
        "diff", save("a.wwt", a, **options), save("b.wwt", b, **options), "--json", *flags
    )
    answer = json.loads(result.stdout)
    assert answer["exit_status"] == result.returncode
    return result.returncode, {row["name"]: row for row in answer["kernels"]}


def test_a_kernel_that_is_a_fifth_slower_is_named_and_fails():
    status, rows = diff({"fast": 100, "slow": 100}, {"fast": 100, "slow": 120}, *GATE)
    assert (status, rows["slow"]["fails"], rows["fast"]["verdict"]) == (1, True, "same")
    assert abs(rows["slow"]["change_percent"] - 20) < rows["slow"]["noise_percent"] < 5
    text = warpwave("diff", "a.wwt", "b.wwt", *GATE).stdout
    assert re.search(r"^  slow +100 .* \+\d\d\.\d% +\d\.\d%  FAILS$", text, re.M), text
    assert warpwave("diff", "a.wwt", "b.wwt", "--fail-above", "25%").returncode == 0
    assert warpwave("diff", "a.wwt", "b.wwt").returncode == 0
    assert warpwave("diff", "b.wwt", "a.wwt", *GATE).returncode == 0


def test_a_change_within_the_noise_passes():
    status, rows = diff({"k": [10, 100, 200, 300]}, {"k": [10, 160, 170, 370]}, *GATE)
    assert (status, rows["k"]["verdict"]) == (0, "same")
    assert rows["k"]["change_percent"] > 10


@pytest.mark.parametrize(("after", "status"), [(100, 0), (120, 1)])
def test_a_machine_that_disturbs_most_launches_neither_fails_a_run_nor_hides_a_change(
    after, status
):
    disturbed = [1, 1.3, 1.9, 1.4, 2]
    assert diff({"k": 100}, {"k": [after * times for times in disturbed]}, *GATE)[0] == status
    assert diff({"k": [100 * times for times in disturbed]}, {"k": after}, *GATE)[0] == status


@pytest.mark.parametrize(("after", "status"), [(120, 0), (200, 1)])
def test_one_launch_must_change_much(after, status):
    assert diff({"k": 100}, {"k": after}, *GATE, count=1)[0] == status


@pytest.mark.parametrize(("after", "status"), [(9, 0), (30, 1)])
def test_a_kernel_under_a_hundredth_of_the_time_in_both_runs_cannot_fail(after, status):
    found, rows = diff({"big": 1000, "tiny": 3}, {"big": 1000, "tiny": after}, *GATE)
    assert (found, rows["tiny"]["verdict"]) == (status, "slower")


def test_a_few_large_launches_are_not_hidden_by_many_small_ones():
    before, after = ([(1, 64)] * 24 + [(large, 4096)] for large in (1000, 1300))
    assert diff({"k": before}, {"k": after}, *GATE, count=200)[0] == 1


def test_launches_of_one_shape_that_do_different_work_are_no_noise():
    status, rows = diff({"k": [50, 180]}, {"k": [60, 216]}, *GATE)
    assert (status, round(rows["k"]["change_percent"], -1)) == (1, 20)


def test_the_long_launches_of_a_kernel_decide_however_steady_the_short_ones_are():
    assert diff({"k": [5, 5, 900, 2000]}, {"k": [5, 5, 1350, 3000]}, *GATE)[0] == 1
    assert diff({"k": [5, 5, 900, 2000]}, {"k": [8, 8, 900, 2000]}, *GATE)[0] == 0


@pytest.mark.parametrize("after", [[100] + [500] * 4, [100] * 49 + [10_000]], ids=["most", "few"])
def test_launches_that_are_many_times_slower_fail_though_others_are_not(after):
    assert diff({"k": 100}, {"k": after}, *GATE, count=1000)[0] == 1


@pytest.mark.parametrize(("vendor", "status"), [(0x10DE, 1), (0, 0)], ids=["GPU", "CPU"])
def test_uneven_slowness_is_noise_only_where_the_host_runs_the_kernels(vendor, status):
    assert diff({"k": 100}, {"k": [100, 130, 190]}, *GATE, vendor=vendor)[0] == status
    assert diff({"k": 100}, {"k": [100] * 99 + [5000]}, *GATE, vendor=vendor)[0] == 0


def save_job(folder, times):
    for rank, us in times.items():
        save(f"{folder}/{rank}_results.wwt", {"k": us}, rank=rank)
    return folder


def test_one_slow_rank_fails_a_job():
    result = warpwave(
        "diff",
        save_job("a", {0: 100, 1: 100, 2: 100}),
        save_job("b", {0: 100, 1: 100, 2: 130}),
        *GATE,
    )
    assert (result.returncode, re.findall(r"(\S.*?)  .*FAILS", result.stdout)) == (1, ["rank 2: k"])


def test_a_job_that_lacks_a_rank_cannot_pass_but_two_ranks_can_be_compared():
    result = warpwave(
        "diff", save_job("a", {0: 100, 1: 100}), save_job("b", {0: 100, 1: 100}), *GATE
    )
    assert (result.returncode, "lacks rank 2" in result.stdout) == (2, True)
    assert warpwave("diff", "a/0_results.wwt", "a/1_results.wwt", *GATE).returncode == 0


def test_a_run_that_failed_or_lost_its_times_cannot_pass_and_more_launches_are_noted():
    whole = save("a.wwt", {"k": 10, "j": 10})
    assert (
        warpwave("diff", whole, save("failed.wwt", {"k": 10, "j": 10}, ending=(1, 3))).returncode
        == 2
    )
    made = Wwt()
    made.kernel("k", 10, 10, timing=2)
    made.kernel("j", 20, 20 + 10 * US)
    assert warpwave("diff", whole, made.save("untimed.wwt")).returncode == 2
    result = warpwave("diff", whole, save("long.wwt", {"k": 10, "j": 10}, count=300), *GATE)
    assert (result.returncode, "200 kernels, and B has 600" in result.stdout) == (0, True)


def test_a_new_shape_is_compared_with_the_old():
    assert diff({"k": [(100, 256)]}, {"k": [(130, 512)]}, *GATE)[0] == 1


def test_added_and_removed_kernels_are_listed_and_do_not_fail():
    status, rows = diff({"kept": 10, "old": 10}, {"kept": 10, "new": 90}, *GATE)
    assert (status, rows["old"]["verdict"], rows["new"]["verdict"]) == (0, "removed", "added")
    assert re.search(r"new .* added\n.*removed", warpwave("diff", "a.wwt", "b.wwt").stdout, re.S)


def test_a_slower_range_fails():
    a, b = (save(path, {"k": 10}, {"step": us}) for path, us in (("a.wwt", 100), ("b.wwt", 150)))
    result = warpwave("diff", a, b, *GATE)
    assert (result.returncode, bool(re.search(r"step .*FAILS", result.stdout))) == (1, True)


@pytest.mark.parametrize("ending", [None, (2, 9, 1)], ids=["cut off", "killed"])
@pytest.mark.parametrize("flags", [(), GATE])
def test_an_incomplete_trace_cannot_pass(ending, flags):
    whole, broken = save("a.wwt", {"k": 10}), save("b.wwt", {"k": 10}, ending=ending)
    for pair in ((whole, broken), (broken, whole)):
        result = warpwave("diff", *pair, *flags)
        assert (result.returncode, "b.wwt is incomplete" in result.stdout) == (2, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.wwt"], "give two traces"),
        (["a.wwt", "missing.wwt"], "missing.wwt"),
        (["a.wwt", "other.wwt"], "no timed kernel or range in common"),
        (["a.wwt", "a.wwt", "--fail-above", "0.1"], "such as 10%"),
        (["a.wwt", "a.wwt", "--fail-above", "nan%"], "such as 10%"),
        (["a.wwt", "a.wwt", "--start", "soon"], "is no time"),
    ],
)
def test_every_error_has_status_two(words, cause):
    save("a.wwt", {"k": 10})
    save("other.wwt", {"j": 10})
    result = warpwave("diff", *words)
    assert (result.returncode, cause in result.stdout + result.stderr) == (2, True), result


def test_real_runs_are_matched_by_name():
    for prefix in "ab":
        warpwave("-o", prefix, "--", PROGRAMS / "opencl_faults", "steps", 10, check=True)
    answer = json.loads(
        warpwave("diff", "a_results.wwt", "b_results.wwt", "--json", check=True).stdout
    )
    counts = {
        row["name"]: (row["a"]["count"], row["b"]["count"])
        for row in answer["kernels"] + answer["ranges"]
    }
    assert counts == {"work": (42, 42), "increment": (41, 41), "step": (40, 40), "solve": (40, 40)}
