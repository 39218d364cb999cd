"""Describe fits and releases to a reader who has never studied differential privacy."""

from __future__ import annotations

from collections.abc import Callable
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from hushstat.analyst.pages import Grid, Page
from hushstat.analyst.text import level, number

if TYPE_CHECKING:
    import pandas as pd

    from hushstat.analyst.published import Release
    from hushstat.analyst.results import Fit
    from hushstat.moments import Clipping

STYLES: dict[str, tuple[str, Callable[[float], str]]] = {
    "estimate": ("coef", number),
    "std_error": ("std err", number),
    "statistic": ("t", "{:.2f}".format),
    "p_value": ("P>|t|", "{:.3f}".format),
    "effective_nobs": ("eff. n", "{:,.0f}".format),
}


def rounded(frame: pd.DataFrame, alpha: float, estimate: str = "coef") -> Grid:
    """Round a table for reading, under the headings that statsmodels users know."""
    ends = {"low": f"[{alpha / 2:g}", "high": f"{1 - alpha / 2:.10g}]", "estimate": estimate}
    styles = [STYLES.get(column, (column, number)) for column in frame.columns]
    header = [
        ends.get(column.split("_")[-1], heading)
        for column, (heading, _) in zip(frame.columns, styles, strict=True)
    ]
    rows = [
        [", ".join(name) if isinstance(name, tuple) else str(name)]
        + ["" if isnan(x) else style(x) for x, (_, style) in zip(row, styles, strict=True)]
        for name, row in zip(frame.index, frame.to_numpy(), strict=True)
    ]
    return [["", *header], *rows]


def describe_fit(fit: Fit, alpha: float) -> Page:
    tidy, release = fit.tidy(alpha), fit.release
    about = {
        "Dep. variable": fit.model.outcome.name,
        **_sample(release),
        **fit._diagnostics(alpha),
        "Covariance type": errors_used(fit),
        "Privacy": str(release.guarantee),
    }
    title = f"Private {fit.method} Regression Results"
    return Page.of(title, [about, rounded(tidy, alpha)], _fit_notes(fit, tidy, alpha))


def describe_columns(title: str, release: Release, frame: pd.DataFrame, alpha: float) -> Page:
    """Present `Release.describe` or `Release.corr`."""
    notes = ["Intervals count both sampling error and the noise added for privacy."]
    if release.moments.spread is None:
        notes[0] += " This release has classical errors only, so they assume normal columns."
    about = {**_sample(release), "Privacy": str(release.guarantee)}
    return Page.of(title, [about, rounded(frame, alpha, "estimate")], notes + _warnings(release))


def errors_used(fit: Fit) -> str:
    person = fit.release.design.schema.person
    return fit.cov_type + (
        f", clustered by {person}" if person and fit.cov_type == "robust" else ""
    )


def describe_release(release: Release) -> Page:
    design, robust = release.design, release.moments.spread is not None
    mu = release.guarantee.mu
    kind = "for study only" if mu is None else f"Gaussian mu = {mu:.4g}"
    about = {
        "Privacy": f"{release.guarantee} ({kind})",
        "Mechanism": release.mechanism,
        **_sample(release),
        "Standard errors": "robust or classical" if robust else "classical only",
    }
    columns = {
        name: ", ".join(map(str, column["levels"]))
        if "levels" in column
        else "{:,.12g} to {:,.12g}".format(*column["bounds"])
        for name, column in design.schema.to_dict()["columns"].items()
    }
    notes = [
        f"Terms that a formula may use: {', '.join(release.terms)}.",
        release.guarantee.statement(design.schema.person),
        _clipping_note(release.clipping),
    ]
    return Page.of("Private Release", [about, {"Codebook": ""} | columns], notes)


def _sample(release: Release) -> dict[str, str]:
    schema = release.design.schema
    sample = {"No. observations": f"about {release.nobs:,} (the exact count is private)"}
    if schema.person:
        sample["No. people"] = f"about {max(float(release.moments.people), 0):,.0f}"
    if schema.weight:
        sample["Weighted by"] = schema.weight
    return sample


def _fit_notes(fit: Fit, tidy: pd.DataFrame, alpha: float) -> list[str]:
    hidden = np.isinf(tidy["high"] - tidy["low"]).to_numpy()
    notes = [
        "Errors, tests and intervals count both sampling error and the noise added for privacy, "
        "so t can differ from coef / std err. 'eff. n' is the effective sample size: the number "
        "of rows that would give the same precision without that noise."
    ]
    if not hidden.all():
        noise = 1 - fit.regression.coefficients.sampling_share[~hidden]
        least, most = f"{noise.min():.0%}", f"{noise.max():.0%}"
        share = least if least == most else f"{least} to {most}"
        notes[0] += f" Here noise makes up {share} of an estimate's variance."
    if hidden.any():
        which = "every coefficient" if hidden.all() else ", ".join(tidy.index[hidden])
        cause = "Noise, or the instruments' weakness," if fit.model.instruments else "Noise"
        notes.append(
            f"{cause} hides {which}: the {level(alpha)} interval is unbounded, so draw no "
            "conclusion from the estimate. It may help to drop regressors that overlap, or to ask "
            "the curator for a release with more rows, fewer terms, merged rare levels or a larger "
            "epsilon."
        )
    if fit.model.instruments:
        notes.append(
            "Tests and intervals allow for weak instruments (Anderson-Rubin), so they need no "
            "rule of thumb for the first-stage F, which also counts the privacy noise."
        )
    if fit.cov_type == "classical":
        notes.append(
            "Classical errors assume independent rows, and residuals of equal variance throughout."
        )
    return notes + cautions(fit)


def cautions(fit: Fit) -> list[str]:
    """Return what a reader must be told wherever a fit's figures are shown."""
    search = (
        "The regressors were chosen by a search, so intervals and p-values are widened to hold "
        "for every model that it could have reached."
    )
    return [search] * fit.searched + _warnings(fit.release)


def _warnings(release: Release) -> list[str]:
    return [_clipping_note(release.clipping)] if _crowds_the_edge(release.clipping) else []


def _crowds_the_edge(clipping: Clipping | None) -> bool:
    # Three standard deviations: noise alone raises this alarm in one release in 700.
    return clipping is not None and clipping.people > max(3 * clipping.noise, 0.5)


def _clipping_note(clipping: Clipping | None) -> str:
    if clipping is None:
        return "Values outside the codebook's bounds were moved to them. Nothing else was clipped."
    edge = "Very unusual people are pulled in to an edge, so that nobody stands out."
    if _crowds_the_edge(clipping):
        return (
            f"{edge} About {clipping.people:,.0f} (give or take {2 * clipping.noise:,.0f}) were "
            "near or past it, so results that hinge on the most extreme cases may be biased."
        )
    return (
        f"{edge} The data stayed clear of it as far as the noise lets one see: a group of under "
        f"about {max(3 * clipping.noise, 1):,.0f} people could go unnoticed there."
    )
