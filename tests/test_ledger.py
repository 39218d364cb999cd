"""The ledger never overspends: not by rounding, not in a race, not in a crash."""

import copy
import multiprocessing
import os
import random
import signal
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import pytest

import hushstat as hs
from hushstat.privacy.accounting import cost_of, delta_of
from hushstat.privacy.ledger import Charge

DELTA = 1e-6
forks = pytest.mark.skipif(sys.platform != "linux", reason="forks and kills processes")

VERSION_1 = """
PRAGMA application_id = 1752527720; PRAGMA user_version = 1;
CREATE TABLE history (id INTEGER PRIMARY KEY, time TEXT NOT NULL, user TEXT NOT NULL,
    epsilon REAL NOT NULL, delta REAL NOT NULL, mu REAL NOT NULL, release INTEGER UNIQUE,
    data TEXT, terms TEXT, mechanism TEXT);
CREATE TABLE releases (release INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE seal (checksum TEXT NOT NULL);
INSERT INTO history VALUES
    (1, '2027-01-02T12:00:00+00:00', 'ada', 2, 1e-6, 0.4483, NULL, NULL, NULL, NULL),
    (2, '2027-01-02T12:05:00+00:00', 'ada', 1, 1e-6, 0.2367, 1, 'a.csv', '["y"]', 'whitened');
INSERT INTO releases VALUES (1, x'7b7d');
INSERT INTO seal VALUES ('67206331ecf413d0a15f3e69b358d40c1b37b1b614ccba172aa37463da54d2e7');
"""


def charge(epsilon, delta=DELTA):
    return Charge(epsilon, delta, "survey.csv", ["y", "x"], "whitened")


def start(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    return process


def edit(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def spend_all(ledger, epsilon):
    numbers = []
    with suppress(hs.BudgetError):
        while True:
            numbers.append(ledger.commit(charge(epsilon)))
    return numbers


@pytest.fixture
def path(tmp_path):
    return tmp_path / "größe #1?.ledger"


def test_exactly_the_total_passes_and_no_more():
    ledger = hs.Ledger(None, epsilon=0.7312345, delta=DELTA)
    with pytest.raises(hs.BudgetError):
        ledger.commit(charge(0.7312345 + 1e-12))
    ledger.commit(charge(ledger.budget().left))
    assert (ledger.budget().spent, ledger.budget().left) == (0.7312345, 0)


def test_exactly_what_is_left_passes_and_keeps_the_promise():
    rng = random.Random(0)
    for _ in range(20):
        total, delta = rng.uniform(1, 10), 10 ** rng.uniform(-12, -5)
        ledger = hs.Ledger(None, epsilon=total, delta=delta)
        for _ in range(3):
            ledger.commit(charge(total * rng.uniform(0.02, 0.3), delta * rng.uniform(0.1, 10)))
        left = ledger.budget().left
        with pytest.raises(hs.BudgetError, match=f"at most epsilon = {left:g},"):
            ledger.commit(charge(left + 0.001, delta))
        ledger.commit(charge(left, delta))
        mu = sum(entry.mu**2 for entry in ledger.history() if entry.release) ** 0.5
        assert 0.9 * delta < delta_of(mu, total) <= delta


def test_the_total_changes_only_on_purpose(path):
    ledger = hs.Ledger(path)
    ledger.commit(charge(1))
    hs.Ledger(path, epsilon=1, delta=DELTA)
    with pytest.raises(hs.BudgetError, match="already has a total"):
        hs.Ledger(path, epsilon=2, delta=DELTA)
    with pytest.raises(hs.BudgetError, match="less than what is spent"):
        ledger.set_total(epsilon=1, delta=DELTA / 2)
    with pytest.raises(hs.BudgetError, match=r"--epsilon 1\.455"):
        ledger.commit(charge(1))
    ledger.set_total(epsilon=1.455, delta=DELTA)
    ledger.commit(charge(1))
    events = [(entry.release, entry.epsilon) for entry in ledger.history()]
    assert events == [(None, 1), (1, 1), (None, 1.455), (2, 1)]


def test_version_1_stays_readable(path):
    edit(path, VERSION_1)
    ledger = hs.Ledger(path)
    assert ledger.stored() == b"{}"
    assert ledger.history()[1].terms == ("y",)
    assert len(spend_all(ledger, 1)) == 2


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_text("wage,age\n" * 99), "no hushstat ledger"),
        (lambda path: os.truncate(path, 5000), "damaged"),
        (lambda path: edit(path, "PRAGMA application_id = 0"), "no hushstat ledger"),
        (lambda path: edit(path, "PRAGMA user_version = 2"), "upgrade hushstat"),
        (lambda path: edit(path, "UPDATE history SET mu = 0"), "edited or damaged"),
        (lambda path: edit(path, "DELETE FROM history WHERE release"), "edited or damaged"),
    ],
)
def test_a_harmed_file_is_refused_and_left_alone(path, harm, cause):
    hs.Ledger(path).commit(charge(1))
    harm(path)
    before = path.read_bytes()
    with pytest.raises(hs.HushstatError, match=cause):
        hs.Ledger(path)
    assert path.read_bytes() == before


