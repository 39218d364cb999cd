"""The guards that users hold: a strategy, the rows, and a journal of what is spent."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from secrets import token_bytes
from typing import Any

import numpy as np

from hushstat.database import Location
from hushstat.errors import HushstatError
from hushstat.guards.answers import Answer, Intervals, Verdict
from hushstat.guards.arguments import count, risk, span
from hushstat.guards.fresh import Fresh
from hushstat.guards.holdout import fingerprint, lend, own, size
from hushstat.guards.journal import Journal, Records, afford
from hushstat.guards.models import Label, Loss, correct, scored
from hushstat.guards.noise import Noise, integer_sums
from hushstat.guards.queries import Query, RowsRefusalError
from hushstat.guards.verdict import Verdicts
from hushstat.privacy.noise import SecureRandomness

Bounds = tuple[float, float]
Question = Callable[[Any], Any] | Any
"""A function from rows to one number for each, or a model, which stands for its accuracy."""


class _Keeper:
    _unit = "queries"

    def __init__(
        self, holdout: object, total: int, label: Label, path: Location, **settings: object
    ) -> None:
        self._rows, self._total, self._label = own(holdout), total, label
        settings["holdout"] = fingerprint(self._rows) if path else None
        first = {"settings": json.dumps(settings).encode(), "shuffle": token_bytes(16)}
        self._journal = Journal(path)
        self._journal.create(first)
        with self._journal.transaction() as records:
            stored, self._shuffle = json.loads(records.kept("settings")), records.kept("shuffle")
        for name, value in settings.items():
            if stored.get(name) != value:
                made = "other rows" if name == "holdout" else f"{name}={stored.get(name)!r}"
                raise HushstatError(f"{path} guards with {made}: open it just as it was made.")

    @property
    def remaining(self) -> int:
        """How many more queries, or for a `FreshGuard` rounds, may be asked."""
        with self._journal.transaction() as records:
            return self._total - records.spent().answers

    def __repr__(self) -> str:
        left = f"{self.remaining:,} of {self._total:,} {self._unit} left"
        return f"<{type(self).__name__} on {size(self._rows):,} rows, {left}>"

    def _query(self, question: Question, bounds: Bounds, loss: Loss | None = None) -> Query:
        if loss is not None or hasattr(question, "predict"):
            question = scored(question, self._label, correct if loss is None else loss)
        if not callable(question):
            raise HushstatError(
                "A query is a function of the rows or a model with `predict`, "
                f"not {type(question).__name__}."
            )
        return Query(question, *span(bounds), is_loss=loss is not None)

    @contextmanager
    def _turn(self, wanted: int = 1) -> Iterator[Records]:
        """Hold the journal while answering. It is stored before the caller sees anything."""
        with self._journal.transaction() as records:
            afford(records.spent(), wanted, self._total, self._unit)
            try:
                yield records
                return
            except RowsRefusalError as refusal:
                records.spend(records.spent().after(loud=True))
                message = f"{refusal}; this used one of the guard's {self._unit}."
        raise HushstatError(message) from None


class _MeansKeeper(_Keeper, ABC):
    def mean(self, query: Question, *, bounds: Bounds = (0, 1)) -> Answer:
        """Estimate a query's mean. Values are clamped into `bounds`; NaN counts as the lower."""
        return self.means([query], bounds=bounds)[0]

    def means(
        self, queries: Iterable[Question], *, bounds: Bounds = (0, 1), loss: Loss | None = None
    ) -> list[Answer]:
        """Answer a batch of queries, or give the accuracy or `loss` of a batch of models."""
        if not isinstance(queries, Iterable):
            raise HushstatError("`means` takes a list of queries; for just one, call `mean`.")
        batch = [self._query(query, bounds, loss) for query in queries]
        return self._answer(batch).stretched(*span(bounds)) if batch else []

    def accuracy(self, model: Any) -> Answer:
        """Estimate the share of rows whose label `model.predict` gets right."""
        return self.mean(scored(model, self._label, correct))

    def loss(self, model: Any, loss: Loss, *, bounds: Bounds) -> Answer:
        """Estimate the mean of `loss(truth, predicted)`. NaN counts as the upper bound."""
        return self.means([model], bounds=bounds, loss=loss)[0]

    @abstractmethod
    def _answer(self, batch: Sequence[Query]) -> Intervals: ...


