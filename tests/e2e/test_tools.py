"""The project's own generator and checks."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import TESTS, run

API_TABLES = TESTS.parent / "src/records/apis"


def test_the_table_has_every_function_of_opencl_3():
    header = Path("/usr/include/CL/cl.h").read_text()
    declared = set(re.findall(r"^\s*(cl[A-Z]\w+)\(", header, flags=re.MULTILINE))
    rows = [line.split("\t") for line in (API_TABLES / "opencl.tsv").read_text().splitlines()[1:]]
    assert len(declared) > 100
    assert declared <= {row[1] for row in rows if row[-1] != "extension"}


def test_the_opencl_extractor_only_appends():
    table = (API_TABLES / "opencl.tsv").read_text()
    shutil.copytree(API_TABLES, "apis")
    Path("apis/opencl.tsv").write_text(table[: table.index("\n100\t")])
    extractor = TESTS.parent / "tools/extract_opencl_table.py"
    run(sys.executable, "-B", extractor, "--tables", "apis", check=True)
    assert Path("apis/opencl.tsv").read_text().startswith(table[: table.index("\n133\t")])


def test_the_generator_refuses_arguments_that_the_payload_has_no_room_for():
    shutil.copytree(TESTS.parent / "tools", "tools")
    shutil.copytree(API_TABLES, "src/records/apis")
    parameters = ", ".join(f"int a{index}" for index in range(25))
    with Path("src/records/apis/opencl.tsv").open("a") as table:
        table.write(f"1000\tclWide\tcl_int\t{parameters}\textension\n")
    result = run(sys.executable, "tools/generate_api_tables.py", "build")
    assert result.returncode == 1
    assert "the arguments of clWide take 200 bytes" in result.stderr


@pytest.mark.parametrize(
    ("folder", "header"),
    [
        ("runtime", '"trace/writer.hpp"'),
        ("collector", '"runtime/call.hpp"'),
        ("backends/cuda", '"backends/opencl/queue.hpp"'),
        ("runtime", "<CL/cl.h>"),
    ],
)
def test_the_include_check_keeps_the_halves_apart(folder, header):
    Path(folder).mkdir(parents=True)
    Path(folder, "file.cpp").write_text(f'#include "base/ids.hpp"\n#include {header}\n')
    result = run(sys.executable, TESTS.parent / "tools/check_includes.py", ".")
    assert result.returncode == 1
    assert result.stderr == f"{folder}/file.cpp: {folder} may not include {header[1:-1]}\n"
