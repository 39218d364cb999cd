"""Checks on what users declare. None of them looks at a row."""

from contextlib import suppress
from math import inf
from numbers import Real
from typing import Any

from hushstat.errors import HushstatError

MOST = 10**12


def count(value: Any, name: str) -> int:
    if not (_is_number(value) and 1 <= value <= MOST and value == int(value)):
        raise HushstatError(f"{name} must be a whole number from 1 to {MOST:.0e}, not {value!r}.")
    return int(value)


def within(value: Any, name: str, low: float, high: float) -> float:
    if not (_is_number(value) and low <= value <= high):
        raise HushstatError(f"{name} must be a number from {low:g} to {high:.9g}, not {value!r}.")
    return float(value)


def risk(confidence: Any) -> float:
    """Return β, the chance allowed for any of a guard's statements to be wrong."""
    return 1 - within(confidence, "confidence", 0.5, 0.999999)


def span(ends: Any, name: str = "bounds") -> tuple[float, float]:
    if isinstance(ends, tuple | list) and len(ends) == 2 and all(map(_is_number, ends)):
        with suppress(OverflowError):
            low, high = map(float, ends)
            if 0 < high - low < inf:
                return low, high
    raise HushstatError(f"{name} must be two finite numbers, the lower first, not {ends!r}.")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
