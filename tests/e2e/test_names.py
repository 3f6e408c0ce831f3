"""How kernels and agents are named, and that any name survives CSV."""

import csv
import random
import re
from pathlib import Path

import pytest

from harness import Trace, run, warpwave
from wwt import GPU, Wwt

AWKWARD = [
    b'say "hi"',
    b'"',
    b"a,b",
    b"back\\slash\\",
    b"two\nlines\r\n",
    b"nul\0inside",
    b"bad\xff\xc3",
    "größe 😀".encode(),
    b"",
    b"Very<" + b"Long<int>, " * 9000 + b"int>",
]

# The compiler mangles these, and the kernels are named after its symbols.
FUNCTIONS = """
#include <string>
#include <type_traits>
#include <vector>
enum class Mode { fast };
template <bool> struct Flag {};
template <int> struct Size {};
void plain(int*) {}
extern "C" void not_mangled() {}
static void internal() {}
std::string tagged() { return {}; }
void operators(void (*)(int), int (&)[3]) {}
void (*gives_function(int))(int) { return nullptr; }
namespace { void anonymous(std::vector<std::vector<int>>) {} }
namespace ns {
template <typename T> void scale(T*) {}
template <typename T, Mode> std::vector<T> with_result(T) { return {}; }
template <typename F> void launch(F f) { f(1); }
template <typename T> struct Box {
    template <typename U> static void member(U) {}
    void operator()(int) const& {}
    template <typename U> bool operator<(U) const { return false; }
    template <typename U> void operator>>=(U) {}
    int operator[](int) { return 0; }
    operator int() { return 0; }
    ~Box() {}
};
template <int N> std::enable_if_t<(N < 2)> if_less(Flag<(N > 0)>) {}
template <int N> Size<(N >> 1)> shifted(Size<(N << 1)>) { return {}; }
template <int N> Flag<(N >= 1)> at_least() { return {}; }
template <typename T> auto deduced(T t) -> decltype(t->size() < 1) { return false; }
template <typename T> void (*gives_pointer(T))(int) { return nullptr; }
}
void use(std::string text) {
    internal(), anonymous({}), ns::scale<float>(nullptr), ns::with_result<int, Mode::fast>(1);
    ns::launch([](int) {});
    ns::Box<Size<1>> box;
    box.member(1), box(1), box < 1, box >>= 1, box[1], int(box);
    ns::if_less<1>({}), ns::shifted<4>({}), ns::at_least<1>(), ns::deduced(&text);
    ns::gives_pointer(1);
}
"""
BARE_NAMES = [
    *("plain", "not_mangled", "internal", "tagged", "operators", "gives_function", "anonymous"),
    *("scale", "with_result", "launch", "member", "operator()", "operator()", "operator<"),
    *("operator>>=", "operator[]", "operator int", "~Box", "~Box", "if_less", "shifted"),
    *("at_least", "deduced", "gives_pointer", "use"),
]


def readable(name):
    return name.decode(errors="replace").replace("\0", "\ufffd")


