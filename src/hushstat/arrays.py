"""Array types and memory, and the one way in which a symmetric matrix is laid out as a vector."""

from functools import cache
from math import isqrt, sqrt

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def reuse_memory() -> None:
    """Free one large, untouched array, which teaches glibc to keep the memory of smaller ones.

    Otherwise a loop's temporaries are fresh pages each time, which can take longer than its work.
    """
    np.empty(31 << 20, np.uint8)


@cache
def triangle(size: int) -> tuple[Indices, Indices, Floats]:
    """Return the rows and columns of the upper triangle, and the weight of each entry.

    An entry off the diagonal stands for two, so it weighs √2.
    """
    rows, columns = np.triu_indices(size)
    return rows, columns, np.where(rows == columns, 1.0, sqrt(2))


def pack(matrix: Floats) -> Floats:
    """Lay symmetric matrices out as vectors whose length is their Frobenius norm."""
    rows, columns, weights = triangle(matrix.shape[-1])
    return matrix[..., rows, columns] * weights


def unpack(vector: Floats) -> Floats:
    """Undo `pack`."""
    size = isqrt(2 * vector.shape[-1])
    rows, columns, weights = triangle(size)
    matrix = np.empty((*vector.shape[:-1], size, size))
    matrix[..., rows, columns] = matrix[..., columns, rows] = vector / weights
    return matrix
