"""From stored columns to numbers and level codes. What a cell means depends on that cell alone."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hushstat.arrays import Flags, Indices
from hushstat.schema import MISSING, UNKNOWN, Categorical, Column, Numeric, Schema
from hushstat.schema.columns import BLANKS, fold
from hushstat.schema.quantities import Cells
from hushstat.sources.identities import person_keys
from hushstat.sources.parts import Raw, as_text, bad_cell, listed


class Parsed(NamedTuple):
    values: NDArray[Any]
    missing: Flags
    unreadable: int
    """How many of the missing cells were no number, level or missing code."""


PERSON = "`person`"
"""Where parsed cells keep each row's key. No column can have this name."""


def complete_rows(raw: Mapping[str, Raw], schema: Schema) -> Cells:
    """Parse every column, and drop the rows in which any is missing."""
    cells, dropped = {}, np.zeros(length(raw), dtype=bool)
    for name, column in schema.columns.items():
        cells[name], missing, _ = parse(
            raw[name], name, column, lenient=schema.unreadable == "missing"
        )
        dropped |= missing
    if schema.person is not None:
        cells[PERSON], missing = person_keys(pl.Series(raw[schema.person]), schema.person)
        dropped |= missing
    return take(cells, np.flatnonzero(~dropped)) if dropped.any() else cells


def parse(raw: Raw, name: str, column: Column, *, lenient: bool) -> Parsed:
    """Read one column. If `lenient`, unreadable cells count as missing."""
    if isinstance(column, Numeric):
        return _numbers(raw, name, column, lenient)
    return _levels(pl.Series(raw), name, column, lenient)


def take(cells: Cells, rows: slice | Indices) -> Cells:
    return {name: values[rows] for name, values in cells.items()}


def joined(pieces: Sequence[Cells]) -> Cells:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def length(columns: Mapping[str, Raw]) -> int:
    return len(next(iter(columns.values())))


def _numbers(raw: Raw, name: str, column: Numeric, lenient: bool) -> Parsed:
    codes, unreadable = {fold(code) for code in column.missing}, 0
    if isinstance(raw, np.ndarray):
        values = raw
    elif raw.dtype in (pl.Float32, pl.Float64):
        values = raw.to_numpy()
    elif raw.dtype.is_numeric() or raw.dtype == pl.Boolean:
        values = raw.cast(pl.Float64).to_numpy()
    else:
        numbers, unreadable = _read_numbers(as_text(raw, name), name, codes | BLANKS, lenient)
        values = numbers.to_numpy()
    missing = np.isnan(values)
    for code in codes:
        if isinstance(code, float):
            missing |= values == code  # in the column's own precision, as a float32 -9.9 needs
    return Parsed(values, missing, unreadable)


def _read_numbers(
    text: pl.Series, name: str, missing: set[str | float], lenient: bool
) -> tuple[pl.Series, int]:
    numbers = text.str.strip_chars().cast(pl.Float64, strict=False)
    # Few distinct cells are left, so Python can afford to look at each.
    odd: dict[str, float | None] = {}
    unreadable = []
    for cell in text.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True):
        folded = fold(cell)
        if isinstance(folded, str) and folded not in missing:
            # Even when lenient: dropping these would quietly drop all the large values.
            if re.search(r"\d[,.'’\s]\d{3}|\d,\d", cell):
                fix = "write numbers with a decimal point and no thousands separators"
                raise bad_cell(text, cell, name, f"is not a number: {fix}")
            if not lenient:
                fix = "correct it, or declare it in the schema as a missing code"
                raise bad_cell(text, cell, name, f"is not a number: {fix}")
            unreadable.append(cell)
        odd[cell] = None if isinstance(folded, str) else folded
    if odd:
        numbers = text.replace_strict(odd, default=numbers, return_dtype=pl.Float64)
    return numbers, int(text.is_in(unreadable).sum()) if unreadable else 0


def _levels(raw: pl.Series, name: str, column: Categorical, lenient: bool) -> Parsed:
    if raw.dtype.is_integer():
        codes = _look_up(raw, raw, name, column, lenient)
    else:
        # Most cells are spelled as in the schema, and one quick cast settles those.
        cells, levels = as_text(raw, name), pl.Enum(map(str, column.levels))
        codes = cells.cast(levels, strict=False).to_physical().cast(pl.Int16)
        if codes.has_nulls():
            rest = codes.is_null().arg_true()
            codes.scatter(rest, _look_up(cells.gather(rest), cells, name, column, lenient))
    values = codes.to_numpy()
    return Parsed(values, values < 0, int(np.count_nonzero(values == UNKNOWN)))


def _look_up(
    some: pl.Series, cells: pl.Series, name: str, column: Categorical, lenient: bool
) -> pl.Series:
    """Return the codes of `some` of the cells, asking the column about each distinct one."""
    distinct = some.unique(maintain_order=True).drop_nulls()
    table = []
    for cell in distinct:
        table.append(column.code(cell))
        if table[-1] == UNKNOWN and not lenient:
            levels = listed(column.levels)
            raise bad_cell(cells, cell, name, f"is not among the schema's levels ({levels})")
    return some.replace_strict(distinct, table, default=MISSING, return_dtype=pl.Int16)
