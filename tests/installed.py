"""Checks of a warpwave that is installed outside the checkout."""

import os
import shlex
import tempfile
from contextlib import contextmanager
from pathlib import Path

from harness import TESTS, pocl_index, run

EXAMPLES = TESTS.parent / "examples"


@contextmanager
def public_folder():
    """The current folder meanwhile. Any user can write there."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o1777)
        os.chdir(name)
        yield Path(name)


def run_as_ordinary_user(*command, **variables):
    folder = Path.cwd()
    settings = {"PATH": "/usr/bin:/bin", "HOME": folder, "WARPWAVE_RUN_ROOT": folder} | variables
    words = ["env", "-i", *(f"{name}={value}" for name, value in settings.items()), *command]
    if os.geteuid() == 0:
        words = ["setpriv", "--reuid=61001", "--regid=61001", "--clear-groups", *words]
    result = run(*words)
    assert result.returncode == 0, result.stderr
    return result


def clpeak():
    return ("clpeak", "--platform", pocl_index(), "--device", 0, "--kernel-latency")


def check_tracing(command):
    result = run_as_ordinary_user(command, "-o", "run", "--", *clpeak())
    assert "kernels 20,002 = 20,002 + 0 + 0" in result.stderr
    assert "task_clock_ns" in run_as_ordinary_user(command, "list").stdout
    drop_in = prefix_of(command) / "drop-in/rocprofv3"
    assert "version: 1.0.0" in run_as_ordinary_user(drop_in, "--version").stdout


def prefix_of(command):
    return Path(run(command, "--print-prefix", check=True).stdout.strip())


def check_tool(command, tool):
    result = run_as_ordinary_user(command, "--kernel-trace", "--tool", tool, "--", *clpeak())
    assert "dispatches: 20002, without a name: 0" in result.stderr


def check_cmake(command):
    prefix = f"-DCMAKE_PREFIX_PATH={prefix_of(command)}"
    run("cmake", "-S", EXAMPLES, "-B", "tools", "-GNinja", prefix, check=True)
    run("cmake", "--build", "tools", "--target", "kernel_census", check=True)
    check_tool(command, Path("tools/libkernel_census.so").resolve())


def check_own_package_name(search_path=""):
    Path("own").mkdir()
    Path("own/main.c").write_text(
        "#include <rocprofiler-sdk-roctx/roctx.h>\n"
        "#include <rocprofiler-sdk/rocprofiler.h>\n"
        "int main(void) {\n"
        "    uint32_t major = 0;\n"
        '    roctxMark("here");\n'
        "    return rocprofiler_get_version(&major, 0, 0) != 0 || major != 1;\n"
        "}\n"
    )
    Path("own/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\n"
        "project(own C)\n"
        "find_package(warpwave 0.1 REQUIRED)\n"
        "add_executable(main main.c)\n"
        "target_link_libraries(main warpwave::sdk warpwave::roctx)\n"
    )
    run("cmake", "-Sown", "-Bown/b", "-GNinja", f"-DCMAKE_PREFIX_PATH={search_path}", check=True)
    run("cmake", "--build", "own/b", check=True)
    run_as_ordinary_user("own/b/main")


def check_pkg_config(command, package, search_path=""):
    env = {"PKG_CONFIG_PATH": search_path}
    flags = run("pkg-config", "--cflags", "--libs", package, env=env, check=True).stdout
    source = EXAMPLES / "kernel_census.cpp"
    compiler = ("c++", "-std=c++20", "-shared", "-fPIC", "-o", "census.so")
    run(*compiler, source, *shlex.split(flags), check=True)
    check_tool(command, Path("census.so").resolve())


def check_python(python, command, **variables):
    mark = (python, "-c", "import warpwave, roctx; warpwave.mark('from Python')")
    assert "from Python" in run_as_ordinary_user(command, "--", *mark, **variables).stderr
    asking = "from warpwave._files import command; print(command().resolve())"
    found = run_as_ordinary_user(python, "-c", asking, **variables).stdout
    assert Path(found.strip()) == prefix_of(command) / "bin/warpwave"
