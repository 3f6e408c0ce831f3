"""Asks the compiler about a vendor's types."""

import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .tables import BUILT_IN, Function, Type

DESCRIBE = r"""
#include <cstddef>
#include <cstdio>
#include <type_traits>

template <typename T, bool is_passed_by_value>
void describe() {
    if constexpr (std::is_enum_v<T>) {
        describe<std::underlying_type_t<T>, is_passed_by_value>();
    } else if constexpr (std::is_scalar_v<T> || is_passed_by_value) {
        const char* form = std::is_pointer_v<T>          ? "pointer"
                           : std::is_floating_point_v<T> ? "real_number"
                           : std::is_signed_v<T>         ? "signed_number"
                           : std::is_unsigned_v<T>       ? "unsigned_number"
                                                         : "record";
        std::printf("%s %zu %zu\n", form, sizeof(T), alignof(T));
    } else {
        std::printf("opaque 0 1\n");
    }
}
"""


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


@dataclass(frozen=True)
class Probe:
    prelude: str  # includes the vendor's headers
    flags: Sequence[str]

    def compile(self, source: str, *flags: str | Path) -> str:
        command = ["c++", "-std=c++17", "-w", *self.flags, "-xc++", "-"]
        return output_of(*command, *flags, text=self.prelude + source)

    def preprocessed(self) -> str:
        return self.compile("", "-E", "-P")

    def run(self, statements: Iterable[str]) -> list[str]:
        """Returns the lines that the statements print."""
        body = "\n".join(statements)
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "probe")
            self.compile(f"{DESCRIBE}\nint main() {{\n{body}\n}}\n", "-o", program)
            return output_of(program).splitlines()

    def types_of(self, functions: Iterable[Function], known: Mapping[str, Type]) -> dict[str, Type]:
        """Describes those of the functions' types that are neither built in nor known."""
        spellings = [spelling for function in functions for spelling in function.spellings]
        names = sorted({s.base for s in spellings} - BUILT_IN.keys() - known.keys())
        by_value = {s.base for s in spellings if s.stars == 0}
        lines = self.run(f"describe<{name}, {int(name in by_value)}>();" for name in names)
        return {
            name: Type(form, int(size), int(alignment))
            for name, (form, size, alignment) in zip(names, map(str.split, lines), strict=True)
        }
