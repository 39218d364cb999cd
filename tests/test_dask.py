"""A real cluster of processes gives one machine's numbers and refusals."""

import os
import subprocess
import sys
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker

import hushstat as hs
from hushstat.mechanisms.classic import unit_ball
from hushstat.privacy import integers
from hushstat.privacy.frame import Frame, People
from hushstat.privacy.statistics import Gram
from hushstat.sources import cluster, open_table
from hushstat.sources.cluster import open_on_dask

ROWS = 6_000
BUDGET = {"epsilon": 5.0, "delta": 1e-6}
COLUMNS = {"x": hs.Numeric(-5, 5), "y": hs.Numeric(-9, 9), "g": hs.Categorical(["a", "b"])}
WEIGHT = {"w": hs.Numeric(0, 3)}
SCHEMAS = {
    "rows": hs.Schema(COLUMNS),
    "persons": hs.Schema(COLUMNS, person="id"),
    "weights": hs.Schema(COLUMNS | WEIGHT, weight="w"),
    "both": hs.Schema(COLUMNS | WEIGHT, person="id", weight="w"),
}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", processes=True, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def survey():
    """Each person's rows are scattered, and spell the id in several ways."""
    rng = np.random.default_rng(0)
    x, spellings = rng.normal(size=ROWS), rng.choice(["{}", " 00{}", "{}.0", "P{}", "p{}"], ROWS)
    return pd.DataFrame(
        {
            "id": [form.format(rng.integers(900)) for form in spellings],
            "x": np.where(rng.random(ROWS) < 0.02, np.nan, x),
            "y": x + rng.normal(size=ROWS),
            "g": rng.choice(["a", "b"], ROWS),
            "w": rng.uniform(0, 3, ROWS),
        }
    )


def exact(table, design, first=lambda: None):
    """The number of people and the integer sum before noise, at a radius that clips many."""
    frame = Frame.around(unit_ball(design.layout) / 4)

    def work(block):
        first()
        return integers.exact(Gram()(People(block, frame), None))

    return table.people, sum(table.map(work)).tolist()


def dies_once(flag):
    """Return a function that kills the first worker to call it."""

    def die():
        try:
            flag.touch(exist_ok=False)
        except FileExistsError:
            return
        os._exit(1)

    return die


@pytest.mark.parametrize("kind", SCHEMAS)
def test_the_sum_is_one_machines(kind, client, survey, tmp_path):
    design = SCHEMAS[kind].design()
    for at in range(3):
        survey[at::3].to_csv(tmp_path / f"{at}.csv", index=False)
        survey[at::3].to_parquet(tmp_path / f"{at}.parquet")
    frame, expected = dd.from_pandas(survey, 5), exact(open_table(survey, design), design)
    for data in (frame, tmp_path / "*.csv", tmp_path / "*.parquet"):
        assert exact(open_on_dask(data, design, client), design) == expected
    assert exact(open_on_dask(frame, design, None), design) == expected
    with client.as_current():
        assert open_on_dask(frame, design, None).client is client


def test_a_killed_worker_changes_no_sum_and_exposes_a_random_frame(client, survey, tmp_path):
    frame, designs = dd.from_pandas(survey, 6), [schema.design() for schema in SCHEMAS.values()]
    tables = [open_on_dask(frame, design, client) for design in designs]
    design = designs[0]
    fickle = open_on_dask(frame.map_partitions(lambda rows: rows.sample(frac=0.5)), design, client)
    assert exact(fickle, design) == exact(fickle, design)
    # Kill a worker that holds some of the random frame, and with it some of the others.
    first_share = {fickle.shares[0].key}
    victim = next(w for w, keys in client.has_what().items() if first_share & set(keys))
    die = dies_once(flag := tmp_path / "died")

    def first():
        if get_worker().address == victim:
            die()

    for table, each in zip(tables, designs, strict=True):
        assert exact(table, each, first) == exact(open_table(survey, each), each)
    assert flag.exists()
    with pytest.raises(hs.HushstatError, match="came out differently"):
        exact(fickle, design)


