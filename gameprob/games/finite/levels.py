"""Backward induction in arrays, for the states of a zero-sum game that lead to no loop but their own.

A *level* is a set of states whose moves lead only to lower levels. Large models have few different values, so each is
computed once and given a number, and the arrays hold only those numbers.
"""

import math
from itertools import pairwise

import numpy as np

from gameprob.exact.elements import ONE, ZERO, Element
from gameprob.games.finite.arena import Arena
from gameprob.games.finite.qualitative import NEVER, MoveGraph
from gameprob.linalg.sparse import Array, runs
from gameprob.progress import ProgressBar

__all__ = ["UNKNOWN", "ValueTable", "solve_levels"]

UNKNOWN = -1
# Past either of these, values repeat too little or are too long, and the states that remain are left to other solvers.
MOST_VALUES, MOST_BITS = 100_000, 4_000


class ValueTable:
    """The different fractions, and the nearest float to each. Rounding keeps their order, though it may make ties."""

    def __init__(self) -> None:
        self.values: list[Element] = []
        self.nearest = np.empty(1024)
        self.longest = 0  # in bits
        self._numbers: dict[tuple[int, int], int] = {}

    def number(self, value: Element) -> int:
        p, q = key = int(value.p), int(value.q)
        if (number := self._numbers.get(key)) is None:
            number = self._numbers[key] = len(self.values)
            self.values.append(value)
            self.longest = max(self.longest, p.bit_length(), q.bit_length())
            if number == len(self.nearest):
                self.nearest = np.tile(self.nearest, 2)
            try:
                self.nearest[number] = p / q
            except OverflowError:
                self.nearest[number] = math.inf if p > 0 else -math.inf
        return number


class _MoveValues(dict[bytes, int]):
    """The number of a move's value, by three numbers for each edge: those of its chance, reward and next value."""

    def __init__(self, arena: Arena, table: ValueTable) -> None:
        self._chances, self._amounts, self._table = arena.moves.values, arena.amounts[0], table

    def __missing__(self, edges: bytes) -> int:
        total, leaving, values = ZERO, ONE, self._table.values
        numbers = iter(memoryview(edges).cast("i"))
        for chance, reward, following in zip(numbers, numbers, numbers):
            if following == UNKNOWN:  # the state itself, so the move is worth what repeating it is
                leaving -= self._chances[chance]
            value = ZERO if following == UNKNOWN else values[following]
            total += self._chances[chance] * (value + self._amounts[reward] if reward else value)
        if len(self) > 4 * MOST_VALUES:
            self.clear()
        self[edges] = number = self._table.number(total / leaving if leaving and leaving is not ONE else total)
        return number


def solve_levels(arena: Arena, sides: Array, graph: MoveGraph, numbers: Array, table: ValueTable) -> None:
    """Fill in the `numbers` of the values that are UNKNOWN, as far as no loop stands in the way."""
    states, cuts = _levels(arena, graph, numbers != UNKNOWN)
    first_move, moves = runs(arena.first_move, states)
    counts, move_sides = np.diff(first_move), np.repeat(sides[states], np.diff(first_move)).astype(float)
    first_edges = arena.moves.offsets[moves]
    successor = arena.moves.columns[first_edges]
    # Most moves lead to one state for nothing, and are worth just what it is.
    is_plain = (arena.moves.offsets[moves + 1] - first_edges == 1) & (arena.reward_ids[first_edges] == 0)
    others = np.flatnonzero(~is_plain | (successor == arena.owners[moves]))
    offsets, edges = arena.moves.edges_of(moves[others])
    targets = arena.moves.columns[edges]
    keys = np.stack([arena.moves.ids[edges], arena.reward_ids[edges], targets], axis=1, dtype=np.int32)
    move_cuts = first_move[cuts]
    other_cuts = np.searchsorted(others, move_cuts)
    key_ends = 3 * keys.itemsize * offsets
    known = _MoveValues(arena, table)
    with ProgressBar("solving", "states", len(states)) as bar:
        for (low, high), (first, last), (a, b) in zip(*(pairwise(x.tolist()) for x in (cuts, move_cuts, other_cuts))):
            worth = numbers.take(successor[first:last])
            if a < b:
                own = slice(offsets[a], offsets[b])
                keys[own, 2] = numbers.take(targets[own])
                text, ends = keys[own].tobytes(), (key_ends[a : b + 1] - key_ends[a]).tolist()
                worth[others[a:b] - first] = [known[text[start:end]] for start, end in pairwise(ends)]
            if last - first > high - low:
                worth = _best(worth, move_sides[first:last], first_move[low:high] - first, counts[low:high], table)
            numbers[states[low:high]] = worth
            bar.advance(high - low)
            if len(table.values) > MOST_VALUES or table.longest > MOST_BITS:
                return


def _levels(arena: Arena, graph: MoveGraph, is_known: Array) -> tuple[Array, Array]:
    """The states that can be solved in turn, and where each level starts among them."""
    moves, starts = arena.moves, arena.moves.offsets[:-1]
    leaving = np.add.reduceat(moves.columns != arena.owners[moves.sources()], starts, dtype=np.int64)
    is_stall = leaving == 0  # such a move is worth 0 if it earns nothing, and is otherwise left to the proof
    is_free = is_stall & ~arena.earns()
    wave = graph.waves(is_known, is_free, ~is_known, np.where(is_stall, NEVER, leaving))[0]
    states = np.flatnonzero(wave > 0)
    states = states[np.argsort(wave[states], kind="stable")]
    return states, np.flatnonzero(np.diff(wave[states], prepend=0, append=0))


def _best(worth: Array, sides: Array, starts: Array, counts: Array, table: ValueTable) -> Array:
    """The number of each state's best value. Floats decide unless they tie on different values."""
    gains = table.nearest.take(worth) * sides
    is_top = gains == np.maximum.reduceat(gains, starts).repeat(counts)
    best = np.maximum.reduceat(np.where(is_top, worth, UNKNOWN), starts)
    if (is_other := is_top & (worth != best.repeat(counts))).any():
        for k in np.unique(np.searchsorted(starts, np.flatnonzero(is_other), side="right") - 1).tolist():
            choose = max if sides[starts[k]] > 0 else min
            best[k] = choose(worth[starts[k] : starts[k] + counts[k]].tolist(), key=table.values.__getitem__)
    return best
