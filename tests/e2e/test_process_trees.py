"""Children, grandchildren, fork and exec."""

import re

from jobs import JOB_WORK, KERNEL_CSV, files, kernel_counts

from harness import Trace, started, warpwave


def record(*program, flags=KERNEL_CSV):
    return warpwave(*flags, "-o", "t", "--", *program, check=True)


def test_workers_that_never_use_the_device_leave_nothing():
    result = record(JOB_WORK, "idle_workers", flags=("--runtime-trace", "-f", "csv"))
    assert kernel_counts() == {"t": 5}
    assert [kernel["Dispatch_Id"] for kernel in Trace().kernels()] == [1, 2, 3, 4, 5]
    assert "none lost" in result.stderr


def test_a_grandchild_is_recorded_and_its_idle_ancestors_are_not():
    record(JOB_WORK, "descend", 2, flags=("--runtime-trace", "-f", "csv"))
    assert kernel_counts() == {"t": 4}


def test_both_programs_of_an_exec_are_recorded():
    record(JOB_WORK, "replace_self")
    assert sorted(kernel_counts().values()) == [2, 3]


def test_a_lingering_child_does_not_hold_up_the_result():
    with started(*KERNEL_CSV, "-o", "t", "--", JOB_WORK, "leave_child") as process:
        assert process.stdout.readline() == "lingering\n"
        assert process.wait() == 0
        assert kernel_counts() == {"t": 2}
        process.stdin.write("\n")
        process.stdin.flush()
        assert process.stdout.read() == "leaving\n"


def test_four_processes_with_one_prefix_keep_their_own_files():
    record("sh", "-c", f"for count in 1 2 3 4; do {JOB_WORK} kernels $count & done; wait")
    counts = kernel_counts()
    assert sorted(counts.values()) == [1, 2, 3, 4]
    assert all(re.fullmatch(r"t(_\d+)?", prefix) for prefix in counts)
    assert len(files()) == 4 * 3


def test_four_warpwaves_at_once_with_one_prefix_keep_their_own_files():
    commands = [(*KERNEL_CSV, "-o", "t", "--", JOB_WORK, "held", count) for count in (1, 2, 3, 4)]
    with (
        started(*commands[0]) as first,
        started(*commands[1]) as second,
        started(*commands[2]) as third,
        started(*commands[3]) as fourth,
    ):
        processes = (first, second, third, fourth)
        assert [process.stdout.readline() for process in processes] == ["ready\n"] * 4
        for process in processes:
            process.stdin.close()
        assert [process.wait() for process in processes] == [0] * 4
    assert sorted(kernel_counts().values()) == [1, 2, 3, 4]
