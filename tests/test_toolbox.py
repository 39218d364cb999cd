"""The analyst's tools, against statsmodels and linearmodels on noise-free moments."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from linearmodels import IV2SLS
from numpy.testing import assert_allclose
from test_cli import run  # noqa: F401

import hushstat as hs
from hushstat.inference import exact_moments
from hushstat.moments import Clipping

LEVELS = {"g": ["p", "q", "<b>r"], "h": ["no", "yes"]}
SCHEMA = hs.Schema(
    {name: hs.Numeric(-50, 50) for name in ("y", "x", "d", "e", "z1", "z2", "z3")}
    | {name: hs.Categorical(levels) for name, levels in LEVELS.items()},
    ["y + d + e + z1 + z2 + z3 + I(z1 > 0)", "x * g * h", "I(e**2):h"],
)
COV_TYPES = [("robust", "HC1"), ("classical", "nonrobust")]


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    x, z1, z2, z3, shock, other = rng.normal(size=(6, 600))
    d, e = z1 + z2 / 2 + shock, z3 - z2 + other
    y = 1 + x + d + shock * (1 + x**2) + rng.normal(size=600)
    factors = {k: pd.Categorical(rng.choice(v, 600), v) for k, v in LEVELS.items()}
    return pd.DataFrame({"y": y, "x": x, "d": d, "e": e, "z1": z1, "z2": z2, "z3": z3} | factors)


@pytest.fixture(scope="module")
def release(rows, exact_release):
    return exact_release(rows, SCHEMA)


@pytest.mark.parametrize(("ours", "theirs"), COV_TYPES)
@pytest.mark.parametrize(
    "right",
    [
        "x + g",
        "x - 1",
        "g - 1",
        "g + h + x - 1",
        "x:g",
        "g:h",
        "g:h - 1",
        "g + g:h",
        "x:g:h + x",
        "I(z1 > 0) - 1",
        "x * C(g, Treatment('q'))",
        "C(g, Treatment(reference=2)) * C(h, Treatment('yes'))",
    ],
)
def test_models_are_those_of_statsmodels(rows, release, right, ours, theirs):
    fit, oracle = (
        release.ols(f"y ~ {right}", ours),
        smf.ols(f"y ~ {right}", rows).fit(cov_type=theirs),
    )
    assert_allclose(np.sort(fit.params), np.sort(oracle.params))
    assert_allclose(np.sort(fit.bse), np.sort(oracle.bse))
    assert_allclose([fit.rsquared, fit.rsquared_adj], [oracle.rsquared, oracle.rsquared_adj])
    if not np.isnan(oracle.fvalue):  # statsmodels has no robust F where the constant is implicit
        assert_allclose([fit.fvalue, fit.f_pvalue], [oracle.fvalue, oracle.f_pvalue], rtol=1e-6)
    expected = oracle.get_prediction(rows[:9]).summary_frame()
    assert_allclose(fit.predict(rows[:9]), expected["mean"])
    assert_allclose(fit.predict(rows[:9], "confidence"), expected.iloc[:, [0, 2, 3]])
    if ours == "classical":
        assert_allclose(fit.predict(rows[:9], "prediction"), expected.iloc[:, [0, 4, 5]])


@pytest.mark.parametrize(("ours", "theirs"), COV_TYPES)
@pytest.mark.parametrize("claim", ["x = d", "x + 2*d = 3, g[T.q] = 0", "x = d = e/2"])
def test_restrictions_match_statsmodels(rows, release, claim, ours, theirs):
    formula = "y ~ x + d + e + g"
    fit, oracle = release.ols(formula, ours), smf.ols(formula, rows).fit(cov_type=theirs)
    test, expected = fit.wald_test(claim), oracle.wald_test(claim, scalar=True)
    assert_allclose([test.statistic, test.pvalue], [expected.statistic, expected.pvalue], rtol=1e-6)
    assert_allclose(fit.t_test(claim), oracle.t_test(claim).summary_frame(), rtol=1e-6)
    assert fit.wald_test("g") == fit.wald_test(["g[T.q]", "g[T.<b>r]"])


def test_weights_and_people(rows, release):
    weights, person = 1e3 * (1 + rows.z3.to_numpy() ** 2), np.arange(600) // 3
    cells = rows.assign(g=rows.g.cat.codes, h=rows.h.cat.codes)
    values = release.design.code({name: column.to_numpy() for name, column in cells.items()})
    panel = replace(release, moments=exact_moments(values, weights, np.arange(0, 600, 3)))
    fit = panel.ols("y ~ x + g")
    oracle = smf.wls("y ~ x + g", rows, weights=weights).fit(
        cov_type="cluster", cov_kwds={"groups": person}
    )
    assert_allclose([fit.rsquared, fit.fvalue], [oracle.rsquared, oracle.fvalue])
    sd = np.sqrt(np.cov(rows.y, aweights=weights, ddof=0) * 600 / 599)
    assert panel.describe().loc["y", "sd"] == pytest.approx(sd)
    two_stage = IV2SLS.from_formula("y ~ 1 + x + [d ~ z1]", rows, weights=weights)
    expected = two_stage.fit(cov_type="clustered", clusters=person, debiased=True)
    assert_allclose(panel.iv("y ~ x + [d ~ z1]").bse, expected.std_errors)


@pytest.mark.parametrize(("ours", "theirs"), [("robust", "robust"), ("classical", "unadjusted")])
@pytest.mark.parametrize(
    "right", ["1 + x + [d ~ z1]", "1 + [d + e ~ z1 + z2 + z3]", "0 + [d ~ z1]"]
)
def test_iv_matches_linearmodels(rows, release, right, ours, theirs):
    fit = release.iv(f"y ~ {right}", ours)
    oracle = IV2SLS.from_formula(f"y ~ {right}", rows).fit(cov_type=theirs, debiased=True)
    assert_allclose([fit.params, fit.bse], [oracle.params, oracle.std_errors])
    assert fit.rsquared == pytest.approx(oracle.rsquared)
    assert "First stage of d" in fit.summary()


@pytest.mark.parametrize(("ours", "theirs"), COV_TYPES)
def test_iv_intervals_end_where_anderson_rubin_rejects(rows, release, ours, theirs):
    for end in release.iv("y ~ x + [d ~ z2]", ours).conf_int().loc["d"]:
        reduced = smf.ols("u ~ x + z2", rows.assign(u=rows.y - end * rows.d)).fit(cov_type=theirs)
        assert reduced.pvalues["z2"] == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("right", ["x + d", "x + [d ~ z2]", "x + [d ~ z2 + z3]"])
def test_tests_agree_with_intervals_under_noise(release, right):
    noisy = replace(release, moments=replace(release.moments, noise=0.005))
    fit = (noisy.iv if "[" in right else noisy.ols)(f"y ~ {right}")
    for end in fit.conf_int().loc["d"]:
        assert fit.wald_test(f"d = {end}").pvalue == pytest.approx(0.05)


def test_descriptives_match_pandas(rows, release):
    described = release.describe()
    assert_allclose(described.loc["y", ["mean", "sd"]], [rows.y.mean(), rows.y.std()])
    assert described.loc["g[p]", "mean"] == pytest.approx((rows.g == "p").mean())
    assert release.corr().loc[("y", "d"), "estimate"] == pytest.approx(rows.y.corr(rows.d))


def test_a_noisy_correlation_ignores_the_origin(release):
    noisy = replace(release.moments, noise=0.05)
    shifted = noisy.columns.copy()
    shifted[1:] += 1000 * shifted[0]
    near, far = (replace(release, moments=m) for m in (noisy, replace(noisy, columns=shifted)))
    assert_allclose(far.corr(), near.corr(), atol=1e-6)


def test_a_missing_cell_gives_a_missing_prediction(release):
    predicted = release.ols("y ~ x + g").predict(
        {"x": [1, None, 1], "g": ["p", "p", None]}, "prediction"
    )
    assert predicted.low.isna().tolist() == [False, True, True]


@pytest.mark.parametrize("dtype", ["float32", "float64", "Float32", "double[pyarrow]", "string"])
def test_missing_codes_predict_nothing_in_any_type_of_column(rows, dtype):
    schema = hs.Schema({"y": hs.Numeric(-99, 99), "x": hs.Numeric(-99, 99, [-9.9, "refused"])})
    fit = hs.ols("y ~ x", rows, schema, epsilon=1, delta=1e-6, ledger=None)
    new = pd.DataFrame({"x": [2.5, -9.9, None]}).astype(dtype)
    assert_allclose(fit.predict(new), [fit.params @ [1, 2.5], np.nan, np.nan])
    with pytest.raises(hs.HushstatError, match="finite numbers"):
        fit.predict(pd.DataFrame({"x": [np.inf]}).astype(dtype))


def test_names_stay_text_in_every_format(release):
    fit = release.ols("y ~ g")
    table = hs.table(fit, release.iv("y ~ [d ~ z1]"), names=["=A1", "$<i>"])
    for shown in (release, fit, fit.summary(), table):
        assert "&lt;b&gt;r" in shown._repr_html_()
    assert "'=A1" in table.as_csv()
    assert r"\$\textless{}i" in table.as_latex()
    assert fit.plot(fit, names=["$", r"$\oops$"])._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda r: r.ols("y ~ I(e**2):h"), "also needs the term I"),
        (lambda r: r.ols("y ~ C(g, Treatment('s'))"), "one of the levels"),
        (lambda r: r.ols("y ~ C(g, Sum)"), "cannot contain"),
        (lambda r: r.ols("y ~ [d ~ z1]"), "for iv"),
        (lambda r: r.iv("y ~ d"), "what instruments what"),
        (lambda r: r.iv("y ~ [d + e ~ z1]"), "an instrument for each"),
        (lambda r: r.iv("y ~ z1 + [d ~ z1]"), "inside and outside"),
        (lambda r: r.iv("y ~ [d ~ z1] + [e ~ z2]"), "one bracket"),
        (lambda r: r.ols("y ~ x").wald_test("d = 0"), "which are Intercept, x"),
        (lambda r: r.ols("y ~ x").wald_test("x * x"), "sums of multiples"),
        (lambda r: r.ols("y ~ x").lincom("x / 0"), "sums of multiples"),
        (lambda r: r.ols("y ~ x").wald_test("x = 0, x = 1"), "contradict"),
        (lambda r: r.ols("y ~ x").predict({"d": 1}), "column called 'x'"),
        (lambda r: r.ols("y ~ x").predict({"x": "tall"}), "finite numbers"),
        (lambda r: r.ols("y ~ g").predict({"g": "s"}), "not a level"),
        (lambda r: hs.table(r), "one or more fits"),
    ],
)
def test_mistakes_are_explained(release, mistake, cause):
    with pytest.raises(hs.HushstatError, match=cause):
        mistake(release)


def test_the_command_line_reaches_every_tool(run, release):  # noqa: F811
    release.save("r.json")
    Path("new.csv").write_text("x,g,d\n1,p,0\n,q,0\n")
    asks = "--test g --lincom '2*x' --predict new.csv"
    commands = [
        f"ols r.json 'y ~ x + g' 'y ~ x * g' {asks}",
        f"iv r.json 'y ~ x + g + [d ~ z1]' {asks}",
    ]
    for command in (*commands, "describe r.json", "corr r.json"):
        assert all(run(f"{command} --format {style}") for style in ("text", "csv", "latex", "html"))
        assert json.loads(run(f"{command} --format json"))
    Path("new.csv").write_text("x,g\n1,p,0\n")
    assert "Line 2 of new.csv has 3 fields" in run(commands[0], status=1)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("x,g\n1.5,p\nNA,q\n-2,q\n", "utf-8"),
        ("Größen;;\r\n\r\nG;note;X\r\np;a,b;1,5\r\nq;;\r\nQ;;-2\r\n", "cp1252"),
        ("x\tg\n1.5\tp\n\n-2\tq", "utf-16"),
    ],
)
def test_rows_to_predict_are_read_as_people_save_them(run, release, text, encoding):  # noqa: F811
    release.save("r.json")
    Path("new.csv").write_bytes(text.encode(encoding))
    command = f"ols r.json 'y ~ x + g' --predict new.csv --encoding {encoding} --format json"
    found = {row["row"]: row["estimate"] for row in json.loads(run(command))["predictions"]}
    first, third = release.ols("y ~ x + g").predict({"x": [1.5, -2], "g": ["p", "q"]})
    assert found == pytest.approx({1: first, 2: None, 3: third})


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_without_an_intercept_zeros_predict_zero(rows, release, interval):
    new = pd.DataFrame({"x": [0, 1]})
    expected = smf.ols("y ~ x - 1", rows).fit().get_prediction(new)
    found = release.ols("y ~ x - 1", "classical").predict(new, interval)
    assert_allclose(found[["low", "high"]], expected.conf_int(obs=interval == "prediction"))


def test_hypotheses_are_spelled_out_in_full(release):
    fit = release.ols("y ~ g + I(z1 > 0)")
    assert fit.lincom("g - 1").index[0] == "g[T.q] - 1"
    design = hs.Schema(SCHEMA.columns, ["y", "I(x >= 0)"]).design()
    x = np.linspace(-1, 1, 50)
    fit = replace(release, design=design, moments=exact_moments(np.array([x, x >= 0])))
    assert fit.ols("y ~ I(x >= 0)").wald_test("I(x >= 0)").hypothesis == "I(x >= 0) = 0"


def test_a_table_keeps_the_cautions_of_its_fits(release):
    clipped = replace(release, clipping=Clipping(people=90.0, noise=2.0))
    page = hs.table(release.ols("y ~ x"), clipped.ols("y ~ x"), clipped.select("y ~ x"))
    _, clipping, search = page.notes
    assert clipping.startswith("(2), (3): Very unusual people")
    assert search.startswith("(3): The regressors were chosen by a search")


def misses(ignore_noise, trials=150):
    """Count how often each 95% method excludes the truth, when noise dwarfs sampling error."""
    rng, noise, counts = np.random.default_rng(1), 0.05, 0
    names = ("y", "x", "d", "z")
    design = hs.Schema({name: hs.Numeric(-50, 50) for name in names}).design()
    for _ in range(trials):
        x, z, shock, other = rng.normal(size=(4, 3000))
        moments = exact_moments(np.array([x + shock, x, (z / 3 + shock + other), z]))
        draw = rng.normal(size=(5, 5)) * noise / np.sqrt(2)
        told = 0.0 if ignore_noise else noise
        moments = replace(moments, matrix=moments.matrix + draw + draw.T, noise=told)
        noisy = hs.Release(design, moments, None, "simulated")
        fit = noisy.ols("y ~ x + z")
        intervals = [
            (fit.rsquared_conf_int(), 0.5),
            (fit.lincom("x + 2*z").iloc[0, -2:], 1),
            (noisy.iv("y ~ x + [d ~ z]").conf_int().loc["d"], 0),
            (noisy.describe().loc["y", ["sd_low", "sd_high"]], 2**0.5),
            (noisy.corr().iloc[0, 1:], 0.5**0.5),
        ]
        missed = [not low <= truth <= high for (low, high), truth in intervals]
        counts += np.array([*missed, fit.wald_test("x = 1, z = 0").pvalue < 0.05])
    return counts


def test_coverage_holds_only_if_the_noise_is_counted():
    # At a true rate of 5%, any of the six counts passes 20 in 150 with a chance under 1 in 5,000.
    assert misses(ignore_noise=False).max() <= 20
    assert misses(ignore_noise=True).min() > 20
