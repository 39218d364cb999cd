"""Releases of tables that are in memory."""

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
import statsmodels.formula.api as smf

import hushstat as hs
from benchmarks.speed.tables import BUDGET, CPS_MODEL, bounds, formula, normal, private_fit, rng
from benchmarks.speed.timing import compare, peak_of_call
from hushstat.examples import CPS_DATA, CPS_SCHEMA

ROWS = 10_000_000


def memory():
    ten_columns()
    with_factors()


def time_fit(task, data, schema, peers, repeats=2):
    ours = private_fit(data, schema)
    compare(task, ours, peers, repeats, peak_of_call(ours))


def ten_columns():
    from diffprivlib.models import LinearRegression

    table = normal(ROWS)
    schema, matrix = hs.Schema(bounds(table)), table.to_numpy()
    design, y = sm.add_constant(matrix[:, 1:]), matrix[:, 0]
    rival = LinearRegression(epsilon=1, bounds_X=(-100, 100), bounds_y=(-100, 100))
    ordinary = {"statsmodels OLS": lambda: sm.OLS(y, design).fit().bse}
    peers = {
        "diffprivlib": lambda: rival.fit(matrix[:, 1:], y),
        "X.T @ X": lambda: matrix.T @ matrix,
    }
    time_fit("10M × 10, pandas", table, schema, ordinary | peers, 5)
    frame = pl.from_pandas(table)
    time_fit("10M × 10, Polars", frame, schema, ordinary)
    time_fit("10M × 10, Polars, lazy", frame.lazy(), schema, ordinary)
    time_fit("10M × 10, Arrow", frame.to_arrow(), schema, ordinary)
    skewed = table.assign(y=np.exp(table["y"]), x1=np.exp(table["x1"]))
    time_fit("10M × 10, two long tails", skewed, schema, ordinary)
    compare("10M × 10, split in two", lambda: hs.split_release(table, schema, **BUDGET), ordinary)

    table["wt"], table["id"] = rng.uniform(1, 9, ROWS), rng.integers(ROWS // 5, size=ROWS)
    schema = hs.Schema(bounds(table) | {"wt": hs.Numeric(0, 10)}, weight="wt")
    weighted = {"statsmodels WLS": lambda: sm.WLS(y, design, table["wt"]).fit().bse}
    time_fit("10M × 10, weighted", table, schema, weighted)
    by_person = {"cov_type": "cluster", "cov_kwds": {"groups": table["id"].to_numpy()}}
    clustered = {"statsmodels, clustered": lambda: sm.OLS(y, design).fit(**by_person).bse}
    time_fit("10M × 10, 2M people", table, hs.Schema(bounds(table), person="id"), clustered)


def with_factors():
    table, levels = normal(ROWS // 2, 13), {"a": "pqr", "b": "pqrst", "c": "pqrstuv"}
    for name, labels in levels.items():
        codes = rng.integers(len(labels), size=len(table))
        table[name] = pd.Categorical.from_codes(codes, [*labels])
    schema = hs.Schema(bounds(table) | {n: hs.Categorical([*v]) for n, v in levels.items()})
    time_fit("5M × 25, three factors", table, schema, by_formula(formula(schema), table))


def small():
    survey, schema = pd.read_csv(CPS_DATA), hs.Schema.load(CPS_SCHEMA)
    peers = by_formula(CPS_MODEL.replace("log", "np.log"), survey)
    time_fit("cps1988, pandas", survey, schema, peers, 9)
    time_fit("cps1988, CSV", CPS_DATA, schema, peers, 9)
    for rows, columns in ((2_000, 4), (100_000, 10), (100_000, 20), (100_000, 40)):
        table = normal(rows, columns)
        schema = hs.Schema(bounds(table))
        time_fit(f"{rows:,} × {columns}", table, schema, by_formula(formula(schema), table), 5)


def by_formula(model, table):
    return {"statsmodels formula": lambda: smf.ols(model, table).fit().bse}
