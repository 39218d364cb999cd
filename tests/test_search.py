"""Searching a release for a model, and the two cures."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import hushstat as hs
from hushstat.blocks import Block
from hushstat.cli import main
from hushstat.examples import CPS_DATA, CPS_SCHEMA
from hushstat.privacy.noise import SeededRandomness
from hushstat.sources import MemoryTable
from hushstat.sources.memory import split

BUDGET = {"epsilon": 1, "delta": 1e-6}
NAMES = [f"x{number}" for number in range(8)]
SCHEMA = hs.Schema(dict.fromkeys(["y", *NAMES], hs.Numeric(-6, 6)))


@pytest.fixture
def rng(monkeypatch):
    generator = np.random.default_rng(0)
    monkeypatch.setattr("hushstat.curator.SecureRandomness", lambda: SeededRandomness(generator))
    return generator


def table(rng, slope=0.0):
    rows = pd.DataFrame(rng.standard_normal((8000, 9)), columns=["y", *NAMES])
    return rows.assign(y=rows["y"] + slope * rows["x0"])


def excludes_zero(intervals):
    return ((intervals["low"] > 0) | (intervals["high"] < 0)).drop("Intercept")


def test_a_search_of_pure_noise_finds_nothing_once_it_is_allowed_for(rng):
    """A rate of 5% passes this limit 9,999 times in 10,000. The unadjusted intervals fail it."""
    trials, naive, cured = 100, 0, 0
    for _ in range(trials):
        fit = hs.release(table(rng), SCHEMA, **BUDGET, ledger=None).select("y")
        naive += excludes_zero(fit.conf_int(after_search=False)).any()
        cured += excludes_zero(fit.conf_int()).any()
    assert cured <= binom.isf(1e-4, trials, 0.05) < naive


def test_a_real_slope_survives_and_tests_agree_with_intervals(rng):
    release = hs.release(table(rng, 0.3), SCHEMA, **BUDGET, ledger=None)
    fit = release.select("y ~ x0 + x1 + x2", keep="x3")
    found = excludes_zero(fit.conf_int())
    assert found[["x0", "x3"]].tolist() == [True, False]
    assert found.equals(fit.pvalues.drop("Intercept") < 0.05)
    assert fit.conf_int().equals(release.ols(fit.model.formula).conf_int(after_search=True))
    assert "chosen by a search" in " ".join(fit.summary().split())
    with pytest.raises(hs.HushstatError, match="x9 is not in the release"):
        release.select("y ~ x0 + x9")


def test_select_treats_a_factor_as_one_term(exact_cps):
    assert "region[T.west]" in exact_cps.select("log(wage)").params


def test_a_split_keeps_each_person_whole_and_in_one_part():
    starts = np.arange(0, 3000, 3)
    people = MemoryTable([Block(np.repeat(np.arange(1000.0), 3)[None], None, starts)])
    parts = split(people, 0.3, np.random.default_rng(0))
    first, second = (np.hstack([block.values[0] for block in part.blocks]) for part in parts)
    assert sorted([*first, *second]) == list(people.blocks[0].values[0])
    assert not set(first) & set(second)
    assert 230 < parts[0].people < 370  # five standard deviations


def test_a_split_release_costs_one_budget_and_both_parts_are_kept(rng):
    ledger = hs.Ledger(None, **BUDGET)
    explore, confirm = hs.split_release(table(rng), SCHEMA, **BUDGET, explore=0.25, ledger=ledger)
    assert (explore.nobs, confirm.nobs) == pytest.approx((2000, 6000), abs=400)
    assert ledger.recover().to_bytes() == explore.to_bytes()
    assert ledger.recover(confirm=True).to_bytes() == confirm.to_bytes()
    with pytest.raises(hs.BudgetError):
        hs.release(table(rng), SCHEMA, **BUDGET, ledger=ledger)


def test_both_cures_from_the_command_line(tmp_path, capsys):
    first, second = tmp_path / "explore.json", tmp_path / "confirm.json"
    options = ["--schema", CPS_SCHEMA, "--epsilon", 5, "--delta", 1e-6, "--no-ledger"]
    for words in (
        ["release", CPS_DATA, *options, "--out", first, "--confirm-out", second],
        ["select", first, "log(wage)"],
        ["ols", second, "log(wage) ~ education", "--after-search"],
    ):
        with pytest.raises(SystemExit, match=r"^0$"):
            main([*map(str, words)])
    assert " ".join(capsys.readouterr().out.split()).count("chosen by a search") == 2


@pytest.mark.parametrize("region", ["region", "C(region)", "C(region, Treatment('south'))"])
def test_a_search_sees_through_the_spelling_of_a_term(exact_cps, region):
    assert len(exact_cps.select(f"log(wage) ~ education + {region}").params) == 5
    kept = exact_cps.select("log(wage) ~ education + region", keep=[region])
    assert kept.model.formula == f"log(wage) ~ {region} + education"


def test_select_never_explains_an_outcome_by_itself(exact_cps):
    chosen = exact_cps.select("experience").params.index
    assert "education" in chosen
    assert "I(experience**2)" not in chosen
