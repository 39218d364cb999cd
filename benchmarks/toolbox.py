"""Coverage of the analyst's tests and intervals, with real tables resampled as populations.

A test "covers" when it keeps a true hypothesis. The truth is the same method on the whole table.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import hushstat as hs
from hushstat.analyst import Guarantee
from hushstat.inference import exact_moments
from hushstat.mechanisms import MECHANISMS
from hushstat.privacy.accounting import mu_of
from hushstat.privacy.noise import SeededRandomness
from hushstat.privacy.wall import Wall
from hushstat.sources import open_table
from hushstat.sources.memory import MemoryTable

EPSILONS = (0.5, 1.0, 5.0, np.inf)  # the last stands for the non-private method
INSTRUMENTS = {  # name: (endogenous regressors, instruments, first-stage F on 10,000 rows, about)
    "strong": (1, 1, 900),
    "weak": (1, 1, 9),
    "irrelevant": (1, 1, 0),
    "4 strong": (1, 4, 400),
    "4 weak": (1, 4, 6),
    "4 irrelevant": (1, 4, 0),
    "2 of 3 strong": (2, 3, 900),
    "2 of 3 weak": (2, 3, 9),
}


def publish(design, values, epsilon, rng):
    if np.isinf(epsilon):
        return hs.Release(design, exact_moments(values), Guarantee(epsilon, 0, epsilon), "exact")
    mu = mu_of(epsilon, 1e-6)
    wall = Wall(MemoryTable.of(values, threads=1), design.layout, mu, SeededRandomness(rng))
    outcome = MECHANISMS["whitened"](wall, True)
    guarantee = Guarantee(epsilon, 1e-6, mu)
    return hs.Release(design, outcome.moments, guarantee, "whitened", outcome.clipping)


def keeps(fit, truth, names):
    """Return a stand-in for an interval around 0 that covers if the joint test keeps the truth."""
    kept = fit.wald_test([f"{name} = {truth[name]:.17g}" for name in names]).pvalue > 0.05
    return [[0, 0, 0] if kept else [0, 1, 1]]


def real_table(path, rows, rng):
    """Return a design, a way to draw samples, and a way to get (estimate, low, high) from each."""
    design = hs.Schema.load(path).design()
    blocks = open_table(path.with_suffix(".csv"), design).map(lambda block: block.values)
    values = np.hstack(list(blocks))
    outcome, *terms = design.terms
    formula = f"{outcome.name} ~ {' + '.join(term.name for term in terms)}"
    population = publish(design, values, np.inf, rng)
    truth = population.ols(formula).params
    slopes = list(truth.index[1:])
    sums = [f"{a} - 2*{b}" for a, b in pairwise(slopes)]
    raw = pd.read_csv(path.with_suffix(".csv")).dropna()
    newcomers = raw.iloc[rng.choice(len(raw), 300)]
    observed = design.code(
        {
            name: newcomers[name].map(getattr(column, "code", float)).to_numpy()
            for name, column in design.schema.columns.items()
        }
    )[0]

    def measure(release):
        fit, described = release.ols(formula), release.describe()
        _, low, high = fit.predict(newcomers, "prediction").to_numpy().T
        return {
            "Wald, all slopes": keeps(fit, truth, slopes),
            "Wald, last three": keeps(fit, truth, slopes[-3:]),
            "lincom": fit.lincom(sums)[["estimate", "low", "high"]],
            "R-squared": [[fit.rsquared, *fit.rsquared_conf_int()]],
            "predict, mean": fit.predict(newcomers[:5], "confidence"),
            "predict, outcome": np.column_stack([observed, low, high]),
            "mean or share": described.iloc[:, :3],
            "sd": described.iloc[:, 3:].dropna(),
            "corr": release.corr(),
        }

    def draw():
        return values[:, rng.integers(values.shape[1], size=rows or values.shape[1])]

    return design, draw, measure, {k: np.asarray(v)[:, 0] for k, v in measure(population).items()}


def instrumented(endogenous, instruments, strength, rng, rows=10_000):
    """Simulate strong endogeneity (a correlation of 0.8) and uneven variance."""
    ds, zs = [f"d{i}" for i in range(endogenous)], [f"z{i}" for i in range(instruments)]
    design = hs.Schema({name: hs.Numeric(-50, 50) for name in ["y", "x", *ds, *zs]}).design()
    formula = f"y ~ x + [{' + '.join(ds)} ~ {' + '.join(zs)}]"
    truth = pd.Series(1.0, ["Intercept", "x", *ds])
    first_stage = np.sqrt(strength / rows) * (1 - 2 * np.eye(endogenous, instruments))

    def draw():
        x, shock, *z = rng.normal(size=(2 + instruments, rows))
        d = first_stage @ z + x / 2 + 0.8 * shock + 0.6 * rng.normal(size=(endogenous, rows))
        return np.vstack([1 + x + d.sum(axis=0) + shock * np.sqrt(0.5 + z[0] ** 2 / 2), x, d, z])

    def measure(release):
        fit = release.iv(formula)
        tidy = fit.tidy()[["estimate", "low", "high"]]
        return {
            "iv, endogenous": tidy[2:],
            "iv, exogenous": tidy[:2],
            "iv, Wald": keeps(fit, truth, truth.index[1:]),
        }

    return design, draw, measure, {"iv, endogenous": 1, "iv, exogenous": 1, "iv, Wald": 0}


def simulate(name, population, trials, rng):
    """Yield a record for each interval of each method, at each epsilon."""
    design, draw, measure, truths = population
    ends = defaultdict(list)
    for _ in range(trials):
        values = draw()
        # With a level that nobody in the sample has, there is no non-private fit.
        for epsilon in EPSILONS if np.ptp(values, axis=1).all() else EPSILONS[:-1]:
            for method, figures in measure(publish(design, values, epsilon, rng)).items():
                ends[method, epsilon].append(np.asarray(figures, dtype=float)[:, 1:])
    for (method, epsilon), found in ends.items():
        low, high = np.transpose(found)
        truth = np.reshape(truths[method], (-1, 1))
        coverage = ((low <= truth) & (truth <= high)).mean(axis=1)
        widths = np.median(high - low, axis=1)
        if method == "predict, outcome":  # its promise is for a row drawn at random
            coverage, widths = [coverage.mean()], [np.median(widths)]
        for item, (covered, width) in enumerate(zip(coverage, widths, strict=True)):
            yield {"method": method, "table": name, "epsilon": epsilon, "item": item,
                   "coverage": covered, "width": width}  # fmt: skip


def report(records):
    keys = ["method", "table", "item"]
    exact = records[np.isinf(records.epsilon)].drop(columns="epsilon")
    results = records.merge(exact, on=keys, suffixes=("", "_exact"))
    results["widening"] = results.width / results.width_exact
    cells = results.groupby(["method", "epsilon"], sort=False).agg(
        mean=("coverage", "mean"), worst=("coverage", "min"), widening=("widening", "median")
    )
    print(cells.unstack(sort=False).round(3).to_string())
    short = results[results.coverage < np.minimum(0.9, results.coverage_exact - 0.03)]
    print(f"\n{len(short)} of {len(results) - len(exact)} private intervals fall short:")
    print(short[[*keys, "epsilon", "coverage", "coverage_exact"]].to_string(index=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[2] / "shared" / "data"
    parser.add_argument("--data", type=Path, default=default, help="NAME.csv beside NAME.toml")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--rows", type=int, default=10_000, help="0 keeps each table's own size")
    parser.add_argument("--only", choices=["tables", "iv"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, populations = np.random.default_rng(options.seed), {}
    if options.only != "iv":
        if not (paths := sorted(options.data.glob("*.toml"))):
            parser.error(f"there is no schema in {options.data}")
        populations |= {path.stem: real_table(path, options.rows, rng) for path in paths}
    if options.only != "tables":
        populations |= {name: instrumented(*shape, rng) for name, shape in INSTRUMENTS.items()}
    runs = (simulate(name, each, options.trials, rng) for name, each in populations.items())
    report(pd.DataFrame(record for run in runs for record in run))


if __name__ == "__main__":
    with threadpool_limits(1):  # more threads only slow matrices this small
        main()
