"""From parsed rows, in which each person's are together, to blocks."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from hushstat.blocks import Block
from hushstat.schema import Design
from hushstat.schema.quantities import Cells
from hushstat.sources.cells import length, take
from hushstat.sources.memory import BLOCK_ROWS
from hushstat.sources.people import person_starts

BLOCK_CELLS = 750_000
"""Larger blocks fall out of the processor's cache."""


def coded(cells: Cells, design: Design, block_rows: int | None = None) -> Iterator[Block]:
    """Cut into even runs of at most about `block_rows`, only between people, and code them."""
    rows, starts = length(cells), person_starts(cells)
    block_rows = block_rows or min(BLOCK_CELLS // (len(design.names) + 1), BLOCK_ROWS)
    cuts = np.linspace(0, rows, -(-rows // block_rows) + 1).astype(int)
    if starts is not None:
        cuts = np.unique(np.append(starts, rows)[np.searchsorted(starts, cuts)])
    for first, end in pairwise(cuts):
        run = take(cells, slice(first, end))
        yield Block(design.code(run), design.weights(run), person_starts(run))
