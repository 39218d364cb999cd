"""The `hushstat` command. Each subcommand imports what it needs when it runs, to start quickly."""

import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import Annotated, NoReturn

import typer

from hushstat import __version__
from hushstat.cli import analysing, budgeting, guarding, lab, planning, preparing, releasing, tour
from hushstat.errors import HushstatError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they can print local variables, which may be confidential
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (tour.demo, *preparing.COMMANDS, releasing.release, *analysing.COMMANDS):
    app.command()(command)
app.command()(planning.plan)
app.add_typer(budgeting.app, name="budget")
app.add_typer(guarding.app, name="guard")
app.add_typer(lab.lab, name="lab")


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Publish one private summary of a confidential table; run any regression on it.

    New here? Try: hushstat demo
    """
    if version or context.invoked_subcommand is None:
        print(f"hushstat {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command. Bad input ends in one sentence, never in a traceback."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has every letter
    try:
        sys.exit(app(arguments, prog_name="hushstat", standalone_mode=False) or 0)
    except HushstatError as error:
        _fail(str(error), status=1)
    except OSError as error:  # such as a full disk behind `> file`, or too long a name
        where = f": {error.filename}" if error.filename else ""
        _fail(f"{error.strerror or error}{where}.", status=1)
    except typer.TyperException as error:
        _fail(error.format_message().replace("Value error, ", ""), status=2)


def _fail(message: str, status: int) -> NoReturn:
    from hushstat.analyst.text import printable

    print(f"hushstat: {printable(message)}", file=sys.stderr)
    sys.exit(status)
