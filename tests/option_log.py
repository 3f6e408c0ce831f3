"""Shows what warpwave makes of options, without running a program."""

import re
from pathlib import Path

from harness import WARPWAVE, run

ECHO = "command: ['true']\n"


def options(*flags, command=WARPWAVE, **settings):
    """For each pass, the values by key."""
    words = ("--echo", "--log-level", "config", *flags, "--", "true")
    result = run("sh", "-c", 'exec "$@" 2>&1', "sh", command, *words, **settings)
    assert result.returncode == 0, result.stdout
    logs = result.stdout.split(ECHO)[:-1]
    return [dict(re.findall(r"option (\w+): (.*) \(from ", log)) for log in logs]


def mistake(*flags, **settings):
    """The one line with which the flags are refused."""
    result = run(WARPWAVE, *flags, "--", "touch", "ran", **settings)
    assert (result.returncode, result.stdout, Path("ran").exists()) == (2, "", False), result.stderr
    (line,) = result.stderr.splitlines()
    return line
