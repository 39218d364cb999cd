"""The `verdict` strategy: say little, and pay for each surprise with stricter later tests."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, exp, log
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc, expit

from hushstat.arrays import Flags, Floats
from hushstat.guards.answers import Verdict
from hushstat.guards.noise import CHUNK, chunks

STAKES = expit(np.linspace(-8, 5, 32))
BINS = 512
STEPS = 4  # of the grid, from the centre of a claim to either end

# Rows take turns among copies of the bins, or each tie would wait for the addition before it.
_LANES = 4
_LANE_STARTS = np.arange(CHUNK) % _LANES * (BINS + 1)


class Spent(NamedTuple):
    """All that a guard remembers. Only `verdict` needs more than the count."""

    answers: int = 0
    loud: int = 0
    cost: float = 0.0

    def after(self, *, loud: bool, extra: float = 0.0) -> "Spent":
        """Charge an answer by how rare its kind has been so far."""
        alike = self.loud if loud else self.answers - self.loud
        surprise = log((self.answers + 1) / (alike + 0.5))
        return Spent(self.answers + 1, self.loud + loud, self.cost + surprise + extra)


class Tally(NamedTuple):
    """Values in [0, 1], and how many rows have each."""

    points: Floats
    counts: Floats

    @classmethod
    def of(cls, values: Floats | Flags) -> Self:
        if values.dtype == bool:
            ones = np.count_nonzero(values)
            return cls(np.array([0.0, 1.0]), np.array([len(values) - ones, ones], float))
        return cls._binned(
            np.multiply(values[rows], BINS, dtype=float) for rows in chunks(len(values))
        )

    @classmethod
    def of_gains(cls, new: Floats | Flags, old: Floats | Flags) -> Self:
        """Tally (1 + new - old) / 2, whose mean is above ½ if `new` scores higher."""
        if new.dtype == old.dtype == bool:
            wins, losses = np.count_nonzero(new > old), np.count_nonzero(new < old)
            counts = np.array([losses, len(new) - wins - losses, wins], float)
            return cls(np.array([0, 0.5, 1]), counts)
        gains = (np.subtract(new[rows], old[rows], dtype=float) for rows in chunks(len(new)))
        return cls._binned((gain + 1) * (BINS / 2) for gain in gains)

    @classmethod
    def _binned(cls, pieces: Iterable[Floats]) -> Self:
        """Share each value from 0 to `BINS` between the nearest whole numbers, keeping its mean.

        The logarithm is concave, so this can only lower the wealth. The pieces are overwritten.
        """
        rows, shares = np.zeros(_LANES * (BINS + 1), np.intp), np.zeros(_LANES * (BINS + 1))
        for piece in pieces:
            below = piece.astype(np.intp)
            piece -= below
            below += _LANE_STARTS[: len(piece)]
            np.add.at(rows, below, 1)
            np.add.at(shares, below, piece)
        moved_up = shares.reshape(_LANES, -1).sum(0)
        counts = rows.reshape(_LANES, -1).sum(0) - moved_up
        counts[1:] += moved_up[:-1]
        return cls(np.flatnonzero(counts) / BINS, counts[counts != 0])

    def mirrored(self) -> "Tally":
        return Tally(1 - self.points, self.counts)

    def exceeds(self, mean: float, level: float) -> bool:
        """Whether bets against `mean` grow by e^level, which certifies a higher true mean."""
        if mean <= 0:
            return True
        if self.counts @ (self.points - mean) <= 0:  # no bet can have gained
            return False
        gains = np.log1p(np.outer(STAKES, self.points / mean - 1)) @ self.counts
        return bool(np.logaddexp.reduce(gains) - log(len(STAKES)) >= level)


@dataclass(frozen=True)
class Verdicts:
    """Each test takes what is spent, and returns its result with what is spent then."""

    queries: int
    beta: float = 0.05
    same_distribution: bool = True
    """Whether all rows have one distribution, which the sign test needs and betting does not."""

    def level(self, spent: Spent) -> float:
        return spent.cost + log(2 * self.queries / self.beta)

    def better(self, spent: Spent, new: Floats | Flags, old: Floats | Flags) -> tuple[bool, Spent]:
        """Test whether `new` has the higher mean, from two scores for each row."""
        tally, level = Tally.of_gains(new, old), self.level(spent)
        # At a higher level, the sign test's threshold would underflow.
        if self.same_distribution and level < 700 and np.isin(tally.points, [0, 0.5, 1]).all():
            won, lost = (tally.counts[tally.points == end].sum() for end in (1, 0))
            yes = bool(won and betainc(won, lost + 1, 0.5) <= exp(-level))
        else:
            yes = tally.exceeds(0.5, level)
        return yes, spent.after(loud=yes)

    def check(
        self, spent: Spent, values: Floats | Flags, low: float, high: float
    ) -> tuple[Verdict, Spent]:
        """Certify that the mean is from `low` to `high`, or else say where it is."""
        tally, level = Tally.of(values), self.level(spent)
        if tally.exceeds(low, level) and tally.mirrored().exceeds(1 - high, level):
            return Verdict(True, low, high), spent.after(loud=False)
        centre, step = (low + high) / 2, (high - low) / (2 * STEPS)
        first = _last_certified(tally, centre, step, level)
        last = -_last_certified(tally.mirrored(), 1 - centre, step, level)
        found = Verdict(False, max(centre + first * step, 0.0), min(centre + last * step, 1.0))
        return found, spent.after(loud=True, extra=interval_cost(first, last))


def interval_cost(first: int, last: int) -> float:
    """Price two points of the grid, so that e^-cost adds up to 1 over all first < last."""
    place = 2 * first + 1 if first >= 0 else -2 * first
    return sum(log((u + 3) * (u + 4) / 4) for u in (place, last - first))


def _last_certified(tally: Tally, centre: float, step: float, level: float) -> int:
    grid = range(-ceil(1 / step) - 1, ceil(1 / step) + 1)
    doubted = bisect_left(grid, True, key=lambda i: not tally.exceeds(centre + i * step, level))
    return grid[doubted - 1]
