"""A table held by Dask workers, which check and code it as one machine would.

Dask computes a task again when it loses a worker, and a lazy frame need not come out the same
twice. So the rows are read once and held, and every pass checks that they are still those rows.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import chain
from math import ceil
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl

from hushstat import __version__
from hushstat.blocks import Block, Result, Table
from hushstat.errors import HushstatError
from hushstat.schema import Design
from hushstat.schema.quantities import Cells
from hushstat.sources.cells import length
from hushstat.sources.coding import coded
from hushstat.sources.frames import frame_columns, is_instance
from hushstat.sources.memory import MemoryTable, merged, sampled
from hushstat.sources.parts import Part, Raw, Request, find_columns, reading
from hushstat.sources.people import deal, gathered
from hushstat.sources.reader import read_cells, table_parts

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client | None"
Task: TypeAlias = Any
"""A `dask.delayed` value."""

FEWEST_SHARES, SHARE_ROWS = 8, 1 << 21
CONNECT_SECONDS, ATTEMPTS = 10, 3


@contextmanager
def connected(scheduler: Scheduler) -> Iterator[Any]:
    """Yield a Dask client, or None for None. Only a client that is opened here is closed."""
    if scheduler is None or is_instance(scheduler, "distributed", "Client"):
        if getattr(scheduler, "status", "running") != "running":
            raise HushstatError("The Dask client is not running: open a new one.")
        yield scheduler
        return
    if not (isinstance(scheduler, str) and scheduler.strip()):
        raise HushstatError(f"Give a Dask client or a scheduler's address, not {scheduler!r}.")
    if not find_spec("distributed"):
        raise HushstatError('A cluster needs Dask: in the checkout, run pip install ".[dask]".')
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise HushstatError(
            f"No Dask scheduler answers at {scheduler!r}: check the address, "
            "which looks like tcp://127.0.0.1:8786."
        ) from None
    try:
        if not client.nthreads():
            raise HushstatError(f"The Dask scheduler at {scheduler} has no workers: start some.")
        yield client
    finally:
        client.close()


def tasks_at_once(client: Any) -> int:
    """Enough to keep every worker busy, without piling up results on this machine."""
    return max(4 * sum(client.nthreads().values()) if client else 0, 16)


def run_remotely(client: Any, function: Callable[[], Result]) -> Result:
    """Wait for one call on some worker. Its own errors pass through."""
    from distributed import CancelledError, KilledWorker

    try:
        result: Result = client.submit(function, pure=False).result()
    except (CancelledError, KilledWorker):
        raise HushstatError("The Dask cluster could not finish a task: see its logs.") from None
    return result


def is_dask_frame(data: object) -> bool:
    return is_instance(data, "dask.dataframe", "DataFrame")


def open_on_dask(
    data: Any,
    design: Design,
    client: Any,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    progress: bool = False,
) -> Table:
    """Do as `open_table` does, on workers. With no client, Dask chooses where to run."""
    request = Request(design.schema.columns, design.schema.person, encoding, sheet)
    read = partial(_read, design, _software())
    with _on_dask():
        if not is_dask_frame(data):
            pieces = [
                _task(partial(read, part)).persist(scheduler=client)
                for part in table_parts(data, request, progress=progress)
            ]
            return _hold(pieces, design, client)
        client = client or _default_client()
        frames = data[_stored_names(data, request)].to_delayed()
        parts = [_task(partial(_Partition, request, at), f) for at, f in enumerate(frames)]
        # Half of one random shuffle and half of another could hold a row twice.
        for _attempt in range(ATTEMPTS):
            before = _last_loss(client)
            table = _hold(_persisted([_task(read, part) for part in parts], client), design, client)
            if _last_loss(client) == before:
                return table
    raise HushstatError("Workers kept leaving while the frame was read: release files instead.")


def _hold(pieces: Sequence[Task], design: Design, client: Any) -> Table:
    """Check every piece, bring each person's rows together, and code them."""
    rows = sum(_each(_checked_length, pieces, client))
    if design.schema.person is not None and rows:
        count = min(max(ceil(rows / SHARE_ROWS), FEWEST_SHARES), len(pieces))
        hands = [_task(_deal, piece, count) for piece in pieces]
        groups = [[hand[share] for hand in hands] for share in range(count)]
    else:
        groups = [[piece] for piece in pieces if rows]
    shares = _persisted([_task(partial(_Share.of, design), group) for group in groups], client)
    return ClusterTable(client, shares, [*_each(attrgetter("stamp"), shares, client)])


