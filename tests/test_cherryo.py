"""Published values are from "Matt's Hi Ho! Cherry-O Analysis". The others come from a separate program."""

from itertools import pairwise

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from gameprob import RulesError, TooLargeError, cherryo, montecarlo, to_decimal
from rulebooks import residue

spinners = st.builds(
    lambda gain, others: others | gain,
    st.dictionaries(st.integers(1, 4), st.integers(2, 5), min_size=1, max_size=2),
    st.dictionaries(st.sampled_from([-2, -1, 0, "spill"]), st.integers(0, 2), max_size=2),
)


@pytest.mark.parametrize(
    ("percents", "plies"),
    [((100,), 15.8), ((51.9, 48.1), 18.7), ((35.8, 33.3, 30.9), 21.4), ((27.7, 25.8, 24.1, 22.4), 24.2)],
)
def test_the_published_simulation_was_right_to_a_tenth(percents, plies):
    assert [100 * float(p) for p in cherryo.win_probs(len(percents))] == pytest.approx(percents, abs=0.1)
    assert float(cherryo.length(len(percents)).mean()) == pytest.approx(plies, abs=0.1)


@pytest.mark.parametrize(
    ("players", "decimal", "digits", "check"),
    [
        (2, "0.518720469382", 85, None),
        (3, "0.357756582791", 548, 1987252295793216498),
        (4, "0.276928283784", 2407, 1737260870960908421),
        pytest.param(6, "0.195522212187", 25357, 176280697105474768, marks=pytest.mark.slow),
    ],
)
def test_the_first_seat_exactly(players, decimal, digits, check):
    chances = cherryo.win_probs(players)
    assert to_decimal(chances[0], 12) == decimal and len(str(chances[0]).partition("/")[2]) == digits
    assert check in (None, residue(chances[0])) and sum(chances) == 1


def test_fifty_players_to_thirty_places():
    assert to_decimal(cherryo.win_probs(50, digits=40)[0], 30) == "0.043917390111279803081707791527"


def test_the_published_roundings_that_the_exact_values_correct():
    assert to_decimal(100 * cherryo.win_probs(3)[2], 2) == "30.95"
    first, *_, last = cherryo.win_probs(4)
    assert to_decimal(100 * (first / last - 1), 1) == "23.4"
    assert cherryo.length().quantile(0.95) == 41 and to_decimal(cherryo.length().cdf(40), 6) == "0.949879"


def test_one_players_length():
    length = cherryo.length()
    assert [length.pmf(t) for t in (2, 3, 4, 5)] == [0, Rational(10, 343), Rational(144, 2401), Rational(157, 2401)]
    assert length.mean() == Rational(494813746, 31313403) == cherryo.chain().length().mean()
    assert length.variance() == Rational(150977188888464974, 980529207440409)
    assert length.mode() == 5 and [length.quantile(Rational(k, 4)) for k in (1, 2, 3)] == [7, 12, 21]


def test_the_tail():
    length, x = cherryo.length(), sympy.Symbol("x")
    polynomial = sympy.Poly([1, -3, -22, -22, 90, 266, 15, -702, -318, 475, 499], x)
    assert to_decimal(7 * length.decay_ratio() - polynomial.real_roots()[-1]) == "0"
    values = length.decay_ratio(), length.decay_constant(), length.half_life()
    assert [to_decimal(*pair) for pair in zip(values, (6, 5, 5))] == ["0.922363", "12.37374", "8.57682"]
    assert cherryo.length(4).decay_ratio() == length.decay_ratio()


def test_the_game_loses_its_memory():
    length = cherryo.length()
    assert to_decimal(length.remaining(60).mean(), 12) == to_decimal(1 / (1 - length.decay_ratio()), 12)


def test_the_endless_queue():
    k = sympy.Symbol("k")
    assert cherryo.limit_win_prob(k) == Rational(10, 343) * Rational(333, 343) ** k
    crowd = cherryo.win_probs(1000, digits=30)
    for seat in (0, 7):
        assert to_decimal(crowd[seat], 11) == to_decimal(cherryo.limit_win_prob(seat), 11)
    assert cherryo.limit_win_prob(1, target=4) == Rational(6, 49)
    assert [cherryo.limit_win_prob(seat, spinner={1: 1}) for seat in (0, 1)] == [1, 0]


def test_the_other_editions():
    assert cherryo.length(spinner=cherryo.ONE_TAKES_ONE).mean() == Rational(1179248, 80915)
    assert cherryo.length(spinner=cherryo.BOTH_TAKE_ONE).mean() == Rational(525338478, 39071135)


def test_weights_may_be_degrees():
    degrees = {move: weight * 360 / 7 for move, weight in cherryo.STANDARD.items()}
    assert cherryo.win_probs(2, spinner=degrees) == cherryo.win_probs(2)


def test_a_game_under_way():
    assert cherryo.win_probs(2, start=(0, 10)) == (0, 1)
    assert cherryo.win_probs(2, target=2, spinner={1: 1}, start=[0, 1]) == (0, 1)
    assert cherryo.win_probs(2, start=9) == cherryo.win_probs(2, start=(9, 9)) != cherryo.win_probs(2)


def test_four_players_moments_agree_with_the_sum_in_balls():
    length = cherryo.length(4)
    assert to_decimal(length.mean(), 25) == to_decimal(length.mean(digits=40), 25)
    assert to_decimal(length.variance(), 25) == to_decimal(length.variance(digits=40), 25)


@given(st.integers(1, 4), st.integers(1, 6), spinners)
def test_seats_sum_to_one_fall_in_order_and_match_a_simulation(players, target, spinner):
    rules = {"target": target, "spinner": spinner}
    chances = cherryo.win_probs(players, **rules)
    assert sum(chances) == 1 and all(earlier >= later for earlier, later in pairwise(chances))
    played = cherryo.simulate(players, games=20_000, seed=target, **rules)
    assert montecarlo.compare(played, chances) and montecarlo.compare(played, cherryo.length(players, **rules))


@pytest.mark.parametrize(
    ("players", "options", "cause"),
    [
        (0, {}, "players must be a whole number, 1 or more"),
        (2.5, {}, "not 2.5"),
        (True, {}, "players"),
        (2, {"target": 0}, "target"),
        (2, {"spinner": {1: -1, 2: 3}}, "1 has -1"),
        (2, {"spinner": {1: 0, -1: 1, "spill": 1}}, "never win"),
        (2, {"spinner": {1: 1, "dog": 1}}, "'dog' is no move"),
        (2, {"spinner": {1.5: 1}}, "1.5 is no move"),
        (2, {"spinner": [1, 2]}, "maps moves to weights"),
        (2, {"start": (1, 2, 3)}, "each of the 2 seats"),
        (2, {"start": 11}, "at most the target"),
        (2, {"start": (0, -1)}, "start"),
        (2, {"digits": 0}, "digits"),
        (2, {"executor": 4}, "Executor"),
    ],
)
def test_bad_input_names_the_cause(players, options, cause):
    with pytest.raises(RulesError, match=cause):
        cherryo.win_probs(players, **options)


@pytest.mark.parametrize("players", [9, 50, 100_000])
def test_a_hopeless_exact_request_points_to_digits(players):
    with pytest.raises(TooLargeError, match="digits=30"):
        cherryo.win_probs(players)
    with pytest.raises(TooLargeError, match="digits=30"):
        cherryo.length(players).variance()
