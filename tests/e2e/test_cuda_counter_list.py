"""NVIDIA's counters, which CUPTI knows without a GPU."""

import pytest

from harness import PROGRAMS, warpwave

CUPTI_WITHOUT_COUNTERS = PROGRAMS / "libcupti_without_counters.so"
SAMPLED = ["SQ_WAVES", "INSTRUCTIONS", "BYTES_READ", "BYTES_WRITTEN", "OCCUPANCY"]
PORTABLE = [*SAMPLED, "TCC_HIT", "TCC_MISS"]

pytestmark = pytest.mark.skipif(
    not CUPTI_WITHOUT_COUNTERS.exists(), reason="built without CUDA's counters"
)


def listing(*words, chip="GH100", **env):
    result = warpwave("list", "--device", 0, *words, env={"WARPWAVE_CUDA_CHIP": chip, **env})
    if "CUPTI was not found" in result.stderr:
        pytest.skip("the toolkit has no CUPTI library")
    return result


def test_a_named_chip_lists_its_metrics_and_the_portable_counters():
    names = listing(chip="gh100").stdout.split()
    assert {*PORTABLE, "sm__inst_executed.sum", "lts__t_sector_hit_rate.ratio"} <= set(names)
    assert sum("__" in name for name in names) > 3000


@pytest.mark.parametrize(("flag", "names"), [("--pmc", PORTABLE), ("--spm", SAMPLED)])
def test_the_portable_counters_fit_one_pass(flag, names):
    result = listing(flag, *names)
    assert (result.returncode, result.stderr) == (0, "")
    assert "These fit one pass" in result.stdout


def test_a_portable_counter_follows_a_chips_own_names():
    assert "dram__bytes_op_read.sum" in listing("--details", "BYTES_READ", chip="GB202").stdout


@pytest.mark.parametrize(
    ("chip", "words", "message"),
    [
        ("GH100", ["--spm", "sm__warps_launched.sum", "INSTRUCTIONS"], "do not fit one pass"),
        ("GH100", ["--spm", "TCC_HIT"], "as a stream of samples"),
        ("GH100", ["--pmc", "sm__inst_executed"], "needs one of .avg, .max, .min, .sum"),
        ("GH100", ["--pmc", "sm__inst_excuted.sum"], "did you mean 'sm__inst_executed.sum'"),
        ("GA100", ["--spm", "SQ_WAVES"], "count dispatches instead"),
        ("H100", ["--pmc", "SQ_WAVES"], "no metrics for the chip 'H100'"),
    ],
)
def test_refusals_name_the_remedy(chip, words, message):
    result = listing(*words, chip=chip)
    assert result.returncode == 1
    assert message in result.stdout + result.stderr


def test_an_old_cupti_is_answered_with_the_version_that_counts():
    result = listing("--pmc", "SQ_WAVES", WARPWAVE_CUPTI=CUPTI_WITHOUT_COUNTERS)
    assert result.returncode == 1
    assert "CUDA 12.6 or later" in result.stderr
