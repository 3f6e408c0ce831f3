"""What only Perfetto files have: their tracks, annotations, flows and counters."""

import perfetto_reader

from harness import warpwave
from wwt import CUDA, GPU, HIP, HOST, HSA, OPENMP, Wwt

STREAM_1 = 'STREAM [" 1 "] '


def exported(*made, flags=()):
    paths = [each.save(f"in{index}_results.wwt") for index, each in enumerate(made)]
    warpwave("export", *paths, "-f", "pftrace", "-d", ".", "-o", "t", *flags, check=True)
    return perfetto_reader.read("t_results.pftrace")


def tracks(timeline):
    return [each.track for each in timeline.slices]


def arrows(timeline):
    return sorted((source.name, target.name) for source, target in timeline.flows)


def counters(timeline):
    return {track: values for (_, track), values in timeline.counters.items()}


def test_slices_have_rocprofv3s_annotations():
    made = Wwt(command=("/bin/app", "2 2 1"))
    made.define("kernel", 9, GPU, "_Z5scalePf", 600, 32, 4, 16)
    made.call("hipLaunchKernel", 10, 20, api=HIP, correlation=5, ancestor=4)
    sizes = {"grid_y": 3, "workgroup_z": 2, "private_bytes": 48}
    made.kernel("other", 30, 45, kernel=9, correlation=5, queue=3, stream=7, **sizes)
    made.copy(4097, 50, 60, correlation=6, thread=101)
    timeline = exported(made)
    assert timeline.processes == {100: "app"}
    call, kernel, copy = timeline.slices
    assert (call.track, call.category, call.name) == ("app", "hip_api", "hipLaunchKernel")
    assert call.args == {
        **{"begin_ns": 10, "end_ns": 20, "delta_ns": 10, "kind": 21, "corr_id": 5, "tid": 100},
        **{"operation": 1, "ancestor_id": 4, "stream_ID": 7},
    }
    assert (kernel.category, kernel.name) == ("kernel_dispatch", "scale(float*)")
    assert kernel.args == {
        **{"begin_ns": 30, "end_ns": 45, "delta_ns": 15, "kind": 11, "corr_id": 5, "tid": 100},
        **{"agent": "Agent-1", "agent_type": "GPU", "queue": 2, "kernel_id": 9, "stream_ID": 7},
        **{"Scratch_Size": 48, "LDS_Block_Size": 1024, "workgroup_size": 128, "grid_size": 768},
        **{"VGPR_Count": 32, "Accum_VGPR_Count": 4, "SGPR_Count": 16, "dispatch_id": 1},
    }
    assert (copy.category, copy.name) == ("memory_copy", "MEMORY_COPY_HOST_TO_DEVICE")
    assert copy.args == {
        **{"begin_ns": 50, "end_ns": 60, "delta_ns": 10, "kind": 10, "corr_id": 6, "tid": 101},
        **{"operation": 2, "src_agent": "Agent-0", "dst_agent": "Agent-1", "copy_bytes": 4097},
        "stream_ID": 1,
    }


def test_each_api_has_its_category_and_kind():
    made = Wwt()
    made.call("clFinish", 1, 2)
    made.call("cudaMalloc", 3, 4, api=CUDA)
    made.call("hsa_init", 5, 6, api=HSA)
    made.call("omp_work", 7, 8, api=OPENMP)
    made.marker("a mark", 9)
    found = exported(made).slices
    assert [(each.category, each.args["kind"]) for each in found] == [
        *(("opencl_api", 64), ("cuda_api", 65), ("hsa_api", 1), ("openmp", 15)),
        ("marker_api", 32),
    ]
    assert (found[-1].start, found[-1].end, found[-1].is_instant) == (9, 9, False)


def on_two_queues():
    made = Wwt()
    made.call("clFinish", 1, 2, thread=300)
    made.call("clFinish", 3, 4, thread=200)
    made.kernel("a", 10, 20, queue=9, stream=0)
    made.kernel("b", 30, 40, queue=5)
    made.copy(8, 50, 60, thread=300, source=GPU, destination=HOST, operation=3)
    return made


def test_device_work_is_on_its_stream_or_by_request_its_queue():
    threads = ["THREAD 2 (300)", "THREAD 1 (200)"]
    assert tracks(exported(on_two_queues())) == [*threads, 'STREAM [" 0 "] ', STREAM_1, STREAM_1]
    assert tracks(exported(on_two_queues(), flags=["--group-by-queue"])) == [
        *threads,
        *("COMPUTE Agent [1] QUEUE [1] GPU", "COMPUTE Agent [1] QUEUE [0] GPU"),
        "COPY to AGENT [0] THREAD [2] (CPU)",
    ]


def test_a_program_on_bare_hsa_has_no_streams():
    made = Wwt()
    made.call("hsa_init", 1, 2, api=HSA)
    made.kernel("a", 10, 20, stream=0)
    _, kernel = exported(made, flags=["--agent-index", "type-relative"]).slices
    assert (kernel.track, kernel.args["agent"]) == ("COMPUTE Agent [0] QUEUE [0] GPU", "GPU-0")


