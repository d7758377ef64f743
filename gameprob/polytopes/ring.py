"""The polynomials of one model: in real variables, with coefficients that may hold irrational or symbolic constants.

Each such constant is a further variable of FLINT's ring. A *constant* is an `fmpq`, or a polynomial in those alone.
The order of the variables is such that the remainder by `x - y` puts y in the place of x, if y comes earlier.
"""

import math
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from gameprob import limits
from gameprob.errors import UndefinedError, brief, refuse_symbols
from gameprob.exact.decimals import sign_of, to_decimal
from gameprob.exact.elements import Element, has_symbols, lift, read_element
from gameprob.exact.long_rationals import rational
from gameprob.exact.polynomials import to_expression
from gameprob.exact.reading import read_number
from gameprob.linalg.feasibility import Undecided, conflict

__all__ = ["Constant", "Polynomial", "Ring", "simplest"]

Constant = Any
Polynomial = Any  # an fmpq_mpoly, or a constant


def simplest(value: Polynomial) -> Polynomial:
    """An `fmpq` if the polynomial is one."""
    if type(value) is fmpq_mpoly and len(value) <= 1 and value.is_constant():
        return value.leading_coefficient()
    return value


class Ring:
    def __init__(self) -> None:
        self.reals, self._room = limits.current().reals, limits.current().constants
        self.atoms: list[Any] = []  # the constants as SymPy numbers
        self._assumed: list[Element] = []  # to be positive
        self._signs: dict[str, int] = {}

    @cached_property
    def context(self) -> Any:
        return fmpq_mpoly_ctx.get(("v", self.reals + self._room), "lex")

    def place(self, i: int) -> int:
        """FLINT's number for real variable i."""
        if i >= self.reals:
            with limits.allow(reals=self.reals):
                limits.check("reals", i + 1, "this calculation", "Write the game in steps, with Chain.from_simulation")
        return self.reals - 1 - i

    def variable(self, i: int) -> fmpq_mpoly:
        return self.context.gen(self.place(i))

    def read(self, value: Any) -> Constant:
        """A user's number."""
        number = read_number(value)
        if type(number) is fmpq:
            return number
        read_element(number)  # refuses what is neither algebraic nor a ratio of polynomials
        return simplest(self._from_sympy(number))

    def _from_sympy(self, part: Any) -> Constant:
        if part.is_Rational:
            return fmpq(part.p, part.q)
        if part.is_Add or part.is_Mul:
            return (sum if part.is_Add else math.prod)(map(self._from_sympy, part.args))
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            return self._from_sympy(part.base) ** part.exp.p
        if part not in self.atoms:
            with limits.allow(constants=self._room):
                limits.check("constants", len(self.atoms) + 1, "this calculation")
            self.atoms.append(part)
        return self.context.gen(self.reals + self._room - 1 - self.atoms.index(part))

    def expression(self, value: Polynomial, variables: tuple[Any, ...] = ()) -> Any:
        """As SymPy writes it, with `variables` for the first real variables."""
        if type(value) is not fmpq_mpoly:
            return rational(fmpq(value))
        reals, atoms = [*variables, *[None] * self.reals], [*self.atoms, *[None] * self._room]
        return to_expression(value, [*reals[: self.reals][::-1], *atoms[: self._room][::-1]])

    def element(self, value: Constant) -> Element:
        return read_element(self.expression(value)) if type(value) is fmpq_mpoly else value

    def has_symbols(self, value: Constant) -> bool:
        return type(value) is not fmpq and bool(self.expression(value).free_symbols)

    def assume_positive(self, value: Element) -> bool:
        """From now on, unless that contradicts what is assumed already. Returns whether it is assumed."""
        if value not in self._assumed:
            if self._is_impossible([value]):
                return False
            self._assumed.append(value)
        return True

    def _is_impossible(self, positive: list[Element]) -> bool:
        try:
            return bool(conflict(lift([*self._assumed, *positive])))
        except Undecided:
            return False

    def sign(self, value: Constant) -> int:
        """-1, 0 or 1, proved."""
        if type(value) is fmpq:
            return 1 if value.p > 0 else -1 if value else 0
        if (key := str(value)) not in self._signs:
            number = self.expression(value)
            self._signs[key] = self._symbolic_sign(read_element(number)) if number.free_symbols else sign_of(number)
        return self._signs[key]

    def floor(self, value: Constant) -> int:
        if type(value) is fmpq:
            return int(value.floor())
        refuse_symbols(self.has_symbols(value), "rounding a draw")
        nearest = int(to_decimal(self.expression(value), 0))
        return nearest - (self.sign(value - nearest) < 0)

    def _symbolic_sign(self, value: Element) -> int:
        """Where the assumptions leave it open, the symbols are taken to be positive."""
        if not has_symbols(value):
            return sign_of(value if type(value) is fmpq else value.expression())
        for more in ([], list(map(read_element, value.field.symbols))):
            possible = [side for side in (1, -1) if not self._is_impossible([*more, side * value])]
            if len(possible) == 1:
                return possible[0]
        raise UndefinedError(
            f"the answer depends on the sign of {brief(sympy.factor(value.expression()))}, which is not known. Compare "
            "one draw with running sums, such as p and then p + q, or use rng.choices with weights."
        )
