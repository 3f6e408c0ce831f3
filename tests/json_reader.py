"""Reads results.json as an outside tool would: every name is looked up in the file's own tables.

(process,) = json_reader.load("t_results.json")
[(each.category, each.name, each.start, each.end) for each in process.records()]
"""

import json
from dataclasses import dataclass
from pathlib import Path

SAMPLE_LISTS = ("pc_sample_host_trap", "pc_sample_stochastic")


def without_duplicates(pairs):
    members = dict(pairs)
    assert len(members) == len(pairs), [key for key, _ in pairs]
    return members


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def parse(path):
    """Strictly: the file is UTF-8, and has no NaN, no infinity and no key twice in an object."""
    text = Path(path).read_bytes().decode()
    document = json.loads(text, object_pairs_hook=without_duplicates, parse_constant=refuse)
    assert list(document) == ["rocprofiler-sdk-tool"]
    return document["rocprofiler-sdk-tool"]


def as_dict(pairs):
    return without_duplicates([(pair["key"], pair["value"]) for pair in pairs])


@dataclass(frozen=True, order=True)
class Record:
    category: str  # the name of its list
    name: str  # the kernel, message or operation
    start: int
    end: int
    correlation: int
    thread: int
    kind: str


class Process(dict):
    """One element of the file's list."""

    def __init__(self, members):
        super().__init__(members)
        self.pid = self["metadata"]["pid"]
        self.messages = as_dict(self["strings"]["marker_api"])
        self.new_names = as_dict(self["strings"]["correlation_id"]["external"])

    def symbol(self, launch):
        return self["kernel_symbols"][launch["dispatch_info"]["kernel_id"]]

    def kernel_name(self, launch):
        external = launch["correlation_id"]["external"]
        own = self.symbol(launch)["formatted_kernel_name"]
        return self.new_names[external] if external else own

    def record(self, category, raw):
        kind = self["strings"]["buffer_records"][raw["kind"]]
        name, correlation = kind["operations"][raw["operation"]], raw["correlation_id"]["internal"]
        if category == "kernel_dispatch":
            name = self.kernel_name(raw)
        elif category == "marker_api":
            name = self.messages.get(correlation, name)
        times = raw["start_timestamp"], raw["end_timestamp"]
        return Record(category, name, *times, correlation, raw["thread_id"], kind["kind"])

    def records(self, *categories):
        """Those of all lists but the samples', unless some are named."""
        lists = self["buffer_records"]
        categories = categories or [name for name in lists if name not in SAMPLE_LISTS]
        return [self.record(category, raw) for category in categories for raw in lists[category]]

    def counter_values(self):
        """{(dispatch id, counter's name): the values of its instances}"""
        names = {
            (each["agent_id"]["handle"], each["id"]["handle"]): each["name"]
            for each in self["counters"]
        }
        values = {}
        for reading in self["callback_records"]["counter_collection"]:
            launch = reading["dispatch_data"]["dispatch_info"]
            for each in reading["records"]:
                name = names[launch["agent_id"]["handle"], each["counter_id"]["handle"]]
                values.setdefault((launch["dispatch_id"], name), []).append(each["value"])
        return values

    def instruction(self, sample):
        """Its text and its comment."""
        strings, index = self["strings"], sample["inst_index"]
        if index < 0:
            return "", ""
        return strings["pc_sample_instructions"][index], strings["pc_sample_comments"][index]


def load(path):
    return [Process(members) for members in parse(path)]