def test_a_frame_is_read_afresh_if_a_worker_dies_during_the_read(client, survey, tmp_path):
    die, design = dies_once(tmp_path / "died"), SCHEMAS["both"].design()

    def risky(rows, partition_info):
        with (tmp_path / str(partition_info["number"])).open("a") as reads:
            reads.write("x")
        if partition_info["number"] == 3:
            die()
        return rows

    frame = dd.from_pandas(survey, 6)
    table = open_on_dask(frame.map_partitions(risky, meta=frame), design, client)
    assert all(len((tmp_path / str(number)).read_text()) >= 2 for number in range(6))
    assert exact(table, design) == exact(open_table(survey, design), design)


def test_every_task_tosses_its_own_coins(client):
    twins = dd.from_pandas(pd.DataFrame({"x": np.tile(np.arange(200.0), 2)}), 2)
    table = open_on_dask(twins, hs.Schema({"x": hs.Numeric(0, 200)}).design(), client)
    blocks = table.sample(0.5, np.random.default_rng(0)).map(lambda block: block.values[0])
    assert set(np.bincount(np.concatenate([*blocks]).astype(int))) == {0, 1, 2}


def test_releases_and_splits(client, survey):
    frame, options = dd.from_pandas(survey, 3), BUDGET | {"ledger": None, "scheduler": client}
    whole = hs.release(frame, SCHEMAS["both"], **options)
    for release in (whole, *hs.split_release(frame, SCHEMAS["rows"], **options)):
        assert release.ols("y ~ x").params["x"] == pytest.approx(1, abs=0.3)
    assert open_on_dask(frame[frame.y > 99], SCHEMAS["both"].design(), client).people == 0


@pytest.mark.parametrize("line", ["1,2,c", "1,2", '1,2,"a', "one,2,a"])
def test_a_file_is_refused_in_the_same_words_and_for_free(line, client, tmp_path):
    (path := tmp_path / "bad.csv").write_text(f"x,y,g\n1,2,a\n{line}\n1,2,b\n")
    ledger, refusals = hs.Ledger(tmp_path / "ledger"), set()
    for scheduler in (None, client):
        with pytest.raises(hs.HushstatError, match="Line 3") as refusal:
            hs.release(path, SCHEMAS["rows"], **BUDGET, ledger=ledger, scheduler=scheduler)
        refusals.add(str(refusal.value))
    assert len(refusals) == 1
    assert not ledger.history()


def test_bad_input_gets_one_sentence(client, survey, monkeypatch):
    release = partial(hs.release, schema=SCHEMAS["rows"], **BUDGET, ledger=None)
    frame = dd.from_pandas(survey.assign(g=["a"] * (ROWS - 1) + ["z"]), 2)
    for data, scheduler, words in [
        (frame, client, "Row 3000 of partition 2 .*'z'"),
        (frame[["x"]], client, "no column 'y'"),
        (frame, 8786, "a scheduler's address"),
        (frame, "nonsense://127.0.0.1", "No Dask scheduler answers"),
    ]:
        with pytest.raises(hs.HushstatError, match=words):
            release(data, scheduler=scheduler)
    monkeypatch.setattr(cluster, "__version__", "another")
    with pytest.raises(hs.HushstatError, match="the same hushstat"):
        release(survey, scheduler=client)
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    with pytest.raises(hs.HushstatError, match="needs Dask"):
        release(survey, scheduler=client.scheduler.address)


def test_the_lab_gives_the_same_results(client):
    plan = {"n": [500, 2_000], "epsilon": 1.0, "trials": 4}
    here, there = (hs.lab.simulate(plan, 3, client=each).summary() for each in (None, client))
    pd.testing.assert_frame_equal(here, there, check_exact=True)


def test_the_command_takes_an_address(client, survey, tmp_path):
    survey.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.toml").write_text("[columns]\nx = {bounds = [-5, 5]}\ny = {bounds = [-9, 9]}")
    words = "release t.csv --schema t.toml --epsilon 5 --delta 1e-6 --out r.json --scheduler"
    main = [sys.executable, "-c", "from hushstat.cli import main; main()"]
    subprocess.run([*main, *words.split(), client.scheduler.address], cwd=tmp_path, check=True)
    assert hs.load(tmp_path / "r.json").ols("y ~ x").params["x"] == pytest.approx(1, abs=0.3)
