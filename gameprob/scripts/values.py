"""A *value* is an exact SymPy number, or exact bounds on one. SymPy's arithmetic serves both."""

from contextlib import suppress
from typing import Any

import sympy

from gameprob.errors import UndefinedError
from gameprob.exact.decimals import sign_of, to_decimal
from gameprob.exact.elements import read_element, to_sympy

__all__ = ["Value", "as_value", "for_table", "middle", "of_number", "sign"]

Value = Any


def as_value(answer: Any, digits: int | None) -> Value:
    """A `Float` is proved to within one unit of its last digit."""
    if not isinstance(answer, sympy.Float) or digits is None:
        return answer
    centre = sympy.Rational(answer)
    radius = abs(centre) / 10 ** (digits - 1)
    return sympy.AccumBounds(centre - radius, centre + radius)


def of_number(number: Any) -> Value:
    """One of the script's, read as the rules of a game are."""
    return to_sympy(read_element(number))


def _ends(value: Value) -> tuple[Any, Any]:
    if isinstance(value, sympy.AccumBounds):
        return value.min, value.max
    if value.has(sympy.AccumBounds):
        raise UndefinedError("the bounds did not combine.")
    return value, value


def middle(value: Value) -> float:
    return float(sum(_ends(value)) / 2)


def sign(value: Value) -> int:
    low, high = (sign_of(read_element(end) if end.is_Rational else end) for end in _ends(sympy.sympify(value)))
    if low != high:
        raise UndefinedError("the bounds do not settle a sign.")
    return low


def for_table(value: Value, digits: int) -> Any:
    """The exact value, or a `Float` that rounds as all within the bounds do. None if they round differently."""
    if not value.has(sympy.AccumBounds):
        return value
    with suppress(UndefinedError):
        low, high = (to_decimal(end, digits=digits) for end in _ends(value))
        if low == high:
            return sympy.Float(low, digits + 20)
    return None
