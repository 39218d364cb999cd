"""The ledger's rules: a release is charged before it exists, and never beyond the total."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from getpass import getuser
from shlex import quote
from sqlite3 import Connection

from hushstat.database import Location
from hushstat.errors import HushstatError
from hushstat.privacy.accounting import cost_of, epsilon_covering, mu_of
from hushstat.privacy.budget import Budget, BudgetError, Entry, figure, spell
from hushstat.privacy.ledger_file import LedgerFile


@dataclass(frozen=True)
class Charge:
    """A release about to be made, described without looking at the rows."""

    epsilon: float
    delta: float
    data: str
    terms: Sequence[str]
    mechanism: str


class BaseLedger:
    """A total, its history, and each finished release as bytes. Users meet it as `hs.Ledger`."""

    def __init__(
        self, path: Location, *, epsilon: float | None = None, delta: float | None = None
    ) -> None:
        if (epsilon is None) != (delta is None):
            raise HushstatError("A total needs both epsilon and delta, such as 1 and 1e-6.")
        if epsilon is not None and delta is not None:
            mu_of(epsilon, delta)  # a bad total leaves no file behind
        self._database = LedgerFile(path)
        self.path = self._database.path
        if epsilon is None or delta is None:
            self.history()  # refuse a damaged file at once
        else:
            self._set_total(float(epsilon), float(delta), replace=False)

    def budget(self) -> Budget | None:
        """Return the total with what is spent and left, or None while there is no total."""
        with self._database.transaction(write=False) as database:
            return _budget(database)

    def history(self) -> list[Entry]:
        """Return every release and every change of the total, oldest first."""
        with self._database.transaction(write=False) as database:
            return _history(database)

    def set_total(self, *, epsilon: float, delta: float) -> None:
        """Change what all the releases may spend together. Raising it weakens the promise."""
        mu_of(epsilon, delta)
        self._set_total(float(epsilon), float(delta), replace=True)

    def rehearse(self, charge: Charge) -> None:
        """Raise now what `commit` would raise after a long read, and spend nothing."""
        with self._database.transaction(write=True) as database:
            self._enter(database, charge)
            database.rollback()

    def commit(self, charge: Charge) -> int:
        """Spend for good, and return the release's number. Only then may noise be drawn."""
        with self._database.transaction(write=True) as database:
            return self._enter(database, charge)

    def store(self, number: int, content: bytes) -> None:
        """Keep the release that a charge paid for."""
        with self._database.transaction(write=True) as database:
            database.execute("INSERT INTO releases VALUES (?, ?)", [number, content])

    def stored(self, number: int | None = None) -> bytes:
        """Return the file of the release with this number, or of the latest that was stored."""
        with self._database.transaction(write=False) as database:
            kept = {entry.release: entry.stored for entry in _history(database) if entry.release}
            if number is None:
                number = max((release for release in kept if kept[release]), default=len(kept))
            if not kept:
                raise HushstatError("This ledger holds no release yet.")
            if not isinstance(number, int) or number not in kept:
                raise HushstatError(f"There is no release {number!r}: the last is {len(kept)}.")
            if not kept[number]:
                raise HushstatError(
                    f"Release {number} was charged but is not stored: its run is still going, "
                    "was interrupted, or met a full disk."
                )
            query = "SELECT CAST(content AS BLOB) FROM releases WHERE release = ?"
            (content,) = database.execute(query, [number]).fetchone() or [None]
            return content or b""  # a damaged copy fails when it is loaded

    def __repr__(self) -> str:
        return f"<Ledger in {self.path or 'memory'}>"

    def _set_total(self, epsilon: float, delta: float, *, replace: bool) -> None:
        with self._database.transaction(write=True) as database:
            budget = _budget(database)
            if budget and (budget.epsilon, budget.delta) == (epsilon, delta):
                return
            if budget and not replace:
                raise BudgetError(
                    f"This ledger already has a total of {spell(budget.epsilon, budget.delta)}: "
                    "open it without one, and call set_total if you mean to change it."
                )
            if budget and cost_of(epsilon, delta) < budget.used:
                spent = spell(epsilon_covering(budget.used, delta), delta)
                raise BudgetError(f"The total cannot be less than what is spent, {spent}.")
            _append(database, epsilon, delta)

    def _enter(self, database: Connection, charge: Charge) -> int:
        budget, history = _budget(database), _history(database)
        if budget is None:
            _append(database, charge.epsilon, charge.delta)  # the first release sets the total
        elif not budget.allows(charge.epsilon, charge.delta):
            raise BudgetError(self._refusal(budget, charge, any(e.stored for e in history)))
        number = 1 + sum(entry.release is not None for entry in history)
        details = _text(charge.data), json.dumps(list(charge.terms)), charge.mechanism
        _append(database, charge.epsilon, charge.delta, (number, *details))
        return number

    def _refusal(self, budget: Budget, charge: Charge, recoverable: bool) -> str:
        delta, needed = figure(budget.delta), budget.total_needed(charge.epsilon, charge.delta)
        if self.path:
            where = f"--ledger {quote(str(self.path))}"
            recover = f"`hushstat budget recover {where} --out FILE`"
            increase = f"`hushstat budget set {where} --epsilon {needed} --delta {delta}`"
        else:
            recover = "ledger.recover()"
            increase = f"ledger.set_total(epsilon={needed}, delta={delta})"
        options = [
            budget.left and f"ask for at most {spell(budget.left, budget.delta)}",
            recoverable and f"get the last release back for free with {recover}",
            needed and f"accept weaker privacy and raise the total with {increase}",
        ]
        advice = ", or ".join(option for option in options if isinstance(option, str))
        return (
            f"A release of {spell(charge.epsilon, charge.delta)} does not fit in the total privacy "
            f"budget ({spell(budget.epsilon, budget.delta)}; {budget.share_spent:.0%} spent), so "
            f"none was made: {advice or 'no more is possible'}"
            f"{'' if self.path else ', where ledger is hs.Ledger.of(schema) unless you gave one'}."
        )


def _history(database: Connection) -> list[Entry]:
    lines = database.execute(
        "SELECT time, user, epsilon, delta, mu, release, data, terms, mechanism,"
        " release IN (SELECT release FROM releases) FROM history ORDER BY id"
    )
    return [
        Entry(*start, tuple(json.loads(terms or "[]")), mechanism, bool(stored))  # type: ignore[call-arg]
        for *start, terms, mechanism, stored in lines
    ]


def _budget(database: Connection) -> Budget | None:
    history = _history(database)
    totals = [entry for entry in history if entry.release is None]
    used = sum((Fraction(entry.mu) ** 2 for entry in history if entry.release), Fraction())
    return Budget(totals[-1].epsilon, totals[-1].delta, used) if totals else None


def _append(
    database: Connection, epsilon: float, delta: float, release: Sequence[object] = (None,) * 4
) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    database.execute(
        "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [now, _user(), epsilon, delta, mu_of(epsilon, delta), *release],
    )


def _user() -> str:
    try:
        return _text(getuser())
    except (KeyError, OSError, ImportError):  # containers often run as a user without a name
        return "unknown"


def _text(name: str) -> str:
    """Spell out the bytes of a name that are not Unicode, which SQLite would refuse."""
    return name.encode(errors="backslashreplace").decode()
