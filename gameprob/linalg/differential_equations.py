"""The system X' = M X + the sum of u^j B_j, with X(0) = Z, in closed form. All these are matrices of fractions.

Each entry of X is a sum of u^j e^(au) times 1, C(u) or S(u). Here C = cos(bu) and S = sin(bu)/b, for the roots a +- ib
of a quadratic factor of M's minimal polynomial; b may be imaginary. Their Taylor series are rational, and so are the
coefficients of the sum. Values are `Formula`s in symbols that stand for e^g, and for t = tan(bu/2)/b, in which C and S
are rational. A linear system in these symbols has the true solution wherever its determinant is not 0.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import sympy
from flint import fmpq, fmpq_mat, fmpq_poly

from gameprob.exact.elements import ZERO, Element, Formula, lift, read_element, to_sympy
from gameprob.exact.long_rationals import rational
from gameprob.exact.polynomials import to_expression

__all__ = ["LinearODE", "OutOfReach"]

HIGHEST_POWER = 2_000  # of the symbol for e^g


class OutOfReach(Exception):
    """The message says why the solution has no closed form here."""


class _Mode(NamedTuple):
    """u^power e^(rate u) times 1 if `square`, which is b^2, is 0; and otherwise times S or C."""

    power: int
    rate: fmpq
    square: fmpq
    is_sine: bool

    def derivatives(self, count: int) -> list[fmpq]:
        """At 0, from the 0th up."""
        growth = fmpq_poly([self.rate**n / math.factorial(n) for n in range(count)])
        wave = fmpq_poly(
            [(-self.square) ** (n // 2) / math.factorial(n) * (n % 2 == self.is_sine) for n in range(count)]
        )
        series = (growth * wave).left_shift(self.power)
        return [series[n] * math.factorial(n) for n in range(count)]


def _modes(annihilator: fmpq_poly) -> list[_Mode]:
    modes = []
    for factor, times in annihilator.factor()[1]:
        if (degree := factor.degree()) > 2:
            raise OutOfReach(f"its exponents are roots of a polynomial of degree {degree}")
        rate = -factor[degree - 1] / factor[degree] / degree
        square = factor[0] / factor[2] - rate**2 if degree == 2 else ZERO
        modes += [_Mode(power, rate, square, bool(k)) for power in range(times) for k in range(degree)]
    return modes


class LinearODE:
    def __init__(self, matrix: Any, inputs: list[Any], start: Any, end: fmpq, points: Sequence[fmpq]) -> None:
        """It can be evaluated at +-`end`, and at the other `points`."""
        self._modes = _modes(matrix.minpoly().left_shift(len(inputs))) if matrix.nrows() else []
        self._derivatives = [start]
        for j in range(len(self._modes) - 1):
            following = matrix * self._derivatives[-1]
            self._derivatives.append(following + inputs[j] * math.factorial(j) if j < len(inputs) else following)
        self._inverse = (
            fmpq_mat([mode.derivatives(len(self._modes)) for mode in self._modes] or [[1]]).inv().transpose()
        )
        sizes = sorted({end, *map(abs, points)} - {ZERO})
        self._unit = reduce(fmpq.gcd, (mode.rate * end for mode in self._modes), ZERO)
        exponents = {self._base(mode.rate * u) for mode in self._modes for u in sizes if mode.rate}
        angles = {(mode.square, u) for mode in self._modes for u in sizes if mode.square}
        self._symbols = {key: sympy.Dummy() for key in [*sorted(exponents), *sorted(angles)]}
        self._elements = dict(zip(self._symbols, lift(map(read_element, self._symbols.values()))))
        self._values: dict[fmpq, list[Element]] = {}

    def _base(self, exponent: fmpq) -> fmpq:
        """The g for which e^exponent is written as a power of e^g."""
        ratio = exponent / self._unit
        return self._unit if ratio.q == 1 and abs(ratio) <= HIGHEST_POWER else abs(exponent)

    def _value(self, mode: _Mode, u: fmpq) -> Element:
        value = u**mode.power
        if exponent := mode.rate * u:
            power = self._elements[base := self._base(exponent)] ** int(abs(exponent) / base)
            value = value * power if exponent > 0 else value / power
        if not mode.square or not u:
            return ZERO if mode.is_sine else value
        t = self._elements[mode.square, abs(u)] * (u / abs(u))
        return value * (2 * t if mode.is_sine else 1 - mode.square * t * t) / (1 + mode.square * t * t)

    def at(self, row: int, u: fmpq) -> dict[int, Element]:
        """A row of X(u), without its zeros."""
        if u not in self._values:
            self._values[u] = [self._value(mode, u) for mode in self._modes]
        columns = range(self._derivatives[0].ncols())
        coefficients = self._inverse * fmpq_mat([[own[row, k] for k in columns] for own in self._derivatives])
        entries = (
            sum((x * c for x, c in zip(self._values[u], own) if c), ZERO) for own in coefficients.transpose().tolist()
        )
        return {k: entry for k, entry in enumerate(entries) if entry}

    def expression(self, value: Element) -> Any:
        """With exponentials, sines and cosines in the place of the symbols."""
        if type(value) is not Formula:
            return to_sympy(value)
        symbols = value.field.symbols
        top, bottom = (to_expression(part, [None, None, *symbols]) for part in (value.top, value.bottom))
        meanings = {}
        for key, symbol in self._symbols.items():
            if type(key) is fmpq:
                meanings[symbol] = sympy.exp(rational(key))
                continue
            square, u = map(rational, key)
            sine, cosine = sympy.Dummy(), sympy.Dummy()
            half = (max(sympy.degree(part, symbol) for part in (top, bottom)) + 1) // 2
            top, bottom = (_in_whole_angle(sympy.Poly(x, symbol), half, square, sine, cosine) for x in (top, bottom))
            b = sympy.sqrt(square)
            meanings |= {sine: sympy.sin(b * u) / b, cosine: sympy.cos(b * u)}
        return sympy.factor(top / bottom).xreplace(meanings)


def _in_whole_angle(polynomial: Any, half: int, square: Any, sine: Any, cosine: Any) -> Any:
    """Times (2/(1 + b^2 t^2))^half. That factor turns 1, t and t^2 into 1 + C, S and (1 - C)/b^2."""
    terms = (
        c * sine ** (k % 2) * ((1 - cosine) / square) ** (k // 2) * (1 + cosine) ** (half - (k + 1) // 2)
        for (k,), c in polynomial.terms()
    )
    return sympy.expand(sympy.Add(*terms))
