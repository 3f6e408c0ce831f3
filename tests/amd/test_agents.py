"""Agents from the driver's topology, compared with what the real runtimes make of it."""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import harness
from amd_runtimes import RUNTIMES
from harness import PROGRAMS, TESTS

NODES = Path("topology/nodes")
SYSFS_NODES = "/sys/devices/virtual/kfd/kfd/topology/nodes"
ENV = {"KFD_STAND_IN_TOPOLOGY": "topology", "OCL_ICD_VENDORS": "none"}


@pytest.fixture(autouse=True)
def three_gpus(empty_working_folder):
    """Node N is at PCI bus N, and its UUID ends in 100N."""
    script = TESTS / "amd/driver/make_topology.py"
    harness.run(sys.executable, script, "topology", "--gpus", 3, check=True)


def properties(folder):
    lines = (NODES / folder / "properties").read_text().splitlines()
    return {name: int(value) for name, value in map(str.split, lines)}


def change(folder, **values):
    lines = [f"{name} {value}\n" for name, value in (properties(folder) | values).items()]
    (NODES / folder / "properties").write_text("".join(lines))


def denying(*paths):
    return {"LD_PRELOAD": PROGRAMS / "libdeny_files.so", "TEST_DENIED_FILES": ":".join(paths)}


class Listing:
    def __init__(self, result):
        self.messages = result.stderr
        self.lines = defaultdict(list)
        for line in map(json.loads, result.stdout.splitlines()):
            self.lines[line.pop("kind")].append(line)
        self.host, *self.gpus = self.lines["agent"]

    def of(self, agent, kind):
        lines = [dict(line) for line in self.lines[kind]]
        return [line for line in lines if line.pop("agent") == agent]

    def links(self):
        return [(link["node_from"], link["node_to"]) for link in self.lines["io_link"]]

    def buses(self, runtime=None):
        return [gpu["location_id"] >> 8 for gpu in self.gpus if runtime is None or gpu[runtime]]

    def buses_used_by(self, runtime):
        return sorted(device["location_id"] >> 8 for device in self.lines[runtime])


def listing(**env):
    return Listing(RUNTIMES[0].run("list_agents", "without-runtimes", env=ENV | env))


def traced(amd, **env):
    """Also checks that each device's allocation is recorded on the agent at its address."""
    trace = amd.trace("list_agents", env=ENV | env)
    found = Listing(trace.result)
    locations = {f"Agent {row['Node_Id']}": row["Location_Id"] for row in trace.rows("agent_info")}
    allocations = {(locations.get(agent), size >> 10) for _, agent, size in trace.allocations()}
    assert found.lines["hip"]
    for device in found.lines["hip"]:
        assert (device["location_id"], device["location_id"]) in allocations
    return found, trace


def test_a_gpu_has_the_drivers_facts_and_those_that_follow():
    # An MI350X, whose agent is known from a run of rocprofv3.
    driver = {
        "simd_count": 1024, "max_waves_per_simd": 8, "lds_size_in_kb": 160, "gds_size_in_kb": 3,
        "num_gws": 64, "num_xcc": 8, "array_count": 32, "cu_per_simd_array": 9,
        "gfx_target_version": 90500, "device_id": 1, "location_id": 29952, "domain": 5,
        "num_sdma_xgmi_engines": 14, "max_engine_clk_ccompute": 3300, "cpu_core_id_base": 6,
        "max_engine_clk_fcompute": 2200, "hive_id": 17332996360099338395, "fw_version": 38,
    }  # fmt: skip
    change("2", **driver, sdma_fw_version=1024 + 12, unique_id=0x4FF5_4632_B017_14CB)
    (NODES / "2/name").write_text("ip discovery\n")
    gpu = listing().gpus[1]
    expected = {name: value for name, value in properties("2").items() if name in gpu} | {
        "node_id": 2, "logical_node_id": 2, "logical_node_type_id": 1, "agent_type": "GPU",
        "cu_count": 256, "num_shader_banks": 32, "cu_per_engine": 8, "max_waves_per_cu": 32,
        "sdma_fw_version": 12, "family_id": 141, "gpu_id": 1002, "local_mem_size": 4 << 30,
        "workgroup_max_size": 1024, "grid_max_size": 2**32 - 1, "workgroup_max_dim_x": 1024,
        "workgroup_max_dim_y": 1024, "workgroup_max_dim_z": 1024, "grid_max_dim_x": 2**31 - 1,
        "grid_max_dim_y": 65535, "grid_max_dim_z": 65535, "name": "gfx950", "vendor_name": "AMD",
        "product_name": "gfx950", "model_name": "ip discovery", "uuid_low": 0x4FF5_4632_B017_14CB,
        "uuid_high": 0, "hsa": 1, "hip": 1, "rccl": 1, "rocdecode": 1,
    }  # fmt: skip
    assert gpu == expected


def test_memories_caches_and_links_are_the_drivers():
    change("1/mem_banks/0", flags=2)
    change("1/caches/1", latency=7)
    change("1/io_links/0", version_major=3, version_minor=4, min_latency=5, max_latency=6)
    change("1/io_links/0", recommended_transfer_size=4096)
    caches = [properties("1/caches/0"), properties("1/caches/1")]
    with (NODES / "1/caches/0/properties").open("a") as file:
        file.write("sibling_map 1,0,0,0\n")
    found = listing()
    assert found.of(1, "mem_bank") == [properties("1/mem_banks/0")]
    assert found.of(1, "cache") == caches
    assert found.of(1, "io_link") == [properties("1/io_links/0")]


