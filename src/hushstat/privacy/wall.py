"""The only way from confidential rows to public numbers."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import sqrt
from typing import NewType

import numpy as np

from hushstat.arrays import Floats
from hushstat.blocks import Block, Table
from hushstat.layout import Layout
from hushstat.privacy.frame import Frame, People
from hushstat.privacy.integers import Totals, exact, totals
from hushstat.privacy.noise import Randomness
from hushstat.privacy.statistics import VOTE, Statistic

Ticket = NewType("Ticket", int)
"""Names a sum that the wall holds."""


@dataclass(frozen=True)
class Noisy:
    """Public numbers, each with independent centred noise of standard deviation `sd`."""

    values: Floats
    sd: float


class Wall:
    """Holds a table and a budget of `mu`, and answers only with noise.

    A mechanism is given a wall and never the table, so no mistake in a mechanism can leak.
    Each answer costs a share of mu², and the shares cannot add up to more than one.
    """

    def __init__(self, table: Table, layout: Layout, mu: float, randomness: Randomness) -> None:
        self.layout = layout
        self.mu = mu
        self._table = self._sample = table
        self._randomness = randomness
        self._left = Fraction(1)
        self._sums: list[tuple[Statistic, Totals]] = []

    @property
    def left(self) -> float:
        """The share of the budget that is unspent, rounded down."""
        return max(float(self._left) - 1e-15, 0.0)

    def count(self, share: float) -> Noisy:
        """Return the number of people."""
        return self._publish(totals(np.array([self._table.people]), times=VOTE), VOTE, 1.0, share)

    def draw_sample(self, rate: float) -> None:
        """Choose the people that `sampled=True` measures. No credit is taken for the sampling."""
        self._sample = self._table.sample(rate, self._randomness.coins())

    def add_up(self, frame: Frame, *statistics: Statistic, sampled: bool = False) -> list[Ticket]:
        """Compute statistics in one pass over the data. The sums stay behind the wall."""
        work = partial(_add_up_block, frame, statistics, self._randomness)
        sums = work(Block(np.empty((len(self.layout.low), 0))))  # zeros, of the right lengths
        for parts in (self._sample if sampled else self._table).map(work):
            sums = [total + part for total, part in zip(sums, parts, strict=True)]
        first = len(self._sums)
        self._sums += zip(statistics, sums, strict=True)
        return [Ticket(number) for number in range(first, len(self._sums))]

    def reveal(self, ticket: Ticket, share: float) -> Noisy:
        """Return a sum with fresh noise, for a share of the budget."""
        statistic, total = self._sums[ticket]
        return self._publish(total, statistic.unit, statistic.sensitivity, share)

    def measure(
        self, frame: Frame, statistic: Statistic, share: float, *, sampled: bool = False
    ) -> Noisy:
        return self.reveal(self.add_up(frame, statistic, sampled=sampled)[0], share)

    def _publish(self, total: Totals, unit: int, sensitivity: float, share: float) -> Noisy:
        if not 0 < Fraction(share) <= self._left:
            raise RuntimeError(f"asked for a share of {share:g} with {self.left:g} left")
        self._left -= Fraction(share)
        sd = sensitivity / (self.mu * sqrt(share))
        noisy = exact(total + totals(self._randomness.gaussian(sd * unit, total.shape[1])))
        return Noisy(noisy.astype(float) / unit, sd)


def _add_up_block(
    frame: Frame, statistics: tuple[Statistic, ...], randomness: Randomness, block: Block
) -> list[Totals]:
    """What each thread or worker runs."""
    people, coins = People(block, frame), randomness.coins()
    return [statistic(people, coins) for statistic in statistics]
