"""Where randomness comes from."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hushstat.threads import cores

MIN_SCALE, MAX_SCALE = 2.0**16, 2.0**58
THREAD_DRAWS = 256
"""The fewest draws that are worth a thread of their own."""


class Randomness(Protocol):
    def gaussian(self, scale: float, size: int) -> NDArray[np.int64]:
        """Draw centred integer noise with standard deviation `scale`."""

    def coins(self) -> np.random.Generator:
        """Return a generator for sampling people. Its draws are never published."""


class SecureRandomness:
    """The source for real releases. It cannot be seeded."""

    def gaussian(self, scale: float, size: int) -> NDArray[np.int64]:
        """Draw OpenDP's exact discrete Gaussian (Canonne, Kamath and Steinke 2020).

        OpenDP saturates silently at the limits of int64, so it draws on zeros, at a scale that
        stays 32 standard deviations clear of them. A large scale also makes the draw a rounding
        of a continuous Gaussian of variance scale² - 64, which the accounting relies on.
        """
        if not MIN_SCALE <= scale <= MAX_SCALE:
            raise ValueError(f"a noise scale of {scale:g} is outside the range that is safe")
        # Not opendp.prelude, which takes seconds to import beside scikit-learn.
        from opendp.domains import atom_domain, vector_domain
        from opendp.measurements import make_gaussian
        from opendp.metrics import l2_distance
        from opendp.mod import enable_features

        enable_features("contrib")
        integers = vector_domain(atom_domain(T="i64"))
        new_sampler = partial(make_gaussian, integers, l2_distance(T="f64"), scale=scale + 1)
        zeros, threads = np.zeros(size, np.int64), min(size // THREAD_DRAWS, cores())
        if threads < 2:
            return np.array(new_sampler()(zeros), np.int64)
        with ThreadPoolExecutor(threads) as pool:
            draws = [pool.submit(new_sampler(), some) for some in np.array_split(zeros, threads)]
        return np.concatenate([some.result() for some in draws], dtype=np.int64)

    def coins(self) -> np.random.Generator:
        return np.random.default_rng()


class SeededRandomness:
    """A fast, repeatable stand-in for simulations. It protects nobody."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def gaussian(self, scale: float, size: int) -> NDArray[np.int64]:
        return np.rint(scale * self._rng.standard_normal(size)).astype(np.int64)

    def coins(self) -> np.random.Generator:
        return self._rng
