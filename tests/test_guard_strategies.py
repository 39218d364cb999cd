"""The strategies' arithmetic. Random tests are seeded, and state how often a seed would fail."""

from itertools import product
from math import exp, log, sqrt

import numpy as np
import pytest
from scipy.stats import binom, norm

import hushstat as hs
from hushstat.guards.fresh import Fresh
from hushstat.guards.noise import UNIT, Noise, integer_sums
from hushstat.guards.verdict import BINS, STAKES, Spent, Tally, Verdicts, interval_cost
from hushstat.privacy.noise import SeededRandomness


def test_noise_matches_its_test_values():
    noise = Noise(100_000, 1000)
    assert (round(noise.worst_draw, 4), round(noise.sigma, 5)) == (4.2758, 0.00726)
    assert 0 < noise.half_width - noise.error_bound(noise.sigma) < 1e-7
    assert round(noise.half_width, 5) == 0.06064
    assert Noise(100, 1).worst_draw == pytest.approx(norm.pdf(norm.isf(0.025)) / 0.025)


@pytest.mark.parametrize(
    ("rows", "queries", "expected"),
    [
        (1e4, 10, [0.0173, 0.0448, 0.0537, 0.1241, 0.0515]),
        (1e4, 100, [0.0204, 0.1731, 0.1478, 0.2306, 0.1023]),
        (1e5, 1000, [0.0073, 0.1987, 0.1470, 0.1348, 0.0606]),
        (1e6, 1000, [0.0023, 0.0643, 0.0530, 0.0430, 0.0189]),
        (1e7, 1e5, [0.0009, 0.2399, 0.1469, 0.0455, 0.0208]),
    ],
)
def test_table_of_widths(rows, queries, expected):
    widths = hs.plan_guard(rows=rows, queries=queries).figures
    names = ["fixed", "splitting", "rounding", "jung", "noise"]
    assert [round(widths[name], 4) for name in names] == expected
    assert queries < 100 or widths["jung"] >= 2 * widths["noise"]


def test_plan_solves_for_each_unknown_and_recommends():
    most = hs.plan_guard(rows=10**6, width=0.02).figures["noise"]
    assert most >= 1200
    assert Noise(10**6, most).half_width <= 0.02 < Noise(10**6, most + 1).half_width
    plan = hs.plan_guard(queries=1000, width=0.02)
    rows = plan.figures["noise"]
    assert Noise(rows, 1000).half_width <= 0.02 < Noise(rows - 1, 1000).half_width
    assert plan.recommended == "noise"
    assert hs.plan_guard(rows=10**4, queries=1000, rounds=2).recommended == "fresh"
    assert hs.plan_guard(rows=10, queries=1000).recommended is None


