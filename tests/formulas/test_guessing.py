"""Conjectures from the first terms of a sequence."""

import random
import warnings
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, binomial, factorial, harmonic

from gameprob import (
    Chain,
    Game,
    RulesError,
    TooLargeError,
    UndefinedError,
    evaluate,
    guess_formula,
    rabbits,
    to_decimal,
    to_latex,
)
from rulebooks import coupons

n, p = sympy.symbols("n p")
KINDS = [
    1,
    2**n,
    (-1) ** n,
    Rational(2, 3) ** n,
    factorial(n),
    1 / factorial(n),
    binomial(2 * n, n),
    4**n / binomial(2 * n, n),
    harmonic(n),
    harmonic(n, 2),
    2**n * harmonic(n),
]
factors = st.sampled_from([1, n, 2 * n - 1, n**2 + 1, 1 / (n + 1), n / (2 * n + 1)])
summands = st.tuples(st.integers(-9, 9), factors, st.sampled_from(KINDS)).map(lambda parts: sympy.Mul(*parts))
formulas = st.lists(summands, min_size=1, max_size=2).map(lambda parts: sympy.Add(*parts))


def heads_in_a_row(count):
    return Chain(0, lambda run: {run + 1: 0.5, 0: 0.5} if run < count else {}).length().mean()


def socks(pairs):
    def step(odd):
        match = Fraction(odd, 2 * pairs - odd)
        return {"match": match, odd + 1: 1 - match}

    return Chain(0, lambda odd: {} if odd == "match" else step(odd)).length().mean()


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda k: coupons(k).length().mean(), n * harmonic(n)),
        (lambda k: coupons(k).length().variance(), n**2 * harmonic(n, 2) - n * harmonic(n)),
        (heads_in_a_row, 2 ** (n + 1) - 2),
        (socks, 4**n / binomial(2 * n, n)),
        (lambda k: rabbits.expected_score((k, k)), n - Rational(1, 2) + 2 ** (2 * n - 1) / binomial(2 * n, n)),
    ],
)
def test_published_formulas_are_guessed_from_the_rules(function, expected):
    guess = guess_formula(function, n)
    assert sympy.simplify(guess.formula - expected) == 0 and (guess.fitted, guess.confirmed) == (
        range(1, 21),
        range(21, 31),
    )


@pytest.mark.parametrize("function", [lambda k: Fraction((k + 1) ** (k - 1), k**k), sympy.prime, lambda k: min(k, 25)])
def test_sequences_without_a_recurrence_give_no_conjecture(function):
    with pytest.raises(UndefinedError, match="no linear recurrence"):
        guess_formula(function, n)


@pytest.mark.slow
@given(formulas)
def test_random_formulas_are_recovered(formula):
    guess = guess_formula(lambda k: formula.subs(n, k), n, terms=75)
    assert [guess.formula.subs(n, k) for k in (1, 2, 99, 150)] == [formula.subs(n, k) for k in (1, 2, 99, 150)]


@pytest.mark.slow
@given(st.integers(0, 10**6), st.sampled_from([2, 10, 10**9]))
def test_nothing_is_found_in_random_sequences(seed, size):
    draws = random.Random(seed).choices(range(size), k=61)
    with pytest.raises(UndefinedError):
        guess_formula(draws.__getitem__, n, terms=60 if size == 2 else 30)


@pytest.mark.slow
@given(formulas, st.integers(6, 30), st.sampled_from([1, Rational(-1, 10**40)]))
def test_nothing_is_found_once_a_late_term_is_changed(formula, late, change):
    with pytest.raises(UndefinedError):
        guess_formula(lambda k: formula.subs(n, k) + change * int(k == late), n)


@pytest.mark.parametrize(
    "function",
    [
        sympy.fibonacci,
        sympy.tribonacci,
        sympy.catalan,
        lambda k: k // 3,
        lambda k: sympy.rf(Rational(1, 5), k),
        lambda k: binomial(3 * k, k),
        lambda k: harmonic(2 * k) - harmonic(k + 2),
        lambda k: 7 if k == 0 else Fraction(1, k),
        lambda k: (k - 9) * factorial(k),
        lambda k: 0,
    ],
)
def test_other_closed_forms(function):
    formula = guess_formula(function, n, start=0).formula
    assert [evaluate(formula, {n: k}) for k in (0, 1, 9, 77)] == list(map(function, (0, 1, 9, 77)))


@pytest.mark.parametrize("changed", [4, 5, 8, 12, 41, 60])
def test_a_long_recurrence_does_not_absorb_a_changed_term(changed):
    with pytest.raises(UndefinedError):
        guess_formula(lambda k: 2**k + (k == changed), n, terms=60)


