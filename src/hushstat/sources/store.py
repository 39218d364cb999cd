"""Where parsed rows wait between passes: in memory, and past a limit in an encrypted file.

The file has no name and its key is never written down, so nobody can read what a crash leaves.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BufferedRandom
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import Any, NamedTuple
from weakref import finalize

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from numpy.typing import NDArray

from hushstat.errors import HushstatError
from hushstat.schema.quantities import Cells

HELD_BYTES = 1 << 26
NONCE_BYTES, TAG_BYTES = 12, 16

Fetch = Callable[[], Cells]
"""Returns some stored rows, as often as it is called."""


class _Column(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    rows: int
    nonce: bytes
    place: slice


class Store:
    """Keeps rows for as long as they can be fetched. Any thread may use it."""

    def __init__(self, *, spill: bool) -> None:
        self._room = HELD_BYTES if spill else np.inf
        self._cipher = AESGCM(AESGCM.generate_key(256))
        self._lock = Lock()
        self._file: BufferedRandom | None = None

    def put(self, cells: Cells) -> Fetch:
        with self._lock:
            self._room -= sum(values.nbytes for values in cells.values())
            if self._room >= 0:
                return lambda: cells
        columns, size = [], 0
        for name, values in cells.items():
            place = slice(size, size := size + values.nbytes + TAG_BYTES)
            columns.append(_Column(name, values.dtype, len(values), os.urandom(NONCE_BYTES), place))
        sealed = np.empty(size, np.uint8).data
        for name, _, _, nonce, place in columns:
            self._cipher.encrypt_into(nonce, _bytes(cells[name]), None, sealed[place])
        try:
            return partial(self._fetch, *self._append(sealed), size, columns)
        except OSError as error:
            raise HushstatError(
                f"Cannot write in {gettempdir()}: {error.strerror}. A table this large waits "
                "there, encrypted, at up to 8 bytes a cell (16 with people): "
                "set TMPDIR to a folder with room."
            ) from None

    def _append(self, sealed: memoryview) -> tuple[BufferedRandom, int]:
        with self._lock:
            if self._file is None:
                self._file = TemporaryFile()  # noqa: SIM115 (it lives as long as the store)
                finalize(self, _discard, self._file)
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(sealed)
            self._file.flush()
            return self._file, start

    def _fetch(self, file: BufferedRandom, start: int, size: int, columns: list[_Column]) -> Cells:
        sealed, cells = np.empty(size, np.uint8).data, {}
        with self._lock:
            file.seek(start)
            file.readinto(sealed)
        for name, dtype, rows, nonce, place in columns:
            cells[name] = np.empty(rows, dtype)
            self._cipher.decrypt_into(nonce, sealed[place], None, _bytes(cells[name]))
        return cells


def _bytes(values: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(values).view(np.uint8).data


def _discard(file: BufferedRandom) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()
