"""ROCTx's functions. Without the library they do nothing, so a marked program runs anywhere."""

from collections.abc import Callable
from ctypes import c_char_p, c_int, c_uint64

from warpwave._files import marker_library


def _function(name: str, result: type | None, *arguments: type) -> Callable[..., int]:
    library = marker_library()
    if library is None:
        return lambda *_: 0
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function


def encoded(text: str) -> bytes:
    """A NUL would end the text early."""
    if not isinstance(text, str):
        raise TypeError(f"a marker's text must be a str, and not {type(text).__name__}")
    return text.replace("\0", "\ufffd").encode(errors="backslashreplace")


mark = _function("roctxMarkA", None, c_char_p)
push = _function("roctxRangePushA", c_int, c_char_p)
pop = _function("roctxRangePop", c_int)
start = _function("roctxRangeStartA", c_uint64, c_char_p)
stop = _function("roctxRangeStop", None, c_uint64)
pause = _function("roctxProfilerPause", c_int, c_uint64)
resume = _function("roctxProfilerResume", c_int, c_uint64)
name_thread = _function("roctxNameOsThread", c_int, c_char_p)
name_hip_device = _function("roctxNameHipDevice", c_int, c_char_p, c_int)
