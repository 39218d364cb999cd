"""The analyst's commands. They read a release file, and never the confidential table."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import hushstat as hs
from hushstat.cli.options import Encoding, Sheet

if TYPE_CHECKING:
    import pandas as pd

ReleaseFile = Annotated[Path, Argument(metavar="RELEASE", help="A file from `hushstat release`.")]
Style = Annotated[
    Literal["text", "csv", "json", "latex", "html"], Option("--format", help="How to print tables.")
]
Alpha = Annotated[float, Option(help="0.05 gives 95% intervals.")]


def show(file: ReleaseFile) -> None:
    """Say what a release holds and what it promises."""
    print(hs.load(file).summary())


def _regression(method: str, purpose: str) -> Callable[..., None]:
    """Make the command for a method of `Release`: ols, select and iv take the same options."""

    def command(
        file: ReleaseFile,
        formulas: Annotated[
            list[str], Argument(metavar="FORMULA...", help="Several are set side by side.")
        ],
        test: Annotated[
            list[str] | None, Option(help='Test "a = b", "a = 0, b = 0" or a whole term.')
        ] = None,
        lincom: Annotated[
            list[str] | None, Option(help='Estimate a combination, such as "a + 2*b".')
        ] = None,
        predict: Annotated[Path | None, Option(help="Predict for a table's rows.")] = None,
        interval: Annotated[
            Literal["confidence", "prediction"],
            Option(help="With --predict: for the mean outcome, or for one new outcome."),
        ] = "confidence",
        encoding: Encoding = "utf-8",
        sheet: Sheet = None,
        style: Style = "text",
        plot: Annotated[
            Path | None, Option(help="Also save a coefficient plot: .png, .pdf or .svg.")
        ] = None,
        cov_type: Annotated[
            Literal["robust", "classical"] | None,
            Option(help="The kind of standard errors. By default robust, if the release allows."),
        ] = None,
        alpha: Alpha = 0.05,
        after_search: Annotated[
            bool, Option("--after-search", help="Allow for having tried other sets of terms.")
        ] = False,
    ) -> None:
        import pandas as pd

        from hushstat.analyst.exports import Exhibit, as_json, fit_record, records

        release = hs.load(file)
        fits: list[hs.Fit] = [getattr(release, method)(t, cov_type=cov_type) for t in formulas]
        fits = [replace(fit, searched=True) if after_search else fit for fit in fits]
        rows = _rows_to_predict(predict, fits, encoding, sheet) if predict else None
        several = len(fits) > 1

        def extras(fit: hs.Fit) -> dict[str, Exhibit]:
            found, of = {}, f": {fit.model.formula}" if several else ""
            if test:
                found["tests"] = Exhibit.of_tests(f"Wald Tests{of}", [*map(fit.wald_test, test)])
            if lincom:
                found["lincom"] = Exhibit.of(f"Combinations{of}", fit.lincom(lincom, alpha), alpha)
            if rows is not None:
                frame = pd.DataFrame(fit.predict(rows, interval, alpha))
                found["predictions"] = Exhibit.of(
                    f"Predictions, {interval} intervals{of}", frame, alpha
                )
            return found

        if style == "json":
            content = [
                fit_record(fit, alpha) | {key: records(e.frame) for key, e in extras(fit).items()}
                for fit in fits
            ]
            output = as_json(content if several else content[0])
        else:
            main = Exhibit(fits[0].summary(alpha), fits[0].tidy(alpha))
            if several:
                tables = {place: fit.tidy(alpha) for place, fit in enumerate(fits, 1)}
                main = Exhibit(hs.table(*fits, alpha=alpha), pd.concat(tables, names=["model"]))
            exhibits = [main, *(extra for fit in fits for extra in extras(fit).values())]
            output = "\n\n".join(exhibit.render(style) for exhibit in exhibits)
        if plot:
            from hushstat.analyst.plots import save_plot

            save_plot(fits[0].plot(*fits[1:], alpha=alpha), plot)
        print(output)

    command.__name__, command.__doc__ = method, purpose
    return command


def _rows_to_predict(
    path: Path, fits: "list[hs.Fit]", encoding: str, sheet: str | None
) -> "pd.DataFrame":
    """Read the columns that the fits need, as a curator's table is read. Rows count from 1."""
    import pandas as pd

    from hushstat.analyst.new_rows import needed_columns
    from hushstat.guards.reading import read_columns
    from hushstat.sources.parts import Request

    regressors = [regressor for fit in fits for regressor in fit.model.regressors]
    if not (columns := needed_columns(regressors, fits[0].release.design)):
        raise hs.HushstatError("With no regressors, the prediction for any row is the intercept.")
    rows = read_columns(path, Request(columns, encoding=encoding, sheet=sheet)).to_pandas()
    return rows.set_axis(pd.RangeIndex(1, len(rows) + 1, name="row"))


def _description(method: str, heading: str, purpose: str) -> Callable[..., None]:
    """Make the command for a method of `Release` that returns one table."""

    def command(file: ReleaseFile, style: Style = "text", alpha: Alpha = 0.05) -> None:
        from hushstat.analyst.exports import Exhibit
        from hushstat.analyst.summaries import describe_columns

        release = hs.load(file)
        frame = getattr(release, method)(alpha)
        print(Exhibit(describe_columns(heading, release, frame, alpha), frame).render(style))

    command.__name__, command.__doc__ = method, purpose
    return command


COMMANDS = (
    show,
    _regression("ols", 'Run regressions, such as "log(wage) ~ age + sex". This spends no privacy.'),
    _regression("select", "Choose regressors stepwise, with intervals that allow for the search."),
    _regression("iv", 'Run two-stage least squares, such as "y ~ x + [d ~ z]".'),
    _description("describe", "Private Means and Shares", "Print means, sds and level shares."),
    _description("corr", "Private Correlations", "Print the correlation of each pair of columns."),
)
