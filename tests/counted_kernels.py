"""What the tests of counters on CUDA share."""

from harness import PROGRAMS, trace

COUNTED = PROGRAMS / "cuda_counted"
CUDA_WORK = PROGRAMS / "cuda_work"
WARPS = "sm__warps_launched_shader_cs.sum"
INSTRUCTIONS = "sm__inst_executed.sum"
BYTES_READ = "dram__bytes_read.sum"
ADDITIONS = "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum"
ONE_PASS = (WARPS, INSTRUCTIONS, BYTES_READ)
# Nine passes on Hopper.
MANY_PASSES = (
    *ONE_PASS,
    ADDITIONS,
    "lts__t_sectors.sum",
    "l1tex__t_sectors.sum",
    "sm__throughput.avg.pct_of_peak_sustained_elapsed",
)
REPLAY = ("--replay-mode", "kernel")
# Overwrites what is freed, so that a use of it, in the driver too, does not pass by luck.
POISONED_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"}


def count(*command, counters=ONE_PASS, flags=(), way="--pmc", **options):
    """The trace, and each counted kernel's row with its counters as further columns."""
    made = trace(*command, flags=(way, *counters, *flags), **options)
    kernels = {}
    for row in made.rows("counter_collection"):
        kernel = kernels.setdefault(row["Dispatch_Id"], row)
        assert row["Counter_Name"] not in kernel
        kernel[row["Counter_Name"]] = float(row["Counter_Value"])
    for kernel in kernels.values():
        groups = kernel["Grid_Size"] // kernel["Workgroup_Size"]
        assert kernel[WARPS] == groups * -(-kernel["Workgroup_Size"] // 32), kernel
        assert 0 < kernel["Start_Timestamp"] < kernel["End_Timestamp"]
    return made, [kernels[dispatch] for dispatch in sorted(kernels)]


def warps_of(kernels):
    return [kernel[WARPS] for kernel in kernels]


def instructions_per_warp(kernels):
    return {kernel[INSTRUCTIONS] / kernel[WARPS] for kernel in kernels}
