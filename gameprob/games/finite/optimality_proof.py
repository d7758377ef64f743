"""The proof that a policy is best for both sides of a zero-sum game, or the reason why it is not.

Let v be the policy's values. Fix one side's strategy, and let the other side, the *deviator*, do anything.

1. If no move is worth more to the deviator than v, then the rewards so far plus v never rise in
   expectation. So play that ends gives the deviator at most v.
2. Endless play that keeps taking worse moves loses without bound. Endless play on tied moves keeps v, but
   never collects it: so wherever that is possible, the rewards must be 0 and v no loss to the deviator.
3. Where v is an endless loss, the deviator must have no way to be sure of escaping it.
"""

from typing import Any, NamedTuple

import numpy as np
import sympy

from gameprob.errors import UndefinedError, brief
from gameprob.exact.elements import Element, sign, to_sympy
from gameprob.games.finite.float_estimates import FloatEstimates
from gameprob.games.finite.optimal_play import preference
from gameprob.games.finite.qualitative import actions_of, endless_moves, in_end_components
from gameprob.games.finite.zero_sum import ZeroSumGame
from gameprob.linalg.sparse import Array

__all__ = ["PolicyEvaluation", "Violation"]

OUTSIDE = -1


class Violation(NamedTuple):
    """Why a policy is not proved best."""

    state: int
    both_signs: bool = False  # endless play with rewards of both signs is in the way
    better_moves: Any = ()


