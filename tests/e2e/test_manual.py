"""The manual's links lead somewhere, and its commands run. Two pages have closer tests."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import BUILD, MPIRUN, PROGRAMS, TESTS, needs_plain_build, pocl_only, run, warpwave

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The commands of the others need a GPU or minutes, or act on a live or killed run.
RUNNABLE = (
    "clusters counters-opencl diff drop-in export findings from-nsight job-files json otf2 "
    "perfetto profiling python report rocpd sampling sampling-opencl thread-trace"
)


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), flags=re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_has_its_target():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


@needs_plain_build
@pocl_only("the examples are for a CPU device")
@pytest.mark.parametrize("page", RUNNABLE.split())
def test_every_command_runs(page):
    text = (ROOT / f"docs/{page}.md").read_text()
    commands = "".join(re.findall(r"^```sh\n(.*?)^```", text, flags=re.S | re.M))
    commands = re.sub(r"(?m)^.*# on a GPU$", "", commands)
    if "oclgrind" in commands and not (BUILD / "lib/warpwave/libwarpwave-oclgrind.so").exists():
        pytest.skip("Oclgrind is not installed")
    if "mpirun" in commands and not shutil.which("mpirun"):
        pytest.skip("Open MPI is not installed")
    commands = commands.replace("mpirun", shlex.join(MPIRUN))
    assert "warpwave" in commands or "rocprofv3" in commands
    Path("build").symlink_to(BUILD)
    Path("app").write_text(f"#!/bin/sh\nexec {PROGRAMS}/opencl_work kernels\n")
    Path("app").chmod(0o755)
    Path("changed-app").symlink_to("app")
    if "run_results.wwt" in commands and "-o run " not in commands:
        warpwave("-o", "run", "--", "./app", check=True)
    result = run("sh", "-ec", "PATH=$PWD/build/bin:$PATH\n" + commands)
    is_slower = page == "diff" and result.returncode == 1 and result.stdout.startswith("A: ")
    assert result.returncode == 0 or is_slower, result.stderr
