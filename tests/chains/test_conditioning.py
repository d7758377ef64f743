"""`given=`, and the probabilities of unbounded totals."""

from collections import defaultdict
from fractions import Fraction

import pytest
import sympy
from hypothesis import assume, given
from hypothesis import strategies as st
from sympy import Rational

from gameprob import ENDLESS, Chain, RulesError, TooLargeError, UndefinedError, dice, limits, to_decimal
from oracles import chain_rows, chance_of, exact, reach
from rulebooks import ruin, table_chain

p = sympy.Symbol("p")


def conditioned(rows, end):
    """Doob's transform, with the chances of that end from SymPy's dense solver."""
    ending = {s: chance_of(rows, s, end) for s in rows} | {end: 1}
    return {
        s: {t: exact(x) * ending[t] / ending[s] for t, x in row.items() if ending.get(t)}
        for s, row in rows.items()
        if ending[s]
    }


@given(chain_rows(5), st.integers(0, 4))
def test_given_agrees_with_the_transformed_chain(rows, state):
    assume("a" in reach(rows, 0))
    chain, other = table_chain(rows), table_chain(conditioned(rows, "a"))
    assert chain.prob(lambda s: s == state, given="a") == other.prob(lambda s: s == state)
    assert chain.outcomes(given="a") == {"a": 1} and chain.prob(ENDLESS, given="a") == 0
    amounts = {"reward": lambda s, after: s % 3, "payoff": lambda s: 5 if s == "a" else -7}
    ours, theirs = chain.total(**amounts, given="a"), other.total(**amounts)
    assert (ours.mean(), ours.moment(3), ours.cdf(8)) == (theirs.mean(), theirs.moment(3), theirs.cdf(8))


def test_given_shares_out_among_the_final_states_that_it_names():
    die = Chain(0, lambda face: {} if face else dice(1))
    assert die.outcomes(given=[2, 3, 4], by=lambda face: face % 2) == {0: Rational(2, 3), 1: Rational(1, 3)}
    assert die.total(payoff=lambda face: face, given=[2, 4]).distribution() == {2: Rational(1, 2), 4: Rational(1, 2)}
    assert (die.total(given=2).mean(), die.total().mean(), die.prob(2, given=[2, 4]), die.prob(2)) == (
        0,
        0,
        Rational(1, 2),
        Rational(1, 6),
    )


def test_given_with_a_symbol():
    assert sympy.cancel(ruin(1, 3, p).prob(2, given=0) - p * (1 - p)) == 0


def test_given_with_digits_on_a_large_fair_walk():
    n = 400
    walk = Chain(
        1, lambda k: {k - 1: "1/2", k + 1: "1/2"} if 0 < k < n else {n + 1: "1/3", n + 2: "2/3"} if k == n else {}
    )
    assert to_decimal(walk.prob(100, given=0, digits=20), 15) == to_decimal(Fraction(300, 100 * 399), 15)
    steps = walk.total(lambda k, after: 1, given=n + 1)
    assert to_decimal(steps.mean(digits=20), 9) == to_decimal(Fraction(n * n - 1, 3) + 1, 9)
    assert str(walk.outcomes(given=[n + 1, n + 2], digits=5)) == "{401: 0.33333, 402: 0.66667}"
    assert walk.prob(n, given=0, digits=5).is_zero


@pytest.mark.parametrize("ask", [Chain.outcomes, Chain.total, lambda chain, given: chain.prob(2, given=given)])
def test_a_condition_of_chance_zero_is_refused(ask):
    with pytest.raises(UndefinedError, match="never ends in the target"):
        ask(ruin(1, 3), given=1)


@given(chain_rows(4), st.integers(0, 5))
def test_an_unbounded_total_agrees_with_the_chain_that_keeps_count(rows, most):
    def reward(state, after):
        return Fraction(state % 3, 2) if after != 0 else 0

    def counting(pair):
        state, earned = pair
        row = rows.get(state, {}) if earned <= most else {}
        return [((after, earned + reward(state, after)), chance) for after, chance in row.items()]

    expected = defaultdict(int)
    for (_, earned), share in Chain((0, 0), counting).long_run().items():
        expected[earned] += share if earned <= most else 0
    total = table_chain(rows).total(reward)
    assert [total.pmf(Fraction(k, 2)) for k in range(2 * most + 1)] == [
        expected[Fraction(k, 2)] for k in range(2 * most + 1)
    ]
    assert total.cdf(most) == sum(expected.values()) and total.cdf(-1) == 0


def test_totals_with_symbolic_chances_roots_and_negative_amounts():
    flips = Chain(0, lambda n: {} if n else {0: 1 - p, 1: p})
    assert flips.total(lambda n, after: 1, payoff=lambda n: -10).pmf(-7) == p * (1 - p) ** 2
    assert sympy.expand(flips.total(lambda n, after: sympy.sqrt(2)).cdf(3)) == 2 * p - p**2
    assert ruin(1, 3).total(lambda n, after: after - n).cdf(0) == Rational(2, 3)
    sinking = Chain(0, lambda n: {1: "1/4", 2: "3/4"} if n == 0 else [(1, 1, -1)] if n == 1 else {}).total()
    assert (sinking.cdf(-5), sinking.pmf(0), sinking.pmf(-5)) == (Rational(1, 4), Rational(3, 4), 0)


def test_totals_that_cannot_be_ordered_or_reached_are_refused():
    with pytest.raises(UndefinedError, match="no reward is negative"):
        ruin(1, 3).total(lambda n, after: -1).pmf(-3)
    with pytest.raises(UndefinedError, match="symbols"):
        ruin(1, 3).total(lambda n, after: p).pmf(1)
    steps = ruin(1, 3).total(lambda n, after: 1)
    with pytest.raises(RulesError, match="takes a number"):
        steps.cdf(p)
    with limits.allow(steps=5), pytest.raises(TooLargeError):
        steps.pmf(9)
    assert steps.pmf(9) == Rational(1, 2**9)
