"""Blocks hold whole people, and carry their weights."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm

from hushstat.errors import HushstatError
from hushstat.inference import exact_moments, least_squares
from hushstat.schema import Numeric, Schema
from hushstat.sources import frames, memory, open_table, store, table

DESIGN = Schema({"x": Numeric(0, 1e6)}, person="id").design()


def people(opened):
    """Return each person's values of x."""
    runs = opened.map(lambda block: np.split(block.values[0], block.starts[1:]))
    return sorted(sorted(person.tolist()) for run in runs for person in run)


@pytest.mark.parametrize("room", [0, 3000, 10**6])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
def test_shuffled_rows_reproduce_weighted_clustered_errors(form, room, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "CODED_CELLS", room // 10)
    monkeypatch.setattr(store, "HELD_BYTES", room)
    monkeypatch.setattr("hushstat.sources.people.HAND_ROWS", 4)
    monkeypatch.setattr("hushstat.sources.people.SHARE_ROWS", 4)
    monkeypatch.setattr(frames, "PART_ROWS", 70)
    rng = np.random.default_rng(0)
    person, x, w = rng.integers(60, size=300), rng.normal(size=300), rng.uniform(0, 6, 300)
    data = frame = pl.DataFrame({"id": person, "y": x + np.sin(person), "x": x, "w": w})
    if form != "frame":
        for name, half in (("a", frame[:150]), ("b", frame[150:].cast({"id": pl.Float64}))):
            getattr(half, f"write_{form}")(tmp_path / f"{name}.{form}")
        data = tmp_path / f"*.{form}"
    columns = {"y": Numeric(-9, 9), "x": Numeric(-9, 9), "w": Numeric(1, 5)}
    opened = open_table(data, Schema(columns, person="id", weight="w").design(), block_rows=16)
    (block,) = memory.merged(opened.map(lambda block: block))
    assert opened.people == block.people == len(set(person))
    assert np.sort(block.weights) == pytest.approx(np.sort(w).clip(1, 5) / 5)

    moments = exact_moments(block.values, block.weights, block.starts)
    ours = least_squares(moments, moments.columns[[0, 2]], moments.columns[1], robust=True)
    model = sm.WLS(frame["y"].to_numpy(), sm.add_constant(x), w.clip(1, 5))
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": person})
    assert ours.params == pytest.approx(theirs.params)
    assert ours.coefficients.error == pytest.approx(theirs.bse)

    some = people(opened.sample(0.5, rng))
    assert 10 < len(some) < 50
    assert all(rows in people(opened) for rows in some[:3])


def test_an_id_is_recognised_however_it_is_saved(tmp_path):
    long = 2**53
    saved = [
        pl.Series([1, 100_000, long, long + 1, None]),
        pl.Series([" 1", "1e+05", f"{long}.0", f"+0{long + 1}", "NA"]),
        pl.Series(["1,0", "100,000", f" {long}", f"'{long + 1}", " "]),
        pl.Series([1.0, 1e5, None, None, np.nan]),
        pl.Series([1, 100_000, long, long + 1, None], dtype=pl.Decimal(38, 3)),
    ]
    for at, ids in enumerate(saved):
        pl.DataFrame({"id": ids, "x": range(5)}).write_parquet(tmp_path / f"{at}.parquet")
    assert people(open_table(tmp_path, DESIGN)) == [[0] * 5, [1] * 5, [2] * 4, [3] * 4]


@pytest.mark.parametrize(
    "ids",
    [
        pd.array([2**60, 2**60 + 1, 2**60, None], dtype="Int64"),
        ["9" * 30, "9" * 29 + "8", "0" + "9" * 30 + ".0", ""],
        ["Zoë 7", "12e345", " ZOE\u0308  7", None],
        [1.5, 2.5, "1.50", np.nan],
    ],
)
def test_other_ids_stay_distinct(ids):
    assert people(open_table(pd.DataFrame({"id": ids, "x": range(4)}), DESIGN)) == [[0, 2], [1]]


@pytest.mark.parametrize("ids", [[1, 2.0**53], np.float32([1, 2**24]), ["1", "1.23457E+17"]])
def test_a_rounded_id_is_refused(ids):
    with pytest.raises(HushstatError, match=r"Row 2 .* rounded"):
        open_table(pd.DataFrame({"id": ids, "x": 0}), DESIGN)


def test_a_person_with_a_million_rows_is_in_one_block():
    ids = np.full(10**6 + 2, 5)
    ids[[7, 500_000]] = 1, 9
    opened = open_table(pd.DataFrame({"id": ids, "x": 0}), DESIGN)
    assert [*map(len, people(opened))] == [1, 1, 10**6]