def test_a_recurrence_may_have_no_closed_form():
    guess = guess_formula(sympy.subfactorial, n)
    gap = (guess.recurrence.lhs - guess.recurrence.rhs).subs(n, 50).replace(sympy.Function("a"), sympy.subfactorial)
    assert guess.formula is None and gap == 0 and "a(n + 2)" in repr(guess) and "Conjecture" in to_latex(guess)


@pytest.mark.parametrize(("terms", "confirmed"), [(10, 8), (24, 8), (25, 9), (90, 30)])
def test_a_third_of_the_terms_and_at_least_eight_confirm(terms, confirmed):
    guess = guess_formula(lambda k: 5, n, start=3, terms=terms)
    assert [*guess.fitted, *guess.confirmed] == list(range(3, 3 + terms)) and len(guess.confirmed) == confirmed


def test_the_confirming_terms_are_not_fitted():
    assert guess_formula(lambda k: k**19, n).formula == n**19
    with pytest.raises(UndefinedError):
        guess_formula(lambda k: sum(sympy.prime(j + 1) * k**j for j in range(21)), n)


def test_a_conjecture_never_passes_for_a_number():
    guess = guess_formula(lambda k: k, n)
    for use in (lambda: guess + 1, lambda: n * guess, lambda: float(guess)):
        with pytest.raises(TypeError):
            use()
    for use in (lambda: evaluate(guess, {n: 3}), lambda: to_decimal(guess)):
        with pytest.raises(RulesError, match="not proved"):
            use()
    assert "not proved" in str(guess) and to_latex(guess).startswith(r"\mbox{Conjecture")


@pytest.mark.parametrize(
    ("function", "options", "error", "words"),
    [
        (lambda k: k / 2, {}, RulesError, "n = 1 is the float 0.5"),
        (lambda k: coupons(k).length().mean(digits=9), {}, RulesError, "digits="),
        (lambda k: k * p, {}, RulesError, "needs fractions"),
        (lambda k: None, {}, RulesError, "n = 1: None is not a number"),
        (lambda k: k, {"terms": 9}, RulesError, "10 or more"),
        (lambda k: k, {"terms": 10**4}, TooLargeError, "terms"),
        ([1, 2, 3], {}, RulesError, "function of n"),
        ([1, 2, 3].__getitem__, {}, IndexError, "term n = 3, of 30"),
    ],
)
def test_bad_input_is_named(function, options, error, words):
    with pytest.raises(error, match=words):
        guess_formula(function, n, **options)


def test_a_symbol_in_the_state_points_to_guess_formula():
    for ask in (
        Chain((n, "left"), lambda s: {} if s[0] == 0 else {(s[0] - 1, "left"): 1}, max_states=2500).outcomes,
        Game(n, lambda k: {} if k == 0 else {"go": {k - 1: 1}}, max_states=2500).solve,
    ):
        with pytest.warns(UserWarning, match=r"holds n - \d+.*guess_formula") as caught, pytest.raises(TooLargeError):
            ask()
        assert len(caught) == 1


@pytest.mark.slow
def test_the_coupon_collector_with_a_symbol_for_n_is_warned():
    def step(state):
        have, kinds = state
        return {} if have == kinds else {(have + 1, kinds): 1 - have / kinds, state: have / kinds}

    with pytest.warns(UserWarning, match="holds n.*guess_formula"), pytest.raises(TooLargeError):
        Chain((0, n), step, max_states=2200).outcomes()


def test_symbols_in_a_finite_chain_or_for_a_finite_time_get_no_warning():
    with warnings.catch_warnings(action="error"):
        assert Chain((p, 0), lambda s: {(p, s[1] + 1): 1} if s[1] < 5000 else {}).length().mean() == 5000
        assert Chain(n, lambda k: {k - 1: 1}).after(2100) == {n - 2100: 1}


def test_a_recurrence_must_determine_the_very_next_term():
    with pytest.raises(UndefinedError, match="no linear recurrence"):
        guess_formula(lambda k: Fraction(1, 31 - k), n)


def test_a_rising_factorial_of_a_fine_fraction():
    a = sympy.Rational(1, 10**9 + 7)
    assert guess_formula(lambda k: sympy.rf(a, k), n).formula == sympy.rf(a, n)


def test_a_symbol_that_cannot_be_the_number_of_each_term_is_refused():
    with pytest.raises(RulesError, match="positive=True, but a term has k = 0"):
        guess_formula(lambda k: k, sympy.Symbol("k", positive=True), start=0)
