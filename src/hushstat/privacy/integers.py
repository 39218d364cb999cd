"""Exact arithmetic on vectors of whole numbers, one vector in each column of an array.

Whole numbers below 2^53 add and multiply exactly in float64, in any order. So BLAS can do the work,
and still no vector's result depends on its position or on any other vector.
"""

from functools import cache, reduce
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from hushstat.arrays import Floats, Indices, triangle

RADIUS = 2**18
"""The length to which vectors are clipped."""

Totals = NDArray[np.int64]
"""Whole numbers as two lines of digits in base 2^32, with room for sums of up to 2^95."""

# 140/99 is just under √2, so these weights pack a matrix without lengthening it.
DIAGONAL, OFF_DIAGONAL = 99, 140
_EXACT, _DIGIT = 2**53, 2**32 - 1
_CHUNK = _EXACT // RADIUS**2


def squared_lengths(vectors: Floats) -> Floats:
    """Return each squared length: exact below 2^53, and repeatable above."""
    squares: Floats = np.einsum("ij,ij->j", vectors, vectors)
    huge = squares >= _EXACT
    if huge.any():  # rounding has begun, so fix the order of operations
        squares[huge] = sum(line * line for line in vectors[:, huge])
    return squares


def clip(vectors: Floats, squares: Floats, radius: int = RADIUS) -> Floats:
    """Shorten each vector longer than `radius`, given the squared lengths."""
    far = np.flatnonzero(~(squares <= radius**2))
    if not len(far):
        return vectors
    shortened = np.trunc(vectors[:, far] * ((radius - 1) / np.sqrt(squares[far])))
    clipped = vectors.copy()
    # The guarantee rests on this exact check, not on the floating-point step above.
    clipped[:, far] = np.where(squared_lengths(shortened) <= radius**2, shortened, 0)
    return clipped


def run_sums(lines: NDArray[np.int64], starts: Indices) -> NDArray[np.int64]:
    """Add up each run of columns, as `np.add.reduceat` does, but without holding Python's lock.

    The running sum may wrap around, but its differences are exact modulo 2^64. So an overflow
    garbles only a run whose own sum is too large.
    """
    running = np.cumsum(lines).reshape(lines.shape)
    ends = running.take(np.append(starts, lines.shape[1])[1:] - 1, axis=1)
    return np.diff(ends.ravel(), prepend=0).reshape(ends.shape)


def totals(numbers: Floats | NDArray[np.int64], times: int = 1) -> Totals:
    """Return whole numbers times a factor under 2^31."""
    whole = numbers.astype(np.int64, copy=False)
    low = (whole & _DIGIT) * times
    return np.stack([(whole >> 32) * times + (low >> 32), low & _DIGIT])


def exact(digits: Totals) -> NDArray[np.object_]:
    """Return Python integers, which are too slow to add up block by block."""
    high, low = digits.astype(object)
    return np.asarray(high * 2**32 + low)


def packed_gram(vectors: Floats) -> Totals:
    """Return the weighted upper triangle of Σ v vᵀ, for vectors no longer than RADIUS.

    One vector moves it by at most DIAGONAL · ‖v vᵀ‖_F = DIAGONAL · |v|².
    """
    upper = _upper(len(vectors))
    chunks = np.split(vectors, range(_CHUNK, vectors.shape[1], _CHUNK), axis=1)
    # A chunk's sums are at most 2^53, so int64 has room for the weights. Unlike @, dot lets other
    # threads run meanwhile.
    sums = (np.dot(chunk, chunk.T).take(upper).astype(np.int64) for chunk in chunks)
    return reduce(np.add, (totals(each * packing(len(vectors))) for each in sums))


@cache
def _upper(size: int) -> Indices:
    rows, columns, _ = triangle(size)
    return rows * size + columns


@cache
def packing(size: int) -> NDArray[np.int64]:
    rows, columns, _ = triangle(size)
    return np.where(rows == columns, DIAGONAL, OFF_DIAGONAL)


def shortfall(length: int) -> Floats:
    """Return the factors that turn a vector packed with these weights into one packed with √2."""
    size = isqrt(2 * length)
    return triangle(size)[2] * DIAGONAL / packing(size)
