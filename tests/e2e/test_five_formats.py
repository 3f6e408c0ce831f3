"""One run has the same records, names and times in every format."""

import pytest
from five_formats import FORMATS, assert_formats_agree

from harness import OPENCL_WORK, PROGRAMS, warpwave
from wwt import CUDA, HIP, HSA, Wwt

TEN_YEARS_NS = 10 * 365 * 86_400 * 10**9 + 1  # which no double holds


@pytest.mark.parametrize(
    ("program", "categories"),
    [
        ((OPENCL_WORK, "buffer_copies"), {"opencl_api", "memory_copy"}),
        ((OPENCL_WORK, "threads", 4, 300), {"opencl_api", "kernel_dispatch"}),
        ((PROGRAMS / "marker_work", "named_kernels"), {"marker_api", "kernel_dispatch"}),
        ((PROGRAMS / "marker_work", "nesting"), {"marker_api"}),
    ],
    ids=["copies", "threads", "ranges", "marks"],
)
def test_a_real_run(program, categories):
    warpwave("--runtime-trace", "-f", *FORMATS, "-o", "t", "--", *program, check=True)
    assert set(assert_formats_agree()) >= categories


def test_awkward_names_and_nanoseconds_after_a_long_uptime():
    names = ['a "b", c', "back\\slash", "two\nlines", "größe'); DROP TABLE x; --", "T<" * 5000]
    names.append("bad \udcff\udcfe bytes")
    made = Wwt(start=TEN_YEARS_NS)
    for index, name in enumerate(names):
        start = TEN_YEARS_NS + 10 * index
        made.marker(name, start + 1, start + 8)
        for offset, api in enumerate((CUDA, HIP, HSA)):
            call = made.call("launch", start + 2 + 2 * offset, start + 3 + 2 * offset, api=api)
        made.kernel(name, start + 8, start + 9, correlation=call["correlation"])
    warpwave("export", made.save("t_results.wwt"), "-f", *FORMATS, check=True)
    categories = ("marker_api", "cuda_api", "hip_api", "hsa_api", "kernel_dispatch")
    assert assert_formats_agree() == dict.fromkeys(categories, len(names))
