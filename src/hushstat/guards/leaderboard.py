"""A team's leaderboard: the labels stay in the guard's file, and predictions come keyed by id."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from hushstat.arrays import Flags, Floats
from hushstat.errors import HushstatError
from hushstat.guards.answers import Answer
from hushstat.guards.arguments import count, risk, span
from hushstat.guards.journal import Journal, afford
from hushstat.guards.noise import Noise, integer_sums
from hushstat.guards.reading import read_by_id
from hushstat.guards.verdict import Spent, Verdicts
from hushstat.privacy.noise import SecureRandomness
from hushstat.schema import Categorical, Column, Numeric
from hushstat.sources.identities import person_keys

POWERS = {"absolute": 1, "squared": 2}


@dataclass(frozen=True)
class Rules:
    """All that is public about a board. A file is refused on these and the ids alone."""

    strategy: str
    queries: int
    confidence: float
    metric: str
    classes: list[str] | None
    bounds: tuple[float, float] | None
    id: str

    @property
    def column(self) -> Column:
        if self.metric == "accuracy" and self.classes and not self.bounds:
            return Categorical(self.classes)
        if self.metric in POWERS and self.bounds and not self.classes:
            return Numeric(*span(self.bounds))
        raise HushstatError(
            "Say what a label can be: either --classes cat,dog for accuracy, "
            "or --bounds 0 100 with --metric absolute or squared."
        )

    @property
    def worst(self) -> float:
        """The top of a score's range."""
        return (self.bounds[1] - self.bounds[0]) ** POWERS[self.metric] if self.bounds else 1.0

    def scores(self, labels: Floats, predictions: Floats) -> Floats | Flags:
        """Return each row's hit, or its error as a share of the worst."""
        if not self.bounds:
            return np.asarray(labels == predictions)
        errors = abs(labels.clip(*self.bounds) - predictions.clip(*self.bounds))
        return np.asarray(errors ** POWERS[self.metric] / self.worst).clip(0, 1)


class Entry(NamedTuple):
    name: str
    result: Answer | str


class Leaderboard:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise HushstatError(f"There is no guard {path}: make one with `hushstat guard create`.")
        self._journal = Journal(path)
        with self._journal.transaction() as records:
            if not records.kept("labels"):
                raise HushstatError(f"{path} is no leaderboard: open it in Python, with its rows.")
            self.rules = Rules(**json.loads(records.kept("rules")))
            self._ids = pl.Series(json.loads(records.kept("ids")))
            self._labels = np.frombuffer(records.kept("labels"), "<f8")
        self.rows, beta = len(self._ids), risk(self.rules.confidence)
        self.noise = Noise(self.rows, self.rules.queries, beta)
        # Submitters may have seen the features, given which each label has its own distribution.
        self._verdicts = Verdicts(self.rules.queries, beta, same_distribution=False)

    @classmethod
    def create(cls, path: Path, file: Path, label: str, rules: Rules, encoding: str) -> Self:
        count(rules.queries, "queries")
        risk(rules.confidence)
        ids, labels = read_by_id(file, rules.id, label, rules.column, encoding)
        if len(ids) < 2:
            raise HushstatError(f"{file} needs at least two rows.")
        texts = {"settings": {"strategy": "leaderboard"}, "rules": asdict(rules), "ids": list(ids)}
        first = {name: json.dumps(content).encode() for name, content in texts.items()}
        if not Journal(path).create(first | {"labels": labels.astype("<f8").tobytes()}):
            raise HushstatError(f"{path} exists already, and a guard must never start afresh.")
        return cls(path)

    def score(self, file: Path, column: str, name: str, encoding: str) -> Entry:
        """Judge a file of predictions. A malformed one is refused before any label is used."""
        predictions = self._aligned(file, column, encoding)
        scores = self.rules.scores(self._labels, predictions)
        with self._journal.transaction() as records:
            spent = records.spent()
            afford(spent, 1, self.rules.queries, "queries")
            result: Answer | str
            if self.rules.strategy == "noise":
                noisy = self.noise.answer(integer_sums(scores[None]), SecureRandomness())
                (result,), spent = noisy.stretched(0, self.rules.worst), Spent(spent.answers + 1)
            else:
                result, spent = self._verdict(spent, scores, records.kept("best"))
                if result != "not shown":
                    records.keep({"best": predictions.astype("<f8").tobytes()})
            records.spend(spent, [name, result if isinstance(result, str) else asdict(result)])
        return Entry(name, result)

    def status(self) -> tuple[int, list[Entry]]:
        """Return how many queries are left, and the entries so far, best first."""
        with self._journal.transaction() as records:
            left, notes = self.rules.queries - records.spent().answers, records.notes()
        entries = [Entry(name, x if isinstance(x, str) else Answer(**x)) for name, x in notes]
        entries.reverse()  # among verdicts, the latest to be better is the best
        return left, sorted(entries, key=self._shortfall)

    def _shortfall(self, entry: Entry) -> float:
        if isinstance(entry.result, str):
            return entry.result == "not shown"
        return entry.result.value if self.rules.bounds else -entry.result.value

    def _verdict(self, spent: Spent, scores: Floats | Flags, best: bytes) -> tuple[str, Spent]:
        if not best:
            return "baseline", spent
        old = self.rules.scores(self._labels, np.frombuffer(best, "<f8"))
        higher, lower = (old, scores) if self.rules.bounds else (scores, old)
        yes, spent = self._verdicts.better(spent, higher, lower)
        return "better" if yes else "not shown", spent

    def _aligned(self, file: Path, column: str, encoding: str) -> Floats:
        ids, predictions = read_by_id(file, self.rules.id, column, self.rules.column, encoding)
        given, wanted = (person_keys(some, self.rules.id)[0] for some in (ids, self._ids))
        for odd, problem in (
            (ids.filter(~np.isin(given, wanted)), "has ids that are not in the holdout"),
            (self._ids.filter(~np.isin(wanted, given)), "lacks some of the holdout's ids"),
        ):
            if len(odd):
                # The least, not the first: the labels' file may have been sorted by label.
                raise HushstatError(f"{file} {problem}: {len(odd):,}, such as {odd.min()!r}.")
        order = np.argsort(given)
        return predictions[order[np.searchsorted(given[order], wanted)]]