def test_noise_has_its_scale():
    """Four standard errors on each of two figures: false alarms 1 in 8,000."""
    noise, draws = Noise(100_000, 1000), 100_000
    sums = np.full((10, draws // 10), 50_000 * UNIT)
    errors = noise.answer(sums, SeededRandomness(np.random.default_rng(0))).value - 0.5
    assert abs(errors.std() / noise.sigma - 1) < 4 / sqrt(2 * draws)
    assert abs(errors.mean() / noise.sigma) < 4 / sqrt(draws)


def test_sums_are_exact():
    values = np.random.default_rng(0).random((2, 70_000))
    assert integer_sums(values).tolist() == [
        sum(round(x * UNIT) for x in row) for row in values.tolist()
    ]
    assert integer_sums(values > 0.5).tolist() == integer_sums(1.0 * (values > 0.5)).tolist()


def test_fresh_intervals_cover_by_exact_calculation():
    fresh = Fresh(10_000, [2000, 1])
    assert fresh.rows_of(0).stop == fresh.rows_of(1).start
    for turn, batch in enumerate([2000, 1]):
        hits = np.arange(fresh.sizes[turn] + 1)
        _, low, high = fresh.answer(turn, hits / hits[-1])
        assert round((high - low).max() / 2, 3) == 0.029
        for truth in (0, 0.001, 0.3, 0.5, 1):
            missed = binom.pmf(hits, hits[-1], truth)[(truth < low) | (truth > high)].sum()
            assert missed <= 0.05 / 2 / batch


def test_weights_of_histories_add_up_to_one():
    total = 0
    for history in product([False, True], repeat=8):
        spent = Spent()
        for loud in history:
            spent = spent.after(loud=loud)
        total += exp(-spent.cost)
    assert total == pytest.approx(1)
    grid = product(range(-150, 150), range(1, 300))
    assert 0.97 < sum(exp(-interval_cost(i, i + length)) for i, length in grid) <= 1


@pytest.mark.parametrize("same_distribution", [True, False])
def test_a_false_yes_is_rare_by_exact_calculation(same_distribution):
    verdicts, spent = Verdicts(5, 0.05, same_distribution), Spent(1, 1, log(2))
    pairs = (np.arange(200) < wins for wins in range(201))
    said = [verdicts.better(spent, new, ~new)[0] for new in pairs]
    assert 0 < binom.pmf(np.arange(201), 200, 0.5)[said].sum() <= 0.05 / 2 / (2 * 5)


def test_tallies_lose_little_wealth_and_never_gain():
    values = np.random.default_rng(0).beta(6, 4, 40_000)
    wealth = np.logaddexp.reduce(np.log1p(np.outer(STAKES, values / 0.595 - 1)).sum(1)) - log(32)
    assert Tally.of(values).exceeds(0.595, wealth - 0.1)
    assert not Tally.of(values).exceeds(0.595, wealth)


def test_a_tally_shares_each_gain_between_its_two_neighbours():
    new, old = np.random.default_rng(0).random((2, 70_001))
    new[:9000], new[-2:], old[-2:] = old[:9000], [0, 1], [1, 0]  # ties, and both ends
    tally, gains = Tally.of_gains(new, old), (1 + new - old) / 2
    expected = [(1 - BINS * abs(gains - point)).clip(0).sum() for point in tally.points]
    assert tally.counts == pytest.approx(expected, abs=1e-8)
    assert tally.counts.sum() == pytest.approx(len(new), abs=1e-8)


def test_check_is_charged_for_the_interval_it_gives():
    values, verdicts = np.arange(10_000) < 7000, Verdicts(10)
    assert verdicts.check(Spent(), values, 0.6, 0.8)[1] == (1, 0, log(2))
    found, spent = verdicts.check(Spent(), values, 0.1, 0.5)
    assert not found
    assert (found.low, found.high) == pytest.approx((0.65, 0.75))  # points 7 and 9 of the grid
    assert spent == pytest.approx((1, 1, log(2) + log(18 * 19 / 4) + log(5 * 6 / 4)))


def test_verdict_finds_five_gains_of_one_point():
    """All five are found in 92% of runs, 4.6 standard errors above the line: false alarms 1e-5."""
    # The order of the answers does not change their cost, so one table serves every run.
    spent = {(0, 0): Spent()}
    for turn, loud in product(range(1000), range(5)):
        if before := spent.get((turn, loud)):
            spent[turn + 1, loud] = before.after(loud=False)
            spent[turn + 1, loud + 1] = before.after(loud=True)
    rng, verdicts, rows, found = np.random.default_rng(0), Verdicts(1000), np.arange(50_000), []
    for _ in range(4000):
        found.append(0)
        for turn in sorted(rng.choice(1000, 5, replace=False)):  # the rest gain nothing
            wins, losses, _ = rng.multinomial(len(rows), [0.03, 0.02, 0.95])
            new, old = rows < wins, rows >= len(rows) - losses
            found[-1] += verdicts.better(spent[turn, found[-1]], new, old)[0]
    assert np.mean(np.equal(found, 5)) >= 0.9
