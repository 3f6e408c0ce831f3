"""results.json and config.json have rocprofv3's keys, and every record can be named from them."""

import random
import statistics
from collections import Counter
from pathlib import Path

import json_reader
import pytest

import wwt
from harness import OPENCL_WORK, TESTS, Trace, warpwave
from wwt import GPU, Wwt

STORED = sorted((TESTS / "data").glob("*.wwt"))
HANDLE = {"handle": int}
XYZ = dict.fromkeys("xyz", int)


def numbers(keys):
    return dict.fromkeys(keys.split(), int)


def texts(keys):
    return dict.fromkeys(keys.split(), str)


def shape(value):
    """The types of what it holds. A list stands for all its items, which must be alike."""
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    if isinstance(value, list):
        assert all(shape(item) == shape(value[0]) for item in value)
        return [shape(item) for item in value[:1]]
    return type(value)


def export(*words):
    warpwave("export", *words, "-d", ".", "-o", "t", "-f", "json", check=True)
    return json_reader.load("t_results.json")


def exported(made, *flags):
    (process,) = export(made.save("made.wwt"), *flags)
    return process


IDS = numbers("internal external")
WORK = numbers("size kind operation thread_id start_timestamp end_timestamp") | {
    "correlation_id": IDS
}
CALL = WORK | {"correlation_id": IDS | numbers("ancestor")}
CALL_WITH_RESULT = CALL | {"args": [], "retval": numbers("uint64_t_retval")}
DISPATCH_INFO = numbers("size kernel_id dispatch_id private_segment_size group_segment_size") | {
    "agent_id": HANDLE,
    "queue_id": HANDLE,
    "workgroup_size": XYZ,
    "grid_size": XYZ,
}
APIS = {
    "hsa_api": (2, "HSA_AMD_EXT_API", CALL),
    "hip_api": (5, "HIP_RUNTIME_API_EXT", CALL_WITH_RESULT | {"stream_id": HANDLE}),
    "marker_api": (8, "MARKER_CONTROL_API", CALL),
    "rccl_api": (14, "RCCL_API", CALL),
    "ompt": (15, "OMPT", CALL),
    "rocdecode_api": (18, "ROCDECODE_API_EXT", CALL_WITH_RESULT),
    "rocjpeg_api": (19, "ROCJPEG_API", CALL),
    "opencl_api": (64, "OPENCL_API", CALL),
    "cuda_api": (66, "CUDA_DRIVER_API", CALL),
}


def test_the_calls_of_each_api_have_their_list_kind_and_name():
    made = Wwt()
    for category, (api, _, _) in APIS.items():
        made.call(f"call of {category}", 10, 10 + api, api=api, correlation=api, ancestor=7)
    process = exported(made)
    for category, (api, kind, keys) in APIS.items():
        (raw,) = process["buffer_records"][category]
        assert shape(raw) == keys
        assert raw["correlation_id"]["ancestor"] == 7
        assert process.records(category) == [
            json_reader.Record(category, f"call of {category}", 10, 10 + api, api, made.pid, kind)
        ]


def test_device_work_has_its_fields():
    made = Wwt(pid=9)
    made.kernel("k", 10, 20, queue=3, stream=4, shared_bytes=5, private_bytes=6, grid_y=1 << 40)
    made.copy(4096, 30, 40, stream=2)
    made.copy(16, 41, 42, operation=5)
    made.allocation(0xABC, 64, 50, 60)
    made.allocation(0xABC, 0, 61, 62)
    made.span("scratch", 70, 80, size=512, agent=GPU, queue=3, operation=1, flags=2)
    process = exported(made)
    assert [(each.kind, each.name, each.start, each.end) for each in process.records()] == [
        ("KERNEL_DISPATCH", "k", 10, 20),
        ("MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", 30, 40),
        ("MEMORY_COPY", "MEMORY_COPY_MEMSET", 41, 42),
        ("MEMORY_ALLOCATION", "MEMORY_ALLOCATION_ALLOCATE", 50, 60),
        ("MEMORY_ALLOCATION", "MEMORY_ALLOCATION_FREE", 61, 62),
        ("SCRATCH_MEMORY", "SCRATCH_MEMORY_ALLOC", 70, 80),
    ]
    lists = process["buffer_records"]
    assert lists["kernel_dispatch"] == [
        {
            **{"size": 184, "kind": 11, "operation": 2, "thread_id": 9},
            "correlation_id": {"internal": 1, "external": 0},
            **{"start_timestamp": 10, "end_timestamp": 20, "stream_id": {"handle": 4}},
            "dispatch_info": {
                **{"size": 72, "agent_id": {"handle": GPU}, "queue_id": {"handle": 3}},
                **{"kernel_id": 1, "dispatch_id": 1},
                **{"private_segment_size": 6, "group_segment_size": 5},
                "workgroup_size": {"x": 64, "y": 1, "z": 1},
                "grid_size": {"x": 256, "y": 1 << 40, "z": 1},
            },
        }
    ]

    def further(category, usual=WORK):
        assert all(shape(raw).items() >= usual.items() for raw in lists[category])
        return [{key: raw[key] for key in raw.keys() - usual} for raw in lists[category]]

    gpu, host, none = ({"handle": handle} for handle in (GPU, wwt.HOST, 0))
    assert further("memory_copy")[0] == {
        **{"dst_agent_id": gpu, "src_agent_id": host, "bytes": 4096, "stream_id": {"handle": 2}}
    }
    place = {"address": "0x0000000000000abc", "stream_id": none}
    assert further("memory_allocation") == [
        {"agent_id": gpu, "allocation_size": 64, **place},
        {"agent_id": none, "allocation_size": 0, **place},
    ]
    assert further("scratch_memory", CALL) == [
        {"agent_id": gpu, "queue_id": {"handle": 3}, "flags": 2, "allocation_size": 512}
    ]


