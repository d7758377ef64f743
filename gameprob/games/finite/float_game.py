"""A zero-sum game in floats, solved by value iteration and policy iteration. What that gives is only ever a guess.

States are taken in *blocks* of whole components, each after all that it leads to.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from gameprob.exact.elements import Element
from gameprob.games.finite.arena import Arena
from gameprob.linalg.float_solvers import float_solver
from gameprob.linalg.sparse import Array, owners_of, runs
from gameprob.progress import ProgressBar

__all__ = ["BLOCK_STATES", "LEAK", "ROUNDING", "FloatGame", "nearest_floats"]

BLOCK_STATES = 4_000  # large enough to hide Python's overhead, small enough to stay in the cache
SLICE_STATES = 16_000  # likewise, for work that takes less time a state
LEAK = 2.0**-40  # a chance that each step is the last. It makes every policy end, and an early win better than stalling
SWITCH_AT = 2.0**-45  # a relative gain below this is noise
SWEEPS = 30  # of value iteration between solves
MOST_SWEEPS, FEW_SWEEPS = 1_500, 500  # a large block, or a small one, that needs more is quicker by policy iteration
ROUNDS = 200
ROUNDING = 2.0**-50  # several times the relative error of one operation


class FloatGame:
    """The arrays here are in block order: final states first, then the others by component.

    `order` and `moves` give the arena's number of each state and move, and `place` is the inverse of `order`.
    """

    def __init__(self, arena: Arena, block_states: int = BLOCK_STATES) -> None:
        """The arena's chances must be rational."""
        from scipy.sparse import csr_array

        self.arena, self._is_quick = arena, True  # value iteration has not yet been too slow
        self.order = np.argsort(np.where(arena.final, -1, arena.components), kind="stable").astype(np.int32)
        self.place = np.empty_like(self.order)
        self.place[self.order] = np.arange(len(self.order))
        self.first, self.moves = (x.astype(np.int32) for x in runs(arena.first_move, self.order))
        self.owners, self._waits = owners_of(self.first), arena.waits()[self.moves]
        self.cuts = [int(arena.final.sum())]
        labels = arena.components[self.order[self.cuts[0] :]]
        while (done := self.cuts[-1] - self.cuts[0]) < len(labels):
            last = labels[min(done + block_states, len(labels)) - 1]
            self.cuts.append(self.cuts[0] + int(np.searchsorted(labels, last, side="right")))
        offsets, count = np.zeros(len(self.moves) + 1, dtype=np.int32), len(arena.moves.columns)
        chances, columns, floats = np.empty(count), np.empty(count, dtype=np.int32), nearest_floats(arena.moves.values)
        for _, moves in self.slices():
            edges, start = arena.played(self.moves[moves])[0], offsets[moves.start]
            offsets[moves.start : moves.stop + 1] = start + edges.offsets
            own = slice(start, offsets[moves.stop])
            chances[own], columns[own] = floats[edges.ids], self.place[edges.columns]
        self.matrix = csr_array((chances, columns, offsets), shape=(len(self.moves), len(self.order)))

    def _with_moves(self, low: int, high: int) -> tuple[slice, slice]:
        return slice(low, high), slice(int(self.first[low]), int(self.first[high]))

    def slices(self, states: slice | None = None) -> list[tuple[slice, slice]]:
        """Some states, by default all that are not final, and their moves, a few at a time."""
        low, high = (self.cuts[0], self.cuts[-1]) if states is None else (states.start, states.stop)
        return [self._with_moves(k, min(k + SLICE_STATES, high)) for k in range(low, high, SLICE_STATES)]

    def blocks(self, label: str) -> Iterator[tuple[slice, slice]]:
        """Each block's states and moves."""
        with ProgressBar(label, "states", self.cuts[-1] - self.cuts[0]) as bar:
            for low, high in pairwise(self.cuts):
                yield self._with_moves(low, high)
                bar.advance(high - low)

    def rows(self, moves: slice) -> Any:
        """Those of the matrix, without a copy."""
        matrix, offsets = self.matrix, self.matrix.indptr[moves.start : moves.stop + 1]
        rows, edges = type(matrix)((len(offsets) - 1, matrix.shape[1])), slice(offsets[0], offsets[-1])
        rows.data, rows.indices, rows.indptr = matrix.data[edges], matrix.indices[edges], offsets - offsets[0]
        return rows

    @np.errstate(all="ignore")
    def solve(self, earned: Array, sides: Array, values: Array, tolerance: float | None = None) -> Array:
        """Fill in the `values`, which have the payoffs and are otherwise 0. Returns each state's best move.

        With a `tolerance`, the best move need only be worth that nearly its state's value, and may not be found.
        """
        chosen = np.full(len(self.order), -1, dtype=np.int32)
        for states, moves in self.blocks("guessing"):
            if tolerance is not None and (self._is_quick or states.stop - states.start > SLICE_STATES):
                if self._converges(states, earned, sides, values, tolerance):
                    continue
                self._is_quick = False
            start, values[states] = values[states].copy(), 0
            rows = self.rows(moves) * (1 - LEAK)
            block = _Block(rows[:, states], earned[moves] + rows @ values, sides[states], self.first[states])
            best, values[states] = block.best(self._waits[moves], start, tolerance or 0)
            chosen[states] = moves.start + best
        return chosen

    def _converges(self, block: slice, earned: Array, sides: Array, values: Array, tolerance: float) -> bool:
        """Gauss-Seidel value iteration, for as long as it is quick. The states that were found last come first."""
        parts = [
            (states, self.rows(moves), earned[moves], self.owners[moves] - states.start, sides[self.owners[moves]])
            for states, moves in reversed(self.slices(block))
        ]
        before, most = math.inf, MOST_SWEEPS if parts[1:] else FEW_SWEEPS
        with ProgressBar("iterating", "sweeps") as bar:
            for sweep in range(1, most):
                change = 0.0
                for states, rows, own, owners, move_sides in parts:
                    best = np.full(states.stop - states.start, -np.inf)
                    np.maximum.at(best, owners, (rows @ values + own) * move_sides)
                    best *= sides[states]
                    change, values[states] = max(np.abs(best - values[states]).max(), change), best
                if change <= tolerance:
                    return True
                bar.advance()
                if not sweep % (most // 25):
                    if not change * min(change / before, 1) ** 50 <= tolerance:  # at this rate, in twice that many
                        break
                    before = change
        return False


class _Block:
    """The moves of some states are worth `outside + inside @ values`."""

    def __init__(self, inside: Any, outside: Array, sides: Array, first: Array) -> None:
        self.inside, self.outside, self.sides, self.first = inside, outside, sides, first - first[0]
        self.owners = owners_of(np.append(self.first, np.int64(len(outside))))
        self.move_sides = sides[self.owners].astype(float)

    def best(self, waits: Array, values: Array, tolerance: float) -> tuple[Array, Array]:
        from scipy.sparse import eye_array

        # No news passes a state that waits, so each starts with its first move that does not.
        chosen, onward = self.first.copy(), np.flatnonzero(~waits)[::-1]
        chosen[self.owners[onward]] = onward
        seen, is_careful = set(), False
        for round_number in range(ROUNDS):
            # Sweeps carry good news far and cheaply. They may also cycle, so then do without them,
            # and let the minimiser finish answering before the maximiser moves (Hoffman and Karp).
            mark = hash(chosen.tobytes())
            is_careful |= round_number >= ROUNDS // 2 or mark in seen
            seen.add(mark)
            for _ in range(0 if is_careful else SWEEPS):
                values = self._sweep(values)[1] * self.sides
            better = self._improved(chosen, values, tolerance)
            if is_careful and (minimising := (better != chosen) & (self.sides < 0)).any():
                better = np.where(minimising, better, chosen)
            chosen = better
            values = float_solver(eye_array(len(chosen)) - self.inside[chosen])(self.outside[chosen])
            if (self._improved(chosen, values, tolerance) == chosen).all():
                break
        return chosen, values

    def _sweep(self, values: Array) -> tuple[Array, Array]:
        """Each move's worth to its chooser, and each state's best."""
        worth = (self.outside + self.inside @ values) * self.move_sides
        best = np.full(len(self.sides), -np.inf)
        np.maximum.at(best, self.owners, worth)
        return worth, best

    def _improved(self, chosen: Array, values: Array, tolerance: float) -> Array:
        worth, best = self._sweep(values)
        gains = best - worth[chosen] > SWITCH_AT * np.abs(best) + tolerance
        tops = np.flatnonzero((worth == best[self.owners]) & gains[self.owners])[::-1]
        better = chosen.copy()
        better[self.owners[tops]] = tops
        return better


def nearest_floats(values: Any) -> Array:
    """To some fractions."""

    def nearest(value: Element) -> float:
        try:
            return int(value.p) / int(value.q)
        except OverflowError:
            return np.nan

    return np.array([nearest(value) for value in values])
