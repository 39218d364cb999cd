"""A table whose blocks are coded already."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

import numpy as np

from hushstat.arrays import Flags, Floats
from hushstat.blocks import Block, Result, Table
from hushstat.threads import map_on_threads

BLOCK_ROWS = 32_768


class MemoryTable:
    """Blocks held in memory. With `threads=None`, a pass uses every core."""

    def __init__(self, blocks: Iterable[Block], *, threads: int | None = None) -> None:
        self.blocks = tuple(blocks)
        self.threads = threads

    @classmethod
    def of(
        cls, values: Floats, *, block_rows: int = BLOCK_ROWS, threads: int | None = None
    ) -> "MemoryTable":
        """Cut a (coded columns, rows) matrix into blocks. Each row is a person."""
        starts = range(0, values.shape[1], block_rows)
        parts = (values[:, start : start + block_rows] for start in starts)
        return cls((Block(np.ascontiguousarray(p, dtype=float)) for p in parts), threads=threads)

    @property
    def people(self) -> int:
        return sum(block.people for block in self.blocks)

    def map(self, work: Callable[[Block], Result]) -> Iterable[Result]:
        return map_on_threads(work, self.blocks, self.threads)

    def sample(self, rate: float, rng: np.random.Generator) -> "MemoryTable":
        if rate >= 1:
            return self
        return MemoryTable(sampled(self.blocks, rate, rng), threads=self.threads)


def sampled(blocks: Iterable[Block], rate: float, rng: np.random.Generator) -> Iterator[Block]:
    return merged(keep(block, rng.random(block.people) < rate) for block in blocks)


def split(table: Table, rate: float, rng: np.random.Generator) -> tuple[MemoryTable, MemoryTable]:
    """Send each person to the first part with probability `rate`, and else to the second."""
    first, second = [], []
    for block in table.map(lambda block: block):
        heads = rng.random(block.people) < rate
        first.append(keep(block, heads))
        second.append(keep(block, ~heads))
    return MemoryTable(merged(first)), MemoryTable(merged(second))


def merged(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join thin blocks, since every block costs each pass a fixed overhead."""
    run: list[Block] = []
    rows = 0
    for block in filter(lambda block: block.rows, blocks):
        if run and rows + block.rows > BLOCK_ROWS:
            yield _joined(run)
            run, rows = [], 0
        run.append(block)
        rows += block.rows
    if run:
        yield _joined(run)


def _joined(blocks: list[Block]) -> Block:
    offsets = accumulate((block.rows for block in blocks), initial=0)
    weights = [block.weights for block in blocks if block.weights is not None]
    starts = [b.starts + at for b, at in zip(blocks, offsets, strict=False) if b.starts is not None]
    return Block(
        np.hstack([block.values for block in blocks]),
        np.concatenate(weights) if weights else None,
        np.concatenate(starts) if starts else None,
    )


def keep(block: Block, people: Flags) -> Block:
    rows, starts = people, None
    if block.starts is not None:
        lengths = np.diff(block.starts, append=block.rows)
        rows = np.repeat(people, lengths)
        starts = np.cumsum(lengths[people]) - lengths[people]
    weights = None if block.weights is None else block.weights[rows]
    return Block(block.values.compress(rows, axis=1), weights, starts)
