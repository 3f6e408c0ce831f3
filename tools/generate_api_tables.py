#!/usr/bin/env python3
"""Makes headers and C++ tables from src/records/apis, and prints their paths."""

import argparse
from pathlib import Path

from api_tables.headers import public_headers
from api_tables.legacy import legacy_headers, legacy_sources
from api_tables.sources import private_sources
from api_tables.wrappers import amd_sources


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="gets the folders include/ and generated/")
    build = parser.parse_args().build
    headers = public_headers() | legacy_headers()
    sources = private_sources() | amd_sources() | legacy_sources()
    for folder, files in (("include", headers), ("generated", sources)):
        for name, text in files.items():
            write_if_changed(build / folder / name, text)
            print(build / folder / name)


if __name__ == "__main__":
    main()
