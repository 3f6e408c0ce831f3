#!/usr/bin/env python3
"""Adds the functions of the installed OpenCL headers to the tables in src/records/apis.

Operation ids are stored in traces and tools, so existing lines are never changed.
"""

import argparse
import re
from pathlib import Path

from api_tables import tables
from api_tables.probe import Probe
from api_tables.tables import Function, Spelling

COMMENT = "Made by tools/extract_opencl_table.py."
HEADERS = ("cl.h", "cl_gl.h", "cl_egl.h", "cl_ext.h")
DECLARATION = re.compile(
    r"extern\s+CL_API_ENTRY\s+(?P<result>[\w\s*]+?)\s*CL_API_CALL\s+"
    r"(?P<name>cl\w+)\s*\((?P<parameters>[^;]*)\)[^;()]*;"
)
# These provisional functions of cl_khr_command_buffer take other parameters in each revision.
UNSETTLED = re.compile(r"clCommand\w+KHR|clUpdateMutableCommandsKHR")


def read_header(path: Path) -> str:
    """Returns the header without its comments and attribute macros."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(), flags=re.DOTALL)
    return re.sub(r"\bCL_(?:API|EXT)_PREFIX\w*|\bCL_CALLBACK\b", "", text)


def describe(operation: int, declaration: re.Match[str], is_extension: bool) -> Function:
    name = declaration["name"]
    result = Spelling("".join(declaration["result"].split()))
    parameters = "" if UNSETTLED.fullmatch(name) else declaration["parameters"]
    return Function(operation, name, result, tables.parse_parameters(parameters), is_extension)


def missing_functions(known: list[Function], headers: Path) -> list[Function]:
    declarations = {
        match["name"]: match
        for header in HEADERS
        for match in DECLARATION.finditer(read_header(headers / header))
    }
    dispatch_table = read_header(headers / "cl_icd.h").split("struct _cl_icd_dispatch")[1]
    core = [name for name in re.findall(r"(cl[A-Z]\w+);", dispatch_table) if name in declarations]

    known_names = {function.name for function in known}
    missing = [name for name in dict.fromkeys([*core, *declarations]) if name not in known_names]
    return [
        describe(operation, declarations[name], is_extension=name not in core)
        for operation, name in enumerate(missing, start=len(known))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headers", type=Path, default=Path("/usr/include/CL"))
    parser.add_argument("--tables", type=Path, default=tables.FOLDER)
    arguments = parser.parse_args()
    functions_path = arguments.tables / "opencl.tsv"
    types_path = arguments.tables / "types/opencl.tsv"

    functions = tables.read_functions(functions_path)
    types = tables.read_types(types_path)
    missing = missing_functions(functions, arguments.headers)
    probe = Probe(
        "".join(f"#include <CL/{header}>\n" for header in HEADERS),
        [
            f"-I{arguments.headers.parent}",
            "-DCL_TARGET_OPENCL_VERSION=300",
            "-DCL_ENABLE_BETA_EXTENSIONS",
        ],
    )
    tables.write_types(types_path, COMMENT, types | probe.types_of(missing, types))
    tables.write_functions(functions_path, COMMENT, functions + missing)


if __name__ == "__main__":
    main()
