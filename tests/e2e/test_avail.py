"""rocprofv3-avail has the layout and exit statuses of AMD's command."""

import re
from pathlib import Path

import pytest

from harness import BUILD, run

CLOCK, FAULTS = "task_clock_ns", "page_faults"
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}
AGENT_KEYS = [
    "cpu_cores_count",
    "simd_count",
    "max_waves_per_simd",
    "runtime_visibility",
    "wave_front_size",
    "num_xcc",
    "cu_count",
    "array_count",
    "num_shader_banks",
    "simd_arrays_per_engine",
    "cu_per_simd_array",
    "simd_per_cu",
    "gfx_target_version",
    "max_waves_per_cu",
    "gpu_id",
    "workgroup_max_dim",
    "grid_max_dim",
    "name",
    "vendor_name",
    "product_name",
    "model_name",
    "node_id",
    "logical_node_id",
    "logical_node_type_id",
]


def avail(words, **options):
    return run(BUILD / "drop-in/rocprofv3-avail", *words.split(), env=TWO_DEVICES, **options)


def output(words):
    return avail(words, check=True).stdout


def fields(text, width):
    return re.findall(rf"^(?=.{{{width}}}:\t)(\w+) *:\t(.*)$", text, re.M)


def test_list_names_the_counters_of_each_gpu():
    text = output("list")
    assert [value for label, value in fields(text, 30) if label == "GPU"][:2] == ["0", "1"]
    second = output("--device 1 list --pmc")
    assert second in text
    heading, names = second.split(f"{'PMC':<30}:\n\n")
    assert [label for label, _ in fields(heading, 30)] == ["GPU", "Name"]
    assert {CLOCK, FAULTS} <= set(names.split())


def test_agents_have_their_fields_and_info_adds_the_counters():
    text = output("-d 1 list --agent")
    assert text.startswith("GPU:1\n")
    agent = dict(fields(text, 30))
    assert list(agent) == AGENT_KEYS
    assert (agent["node_id"], agent["logical_node_type_id"]) == ("2", "1")
    assert int(agent["simd_count"]) > 0
    assert re.fullmatch(r"\{'x': \d+, 'y': \d+, 'z': \d+\}", agent["workgroup_max_dim"])
    info = output("-d1 info")
    assert fields(info, 30) == fields(text, 30)
    assert FAULTS in info.split()


def test_info_describes_the_counters_that_are_named():
    text = output(f"-d 0 info --pmc {FAULTS}")
    assert text.startswith("GPU:0\nName:")
    counter = fields(text, 20)
    assert [label for label, _ in counter] == ["Counter_Name", "Description", "Block", "Dimensions"]
    assert counter[0] == ("Counter_Name", FAULTS)
    assert text.split("\n", 2)[2] in output("-d 0 info --pmc")


def test_the_ways_to_sample_are_listed_and_come_first_in_list_avail():
    names, configs = (output(f"{command} --pc-sampling") for command in ("list", "info"))
    assert [label for label, _ in fields(names, 8)][:2] == ["GPU", "Name"]
    assert fields(configs, 8) == fields(names, 8)
    labels = re.findall(r"^   (\w+) +:\t", configs.split("configs :\n")[1], re.M)
    assert labels[:5] == ["Method", "Unit", "Min_Interval", "Max_Interval", "Flags"]
    listing = run(BUILD / "drop-in/rocprofv3", "-L", env=TWO_DEVICES, check=True).stdout
    assert listing == configs + output("info --pmc")


def test_the_answer_can_go_to_a_file():
    assert output("--output-directory new --output-file list -d 0 info --spm-config") == ""
    assert "\n   Min_Interval        :\t" in Path("new/list_list_avail.txt").read_text()


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (f"-d 1 pmc-check {CLOCK} {FAULTS}", 0, f"GPU:1\n\t{CLOCK}\t{FAULTS}\n"),
        (f"pmc-check {CLOCK}:device=0 {FAULTS}:device=1", 0, f"GPU:1\n\t{FAULTS}\n"),
        (f"pmc-check {CLOCK} page_fault", 1, f"'{FAULTS}'"),
        (f"pmc-check {CLOCK}:device=x", 1, "device"),
        ("pmc-check", 1, "needs a counter"),
        (f"info --pmc {CLOCK} faults", 1, "no device has the counter 'faults'"),
        ("info --pmc (", 1, "'(' is no name"),
        ("-d 99 list", 1, "there is no device 99"),
        ("-d x list", 2, "--device takes a whole number"),
        ("lisst", 2, "did you mean 'list'"),
        ("list --agents", 2, "did you mean '--agent'"),
        ("", 0, "Usage: rocprofv3-avail"),
        ("info -h", 0, "--spm-config"),
    ],
)
def test_the_exit_status_tells(words, status, text):
    result = avail(words)
    assert result.returncode == status
    assert text in (result.stderr if status else result.stdout)
