"""Draft a schema from a file's header and codebook. No value in its rows goes into the draft."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from hushstat.analyst.text import printable
from hushstat.errors import HushstatError
from hushstat.schema.codebook import MAX_COLUMNS
from hushstat.schema.columns import MAX_LEVELS
from hushstat.sources.files import file_variables
from hushstat.sources.parts import Request, Variable

PREAMBLE = """\
# A draft schema. Its finished form is PUBLIC: it is copied into every release.
# Fill it in from the codebook or from common knowledge, never by looking at the data.
#
# Delete the columns that you will not release. Give each of the others either
#   bounds = [low, high]   for a number; values outside are moved to the nearer bound, or
#   levels = ["a", "b"]    for a category; the first is the reference.
# Add any codes for "no answer", as in { bounds = [0, 99], missing = [-9] }.
#
# Levels drafted from the file's labels are commented out, because a label can give away
# someone's answer. Remove the # only from lists that would be the same whoever took part.

# person = "id"   # REQUIRED if anyone has several rows; delete that column's line below
# weight = "wt"   # a survey weight; it needs bounds below

[columns]
"""


def draft_schema(
    data: str | PathLike[str], *, encoding: str = "utf-8", sheet: str | None = None
) -> str:
    """Return the TOML text of a schema for a file, with the bounds and levels left to fill in."""
    if not isinstance(data, str | PathLike):
        raise HushstatError(f"A schema is drafted from a file, not from a {type(data).__name__}.")
    found = file_variables(Path(data), Request({}, None, encoding, sheet))
    if len(found) > MAX_COLUMNS:
        raise HushstatError(f"{data} has more columns than a schema's limit of {MAX_COLUMNS:,}.")
    variables = {variable.name: variable for variable in found}.values()  # TOML has no twins
    return PREAMBLE + "".join(f"{line}\n" for variable in variables for line in _entry(variable))


def _entry(variable: Variable) -> Iterator[str]:
    name = variable.name
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)
    note = f"   # {printable(variable.description)}" if variable.description else ""
    if not 0 < len(variable.labels) <= MAX_LEVELS:
        yield f"{key} = {{ {'levels' if variable.is_text else 'bounds'} = [] }}{note}"
        return
    yield f"{key} = {{ levels = [{note}"
    for code, label in variable.labels.items():
        yield f"    # {_string(label)},   # code {printable(str(code).removesuffix('.0'))}"
    yield "] }"


def _string(text: str) -> str:
    r"""Write a TOML string that stays one, whatever is in it.

    >>> print(_string('a "b"\n'))
    "a \"b\"\U0000000a"
    """
    text = re.sub(r'["\\]', r"\\\g<0>", text)
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text) + '"'
