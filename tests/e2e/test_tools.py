"""The project's own generator and checks."""

import re
import sys
from pathlib import Path

import pytest

from harness import TESTS, run


def test_the_table_has_every_function_of_opencl_3():
    header = Path("/usr/include/CL/cl.h").read_text()
    declared = set(re.findall(r"^\s*(cl[A-Z]\w+)\(", header, flags=re.MULTILINE))
    table = (TESTS.parent / "src/backends/opencl/functions.inc").read_text()
    assert len(declared) > 100
    assert declared <= set(re.findall(r"^CORE\(\d+, (\w+)", table, flags=re.MULTILINE))


def test_the_table_generator_only_appends():
    table = (TESTS.parent / "src/backends/opencl/functions.inc").read_text()
    kept = table[: table.index("CORE(100,")]
    Path("table").write_text(kept)
    generator = TESTS.parent / "tools/generate_opencl_table.py"
    run(sys.executable, generator, "--table", "table", check=True)
    assert Path("table").read_text().startswith(table[: table.index("EXTENSION(133,")])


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
