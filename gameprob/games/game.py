"""A game with choices, written as rules."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from gameprob.chains.chain import Chain, chain_over
from gameprob.continuous.graph import ShapeGraph
from gameprob.continuous.tracing import following, policy_of, trace_rules
from gameprob.errors import UndefinedError, brief
from gameprob.games.arena import Arena
from gameprob.games.exploration import explore_game
from gameprob.games.policy_iteration import ZeroSumPlay
from gameprob.games.reduction import solve_reduced, solve_whole
from gameprob.games.solution import RealSolution, Solution
from gameprob.progress import showing
from gameprob.replay.side_effects import warning_of_global_draws
from gameprob.replay.sums import RealOutcome
from gameprob.rules.callbacks import ask, check_function
from gameprob.rules.checks import check_minimize, is_function
from gameprob.rules.explorer import read_max_states
from gameprob.rules.rulebook import Rules, find_move, mixture
from gameprob.rules.simulations import RngRows
from gameprob.rules.states import State, check_hashable
from gameprob.rules.transition_table import TableCache, TransitionTable
from gameprob.storage import Stored

__all__ = ["Game", "arena_of", "solve"]

Method = Literal["auto", "reduced", "whole", "first moves"]
REDUCED_FROM = 300  # states


class Game(Stored):
    """A game with choices: a Markov decision process, or with several players a turn-based stochastic game.

    Every player sees the whole state. A game with hidden cards, written this way, is solved as if they lay open.

    A payoff or a reward is a number, which player 0 gets and a player 1 plays against, or a tuple with each player's
    own amount. Endless play earns no payoff. The states are explored and checked at the first question.

    Args:
        start: the first state. A state is any hashable value.
        moves: maps each move (or action) of a state to its chances, written as for a `Chain`. It gives `{}` once the
            game is over.
        player: says who chooses in a state, counting from 0. By default it is always 0.
        payoff: gives the terminal reward of a final state.
        reward: gives what a step earns, as `reward(state, move, next_state)`.
        max_states: refuses rules that make more states. By default the limit `game_states` applies.

    Raises:
        RulesError: if `start` is not hashable, or a function is none.

    Examples:
        >>> from gameprob import Game
        >>> rules = {"start": {"quit": {"lost": 1}, "try": {"start": 0.6, "won": 0.3, "lost": 0.1}}}
        >>> game = Game("start", lambda state: rules.get(state, {}), payoff=lambda state: state == "won")
        >>> game.solve().value, game.solve().strategy("start")
        (3/4, 'try')
    """

    __slots__ = ("_arena", "_graph", "_rules", "_solutions", "_start")
    _kind = "game"

    def __init__(
        self,
        start: State,
        moves: Callable[[State], Any],
        *,
        player: Callable[[State], int] | None = None,
        payoff: Callable[[State], Any] | None = None,
        reward: Callable[[State, Any, State], Any] | None = None,
        max_states: int | None = None,
    ) -> None:
        check_hashable(start)
        check_function(moves, "moves", required=True)
        for name, function in (("player", player), ("payoff", payoff), ("reward", reward)):
            check_function(function, name)
        self._start = start
        self._rules: Any = Rules(moves, read_max_states(max_states), True, player, payoff, reward)  # None once loaded
        self._arena: Arena | None = None
        self._graph: ShapeGraph | None = None  # in place of the arena, if states hold real numbers
        self._solutions: dict[bool, Solution] = {}  # by whether they minimise

    def _data(self) -> dict[str, Any]:
        graph = self._traced()
        return {"solutions": self._solutions, **({"graph": graph} if graph else {"arena": self._arena})}

    def _restore(self, solutions: dict[bool, Solution], arena: Any = None, graph: Any = None) -> None:
        self._rules, self._arena, self._graph, self._solutions = None, arena, graph, solutions
        self._start = arena.states[0] if graph is None else graph.shapes[0].template

    def _traced(self) -> ShapeGraph | None:
        """Explore the game, and give its shapes if its states hold real numbers."""
        if self._arena is None and self._graph is None:
            with suppress(RealOutcome):
                self._arena = explore_game(self._start, self._rules)
            if self._arena is None:
                self._graph = trace_rules(self._start, self._rules)
        return self._graph

    def __repr__(self) -> str:
        if self._graph is not None:
            return f"<Game from {brief(self._start)}: {len(self._graph.shapes):,} shapes of state with real numbers>"
        if (arena := self._arena) is None:
            return f"<Game from {brief(self._start)}, not yet explored>"
        return f"<Game from {brief(self._start)}: {len(arena.states):,} states, {len(arena.labels):,} moves>"

    @property
    def states(self) -> tuple[State, ...]:
        """The state space: every state that some moves can lead to, the start first.

        Examples:
            >>> from gameprob import Game
            >>> rules = {"start": {"quit": {"lost": 1}, "try": {"start": 0.6, "won": 0.3, "lost": 0.1}}}
            >>> game = Game("start", lambda state: rules.get(state, {}), payoff=lambda state: state == "won")
            >>> game.states
            ('start', 'lost', 'won')
        """
        return tuple(arena_of(self).states)

    def solve(self, *, minimize: bool = False, progress: bool = True) -> Solution:
        """The optimal policy and the value of the game, by backward induction or by policy iteration. Both are proved.

        Loops are allowed for one player, and for two who are opposed (a zero-sum game), unless states hold reals.

        Args:
            minimize: makes plain numbers costs to player 0.
            progress: whether long work may show a progress bar.

        Returns:
            The value and the best moves in every state.

        Raises:
            UndefinedError: if there is no value, or none that can be proved.
            RulesError: if the rules are at fault, or `minimize` is given with tuples.

        Examples:
            >>> from gameprob import Game
            >>> rules = {"start": {"quit": {"lost": 1}, "try": {"start": 0.6, "won": 0.3, "lost": 0.1}}}
            >>> game = Game("start", lambda state: rules.get(state, {}), payoff=lambda state: state == "won")
            >>> game.solve().value, game.solve(minimize=True).value
            (3/4, 0)
        """
        if (minimize := bool(minimize)) not in self._solutions:
            with showing(progress):
                if graph := self._traced():
                    self._solutions[minimize] = RealSolution(graph, minimize, self._rules)
                else:
                    self._solutions[minimize] = solve(arena_of(self), minimize, rules=self._rules)
        return self._solutions[minimize]

    def chain(self, strategy: Callable[[State], Any]) -> Chain:
        """The Markov chain that a policy induces, with which to evaluate that policy.

        Args:
            strategy: names the move to take in a state. To mix moves, it gives a dict of their chances, or a function
                of `rng` that returns one.

        Returns:
            A chain whose `total()` is what player 0 gets. Its first question raises `RulesError` for an illegal move.

        Examples:
            >>> from gameprob import Game
            >>> rules = {"start": {"quit": {"lost": 1}, "try": {"start": 0.6, "won": 0.3, "lost": 0.1}}}
            >>> game = Game("start", lambda state: rules.get(state, {}), payoff=lambda state: state == "won")
            >>> game.chain(lambda state: "try").length().mean()
            5/2
        """
        check_function(strategy, "strategy", required=True)
        rules = self._rules and replace(self._rules, strategy=strategy)
        tables = TableCache(partial(self._table, strategy), rules=rules, trace_from=partial(self._followed, strategy))
        return chain_over(tables, self._start)

    def _followed(self, strategy: Callable[[State], Any], start: State) -> ShapeGraph:
        graph = self._traced() or trace_rules(self._start, self._rules)
        return following(graph, start, policy_of(graph, strategy))

    def _table(self, strategy: Callable[[State], Any], starts: list[State]) -> TransitionTable:
        if self._traced():
            raise RealOutcome
        arena, functions = arena_of(self), RngRows()

        def choose(i: int) -> int | dict[int, Any]:
            moves, named = arena.moves_of(i), ask(strategy, state := arena.states[i])
            if (place := find_move(named, legal := arena.labels[moves.start : moves.stop])) is not None:
                return moves[place]
            chances = functions.chances(named, state) if is_function(named) else named
            return {moves[place]: chance for place, chance in mixture(chances, legal, state).items()}

        with warning_of_global_draws("the strategy"):
            table = arena.table(starts, choose)
            functions.check()
        table.calls_rng |= functions.were_met
        return table


def arena_of(game: Game) -> Arena:
    game._traced()
    if game._arena is None:
        raise UndefinedError("this game's states hold real numbers, so they cannot be listed. Ask for solve().")
    return game._arena


def solve(arena: Arena, minimize: bool = False, method: Method = "auto", *, rules: Rules | None = None) -> Solution:
    """Reducing a game first wins from a few hundred states on. It needs fractions, and one amount for player 0."""
    check_minimize(minimize, has_tuples=arena.has_tuples)
    sides = np.where(arena.has_tuples | ((arena.players == 0) != minimize), 1, -1).astype(np.int8)
    is_reducible = arena.is_rational and not arena.has_tuples and bool(arena.labels)
    if is_reducible and (method == "reduced" or (method == "auto" and len(arena.states) >= REDUCED_FROM)):
        return Solution(solve_reduced(arena, sides, always=method == "reduced"), rules)
    if method == "first moves" and arena.in_loops().any():
        return Solution(ZeroSumPlay.solve(arena, sides, method), rules)
    return Solution(solve_whole(arena, sides), rules)
