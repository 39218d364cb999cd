"""The arguments and options that several commands share."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hushstat.errors import HushstatError
from hushstat.paths import expanded

FORMATS = "CSV or TSV (also gzipped), Parquet, Stata, SPSS, SAS or Excel"

Data = Annotated[str, Argument(metavar="DATA", help=f"The confidential table: {FORMATS}.")]
SchemaFile = Annotated[Path, Option(help="The public codebook: a TOML file of bounds and levels.")]
Encoding = Annotated[str, Option(help="The table's text encoding, such as cp1252.")]
Sheet = Annotated[str | None, Option(help="The name of the Excel sheet to read.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Work on this Dask cluster, which sees all the data."),
]
Delta = Annotated[float, Option(help="The promise's slack: well under 1/rows, such as 1e-6.")]
LedgerFile = Annotated[Path | None, Option(help="A ledger file, instead of the schema's own.")]
Out = Annotated[Path, Option(help="Where to write the release file.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]


def protect(out: Path, *inputs: str | Path | None) -> None:
    """Refuse an output that would replace an input, the ledger above all."""
    if any(_same_file(out, path) for path in inputs if path):
        raise HushstatError(f"{out} is one of the inputs: choose another name for --out.")


def _same_file(*paths: str | Path) -> bool:
    first, second = (Path(os.path.realpath(expanded(path))) for path in paths)
    return first == second or (first.exists() and second.exists() and first.samefile(second))
