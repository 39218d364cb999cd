"""Which ledger pays for a release, and the one safe order in which it does."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Literal, TypeVar
from weakref import finalize

from hushstat.analyst import Release
from hushstat.errors import HushstatError
from hushstat.examples import CPS_SCHEMA
from hushstat.privacy.ledger import BaseLedger, Charge
from hushstat.schema import Schema

Checked = TypeVar("Checked")
SEPARATOR = b"\f"
"""Stands between the two files of a split release. JSON never contains it."""


class Ledger(BaseLedger):
    """A total privacy budget, and the record of the releases charged to it.

    It lives in the file at `path`, which is made if need be, or in memory if `path` is None.
    Without `epsilon` and `delta`, the first release's budget becomes the total.

    >>> Ledger(None, epsilon=2, delta=1e-6).budget()
    <Budget of epsilon = 2, delta = 1e-06: 0% spent, epsilon = 2 left>
    """

    @staticmethod
    def of(schema: Schema) -> "Ledger":
        """Return the schema's own ledger: that of its file, or else in memory while it lives."""
        if path := checked_schema(schema).path:
            return Ledger(default_ledger(path))
        with _in_memory_lock:
            if id(schema) not in _in_memory:  # by identity: equal schemas may describe other people
                _in_memory[id(schema)] = Ledger(None)
                finalize(schema, _in_memory.pop, id(schema))
            return _in_memory[id(schema)]

    def recover(self, number: int | None = None, *, confirm: bool = False) -> Release:
        """Return the release with this number in the history, or the latest. This is free.

        Of a split release it returns the part for exploring, unless asked for the other.
        """
        files = self.stored(number).split(SEPARATOR)
        if confirm and len(files) == 1:
            raise HushstatError("That release was not split, so it has no part for confirming.")
        return Release.from_bytes(files[confirm], f"the release stored in {self.path or 'memory'}")


LedgerChoice = Ledger | Literal["default"] | None

_in_memory: dict[int, Ledger] = {}
_in_memory_lock = Lock()


def default_ledger(schema_file: Path) -> Path:
    """Name a schema file's ledger: beside it, and the same through any symbolic link.

    An installed package is no place for one, so the example's is in the current folder.
    """
    file = schema_file.resolve()
    ledger = file.with_suffix(".ledger")
    return Path.cwd() / ledger.name if file == CPS_SCHEMA.resolve() else ledger


def charged(
    ledger: Ledger | None,
    charge: Charge,
    read: Callable[[], Checked],
    draw: Callable[[Checked], list[Release]],
) -> list[Release]:
    """Make every release, in the one safe order: `read` checks the table and `draw` adds noise.

    There are no refunds, for even a failure after the commit can say something about the rows.
    """
    if ledger is None:
        return draw(read())
    ledger.rehearse(charge)
    checked = read()
    number = ledger.commit(charge)
    published = draw(checked)
    try:
        ledger.store(number, SEPARATOR.join(each.to_bytes() for each in published))
    except HushstatError as error:
        # Not warnings.warn, which a filter can turn into an error that loses the release.
        logging.getLogger("hushstat").warning(
            "Release %d is paid for but has no spare copy, so keep it safe. %s", number, error
        )
    return published


def chosen_ledger(ledger: object, schema: Schema) -> Ledger | None:
    if isinstance(ledger, Ledger | None):
        return ledger
    if isinstance(ledger, str) and ledger == "default":
        return Ledger.of(schema)
    raise HushstatError(f"ledger must be hs.Ledger(path), or None for public data, not {ledger!r}.")


def name_of(data: object) -> str:
    """Name the data for the history. A table's own repr would show its rows."""
    if isinstance(data, str | os.PathLike):
        return str(Path(data).absolute())
    return f"{type(data).__module__.partition('.')[0]} {type(data).__name__}"


def checked_schema(schema: object) -> Schema:
    if not isinstance(schema, Schema):
        raise HushstatError(
            f"schema must be a Schema, such as hs.Schema.load(path), not {type(schema).__name__}."
        )
    return schema
