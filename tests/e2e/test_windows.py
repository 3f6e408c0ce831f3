"""The part of a timeline that --start, --end and the marker flags select."""

import random

import pytest

from harness import Trace, warpwave
from wwt import GPU, Wwt

START = 5_000_000_000_000
SECOND = 1_000_000_000


def at(seconds):
    return START + round(seconds * SECOND)


def ten_seconds(path="t_results.wwt", pid=100, late_s=0, has_markers=True):
    """Kernel kN runs from N + 0.1 to N + 0.9 seconds."""
    made = Wwt(pid=pid, start=START)
    for second in range(10):
        made.kernel(f"k{second}", at(second + 0.1), at(second + 0.9))
    made.call("clFinish", at(9.9), at(10) - 1)
    if has_markers:
        made.marker("warmed up", at(2 + late_s))
        made.marker("epoch 1", at(3 + late_s), at(5.5 + late_s))
        for second in (6, 7, 8):
            made.marker("step", at(second), at(second + 1))
    return made.save(path)


def kept(*words):
    warpwave("export", *words, "-f", "csv", "-o", "out", check=True)
    return "".join(row["Kernel_Name"][1] for row in Trace("out").rows("kernel_trace"))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "0123456789"),
        (["--start", at(7.1)], "789"),
        (["--start", at(7.1) + 1], "89"),
        (["--end", at(1.9)], "01"),
        (["--end", at(1.9) - 1], "0"),
        (["--start", "20%", "--end", "45.5%"], "23"),
        (["--start", "20%", "--end", "45.5%", "--inclusive", "no"], "234"),
        (["--start", "1.1s", "--end", "2900ms"], "12"),
        (["--start", "8000000us", "--end", "1min"], "89"),
        (["--start=-3s", "--end=-10%"], "78"),
        (["--start", "4.5s", "--end", "4.5s", "--inclusive", "no"], "4"),
        (["--marker", "epoch 1"], "34"),
        (["--marker", "epoch 1", "--inclusive", "no"], "345"),
        (["--start-marker", "warmed up", "--end-marker", "epoch 1"], "234"),
        (["--start-marker", "epoch 1", "--end", "70%"], "3456"),
    ],
)
def test_flags_select_kernels(flags, expected):
    assert kept(ten_seconds(), *flags) == expected


def test_the_window_is_stated_and_applies_to_statistics_and_summaries():
    trace = ten_seconds()
    result = warpwave("export", trace, "-f", "csv", "--stats", "--marker", "epoch 1", check=True)
    stated = f"the window is 3.00 s to 5.50 s of 10.0 s (timestamps {at(3)} to {at(5.5)})"
    assert stated in result.stderr
    assert Trace().counts("domain") == {"KERNEL_DISPATCH": 2, "MARKER_API": 1}
    summary = warpwave("summary", trace, "--marker", "epoch 1", check=True)
    assert [name in summary.stdout for name in ("k2", "k3", "k4", "k5")] == [0, 1, 1, 0]
    assert stated in summary.stdout + summary.stderr


def test_each_process_is_cut_at_its_own_marker():
    traces = [
        ten_seconds("a.wwt", pid=1),
        ten_seconds("b.wwt", pid=2, late_s=1),
        ten_seconds("c.wwt", pid=3, has_markers=False),
    ]
    assert kept(*traces, "--marker", "epoch 1") == "34" + "45" + "345"
    result = warpwave("export", *traces, "-f", "csv", "--marker", "epoch 1")
    assert "'epoch 1' is missing in 1 of 3 processes" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--marker", "epoch 2"], "no marker is named 'epoch 2': near it are 'epoch 1'\n"),
        (["--end-marker", "warm"], "near it are 'warmed up'\n"),
        (["--marker", "xyz"], "there are 'epoch 1', 'step', 'warmed up'\n"),
        (["--marker", "step"], "'step' occurs 3 times"),
        (["--marker", "step"], f"--start {at(6)} --end {at(9)}"),
        (["--marker", "warmed up"], "is a mark and no range"),
        (["--start", "60%", "--end", "40%"], "before it starts"),
        (["--start-marker", "epoch 1", "--end-marker", "warmed up"], "before it starts"),
        (["--end", "5"], "an offset from its start needs a unit"),
        (["--start", "11s"], "outside the run, which lasts 10.0 s"),
        (["--start", "1e300h"], "outside the run"),
        *(
            (["--start", bad], "is no time")
            for bad in ("1.5", "s", "101%", "nans", "2 days", "9" * 20)
        ),
        (["--start", "1s", "--start-marker", "step"], "not both"),
        (["--marker", "step", "--end", "1s"], "sets both ends"),
    ],
)
def test_a_bad_window_is_explained_and_nothing_is_written(flags, message, tmp_path):
    result = warpwave("export", ten_seconds(), "-f", "csv", "-d", "out", *flags)
    assert result.returncode in (1, 2)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_trace_without_markers_says_how_to_get_them():
    result = warpwave("export", ten_seconds(has_markers=False), "-f", "csv", "--marker", "a")
    assert "--marker-trace" in result.stderr


def test_values_and_counts_go_with_their_dispatch():
    made = Wwt()
    for start in (100, 200, 300):
        launch = made.kernel("scale", start, start + 50)
        made.counters(launch, WAVES=[start, 1])
        made.add("probed", count_rows=1, **launch)
        made.add("instruction_count", dispatch=launch["dispatch"], executions=start, kernel=1)
        made.add("pc_sample", time=start + 10, dispatch=launch["dispatch"], agent=GPU, count=1)
    warpwave("export", made.save("t.wwt"), "-f", "csv", "--start", 190, "--end", 260, check=True)
    assert [row["Counter_Value"] for row in Trace().rows("counter_collection")] == ["201.000000"]
    assert [row["Executions"] for row in Trace().rows("instruction_counts")] == [200]
    assert [row["Sample_Timestamp"] for row in Trace().rows("pc_sampling_host_trap")] == [210]


def test_no_block_with_a_wanted_record_is_passed_over():
    chance = random.Random(7)
    made = Wwt()
    spans = []
    for index in range(17_000):  # three blocks that overlap in time
        start = 10_000 + 10 * index + chance.randrange(-5000, 5000)
        spans.append((start, start + chance.choice([0, 5, 20_000])))
        made.call("clFinish", *spans[-1])
    trace = made.save("t.wwt")
    edges = [(spans[8191][0], spans[8191][1]), (spans[8192][0], spans[8192][0] + 300)]
    edges += [(start, start + 500) for start in chance.sample(range(10_000, 190_000), 3)]
    for first, last in edges:
        for inclusive, expected in [
            ("yes", [span for span in spans if first <= span[0] and span[1] <= last]),
            ("no", [span for span in spans if span[0] <= last and first <= span[1]]),
        ]:
            window = ("--start", first, "--end", last, "--inclusive", inclusive)
            warpwave("export", trace, "-f", "csv", *window, check=True)
            rows = Trace().rows("opencl_api_trace")
            assert [(row["Start_Timestamp"], row["End_Timestamp"]) for row in rows] == expected
