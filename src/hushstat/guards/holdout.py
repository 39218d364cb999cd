"""A holdout's rows, kept in the kind of table that the user's queries expect."""

import json
from collections.abc import Iterator
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from hushstat.arrays import Indices
from hushstat.errors import HushstatError
from hushstat.guards.reading import read_table

Rows = Any
"""A pandas or Polars table or column, a NumPy array, or a tuple of these such as (X, y)."""

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3


def own(holdout: object) -> Rows:
    """Return a copy that later changes to the original cannot reach."""
    if isinstance(holdout, str | PathLike):
        holdout = read_table(Path(holdout))
    parts = holdout if isinstance(holdout, tuple) else (holdout,)
    copies = tuple(map(_copy, parts))
    if len(set(map(len, copies))) != 1 or len(copies[0]) < 2:
        raise HushstatError("A holdout needs at least two rows, and as many in each of its parts.")
    return copies if isinstance(holdout, tuple) else copies[0]


def size(rows: Rows) -> int:
    return len(rows[0] if isinstance(rows, tuple) else rows)


def lend(rows: Rows, which: Indices | slice = slice(None)) -> Rows:
    """Return some rows, in a form through which a query cannot change the holdout."""
    if isinstance(rows, tuple):
        return tuple(lend(part, which) for part in rows)
    if isinstance(rows, pd.DataFrame | pd.Series):
        return rows.iloc[which].copy(deep=not _COPIES_ON_WRITE)
    return _frozen(rows[which]) if isinstance(rows, np.ndarray) else rows[which].clone()


def fingerprint(rows: Rows) -> str:
    """Hash the cells in order. Guard files keep the result, so this must never change."""
    digest = sha256()
    for column in _columns(rows):
        missing = pd.isna(column)
        try:
            cells = np.where(missing, 0, column).astype("<f8").tobytes()
        except (TypeError, ValueError):
            cells = json.dumps([str(cell) for cell in column[~missing]]).encode()
        digest.update(missing.tobytes() + cells)
    return digest.hexdigest()


def _copy(part: object) -> Rows:
    if isinstance(part, np.ndarray) and part.ndim:
        return _frozen(part.copy(order="K"))
    if isinstance(part, pd.DataFrame | pd.Series):
        return part.copy()
    if isinstance(part, pl.DataFrame | pl.Series):
        return part[np.arange(len(part))]  # a mere clone could share a NumPy array's memory
    raise HushstatError(
        "A holdout is a file, a pandas or Polars table, a NumPy array or a pair (X, y), "
        f"not {type(part).__name__}."
    )


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _columns(rows: Rows) -> Iterator[NDArray[Any]]:
    if isinstance(rows, tuple | pl.DataFrame):
        parts = list(rows)
    elif isinstance(rows, pd.DataFrame):
        parts = [column for _, column in rows.items()]
    elif isinstance(rows, np.ndarray) and rows.dtype.names:
        parts = [rows[name] for name in rows.dtype.names]
    else:
        cells = np.asarray(rows).reshape(len(rows), -1).T
        yield from cells.astype(object) if cells.dtype.kind == "U" else cells
        return
    for part in parts:
        yield from _columns(part)
