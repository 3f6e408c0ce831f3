"""Writes .wwt traces with any contents, going by docs/trace-format.md alone.

    made = Wwt(pid=7)
    made.call("clFinish", 100, 200)
    made.kernel("scale", 150, 180, correlation=1)
    made.save("t_results.wwt")

Fields that are not given are 0, except for the defaults in each method.
"""

import struct
from collections import defaultdict
from itertools import count
from pathlib import Path

import zstandard

HOST, GPU = 1, 2
HSA, HIP, MARKER_CONTROL, OPENMP, MARKER_RANGE, OPENCL, CUDA = 1, 5, 8, 15, 21, 64, 65

CALL = "start end correlation ancestor thread api operation"
WORK = "start end correlation thread queue stream timing graph graph_node"
LAUNCH = (
    f"{WORK} dispatch kernel agent grid_x grid_y grid_z workgroup_x workgroup_y workgroup_z "
    "shared_bytes private_bytes label stack"
)
EVENTS = {
    "call": CALL,
    "kernel": LAUNCH,
    "copy": f"{WORK} size source destination operation pageable",
    "allocation": "start end correlation address size thread agent operation",
    "marker": f"{CALL} text",
    "scratch": "start end correlation size thread agent queue operation flags",
    "counted": f"reading iteration pass_index value_count {LAUNCH}",
    "counter_sample": "start end reading dispatch kernel agent value_count follows_loss",
    "counter_value": "reading counter instance value",
    "pc_sample": (
        "time dispatch correlation object offset exec_mask hardware_id workgroup_x workgroup_y "
        "workgroup_z agent count stall snapshot memory_counters wave_count wave_in_group "
        "instruction_type is_issued has_memory_counters is_invalid"
    ),
    "probed": f"trace_bytes count_rows is_cut_off {LAUNCH}",
    "instruction_count": "dispatch object offset executions thread_executions kernel agent",
}
DEFINITIONS = [
    *("process", "agent", "kernel", "operation", "notice", "loss", "ending", "text", "counter"),
    *("code", "attachment", "instruction", "sampling", "origin", "clock_pair", "loaded_object"),
    *("kernel_symbol", "switching", "accounts", "in_progress", "frame", "stack", "pause"),
]


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data):
    return varint(len(data)) + data


def encoded(value):
    """A list is a list or an optional, a tuple is a struct, and a dict is a map."""
    match value:
        case str():
            return sized(value.encode(errors="surrogateescape"))
        case bytes():
            return sized(value)
        case list():
            return varint(len(value)) + b"".join(map(encoded, value))
        case tuple():
            return sized(b"".join(map(encoded, value)))
        case dict():
            return varint(len(value)) + b"".join(encoded(k) + encoded(v) for k, v in value.items())
        case float():
            return varint(int.from_bytes(struct.pack("<d", value), "little"))
    return varint(value)


def block(content):
    frame = zstandard.ZstdCompressor(write_checksum=True).compress(content)
    return struct.pack("<I", len(frame)) + frame


class Wwt:
    def __init__(self, pid=100, host="node", start=1, command=("program",)):
        self.pid = pid
        self.definitions = []
        self.events = defaultdict(list)
        self.ids = defaultdict(dict)
        self.correlations, self.dispatches, self.readings = count(1), count(1), count(1)
        self.define("process", pid, 1, start, host, list(command))
        self.define("agent", HOST, 1, "host", "CPU maker", "A CPU", "", 4)
        self.define("agent", GPU, 2, "chip", "GPU maker", "A GPU", "", 8, 32, 64)

    def define(self, kind, *fields):
        self.definitions.append(varint(DEFINITIONS.index(kind)) + b"".join(map(encoded, fields)))

    def id_of(self, kind, key, fields):
        """Defines it on first use, with `fields(id)`."""
        ids = self.ids[kind]
        if key not in ids:
            ids[key] = len(ids) + 1
            self.define(kind, *fields(ids[key]))
        return ids[key]

    def text(self, text):
        return self.id_of("text", text, lambda new: (new, text))

    def add(self, kind, **fields):
        assert set(fields) <= set(EVENTS[kind].split()), fields
        self.events[kind].append(fields)
        return fields

    def span(self, kind, start, end, **fields):
        if "correlation" not in fields:
            fields["correlation"] = next(self.correlations)
        return self.add(kind, **{"start": start, "end": end, "thread": self.pid, **fields})

    def call(self, name, start, end, api=OPENCL, **fields):
        operation = self.id_of("operation", (api, name), lambda new: (api, new, name))
        return self.span("call", start, end, api=api, operation=operation, **fields)

    def marker(self, text, start, end=None, **fields):
        """Without an end, a mark."""
        fields = {"api": MARKER_RANGE, "operation": int(end is not None), **fields}
        name = ("roctxMarkA", "roctxThreadRangeA", "roctxProcessRangeA")[fields["operation"]]
        self.define("operation", fields["api"], fields["operation"], name)
        return self.span("marker", start, end or start, text=self.text(text), **fields)

    def kernel(self, name, start, end, agent=GPU, **fields):
        usual = {
            "kernel": self.id_of("kernel", (agent, name), lambda new: (new, agent, name)),
            "dispatch": next(self.dispatches),
            **{"agent": agent, "queue": 1, "stream": 1, "grid_x": 256, "workgroup_x": 64},
            **dict.fromkeys(["grid_y", "grid_z", "workgroup_y", "workgroup_z"], 1),
        }
        return self.span("kernel", start, end, **{**usual, **fields})

    def copy(self, size, start, end, **fields):
        usual = {"source": HOST, "destination": GPU, "operation": 2, "queue": 1, "stream": 1}
        return self.span("copy", start, end, **{"size": size, **usual, **fields})

    def allocation(self, address, size, start, end, **fields):
        """With size 0, a free."""
        usual = {"agent": GPU, "operation": 1} if size else {"operation": 3}
        return self.span("allocation", start, end, address=address, size=size, **usual | fields)

    def counters(self, launch, **instances):
        """`launch` is what kernel() gave. Each counter has a list of values."""
        reading, agent = next(self.readings), launch["agent"]
        total = sum(map(len, instances.values()))
        self.add("counted", reading=reading, iteration=1, value_count=total, **launch)
        for name, values in instances.items():
            rest = (agent, name, f"About {name}", "SQ", "", 0, [(1, len(values))])
            counter = self.id_of("counter", (agent, name), lambda new, rest=rest: (new, *rest))
            for index, value in enumerate(map(float, values)):
                self.add(
                    "counter_value", reading=reading, counter=counter, instance=index, value=value
                )

    def save(self, path, ending=(1, 0)):
        """`ending` is the reason and the code, or None for a file that is cut off."""
        blocks = [varint(0) + sized(definition) for definition in self.definitions]
        for kind, (name, columns) in enumerate(EVENTS.items(), 1):
            for first in range(0, len(self.events[name]), 8192):
                events = self.events[name][first : first + 8192]
                cells = ([encoded(row.get(each, 0)) for row in events] for each in columns.split())
                coded = (varint(0) + sized(b"".join(column)) for column in cells)
                blocks.append(varint(kind) + varint(len(events)) + b"".join(coded))
        if ending is not None:
            last = max(
                (row.get("end", 0) for rows in self.events.values() for row in rows), default=1
            )
            self.define("ending", last + 1, *ending)
            blocks.append(varint(0) + sized(self.definitions.pop()))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(b"WWTRACE\n" + struct.pack("<I", 1) + b"".join(map(block, blocks)))
        return Path(path)
