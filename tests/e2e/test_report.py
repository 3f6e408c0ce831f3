"""warpwave report, in headless Chromium."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, TESTS, TIMEOUT_S, run, warpwave
from wwt import Wwt

US, MS = 1000, 1_000_000
HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"><!--<script>&amp;\u2028"
QUIET = (
    *("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,1400"),
    *(
        "--no-proxy-server",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ),
)


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, *words):
        warpwave("report", *words, "-o", "r.html", check=True)
        self.browser.get(Path("r.html").absolute().as_uri())
        self.paint()

    def paint(self):
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [each.get_attribute("textContent") for each in self.all(selector)]

    def click(self, selector, text=""):
        next(each for each in self.all(selector) if text in each.text).click()
        self.paint()

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def view(self):
        return tuple(self.value("[timeline.from, timeline.to]"))

    def picture(self):
        return self.value("document.getElementById('tracks').toDataURL()")

    def point_at(self, label, time_ns):
        """Gives actions that begin with the pointer over the first lane of a track."""
        from selenium.webdriver import ActionChains

        canvas = self.all("#tracks")[0]
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        start, end = self.view()
        width, height = canvas.size["width"], canvas.size["height"]
        x = 170 + (time_ns - start) / (end - start) * (width - 170)
        y = self.value(f"timeline.model.rows.find((row) => row.label === '{label}').top") + 34
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, x - width / 2, y - height / 2
        )


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if (driver := shutil.which("chromedriver")) is None:
        pytest.skip("needs Chromium")
    options = webdriver.ChromeOptions()
    for argument in QUIET:
        options.add_argument(argument)
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    with webdriver.Chrome(
        service=webdriver.chrome.service.Service(driver, env=env), options=options
    ) as started:
        started.set_script_timeout(TIMEOUT_S)
        yield started


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def three_kernels():
    made = Wwt()
    for name, at, length, count in (
        ("beta", 1, 300, 3),
        ("alpha", 5, 100, 2),
        ("gamma", 50, 4000, 1),
    ):
        for start in range(at * MS, (at + count) * MS, MS):
            call = made.call(
                "clEnqueueNDRangeKernel", start - 100 * US, start - 50 * US, correlation=start
            )
            made.kernel(
                name, start, start + length * US, correlation=call["correlation"], grid_x=6400
            )
    made.marker("load", 7 * MS, 49 * MS, correlation=7 * MS)
    made.allocation(1, 4096, MS, MS + 1)
    return made.save("t.wwt")


def test_the_kernel_table_sorts_filters_and_opens(page):
    page.open(three_kernels())
    names = "#kernels td.name"
    assert page.texts(names) == ["gamma", "beta", "alpha"]
    assert len(page.all("#kernels svg.histogram")) == 3
    for title, order in (("Count", "bag"), ("Count", "gab"), ("Kernel", "abg"), ("Median", "gba")):
        page.click("#kernels th button", title)
        assert "".join(name[0] for name in page.texts(names)) == order
    page.all("#kernel-filter")[0].send_keys("ALP")
    assert page.texts(names) == ["alpha"]
    page.click(names)
    assert "grid 6400" in page.texts("#kernels .details")[0]


def test_the_timeline_zooms_moves_and_leads_from_a_finding_to_its_gap(page):
    page.open(three_kernels())
    page.click("#zoom-all")
    whole, picture = page.view(), page.picture()
    page.click("#zoom-in")
    assert page.view() == pytest.approx((whole[1] / 4, 3 * whole[1] / 4))
    assert page.picture() != picture

    before = page.view()
    page.point_at("Main thread: ranges", 30 * MS).click_and_hold().move_by_offset(
        -100, 0
    ).release().perform()
    assert page.view()[0] > before[0]
    wheel = "new WheelEvent('wheel', {deltaY: -50, ctrlKey: true, clientX: 700})"
    page.value(f"document.getElementById('tracks').dispatchEvent({wheel})")
    assert page.view()[1] - page.view()[0] < 0.7 * (before[1] - before[0])
    page.click("#zoom-all")
    assert (page.view(), page.picture()) == (whole, picture)

    assert page.texts(".finding h3") == ["Idle during the range 'load'"]
    page.click("#zoom-in")
    page.click(".finding button")
    assert page.view()[0] <= 6.1 * MS < 50 * MS <= page.view()[1]


def test_a_kernel_tells_of_itself_and_has_an_arrow_from_its_launch(page):
    page.open(three_kernels())
    page.point_at("Agent 1: stream 1", 52 * MS).click().perform()
    assert page.texts("#tooltip") == ["gamma\n4.00 ms, from 50.0 ms\nSubmitted 100 µs earlier"]
    launches = "timeline.arrows().slices.map(({lane, index}) => lane.launch(index))"
    (launch,) = page.value(launches)
    assert launch["time"] == 50 * MS - 100 * US - 1
    assert page.value(f"timeline.model.tracks[{launch['track']}].label") == "Main thread: calls"
    page.point_at("Agent 1: memory", 30 * MS).perform()
    assert page.texts("#tooltip") == ["Agent 1: memory\n4.00 KiB"]


def test_names_are_text_everywhere(page):
    made = Wwt(host=HOSTILE, command=(HOSTILE,))
    made.define("frame", 1, "", 0, HOSTILE, HOSTILE, 3)
    made.define("stack", 1, [], [1])
    made.define("notice", 1, HOSTILE)
    made.marker(HOSTILE, MS, 30 * MS)
    made.call(HOSTILE + "\udcff\0", 2 * MS, 3 * MS)
    kernel = made.kernel(HOSTILE, 10 * MS, 20 * MS, stack=1)
    made.counters(
        kernel, **{HOSTILE: [1], "INSTRUCTIONS": [9], "BYTES_READ": [3], "BYTES_WRITTEN": [1]}
    )
    page.open(made.save("t.wwt"))
    for row in page.all("tr.opens"):
        row.click()
    page.point_at("Agent 1: stream 1", 15 * MS).perform()
    assert (page.all("img"), len(page.all("script"))) == (
        [],
        Path("r.html").read_text().count("<script"),
    )
    assert (
        page.texts("h1")
        == page.texts("#kernels td.name")
        == page.texts("#ranges td.name")
        == [HOSTILE]
    )
    assert page.texts("#tooltip")[0].startswith(HOSTILE)
    assert page.browser.title != "owned"
    assert "incomplete" in page.texts("#figures")[0]
    assert "<img" in page.texts("#warnings li")[0]


def test_counters_give_plots_and_a_roofline(page):
    made = Wwt()
    for name, at, instructions in (("copy", MS, 1e4), ("math", 3 * MS, 1e9)):
        kernel = made.kernel(name, at, at + MS)
        made.counters(kernel, INSTRUCTIONS=[instructions], BYTES_READ=[3e6], BYTES_WRITTEN=[1e6])
    page.open(made.save("t.wwt"))
    copy, math = (
        [float(dot.get_attribute(key)) for key in ("cx", "cy")]
        for dot in page.all("#roofline circle")
    )
    assert math[0] > copy[0] and math[1] < copy[1]
    assert "4.00 GB/s: the highest in this trace" in page.texts("#roofline p")[0]
    assert "Agent 1: INSTRUCTIONS" in page.value("timeline.model.rows.map((row) => row.label)")


def test_samples_give_hot_source(page):
    warpwave(
        "--pc-sampling",
        "--source-lines",
        "-o",
        "t",
        "--",
        PROGRAMS / "opencl_hot",
        "alternate",
        3,
        check=True,
    )
    page.open("t_results.wwt")
    assert any(
        re.match(r"\d+\.\d%\d.*step < thrice", line)
        for line in page.texts("#hot-source summary.source")
    )
    assert not page.all("#roofline")[0].is_displayed()


def test_many_records_are_aggregated_and_it_says_so(page):
    run(BUILD / "bench/make_trace", 400_000, "t.wwt", check=True)
    page.open("t.wwt")
    assert page.texts("#aggregation")[0].startswith("Aggregated: ")
    lanes = page.value("report.timeline.tracks.flatMap((track) => track.lanes)")
    assert sum(sum(lane[3::6]) for lane in lanes) == page.value("report.timeline.events") > 380_000
    page.open("t.wwt", "--end", "1%")
    assert "Aggregated" not in page.texts("#aggregation")[0]


def test_several_processes_an_empty_trace_and_an_old_one_load(page):
    page.open(three_kernels(), Wwt(pid=7).save("empty.wwt"))
    assert len(page.all("#processes tbody tr")) == 2
    for trace in ("empty.wwt", *TESTS.glob("data/format_*.wwt")):
        page.open(trace)
        assert page.texts("h1")[0]


def test_it_stays_under_20_mb_whatever_the_names():
    made = Wwt()
    for index in range(1, 6001):
        made.kernel(f"{index}" + "<" * 700, index * US, index * US + 10)
    warpwave("report", made.save("t.wwt"), check=True)
    assert 5e6 < Path("t.html").stat().st_size < 20e6


def test_it_replaces_no_trace_and_names_what_it_cannot_read():
    result = warpwave("report", three_kernels(), "-o", "t.wwt")
    assert (result.returncode, "would replace a trace" in result.stderr) == (1, True)
    result = warpwave("report", "missing.wwt")
    assert (result.returncode, "missing.wwt" in result.stderr) == (1, True)
    assert warpwave("report").returncode == 2
    assert [path.name for path in Path().iterdir()] == ["t.wwt"]
