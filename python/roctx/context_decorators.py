"""Each is a context manager and a decorator."""

from contextlib import ContextDecorator

import roctx
from warpwave import Range


class RoctxRange(Range):
    def __init__(self, msg: str = "") -> None:
        super().__init__(msg)


class RoctxProfiler(ContextDecorator):
    """Resumes recording, and pauses it at its end."""

    def __init__(self, tid: int = 0) -> None:
        self._tid = tid

    def __enter__(self) -> None:
        roctx.profilerResume(self._tid)

    def __exit__(self, *_: object) -> None:
        roctx.profilerPause(self._tid)
