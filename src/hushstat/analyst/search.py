"""Choosing regressors by looking at a release, and paying for having looked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hushstat.analyst.coding import short_name
from hushstat.errors import HushstatError
from hushstat.schema import Design, parse_formula
from hushstat.schema.formula import expand, identity

if TYPE_CHECKING:
    from hushstat.analyst.published import Release
    from hushstat.analyst.results import Fit


def possible_coefficients(design: Design) -> float:
    """Bound the number of (coefficient, model) pairs that a search among the terms can reach.

    Each term may be the outcome, with any subset of the others and the intercept as regressors,
    and a given column is in half of those subsets.
    """
    terms = len(design.terms)
    return terms * (len(design.names) + terms + 1) * 2.0 ** (terms - 1)


def stepwise(
    release: Release, formula: str, keep: Sequence[str], threshold: float, cov_type: str | None
) -> Fit:
    """Add the term with the least p-value under `threshold`, or drop one over twice it."""
    if "~" in formula:
        parsed = parse_formula(formula)
        if parsed.endogenous:
            raise HushstatError("A formula with [d ~ z] is for iv, not select.")
        outcome, candidates, intercept = parsed.outcome, list(parsed.terms), parsed.intercept
    else:
        outcome, candidates, intercept = formula, _other_terms(formula, release.design), True
    for term in candidates:
        release.design.positions(term)  # a misspelt term is an error, not a term to skip
    if not (intercept or keep):
        raise HushstatError("A search without an intercept needs a term to keep.")

    def fit(terms: Sequence[str]) -> Fit:
        right = " + ".join([*keep, *terms] or ["1"])
        return release.ols(f"{outcome} ~ {right}{'' if intercept else ' - 1'}", cov_type)

    def pvalue(term: str, terms: Sequence[str]) -> float:
        try:
            return fit(terms).wald_test(short_name(term)).pvalue
        except HushstatError:  # collinear with the terms already in
            return 1.0

    fit([])  # names any mistake in the outcome or the kept terms
    kept = {identity(factors) for term in keep for factors in expand(term)}
    candidates = [term for term in candidates if identity(expand(term)[0]) not in kept]
    chosen: list[str] = []
    visited = set()
    while frozenset(chosen) not in visited:
        visited.add(frozenset(chosen))
        inside = {term: pvalue(term, chosen) for term in chosen}
        if inside and max(inside.values()) > 2 * threshold:
            chosen.remove(max(inside, key=inside.__getitem__))
            continue
        others = [term for term in candidates if term not in chosen]
        outside = {term: pvalue(term, [*chosen, term]) for term in others}
        if outside and min(outside.values()) < threshold:
            chosen.append(min(outside, key=outside.__getitem__))
    return replace(fit(chosen), searched=True)


def _other_terms(outcome: str, design: Design) -> list[str]:
    """Leave out terms made from the outcome's own columns: wage would "explain" log(wage)."""
    names = {design.names[at] for at in design.positions(outcome)}
    own = {column for term in design.terms if names & {*term.names} for column in term.columns}
    return [term.name for term in design.terms if own.isdisjoint(term.columns)]
