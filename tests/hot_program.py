"""The program with planted hot lines, and how to find those in what warpwave writes."""

import re
import shutil
import sys

import pytest

from harness import PROGRAMS, TESTS

HOT = PROGRAMS / "cuda_hot"
SHORT_TRAINING = (sys.executable, TESTS / "gpu/programs/short_training.py")

needs_nvdisasm = pytest.mark.skipif(not shutil.which("nvdisasm"), reason="nvdisasm is not in PATH")


def planted(marker):
    """Such as "cuda_hot.cu:12"."""
    lines = (TESTS / "gpu/programs/cuda_hot.cu").read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(marker))
    return f"cuda_hot.cu:{number}"


ARITHMETIC = planted("HOT_ARITHMETIC")
LOAD = planted("HOT_LOAD")
CALLEE = planted("HOT_CALLEE")


def line_of(row):
    return row["Instruction_Comment"].rpartition("/")[2]


def hot_lines(summary):
    """The rows of the summary's table of lines, by line, hottest first."""
    rows = re.finditer(r"^ +[\d.]+% +[\d,]+ +(cuda_hot\.cu:\d+) .*", summary, re.MULTILINE)
    return {row[1]: row[0] for row in rows}