def test_an_empty_trace_has_every_key_and_all_the_names():
    process = exported(Wwt())
    assert " ".join(process) == (
        "metadata agents counters strings code_objects kernel_symbols host_functions summary "
        "callback_records buffer_records"
    )
    others = "kernel_dispatch memory_copy memory_allocation scratch_memory"
    lists = [*APIS, *others.split(), *json_reader.SAMPLE_LISTS]
    assert process["buffer_records"] == {name: [] for name in lists}
    assert (process["callback_records"], process["summary"]) == ({"counter_collection": []}, [])
    for table in ("code_objects", "kernel_symbols", "host_functions"):
        assert [entry["size"] for entry in process[table]] == [0]

    kinds = process["strings"]["buffer_records"]
    assert [kinds[number]["kind"] for number in (0, 11, 21, 32, 33, 63, 64, 65, 66)] == [
        *("NONE", "KERNEL_DISPATCH", "HIP_RUNTIME_API_EXT", "MARKER_CORE_RANGE_API", "", ""),
        *("OPENCL_API", "CUDA_RUNTIME_API", "CUDA_DRIVER_API"),
    ]
    assert (len(kinds[21]["operations"]), kinds[21]["operations"][0]) == (477, "hipApiName")
    assert kinds[66]["operations"][:2] == ["", "cuInit"]
    assert process["strings"]["callback_records"][12] == kinds[11]
    assert process["strings"]["callback_records"][64] == kinds[64]
    assert Path("t_results.json").read_text().count("\n") == 1


def test_each_process_has_its_metadata():
    paths = []
    alike_once_mended = {chr(0xDCFF): "1", chr(0xDCFE): "2"}
    for rank, environment in enumerate([{}, {'A"\n': "b", **alike_once_mended}]):
        made = Wwt(pid=50 + rank, host=f"n{rank}", start=5, command=["a b", ""])
        system = (f"m{rank}", "boot", "Linux", "6.1", "#1", "x86_64", "(none)")
        made.define("origin", *system, [rank], 2, environment)
        made.kernel(f"k{rank}", 10, 20)
        paths.append(made.save(f"{rank}.wwt"))
    first, second = export(*paths, "--group-by-queue")
    assert [each.name for process in (first, second) for each in process.records()] == ["k0", "k1"]
    metadata = first["metadata"]
    assert shape(metadata["node"]) == numbers("id hash") | texts(
        "machine_id system_name hostname release version hardware_name domain_name"
    )
    node, other = metadata["node"], second["metadata"]["node"]
    assert (node["hostname"], node["machine_id"], node["release"]) == ("n0", "m0", "6.1")
    assert node["id"] == node["hash"] % (2**32 - 1)
    assert other["hash"] != node["hash"] < 2**63
    run = ("pid", "init_time", "fini_time", "command", "rank", "world_size")
    assert [metadata[key] for key in run] == [50, 5, 21, ["a b", ""], 0, 2]
    assert "environment" not in metadata
    assert second["metadata"]["environment"].keys() == {'A"\n', "\ufffd"}
    config = metadata["config"]
    assert (config["output_path"], config["output_file"]) == (str(Path.cwd()), "t")
    assert {key for key in config if config[key] is True} == {"json_output", "group_by_queue"}


