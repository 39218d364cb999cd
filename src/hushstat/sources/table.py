"""Open any table: read and check all of it once, and keep its rows for every later pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from hushstat.blocks import Block, Result, Table
from hushstat.errors import HushstatError
from hushstat.schema import Design, Schema
from hushstat.schema.quantities import Cells
from hushstat.sources.cells import length
from hushstat.sources.coding import coded
from hushstat.sources.memory import MemoryTable, merged
from hushstat.sources.parts import Part, Request
from hushstat.sources.people import some_people, whole_people
from hushstat.sources.progress import watched
from hushstat.sources.reader import in_memory, read_cells, table_parts
from hushstat.sources.store import Fetch, Store
from hushstat.threads import cores, map_on_threads

CODED_CELLS = 1 << 22
"""A table up to this size is coded once, since all of its many passes take in everyone."""
PRESAMPLE = 1 / 32
"""Each row of a file is also set aside with this chance, so a small sample needs no full pass."""


def open_table(
    data: object,
    design: Design,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    progress: bool = False,
    block_rows: int | None = None,
    threads: int | None = None,
) -> Table:
    """Check a path, glob or frame against the design, and bring each person's rows together.

    `encoding` is that of a text file, and `sheet` names one in a workbook. With `progress`, long
    passes show a bar on a terminal. Errors quote the data, so they are for the curator's eyes only.
    """
    if any(number is not None and number < 1 for number in (block_rows, threads)):
        raise HushstatError("The block size and the number of threads must be at least 1.")
    schema, spill = design.schema, not in_memory(data)
    request = Request(schema.columns, schema.person, encoding, sheet)
    parts = table_parts(data, request, progress=progress)
    pieces, presample, rows = _read(parts, schema, spill, threads)
    people = rows
    if schema.person is not None and rows:
        pieces, people = whole_people(pieces, rows, spill=spill, threads=threads)
    code = partial(coded, design=design, block_rows=block_rows)
    table = StoredTable(pieces, presample, people, code, threads, progress)
    if rows * len(design.names) > CODED_CELLS:
        return table
    return MemoryTable(table.map(lambda block: block), threads=threads)


def _read(
    parts: Iterable[Part], schema: Schema, spill: bool, threads: int | None
) -> tuple[list[Fetch], list[Fetch], int]:
    """Store every part's complete rows, perhaps with a presample of them, and count them."""
    store = Store(spill=spill)

    def keep(part: Part) -> tuple[Fetch, Fetch | None, int]:
        cells, few = read_cells(part, schema), None
        if spill and schema.person is None:
            few = store.put(some_people(cells, PRESAMPLE, np.random.default_rng()))
        return store.put(cells), few, length(cells)

    # One thread to spare, as they often wait for Polars' own threads or for the disk.
    kept = list(map_on_threads(keep, parts, threads or cores() + 1))
    presample = [few for _, few, _ in kept if few]
    return [piece for piece, _, _ in kept], presample, sum(rows for _, _, rows in kept)


@dataclass(frozen=True)
class StoredTable:
    """Pieces of whole people, which every pass codes again."""

    pieces: Sequence[Fetch]
    presample: Sequence[Fetch]
    people: int
    code: Callable[[Cells], Iterator[Block]]
    threads: int | None
    progress: bool

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        return self._pass(self.pieces, lambda _, cells: map(work, self.code(cells)))

    def sample(self, rate: float, rng: np.random.Generator) -> Table:
        if rate >= 1:
            return self
        pieces = self.pieces
        if self.presample and rate <= PRESAMPLE:
            pieces, rate = self.presample, rate / PRESAMPLE
        coins = rng.spawn(len(pieces))  # one each, so that threads need not take turns
        blocks = self._pass(
            pieces, lambda at, cells: self.code(some_people(cells, rate, coins[at]))
        )
        return MemoryTable(merged(blocks), threads=self.threads)

    def _pass(
        self, pieces: Sequence[Fetch], work: Callable[[int, Cells], Iterable[Result]]
    ) -> Iterator[Result]:
        def run(at: int) -> list[Result]:
            return [*work(at, pieces[at]())]

        numbers: Iterable[int] = range(len(pieces))
        if self.progress:
            numbers = watched(numbers, "Measuring", lambda at: (at + 1) / len(pieces))
        return chain.from_iterable(map_on_threads(run, numbers, self.threads))
