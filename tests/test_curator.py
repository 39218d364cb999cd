"""From table to release: check, charge, draw, store, in that order."""

import csv
import json
import sqlite3
from io import StringIO
from pathlib import Path
from shlex import split

import numpy as np
import pandas as pd
import pytest

import hushstat as hs
from hushstat import curator
from hushstat.cli import main
from hushstat.examples import CPS_DATA, CPS_SCHEMA
from hushstat.privacy.noise import SecureRandomness

BUDGET = {"epsilon": 1, "delta": 1e-6}
RELEASE = "release t.csv --schema t.toml --epsilon 1 --delta 1e-6"


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=5000)
    return pd.DataFrame({"y": 1 + 2 * x + rng.normal(size=5000), "x": x})


@pytest.fixture
def schema(table, tmp_path, monkeypatch):
    """The schema of `t.csv`, loaded from `t.toml` in the current folder."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("t.csv", index=False)
    Path("t.toml").write_text("[columns]\ny = { bounds = [-20, 20] }\nx = { bounds = [-9, 9] }")
    return hs.Schema.load("t.toml")


@pytest.fixture
def run(schema, capsys):
    def run(command, status=0):
        with pytest.raises(SystemExit) as stop:
            main(split(command))
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


def disk_full(*arguments, **options):
    raise hs.HushstatError("The disk is full.")


def test_a_release_is_charged_stored_and_not_repeated(schema, monkeypatch):
    published = hs.release("t.csv", schema, **BUDGET)
    assert published.ols("y ~ x").params["x"] == pytest.approx(2, abs=0.3)
    ledger = hs.Ledger("t.ledger")
    assert ledger.recover().to_bytes() == published.to_bytes()
    entry = ledger.history()[-1]
    assert (Path(entry.data).name, entry.terms) == ("t.csv", ("y", "x"))
    monkeypatch.setattr(curator, "open_table", pytest.fail)  # refused before a long read
    with pytest.raises(hs.BudgetError, match=r"budget recover.*budget set"):
        hs.release("t.csv", hs.Schema.load("t.toml"), **BUDGET)


def test_a_schema_in_memory_has_a_ledger_for_its_life(table):
    schema = hs.Schema({"y": hs.Numeric(-20, 20), "x": hs.Numeric(-9, 9)})
    fit = hs.ols("y ~ x", table, schema, **BUDGET)
    assert fit.params["x"] == pytest.approx(2, abs=0.3)
    with pytest.raises(hs.BudgetError, match=r"hs\.Ledger\.of"):
        hs.ols("y ~ x", table, schema, **BUDGET)
    hs.ols("y ~ x", table, schema, **BUDGET, ledger=None)
    assert [entry.data for entry in hs.Ledger.of(schema).history()] == [None, "pandas DataFrame"]
    assert hs.Ledger.of(schema).recover().ols("y ~ x").params.equals(fit.params)
    assert hs.Ledger.of(hs.Schema(schema.columns)).budget() is None


def test_links_and_a_change_of_folder_lead_to_one_ledger(schema, tmp_path, monkeypatch):
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    Path("alias.toml").symlink_to(tmp_path / "t.toml")
    for loaded in (schema, hs.Schema.load("alias.toml")):
        assert hs.Ledger.of(loaded).path == tmp_path / "t.ledger"


@pytest.mark.parametrize(
    "mistake",
    [
        {"data": "nowhere.csv"},
        {"data": pd.DataFrame({"y": ["1"] * 999 + ["oops"], "x": 0.0})},
        {"formula": "y ~ z"},
        {"epsilon": float("nan")},
        {"delta": 0},
        {"mechanism": "magic"},
        {"cov_type": "HC9"},
        {"ledger": False},
    ],
)
def test_a_mistake_costs_nothing(schema, mistake, monkeypatch):
    monkeypatch.setattr(SecureRandomness, "gaussian", pytest.fail)
    with pytest.raises(hs.HushstatError):
        hs.ols(**{"formula": "y ~ x", "data": "t.csv", "schema": schema} | BUDGET | mistake)
    assert hs.Ledger.of(schema).history() == []


def test_too_many_columns_for_robust_errors_cost_nothing():
    schema = hs.Schema({f"x{i}": hs.Numeric(0, 1) for i in range(41)})
    with pytest.raises(hs.HushstatError, match="41 columns"):
        hs.release(pd.DataFrame(0.5, range(9), list(schema.columns)), schema, **BUDGET)
    assert hs.Ledger.of(schema).history() == []


def test_the_charge_is_on_disk_before_any_noise_and_is_never_refunded(schema, monkeypatch):
    def first_draw(*arguments):
        outsider = sqlite3.connect("t.ledger", timeout=0)
        assert outsider.execute("SELECT max(release) FROM history").fetchone() == (1,)
        outsider.close()
        raise KeyboardInterrupt

    monkeypatch.setattr(SecureRandomness, "gaussian", first_draw)
    with pytest.raises(KeyboardInterrupt):
        hs.release("t.csv", schema, **BUDGET)
    assert hs.Ledger.of(schema).budget().left == 0
    with pytest.raises(hs.HushstatError, match="charged but is not stored"):
        hs.Ledger.of(schema).recover()


def test_budget_taken_during_the_read_is_noticed(schema, monkeypatch):
    def slow_read(*arguments, **options):
        monkeypatch.setattr(curator, "open_table", open_table)
        hs.release("t.csv", schema, **BUDGET)
        monkeypatch.setattr(SecureRandomness, "gaussian", pytest.fail)
        return open_table(*arguments, **options)

    open_table = curator.open_table
    monkeypatch.setattr(curator, "open_table", slow_read)
    with pytest.raises(hs.BudgetError):
        hs.release("t.csv", schema, **BUDGET)


def test_a_release_that_cannot_be_stored_is_still_returned(schema, monkeypatch, caplog):
    monkeypatch.setattr(hs.Ledger, "store", disk_full)
    assert hs.release("t.csv", schema, **BUDGET).terms == ["y", "x"]
    assert "no spare copy" in caplog.text


def test_the_command_hands_over_what_it_cannot_write(run, monkeypatch):
    monkeypatch.setattr(hs.Release, "save", disk_full)
    assert "budget recover 1" in run(f"{RELEASE} --out a.json", 1).err
    monkeypatch.setattr(hs.Ledger, "store", disk_full)
    printed = run(f"{RELEASE} --out a.json --ledger other.ledger", 1)
    assert hs.Release.from_bytes(printed.out.encode()).terms == ["y", "x"]


def test_following_the_advice_of_a_refusal_works(run):
    assert "nothing" in run("budget --schema t.toml").out
    run(f"{RELEASE} --out a.json")
    _, recover, _, increase, _ = run(f"{RELEASE} --out b.json", 1).err.split("`")
    run(recover.removeprefix("hushstat"))
    assert Path("FILE").read_bytes() == Path("a.json").read_bytes()
    run(increase.removeprefix("hushstat"))
    run(f"{RELEASE} --out b.json")
    run(f"{RELEASE} --out c.json --no-ledger")
    exported = json.loads(run("budget --schema t.toml export --format json").out)
    assert [line["release"] for line in exported["history"]] == [None, 1, None, 2]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{RELEASE} --out t.ledger --force", "one of the inputs"),
        (f"{RELEASE.replace('t.csv', '*.csv')} --out t.csv --force", "one of the inputs"),
        (f"{RELEASE} --out a.json --ledger a --no-ledger", "not both"),
        (f"{RELEASE} --out a.json --ledger t.csv", "no hushstat ledger"),
        ("budget", "--schema FILE or --ledger FILE"),
        ("budget --ledger typo", "no ledger at"),
        ("budget --schema typo.toml", "Cannot read"),
        ("budget set --schema t.toml --epsilon 0 --delta 1e-6", "epsilon must be"),
        ("budget recover --schema t.toml --out t.ledger --force", "one of the inputs"),
        ("budget recover 3 --schema t.toml --out a.json", "no release"),
    ],
)
def test_bad_commands_get_one_line(run, command, cause):
    ledger = hs.Ledger("t.ledger")
    assert cause in run(command, 1).err
    assert ledger.history() == []


def test_names_stay_text(run, monkeypatch):
    monkeypatch.setenv("LOGNAME", "=cmd\x1b[2J")
    run(f"{RELEASE} --out a.json")
    assert r"=cmd\x1b[2J" in run("budget --schema t.toml").out
    lines = csv.DictReader(StringIO(run("budget export --schema t.toml").out))
    assert {line["user"] for line in lines} == {r"'=cmd\x1b[2J"}


@pytest.mark.parametrize(
    ("right", "released"),
    [
        ("education:region", {"education", "education:region"}),
        ("smsa:region", {"smsa", "region", "smsa:region"}),
        ("C(region, Treatment('south'))", {"region"}),
    ],
)
def test_ols_releases_just_what_its_formula_needs(right, released):
    schema = hs.Schema.load(CPS_SCHEMA)
    fit = hs.ols(f"log(wage) ~ {right}", CPS_DATA, schema, epsilon=1, delta=1e-6, ledger=None)
    assert set(fit.release.terms) == {"log(wage)", *released}
