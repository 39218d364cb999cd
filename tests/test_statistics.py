"""The sums that get noise: exact, and of the stated sensitivity."""

from functools import partial
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_privacy_faults import clipping_each_row, no_clipping

import hushstat as hs
from hushstat.blocks import Block
from hushstat.guards.noise import UNIT, integer_sums
from hushstat.guards.queries import Query
from hushstat.layout import Layout
from hushstat.privacy.frame import Frame, People
from hushstat.privacy.integers import RADIUS, exact, run_sums, totals
from hushstat.privacy.statistics import FourthMoments, Gram, Masses, Sizes, Tails, Values
from hushstat.privacy.wall import Wall
from hushstat.sources import MemoryTable, open_table

COLUMNS = np.array([[3.0, 0, 0, 0], [1, 2.5, 0.3, 0], [-2, 1, 4, 0.1], [0.5, 0, -1, 3]])
FRAME = Frame.around(COLUMNS)
EDGES = np.geomspace(0.01, 1e9, 12)
STATISTICS = [
    Gram(),
    FourthMoments(0.3),
    Sizes(EDGES),
    Tails(np.array([1, 3]), EDGES),
    Values(np.arange(3), np.array([EDGES, EDGES - 1, -EDGES[::-1]])),
    Masses(EDGES, weighted=True),
    Masses(EDGES, weighted=False),
]


class Heads:
    """Coins that keep everyone and pick each person's first row."""

    def random(self, size):
        return np.zeros(size)

    def integers(self, low, high):
        return low


class Silence:
    def __init__(self, coins=None):
        self._coins = coins

    def gaussian(self, scale, size):
        return np.zeros(size, np.int64)

    def coins(self):
        return self._coins or np.random.default_rng(0)


def total(statistic, block):
    return exact(statistic(People(block, FRAME), Heads()))


def sums(table, *statistics):
    wall = Wall(table, Layout(np.zeros(3), np.ones(3)), 1.0, Silence())
    return [wall.reveal(ticket, 0.2).values for ticket in wall.add_up(FRAME, *statistics)]


def assert_within_sensitivity(statistic, change):
    """Compare squares, as integers: the float nearest to √3 is a little less than it."""
    assert statistic.sensitivity == sqrt(square := round(statistic.sensitivity**2))
    assert sum(change**2) <= square * statistic.unit**2


def block_of(people, *, clustered, weighted=True):
    """Each person is an array of rows: three values and a weight."""
    people = [np.array(rows if clustered else rows[:1], float) for rows in people]
    lines = np.vstack([np.empty((0, 4)), *people]).T
    starts = np.cumsum([0, *map(len, people)])[:-1] if clustered else None
    return Block(lines[:3], lines[3] if weighted else None, starts)


def check_blocks(others, person, place, frame=FRAME, **kind):
    everyone = [*others[:place], person, *others[place:]]
    with np.errstate(all="ignore"):  # `sources` lets no NaN through, but the bound must not need it
        before, after = (People(block_of(some, **kind), frame) for some in (others, everyone))
        for statistic in STATISTICS:
            change = exact(statistic(after, Heads()) - statistic(before, Heads()))
            assert_within_sensitivity(statistic, change)


