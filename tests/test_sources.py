import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from hushstat.blocks import Block
from hushstat.errors import HushstatError
from hushstat.schema import Categorical, Numeric, Schema
from hushstat.sources import MemoryTable, frames, open_table, store, table

COLUMNS = {
    "x": Numeric(0, 10, missing=[-9]),
    "r": Categorical(["n", "s"]),
    "k": Categorical([0, 1]),
}
DESIGN = Schema(COLUMNS).design()
FRAME = pl.DataFrame(
    {
        "unused": list("abcdefg"),
        "x": [1.5, 99.0, -np.inf, np.nan, -9.0, None, 2.0],
        "r": ["n", "s", " S", "n", "n", "n", None],
        "k": [1, 0, 1, 0, 0, 0, 0],
    }
)
CODED = [[1.5, 10, 0], [0, 1, 1], [1, 0, 1]]
X = Schema({"x": Numeric(-1e6, 1e6)}).design()


def values(opened):
    return np.hstack(list(opened.map(lambda block: block.values)))


def saved(path, write):
    write(path)
    return path


def in_two(folder, suffix):
    for name, half in (("a", FRAME[:2]), ("b", FRAME[2:])):
        getattr(half, f"write_{suffix}")(folder / f"{name}.{suffix}")
    (folder / "_SUCCESS").write_text("done")
    return folder


FORMS = {
    "polars": lambda _: FRAME,
    "polars types": lambda _: FRAME.cast({"x": pl.Float32, "r": pl.Categorical, "k": pl.Boolean}),
    "lazy": lambda _: FRAME.lazy(),
    "arrow": lambda _: FRAME.to_arrow(),
    "arrow batch": lambda _: pa.record_batch(FRAME.to_dict(as_series=False)),
    "pandas": lambda _: FRAME.to_pandas(),
    "pandas objects": lambda _: FRAME.to_pandas().astype(object),
    "pandas categories": lambda _: FRAME.to_pandas().astype("category"),
    "pandas nullable": lambda _: FRAME.to_pandas().astype({"x": "Float32", "k": "boolean"}),
    "pandas arrow": lambda _: FRAME.to_pandas(use_pyarrow_extension_array=True),
    "csv": lambda folder: str(saved(folder / "t.csv", FRAME.write_csv)),
    "csv glob": lambda folder: in_two(folder, "csv") / "*.csv",
    "parquet": lambda folder: saved(folder / "t[1].pq", FRAME.write_parquet),
    "parquet folder": lambda folder: in_two(folder, "parquet"),
    "parquet glob": lambda folder: in_two(folder, "parquet") / "*.parquet",
}


@pytest.fixture(params=["held", "on disk"])
def _either_way(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(table, "CODED_CELLS", 0)
        monkeypatch.setattr(store, "HELD_BYTES", 0)
        monkeypatch.setattr(frames, "PART_ROWS", 3)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_numbers(form, tmp_path):
    opened = open_table(FORMS[form](tmp_path), DESIGN, block_rows=2, threads=2)
    assert opened.people == 3
    assert values(opened).tolist() == CODED
    assert all(opened.map(lambda block: block.rows <= 2 and block.values.flags.c_contiguous))
    everyone = values(opened.sample(1 - 1e-12, np.random.default_rng(0)))
    assert sorted(everyone.T.tolist()) == sorted(np.transpose(CODED).tolist())


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("empty", [FRAME[:0], FRAME[:0].lazy(), FRAME[3:].to_pandas()])
def test_an_empty_table_opens(empty):
    opened = open_table(empty, DESIGN)
    assert opened.people == opened.sample(0.5, np.random.default_rng(0)).people == 0


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (FRAME.drop("r"), "no column 'r'; it has 'unused', 'x', 'k'"),
        (FRAME.to_pandas().rename(columns={"unused": "x"}), "2 columns called 'x'"),
        (FRAME.with_columns(k=pl.Series([0, 0, 0, 0, 7, 5, 0])), "Row 5 .*'k': 7 is not among"),
        (FRAME.to_pandas().assign(x=[1, 2, 3, "four", 5, 6, 7]), "Row 4 .*'four' is not a number"),
        (FRAME.with_columns(x=pl.date(2020, 1, 1)), "'2020-01-01' is not a number"),
        (FRAME.with_columns(x=[1]), "holds List"),
        (FRAME.lazy().cast({"r": pl.Int8}), "Cannot read the table"),
        ([1, 2], "not list"),
        ("absent/*.csv", "no file absent"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(data, cause):
    with pytest.raises(HushstatError, match=cause):
        open_table(data, DESIGN)


def test_a_damaged_file_or_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(HushstatError, match="Cannot read"):
        open_table(tmp_path, DESIGN)
    (tmp_path / "t.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(HushstatError, match="Cannot read"):
        open_table(tmp_path / "t.parquet", DESIGN)


@pytest.mark.usefixtures("_either_way")
def test_every_pass_sees_the_rows_that_were_checked(tmp_path):
    opened = open_table(saved(tmp_path / "t.csv", FRAME.write_csv), DESIGN)
    FRAME[1:].write_csv(tmp_path / "t.csv")
    assert values(opened).tolist() == CODED


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(("coded_cells", "presample"), [(10**6, 0.5), (0, 0.05), (0, 0.9)])
def test_each_row_tosses_its_own_coin(coded_cells, presample, lazy, monkeypatch):
    """From blocks, from a full pass and from the presample. False alarms are rarer than 1e-4."""
    monkeypatch.setattr(table, "PRESAMPLE", presample)
    monkeypatch.setattr(table, "CODED_CELLS", coded_cells)
    monkeypatch.setattr(store, "HELD_BYTES", 0)
    rows, rate, rng = 2 * frames.PART_ROWS, 0.1, np.random.default_rng(0)
    monkeypatch.setattr(np.random, "default_rng", lambda: rng)
    frame = pl.DataFrame({"x": np.arange(rows)})
    opened = open_table(frame.lazy() if lazy else frame, X, threads=1)
    kept = values(opened.sample(rate, rng))[0]
    sd = (rows * rate * (1 - rate)) ** 0.5
    assert len(set(kept)) == len(kept) == pytest.approx(rows * rate, abs=5 * sd)
    twins = np.isin(kept + frames.PART_ROWS, kept).sum()
    assert twins == pytest.approx(frames.PART_ROWS * rate**2, rel=0.15)
    # A sample of a fixed size would let one person's arrival push another out.
    assert np.std([opened.sample(rate, rng).people for _ in range(50)]) > sd / 2


def test_a_sample_keeps_people_whole():
    person = np.repeat(np.arange(50), np.arange(1, 51))
    starts = np.flatnonzero(np.diff(person, prepend=-1))
    whole = MemoryTable([Block(person[None] * 1.0, person / 50, starts)])
    (block,) = whole.sample(0.5, np.random.default_rng(0)).blocks
    assert 10 < block.people < 40
    assert np.array_equal(
        np.diff(block.starts, append=block.rows), block.values[0, block.starts] + 1
    )
    assert np.array_equal(block.weights, block.values[0] / 50)
