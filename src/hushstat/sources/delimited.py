"""CSV files as people save them.

Polars parses the cells. But it pads a short row, and can lose many rows to one stray quote, so
each part is first held to the format's grammar. How a row is read follows from the
header and that row alone: were it guessed from the data, one person could change all the rest.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from gzip import GzipFile
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from hushstat.arrays import Indices
from hushstat.errors import HushstatError
from hushstat.sources.decimals import check_mark, is_decimal, with_points
from hushstat.sources.headers import TITLE_LINES, Header, find_header, guess_header
from hushstat.sources.parts import Raw, Request, Variable, reading
from hushstat.sources.records import Records

LINE_FEED, QUOTE = b"\n", b'"'
PART_CHARACTERS = 1 << 23
QUOTED_LINES = 10_000  # a quote that stays open for longer is taken to be unclosed
NOT_TOTALS = b"+-.0123456789N\n"  # no row of totals starts with one of these
TOTAL_WORDS = "(?i-u)total|sum|mean|average"
TOTALS = r'(?im)^[ ,;\t|"*]*(?:grand |sub-?)?totals?[ :"*]*[,;\t|]'
SUMMARY = r'(?im)^[ ,;\t|"*]*(?:sum|mean|average)[ :"]*[,;\t|].*[\s,;|]*(?-m:$)'
"""These words could be names or answers, so they count only in a file's last row."""


@dataclass(frozen=True)
class TextPart:
    where: str
    header: Header
    text: bytes
    first_line: int
    done: float
    last: bool

    def read(self) -> Mapping[str, Raw]:
        self._check_rows()
        commas = self.header.separator == ","
        if commas or self._points_are_decimal():
            with suppress(pl.exceptions.ComputeError):  # at the first cell that is not a number
                return self._parse(pl.Float64)
        columns = self._parse(pl.String)
        numbers = {name: columns[name] for name in self.header.numeric}
        if commas and not any(c.str.contains(",", literal=True).any() for c in numbers.values()):
            return columns
        for mark in ",." if commas else ".,":
            if mark.encode() in self.text:
                check_mark(mark, numbers)
        return columns | {name: with_points(cells) for name, cells in numbers.items()}

    def locate(self, row: int) -> str:
        return self._line(Records.of(self.text, self.header.separator).bounds[row])

    def count_blank(self, rows: Indices) -> int:
        """Count how many of these rows are blank lines, which hold nothing but separators."""
        bounds = Records.of(self.text, self.header.separator).bounds
        return sum(self._is_blank(bounds[row], bounds[row + 1]) for row in rows)

    def _points_are_decimal(self) -> bool:
        """Whether the first rows are enough to show that no point marks thousands."""
        if b"." not in self.text:
            return True
        first = self._parse(pl.String, rows=100)
        return is_decimal(".", (first[name] for name in self.header.numeric))

    def _is_blank(self, start: int, end: int) -> bool:
        return not self.text[start:end].strip(f" \t\n{self.header.separator}".encode())

    def _line(self, offset: int) -> str:
        return f"Line {self.first_line + _count(LINE_FEED, self.text[:offset])} of {self.where}"

    def _parse(self, number: type[pl.DataType], rows: int | None = None) -> dict[str, pl.Series]:
        header = self.header
        types: dict[str, type[pl.DataType]] = {str(at): pl.String for at in range(header.width)}
        numeric = [str(header.positions[name]) for name in header.numeric]
        types |= dict.fromkeys(numeric, number)
        # Unless told otherwise, Polars takes "" for null, though it may be a level.
        nulls = {column: "\r" for column in types if column not in numeric}  # no cell holds this
        if b"N" in self.text:  # R's NA need not stop the quick parse, but looking for it slows it
            nulls |= dict.fromkeys(numeric, "NA")
        frame = pl.scan_csv(
            f"{header.separator.join(types)}\n".encode() + self.text,
            separator=header.separator,
            schema=types,
            n_rows=rows,
            null_values=nulls or None,
            truncate_ragged_lines=True,  # only blank rows can be too long by now
        )
        chosen = (pl.nth(at).alias(name) for name, at in header.positions.items())
        return frame.select(chosen).collect().to_dict()

    def _check_rows(self) -> None:
        separator, width = self.header.separator, self.header.width
        records = Records.of(self.text, separator)
        bounds = records.bounds
        for row in np.flatnonzero((records.fields != width) & (np.diff(bounds) > 1)):
            if not self._is_blank(bounds[row], bounds[row + 1]):
                fields = records.fields[row]
                raise HushstatError(
                    f"{self._line(bounds[row])} has {fields} field{'s' * int(fields > 1)} where "
                    f"the header has {width}: "
                    f"look for a note, a lost field, or an unquoted {separator!r} within a cell."
                )
        if bounds[-1] < len(self.text):
            raise HushstatError(
                f"{self._line(bounds[-1])} has an unclosed or stray quote: a field with a quote in "
                'it must start and end with ", and double each one inside.'
            )
        firsts = np.frombuffer(self.text, np.uint8)[bounds[:-1]].tobytes()
        if firsts.translate(None, NOT_TOTALS):
            self._check_totals(bounds)

    def _check_totals(self, bounds: Indices) -> None:
        patterns = [] if self.header.expects_totals else [TOTALS]
        if self.last and not self.header.expects_summary:
            patterns.append(SUMMARY)
        if not patterns:
            return
        # Each search is far quicker than the next, and only Python says where.
        search = pl.Series([self.text.decode()]).str.contains
        if not search(TOTAL_WORDS)[0]:
            return
        for pattern in patterns:
            if search(pattern)[0]:
                lines = [total.start() for total in re.finditer(pattern.encode(), self.text)]
                for start in bounds[np.isin(bounds, lines)]:  # other lines are inside quoted cells
                    raise HushstatError(f"{self._line(start)} is a row of totals: delete it.")


