"""Several fits side by side, in a table or a plot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hushstat.analyst.pages import Page
from hushstat.analyst.summaries import cautions, errors_used
from hushstat.analyst.text import level, number
from hushstat.errors import HushstatError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from hushstat.analyst.results import Fit

STARS = (0.1, 0.05, 0.01)


def table(*fits: Fit, names: Sequence[str] | None = None, alpha: float = 0.05) -> Page:
    """Put fits side by side. Print the result, or call its `as_csv`, `as_latex` or `as_html`."""
    tables = _tidy_tables(fits, names, alpha)
    grid = [["", *tables], ["Dep. variable", *(fit.model.outcome.name for fit in fits)]]
    for term in dict.fromkeys(term for fit in fits for term in fit.model.names):
        estimates, errors, intervals = zip(*(_cells(t, term) for t in tables.values()), strict=True)
        grid += [[term, *estimates], ["", *errors], ["", *intervals]]
    grid += [
        ["Method", *(fit.method for fit in fits)],
        ["Observations (about)", *(f"{fit.nobs:,}" for fit in fits)],
        ["R-squared", *map(_rsquared, fits)],
        ["Covariance type", *map(errors_used, fits)],
        ["Privacy (epsilon)", *(f"{fit.release.guarantee.epsilon:g}" for fit in fits)],
        ["Privacy (delta)", *(f"{fit.release.guarantee.delta:g}" for fit in fits)],
    ]
    stars = ", ".join(f"{'*' * count} p < {p:g}" for count, p in enumerate(STARS, 1))
    note = (
        f"Standard errors in parentheses and {level(alpha)} intervals in brackets, counting both "
        f"sampling error and the noise added for privacy. {stars}."
    )
    concerned: dict[str, list[str]] = {}
    for name, fit in zip(tables, fits, strict=True):
        for caution in cautions(fit):
            concerned.setdefault(caution, []).append(name)
    notes = [f"{', '.join(names)}: {caution}" for caution, names in concerned.items()]
    return Page.of("Private Regression Results", [grid], [note, *notes])


def plot(fits: Sequence[Fit], names: Sequence[str] | None, alpha: float) -> Figure:
    from hushstat.analyst.plots import coefficient_plot  # Matplotlib is slow to import

    tables = _tidy_tables(fits, names, alpha)
    outcomes = dict.fromkeys(fit.model.outcome.name for fit in fits)
    return coefficient_plot(tables, ", ".join(outcomes), alpha)


def _tidy_tables(
    fits: Sequence[Fit], names: Sequence[str] | None, alpha: float
) -> dict[str, pd.DataFrame]:
    if not fits or not all(hasattr(fit, "regression") for fit in fits):
        raise HushstatError("Give one or more fits, as in hs.table(fit1, fit2).")
    if names is None:
        names = [f"({place})" for place in range(1, len(fits) + 1)]
    listed = isinstance(names, list | tuple) and len(names) == len(set(map(str, names)))
    if not listed or len(names) != len(fits):
        raise HushstatError(f"Give a list of {len(fits)} different names, one for each fit.")
    return {str(name): fit.tidy(alpha) for name, fit in zip(names, fits, strict=True)}


def _rsquared(fit: Fit) -> str:
    return "" if fit.model.instruments or fit.searched else f"{fit.rsquared:.3f}"  # as in a summary


def _cells(tidy: pd.DataFrame, term: str) -> tuple[str, str, str]:
    if term not in tidy.index:
        return "", "", ""
    value, error, low, high = (
        number(tidy[key][term]) for key in ("estimate", "std_error", "low", "high")
    )
    stars = "*" * sum(tidy["p_value"][term] < p for p in STARS)
    return value + stars, f"({error})", f"[{low}, {high}]"
