"""The programs pass their own checks without warpwave, so a failure under it is warpwave's."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "hip_work tour",
        "hip_work threads 4 100",
        "hip_work rectangles",
        "hip_work peers",
        "hip_work scratch",
        "hip_work held",
    ],
)
def test_programs_run_untraced(amd, command):
    assert amd.run(*command.split()).stderr == ""
