"""Device counting and SPM on an NVIDIA GPU. They see every process, so they must run alone."""

import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest

from counting_examples import check_samples_rise
from harness import OPENCL_LIFE, PROGRAMS, in_own_group, run, trace, warpwave

pytestmark = pytest.mark.alone

SAMPLING = PROGRAMS / "cuda_sampling"
BLOCKS = 4096
WARPS_IN_BLOCK = 8
STEADY, BURSTS = 0, 1
NAMES = ("sm__ctas_launched.sum", "SQ_WAVES", "INSTRUCTIONS")


class Findings:
    def __init__(self, stdout, stderr):
        self.numbers = {name: int(number) for name, number in map(str.split, stdout.splitlines())}
        self.stderr = stderr

    def __getitem__(self, name):
        return self.numbers[name]

    def counts(self, label):
        return [self[f"{label}:{name}"] for name in NAMES]


def findings_of(*words, is_quiet=True):
    result = run(SAMPLING, *words)
    assert result.returncode == 0, result
    assert (result.stderr == "") == is_quiet, result
    return Findings(result.stdout, result.stderr)


@pytest.fixture(scope="module")
def both_kinds():
    return findings_of("both_kinds", is_quiet=False)


@pytest.fixture(scope="module")
def expected(both_kinds):
    """The counts of so many blocks. The range profiler says how many instructions one takes."""
    instructions, rest = divmod(both_kinds["dispatch:INSTRUCTIONS"], BLOCKS)
    assert instructions > 2000 * WARPS_IN_BLOCK
    assert rest == 0
    return lambda blocks: [blocks, blocks * WARPS_IN_BLOCK, blocks * instructions]


def test_device_counting_can_follow_dispatch_counting_but_not_join_it(both_kinds, expected):
    assert both_kinds.counts("dispatch") == expected(BLOCKS)
    assert both_kinds["refused:values"] == 0
    assert "in use for device counting" in both_kinds.stderr
    assert both_kinds.counts("device")[:2] == expected(BLOCKS)[:2]


def test_totals_are_exact_from_before_the_first_context(expected):
    found = findings_of("totals")
    assert found["has_context"] == 0
    assert found.counts("before") == [0, 0, 0]
    assert found.counts("one") == expected(BLOCKS)
    assert found.counts("ten") == found.counts("again") == expected(10 * BLOCKS)
    assert found.counts("restarted") == expected(2 * BLOCKS)


def test_totals_stay_exact_while_the_image_is_reused(expected):
    found = findings_of("long_totals", 5500, BURSTS)
    assert found.counts("all") == expected(found["kernels"] * BLOCKS)


def test_totals_with_a_hole_are_refused(expected):
    with in_own_group([SAMPLING, "stopped_totals"]) as counting:
        assert os.WIFSTOPPED(os.waitpid(counting.pid, os.WUNTRACED)[1])
        run(SAMPLING, "work", 1500, check=True)
        counting.send_signal(signal.SIGCONT)
        found = Findings(*counting.communicate())
    assert found["after:status"] != 0
    assert found["after:values"] == 0
    assert "totals are incomplete" in found.stderr
    assert found.counts("restarted") == expected(BLOCKS)


@pytest.mark.parametrize(("load", "interval_ns"), [(BURSTS, 1_000_000), (STEADY, 2_000_000)])
def test_a_stream_covers_its_time_and_adds_up(expected, load, interval_ns):
    found = findings_of("device_stream", 900, load, interval_ns)
    assert (found["0:losses"], found["0:gaps"]) == (0, 0)
    assert found.counts(0) == expected(found["kernels"] * BLOCKS)
    assert found["start_ns"] < found["0:first_ns"] < found["launch_ns"]
    assert found["done_ns"] < found["0:last_ns"] < found["stop_ns"]
    span_ns = found["0:last_ns"] - found["0:first_ns"]
    assert found["0:samples"] == pytest.approx(span_ns / interval_ns, abs=1)


# Whether the host keeps up with this depends on what else it is doing.
@pytest.mark.parametrize("load", [BURSTS, STEADY])
def test_a_fast_stream_adds_up_unless_it_is_flagged(expected, load):
    found = findings_of("device_stream", 900, load, 100_000)
    assert found["0:losses"] >= found["0:gaps"]
    assert found["0:losses"] > 0 or found.counts(0) == expected(found["kernels"] * BLOCKS)


def test_a_stream_that_outruns_the_host_flags_each_gap(expected):
    found = findings_of("device_stream", 400, STEADY, 10_000)
    assert found["0:losses"] >= found["0:gaps"] > 0
    assert found["0:SQ_WAVES"] < expected(found["kernels"] * BLOCKS)[1]


def test_ratios_are_streamed_through_idle_times():
    found = findings_of("ratio_stream", 100, BURSTS, 1_000_000)
    assert 0 < found["0:OCCUPANCY"] / found["0:samples"] < 100


def test_each_dispatch_has_its_own_stream(expected):
    found = findings_of("dispatch_streams", 20)
    for dispatch in range(1, 21):
        assert found.counts(dispatch) == expected(100 * dispatch), dispatch
        assert (found[f"{dispatch}:losses"], found[f"{dispatch}:gaps"]) == (0, 0)


def test_the_command_samples_each_kernel_while_it_runs(expected):
    traced = trace(SAMPLING, "kernels", 5, flags=("--kernel-trace", "--spm", *NAMES))
    samples = traced.rows("spm_counter_collection")
    assert len(traced.kernels()) == 5
    for kernel in traced.kernels():
        own = [sample for sample in samples if sample["Dispatch_Id"] == kernel["Dispatch_Id"]]
        sums = Counter()
        for sample in own:
            sums[sample["Counter_Name"]] += float(sample["Counter_Value"])
        assert [sums[name] for name in NAMES] == expected(BLOCKS)
        assert own[0]["Start_Timestamp"] < kernel["Start_Timestamp"]
        assert kernel["End_Timestamp"] < own[-1]["End_Timestamp"]
    assert "that tracing adds" not in traced.result.stderr


def test_a_stream_that_is_open_at_exit_is_whole(expected):
    assert findings_of("exit_while_streaming").counts(0) == expected(100 * BLOCKS)


def test_instructions_that_tracing_adds_are_disclosed(expected):
    result = warpwave("--kernel-trace", "--", SAMPLING, "long_totals", 10, STEADY, check=True)
    found = Findings(result.stdout, result.stderr)
    _, warps, instructions = expected(found["kernels"] * BLOCKS)
    assert found["all:SQ_WAVES"] == warps
    assert found["all:INSTRUCTIONS"] > instructions
    assert "that tracing adds" in result.stderr


def test_a_program_that_uses_only_opencl_is_counted():
    Path("nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    loaders = re.findall(r"libOpenCL.so.1 .* => (\S+)", run("ldconfig", "-p").stdout)
    with_layers = [path for path in loaders if b"OPENCL_LAYERS" in Path(path).read_bytes()]
    Path("libOpenCL.so.1").symlink_to(with_layers[0])
    env = {
        "OCL_ICD_VENDORS": Path.cwd(),
        "TEST_PLATFORM": "NVIDIA",
        "LD_LIBRARY_PATH": f"{Path.cwd()}:{os.environ.get('LD_LIBRARY_PATH', '/lib')}",
    }
    check_samples_rise("sample_device", [OPENCL_LIFE, "launches", 10**9], "SQ_WAVES", env)
