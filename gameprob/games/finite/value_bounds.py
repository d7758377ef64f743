"""Proved bounds on all the values of a zero-sum game, which are made as tight as is asked.

Floats guess values v. A move's *residual* is what it is worth by v, less its state's v. The residuals are worked out
precisely, and solving the game that has them as its rewards corrects v. Let each state's *chosen* move be its best by
v, and let d bound the size of the chosen moves' residuals. Floats also guess t, the most steps that play can last on
moves nearly as good. It is then verified that for every move, where the chosen ones count as gaining d,

    what the residual gains for the chooser  +  d (the mean of t after the move)  <  d (t of its state).

So if the minimiser keeps to chosen moves, the rewards so far plus v + d t fall in expectation at every step, whatever
the maximiser does: play that ends gives at most v + d t, and endless play loses without bound. Likewise the maximiser's
chosen moves secure v - d t. No such t exists where play can stall on tied moves.
"""

import math

import numpy as np
from flint import arb, fmpq

from gameprob.exact.precision import Unproved
from gameprob.games.finite.arena import Arena
from gameprob.games.finite.float_game import LEAK, ROUNDING, FloatGame, nearest_floats
from gameprob.games.finite.residuals import OUT_OF_RANGE, residuals
from gameprob.linalg.sparse import Array

__all__ = ["ValueBounds"]

FIRST_STEPS = 256  # a guess at t, until that is known
WORST_GAIN = -(2.0**60)  # in units of d; a worse one counts as this
_TOO_LONG = "its values may be infinite, or play on moves that nearly tie can last for ever, or for over 10^11 steps"


class ValueBounds:
    """A method that raises `Unproved` leaves the bounds as they were."""

    def __init__(self, arena: Arena, sides: Array, bits: int) -> None:
        """It starts with bounds that are about this many bits smaller than the amounts, which must be fractions."""
        self._game = game = FloatGame(arena)
        self._sides, self._size = sides[game.order], float(np.abs(nearest_floats(arena.amounts[0])).max()) or 1.0
        self._terms: list[Array] = []  # v is their sum
        self._residuals = np.empty(0)
        self._misfit = math.inf  # d
        self._steps = np.full(1, float(FIRST_STEPS))  # t
        if not math.isfinite(self._size):
            raise Unproved(OUT_OF_RANGE)
        self.tighten(math.ldexp(self._size, -bits))

    @property
    def error(self) -> float:
        """About the greatest."""
        return self._misfit * float(self._steps.max())

    def ball(self, i: int) -> arb:
        """The value of a state, at the working precision."""
        arena, k = self._game.arena, self._game.place[i]
        if arena.final[i]:
            return arb(arena.amounts[0][arena.payoff_ids[i]])
        middle = sum(fmpq(*float(term[k]).as_integer_ratio()) for term in self._terms)
        return arb(middle) + arb(0, 1) * self._misfit * float(self._steps[k])

    @np.errstate(all="ignore")
    def tighten(self, error: float) -> None:
        before = vars(self).copy()
        try:
            while self.error > error:
                goal = error / float(self._steps.max()) / 2
                self._correct(goal)
                while self._misfit > goal:
                    self._correct(goal)
                if not self._has_steps():  # a move that stalls may be only slightly worse
                    self._correct(self._misfit * 2.0**-30)
                    if not self._has_steps():
                        raise Unproved(_TOO_LONG)
        except BaseException:
            vars(self).update(before)
            raise

    def _correct(self, goal: float) -> None:
        """Add a term to v, with the aim of bringing d down to the goal."""
        game, term = self._game, np.zeros(len(self._sides))
        if not goal > 0:
            raise Unproved(OUT_OF_RANGE)
        earned = self._residuals if self._terms else residuals(game, [], self._size, self._size * LEAK)
        scale = min(self._misfit, self._size)
        game.solve(earned, self._sides, term, max(goal / 4, scale * LEAK))
        del earned
        if not np.isfinite(term).all():
            raise Unproved(_TOO_LONG)
        self._terms, self._size = [*self._terms, term], max(self._size, float(np.abs(term).max()))
        self._residuals = residuals(game, self._terms, self._size, goal / 8)
        misfit = max(np.abs(self._best_gains(*own)[1]).max() for own in game.slices())
        before, self._misfit = self._misfit, float(misfit) * (1 + 2.0**-30) + goal / 4
        if not self._misfit <= max(before / 2, goal):
            raise Unproved(_TOO_LONG)

    def _signed(self, moves: slice) -> Array:
        """What the residuals gain for the chooser."""
        return np.asarray(self._residuals[moves] * self._sides[self._game.owners[moves]])

    def _best_gains(self, states: slice, moves: slice) -> tuple[Array, Array]:
        """Those of each move, and of each state's chosen one."""
        gains = self._signed(moves)
        return gains, np.maximum.reduceat(gains, self._game.first[states] - moves.start)

    def _gains(self, moves: slice) -> Array:
        """Upper bounds on them, in units of d. Each residual is off by less than d/2, and 2^-40 of itself."""
        gains = self._signed(moves) / self._misfit
        return np.where(gains < -2, np.maximum(gains / 2, WORST_GAIN), 1)

    def _has_steps(self) -> bool:
        """Find t, unless the last one will do."""
        game = self._game
        if len(self._steps) > 1 and self._holds(self._steps):
            return True
        earned, steps = np.concatenate([self._gains(own) + 1 for _, own in game.slices()]), np.zeros(len(self._sides))
        game.solve(earned, np.ones_like(self._sides), steps, 0.5)
        if holds := self._holds(steps):
            self._steps = steps
        return holds

    def _holds(self, steps: Array) -> bool:
        return bool(steps.min() >= 0) and all((self._slack(steps, own, -1) < 0).all() for _, own in self._game.slices())

    def _slack(self, steps: Array, moves: slice, sign: int) -> Array:
        """An upper bound on each move's gain, plus the mean of t after it, plus `sign` times its state's t."""
        rows, gains = self._game.rows(moves), self._gains(moves)
        after, own = rows @ steps, steps[self._game.owners[moves]]
        doubt = (np.diff(rows.indptr) + 4) * ROUNDING * (np.abs(gains) + after + own + 2.0**-900 * steps.max())
        return np.asarray(gains + after + sign * own + doubt)

    def advice(self) -> tuple[Array, Array]:
        """By the arena's numbers: each state's chosen move, and whether each move may be among the best."""
        game = self._game
        policy, may_be_best = np.full(len(game.order), -1, dtype=np.int32), np.zeros(len(game.moves), dtype=bool)
        for states, moves in game.slices():
            gains, best = self._best_gains(states, moves)
            tops = moves.start + np.flatnonzero(gains == best[game.owners[moves] - states.start])[::-1]
            policy[game.order[game.owners[tops]]] = game.moves[tops]
            may_be_best[game.moves[moves]] = self._slack(self._steps, moves, 1) >= 0
        return policy, may_be_best
