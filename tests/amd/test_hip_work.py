"""HIP programs compute the right results under warpwave, and their records are exact."""

from collections import Counter
from itertools import pairwise

import pytest

from amd_records import (
    GPU_0,
    GPU_1,
    HOST,
    TOUR_CALLS,
    copy_rows,
    duration_ns,
    functions,
    grids,
    hip_call_behind,
    hip_functions,
    own_kernels,
)

COUNT = 1 << 18
BYTES = 4 * COUNT
LIBRARY_KERNEL = "void library::scale<3>(int*)"


def check_tour_kernels(made):
    kernels = own_kernels(made)
    assert [
        (call, row["Stream_Id"], row["Workgroup_Size_X"])
        for call, row in zip(hip_call_behind(made, kernels), kernels, strict=True)
    ] == [
        ("hipLaunchKernel", 0, 256),
        ("hipLaunchKernel", 1, 128),
        *[("hipGraphLaunch", 2, 64), ("hipGraphLaunch", 2, 32)] * 2,
    ]
    columns = ["Kernel_Name", "Agent_Id", "Grid_Size_X", "Grid_Size_Y", "Grid_Size_Z"]
    assert {tuple(row[column] for column in columns) for row in kernels} == {
        ("add", GPU_0, COUNT, 1, 1)
    }
    assert len({row["Kernel_Id"] for row in kernels}) == 1
    assert len({row["Queue_Id"] for row in kernels[:3]}) == 3
    assert all(row["VGPR_Count"] > 0 and row["SGPR_Count"] > 0 for row in kernels)
    assert [row["Dispatch_Id"] for row in made.kernels()] == [*range(1, len(made.kernels()) + 1)]
    assert {work["timing"] for work in made.details("kernel")} == {"measured"}
    assert [work["shared_bytes"] for work in made.details("kernel") if work["shared_bytes"]] == [
        512
    ]
    made.launching_functions()


def check_tour_copies(made):
    copies = copy_rows(made)
    assert hip_call_behind(made, copies) == ["hipMemcpy", "hipMemcpyAsync"]
    columns = ["Direction", "Source_Agent_Id", "Destination_Agent_Id", "Stream_Id"]
    assert [tuple(row[column] for column in columns) for row in copies] == [
        ("MEMORY_COPY_HOST_TO_DEVICE", HOST, GPU_0, 0),
        ("MEMORY_COPY_DEVICE_TO_HOST", GPU_0, HOST, 2),
    ]
    assert [(work["bytes"], work["timing"]) for work in made.details("copy")] == [
        (BYTES, "measured")
    ] * 2


def check_tour_allocations(made):
    """HIP also allocates for itself, as it starts and for each stream."""
    rows = made.rows("memory_allocation_trace")
    for function, freeing_function, agent, size in [
        ("hipHostMalloc", "hipHostFree", HOST, BYTES),
        ("hipMalloc", "hipFree", GPU_0, 3 * BYTES),
    ]:
        during = {name: rows_during(made, name, rows) for name in (function, freeing_function)}
        assert [
            (row["Operation"], row["Agent_Id"], row["Allocation_Size"]) for row in during[function]
        ] == [("MEMORY_ALLOCATION_ALLOCATE", agent, size)]
        assert [(row["Operation"], row["Address"]) for row in during[freeing_function]] == [
            ("MEMORY_ALLOCATION_FREE", during[function][0]["Address"])
        ]
        assert hip_call_behind(made, during[function]) == [function]
    made.allocations()


def rows_during(made, function, rows):
    (call,) = (call for call in made.calls().values() if call["Function"] == function)
    return [
        row
        for row in rows
        if call["Start_Timestamp"] <= row["Start_Timestamp"] <= call["End_Timestamp"]
    ]


