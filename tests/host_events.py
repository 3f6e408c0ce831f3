"""Reads what programs/host_event_tool.cpp prints."""

import json

from harness import PROGRAMS, run

TOOL = PROGRAMS / "libhost_event_tool.so"


def events(result, *what, **fields):
    """The lines that have one of the values of `what`, and all the given fields."""
    lines = (json.loads(line) for line in result.stdout.splitlines() if line.startswith("{"))
    return [line for line in lines if line["what"] in what and line.items() >= fields.items()]


def run_with_tool(*command, status=0, env=None):
    """Without the warpwave command."""
    result = run(*command, env={"LD_PRELOAD": TOOL, **(env or {})})
    assert result.returncode == status, result.stderr
    return result
