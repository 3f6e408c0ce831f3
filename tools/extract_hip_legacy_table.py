#!/usr/bin/env python3
"""Fills in one release's column of src/records/apis/hip_legacy.tsv from HIP's hip_prof_str.h.

What the header does not have is left as it is.
"""

import argparse
import re
from pathlib import Path

from api_tables import legacy
from api_tables.legacy import LegacyFunction
from api_tables.probe import Probe

HEADER = "hip/amd_detail/hip_prof_str.h"


def read_members(header: str) -> dict[str, list[str]]:
    """Returns the members that hold each function's arguments."""
    return {
        function: [m for m in re.findall(r"(\w+);", body) if not m.endswith("__val")]
        for body, function in re.findall(r"\bstruct \{([^}]*)\} (\w+);", header)
    }


def measure(probe: Probe, members: dict[str, list[str]]) -> dict[tuple[str, str], tuple[int, int]]:
    """Returns the offset in hip_api_data_t, and the size, of each member of each function."""
    keys = [(function, member) for function, names in members.items() for member in names]
    lines = probe.run(
        f'std::printf("%zu %zu\\n", offsetof(hip_api_data_t, args.{function}.{member}),'
        f" sizeof(hip_api_data_t::args.{function}.{member}));"
        for function, member in keys
    )
    places = [(int(offset), int(size)) for offset, size in map(str.split, lines)]
    return dict(zip(keys, places, strict=True))


def check_sizes(name: str, sizes: list[int]) -> None:
    """Arguments are copied one by one from the struct of the traced function's parameters."""
    for family, function in legacy.traced_functions(name):
        if sizes != [p.type.passed_as(family.types).size for p in function.parameters]:
            raise ValueError(f"the parameters of {function.name} are not those of {HEADER}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", choices=legacy.RELEASES, help="HIP's major version")
    parser.add_argument("--headers", type=Path, default=Path("/usr/include"))
    arguments = parser.parse_args()

    header = (arguments.headers / HEADER).read_text()
    probe = Probe(
        f"#include <hip/hip_runtime.h>\n#include <{HEADER}>\n",
        [f"-I{arguments.headers}", "-D__HIP_PLATFORM_AMD__"],
    )
    members = read_members(header)
    places = measure(probe, members)

    table = {function.id: function for function in legacy.read_table()}
    for name, number in re.findall(r"HIP_API_ID_(_*hip\w+) = (\d+),", header):
        function = table.setdefault(int(number), LegacyFunction(int(number), name, {}))
        if name not in (function.name, legacy.NAMES_IN_HIP_5.get(function.name)):
            raise ValueError(f"{name} has the id of {function.name}")
        if name not in members and any(f.parameters for _, f in legacy.traced_functions(name)):
            continue  # HIP has given it an id, but no place for its arguments
        found = [places[name, member] for member in members.get(name, [])]
        check_sizes(function.name, [size for _, size in found])
        function.offsets[arguments.release] = [offset for offset, _ in found]
    legacy.write_table(table[number] for number in sorted(table))


if __name__ == "__main__":
    main()