class Guard(_MeansKeeper):
    """Answers any `queries` means with a little noise, however each follows from the last.

    With probability `confidence`, every interval holds its mean in the population. `label` names
    the column that models predict. With `path`, what is spent survives restarts.

    >>> guard = Guard(np.arange(100_000), queries=10)
    >>> round(guard.half_width, 3), round(guard.mean(lambda rows: rows % 2).value, 1)
    (0.016, 0.5)
    """

    def __init__(
        self,
        holdout: object,
        queries: int,
        confidence: float = 0.95,
        *,
        label: Label = None,
        path: Location = None,
    ) -> None:
        total, beta = count(queries, "queries"), risk(confidence)
        settings = {"strategy": "noise", "queries": total, "confidence": float(confidence)}
        super().__init__(holdout, total, label, path, **settings)
        self._noise = Noise(size(self._rows), total, beta)

    @property
    def half_width(self) -> float:
        """How far each interval reaches to either side, as a share of the query's range."""
        return self._noise.half_width

    def _answer(self, batch: Sequence[Query]) -> Intervals:
        with self._turn(len(batch)) as records:
            sums = np.array([integer_sums(query.run(self._rows)) for query in batch])
            spent = records.spent()
            records.spend(spent._replace(answers=spent.answers + len(batch)))
        return self._noise.answer(sums, SecureRandomness())


class FreshGuard(_MeansKeeper):
    """Answers a few batches exactly, each from its own rows. Every call uses up a round.

    `rounds` gives the most queries in each batch. The other arguments are as for `Guard`.
    """

    _unit = "rounds"

    def __init__(
        self,
        holdout: object,
        rounds: Iterable[int],
        confidence: float = 0.95,
        *,
        label: Label = None,
        path: Location = None,
    ) -> None:
        listed = rounds if isinstance(rounds, Iterable) else []
        self._rounds = [count(batch, "Each round's size") for batch in listed]
        if not self._rounds:
            raise HushstatError("rounds must list the size of each batch, such as [2000, 1].")
        rows = own(holdout)
        self._fresh = Fresh(size(rows), self._rounds, risk(confidence))
        if not self._fresh.sizes.all():
            raise HushstatError(f"{size(rows):,} rows are too few for so many rounds.")
        settings = {"strategy": "fresh", "rounds": self._rounds, "confidence": float(confidence)}
        super().__init__(rows, len(self._rounds), label, path, **settings)
        # Unlike its generators, NumPy's raw streams never change, so rounds keep their rows.
        order = np.random.PCG64(int.from_bytes(self._shuffle)).random_raw(size(rows))
        self._rows = lend(self._rows, np.argsort(order, kind="stable"))

    def _answer(self, batch: Sequence[Query]) -> Intervals:
        with self._turn() as records:
            spent = records.spent()
            if len(batch) > (most := self._rounds[spent.answers]):
                raise HushstatError(
                    f"Round {spent.answers + 1} has room for {most:,} of these queries."
                )
            rows = lend(self._rows, self._fresh.rows_of(spent.answers))
            means = np.array([query.run(rows).mean() for query in batch])
            records.spend(spent._replace(answers=spent.answers + 1))
        return self._fresh.answer(spent.answers, means)


class VerdictGuard(_Keeper):
    """Says yes or "not shown" to many claims. It suits searches in which few gains are real.

    With probability `confidence`, all that it certifies is true. Arguments are as for `Guard`.
    """

    def __init__(
        self,
        holdout: object,
        queries: int,
        confidence: float = 0.95,
        *,
        label: Label = None,
        path: Location = None,
    ) -> None:
        self._verdicts = Verdicts(total := count(queries, "queries"), risk(confidence))
        settings = {"strategy": "verdict", "queries": total, "confidence": float(confidence)}
        super().__init__(holdout, total, label, path, **settings)

    def better(
        self, new: Question, old: Question, *, bounds: Bounds = (0, 1), loss: Loss | None = None
    ) -> Verdict:
        """Certify that `new` has a higher mean or accuracy than `old`, or a lower `loss`."""
        pair = (new, old) if loss is None else (old, new)
        higher, lower = (self._query(question, bounds, loss) for question in pair)
        with self._turn() as records:
            scores = higher.run(self._rows), lower.run(self._rows)
            yes, spent = self._verdicts.better(records.spent(), *scores)
            records.spend(spent)
        most = higher.high - higher.low
        return Verdict(yes, 0.0 if yes else -most, most)

    def check(
        self,
        query: Question,
        low: float,
        high: float,
        *,
        bounds: Bounds = (0, 1),
        loss: Loss | None = None,
    ) -> Verdict:
        """Certify that a mean is from `low` to `high`, or else return an interval that holds it."""
        asked, claim = self._query(query, bounds, loss), span((low, high), "The claim")
        reach = asked.high - asked.low
        start, end = ((point - asked.low) / reach for point in claim)
        if start < 0 or end > 1 or end - start < 1e-9:
            raise HushstatError(f"The claim must be an interval within the bounds, {bounds}.")
        with self._turn() as records:
            found, spent = self._verdicts.check(records.spent(), asked.run(self._rows), start, end)
            records.spend(spent)
        if found:
            return Verdict(True, *claim)
        return replace(
            found, low=asked.low + reach * found.low, high=asked.low + reach * found.high
        )
