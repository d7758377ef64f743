"""Takes out of a game the ways in which one player alone can stall, by merging each maximal end component.

Where one player can go round some states for ever and for nothing, they can reach any of them for sure. So those share
one value, which is the best of the moves that leave and of 0, for staying.
"""

import numpy as np

from gameprob.games.finite.arena import Arena
from gameprob.games.finite.qualitative import NEVER, MoveGraph, endless_moves
from gameprob.linalg.graphs import component_labels
from gameprob.linalg.sparse import Array, SparseMatrix, offsets_of

__all__ = ["Quotient"]


class Quotient:
    """`arena` and `sides` are the merged game's, in which state i has become `place[i]`."""

    def __init__(self, whole: Arena, sides: Array) -> None:
        self._whole, self._graph = whole, MoveGraph(whole)
        owners, has_choice = whole.owners, np.diff(whole.first_move) > 1
        is_free = ~whole.earns()
        self.inner = np.zeros(len(owners), dtype=bool)  # the moves that keep to an end component
        for side in np.unique(sides[has_choice]).tolist() or [1]:
            self.inner |= endless_moves(whole, is_free & ((sides == side) | ~has_choice)[owners], self._graph)
        self.place = component_labels(whole.graph(self.inner)).astype(np.int32)
        end, inner = int(self.place.max()) + 1, np.flatnonzero(self.inner)
        stays = inner[np.unique(self.place[owners[inner]], return_index=True)[1]]  # one of each, which now ends play
        kept = np.concatenate([np.flatnonzero(~self.inner), stays])
        self._moves = kept[np.argsort(self.place[owners[kept]], kind="stable")]
        rows, reward_ids = whole.played(self._moves)
        columns = np.where(self.inner[self._moves][rows.sources()], end, self.place[rows.columns]).astype(np.int32)
        self.sides, payoff_ids = np.ones(end + 1, dtype=np.int8), np.zeros(end + 1, dtype=np.int32)
        self.sides[self.place[has_choice]], payoff_ids[self.place] = sides[has_choice], whole.payoff_ids
        self.arena = Arena(
            states=[None] * (end + 1),
            first_move=offsets_of(self.place[owners[kept]], end + 1),
            labels=[None] * len(kept),
            moves=SparseMatrix(rows.offsets, columns, rows.ids, rows.values),
            players=np.zeros(end + 1, dtype=np.int32),
            reward_ids=reward_ids,
            payoff_ids=payoff_ids,
            amounts=whole.amounts[:1],
            has_tuples=False,
        )

    def lifted(self, policy: Array, may_be_best: Array) -> tuple[Array, Array]:
        """The same of the whole game. In an end component, play heads for the state whose move was chosen."""
        owners, chosen = self._whole.owners, self._moves[policy[policy >= 0]]
        goals, none = np.zeros(len(self.place), dtype=bool), np.zeros_like(self.inner)
        goals[owners[chosen]] = True
        states, moves = self._graph.waves(goals, none, np.zeros_like(goals), np.where(self.inner, 1, NEVER))
        nearer = np.flatnonzero(self.inner & (moves == states[owners] - 1))[::-1]
        whole, marked = np.full(len(goals), -1, dtype=np.int32), self.inner.copy()
        whole[owners[nearer]] = nearer
        whole[owners[chosen]] = chosen
        marked[self._moves[may_be_best]] = True
        return whole, marked
