"""The tables that AMD's builds offer through rocprofiler-register, from handshake/'s doubles."""

import json
from pathlib import Path

import pytest

import harness
from harness import BUILD, LIBRARIES, PROGRAMS, printed_number

DOUBLES = PROGRAMS / "handshake"
PROGRAM = DOUBLES / "handshake_libraries"
HSA_FORWARDER = DOUBLES / "libhsa_forwarder.so"
MODULE = LIBRARIES / "libwarpwave-amd.so"
TOOL = {"ROCP_TOOL_LIBRARIES": DOUBLES / "libhandshake_tool.so"}
CALLS = {
    "rccl": ["ncclGroupStart", "ncclCommInitRank", "mscclRunAlgo", "ncclCommDeregister"],
    "rocdecode": ["rocDecCreateBitstreamReader", "rocDecGetErrorName"],
    "rocjpeg": ["rocJpegCreate", "rocJpegGetErrorName"],
}
DOMAINS = {"rccl": "RCCL_API", "rocdecode": "ROCDECODE_API_EXT", "rocjpeg": "ROCJPEG_API"}
ALL_CALLS = [name for names in CALLS.values() for name in names]
REFUSED = 6


def printed(result, *kinds):
    lines = [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]
    return [line for line in lines if line["what"] in kinds]


def offers(result):
    """The answer to each, how many functions were replaced, and where those end."""
    return [(line["status"], line["changed"], line["end"]) for line in printed(result, "offer")]


def functions(made, library):
    rows = sorted(made.rows(f"{library}_api_trace"), key=lambda row: row["Correlation_Id"])
    return [row["Function"] for row in rows]


def trace_libraries(*scenario):
    """These programs may have nothing to record, and then there is no count of losses."""
    result = harness.warpwave("--runtime-trace", *harness.CSV_FLAGS, "--", PROGRAM, *scenario)
    assert result.returncode == 0, result.stderr
    return harness.Trace("t", result)


@pytest.mark.parametrize("library", CALLS)
def test_each_flag_traces_its_library_alone(library):
    made = harness.trace(PROGRAM, "all", flags=[f"--{library}-trace"])
    assert {name: functions(made, name) for name in CALLS if functions(made, name)} == {
        library: CALLS[library]
    }
    for row in made.rows(f"{library}_api_trace"):
        assert row["Domain"] == DOMAINS[library]
        assert row["Thread_Id"] == row["Process_Id"]
        assert 0 < row["Start_Timestamp"] <= row["End_Timestamp"]
    assert made.counts(f"{library}_api") == dict.fromkeys(CALLS[library], 1)


def test_a_runtime_trace_has_all_three():
    made = harness.trace(PROGRAM, "all")
    assert {name: functions(made, name) for name in CALLS} == CALLS
    assert offers(made.result) == [(0, 37, 37), (0, 16, 16), (0, 9, 9)]


@pytest.fixture(params=["under warpwave", "preloaded", "found by the register library"])
def with_tool(request):
    if request.param == "under warpwave":
        return harness.trace(PROGRAM, "all", env=TOOL).result
    sdk = BUILD / "lib/librocprofiler-sdk.so"
    env = {"LD_PRELOAD": sdk} if request.param == "preloaded" else {"LD_LIBRARY_PATH": sdk.parent}
    return harness.run(PROGRAM, "all", env=TOOL | env, check=True)


def test_a_tool_gets_callbacks_with_arguments_and_results(with_tool):
    assert [(line["what"], line["op"]) for line in printed(with_tool, "enter", "exit")] == [
        (phase, name) for name in ALL_CALLS for phase in ("enter", "exit")
    ]
    exits = {line["op"]: line for line in printed(with_tool, "exit")}
    expected = {
        "ncclCommInitRank": {"id_end": "z", "myrank": 3, "result": 5},
        "mscclRunAlgo": {"count": 1 << 40, "peer": 2, "result": 6},
        "rocDecCreateBitstreamReader": {"input_file_path": "film.ivf"},
        "rocDecGetErrorName": {"rocdec_status": "-3"},
        "rocJpegCreate": {"device_id": 7, "result": -6},
    }
    for name, members in expected.items():
        assert members.items() <= exits[name].items()


