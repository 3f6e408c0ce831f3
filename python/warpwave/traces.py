"""Loads the tables of traces into pandas."""

from __future__ import annotations

import json
import os
import sqlite3
import subprocess
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from warpwave._files import command

if TYPE_CHECKING:
    from pandas import DataFrame


class TraceError(Exception):
    """A trace cannot be read. The message names the cause."""


def _run(*words: str) -> str:
    path = command()
    if path is None:
        raise TraceError("there is no warpwave on the path: add it, or set WARPWAVE_COMMAND")
    try:
        result = subprocess.run([path, *words], capture_output=True, check=False)
    except OSError as error:
        raise TraceError(f"cannot run {path}: {error.strerror}") from error
    if result.returncode != 0:
        raise TraceError(result.stderr.decode(errors="replace").removeprefix("warpwave: ").strip())
    return result.stdout.decode()


class Trace:
    """One or more traces on one timeline. Its tables are the views of a rocpd database, which it
    keeps in a temporary file from their first use until close()."""

    def __init__(self, paths: Sequence[str | os.PathLike[str]]) -> None:
        self._paths = [str(Path(path).absolute()) for path in paths]
        self._folder: TemporaryDirectory[str] | None = None
        #: What `warpwave summary --json` prints.
        self.summary: dict[str, Any] = json.loads(_run("summary", "--json", *self._paths))

    def __enter__(self) -> Trace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._folder is not None:
            self._folder.cleanup()
            self._folder = None

    def _connect(self) -> sqlite3.Connection:
        if self._folder is None:
            folder = TemporaryDirectory(prefix="warpwave-")
            _run("export", *self._paths, "-f", "rocpd", "-d", folder.name, "-o", "trace")
            self._folder = folder
        uri = Path(self._folder.name, "trace_results.db").as_uri()
        return sqlite3.connect(f"{uri}?mode=ro", uri=True)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> DataFrame:
        """The rows of one SQL statement, in which each ? stands for a parameter."""
        import pandas

        connection = self._connect()
        try:
            return pandas.read_sql_query(sql, connection, params=tuple(parameters))
        finally:
            connection.close()

    @cached_property
    def table_names(self) -> list[str]:
        views = self.query("SELECT name FROM sqlite_master WHERE type = 'view' ORDER BY name")
        return [name for name in views["name"] if not name.startswith("rocpd_")]

    def table(self, name: str) -> DataFrame:
        if name not in self.table_names:
            raise KeyError(f"there is no table {name!r}, but: {', '.join(self.table_names)}")
        return self.query(f'SELECT * FROM "{name}"')

    @cached_property
    def kernels(self) -> DataFrame:
        return self.table("kernels")

    @cached_property
    def memory_copies(self) -> DataFrame:
        return self.table("memory_copies")

    @cached_property
    def regions(self) -> DataFrame:
        """API calls and ranges."""
        return self.table("regions")


def load(*paths: str | os.PathLike[str]) -> Trace:
    """Opens .wwt files, or folders of them. It warns if one is incomplete."""
    trace = Trace(paths)
    if not trace.summary["is_complete"]:
        reasons = "; ".join(trace.summary["warnings"])
        warnings.warn(f"the trace is incomplete: {reasons}", RuntimeWarning, stacklevel=2)
    return trace