def test_any_text_survives():
    pieces = [b'"', b"\\", b",", b"\n", b"\r", b"\t", b"\0", b"\x1f", b"\x7f", b"a", b"\\u0041"]
    pieces += [b"\xff", b"\xc3", b"\xe2\x82", b"\xed\xa0\x80", "é€😀\u2028".encode()]
    generator = random.Random(26)
    names = [b"".join(generator.choices(pieces, k=generator.randrange(8))) for _ in range(200)]
    names.append(b'tuple<"int">' * 30_000)
    made = Wwt(command=names[:20])
    for name in names:
        made.kernel(name, 10, 20)
        made.marker(name, 10, 20)
    process = exported(made)
    expected = [name.decode(errors="replace").replace("\0", "\ufffd") for name in names]
    for category in ("kernel_dispatch", "marker_api"):
        assert [each.name for each in process.records(category)] == expected
    assert process["metadata"]["command"] == expected[:20]


@pytest.mark.parametrize(
    ("flags", "name"),
    [([], "void ns::scale<3>(int*)"), (["-M"], "_ZN2ns5scaleILi3EEEvPi.kd"), (["-T"], "scale")],
)
def test_a_symbol_has_every_form_of_its_name(flags, name):
    made = Wwt()
    made.define("loaded_object", 3, GPU, "memory://1#offset=0x10&size=32", [], 16, 32, 4096, 64, -8)
    made.kernel("_ZN2ns5scaleILi3EEEvPi", 10, 20)
    made.define("kernel_symbol", 1, 3, 24, 16, 4, 5000, -900, 0x77, ".kd")
    process = exported(made, *flags)
    assert [entry["code_object_id"] for entry in process["code_objects"]] == [0, 0, 0, 3]
    assert process["code_objects"][3] == {
        **{"size": 88, "code_object_id": 3, "agent_id": {"handle": GPU}},
        **{"uri": "memory://1#offset=0x10&size=32", "load_base": 4096, "load_size": 64},
        **{"load_delta": -8, "storage_type": 2, "memory_base": 16, "memory_size": 32},
    }
    assert process["kernel_symbols"][1] == {
        **{"size": 88, "kernel_id": 1, "code_object_id": 3, "kernel_object": 5000},
        **{"kernarg_segment_size": 24, "kernarg_segment_alignment": 16},
        **{"group_segment_size": 0, "private_segment_size": 4},
        **{"sgpr_count": 0, "arch_vgpr_count": 0, "accum_vgpr_count": 0},
        **{"kernel_code_entry_byte_offset": -900, "kernel_address": {"handle": 4100}},
        "kernel_name": "_ZN2ns5scaleILi3EEEvPi.kd",
        "formatted_kernel_name": name,
        "demangled_kernel_name": "void ns::scale<3>(int*) [clone .kd]",
        "truncated_kernel_name": "scale",
    }
    _, function = process["host_functions"]
    assert (function["kernel_id"], function["host_function"]) == (1, {"handle": 0x77})


def test_a_renamed_kernel_has_an_external_id():
    made = Wwt()
    made.kernel("k", 10, 20, label=made.text("step"))
    made.kernel("k", 30, 40)
    process = exported(made)
    assert [each.name for each in process.records()] == ["step", "k"]
    assert process["metadata"]["config"]["kernel_rename"]


def test_ids_that_are_huge_or_undefined_still_index_their_tables():
    made = Wwt()
    made.kernel("small", 10, 20)
    made.define("kernel", 4_000_000_000, GPU, "huge")
    made.define("kernel_symbol", 4_000_000_000, 2**64 - 1)
    made.define("loaded_object", 2**64 - 1, GPU, "file:///huge", [3])
    for kernel in (4_000_000_000, 7, 0):
        made.kernel("small", 10, 20, kernel=kernel)
    made.span("call", 10, 20, api=wwt.OPENCL, operation=65535)
    made.span("call", 10, 20, api=60_000, operation=2)
    made.copy(1, 10, 20, operation=4_000_000_000)
    made.define("counter", 1, GPU, "wide", "", "", "", 0, [(99, 2**31), (1, 2**31), (2, 0)])
    process = exported(made)
    assert Path("t_results.json").stat().st_size < 1_000_000
    assert Counter(each.name for each in process.records()) == {
        **{"small": 1, "huge": 1, "(unknown kernel)": 2, "(unknown function)": 2},
        "MEMORY_COPY_NONE": 1,
    }
    assert [each["uri"] for each in objects_of_kernels(process)] == ["", "file:///huge", "", ""]


