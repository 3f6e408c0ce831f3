"""The tool API on an NVIDIA GPU: the examples' binaries, and a program that is its own tool."""

import sys
from collections import Counter
from importlib.util import find_spec

import pytest

from example_tools import CALL_LOG, KERNEL_CENSUS, WORK_LOG, listed, output_of, preloaded
from harness import PROGRAMS, TESTS, printed_number, run

CUDA_WORK = PROGRAMS / "cuda_work"
CUDA_TOOL = PROGRAMS / "cuda_tool"
EMPTY = "KERNEL_DISPATCH of 32x1x1 work-items from cudaLaunchKernel"
SPIN = "KERNEL_DISPATCH of 1x1x1 work-items from cudaLaunchKernel"
WHOLE_ROUNDS = [f"{count} records, {count} named, {count} timed" for count in (1, 10, 1000)]


def test_call_log_has_runtime_calls_and_the_driver_calls_inside_them():
    output = preloaded(CALL_LOG, CUDA_WORK, "memory")
    calls = {call.id: call for call in output.calls()}
    assert len(calls) == len(output.matches("call .*")), str(output)
    copies = [call.arguments for call in calls.values() if call.function == "cudaMemcpy"]
    assert [list(copy) for copy in copies] == [["dst", "src", "count", "kind"]] * 3, str(output)
    assert [copy["count"] for copy in copies] == ["1001", "1003", "0"], str(output)
    assert [
        (call.arguments["bytesize"], calls[call.ancestor].function if call.ancestor else None)
        for call in calls.values()
        if call.function == "cuMemAlloc_v2"
    ] == [("8192", "cudaMalloc")], str(output)


