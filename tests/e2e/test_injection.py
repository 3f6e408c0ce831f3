"""How the back ends get into a program, and what they bring along."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from harness import (
    BUILD,
    LIBRARIES,
    OPENCL_LIFE,
    OPENCL_WORK,
    PROGRAMS,
    copy_loader_without_layers,
    needs_plain_build,
    run,
    trace,
    warpwave,
)

OTHER_TOOL = PROGRAMS / "libother_tool.so"
CUDA_MODULE = LIBRARIES / "libwarpwave-cuda.so"
needs_cuda_module = pytest.mark.skipif(not CUDA_MODULE.exists(), reason="built without CUDA")

# Starts the injection library as the CUDA driver would, after loading the libraries named.
START_INJECTION = """
import ctypes, os, sys
for library in sys.argv[1:]:
    ctypes.CDLL(library)
print("result", ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection())
"""


def exports(library):
    lines = run("nm", "-DC", "--defined-only", library, check=True).stdout.splitlines()
    return {line.split(maxsplit=2)[2] for line in lines if line.split()[1] != "A"}


@pytest.mark.parametrize("library", sorted(LIBRARIES.rglob("*.so")), ids=lambda path: path.name)
@needs_plain_build
def test_injected_libraries_need_only_libc_and_export_only_their_interface(library):
    needed = re.findall(r"NEEDED.*\[(.*?)[.-](?:so|linux)", run("readelf", "-d", library).stdout)
    assert needed
    if library.name == "libwarpwave-oclgrind.so":  # loaded only where these are already
        needed = [name for name in needed if not name.startswith(("liboclgrind", "libLLVM"))]
    assert set(needed) <= {"ld", "libc", "libgcc_s", "libwarpwave-runtime", "libwarpwave-markers"}
    interface = re.compile(
        r"cl[A-Z]|InitializeInjection(Nvtx2)?$|roctx|kokkosp_|ompt_start_tool$"
        r"|warpwave::(runtime|counters|sampling)::"
        r"|warpwave::markers::tables\(|warpwave_(openmp_stage|oclgrind_plugin)$"
        r"|(OnLoad|rocprofiler_set_api_table|__gmon_start__|warpwave_(bind_hip|roctx_tables))$"
    )
    assert [name for name in exports(library) if not interface.match(name)] == []


def test_the_users_own_layers_are_kept_and_passed_on():
    made = trace(OPENCL_LIFE, "print_layers", env={"OPENCL_LAYERS": OTHER_TOOL})
    started, layers = made.result.stdout.splitlines()
    assert started == "other layer started"
    assert layers == f"{LIBRARIES}/libwarpwave-opencl.so:{OTHER_TOOL}"
    assert made.counts("opencl_api")["clBuildProgram"] == 1


def test_a_loader_without_layers_is_traced_all_the_same(tmp_path):
    copy_loader_without_layers()
    made = trace(OPENCL_WORK, "command_buffer", env={"LD_LIBRARY_PATH": tmp_path})
    assert made.launching_functions() == {"clEnqueueCommandBufferKHR": 6}
    assert {line.split()[1] for line in made.result.stderr.splitlines()} == {"wrote"}


def test_a_loader_that_is_unloaded_and_loaded_again_stays_traced():
    assert trace(PROGRAMS / "reload_loader").counts("opencl_api") == {"clGetPlatformIDs": 2}


def test_a_copied_build_uses_its_own_libraries():
    shutil.copytree(BUILD / "bin", "moved here/bin")
    command = ("moved here/bin/warpwave", "--", OPENCL_LIFE, "print_layers")
    assert "is missing: keep warpwave's bin and lib folders together" in run(*command).stderr
    shutil.copytree(BUILD / "lib", "moved here/lib", symlinks=True)
    result = run(*command)
    assert "moved here/lib" in result.stdout
    assert "none lost" in result.stderr
    assert "moved here" in run("ldd", "moved here/lib/warpwave/libwarpwave-opencl.so").stdout
    for name in ("with:colon", "with$LIB"):
        shutil.move("moved here", name)
        refused = run(f"{name}/bin/warpwave", "--", OPENCL_LIFE, "print_layers")
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "warpwave cannot run from" in refused.stderr
        shutil.move(name, "moved here")


@needs_cuda_module
@pytest.mark.parametrize(
    ("cupti", "message"),
    [
        ("/no/libcupti.so", "cannot load CUPTI: /no/libcupti.so"),
        (OTHER_TOOL, "is not a usable CUPTI: it lacks cuptiGetVersion"),
        (PROGRAMS / "libold_cupti.so", "has CUPTI API version 13"),
    ],
)
def test_a_missing_or_different_cupti_gets_one_line(cupti, message):
    result = warpwave("--", sys.executable, "-c", START_INJECTION, env={"WARPWAVE_CUPTI": cupti})
    assert (result.returncode, result.stdout) == (0, "result 1\n")
    (line,) = result.stderr.splitlines()
    assert line.startswith("warpwave: CUDA is not traced: ")
    assert message in line


@needs_cuda_module
def test_the_cupti_that_the_program_has_loaded_comes_first():
    own = shutil.copy(PROGRAMS / "libold_cupti.so", Path("libcupti-own.so.11").resolve())
    command = (sys.executable, "-c", START_INJECTION, own)
    assert f"'{own}'" in warpwave("--", *command, env={"WARPWAVE_CUPTI": "/no/such"}).stderr


@needs_cuda_module
def test_the_users_own_cuda_injection_is_started_too():
    command = (sys.executable, "-c", START_INJECTION)
    result = warpwave("--", *command, env={"CUDA_INJECTION64_PATH": OTHER_TOOL})
    assert "other injection started" in result.stdout
