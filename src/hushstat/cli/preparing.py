"""The curator's commands before a release. They spend no privacy, and publish nothing."""

import os
from pathlib import Path
from shlex import join
from typing import Annotated

from typer import Option

import hushstat as hs
from hushstat.cli.options import Data, Encoding, SchemaFile, Sheet


def init(
    data: Data,
    out: Annotated[Path, Option(help="Where to write the draft.")] = Path("schema.toml"),
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
) -> None:
    """Draft a schema from a table's column names and labels."""
    from hushstat.analyst.files import write
    from hushstat.analyst.text import printable
    from hushstat.sources import draft_schema

    if os.path.lexists(out):
        raise hs.HushstatError(f"{out} already exists: choose another name with --out.")
    write(out, draft_schema(data, encoding=encoding, sheet=sheet).encode(), overwrite=False)
    command = ["hushstat", "check", data, "--schema", str(out)]
    command += ["--encoding", encoding] if encoding != "utf-8" else []
    command += ["--sheet", sheet] if sheet else []
    print(printable(f"Wrote {out}. Fill in its bounds and levels from the codebook, then run:"))
    print(printable(f"  {join(command)}"))


def check(
    data: Data, schema: SchemaFile, encoding: Encoding = "utf-8", sheet: Sheet = None
) -> None:
    """Show what a release would drop or censor. For your eyes only."""
    from hushstat import sources

    found = sources.check(
        data, hs.Schema.load(schema), encoding=encoding, sheet=sheet, progress=True
    )
    print(found, flush=True)
    if found.refusal:
        raise hs.HushstatError(found.refusal)


COMMANDS = (init, check)
