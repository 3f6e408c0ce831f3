import shutil
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from harness import TESTS, WARPWAVE, run, summary_of, trace, warpwave
from wwt import Wwt

PACKAGE = TESTS.parent / "python"
ENV = {"PYTHONPATH": PACKAGE, "PYTHONDONTWRITEBYTECODE": 1, "WARPWAVE_COMMAND": WARPWAVE}


def python(code):
    Path("script.py").write_text(dedent(code))
    return sys.executable, "script.py"


def markers(code, *flags):
    rows = trace(*python(code), flags=flags or ("--marker-trace",), env=ENV).rows(
        "marker_api_trace"
    )
    rows.sort(key=lambda row: row["Start_Timestamp"])
    return [row["Function"] for row in rows if not row["Function"].startswith("roctx")]


RANGES = """
    import asyncio, warpwave

    @warpwave.range
    def plain(depth):
        "Its own words."
        return plain(depth - 1) if depth else 7

    @warpwave.range("named")
    def failing():
        raise KeyError

    @warpwave.range("task")
    async def task():
        await asyncio.sleep(0)
        return 1

    async def both():
        return await asyncio.gather(task(), task())

    with warpwave.range("größe\\0!"):
        assert (plain(1), plain.__doc__) == (7, "Its own words.")
        try:
            failing()
        except KeyError:
            warpwave.mark("caught")
    assert asyncio.run(both()) == [1, 1]
"""


@pytest.mark.parametrize("flag", ["--marker-trace", "--runtime-trace"])
def test_ranges_are_context_managers_and_decorators(flag):
    expected = ["größe\ufffd!", "plain", "plain", "named", "caught", "task", "task"]
    assert markers(RANGES, flag) == expected


def test_a_marked_program_runs_without_the_profiler_and_without_its_library():
    assert run(*python(RANGES), env=ENV, check=True).stderr == ""
    shutil.copytree(PACKAGE, "far/from/any/build")
    lost = {"PYTHONPATH": "far/from/any/build", "PATH": "", "WARPWAVE_COMMAND": ""}
    assert run(*python(RANGES), env=ENV | lost, check=True).stderr == ""


def test_pause_and_resume_choose_what_is_recorded():
    code = """
        import warpwave
        warpwave.mark("before")
        with warpwave.recording():
            with warpwave.recording():
                pass
            warpwave.mark("inside")
        warpwave.mark("between")
        warpwave.resume()
        warpwave.mark("resumed")
        warpwave.pause()
        warpwave.mark("after")
    """
    assert markers(code, "--marker-trace", "--selected-regions") == ["inside", "resumed"]


def test_the_roctx_module_has_the_usual_names():
    code = """
        import roctx
        from roctx.context_decorators import RoctxProfiler, RoctxRange

        @RoctxRange("decorated")
        def work():
            roctx.mark("mark")

        handle = roctx.rangeStart("started")
        assert (roctx.rangePush("pushed"), roctx.rangePush("deeper")) == (0, 1)
        assert (roctx.rangePop(), roctx.rangePop()) == (1, 0) and roctx.rangePop() < 0
        roctx.rangeStop(handle)
        roctx.nameOsThread("main")
        roctx.nameHipDevice("gpu", 0)
        roctx.profilerPause(roctx.getThreadId())
        roctx.mark("unheard")
        with RoctxProfiler(roctx.getThreadId()), RoctxRange("managed"):
            work()
        roctx.mark("unheard")
    """
    assert markers(code) == ["started", "pushed", "deeper", "managed", "decorated", "mark"]


def test_a_range_has_the_kernels_that_python_launched_in_it():
    script = TESTS / "programs/launching_lines.py"
    code = f"""
        import runpy, warpwave
        with warpwave.range("all"):
            runpy.run_path({str(script)!r})
    """
    warpwave("-o", "t", "--", *python(code), env=ENV, check=True)
    (row,) = summary_of("t_results.wwt")["ranges"]
    assert (row["name"], row["kernels"]) == ("all", 17)


@pytest.fixture
def package(monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("WARPWAVE_COMMAND", str(WARPWAVE))
    return __import__("warpwave")


def test_tables_load_into_pandas(package):
    made = Wwt()
    made.call("clFinish", 5, 50)
    made.kernel("it's", 10, 30)
    made.kernel("other", 30, 35)
    made.copy(4096, 40, 45)
    with package.load(made.save("-odd %p name.wwt")) as loaded:
        assert dict(loaded.kernels.groupby("name")["duration"].sum()) == {"it's": 20, "other": 5}
        assert (list(loaded.memory_copies["size"]), list(loaded.regions["name"])) == (
            [4096],
            ["clFinish"],
        )
        assert list(
            loaded.query("SELECT start FROM kernels WHERE name = ?", ["it's"])["start"]
        ) == [10]
        assert loaded.summary["devices"][0]["busy_ns"] == 30
        assert len(loaded.table("top_kernels")) == 2
        with pytest.raises(KeyError, match="memory_copies"):
            loaded.table('kernels"; --')


def test_a_generator_is_refused_as_its_range_would_be_empty(package):
    with pytest.raises(TypeError, match="generator"):
        package.range(lambda: (yield))


def test_a_bad_trace_is_an_error_and_an_incomplete_one_a_warning(package):
    with pytest.raises(package.TraceError, match=r"missing\.wwt"):
        package.load("missing.wwt")
    with pytest.warns(RuntimeWarning, match="incomplete"):
        package.load(Wwt().save("cut.wwt", ending=None))
