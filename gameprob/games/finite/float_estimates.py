"""Value and policy iteration in floats, to guess a policy; and proved bounds on what each move is worth under one.

States are taken in *blocks* of whole components, each after all that it leads to.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from gameprob.exact.elements import Element
from gameprob.games.finite.zero_sum import ZeroSumGame
from gameprob.linalg.float_solvers import float_solver
from gameprob.linalg.sparse import Array, owners_of, runs
from gameprob.progress import ProgressBar

__all__ = ["FloatEstimates"]

BLOCK_STATES = 4_000  # large enough to hide Python's overhead, small enough to stay in the cache
DISCOUNT = 1 - 2.0**-40  # makes every policy end, and an early win better than stalling
SWITCH_AT = 2.0**-45  # a relative gain below this is noise
SWEEPS = 30  # of value iteration between solves
ROUNDS = 200
ROUNDING = 2.0**-50  # several times the relative error of one operation
UNDERFLOW = 2.0**-1000


class FloatEstimates:
    """The arrays here are in block order: final states first, then the others by component."""

    def __init__(self, game: ZeroSumGame, block_states: int = BLOCK_STATES) -> None:
        """The game's numbers must be rational."""
        from scipy.sparse import csr_array

        arena = game.arena
        self.order = np.argsort(np.where(arena.final, -1, arena.components), kind="stable")
        self.first, self.moves = runs(arena.first_move, self.order)
        self.owners, self.sides = owners_of(self.first), game.sides[self.order]
        self.waits = arena.waits()[self.moves]
        edges, reward_ids = arena.played(self.moves)
        place = np.argsort(self.order).astype(np.int32)
        chances, rewards = _floats(edges.values)[edges.ids], _floats(game.rewards)
        self.matrix = csr_array((chances, place[edges.columns], edges.offsets), shape=(len(self.moves), len(place)))
        with np.errstate(all="ignore"):
            earned = chances * rewards[reward_ids]
            self.earned, self.at_stake = (np.add.reduceat(x, edges.offsets[:-1]) for x in (earned, np.abs(earned)))
        self.largest_reward = np.abs(rewards).max()
        self.operations = np.diff(edges.offsets) + 4
        self.payoffs = np.where(arena.final, _floats(game.payoffs)[arena.payoff_ids], 0)[self.order]
        self.cuts = [int(arena.final.sum())]
        labels = arena.components[self.order[self.cuts[0] :]]
        while (done := self.cuts[-1] - self.cuts[0]) < len(labels):
            last = labels[min(done + block_states, len(labels)) - 1]
            self.cuts.append(self.cuts[0] + int(np.searchsorted(labels, last, side="right")))

    def _blocks(self, label: str) -> Iterator[tuple[slice, slice]]:
        """Each block's states and moves."""
        with ProgressBar(label, "states", self.cuts[-1] - self.cuts[0]) as bar:
            for low, high in pairwise(self.cuts):
                yield slice(low, high), slice(self.first[low], self.first[high])
                bar.advance(high - low)

    @np.errstate(all="ignore")
    def guess(self) -> Array:
        """A policy that is best as far as floats can tell, by policy iteration on a slightly discounted game."""
        values, policy = self.payoffs.copy(), np.full(len(self.order), -1)
        for states, moves in self._blocks("guessing"):
            rows = self.matrix[moves] * DISCOUNT
            block = _Block(rows[:, states], self.earned[moves] + rows @ values, self.sides[states], self.first[states])
            chosen, values[states] = block.best(self.waits[moves])
            policy[self.order[states]] = self.moves[moves][chosen]
        return policy

    @np.errstate(all="ignore")
    def advantages(self, policy: Array, settled: Array) -> tuple[Array, Array]:
        """Bounds, by the arena's move numbers, on how much better for its chooser each move is than the policy's.

        The `settled` states count as worth 0, and from all others the policy must end or reach one. If
        the error bound cannot be verified, the bounds are infinite.
        """
        from scipy.sparse import eye_array

        is_open = (~settled & (policy >= 0))[self.order]
        chosen = np.argsort(self.moves)[policy[self.order]]
        values = self.payoffs.copy()
        errors = np.abs(values) * ROUNDING + UNDERFLOW
        for states, _ in self._blocks("bounding"):
            if not len(unknown := states.start + np.flatnonzero(is_open[states])):
                continue
            rows, moves = self.matrix[chosen[unknown]], chosen[unknown]
            solve = float_solver(eye_array(len(unknown)) - rows[:, states][:, unknown - states.start])
            values[unknown] = solve(self.earned[moves] + rows @ values)
            sizes = self.at_stake[moves] + np.abs(rows @ values) + np.abs(values[unknown])
            sizes += np.add.reduceat(rows.data * np.abs(values[rows.indices]), rows.indptr[:-1])
            misfit = np.abs(self.earned[moves] + rows @ values - values[unknown])
            slack = 2 * (misfit + sizes * self.operations[moves] * ROUNDING) + rows @ errors
            errors[unknown] = solve(slack + slack.max() * 2.0**-20 + 2.0**-800)

        # From here on nothing is trusted. `gains` is each move's worth less its state's, both by `values`.
        gains = self.earned + self.matrix @ values - values[self.owners]
        sizes = self.at_stake + self.matrix @ np.abs(values) + np.abs(values[self.owners])
        underflow = UNDERFLOW * (1 + np.abs(values).max() + errors.max() + self.largest_reward)
        doubts = self.operations * (sizes * ROUNDING + underflow) + self.matrix @ errors
        margin = 1 + self.operations * ROUNDING
        # The true error d obeys d <= misfit + P d, so any e >= 0 with e >= misfit + P e bounds it.
        needed = ((np.abs(gains) + doubts) * margin)[chosen[is_open]]
        doubts = (doubts + errors[self.owners]) * margin
        low, high = np.full((2, len(self.moves)), [[-np.inf], [np.inf]])
        if (errors >= 0).all() and (errors[is_open] >= needed).all() and np.isfinite(gains + doubts).all():
            gains *= self.sides[self.owners]
            low[self.moves], high[self.moves] = gains - doubts, gains + doubts
        return low, high


