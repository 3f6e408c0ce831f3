"""The cases of live_cases.py on OpenCL."""

import pytest

from live import OPENCL
from live_cases import *  # noqa: F403


@pytest.fixture
def runtime():
    return OPENCL
