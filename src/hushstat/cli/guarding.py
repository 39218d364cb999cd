"""Commands for reusing a holdout: plan a guard, and keep a leaderboard."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

import hushstat as hs
from hushstat.cli.options import Encoding

if TYPE_CHECKING:
    from hushstat.guards.leaderboard import Leaderboard

Board = Annotated[Path, Argument(help="The guard's file.")]
Confidence = Annotated[float, Option(help="The chance that all the answers hold together.")]

MEANINGS = {
    "baseline": "the baseline, which later files must beat",
    "better": "better than the best so far, and now the one to beat",
    "not shown": "not shown to be better than the best so far",
}

app = Typer(rich_markup_mode=None, help="Reuse a holdout without overfitting to it.")


@app.command()
def plan(
    rows: Annotated[int | None, Option(help="The size of the holdout.")] = None,
    queries: Annotated[int | None, Option(help="How many answers you need.")] = None,
    width: Annotated[float | None, Option(help="The ± of each interval, such as 0.02.")] = None,
    rounds: Annotated[int | None, Option(help="How many batches the queries come in.")] = None,
    confidence: Confidence = 0.95,
) -> None:
    """Give two of --rows, --queries and --width, and learn the third."""
    print(
        hs.plan_guard(rows=rows, queries=queries, width=width, rounds=rounds, confidence=confidence)
    )


@app.command()
def create(
    labels: Annotated[Path, Argument(help="A table of ids and true labels.")],
    out: Annotated[Path, Option(help="The guard's file. It holds the labels: keep it private.")],
    queries: Annotated[int, Option(help="How many submissions it will ever judge.")],
    classes: Annotated[str | None, Option(help="Every possible class, such as cat,dog.")] = None,
    metric: Annotated[
        Literal["accuracy", "absolute", "squared"], Option(help="Accuracy, or a mean error.")
    ] = "accuracy",
    bounds: Annotated[tuple[float, float] | None, Option(help="A numeric label's range.")] = None,
    strategy: Annotated[
        Literal["noise", "verdict"], Option(help="Give scores, or verdicts against the best.")
    ] = "noise",
    id_column: Annotated[str, Option("--id", help="The column of ids, in every file.")] = "id",
    label: Annotated[str, Option(help="The column of labels.")] = "label",
    confidence: Confidence = 0.95,
    encoding: Encoding = "utf-8",
) -> None:
    """Start a leaderboard from a holdout's labels."""
    from hushstat.guards.leaderboard import Leaderboard, Rules

    listed = [name.strip() for name in classes.split(",")] if classes else None
    rules = Rules(strategy, queries, confidence, metric, listed, bounds, id_column)
    _describe(Leaderboard.create(out, labels, label, rules, encoding))
    print("\nThe guard's file holds the labels: keep it where submitters cannot read it.")


@app.command()
def score(
    guard: Board,
    predictions: Annotated[Path, Argument(help="A table with a prediction for every id.")],
    name: Annotated[str | None, Option(help="The entry's name; by default the file's.")] = None,
    column: Annotated[str, Option(help="The column of predictions.")] = "prediction",
    encoding: Encoding = "utf-8",
) -> None:
    """Judge a file of predictions. A malformed one costs nothing."""
    from hushstat.analyst.text import facts
    from hushstat.guards.leaderboard import Leaderboard

    board = Leaderboard(guard)
    name, result = board.score(predictions, column, name or predictions.name, encoding)
    said = MEANINGS[result] if isinstance(result, str) else f"{_metric(board)} {result}"
    print(*facts({"Entry": name, "Result": said, "Left": f"{board.status()[0]:,}"}), sep="\n")


@app.command()
def status(guard: Board) -> None:
    """Show the standings, best first, and what is left. This costs nothing."""
    from hushstat.guards.leaderboard import Leaderboard

    _describe(Leaderboard(guard))


def _describe(board: "Leaderboard") -> None:
    from hushstat.analyst.text import facts, level, number, table

    rules, (left, entries) = board.rules, board.status()
    reach = board.noise.half_width
    scores = f"within ±{number(reach * rules.worst)}" + " (too wide to be of use)" * (reach >= 0.5)
    answers = scores if rules.strategy == "noise" else "verdicts against the best so far"
    about = {
        "Holdout": f"{board.rows:,} rows, scored by {_metric(board)}",
        "Answers": f"{answers}, all together at {level(1 - rules.confidence)} confidence",
        "Left": f"{left:,} of {rules.queries:,} submissions",
    }
    print(*facts(about), sep="\n")
    if entries:
        print("", *table(["Entry", "result"], [[e.name, str(e.result)] for e in entries]), sep="\n")


def _metric(board: "Leaderboard") -> str:
    return f"mean {board.rules.metric} error" if board.rules.bounds else "accuracy"
