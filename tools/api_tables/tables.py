"""The two kinds of table, and the layout of arguments that follows from them.

src/records/apis/README.md describes the formats.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "src/records/apis"
WORD_BYTES = 8


@dataclass(frozen=True)
class Type:
    form: str  # one of warpwave::sdk::Form
    size: int
    alignment: int
    stand_in: str = ""
    vendor_macro: str = ""


POINTER = Type("pointer", WORD_BYTES, WORD_BYTES)
BUILT_IN = {
    "void": Type("opaque", 0, 1),
    "char": Type("character", 1, 1),
    "bool": Type("unsigned_number", 1, 1),
    "float": Type("real_number", 4, 4),
    "double": Type("real_number", 8, 8),
    "int": Type("signed_number", 4, 4),
    "unsigned": Type("unsigned_number", 4, 4),
    "unsigned char": Type("unsigned_number", 1, 1),
    "unsigned short": Type("unsigned_number", 2, 2),
    "unsigned int": Type("unsigned_number", 4, 4),
    "unsigned long long": Type("unsigned_number", 8, 8),
    "size_t": Type("unsigned_number", 8, 8),
    **{f"int{8 * n}_t": Type("signed_number", n, n) for n in (1, 2, 4, 8)},
    **{f"uint{8 * n}_t": Type("unsigned_number", n, n) for n in (1, 2, 4, 8)},
    "rocprofiler_dim3_t": Type("dim3", 12, 4),
}


@dataclass(frozen=True)
class Spelling:
    """A type as a declaration writes it, such as `const size_t*`."""

    text: str

    @property
    def is_function_pointer(self) -> bool:
        return "(" in self.text

    @property
    def stars(self) -> int:
        return 1 if self.is_function_pointer else self.text.count("*")

    @property
    def base(self) -> str:
        """The type that is left when every pointer has been followed."""
        if self.is_function_pointer:
            return "void"
        return " ".join(re.sub(r"\b(const|volatile)\b|\*", " ", self.text).split())

    def passed_as(self, types: Mapping[str, Type]) -> Type:
        return POINTER if self.stars else types[self.base]


@dataclass(frozen=True)
class Parameter:
    declaration: str
    name: str
    type: Spelling

    @staticmethod
    def parse(declaration: str) -> "Parameter":
        if match := re.fullmatch(r"([^(]*)\(\*\s*(\w+)\)(.*)", declaration):
            return Parameter(declaration, match[2], Spelling(f"{match[1]}(*){match[3]}"))
        if match := re.fullmatch(r"(.*[\s*])(\w+)(\[\])?", declaration):
            pointer = "*" if match[3] else ""
            return Parameter(declaration, match[2], Spelling(match[1].strip() + pointer))
        raise ValueError(f"no name in the parameter '{declaration}'")


@dataclass(frozen=True)
class Function:
    id: int
    name: str
    result: Spelling
    parameters: tuple[Parameter, ...]
    is_extension: bool = False

    @property
    def parameter_list(self) -> str:
        return ", ".join(parameter.declaration for parameter in self.parameters)

    @property
    def spellings(self) -> list[Spelling]:
        return [self.result, *(parameter.type for parameter in self.parameters)]

    def layout(self, types: Mapping[str, Type]) -> tuple[list[int], int]:
        """Returns each parameter's offset in a C struct of them all, and that struct's size."""
        offsets = []
        end = 0
        alignment = WORD_BYTES if self.is_extension else 1
        for parameter in self.parameters:
            passed = parameter.type.passed_as(types)
            if passed.size == 0 or (self.is_extension and passed.size > WORD_BYTES):
                raise ValueError(f"{self.name} cannot pass '{parameter.declaration}' by value")
            offsets.append(round_up(end, WORD_BYTES if self.is_extension else passed.alignment))
            end = offsets[-1] + passed.size
            alignment = max(alignment, passed.alignment)
        return offsets, round_up(end, alignment)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    """Splits at the commas that are not inside a callback's own parameter list."""
    pieces = re.findall(r"(?:[^,(]|\([^)]*\))+", text)
    tidy = [re.sub(r"\s*(\*+)\s*", r"\1 ", " ".join(piece.split())) for piece in pieces]
    tidy = [declaration.replace("* *", "**").replace("* )", "*)") for declaration in tidy]
    return tuple(Parameter.parse(d) for d in tidy if d not in ("", "void"))


def read_rows(path: Path, columns: int) -> Iterator[list[str]]:
    for line in path.read_text().splitlines():
        if line and not line.startswith("#"):
            cells = line.split("\t")
            yield cells + [""] * (columns - len(cells))


def write_rows(path: Path, comment: str, rows: Iterable[Iterable[object]]) -> None:
    lines = ["\t".join(map(str, row)).rstrip() for row in rows]
    path.write_text("\n".join([f"# {comment}", *lines, ""]))


def read_functions(path: Path) -> list[Function]:
    functions = [
        Function(int(number), name, Spelling(result), parse_parameters(text), note == "extension")
        for number, name, result, text, note in read_rows(path, 5)
    ]
    ids = [function.id for function in functions]
    if ids != sorted(set(ids)):
        raise ValueError(f"the ids of {path} do not ascend")
    return functions


def write_functions(path: Path, comment: str, functions: Iterable[Function]) -> None:
    rows = [
        (f.id, f.name, f.result.text, f.parameter_list, "extension" if f.is_extension else "")
        for f in functions
    ]
    write_rows(path, comment, rows)


def read_types(path: Path) -> dict[str, Type]:
    return {
        name: Type(form, int(size), int(alignment), stand_in, vendor_macro)
        for name, form, size, alignment, stand_in, vendor_macro in read_rows(path, 6)
    }


def write_types(path: Path, comment: str, types: Mapping[str, Type]) -> None:
    rows = [
        (name, t.form, t.size, t.alignment, t.stand_in, t.vendor_macro)
        for name, t in sorted(types.items())
    ]
    write_rows(path, comment, rows)
