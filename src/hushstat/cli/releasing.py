"""The curator's command."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

from typer import Option

import hushstat as hs
from hushstat.cli.options import (
    Data,
    Delta,
    Encoding,
    Force,
    LedgerFile,
    Out,
    Scheduler,
    SchemaFile,
    Sheet,
    protect,
)


def release(
    data: Data,
    schema: SchemaFile,
    epsilon: Annotated[float, Option(help="The privacy budget. Smaller is safer; 1 is common.")],
    delta: Delta,
    out: Out,
    confirm_out: Annotated[
        Path | None,
        Option(help="Split the people: half go to --out, for exploring, and half to this file."),
    ] = None,
    terms: Annotated[
        list[str] | None,
        Option(help="Terms to release instead of the schema's, such as 'log(wage) + age'."),
    ] = None,
    mechanism: Annotated[
        str, Option(help="whitened, or analyze_gauss: noisier, but clips only at the bounds.")
    ] = "whitened",
    classical: Annotated[
        bool, Option("--classical", help="Give up robust errors, for a little less noise.")
    ] = False,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    scheduler: Scheduler = None,
    ledger: LedgerFile = None,
    no_ledger: Annotated[
        bool, Option("--no-ledger", help="Keep no account: for public or simulated data only.")
    ] = False,
    force: Force = False,
) -> None:
    """Turn a confidential table into a file that is safe to publish."""
    from hushstat.analyst.files import check_writable
    from hushstat.analyst.text import printable
    from hushstat.charging import default_ledger
    from hushstat.sources.files import find_files

    if ledger and no_ledger:
        raise hs.HushstatError("Choose either --ledger or --no-ledger, not both.")
    codebook, outs = hs.Schema.load(schema), [out, confirm_out] if confirm_out else [out]
    if len(set(map(os.path.realpath, outs))) < len(outs):
        raise hs.HushstatError("--out and --confirm-out must be different files.")
    for path in outs:
        check_writable(path, overwrite=force)  # before any privacy is spent
    inputs = *find_files(Path(data)), schema, ledger, default_ledger(schema)
    for path in outs:
        protect(path, *inputs)
    account = None if no_ledger else ledger or default_ledger(schema)
    options: dict[str, Any] = {
        "epsilon": epsilon,
        "delta": delta,
        "terms": terms,
        "mechanism": mechanism,
        "robust": not classical,
        "ledger": hs.Ledger(ledger) if ledger else None if no_ledger else "default",
        "encoding": encoding,
        "sheet": sheet,
        "progress": True,
        "scheduler": scheduler,
    }
    releases = (
        hs.split_release(data, codebook, **options)
        if confirm_out
        else [hs.release(data, codebook, **options)]
    )
    try:
        for published, path in zip(releases, outs, strict=True):
            published.save(path, overwrite=force)
    except hs.HushstatError as error:
        raise hs.HushstatError(f"{error} {_rescue(releases, account)}") from None
    wrote = f"Wrote {' and '.join(map(str, outs))}. Charged to {account or 'no ledger'}."
    print(releases[0].summary(), printable(wrote), sep="\n\n")


def _rescue(releases: "Sequence[hs.Release]", account: Path | None) -> str:
    """Hand over a release that is paid for but could not be written, and say where it is."""
    from hushstat.charging import SEPARATOR

    split = len(releases) > 1
    content = SEPARATOR.join(published.to_bytes() for published in releases)
    if account:
        with suppress(hs.HushstatError):
            ledger = hs.Ledger(account)
            for entry in reversed(ledger.history()):
                if entry.stored and ledger.stored(entry.release) == content:
                    command = f"budget recover {entry.release} --ledger {quote(str(account))}"
                    also = ", and its second part by adding --confirm" if split else ""
                    return (
                        f"The release is safe: get it with `hushstat {command} --out FILE`{also}."
                    )
    print(*(published.to_bytes().decode() for published in releases), sep="\n", end="")
    parts = "each of its two parts, which an empty line separates," if split else "it"
    return f"The only copy of the release is printed above: save {parts} as a file."
