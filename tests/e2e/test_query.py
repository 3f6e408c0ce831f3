import csv
import json
from pathlib import Path

import pytest

from harness import warpwave
from wwt import Wwt

HOSTILE = "x\"); DROP TABLE kernels; --\n,'é"
SQL = "SELECT name, SUM(duration) AS ns FROM kernels GROUP BY name ORDER BY ns"


@pytest.fixture(autouse=True)
def traces():
    for pid, name in ((1, "plain"), (2, HOSTILE)):
        made = Wwt(pid=pid)
        made.kernel(name, 100, 100 + 10 * pid)
        made.kernel(name, 900, 900 + 10 * pid)
        made.save(f"job/{pid}_results.wwt")


def test_rows_come_as_a_table_csv_or_json():
    table = warpwave("query", "job/1_results.wwt", SQL, check=True).stdout
    assert table.split()[:2] + table.split()[-2:] == ["name", "ns", "plain", "20"]
    rows = warpwave("query", "job", SQL, "-f", "CSV", check=True).stdout.splitlines(keepends=True)
    assert list(csv.reader(rows)) == [["name", "ns"], ["plain", "20"], [HOSTILE, "40"]]
    warpwave("query", "-f", "json", "-o", "out/rows.json", "job", "--start", 500, SQL, check=True)
    assert json.loads(Path("out/rows.json").read_text()) == [
        {"name": "plain", "ns": 10},
        {"name": HOSTILE, "ns": 20},
    ]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["job"], 2, "then the SQL"),
        (["job/1_results.wwt", "job/2_results.wwt"], 2, "then the SQL"),
        (["job", "SELECT nil FROM kernels"], 1, "no such column: nil"),
        (["job", "SELECT 1; SELECT 2"], 1, "one statement"),
        (["missing.wwt", "SELECT 1"], 1, "missing.wwt"),
        (["job", SQL, "-o", "job/1_results.wwt"], 1, "would replace an input"),
    ],
)
def test_a_mistake_is_named(words, status, cause):
    result = warpwave("query", *words)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr


def test_an_incomplete_trace_is_answered_with_a_warning():
    Wwt().save("cut.wwt", ending=None)
    result = warpwave("query", "cut.wwt", "SELECT COUNT(*) FROM kernels", check=True)
    assert "'cut.wwt': " in result.stderr
