"""What an analyst runs on a release, beside the same on a thousand ordinary rows."""

import statsmodels.formula.api as smf
from linearmodels import IV2SLS

import hushstat as hs
from benchmarks.speed.tables import BUDGET, bounds, formula, normal
from benchmarks.speed.timing import compare

REPEATS = 30
TWO_STAGE = "y ~ 1 + x2 + x3 + [x1 ~ x4 + x5]"


def inference():
    table = normal(50_000, 11)
    table["x1"] += table["x4"]
    schema, few = hs.Schema(bounds(table)), table[:1000]
    release, model = hs.release(table, schema, **BUDGET), formula(schema)

    def both(task, work):
        peers = {"statsmodels formula": lambda: work(smf.ols(model, few).fit())}
        compare(task, lambda: work(release.ols(model)), peers, REPEATS)

    both("ols, 10 regressors", lambda fit: fit.conf_int())
    both("ols and summary", lambda fit: str(fit.summary()))
    both("ols and a joint test", lambda fit: fit.f_pvalue)
    both("ols and a combination", lambda fit: str(fit.t_test("x1 + 2*x2 = 0")))
    both("ols and 50,000 predictions", lambda fit: fit.predict(table))
    peers = {"statsmodels": lambda: smf.ols(model, few).fit().get_prediction(table).conf_int()}
    bands = "the same, with intervals"
    compare(bands, lambda: release.ols(model).predict(table, "confidence"), peers)
    peers = {"linearmodels": lambda: IV2SLS.from_formula(TWO_STAGE, few).fit().conf_int()}
    compare("iv", lambda: release.iv(TWO_STAGE).conf_int(), peers, REPEATS)
    compare("describe", release.describe, {"pandas": few.describe}, REPEATS)
    compare("corr, with intervals", release.corr, {"pandas, without": few.corr}, REPEATS)
    peers = {"one statsmodels fit": lambda: smf.ols(model, few).fit().pvalues}
    compare("select among 10", lambda: release.select("y").pvalues, peers, REPEATS)
