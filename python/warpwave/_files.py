"""Finds the command and the marker library."""

import ctypes
import os
import shutil
import warnings
from functools import cache
from pathlib import Path

LIBRARY = "librocprofiler-sdk-roctx.so.1"


def command() -> Path | None:
    """That of WARPWAVE_COMMAND, of the tree that holds this package, or on the path."""
    if chosen := os.environ.get("WARPWAVE_COMMAND"):
        return Path(chosen)
    above = Path(__file__).resolve().parents
    places = [folder / "opt/warpwave/bin/warpwave" for folder in above[1:5]]  # the wheel's
    for folder in above[2:4]:
        places += [folder / "bin/warpwave", folder / "build/bin/warpwave"]
    if beside := next((place for place in places if place.is_file()), None):
        return beside
    found = shutil.which("warpwave")
    return Path(found).resolve() if found else None


@cache
def marker_library() -> ctypes.CDLL | None:
    """A copy that is already loaded comes first."""
    places = [(LIBRARY, os.RTLD_NOLOAD)]
    if (path := command()) is not None:
        places.append((str(path.parent.parent / "lib" / LIBRARY), 0))
    for name, mode in (*places, (LIBRARY, 0)):
        try:
            return ctypes.CDLL(name, mode)
        except OSError:
            continue
    if "WARPWAVE_RUN_FOLDER" in os.environ:
        message = f"markers are not recorded, as {LIBRARY} was not found: add --marker-trace"
        warnings.warn(message, RuntimeWarning, stacklevel=1)
    return None
