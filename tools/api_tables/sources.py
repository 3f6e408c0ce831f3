"""Makes the tables that our own C++ sources include."""

from collections.abc import Iterable, Mapping

from .families import ARGUMENT_UNIONS, FAMILIES, Family
from .tables import Function, Parameter, Type

NOTICE = "// Made by tools/generate_api_tables.py from the tables in src/records/apis."
OPENCL_MACROS = """\
// Define both macros before including this file:
//   CORE(id, name, result type, (parameters), (arguments))  is in the loader's dispatch table
//   EXTENSION(id, name)                                     is looked up by name"""

# The room in the payload of our own tracing kinds.
MAX_ARGUMENT_BYTES = 192
MAX_RESULT_BYTES = 8


def opencl_macro(function: Function) -> str:
    if function.is_extension:
        return f"EXTENSION({function.id}, {function.name})"
    arguments = ", ".join(parameter.name for parameter in function.parameters)
    signature = f"{function.result.text}, ({function.parameter_list}), ({arguments})"
    return f"CORE({function.id}, {function.name}, {signature})"


def opencl_functions() -> str:
    (opencl,) = [family for family in FAMILIES if family.name == "opencl"]
    return "\n".join([NOTICE, OPENCL_MACROS, *map(opencl_macro, opencl.functions), ""])


def initializer(*values: object) -> str:
    return "{" + ", ".join(map(str, values)) + "},"


def array(declaration: str, rows: Iterable[str]) -> str:
    return "\n".join([f"constexpr {declaration}[] = {{", *rows, "};"])


class Rows:
    """The rows of the structs of src/sdk/api_table.hpp."""

    def __init__(self) -> None:
        self.string_offsets = {"": 0}
        self.string_bytes = 1
        self.parameters: list[str] = []
        self.functions: list[str] = []
        self.apis: dict[int, str] = {}

    def string(self, text: str) -> int:
        if text not in self.string_offsets:
            self.string_offsets[text] = self.string_bytes
            self.string_bytes += len(text) + 1
        return self.string_offsets[text]

    def add_parameter(self, parameter: Parameter, offset: int, types: Mapping[str, Type]) -> None:
        base = types[parameter.type.base]
        names = self.string(parameter.name), self.string(parameter.type.text)
        value = f"{{Form::{base.form}, {base.size}, {base.alignment}}}"
        self.parameters.append(initializer(*names, offset, parameter.type.stars, value))

    def add_function(self, function: Function, family: Family) -> None:
        offsets, size = function.layout(family.types)
        if family.is_ours and size > MAX_ARGUMENT_BYTES:
            raise ValueError(
                f"the arguments of {function.name} take {size} bytes, "
                f"and the payload has room for {MAX_ARGUMENT_BYTES}"
            )
        name = self.string(family.operation_name(function))
        result_size = function.result.passed_as(family.types).size
        if family.is_ours and result_size > MAX_RESULT_BYTES:
            result_size = 0
        self.functions.append(
            initializer(name, len(self.parameters), len(offsets), size, result_size)
        )
        for parameter, offset in zip(function.parameters, offsets, strict=True):
            self.add_parameter(parameter, offset, family.types)

    def add_family(self, family: Family) -> None:
        first = len(self.functions)
        for function in family.functions:
            self.functions += [initializer()] * (first + function.id - len(self.functions))
            self.add_function(function, family)
        self.apis[family.kind] = initializer(first, len(self.functions) - first)


def api_rows() -> str:
    rows = Rows()
    for family in FAMILIES:
        rows.add_family(family)
    apis = [rows.apis.get(kind, initializer()) for kind in range(max(rows.apis) + 1)]
    parts = [
        NOTICE,
        array("char strings", [f'"{text}\\0"' for text in rows.string_offsets]),
        array("Parameter parameters", rows.parameters),
        array("Function functions", rows.functions),
        array("Api apis", apis),
    ]
    return "\n\n".join(parts) + "\n"


def layout_checks() -> str:
    """Makes the compiler confirm that the rows describe the structs of the public headers."""
    lines = [NOTICE]
    for family in FAMILIES:
        if family.library not in ARGUMENT_UNIONS:
            continue
        union = f"{ARGUMENT_UNIONS[family.library]}_args_t"
        for function in family.functions:
            offsets, size = function.layout(family.types)
            lines.append(f"static_assert(sizeof({union}::{function.name}) == {size or 1});")
            lines += [
                f"static_assert(offsetof({union}, {function.name}.{parameter.name}) == {offset});"
                for parameter, offset in zip(function.parameters, offsets, strict=True)
            ]
    return "\n".join(lines) + "\n"


def private_sources() -> dict[str, str]:
    """Returns the text of each file by the path under which it is included."""
    return {
        "backends/opencl/functions.inc": opencl_functions(),
        "sdk/api_rows.inc": api_rows(),
        "sdk/api_layout_checks.inc": layout_checks(),
    }
