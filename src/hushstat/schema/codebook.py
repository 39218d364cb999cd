"""The schema: what the codebook says about a table. It is public, and never read off the data."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from hushstat.errors import HushstatError
from hushstat.paths import expanded
from hushstat.schema.columns import Categorical, Column, Numeric
from hushstat.schema.design import Design
from hushstat.schema.formula import distinct, expand
from hushstat.schema.syntax import quote
from hushstat.schema.terms import Term, check_width, resolve

MAX_COLUMNS = 10_000
MAX_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Schema:
    """The columns of a table, and the terms to release.

    >>> schema = Schema({"wage": Numeric(1, 20_000), "region": Categorical(["ne", "mw", "s"])})
    >>> schema.design(["log(wage)", "region"]).names
    ('log(wage)', 'region[T.mw]', 'region[T.s]')
    """

    columns: Mapping[str, Column]
    terms: Sequence[str] | None = None
    person: str | None = None
    weight: str | None = None
    unreadable: str = field(default="error", kw_only=True)
    """With "missing", a cell that is no number, level or missing code drops its row."""
    path: Path | None = field(default=None, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping) or not self.columns:
            raise HushstatError("A schema needs at least one column, declared by name.")
        if len(self.columns) > MAX_COLUMNS:
            raise HushstatError(f"A schema is limited to {MAX_COLUMNS:,} columns.")
        object.__setattr__(self, "columns", dict(self.columns))
        for name, column in self.columns.items():
            if not isinstance(name, str) or not name.strip() or "`" in name or name == "Intercept":
                raise HushstatError(f"A column cannot be called {name!r}.")
            if not isinstance(column, Numeric | Categorical):
                raise HushstatError(f"The column {name!r} must be a Numeric or a Categorical.")
        if self.unreadable not in ("error", "missing"):
            raise HushstatError(
                f'unreadable must be "error" or "missing", not {self.unreadable!r}.'
            )
        if not isinstance(self.person, str | None) or self.person == "":
            raise HushstatError(f"The person must be a column's name, not {self.person!r}.")
        if self.weight is not None:
            weight = self.columns.get(self.weight) if isinstance(self.weight, str) else None
            if not isinstance(weight, Numeric) or weight.low < 0:
                raise HushstatError(
                    f"The weight {self.weight!r} must be a column with bounds of 0 or more."
                )
        if self.terms is not None:
            self._resolve(self.terms)
            object.__setattr__(self, "terms", tuple(self.terms))

    def design(self, terms: Sequence[str] | None = None) -> Design:
        """Lay out these terms, or the schema's, or else every column but person and weight."""
        roles = {self.person, self.weight}
        if terms is None:
            terms = self.terms or [quote(name) for name in self.columns if name not in roles]
        resolved = self._resolve(terms)
        used = roles.union(*(term.columns for term in resolved))
        columns = {name: column for name, column in self.columns.items() if name in used}
        names = [term.name for term in resolved]
        return Design(replace(self, columns=columns, terms=names, path=None), resolved)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Schema":
        """Read a TOML file."""
        if not isinstance(path, str | PathLike):
            raise HushstatError(f"Give a schema's file name, not a {type(path).__name__}.")
        path = expanded(path)
        try:
            with path.open("rb") as file:
                raw = file.read(MAX_BYTES + 1)
            if len(raw) > MAX_BYTES:
                raise HushstatError(f"A schema file is limited to {MAX_BYTES >> 20} MiB.")
            content = tomllib.loads(raw.decode("utf-8-sig"))
            return replace(cls.from_dict(content), path=Path(path).resolve())
        except OSError as error:
            raise HushstatError(f"Cannot read the schema {path}: {error.strerror}.") from None
        except HushstatError as error:
            raise HushstatError(f"{path}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise HushstatError(f"The schema {path} is not valid TOML: {error}.") from None

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "Schema":
        """Build a schema from what its TOML file holds."""
        _check_keys(content, "A schema", ("columns", "terms", "person", "weight", "unreadable"))
        declared = content.get("columns")
        if not isinstance(declared, Mapping):
            raise HushstatError("A schema needs a [columns] table.")
        columns = {name: _read_column(name, entry) for name, entry in declared.items()}
        return cls(**{**content, "columns": columns})

    def to_dict(self) -> dict[str, Any]:
        """Undo `from_dict`. The result can be written as JSON."""
        content = {
            "person": self.person,
            "weight": self.weight,
            "unreadable": None if self.unreadable == "error" else self.unreadable,
            "terms": self.terms and list(self.terms),
            "columns": {name: _write_column(column) for name, column in self.columns.items()},
        }
        return {key: value for key, value in content.items() if value is not None}

    def _resolve(self, terms: Sequence[str]) -> tuple[Term, ...]:
        if not isinstance(terms, list | tuple) or not all(isinstance(t, str) for t in terms):
            raise HushstatError(f"Terms must be a list such as ['log(y)', 'x'], not {terms!r}.")
        resolved: list[Term] = []
        for factors in distinct([factors for text in terms for factors in expand(text)]):
            resolved.append(resolve(factors, self.columns))
            check_width(sum(len(term.names) for term in resolved))
        if not resolved:
            raise HushstatError("A release needs at least one term.")
        return tuple(resolved)


def _read_column(name: str, entry: Any) -> Column:
    _check_keys(entry, f"The column {name!r}", ("bounds", "levels", "missing"))
    try:
        match entry:
            case {"bounds": []}:
                raise HushstatError(
                    "Fill in bounds = [low, high] from the codebook, replace them with "
                    "levels = [...] for a category, or delete the column."
                )
            case {"levels": []}:
                raise HushstatError(
                    "List its levels (if drafted ones are public, remove the # before each), "
                    "or delete the column."
                )
            case {"bounds": [low, high]} if "levels" not in entry:
                return Numeric(low, high, entry.get("missing", ()))
            case {"levels": levels} if "bounds" not in entry:
                return Categorical(levels, entry.get("missing", ()))
    except HushstatError as error:
        raise HushstatError(f"Column {name!r}: {error}") from None
    raise HushstatError(f"The column {name!r} needs either bounds = [low, high] or levels = [...].")


def _write_column(column: Column) -> dict[str, Any]:
    missing = {"missing": list(column.missing)} if column.missing else {}
    if isinstance(column, Numeric):
        return {"bounds": [column.low, column.high], **missing}
    return {"levels": list(column.levels), **missing}


def _check_keys(table: object, what: str, known: tuple[str, ...]) -> None:
    if not isinstance(table, Mapping):
        raise HushstatError(f"{what} must be a table with keys among {', '.join(known)}.")
    for key in table:
        if key not in known:
            raise HushstatError(f"{what} has the unknown key {key!r}; use {', '.join(known)}.")