def objects_of_kernels(process):
    found = []
    for launch in process["buffer_records"]["kernel_dispatch"]:
        symbol = process.symbol(launch)
        assert symbol["kernel_id"] == launch["dispatch_info"]["kernel_id"]
        found.append(process["code_objects"][symbol["code_object_id"]])
        assert found[-1]["code_object_id"] == symbol["code_object_id"] != 0
        assert found[-1]["agent_id"] == launch["dispatch_info"]["agent_id"]
    return found


def test_counters_have_a_value_for_each_instance():
    made = Wwt()
    odd = [0.1, 3.0, 1e300, 5e-324, float("nan"), float("inf"), -float("inf")]
    made.counters(made.kernel("k", 10, 20, label=made.text("step")), ODD=odd, ONE=[2])
    made.define("counter", 9, GPU, "GRID", "About", "", "A+B", 0, [(3, 2), (7, 3)])
    process = exported(made)
    assert process.counter_values() == {(1, "ODD"): [*odd[:4], *[None] * 3], (1, "ONE"): [2]}
    assert shape(process.counter_values()[1, "ONE"]) == [float]
    (reading,) = process["callback_records"]["counter_collection"]
    assert reading.keys() == {"thread_id", "dispatch_data", "records", "stream_id"}
    assert shape(reading["dispatch_data"]) == numbers("size start_timestamp end_timestamp") | {
        "correlation_id": IDS,
        "dispatch_info": DISPATCH_INFO,
    }
    assert process.kernel_name(reading["dispatch_data"]) == "step"

    grid = process["counters"][-1]
    dimensions = [
        {"id": 3, "instance_size": 2, "name": "DIMENSION_SHADER_ENGINE"},
        {"id": 7, "instance_size": 3, "name": "DIMENSION_INSTANCE"},
    ]
    assert (grid["is_derived"], grid["expression"], grid["dimensions"]) == (1, "A+B", dimensions)
    assert all(each in process["strings"]["counters"]["dimension_ids"] for each in dimensions)
    places = [[along["index"] for along in each["dimensions"]] for each in grid["instances"]]
    assert places == [[engine, instance] for engine in range(2) for instance in range(3)]
    assert len({each["instance_id"] for each in grid["instances"]}) == 6


def test_samples_have_their_instructions_and_unpacked_fields():
    made = Wwt()
    made.define("agent", 3, 2, "other")
    made.define("sampling", GPU, 2, 3, 100)
    made.define("sampling", 3, 1, 2, 1024)
    made.define("code", 2, GPU, 0, "listing")
    made.define("instruction", 2, 8, "f", "s_nop 0", "a.cl", 12)
    made.define("instruction", 2, 16, "f", "v_add", "", 0)
    hardware_id = 5 << 6 | 99 << 29 | 3 << 46
    usual = {"time": 10, "object": 2, "count": 1, "agent": GPU, "exec_mask": 2**64 - 1}
    made.add("pc_sample", **usual | {"offset": 8, "count": 2, "hardware_id": hardware_id})
    made.add("pc_sample", **usual | {"offset": 24})
    made.add("pc_sample", **usual | {"offset": 8, "is_invalid": 1})
    issue = {"snapshot": 3 | 1 << 5 | 1 << 25 | 1 << 27, "instruction_type": 1, "wave_count": 6}
    made.add("pc_sample", **usual | {"offset": 16, "agent": 3}, **issue)
    process = exported(made)
    traps, (stochastic,) = (process["buffer_records"][name] for name in json_reader.SAMPLE_LISTS)
    assert [process.instruction(each) for each in [*traps, stochastic]] == [
        *[("s_nop 0", "a.cl:12")] * 2,
        *[("", ""), ("v_add", "")],
    ]

    def nonzero(fields):
        return {key: value for key, value in fields.items() if value}

    trap = traps[0]["record"]
    assert (
        " ".join(trap) == "hw_id pc exec_mask timestamp dispatch_id corr_id wrkgrp_id wave_in_grp"
    )
    assert nonzero(trap["hw_id"]) == {"wave_id": 5, "workgroup_id ": 99, "microengine_id": 3}
    assert trap["exec_mask"] == 2**64 - 1
    assert process["code_objects"][trap["pc"]["code_object_id"]]["agent_id"]["handle"] == GPU
    record = stochastic["record"]
    assert record.keys() - trap == {"flags", "wave_issued", "inst_type", "wave_cnt", "snapshot"}
    assert record["inst_type"] == "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU"
    assert nonzero(record["snapshot"]) == {
        "stall_reason": "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT",
        **{"arb_state_issue_valu": 1, "arb_state_stall_brmsg": 1, "dual_issue_valu": 1},
    }


