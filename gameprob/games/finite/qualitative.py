"""Qualitative analysis: what the graph of a zero-sum game alone decides, of values and of play without end.

Turn the game so that no amount is negative, if that is possible. The value is 0 wherever the minimiser can surely keep
away from all gains. Without rewards, it is the top payoff wherever the maximiser can reach that almost surely.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from gameprob.exact.elements import ZERO, Element
from gameprob.games.finite.arena import Arena
from gameprob.linalg.graphs import component_labels, components, waves
from gameprob.linalg.sparse import Array, SparseMatrix

__all__ = ["NEVER", "Action", "MoveGraph", "actions_of", "endless_moves", "in_end_components", "settled_by_graph"]

Action = tuple[int, int, Sequence[int]]  # a move, its state, and the states that it may lead to

NEVER = 2**40  # needed edges, for a node that must not fire
MOST_ROUNDS = 25  # settling is only a short cut, so it may give up
ARRAY_ROUNDS = 4  # of the search for end components; what is left after them comes apart slowly


class MoveGraph:
    """The states and then the moves as nodes. Edges run backwards: from a state to the moves that may lead to it, and
    from a move to its state."""

    def __init__(self, arena: Arena) -> None:
        self.size, moves = len(arena.states), arena.moves
        self.move_counts = np.diff(arena.first_move)
        offsets = np.concatenate([arena.first_move, moves.size + moves.offsets[1:]])
        columns = np.concatenate([np.arange(self.size, self.size + moves.size, dtype=np.int32), moves.columns])
        self._backwards = SparseMatrix(offsets, columns, columns, ()).transposed()

    def waves(
        self, states: Array, moves: Array, needs_all: Array, edges_needed: Array | int = 1
    ) -> tuple[Array, Array]:
        """When each state and each move fires, after those that are marked. A state needs one of its moves, or all."""
        needed = np.concatenate([np.where(needs_all, self.move_counts, 1), np.broadcast_to(edges_needed, len(moves))])
        wave = waves(self._backwards, needed, np.concatenate([states, moves]))
        return wave[: self.size], wave[self.size :]


def settled_by_graph(arena: Arena, sides: Array, graph: MoveGraph) -> list[tuple[Array, Element]]:
    """Sets of states, each with the value that they share. The amounts must be fractions."""
    amounts = arena.amounts[0]
    paid, earned = (np.flatnonzero(np.bincount(ids)).tolist() for ids in (arena.payoff_ids, arena.reward_ids))
    signs = {amounts[n] > 0 for n in paid + earned if n}
    if len(signs) > 1:
        return []
    is_maximiser = (sides > 0) == all(signs)
    is_zero = graph.waves(arena.payoff_ids != 0, arena.earns(), ~is_maximiser)[0] < 0
    if any(earned) or not any(paid):
        return [(is_zero, ZERO)]
    top = max((amounts[n] for n in paid), key=abs)
    goal = np.isin(arena.payoff_ids, [n for n in paid if amounts[n] == top])
    return [
        (is_zero, ZERO),
        (_almost_surely(goal, is_zero | (arena.final & ~goal), is_maximiser, graph, arena.waits()), top),
    ]


def _almost_surely(goal: Array, lost: Array, is_maximiser: Array, graph: MoveGraph, waits: Array) -> Array:
    """Take away the states from which the minimiser can risk a lost one, and those that then cannot reach the goal.

    A move that `waits` is no way out. Counting it as risky spares a round for each state that has one.
    """
    no_moves, can_choose = np.zeros_like(waits), (is_maximiser & (graph.move_counts > 1)).any()
    for _ in range(MOST_ROUNDS):
        lost, is_risky = (wave >= 0 for wave in graph.waves(lost, waits, is_maximiser))
        if not can_choose:  # the minimiser cannot stall here, or the value would be 0
            return ~lost
        is_safe = graph.waves(goal, no_moves, ~is_maximiser, np.where(is_risky, NEVER, 1))[0] >= 0
        if (is_safe | lost).all():
            return ~lost
        lost = lost | ~is_safe
    return goal


def actions_of(arena: Arena, marked: Array) -> list[Action]:
    moves, successors = np.flatnonzero(marked), arena.moves.successors
    return [(move, i, successors(move)) for move, i in zip(moves.data, arena.owners[moves].data)]


def endless_moves(arena: Arena, allowed: Array, graph: MoveGraph | None = None) -> Array:
    """Mark those of the allowed moves that lie in end components. Most others are dropped in arrays."""
    graph, moves, everywhere = graph or MoveGraph(arena), arena.moves, np.ones_like(arena.final)
    for _ in range(ARRAY_ROUNDS):
        allowed = graph.waves(arena.final, ~allowed, everywhere)[1] < 0
        if not allowed.any():
            return allowed
        labels = component_labels(arena.graph(allowed))
        leaves = np.logical_or.reduceat(
            labels[moves.columns] != labels[arena.owners][moves.sources()], moves.offsets[:-1]
        )
        if not (allowed & leaves).any():
            return allowed
        allowed &= ~leaves
    marked = np.zeros_like(allowed)
    marked[[move for move, _, _ in in_end_components(actions_of(arena, allowed))]] = True
    return marked


def in_end_components(actions: Iterable[Action]) -> list[Action]:
    """The actions that play can take infinitely often, using only actions: those in *end components*.

    An action that may enter a strongly connected component from outside cannot be repeated for ever. Dropping it may
    split its own component, of which a piece that has no way out must then hold a state that lost an action. Such
    pieces are often small and come off one by one, so they are sought near those states first (Chatterjee and
    Henzinger). The whole graph is searched again only once that has wasted as much work.
    """
    graph = _ShrinkingGraph(list(actions))
    while graph.unsettled:
        graph.split(list(graph.unsettled))
        allowance = len(graph.actions)
        while graph.searches and allowance > 0:
            reach, state = heapq.heappop(graph.searches)
            if state not in graph.unsettled:
                continue
            if graph.leads_to_at_most(state, reach):
                graph.split([state])
            else:
                heapq.heappush(graph.searches, (4 * reach, state))
                allowance -= reach
    return [action for k, action in enumerate(graph.actions) if k in graph.kept[action[1]]]


class _ShrinkingGraph:
    """A state is *unsettled* if it has lost an action since its component was last found."""

    def __init__(self, actions: list[Action]) -> None:
        self.actions = actions
        self.kept: dict[int, dict[int, Sequence[int]]] = defaultdict(dict)  # each state's actions, with their targets
        self._entering: dict[int, list[int]] = defaultdict(list)
        for k, (_, state, targets) in enumerate(actions):
            self.kept[state][k] = targets
            for target in targets:
                self._entering[target].append(k)
        self.unsettled = set(self.kept)
        self.searches: list[tuple[int, int]] = []  # a heap of how far to search, and from which unsettled state

    def _successors(self, state: int) -> Iterator[int]:
        return chain.from_iterable(self.kept[state].values())

    def leads_to_at_most(self, state: int, most: int) -> bool:
        found, seen = [state], {state}
        for source in found:
            for target in self._successors(source):
                if target not in seen:
                    if len(found) == most:
                        return False
                    seen.add(target)
                    found.append(target)
        return True

    def split(self, roots: list[int]) -> None:
        """Find the components that the roots lead to, and drop the actions that enter them."""
        parts = list(components(roots, self._successors))
        self.unsettled.difference_update(*parts)
        for part in map(set, parts):
            for target in part:
                for k in self._entering[target]:
                    if self.actions[k][1] not in part:
                        self._drop(k)

    def _drop(self, k: int) -> None:
        state = self.actions[k][1]
        if self.kept[state].pop(k, None) is not None:
            self.unsettled.add(state)
            heapq.heappush(self.searches, (1, state))
