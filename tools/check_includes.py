#!/usr/bin/env python3
"""Checks that the folders of src/ include only what the architecture allows them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SHARED = {"base", "records", "stream"}
SERVICES = {"base", "records", "runtime"} | {
    f"services/{name}" for name in ("catalogue", "counting", "pc_sampling")
}
EXPORT = {"base", "records", "trace", "analysis", "export"}
COMMON = EXPORT | {"collector", "options", "cli/common"}
CLI = COMMON | {"cli", "cli/plan", "cli/results", "cli/sql"}
ALLOWED = {
    "base": set(),
    "records": {"base"},
    "stream": {"base"},
    # The injected half.
    "runtime": SHARED,
    "services/catalogue": {"base", "records", "runtime"},
    "services/counting": SERVICES,
    "services/pc_sampling": SERVICES,
    "services/command": SERVICES,
    "sdk": SERVICES,
    "roctracer": {"base", "records", "runtime"},
    "backends/opencl": SERVICES | {"backends/oclgrind"},
    "backends/oclgrind": {"base", "records"},
    "backends/cuda": SERVICES,
    "backends/amd": SERVICES,
    "backends/markers": {"base", "records", "runtime"},
    "backends/openmp": {"base", "records", "runtime"},
    # The offline half.
    "trace": {"base", "records"},
    "symbols": {"base", "records", "trace"},
    "collector": SHARED | {"trace", "symbols"},
    "analysis": {"base", "records", "trace", "symbols"},
    "export": EXPORT,
    "export/json": EXPORT,
    "export/html": EXPORT | {"export/json"},
    "export/slices": EXPORT,
    "export/perfetto": EXPORT | {"export/slices"},
    "export/otf2": EXPORT | {"export/slices"},
    "export/rocpd": EXPORT | {"export/json"},
    "options": {"base"},
    "cli/common": COMMON,
    "cli/plan": COMMON | {"export/json"},
    "cli/results": COMMON | {"cli/plan", "export/json"},
    "cli/sql": COMMON | {"export/json", "export/rocpd"},
    "cli": CLI | {"export/html", "export/json"},
    "drop_in": CLI | {"export/json", "export/rocpd"},
    ".": {"base", "collector", "cli", "drop_in"},  # main.cpp
}
VENDOR_HEADERS = {
    "CL/": "backends/opencl",
    "cuda": "backends/cuda",
    "cupti": "backends/cuda",
    "hsa/": "backends/amd",
    "oclgrind/": "backends/oclgrind",
}


def problems(source_root: Path) -> Iterator[str]:
    for path in sorted(source_root.rglob("*.[ch]pp")):
        folder = path.parent.relative_to(source_root).as_posix()
        if folder not in ALLOWED:
            yield f"{path}: {folder} has no rule in {Path(__file__).name}"
            continue
        for mark, header in re.findall(
            r'^\s*#\s*include\s*([<"])(.*?)[>"]', path.read_text(), re.M
        ):
            if mark == '"':
                is_allowed = Path(header).parent.as_posix() in ALLOWED[folder] | {folder}
            else:
                owners = [own for start, own in VENDOR_HEADERS.items() if header.startswith(start)]
                is_allowed = owners in ([], [folder])
            if not is_allowed:
                yield f"{path}: {folder} may not include {header}"


def main() -> int:
    source_root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    found = list(problems(source_root))
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