def column(name, heading):
    with Path(f"t_{name}.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, strict=True))
    assert {len(row) for row in rows} == {len(rows[0])}
    return [row[rows[0].index(heading)] for row in rows[1:]]


def exported_names(names, *flags):
    made = Wwt()
    for name in names:
        made.kernel(name, 10, 20)
    warpwave("export", made.save("t.wwt"), "-f", "csv", *flags, check=True)
    return column("kernel_trace", "Kernel_Name")


def test_any_name_survives_in_every_file():
    made = Wwt()
    made.define("agent", GPU, 2, AWKWARD[0], AWKWARD[4], AWKWARD[6])
    for name in AWKWARD:
        made.counters(made.kernel(name, 10, 20), WAVES=[1])
        made.marker(name, 10, 20)
        made.call(name, 10, 20)
    warpwave("export", made.save("t.wwt"), "-f", "csv", "--stats", check=True)
    expected = [readable(name) for name in AWKWARD]
    assert column("kernel_trace", "Kernel_Name") == expected
    assert column("counter_collection", "Kernel_Name") == expected
    for domain in ("marker_api", "opencl_api"):
        assert column(f"{domain}_trace", "Function") == expected
    for domain in ("kernel", "marker_api", "opencl_api"):
        assert sorted(column(f"{domain}_stats", "Name")) == sorted(expected)
    assert column("agent_info", "Product_Name")[1] == "bad\ufffd\ufffd"


def test_malformed_text_is_mended_as_python_does_it():
    chance = random.Random(26)
    letters = (
        b'\0a"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff'
    )
    names = [bytes(chance.choices(letters, k=chance.randrange(7))) for _ in range(3000)]
    assert exported_names(names, "--stats") == [readable(name) for name in names]
    assert sorted(column("kernel_stats", "Name")) == sorted({readable(name) for name in names})


def test_truncation_gives_the_bare_name_of_what_a_compiler_mangles():
    Path("functions.cpp").write_text(FUNCTIONS)
    run("c++", "-std=c++17", "-w", "-c", "functions.cpp", check=True)
    listing = run("nm", "--defined-only", "functions.o", check=True).stdout
    of_library = re.compile(r"_ZN?K?(S[ta]|9__gnu)|_Z(nw|dl)|__clang|.*D5Ev")
    symbols = re.findall(r" [TtW] (\S+)", listing)
    ours = [symbol for symbol in symbols if not of_library.match(symbol)]
    assert set(exported_names(ours, "-T")) == set(BARE_NAMES)


def test_truncation_of_other_names():
    too_long_to_demangle = "_ZN7cutlass12_GLOBAL__N_16KernelI" + "4Tile" * 400 + "EEvPf"
    expected = {
        too_long_to_demangle: "Kernel",
        "_ZTSZ4mainE10vector_add": "vector_add",  # SYCL
        "void ns::readable<a<b>>(int) [clone .kd]": "readable",
        "Cijk_Ailk_Bljk_MT64x64.gfx942": "Cijk_Ailk_Bljk_MT64x64.gfx942",
        "two words": "two words",
        "_Z": "_Z",
        "_Z99short": "_Z99short",
        "()": "()",
        "operator)": "operator)",
    }
    assert exported_names(expected, "-T") == list(expected.values())


@pytest.mark.parametrize(
    ("flags", "counts"),
    [
        ([], {"void scale<float>(float*)": 2, "void scale<int>(int*)": 1, "range": 1}),
        (["-M"], {"_Z5scaleIfEvPT_.kd": 2, "_Z5scaleIiEvPT_": 1, "range": 1}),
        (["-T"], {"scale": 3, "range": 1}),
        (["-M", "-T"], {"scale": 3, "range": 1}),
    ],
)
def test_every_style_gives_the_same_totals(flags, counts):
    made = Wwt()
    made.define("kernel_symbol", 1, 1, 0, 0, 0, 0, 0, 0, ".kd")
    for name, duration in [
        ("_Z5scaleIfEvPT_", 1),
        ("_Z5scaleIfEvPT_", 20),
        ("_Z5scaleIiEvPT_", 300),
    ]:
        made.counters(made.kernel(name, 10, 10 + duration), WAVES=[1])
    made.counters(made.kernel("_Z5scaleIiEvPT_", 10, 4010, label=made.text("range")), WAVES=[1])
    warpwave("export", made.save("t.wwt"), "-f", "csv", "--stats", *flags, check=True)
    assert Trace().counts("kernel") == counts
    assert sum(row["TotalDurationNs"] for row in Trace().rows("kernel_stats")) == 4321
    for name in ("kernel_trace", "counter_collection"):
        assert set(column(name, "Kernel_Name")) == set(counts)
    summary = warpwave("summary", "t.wwt", *flags, check=True).stdout
    for name, count in counts.items():
        assert re.search(rf"\n  {re.escape(name)} +{count} ", summary)
        assert f"\n  {name}: {count} launch" in summary


@pytest.mark.parametrize(
    ("index", "host", "gpu"),
    [
        ("absolute", "Agent 0", "Agent 2"),
        ("relative", "Agent 0", "Agent 2"),
        ("type-relative", "CPU 0", "GPU 1"),
    ],
)
def test_agents_are_labelled_as_asked(index, host, gpu):
    made = Wwt()
    made.define("agent", 3, 2, "chip", "GPU maker", "Second GPU")
    made.counters(made.kernel("scale", 10, 20, agent=3), WAVES=[1])
    made.copy(8, 10, 20, destination=3)
    made.allocation(0x100, 8, 10, 20, agent=3)
    made.allocation(0x100, 0, 30, 40)
    warpwave("export", made.save("t.wwt"), "-f", "csv", "-A", index, check=True)
    assert column("kernel_trace", "Agent_Id") == column("counter_collection", "Agent_Id") == [gpu]
    assert column("memory_copy_trace", "Source_Agent_Id") == [host]
    assert column("memory_allocation_trace", "Agent_Id") == [gpu, ""]
    assert f"\n{gpu}: Second GPU\n" in warpwave("summary", "t.wwt", "-A", index).stdout
