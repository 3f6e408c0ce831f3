#!/usr/bin/env python3
"""Rewrites the CUDA tables in src/records/apis from the headers of a CUDA toolkit.

Each layout is checked against the compiler's own for CUPTI's structs of parameters.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from api_tables import tables
from api_tables.probe import Probe
from api_tables.tables import BUILT_IN, Function, Spelling, Type

PRELUDE = """\
#include <cupti.h>
#include <generated_cudaGL_meta.h>
#include <generated_cuda_gl_interop_meta.h>
"""
OPENGL_STAND_IN = "typedef unsigned int GLenum, GLuint;\n"
USUAL_RESULTS = {"runtime": "cudaError_t", "driver": "CUresult"}
OTHER_RESULTS = {
    "cudaCreateChannelDesc": "struct cudaChannelFormatDesc",
    "cudaGetErrorName": "const char*",
    "cudaGetErrorString": "const char*",
}
# What the compiler cannot know: which integers are addresses, and what some structs mean.
FORMS = {
    r"CUdeviceptr(_v\d)?|CUmemGenericAllocationHandle": "handle",
    r"CU(tex|surf)Object|cuda(Texture|Surface)Object_t": "handle",
    r"dim3": "dim3",
    r"struct cudaExtent": "extent",
}
SKIPPED = 77  # the exit status that tests/CMakeLists.txt takes for a skipped test


def public_name(cupti_name: str) -> str:
    """The same as public_name() in src/backends/cuda/functions.cpp."""
    return re.sub(r"_v\d{4,}$", "", cupti_name)


def functions_of(domain: str, source: str) -> dict[str, Function]:
    """Returns the functions of the runtime or the driver by CUPTI's names for them."""
    structs = dict(re.findall(r"typedef struct (\w+)_params_st \{(.*?)\}", source, re.DOTALL))
    constants = re.findall(rf"CUPTI_{domain.upper()}_TRACE_CBID_(cu\w+)\s*=\s*(\d+)", source)
    functions = {}
    for cupti_name, number in constants:
        name = public_name(cupti_name)
        result = Spelling(OTHER_RESULTS.get(name, USUAL_RESULTS[domain]))
        parameters = tables.parse_parameters(structs.get(cupti_name, "").replace(";", ","))
        functions[cupti_name] = Function(int(number), name, result, parameters)
    return functions


def with_known_form(name: str, measured: Type) -> Type:
    forms = [form for pattern, form in FORMS.items() if re.fullmatch(pattern, name)]
    return replace(measured, form=forms[0]) if forms else measured


def check_layouts(probe: Probe, functions: dict[str, Function], types: Mapping[str, Type]) -> None:
    facts = []
    for cupti_name, function in functions.items():
        offsets, size = function.layout(types)
        struct = f"{cupti_name}_params"
        if function.parameters:
            facts.append(f"sizeof({struct}) == {size}")
        for parameter, offset in zip(function.parameters, offsets, strict=True):
            facts.append(f"offsetof({struct}, {parameter.name}) == {offset}")
            size = parameter.type.passed_as(types).size
            facts.append(f"sizeof({struct}::{parameter.name}) == {size}")
    probe.run(f"static_assert({fact});" for fact in facts)


def extract(probe: Probe, folder: Path) -> None:
    source = probe.preprocessed()
    domains = {domain: functions_of(domain, source) for domain in USUAL_RESULTS}
    functions = domains["runtime"] | domains["driver"]
    measured = probe.types_of(functions.values(), {})
    types = {name: with_known_form(name, description) for name, description in measured.items()}
    check_layouts(probe, functions, BUILT_IN | types)

    (version,) = probe.run(['std::printf("%d.%d", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);'])
    comment = f"Made by tools/extract_cuda_tables.py from CUDA {version}."
    (folder / "types").mkdir(exist_ok=True)
    tables.write_types(folder / "types/cuda.tsv", comment, types)
    for domain, found in domains.items():
        tables.write_functions(folder / f"cuda_{domain}.tsv", comment, found.values())


def compare_with_committed(folder: Path) -> int:
    for path in sorted(folder.rglob("*.tsv")):
        committed = tables.FOLDER / path.relative_to(folder)
        ours, toolkits = committed.read_text().splitlines(), path.read_text().splitlines()
        if ours[0] != toolkits[0]:
            print(f"{committed} is from another version of the toolkit")
            return SKIPPED
        if ours != toolkits:
            print(f"{committed} differs:", *sorted(set(ours) ^ set(toolkits)), sep="\n")
            return 1
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("includes", nargs="+", help="the folders of cuda.h and cupti.h")
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "GL").mkdir()
        Path(scratch, "GL/gl.h").write_text(OPENGL_STAND_IN)
        probe = Probe(PRELUDE, [f"-I{folder}" for folder in (scratch, *arguments.includes)])
        extract(probe, Path(scratch) if arguments.check else tables.FOLDER)
        return compare_with_committed(Path(scratch)) if arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
