"""From whatever the user passed to its parts, and from a part to its cells."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import polars as pl

from hushstat.schema import Schema
from hushstat.schema.quantities import Cells
from hushstat.sources.cells import complete_rows, length
from hushstat.sources.files import file_parts
from hushstat.sources.frames import frame_columns, frame_parts, lazy_parts
from hushstat.sources.parts import Part, Request, locating
from hushstat.sources.progress import watched


def in_memory(data: object) -> bool:
    return not isinstance(data, str | PathLike | pl.LazyFrame)


def table_parts(data: object, request: Request, *, progress: bool) -> Iterable[Part]:
    parts: Iterable[Part]
    if isinstance(data, str | PathLike):
        parts = file_parts(Path(data), request)
    elif isinstance(data, pl.LazyFrame):
        parts = lazy_parts(data, request.names)
    else:
        columns = frame_columns(data, request.names)
        parts = frame_parts(columns, length(columns))
    return watched(parts, "Reading", lambda part: part.done) if progress else parts


def read_cells(part: Part, schema: Schema) -> Cells:
    """Check and parse a part, and return its complete rows."""
    with locating(part):
        return complete_rows(part.read(), schema)
