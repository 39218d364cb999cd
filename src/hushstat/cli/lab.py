"""The methodologist's commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from hushstat.cli.auditing import audit
from hushstat.cli.options import Force, Scheduler, protect
from hushstat.cli.studying import study
from hushstat.errors import HushstatError

if TYPE_CHECKING:
    import pandas as pd

lab = Typer(rich_markup_mode=None, no_args_is_help=False)

Seed = Annotated[int, Option(help="The same seed gives the same results.")]
Workers = Annotated[int | None, Option(help="The number of threads. By default, one a core.")]

_RATES = {"coverage": "covers", "power": "power", "naive_coverage": "naive covers"}


@lab.callback()
def overview() -> None:
    """Test mechanisms on simulated data."""


@lab.command()
def run(
    plan: Annotated[
        Path, Argument(metavar="PLAN", help="A grid in TOML, or a parameter matrix in CSV.")
    ],
    out: Annotated[
        Path | None, Option(help="Save every trial as .parquet or .csv. A killed run resumes.")
    ] = None,
    wide: Annotated[bool, Option("--wide", help="Save one row a trial, not a term.")] = False,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Simulate a plan, and print the coverage, power and width of its intervals."""
    from contextlib import suppress

    from hushstat.analyst.text import printable
    from hushstat.lab import simulate
    from hushstat.lab.results import check_destination

    if wide and not out:
        raise HushstatError("--wide is a way to save the results, so it needs --out.")
    if out:
        check_destination(out, overwrite=force)
        protect(out, plan)
    checkpoint = out and out.with_name(f"{out.name}.partial")
    results = simulate(plan, seed, workers, checkpoint=checkpoint, client=scheduler)
    if out and checkpoint:
        results.save(out, wide=wide, overwrite=force)
        with suppress(OSError):  # whatever else is in the folder stays
            for batch in checkpoint.glob("[0-9a-f]" * 32 + ".npy"):
                batch.unlink()
            checkpoint.rmdir()
    print(_report(results.summary()))
    if out:
        print(printable(f"Wrote {out}."))


lab.command()(study)
lab.command()(audit)


def _report(summary: "pd.DataFrame") -> str:
    from hushstat.analyst.text import number, printable, table

    fields = summary.loc[:, "n":"distribution"]
    shown = [
        name
        for name in fields
        if name in ("n", "trials", "epsilon", "mechanism") or fields[name].nunique(False) > 1
    ]
    lines = []
    for _, part in summary.groupby("setting"):
        terms = part.to_dict("records")
        rows = [
            [row["term"], number(row["population"]), number(row["width"])]
            + [f"{row[rate]:.1%} ± {100 * row[f'{rate}_mc']:.1f}" for rate in _RATES]
            for row in terms
        ]
        lines += [printable(", ".join(f"{name} = {terms[0][name]}" for name in shown))]
        lines += [*table(["", "truth", "width", *_RATES.values()], rows), ""]
    return "\n".join([*lines, "Median widths of 95% intervals; ± is one Monte Carlo error."])