@dataclass(frozen=True)
class ClusterTable:
    """Shares of whole people, held by the workers."""

    client: Any
    shares: Sequence[Task]
    stamps: Sequence[tuple[int, int]]

    @property
    def people(self) -> int:
        return sum(people for people, _ in self.stamps)

    def map(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        # One answer for each share, however many times Dask had to run its task.
        answers = _each(partial(_Share.answer, work=work), self.shares, self.client)
        for (stamp, results), checked in zip(answers, self.stamps, strict=True):
            if stamp != checked:
                raise _changed()
            yield from results

    def sample(self, rate: float, rng: np.random.Generator) -> Table:
        """Ignore `rng`: every worker would get a copy, and toss the same coins."""
        if rate >= 1:
            return self
        return MemoryTable(merged(chain.from_iterable(self.map(partial(_sample, rate)))))


@dataclass(frozen=True, repr=False)  # Dask logs the arguments of a task that fails
class _Share:
    blocks: list[Block]
    stamp: tuple[int, int]
    """The number of people, and a hash of their rows that ignores the order."""

    @classmethod
    def of(cls, design: Design, pieces: Sequence[Cells | HushstatError]) -> "_Share":
        parsed = [*map(_intact, pieces)]
        whole = parsed if design.schema.person is None else [gathered(parsed)]
        blocks = [block for cells in whole for block in coded(cells, design)]
        hashes = (pl.DataFrame(dict(cells)).hash_rows().to_numpy() for cells in parsed)
        digest = sum(int(each.sum()) for each in hashes) % 2**64
        return cls(blocks, (sum(block.people for block in blocks), digest))

    def answer(self, work: Callable[[Block], Result]) -> tuple[tuple[int, int], list[Result]]:
        return self.stamp, [*MemoryTable(self.blocks, threads=1).map(work)]


@dataclass(frozen=True, repr=False)
class _Partition:
    request: Request
    number: int
    frame: Any
    done = 0.0

    def read(self) -> Mapping[str, Raw]:
        return frame_columns(self.frame, self.request.names)

    def locate(self, row: int) -> str:
        return f"Row {row + 1} of partition {self.number + 1} (counting from 1)"


def _read(design: Design, software: object, part: Part) -> Cells | HushstatError:
    """Return a refusal rather than raise it, or Dask would write the rows to its logs."""
    try:
        if software != _software():
            raise HushstatError(
                "Every worker needs the same hushstat and Polars as this machine, "
                "and the same kind of processor."
            )
        return read_cells(part, design.schema)
    except HushstatError as refusal:
        return HushstatError(str(refusal))


def _software() -> object:
    """Polars hashes text ids, and two ways of hashing would make two people of one."""
    return __version__, pl.__version__, pl.Series(["an id"]).hash().item()


def _checked_length(piece: Cells | HushstatError) -> int | HushstatError:
    return piece if isinstance(piece, HushstatError) else length(piece)


def _intact(piece: Cells | HushstatError) -> Cells:
    if isinstance(piece, HushstatError):  # it passed when it was first read
        raise _changed()
    return piece


def _changed() -> HushstatError:
    return HushstatError(
        "The data came out differently when Dask computed it again: "
        "save it as Parquet, and release the files."
    )


def _deal(piece: Cells | HushstatError, shares: int) -> list[Cells]:
    return deal(_intact(piece), shares)


def _sample(rate: float, block: Block) -> list[Block]:
    return [*sampled([block], rate, np.random.default_rng())]


def _stored_names(frame: Any, request: Request) -> list[object]:
    """Name the columns to compute, so that Dask can skip the others."""
    header = list(frame.columns)
    return [header[at] for at in find_columns(request.names, header, "The table").values()]


def _default_client() -> Any:
    """Return the client that Dask would use, if there is one."""
    from dask.base import get_scheduler

    owner = getattr(get_scheduler(), "__self__", None)
    return owner if is_instance(owner, "distributed", "Client") else None


def _last_loss(client: Any) -> float:
    """Return when the scheduler last lost a worker."""
    events = client.get_events("all") if client else ()
    return max((when for when, event in events if event["action"] == "remove-worker"), default=0)


def _persisted(tasks: Sequence[Task], client: Any) -> Sequence[Task]:
    from dask.base import persist

    return [*persist(*tasks, scheduler=client)]


def _task(function: Callable[..., object], *inputs: object) -> Task:
    """Dask takes dataclasses among `inputs` apart, so bind those to the function instead."""
    from dask.delayed import delayed

    return delayed(function, pure=False)(*inputs)


def _each(function: Callable[[Any], object], tasks: Sequence[Task], client: Any) -> Iterator[Any]:
    """Yield results in order, so that the first refusal is the one reported."""
    from dask.base import compute

    with _on_dask():
        step = tasks_at_once(client)
    for start in range(0, len(tasks), step):
        batch = [_task(function, task) for task in tasks[start : start + step]]
        with _on_dask():
            results = compute(*batch, scheduler=client)
        for result in results:
            if isinstance(result, HushstatError):
                raise result
            yield result


@contextmanager
def _on_dask() -> Iterator[None]:
    from dask import config

    # Parts travel inside their tasks, since Dask cannot recover scattered data from a lost worker.
    quiet = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with config.set(quiet), reading("the table with Dask", Exception):
        yield
