"""Compares the API tables with the vendor's headers, by how each value is passed.

A wrapper with the wrong parameters would corrupt the call that it forwards.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from api_tables.families import FAMILIES
from api_tables.probe import Probe
from api_tables.tables import Function, Spelling, Type

HIP = Probe("#include <hip/hip_runtime_api.h>\n", ["-D__HIP_PLATFORM_AMD__"])
SIGNATURE = r"""
template <typename T>
void put() {
    if constexpr (std::is_void_v<T>) {
        std::printf("void ");
    } else if constexpr (std::is_reference_v<T>) {
        put<void*>();
    } else {
        const char* how = std::is_floating_point_v<T> ? "real"
                          : std::is_scalar_v<T> || sizeof(T) == 8 ? "integer" : "struct";
        std::printf("%s%zu ", how, sizeof(T));
    }
}

template <typename Result, typename... Parameters>
void signature(Result (*)(Parameters...)) {
    put<Result>();
    (put<Parameters>(), ...);
    std::printf("\n");
}
"""


@dataclass(frozen=True)
class Comparison:
    count: int  # of the functions that the headers declare
    differences: dict[str, tuple[str, str]]  # the table's signature, then the header's


def passing_of(spelling: Spelling, types: Mapping[str, Type]) -> str:
    passed = spelling.passed_as(types)
    if passed.size == 0:
        return "void"
    how = {"real_number": "real", "record": "struct", "dim3": "struct", "extent": "struct"}
    return f"{how.get(passed.form, 'integer')}{passed.size}"


def declarations(source: str) -> Iterator[tuple[str, str]]:
    """Yields the names and types of the functions that preprocessed text declares."""
    nested = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    source = re.sub(rf'__attribute__\s*{nested}|\[\[.*?\]\]|extern(\s+"C")?', " ", source)
    for result, name, parameters in re.findall(
        rf"(?<=[;{{}}])\s*(\w[\w\s*]*?[\s*])(\w+)\s*({nested})\s*(?=;)", source
    ):
        without_defaults = re.sub(r"=[^,]*(?=,|\)$)", "", parameters)
        if not re.search(r"\b(return|typedef|else)\b", result):
            yield name, f"{result} (*){without_defaults}"


def compare(library: str, probe: Probe) -> Comparison:
    declared = dict(declarations(probe.preprocessed()))
    expected: dict[Function, str] = {
        function: " ".join(passing_of(spelling, family.types) for spelling in function.spellings)
        for family in FAMILIES
        for function in family.functions
        if family.library == library and function.name in declared
    }
    prelude = f"{probe.prelude}#include <cstdio>\n#include <type_traits>\n{SIGNATURE}"
    found = Probe(prelude, probe.flags).run(
        f"signature(static_cast<{declared[function.name]}>(nullptr));" for function in expected
    )
    differences = {
        function.name: (ours, theirs.strip())
        for (function, ours), theirs in zip(expected.items(), found, strict=True)
        if ours != theirs.strip()
    }
    return Comparison(len(expected), differences)


def test_hip():
    comparison = compare("hip", HIP)
    # The public header of 6.4 declares it wrongly, unlike the library's own table.
    comparison.differences.pop("hipDeviceGetTexture1DLinearMaxWidth", None)
    assert comparison.differences == {}
    assert comparison.count > 300


def test_hsa(amd):
    include = amd.hsa_library.parent.with_name("include")
    flags = ["-DAMD_INTERNAL_BUILD", f"-I{include}"]
    comparison = compare("hsa", Probe("#include <hsa/hsa_api_trace.h>\n", flags))
    assert comparison.differences == {}
    assert comparison.count > 190


def test_a_difference_is_noticed():
    header = "struct Big { char bytes[9]; }; int hipMalloc(char, double, Big);\n"
    assert compare("hip", Probe(header, [])).differences == {
        "hipMalloc": ("integer4 integer8 integer8", "integer4 integer1 real8 struct9")
    }
