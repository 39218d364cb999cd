"""The header of a text file: where it is, and what it says about the rows below."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from hushstat.errors import HushstatError
from hushstat.schema import UNKNOWN, Categorical
from hushstat.schema.columns import fold, plain_text
from hushstat.sources.parts import Request, Variable, find_columns

SEPARATORS = ",;\t|"
TITLE_LINES = 100


@dataclass(frozen=True)
class Header:
    separator: str
    width: int
    positions: Mapping[str, int]
    numeric: tuple[str, ...]
    expects_totals: bool
    """Whether the schema gives the word Total a meaning."""
    expects_summary: bool
    """Whether it gives one to Sum, Mean or Average."""


def find_header(lines: Sequence[str], where: str, request: Request) -> tuple[Header, int]:
    """Return the first row that names the schema's columns, and the number of its last line."""
    wanted = set(map(plain_text, request.names))
    best: tuple[tuple[int, int], list[str], str, int] = ((-1, 0), [], ",", 0)
    for start in range(len(lines)):
        for separator, cells, end in _readings(lines, start):
            score = len(wanted.intersection(map(plain_text, cells))), len(cells)
            if score > best[0]:
                best = score, cells, separator, end
        if best[0][0] == len(wanted):
            break
    (named, _), cells, separator, end = best
    if named <= 0:  # whichever row won, it is data: show the likely header instead
        cells = [variable.name for variable in guess_header(lines, where)]
    positions = find_columns(request.names, cells, where)
    factors = {n: c for n, c in request.columns.items() if isinstance(c, Categorical)}
    numeric = tuple(n for n in request.columns if n not in factors and n != request.person)

    def expects(*words: str) -> bool:
        return any(factor.code(word) != UNKNOWN for factor in factors.values() for word in words)

    totals, summary = expects("total"), expects("sum", "mean", "average")
    return Header(separator, len(cells), positions, numeric, totals, summary), end


def guess_header(lines: Sequence[str], where: str) -> list[Variable]:
    """With no schema to go by, take the first row in which most columns have a name."""
    rows = [row for start in range(len(lines)) for row in _readings(lines, start)]
    names = [(mark, [cell.strip() for cell in cells if cell.strip()]) for mark, cells, _ in rows]
    words = [sum(isinstance(fold(name), str) for name in row) for _, row in names]
    if words:
        separator, _ = names[words.index(max(words))]
        width = max(len(row) for mark, row in names if mark == separator)
        for (mark, row), count in zip(names, words, strict=True):
            if mark == separator and count and (2 * len(row) > width or count == max(words)):
                return [Variable(name) for name in row]
    raise HushstatError(f"{where} has no row of column names.")


def _readings(lines: Sequence[str], start: int) -> Iterator[tuple[str, list[str], int]]:
    """Read the row that starts at a line with each separator, and say where it ends."""
    rest = [lines[start].removeprefix("\ufeff"), *lines[start + 1 :]]
    for separator in SEPARATORS:
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            yield separator, next(reader), start + reader.line_num