def test_the_summary_has_the_statistics_of_the_window():
    made = Wwt()
    durations = [10, 20, 60]
    for duration in durations:
        made.kernel("k", 100, 100 + duration)
    made.kernel("late", 500, 600)
    made.call("clFinish", 100, 105)
    process = exported(made, "--stats", "--end", "200")
    assert len(process.records()) == 4
    kernels, calls = process["summary"]
    assert (kernels["domain"], calls["domain"]) == ("KERNEL_DISPATCH", "OPENCL_API")
    expected = {"count": 3, "sum": 90, "sqr": 4100, "min": 10, "max": 60, "mean": 30}
    expected |= {"stddev": statistics.stdev(durations), "variance": statistics.variance(durations)}
    assert json_reader.as_dict(kernels["stats"].pop("operations")) == {"k": pytest.approx(expected)}
    assert kernels["stats"] == pytest.approx(expected)


def check_against_csv(process):
    files = Trace("t")
    for category in process["buffer_records"].keys() - json_reader.SAMPLE_LISTS:
        rows = files.rows(category.removesuffix("_dispatch") + "_trace")
        name = ("Kernel_Name", "Function", "Direction", "Operation")
        assert sorted(
            (each.kind, each.name, each.start, each.end) for each in process.records(category)
        ) == sorted(
            (
                row.get("Domain") or row["Kind"],
                next(str(row[column]) for column in name if column in row),
                row["Start_Timestamp"],
                row["End_Timestamp"],
            )
            for row in rows
        )
    objects_of_kernels(process)
    for agent, row in zip(process["agents"], files.rows("agent_info"), strict=True):
        plain = [column for column in row if isinstance(agent.get(column.lower()), int | str)]
        assert len(plain) == 43
        assert [str(agent[each.lower()]) for each in plain] == [str(row[each]) for each in plain]
        assert agent["grid_max_dim"] == {axis: row[f"Grid_Max_Dim_{axis.upper()}"] for axis in XYZ}
    totals = {key: sum(values) for key, values in process.counter_values().items()}
    rows = files.rows("counter_collection")
    assert totals == pytest.approx(
        {(row["Dispatch_Id"], row["Counter_Name"]): float(row["Counter_Value"]) for row in rows}
    )
    for category in json_reader.SAMPLE_LISTS:
        rows = files.rows(category.replace("sample", "sampling"))
        assert [process.instruction(each) for each in process["buffer_records"][category]] == [
            (row["Instruction"], row["Instruction_Comment"]) for row in rows
        ]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_trace_says_the_same_as_in_csv(path):
    warpwave("export", path, "-d", ".", "-o", "t", "-f", "json", "csv", check=True)
    (process,) = json_reader.load("t_results.json")
    check_against_csv(process)


def test_a_run_writes_its_results_and_its_config():
    flags = ["--runtime-trace", "--output-config", "-f", "json", "csv", "-o", "t"]
    warpwave(*flags, "--", OPENCL_WORK, "kernels", env={"SECRET": "hidden"}, check=True)
    (process,) = json_reader.load("t_results.json")
    check_against_csv(process)
    kernels = process.records("kernel_dispatch")
    assert Counter(each.name for each in kernels) == {"increment": 3, "stage": 1}
    assert {(each["uri"], each["storage_type"]) for each in objects_of_kernels(process)} == {
        ("", 0)
    }
    assert [(each["type"], each["gpu_index"]) for each in process["agents"]] == [(1, -1), (2, 0)]
    metadata = process["metadata"]
    assert all(
        metadata["init_time"] <= each.start <= each.end <= metadata["fini_time"]
        for each in process.records()
    )

    (written,) = (each["metadata"] for each in json_reader.parse("t_config.json"))
    assert written.keys() == {
        *("pid", "init_time", "fini_time", "config", "command", "build_spec", "environment")
    }
    assert (written["pid"], written["command"]) == (process.pid, [str(OPENCL_WORK), "kernels"])
    assert written["config"].items() > metadata["config"].items()
    assert (written["config"]["kernel_trace"], written["config"]["hsa_core_trace"]) == (True, False)
    assert Path("t_config.json").read_text().startswith('{\n    "rocprofiler-sdk-tool": [\n')
    assert all("hidden" not in path.read_text() for path in Path().glob("*.json"))
