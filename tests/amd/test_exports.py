"""Exports of HIP programs, with what the loader knows of the kernels that ran."""

import json_reader
from five_formats import FORMATS, assert_formats_agree

from harness import warpwave


def profile(amd, scenario, *flags):
    program = amd.program("hip_work")
    words = ("--kernel-trace", *flags, "-f", "json", "-o", "t", "--", program, scenario)
    warpwave(*words, env=amd.env(), check=True)
    (process,) = json_reader.load("t_results.json")
    return process


def symbols_that_ran(process):
    ran = [process.symbol(launch) for launch in process["buffer_records"]["kernel_dispatch"]]
    assert {each["kernel_id"] for each in process["kernel_symbols"] if each["size"]} == {
        each["kernel_id"] for each in ran
    }
    return {each["kernel_name"]: each for each in ran}


def test_a_kernel_lies_in_its_code_object_and_has_its_host_function(amd):
    process = profile(amd, "tour", "-M")
    symbol = symbols_that_ran(process)["add.kd"]
    assert symbol["formatted_kernel_name"] == "add.kd"
    assert symbol["kernarg_segment_size"] >= 16
    code = process["code_objects"][symbol["code_object_id"]]
    for address in (symbol["kernel_object"], symbol["kernel_address"]["handle"]):
        assert 0 < address - code["load_base"] < code["load_size"]
    assert code["uri"].startswith(("file://", "memory://"))
    (function,) = (each for each in process["host_functions"] if each["device_function"] == "add")
    assert function["kernel_id"] == symbol["kernel_id"]
    assert function["host_function"]["handle"] != 0

    (gpu,) = (each for each in process["agents"] if each["id"] == code["agent_id"])
    assert (gpu["name"], gpu["gpu_index"], gpu["capability"]["DoorbellType"]) == ("gfx90a", 0, 2)
    for parts in ("mem_banks", "caches", "io_links"):
        assert len(gpu[parts]) == gpu[f"{parts}_count"] > 0


def test_modules_that_were_unloaded_are_listed(amd):
    process = profile(amd, "modules")
    symbols = [each for name, each in symbols_that_ran(process).items() if "rocclr" not in name]
    objects = [process["code_objects"][each["code_object_id"]] for each in symbols]
    assert len({each["code_object_id"] for each in objects}) == 2
    assert all(each["load_size"] > 0 and each["uri"] for each in objects)
    assert all(each["formatted_kernel_name"] + ".kd" == each["kernel_name"] for each in symbols)


def test_every_format_has_the_same_records(amd):
    words = ("--sys-trace", "-f", *FORMATS, "-o", "t", "--", amd.program("hip_work"), "tour")
    warpwave(*words, env=amd.env(), check=True)
    assert set(assert_formats_agree()) >= {"hip_api", "hsa_api", "kernel_dispatch", "memory_copy"}
