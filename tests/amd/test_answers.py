"""The summary and --backtrace on HIP."""

from pathlib import Path

from harness import summary_of

SOURCE = Path(__file__).parent / "programs/hip_sampled.hip"


def test_a_hip_launch_has_its_line_and_its_device_has_a_busy_time(amd):
    amd.trace("hip_sampled", "launches", 5, flags=("--runtime-trace", "--backtrace"))
    summary = summary_of("t_results.wwt")
    (site,) = (each for each in summary["launch_sites"] if "sleeper" in each["kernels"][0]["name"])
    assert (Path(site["file"]).name, site["count"]) == (SOURCE.name, 10), (
        site
    )  # on each of two GPUs
    assert "sleeper<<<" in SOURCE.read_text().splitlines()[site["line"] - 1], site
    assert sum(device["busy_ns"] for device in summary["devices"]) >= site["total_ns"] > 0
