"""The best long-run average reward of one player, by Veinott's policy iteration, in fractions.

With a discount of 1/(1 + e), a policy's values are (1 + e)(g/e + h + e w + ...). The *gain* g is its average, and the
*bias* h is what it earns in all beyond that. A move is ranked by its (P g, r + P h, P w), in that order. Switching to a
move that ranks higher raises the values for every small e, so the search ends. No policy then has a greater gain, or
with that gain a greater bias.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gameprob.exact.elements import ONE, ZERO, Element, to_sympy
from gameprob.exact.plain_data import from_plain, to_plain
from gameprob.games.finite.arena import Arena
from gameprob.games.finite.float_estimates import FloatEstimates
from gameprob.games.finite.optimal_play import OptimalPlay
from gameprob.games.finite.zero_sum import ZeroSumGame
from gameprob.linalg.graphs import closed_classes
from gameprob.linalg.linear_systems import LinearSystem
from gameprob.linalg.sparse import Array, SparseMatrix
from gameprob.progress import ProgressBar
from gameprob.storage import reduced

__all__ = ["AveragePlay"]

Values = list[Element]
GUESSED_FROM = 30  # states; a smaller game is solved before SciPy has loaded


class _PolicyChain:
    """Play starts afresh at each return to the *anchor* of its closed class. A final state is its own anchor."""

    def __init__(self, matrix: SparseMatrix) -> None:
        labels, firsts = np.unique(closed_classes(matrix), return_index=True)
        self._matrix, self._is_anchor = matrix, matrix.empty_rows()
        self._is_anchor[firsts[labels >= 0]] = True
        self._until_anchor = matrix.only_rows(~self._is_anchor)
        self._lengths = self._cycles([ONE] * matrix.size)

    def _solved(self, constant: Callable[[int], Element]) -> Values:
        (system := LinearSystem(self._until_anchor, constant, rational=True)).solve(range(self._matrix.size))
        return [system[i] for i in range(self._matrix.size)]

    def _totals(self, earned: Values) -> Values:
        """Until an anchor."""
        return self._solved(lambda i: ZERO if self._is_anchor[i] else earned[i])

    def _cycles(self, earned: Values) -> dict[int, Element]:
        """The mean total from each anchor back to itself."""
        totals, anchors = self._totals(earned), np.flatnonzero(self._is_anchor).tolist()
        return {i: earned[i] + _mean(self._matrix, i, totals) for i in anchors}

    def average(self, earned: Values) -> Values:
        """In the long run, from each state."""
        cycles = self._cycles(earned)
        if len(set(rates := {i: total / self._lengths[i] for i, total in cycles.items()}.values())) == 1:
            return [next(iter(rates))] * len(earned)
        return self._solved(lambda i: cycles[i] / self._lengths[i] if i in cycles else ZERO)

    def total(self, earned: Values, payoffs: Values | None = None) -> Values:
        """In the long run, for rewards whose average is 0."""
        totals = self._totals(earned)
        shifts = self.average(totals if payoffs is None else [x - paid for x, paid in zip(totals, payoffs)])
        return [x - shift for x, shift in zip(totals, shifts)]


def _mean(matrix: SparseMatrix, row: int, values: Sequence[Element]) -> Element:
    return sum((chance * values[j] for j, chance in matrix.row(row)), ZERO)


def _evaluated(arena: Arena, policy: Array) -> list[Values]:
    """The terms g, h and w."""
    chain, amounts = _PolicyChain(arena.played(policy)[0]), arena.amounts[0]
    rewards = [ZERO if move < 0 else arena.move_value(move, amounts, lambda _: ZERO) for move in policy.tolist()]
    gains = chain.average(rewards)
    biases = chain.total([r - g for r, g in zip(rewards, gains)], [amounts[n] for n in arena.payoff_ids.tolist()])
    return [gains, biases, chain.total([ZERO if move < 0 else -h for move, h in zip(policy.tolist(), biases)])]


class AveragePlay(OptimalPlay):
    """`side` is 1 to maximise, and -1 to minimise. A payoff counts towards the bias alone."""

    def __init__(self, arena: Arena, side: int, terms: list[Values]) -> None:
        self.arena, self._side, self._terms = arena, side, terms

    @classmethod
    def solve(cls, arena: Arena, side: int) -> "AveragePlay":
        game = ZeroSumGame(arena, np.full(len(arena.states), side), arena.amounts[0], arena.amounts[0])
        policy = FloatEstimates(game).guess() if len(arena.states) >= GUESSED_FROM else game.first_policy()
        choosing = np.flatnonzero(np.diff(arena.first_move) > 1).tolist()
        with ProgressBar("improving", "policies") as bar:
            while True:
                play, before = cls(arena, side, _evaluated(arena, policy)), policy.copy()
                for i in choosing:
                    if policy[i] not in (best := play._best(i, 3)):
                        policy[i] = best[0]
                if (policy == before).all():
                    return play
                bar.advance()

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("average play", arena=self.arena, side=self._side, terms=to_plain(self._terms))

    def _worth(self, move: int, level: int) -> Element:
        if level == 1:
            return self.arena.move_value(move, self.arena.amounts[0], self._terms[1].__getitem__)
        return _mean(self.arena.moves, move, self._terms[level])

    def _best(self, i: int, levels: int) -> list[int]:
        moves = list(self.arena.moves_of(i))
        for level in range(levels):
            if len(moves) > 1:
                best = max(worth := [self._side * self._worth(move, level) for move in moves])
                moves = [move for move, x in zip(moves, worth) if x == best]
        return moves

    def value(self, i: int) -> tuple[Any, ...]:
        return (to_sympy(self._terms[0][i]),)

    def move_value(self, move: int) -> tuple[Any, ...]:
        return (to_sympy(self._worth(move, 0)),)

    def best_moves(self, i: int) -> list[int]:
        """Any choice among them has the best gain."""
        return self._best(i, 2)

    def chosen_move(self, i: int) -> int:
        """The third term keeps it from putting off for ever what it could earn."""
        return self._best(i, 3)[0]


def restore(arena: Arena, side: int, terms: Any) -> AveragePlay:
    return AveragePlay(arena, side, from_plain(terms))
