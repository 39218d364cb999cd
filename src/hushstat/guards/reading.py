"""Holdouts and other small files, read whole by the readers that releases use."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from hushstat.errors import HushstatError
from hushstat.schema import Categorical, Column, Numeric
from hushstat.schema.columns import BLANKS
from hushstat.sources.cells import parse
from hushstat.sources.files import file_parts, file_variables
from hushstat.sources.identities import person_keys
from hushstat.sources.parts import BadCellError, Request, as_text, bad_cell, locating

_ANY_NUMBER = Numeric(0, 1)  # readers do not apply the bounds
_ANY_TEXT = Categorical(["a", "b"])  # nor, to text, the levels


def read_columns(path: Path, request: Request) -> pl.DataFrame:
    """Return the requested columns' cells, as numbers or as text that is yet to be parsed."""
    pieces = []
    for part in file_parts(path, request):
        with locating(part):
            pieces.append(pl.DataFrame(dict(part.read())))
    if not pieces:
        raise HushstatError(f"{path} has no rows.")
    return pl.concat(pieces, how="vertical_relaxed")


def read_table(path: Path) -> pd.DataFrame:
    """Read every column: as numbers if all its cells are, or else as text."""
    names = [variable.name for variable in file_variables(path, Request({}))]
    columns, texts = {}, []
    for cells in read_columns(path, Request(dict.fromkeys(names, _ANY_NUMBER))):
        try:
            columns[cells.name] = parse(cells, cells.name, _ANY_NUMBER, lenient=False).values
        except HushstatError:
            columns[cells.name] = cells.to_numpy()
            if cells.dtype == pl.String:
                _refuse_spoilt_numbers(cells, path)
                texts.append(cells.name)
    if texts:  # read as numbers, a code such as 007 may have become 7.0 in some parts of the file
        for cells in read_columns(path, Request(dict.fromkeys(texts, _ANY_TEXT))):
            columns[cells.name] = cells.str.strip_chars().replace("", None).to_numpy()
    return pd.DataFrame(columns).dropna(how="all", ignore_index=True)


def read_by_id(
    path: Path, id_name: str, name: str, column: Column, encoding: str
) -> tuple[pl.Series, NDArray[np.float64]]:
    """Return the ids as text, and each one's number or class. Errors quote this file alone."""
    ids, values = [pl.Series(dtype=pl.String)], [np.empty(0)]
    for part in file_parts(path, Request({name: column}, id_name, encoding)):
        with locating(part):
            raw = part.read()
            some_ids = pl.Series(raw[id_name])
            _, no_id = person_keys(some_ids, id_name)
            try:
                cells, no_value, _ = parse(raw[name], name, column, lenient=False)
            except BadCellError as error:  # its advice is about schemas, which boards lack
                texts = pl.Series(raw[name])
                raise bad_cell(texts, texts[error.row], name, _expected(column)) from None
            for row in np.flatnonzero(no_id != no_value).tolist():
                raise BadCellError(row, f"column {id_name if no_id[row] else name!r}: no value")
        ids.append(as_text(some_ids.filter(~no_id), id_name))
        values.append(cells[~no_id])
    all_ids = pl.concat(ids)
    for twin in all_ids.filter(pl.Series(person_keys(all_ids, id_name)[0]).is_duplicated()):
        raise HushstatError(f"{path} has the id {twin!r} more than once.")
    return all_ids, np.concatenate(values)


def _refuse_spoilt_numbers(cells: pl.Series, path: Path) -> None:
    """One cell such as #DIV/0! would make text of a column, which no prediction then equals."""
    cells = cells.str.strip_chars()
    filled = cells.filter(~cells.str.to_lowercase().is_in(list(BLANKS)))
    words = filled.filter(filled.cast(pl.Float64, strict=False).is_null())
    if 0 < len(words) < len(filled) / 2:
        raise HushstatError(
            f"The column {cells.name!r} of {path} holds mostly numbers, but also "
            f"{words[0][:60]!r}: correct that, or read the file yourself and pass the table."
        )


def _expected(column: Column) -> str:
    if isinstance(column, Numeric):
        return "is not a plain number, such as 1234.5"
    return f"is not one of the classes ({', '.join(map(str, column.levels))})"
