"""AMD's runtimes that the build found, and how to run programs on them without a GPU."""

import re
from pathlib import Path

import harness
from harness import PROGRAMS

STAND_IN = PROGRAMS / "libkfd_stand_in.so"
ROCM = PROGRAMS / "amd/rocm"  # a double of aqlprofile, and definitions of counters


class Runtime:
    """One installation of HIP and ROCr, with the test programs that are linked to it."""

    def __init__(self, folder):
        self.folder = folder
        self.name = folder.name
        libraries = (folder / "libraries.txt").read_text().splitlines()
        self.hip_library, self.hsa_library = map(Path, libraries)
        version = re.search(r"\.so\.(\d+)\.(\d+)", self.hip_library.resolve().name)
        self.version = (int(version[1]), int(version[2]))

    def program(self, name):
        return self.folder / name

    def env(self, **variables):
        """The variables, with the stand-in at the end of LD_PRELOAD."""
        preloads = [variables["LD_PRELOAD"]] if "LD_PRELOAD" in variables else []
        preload = ":".join(map(str, [*preloads, STAND_IN]))
        return {"ROCM_PATH": ROCM, **variables, "LD_PRELOAD": preload}

    def run(self, program, *arguments, env=None, status=0):
        """Runs a program without warpwave."""
        result = harness.run(self.program(program), *arguments, env=self.env(**(env or {})))
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def trace(self, program, *arguments, env=None, **options):
        """Runs a program under warpwave, with the options of harness.trace."""
        env = self.env(**(env or {}))
        return harness.trace(self.program(program), *arguments, env=env, **options)


RUNTIMES = [Runtime(path.parent) for path in sorted(PROGRAMS.glob("amd/*/libraries.txt"))]
