#!/usr/bin/env python3
"""Runs clang-tidy on every source of the preset `lint`, or on those named."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/lint"

# The path analysis gives up on a function after this many states. With its default of 225,000,
# most of the run goes on the few functions that reach the limit.
ANALYSIS_LIMIT = [
    f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000")
]


def precompile(folder: str) -> None:
    command = ["clang++-22", "-std=c++20", "-O2", "-fPIC", "-fpch-instantiate-templates"]
    prelude = ["-xc++-header", str(ROOT / "tools/tidy_prelude.hpp")]
    for name, flags in (("plain", []), ("tests", ["-DFOR_TESTS", "-DGTEST_HAS_PTHREAD=1"])):
        subprocess.run([*command, *flags, *prelude, "-o", f"{folder}/{name}.pch"], check=True)


def prelude_arguments(source: str, command: str, folder: str) -> list[str]:
    if "-std=c++20" not in command:
        return []
    name = "tests" if source.endswith("_test.cpp") else "plain"
    # Sources differ from it in their macros and processor flags.
    words = ("-Xclang", "-fno-validate-pch", "-include-pch", f"{folder}/{name}.pch")
    return [f"--extra-arg={word}" for word in words]


def hip_commands() -> dict[str, str]:
    """hipcc runs in custom commands, which CMake's database leaves out."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "compdb"])
    entries = (entry for entry in json.loads(listing) if entry["file"].endswith(".hip"))
    return {entry["file"]: entry["command"] for entry in entries}


def hip_arguments(source: str, command: str) -> list[str]:
    words = shlex.split(command)
    prefix = Path(next(word for word in words if word.endswith("/hipcc"))).parent.parent
    flags = [word for word in words if word.startswith(("-I", "-D", "-std=", "-W"))]
    hip_flags = ["-xhip", "--cuda-host-only", "-nogpulib", f"--rocm-path={prefix}"]
    hip_flags.append("-D__AMDGCN_WAVEFRONT_SIZE=64")  # HIP 5 counts on the compiler for it
    return [source, "--", *hip_flags, *flags]


def arguments_for(source: str, compile_commands: dict[str, str], folder: str) -> list[str]:
    if source.endswith(".hip"):
        return hip_arguments(source, compile_commands[source])
    if not source.endswith(".cu"):
        precompiled = prelude_arguments(source, compile_commands[source], folder)
        return ["-p", str(BUILD), "--extra-arg=-Wno-unknown-warning-option", *precompiled, source]
    # nvcc's flags mean nothing to clang, and clang's own CUDA prelude does not know this toolkit.
    # The toolkit's include folders, which nvcc needs no flag for, come from a C++ source beside it.
    neighbour = next(str(path) for path in Path(source).parent.glob("*.cpp"))
    words = shlex.split(compile_commands[source]) + shlex.split(compile_commands[neighbour])
    folders = [word for word in words if word.startswith("-I")]
    folders += [f"-isystem{words[at + 1]}" for at, word in enumerate(words) if word == "-isystem"]
    cuda_flags = ["-std=c++17", "-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib"]
    prelude = ["-include", str(ROOT / "tools/cuda_prelude.hpp"), "-Wno-unknown-cuda-version"]
    return [source, "--", *cuda_flags, *prelude, *folders]


def passes(arguments: list[str]) -> bool:
    command = ["clang-tidy-22", "--quiet", *ANALYSIS_LIMIT, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    compile_commands = {entry["file"]: entry["command"] for entry in entries} | hip_commands()
    sources = [str(Path(name).resolve()) for name in sys.argv[1:]] or list(compile_commands)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        precompile(folder)
        runs = [arguments_for(source, compile_commands, folder) for source in sources]
        results = list(pool.map(passes, runs))
    print(f"clang-tidy: {results.count(True)} of {len(results)} sources pass")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
