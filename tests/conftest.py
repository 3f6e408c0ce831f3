import os
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite(
    "example_tools", "finding_cases", "five_formats", "harness", "installed", "live", "live_cases"
)

# A shell starts its background jobs with SIGINT ignored, which the tests' programs would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

if "TEST_SANITIZER_LIBRARIES" in os.environ:
    os.environ["LD_PRELOAD"] = os.environ["TEST_SANITIZER_LIBRARIES"]


@pytest.fixture(autouse=True)
def no_fork_under_a_sanitizer(request):
    if "TEST_SANITIZER" in os.environ and "fork" in request.node.name.lower():
        pytest.skip("a child hangs if another thread was in the sanitizer's allocator")


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def run_root(monkeypatch):
    """Keeps a test from seeing the runs of others, and from leaving any behind."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("WARPWAVE_RUN_ROOT", folder)
        yield Path(folder)
