"""The rows that an analyst wants predictions for: their own, and not confidential."""

from collections.abc import Mapping, Sequence
from reprlib import repr as abridged
from typing import Any

import numpy as np
import pandas as pd

from hushstat.analyst.coding import Variable, stack
from hushstat.arrays import Floats
from hushstat.errors import HushstatError
from hushstat.schema import MISSING, UNKNOWN, Categorical, Column, Design, Numeric
from hushstat.schema.columns import BLANKS, fold, plain_text
from hushstat.schema.terms import Term


def needed_columns(regressors: Sequence[Variable], design: Design) -> dict[str, Column]:
    """Return the raw columns from which the regressors are worked out."""
    names = {name for term in _terms(regressors, design) for name in term.columns}
    return {name: column for name, column in design.schema.columns.items() if name in names}


def code_rows(
    rows: pd.DataFrame | Mapping[str, Any], regressors: Sequence[Variable], design: Design
) -> pd.DataFrame:
    """Return the regressors for each row, all NaN where a cell that they need is missing."""
    frame, columns = _as_frame(rows), needed_columns(regressors, design)
    cells = {name: _cells(frame, name, column) for name, column in columns.items()}
    z = np.zeros((len(design.names) + 1, len(frame)))
    z[0] = 1
    complete = ~np.isnan([z[0], *cells.values()]).any(axis=0)
    for term in _terms(regressors, design):
        values = Design(design.schema, (term,)).code(cells, censor=False)[:, complete]
        if not np.isfinite(values).all():
            raise HushstatError(f"The term {term.name} is undefined or infinite for some rows.")
        z[np.ix_(np.add(design.positions(term.name), 1), complete)] = values
    z[:, ~complete] = np.nan
    return pd.DataFrame((stack(regressors, design) @ z).T, frame.index)


def _terms(regressors: Sequence[Variable], design: Design) -> list[Term]:
    weights = stack(regressors, design)[:, 1:]
    return [term for term in design.terms if weights[:, design.positions(term.name)].any()]


def _as_frame(rows: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if not isinstance(rows, Mapping):
        raise HushstatError(
            f"Rows must be a pandas DataFrame or a dict, not {type(rows).__name__}."
        )
    try:
        return pd.DataFrame(dict(rows) if any(map(np.ndim, rows.values())) else [dict(rows)])
    except (ValueError, TypeError):
        raise HushstatError(
            "Each column must be one value, or a list as long as the others."
        ) from None


def _cells(frame: pd.DataFrame, name: str, column: Column) -> Floats:
    """Return numbers or level positions, with NaN for missing cells."""
    cells = frame[_heading(list(frame.columns), name)]
    if isinstance(column, Numeric) and cells.dtype.kind in "iuf" and not np.isinf(cells).any():
        for code in map(fold, column.missing):
            cells = cells.mask(cells == code)  # in their own precision, as a float32 -9.9 needs
        return cells.to_numpy(float, na_value=np.nan)
    places, distinct = pd.factorize(cells.astype(str).mask(cells.isna()))
    return np.array([*(_value(cell, name, column) for cell in distinct), np.nan])[places]


def _heading(headings: list[str], name: str) -> str:
    """Find a column. As in a curator's table, spaces and letter case only break ties."""
    found = [each for each in headings if each == name] or [
        each for each in headings if plain_text(each) == plain_text(name)
    ]
    if len(found) != 1:
        raise HushstatError(
            f"The rows to predict for need one column called {name!r}, "
            f"but have {abridged(headings)}."
        )
    return found[0]


def _value(cell: str, name: str, column: Column) -> float:
    if isinstance(column, Categorical):
        if (code := column.code(cell)) == UNKNOWN:
            levels = ", ".join(map(repr, column.levels))
            raise HushstatError(f"{cell!r} is not a level of {name}, whose levels are {levels}.")
        return np.nan if code == MISSING else code
    value = fold(cell)
    if value in BLANKS or value in map(fold, column.missing):
        return np.nan
    if isinstance(value, str):
        raise HushstatError(f"The column {name} must hold finite numbers, but has {cell!r}.")
    return value
