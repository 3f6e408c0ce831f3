"""The operations of roctracer's interface: HIP's own ids and layouts, and our ids for HSA."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .families import FAMILIES, Family
from .headers import header, typedef
from .sources import NOTICE, array, initializer
from .tables import FOLDER, POINTER, Function, Parameter, read_rows, write_rows

TABLE = FOLDER / "hip_legacy.tsv"
RELEASES = ("5", "6")
COMMENT = "Made by tools/extract_hip_legacy_table.py. Id, name, offsets in HIP 5, offsets in HIP 6."
NO_ARGUMENTS = "-"

# HIP 6 gave these functions a larger struct under a new name, and renamed the old ones.
NAMES_IN_HIP_5 = {
    "hipChooseDeviceR0000": "hipChooseDevice",
    "hipGetDevicePropertiesR0000": "hipGetDeviceProperties",
}
TRACED_NAMES = {"hipChooseDeviceR0600": "hipChooseDevice"}
KINDS_IN_NAMES = {"Memset": "fill", "Hto": "host_to_device", "toH": "device_to_host"}

HIP_FAMILIES = [family for family in FAMILIES if family.library == "hip"]
HSA_FAMILIES = [f for f in FAMILIES if f.name in ("hsa_core", "hsa_amd_ext", "hsa_image_ext")]


@dataclass(frozen=True)
class LegacyFunction:
    id: int
    name: str
    offsets: dict[str, list[int]]  # of its arguments in hip_api_data_t, by release


def read_table() -> list[LegacyFunction]:
    return [
        LegacyFunction(
            int(number),
            name,
            {
                release: [int(word) for word in cell.split() if word != NO_ARGUMENTS]
                for release, cell in zip(RELEASES, cells, strict=True)
                if cell
            },
        )
        for number, name, *cells in read_rows(TABLE, 2 + len(RELEASES))
    ]


def write_table(functions: Iterable[LegacyFunction]) -> None:
    def cell(offsets: list[int] | None) -> str:
        return "" if offsets is None else " ".join(map(str, offsets)) or NO_ARGUMENTS

    rows = [(f.id, f.name, *(cell(f.offsets.get(r)) for r in RELEASES)) for f in functions]
    write_rows(TABLE, COMMENT, rows)


def traced_functions(legacy_name: str) -> Iterator[tuple[Family, Function]]:
    """HIP reports a function's variant for per-thread default streams under the same id."""
    name = TRACED_NAMES.get(legacy_name, legacy_name)
    for family in HIP_FAMILIES:
        for function in family.functions:
            if function.name in (name, f"{name}_spt"):
                yield family, function


def output_bytes(parameter: Parameter, family: Family) -> int:
    """The size of the number or handle that a function can return through the parameter, or 0."""
    spelling = parameter.type
    if spelling.stars == 0 or spelling.is_function_pointer or spelling.text.startswith("const"):
        return 0
    pointee = POINTER if spelling.stars > 1 else family.types[spelling.base]
    return pointee.size if pointee.form == "pointer" or pointee.form.endswith("number") else 0


def transfer(function: Function, family: Family) -> str:
    """Says where a copy or memset has its size and direction, as TransferParameters does."""
    names = [parameter.name for parameter in function.parameters]
    offsets = dict(zip(names, function.layout(family.types)[0], strict=True))
    counts = [offsets[n] for n in ("sizeBytes", "count", "ByteCount", "width") if n in offsets]
    if not counts or not function.name.startswith(("hipMemcpy", "hipMemset")):
        return "{}"
    bits = re.match(r"hipMemsetD(\d+)", function.name)
    named = [kind for part, kind in KINDS_IN_NAMES.items() if part in function.name]
    values = [
        f"Kind::{named[0] if named else 'device_to_device'}",
        int(bits[1]) // 8 if bits else 1,
        counts[0],
        offsets.get("height", "absent"),
        offsets.get("kind", "absent"),
    ]
    return braced(values)


def braced(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def hip_rows() -> str:
    """The rows of the structs of src/roctracer/hip_calls.cpp."""
    table = read_table()
    names = {f.id: f'{{"{NAMES_IN_HIP_5.get(f.name, f.name)}", "{f.name}"}},' for f in table}
    arguments: list[str] = []
    functions: dict[str, dict[int, str]] = {family.name: {} for family in HIP_FAMILIES}
    for legacy in filter(lambda f: f.offsets, table):
        # A function that a release lacks is never called there.
        places = [legacy.offsets.get(r, legacy.offsets[RELEASES[-1]]) for r in RELEASES]
        for family, function in traced_functions(legacy.name):
            parameters = function.parameters
            output = output_bytes(parameters[0], family) if parameters else 0
            functions[family.name][function.id] = initializer(
                legacy.id, len(arguments), len(parameters), output, transfer(function, family)
            )
            sizes = [parameter.type.passed_as(family.types).size for parameter in parameters]
            arguments += [
                initializer(source, size, braced(targets))
                for source, size, *targets in zip(
                    function.layout(family.types)[0], sizes, *places, strict=True
                )
            ]

    def dense(rows: dict[int, str]) -> list[str]:
        return [rows.get(index, initializer()) for index in range(max(rows) + 1)]

    parts = [
        NOTICE,
        array("Names names", dense(names)),
        array("Argument arguments", arguments),
        *(array(f"Function {name}_functions", dense(rows)) for name, rows in functions.items()),
    ]
    return "\n\n".join(parts) + "\n"


def hsa_functions() -> list[tuple[Family, Function]]:
    """An operation's id is its place in this list."""
    return [(family, function) for family in HSA_FAMILIES for function in family.functions]


def hsa_rows() -> str:
    rows = [initializer(f'"{f.name}"', f.layout(fam.types)[1]) for fam, f in hsa_functions()]
    return "\n\n".join([NOTICE, array("Function functions", rows)]) + "\n"


def hsa_ids() -> str:
    names = [function.name for _, function in hsa_functions()]
    members = [f"HSA_API_ID_{name} = {index}," for index, name in enumerate([*names, "NUMBER"])]
    return header(typedef("enum", "hsa_api_id_t", members, "The operations of the HSA_API domain."))


def legacy_headers() -> dict[str, str]:
    return {"roctracer/hsa_api_id.h": hsa_ids()}


def legacy_sources() -> dict[str, str]:
    return {"roctracer/hip_rows.inc": hip_rows(), "roctracer/hsa_rows.inc": hsa_rows()}
