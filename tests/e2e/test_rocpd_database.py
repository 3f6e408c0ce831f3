"""results.db, as rocprofv3's users query it."""

import json
import re
import uuid

import pytest
from five_formats import FORMATS, assert_formats_agree
from rocpd_reader import query, records

from harness import OPENCL_WORK, TESTS, Trace, warpwave
from wwt import Wwt

DATABASE = "t_results.db"


def select(sql):
    return [tuple(row.values()) for row in query(DATABASE, sql)]


def export(*traces, flags=()):
    warpwave("export", *traces, "-f", "rocpd", *flags, "-d", ".", "-o", "t", check=True)


@pytest.fixture
def made():
    made = Wwt(pid=7, command=("./app", "an argument"))
    call = made.call("clEnqueueNDRangeKernel", 100, 200)
    launch = made.kernel("_Z5scalePf", 1000, 4000, correlation=call["correlation"])
    made.counters(launch, WAVES=[1, 2, 4])
    made.kernel("_Z5scalePf", 5000, 6000, label=made.text("step"))
    made.copy(64, 7000, 9000)
    made.allocation(0x1000, 64, 10, 20)
    made.allocation(0x1000, 0, 30, 40)
    made.marker("step", 50, 300)
    made.marker("here", 60)
    return made.save("in_results.wwt")


def test_the_tables_are_named_by_a_guid_that_every_export_repeats(made):
    export(made)
    metadata = dict(select("SELECT tag, value FROM rocpd_metadata"))
    guid = metadata["guid"]
    assert (uuid.UUID(guid).version, str(uuid.UUID(guid))) == (7, guid)
    assert (metadata["uuid"], metadata["schema_version"]) == ("_" + guid.replace("-", "_"), "3.0.0")
    tables = select("SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd%'")
    assert len(tables) == 20
    for (table,) in tables:
        view = table.removesuffix(metadata["uuid"])
        assert view != table
        assert select(f"SELECT * FROM {view}") == select(f"SELECT * FROM {table}")
    assert select("SELECT name FROM sqlite_master WHERE type = 'index' AND sql NOT NULL") == []
    export(made)
    assert select("SELECT guid, pid, command FROM processes") == [(guid, 7, "./app an argument")]


def test_the_views_have_each_kind_of_record(made):
    export(made)
    columns = "name, region, duration, grid_x, workgroup_x, agent_type, stack_id"
    assert select(f"SELECT {columns} FROM kernels ORDER BY start") == [
        ("scale(float*)", "", 3000, 256, 64, "GPU", 1),
        ("scale(float*)", "step", 1000, 256, 64, "GPU", 2),
    ]
    assert select("SELECT name, size, src_agent_type, dst_agent_type FROM memory_copies") == [
        ("MEMORY_COPY_HOST_TO_DEVICE", 64, "CPU", "GPU")
    ]
    assert select("SELECT type, level, agent_type, address, size FROM memory_allocations") == [
        ("ALLOC", "REAL", "GPU", 0x1000, 64),
        ("FREE", "REAL", None, 0x1000, 0),
    ]
    assert select("SELECT category, name, extdata FROM regions ORDER BY start") == [
        ("MARKER_CORE_RANGE_API", "roctxThreadRangeA", '{"message":"step"}'),
        ("OPENCL_API", "clEnqueueNDRangeKernel", "{}"),
    ]
    assert select("SELECT timestamp, extdata FROM samples") == [(60, '{"message":"here"}')]
    assert select("SELECT counter_value FROM pmc_events") == [(1,), (2,), (4,)]
    assert select("SELECT dispatch_id, counter_name, value FROM counters_collection") == [
        (1, "WAVES", 7)
    ]
    assert select("SELECT * FROM top_kernels") == [("scale(float*)", 2, 4, 2, 100)]
    assert select("SELECT type, GpuTime, WallTime, Busy FROM busy") == [("GPU", 6000, 8000, 0.75)]


def test_a_call_too_short_for_the_clock_keeps_its_name_in_every_format():
    made = Wwt()
    made.call("clFinish", 100, 200)
    for time in (100, 200, 300):
        made.call("clFlush", time, time)
    flags = ("-f", *FORMATS, "-d", ".", "-o", "t")
    warpwave("export", made.save("in_results.wwt"), *flags, check=True)
    assert assert_formats_agree() == {"opencl_api": 4}
    assert select("SELECT name, extdata FROM samples") == 3 * [
        ("OPENCL_API", '{"operation":"clFlush"}')
    ]


def test_the_processes_of_a_job_share_the_views():
    for pid in (1, 2, 3):
        made = Wwt(pid=pid)
        for index in range(pid):
            made.kernel(f"of {pid}", 100 + index, 101 + index)
        made.save(f"job/{pid}_results.wwt")
    export("job")
    assert select("SELECT pid, name, count(*) FROM kernels GROUP BY guid ORDER BY pid") == [
        (pid, f"of {pid}", pid) for pid in (1, 2, 3)
    ]


def test_a_run_with_only_counters_has_its_kernels_and_values():
    flags = ("--pmc", "task_clock_ns", "-f", "csv", "rocpd", "-o", "t")
    warpwave(*flags, "--", OPENCL_WORK, "kernels", check=True)
    rows = Trace().rows("counter_collection")
    assert len(rows) == len(select("SELECT * FROM kernels")) > 0
    assert set(select("SELECT dispatch_id, kernel_name, value FROM counters_collection")) == {
        (row["Dispatch_Id"], row["Kernel_Name"], float(row["Counter_Value"])) for row in rows
    }


@pytest.mark.parametrize("is_asked", [False, True])
def test_the_environment_is_stored_only_on_request_and_without_secrets(is_asked):
    flags = ("--kernel-trace", f"--store-environment={is_asked}", "-f", "rocpd", "-o", "t")
    warpwave(
        *flags, "--", OPENCL_WORK, "kernels", env={"COLOUR": "red", "MY_TOKEN": "x"}, check=True
    )
    ((text,),) = select("SELECT environment FROM rocpd_info_process")
    stored = json.loads(text)
    assert (stored.get("COLOUR"), bool(stored)) == ("red" if is_asked else None, is_asked)
    assert "MY_TOKEN" not in stored


@pytest.mark.parametrize("path", sorted((TESTS / "data").glob("*.wwt")), ids=lambda path: path.stem)
def test_old_traces_export(path):
    export(path, flags=["-f", "csv"])
    kernels = {record[2:] for record in records(DATABASE) if re.match("KERNEL", record[0])}
    assert kernels >= {(row["Start_Timestamp"], row["End_Timestamp"]) for row in Trace().kernels()}
    for (view,) in select("SELECT name FROM sqlite_master WHERE type = 'view'"):
        select(f"SELECT * FROM {view}")
