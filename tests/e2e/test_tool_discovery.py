"""Which tools are found, in what order, and when they start."""

import shutil
import sys
from pathlib import Path

import pytest

from example_tools import CALL_LOG, SDK, WORK_LOG, output_of, preloaded
from harness import OPENCL_WORK, PROGRAMS, copy_loader_without_layers, run, system_loader, trace

TOOL_HOST = PROGRAMS / "tool_host"


def probe(name):
    return shutil.copy(PROGRAMS / "libprobe_tool.so", Path(name).resolve())


def tool_list(*entries):
    return {"ROCP_TOOL_LIBRARIES": ":".join(str(entry) for entry in entries)}


def life(*names, between=()):
    """What the probes of these names print, in order of priority."""
    accepting = [name for name in names if "declining" not in name]
    return [
        *(f"configure {name} as {priority}" for priority, name in enumerate(names)),
        *(f"initialize {name}" for name in accepting),
        *between,
        *(f"finalize {name}" for name in accepting),
    ]


def printed(*command, env=None):
    return output_of(*command, env=env).result.stdout.splitlines()


def test_a_tool_in_the_program_starts_at_the_first_call():
    assert printed(TOOL_HOST, "call", "call") == [
        "main",
        *life("tool_host", between=["called"] * 2),
    ]


def test_no_tool_starts_in_a_program_that_uses_no_runtime():
    assert printed(TOOL_HOST) == ["main"]


def test_tools_start_before_main_if_asked_to():
    env = {"ROCPROFILER_LIBRARY_CTOR": 1, **tool_list(probe("listed"))}
    assert printed(TOOL_HOST, env=env) == life("listed", "tool_host", between=["main"])


def test_the_order_is_forced_listed_global_and_then_loaded():
    env = {"LD_PRELOAD": f"{SDK} {probe('preloaded')}", **tool_list(probe("one"), probe("two"))}
    lines = printed(TOOL_HOST, f"open={probe('opened')}", f"force={probe('forced')}", env=env)
    assert lines == ["main", *life("forced", "one", "two", "tool_host", "preloaded", "opened")]


def test_a_tool_that_is_found_in_several_ways_is_one_client():
    tool = probe("everywhere")
    env = {"LD_PRELOAD": f"{SDK} {tool}", **tool_list(tool, tool)}
    assert printed(TOOL_HOST, f"force={tool}", env=env) == [
        "main",
        *life("everywhere", "tool_host"),
    ]


def test_a_tool_that_declines_keeps_its_priority():
    env = {"LD_PRELOAD": SDK, **tool_list(probe("one"), probe("declining"), probe("two"))}
    assert printed(OPENCL_WORK, "kernels", env=env) == life("one", "declining", "two")


def test_a_tool_forced_later_comes_after_the_others():
    assert printed(TOOL_HOST, "call", f"force={probe('late')}")[3:] == [
        *["called", "configure late as 1", "initialize late"],
        *["finalize tool_host", "finalize late"],
    ]


@pytest.mark.parametrize("entry", ["/no/such/tool.so", PROGRAMS / "libold_cupti.so"])
def test_a_bad_entry_is_skipped_with_one_warning(entry):
    result = run(TOOL_HOST, "call", env=tool_list("", probe("one"), entry, "", probe("two")))
    assert result.stdout.splitlines()[1:] == life("one", "two", "tool_host", between=["called"])
    (warning,) = result.stderr.splitlines()
    assert str(entry) in warning


def test_the_library_alone_leaves_a_program_as_it_is():
    assert preloaded(SDK, OPENCL_WORK, "kernels").lines == []


def test_a_tool_lists_the_agents_while_the_runtime_starts():
    host, device, *_ = preloaded(PROGRAMS / "libagent_tool.so", OPENCL_WORK, "kernels").lines
    assert host.startswith("agent 0: CPU 0, ")
    assert device.startswith("agent 1: GPU 0, ")


def test_a_preloaded_tool_and_the_recorder_both_get_everything():
    made = trace("env", f"LD_PRELOAD={WORK_LOG}", OPENCL_WORK, "kernels")
    assert "kernels: 4, copies: 1\n" in made.result.stderr
    assert made.launching_functions() == {"clEnqueueNDRangeKernel": 3, "clEnqueueTask": 1}


def test_a_loader_that_ignores_layers_gets_one_line(tmp_path):
    copy_loader_without_layers()
    env = {"LD_PRELOAD": WORK_LOG, "LD_LIBRARY_PATH": tmp_path}
    (line,) = run(OPENCL_WORK, "kernels", env=env, check=True).stderr.splitlines()
    assert f"tools will not see OpenCL, because '{tmp_path}/libOpenCL.so.1' ignores" in line


@pytest.mark.parametrize("is_started", [False, True])
def test_loading_the_library_after_opencl_has_started_gets_one_line(is_started):
    script = f"""
import ctypes
loader = ctypes.CDLL("libOpenCL.so.1")
if {is_started}:
    loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
ctypes.CDLL("{SDK}")
"""
    lines = run(sys.executable, "-c", script, check=True).stderr.splitlines()
    assert ["which started before" in line for line in lines] == [True] * is_started


def test_an_agent_query_leaves_the_layer_to_a_loader_that_the_program_brings():
    own = shutil.copy(system_loader(), Path("libOpenCL-own.so").resolve())
    script = f"import ctypes; ctypes.CDLL('{own}').clGetPlatformIDs(0, None, None)"
    tools = tool_list(PROGRAMS / "libagent_tool.so", CALL_LOG)
    env = {"LD_PRELOAD": SDK, "ROCPROFILER_LIBRARY_CTOR": 1, **tools}
    output = output_of(sys.executable, "-c", script, env=env)
    assert output.matches("agent 1: GPU.*")
    assert [call.function for call in output.calls()] == ["clGetPlatformIDs"]