def test_arrows_lead_from_a_launch_to_each_of_its_kernels_and_copies():
    made = Wwt()
    made.kernel("at once", 10, 15, correlation=1)
    made.call("launch", 10, 12, correlation=1)
    made.call("graph launch", 20, 22, correlation=2)
    made.call("wait", 23, 90, correlation=3)
    for node in (1, 2, 3):
        made.kernel(f"node {node}", 30 + node, 40, correlation=2, graph=7, graph_node=node)
    made.copy(8, 50, 60, correlation=2, graph=7, graph_node=4)
    made.kernel("without a call", 70, 71, correlation=0)
    made.kernel("without a call", 72, 73, correlation=0)
    timeline = exported(made)
    nodes = ("MEMORY_COPY_HOST_TO_DEVICE", "node 1", "node 2", "node 3")
    assert arrows(timeline) == [*(("graph launch", each) for each in nodes), ("launch", "at once")]
    in_graph = [each.args for each in timeline.slices if "graph" in each.args]
    assert [(args["graph"], args["graph_node"]) for args in in_graph] == [
        (7, node) for node in (1, 2, 3, 4)
    ]


def test_processes_with_one_pid_stay_apart():
    ranks = [Wwt(pid=7, host=host) for host in ("east", "west")]
    for made, host in zip(ranks, ("east", "west"), strict=True):
        made.call(f"launch {host}", 10, 20, correlation=1)
        made.kernel(f"kernel {host}", 30, 40, correlation=1)
    timeline = exported(*ranks)
    assert list(timeline.processes) == [7, 10_000_000]
    assert all(each.name.split()[1] in each.process for each in timeline.slices)
    assert {each.args["tid"] for each in timeline.slices} == {7}
    assert arrows(timeline) == [("launch east", "kernel east"), ("launch west", "kernel west")]


def test_counter_tracks_follow_the_bytes_in_flight_and_in_use():
    made = Wwt()
    made.copy(1000, 20, 40)
    made.copy(2048, 10, 30)
    made.copy(5, 40, 50)
    made.allocation(0xA0, 0, 60, 75)  # recorded first, and still running when 0xA0 is given again
    made.allocation(0xA0, 4096, 1, 2)
    made.allocation(0xB0, 100, 3, 4)
    made.allocation(0xA0, 7, 65, 70, thread=101)
    made.allocation(0xC0, 0, 80, 81)  # from before the recording
    scratch = {"agent": GPU, "queue": 1}
    made.span("scratch", 5, 6, size=1 << 40, operation=1, **scratch)
    made.span("scratch", 7, 8, size=1024, operation=1, flags=2, **scratch)
    made.span("scratch", 90, 91, operation=2, **scratch)
    timeline = exported(made)
    assert counters(timeline) == {
        "COPY BYTES to Agent [1] (GPU)": [(10, 2048), (20, 3048), (30, 1000), (40, 5), (50, 0)],
        "ALLOCATE BYTES on Agent [1] (GPU)": [(2, 4096), (4, 4196), (60, 100), (70, 107)],
        "SCRATCH MEMORY on Agent [1] (GPU)": [(6, 1 << 40), (8, (1 << 40) + 1024), (90, 1024)],
    }
    assert {each.category for each in timeline.slices} == {"memory_copy"}


def counted():
    made = Wwt()
    first, second = made.kernel("a", 10, 20), made.kernel("b", 30, 40)
    made.counters(second, WAVES=[0.5])
    made.counters(first, WAVES=[1, 2], HITS=[1e300])
    return made


def test_counters_are_tracks_and_annotations_of_their_kernels():
    only_counted = counted()
    only_counted.events["kernel"].clear()
    for made in (counted(), only_counted):
        timeline = exported(made)
        assert counters(timeline) == {
            "Agent [1] PMC WAVES": [(10, 3), (20, 0), (30, 0.5), (40, 0)],
            "Agent [1] PMC HITS": [(10, 1e300), (20, 0)],
        }
        found = [(each.name, each.args["WAVES"], each.args.get("HITS")) for each in timeline.slices]
        assert found == [("a", 3, 1e300), ("b", 0.5, None)]


def test_sampled_counters_are_tracks():
    made = Wwt()
    made.define("counter", 3, GPU, "BUSY")
    for reading, value in ((1, 4.0), (2, 6.0)):
        times = {"start": 10 * reading, "end": 10 * reading + 10}
        made.add("counter_sample", reading=reading, agent=GPU, value_count=1, **times)
        made.add("counter_value", reading=reading, counter=3, value=value)
    assert counters(exported(made)) == {"Agent [1] SPM BUSY": [(10, 4), (20, 6), (30, 0)]}


def test_pc_samples_are_instants():
    made = Wwt()
    made.define("code", 1, GPU, 0, "listed")
    made.define("instruction", 1, 8, "scale", "v_add", "a.cl", 12)
    place = {"agent": GPU, "object": 1, "dispatch": 4, "correlation": 2}
    made.add("pc_sample", time=10, offset=8, count=3, snapshot=3, **place)
    made.add("pc_sample", time=10, offset=16, count=1, **place)
    made.add("pc_sample", time=11, offset=8, count=1, is_invalid=1, **place)
    timeline = exported(made)
    known, unknown = timeline.slices
    assert (known.track, known.category) == ("Agent [1] PC SAMPLES", "pc_sample")
    assert (known.name, unknown.name, known.is_instant) == ("v_add", "0x10", True)
    facts = [known.args[key] for key in ("count", "function", "source", "stall_reason")]
    assert facts == [3, "scale", "a.cl:12", "WAITCNT"]
    assert timeline.flows == []