def test_a_tool_gets_records_with_the_ids_of_its_callbacks(with_tool):
    ids = {line["op"]: line["id"] for line in printed(with_tool, "enter")}
    records = printed(with_tool, "record")
    for kind, library in [
        ("RCCL_API", "rccl"),
        ("ROCDECODE_API", "rocdecode"),
        ("ROCDECODE_API_EXT", "rocdecode"),
        ("ROCJPEG_API", "rocjpeg"),
    ]:
        found = [(line["op"], line["id"]) for line in records if line["kind"] == kind]
        assert found == [(name, ids[name]) for name in CALLS[library]]
    extended = [(line["path"], line["result"]) for line in records if "path" in line]
    assert extended == [("film.ivf", -3)]


def test_a_tool_hears_of_each_library_and_may_patch_its_table(with_tool):
    versions = {"RCCL": 22203, "ROCDECODE": 1000, "ROCJPEG": 800}
    starts = [(f"RUNTIME_INITIALIZATION_{name}", version) for name, version in versions.items()]
    assert [(line["op"], line["version"]) for line in printed(with_tool, "start")] == starts
    records = printed(with_tool, "record")
    assert [line["op"] for line in records if line["kind"] == "RUNTIME_INITIALIZATION"] == [
        name for name, _ in starts
    ]
    tables = [
        (line["name"], line["version"], line["count"]) for line in printed(with_tool, "table")
    ]
    assert tables == [(f"{name}_TABLE", version, 1) for name, version in versions.items()]
    order = [line.get("op", "patch") for line in printed(with_tool, "patch", "enter")]
    assert order[-3:] == ["patch", *CALLS["rocjpeg"]]


def test_an_older_table_is_traced_as_far_as_it_goes():
    made = trace_libraries("sized_rocdecode", 8 + 8 * 11)
    assert offers(made.result) == [(0, 11, 11)]
    assert functions(made, "rocdecode") == ["rocDecGetErrorName"]
    assert "not traced" not in made.result.stderr


def test_a_newer_table_is_traced_as_far_as_we_know_it():
    made = trace_libraries("sized_rocdecode", 8 + 8 * 19)
    assert offers(made.result) == [(0, 16, 16)]
    assert functions(made, "rocdecode") == CALLS["rocdecode"]
    assert "the last 3 function(s) of 'rocdecode' are newer" in made.result.stderr


@pytest.mark.parametrize("size", [0, 8, 100, 1 << 40, -8])
def test_a_table_of_impossible_size_is_refused(size):
    made = trace_libraries("sized_rocdecode", size)
    assert offers(made.result) == [(REFUSED, 0, 0)]
    assert "'rocdecode' is not traced" in made.result.stderr
    assert f"a size of {size % 2**64} bytes" in made.result.stderr


def test_an_unknown_library_is_refused():
    made = trace_libraries("unknown_name")
    assert offers(made.result) == [(REFUSED, 0, 0)]
    assert "'rocpng' is not traced" in made.result.stderr


def test_a_missing_table_is_refused():
    assert "'rccl' is not traced" in trace_libraries("no_table").result.stderr


def test_a_table_that_is_offered_twice_is_traced_once():
    made = trace_libraries("same_table_twice")
    assert offers(made.result) == [(0, 9, 9), (0, 0, 0)]
    assert functions(made, "rocjpeg") == CALLS["rocjpeg"]


def test_a_second_copy_of_a_library_keeps_its_own_functions():
    made = trace_libraries("two_copies")
    assert offers(made.result) == [(0, 9, 9), (REFUSED, 0, 0)]
    assert functions(made, "rocjpeg") == CALLS["rocjpeg"]
    assert "second copy" in made.result.stderr


def trace_with(amd, variables, *command, **options):
    """The variables are set after the command has set its own."""
    words = [f"{name}={value}" for name, value in variables.items()]
    return harness.trace("env", *words, *command, flags=["--sys-trace"], env=amd.env(), **options)


