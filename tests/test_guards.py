"""The guards as users hold them."""

import copy
import re
import sqlite3
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hushstat as hs
from hushstat.guards.noise import Noise

X = np.linspace(0, 1, 20_000)
TABLE = pd.DataFrame({"x": X, "y": X > 0.3})
MODEL = SimpleNamespace(predict=lambda features: np.asarray(features)[:, 0] > 0.5)


def x(rows):
    return rows["x"]


def holds(answer, truth):
    return answer.low <= truth <= answer.high and answer.high - answer.low < 0.1 * max(truth, 1)


@pytest.mark.parametrize("kind", ["pandas", "polars", "array", "pair", "file"])
def test_every_kind_of_holdout(kind, tmp_path):
    """The noise is real, but the interval is over six of its deviations: false alarms 1e-8."""
    TABLE.astype(float).to_csv(tmp_path / "rows.csv", index=False)
    holdout, label = {
        "pandas": (TABLE, "y"),
        "polars": (pl.from_pandas(TABLE), "y"),
        "array": (TABLE.to_numpy(float), 1),
        "pair": ((TABLE[["x"]], TABLE[["y"]]), None),
        "file": (tmp_path / "rows.csv", "y"),
    }[kind]
    guard = hs.Guard(holdout, 3, 0.9999, label=label, path=tmp_path / "g")
    assert guard.accuracy(MODEL).value == pytest.approx(0.8, abs=0.05)
    assert holds(hs.FreshGuard(holdout, [1], 0.999999, label=label).accuracy(MODEL), 0.8)
    assert hs.VerdictGuard(holdout, 3, label=label).check(MODEL, 0.75, 0.85)


def test_text_in_a_file_is_the_same_in_every_part(tmp_path, monkeypatch):
    monkeypatch.setattr("hushstat.sources.delimited.PART_CHARACTERS", 50)
    (tmp_path / "rows.csv").write_text("x,code\n" + "1,007\n" * 39 + "2, 007\n4,\n" + "3,K1\n" * 59)
    guard = hs.FreshGuard(tmp_path / "rows.csv", [2])
    answers = guard.means([lambda rows: rows["code"] == "007", lambda rows: rows["code"].isna()])
    assert [answer.value for answer in answers] == [0.4, 0.01]


