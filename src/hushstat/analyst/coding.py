"""Code terms as statsmodels would, and write each column as a sum of the released ones.

A release leaves out every factor's first level. That level is one less the others, so a change of
reference, or a column for every level, is only another direction among the released columns.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import prod
from typing import TypeVar

import numpy as np

from hushstat.arrays import Floats
from hushstat.errors import HushstatError
from hushstat.schema import Categorical, Design, Schema
from hushstat.schema.formula import CATEGORICAL, bare, expand, identity
from hushstat.schema.terms import resolve

INTERCEPT = "Intercept"

Item = TypeVar("Item")
Coded = dict[str, dict[str, int]]
"""A factor's columns by name, each a signed sum of its released columns and of 1, written ""."""


@dataclass(frozen=True, eq=False)
class Variable:
    """One column of a model."""

    name: str
    term: str
    weights: Floats
    """On z = (1, released columns)."""


def stack(variables: Sequence[Variable], design: Design) -> Floats:
    return np.reshape([each.weights for each in variables], (-1, len(design.names) + 1))


def short_name(term: str) -> str:
    """Name a term as results and hypotheses do, without the C() around its factors."""
    return ":".join(map(bare, expand(term)[0]))


class Coder:
    """Turns terms into variables."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._positions: dict[frozenset[str], int] = {frozenset(): 0}
        for term in design.terms:
            for choice in _crossed([self._released(factor) for factor in term.factors]):
                self._positions[frozenset(choice)] = len(self._positions)
        self.intercept = Variable(INTERCEPT, "the intercept", np.eye(len(self._positions))[0])

    def code(self, terms: Sequence[str], after: Sequence[str], intercept: bool) -> list[Variable]:
        """Code `terms` for a model that already has the terms `after`, by patsy's rule.

        A factor keeps all its levels exactly where the model lacks the same term without it.
        """
        spanned: set[frozenset[str]] = {frozenset()} if intercept else set()
        coded: dict[str, list[Variable]] = {}
        for group in (after, terms):
            for term in sorted(group, key=lambda term: len(expand(term)[0])):
                parts = self._new_parts(expand(term)[0], spanned)
                coded[term] = [each for part in parts for each in self.variables(term, part)]
        return [variable for term in terms for variable in coded[term]]

    def variables(self, term: str, factors: dict[str, bool]) -> list[Variable]:
        """Cross factors, each with all its levels (True) or all but the reference (False)."""
        coded = [self._levels(factor, every) for factor, every in factors.items()]
        variables = []
        for choice in _crossed([list(columns.items()) for columns in coded]):
            weights = np.zeros(len(self._positions))
            for parts in product(*(sums.items() for _, sums in choice)):
                released = {name: f for (name, _), f in zip(parts, factors, strict=True) if name}
                weights[self._position(released, term)] += prod(sign for _, sign in parts)
            name = ":".join(name for name, _ in choice)
            variables.append(Variable(name, short_name(term), weights))
        return variables

    def has_levels(self, factor: str) -> bool:
        """Comparisons count too: statsmodels takes them as factors with levels False and True."""
        return resolve((factor,), self._design.schema.columns).quantities[0].indicator

    def _new_parts(
        self, factors: Sequence[str], spanned: set[frozenset[str]]
    ) -> list[dict[str, bool]]:
        """Return the pieces of a term that are not yet `spanned`, and add them to it."""
        leveled = [factor for factor in factors if self.has_levels(factor)]
        numeric = tuple(factor for factor in factors if factor not in leveled)
        parts: list[dict[str, bool]] = []
        for size in range(len(leveled) + 1):
            for subset in combinations(leveled, size):
                if identity(numeric + subset) not in spanned:
                    spanned.add(identity(numeric + subset))
                    parts.append(dict.fromkeys(numeric + subset, False))
        while _absorb_one(parts):
            pass
        return [{factor: part[factor] for factor in factors if factor in part} for part in parts]

    def _released(self, factor: str) -> tuple[str, ...]:
        return resolve((factor,), self._design.schema.columns).names

    def _levels(self, factor: str, every: bool) -> Coded:
        name, released = bare(factor), self._released(factor)
        column = self._design.schema.columns.get(name.strip("`"))
        sums = [{"": 1} | dict.fromkeys(released, -1), *({each: 1} for each in released)]
        if not isinstance(column, Categorical):
            return (
                {f"{name}[False]": sums[0], f"{name}[True]": sums[1]} if every else {name: sums[1]}
            )
        reference = _reference(factor, column)
        return {
            f"{name}[{'' if every else 'T.'}{level}]": sums[code]
            for code, level in enumerate(column.levels)
            if every or code != reference
        }

    def _position(self, factors_by_column: dict[str, str], term: str) -> int:
        if (position := self._positions.get(frozenset(factors_by_column))) is not None:
            return position
        lacking = tuple(map(bare, factors_by_column.values()))
        subject = f"The term {':'.join(lacking)}"
        if identity(lacking) != identity(expand(term)[0]):
            subject = f"In this model {term} also needs the term {':'.join(lacking)}, but that"
        held = ", ".join(each.name for each in self._design.terms)
        raise HushstatError(f"{subject} is not in the release, which holds {held}.")


def needed_terms(terms: Sequence[str], schema: Schema) -> list[str]:
    """Return `terms` with what they imply: x:g has a slope for g's first level too, which is x."""
    needed = {}
    for term in terms:
        factors = tuple(map(bare, expand(term)[0]))
        resolve(expand(term)[0], schema.columns)  # refuses what the schema cannot code
        leveled = [f for f in factors if resolve((f,), schema.columns).quantities[0].indicator]
        for size in range(len(leveled) + 1):
            for dropped in combinations(leveled, size):
                if kept := tuple(factor for factor in factors if factor not in dropped):
                    needed[identity(kept)] = ":".join(kept)
    return list(needed.values())


def _crossed(lists: Sequence[Sequence[Item]]) -> Iterator[tuple[Item, ...]]:
    """Yield every choice of one item from each list, the first varying fastest."""
    return (choice[::-1] for choice in product(*lists[::-1]))


def _absorb_one(parts: list[dict[str, bool]]) -> bool:
    """Merge the first pair like x and x:g, without g's reference, into x:g with every level."""
    for short, long in combinations(parts, 2):
        if len(long) == len(short) + 1 and short.items() <= long.items():
            (extra,) = long.keys() - short.keys()
            long[extra] = True
            parts.remove(short)
            return True
    return False


def _reference(factor: str, column: Categorical) -> int:
    marked = CATEGORICAL.fullmatch(factor)
    if not marked or not marked["reference"]:
        return 0
    try:
        label = ast.literal_eval(marked["reference"])
    except (ValueError, SyntaxError, TypeError):
        label = None
    if (code := column.code(label)) >= 0:
        return code
    if isinstance(label, int) and -len(column.levels) <= label < len(column.levels):
        return label % len(column.levels)  # a position, as in statsmodels
    levels = ", ".join(map(repr, column.levels))
    raise HushstatError(f"The reference in {factor} must be one of the levels {levels}.")
