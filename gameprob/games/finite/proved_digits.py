"""Best play to a stated number of digits: from bounds on the values, or where those fail, by rounding exact ones."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import sympy
from flint import arb

from gameprob.distributions.random_variable import exact_or_digits, read_exact
from gameprob.errors import UndefinedError
from gameprob.exact.elements import Element
from gameprob.exact.plain_data import array_from_plain, array_to_plain
from gameprob.exact.precision import Unproved, bits_for, floats, precision
from gameprob.games.finite.arena import Arena
from gameprob.games.finite.levels import UNKNOWN
from gameprob.games.finite.optimal_play import OptimalPlay
from gameprob.games.finite.policy_iteration import constant_sum
from gameprob.games.finite.reduction import core_of, settle, solve_exactly
from gameprob.games.finite.stalling import Quotient
from gameprob.games.finite.value_bounds import ValueBounds
from gameprob.linalg.sparse import Array
from gameprob.storage import reduced

__all__ = ["BoundedPlay", "RoundedPlay"]

T = TypeVar("T")

SPARE_BITS = 12  # `floats` asks for 10
SETTLED_UP_TO = 1_000_000  # states; in a larger game, settling takes more memory than the bounds do
EXACT_UP_TO = 5_000  # states in one component; with more, exact values may take hours
TRIES_NEAR_ZERO, BITS_A_TRY = 3, 60  # for a value whose bounds hold 0, before it is solved exactly


class RoundedPlay(OptimalPlay):
    """Another play, whose exact values are given as Floats."""

    def __init__(self, play: OptimalPlay, digits: int) -> None:
        self.arena, self._play, self._digits = play.arena, play, digits

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("rounded play", play=self._play, digits=self._digits)

    def _rounded(self, shares: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(x if x in (sympy.oo, -sympy.oo) else exact_or_digits(read_exact(x), self._digits) for x in shares)

    def value(self, i: int) -> tuple[Any, ...]:
        return self._rounded(self._play.value(i))

    def move_value(self, move: int) -> tuple[Any, ...]:
        return self._rounded(self._play.move_value(move))

    def best_moves(self, i: int) -> list[int]:
        return self._play.best_moves(i)

    def chosen_move(self, i: int) -> int:
        return self._play.chosen_move(i)


class _Bounds:
    """Those of a game, or of its quotient if a player can stall."""

    def __init__(self, arena: Arena, sides: Array, bits: int, *, may_merge: bool) -> None:
        self._quotient = None
        try:
            self.own = ValueBounds(arena, sides, bits)
            return
        except Unproved as error:
            cause = str(error)
        if not may_merge or not (quotient := Quotient(arena, sides)).inner.any():
            raise Unproved(cause)
        self._quotient, self.own = quotient, ValueBounds(quotient.arena, quotient.sides, bits)

    def ball(self, i: int) -> arb:
        return self.own.ball(i if self._quotient is None else self._quotient.place[i])

    def advice(self) -> tuple[Array, Array]:
        return self.own.advice() if self._quotient is None else self._quotient.lifted(*self.own.advice())


class BoundedPlay(OptimalPlay):
    """For one player, or two whose amounts have a constant sum, in a game of fractions.

    Settling and merging score endless play as 0 for player 0. That is unfair to player 1 if the sum is not 0, so such a
    game needs bounds as it stands. Those show that the score of endless play does not matter.
    """

    def __init__(self, arena: Arena, sides: Array, digits: int, advice: Any = None) -> None:
        """`advice` is the policy and the moves that may be best, once those have been worked out, or empty."""
        self.arena, self._sides, self._digits = arena, sides, digits
        self._advice = advice
        self._sum, self._bits = constant_sum(arena), bits_for(digits) + SPARE_BITS
        self._settled: tuple[Array, list[Element]] | None = None
        self._bounds: dict[bool, _Bounds | str] = {}  # or why there are none, by whether they are the core's

    def __reduce__(self) -> tuple[Any, ...]:
        advice, sides = self._advice and list(map(array_to_plain, self._advice)), array_to_plain(self._sides)
        return reduced("bounded play", arena=self.arena, sides=sides, digits=self._digits, advice=advice)

    @cached_property
    def _core(self) -> Array | None:
        """The states that are not settled, if settling comes first and finds some."""
        if self._sum or len(self.arena.states) > SETTLED_UP_TO:
            return None
        self._settled = settle(self.arena, self._sides)
        states = np.flatnonzero(self._settled[0] == UNKNOWN)
        return states if len(states) < (~self.arena.final).sum() else None

    def _bounds_of(self, is_core: bool) -> _Bounds:
        if is_core not in self._bounds:
            arena, sides = self.arena, self._sides
            if is_core and self._core is not None and self._settled:
                arena, sides = core_of(arena, sides, self._core, *self._settled)
            try:
                self._bounds[is_core] = _Bounds(arena, sides, self._bits + 2, may_merge=not self._sum)
            except Unproved as error:
                self._bounds[is_core] = str(error)
        if isinstance(bounds := self._bounds[is_core], str):
            raise Unproved(bounds)
        return bounds

    def _worth(self, i: int) -> Any:
        """A fraction or a ball."""
        core = self._core
        if self._settled and (number := self._settled[0][i]) != UNKNOWN:
            return self._settled[1][number]
        if self.arena.final[i]:
            return self.arena.amounts[0][self.arena.payoff_ids[i]]
        return self._bounds_of(core is not None).ball(i if core is None else int(np.searchsorted(core, i)))

    def _proved(self, worth: Callable[[], Any]) -> tuple[Any, ...]:
        """Tighten the bounds until they give the digits of each player's share."""

        def shares() -> list[arb]:
            return [arb(own := worth()), arb(self._sum - own)][: len(self.arena.amounts)]

        tries = TRIES_NEAR_ZERO
        while True:
            with precision(self._bits + 40):
                balls = shares()
            with suppress(Unproved):
                return floats(shares, self._digits, attempts=2)
            bounds = self._bounds_of(self._core is not None).own
            least = min(float(x.abs_lower()) for x in balls if not x.is_zero())
            if least:
                bounds.tighten(min(math.ldexp(least, -self._bits), bounds.error / 2))
            elif self._settled is None:
                self._settled = settle(self.arena, self._sides)
            else:
                tries, error = tries - 1, bounds.error
                with suppress(Unproved):
                    if tries >= 0 or self._largest > EXACT_UP_TO:
                        bounds.tighten(math.ldexp(error, -BITS_A_TRY))
                if bounds.error == error:
                    raise Unproved(f"this value lies within {2 * error:.0e} of 0, and may be 0")

    @cached_property
    def _largest(self) -> int:
        return int(np.bincount(self.arena.components).max())

    @cached_property
    def _exact(self) -> OptimalPlay:
        return RoundedPlay(solve_exactly(self.arena, self._sides), self._digits)

    def _either(self, bounded: Callable[[], T], exact: Callable[[OptimalPlay], T]) -> T:
        try:
            return bounded()
        except Unproved as error:
            if self._largest > EXACT_UP_TO:
                raise UndefinedError(
                    f"no digits can be proved for this game: {error}. Leave out digits= to solve it exactly, which "
                    f"may be slow with {self._largest:,} states in one loop."
                ) from None
        return exact(self._exact)

    def value(self, i: int) -> tuple[Any, ...]:
        return self._either(lambda: self._proved(lambda: self._worth(i)), lambda play: play.value(i))

    def move_value(self, move: int) -> tuple[Any, ...]:
        def worth() -> Any:
            return self.arena.move_value(move, self.arena.amounts[0], self._worth)

        return self._either(lambda: self._proved(worth), lambda play: play.move_value(move))

    def _advised(self) -> tuple[Array, Array]:
        """From bounds on the whole game, since a move that keeps a settled value may stall."""
        if self._advice is None:
            try:
                least = min((abs(float(x)) for x in self._proved(lambda: self._worth(0)) if x), default=1.0)
                (bounds := self._bounds_of(False)).own.tighten(math.ldexp(least, -bits_for(self._digits) - 3))
                self._advice = bounds.advice()
            except Unproved:
                self._advice = ()  # for good, since a mixture of two best policies may stall
                raise
        if not self._advice:
            raise Unproved("no strategy can be proved by bounds")
        return self._advice  # type: ignore[no-any-return]

    def best_moves(self, i: int) -> list[int]:
        moves = self.arena.moves_of(i)
        return self._either(lambda: [m for m in moves if self._advised()[1][m]], lambda play: play.best_moves(i))

    def chosen_move(self, i: int) -> int:
        return self._either(lambda: int(self._advised()[0][i]), lambda play: play.chosen_move(i))


def restore(sides: Any, advice: Any, **others: Any) -> BoundedPlay:
    return BoundedPlay(sides=array_from_plain(sides), advice=advice and tuple(map(array_from_plain, advice)), **others)
