"""What a factor computes, and its bounds by interval arithmetic.

Each step keeps its values within its own bounds, so by induction a term is finite and bounded
on every censored row. Every step works element by element, so no row affects another.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hushstat.arrays import Floats
from hushstat.errors import HushstatError
from hushstat.schema.columns import LARGEST, Categorical, Column, Label, Numeric
from hushstat.schema.syntax import spell

Cells = Mapping[str, NDArray[Any]]
"""Parsed columns by name: numbers for a numeric one, level positions for a categorical one."""

FUNCTIONS = {
    name: getattr(np, name) for name in ("log", "log1p", "log2", "log10", "sqrt", "exp", "abs")
}
ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
# Rounding keeps + - * / in order, but can carry these a last bit past their bounds.
INEXACT = (np.power, np.log, np.log1p, np.log2, np.log10, np.exp)


@dataclass(frozen=True)
class Quantity:
    """One number for each row."""

    raw: Callable[[Cells, bool], Any]
    """Takes the cells, and whether to censor them."""
    low: float
    high: float
    indicator: bool = False
    strays: bool = False
    """Whether `raw` can be out of bounds."""

    def compute(self, cells: Cells, censor: bool) -> Any:
        values = np.asarray(self.raw(cells, censor), dtype=float)
        return values.clip(self.low, self.high) if censor and self.strays else values

    def fill(self, line: Floats, cells: Cells, censor: bool) -> None:
        """Do as `line[:] = compute(...)` does, with no array in between."""
        values = self.raw(cells, censor)
        if censor and self.strays:
            np.asarray(values, dtype=float).clip(self.low, self.high, out=line)
        else:
            line[:] = values


def quantity(node: ast.expr, columns: Mapping[str, Column]) -> Quantity:
    """Translate a tree, allowing only the forms listed here."""

    def of(child: ast.expr) -> Quantity:
        return quantity(child, columns)

    match node:
        case ast.Constant(int() | float() as number) if abs(number) <= LARGEST:
            return _constant(float(number))
        case ast.Name(written):
            name, column = look_up(written, columns)
            if isinstance(column, Numeric):
                return Quantity(lambda cells, _: cells[name], column.low, column.high, strays=True)
            raise HushstatError(
                f"The column {written} is categorical, so compare it with a level, "
                f"as in I({written} == {column.levels[1]!r})."
            )
        case ast.Call(ast.Name("I"), [argument], []) | ast.UnaryOp(ast.UAdd(), argument):
            return of(argument)
        case ast.Call(ast.Name(function), [argument], []) if function in FUNCTIONS:
            return apply(FUNCTIONS[function], spell(node), of(argument))
        case ast.UnaryOp(ast.USub(), argument):
            return apply(np.negative, spell(node), of(argument))
        case ast.BinOp(left, sign, right) if type(sign) in ARITHMETIC:
            return apply(ARITHMETIC[type(sign)], spell(node), of(left), of(right))
        case ast.Compare(left, signs, rights) if all(type(s) in COMPARISONS for s in signs):
            links = zip([left, *rights], signs, rights, strict=False)
            tests = [_compare(a, COMPARISONS[type(s)], b, columns) for a, s, b in links]
            return reduce(lambda a, b: _test(np.logical_and, a, b), tests)
        case ast.BoolOp(join, parts):
            tests = [of(part) for part in parts]
            if not all(test.indicator for test in tests):
                raise HushstatError(f"In {spell(node)}, & and | must join comparisons.")
            logic = np.logical_and if isinstance(join, ast.And) else np.logical_or
            return reduce(lambda a, b: _test(logic, a, b), tests)
    raise HushstatError(
        f"A term cannot contain {spell(node)}: use columns, numbers, + - * / **, comparisons, "
        f"& and |, and the functions I, {', '.join(FUNCTIONS)}."
    )


def look_up(written: str, columns: Mapping[str, Column]) -> tuple[str, Column]:
    """Return a column's own name and its declaration."""
    name = written.strip("`")
    if name not in columns:
        raise HushstatError(f"The schema has no column {name!r}; it has {', '.join(columns)}.")
    return name, columns[name]


def dummy(name: str, code: int, compare: np.ufunc = np.equal) -> Quantity:
    """Return the indicator of one level."""
    return Quantity(lambda cells, _: compare(cells[name], code), 0.0, 1.0, True)


def apply(function: np.ufunc, text: str, *parts: Quantity) -> Quantity:
    """Apply a function whose extremes and poles lie at its arguments' bounds or at zero."""
    points = [(p.low, p.high, *([0.0] if p.low < 0 < p.high else [])) for p in parts]
    with np.errstate(all="ignore"):
        extremes = np.array([function(*corner) for corner in product(*points)])
    if function is np.power and parts[0].low < 0 and parts[1].low < parts[1].high:
        extremes[0] = np.nan  # the exponent passes through fractions
    if not np.all(np.abs(extremes) <= LARGEST):
        raise HushstatError(
            f"{text} can be undefined, infinite or beyond ±{LARGEST:g} within the schema's bounds: "
            "narrow the bounds, or shift or rescale the column, as in log(x + 1)."
        )

    def compute(cells: Cells, censor: bool) -> Any:
        return function(*(part.compute(cells, censor) for part in parts))

    low, high = float(extremes.min()), float(extremes.max())
    indicator = function is np.multiply and all(part.indicator for part in parts)
    return Quantity(compute, low, high, indicator, strays=function in INEXACT)


def _constant(number: float) -> Quantity:
    return Quantity(lambda *_: np.float64(number), number, number)


def _test(function: np.ufunc, a: Quantity, b: Quantity) -> Quantity:
    def compute(cells: Cells, censor: bool) -> Any:
        return function(a.compute(cells, censor), b.compute(cells, censor))

    return Quantity(compute, 0.0, 1.0, True)


def _compare(
    a: ast.expr, compare: np.ufunc, b: ast.expr, columns: Mapping[str, Column]
) -> Quantity:
    for side, other in ((a, b), (b, a)):
        if isinstance(side, ast.Name) and compare in (np.equal, np.not_equal):
            name, column = look_up(side.id, columns)
            if isinstance(column, Categorical):
                return dummy(name, _level(other, name, column), compare)
    return _test(compare, quantity(a, columns), quantity(b, columns))


def _level(node: ast.expr, name: str, column: Categorical) -> int:
    label: Label | None = None
    match node:
        case ast.Constant(str() | int() | float() as value):
            label = value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            label = -number
    if (code := column.code(label)) < 0:
        levels = ", ".join(map(repr, column.levels))
        raise HushstatError(f"{spell(node)} is not a level of {name}, whose levels are {levels}.")
    return code