@pytest.mark.parametrize("flag", ["--sys-trace", "--runtime-trace"])
def test_copies_streams_events_and_a_graph(amd, flag):
    made = amd.trace("hip_work", "tour", flags=[flag])
    assert hip_functions(made) == TOUR_CALLS
    check_tour_kernels(made)
    check_tour_copies(made)
    check_tour_allocations(made)

    # Each piece of work waits for the one before, and the program for the last.
    upload, download = copy_rows(made)
    chain = [upload, *own_kernels(made), download]
    assert all(duration_ns(row) > 0 for row in chain)
    assert all(a["End_Timestamp"] <= b["Start_Timestamp"] for a, b in pairwise(chain))
    waits = [call for call in made.calls().values() if call["Function"] == "hipStreamSynchronize"]
    assert download["End_Timestamp"] <= waits[-1]["End_Timestamp"]


def test_the_calls_that_the_compiler_makes_and_those_that_hip_makes(amd):
    made = amd.trace("hip_work", "tour", flags=["--sys-trace"])
    assert Counter(functions(made, "HIP_COMPILER_API_EXT")) == {
        "__hipRegisterFatBinary": 2,
        "__hipRegisterFunction": 6,
        "__hipPushCallConfiguration": 4,
        "__hipPopCallConfiguration": 4,
        "__hipUnregisterFatBinary": 2,
    }
    hsa_calls = made.rows("hsa_api_trace")
    copies = [
        call for call in hsa_calls if call["Function"].startswith("hsa_amd_memory_async_copy")
    ]
    assert hip_call_behind(made, copies) == ["hipMemcpy", "hipMemcpyAsync"]
    creations = [call for call in hsa_calls if call["Function"] == "hsa_queue_create"]
    assert hip_call_behind(made, creations) == [
        *["hipMemcpy", "hipStreamCreateWithFlags", "hipStreamCreateWithFlags"],
        "hipGraphInstantiate",
    ]


def test_the_second_gpu_alone_with_no_copy_engines_and_no_interrupts(amd):
    env = {"ROCR_VISIBLE_DEVICES": 1, "HSA_ENABLE_SDMA": 0, "HSA_ENABLE_INTERRUPT": 0}
    made = amd.trace("hip_work", "tour", env=env)
    # The kernels with which ROCr then copies are not the program's.
    assert [(row["Kernel_Name"], row["Agent_Id"]) for row in made.kernels()] == [("add", GPU_1)] * 6
    assert [(row["Source_Agent_Id"], row["Destination_Agent_Id"]) for row in copy_rows(made)] == [
        (HOST, GPU_1),
        (GPU_1, HOST),
    ]
    assert {work["timing"] for work in made.details("copy")} == {"measured"}


def test_ten_thousand_launches_from_four_threads_on_two_devices(amd):
    made = amd.trace("hip_work", "threads", 4, 2500, flags=["--sys-trace"])
    kernels = own_kernels(made)
    lanes = Counter((row["Thread_Id"], row["Stream_Id"], row["Agent_Id"]) for row in kernels)
    assert list(lanes.values()) == [2500] * 4
    threads, streams, agents = zip(*lanes, strict=True)
    assert len(set(threads)) == 4
    assert sorted(streams) == [1, 2, 3, 4]
    assert sorted(agents) == [GPU_0, GPU_0, GPU_1, GPU_1]
    assert {row["Kernel_Name"] for row in kernels} == {"add"}
    assert len({row["Correlation_Id"] for row in kernels}) == 10_000
    assert made.counts("hip_api")["hipLaunchKernel"] == 10_000
    made.launching_functions()
    for stream in streams:
        in_turn = [row for row in kernels if row["Stream_Id"] == stream]
        assert all(a["End_Timestamp"] <= b["Start_Timestamp"] for a, b in pairwise(in_turn))


def check_lanes(made, lanes, launches):
    """Each lane is one thread's launches on one stream. Their grids say which they are."""
    kernels = [row for row in made.kernels() if row["Kernel_Name"] == "follow"]
    calls = made.calls()
    assert len(kernels) == lanes * launches
    made.launching_functions()
    for lane in range(1, lanes + 1):
        rows = [row for row in kernels if row["Grid_Size_Y"] == lane]
        assert [row["Grid_Size_X"] for row in rows] == [*range(1, launches + 1)]
        assert {row["Stream_Id"] for row in rows} == {lane}
        own_calls = [
            call
            for call in calls.values()
            if (call["Thread_Id"], call["Function"]) == (rows[0]["Thread_Id"], "hipLaunchKernel")
        ]
        assert [calls[row["Correlation_Id"]] for row in rows] == own_calls
        assert all(a["End_Timestamp"] <= b["Start_Timestamp"] for a, b in pairwise(rows))
    return kernels


