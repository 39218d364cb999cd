"""Where the rows of CSV text end, how many fields each has, and whether its quotes are in order.

Each kind of character becomes a set of positions with one bit for each byte, so that NumPy can
look at 64 bytes at a time. The idea is from Langdale and Lemire (2019).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushstat.arrays import Indices

Bits = NDArray[np.uint64]


@dataclass(frozen=True)
class Records:
    """The rows that come before the first stray or unclosed quote."""

    bounds: Indices
    """Where each row starts, and then where the last one ends."""
    fields: Indices

    @classmethod
    def of(cls, text: bytes, separator: str) -> "Records":
        r"""Scan lines that each end with a line feed.

        >>> Records.of(b'1,"a,\n""b"" c"\n\n2,c"\n3,d\n', ",")
        Records(bounds=array([ 0, 15, 16]), fields=array([2, 1]))
        """
        codes = np.frombuffer(text, np.uint8)
        separators, feeds = _bits(codes == ord(separator)), _bits(codes == ord("\n"))
        sound = len(text)
        if b'"' in text:
            quotes = _bits(codes == ord('"'))
            outside = ~_odd_so_far(quotes)
            separators, feeds = separators & outside, feeds & outside
            plain = outside & ~(separators | feeds | quotes)
            strays = quotes & _after(plain) | plain & _after(quotes)
            sound = _positions(strays)[0] if strays.any() else sound
        ends = _positions(feeds)
        ends = ends[: np.searchsorted(ends, sound)]
        return cls(np.append(0, ends + 1), np.diff(_count_before(separators, ends), prepend=0) + 1)


def _bits(flags: NDArray[np.bool_]) -> Bits:
    packed = np.packbits(flags, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _positions(bits: Bits) -> Indices:
    octets = bits.view(np.uint8)
    used = np.flatnonzero(octets != 0)  # most are empty, and need not be unpacked
    found = np.flatnonzero(np.unpackbits(octets.take(used), bitorder="little").view(bool))
    return used.take(found >> 3) * 8 + (found & 7)


def _after(bits: Bits) -> Bits:
    """Move every position on by one."""
    moved = np.asarray(bits << 1, np.uint64)
    moved[1:] |= bits[:-1] >> 63
    return moved


def _odd_so_far(bits: Bits) -> Bits:
    """Return the positions up to and including which an odd number are set."""
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)  # all ones after an odd word
    return odd


def _count_before(bits: Bits, positions: Indices) -> Indices:
    words, offsets = positions >> 6, (positions & 63).astype(np.uint64)
    through = np.cumsum(np.bitwise_count(bits), dtype=np.intp)
    return np.asarray(through[words] - np.bitwise_count(bits[words] >> offsets))
