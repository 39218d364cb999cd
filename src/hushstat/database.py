"""The SQLite databases that count what is spent: a ledger's, and a guard's.

Losing one would hand out a fresh budget. So a file appears whole, changes in whole transactions,
and is never made again once it has gone or is damaged.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from secrets import token_hex
from threading import Lock

from hushstat.errors import HushstatError
from hushstat.paths import expanded

Location = str | os.PathLike[str] | None

PATIENCE = 60  # seconds to wait for other processes

_READ_ONLY = "it is missing, or you may not write to it and to its folder"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked, so close that and try again",
    sqlite3.SQLITE_CANTOPEN: _READ_ONLY,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
}


@dataclass(frozen=True)
class Format:
    """A kind of database. Its `name` is also the usual suffix of its files."""

    name: str
    application_id: int
    version: int
    tables: str
    permissions: int = 0o666
    remedy: str = ""
    """What else to try when a file is damaged."""


class UnusableError(Exception):
    """The message completes a sentence such as "Cannot use the ledger: ..."."""


class Database:
    """A database in a file, or in memory if `path` is None. Threads and processes take turns."""

    def __init__(self, kind: Format, path: Location) -> None:
        self._memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        if not isinstance(path, str | os.PathLike | None) or path == "" or "\0" in str(path):
            raise HushstatError(
                f"A {kind.name} needs a file name, such as 'my.{kind.name}', not {path!r}."
            )
        self._kind, self._turn = kind, Lock()
        # Unlike Path's own methods, these two accept an unknown user and a loop of links.
        self.path = None if path is None else Path(os.path.realpath(expanded(path)))

    def create(self, fill: Callable[[sqlite3.Connection], object]) -> bool:
        """Make the database and `fill` it, unless it exists. Say whether it is new."""
        with self._explaining():
            if self.path and os.path.lexists(self.path):
                if not self.path.is_file():
                    raise UnusableError("it is a folder or a device, not a file")
                return False
            self._memory.executescript(
                f"PRAGMA application_id = {self._kind.application_id};"
                f"PRAGMA user_version = {self._kind.version};{self._kind.tables}"
            )
            fill(self._memory)
            return self.path is None or self._publish(self.path)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        """Store changes together on leaving, or not at all. A writer is alone from the start."""
        with self._explaining(), self._connect() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            (application,) = connection.execute("PRAGMA application_id").fetchone()
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if application != self._kind.application_id:
                raise sqlite3.DatabaseError
            if version > self._kind.version:
                raise UnusableError(
                    f"it has a newer format (version {version}), so upgrade hushstat"
                )
            yield connection

    def __del__(self) -> None:
        self._memory.close()

    def __reduce__(self) -> str | tuple[object, ...]:
        """Copy a file's address, but never a count."""
        if self.path is None:
            raise HushstatError(
                f"A copy of a {self._kind.name} would double its budget: keep it in a file instead."
            )
        return Database, (self._kind, self.path)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """Connect to a file anew each time, which suits threads and forks."""
        if self.path is None:
            with self._turn:
                yield self._memory
            return
        address = f"{self.path.as_uri()}?mode=rw"  # never start afresh if the file has gone
        with closing(sqlite3.connect(address, PATIENCE, isolation_level=None, uri=True)) as file:
            file.execute("PRAGMA synchronous = EXTRA")  # a commit survives a power cut
            file.execute("PRAGMA fullfsync = ON")  # on macOS too
            yield file

    def _publish(self, path: Path) -> bool:
        """Link a finished file into place: of racing processes one wins, and none sees half."""
        draft = path.with_name(f".hushstat-{token_hex(8)}.tmp")
        try:
            with suppress(FileExistsError):
                self._write(draft)
                try:
                    path.hardlink_to(draft)
                except OSError:  # another process came first, or the drive has no hard links
                    self._write(path)
                return True
            return False
        finally:
            draft.unlink(missing_ok=True)

    def _write(self, path: Path) -> None:
        path.touch(self._kind.permissions, exist_ok=False)
        with path.open("wb") as file:
            file.write(self._memory.serialize())
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        name = self._kind.name
        try:
            yield
        except UnusableError as error:
            cause = str(error)
        except (sqlite3.Error, JSONDecodeError, UnicodeDecodeError) as error:
            damaged = (
                f"it is damaged or is no hushstat {name}, so check the name{self._kind.remedy}"
            )
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, damaged)
        except OSError as error:
            cause = f"its folder is missing or cannot be written to ({error.strerror})"
        else:
            return
        raise HushstatError(f"Cannot use the {name} {self.path}: {cause}.") from None
