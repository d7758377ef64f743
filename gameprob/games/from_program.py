"""The arena of a game that is written as a program."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gameprob.errors import RulesError, UndefinedError, brief
from gameprob.games.finite.arena import Arena
from gameprob.games.finite.exploration import explore_game
from gameprob.games.finite.qualitative import endless_moves
from gameprob.rules.rulebook import Rules

__all__ = ["arena_of_program"]


def arena_of_program(play: Callable[..., Any]) -> Arena:
    from gameprob.programs.decisions import decisions_of  # which other games need not load

    states, moves, results = decisions_of(play)
    players = [getattr(state, "player", None) or 0 for state in states]
    widths = {len(result) for result in results.values() if isinstance(result, tuple)}
    if (last := max(players)) >= min(widths, default=2):
        raise RulesError(
            f"choose was called for player {last}, who has no payoff. Count players from 0. A plain number serves "
            "players 0 and 1; for more, return a tuple with each one's amount."
        )
    firsts: dict[Any, int] = {}  # equal results, such as 1 and True, are one state
    same = [firsts.setdefault(state, number) for number, state in enumerate(states)]

    def moves_of(number: int) -> dict[Any, Any]:
        return {move: [(same[after], *rest) for after, *rest in row] for move, row in moves[number].items()}

    arena = explore_game(0, Rules(moves_of, len(states), True, players.__getitem__, results.__getitem__))
    assert arena is not None
    earns = arena.earns()
    if earns.any() and (stalls := endless_moves(arena, ~earns)).any():
        place = states[arena.states[arena.owners[stalls.argmax()]]]
        raise UndefinedError(
            f"play can stall for ever at {brief(place)}, and never return its count, which has no bound. Have each "
            "round of that loop add to the count, or cap the count."
        )
    return replace(arena, states=[states[number] for number in arena.states])
