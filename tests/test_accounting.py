"""The price of noise, and the noise itself."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import integrate, stats

from hushstat import HushstatError
from hushstat.privacy.accounting import delta_of, mu_of
from hushstat.privacy.noise import SecureRandomness


@pytest.mark.parametrize(
    ("epsilon", "delta", "sd"), [(0.5, np.exp(-10), 6.2986), (1, 1e-6, 4.2247)]
)
def test_known_noise_levels(epsilon, delta, sd):
    assert 1 / mu_of(epsilon, delta) == pytest.approx(sd, abs=1e-4)


@pytest.mark.parametrize("epsilon", [0.01, 0.5, 5, 100])
@pytest.mark.parametrize("delta", [1e-30, 1e-6, 0.01])
def test_mu_spends_all_of_delta_and_no_more(epsilon, delta):
    assert 0.9999 * delta < delta_of(mu_of(epsilon, delta), epsilon) <= delta


def test_delta_is_the_hockey_stick_divergence():
    def excess(x):
        return max(stats.norm.pdf(x - 0.8) - np.exp(0.7) * stats.norm.pdf(x), 0)

    assert delta_of(0.8, 0.7) == pytest.approx(integrate.quad(excess, 0, 12)[0], rel=1e-6)


@pytest.mark.parametrize("bad", [0, -1, 1e9, np.nan, np.inf, "1", None, True])
def test_a_bad_budget_is_named(bad):
    with pytest.raises(HushstatError, match="epsilon must be"):
        mu_of(bad, 1e-6)
    with pytest.raises(HushstatError, match="delta must be"):
        mu_of(1, bad)


def test_secure_noise_is_gaussian_at_the_stated_scale():
    """The sampler cannot be seeded, so the false-alarm rate is set at 1e-9."""
    draws = SecureRandomness().gaussian(2.0**45, 20_000) / 2.0**45
    assert stats.kstest(draws, "norm").pvalue > 1e-9
    assert stats.kstest(draws * 0.7, "norm").pvalue < 1e-9


FORKING = """
import multiprocessing
from hushstat.privacy.noise import SecureRandomness

def draw(size):
    return SecureRandomness().gaussian(2.0**57, size)

print(*draw(10))
with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    for draws in pool.map(draw, [10, 10, 1000, 1000], chunksize=1):
        print(*draws)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_thread_or_forked_process_repeats_the_noise_of_another():
    """Shared noise would cancel between two releases. Chance repeats a draw 1 time in 1e11."""
    draws = subprocess.check_output([sys.executable, "-c", FORKING]).split()
    assert len(set(draws)) == len(draws) == 2030


@pytest.mark.parametrize("scale", [0.0, 100.0, 2.0**62, np.nan])
def test_unsafe_scales_are_refused(scale):
    with pytest.raises(ValueError, match="noise scale"):
        SecureRandomness().gaussian(scale, 1)
