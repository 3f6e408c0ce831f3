"""Makes the list that the wrappers of AMD's runtimes and libraries are made from."""

from collections.abc import Mapping

from .families import FAMILIES, Family
from .sources import NOTICE
from .tables import Function, Spelling, Type

MACRO = """\
// Define this macro before including this file:
//   FUNCTION(family, id, name, offset of its stream among its arguments or -1, signature)
// A signature has the simplest types that are passed as the real ones are."""

LIBRARIES = {"hip", "hsa", "rccl", "rocdecode", "rocjpeg"}


def passed_type(spelling: Spelling, types: Mapping[str, Type]) -> str:
    passed = spelling.passed_as(types)
    if passed.size == 0:
        return "void"
    if passed.form == "real_number":
        return spelling.base
    if passed.form in ("dim3", "extent", "record"):
        return f"Record<std::uint{8 * passed.alignment}_t, {passed.size // passed.alignment}>"
    return f"std::uint{8 * passed.size}_t"


def stream_offset(function: Function, family: Family) -> int:
    offsets, _ = function.layout(family.types)
    for parameter, offset in zip(function.parameters, offsets, strict=True):
        is_stream = parameter.type.base == "hipStream_t" and parameter.type.stars == 0
        if is_stream and family.library == "hip":
            return offset
    return -1


def macro(function: Function, family: Family) -> str:
    result, *parameters = (passed_type(spelling, family.types) for spelling in function.spellings)
    facts = f"{family.name}, {function.id}, {function.name}, {stream_offset(function, family)}"
    return f"FUNCTION({facts}, {result}({', '.join(parameters)}))"


def amd_sources() -> dict[str, str]:
    """Returns the text of each file by the path under which it is included."""
    families = [family for family in FAMILIES if family.library in LIBRARIES]
    lines = [macro(function, family) for family in families for function in family.functions]
    return {"backends/amd/functions.inc": "\n".join([NOTICE, MACRO, *lines, ""])}
