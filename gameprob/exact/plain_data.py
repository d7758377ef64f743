"""FLINT's fractions and polynomials, and NumPy's arrays as Python's own values, for `storage`."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

__all__ = ["array_from_plain", "array_to_plain", "from_plain", "to_plain"]


def to_plain(value: Any) -> Any:
    """Each fraction within lists, tuples and dicts becomes hexadecimal text, which has no limit on its length.

    A polynomial becomes text too: its number of variables, and then terms such as "0^2,5^1*a/3".
    """
    return _converted(value, (fmpq, fmpq_mpoly), _as_text)


def from_plain(value: Any) -> Any:
    return _converted(value, (str,), _from_text)


def _as_text(value: Any) -> str:
    if type(value) is fmpq:
        return f"{int(value.p):x}/{int(value.q):x}"
    terms = (",".join(f"{k}^{n}" for k, n in enumerate(powers) if n) + f"*{_as_text(c)}" for powers, c in value.terms())
    return " ".join([str(value.context().nvars()), *terms])


def _from_text(text: str) -> Any:
    first, *terms = text.split()
    if "/" in first:
        return fmpq(*(int(part, 16) for part in first.split("/")))
    coefficients = {}
    for monomial, coefficient in (term.split("*") for term in terms):
        powers = {int(k): int(n) for k, n in re.findall(r"(\d+)\^(\d+)", monomial)}
        coefficients[tuple(powers.get(k, 0) for k in range(int(first)))] = _from_text(coefficient)
    return fmpq_mpoly_ctx.get(("v", int(first)), "lex").from_dict(coefficients)


def _converted(value: Any, kind: tuple[type, ...], convert: Callable[[Any], Any]) -> Any:
    if type(value) in kind:
        return convert(value)
    if type(value) in (list, tuple):
        return type(value)(_converted(item, kind, convert) for item in value)
    return {key: _converted(item, kind, convert) for key, item in value.items()} if type(value) is dict else value


def array_to_plain(array: np.ndarray[Any, Any]) -> tuple[str, bytes]:
    """The type of the entries, with their byte order, and the bytes."""
    return array.dtype.str, array.tobytes()


def array_from_plain(plain: tuple[str, bytes]) -> np.ndarray[Any, Any]:
    kind = np.dtype(plain[0])
    return np.frombuffer(plain[1], dtype=kind).astype(kind.newbyteorder("="))