def test_call_log_has_getters_and_direct_driver_calls():
    output = preloaded(CALL_LOG, CUDA_WORK, "kernels")
    direct = [call for call in output.calls() if call.ancestor == 0]
    assert Counter(call.function for call in direct)["cudaGetDevice"] == 10, str(output)
    grids = [call.arguments["gridDimX"] for call in direct if call.function == "cuLaunchKernel"]
    assert grids == ["7"], str(output)


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        (
            "kernels",
            {
                "KERNEL_DISPATCH of 128x6x2 work-items from cudaLaunchKernel": 1,
                EMPTY: 1,
                "KERNEL_DISPATCH of 224x1x1 work-items from cuLaunchKernel": 1,
            },
        ),
        (
            "memory",
            {
                "MEMORY_COPY_HOST_TO_DEVICE of 1001 bytes from cudaMemcpy": 1,
                "MEMORY_COPY_DEVICE_TO_DEVICE of 1002 bytes from cudaMemcpyAsync": 1,
                "MEMORY_COPY_DEVICE_TO_HOST of 1003 bytes from cudaMemcpy": 1,
                "MEMORY_COPY_HOST_TO_DEVICE of 30 bytes from cudaMemcpy2D": 1,
            },
        ),
        (
            "graph 100 20",
            {
                "KERNEL_DISPATCH of 32x1x1 work-items from cudaGraphLaunch": 2000,
                "MEMORY_COPY_DEVICE_TO_DEVICE of 512 bytes from cudaGraphLaunch": 20,
            },
        ),
        ("threads 8 2500", {EMPTY: 20_000}),
        ("reset", {SPIN: 2, EMPTY: 298}),
        ("exit_in_flight", {SPIN: 2, EMPTY: 198}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_work_log_has_all_work_with_the_call_behind_it(scenario, expected):
    output = preloaded(WORK_LOG, CUDA_WORK, *scenario.split())
    assert Counter(output.work()) == expected, str(output)


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("kernels", {"_Z5stageIfEvPT_": 1, "empty": 2}),
        ("graph 100 20", {"empty": 2000}),
        ("threads 8 2500", {"empty": 20_000}),
        ("reset", {"spin": 2, "empty": 298}),
        ("exit_in_flight", {"spin": 2, "empty": 198}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kernel_census_names_every_kernel_and_sees_every_unload(scenario, expected):
    output = listed([KERNEL_CENSUS], CUDA_WORK, *scenario.split())
    assert output.dispatches() == expected, str(output)
    total = sum(expected.values())
    assert output.lines[-1] == f"dispatches: {total}, without a name: 0", str(output)
    assert sorted(output.code_objects("unload")) == sorted(output.code_objects("load")), str(output)


def test_kernels_are_named_though_their_modules_are_unloaded_at_once():
    output = listed([KERNEL_CENSUS], PROGRAMS / "cuda_counted", "reloads", "3")
    assert output.lines[-1] == "dispatches: 12, without a name: 0", str(output)


@pytest.mark.parametrize("scenario", ["modules_stay", "modules_go", "contexts_go"])
def test_a_tool_may_flush_at_every_load_and_unload(scenario):
    output = output_of(CUDA_TOOL, scenario, "3", "5")
    assert output.lines == ["15 records, 15 named, 15 timed"], str(output)


def test_a_tool_may_finalize_itself_at_a_load():
    assert run(CUDA_TOOL, "finalizes_at_a_load", check=True).stdout == "finalized 1\n"


def test_a_device_reset_unloads_and_the_next_launch_loads_anew():
    output = preloaded(KERNEL_CENSUS, CUDA_WORK, "reset")
    events = [line[1] or line[2] for line in output.matches(r"  kernel \d+ (is empty)|  (empty.*)")]
    expected = ["is empty", "empty: 198 dispatches", "is empty", "empty: 100 dispatches"]
    assert events == expected, str(output)


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_every_kernel_of_pytorch_has_a_name_and_a_call():
    output = listed([WORK_LOG, KERNEL_CENSUS], sys.executable, TESTS / "gpu/programs/train.py")
    kernels = Counter(line.split(" from ")[1] for line in output.work() if "KERNEL" in line)
    assert 10_000 < kernels["cudaGraphLaunch"] < kernels.total(), f"{kernels}\n{output}"
    assert "an untraced call" not in kernels, f"{kernels}\n{output}"
    assert f"dispatches: {kernels.total()}, without a name: 0" in output.lines[-10:], str(output)
    assert output.dispatches().total() == kernels.total(), str(output)
    assert printed_number(output.result.stdout, "cupti_copies") == 1, str(output)


def test_a_flush_after_synchronizing_delivers_every_kernel():
    output = output_of(CUDA_TOOL, "flushes")
    assert output.lines == WHOLE_ROUNDS, str(output)


def test_only_launches_made_while_a_context_was_active_reach_it():
    output = output_of(CUDA_TOOL, "windows")
    assert output.lines == ["4 records"], str(output)


def test_a_tool_forced_after_kernels_have_run_gets_the_later_ones_with_their_names():
    output = output_of(CUDA_TOOL, "late_tool")
    assert output.lines == WHOLE_ROUNDS, str(output)


@pytest.mark.parametrize("scenario", ["agents_in_main", "agents_in_initialize"])
def test_agents_are_listed_before_cuda_starts_and_tracing_still_works(scenario):
    output = output_of(CUDA_TOOL, scenario)
    assert output.lines[0].startswith("agent 0: CPU 0, "), str(output)
    assert output.lines[1] == output.result.stdout.strip(), str(output)
    assert output.lines[-3:] == WHOLE_ROUNDS, str(output)


def test_agents_are_listed_while_cuda_starts():
    output = preloaded(PROGRAMS / "libagent_tool.so", CUDA_TOOL, "device_alone")
    assert output.lines[1:2] == [output.result.stdout.strip()], str(output)


def test_user_data_goes_from_enqueue_to_a_complete_that_comes_by_itself():
    output = output_of(CUDA_TOOL, "dispatch_phases")
    for number in (1, 2, 3):
        kept = f"user data {100 + number}"
        shape = "grid 64, group 32, named 1"
        assert [line[1] for line in output.matches(f"dispatch {number} KERNEL_DISPATCH_(.*)")] == [
            f"ENQUEUE phase 1: user data 0, {shape}, timed 0, main's 1, on main 1",
            f"ENQUEUE phase 2: {kept}, {shape}, timed 0, main's 1, on main 1",
            f"COMPLETE phase 0: {kept}, {shape}, timed 1, main's 1, on main 0",
        ], str(output)


def test_copies_have_their_direction_size_and_addresses_from_enter_on():
    output = output_of(CUDA_TOOL, "copies")
    submitted = output.result.stdout.splitlines()
    assert len(submitted) == 5, str(output)
    assert [line[1] for line in output.matches("enter (.*)")] == submitted, str(output)
    assert sorted(line[1] for line in output.matches("exit (.*)")) == sorted(submitted), str(output)


def test_runtime_and_driver_calls_have_their_arguments_and_results():
    output = output_of(CUDA_TOOL, "arguments")
    address = printed_number(output.result.stdout, "address")
    assert output.lines[:2] == [
        f"cuMemAlloc_v2 CUdeviceptr* dptr={address:#x} size_t bytesize=12345 gives 0",
        f"cudaMalloc void** devPtr={address:#x} size_t size=12345 gives 0",
    ], str(output)
    assert output.lines[-1].endswith(f"size_t size={1 << 50} gives 2"), str(output)
