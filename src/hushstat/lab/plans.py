"""A plan: the settings to simulate."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import islice, product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from hushstat.errors import HushstatError
from hushstat.lab.parameter_matrix import read_matrix
from hushstat.lab.populations import RealTable
from hushstat.lab.setting import Setting

MAX_SETTINGS, MAX_BYTES = 10_000, 4_000_000
_DEPTHS = {"means": 1, "regressors": 1, "ranges": 2, "sigma": 2}
"""How deeply one value of these fields is nested. A grid lists several one level deeper."""

Entry: TypeAlias = Setting | Mapping[str, Any]
PlanLike: TypeAlias = Entry | Iterable[Entry] | str | PathLike[str]


class Plan(tuple[Setting, ...]):
    """A sequence of settings, made from settings, from dicts (each a grid), or from a file.

    >>> [setting.n for setting in Plan.grid(n=[1_000, 50_000], epsilon=[0.5, 1.0])]
    [1000, 1000, 50000, 50000]
    """

    def __new__(cls, entries: PlanLike) -> Self:
        if isinstance(entries, str | PathLike):
            return cls.load(entries)
        if isinstance(entries, Mapping) or not isinstance(entries, Iterable):
            entries = [entries]
        expanded = (setting for entry in entries for setting in _expand(entry))
        settings = list(islice(expanded, MAX_SETTINGS + 1))
        _check_count(len(settings))
        return super().__new__(cls, settings)

    @classmethod
    def grid(cls, **lists: Any) -> Self:
        """Return every combination of the listed values. The last field varies fastest."""
        return cls(lists)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a grid from a .toml file, or else the report's parameter matrix from CSV."""
        path = Path(path)
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise HushstatError(f"A plan file is limited to {MAX_BYTES:,} bytes.")
            text = content.decode("utf-8-sig")
            if path.suffix.lower() == ".toml":
                return cls(_read_grid(text, path.parent))
            return cls(read_matrix(text))
        except OSError as error:
            raise HushstatError(f"Cannot read the plan {path}: {error.strerror}.") from None
        except UnicodeError:
            raise HushstatError(f"The plan {path} is not UTF-8 text: save it as that.") from None
        except HushstatError as error:
            raise HushstatError(f"{path}: {error}") from None
        except (ValueError, RecursionError) as error:  # such as an integer of 5,000 digits
            raise HushstatError(f"The plan {path} is not valid TOML: {error}.") from None


def _read_grid(text: str, folder: Path) -> dict[str, Any]:
    def opened(population: object) -> object:
        match population:
            case {"data": str(data), "schema": str(schema)}:
                return RealTable(folder / data, folder / schema)
            case dict():
                raise HushstatError('Name a real table as { data = "FILE", schema = "FILE" }.')
        return population

    grid = tomllib.loads(text)
    if not grid:
        raise HushstatError("The plan is empty: set at least one field, such as n = 50_000.")
    if "population" in grid:
        grid["population"] = list(map(opened, _choices("population", grid["population"])))
    return grid


def _expand(entry: object) -> Iterable[Setting]:
    if isinstance(entry, Setting):
        return [entry]
    if not isinstance(entry, Mapping):
        raise HushstatError(f"A plan is made of Settings or dicts, not {type(entry).__name__}.")
    known = [field.name for field in fields(Setting)]
    for name in entry:
        if name not in known:
            raise HushstatError(f"A setting has no field {name!r}; use {', '.join(known)}.")
    choices = [_choices(name, value) for name, value in entry.items()]
    _check_count(prod(map(len, choices)))
    return (Setting(**dict(zip(entry, values, strict=True))) for values in product(*choices))


def _choices(name: str, value: Any) -> list[Any]:
    depth, inner = 0, value
    while isinstance(inner, list | tuple | range) or np.ndim(inner):
        depth, inner = depth + 1, next(iter(inner), None)
    choices = list(islice(value, MAX_SETTINGS + 1)) if depth > _DEPTHS.get(name, 0) else [value]
    if len(choices) > MAX_SETTINGS:
        raise HushstatError(f"A plan needs 1 to {MAX_SETTINGS:,} settings: list fewer of {name}.")
    return choices


def _check_count(count: int) -> None:
    if not 0 < count <= MAX_SETTINGS:
        raise HushstatError(f"A plan needs 1 to {MAX_SETTINGS:,} settings, not {count:,}.")
