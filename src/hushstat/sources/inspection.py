"""How a table reads under a schema. The counts are exact, so they are for the curator alone."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from textwrap import fill

import numpy as np
import polars as pl

from hushstat.analyst.text import facts, printable, table
from hushstat.errors import HushstatError
from hushstat.schema import Categorical, Numeric, Schema
from hushstat.sources.cells import Parsed, complete_rows, parse
from hushstat.sources.delimited import TextPart
from hushstat.sources.identities import person_keys
from hushstat.sources.parts import Part, Raw, Request, listed, locating
from hushstat.sources.reader import table_parts
from hushstat.threads import map_on_threads

MANY_DROPPED, MANY_CENSORED = 0.05, 0.01
FATES = ("missing", "unreadable", "too low", "too high")

Counts = Counter[tuple[str, str | int]]
"""Cells, by column and by fate or level. The nameless column counts rows."""


@dataclass(frozen=True, repr=False)
class Inspection:
    """What a release would drop or censor. Print it to read it."""

    schema: Schema
    counts: Counts
    people: int
    refusal: str | None
    """Why a release would stop, if it would."""

    @property
    def rows(self) -> int:
        return self.counts["", "read"]

    @property
    def used(self) -> int:
        return self.counts["", "used"]

    def warnings(self) -> Iterator[str]:
        if not self.used:
            yield "No row is complete, so a release would be pure noise."
            return
        if (dropped := 1 - self.used / self.rows) > MANY_DROPPED:
            yield (
                f"{dropped:.1%} of rows are dropped. If they differ from the rest, results will "
                "be biased: consider leaving out the columns with most gaps."
            )
        for name, column in self.schema.columns.items():
            censored = (self.counts[name, "too low"] + self.counts[name, "too high"]) / self.used
            if censored > MANY_CENSORED:
                yield (
                    f"{censored:.1%} of {name!r} is outside its bounds, enough to bias results: "
                    "look in the codebook for its units and for missing codes such as -9 or 999."
                )
            levels = column.levels if isinstance(column, Categorical) else ()
            if unused := [level for at, level in enumerate(levels) if not self.counts[name, at]]:
                yield (
                    f"No row used has {name!r} equal to {listed(unused)}, so some effects cannot "
                    "be estimated. Check the spelling, but do not remove a level for being empty."
                )

    def __repr__(self) -> str:
        person = self.schema.person
        unit = f"told apart by {person!r}" if person else "one a row (if not, set person)"
        overview = {
            "Rows read": f"{self.rows:,}",
            "Rows dropped": f"{self.rows - self.used:,}",
            "People": f"{self.people:,}, {unit}",
        }
        cells = (
            [name, *(f"{self.counts[name, fate]:,}" for fate in FATES)]
            for name in Request(self.schema.columns, person).names
        )
        unreadable = "drops its row" if self.schema.unreadable == "missing" else "stops a release"
        notes = [
            f"A missing cell drops its row. An unreadable one {unreadable}. "
            "A value that is too low or too high is censored: moved to the nearer bound.",
            *(f"Warning: {warning}" for warning in self.warnings()),
            "Bounds and levels must come from the codebook, not from this output: tuning them to "
            "the data reveals something about it. That is why no minima or maxima are shown.",
        ]
        return "\n\n".join(
            [
                "CONFIDENTIAL: exact counts, with no privacy protection. Do not share them.",
                "\n".join(facts(overview)),
                "\n".join(table(["column", *FATES], cells)),
                *(fill(printable(note), 88) for note in notes),
            ]
        )


def check(
    data: object,
    schema: Schema,
    *,
    encoding: str = "utf-8",
    sheet: str | None = None,
    progress: bool = False,
) -> Inspection:
    """Count what a release of the schema's terms would drop or censor. Spends no budget."""
    if not isinstance(schema, Schema):
        raise HushstatError(f"Cannot check against a {type(schema).__name__}: load a Schema.")
    used = schema.design().schema
    request = Request(used.columns, used.person, encoding, sheet)
    parts = table_parts(data, request, progress=progress)

    def inspect(part: Part) -> tuple[Counts, pl.Series, str | None]:
        with locating(part):
            raw = part.read()
            tallies = _tally(part, raw, used)
        try:
            with locating(part):
                complete_rows(raw, used)
        except HushstatError as error:
            return *tallies, str(error)
        return *tallies, None

    counts, keys, refusal = Counts(), pl.Series(dtype=pl.Int64), None
    for some_counts, some_keys, problem in map_on_threads(inspect, parts, None):
        counts += some_counts
        keys.append(some_keys)
        refusal = refusal or problem
    return Inspection(used, counts, keys.n_unique() if used.person else counts["", "used"], refusal)


def _tally(part: Part, raw: Mapping[str, Raw], schema: Schema) -> tuple[Counts, pl.Series]:
    """Count one part's cells, and list the people in it."""
    parsed = {name: parse(raw[name], name, c, lenient=True) for name, c in schema.columns.items()}
    if (person := schema.person) is not None:
        keys, nameless = person_keys(pl.Series(raw[person]), person)
        parsed.setdefault(person, Parsed(keys, nameless, 0))
    used = ~np.any([cells.missing for cells in parsed.values()], axis=0)
    # Blank lines are no rows. With one column, they cannot be told from missing answers.
    blank = 0
    if isinstance(part, TextPart) and part.header.width > 1 and not used.all():
        blank = part.count_blank(np.flatnonzero(np.all([c.missing for c in parsed.values()], 0)))
    counts = Counts({("", "read"): len(used) - blank, ("", "used"): int(used.sum())})
    for name, (values, missing, unreadable) in parsed.items():
        counts[name, "missing"] = int(missing.sum()) - blank - unreadable
        counts[name, "unreadable"] = unreadable
        match schema.columns.get(name):
            case Numeric(low, high):
                counts[name, "too low"] = int(np.sum(values[used] < low))
                counts[name, "too high"] = int(np.sum(values[used] > high))
            case Categorical():
                counts.update(
                    {(name, at): int(n) for at, n in enumerate(np.bincount(values[used]))}
                )
    return counts, pl.Series(keys[used] if person else [], dtype=pl.Int64).unique()
