"""Finds and checks every state and move of a game."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress, islice, pairwise
from operator import not_, sub
from typing import Any

import numpy as np

from gameprob.errors import RulesError, brief, located
from gameprob.exact.elements import Element, lift, read_element
from gameprob.games.finite.arena import Arena
from gameprob.linalg.sparse import SparseMatrix
from gameprob.rules.callbacks import ask, ask_each
from gameprob.rules.checks import check_symbols, place_of, read_player
from gameprob.rules.explorer import Batch, Explorer
from gameprob.rules.rulebook import Rules
from gameprob.rules.states import State
from gameprob.rules.twins import check_alike

__all__ = ["explore_game"]


class _Amounts:
    """Reads payoffs and rewards, which must all be numbers or all be tuples of one length. 0 fits both."""

    def __init__(self) -> None:
        self.width: int | None = None  # 0 for plain numbers
        self._first: Any = None

    def __call__(self, raw: Any) -> Any:
        is_tuple = isinstance(raw, tuple | list) and len(raw) > 0
        amount = tuple(map(read_element, raw)) if is_tuple else read_element(raw)
        if amount:
            width = len(amount) if is_tuple else 0
            if self.width is None:
                self.width, self._first = width, raw
            elif width != self.width:
                raise RulesError(
                    f"{brief(raw)} does not match the earlier {brief(self._first)}. Give plain numbers throughout, "
                    "or tuples with one amount for each player."
                )
        return amount


def explore_game(start: State, rules: Rules) -> Arena | None:
    """Find and check every state and move. None if a state holds a real number."""
    reader = _Amounts()
    explorer = Explorer([start], rules.max_states, "game_states", reader)
    rules = replace(
        rules, **{name: explorer.watch.around(getattr(rules, name)) for name in ("payoff", "reward", "player")}
    )
    move_counts, players, payoff_ids = array("q"), array("i"), array("i")
    labels: list[Any] = []
    for batch in explorer.batches(rules.moves, has_moves=True):
        if rules.reward is not None:
            _ask_rewards(rules.reward, explorer, batch)
        labels += batch.moves
        move_counts.extend(counts := list(map(sub, batch.first_row[1:], batch.first_row)))
        if rules.player:
            asked = [count > 1 for count in counts] if rules.sees else counts  # nobody makes a deal
            players += _read_players(rules.player, list(compress(batch.states, asked)))
        if rules.payoff and 0 in counts:
            payoff_ids.extend(_read_payoffs(rules.payoff, list(compress(batch.states, map(not_, counts))), explorer))
    if explorer.holds_reals:
        return None
    first_move = np.concatenate([[0], np.cumsum(np.asarray(move_counts))])
    is_final = np.diff(first_move) == 0
    for name, function, is_asked in (("payoff", rules.payoff, is_final), ("player", rules.player, ~is_final)):
        twins = [(twin, state) for twin, state in explorer.twins.pairs if is_asked[explorer.index[state]]]
        check_alike(function, twins, name)
    by_state = np.zeros((2, len(is_final)), dtype=np.int32)
    by_state[0, np.diff(first_move) > bool(rules.sees)], by_state[1, is_final] = (
        np.asarray(players) if rules.player else 0,
        np.asarray(payoff_ids) if rules.payoff else 0,
    )
    offsets, targets, chance_ids, reward_ids = explorer.arrays()
    chances, amounts = _in_one_field(explorer, reader.width or 1)
    arena = Arena(
        explorer.states,
        first_move,
        labels,
        SparseMatrix(offsets, targets, chance_ids, chances),
        by_state[0],
        reward_ids,
        by_state[1],
        amounts,
        bool(reader.width),
        explorer.functions.were_met,
    )
    _check_players(arena)
    return arena


def _ask_rewards(reward: Callable[..., Any], explorer: Explorer, batch: Batch) -> None:
    """Ask `reward` about each edge of the last batch."""
    first = len(explorer.targets) - len(batch.successors)
    if (edge := explorer.rewarded_edge(first)) is not None:
        state, move = batch.place_of_edge(edge)
        raise RulesError(
            f"{place_of(state, move)} lists rewards beside its chances, and reward= gives rewards too. "
            "Give them in just one of the two ways, added up if both are earned.",
            state=state,
        )
    rewards = []
    for row, (low, high) in enumerate(pairwise(batch.first_edge)):
        state, move = batch.place(row)
        rewards += [ask(reward, state, move, explorer.states[j]) for j in explorer.targets[first + low : first + high]]
    explorer.set_rewards(first, batch, rewards)


def _read_players(player: Callable[[State], Any], states: list[State]) -> "array[int]":
    raw = ask_each(player, states)
    with suppress(TypeError, OverflowError):
        if min(numbers := array("i", raw), default=0) >= 0:
            return numbers
    return array("i", map(read_player, raw, states))


def _read_payoffs(payoff: Callable[[State], Any], states: list[State], explorer: Explorer) -> Iterator[int]:
    for state in states:
        raw = ask(payoff, state)
        try:
            yield explorer.rewards.id(raw)
        except RulesError as error:
            raise located(error, f"the payoff of state {brief(state)}", state=state) from None


def _in_one_field(explorer: Explorer, width: int) -> tuple[list[Element], list[list[Element]]]:
    amounts = explorer.rewards.values
    shares = [amount[k] if type(amount) is tuple else amount for k in range(width) for amount in amounts]
    values = iter(lift([*shares, *check_symbols(lift(explorer.chances.values))]))
    by_player = [list(islice(values, len(amounts))) for _ in range(width)]
    return list(values), by_player


def _check_players(arena: Arena) -> None:
    count = len(arena.amounts) if arena.has_tuples else 2
    if arena.players.max() >= count:
        i = int(np.argmax(arena.players >= count))
        reason = f"the payoffs have {count} amounts" if arena.has_tuples else "plain numbers serve players 0 and 1"
        raise RulesError(
            f"player gave {arena.players[i]} for state {brief(arena.states[i])}, but {reason}. "
            "Count players from 0, and give payoffs as tuples with one amount for each.",
            state=arena.states[i],
        )
