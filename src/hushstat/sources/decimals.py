"""Decimal points and decimal commas. A mark is read as a decimal one, or the file is refused."""

from collections.abc import Iterable, Mapping

import polars as pl

from hushstat.sources.parts import BadCellError


def is_decimal(mark: str, columns: Iterable[pl.Series]) -> bool:
    """Whether some number, such as 1.5, shows that the mark does not set off thousands."""
    return any((_marked(mark, cells) & ~_like_thousands(mark, cells)).any() for cells in columns)


def check_mark(mark: str, numbers: Mapping[str, pl.Series]) -> None:
    """Refuse 1.234 or 1,234, unless the mark is plainly a decimal one."""
    if is_decimal(mark, numbers.values()):
        return
    for name, cells in numbers.items():
        for row in _like_thousands(mark, cells).arg_true():
            raise BadCellError(
                row,
                f"column {name!r}: the {mark!r} in {cells[row]!r} could mark decimals "
                "or thousands, so save the file comma-separated, with decimal points only",
            )


def with_points(cells: pl.Series) -> pl.Series:
    """Turn each decimal comma into a point, and leave other cells as they are."""
    return cells.str.replace(",", ".", literal=True).zip_with(_marked(",", cells), cells)


def _marked(mark: str, cells: pl.Series) -> pl.Series:
    return cells.str.contains(rf"^\s*[+-]?\d*[{mark}]\d+([eE][+-]?\d+)?\s*$")


def _like_thousands(mark: str, cells: pl.Series) -> pl.Series:
    return cells.str.contains(rf"^\s*[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*$")
