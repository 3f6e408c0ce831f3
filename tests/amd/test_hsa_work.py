"""A program on HSA alone sees its own queue and signals behave as they do untraced."""

from itertools import pairwise

import pytest

from amd_records import GPU_0, HOST, copy_rows, duration_ns, functions, grids, printed_times

# ROCr estimates the GPU's clock anew as time passes, so two readings of one time differ a little.
CLOCK_ERROR_NS = 20_000


@pytest.mark.parametrize("batch", [1, 48, 64])
def test_more_packets_than_the_queue_holds(amd, batch):
    made = amd.trace("hsa_work", "packets", 1000, batch, flags=["--sys-trace"])
    assert grids(made) == [("add", number) for number in range(1, 1001)]
    kernels = made.kernels()
    assert {(row["Agent_Id"], row["Queue_Id"], row["Stream_Id"]) for row in kernels} == {
        (GPU_0, 1, 0)
    }
    assert all(a["End_Timestamp"] <= b["Start_Timestamp"] for a, b in pairwise(kernels))
    assert "Warning" not in made.result.stderr


def test_a_queue_takes_packets_behind_a_running_kernel(amd):
    # On ROCr 5 each takes two of the 64 places, and warpwave keeps some for itself.
    count = 24 if amd.version < (6, 0) else 63
    assert amd.trace("hsa_work", "backlog", count).counts("kernel") == {"slow": 1, "add": count}


def check_kernel_times(result):
    times = printed_times(result, "before", "start", "held", "released", "end", "after")
    assert all(earlier < later + CLOCK_ERROR_NS for earlier, later in pairwise(times))


def test_the_programs_signal_has_its_kernels_times(amd):
    check_kernel_times(amd.run("hsa_work", "timed_kernel"))
    made = amd.trace("hsa_work", "timed_kernel")
    check_kernel_times(made.result)
    (kernel,) = made.kernels()
    assert printed_times(made.result, "start", "end") == pytest.approx(
        [kernel["Start_Timestamp"], kernel["End_Timestamp"]], abs=CLOCK_ERROR_NS
    )


def test_copies_wait_for_their_dependencies(amd):
    made = amd.trace("hsa_work", "copies", flags=["--sys-trace"])
    assert made.copies() == [
        ("hsa_amd_memory_async_copy", "HOST_TO_DEVICE", 1 << 20),
        ("hsa_amd_memory_async_copy", "DEVICE_TO_HOST", 1 << 19),
    ]
    sent, returned = copy_rows(made)
    before, start, end = printed_times(made.result, "before", "start", "end")
    assert before - CLOCK_ERROR_NS < sent["Start_Timestamp"]
    assert sent["End_Timestamp"] <= returned["Start_Timestamp"]
    assert start == pytest.approx(returned["Start_Timestamp"], abs=CLOCK_ERROR_NS)
    assert end - start == pytest.approx(duration_ns(returned), rel=0.01, abs=100)
    assert made.allocations() == [
        ("ALLOCATE", HOST, 2 << 20),
        ("ALLOCATE", GPU_0, 1 << 20),
        *[("FREE", "", 0)] * 2,
    ]
    assert functions(made, "HSA_AMD_EXT_API") == [
        "hsa_amd_profiling_async_copy_enable",
        *[
            "hsa_amd_agent_iterate_memory_pools",
            "hsa_amd_memory_pool_allocate",
            "hsa_amd_agents_allow_access",
        ]
        * 2,
        *["hsa_amd_memory_async_copy"] * 2,
        "hsa_amd_profiling_get_async_copy_time",
        *["hsa_amd_memory_pool_free"] * 2,
    ]


def test_each_of_the_programs_calls_is_traced_once_and_no_other(amd):
    made = amd.trace("hsa_work", "extensions", flags=["--hsa-trace", "--kernel-trace"])
    assert made.result.stdout == amd.run("hsa_work", "extensions").stdout
    assert functions(made, "HSA_IMAGE_EXT_API") == ["hsa_ext_image_get_capability"]
    assert functions(made, "HSA_FINALIZE_EXT_API") == ["hsa_ext_program_create"]
    # ROCr 6 calls its own exported functions as it flushes the instruction cache.
    flush = ["hsa_signal_create", "hsa_signal_wait_scacquire", "hsa_signal_destroy"]
    # hsa_init is under way before ROCr loads its tools.
    assert functions(made, "HSA_CORE_API") == [
        *["hsa_iterate_agents", "hsa_agent_get_info"],
        *["hsa_iterate_agents", "hsa_agent_get_info", "hsa_agent_get_info"],
        *["hsa_code_object_reader_create_from_file", "hsa_executable_create_alt"],
        *["hsa_executable_load_agent_code_object", "hsa_executable_freeze"],
        *(flush if amd.version >= (6, 0) else []),
        *["hsa_queue_create", "hsa_queue_destroy", "hsa_executable_destroy"],
        *["hsa_code_object_reader_destroy", "hsa_shut_down"],
    ]


def test_hsa_is_traced_again_after_it_was_shut_down(amd):
    made = amd.trace("hsa_work", "restart", flags=["--sys-trace"])
    assert grids(made) == [("add", number) for number in (1, 2, 3, 1, 2, 3, 4)]
    assert {row["Agent_Id"] for row in made.kernels()} == {GPU_0}
    assert made.counts("hsa_api")["hsa_queue_create"] == 2
    assert "Warning" not in made.result.stderr


def test_the_cooperative_queue_that_all_its_users_share(amd):
    made = amd.trace("hsa_work", "cooperative")
    assert grids(made) == [("add", number) for number in (1, 2, 1, 2)]


@pytest.mark.parametrize("with_signals", [0, 1])
def test_packets_without_the_barrier_bit_still_overtake(amd, with_signals):
    held, quick, last = amd.trace("hsa_work", "overtaking", with_signals).kernels()
    assert held["End_Timestamp"] <= last["Start_Timestamp"]
    assert held["Start_Timestamp"] < quick["End_Timestamp"] < held["End_Timestamp"]


def test_kernels_that_never_end_are_counted_as_lost(amd):
    flags = ["--kernel-trace", "--max-stall", "1"]
    made = amd.trace("hsa_work", "exit_while_held", flags=flags, lossless=False)
    assert made.counts("kernel") == {"add": 5}
    assert "3 kernels were lost" in made.result.stderr


def test_a_kernels_signal_is_complete_when_a_later_barriers_is(amd):
    assert amd.trace("hsa_work", "reuse_signal").counts("kernel") == {"slow": 200}


def test_tracing_outlasts_two_threads_that_start_hsa_at_once(amd):
    if amd.version >= (6, 0):
        pytest.skip("this ROCr itself cannot be started by two threads at once")
    assert amd.trace("hsa_work", "two_starts").counts("kernel") == {"add": 5}
    assert amd.trace("hsa_work", "racing_restarts", 15).counts("kernel") == {"add": 30}


def test_a_kernel_in_a_packet_that_is_too_new_is_counted_as_lost(amd):
    stderr = amd.trace("hsa_work", "extended_dispatch", lossless=False).result.stderr
    assert "1 kernel was lost" in stderr
    assert "extended dispatch packets are not traced" in stderr
