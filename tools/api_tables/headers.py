"""Makes the public C headers of operation ids and arguments."""

import re
from collections.abc import Iterator, Mapping, Sequence

from .families import ARGUMENT_UNIONS, FAMILIES, Family
from .tables import Function, Type

NOTICE = "/* Made by tools/generate_api_tables.py from the tables in src/records/apis. */"
STAND_INS = """\
/*
 * Stand-ins for the vendor's types, of the same size, so that its headers are not needed.
 * Where a header of the vendor's has been included first, its own types are used.
 */"""


def header(*paragraphs: str) -> str:
    return "\n\n".join([NOTICE, "#pragma once", *paragraphs]) + "\n"


def typedef(keyword: str, name: str, members: Sequence[str], comment: str) -> str:
    body = "".join(f"    {member}\n" for member in members)
    return f"/** {comment} */\ntypedef {keyword} {name} {{\n{body}}} {name};"


def enumeration(family: Family) -> str:
    # CUPTI numbers each revision of a function. The newest gets the plain name.
    newest = {function.name: function for function in family.functions}
    constants = {
        "NONE": -1,
        **{f.name if newest[f.name] is f else f"{f.name}_{f.id}": f.id for f in family.functions},
        "LAST": family.functions[-1].id + 1,
    }
    members = [f"{family.stem.upper()}_ID_{name} = {value}," for name, value in constants.items()]
    return typedef("enum", family.enumeration, members, "The operations of this tracing kind.")


def stand_in_name(vendor_type: str) -> str:
    return "warpwave_arg_" + vendor_type.replace(" ", "_")


def stand_ins(types: Mapping[str, Type]) -> Iterator[str]:
    for macro in sorted({t.vendor_macro for t in types.values()}):
        group = {name: t for name, t in types.items() if t.vendor_macro == macro}
        ours = [f"typedef {t.stand_in} {stand_in_name(name)};" for name, t in group.items()]
        theirs = [f"typedef {name} {stand_in_name(name)};" for name in group]
        yield "\n".join([f"#ifdef {macro}", *theirs, "#else", *ours, "#endif"] if macro else ours)


def arguments_header(stem: str, functions: Sequence[Function], types: Mapping[str, Type]) -> str:
    vendor_types = {name: t for name, t in types.items() if t.stand_in}

    def respelled(declaration: str) -> str:
        return re.sub(
            r"\b(?:struct |enum )?\w+",
            lambda word: stand_in_name(word[0]) if word[0] in vendor_types else word[0],
            declaration,
        )

    def struct(function: Function) -> str:
        members = [respelled(p.declaration) for p in function.parameters]
        return f"struct {{ {'; '.join(members or [f'{stem}_no_args no_args'])}; }} {function.name};"

    paragraphs = [
        "#include <rocprofiler-sdk/fwd.h>",
        "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>",
        STAND_INS,
        *stand_ins(vendor_types),
        typedef("struct", f"{stem}_no_args", ["char empty;"], "In place of no parameters."),
        typedef(
            "union",
            f"{stem}_args_t",
            [struct(function) for function in functions],
            "The arguments of a call: read the member that is named after its operation.",
        ),
    ]
    if results := {function.result.text for function in functions} - {"void"}:
        members = [
            f"{respelled(result)} {result.replace(' ', '_').replace('*', 'p')}_retval;"
            for result in sorted(results | {"uint64_t"})
        ]
        comment = "The result of a call: read the member that is named after its type."
        paragraphs.append(typedef("union", f"{stem}_retval_t", members, comment))
    return header(*paragraphs)


def public_headers() -> dict[str, str]:
    """Returns the text of each header by its path."""
    headers = {
        path: header(*(enumeration(family) for family in FAMILIES if family.id_header == path))
        for path in dict.fromkeys(family.id_header for family in FAMILIES)
    }
    for library, stem in ARGUMENT_UNIONS.items():
        families = [family for family in FAMILIES if family.library == library]
        functions = [function for family in families for function in family.functions]
        text = arguments_header(stem, functions, families[0].types)
        headers[f"rocprofiler-sdk/{library}/api_args.h"] = text
    return headers
