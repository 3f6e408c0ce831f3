"""The counting tools of examples/ on OpenCL's CPU device."""

import pytest

from counting_examples import (
    DEVICE_TOOLS,
    DISPATCH_TOOLS,
    check_samples_rise,
    counted_dispatches,
    tried_counters,
    with_tool,
)
from example_tools import output_of
from harness import OPENCL_LIFE, OPENCL_WORK, copy_loader_without_layers, pocl_only, run

pytestmark = pocl_only("OpenCL counts only on a CPU device")
FOUR_KERNELS = (OPENCL_WORK, "kernels")


@pytest.mark.parametrize("tool", DISPATCH_TOOLS)
@pytest.mark.parametrize(
    ("command", "count"),
    [((OPENCL_WORK, "threads", 4, 200), 800), ((OPENCL_LIFE, "exit_in_flight"), 20)],
    ids=["threads", "exit_in_flight"],
)
def test_every_kernel_gets_the_usual_counter(tool, command, count):
    dispatches = counted_dispatches(tool, command)
    assert [list(sums) for sums in dispatches] == [["task_clock_ns"]] * count
    assert all(sums["task_clock_ns"] > 0 for sums in dispatches)


@pytest.mark.parametrize("tool", DISPATCH_TOOLS)
def test_a_variable_chooses_counters_from_a_users_file_too(tool, tmp_path):
    (tmp_path / "counter_defs.yaml").write_text(
        "rocprofiler-sdk:\n  counters:\n  - name: TWICE\n"
        "    definitions: [{expression: '2 * reduce(task_clock_ns, sum)'}]\n"
    )
    env = {"COUNTERS": "task_clock_ns, TWICE", "ROCPROFILER_METRICS_PATH": tmp_path}
    dispatches = counted_dispatches(tool, FOUR_KERNELS, env)
    assert len(dispatches) == 4
    assert all(sums["TWICE"] == 2 * sums["task_clock_ns"] > 0 for sums in dispatches)


def test_an_unknown_counter_is_named_once_and_gives_no_values():
    result = run(
        *FOUR_KERNELS, env=with_tool("count_by_callback", {"COUNTERS": "none"}), check=True
    )
    assert result.stderr == "error: COUNTERS: the agent does not list none\n"


@pytest.mark.parametrize("tool", DEVICE_TOOLS)
def test_samples_rise_while_kernels_run(tool):
    check_samples_rise(tool, (OPENCL_WORK, "threads", 1, 10**9), "task_clock_ns")


@pytest.mark.parametrize("tool", DEVICE_TOOLS)
def test_sampling_ends_quietly_with_the_program(tool):
    output = output_of(*FOUR_KERNELS, env=with_tool(tool))
    assert len(output.matches(r"sample \d+: task_clock_ns=\d+")) == len(output.lines), str(output)


def test_every_counter_is_tried():
    working, failed_count, untried_count = tried_counters((OPENCL_WORK, "threads", 1, 20))
    assert {"task_clock_ns", "page_faults", "context_switches"} <= set(working)
    assert "cu_count" not in working
    assert (failed_count, untried_count) == (0, 0)


def test_a_device_behind_a_loader_without_layers_is_refused_and_not_waited_for():
    copy_loader_without_layers()
    env = with_tool("sample_device", {"LD_LIBRARY_PATH": ".", "ROCPROFILER_LIBRARY_CTOR": 1})
    messages = run("true", env=env, check=True).stderr
    assert "has no counters, because the OpenCL loader has no layers" in messages
    assert "error: " not in messages


def test_a_filter_limits_the_counters_that_are_tried():
    working, *others = tried_counters(FOUR_KERNELS, {"COUNTER_FILTER": "page_f"})
    assert (list(working), others) == (["page_faults"], [0, 0])
