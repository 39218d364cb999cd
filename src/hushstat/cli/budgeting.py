"""The curator's commands for the ledger. They read no data and spend nothing."""

import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

import hushstat as hs
from hushstat.cli.options import Delta, Force, LedgerFile, Out, protect

SchemaFile = Annotated[Path | None, Option(help="The schema whose ledger to use.")]

app = Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def budget(context: Context, schema: SchemaFile = None, ledger: LedgerFile = None) -> None:
    """Show, set or export the privacy budget, or recover a release."""
    if context.invoked_subcommand is None:
        show(schema, ledger)
    else:  # the options may come before the subcommand, too
        context.default_map = {context.invoked_subcommand: {"schema": schema, "ledger": ledger}}


@app.command()
def show(schema: SchemaFile = None, ledger: LedgerFile = None) -> None:
    """Say what is spent and what is left, and list the history."""
    from hushstat.analyst.pages import Page, Section
    from hushstat.privacy.budget import figure, spell

    path = _locate(schema, ledger)
    unused = ledger is None and not os.path.lexists(path)  # looking should make no file
    opened = hs.Ledger(None) if unused else _existing(path)
    state = opened.budget()
    if state is None:
        note = "Choose a total with `hushstat budget set`, or the first release will use it all."
        print(Page.of("Privacy Budget", [{"Ledger": str(path), "Spent": "nothing"}], [note]))
        return
    spent = f"{state.share_spent:.1%} of it, or {spell(state.spent, state.delta)}"
    about = {
        "Ledger": str(path),
        "Total": spell(state.epsilon, state.delta),
        "Spent": spent if state.used else "nothing",
        "Next release": f"at most {spell(state.left, state.delta)}" if state.left else "none fits",
    }
    history = [["History", "time (UTC)", "user", "epsilon", "delta"]]
    notes = []
    for entry in opened.history():
        event = f"release {entry.release}" if entry.release else "total set"
        time = entry.time[:16].replace("T", " ")
        history.append([event, time, entry.user, figure(entry.epsilon), figure(entry.delta)])
        if entry.release:
            lost = "" if entry.stored else " It is charged, but not stored for recovery."
            terms = ", ".join(entry.terms)
            notes.append(
                f"Release {entry.release} ({entry.mechanism}): {terms}, from {entry.data}.{lost}"
            )
    notes.append(
        "The total is the promise that all these releases keep together. Epsilons combine to less "
        "than their sum, so what is spent and what is left may add up to more than the total."
    )
    sections: list[Section] = [about, history]
    print(Page.of("Privacy Budget", sections, notes))


@app.command("set")
def set_total(
    epsilon: Annotated[float, Option(help="For all releases together. Smaller is safer.")],
    delta: Delta,
    schema: SchemaFile = None,
    ledger: LedgerFile = None,
) -> None:
    """Set the total. Raising it weakens the promise to the people in the data."""
    from hushstat.privacy.accounting import mu_of

    mu_of(epsilon, delta)  # a bad total leaves no file behind
    hs.Ledger(_locate(schema, ledger)).set_total(epsilon=epsilon, delta=delta)
    show(schema, ledger)


@app.command()
def export(
    schema: SchemaFile = None,
    ledger: LedgerFile = None,
    style: Annotated[Literal["csv", "json"], Option("--format", help="How to print it.")] = "csv",
) -> None:
    """Print the history with every digit, for an audit."""
    import csv
    import sys

    from hushstat.analyst.exports import as_json
    from hushstat.analyst.pages import csv_text
    from hushstat.privacy.budget import Entry

    opened = _existing(_locate(schema, ledger))
    lines = [{"event": "release" if e.release else "total"} | asdict(e) for e in opened.history()]
    if style == "json":
        state, names = opened.budget(), ("epsilon", "delta", "spent", "left", "share_spent")
        summary = state and {name: getattr(state, name) for name in names}
        print(as_json({"budget": summary, "history": lines}))
        return
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["event", *(field.name for field in fields(Entry))])
    for line in lines:
        cells = (line | {"terms": " + ".join(line["terms"])}).values()
        writer.writerow(csv_text(cell) if isinstance(cell, str) else cell for cell in cells)


@app.command()
def recover(
    out: Out,
    number: Annotated[
        int | None, Argument(help="The release's number in the history. By default the latest.")
    ] = None,
    schema: SchemaFile = None,
    ledger: LedgerFile = None,
    confirm: Annotated[
        bool, Option("--confirm", help="Of a split release, the part for confirming.")
    ] = False,
    force: Force = False,
) -> None:
    """Write an earlier release's file again. This spends no privacy."""
    from hushstat.analyst.files import write
    from hushstat.analyst.text import printable

    opened = _existing(_locate(schema, ledger))
    protect(out, schema, opened.path)
    recovered = opened.recover(number, confirm=confirm)
    write(out, recovered.to_bytes(), overwrite=force)
    print(printable(f"Wrote {out}: {', '.join(recovered.terms)} at {recovered.guarantee}."))


def _locate(schema: Path | None, ledger: Path | None) -> Path:
    from hushstat.charging import default_ledger

    if ledger:
        return ledger
    if schema is None:
        raise hs.HushstatError("Say which budget you mean, with --schema FILE or --ledger FILE.")
    hs.Schema.load(schema)  # a mistyped name must not look like an unspent budget
    return default_ledger(schema)


def _existing(path: Path) -> "hs.Ledger":
    if not os.path.lexists(path):
        raise hs.HushstatError(f"There is no ledger at {path}.")
    return hs.Ledger(path)
