"""The `noise` strategy: every mean gets Gaussian noise, which is too much to overfit through."""

from dataclasses import dataclass
from functools import cached_property
from math import exp, expm1, log, log1p, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, ndtri

from hushstat.arrays import Flags, Floats, reuse_memory
from hushstat.guards.answers import Intervals
from hushstat.privacy.noise import Randomness

UNIT = 2**24
"""The integer that stands for 1. Integer sums leave no trace of a row in their rounding."""
CHUNK = 2**15


@dataclass(frozen=True)
class Noise:
    """Answers to adaptive queries, all within `half_width` except with probability `beta`.

    >>> round(Noise(rows=100_000, queries=1000).half_width, 5)
    0.06064
    """

    rows: int
    queries: int
    beta: float = 0.05

    @cached_property
    def worst_draw(self) -> float:
        """The mean of the largest |Z| among all the queries, over its top β of probability."""
        start = -ndtri(-expm1(log1p(-self.beta) / self.queries) / 2)

        def share_beyond(z: float) -> float:
            return -expm1(self.queries * log1p(-2 * ndtr(-z))) / self.beta

        return float(start + quad(share_beyond, start, start + 10)[0])

    @cached_property
    def sigma(self) -> float:
        """The standard deviation of the noise that makes the intervals narrowest."""
        least = log(sqrt(self.queries) / (self.rows * -2 * ndtri(self.beta / 4)))
        best = minimize_scalar(lambda x: self.error_bound(exp(x)), bounds=(least, least + 20))
        return exp(best.x)

    @cached_property
    def half_width(self) -> float:
        # Each row is rounded by half a unit; the sampler adds a unit to its scale and its draw.
        rounding = (0.5 + (self.worst_draw + 1) / self.rows) / UNIT
        return self.error_bound(self.sigma) + rounding

    def error_bound(self, sigma: float) -> float:
        """Return what the noise itself can add, plus how far it lets an analyst overfit."""
        mu, quarter = sqrt(self.queries) / (self.rows * sigma), self.beta / 4
        return sigma * self.worst_draw + float(ndtr(ndtri(quarter) + mu) - quarter) / self.beta

    def answer(self, sums: NDArray[np.int64], randomness: Randomness) -> Intervals:
        """Answer an array of `integer_sums`, of any shape. Each counts as a query."""
        whole = self.rows * UNIT
        noise = randomness.gaussian(self.sigma * whole, sums.size).reshape(sums.shape)
        value, reach = (sums + noise) / whole, self.half_width
        return Intervals(*np.clip([value, value - reach, value + reach], 0, 1))


def integer_sums(values: Floats | Flags) -> NDArray[np.int64]:
    """Add up values in [0, 1] along the last axis, exactly, after rounding each to a `UNIT`."""
    if values.dtype == bool:
        axis = -1 if values.ndim > 1 else None  # far faster without one
        return UNIT * np.asarray(np.count_nonzero(values, axis=axis), np.int64)
    sums = np.zeros(values.shape[:-1], np.int64)
    for rows in chunks(values.shape[-1]):
        # Whole numbers below 2^53 add up exactly as floats.
        sums += np.rint(values[..., rows] * UNIT).sum(-1).astype(np.int64)
    return sums


def chunks(rows: int) -> list[slice]:
    """Cut rows into runs whose temporaries stay in the processor's cache."""
    reuse_memory()
    return [slice(start, start + CHUNK) for start in range(0, rows, CHUNK)]
