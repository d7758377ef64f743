"""The forms in which both models give an answer."""

from collections.abc import Callable
from typing import Any

import sympy

from gameprob.exact.algebraic_numbers import coefficients_of
from gameprob.exact.elements import Element, has_symbols, sign, to_sympy

__all__ = ["by_sign", "with_radicals"]

LONGEST_RADICAND = 2_000  # bits; SymPy looks for square factors


def with_radicals(value: Any) -> Any:
    """A quadratic root as people write it. Any other number stays as it is."""
    if isinstance(value, sympy.CRootOf) and len(coefficients := coefficients_of(value)) == 3:
        c, b, a = coefficients
        if (discriminant := b * b - 4 * a * c).bit_length() <= LONGEST_RADICAND:
            return (-b + (2 * value.index - 1) * sympy.sqrt(discriminant)) / (2 * a)
    return value


def by_sign(test: Element, if_positive: Callable[[], Any], otherwise: Any) -> Any:
    """With symbols it is a `Piecewise`."""
    if not has_symbols(test):
        return if_positive() if sign(test) > 0 else otherwise
    formula = to_sympy(test)
    condition, (symbol, *others) = formula > 0, formula.free_symbols
    if not others and formula.is_polynomial(symbol) and sympy.degree(formula, symbol) == 1:
        slope, rest = sympy.Poly(formula, symbol).all_coeffs()
        condition = symbol > -rest / slope if slope > 0 else symbol < -rest / slope
    return sympy.Piecewise((if_positive(), condition), (otherwise, True))
