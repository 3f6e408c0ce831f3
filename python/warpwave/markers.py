"""Marks the phases of a program, and chooses what is recorded."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast, overload

from warpwave import _roctx

Function = TypeVar("Function", bound=Callable[..., Any])


class Range:
    """A context manager and a decorator. It may be used again, nested, and on several threads."""

    def __init__(self, name: str) -> None:
        self._name = _roctx.encoded(name)

    def __enter__(self) -> None:
        _roctx.push(self._name)

    def __exit__(self, *_: object) -> None:
        _roctx.pop()

    def __call__(self, function: Function) -> Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(
                "a generator runs after its call: put the range inside it, or around it"
            )

        @wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        # Tasks take turns on one thread, so their ranges do not nest.
        @wraps(function)
        async def marked_task(*arguments: Any, **keywords: Any) -> Any:
            handle = _roctx.start(self._name)
            try:
                return await function(*arguments, **keywords)
            finally:
                _roctx.stop(handle)

        return cast(Function, marked_task if inspect.iscoroutinefunction(function) else marked)


@overload
def range(name: str, /) -> Range: ...
@overload
def range(function: Function, /) -> Function: ...
def range(subject: str | Callable[..., Any], /) -> Any:
    """`with range("name")`, `@range("name")`, or `@range` for the function's own name."""
    return Range(subject.__qualname__)(subject) if callable(subject) else Range(subject)


def mark(text: str) -> None:
    """Marks an instant."""
    _roctx.mark(_roctx.encoded(text))


def pause() -> None:
    """Stops recording, on all threads."""
    _roctx.pause(0)


def resume() -> None:
    """Starts recording, on all threads."""
    _roctx.resume(0)


_recording_lock = threading.Lock()
_open_recordings = 0


@contextmanager
def recording() -> Iterator[None]:
    """Resumes, and pauses at the end of the last one that is open. With --selected-regions, nothing
    else is recorded."""
    global _open_recordings
    with _recording_lock:
        _open_recordings += 1
        if _open_recordings == 1:
            resume()
    try:
        yield
    finally:
        with _recording_lock:
            _open_recordings -= 1
            if _open_recordings == 0:
                pause()