def test_a_stray_word_among_numbers_is_refused(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n1,NA\n2,0\n3,#DIV/0!\n4,1\n5,\n")
    with pytest.raises(hs.HushstatError, match=r"'y' of .* mostly numbers, but also '#DIV/0!'"):
        hs.Guard(tmp_path / "rows.csv", 5)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("last", ["dog", None])
def test_labels_may_be_text_or_missing(frame, last):
    model = SimpleNamespace(predict=lambda features: np.full(len(features), "cat", object))
    guard = hs.FreshGuard(frame({"x": [1, 2], "y": ["cat", last]}), [1], label="y")
    assert guard.accuracy(model).value == 0.5


def test_the_real_sampler_has_the_planned_scale():
    """Five standard errors, since this noise cannot be seeded: false alarms 1 in a million."""
    guard = hs.Guard(X, queries=1000)
    values = [answer.value for answer in guard.means([lambda rows: rows > 0.5] * 1000)]
    assert abs(np.std(values) / Noise(len(X), 1000).sigma - 1) < 5 / np.sqrt(2000)
    assert guard.remaining == 0


def test_ranges_clamping_and_missing_values():
    guard = hs.FreshGuard(TABLE, [3, 1, 1], label="y")
    odd = [lambda r: r["x"] + np.inf, lambda r: r["x"] * np.nan, lambda r: [pd.NA] * len(r)]
    assert [answer.value for answer in guard.means(odd, bounds=(-5, 5))] == [5, -5, -5]
    assert guard.loss(MODEL, lambda y, _: y * np.nan, bounds=(0, 9)).value == 9
    assert guard.mean(lambda rows: 100 * rows["x"], bounds=(0, 200)).value == pytest.approx(
        50, abs=3
    )


@pytest.mark.parametrize("kind", [np.int8, np.float16, np.float32])
def test_bounds_may_be_small_numpy_numbers(kind):
    answer = hs.FreshGuard(TABLE, [1]).mean(x, bounds=(kind(-100), kind(100)))
    assert answer.value == pytest.approx(0.5)


def test_verdicts_follow_the_direction_of_the_score():
    guard = hs.VerdictGuard(TABLE, 9, label="y")
    good = SimpleNamespace(predict=lambda features: features["x"] > 0.3)
    assert (str(guard.better(good, MODEL)), str(guard.better(MODEL, good))) == ("yes", "not shown")
    assert guard.better(good, MODEL, loss=np.not_equal)
    assert guard.better(x, lambda rows: rows["x"] - 0.001)
    assert not guard.better(x, x)
    found = guard.check(lambda rows: 10 * rows["x"], 1, 2, bounds=(0, 10))
    assert not found
    assert holds(found, 5)


def test_rounds_get_disjoint_rows_across_restarts(tmp_path):
    seen = []
    for _ in range(2):
        guard, lent = hs.FreshGuard(X, [1, 1], path=tmp_path / "g"), []
        guard.mean(lambda rows, lent=lent: lent.append(rows) or rows)
        seen += lent[0].tolist()
    assert sorted(seen) == X.tolist()


@pytest.mark.parametrize(
    "query",
    [
        lambda r: r["x"] > r["x"].mean(),
        lambda r: r["x"].rank(pct=True),
        lambda r: r["y"] == (X > 0.5),  # predictions made beforehand
    ],
)
def test_queries_across_rows_are_refused_and_charged(query):
    guard = hs.Guard(TABLE, 5)
    with pytest.raises(hs.HushstatError, match="that row alone"):
        guard.mean(query)
    assert guard.remaining == 4


def test_errors_quote_no_row_and_typos_are_free():
    guard = hs.Guard(pd.DataFrame({"name": ["Ada", "Bob"]}), 5)
    with pytest.raises(hs.HushstatError, match="at no cost, with KeyError: 'x'"):
        guard.mean(x)
    with pytest.raises(hs.HushstatError, match="withheld") as caught:
        guard.mean(lambda rows: rows["name"].map(float))
    assert "Ada" not in "".join(traceback.format_exception(caught.value))
    assert guard.remaining == 4


def test_nothing_changes_the_holdout():
    def scribble(rows):
        rows["x"] = 1.0
        return rows["x"]

    table = TABLE.assign(x=0.0)
    guard = hs.FreshGuard(table, [2])
    table["x"] = 0.5
    assert [answer.value for answer in guard.means([scribble, x])] == [1, 0]
    with pytest.raises(hs.HushstatError, match="read-only"):
        hs.Guard(X, 1).mean(lambda rows: np.negative(rows, out=rows))


def ask_until_spent(path):
    guard, answers = hs.VerdictGuard(TABLE, 20, path=path), 0
    with suppress(hs.HushstatError):
        while guard.check(x, 0.4, 0.6):
            answers += 1
    return answers


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_racing_processes_share_one_budget(tmp_path):
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        assert sum(pool.map(ask_until_spent, [tmp_path / "g"] * 2)) == 20
    with pytest.raises(hs.HushstatError, match=r"spent.*collect new rows"):
        hs.VerdictGuard(TABLE, 20, path=tmp_path / "g").better(x, x)


def test_a_file_is_tied_to_its_rows_and_settings(tmp_path):
    path = tmp_path / "g"
    hs.Guard(TABLE, 5, path=path).mean(x)
    assert hs.Guard(pl.from_pandas(TABLE), 5, path=path).remaining == 4
    for reopen, message in [
        (lambda: hs.Guard(TABLE[1:], 5, path=path), "other rows"),
        (lambda: hs.Guard(TABLE, 6, path=path), "queries=5"),
        (lambda: hs.VerdictGuard(TABLE, 5, path=path), "noise"),
        (lambda: (path.write_bytes(b""), hs.Guard(TABLE, 5, path=path)), "damaged"),
    ]:
        with pytest.raises(hs.HushstatError, match=message):
            reopen()


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_file_is_for_its_owner_alone_on_any_drive(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(Path, "hardlink_to", Mock(side_effect=PermissionError))
    hs.Guard(TABLE, 5, path=tmp_path / "g").mean(x)
    assert hs.Guard(TABLE, 5, path=tmp_path / "g").remaining == 4
    (file,) = tmp_path.iterdir()
    assert sys.platform == "win32" or file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("harm", [b'{"strategy\0', b'{"strategy\xff'])
def test_damaged_settings_are_refused(tmp_path, harm):
    hs.Guard(TABLE, 5, path=(path := tmp_path / "g"))
    path.write_bytes(path.read_bytes().replace(b'{"strategy"', harm))
    with pytest.raises(hs.HushstatError, match="damaged"):
        hs.Guard(TABLE, 5, path=path)


def test_version_1_stays_readable(tmp_path):
    rows = pd.DataFrame({"x": [0.5, None], "name": ["é", None]})
    known = "0f0b7fb011cb995f2da6be463b17373823995c7555ab29bffd0b50cb6639e904"
    with closing(sqlite3.connect(tmp_path / "g")) as database:
        database.executescript(f"""
            PRAGMA application_id = 1752393831; PRAGMA user_version = 1;
            CREATE TABLE kept (name, content);
            CREATE TABLE history (id INTEGER PRIMARY KEY, time, answers, loud, cost, note);
            INSERT INTO kept VALUES ('settings', CAST('{{"strategy": "noise", "queries": 5,
                "confidence": 0.95, "holdout": "{known}"}}' AS BLOB));
            INSERT INTO history VALUES (1, '', 3, 0, 0, NULL);""")
    assert hs.Guard(rows, 5, path=tmp_path / "g").remaining == 2


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: hs.Guard(TABLE, 0),
        lambda: hs.Guard(TABLE, 5, confidence=95),
        lambda: hs.Guard([1, 2], 5),
        lambda: hs.Guard((X, X[1:]), 5),
        lambda: hs.Guard(TABLE, 5, path="no/such/folder/g"),
        lambda: hs.Guard(TABLE, 5).mean("x"),
        lambda: hs.Guard(TABLE, 5).mean(x, bounds=(1, 0)),
        lambda: hs.Guard(TABLE, 5).mean(x, bounds=(0, 10**400)),
        lambda: hs.Guard(TABLE, 5).mean(lambda rows: rows["x"].mean()),
        lambda: hs.Guard(TABLE, 5).means([x] * 6),
        lambda: hs.Guard(TABLE, 5).accuracy(MODEL),
        lambda: copy.deepcopy(hs.Guard(TABLE, 5)),
        lambda: hs.FreshGuard(TABLE, 5),
        lambda: hs.FreshGuard(TABLE, [1]).means([x, x]),
        lambda: hs.FreshGuard(X[:3], [1] * 9),
        lambda: hs.VerdictGuard(TABLE, 5).check(x, 50, 60),
        lambda: hs.plan_guard(rows=100),
    ],
)
def test_mistakes_are_one_sentence(mistake):
    with pytest.raises(hs.HushstatError, match=r"^[^\n]+\.$") as caught:
        mistake()
    print(caught.value)


def test_the_manual_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs/guard.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "(between 0." in capsys.readouterr().out
