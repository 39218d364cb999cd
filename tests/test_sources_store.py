"""Rows that wait on disk come back whole, and nobody else can read them."""

import os
import resource
import tempfile

import numpy as np
import pytest
from cryptography.exceptions import InvalidTag

import hushstat as hs
from hushstat.sources import store

CELLS = {
    "pay": np.full(999, 1234.5),
    "level": np.arange(999, dtype=np.int16),
    "flag": np.arange(1998)[::2] % 3 == 0,
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Send every row to disk, and list the files that are made."""
    made = []

    def watched():
        made.append(tempfile.TemporaryFile())  # noqa: SIM115
        return made[-1]

    monkeypatch.setattr(store, "HELD_BYTES", 0)
    monkeypatch.setattr(store, "TemporaryFile", watched)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return made


def test_rows_come_back_whole_and_the_file_lasts_no_longer(files):
    kept = store.Store(spill=True)
    fetches = {n: kept.put({name: CELLS[name][:n] for name in CELLS}) for n in (999, 0, 5)}
    del kept
    for rows in (5, 999, 0, 5):
        for name, values in fetches[rows]().items():
            np.testing.assert_array_equal(values, CELLS[name][:rows], strict=True)
    fetches.clear()
    assert [file.closed for file in files] == [True]


def test_the_file_has_no_name_and_shows_no_pattern(files, tmp_path):
    kept = store.Store(spill=True)
    kept.put(CELLS), kept.put(CELLS)
    written = os.pread(files[0].fileno(), 16_000, 0)
    assert len(set(np.frombuffer(written, np.uint64))) == 2000
    assert not [*tmp_path.iterdir()]


def test_a_changed_file_is_never_believed(files):
    fetch = store.Store(spill=True).put(CELLS)
    os.pwrite(files[0].fileno(), bytes(8), 100)
    with pytest.raises(InvalidTag):
        fetch()


def test_a_table_in_memory_stays_there(files):
    assert store.Store(spill=False).put(CELLS)() is CELLS
    assert not files


def test_a_full_disk_is_named_and_costs_no_budget(files, tmp_path):
    (tmp_path / "t.csv").write_text("x\n" + "1\n" * 9000)
    schema, ledger = hs.Schema({"x": hs.Numeric(0, 1)}), hs.Ledger(None)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(hs.HushstatError, match=r"Cannot write in .* set TMPDIR"):
            hs.release(tmp_path / "t.csv", schema, epsilon=1, delta=1e-6, ledger=ledger)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    hs.release(tmp_path / "t.csv", schema, epsilon=1, delta=1e-6, ledger=ledger)
