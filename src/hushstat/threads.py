"""Run one function over many blocks on every core, with few of them in memory at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from hushstat.arrays import reuse_memory
from hushstat.blocks import Result

Item = TypeVar("Item")
MOST_THREADS = 16
"""Each holds a few parts in memory, and more would mostly wait for Python's lock."""

_controller = cache(ThreadpoolController)  # finding the loaded libraries takes milliseconds


def map_on_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> Iterator[Result]:
    """Yield results in the order of the items, so that the first error is the one reported."""
    reuse_memory()
    threads = threads or cores()
    items = iter(items)
    head = list(islice(items, 2))
    if threads == 1 or len(head) < 2:
        yield from map(work, chain(head, items))
        return
    # BLAS's own threads would only compete with ours.
    with _controller().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in chain(head, items):
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def cores() -> int:
    mine = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(mine or 1, MOST_THREADS)
