"""A fitted regression, under the names that statsmodels users know."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hushstat.analyst.arithmetic import strict_arithmetic
from hushstat.analyst.coding import INTERCEPT
from hushstat.analyst.comparison import plot
from hushstat.analyst.hypotheses import WaldTest, read_restrictions
from hushstat.analyst.new_rows import code_rows
from hushstat.analyst.search import possible_coefficients
from hushstat.analyst.summaries import describe_fit
from hushstat.analyst.text import level
from hushstat.errors import HushstatError
from hushstat.inference import ratios

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hushstat.analyst.models import Model
    from hushstat.analyst.pages import Page
    from hushstat.analyst.published import Release
    from hushstat.arrays import Floats
    from hushstat.inference import Regression, TwoStage


def checked_alpha(alpha: object) -> float:
    if not (isinstance(alpha, Real) and 0 < float(alpha) < 1):
        raise HushstatError(
            f"alpha must lie between 0 and 1 (0.05 gives 95% intervals), not {alpha!r}."
        )
    return float(alpha)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A regression whose uncertainty counts both sampling error and privacy noise."""

    method: ClassVar[str] = "OLS"

    release: Release
    model: Model
    cov_type: str
    regression: Regression
    searched: bool = False
    """Whether intervals and p-values allow, by default, for a search among the terms."""

    @strict_arithmetic()
    def __post_init__(self) -> None:
        _ = self.regression.coefficients.error  # refuses impossible moments now

    @property
    def nobs(self) -> int:
        """Roughly how many rows there were: the exact count is private."""
        return self.release.nobs

    @property
    def params(self) -> pd.Series[float]:
        """The estimates."""
        return self._labelled(self.regression.coefficients.value)

    @property
    def bse(self) -> pd.Series[float]:
        """Standard errors. For intervals use `conf_int`, which stays right under heavy noise."""
        return self._labelled(self.regression.coefficients.error)

    @property
    def tvalues(self) -> pd.Series[float]:
        """Test statistics against zero. They approach `params / bse` as the noise fades."""
        return self._labelled(self.regression.coefficients.statistic())

    @property
    def pvalues(self) -> pd.Series[float]:
        """Two-sided p-values: under `alpha` exactly when `conf_int(alpha)` excludes zero."""
        pvalues = self.regression.coefficients.pvalue() * self._tries(self.searched)
        return self._labelled(np.minimum(pvalues, 1))

    @property
    def effective_nobs(self) -> pd.Series[float]:
        """How many rows without privacy noise would pin each coefficient down as well."""
        return self._labelled(self.nobs * self.regression.coefficients.sampling_share)

    @cached_property
    @strict_arithmetic()
    def rsquared(self) -> float:
        """The share of the outcome's variance explained; uncentred if the model has no constant."""
        share = ratios.unexplained_share(self.regression, self._variation).value[0]
        return float(np.clip(1 - share, -np.inf if self.model.instruments else 0, 1))

    @property
    def rsquared_adj(self) -> float:
        """R², adjusted for the number of coefficients."""
        df = float(self.regression.df)
        return 1 - (1 - self.rsquared) * (df + len(self._slopes)) / df

    @property
    def fvalue(self) -> float:
        """The F statistic for the hypothesis that the regressors explain nothing."""
        return self._overall.statistic if self._overall else nan

    @property
    def f_pvalue(self) -> float:
        """The p-value of `fvalue`."""
        return self._overall.pvalue if self._overall else nan

    @strict_arithmetic()
    def conf_int(self, alpha: float = 0.05, after_search: bool | None = None) -> pd.DataFrame:
        """Return intervals as columns `low` and `high`: -inf, inf where noise hides the answer.

        With `after_search=True` they hold, all together, after trying any subsets of the terms.
        """
        tries = self._tries(self.searched if after_search is None else after_search)
        low, high = self.regression.coefficients.interval(checked_alpha(alpha) / tries)
        return pd.DataFrame({"low": low, "high": high}, index=list(self.model.names))

    @strict_arithmetic()
    def rsquared_conf_int(self, alpha: float = 0.05) -> tuple[float, float]:
        """Return an interval for the population's R². It reaches 1 if noise hides a regressor."""
        if self.model.instruments:
            raise HushstatError("R-squared has no interval in a model with instruments.")
        return ratios.rsquared_interval(self.regression, self._variation, checked_alpha(alpha))

    @strict_arithmetic()
    def wald_test(self, restrictions: str | Sequence[str]) -> WaldTest:
        """Test restrictions jointly: "a = b", "a = 0, b = 1", or a term such as "region"."""
        return WaldTest.of(self.regression, read_restrictions(restrictions, self.model))

    @strict_arithmetic()
    def lincom(self, combinations: str | Sequence[str], alpha: float = 0.05) -> pd.DataFrame:
        """Estimate combinations such as "a + 2*b". Each is tested against 0, or as in "a = 1"."""
        asked = read_restrictions(combinations, self.model)
        estimates = self.regression.combine(asked.weights)
        low, high = estimates.interval(checked_alpha(alpha))
        columns = {
            "estimate": estimates.value + asked.offset,
            "std_error": estimates.error,
            "statistic": estimates.statistic(asked.null),
            "p_value": estimates.pvalue(asked.null),
            "low": low + asked.offset,
            "high": high + asked.offset,
        }
        return pd.DataFrame(columns, index=pd.Index(asked.labels, name="term"))

    t_test = lincom

    @strict_arithmetic()
    def predict(
        self,
        rows: pd.DataFrame | Mapping[str, Any],
        interval: str | None = None,
        alpha: float = 0.05,
    ) -> pd.Series[float] | pd.DataFrame:
        """Predict the outcome for rows of raw columns. A row with a missing cell gets NaN.

        `interval` adds `low` and `high`: "confidence" for the mean outcome of such rows, or
        "prediction" for one new outcome, if residuals are roughly normal with one variance.
        """
        if interval not in (None, "confidence", "prediction"):
            raise HushstatError(f"interval must be 'confidence' or 'prediction', not {interval!r}.")
        if interval == "prediction" and self.model.instruments:
            raise HushstatError("A model with instruments has only interval='confidence'.")
        alpha = checked_alpha(alpha)
        coded = code_rows(rows, self.model.regressors, self.release.design)
        if interval is None:
            return pd.Series(coded.to_numpy() @ self.regression.params, coded.index, dtype=float)
        known = coded.notna().all(axis=1).to_numpy()
        figures = np.full((len(coded), 3), nan)
        # A robust error takes memory for every pair of columns, so long tables go in parts.
        for part in np.array_split(np.flatnonzero(known), len(coded) // 1000 + 1):
            figures[part] = self._predicted(coded.to_numpy()[part], interval, alpha)
        return pd.DataFrame(figures, coded.index, ["estimate", "low", "high"])

    @strict_arithmetic()
    def tidy(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return every figure in one table, a row for each coefficient."""
        columns = {
            "estimate": self.params,
            "std_error": self.bse,
            "statistic": self.tvalues,
            "p_value": self.pvalues,
            **self.conf_int(alpha).to_dict("series"),
            "effective_nobs": self.effective_nobs,
        }
        return pd.DataFrame(columns).rename_axis("term")

    @strict_arithmetic()
    def summary(self, alpha: float = 0.05) -> Page:
        """Return the regression table, with notes on what the privacy noise did to it."""
        return describe_fit(self, alpha)

    def plot(self, *others: Fit, names: Sequence[str] | None = None, alpha: float = 0.05) -> Figure:
        """Draw the slopes and their intervals, beside those of any other fits."""
        return plot([self, *others], names, alpha)

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def __repr__(self) -> str:
        return f"<Fit of {self.model.formula!r} on about {self.nobs:,} rows>"

    def _tries(self, after_search: bool) -> float:
        if after_search and self.model.instruments:
            raise HushstatError("after_search is for ols: with instruments, use a split release.")
        return possible_coefficients(self.release.design) if after_search else 1.0

    def _labelled(self, values: Floats) -> pd.Series[float]:
        return pd.Series(values, index=list(self.model.names), dtype=float, copy=True)

    @cached_property
    def _variation(self) -> Floats:
        """The direction of what there is to explain."""
        moments = self.release.moments
        outcome = self.model.outcome.weights[None] @ moments.columns
        return outcome if self.model.constant is None else ratios.centred(moments, outcome)

    @cached_property
    def _slopes(self) -> Floats:
        """Combinations of the coefficients that are all zero when the fit is a constant."""
        every, constant = np.eye(len(self.model.names)), self.model.constant
        if constant is None:
            return every
        if INTERCEPT in self.model.names:
            return every[1:]
        return np.linalg.svd(constant[None]).Vh[1:]

    @cached_property
    @strict_arithmetic()
    def _overall(self) -> WaldTest | None:
        return WaldTest.all_zero(self.regression, self._slopes) if len(self._slopes) else None

    def _predicted(self, coded: Floats, interval: str, alpha: float) -> Floats:
        fit = self.regression
        value, reach = coded @ fit.params, np.zeros((2, len(coded)))
        uncertain = coded.any(axis=1)  # with no intercept, a row of zeros predicts exactly 0
        estimates = fit.combine(coded[uncertain])
        reach[:, uncertain] = np.abs(estimates.interval(alpha) - estimates.value)
        if interval == "prediction":
            scatter = ratios.mean_squares(fit.moments, fit.residual)
            # An uncertain variance errs upward, since too small a one costs more coverage.
            variance = (scatter.value.clip(0) + np.sqrt(scatter.noise)) * (
                1 + len(fit.params) / fit.df
            )
            reach = np.hypot(reach, stdtrit(fit.df, alpha / 2) * np.sqrt(variance))
        return np.column_stack([value, value - reach[0], value + reach[1]])

    def _diagnostics(self, alpha: float) -> dict[str, str]:
        """The summary's lines on the model as a whole."""
        if self.searched or not self._overall:  # a search inflates both figures
            return {}
        low, high = self.rsquared_conf_int(alpha)
        name = "R-squared" if self.model.constant is not None else "R-squared (uncentred)"
        return {
            name: f"{self.rsquared:.3f} ({level(alpha)} interval {low:.3f} to {high:.3f}), "
            f"adjusted {self.rsquared_adj:.3f}",
            "F-statistic": self._overall.verdict,
        }


@dataclass(frozen=True, eq=False, repr=False)
class IVFit(Fit):
    """Two-stage least squares. Its tests and intervals allow for weak instruments."""

    method: ClassVar[str] = "2SLS"

    regression: TwoStage

    @cached_property
    @strict_arithmetic()
    def first_stage(self) -> dict[str, WaldTest]:
        """For each endogenous regressor, the F test that the instruments do not move it."""
        exogenous = len(self.model.exogenous)
        return {
            regressor.name: WaldTest.all_zero(fit, np.eye(len(fit.params))[exogenous:])
            for regressor, fit in zip(
                self.model.endogenous, self.regression.first_stages, strict=True
            )
        }

    def _diagnostics(self, alpha: float) -> dict[str, str]:
        return {
            "Instruments": ", ".join(dict.fromkeys(each.term for each in self.model.instruments)),
            **{f"First stage of {name}": test.verdict for name, test in self.first_stage.items()},
        }
