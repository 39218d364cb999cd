"""Coordinates in which the clipping ellipsoid is a ball, and people's vectors in them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from hushstat.arrays import Floats, Indices, triangle
from hushstat.blocks import Block
from hushstat.privacy.integers import DIAGONAL, RADIUS, clip, packing, run_sums, squared_lengths

_EXTENT = 2**20  # a column's integer value at the edge of the ellipsoid, about
_SATURATION = 2**30
_LINE_SUM = 2**22  # with the saturation, this keeps every partial sum below 2^53
_FARTHEST_ROW = 2**24


@dataclass(frozen=True)
class Frame:
    """A public map from a row to a vector of whole numbers, the same wherever the row stands."""

    centre: Floats
    scale: Floats
    matrix: Floats

    @classmethod
    def around(cls, columns: Floats) -> "Frame":
        """Return the frame that puts the rows z = `columns` @ w with |w| = 1 at RADIUS."""
        centre = columns @ columns[0] / (columns[0] @ columns[0])
        centre[0] = 0
        extent = np.linalg.norm(columns - np.outer(centre, columns[0]), axis=1)
        # With a scale that is a power of two and a centre on its grid, whole numbers stay exact.
        scale = 2.0 ** np.ceil(np.log2(_EXTENT / extent))
        centre = np.rint(centre * scale) / scale
        matrix = RADIUS * np.linalg.inv((columns - np.outer(centre, columns[0])) * scale[:, None])
        grain = 2.0 ** np.ceil(np.log2(np.abs(matrix).sum(axis=1, keepdims=True) / _LINE_SUM))
        return cls(centre, scale, np.rint(matrix / grain) * grain)

    @property
    def columns(self) -> Floats:
        """The `columns` that this frame really has, after its rounding."""
        centred = RADIUS * np.linalg.inv(self.matrix) / self.scale[:, None]
        return np.asarray(centred + np.outer(self.centre, centred[0]))

    def place(self, block: Block) -> Floats:
        """Return the block's rows in this frame, unclipped."""
        rows = np.empty((len(self.scale), block.rows))
        rows[0] = 1
        np.subtract(block.values, self.centre[1:, None], out=rows[1:])
        rows *= self.scale[:, None]
        if block.weights is not None:
            rows *= np.sqrt(block.weights)
        np.rint(rows.clip(-_SATURATION, _SATURATION, out=rows), out=rows)
        placed = self.matrix @ rows
        return np.rint(placed, out=placed)


@dataclass(frozen=True)
class _Once:
    """A `cached_property` without the lock that, before Python 3.12, makes threads take turns."""

    compute: Callable[["People"], Floats]

    def __get__(self, people: "People | None", _: type) -> Floats:
        if people is None:  # asked of the class, as by `help`
            return cast(Floats, self)
        value = vars(people)[self.compute.__name__] = self.compute(people)
        return value


@dataclass(frozen=True)
class People:
    """A block seen through a frame. Statistics measured together share this work."""

    block: Block
    frame: Frame

    @_Once
    def vectors(self) -> Floats:
        """Each person's row w or, with several rows, the packed Σ w wᵀ / RADIUS over them."""
        rows = self.frame.place(self.block)
        if self.block.starts is None:
            return rows
        return outer_products(clip(rows, squared_lengths(rows), _FARTHEST_ROW), self.block.starts)

    @property
    def clustered(self) -> bool:
        return self.block.starts is not None

    @_Once
    def squares(self) -> Floats:
        return squared_lengths(self.vectors)

    @_Once
    def sizes(self) -> Floats:
        """The Frobenius norm of each person's Σ w wᵀ before clipping, as a share of the limit."""
        relative = self.squares / RADIUS**2
        return np.sqrt(relative) if self.clustered else relative

    @_Once
    def clipped(self) -> Floats:
        return clip(self.vectors, self.squares)


def outer_products(rows: Floats, starts: Indices | None = None) -> Floats:
    """Return the packed w wᵀ / RADIUS of each row, or its sum over each run, rounded."""
    size = len(rows)
    left, _, _ = triangle(size)
    packed = np.empty((len(left), rows.shape[1] if starts is None else len(starts)))
    lines = rows if starts is None else rows.astype(np.int64)
    for index, first in enumerate(np.searchsorted(left, range(size))):
        some = packed[first : first + size - index]
        if starts is None:
            np.multiply(lines[index], lines[index:], out=some)
        else:
            some[:] = run_sums(lines[index] * lines[index:], starts)
    packed *= (packing(size) / (DIAGONAL * RADIUS))[:, None]
    return np.rint(packed, out=packed)