class PolicyEvaluation:
    """One policy, with its exact values on demand."""

    def __init__(self, game: ZeroSumGame, policy: Array, discount: Element = None) -> None:
        self.game, self.arena, self.policy = game, game.arena, policy
        self.process = game.process(policy, discount)
        _, gains, losses = self.process.divergence
        self.may_stall = bool(self.process.divergence.recurrent.any())
        self.tied_moves: Array | None = None  # those as good as the policy's own, once it is proved
        self.infinity = gains.astype(np.int8) - losses
        self.move_gains, self.move_losses = (
            np.logical_or.reduceat(marked[self.arena.moves.columns], self.arena.moves.offsets[:-1])
            for marked in (gains, losses)
        )

    def finite_value(self, i: int) -> Element:
        return self.process.values[i]

    def value(self, i: int) -> Any:
        return sympy.oo * int(self.infinity[i]) if self.infinity[i] else to_sympy(self.finite_value(i))

    def move_value(self, move: int) -> Any:
        gains, losses = bool(self.move_gains[move]), bool(self.move_losses[move])
        if gains and losses:
            raise UndefinedError(
                f"move {brief(self.arena.labels[move])} in state {brief(self.arena.states[self.arena.owners[move]])} "
                "has no value: it may lead to endless gains and to endless losses. Ask for best_moves() instead."
            )
        return sympy.oo * (gains - losses) if gains or losses else to_sympy(self._worth([move])[0])

    def _worth(self, moves: list[int]) -> list[Element]:
        """The exact values of finite moves."""
        values = self.process.values
        values.solve({j for move in moves for j in self.arena.moves.successors(move)})
        return [self.arena.move_value(move, self.game.rewards, values.__getitem__) for move in moves]

    def exact_advantages(self, moves: Array) -> Array:
        """For each finite move, 1, 0 or -1 as it is better for its chooser than the policy's, as good, or worse."""
        owners = self.arena.owners[moves]
        worth = self._worth([*moves.tolist(), *(own := self.policy[np.unique(owners)].tolist())])
        current = dict(zip(own, worth[len(moves) :]))
        signs = [preference(self.arena, i, x - current[self.policy[i]]) for i, x in zip(owners.tolist(), worth)]
        return np.array(signs, dtype=int) * self.game.sides[owners]

    def best_moves(self, i: int) -> list[int]:
        moves = np.array(self.arena.moves_of(i), dtype=int)
        own = self.infinity[i]
        moves = moves[(self.move_gains[moves] == (own > 0)) & (self.move_losses[moves] == (own < 0))]
        return list((moves if own else moves[self.exact_advantages(moves) == 0]).tolist())

    def violation(self, estimates: FloatEstimates | None) -> Violation | None:
        """None if the policy is proved best in every state."""
        divergence, owners = self.process.divergence, self.arena.owners
        if (mixed := divergence.gains & divergence.losses).any():
            return Violation(int(np.argmax(mixed)), both_signs=True)
        sides = self.game.sides[owners]
        standing = self.infinity[owners] * sides  # for each move's chooser: 1 is an endless gain
        helps = np.where(sides > 0, self.move_gains, self.move_losses)
        hurts = np.where(sides > 0, self.move_losses, self.move_gains)
        better = ~hurts & ((standing < 0) | ((standing == 0) & helps))
        tied = np.zeros_like(better)
        unsettled = (standing == 0) & ~helps & ~hurts
        unsettled[self.policy[self.policy >= 0]] = False
        if estimates is not None and unsettled.any():
            low, high = estimates.advantages(self.policy, divergence.recurrent | (self.infinity != 0))
            better |= unsettled & (low > 0)
            unsettled &= high >= 0
        if not better.any():
            advantages = self.exact_advantages(moves := np.flatnonzero(unsettled))
            better[moves], tied[moves] = advantages > 0, advantages == 0
        if better.any():
            return Violation(int(owners[np.argmax(better)]), better_moves=np.flatnonzero(better))
        if (gamble := helps & hurts & (standing <= 0)).any():
            return Violation(int(owners[np.argmax(gamble)]), both_signs=True)
        for side in (1, -1):
            if violation := self._stall(side, tied & (sides == side)) or self._escape(side, sides == side):
                return violation
        self.tied_moves = np.flatnonzero(tied)
        return None

    def _allowed(self, extra: Array, states: Array) -> Array:
        """Mark the policy's moves and some others, in the marked states."""
        allowed = extra.copy()
        allowed[self.policy[self.policy >= 0]] = True
        return np.asarray(allowed & states[self.arena.owners])

    def _reward_signs(self, move: int) -> set[int]:
        ids = set(self.arena.reward_ids[self.arena.moves.edges(move)].tolist())
        return {sign(self.game.rewards[n], self.arena.moves.values) for n in ids} - {0}

    def _stall(self, side: int, tied: Array) -> Violation | None:
        """Step 2. Without other moves that tie, the only endless play is the policy's own, where v is 0."""
        if not tied.any():
            return None
        loops = actions_of(self.arena, endless_moves(self.arena, self._allowed(tied, self.infinity == 0)))
        self.may_stall |= bool(loops)
        self.process.values.solve({i for _, i, _ in loops})
        for move, i, _ in loops:
            if self._reward_signs(move):  # they average 0 there, so there are both signs
                return Violation(i, both_signs=True)
        losing = [(move, i) for move, i, _ in loops if side * preference(self.arena, i, self.finite_value(i)) < 0]
        return Violation(losing[0][1], better_moves=np.array([m for m, _ in losing if tied[m]])) if losing else None

    def _escape(self, side: int, own_moves: Array) -> Violation | None:
        """Step 3: every loop in the doomed states loses and never gains, and there is no sure way out of them."""
        doomed = self.infinity == -side
        if not doomed.any():
            return None
        actions = actions_of(self.arena, self._allowed(own_moves, doomed))
        loops = in_end_components(actions)
        for move, i, _ in loops:
            if side in self._reward_signs(move):
                return Violation(i, both_signs=True)
        # If the outside could lead back to any doomed state, a sure way out would be a loop through it.
        leaving = [(move, i, [j if doomed[j] else OUTSIDE for j in targets]) for move, i, targets in actions]
        returning = [(OUTSIDE, OUTSIDE, [i]) for i in np.flatnonzero(doomed).tolist()]
        ways_out = [targets[0] for _, i, targets in in_end_components([*leaving, *returning]) if i == OUTSIDE]
        free = [i for _, i, _ in in_end_components(action for action in loops if not self._reward_signs(action[0]))]
        return Violation([*ways_out, *free][0]) if ways_out or free else None
