"""Perfetto and OTF2 files have every record once, with its own name and times, properly nested."""

import random
import resource
from collections import Counter
from pathlib import Path

import otf2_reader
import perfetto_reader
import pytest

from harness import OPENCL_WORK, TESTS, Trace, warpwave
from wwt import Wwt

READERS = {"pftrace": perfetto_reader, "otf2": otf2_reader}
TEN_YEARS_NS = 10 * 365 * 86_400 * 10**9 + 1  # which no double holds

pytestmark = pytest.mark.parametrize("format", READERS)


def export(path, format, *flags, **options):
    return warpwave("export", path, "-f", format, "-d", "out", "-o", "t", *flags, **options)


def read(format):
    return READERS[format].slices(f"out/t_results.{format}")


def exported(made, format, *flags):
    export(made.save("in_results.wwt"), format, *flags, check=True)
    return read(format)


def times(slices):
    return Counter((each.name, each.start, each.end) for each in slices)


def times_in_csv(trace):
    names = {"kernel": "Kernel_Name", "opencl_api": "Function", "memory_copy": "Direction"}
    return Counter(
        (row[column], row["Start_Timestamp"], row["End_Timestamp"])
        for domain, column in names.items()
        for row in trace.rows(f"{domain}_trace")
    )


def test_short_slices_nest_to_the_nanosecond_after_a_long_uptime(format):
    made, origin = Wwt(start=TEN_YEARS_NS), TEN_YEARS_NS
    # As they are recorded: by their ends, and ranges apart from calls.
    made.call("empty at the start", origin + 1, origin + 1, correlation=4)
    made.call("inner twin", origin + 1, origin + 4, correlation=3)
    made.call("outer twin", origin + 1, origin + 4, correlation=2)
    made.call("next", origin + 4, origin + 9, correlation=5)
    made.call("empty at the end", origin + 9, origin + 9, correlation=6)
    made.marker("range", origin + 1, origin + 9, correlation=1)
    for start in (2010, 10, 1010):
        made.kernel("kernel", origin + start, origin + start + 1000)
    found = exported(made, format)
    assert [(each.name, each.start - origin, each.end - origin, each.depth) for each in found] == [
        *(("range", 1, 9, 0), ("outer twin", 1, 4, 1), ("inner twin", 1, 4, 2)),
        *(("empty at the start", 1, 1, 3), ("next", 4, 9, 1), ("empty at the end", 9, 9, 0)),
        *(("kernel", start, start + 1000, 0) for start in (10, 1010, 2010)),
    ]
    assert len({each.lane for each in found}) == 2


def test_what_overlaps_is_not_cut_but_goes_on_another_lane(format):
    made = Wwt()
    made.call("call", 10, 30)
    made.marker("started in the call", 20, 40, operation=2)
    for name, start, end in (("a", 50, 70), ("b", 60, 90), ("c", 70, 80), ("d", 72, 74)):
        made.kernel(name, start, end)
    found = exported(made, format)
    assert [each.end for each in found] == [30, 40, 70, 90, 80, 74]
    assert {each.depth for each in found} == {0}
    call, marker, a, b, c, d = found
    assert len({call.lane, marker.lane, a.lane, b.lane, d.lane}) == 5
    assert c.lane == a.lane
    assert d.track == {"pftrace": a.track, "otf2": a.track + ", Lane 2"}[format]


def test_random_records_keep_their_times(format):
    chance, made, expected = random.Random(22), Wwt(), Counter()
    for index in range(3000):
        start = TEN_YEARS_NS + chance.randrange(400)
        end = start + chance.choice((0, 1, chance.randrange(10), chance.randrange(300)))
        add = chance.choice((made.call, made.marker, made.kernel))
        add(f"record {index}", start, end, thread=chance.choice((100, 101)))
        expected[f"record {index}", start, end] += 1
    assert times(exported(made, format)) == expected


