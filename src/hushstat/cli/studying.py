"""The command that runs the lab's named studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hushstat.cli.options import Force

PAGE = Path("hushstat-studies.html")
NAMES = "noise, 3.3, 4, 5.1, 5.2, 6.1, 6.2, fixed, memorising, vote, defences, freedman"


def study(
    name: Annotated[str, Argument(metavar="NAME", help=f"{NAMES}, or all.")],
    out: Annotated[
        Path | None, Option(help=f"Write a page with the figures. For all, {PAGE} by default.")
    ] = None,
    seed: Annotated[int, Option(help="The seed of every simulation.")] = 0,
    force: Force = False,
) -> None:
    """Run a study and print its tables, or run all and write one HTML page."""
    from hushstat.analyst.files import check_writable, write
    from hushstat.analyst.text import printable
    from hushstat.lab import studies
    from hushstat.lab.page import page

    out = out or (PAGE if name == "all" else None)
    if out:
        check_writable(out, overwrite=force)
    done = studies.run(name, seed)
    print(*done.values(), sep="\n\n\n")
    if out:
        write(out, page(done, seed).encode(), overwrite=force)
        print(printable(f"Wrote {out}."))
