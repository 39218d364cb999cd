"""Parquet files. Each is read alone, since a column's type may differ between them.

Arrow reads them a page at a time. Polars would hold whole row groups, which can be of any size.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from hushstat.sources import frames
from hushstat.sources.parts import Request, Variable, find_columns, reading


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix == ".parquet" or file.read(4) == b"PAR1"


def parquet_parts(path: Path, request: Request) -> Iterator[frames.FramePart]:
    with _opened(path) as file:
        stored, start = file.schema_arrow.names, 0
        constants = _folder_columns(path, stored)
        header = [*stored, *constants]
        found = {n: header[at] for n, at in find_columns(request.names, header, str(path)).items()}
        wanted = [name for name in found.values() if name not in constants]
        for batch in file.iter_batches(frames.PART_ROWS, columns=wanted):
            rows = batch.num_rows
            held = {name: pl.repeat(value, rows, eager=True) for name, value in constants.items()}
            held |= {name: pl.Series(batch.column(name)) for name in wanted}
            columns = {name: held[spelling] for name, spelling in found.items()}
            yield frames.FramePart(columns, start, (start + rows) / file.metadata.num_rows, path)
            start += rows


def parquet_variables(path: Path, request: Request) -> list[Variable]:
    with _opened(path) as file:
        types = pl.DataFrame(file.schema_arrow.empty_table()).schema
    stored = [Variable(name, is_text=not kind.is_numeric()) for name, kind in types.items()]
    return stored + [Variable(name, is_text=True) for name in _folder_columns(path, [*types])]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from pyarrow import ArrowException, OSFile
    from pyarrow.parquet import ParquetFile

    with reading(path, ArrowException, pl.exceptions.PolarsError), OSFile(str(path)) as file:
        yield ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)


def _folder_columns(path: Path, stored: list[str]) -> dict[str, str]:
    """A folder such as `year=2020` adds a column to the files in it."""
    folders = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return {
        name: value.replace("__HIVE_DEFAULT_PARTITION__", "")
        for name, value in folders
        if name not in stored
    }
