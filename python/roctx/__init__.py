"""ROCTx under the names that rocprofv3's users import."""

import threading

from warpwave import _roctx


def mark(msg: str) -> None:
    _roctx.mark(_roctx.encoded(msg))


def rangePush(msg: str) -> int:
    """Gives the range's depth, from 0."""
    return _roctx.push(_roctx.encoded(msg))


def rangePop() -> int:
    """Gives likewise, or a negative number if no range is open."""
    return _roctx.pop()


def rangeStart(msg: str) -> int:
    """Gives an id, with which any thread can stop the range."""
    return _roctx.start(_roctx.encoded(msg))


def rangeStop(id: int = 0) -> None:
    _roctx.stop(id)


def profilerPause(tid: int = 0) -> int:
    return _roctx.pause(tid)


def profilerResume(tid: int = 0) -> int:
    return _roctx.resume(tid)


def getThreadId() -> int:
    return threading.get_native_id()


def nameOsThread(name: str) -> int:
    return _roctx.name_thread(_roctx.encoded(name))


def nameHipDevice(name: str, device_id: int = 0) -> int:
    return _roctx.name_hip_device(_roctx.encoded(name), device_id)
