"""Bring each person's rows together, wherever in the table they are."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, isqrt

import numpy as np

from hushstat.arrays import Indices
from hushstat.schema.quantities import Cells
from hushstat.sources.cells import PERSON, joined, length, take
from hushstat.sources.store import Fetch, Store
from hushstat.threads import map_on_threads

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it spreads even regular ids evenly
HAND_ROWS, SHARE_ROWS = 1 << 10, 1 << 17
"""The fewest rows, about, that are worth storing on their own, and sorting on their own."""


def person_starts(cells: Cells) -> Indices | None:
    """Return where each person's run of rows begins, or None if each row is a person."""
    return _starts(cells) if PERSON in cells else None


def some_people(cells: Cells, rate: float, rng: np.random.Generator) -> Cells:
    """Keep each person's run of rows with probability `rate`."""
    starts, rows = person_starts(cells), length(cells)
    if starts is None:
        # As many as coins would choose, and any such set is as likely: the same law, sooner.
        return take(cells, rng.choice(rows, rng.binomial(rows, rate), replace=False, shuffle=False))
    kept = np.repeat(rng.random(len(starts)) < rate, np.diff(starts, append=rows))
    return take(cells, np.flatnonzero(kept))


def gathered(pieces: Sequence[Cells]) -> Cells:
    """Sort rows by person. Each person's own stay in order, whoever else is there."""
    cells = joined(pieces)
    return take(cells, np.argsort(cells[PERSON], kind="stable"))


def deal(cells: Cells, shares: int) -> list[Cells]:
    """Deal rows into shares by their person's key, so that nobody is in two."""
    spread = cells[PERSON].view(np.uint64) * GOLDEN >> np.uint64(32)
    share = (spread * np.uint64(shares) >> np.uint64(32)).astype(np.min_scalar_type(shares))
    dealt = take(cells, np.argsort(share, kind="stable"))
    ends = np.cumsum(np.bincount(share, minlength=shares)).tolist()
    return [take(dealt, slice(*edges)) for edges in pairwise([0, *ends])]


def whole_people(
    pieces: list[Fetch], rows: int, *, spill: bool, threads: int | None
) -> tuple[list[Fetch], int]:
    """Regroup stored rows into shares of whole people, and count those. It empties `pieces`.

    Runs of pieces are dealt into a hand for each share, and each share's hands are then sorted.
    Runs and shares have about √(rows · HAND_ROWS) rows, so little is in memory at a time.
    """
    count = ceil(rows / max(isqrt(rows * HAND_ROWS), SHARE_ROWS))
    hands, shares = Store(spill=spill), Store(spill=spill)

    def deal_run(run: list[Fetch]) -> list[Fetch]:
        return [hands.put(hand) for hand in deal(joined([fetch() for fetch in run]), count)]

    def gather(share: Sequence[Fetch]) -> tuple[Fetch, int]:
        cells = gathered([fetch() for fetch in share])
        return shares.put(cells), len(_starts(cells))

    step = ceil(len(pieces) / count)
    runs = (pieces[start : start + step] for start in range(0, len(pieces), step))
    dealt = list(map_on_threads(deal_run, runs, threads))
    pieces.clear()  # which frees their room
    kept = list(map_on_threads(gather, zip(*dealt, strict=True), threads))
    return [fetch for fetch, _ in kept], sum(people for _, people in kept)


def _starts(cells: Cells) -> Indices:
    keys = cells[PERSON]
    first = np.ones(len(keys), dtype=bool)
    first[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(first)
