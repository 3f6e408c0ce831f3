"""libroctracer64 on AMD's runtimes. The programs check what they are told."""

import re
import shutil
import sys

import pytest

import harness
from amd_runtimes import RUNTIMES
from harness import BUILD

ROCTRACER = BUILD / "lib/libroctracer64.so"


@pytest.mark.parametrize(
    "scenario",
    [
        "errors",
        "names",
        "arguments",
        "by_operation",
        "switch_inside_a_call",
        "start_and_stop",
        "external_ids",
        "toggling",
        "disable_during_enter",
        "hsa_calls",
        "markers",
        "full_pool",
        "many_records",
        "default_pool",
        "allocator",
        "reentrant",
        "forking",
        "kernels 0",
        "kernels 1",
        "copies",
        "hsa_work",
        "graph",
        "in_flight",
        "passed_on_late",
        "threads",
    ],
)
def test_scenario(amd, scenario):
    assert amd.run("roctracer_tool", *scenario.split()).stderr == ""


def test_an_exception_from_a_callback_is_reported_once(amd):
    stderr = amd.run("roctracer_tool", "throwing").stderr
    assert stderr.count("a roctracer callback threw an exception") == 1


@pytest.mark.parametrize("is_from_another_thread", [0, 1])
def test_an_open_pool_is_flushed_at_exit_before_objects_are_destroyed(amd, is_from_another_thread):
    assert amd.run("roctracer_tool", "left_open", is_from_another_thread).stdout == "records 3\n"


def test_the_exit_waits_for_work_in_flight(amd):
    assert amd.run("roctracer_tool", "unfinished").stdout == "slow\n"


def test_a_stuck_callback_holds_the_program_up_only_for_the_stall_limit(amd):
    flags = ("--hip-compiler-trace", "--max-stall", "0.05")
    amd.trace("roctracer_tool", "stuck_callback", flags=flags)


def test_it_can_be_opened_before_hip_starts(amd):
    result = amd.run("roctracer_loader", ROCTRACER)
    assert sorted(result.stdout.split()) == ["hipLaunchKernel", "slow"]
    assert result.stderr == ""


OPEN_BOTH_LOCALLY = """
import ctypes, sys
roctracer, hip = map(ctypes.CDLL, sys.argv[1:])
set_device = hip.hipSetDevice
number, pointer = ctypes.c_uint, ctypes.c_void_p
show = ctypes.CFUNCTYPE(None, number, number, pointer, pointer)(lambda *event: print(event[1]))
roctracer.roctracer_enable_domain_callback(3, show, None)
set_device(0)
roctracer.roctracer_disable_domain_callback(3)
"""


def test_opened_locally_before_hip_is_it_sees_the_first_call(amd):
    command = [sys.executable, "-c", OPEN_BOTH_LOCALLY, ROCTRACER, amd.hip_library]
    assert harness.run(*command, env=amd.env(), check=True).stdout.split() == ["186", "186"]


def test_opened_after_hip_has_started_it_has_calls_and_says_why_it_has_no_work(amd):
    result = amd.run("roctracer_loader", ROCTRACER, "late")
    assert result.stdout == "hipLaunchKernel\n"
    assert "HSA had started before the profiler was loaded" in result.stderr


def test_without_the_back_end_enabling_fails_and_says_why(amd, tmp_path):
    (tmp_path / "warpwave").mkdir()
    for name in ("libwarpwave-runtime.so", "libwarpwave-hip-watch.so"):
        shutil.copy(harness.LIBRARIES / name, tmp_path / "warpwave")
    result = amd.run("roctracer_loader", shutil.copy(ROCTRACER, tmp_path), status=3)
    assert "the AMD back end cannot be loaded" in result.stdout


@pytest.mark.parametrize("flag", ["--runtime-trace", "--sys-trace"])
def test_under_the_command_both_see_all_and_share_their_ids(amd, flag):
    trace = amd.trace("roctracer_tool", "kernels", 0, flags=(flag,))
    launches = [int(line.split()[1]) for line in trace.result.stdout.splitlines()]
    assert [k["Correlation_Id"] for k in trace.kernels() if k["Kernel_Name"] == "add"] == launches
    assert [trace.calls()[launch]["Function"] for launch in launches] == ["hipLaunchKernel"] * 6


def test_beside_a_tool_both_see_all_and_share_their_ids(amd):
    tool = BUILD / "examples/libcall_log.so"
    result = amd.run("roctracer_tool", "kernels", 0, env={"ROCP_TOOL_LIBRARIES": tool})
    launches = [line.split()[1] for line in result.stdout.splitlines()]
    assert len(launches) == 6
    assert re.findall(r"call (\d+): hipLaunchKernel\(", result.stderr) == launches


def test_a_c_tool_has_hips_ids_and_data():
    source = """#include <roctracer_hip.h>
        _Static_assert(HIP_API_ID_hipSetDevice == 186, "");
        int device_of(const hip_api_data_t* data) { return data->args.hipSetDevice.deviceId; }"""
    folder = harness.TESTS.parent / "include/roctracer"
    flags = ("-std=c11", "-D__HIP_PLATFORM_AMD__", f"-I{folder}", "-fsyntax-only")
    result = harness.run("cc", *flags, "-xc", "-", input=source)
    assert result.returncode == 0, result.stderr


def test_the_table_of_hips_ids_agrees_with_the_installed_header(tmp_path):
    for folder in ("tools", "src/records/apis"):
        shutil.copytree(harness.TESTS.parent / folder, tmp_path / folder)
    table = tmp_path / "src/records/apis/hip_legacy.tsv"
    before = table.read_text()
    (system,) = (runtime for runtime in RUNTIMES if runtime.name == "system")
    release = min(system.version[0], 6)
    harness.run(tmp_path / "tools/extract_hip_legacy_table.py", release, check=True)
    assert table.read_text() == before
