"""rocprofv3's text tables."""

import re
from pathlib import Path

import pytest

from harness import OPENCL_WORK, warpwave
from wwt import HIP, Wwt

KERNEL_TABLE = """
ROCPROFV3 KERNEL_DISPATCH SUMMARY:

|                   NAME                   |     DOMAIN      |      CALLS      | DURATION (nsec) \
| AVERAGE (nsec)  | PERCENT (INC) |   MIN (nsec)    |   MAX (nsec)    |     STDDEV      |
|------------------------------------------|-----------------|-----------------|-----------------\
|-----------------|---------------|-----------------|-----------------|-----------------|
| größe                                    | KERNEL_DISPATCH |               2 |         4000040 \
|       2.000e+06 |     80.000160 |              40 |         4000000 |       2.828e+06 |
| two?lines                                | KERNEL_DISPATCH |               1 |         1000000 \
|       1.000e+06 |     19.999840 |         1000000 |         1000000 |       0.000e+00 |

"""


@pytest.fixture
def trace():
    made = Wwt()
    made.kernel("two\nlines", 100, 1_000_100)
    made.kernel("größe", 100, 140)
    made.kernel("größe", 100, 4_000_100)
    made.copy(8, 100, 2_000_100)
    made.call("clFinish", 100, 300)
    made.call("hipFree", 100, 200, api=HIP)
    return made.save("t_results.wwt")


def titles(text):
    return re.findall(r"ROCPROFV3 (.*)SUMMARY:", text)


def rows(text):
    lines = [line for line in text.splitlines() if "| " in line]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_a_table_has_rocprofv3s_layout_and_is_indented_unless_in_a_file(trace):
    group = ("export", trace, "--summary-groups", "KERNEL_DISPATCH")
    indented = re.sub(r"(?m)^(?=.)", "    ", KERNEL_TABLE)
    by_default = warpwave(*group, check=True)
    assert (by_default.stdout, by_default.stderr) == (indented, "")
    on_stderr = warpwave(*group, "--summary-output-file", "stderr", check=True)
    assert (on_stderr.stdout, on_stderr.stderr) == ("", indented)
    in_file = warpwave(*group, "--summary-output-file", "table", check=True)
    assert (in_file.stdout, in_file.stderr) == ("", "warpwave: wrote t_table.txt\n")
    assert Path("t_table.txt").read_text() == KERNEL_TABLE


def test_domains_come_first_then_groups_then_the_total(trace):
    groups = ("MEMORY_COPY|KERNEL_DISPATCH", ".*_API", "KERNEL", "HSA_API")
    result = warpwave("export", trace, "-S", "-D", "--summary-groups", *groups, check=True)
    text = result.stdout
    assert titles(text) == [
        *("HIP_API ", "KERNEL_DISPATCH ", "MEMORY_COPY ", "OPENCL_API "),
        *("KERNEL_DISPATCH + MEMORY_COPY ", "HIP_API + OPENCL_API ", ""),
    ]
    assert re.findall(r"group '(.*)' has no table", result.stderr) == ["KERNEL", "HSA_API"]
    calls = rows(text.split("ROCPROFV3")[6])[1:]
    assert [(row[0], row[5]) for row in calls] == [
        ("clFinish", "66.666667"),
        ("hipFree", "33.333333"),
    ]


@pytest.mark.parametrize(
    ("unit", "figures"),
    [
        ("usec", ["4000.04", "2.000e+03", "80.000160", "0.04", "4000", "2.828e+03"]),
        ("msec", ["4.00004", "2.000e+00", "80.000160", "0.00004", "4", "2.828e+00"]),
        ("sec", ["0.00400004", "2.000e-03", "80.000160", "0.00000004", "0.004", "2.828e-03"]),
    ],
)
def test_other_units(trace, unit, figures):
    result = warpwave("export", trace, "--summary-groups", "KERN.*", "-u", unit, check=True)
    header, first, _ = rows(result.stdout)
    assert [each for each in header if "(" in each and "INC" not in each] == [
        f"{name} ({unit})" for name in ("DURATION", "AVERAGE", "MIN", "MAX")
    ]
    assert first[3:] == figures


def test_a_run_writes_the_tables_that_an_export_does():
    flags = ("-S", "-D", "-u", "usec", "--summary-output-file", "tables")
    warpwave("-r", *flags, "-o", "t", "--", OPENCL_WORK, "kernels", check=True)
    warpwave("export", "t_results.wwt", *flags, "-o", "later", check=True)
    text = Path("t_tables.txt").read_text()
    assert {"KERNEL_DISPATCH ", "OPENCL_API ", ""} <= set(titles(text))
    assert text == Path("later_tables.txt").read_text()
