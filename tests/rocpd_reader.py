"""Reads results.db through its views, as users' SQL does."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path


def query(path, sql):
    with closing(sqlite3.connect(Path(path).resolve().as_uri() + "?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def records(path):
    """(kind, name, start, end) of each call, marker, kernel and copy."""
    assert query(path, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert query(path, "PRAGMA foreign_key_check") == []
    found = []
    for view in ("regions_and_samples", "kernels", "memory_copies"):
        for row in query(path, f"SELECT * FROM {view}"):
            extdata = json.loads(row.get("extdata", "{}"))
            name = extdata.get("message", extdata.get("operation", row["name"]))
            found.append((row["category"], name, row["start"], row["end"]))
    return found
