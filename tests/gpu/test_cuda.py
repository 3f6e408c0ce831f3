"""CUDA tracing on an NVIDIA GPU. tests/gpu/run runs this file."""

import signal
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest
from five_formats import assert_formats_agree

from harness import PROGRAMS, TESTS, memory_growth_mb, printed_number, run, trace, warpwave

CUDA_WORK = PROGRAMS / "cuda_work"
LAUNCH = "cudaLaunchKernel"


def launchers(made):
    """As launching_functions, under one name for what <<<>>> calls in CUDA 12 and 13."""
    return {name.lstrip("_"): count for name, count in made.launching_functions().items()}


@pytest.mark.parametrize("threads", [1, 8])
def test_a_storm_of_launches_is_whole(threads):
    made = trace(CUDA_WORK, "threads", threads, 200_000 // threads)
    assert launchers(made) == {LAUNCH: 200_000}
    per_stream = Counter((k["Thread_Id"], k["Stream_Id"]) for k in made.kernels())
    assert list(per_stream.values()) == [200_000 // threads] * threads
    assert {kernel["timing"] for kernel in made.details("kernel")} == {"measured"}


@pytest.mark.parametrize("scenario", [("kernels",), ("memory",), ("graph", 10, 3)], ids=str)
def test_formats_have_the_same_records(scenario):
    formats = ("csv", "json", "rocpd")  # whose readers Python has
    warpwave("--sys-trace", "-f", *formats, "-o", "t", "--", CUDA_WORK, *scenario, check=True)
    assert len(assert_formats_agree(formats=formats).keys() - {"cuda_api"}) > 0


def test_graph_nodes_belong_to_their_graph_launch():
    made = trace(CUDA_WORK, "graph", 1000, 200)
    assert made.launching_functions() == {"cudaGraphLaunch": 200_000}
    nodes = Counter((kernel["graph"], kernel["node"]) for kernel in made.details("kernel"))
    assert list(nodes.values()) == [200] * 1000
    assert Counter(made.copies()) == {
        ("cudaGraphLaunch", "MEMSET", 1024): 200,
        ("cudaGraphLaunch", "DEVICE_TO_DEVICE", 512): 200,
    }


@pytest.mark.parametrize("scenario", [("threads", 8, 250_000), ("graph", 1000, 2000)])
def test_memory_stays_bounded(scenario):
    growth_mb, messages = memory_growth_mb(CUDA_WORK, *scenario)
    print(f"{scenario}: {growth_mb:.1f} MB more memory")
    assert "none lost" in messages
    assert growth_mb <= 64


def test_kernels_have_their_names_sizes_and_streams():
    made = trace(CUDA_WORK, "kernels")
    stage, on_stream, from_driver = made.kernels()
    assert stage["Kernel_Name"] == "void stage<float>(float*)"
    assert [stage[f"Grid_Size_{axis}"] for axis in "XYZ"] == [128, 6, 2]
    assert [stage[f"Workgroup_Size_{axis}"] for axis in "XYZ"] == [32, 2, 1]
    assert (stage["LDS_Block_Size"], stage["Agent_Id"]) == (1024, "Agent 1")
    assert stage["VGPR_Count"] > 0
    assert max(kernel["shared_bytes"] for kernel in made.details("kernel")) == 800 + 512
    assert (stage["Stream_Id"], from_driver["Stream_Id"]) == (0, 0)
    assert on_stream["Stream_Id"] != 0
    assert launchers(made) == {LAUNCH: 2, "cuLaunchKernel": 1}

    (wait,) = (c for c in made.calls().values() if c["Function"] == "cudaDeviceSynchronize")
    assert wait["Domain"] == "CUDA_RUNTIME_API"
    assert max(kernel["End_Timestamp"] for kernel in made.kernels()) <= wait["End_Timestamp"]
    device = made.rows("agent_info")[1]
    assert device["Product_Name"] in run("nvidia-smi", "-L").stdout
    assert device["Wave_Front_Size"] == 32


def test_getters_are_left_out_unless_asked_for():
    by_default = trace(CUDA_WORK, "kernels")
    assert "cudaGetDevice" not in by_default.counts("cuda_api")
    assert "--cuda-getter-trace includes them" in by_default.result.stderr
    asked = trace(CUDA_WORK, "kernels", flags=["-r", "--cuda-getter-trace"])
    assert asked.counts("cuda_api")["cudaGetDevice"] == 10
    assert "getter" not in asked.result.stderr


def test_sys_trace_adds_the_driver_calls_behind_runtime_calls():
    made = trace(CUDA_WORK, "kernels", flags=["--sys-trace"])
    assert made.launching_functions() == {"cuLaunchKernel": 3}
    assert made.counts("cuda_api")["cuMemAlloc_v2"] == 1


def test_kernels_alone():
    made = trace(CUDA_WORK, "kernels", flags=["--kernel-trace"])
    assert made.counts("domain") == {"KERNEL_DISPATCH": 3}
    assert [kernel["Correlation_Id"] > 0 for kernel in made.kernels()] == [True] * 3


def test_copies_and_allocations():
    made = trace(CUDA_WORK, "memory")
    assert made.copies() == [
        ("cudaMemcpy", "HOST_TO_DEVICE", 1001),
        ("cudaMemcpyAsync", "DEVICE_TO_DEVICE", 1002),
        ("cudaMemcpy", "DEVICE_TO_HOST", 1003),
        ("cudaMemset", "MEMSET", 1004),
        ("cudaMemcpy2D", "HOST_TO_DEVICE", 30),
    ]
    assert [copy["bytes"] for copy in made.details("copy") if copy["pageable"]] == [1001]
    assert made.allocations() == [
        ("ALLOCATE", "Agent 1", 8192),
        ("ALLOCATE", "Agent 0", 4096),
        ("ALLOCATE", "Agent 1", 2048),
        ("ALLOCATE", "Agent 1", 16 * 4 * 4),
        *[("FREE", "", 0)] * 4,
    ]


@pytest.mark.parametrize(
    ("scenario", "kernels"), [("exit_in_flight", 200), ("reset", 300), ("forks", 200)]
)
def test_nothing_is_lost_at_exit_reset_or_fork(scenario, kernels):
    made = trace(CUDA_WORK, scenario)
    assert launchers(made) == {LAUNCH: kernels}
    assert {kernel["timing"] for kernel in made.details("kernel")} == {"measured"}


def test_exit_does_not_wait_for_ever():
    made = trace(CUDA_WORK, "exit_stuck", flags=["-r", "--max-stall", "0.2"])
    timings = Counter(kernel["timing"] for kernel in made.details("kernel"))
    assert timings == {"measured": 100, "missing": 100}


def test_a_killed_program_accounts_for_every_launch():
    made = trace(CUDA_WORK, "killed", status=-signal.SIGKILL, lossless=False)
    assert f"{200 - len(made.kernels())} kernels were lost" in made.result.stderr


def test_a_missing_cupti_leaves_the_program_running():
    result = warpwave("--", CUDA_WORK, "kernels", env={"WARPWAVE_CUPTI": "/no/libcupti.so"})
    assert result.returncode == 0
    assert "CUDA is not traced: cannot load CUPTI: /no/libcupti.so" in result.stderr


@pytest.mark.parametrize(
    "other", sorted(Path("/opt/nvidia").glob("nsight*/*/host/target-linux-x64/libcupti.so.1[12].*"))
)
def test_another_cupti_works_or_says_why_not(other):
    result = warpwave("--kernel-trace", "--", CUDA_WORK, "kernels", env={"WARPWAVE_CUPTI": other})
    print(result.stderr)
    assert result.returncode == 0
    assert "(3 records, none lost)" in result.stderr or f"not traced: '{other}'" in result.stderr


def test_the_users_own_injection_is_started_too():
    made = trace(CUDA_WORK, "kernels", env={"CUDA_INJECTION64_PATH": PROGRAMS / "libother_tool.so"})
    assert "other injection started" in made.result.stdout
    assert len(made.kernels()) == 3


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_training_has_every_kernel():
    train = (sys.executable, TESTS / "gpu/programs/train.py")
    counted = run(*train, env={"CUDA_INJECTION64_PATH": PROGRAMS / "libcount_kernels.so"})
    made = trace(*train)
    functions = made.launching_functions()
    assert functions.total() == printed_number(counted.stdout, "counted_kernels")
    assert 10_000 < functions["cudaGraphLaunch"] < functions.total()
    assert printed_number(made.result.stdout, "cupti_copies") == 1