def test_names():
    change("2", gfx_target_version=110003, device_id=1)
    change("3", gfx_target_version=0, device_id=1)
    assert [(gpu["name"], gpu["product_name"], gpu["family_id"]) for gpu in listing().gpus] == [
        ("gfx90a", "AMD Instinct MI210", 141),
        ("gfx1103", "aldebaran", 148),
        ("aldebaran", "aldebaran", 0),
    ]


def test_all_cpu_nodes_are_the_host():
    shutil.rmtree(NODES / "1")
    shutil.copytree(NODES / "0", NODES / "1")
    change("0", io_links_count=2)
    change("1", io_links_count=1)
    change("1/io_links/0", node_to=3)
    change("3/io_links/0", node_to=1)
    found = listing()
    assert found.buses() == [2, 3]
    assert found.links() == [(0, 1), (0, 2), (1, 0), (2, 0)]
    assert found.of(0, "mem_bank") == 2 * [properties("0/mem_banks/0")]
    assert found.host["max_engine_clk_ccompute"] == 2000


def test_partitions_that_share_a_uuid_and_an_address_stay_apart():
    change("2", unique_id=properties("1")["unique_id"], location_id=1 << 8)
    assert listing().buses() == [1, 1, 3]


def test_without_the_driver_there_is_only_the_host():
    found = listing(KFD_STAND_IN_TOPOLOGY="absent")
    assert (found.gpus, found.messages) == ([], "")


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("gpu_id", "\n", "2/gpu_id' holds no number"),
        ("properties", None, "cannot read"),
        ("properties", "simd_count 32\nsimd_per_cu \0\x7f", "2/properties' lacks simd_per_cu"),
        ("properties", "simd_count " + "9" * 100_000, "2/properties' lacks simd_count"),
        ("caches/1/properties", None, "2/caches/1/properties'"),
        ("io_links/0/properties", "", "lacks node_to"),
    ],
    ids=["no id", "missing", "cut off", "endless", "missing cache", "empty link"],
)
def test_a_damaged_node_is_left_out_with_a_warning(file, text, cause):
    path = NODES / "2" / file
    path.unlink() if text is None else path.write_text(text)
    found = listing()
    assert found.buses() == [1, 3]
    assert found.links() == [(0, 1), (0, 2), (1, 0), (2, 0)]
    (message,) = found.messages.splitlines()
    assert "node 2 of AMD's driver is left out" in message
    assert cause in message


def test_zero_divisors_and_links_to_nowhere_do_no_harm():
    change("1", simd_per_cu=0, simd_arrays_per_engine=0)
    change("1/io_links/0", node_to=99)
    found = listing()
    assert (found.gpus[0]["cu_count"], found.of(1, "io_link")) == (0, [])


def test_a_gpu_that_a_control_group_denies_is_left_out_quietly():
    denied = denying(f"{SYSFS_NODES}/1/gpu_id", f"{SYSFS_NODES}/0/io_links/0/properties")
    found = listing(**denied, ROCR_VISIBLE_DEVICES="1")
    assert (found.buses(), found.buses("hsa"), found.messages) == ([2, 3], [3], "")
    assert found.links() == [(0, 1), (0, 2), (1, 0), (2, 0)]


def test_the_runtime_and_the_csv_file_agree_with_the_agents(amd):
    found, trace = traced(amd)
    for gpu, device in zip(found.gpus, found.lines["hsa"], strict=True):
        assert device.items() <= gpu.items()
    host, *rows = trace.rows("agent_info")
    for gpu, row in zip(found.gpus, rows, strict=True):
        assert {column: gpu[column.lower()] for column in row} == row
    assert (host["Agent_Type"], host["Max_Engine_Clk_Ccompute"]) == ("CPU", 2000)


def test_work_finds_its_agent_when_a_device_file_is_out_of_reach(amd):
    found, _ = traced(amd, **denying("/dev/dri/renderD128"))
    assert found.buses() == [1, 2, 3]
    assert found.buses("hsa") == found.buses_used_by("hsa") == [2, 3]


def test_work_finds_its_agent_when_devices_are_reordered(amd):
    found, _ = traced(amd, ROCR_VISIBLE_DEVICES="2,0,1", HIP_VISIBLE_DEVICES="1,0")
    assert found.buses("hip") == found.buses_used_by("hip") == [1, 3]


@pytest.mark.parametrize(
    ("rocr", "hip", "cuda"),
    [
        ("", None, None),
        ("2, 0x1,2,0", None, None),
        ("gpu-0000000000001003,0,GPU-0,1", "1", None),
        ("1,-1,0", None, "1"),
        (None, "2,2,0,01,1", "1"),
        (None, "", "1"),
        (None, None, "1,3,0"),
        ("2,1", "GPU-0000000000001002", None),
    ],
)
def test_hidden_devices_are_those_that_the_runtimes_hide(amd, rocr, hip, cuda):
    if amd.version < (6, 0) and hip in ("", "GPU-0000000000001002"):
        pytest.skip("we follow HIP 6, which gave such lists their meaning")
    lists = {"ROCR_VISIBLE_DEVICES": rocr, "HIP_VISIBLE_DEVICES": hip, "CUDA_VISIBLE_DEVICES": cuda}
    env = {name: value for name, value in lists.items() if value is not None}
    found = Listing(amd.run("list_agents", env=ENV | env))
    assert found.buses() == [1, 2, 3]
    assert found.buses("hsa") == found.buses_used_by("hsa")
    assert found.buses("hip") == found.buses("rccl") == found.buses_used_by("hip")
