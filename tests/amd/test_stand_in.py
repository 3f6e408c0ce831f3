"""The runtimes work on the stand-in without warpwave, so a failure under it is warpwave's."""

import signal

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "hip_work tour",
        "hip_work odd_sizes",
        "hip_work rectangles",
        "hip_work scratch",
        "hip_work held",
        "hsa_work packets 1000 48",
        "hsa_work backlog 63",
        "hsa_work overtaking 1",
        "hsa_work copies",
        "hsa_work cooperative",
        "hsa_work restart",
    ],
)
def test_programs_pass_their_own_checks(amd, command):
    amd.run(*command.split())


def test_copies_by_rocrs_kernels_and_signals_without_interrupts(amd):
    amd.run("hip_work", "odd_sizes", env={"HSA_ENABLE_SDMA": 0, "HSA_ENABLE_INTERRUPT": 0})


def test_memory_that_the_gpu_was_not_given_faults(amd):
    result = amd.run("hsa_work", "stray_pointer", status=-signal.SIGABRT)
    assert "GPU page fault" in result.stderr