def text_parts(path: Path, request: Request) -> Iterator[TextPart]:
    with open_text(path, request.encoding) as (file, done):
        yield from cut_text(file, str(path), request, done)


def text_variables(path: Path, request: Request) -> list[Variable]:
    with open_text(path, request.encoding) as (file, _):
        return guess_header([*islice(file, TITLE_LINES)], str(path))


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[tuple[TextIO, Callable[[], float]]]:
    """Open a file, gzipped or not. Also return a way to ask what share of it has been read."""
    with reading(path, EOFError, zlib.error), path.open("rb") as stored:
        size = max(path.stat().st_size, 1)
        unzipped = GzipFile(fileobj=stored) if stored.peek(2).startswith(b"\x1f\x8b") else stored
        try:
            file = TextIOWrapper(unzipped, encoding)
        except LookupError:
            raise HushstatError(f"{encoding!r} is not an encoding; cp1252 is one.") from None
        try:
            with file:
                yield file, lambda: stored.tell() / size
        except UnicodeError:
            raise HushstatError(
                f"{path} is not {encoding.upper()} text: save it as CSV UTF-8, or name its "
                "encoding, such as --encoding cp1252 or utf-16 (encoding= in Python)."
            ) from None


def cut_text(
    file: TextIO, where: str, request: Request, done: Callable[[], float]
) -> Iterator[TextPart]:
    """Cut a file into parts at the ends of rows."""
    header, lines = find_header([*islice(file, TITLE_LINES)], where, request)
    file.seek(0)
    for _ in range(lines):
        file.readline()
    following = _next_rows(file)
    while text := following:
        share, following = done(), _next_rows(file)
        last = not following.lstrip(f" \t\n{header.separator}".encode())
        yield TextPart(where, header, text, lines + 1, share, last)
        lines += _count(LINE_FEED, text)


def _next_rows(file: TextIO) -> bytes:
    """Read about a part's worth of text, and on to a line end that is outside quotes."""
    pieces = [file.read(PART_CHARACTERS).encode()]
    quotes = _count(QUOTE, pieces[0])
    for line in islice(file, QUOTED_LINES):
        pieces.append(line.encode())
        quotes += line.count('"')
        if quotes % 2 == 0:
            break
    text = b"".join(pieces)
    return text + LINE_FEED if text and not text.endswith(LINE_FEED) else text


def _count(mark: bytes, text: bytes) -> int:
    """Do as `text.count(mark)` does, four times as fast."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(mark))) if mark in text else 0
