"""Ranges, pauses and traces of the warpwave profiler."""

from warpwave.markers import Range, mark, pause, range, recording, resume
from warpwave.traces import Trace, TraceError, load

__all__ = ["Range", "Trace", "TraceError", "load", "mark", "pause", "range", "recording", "resume"]
