"""Where a ledger is kept: a SQLite database, changed in whole transactions or not at all.

Spent privacy never comes back, so version 1 must stay readable for ever. See docs/budget.md.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from sqlite3 import Connection

from hushstat.database import Database, Format, Location, UnusableError

_TABLES = """
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    user TEXT NOT NULL,
    epsilon REAL NOT NULL,
    delta REAL NOT NULL,
    mu REAL NOT NULL,
    release INTEGER UNIQUE,  -- NULL where the line sets the total, as are the next three
    data TEXT,
    terms TEXT,              -- a JSON list
    mechanism TEXT
);
CREATE TABLE releases (release INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE seal (checksum TEXT NOT NULL);  -- SQLite itself would not notice a changed number
"""
_FORMAT = Format("ledger", int.from_bytes(b"hush"), 1, _TABLES, remedy=" or restore a backup")


class LedgerFile:
    """A ledger's database, made if need be. Its history is sealed with a checksum."""

    def __init__(self, path: Location) -> None:
        self._database = Database(_FORMAT, path)
        self._database.create(_seal)
        self.path = self._database.path

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        with self._database.transaction(write=write) as database:
            if database.execute("SELECT checksum FROM seal").fetchall() != [(_checksum(database),)]:
                raise UnusableError("its history was edited or damaged, so restore a backup")
            yield database
            if write and database.in_transaction:
                _seal(database)


def _seal(database: Connection) -> None:
    database.execute("DELETE FROM seal")
    database.execute("INSERT INTO seal VALUES (?)", [_checksum(database)])


def _checksum(database: Connection) -> str:
    """Hash the history. This catches accidents, not forgery."""
    lines = database.execute("SELECT * FROM history ORDER BY id").fetchall()
    return sha256(json.dumps(lines, default=repr).encode()).hexdigest()
