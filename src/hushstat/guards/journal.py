"""What a guard has spent, in SQLite. Version 1 must stay readable for ever: see docs/guard.md."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from sqlite3 import Connection
from threading import RLock
from typing import Any

from hushstat.database import Database, Format, Location
from hushstat.errors import HushstatError
from hushstat.guards.verdict import Spent

_TABLES = """
CREATE TABLE kept (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    answers INTEGER NOT NULL,  -- this and the next two are running totals
    loud INTEGER NOT NULL,
    cost REAL NOT NULL,
    note TEXT                  -- JSON: a leaderboard's entry
);
"""
# Only its owner may read the file, since a leaderboard's holds the labels.
_FORMAT = Format("guard", int.from_bytes(b"hshg"), 1, _TABLES, permissions=0o600)


class Records:
    """A journal's contents, during a transaction."""

    def __init__(self, database: Connection) -> None:
        self._run = database.execute

    def spent(self) -> Spent:
        last = self._run("SELECT answers, loud, cost FROM history ORDER BY id DESC LIMIT 1")
        return Spent(*last.fetchone() or ())

    def spend(self, total: Spent, note: object = None) -> None:
        line = [*total, None if note is None else json.dumps(note)]
        self._run("INSERT INTO history (answers, loud, cost, note) VALUES (?, ?, ?, ?)", line)

    def notes(self) -> list[Any]:
        lines = self._run("SELECT note FROM history WHERE note NOT NULL ORDER BY id")
        return [json.loads(note) for (note,) in lines]

    def kept(self, name: str) -> bytes:
        line = self._run("SELECT CAST(content AS BLOB) FROM kept WHERE name = ?", [name]).fetchone()
        return line[0] if line else b""

    def keep(self, contents: Mapping[str, bytes]) -> None:
        for line in contents.items():
            self._run("INSERT OR REPLACE INTO kept VALUES (?, ?)", line)


class Journal:
    """A guard's database, in memory or in a file."""

    def __init__(self, path: Location) -> None:
        self._database = Database(_FORMAT, path)
        self._turn, self._busy = RLock(), False

    def create(self, contents: Mapping[str, bytes]) -> bool:
        """Make a journal that keeps `contents`, unless there is one. Say whether it is new."""
        return self._database.create(lambda database: Records(database).keep(contents))

    @contextmanager
    def transaction(self) -> Iterator[Records]:
        """Have the journal alone. Changes are stored together on leaving, or not at all."""
        with self._turn:
            if self._busy:
                raise HushstatError("A query cannot use its own guard.")
            self._busy = True
            try:
                with self._database.transaction(write=True) as database:
                    yield Records(database)
            finally:
                self._busy = False

    def __reduce__(self) -> str:
        raise HushstatError("A copy of a guard would double its budget: share a path= instead.")


def afford(spent: Spent, wanted: int, total: int, unit: str) -> None:
    """Refuse to go beyond the total, and say what to do instead."""
    left = total - spent.answers
    if left <= 0:
        raise HushstatError(
            f"This guard is spent ({total:,} of {total:,} {unit} used): its answers still hold, "
            "but to ask more, collect new rows, since a new guard on these would not be valid."
        )
    if wanted > left:
        raise HushstatError(f"This guard has {left:,} of its {unit} left, so ask no more at once.")
