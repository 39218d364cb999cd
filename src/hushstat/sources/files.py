"""From a path, a folder or a glob to the parts of the files that it names."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from glob import glob
from pathlib import Path
from typing import NamedTuple

from hushstat.errors import HushstatError
from hushstat.paths import expanded
from hushstat.sources import delimited, labelled, parquet, workbooks
from hushstat.sources.frames import FramePart
from hushstat.sources.parts import Part, Request, Variable, reading


class Format(NamedTuple):
    parts: Callable[[Path, Request], Iterator[FramePart | delimited.TextPart]]
    variables: Callable[[Path, Request], list[Variable]]


def file_parts(pattern: Path, request: Request) -> Iterator[Part]:
    paths = find_files(pattern)
    for before, path in enumerate(paths):
        with reading(path):
            for part in _format(path).parts(path, request):
                yield replace(part, done=(before + part.done) / len(paths))


def file_variables(pattern: Path, request: Request) -> list[Variable]:
    """Return what the first file says about its columns."""
    path = find_files(pattern)[0]
    with reading(path):
        return _format(path).variables(path, request)


def find_files(pattern: Path) -> list[Path]:
    """Return each file once, whatever symbolic links lead to it: nobody may be counted twice."""
    pattern = expanded(pattern)
    with reading(pattern):
        if pattern.is_dir():
            paths = [path for path in pattern.rglob("*") if not _hidden(path.relative_to(pattern))]
        elif pattern.exists():
            if not pattern.is_file():
                raise HushstatError(f"{pattern} is not an ordinary file: save the table first.")
            paths = [pattern]
        else:
            paths = [*map(Path, glob(str(pattern), recursive=True))]  # noqa: PTH207 (may be absolute)
        files = [*{path.resolve(): path for path in sorted(paths) if path.is_file()}.values()]
        if pattern.is_dir() and not (files and all(map(parquet.is_parquet, files))):
            raise HushstatError(
                f"Cannot read {pattern}: a folder must hold Parquet files and nothing else; "
                f"for other files, give a pattern such as '{pattern / '*.csv'}'."
            )
    if not files:
        raise HushstatError(f"There is no file {pattern}.")
    return files


def _format(path: Path) -> Format:
    suffix = path.suffix.lower()
    if suffix in labelled.READERS:
        return Format(labelled.labelled_parts, labelled.labelled_variables)
    if suffix in workbooks.SUFFIXES:
        return Format(workbooks.sheet_parts, workbooks.sheet_variables)
    if parquet.is_parquet(path):
        return Format(parquet.parquet_parts, parquet.parquet_variables)
    return Format(delimited.text_parts, delimited.text_variables)


def _hidden(path: Path) -> bool:
    return any(name.startswith((".", "_")) and "=" not in name for name in path.parts)  # _SUCCESS
