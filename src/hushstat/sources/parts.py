"""What every format has in common: it comes in parts, and has a header to match."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

import polars as pl
from numpy.typing import NDArray

from hushstat.errors import HushstatError
from hushstat.schema import Column
from hushstat.schema.columns import plain_text

Raw = NDArray[Any] | pl.Series
"""A column as it is stored. An array holds numbers or booleans."""


@dataclass(frozen=True)
class Request:
    """What to read from a table, and what a file cannot say about itself."""

    columns: Mapping[str, Column]
    person: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None

    @property
    def names(self) -> list[str]:
        return [*dict.fromkeys([*self.columns, *filter(None, [self.person])])]


@dataclass(frozen=True)
class Variable:
    """What a file says about one of its columns, apart from the rows."""

    name: str
    is_text: bool = False
    description: str = ""
    labels: Mapping[Any, str] = field(default_factory=dict)


class Part(Protocol):
    """A run of rows. It is cheap to make: the work is done by the thread that reads it."""

    @property
    def done(self) -> float:
        """The share of the table that ends with this part, or 0 if that is unknown."""

    def read(self) -> Mapping[str, Raw]:
        """Return the columns by their names in the schema, after checking the format."""

    def locate(self, row: int) -> str:
        """Say where a row of this part is, for the start of a sentence."""


class BadCellError(HushstatError):
    """A cell that is no number, level or missing code. The caller knows where its row is."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def bad_cell(cells: pl.Series, cell: object, name: str, problem: str) -> BadCellError:
    shown = cell[:60] if isinstance(cell, str) else cell
    return BadCellError(int((cells == cell).arg_true()[0]), f"column {name!r}: {shown!r} {problem}")


def as_text(raw: pl.Series, name: str) -> pl.Series:
    try:
        return raw.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise HushstatError(
            f"The column {name!r} holds {raw.dtype}, not numbers or text."
        ) from None


@contextmanager
def locating(part: Part) -> Iterator[None]:
    try:
        yield
    except BadCellError as error:
        raise HushstatError(f"{part.locate(error.row)}, {error}.") from None


@contextmanager
def reading(what: object, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaints about a file into one sentence."""
    complaints: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except HushstatError:
        raise
    except complaints as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
        raise HushstatError(f"Cannot read {what}: {cause}.") from None


def find_columns(wanted: Collection[str], header: Sequence[object], where: str) -> dict[str, int]:
    """Return the position of each wanted column. Spaces and letter case only break ties."""
    positions: dict[str, int] = {}
    for name in wanted:
        exact = [at for at, cell in enumerate(header) if cell == name]
        found = exact or [
            at for at, cell in enumerate(header) if plain_text(cell) == plain_text(name)
        ]
        if len(found) > 1:
            raise HushstatError(f"{where} has {len(found)} columns called {name!r}.")
        if not found or (
            not exact and any(o != name and plain_text(o) == plain_text(name) for o in wanted)
        ):
            raise HushstatError(f"{where} has no column {name!r}; it has {listed(header)}.")
        positions[name] = found[0]
    return positions


def listed(names: Sequence[object]) -> str:
    shown = ", ".join(repr(name[:40] if isinstance(name, str) else name) for name in names[:30])
    return (shown or "none") + " and more" * (len(names) > 30)
