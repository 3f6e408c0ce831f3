#!/usr/bin/env python3
"""Adds the functions of the installed OpenCL headers to src/backends/opencl/functions.inc.

Operation ids are stored in traces and tools, so existing lines are never changed.
"""

import argparse
import re
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "src/backends/opencl/functions.inc"
PREAMBLE = """\
// Made by tools/generate_opencl_table.py. Define both macros before including this file:
//   CORE(id, name, result type, (parameters), (arguments))  is in the loader's dispatch table
//   EXTENSION(id, name)                                     is looked up by name
"""
DECLARATION = re.compile(
    r"extern\s+CL_API_ENTRY\s+(?P<result>[\w\s*]+?)\s*CL_API_CALL\s+"
    r"(?P<name>cl\w+)\s*\((?P<parameters>[^;]*)\)[^;()]*;"
)


def read_header(path: Path) -> str:
    """Returns the header without its comments and attribute macros."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", path.read_text(), flags=re.DOTALL)
    return re.sub(r"\bCL_(?:API|EXT)_PREFIX\w*|\bCL_CALLBACK\b", "", text)


def split_parameters(text: str) -> list[str]:
    """Splits at the commas that are not inside a callback's own parameter list."""
    parameters = [""]
    depth = 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            parameters.append("")
        else:
            parameters[-1] += character
    tidy = [re.sub(r"\s*\*\s*", "* ", " ".join(p.split())).replace("* *", "**") for p in parameters]
    return [] if tidy == ["void"] else tidy


def parameter_name(parameter: str) -> str:
    match = re.search(r"\(\*\s*(\w+)\)", parameter) or re.search(r"(\w+)(?:\[\])?$", parameter)
    if match is None:
        raise ValueError(f"no name in the parameter '{parameter}'")
    return match[1]


def core_signature(declaration: re.Match[str]) -> str:
    parameters = split_parameters(declaration["parameters"])
    result = "".join(declaration["result"].split())
    return f"{result}, ({', '.join(parameters)}), ({', '.join(map(parameter_name, parameters))})"


def extend(table: str, headers: Path) -> str:
    """Returns the table with a line for each function that it lacks."""
    declarations = {
        match["name"]: match
        for header in ("cl.h", "cl_gl.h", "cl_egl.h", "cl_ext.h")
        for match in DECLARATION.finditer(read_header(headers / header))
    }
    dispatch_table = read_header(headers / "cl_icd.h").split("struct _cl_icd_dispatch")[1]
    core = [name for name in re.findall(r"(cl[A-Z]\w+);", dispatch_table) if name in declarations]

    known = re.findall(r"^[A-Z]+\(\d+, (\w+)", table, flags=re.MULTILINE)
    missing = [name for name in dict.fromkeys([*core, *declarations]) if name not in known]
    for operation, name in enumerate(missing, start=len(known)):
        if name in core:
            table += f"CORE({operation}, {name}, {core_signature(declarations[name])})\n"
        else:
            table += f"EXTENSION({operation}, {name})\n"
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headers", type=Path, default=Path("/usr/include/CL"))
    parser.add_argument("--table", type=Path, default=TABLE)
    arguments = parser.parse_args()
    table = arguments.table.read_text() if arguments.table.exists() else PREAMBLE
    arguments.table.write_text(extend(table, arguments.headers))


if __name__ == "__main__":
    main()
