"""Where parsed rows wait between passes: in memory, and past a limit in an encrypted file.

The file has no name and its key is never written down, so nobody can read what a crash leaves.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from io import BufferedRandom
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import Any
from weakref import finalize

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESOCB3
from numpy.typing import NDArray

from hushstat.errors import HushstatError
from hushstat.schema.quantities import Cells
from hushstat.sources.cells import length

HELD_BYTES = 1 << 26
NONCE_BYTES, TAG_BYTES = 12, 16

Fetch = Callable[[], Cells]
"""Returns some stored rows, as often as it is called."""


class Store:
    """Keeps rows for as long as they can be fetched. Any thread may use it."""

    def __init__(self, *, spill: bool) -> None:
        self._room = HELD_BYTES if spill else np.inf
        self._cipher = AESOCB3(AESOCB3.generate_key(256))
        self._lock, self._end = Lock(), 0

    def put(self, cells: Cells) -> Fetch:
        size = _sealed_size(cells)
        with self._lock:
            self._room -= size
            if self._room >= 0:
                return lambda: cells
            start, self._end = self._end, self._end + size
        sealed = np.empty(size, np.uint8).data
        for nonce, plain, secret in _columns(cells, sealed, start):
            self._cipher.encrypt_into(nonce, plain, None, secret)
        try:
            with self._lock:
                self._file.seek(start)
                self._file.write(sealed)
                self._file.flush()
        except OSError as error:
            raise HushstatError(
                f"Cannot write in {gettempdir()}: {error.strerror}. A table this large waits "
                "there, encrypted, while it is released: set TMPDIR to a folder with more room."
            ) from None
        types = {name: values.dtype for name, values in cells.items()}
        return partial(self._fetch, start, length(cells), types)

    def _fetch(self, start: int, rows: int, types: dict[str, np.dtype[Any]]) -> Cells:
        cells = {name: np.empty(rows, dtype) for name, dtype in types.items()}
        sealed = np.empty(_sealed_size(cells), np.uint8).data
        with self._lock:
            self._file.seek(start)
            self._file.readinto(sealed)
        for nonce, plain, secret in _columns(cells, sealed, start):
            self._cipher.decrypt_into(nonce, secret, None, plain)
        return cells

    @cached_property
    def _file(self) -> BufferedRandom:
        file = TemporaryFile()  # noqa: SIM115 (it lives as long as the store)
        finalize(self, _discard, file)
        return file


def _sealed_size(cells: Cells) -> int:
    return sum(values.nbytes + TAG_BYTES for values in cells.values())


def _columns(
    cells: Cells, sealed: memoryview, start: int
) -> Iterator[tuple[bytes, memoryview, memoryview]]:
    """Yield each column's nonce, its bytes, and their place in `sealed`.

    The nonce is the column's position in the file, so none is used twice.
    """
    offset = 0
    for values in cells.values():
        end = offset + values.nbytes + TAG_BYTES
        yield (start + offset).to_bytes(NONCE_BYTES), _bytes(values), sealed[offset:end]
        offset = end


def _bytes(values: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(values).view(np.uint8).data


def _discard(file: BufferedRandom) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()
