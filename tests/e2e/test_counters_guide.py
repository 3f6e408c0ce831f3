"""The commands of docs/counters.md run."""

import re
from pathlib import Path

from harness import BUILD, TESTS, pocl_only, run


@pocl_only("the counters are those of a CPU device")
def test_every_command_runs():
    Path("build").symlink_to(BUILD)
    guide = (TESTS.parent / "docs/counters.md").read_text()
    result = run("sh", "-ec", "".join(re.findall(r"^```sh\n(.*?)^```", guide, flags=re.S | re.M)))
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr
    assert sorted(path.name for path in Path("out").glob("*counter_collection.csv")) == [
        "passes_counter_collection.csv",
        "run_counter_collection.csv",
        "samples_spm_counter_collection.csv",
    ]
