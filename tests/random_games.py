"""Small random games with loops, ties and stalling moves, and their values by trying every pair of strategies."""

from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import sympy
from hypothesis import strategies as st
from sympy import oo

import oracles
from gameprob import Game, uniform
from gameprob.games.finite.objectives import Objective, best_play
from gameprob.games.finite.zero_sum import ZeroSumGame
from gameprob.games.game import arena_of
from gameprob.games.solution import Solution

UNDEFINED = sympy.nan


class Drawn:
    """`moves[state][move]` is (chances, reward). The states "a" and "b" are final."""

    def __init__(self, moves, players, payoffs):
        self.moves, self.players, self.payoffs = moves, players, payoffs
        self.policies = list(product(*(range(len(options)) for options in moves)))
        self.value = cache(self.value)

    def __repr__(self):
        return f"Drawn({self.moves}, {self.players}, {self.payoffs})"

    def game(self, shape=lambda amount, total: amount):
        """It starts with a chance move to any state, so that all of them are explored."""

        def moves(state):
            if state == "start":
                return {0: uniform([*range(len(self.moves)), *self.payoffs])}
            options = [] if state in self.payoffs else self.moves[state]
            return {
                k: [(after, p, shape(reward, 0)) for after, p in row.items()] for k, (row, reward) in enumerate(options)
            }

        return Game(
            "start",
            moves,
            player=lambda state: state != "start" and self.players[state],
            payoff=lambda state: shape(self.payoffs[state], 1),
        )

    def value(self, policy, start, endless=0):
        rows = {state: self.moves[state][move][0] for state, move in enumerate(policy)}
        rewards = [self.moves[state][move][1] for state, move in enumerate(policy)]
        forever = {rewards[s] > 0 for s in oracles.reach(rows, start) if oracles.is_recurrent(rows, s) and rewards[s]}
        if forever:
            return UNDEFINED if len(forever) == 2 else oo if True in forever else -oo

        def earned(state):
            return rewards[state] + sum(rows[state].get(end, 0) * (pay - endless) for end, pay in self.payoffs.items())

        return oracles.expected_total(rows, start, earned) + endless

    def guarantee(self, policy, player, start, endless=0):
        """The worst that can befall a player who keeps to their part of the policy."""
        own = [state for state, chooser in enumerate(self.players) if chooser == player]
        values = [
            self.value(other, start, endless) for other in self.policies if all(other[s] == policy[s] for s in own)
        ]
        return (max if player else min)(value for value in values if value is not UNDEFINED)

    def is_best(self, policy, states):
        return all(
            self.guarantee(policy, 0, s) == self.guarantee(policy, 1, s) == self.value(policy, s) for s in states
        )

    def may_be_undefined(self):
        return any(self.value(policy, s) is UNDEFINED for policy in self.policies for s in range(len(self.moves)))


@st.composite
def games(draw, rewards=((0,), (0, 0, 1), (0, 0, -1), (0, 0, 1, -1))):
    size, amounts = draw(st.integers(1, 3)), st.sampled_from(draw(st.sampled_from(rewards)))
    states = [*range(size), "a", "b"]
    rows = st.sampled_from(states).map(lambda state: {state: Fraction(1)}) | oracles.chances(states)
    moves = [draw(st.lists(st.tuples(rows, amounts), min_size=1, max_size=2 + (size < 3))) for _ in range(size)]
    payoffs = {end: draw(st.integers(-1, 1)) for end in "ab"}
    return Drawn(moves, [draw(st.integers(0, 1)) for _ in range(size)], payoffs)


def zero_sum(game):
    arena = arena_of(game)
    return ZeroSumGame(arena, np.where(arena.players == 0, 1, -1), arena.amounts[0], arena.amounts[0])


def solve(arena, minimize=False, method="auto", *, digits=None):
    """For the best total, by a method that may be forced."""
    return Solution(best_play(arena, Objective(minimize, digits), method))
