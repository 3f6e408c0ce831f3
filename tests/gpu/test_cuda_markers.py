"""Markers around CUDA kernels on an NVIDIA GPU. tests/gpu/run runs this file."""

import sys
from importlib.util import find_spec

import pytest

from harness import PROGRAMS, TESTS, trace

CUDA_MARKERS = PROGRAMS / "cuda_markers"


def test_only_the_selected_region_is_recorded():
    made = trace(CUDA_MARKERS, flags=("--kernel-trace", "--selected-regions"))
    assert made.counts("kernel") == {"empty": 7}


def test_kernels_are_named_after_ranges_of_either_kind():
    made = trace(CUDA_MARKERS, flags=("--runtime-trace", "--kernel-rename"))
    assert made.counts("kernel") == {"empty": 1004, "from NVTX": 1, "from ROCTx": 2}


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")
def test_pytorch_kernels_are_named_after_its_nvtx_ranges():
    flags = ("--kernel-trace", "--marker-trace", "--kernel-rename")
    made = trace(sys.executable, TESTS / "gpu/programs/nvtx_ranges.py", flags=flags)
    *_, first, second, last = (kernel["Kernel_Name"] for kernel in made.kernels())
    assert (first, second) == ("outer", "inner")
    assert "elementwise" in last
    assert made.counts("marker_api").items() >= {"outer": 1, "inner": 1, "mark": 1}.items()