def test_a_missing_folder_or_a_vanished_file_is_no_fresh_start(path):
    with pytest.raises(hs.HushstatError, match="folder"):
        hs.Ledger(path / "below")
    with pytest.raises(hs.HushstatError, match="not a file"):
        hs.Ledger(path.parent)
    ledger = hs.Ledger(path)
    path.unlink()
    with pytest.raises(hs.HushstatError, match="missing"):
        ledger.commit(charge(1))


@pytest.mark.skipif(sys.platform == "win32" or os.getuid() == 0, reason="needs permissions to bind")
def test_a_read_only_folder_is_refused_early(path):
    ledger = hs.Ledger(path)
    path.parent.chmod(0o555)
    with pytest.raises(hs.HushstatError, match="may not write"):
        ledger.rehearse(charge(1))
    with pytest.raises(hs.HushstatError, match="cannot be written"):
        hs.Ledger(path.with_name("new"))
    path.parent.chmod(0o755)


def test_racing_threads_never_overspend():
    schema = hs.Schema({"y": hs.Numeric(0, 1)})
    with ThreadPoolExecutor(16) as pool:
        won = pool.map(lambda _: spend_all(hs.Ledger.of(schema), 1), range(16))
    assert [number for numbers in won for number in numbers] == [1]


@forks
@pytest.mark.parametrize(("exists", "total"), [(True, 3), (False, 3), (False, None)])
def test_16_racing_processes_never_overspend(path, exists, total):
    def race():
        gate.wait()
        results.put(spend_all(hs.Ledger(path, epsilon=total, delta=total and DELTA), 0.5))

    if exists:
        hs.Ledger(path)
    gate, results = multiprocessing.Barrier(16), multiprocessing.Queue()
    racers = [start(race) for _ in range(16)]
    won = sorted(number for _ in racers for number in results.get(timeout=60))
    affordable = cost_of(total or 0.5, DELTA) // cost_of(0.5, DELTA)
    assert won == list(range(1, affordable + 1))
    assert [entry.release for entry in hs.Ledger(path).history()] == [None, *won]


def publish(path, receipts):
    """Charge and store a release, noting in `receipts` the moment when its noise would exist."""
    ledger = hs.Ledger(path, epsilon=100, delta=DELTA)
    number = ledger.commit(charge(0.01))
    receipts.value = number
    ledger.store(number, bytes([number % 256]) * 50_000)


def check_survivor(path, receipts):
    ledger = hs.Ledger(path)
    releases = [entry for entry in ledger.history() if entry.release]
    assert len(releases) >= receipts.value
    for entry in releases[-3:]:
        if entry.stored:
            assert ledger.stored(entry.release) == bytes([entry.release % 256]) * 50_000
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@forks
def test_a_kill_after_any_call_to_the_disk_loses_no_charge(tmp_path):
    def doomed(path, receipts, calls):
        def watch(frame, event, function):
            names = ("open", "write", "fsync", "link", "unlink", "execute", "close")
            if event == "c_return" and function.__name__ in names and next(calls) == 0:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.setprofile(watch)
        publish(path, receipts)

    for step in count():
        path, receipts = tmp_path / f"{step}.ledger", multiprocessing.RawValue("i")
        process = start(doomed, path, receipts, count(-step))
        process.join()
        check_survivor(path, receipts)
        if process.exitcode != -signal.SIGKILL:
            break
    assert process.exitcode == 0
    assert step > 30
    print(f"killed at {step} steps")


@forks
def test_kills_at_random_times_lose_no_charge(path):
    def publish_for_ever():
        while True:
            publish(path, receipts)

    receipts, rng = multiprocessing.RawValue("i"), random.Random(0)
    for _ in range(40):
        process = start(publish_for_ever)
        time.sleep(rng.uniform(0, 0.06))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        check_survivor(path, receipts)
    assert receipts.value


@forks
@pytest.mark.parametrize("room", [0, 3000, 12_000, 21_000, 30_000, 60_000, 150_000])
def test_a_full_disk_loses_no_charge(path, room):
    def fill():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with suppress(hs.HushstatError):  # any other error sets the exit code
            while True:
                publish(path, receipts)

    receipts = multiprocessing.RawValue("i")
    process = start(fill)
    process.join()
    assert process.exitcode == 0
    check_survivor(path, receipts)


def test_a_copy_shares_a_file_and_is_refused_without_one(path):
    copy.deepcopy(hs.Ledger(path)).commit(charge(1))
    assert hs.Ledger(path).budget().left == 0
    with pytest.raises(hs.HushstatError, match="double its budget"):
        copy.deepcopy(hs.Ledger(None))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert hs.Ledger("~/my.ledger").path == tmp_path / "my.ledger"
