"""Reads a .pftrace with Google's protobuf decoder and Perfetto's own schema.

It applies the rules by which Perfetto's trace processor fills its tables, and fails wherever that
would drop or misplace something. Without the packages (tools/install-readers) the test is skipped.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import BUILD

READERS = BUILD.parent / "build/readers"  # also for the builds with a sanitizer

MAX_DEPTH = 255


@dataclass(eq=False)
class Slice:
    process: str
    pid: int
    track: str
    category: str
    name: str
    start: int
    end: int
    args: dict
    lane: int  # the uuid of its track
    depth: int
    is_instant: bool


@dataclass
class Timeline:
    processes: dict = field(default_factory=dict)  # name by pid
    slices: list = field(default_factory=list)  # by start
    flows: list = field(default_factory=list)  # (from, to) slices
    counters: dict = field(default_factory=dict)  # [(time, value)] by (process, track)


def schema():
    if str(READERS) not in sys.path:
        sys.path.insert(0, str(READERS))
    return pytest.importorskip(
        "perfetto.protos.perfetto.trace.perfetto_trace_pb2",
        reason="needs PyPI's perfetto: run tools/install-readers",
    )


def text(value):
    """The decoder gives bytes for a string that is not UTF-8. Perfetto's queries stop at a NUL."""
    assert isinstance(value, str) and "\0" not in value, value
    return value


class Tracks:
    def __init__(self):
        self.descriptors = {}
        self.processes = {}

    def add(self, track):
        assert track.uuid != 0 and track.uuid not in self.descriptors
        self.descriptors[track.uuid] = track
        if track.HasField("process"):
            assert track.process.pid > 0 and track.process.pid not in self.processes
            self.processes[track.process.pid] = text(track.process.process_name)
        else:
            assert track.parent_uuid in self.descriptors

    def pid(self, track):
        if track.HasField("process"):
            return track.process.pid
        pid = self.pid(self.descriptors[track.parent_uuid])
        assert not track.HasField("thread") or track.thread.pid == pid
        return pid

    def place(self, uuid):
        """The process's name and pid, and the track's name."""
        track = self.descriptors[uuid]
        pid = self.pid(track)
        return self.processes[pid], pid, text(track.name or track.thread.thread_name)


class Interned:
    """What one sequence of packets has defined."""

    def __init__(self):
        self.categories, self.names, self.keys, self.values = {}, {}, {}, {}

    def add(self, data):
        for table, entries in (
            (self.categories, data.event_categories),
            (self.names, data.event_names),
            (self.keys, data.debug_annotation_names),
            (self.values, data.debug_annotation_string_values),
        ):
            for entry in entries:
                assert entry.iid != 0 and entry.iid not in table
                table[entry.iid] = text(entry.str.decode() if table is self.values else entry.name)

    def describe(self, event):
        """Its category, name and annotations."""
        args = {}
        for annotation in event.debug_annotations:
            kind = annotation.WhichOneof("value")
            value = getattr(annotation, kind)
            is_interned = kind == "string_value_iid"
            args[self.keys[annotation.name_iid]] = self.values[value] if is_interned else value
        (category,) = event.category_iids
        return self.categories[category], self.names[event.name_iid], args


def events_in_order(trace, tracks, pb):
    """(time, event, description), sorted by time and otherwise as in the file."""
    sequences, events = {}, []
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id != 0
        assert not packet.HasField("timestamp_clock_id")
        if packet.sequence_flags & pb.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
            sequences[packet.trusted_packet_sequence_id] = Interned()
        interned = sequences[packet.trusted_packet_sequence_id]
        if packet.HasField("interned_data"):
            interned.add(packet.interned_data)
        if packet.HasField("track_descriptor"):
            tracks.add(packet.track_descriptor)
        if packet.HasField("track_event"):
            event, description = packet.track_event, None
            assert packet.HasField("timestamp") and event.track_uuid in tracks.descriptors
            if event.type in (event.TYPE_SLICE_BEGIN, event.TYPE_INSTANT):
                assert packet.sequence_flags & pb.TracePacket.SEQ_NEEDS_INCREMENTAL_STATE
                description = interned.describe(event)
            events.append((packet.timestamp, event, description))
    return sorted(events, key=lambda each: each[0])


def counter_value(event, track):
    assert track.HasField("counter")
    value = getattr(event, event.WhichOneof("counter_value_field"))
    return value * (track.counter.unit_multiplier or 1)


def read(path):
    pb = schema()
    trace = pb.Trace.FromString(Path(path).read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "some fields are not in the schema"

    tracks = Tracks()
    timeline = Timeline(tracks.processes)
    stacks, latest_of_flow = defaultdict(list), {}
    for time, event, description in events_in_order(trace, tracks, pb):
        uuid = event.track_uuid
        process, pid, track = tracks.place(uuid)
        stack = stacks[uuid]
        if event.type == event.TYPE_COUNTER:
            value = counter_value(event, tracks.descriptors[uuid])
            timeline.counters.setdefault((process, track), []).append((time, value))
            continue
        assert not tracks.descriptors[uuid].HasField("counter")
        if event.type == event.TYPE_SLICE_END:
            stack.pop().end = time
            continue
        category, name, args = description
        is_instant = event.type == event.TYPE_INSTANT
        depth = len(stack)
        assert depth < MAX_DEPTH
        new = Slice(process, pid, track, category, name, time, time, args, uuid, depth, is_instant)
        timeline.slices.append(new)
        if not is_instant:
            stack.append(new)
        for flow in event.flow_ids:
            if flow in latest_of_flow:
                timeline.flows.append((latest_of_flow[flow], new))
            latest_of_flow[flow] = new

    assert not any(stacks.values()), "some slices never end"
    # An end closes the innermost slice, so with wrong nesting it would have another's time.
    for each in timeline.slices:
        assert (each.start, each.end) == (each.args["begin_ns"], each.args["end_ns"]), each
        assert each.args["delta_ns"] == each.end - each.start
    return timeline


def slices(path):
    return read(path).slices
