"""What a player is after, and the choice of a solver for it."""

from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
from flint import fmpq

from gameprob.errors import RulesError, UndefinedError, brief, located
from gameprob.exact.elements import read_element
from gameprob.exact.precision import optional_digits
from gameprob.games.finite.arena import Arena
from gameprob.games.finite.average_reward import AveragePlay
from gameprob.games.finite.discounting import DiscountedPlay, discounted
from gameprob.games.finite.optimal_play import OptimalPlay
from gameprob.games.finite.policy_iteration import ZeroSumPlay, constant_sum
from gameprob.games.finite.proved_digits import BoundedPlay, RoundedPlay
from gameprob.games.finite.reduction import REDUCED_FROM, solve_exactly, solve_reduced, solve_whole
from gameprob.linalg.sparse import Array
from gameprob.rules.checks import check_minimize

__all__ = ["Method", "Objective", "best_play"]

Method = Literal["auto", "bounds", "reduced", "whole", "first moves"]


class Objective(NamedTuple):
    """Its fields, in order, are part of the stored format."""

    minimize: bool = False
    digits: int | None = None
    discount: tuple[int, int] | None = None  # above and below the line
    average: bool = False

    @classmethod
    def read(cls, minimize: Any, digits: Any, discount: Any, average: Any) -> "Objective":
        if discount is not None and average:
            raise RulesError("discount= and average=True are different aims. Give just one of them.")
        ratio = None if discount is None else _read_discount(discount)
        return cls(bool(minimize), optional_digits(digits), ratio, bool(average))

    def key(self) -> Any:
        """Under which a game keeps its solution."""
        return self.minimize if self == Objective(self.minimize) else tuple(self)


def _read_discount(raw: Any) -> tuple[int, int]:
    try:
        discount = read_element(raw)
    except RulesError as error:
        raise located(error, "the discount") from None
    if type(discount) is not fmpq or not 0 <= discount < 1:
        raise RulesError(
            f"the discount must be a fraction from 0 up to but not including 1, such as '9/10', not {brief(raw)}. For "
            "no discount leave it out, and for the long-run reward a step pass average=True."
        )
    return int(discount.p), int(discount.q)


def best_play(arena: Arena, objective: Objective, method: Method = "auto") -> OptimalPlay:
    """Bounds win from a few hundred states on. They need fractions, and one player or two who are opposed."""
    check_minimize(objective.minimize, has_tuples=arena.has_tuples)
    if objective.discount is not None:
        cut_short = discounted(arena, fmpq(*objective.discount))
        if arena.has_tuples and arena.in_loops().any() and not _is_opposed(cut_short):
            raise UndefinedError(
                "with a discount, players who each have their own payoff are not opposed, since delay costs them both, "
                "and in a game with loops they have no proved best play. Use plain numbers, such as 1 and -1."
            )
        return DiscountedPlay(arena, best_play(cut_short, objective._replace(discount=None), method))
    sides = np.where((arena.players == 0) != objective.minimize, 1, -1).astype(np.int8)
    wants_bounds = method == "bounds" or (method == "auto" and len(arena.states) >= REDUCED_FROM)
    if objective.digits and wants_bounds and not objective.average and arena.is_rational and _is_opposed(arena):
        return BoundedPlay(arena, sides, objective.digits)
    play = _of_average(arena, objective.minimize) if objective.average else _of_total(arena, sides, method)
    return play if objective.digits is None else RoundedPlay(play, objective.digits)


def _is_opposed(arena: Arena) -> bool:
    with suppress(UndefinedError):
        constant_sum(arena)
        return True
    return False


def _of_total(arena: Arena, sides: Array, method: Method) -> OptimalPlay:
    if method == "reduced" and arena.is_rational and not arena.has_tuples and arena.labels:
        return solve_reduced(arena, sides, always=True)
    if method == "first moves" and arena.in_loops().any():
        return ZeroSumPlay.solve(arena, sides, method)
    return solve_exactly(arena, sides) if method == "auto" else solve_whole(arena, sides)


def _of_average(arena: Arena, minimize: bool) -> OptimalPlay:
    if arena.has_tuples or arena.players.any():
        raise UndefinedError("average=True is for one player, with plain numbers. For two, use a discount near 1.")
    if not arena.is_rational:
        raise UndefinedError("average=True needs chances and amounts that are fractions. Give any symbols values.")
    if not arena.in_loops().any():
        raise UndefinedError("this game always ends, so it has no long run. Leave out average=True for its total.")
    return AveragePlay.solve(arena, -1 if minimize else 1)