def test_streams_that_share_a_queue_keep_their_own_kernels(amd):
    kernels = check_lanes(amd.trace("hip_work", "crowd", 8, 500), 8, 500)
    assert len({row["Queue_Id"] for row in kernels}) <= 4


def test_more_launches_behind_a_running_kernel_than_the_queue_holds(amd):
    if amd.version < (6, 0):
        # Here warpwave keeps the queue from filling, and promises room for this many.
        made = amd.trace("hip_work", "backlog", 5000, 3800)
    else:
        # With its usual large queue, HIP 6 stops launching before that is full.
        made = amd.trace("hip_work", "backlog", 5000, 0, env={"ROC_AQL_QUEUE_SIZE": 256})
    check_lanes(made, 1, 5000)


def test_cooperative_launches(amd):
    made = amd.trace("hip_work", "cooperative")
    kernels = own_kernels(made)
    assert [(row["Grid_Size_X"], row["Stream_Id"]) for row in kernels] == [(2, 1), (3, 2)]
    assert hip_call_behind(made, kernels) == ["hipLaunchCooperativeKernel"] * 2


def test_a_held_kernel_spans_the_work_of_another_stream(amd):
    first, second, other = own_kernels(amd.trace("hip_work", "held"))
    assert [row["Kernel_Name"] for row in (first, second, other)] == ["slow", "slow", "add"]
    assert first["Start_Timestamp"] < other["Start_Timestamp"]
    assert other["End_Timestamp"] < first["End_Timestamp"] <= second["Start_Timestamp"]


def test_each_thread_has_a_default_stream_of_its_own(amd):
    made = amd.trace("hip_per_thread", "threads")
    assert made.launching_functions() == {"hipLaunchKernel_spt": 6}
    assert [(row["Grid_Size_X"], row["Stream_Id"]) for row in made.kernels()] == [
        (number, number) for number in (1, 1, 2, 2, 3, 3)
    ]


def test_rectangles_count_the_bytes_that_they_move(amd):
    made = amd.trace("hip_work", "rectangles")
    # Within one device, HIP copies with a kernel.
    assert made.copies() == [
        ("hipMemcpy2D", "HOST_TO_DEVICE", 240_000),
        ("hipMemcpy2D", "DEVICE_TO_HOST", 240_000),
    ]
    assert made.counts("kernel") == {"__amd_rocclr_copyBufferRectAligned": 1}


def test_a_copy_between_devices_names_both(amd):
    # HIP 6 would use a kernel for a copy of up to this many KiB.
    made = amd.trace("hip_work", "peers", env={"ROC_P2P_SDMA_SIZE": 64})
    assert made.copies() == [
        ("hipMemcpyPeer", "DEVICE_TO_DEVICE", BYTES),
        ("hipMemcpy", "DEVICE_TO_HOST", BYTES),
    ]
    rows = copy_rows(made)
    assert [(row["Source_Agent_Id"], row["Destination_Agent_Id"]) for row in rows] == [
        (GPU_0, GPU_1),
        (GPU_1, HOST),
    ]


def test_scratch_memory(amd):
    made = amd.trace("hip_work", "scratch", flags=["--scratch-memory-trace", "--kernel-trace"])
    small, again, large, plain = own_kernels(made)
    assert 4 * 64 <= small["Scratch_Size"] == again["Scratch_Size"] < 4 * 4096
    assert (large["Scratch_Size"] >= 4 * 4096, plain["Scratch_Size"]) == (True, 0)
    rows = made.rows("scratch_memory_trace")
    if amd.version < (6, 1):
        assert rows == []
        return
    use_once = 1
    assert [(row["Operation"], row["Alloc_Flags"]) for row in rows] == [
        ("SCRATCH_MEMORY_ALLOC", 0),
        ("SCRATCH_MEMORY_ALLOC", use_once),
        ("SCRATCH_MEMORY_FREE", use_once),
    ]
    assert {(row["Agent_Id"], row["Queue_Id"]) for row in rows} == {(GPU_0, small["Queue_Id"])}
    for row, kernel in zip(rows, (small, large), strict=False):
        assert row["Allocation_Size"] >= kernel["Scratch_Size"] * kernel["Workgroup_Size_X"]
        assert row["Start_Timestamp"] < min(row["End_Timestamp"], kernel["Start_Timestamp"])


