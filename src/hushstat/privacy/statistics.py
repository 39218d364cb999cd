"""Everything that is ever computed from confidential rows.

Each statistic is a sum over people of an integer vector that depends on that person alone and is
no longer than `sensitivity` · `unit`. Adding or removing a person moves the sum by at most that.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import sqrt

import numpy as np

from hushstat.arrays import Floats, Indices, triangle, unpack
from hushstat.privacy.frame import People, outer_products
from hushstat.privacy.integers import (
    DIAGONAL,
    RADIUS,
    Totals,
    clip,
    packed_gram,
    shortfall,
    squared_lengths,
    totals,
)

VOTE = 2**24
"""What a person counts for in a histogram. It keeps the noise far coarser than the integers."""


class Statistic(ABC):
    unit = VOTE
    """The integer that stands for 1 in the published result."""

    @property
    def sensitivity(self) -> float:
        return 1.0

    @abstractmethod
    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        """Return the sum over the people of one block."""


class Gram(Statistic):
    """The packed Σ w wᵀ, each person's part clipped to a Frobenius norm of 1."""

    unit = DIAGONAL * RADIUS**2

    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        if people.clustered:
            return totals(people.clipped.sum(axis=1), times=DIAGONAL * RADIUS)
        return packed_gram(people.clipped)

    @staticmethod
    def matrix(published: Floats) -> Floats:
        return unpack(published * shortfall(len(published)))


@dataclass(frozen=True)
class FourthMoments(Statistic):
    """The packed Σ g gᵀ, where g is a person's part of `Gram`.

    People smaller than `small` are kept with probability (size / small)² and enlarged to that size.
    This saves most of the work on a large table and changes neither the mean nor the sensitivity.
    """

    small: float
    unit = Gram.unit

    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        relative = people.sizes / self.small
        kept = np.flatnonzero(coins.random(len(relative)) < relative**2)
        enlargement = 1 / np.minimum(relative[kept], 1)
        if people.clustered:
            parts = np.rint(people.clipped[:, kept] * enlargement)
        else:
            parts = outer_products(people.clipped[:, kept] * np.sqrt(enlargement))
        return packed_gram(clip(parts, squared_lengths(parts)))

    @staticmethod
    def matrix(published: Floats) -> Floats:
        matrix = Gram.matrix(published)
        return matrix * np.outer(shortfall(len(matrix)), shortfall(len(matrix)))


@dataclass(frozen=True)
class Sizes(Statistic):
    """A histogram of people's sizes, where 1 is the size at which `Gram` clips."""

    edges: Floats

    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        return _histogram(self.edges, people.sizes)


@dataclass(frozen=True)
class Tails(Statistic):
    """A histogram of w² along each of `axes`, for people beyond the first edge.

    Someone who is beyond it along k axes counts 1/√k along each, so the sensitivity stays 1.
    """

    axes: Indices
    edges: Floats

    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        if people.clustered:
            rows, columns, _ = triangle(len(people.frame.scale))
            along = people.vectors[np.flatnonzero(rows == columns)[self.axes]] / RADIUS
        else:
            along = (people.vectors[self.axes] / RADIUS) ** 2
        axis, person = np.nonzero(along > self.edges[0])
        votes = np.floor(VOTE / np.sqrt(np.bincount(person)[person])) - 1
        bins = len(self.edges) + 1
        cells = axis * bins + np.searchsorted(np.sort(self.edges), along[axis, person])
        return totals(np.bincount(cells, votes, len(self.axes) * bins))


@dataclass(frozen=True)
class Values(Statistic):
    """A histogram of each of `columns`, with its own line of `edges`, on one row a person."""

    columns: Indices
    edges: Floats

    @property
    def sensitivity(self) -> float:
        return sqrt(len(self.columns))

    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        block = people.block
        values = block.values[self.columns]
        if block.starts is not None:
            values = values[
                :, coins.integers(block.starts, np.append(block.starts[1:], block.rows))
            ]
        return np.hstack([_histogram(*pair) for pair in zip(self.edges, values, strict=True)])


@dataclass(frozen=True)
class Masses(Statistic):
    """A histogram of people's numbers of rows or, if `weighted`, of their total weights."""

    edges: Floats
    weighted: bool

    def __call__(self, people: People, coins: np.random.Generator) -> Totals:
        block = people.block
        masses = block.weights if self.weighted else None
        if masses is None:
            masses = np.ones(block.rows)
        if block.starts is not None:
            masses = np.add.reduceat(masses, block.starts)
        return _histogram(self.edges, masses)


def _histogram(edges: Floats, values: Floats) -> Totals:
    """Count the values in each bin. One on an edge is in the bin below."""
    ordered = np.sort(edges)  # with edges out of order, one value could change many counts
    above = np.array([len(values), *(np.count_nonzero(values > edge) for edge in ordered), 0])
    return totals(above[:-1] - above[1:], times=VOTE)
