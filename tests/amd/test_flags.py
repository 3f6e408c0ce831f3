"""Each flag gives its own kinds of record and no others."""

from pathlib import Path

import pytest

from amd_runtimes import RUNTIMES
from harness import Trace

HIP = {"HIP_RUNTIME_API_EXT", "HIP_COMPILER_API_EXT"}
HSA = {"HSA_CORE_API", "HSA_AMD_EXT_API"}
WORK = {"KERNEL_DISPATCH", "MEMORY_COPY", "MEMORY_ALLOCATION"}


@pytest.fixture
def amd():
    """What a flag means does not depend on the runtime."""
    return RUNTIMES[0]


def kinds():
    names = [path.stem.removeprefix("t_") for path in Path().glob("t_*_trace.csv")]
    return {row.get("Domain") or row["Kind"] for name in names for row in Trace().rows(name)}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--hip-trace", HIP),
        ("--hip-runtime-trace", {"HIP_RUNTIME_API_EXT"}),
        ("--hip-compiler-trace", {"HIP_COMPILER_API_EXT"}),
        (
            "--hip-trace --hip-compiler-trace=no --memory-copy-trace",
            {"HIP_RUNTIME_API_EXT", "MEMORY_COPY"},
        ),
        ("--runtime-trace", {"HIP_RUNTIME_API_EXT", *WORK}),
        ("--hsa-trace=no --sys-trace", HIP | WORK),
        ("--sys-trace --hip-trace=no --kernel-trace=no", HSA | WORK - {"KERNEL_DISPATCH"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_flags_on_hip(amd, flags, expected):
    amd.trace("hip_work", "tour", flags=flags.split())
    assert kinds() == expected


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--hsa-core-trace", {"HSA_CORE_API"}),
        ("--hsa-image-trace", {"HSA_IMAGE_EXT_API"}),
        ("--hsa-finalizer-trace", {"HSA_FINALIZE_EXT_API"}),
        (
            "--hsa-trace --hsa-core-trace=no --hsa-amd-trace=no",
            {"HSA_IMAGE_EXT_API", "HSA_FINALIZE_EXT_API"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_flags_on_hsas_extensions(amd, flags, expected):
    amd.trace("hsa_work", "extensions", flags=flags.split())
    assert kinds() == expected


@pytest.mark.parametrize(
    ("flag", "kind"),
    [
        ("--hsa-amd-trace", "HSA_AMD_EXT_API"),
        ("--kernel-trace", "KERNEL_DISPATCH"),
        ("--memory-copy-trace", "MEMORY_COPY"),
        ("--memory-allocation-trace", "MEMORY_ALLOCATION"),
    ],
)
def test_flags_on_hsas_work(amd, flag, kind):
    amd.trace("hsa_work", "timed_kernel", flags=[flag])
    assert kinds() == {kind}
