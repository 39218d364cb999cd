"""The lab: its short cuts against rows, its coverage, its plans and its reproducibility."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm, truncnorm

import hushstat as hs
from hushstat.cli import main
from hushstat.examples import CPS_DATA, CPS_SCHEMA
from hushstat.lab import Plan, RealTable, Setting, grams, runner, sample_grams, simulate
from hushstat.mechanisms.calibration import CLASSIC

MANUAL = (Path(__file__).parents[1] / "docs/lab.md").read_text("utf-8")
PAIR = [[1, 0.5], [0.5, 1]]


def examples(language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL))


def test_classic_mechanisms_cover_and_naive_errors_do_not():
    trials, floor = 6_000, 0.935
    plan = Plan.grid(n=[1_000, 50_000, 500_000], mechanism=CLASSIC, trials=trials)
    summary = simulate(plan).summary()
    assert len(summary) * binom.cdf(floor * trials, trials, 0.95) < 2e-5  # the false-alarm rate
    assert summary["coverage"].min() >= floor
    assert summary.groupby("setting")["naive_coverage"].min().lt(floor).sum() >= 10


@pytest.mark.parametrize(
    "fields",
    [{}, {"ball": "plain"}, {"ranges": (-1, 2)}, {"ranges": (-1, 2), "restrict": "truncate"}],
)
def test_short_cuts_match_rows(fields, monkeypatch):
    """Each of some 50 comparisons is at five Monte Carlo errors: a false alarm in 30,000 runs."""
    monkeypatch.setattr(grams, "NORMAL_LIMIT_ROWS", 0)
    setting = Setting(n=300, trials=1_500, sigma=PAIR, means=(0.1, -0.1), **fields)
    rng = np.random.default_rng(0)
    assert grams.has_short_cut(setting)
    quick = sample_grams(setting, rng)
    monkeypatch.setattr(grams, "has_short_cut", lambda _: False)
    quick, slow = (each.reshape(-1, 9)[:, 1:] for each in (quick, sample_grams(setting, rng)))
    error = np.sqrt(2 / setting.trials)
    assert np.abs((quick.mean(0) - slow.mean(0)) / slow.std(0)).max() < 5 * error
    assert np.abs(np.log(quick.var(0) / slow.var(0))).max() < 5 * error * np.sqrt(2)


@pytest.mark.parametrize(("end", "tolerance"), [(3.4, 2e-5), (1.0, 3e-4)])
def test_truth_matches_closed_forms(end, tolerance):
    """Restricting only the outcome shrinks the slope by a known factor."""
    censored = Setting(sigma=PAIR, ranges=[(-9, 9), (-end, end)])
    assert censored.truth[1] == pytest.approx(0.5 * (2 * norm.cdf(end) - 1), abs=tolerance)
    kept = truncnorm.var(-end, end)
    slope = replace(censored, restrict="truncate").truth[1]
    assert slope == pytest.approx(0.5 * kept / (0.75 + 0.25 * kept), abs=tolerance)


def test_robust_errors_cover_where_classical_ones_fail():
    """At 95% coverage, fewer than 87% of 200 trials cover once in 250,000 runs."""
    shared = {"n": 2_000, "trials": 200, "epsilon": 20, "sigma": PAIR, "ranges": (-8, 8)}
    summary = simulate(shared | {"population": "heteroskedastic"}).summary().set_index("term")
    assert summary.loc["x1", "coverage"] >= 0.87 > summary.loc["x1", "sample_coverage"]


def test_a_real_table_is_its_own_truth():
    table = RealTable(CPS_DATA, CPS_SCHEMA)
    roles = {"outcome": "log(wage)", "regressors": ["education"]}
    results = simulate(Setting(population=table, mechanism="whitened", n=5_000, trials=2, **roles))
    data = pd.read_csv(CPS_DATA)
    slope, intercept = np.polyfit(data["education"], np.log(data["wage"]), 1)
    assert results.summary()["population"].tolist() == pytest.approx([intercept, slope])


def test_workers_do_not_change_results(monkeypatch):
    monkeypatch.setattr(runner, "BATCH_ROWS", 1_000)
    plan = Plan.grid(n=500, trials=5, mechanism=["wishart", "whitened"], new_data=[True, False])
    one, three, other = (simulate(plan, *run).table for run in ((0, 1), (0, 3), (1, 1)))
    pd.testing.assert_frame_equal(one, three, check_exact=True)
    assert not np.isin(one["estimate"], other["estimate"]).any()
    samples = one[one["term"] == "x1"].groupby("new_data")["sample_estimate"].nunique()
    assert samples[False] == 1 < samples[True]


def test_a_run_resumes_from_its_own_batches_only(tmp_path, monkeypatch):
    plan, ran, run = Plan.grid(n=[1_000, 2_000, 3_000]), [], runner.run_trials
    whole = simulate(plan, checkpoint=tmp_path).table
    lost, torn, _ = tmp_path.iterdir()
    lost.unlink()
    torn.write_bytes(torn.read_bytes()[:200])
    monkeypatch.setattr(runner, "run_trials", lambda *given: ran.append(1) or run(*given))
    pd.testing.assert_frame_equal(simulate(plan, checkpoint=tmp_path).table, whole)
    assert len(ran) == 2
    simulate(plan, seed=1, checkpoint=tmp_path)
    simulate([replace(setting, epsilon=1) for setting in plan], checkpoint=tmp_path)
    assert len(ran) == 8


def test_the_manuals_own_mechanism_runs_and_covers():
    exec(examples("python"), scope := {})
    assert scope["mine"].summary()["coverage"].min() > 0.925  # five Monte Carlo errors under 95%


def test_the_manuals_plans_load(tmp_path):
    (tmp_path / "plan.toml").write_text(examples("toml"))
    assert len(Plan.load(tmp_path / "plan.toml")) == 12
    matrix = examples("csv")
    (tmp_path / "plan.csv").write_text(matrix + matrix.splitlines()[1])
    wide = simulate(tmp_path / "plan.csv").wide().iloc[::100]
    assert wide[["i", "alg"]].to_numpy().tolist() == [[2, 1], [1, 2], [2, 1]]
    first, kept, new = wide["sampleBeta[x1]"]
    assert first == kept != new


def test_the_command_saves_and_tidies_up(tmp_path, capsys):
    (tmp_path / "plan.toml").write_text("n = [1000, 2e3]")
    with pytest.raises(SystemExit, match="0"):
        main(["lab", "run", str(tmp_path / "plan.toml"), "--out", str(tmp_path / "out.parquet")])
    assert "n = 2000" in capsys.readouterr().out
    assert len(pd.read_parquet(tmp_path / "out.parquet")) == 2 * 100 * 5
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"rows": 5}, "no field 'rows'"),
        ({"n": "many"}, "n cannot be 'many'"),
        ({"n": 4}, "n must be over 6"),
        ({"n": []}, "not 0"),
        ({"epsilon": float("nan")}, "epsilon cannot be nan"),
        ({"mechanism": "laplace"}, "a function or one of"),
        ({"mechanism": lambda grams, *_: grams}, "must return Draw"),
        ({"sigma": [[1, 2], [2, 1]]}, "positive definite"),
        ({"means": [0, 1]}, "each of sigma's 5"),
        ({"outcome": "y"}, "no variable 'y'"),
        ({"regressors": [0, 4]}, "only once"),
        ({"ranges": [5, 6], "restrict": "truncate"}, "widen them"),
        ({"ranges": [50, 60]}, "constant or repeats"),
        ({"n": range(10, 6000), "epsilon": [1, 2]}, "10,000 settings"),
        ({"n": range(10**30)}, "10,000 settings"),
        ({"trials": 10**9}, "rows of results"),
        ({"n": 10**11, "population": "discrete"}, "simulated rows"),
    ],
)
def test_bad_plans_are_refused(plan, message):
    with pytest.raises(hs.HushstatError, match=message):
        simulate(plan)