class _Block:
    """The moves of some states are worth `outside + inside @ values`."""

    def __init__(self, inside: Any, outside: Array, sides: Array, first: Array) -> None:
        self.inside, self.outside, self.sides, self.first = inside, outside, sides, first - first[0]
        self.owners = owners_of(np.append(self.first, np.int64(len(outside))))
        self.move_sides = sides[self.owners].astype(float)

    def best(self, waits: Array) -> tuple[Array, Array]:
        from scipy.sparse import eye_array

        # No news passes a state that waits, so each starts with its first move that does not.
        values, chosen = np.zeros(len(self.sides)), self.first.copy()
        onward = np.flatnonzero(~waits)[::-1]
        chosen[self.owners[onward]] = onward
        for round_number in range(ROUNDS):
            # Sweeps carry good news far and cheaply. They may also cycle, so in the end do without them,
            # and let the minimiser finish answering before the maximiser moves (Hoffman and Karp).
            is_careful = round_number >= ROUNDS // 2
            for _ in range(0 if is_careful else SWEEPS):
                values = self._sweep(values)[1] * self.sides
            better = self._improved(chosen, values)
            if is_careful and (minimising := (better != chosen) & (self.sides < 0)).any():
                better = np.where(minimising, better, chosen)
            chosen = better
            values = float_solver(eye_array(len(chosen)) - self.inside[chosen])(self.outside[chosen])
            if (self._improved(chosen, values) == chosen).all():
                break
        return chosen, values

    def _sweep(self, values: Array) -> tuple[Array, Array]:
        """Each move's worth to its chooser, and each state's best."""
        worth = (self.outside + self.inside @ values) * self.move_sides
        best = np.full(len(self.sides), -np.inf)
        np.maximum.at(best, self.owners, worth)
        return worth, best

    def _improved(self, chosen: Array, values: Array) -> Array:
        worth, best = self._sweep(values)
        gain = best - worth[chosen]
        tops = np.flatnonzero((worth == best[self.owners]) & (gain > SWITCH_AT * np.abs(best))[self.owners])[::-1]
        better = chosen.copy()
        better[self.owners[tops]] = tops
        return better


def _floats(values: Any) -> Array:
    """The nearest floats to some fractions."""

    def nearest(value: Element) -> float:
        try:
            return int(value.p) / int(value.q)
        except OverflowError:
            return np.nan

    return np.array([nearest(value) for value in values])