def test_work_without_times_of_its_own_is_flagged(format):
    made = Wwt()
    made.kernel("measured", 10, 20)
    made.kernel("in a command buffer", 30, 40, timing=1)
    made.copy(8, 50, 50, timing=2)
    made.kernel("failed", 60, 60, timing=3)
    made.kernel("reversed", 80, 70, timing=99)
    assert [(each.args.get("timing"), each.end) for each in exported(made, format)] == [
        *((None, 20), ("batch", 40), ("missing", 50), ("failed", 60), ("unknown", 80))
    ]


def test_any_name_survives(format):
    names = [
        'a "b", \\c',
        "two\nlines\r\n",
        "",
        "größe 測",
        "T<" * 250_000,
        "nul\0after",
        "\udcff!",
    ]
    made = Wwt(host="h\udcff", command=("p\udcff", "\0"))
    for index, name in enumerate(names):
        made.kernel(name, 10 + index, 11 + index)
        made.marker(name, 30 + index, 31 + index)
    expected = [*names[:-2], "nul\ufffdafter", "\ufffd!"]
    assert [each.name for each in exported(made, format)] == 2 * expected


def test_kernels_are_named_as_asked(format):
    made = Wwt()
    made.kernel("_ZN4math5scaleIfEEvPT_", 10, 20)
    made.kernel("_ZN4math5scaleIfEEvPT_", 30, 40, label=made.text("step"))
    for flags, name in (
        ((), "void math::scale<float>(float*)"),
        (("-M",), "_ZN4math5scaleIfEEvPT_"),
        (("-T",), "scale"),
    ):
        assert [each.name for each in exported(made, format, *flags)] == [name, "step"]


def test_a_trace_without_records_gives_an_empty_timeline(format):
    assert exported(Wwt(), format) == []


@pytest.mark.parametrize("path", sorted(TESTS.glob("data/*.wwt")), ids=lambda path: path.stem)
def test_old_traces_export(format, path):
    export(path, format, check=True)
    export(path, "csv", check=True)
    kernels = [each for each in read(format) if each.category == "kernel_dispatch"]
    rows = Trace("out/t").rows("kernel_trace") or Trace("out/t").rows("counter_collection")
    sampled = {row["Dispatch_Id"] for row in Trace("out/t").rows("spm_counter_collection")}
    others = {each.start for each in kernels} - {row["Start_Timestamp"] for row in rows}
    assert len(others) <= len(sampled)
    assert len(kernels) >= len(Trace("out/t").rows("kernel_trace"))


@pytest.mark.parametrize("work", ["out_of_order", "command_buffer", "buffer_copies"])
def test_a_real_run_is_as_in_csv(format, work):
    flags = ("--runtime-trace", "-f", "csv", format, "-d", "out", "-o", "t")
    warpwave(*flags, "--", OPENCL_WORK, work, check=True)
    found = [each for each in read(format) if each.category != "memory_allocation"]
    assert times(found) == times_in_csv(Trace("out/t"))
    on_device = [each for each in found if each.category != "opencl_api"]
    assert on_device
    if format == "pftrace":
        flows = perfetto_reader.read("out/t_results.pftrace").flows
        assert times(target for _, target in flows) == times(on_device)
        assert all(source.name.startswith("clEnqueue") for source, _ in flows)


def test_a_full_disk_is_one_message_and_keeps_the_earlier_files(format):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    made = Wwt()
    made.kernel("earlier", 10, 20)
    exported(made, format)
    files = set(Path("out").rglob("*"))
    for start in range(2000):
        made.kernel("later", 100 + start, 101 + start)
    result = export(made.save("in_results.wwt"), format, preexec_fn=limit)
    assert result.returncode == 1
    assert f"cannot write 'out/t_results.{format}': File too large" in result.stderr
    assert "OTF2" not in result.stderr
    assert set(Path("out").rglob("*")) == files
    assert [each.name for each in read(format)] == ["earlier"]
