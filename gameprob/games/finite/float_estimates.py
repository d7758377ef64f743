"""A guess at the best policy, and proved bounds on what each move is worth under a policy, both from floats."""

import numpy as np

from gameprob.games.finite.float_game import BLOCK_STATES, ROUNDING, FloatGame, nearest_floats
from gameprob.games.finite.zero_sum import ZeroSumGame
from gameprob.linalg.float_solvers import float_solver
from gameprob.linalg.sparse import Array

__all__ = ["FloatEstimates"]

UNDERFLOW = 2.0**-1000


class FloatEstimates(FloatGame):
    def __init__(self, game: ZeroSumGame, block_states: int = BLOCK_STATES) -> None:
        """The game's numbers must be rational."""
        super().__init__(arena := game.arena, block_states)
        self.sides, rewards, offsets = game.sides[self.order], nearest_floats(game.rewards), self.matrix.indptr
        with np.errstate(all="ignore"):
            earned = self.matrix.data * rewards[arena.reward_ids[arena.moves.edges_of(self.moves)[1]]]
            self.earned, self.at_stake = (np.add.reduceat(x, offsets[:-1]) for x in (earned, np.abs(earned)))
        self.largest_reward = np.abs(rewards).max()
        self.operations = np.diff(offsets) + 4
        self.payoffs = np.where(arena.final, nearest_floats(game.payoffs)[arena.payoff_ids], 0)[self.order]

    def guess(self) -> Array:
        """A policy that is best as far as floats can tell."""
        chosen = self.solve(self.earned, self.sides, self.payoffs.copy())[self.place]
        return np.where(chosen < 0, -1, self.moves[chosen]).astype(int)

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
        for states, _ in self.blocks("bounding"):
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
