"""What only OTF2 archives have: their definitions and their files."""

import resource
from pathlib import Path

import otf2_reader

from harness import warpwave
from wwt import CUDA, HIP, Wwt

EXPORT = ("-f", "otf2", "-d", ".", "-o", "t")


def exported(*made):
    paths = [each.save(f"in{index}_results.wwt") for index, each in enumerate(made)]
    warpwave("export", *paths, *EXPORT, check=True)
    return otf2_reader.read("t_results.otf2")


def columns(definitions, *labels):
    return [tuple(each[label] for label in labels) for each in definitions]


def test_definitions_are_rocprofv3s():
    made = Wwt(start=5, command=("/bin/app",))
    made.call("hipLaunchKernel", 10, 20, api=HIP)
    made.call("cudaMalloc", 10, 20, api=CUDA, thread=101)
    made.marker("range", 8, 22)
    made.marker("mark", 9)
    made.kernel("scale", 30, 40, queue=7)
    made.kernel("scale", 50, 60, queue=4, thread=101)
    made.copy(8, 70, 80)
    made.allocation(0xA0, 8, 81, 82)
    made.allocation(0xA0, 0, 83, 84)
    archive = exported(made)
    assert columns([archive.clock], "Ticks per Seconds", "Global Offset", "Length") == [
        (10**9, 5, 80)
    ]
    assert columns(archive.nodes, "Name", "Class") == [("app", "node")]
    assert columns(archive.groups, "Name", "Type") == [
        *(("app", "PROCESS"), ("host", "ACCELERATOR"), ("chip", "ACCELERATOR"))
    ]
    assert columns(archive.locations, "Name", "Type", "Group") == [
        ("Thread 100", "CPU_THREAD", 0),
        ("Thread 101", "CPU_THREAD", 0),
        ("Thread 100, Compute on GPU Agent-1, Queue 1", "ACCELERATOR_STREAM", 2),
        ("Thread 101, Compute on GPU Agent-1, Queue 0", "ACCELERATOR_STREAM", 2),
        ("Thread 100, Copy to GPU Agent-1", "ACCELERATOR_STREAM", 2),
        ("Thread 100, Memory Operation at GPU Agent-1", "ACCELERATOR_STREAM", 2),
        ("Thread 100, Memory Operation at UNK 0", "ACCELERATOR_STREAM", 0),
    ]
    categories = {each.name: each.category for each in archive.slices}
    assert sorted(
        (name, role, paradigm, categories[name])
        for name, role, paradigm in columns(archive.regions, "Name", "Role", "Paradigm")
    ) == [
        ("MEMORY_ALLOCATION_ALLOCATE", "ALLOCATE", "HIP", "memory_allocation"),
        ("MEMORY_ALLOCATION_FREE", "ALLOCATE", "HIP", "memory_allocation"),
        ("MEMORY_COPY_HOST_TO_DEVICE", "DATA_TRANSFER", "HIP", "memory_copy"),
        ("cudaMalloc", "FUNCTION", "CUDA", "cuda_api"),
        ("hipLaunchKernel", "FUNCTION", "HIP", "hip_api"),
        ("range", "FUNCTION", "USER", "marker_api"),
        ("scale", "FUNCTION", "HIP", "kernel_dispatch"),
    ]


def test_each_host_is_a_node_and_each_process_a_group():
    ranks = [Wwt(pid=7, host="east"), Wwt(pid=8, host="east"), Wwt(pid=7, host="west")]
    for index, made in enumerate(ranks):
        made.kernel("scale", 10 + index, 20)
    archive = exported(*ranks)
    assert columns(archive.nodes, "Class", "Parent") == [
        *(("cluster", "UNDEFINED"), ("east", 0), ("west", 0))
    ]
    processes = [group for group in archive.groups if group["Type"] == "PROCESS"]
    assert [group["Parent"] for group in processes] == [1, 1, 2]
    assert [each.process for each in archive.slices] == [group["Name"] for group in processes]
    assert len({each.process for each in archive.slices}) == 3
    assert len(archive.regions) == 1


def with_threads(count):
    made = Wwt()
    for thread in range(count):
        made.call("clFinish", 10, 20, thread=100 + thread)
    return made


def test_a_later_archive_replaces_the_earlier_and_leaves_other_files():
    exported(with_threads(3))
    Path("t_results/notes.txt").write_text("mine")
    assert len(exported(with_threads(1)).slices) == 1
    assert {path.name for path in Path("t_results").iterdir()} == {"0.def", "0.evt", "notes.txt"}


def test_a_file_in_the_folders_place_is_named_and_kept():
    Path("t_results").write_text("mine")
    result = warpwave("export", with_threads(1).save("in_results.wwt"), *EXPORT)
    assert result.returncode == 1
    assert "t_results': File exists" in result.stderr
    assert {path.name for path in Path().iterdir()} == {"in_results.wwt", "t_results"}


def test_many_locations_need_few_open_files():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    made = with_threads(200)
    for start in range(200):
        made.kernel("overlapping", 100 + start, 1000 + start)
    warpwave("export", made.save("in_results.wwt"), *EXPORT, preexec_fn=limit, check=True)
    assert len(otf2_reader.read("t_results.otf2").locations) == 400
