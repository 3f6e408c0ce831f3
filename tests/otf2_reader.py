"""Reads an OTF2 archive through otf2-print, and checks its order, nesting and counts.

Without that program the test is skipped.
"""

import re
import shutil
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

from harness import TIMEOUT_S


@dataclass
class Slice:
    process: str  # the name of the process's location group
    track: str  # the location's name
    category: str
    name: str
    start: int
    end: int
    args: dict  # the attributes
    lane: int  # the location
    depth: int


@dataclass
class Archive:
    """Definitions are dicts, by the labels that otf2-print gives their fields."""

    clock: dict
    nodes: list
    groups: list
    locations: list
    regions: list
    slices: list  # by start


def printed(*words):
    """As bytes first, since reading text would change a name's carriage returns."""
    if not shutil.which("otf2-print"):
        pytest.skip("needs otf2-print")
    command = ["otf2-print", "--warnings-as-errors", *words]
    result = subprocess.run(command, capture_output=True, timeout=TIMEOUT_S)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode()


def without_names(text):
    """A reference is printed as `"any text" <7>`."""
    return re.sub(r'".*?" <(\d+)>', r"\1", text, flags=re.S)


def definitions(path):
    text = printed("--show-global-defs", "--silent", path)
    first, last = text.index("\nSTRING "), text.index("\nATTRIBUTE ")
    strings = re.findall(r'\nSTRING +\d+  "(.*?)"(?=\nSTRING +\d+  "|\Z)', text[first:last], re.S)
    tables = defaultdict(list)
    for line in without_names(text[:first] + text[last:]).splitlines():
        if found := re.match(r"([A-Z_]{5,}) +(\d*) +(\w.*)", line):
            kind, reference, rest = found.groups()
            assert int(reference or 0) == len(tables[kind])
            fields = {
                label: int(value) if value.isdigit() else value
                for label, value in re.findall(r"([#\w][\w .]*): ([^ ,]+)", rest)
            }
            names = {key: strings[fields[key]] for key in ("Name", "Class") if key in fields}
            tables[kind].append(fields | names)
    return strings, tables


def read(path):
    strings, tables = definitions(path)
    (clock,) = tables["CLOCK_PROPERTIES"]
    groups, locations, regions = tables["LOCATION_GROUP"], tables["LOCATION"], tables["REGION"]
    found, stacks, counts = [], defaultdict(list), Counter()
    latest = clock["Global Offset"]
    events = without_names(printed(path)).split("---\n", 1)[1]
    for event in filter(str.strip, re.split(r"\n(?=\S)", events)):
        kind, *numbers = re.match(r"(ENTER|LEAVE) +(\d+) +(\d+) +Region: (\d+)", event).groups()
        lane, time, region = map(int, numbers)
        assert latest <= time <= clock["Global Offset"] + clock["Length"]
        latest = time
        counts[lane] += 1
        name, stack = regions[region]["Name"], stacks[lane]
        if kind == "LEAVE":
            assert stack[-1].name == name
            stack.pop().end = time
            continue
        args = {
            tables["ATTRIBUTE"][int(attribute)]["Name"]: strings[int(value)]
            for attribute, value in re.findall(r"\((\d+); STRING; (\d+)\)", event)
        }
        group = groups[locations[lane]["Group"]]
        process = group if group["Type"] == "PROCESS" else groups[group["Creator"]]
        place = (process["Name"], locations[lane]["Name"], args["category"])
        found.append(Slice(*place, name, time, time, args, lane, len(stack)))
        stack.append(found[-1])

    assert not any(stacks.values()), "some regions are never left"
    assert [each["# Events"] for each in locations] == [counts[i] for i in range(len(locations))]
    return Archive(clock, tables["SYSTEM_TREE_NODE"], groups, locations, regions, found)


def slices(path):
    return read(path).slices
