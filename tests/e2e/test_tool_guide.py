"""The commands of docs/writing-a-tool.md do what it says."""

import re
from pathlib import Path

from harness import BUILD, TESTS, needs_plain_build, run

GUIDE = (TESTS.parent / "docs/writing-a-tool.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", GUIDE, flags=re.DOTALL | re.MULTILINE)


@needs_plain_build
def test_every_command_runs_and_prints_what_is_shown():
    for folder in (TESTS, TESTS.parent / "include"):
        Path(folder.name).symlink_to(folder)
    Path("build").symlink_to(BUILD)
    Path("tool.c").write_text(*blocks("c"))

    result = run("sh", "-ec", "".join(blocks("sh")))
    assert result.returncode == 0, result.stderr
    assert re.findall(r"^(\d+) kernels ran$", result.stderr, flags=re.MULTILINE) == ["4"] * 4
    assert result.stderr.endswith(*blocks("text"))
