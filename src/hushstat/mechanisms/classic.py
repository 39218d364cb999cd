"""The four classic mechanisms, as pure functions of Σ z zᵀ for rows no longer than 1.

They draw floating-point noise, which can leak in its last digits, so they are for study. Every
array may carry leading batch axes.
"""

from dataclasses import dataclass

import numpy as np

from hushstat.arrays import Flags, Floats
from hushstat.blocks import Table
from hushstat.layout import Layout
from hushstat.mechanisms.calibration import Calibration
from hushstat.mechanisms.ellipsoids import balanced, numeric_axes
from hushstat.moments import Moments
from hushstat.privacy.frame import Frame, People
from hushstat.privacy.integers import exact
from hushstat.privacy.statistics import Gram


@dataclass(frozen=True)
class Draw:
    raw: Floats
    """What the mechanism outputs, on the scale of Σ z zᵀ."""
    matrix: Floats
    """The same less its known bias."""
    shape: Floats
    """Ω, such that Var(aᵀEb) = (aᵀΩa)(bᵀΩb) + (aᵀΩb)²."""

    def moments(self, columns: Floats, rows: float | Floats, loose: Flags | None = None) -> Moments:
        """Move to coordinates in which Ω is the identity. Data columns are `columns` @ z."""
        values, vectors = np.linalg.eigh(self.shape)
        root = (vectors * np.sqrt(values)[..., None, :]) @ vectors.mT
        unroot = (vectors / np.sqrt(values)[..., None, :]) @ vectors.mT
        return Moments(columns @ root, unroot @ self.matrix @ unroot, 1.0, rows, rows, loose=loose)


def draw(gram: Floats, calibration: Calibration, rng: np.random.Generator) -> Draw:
    strength, degrees = calibration.strength, calibration.degrees
    size = gram.shape[-1]
    ridge = strength * np.eye(size)
    match calibration.mechanism:
        case "analyze_gauss":
            noise = np.triu(rng.standard_normal(gram.shape))
            noise += noise.mT
            noise[..., range(size), range(size)] *= calibration.diagonal / 2
            raw = gram + strength * noise
            return Draw(raw, raw, ridge)
        case "wishart":
            factor = wishart_factor(degrees, gram.shape, rng)
            raw = gram + strength * factor @ factor.mT
            return Draw(raw, raw - degrees * ridge, np.sqrt(degrees) * ridge)
        case "johnson_lindenstrauss":
            factor = wishart_factor(degrees, gram.shape, rng) / np.sqrt(degrees)
        case _:
            factor = np.asarray(np.linalg.inv(wishart_factor(degrees, gram.shape, rng)).mT, float)
            factor *= np.sqrt(degrees - size - 1)
    factor = np.linalg.cholesky(gram + ridge) @ factor
    raw = factor @ factor.mT
    return Draw(raw, raw - ridge, raw / np.sqrt(degrees))


def wishart_factor(degrees: float, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Return A with A Aᵀ ~ Wishart(`degrees`, I), by Bartlett's decomposition."""
    size = shape[-1]
    factor = np.tril(rng.standard_normal(shape), -1)
    squares = rng.chisquare(degrees - np.arange(size), shape[:-1])
    factor[..., range(size), range(size)] = np.sqrt(squares)
    return factor


def unit_ball(layout: Layout) -> Floats:
    """Return the `columns` under which no declared row is longer than 1."""
    return np.asarray(balanced(layout) * np.sqrt(len(layout.low) + 1))


def study_moments(
    table: Table, layout: Layout, calibration: Calibration, rng: np.random.Generator
) -> Moments:
    """Run a classic mechanism on a table with one unweighted row a person."""
    frame, size = Frame.around(unit_ball(layout) * 1.0005), len(layout.low) + 1
    total = np.zeros(size * (size + 1) // 2, object)
    for part in table.map(lambda block: exact(Gram()(People(block, frame), rng))):
        total += part
    noisy = draw(Gram.matrix(total.astype(float) / Gram.unit), calibration, rng)
    constant = frame.columns[0]
    rows = max(float(constant @ noisy.matrix @ constant), 1.0)
    return noisy.moments(frame.columns, rows, numeric_axes(layout))
