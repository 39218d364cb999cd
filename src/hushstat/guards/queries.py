"""Run a user's query on the rows, and let nothing out but one value in [0, 1] for each."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hushstat.arrays import Flags, Floats
from hushstat.errors import HushstatError
from hushstat.guards.holdout import Rows, lend, size

RECHECKED_ROWS = 256
TOLERANCE = 1e-5  # single-precision models round differently in batches of different sizes

_WITHHELD = (
    "The query failed with an error that could reveal the holdout and is withheld, so check that "
    "it gives one number for every row, and debug it on the training data"
)
_ACROSS_ROWS = (
    "A query's value on a row must depend on that row alone, so predict within the query, fit any "
    "mean, rank or scaler on the training data, and leave out randomness"
)


class RowsRefusalError(HushstatError):
    """A refusal that depends on the rows. It says a little about them, so it is charged."""


@dataclass(frozen=True)
class Query:
    """A function of rows. Its values are clamped into the range, and NaN counts as the worst."""

    function: Callable[[Rows], Any]
    low: float = 0.0
    high: float = 1.0
    is_loss: bool = False

    def run(self, rows: Rows) -> Floats | Flags:
        values = self._values(rows, _WITHHELD)
        # Of some random rows, take the half that scored highest: their means and ranks are
        # unlike the holdout's, so that a query which uses either gives itself away.
        count = min(2 * RECHECKED_ROWS, len(values))
        drawn = np.random.default_rng().choice(len(values), count, replace=False)
        chosen = drawn[np.argsort(values[drawn], kind="stable")[count // 2 :]]
        again = self._values(lend(rows, chosen), _ACROSS_ROWS)
        if not np.allclose(again, values[chosen], 0, TOLERANCE):
            raise RowsRefusalError(_ACROSS_ROWS)
        return values

    def _values(self, rows: Rows, refusal: str) -> Floats | Flags:
        outcome = self._attempt(lend(rows))
        if not isinstance(outcome, Exception):
            return outcome
        # An error can quote a cell. One that recurs without any rows cannot have done so.
        harmless = self._attempt(lend(rows, slice(0)))
        if isinstance(harmless, Exception) and repr(harmless) == repr(outcome):
            cause = str(harmless).partition("\n")[0].rstrip(".")
            raise HushstatError(
                f"The query failed, at no cost, with {type(harmless).__name__}: {cause}."
            ) from harmless
        raise RowsRefusalError(refusal)

    def _attempt(self, rows: Rows) -> Floats | Flags | Exception:
        """Return any error instead of raising it, so that no traceback is chained to it."""
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                return self._scaled(np.asarray(self.function(rows)), size(rows))
        except Exception as error:
            return error

    def _scaled(self, values: Any, rows: int) -> Floats | Flags:
        if values.shape not in ((rows,), (rows, 1)):
            raise TypeError("a query must return one number for each row, not a summary or a table")
        values, plain = values.reshape(rows), (self.low, self.high) == (0, 1)
        if values.dtype == bool and plain:
            return np.asarray(values, bool)
        if values.dtype == object:
            values = np.where(pd.isna(values), np.nan, values)
        values = values.astype(float, copy=False)
        if not plain:
            values = (values - self.low) / (self.high - self.low)
        if not 0 <= values.min(initial=0) <= values.max(initial=1) <= 1:  # NaN fails this too
            values = values.clip(0, 1)
            values[np.isnan(values)] = self.is_loss
        return np.asarray(values, float)