@pytest.mark.parametrize(
    "tools",
    [[HSA_FORWARDER], [HSA_FORWARDER, MODULE], [MODULE, HSA_FORWARDER]],
    ids=["handshake alone", "handshake first", "OnLoad first"],
)
def test_hsa_is_attached_once(amd, tools):
    variables = {"HSA_TOOLS_LIB": " ".join(f'"{tool}"' for tool in tools)}
    made = trace_with(amd, variables, amd.program("hsa_work"), "packets", 5, 1)
    assert printed_number(made.result.stdout, "offer_status") == 0
    assert made.counts("kernel") == {"add": 5}
    assert made.counts("hsa_api")["hsa_queue_create"] == 1


@pytest.mark.parametrize(("major", "count"), [(3, 80), (2, 20), (1, 51), (2, 1 << 20)])
def test_an_hsa_table_of_unknown_layout_is_refused(amd, major, count):
    command = ["env", f'HSA_TOOLS_LIB="{HSA_FORWARDER}"', amd.program("hsa_work"), "packets", 1, 1]
    env = amd.env(TEST_HSA_LAYOUT=f"{major} {count}")
    result = harness.warpwave("--sys-trace", "--", *command, env=env)
    assert result.returncode == 0, result.stderr
    assert printed_number(result.stdout, "offer_status") == REFUSED
    assert printed_number(result.stdout, "changed") == 0
    assert f"unknown layout (version {major}, {16 + 8 * count} bytes)" in result.stderr


def test_newer_functions_that_submit_work_still_work_and_give_a_warning(amd):
    command = ["env", f'HSA_TOOLS_LIB="{HSA_FORWARDER}"', amd.program("hsa_work"), "packets", 1, 1]
    result = harness.warpwave("--", *command, env=amd.env(TEST_HSA_LAYOUT="2 93"), check=True)
    names = {76: "counted_queue_acquire", 78: "memory_async_batch_copy", 86: "queue_create"}
    for index, name in names.items():
        assert printed_number(result.stdout, f"entry_{index}") == 21 + index
        assert f"work that comes from hsa_amd_{name} is not traced" in result.stderr


def hip_variables(amd):
    """Under another name the real HIP is not recognized, so only its double is."""
    Path("libreal.so").symlink_to(amd.hip_library)
    return {
        "TEST_REAL_HIP": "./libreal.so",
        "LD_LIBRARY_PATH": amd.hip_library.parent,
        "HSA_TOOLS_LIB": f'"{HSA_FORWARDER}"',
    }


@pytest.mark.parametrize("kind", ["announced", "unannounced"])
def test_hip_comes_in_by_its_tables_or_by_its_symbols_but_not_both(amd, kind):
    made = trace_with(amd, hip_variables(amd), DOUBLES / f"hip_{kind}")
    for table in ("hip", "hip_compiler"):
        assert printed_number(made.result.stdout, f"{table}_changed") == (kind == "announced")
    assert [name for name in functions(made, "hip") if name != "__hipRegisterFunction"] == [
        "__hipRegisterFatBinary",
        "hipMalloc",
        "hipMemcpy",
        "hipStreamCreate",
        "__hipPushCallConfiguration",
        "__hipPopCallConfiguration",
        "hipLaunchKernel",
        "hipStreamSynchronize",
        "hipMemcpy",
        "__hipUnregisterFatBinary",
    ]
    calls = {row["Correlation_Id"]: row["Function"] for row in made.rows("hip_api_trace")}
    (kernel,) = (row for row in made.kernels() if row["Kernel_Name"] == "add")
    assert (calls[kernel["Correlation_Id"]], kernel["Stream_Id"]) == ("hipLaunchKernel", 1)


def test_a_tool_hears_of_hip_once_and_gets_both_its_tables(amd):
    variables = hip_variables(amd) | TOOL
    result = trace_with(amd, variables, DOUBLES / "hip_announced").result
    hip, hsa = printed(result, "start")
    assert (hip["op"], hip["version"]) == ("RUNTIME_INITIALIZATION_HIP", 60400)
    assert hsa["op"] == "RUNTIME_INITIALIZATION_HSA"
    tables = [line["name"] for line in printed(result, "table")]
    assert tables == ["HIP_COMPILER_TABLE", "HIP_RUNTIME_TABLE", "HSA_TABLE"]
    assert printed(result, "enter")[0]["size"] == str(1 << 20)
