"""Read hypotheses such as "a = 2*b" or "region", and report their tests."""

import ast
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import chdtrc, fdtrc

from hushstat.analyst.models import Model
from hushstat.analyst.text import printable
from hushstat.arrays import Flags, Floats
from hushstat.errors import HushstatError
from hushstat.inference import Regression, wald_statistic
from hushstat.schema.columns import LARGEST
from hushstat.schema.formula import MAX_LENGTH

STAND_IN = "ǂ"  # a letter, as far as Python's parser knows, that nobody types


@dataclass(frozen=True)
class Restrictions:
    """The claims `weights` @ coefficients = `null`, a line each."""

    labels: list[str]
    weights: Floats
    null: Floats
    equations: Flags
    """Which lines were written with an =, unlike a plain sum such as "a + 1"."""

    @property
    def offset(self) -> Floats:
        """The constant in each plain sum, which belongs to its estimate."""
        return np.where(self.equations, 0.0, -self.null)


@dataclass(frozen=True, repr=False)
class WaldTest:
    """A joint test that counts both sampling error and privacy noise."""

    hypothesis: str
    statistic: float
    df: int
    df_denom: float | None
    """Given for an F statistic, and None for a chi-squared one."""

    @classmethod
    def of(cls, fit: Regression, claims: Restrictions) -> Self:
        """As in statsmodels, the test is chi-squared with robust errors and F with classical."""
        df = len(claims.weights)
        if np.linalg.matrix_rank(claims.weights / np.abs(claims.weights).max(1)[:, None]) < df:
            raise HushstatError("These restrictions repeat or contradict each other: drop one.")
        written = zip(claims.labels, claims.equations, strict=True)
        text = ", ".join(label if equation else f"{label} = 0" for label, equation in written)
        statistic = wald_statistic(fit, claims.weights, claims.null)
        if fit.robust:
            return cls(text, statistic, df, None)
        return cls(text, statistic / df, df, float(fit.df))

    @classmethod
    def all_zero(cls, fit: Regression, weights: Floats) -> Self:
        """Return the F test that every line of `weights` gives zero."""
        df = len(weights)
        return cls("no effect", wald_statistic(fit, weights, np.zeros(df)) / df, df, float(fit.df))

    @property
    def pvalue(self) -> float:
        if self.df_denom is None:
            return float(chdtrc(self.df, self.statistic))
        return float(fdtrc(self.df, self.df_denom, self.statistic))

    @property
    def verdict(self) -> str:
        law = f"chi2({self.df})" if self.df_denom is None else f"F({self.df}, {self.df_denom:.0f})"
        chance = "p < 0.001" if self.pvalue < 0.001 else f"p = {self.pvalue:.3f}"
        return f"{law} = {self.statistic:.2f}, {chance}"

    def __repr__(self) -> str:
        return f"Wald test of {printable(self.hypothesis)}\n{self.verdict}"


def read_restrictions(texts: str | Sequence[str], model: Model) -> Restrictions:
    """Read sums of coefficients, or equations between them. A term stands for each of its own."""
    texts = [texts] if isinstance(texts, str) else texts
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(t, str) for t in texts)):
        raise HushstatError("Write a hypothesis as text, such as 'a = b', or a list of such texts.")
    reader = _Reader(model)
    labels, lines, equations = zip(
        *(row for text in texts for row in reader.read(text)), strict=True
    )
    weights, constants = np.array(lines)[:, :-1], np.array(lines)[:, -1]
    return Restrictions(list(labels), weights, -constants, np.array(equations))


class _Reader:
    """Turns text into lines of weights on the coefficients, with a constant at the end."""

    def __init__(self, model: Model) -> None:
        self._names = model.names
        self._units = np.eye(len(model.names) + 1)
        places: dict[str, list[int]] = {}
        for place, regressor in enumerate(model.regressors):
            places.setdefault(regressor.term, []).append(place)
        places |= {name: [place] for place, name in enumerate(model.names)}
        self._places = places
        self._known = sorted(places, key=len, reverse=True)
        # Names hold brackets, signs and commas of their own, so they are lifted out before parsing.
        spellings = (r"\s*".join(map(re.escape, name.replace(" ", ""))) for name in self._known)
        choices = "|".join(f"({spelling})" for spelling in spellings)
        self._pattern = re.compile(rf"(?<![\w.])(?:np\.)?(?:{choices})(?![\w.\[(:])")

    def read(self, text: str) -> list[tuple[str, Floats, bool]]:
        if len(text) > MAX_LENGTH:
            raise HushstatError(f"A hypothesis is limited to {MAX_LENGTH:,} characters.")
        if {STAND_IN, "#"} & set(self._pattern.sub("", text)):  # Python would see a comment
            raise self._unreadable(text)
        rows = []
        for claim in self._pattern.sub(self._stand_in, text).split(","):
            label = re.sub(rf"{STAND_IN}(\d+)", lambda at: self._known[int(at[1])], claim).strip()
            try:
                with warnings.catch_warnings(action="error"):
                    sides = [
                        self._sum(ast.parse(s.strip(), mode="eval").body)
                        for s in re.split("==?", claim)
                    ]
                    lines = np.vstack([left - right for left, right in pairwise(sides)] or sides)
                if not (np.isfinite(lines).all() and lines[:, :-1].any(axis=1).all()):
                    raise ValueError
            except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError, Warning):
                raise self._unreadable(text) from None
            sizes = np.abs(lines[lines != 0])
            if sizes.min() < 1 / LARGEST or sizes.max() > LARGEST:
                raise HushstatError(
                    f"Numbers in {label!r} must be 0, or {1 / LARGEST:g} to {LARGEST:g} in size."
                )
            labels = (
                [label] if len(lines) == 1 else [self._spell(line, "=" in claim) for line in lines]
            )
            rows += [(name, line, "=" in claim) for name, line in zip(labels, lines, strict=True)]
        return rows

    def _unreadable(self, text: str) -> HushstatError:
        return HushstatError(
            f"Cannot read {text!r}: write sums of multiples of the coefficients, "
            f"which are {', '.join(self._names)}."
        )

    def _stand_in(self, match: re.Match[str]) -> str:
        exact = match[0] in self._places  # levels may differ by spaces alone
        return f"{STAND_IN}{self._known.index(match[0]) if exact else (match.lastindex or 0) - 1}"

    def _spell(self, line: Floats, equation: bool) -> str:
        parts = [f"{line[at]:g}*{self._names[at]}" for at in np.flatnonzero(line[:-1])]
        text = " + ".join(part.removeprefix("1*") for part in parts).replace("+ -1*", "- ")
        if equation:
            return f"{text} = {0 - line[-1]:g}"
        return f"{text} {'-' if line[-1] < 0 else '+'} {abs(line[-1]):g}" if line[-1] else text

    def _sum(self, node: ast.expr) -> Floats:
        match node:
            case ast.Constant(int() | float() as number):
                return float(number) * self._units[-1:]
            case ast.Name(name) if name[0] == STAND_IN:
                return self._units[self._places[self._known[int(name[1:])]]]
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self._sum(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(first, sign, second):
                left, right = self._sum(first), self._sum(second)
                match sign:
                    case ast.Add():
                        return left + right
                    case ast.Sub():
                        return left - right
                    case ast.Mult() if not left[:, :-1].any():
                        return left[:, -1:] * right
                    case ast.Mult() if not right[:, :-1].any():
                        return left * right[:, -1:]
                    case ast.Div() if not right[:, :-1].any():
                        return left / right[:, -1:]
        raise ValueError
