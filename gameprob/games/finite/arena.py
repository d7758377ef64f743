"""The arena of a game, once it is explored: its states, moves and numbers, without the user's functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gameprob.errors import RulesError, brief
from gameprob.exact.elements import ZERO, Element, all_rational, lift
from gameprob.exact.plain_data import array_from_plain, array_to_plain, from_plain, to_plain
from gameprob.linalg.graphs import component_labels, in_loops
from gameprob.linalg.sparse import Array, SparseMatrix, owners_of
from gameprob.rules.checks import check_symbols
from gameprob.rules.states import Spellings, State, check_hashable, is_key
from gameprob.rules.transition_table import TransitionTable
from gameprob.storage import reduced

__all__ = ["Arena"]

_ARRAYS = ("first_move", "players", "reward_ids", "payoff_ids")


@dataclass(eq=False)
class Arena:
    """State i has the moves from `first_move[i]` up to `first_move[i + 1]`, and move m is row m of `moves`.

    Edge e earns the amount numbered `reward_ids[e]`, and state i pays the one numbered `payoff_ids[i]`.
    `amounts[k][n]` is player k's share of amount n. With plain numbers there is only player 0's.
    """

    states: list[State]
    first_move: Array
    labels: list[Any]
    moves: SparseMatrix
    players: Array
    reward_ids: Array
    payoff_ids: Array
    amounts: list[list[Element]]
    has_tuples: bool
    calls_rng: bool = False  # the rules gave some chances as a function; this is not stored

    @cached_property
    def index(self) -> dict[State, int]:
        """It takes much memory, so it is made only once a state is looked up."""
        return dict(zip(self.states, range(len(self.states))))

    @cached_property
    def owners(self) -> Array:
        """The state of each move."""
        return owners_of(self.first_move)

    @cached_property
    def final(self) -> Array:
        return np.diff(self.first_move) == 0

    @cached_property
    def is_rational(self) -> bool:
        return all(map(all_rational, [self.moves.values, *self.amounts]))

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.index)

    @cached_property
    def components(self) -> Array:
        """The strongly connected component of each state. These numbers never rise along an edge."""
        return component_labels(self.graph())

    def waits(self) -> Array:
        """Mark the moves whose one edge leads back to their own state."""
        offsets = self.moves.offsets
        return np.asarray((np.diff(offsets) == 1) & (self.moves.columns[offsets[:-1]] == self.owners))

    def earns(self) -> Array:
        """Mark the moves that have a reward on some edge."""
        return np.logical_or.reduceat(self.reward_ids != 0, self.moves.offsets[:-1])

    def in_loops(self) -> Array:
        return in_loops(self.graph(), self.components)

    def __reduce__(self) -> tuple[Any, ...]:
        data = {name: getattr(self, name) for name in ("states", "labels", "moves", "has_tuples")}
        arrays = {name: array_to_plain(getattr(self, name)) for name in _ARRAYS}
        return reduced("arena", amounts=to_plain(self.amounts), **data, **arrays)

    def graph(self, marked: Array | None = None) -> SparseMatrix:
        """From each state to all that any of its moves may lead to, or any that is marked."""
        moves = self.moves if marked is None else self.moves.only_rows(marked)
        return SparseMatrix(moves.offsets[self.first_move], moves.columns, moves.ids, moves.values)

    def number(self, state: State) -> int:
        check_hashable(state)
        own = [state] if is_key(state, self.index) else self.spellings.of(state)
        if not own:
            raise RulesError(
                f"state {brief(state)} is never reached from the start, {brief(self.states[0])}. "
                "Check its spelling, or start a game there.",
                state=state,
            )
        return self.index[own[0]]

    def moves_of(self, i: int) -> range:
        return range(self.first_move[i], self.first_move[i + 1])

    def labels_of(self, i: int) -> list[Any]:
        return self.labels[self.first_move[i] : self.first_move[i + 1]]

    def move_value(self, move: int, amounts: list[Element], value: Callable[[int], Element]) -> Element:
        """The expected reward of a move plus the `value` of where it leads."""
        total, ids = ZERO, self.reward_ids.data
        for edge, (j, chance) in zip(self.moves.edges(move), self.moves.row(move)):
            total += chance * (value(j) + amounts[ids[edge]] if ids[edge] else value(j))
        return total

    def played(self, chosen: Array) -> tuple[SparseMatrix, Array]:
        """Row k holds the edges of move `chosen[k]`, or none for -1. Also returns their reward ids."""
        offsets, edges = self.moves.edges_of(chosen)
        matrix = SparseMatrix(offsets, self.moves.columns[edges], self.moves.ids[edges], self.moves.values)
        return matrix, self.reward_ids[edges]

    def table(self, start: State, choose: Callable[[int], int | dict[int, Element]]) -> TransitionTable:
        """The chain in which `choose(state number)` gives a move's number, or chances of those.

        It earns what player 0 gets.
        """
        arena = self.facing(None, choose, self.amounts[0], [self.number(start)])
        payoffs = {k: self.amounts[0][n] for k, n in enumerate(arena.payoff_ids.tolist()) if n}
        matrix, amounts = arena.graph(), self.amounts[0]
        return TransitionTable(
            arena.states, arena.index, matrix, arena.reward_ids, amounts, payoffs, calls_rng=self.calls_rng
        )

    def facing(
        self,
        player: int | None,
        choose: Callable[[int], int | dict[int, Element]],
        amounts: list[Element],
        starts: list[int],
    ) -> "Arena":
        """The game that is left to one player, or to nobody, once `choose` makes the others' moves.

        Its states are the starts and then all that they lead to. A mixture of moves becomes one move.
        """
        order, final, players = list(starts), self.final.data, self.players.data
        seen, shares, first_move = set(order), {}, []
        first_chosen: list[int] = []
        chosen: list[int] = []
        for i in order:
            first_move.append(len(first_chosen))
            for choice in () if final[i] else self.moves_of(i) if players[i] == player else (choose(i),):
                first_chosen.append(len(chosen))
                for move in choice if isinstance(choice, dict) else (choice,):
                    if isinstance(choice, dict):
                        shares[len(chosen)] = choice[move]
                    chosen.append(move)
                    for j in self.moves.successors(move):
                        if j not in seen:
                            seen.add(j)
                            order.append(j)
        place = np.zeros(len(self.states), dtype=np.int32)
        place[order] = np.arange(len(order))
        rows, reward_ids = self.played(np.array(chosen, dtype=int))
        return Arena(
            [self.states[i] for i in order],
            np.array([*first_move, len(first_chosen)]),
            [self.labels[chosen[k]] for k in first_chosen],
            SparseMatrix(rows.offsets[[*first_chosen, len(chosen)]], place[rows.columns], *_scaled(rows, shares)),
            np.zeros(len(order), dtype=np.int32),
            reward_ids,
            self.payoff_ids[order],
            [amounts],
            has_tuples=False,
        )


def _scaled(rows: SparseMatrix, shares: dict[int, Element]) -> tuple[Array, Sequence[Element]]:
    """The ids and values of the entries, once some rows are multiplied by their shares."""
    if not shares:
        return rows.ids, rows.values
    ids = rows.ids.copy()
    products: dict[tuple[int, Element], int] = {}
    for row, share in shares.items():
        for edge in rows.edges(row):
            ids[edge] = products.setdefault((int(ids[edge]), share), len(rows.values) + len(products))
    values = lift([*rows.values, *(rows.values[n] * share for n, share in products)])
    return ids, check_symbols(values)


def restore(states: list[State], amounts: list[Any], **data: Any) -> Arena:
    data |= {name: array_from_plain(data[name]) for name in _ARRAYS}
    return Arena(states, amounts=from_plain(amounts), **data)
