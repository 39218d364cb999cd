"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from reprlib import repr as abridged
from secrets import token_hex

from hushstat.errors import HushstatError
from hushstat.paths import expanded

PathLike = str | os.PathLike[str]


def checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise HushstatError(f"Give a file name, such as 'cps.release.json', not {abridged(path)}.")
    return expanded(path)


def check_writable(path: PathLike, *, overwrite: bool) -> None:
    """Raise now what `write` would raise later, when a privacy budget may have been spent."""
    with _draft(checked_path(path), overwrite=overwrite) as draft:
        draft.touch()


def write(path: PathLike, content: bytes, *, overwrite: bool) -> None:
    """Write a draft beside `path`, and give it that name only once it is safely on disk."""
    path = checked_path(path)
    with _draft(path, overwrite=overwrite) as draft:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            try:
                path.hardlink_to(draft)  # unlike a rename, fails if another writer came first
                return
            except OSError:  # that, or a drive without hard links
                path.touch(exist_ok=False)
        draft.replace(path)


@contextmanager
def _draft(path: Path, *, overwrite: bool) -> Iterator[Path]:
    draft = path.parent / f".hushstat-{token_hex(8)}.tmp"
    try:
        if path.exists() and not path.is_file():
            raise HushstatError(f"Cannot write {path}: it is a folder or a device, not a file.")
        if os.path.lexists(path) and not overwrite:
            raise FileExistsError
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except FileExistsError:
        raise HushstatError(
            f"{path} already exists: choose another name, or replace it with --force "
            "(overwrite=True in Python)."
        ) from None
    except OSError as error:
        cause = error.strerror if path.parent.is_dir() else f"there is no folder {path.parent}"
        raise HushstatError(f"Cannot write {path}: {cause}.") from None
