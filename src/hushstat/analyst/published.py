"""A release: noisy moments, what they are moments of, and the promise that they keep."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import pandas as pd

from hushstat import __version__
from hushstat.analyst import descriptives, fileformat, files
from hushstat.analyst.arithmetic import strict_arithmetic
from hushstat.analyst.coding import INTERCEPT, Variable, stack
from hushstat.analyst.guarantee import Guarantee
from hushstat.analyst.models import Catalogue
from hushstat.analyst.pages import Page
from hushstat.analyst.results import Fit, IVFit, checked_alpha
from hushstat.analyst.search import stepwise
from hushstat.analyst.summaries import describe_release
from hushstat.arrays import Floats
from hushstat.errors import HushstatError
from hushstat.inference import least_squares, two_stage
from hushstat.moments import Clipping, Moments
from hushstat.schema import Design, Schema


@dataclass(frozen=True, eq=False, repr=False)
class Release:
    """A private summary of a table. It is safe to publish, and fitting models to it is free."""

    design: Design
    moments: Moments
    guarantee: Guarantee
    mechanism: str
    clipping: Clipping | None = None

    @property
    def terms(self) -> list[str]:
        """The terms that a formula may use."""
        return [term.name for term in self.design.terms]

    @property
    def nobs(self) -> int:
        """Roughly how many rows there were: the exact count is private."""
        return max(round(float(self.moments.rows)), 0)

    @strict_arithmetic()
    def ols(self, formula: str, cov_type: str | None = None) -> Fit:
        """Fit a linear regression, such as "log(wage) ~ education + region".

        `cov_type` is "robust" (to heteroskedasticity, and clustered by person) or "classical".
        The default is robust wherever the release allows it. Both count the privacy noise.
        """
        cov_type, model = self._choose_cov_type(cov_type), self._catalogue.model(formula)
        regressors, outcome = self._directions(model.regressors, [model.outcome])
        regression = least_squares(
            self.moments, regressors, outcome[0], robust=cov_type == "robust"
        )
        return Fit(self, model, cov_type, regression)

    def select(
        self,
        formula: str,
        keep: Sequence[str] = (),
        threshold: float = 0.05,
        cov_type: str | None = None,
    ) -> Fit:
        """Choose regressors stepwise, and return a fit whose intervals allow for the search.

        `formula` lists the candidates, as in "y ~ a + b + c", or is an outcome alone, for all the
        terms on other columns. Those in `keep` stay. One enters at a p-value under `threshold`.
        """
        if not isinstance(formula, str):
            raise HushstatError(f"A formula must be text, such as 'y ~ a + b', not {formula!r}.")
        if not (isinstance(threshold, float) and 0 < threshold < 1):
            raise HushstatError(f"threshold must lie between 0 and 1, not {threshold!r}.")
        kept = [keep] if isinstance(keep, str) else keep
        if not (isinstance(kept, Collection) and all(isinstance(term, str) for term in kept)):
            raise HushstatError(f"keep must be a list of terms, such as ['a', 'b'], not {keep!r}.")
        return stepwise(self, formula, list(kept), threshold, cov_type)

    @strict_arithmetic()
    def iv(self, formula: str, cov_type: str | None = None) -> IVFit:
        """Fit two-stage least squares, such as "y ~ x + [d ~ z]", where z instruments d.

        Intervals stay valid when the instruments are weak, and may then be unbounded.
        """
        cov_type = self._choose_cov_type(cov_type)
        model = self._catalogue.model(formula, instrumented=True)
        exogenous, endogenous, instruments, outcome = self._directions(
            model.exogenous, model.endogenous, model.instruments, [model.outcome]
        )
        regression = two_stage(
            self.moments,
            exogenous,
            endogenous,
            instruments,
            outcome[0],
            robust=cov_type == "robust",
        )
        return IVFit(self, model, cov_type, regression)

    @strict_arithmetic()
    def describe(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return each term's mean and standard deviation, or its levels' shares, with intervals."""
        return descriptives.describe(self, checked_alpha(alpha))

    @strict_arithmetic()
    def corr(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the correlation of each pair of coded columns, with its interval."""
        return descriptives.correlate(self, checked_alpha(alpha))

    def summary(self) -> Page:
        """Say what the release holds and what it promises."""
        return describe_release(self)

    def save(self, path: files.PathLike, overwrite: bool = False) -> None:
        """Write the release file, whole or not at all."""
        files.write(path, self.to_bytes(), overwrite=overwrite)

    def to_bytes(self) -> bytes:
        """Return the content of the release file."""
        document = fileformat.Document(
            written_by=f"hushstat {__version__}",
            guarantee=fileformat.GuaranteeRecord(
                statement=self.guarantee.statement(self.design.schema.person),
                neighbours="add or remove one person",
                **asdict(self.guarantee),
            ),
            mechanism=self.mechanism,
            codebook=self.design.schema.to_dict(),
            names=[INTERCEPT, *self.design.names],
            clipping=fileformat.ClippingRecord(**asdict(self.clipping)) if self.clipping else None,
            moments=fileformat.MomentsRecord.of(self.moments),
        )
        return fileformat.encode(document)

    @staticmethod
    def from_bytes(content: bytes, name: object = "the release") -> "Release":
        """Undo `to_bytes`. An error calls the content by `name`."""
        try:
            return _restore(fileformat.decode(content))
        except HushstatError as error:
            raise HushstatError(f"Cannot load {name}: {str(error).rstrip('.')}.") from None

    def __repr__(self) -> str:
        return f"<Release of {len(self.terms)} terms, about {self.nobs:,} rows, {self.guarantee}>"

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _directions(self, *groups: Sequence[Variable]) -> list[Floats]:
        return [stack(group, self.design) @ self.moments.columns for group in groups]

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self.design)

    def _choose_cov_type(self, asked: str | None) -> str:
        if asked not in (None, "robust", "classical"):
            raise HushstatError(f"cov_type must be 'robust' or 'classical', not {asked!r}.")
        if asked == "robust" and self.moments.spread is None:
            raise HushstatError(
                "This release was made for classical errors only: use those, or ask its curator "
                "for one with robust errors."
            )
        return asked or ("classical" if self.moments.spread is None else "robust")


def load(path: files.PathLike) -> Release:
    """Read a release file."""
    try:
        with files.checked_path(path).open("rb") as file:
            return Release.from_bytes(file.read(fileformat.MAX_BYTES + 1), path)
    except OSError as error:
        raise HushstatError(f"Cannot read {path}: {error.strerror}.") from None


def _restore(document: fileformat.Document) -> Release:
    design = Schema.from_dict(document.codebook).design()
    names = [INTERCEPT, *design.names]
    if document.names != names or len(document.moments.columns) != len(names):
        raise HushstatError("it is damaged (its columns are not those of its terms)")
    promise, clipping = document.guarantee, document.clipping
    return Release(
        design=design,
        moments=document.moments.restore(),
        guarantee=Guarantee(promise.epsilon, promise.delta, promise.mu),
        mechanism=document.mechanism,
        clipping=Clipping(clipping.people, clipping.noise) if clipping else None,
    )
