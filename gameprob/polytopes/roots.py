"""The real roots of a polynomial in one variable, whose coefficients may hold earlier roots."""

from functools import cmp_to_key
from itertools import pairwise
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpz_poly

from gameprob import limits
from gameprob.errors import UndefinedError
from gameprob.exact.algebraic_numbers import coefficients_of, largest_real_root, real_roots
from gameprob.exact.balls import enclose
from gameprob.exact.decimals import sign_of
from gameprob.exact.polynomials import in_one_variable
from gameprob.exact.precision import bounds, precision
from gameprob.polytopes.ring import Constant, Ring, simplest

__all__ = ["as_root", "sign_changes"]


def _norm(ring: Ring, curve: fmpq_mpoly) -> fmpz_poly:
    """A polynomial with whole coefficients and all the roots of this one, which is in variable 0."""
    for k, relation in reversed(list(enumerate(ring.relations))):
        if (degrees := curve.degrees())[place := ring.place_of_atom(k)] > 0:
            limits.check("root_degree", int(degrees[ring.place(0)] * relation.degrees()[place]), "this threshold")
            curve = curve.resultant(relation, place)
    if curve.is_zero():
        raise UndefinedError("a threshold depends on roots that depend on each other, so it cannot be isolated.")
    return in_one_variable(curve, ring.place(0)).numer()


def as_root(ring: Ring, value: Constant) -> Any:
    """A constant as a fraction, or as the root of its minimal polynomial."""
    if type(value) is fmpq:
        return ring.expression(value)
    return largest_real_root([_norm(ring, ring.variable(0) - value)], among=lambda: ring.ball(value))


def sign_changes(ring: Ring, curve: fmpq_mpoly, low: Constant, high: Constant) -> tuple[int, list[Constant]]:
    """The sign of a polynomial in variable 0 just above `low`, and the points short of `high` where that changes."""
    first, last = ring.expression(low), ring.expression(high)
    inside = [root for root in real_roots(_norm(ring, curve)) if sign_of(root - first) > 0 > sign_of(root - last)]
    inside.sort(key=cmp_to_key(lambda a, b: sign_of(a - b)))  # type: ignore[operator]
    signs = [ring.sign(ring.composed(curve, [_between(a, b)])) for a, b in pairwise([first, *inside, last])]
    return signs[0], [_adjoined(ring, root, curve) for root, (a, b) in zip(inside, pairwise(signs)) if a != b]


def _between(low: Any, high: Any) -> fmpq:
    bits = 32
    while True:
        with precision(bits := 2 * bits):
            a, b = bounds(enclose(low))[1], bounds(enclose(high))[0]
        if a < b:
            return (a + b) / 2


def _adjoined(ring: Ring, root: Any, curve: fmpq_mpoly) -> Constant:
    """The curve ties the root to the earlier ones, so that what is 0 for that reason is seen to be."""
    if root.is_Rational:
        return ring.read(root)
    *lower, leading = map(simplest, ring.coefficients(curve, 0))
    is_tighter = type(leading) is fmpq and len(lower) < len(coefficients_of(root)) - 1
    return ring.atom(root, curve / leading if is_tighter else None)