@st.composite
def frames(draw):
    """Tilted ellipsoids of any size and flatness, near the origin or far from it."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    reach = draw(st.sampled_from([0, 2, 8, 40]))
    columns = rng.standard_normal((4, 4)) * 10 ** rng.uniform(-draw(st.integers(0, 6)), 0, 4)
    columns[1:] += np.outer(rng.standard_normal(3) * 10 ** draw(st.integers(0, 6)), columns[0])
    columns[1:] *= 10 ** rng.uniform(-reach, reach, (3, 1))
    return Frame.around(columns * 10 ** draw(st.floats(-3, 6)))


ODD = [np.nan, np.inf, -np.inf, 1e308, -1e308, 5e-324, -0.0, -10.0, 10.0]
cells = st.floats(-10, 10) | st.sampled_from(ODD) | st.floats()
weights = st.floats(0, 1) | st.sampled_from([1.0, *ODD])
persons = st.lists(st.tuples(cells, cells, cells, weights), min_size=1, max_size=4)
neighbours = {"others": st.lists(persons, max_size=5), "person": persons}
neighbours |= {"place": st.integers(0, 5), "clustered": st.booleans(), "weighted": st.booleans()}
quickly = settings(derandomize=True, deadline=None, max_examples=150)


@quickly
@given(frame=st.just(FRAME) | frames(), **neighbours)
def test_one_person_moves_a_sum_by_at_most_its_sensitivity(**case):
    check_blocks(**case)


@quickly
@given(frame=frames(), seed=st.integers(0, 2**32), clustered=st.booleans())
def test_a_person_on_the_very_edge_moves_nobody_else(frame, seed, clustered):
    """With a whole crowd on the edge, a last bit that depended on position would show."""
    rng = np.random.default_rng(seed)
    rows = frame.columns @ rng.standard_normal((4, 40))
    values = rows[1:] / rows[0]
    weights = 1 / np.sum(np.linalg.solve(frame.columns, rows / rows[0]) ** 2, axis=0)
    person, *others = np.vstack([values, weights]).T[:, None]
    check_blocks(others, person, rng.integers(40), frame, clustered=clustered)


@pytest.mark.parametrize("value", [0.5, 1e308])  # the second overflows that person's own sums
def test_a_person_with_a_million_rows(value):
    others = np.random.default_rng(0).random((4, 3, 4))
    check_blocks(others, np.tile([value, value, value, 1], (10**6, 1)), 2, clustered=True)


@settings(quickly, max_examples=60)
@given(frame=st.just(FRAME) | frames(), block_rows=st.integers(1, 8), **neighbours)
def test_the_same_holds_from_a_data_frame(
    frame, block_rows, others, person, place, clustered, weighted
):
    """The newcomer's rows are scattered among the others', across the ends of blocks."""
    columns = dict.fromkeys("abc", hs.Numeric(-10, 10)) | {"w": hs.Numeric(0, 1)}
    roles = {"person": "id" if clustered else None, "weight": "w" if weighted else None}
    design = hs.Schema(columns, ["a", "b", "c"], **roles).design()
    most = None if clustered else 1
    before = [(at, *row) for at, rows in enumerate(others) for row in rows[:most]]
    after = before.copy()
    for at, row in enumerate(person[:most]):
        after.insert(place + 2 * at, (place - 0.5, *row))

    def measured(rows):
        data = pd.DataFrame(rows, columns=["id", *columns])
        table = open_table(data, design, block_rows=block_rows, threads=1)
        wall = Wall(table, design.layout, 1.0, Silence(Heads()))
        wall.add_up(frame, *STATISTICS)
        return table.people, [exact(total) for _, total in wall._sums]

    (few, old), (more, new) = measured(before), measured(after)
    assert more - few in (0, 1)
    for statistic, one, other in zip(STATISTICS, old, new, strict=True):
        assert_within_sensitivity(statistic, other - one)


@pytest.mark.parametrize("kind", ["datetime64[ns]", "timedelta64[ns]", "category", "object"])
def test_one_time_of_day_does_not_change_how_other_dates_are_read(kind):
    hours = np.array([0, 24, 33], "timedelta64[h]")
    times = pd.Series(hours if "delta" in kind else np.datetime64("2020-01-01") + hours)
    for ending in ("", " 00:00:00"):
        levels = [str(time).removesuffix(" 00:00:00") + ending for time in times[:2]]
        design = hs.Schema({"day": hs.Categorical(levels)}, unreadable="missing").design()
        tables = (pd.DataFrame({"day": some.astype(kind)}) for some in (times[:2], times))
        assert len({open_table(table, design).people for table in tables}) == 1


def test_one_missing_cell_does_not_round_the_other_codes():
    codes = [2**60, 2**60 + 1]
    design = hs.Schema({"code": hs.Categorical(codes)}, unreadable="missing").design()
    data = pd.DataFrame({"code": pd.Categorical.from_codes([0, 1, -1], codes)})
    assert open_table(data, design).people == open_table(data[:2], design).people == 2


@quickly
@given(values=st.lists(cells, min_size=2, max_size=6), new=cells, is_loss=st.booleans())
def test_one_row_moves_a_guarded_sum_by_at_most_a_unit(values, new, is_loss):
    query = Query(lambda rows: rows, -10, 10, is_loss)
    before, after = (integer_sums(query.run(np.array(v))) for v in (values, [new, *values[1:]]))
    assert abs(after - before) <= UNIT


@pytest.mark.parametrize("fault", [no_clipping, clipping_each_row])
def test_the_sensitivity_check_catches_a_planted_fault(fault, monkeypatch):
    person = [(50, -70, 20, 1)] * 3
    check_blocks([], person, 0, clustered=True)
    fault(monkeypatch)
    with pytest.raises(AssertionError):
        check_blocks([], person, 0, clustered=True)


@pytest.mark.parametrize("starts", [None, np.array([0])])
@pytest.mark.parametrize("statistic", STATISTICS[:2])
def test_the_sensitivity_is_not_wasteful(statistic, starts):
    change = total(statistic, Block(np.array([[50.0], [-70], [20]]), None, starts))
    assert float(sum(change**2)) ** 0.5 > 0.999 * statistic.unit


def test_sums_are_identical_in_any_order_block_size_and_thread_count():
    rng = np.random.default_rng(1)
    values = rng.standard_t(1.5, (3, 150_000))
    statistics = [Gram(), FourthMoments(1e-9), Sizes(EDGES), Tails(np.array([1, 2]), EDGES)]
    expected = [total(statistic, Block(values)) for statistic in statistics]
    for block_rows, threads in [(150_000, 1), (32_768, 2), (1_001, 5)]:
        shuffled = rng.permutation(values, axis=1)
        table = MemoryTable.of(shuffled, block_rows=block_rows, threads=threads)
        for statistic, whole in zip(statistics, expected, strict=True):
            parts = table.map(lambda block, statistic=statistic: total(statistic, block))
            assert list(sum(parts)) == list(whole)


def test_rows_inside_the_ellipsoid_keep_their_moments():
    values = np.random.default_rng(2).uniform(-0.7, 0.7, (3, 5000))
    (gram,) = sums(MemoryTable.of(values), Gram())
    rows = np.vstack([np.ones(5000), values])
    measured = FRAME.columns @ Gram.matrix(gram) @ FRAME.columns.T
    rounding = 5000 * np.abs(COLUMNS).max() / RADIUS  # each row moves by up to one grid step
    np.testing.assert_allclose(measured, rows @ rows.T, rtol=0, atol=rounding)


def test_thinning_leaves_fourth_moments_unbiased():
    table = MemoryTable.of(np.random.default_rng(3).uniform(-0.7, 0.7, (3, 200_000)))
    whole, thinned = sums(table, FourthMoments(1e-9), FourthMoments(0.9))
    assert 0 < np.linalg.norm(thinned - whole) < 0.03 * np.linalg.norm(whole)


def test_the_wall_refuses_to_overspend():
    wall = Wall(MemoryTable([]), Layout(np.zeros(3), np.ones(3)), 1.0, Silence())
    assert wall.count(0.25).sd == 2
    wall.measure(FRAME, Gram(), 0.5)
    for share in (0.26, 0, -0.1):
        with pytest.raises(RuntimeError, match="share"):
            wall.count(share)


@quickly
@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1), st.integers(1, 2**25))
def test_totals_add_up_as_python_integers_do(numbers, times):
    digits = sum(totals(np.array([number]), times) for number in numbers)
    assert exact(digits).tolist() == [sum(numbers) * times]


def test_one_run_that_overflows_changes_no_other():
    lines = np.array([[1, 2, 2**62, 2**62, 2**62, 3], [2**62, 5, 2**62, 2**62, 1, -4]])
    assert run_sums(lines, np.array([0, 2, 5]))[:, ::2].tolist() == [[3, 3], [2**62 + 5, -4]]


@pytest.mark.parametrize("histogram", [Sizes, partial(Tails, np.array([1, 3]))])
def test_edges_out_of_order_do_not_let_one_person_move_others(histogram):
    rng = np.random.default_rng(0)
    crowd = rng.standard_normal((3, 30)) * 10 ** rng.uniform(0, 3, 30)
    for _ in range(50):
        statistic = histogram(np.append(EDGES[0], rng.permutation(EDGES[1:])))
        fewer = np.delete(crowd, rng.integers(30), axis=1)
        after, before = (statistic(People(Block(v), FRAME), Heads()) for v in (crowd, fewer))
        assert_within_sensitivity(statistic, exact(after - before))
