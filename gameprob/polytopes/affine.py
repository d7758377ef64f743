"""Affine functions of the real variables, with rational slopes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly

from gameprob.exact.elements import ONE, ZERO
from gameprob.exact.plain_data import from_plain, to_plain
from gameprob.polytopes.ring import Constant, Polynomial, Ring, simplest
from gameprob.storage import reduced

__all__ = ["Affine", "as_affine"]


class Affine(NamedTuple):
    constant: Constant = ZERO
    terms: tuple[tuple[int, fmpq], ...] = ()  # each variable's number and slope, in ascending order, without zeros

    @classmethod
    def variable(cls, i: int) -> "Affine":
        return cls(ZERO, ((i, ONE),))

    def __hash__(self) -> int:
        return hash((self.terms, str(self.constant)))  # FLINT's polynomials have no hash

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return reduced("affine", parts=to_plain(tuple(self)))

    def plus(self, other: "Affine", factor: fmpq = ONE) -> "Affine":
        """self + factor * other."""
        constant = simplest(self.constant + other.constant * factor)
        if not other.terms:
            return Affine(constant, self.terms)
        slopes = dict(self.terms)
        for i, slope in other.terms:
            slopes[i] = slopes.get(i, ZERO) + slope * factor
        return Affine(constant, tuple([term for term in sorted(slopes.items()) if term[1]]))

    def minus(self, other: "Affine") -> "Affine":
        return self.plus(other, -ONE)

    def times(self, factor: fmpq) -> "Affine":
        return Affine().plus(self, factor)

    def root(self) -> "Affine":
        """The value of its last variable at which it is 0."""
        return Affine(self.constant, self.terms[:-1]).times(-1 / self.terms[-1][1])

    def of(self, arguments: Sequence["Affine"]) -> "Affine":
        """With `arguments[i]` in the place of variable i."""
        result = Affine(self.constant)
        for i, slope in self.terms:
            result = result.plus(arguments[i], slope)
        return result

    def polynomial(self, ring: Ring) -> Polynomial:
        return sum((slope * ring.variable(i) for i, slope in self.terms), self.constant)


def as_affine(ring: Ring, value: Polynomial) -> Affine | None:
    """The same function, or None if it has a product or an irrational slope."""
    if type(value) is not fmpq_mpoly:
        return Affine(value)
    terms = []
    for i in ring.variables_of(value):
        if type(slope := simplest(value.derivative(ring.place(i)))) is not fmpq:
            return None
        terms.append((i, slope))
        value -= slope * ring.variable(i)
    return Affine(simplest(value), tuple(terms))


def restore(parts: Any) -> Affine:
    return Affine(*from_plain(parts))
