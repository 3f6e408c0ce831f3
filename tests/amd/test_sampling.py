"""PC sampling. The stand-in writes the samples, and ROCr fetches them with its own code."""

import os
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from amd_runtimes import RUNTIMES
from counting_examples import values_in
from example_tools import output_of
from harness import BUILD, run, warpwave
from tool_api.cases import cases, run_case

PROGRAM = "tool_api_sampling_tests"
HERE = Path(__file__).parent
SOURCE = HERE / "programs/hip_sampled.hip"
SAMPLING = ["--pc-sampling"]

ROCM_5 = next((runtime for runtime in RUNTIMES if runtime.version < (5, 3)), None)
ROCM_6 = next((runtime for runtime in RUNTIMES if (6, 2) <= runtime.version < (7, 0)), None)
needs_rocm_5 = pytest.mark.skipif(ROCM_5 is None, reason="needs ROCm 5.2")
needs_rocm_6 = pytest.mark.skipif(ROCM_6 is None, reason="needs ROCm 6.2 to 6.4")

SUITES_ON_ROCM_7 = {"Rocm7OnCdna3": 90402, "Rocm7OnRdna4": 120001}


def other_gpus(folder, target_version):
    """Variables that show warpwave another architecture, while the runtimes see a gfx90a."""
    script = HERE / "driver/make_topology.py"
    run(sys.executable, script, folder, f"--target-version={target_version}", check=True)
    return {"KFD_STAND_IN_TOPOLOGY": folder, "HSA_OVERRIDE_GFX_VERSION": "9.0.10"}


def as_rocm_7(folder):
    """Variables that load ROCr 6 under the file name of ROCr 7, by which warpwave knows it."""
    copy = shutil.copy(ROCM_6.hsa_library, folder / "libhsa-runtime64.so.1.18.0")
    return {"LD_PRELOAD": copy, "LD_LIBRARY_PATH": ROCM_6.hsa_library.parent}


def run_tool_api_case(case, folder):
    suite = case.partition(".")[0]
    runtime = ROCM_5 if suite == "Rocm5" else ROCM_6
    if runtime is None:
        pytest.skip("the runtime of this case is not installed")
    variables = {}
    if suite in SUITES_ON_ROCM_7:
        variables = other_gpus(folder, SUITES_ON_ROCM_7[suite]) | as_rocm_7(folder)
    run_case(runtime.program(PROGRAM), case, runtime.env(**variables))


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Runs the selected cases side by side."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    items = [item for item in request.session.items if item.function is test_tool_api]
    yield {
        item: pool.submit(
            run_tool_api_case, item.callspec.params["case"], tmp_path_factory.mktemp("case")
        )
        for item in items
    }
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("case", list(cases(RUNTIMES[0].program(PROGRAM))))
def test_tool_api(case, runs, request):
    runs[request.node].result()


def place_of(text):
    lines = SOURCE.read_text().splitlines()
    return f"{SOURCE.name}:{1 + next(at for at, line in enumerate(lines) if text in line)}"


def samples_of(made):
    return made.rows("pc_sampling_host_trap")


def instructions_of(made):
    return Counter(
        (row["Instruction"], Path(row["Instruction_Comment"]).name) for row in samples_of(made)
    )


@needs_rocm_6
def test_csv_names_the_instruction_the_line_and_the_dispatch_on_each_gpu():
    made = ROCM_6.trace("hip_sampled", "launches", 5, flags=SAMPLING)
    assert instructions_of(made) == {
        ("s_sleep 3", place_of("s_sleep 3")): 10,
        ("s_sleep 7", place_of("s_sleep 7")): 30,
    }
    ids = [(row["Dispatch_Id"], row["Correlation_Id"]) for row in made.kernels()]
    sampled = Counter((row["Dispatch_Id"], row["Correlation_Id"]) for row in samples_of(made))
    assert sampled == dict.fromkeys(ids, 4)
    assert "Warning" not in made.result.stderr


@needs_rocm_6
def test_an_unloaded_module_is_still_read():
    made = ROCM_6.trace("hip_sampled", "module", flags=SAMPLING)
    assert [row["Instruction"] for row in samples_of(made)] == ["s_endpgm"]


@needs_rocm_6
@pytest.mark.parametrize(
    ("command", "count"), [("hip_sampled exit_at_once", 400), ("hsa_work exit_while_sampled", 50)]
)
def test_kernels_in_flight_at_exit_are_sampled(command, count):
    assert len(samples_of(ROCM_6.trace(*command.split(), flags=SAMPLING))) == count


@needs_rocm_6
def test_kernels_that_a_tool_counts_keep_their_samples():
    flags = [*SAMPLING, "--tool", BUILD / "examples/libcount_by_callback.so"]
    made = ROCM_6.trace("hip_sampled", "launches", 5, flags=flags)
    assert Counter(row["Dispatch_Id"] for row in samples_of(made)) == dict.fromkeys(range(1, 11), 4)
    assert len(values_in(made.result.stderr.splitlines(), "dispatch")) == 10


@needs_rocm_6
def test_samples_that_the_device_had_no_room_for_are_reported():
    made = ROCM_6.trace("hip_sampled", "flood", 3072 + 77, flags=SAMPLING, lossless=False)
    assert len(samples_of(made)) == 3072
    assert "77 PC samples" in made.result.stderr


@needs_rocm_6
def test_the_interval_of_another_process_is_the_default():
    env = {"KFD_STAND_IN_SAMPLING": "other_process"}
    made = ROCM_6.trace("hip_sampled", "launches", 1, flags=SAMPLING, env=env)
    assert len(samples_of(made)) == 8


@needs_rocm_6
def test_a_runtime_that_refuses_late_gives_a_warning():
    env = {"HSA_DISABLE_PC_SAMPLING": 1}
    made = ROCM_6.trace("hip_sampled", "launches", 1, flags=SAMPLING, env=env, lossless=False)
    assert "HSA_DISABLE_PC_SAMPLING" in made.result.stderr
    assert len(made.kernels()) == 2


@needs_rocm_6
def test_the_example_tool_finds_the_hot_instruction():
    env = ROCM_6.env(LD_PRELOAD=BUILD / "examples/libhot_instructions.so")
    output = output_of(ROCM_6.program("hip_sampled"), "launches", 5, env=env)
    assert output.matches("40 samples, 0 lost"), str(output)
    shares = [match[1] for match in output.matches(r"(.*)% code object \d+ \+ .*hip_sampled.*")]
    assert shares == ["37.5", "37.5", "12.5", "12.5"]


@needs_rocm_5
def test_rocm_5_is_named_and_its_kernels_are_still_traced():
    made = ROCM_5.trace("hip_sampled", "launches", 1, flags=SAMPLING, status=1, lossless=False)
    assert "needs ROCm 6.2 or later" in made.result.stderr
    assert len(made.kernels()) == 2


def listing(**variables):
    result = warpwave("list", "-d", 0, "--pc-sampling", env=RUNTIMES[0].env(**variables))
    return result.stdout + result.stderr


def test_the_methods_are_listed_without_a_runtime():
    text = listing()
    assert 0 < text.index("host_trap") < text.index("stochastic")


def test_an_architecture_whose_samples_are_unknown_is_refused(tmp_path):
    assert "and it is a gfx1100" in listing(**other_gpus(tmp_path, 110000))
