"""Tables that have types already: pandas, Polars and Arrow."""

import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hushstat.errors import HushstatError
from hushstat.sources.parts import Raw, find_columns, reading

if TYPE_CHECKING:
    import pandas as pd

PART_ROWS = 131_072


@dataclass(frozen=True)
class FramePart:
    columns: Mapping[str, Raw]
    start: int
    done: float
    file: Path | None = None

    def read(self) -> Mapping[str, Raw]:
        return self.columns

    def locate(self, row: int) -> str:
        where = f"of {self.file}" if self.file else "(counting from 1)"
        return f"Row {self.start + row + 1} {where}"


def frame_columns(frame: Any, wanted: Collection[str]) -> dict[str, Raw]:
    """Return the wanted columns of a table in memory, as views wherever their types allow."""
    if isinstance(frame, pl.DataFrame):
        found = find_columns(wanted, frame.columns, "The table")
        return {name: frame.to_series(at) for name, at in found.items()}
    if is_instance(frame, "pandas", "DataFrame"):
        found = find_columns(wanted, list(frame.columns), "The table")
        return {name: _from_pandas(frame.iloc[:, at]) for name, at in found.items()}
    if is_instance(frame, "pyarrow", "Table") or is_instance(frame, "pyarrow", "RecordBatch"):
        found = find_columns(wanted, frame.column_names, "The table")
        return {name: pl.Series(frame.column(at)) for name, at in found.items()}
    raise HushstatError(
        f"The data must be a path or a pandas, Polars or Arrow table, not {type(frame).__name__}."
    )


def frame_parts(columns: Mapping[str, Raw], rows: int) -> Iterator[FramePart]:
    for start in range(0, rows, PART_ROWS):
        some = {name: raw[start : start + PART_ROWS] for name, raw in columns.items()}
        yield FramePart(some, start, min((start + PART_ROWS) / rows, 1))


def lazy_parts(frame: pl.LazyFrame, wanted: Collection[str]) -> Iterator[FramePart]:
    with reading("the table", pl.exceptions.PolarsError):
        found = find_columns(wanted, frame.collect_schema().names(), "The table")
        chosen, start = frame.select(pl.nth(at).alias(name) for name, at in found.items()), 0
        for batch in chosen.collect_batches(chunk_size=PART_ROWS):
            yield FramePart(batch.to_dict(), start, done=0)
            start += batch.height


def is_instance(value: object, module: str, name: str) -> bool:
    """Test a type without paying to import a library that the caller does not use."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _from_pandas(series: "pd.Series[Any]") -> Raw:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return series.to_numpy()
    if series.dtype.kind in "iu" and hasattr(series.array, "__arrow_array__"):
        return pl.from_pandas(series)  # as floats, long ids would lose digits
    if series.dtype.kind in "biuf":  # nullable, sparse or backed by Arrow
        kind = series.dtype.type if series.dtype.kind == "f" else float
        return series.to_numpy(dtype=kind, na_value=np.nan)
    if series.dtype == "category":
        labels = _text(series.cat.categories.to_series()).append(pl.Series([None], dtype=pl.String))
        return labels.gather(series.cat.codes.to_numpy())  # a missing cell's code is -1
    return _text(series)


def _text(series: "pd.Series[Any]") -> pl.Series:
    """Spell each cell alone, so that none can change the type under which the others are read."""
    if series.dtype.kind in "mM":  # pandas would write every time of day if one cell has one
        series = series.astype(object).astype("string").str.removesuffix(" 00:00:00")
    return pl.from_pandas(series.astype("string[pyarrow]"))
