"""Relates the records of a trace of a HIP or HSA program to each other."""

from harness import printed_number

HOST, GPU_0, GPU_1 = "Agent 0", "Agent 1", "Agent 2"
# What `hip_work tour` calls.
TOUR_CALLS = [
    *["hipSetDevice", "hipHostMalloc", "hipMalloc", "hipMemcpy"],
    *["hipLaunchKernel", "hipDeviceSynchronize"],
    *["hipStreamCreateWithFlags", "hipStreamCreateWithFlags", "hipEventCreate"],
    *["hipLaunchKernel", "hipEventRecord", "hipStreamWaitEvent"],
    *["hipStreamBeginCapture", "hipLaunchKernel", "hipLaunchKernel", "hipStreamEndCapture"],
    *["hipGraphInstantiate", "hipGraphLaunch", "hipGraphLaunch", "hipStreamSynchronize"],
    *["hipGraphExecDestroy", "hipGraphDestroy", "hipMemcpyAsync", "hipStreamSynchronize"],
    *["hipEventDestroy", "hipStreamDestroy", "hipStreamDestroy", "hipFree", "hipHostFree"],
]


def functions(made, domain):
    """The names of a domain's calls, in the order in which they began."""
    calls = [call for call in made.calls().values() if call["Domain"] == domain]
    return [call["Function"] for call in sorted(calls, key=lambda call: call["Start_Timestamp"])]


def hip_functions(made):
    return functions(made, "HIP_RUNTIME_API_EXT")


def own_kernels(made):
    """Without those with which HIP fills and copies memory."""
    return [row for row in made.kernels() if not row["Kernel_Name"].startswith("__amd_rocclr_")]


def copy_rows(made):
    """In the order of their calls."""
    return sorted(made.rows("memory_copy_trace"), key=lambda row: row["Correlation_Id"])


def grids(made):
    return [(row["Kernel_Name"], row["Grid_Size_X"]) for row in own_kernels(made)]


def duration_ns(row):
    return row["End_Timestamp"] - row["Start_Timestamp"]


def printed_times(result, *names):
    return [printed_number(result.stdout, name) for name in names]


def hip_call_behind(made, rows):
    """For each record, the HIP function that was running: its own call, or one around that."""
    calls = made.calls()
    hip_calls = [call for call in calls.values() if call["Domain"] == "HIP_RUNTIME_API_EXT"]

    def around(inner):
        (outer,) = (
            call["Function"]
            for call in hip_calls
            if call["Thread_Id"] == inner["Thread_Id"]
            and call["Start_Timestamp"] <= inner["Start_Timestamp"] <= call["End_Timestamp"]
        )
        return outer

    return [around(calls[row["Correlation_Id"]]) for row in rows]
