"""A progress bar for long passes, which only a terminal sees."""

import sys
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 0.5


def watched(items: Iterable[Item], title: str, done: Callable[[Item], float]) -> Iterator[Item]:
    """Yield the items. `done` gives the share that ends with each, or 0 if that is unknown."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,  # so that a pass that fails leaves no thread drawing
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, begun = bar.add_task(title, total=None), monotonic()
    try:
        for item in items:
            if monotonic() - begun >= QUIET_SECONDS:
                bar.start()
            bar.update(task, total=1 if done(item) else None, completed=done(item), refresh=True)
            yield item
    finally:
        if bar.live.is_started:
            bar.stop()
