"""Tables to time on, and the work that is timed."""

import numpy as np
import pandas as pd

import hushstat as hs

BUDGET = {"epsilon": 1, "delta": 1e-6, "ledger": None}
RELEASE_OPTIONS = "--epsilon", 1, "--delta", 1e-6, "--no-ledger", "--out", "out.json", "--force"
CPS_MODEL = (
    "log(wage) ~ education + experience + I(experience**2) + ethnicity + smsa + region + parttime"
)
rng = np.random.default_rng(0)


def normal(rows, columns=10):
    table = pd.DataFrame(rng.standard_normal((columns, rows)).T).add_prefix("x")
    table = table.rename(columns={"x0": "y"})
    table["y"] += 0.3 * table["x1"]
    return table


def bounds(names):
    return {name: hs.Numeric(-100, 100) for name in names if name[0] in "xy"}


def formula(schema):
    outcome, *others = (term.name for term in schema.design().terms)
    return f"{outcome} ~ {' + '.join(others)}"


def private_fit(data, schema, **options):
    return lambda: hs.release(data, schema, **BUDGET, **options).ols(formula(schema)).bse