def test_modules_keep_their_kernels_names_once_unloaded(amd):
    made = amd.trace("hip_work", "modules")
    kernels = own_kernels(made)
    assert grids(made) == [("slow", 16), ("slow", 64), ("add", 16), ("add", 64)]
    assert (
        hip_call_behind(made, kernels) == ["hipModuleLaunchKernel", "hipExtModuleLaunchKernel"] * 2
    )
    sizes = [kernels[0][f"{what}_Size_{axis}"] for what in ("Workgroup", "Grid") for axis in "XYZ"]
    assert sizes == [8, 4, 2, 16, 12, 8]


@pytest.mark.parametrize("command", [("hip_work", "library"), ("hip_loader", "plugin")], ids=str)
def test_kernels_of_a_shared_library(amd, command):
    made = amd.trace(*command)
    assert hip_functions(made) == [
        *["hipHostMalloc", "hipLaunchKernel", "hipDeviceSynchronize", "hipHostFree"]
    ]
    assert grids(made) == [(LIBRARY_KERNEL, 1)]
    assert made.launching_functions() == {"hipLaunchKernel": 1}


@pytest.mark.parametrize("scenario", ["by_symbol", "by_address"])
def test_hip_loaded_privately_and_called_through_pointers(amd, scenario):
    made = amd.trace("hip_loader", scenario)
    assert [name for name in hip_functions(made) if name != "hipGetProcAddress"] == [
        *["hipMalloc", "hipMemset", "hipModuleLoad", "hipModuleGetFunction"],
        *["hipModuleLaunchKernel", "hipMemcpy"],
    ]
    assert grids(made) == [("add", 1)]
    assert hip_call_behind(made, own_kernels(made)) == ["hipModuleLaunchKernel"]


def event_times_ns(result):
    """What HIP's events measured, having checked it against the program's bounds."""
    times = {}
    for name, *numbers in map(str.split, result.stdout.splitlines()):
        least, times[name], most = map(int, numbers)
        # The times pass through a float and through ROCr's estimate of the GPU's clock.
        assert 0.99 * least < times[name] < 1.01 * most, name
    assert list(times) == ["around_kernel", "of_kernel", "around_copy"]
    return times


def test_events_time_kernels_and_copies_as_they_do_untraced(amd):
    event_times_ns(amd.run("hip_work", "timing"))
    made = amd.trace("hip_work", "timing")
    times = event_times_ns(made.result)
    first, second = own_kernels(made)
    assert hip_call_behind(made, [first, second]) == ["hipLaunchKernel", "hipExtLaunchKernel"]
    assert times["around_kernel"] > 0.99 * duration_ns(first)
    # The start event may be a packet of its own, and the device be held up between the two.
    since_call = second["End_Timestamp"] - made.calls()[second["Correlation_Id"]]["Start_Timestamp"]
    assert 0.99 * duration_ns(second) < times["of_kernel"] < 1.01 * since_call
    assert times["around_copy"] > 0.99 * duration_ns(copy_rows(made)[-1])


@pytest.mark.parametrize("flag", ["--memory-copy-trace", "--runtime-trace"])
def test_events_do_not_get_the_times_of_copies_whose_signals_they_reuse(amd, flag):
    event_times_ns(amd.trace("hip_work", "timing", 200, flags=[flag]).result)


def test_a_launch_has_the_stream_that_it_was_configured_with(amd):
    (kernel,) = own_kernels(amd.trace("hip_work", "configured_launch"))
    assert kernel["Stream_Id"] == 1
