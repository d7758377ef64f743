"""Picks the simulator for a model, and plays a `Chain` or a `Race` from its table unless it draws from an `rng`."""

import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import sympy
from flint import fmpq

from gameprob.chains.chain import Chain, explored, simulated_rules
from gameprob.chains.hitting_times import HittingTime
from gameprob.errors import RulesError, brief
from gameprob.exact.elements import ONE, ZERO, in_units, to_sympy
from gameprob.montecarlo.direct import DirectChain, DirectFunction, DirectRace, Mover, count_numbers
from gameprob.montecarlo.sampling import Method, TransitionSampler
from gameprob.montecarlo.simulation import (
    BATCH,
    MAX_STEPS,
    Setup,
    Simulation,
    Simulator,
    Source,
    Tally,
    count_into,
    run,
)
from gameprob.montecarlo.unbounded import BranchingSimulator, WalkSimulator
from gameprob.races.product_chain import starting_winner
from gameprob.races.race import Race, chains_of, hitting_times
from gameprob.rules.transition_table import TransitionTable
from gameprob.unbounded.branching import BranchingProcess, offspring_of
from gameprob.unbounded.random_walk import RandomWalk, steps_of
from gameprob.unbounded.reading import read_integer

__all__ = ["setup_of", "simulate"]

MOST_POSITIONS = 2**23  # in a batch of a race


def simulate(
    model: Chain | Race | RandomWalk | BranchingProcess | Callable[[Any], Any] | Setup,
    *,
    games: int,
    start: int | None = None,
    seed: int | None = None,
    max_steps: int = MAX_STEPS,
    source: Source | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> Simulation:
    """Monte Carlo simulation: plays a game at random many times, and counts what happens.

    Args:
        model: a `Chain`, a `Race`, a `RandomWalk`, a `BranchingProcess`, or a function of `rng` that plays one game.
            For a `Game`, pass `solution.chain()` or `game.chain(strategy)`. Rules that draw from an `rng` are called
            with a seeded `random.Random`.
        games: how many games to play.
        start: where a `RandomWalk` starts. No other model takes it.
        seed: gives the same counts again, with any `executor`. By default one is drawn.
        max_steps: cuts a game short after this many steps.
        source: your own function for floats in [0, 1). It is called once a step, game after game, and picks among
            the next states in the order in which the rules list them. It also feeds any `rng`.
        executor: shares out the games.
        progress: whether long work may show a progress bar.

    Returns:
        The counts of wins, lengths, outcomes and totals.

    Raises:
        UndefinedError: if the chances hold symbols.
        RulesError: if `source` comes with a `seed` or an `executor`.

    Examples:
        >>> from gameprob import cherryo, montecarlo
        >>> montecarlo.simulate(cherryo.chain(), games=1000, seed=1).outcomes
        Counter({10: 1000})
    """
    if isinstance(model, RandomWalk) != (start is not None):
        raise RulesError("a RandomWalk needs start=, and no other model takes it. For a Chain, use starting_at().")
    if isinstance(model, RandomWalk):
        setup = Setup(partial(WalkSimulator, steps_of(model), read_integer(start, "start")))
    elif isinstance(model, BranchingProcess):
        setup = Setup(partial(BranchingSimulator, offspring_of(model)), lambda tally: _rename_totals(tally, ONE))
    else:
        setup = model if isinstance(model, Setup) else setup_of(model)
    return run(setup, games=games, seed=seed, max_steps=max_steps, source=source, executor=executor, progress=progress)


def setup_of(model: Chain | Race | Callable[[Any], Any], method: Method = "auto") -> Setup:
    if isinstance(model, Race):
        return Setup(lambda: _race_simulator(model, method))
    if isinstance(model, Chain):
        return Setup(lambda: _chain_simulator(model, method), lambda tally: _rename(model, tally))
    if callable(model):
        return Setup(lambda: DirectFunction(model), lambda tally: _rename(model, tally))
    raise RulesError(
        f"simulate takes a Chain or a Race, or a function of rng, not {brief(model)}. For a Game, pass solve().chain()."
    )


def _chain_simulator(chain: Chain, method: Method) -> Simulator:
    rules = simulated_rules(chain)
    return _ChainSimulator(*explored(chain), method) if rules is None else DirectChain(rules, chain.start)


def _race_simulator(race: Race, method: Method) -> Simulator:
    times, chains = hitting_times(race), chains_of(race)
    if starting_winner(times) is not None or not any(map(simulated_rules, dict.fromkeys(chains))):
        return _RaceSimulator(times, method)
    seats: dict[Chain, tuple[Mover, Any, dict[Any, bool]]] = {}
    for chain, time in dict(zip(chains, times)).items():
        rules, table, stops = simulated_rules(chain), explored(chain)[0], np.flatnonzero(time.absorption.absorbing)
        names = range(len(table.states)) if rules is None else table.states
        mover = _TableMover(time, method) if rules is None else DirectChain(rules, chain.start).step
        seats[chain] = mover, names[time.start], {names[i]: bool(time.absorption.target[i]) for i in stops.tolist()}
    return DirectRace(*map(list, zip(*map(seats.__getitem__, chains))))


def _sampler(time: HittingTime, method: Method) -> TransitionSampler:
    absorption = time.absorption
    return TransitionSampler(absorption.stopped, time.start, absorption.absorbing, absorption.target, method)


class _TableMover:
    def __init__(self, time: HittingTime, method: Method) -> None:
        self._sampler = _sampler(time, method)

    def __call__(self, i: int, rng: random.Random) -> tuple[int, int]:
        return self._sampler.targets.item(self._sampler.one_edge(rng.random, i)), 0


def _amounts(table: TransitionTable) -> tuple[fmpq, list[Any]]:
    return in_units([*table.rewards, *table.payoffs.values()])


def _rename(model: Chain | Callable[[Any], Any], tally: Tally) -> None:
    unit = ONE
    if not isinstance(model, Chain):
        count_numbers(tally)
    elif simulated_rules(model) is None:
        table = explored(model)[0]
        unit = _amounts(table)[0]
        outcomes: Counter[Any] = Counter()
        for i, count in sorted(tally.outcomes.items()):
            outcomes[table.states[min(table.numbers(table.states[i]))]] += count
        tally.outcomes = outcomes
    _rename_totals(tally, unit)


def _rename_totals(tally: Tally, unit: fmpq) -> None:
    totals: Counter[Any] = Counter()
    for total, count in tally.totals.items():
        totals[sympy.Float(total) if type(total) is float else to_sympy(ZERO + total * unit)] += count
    tally.totals = totals


class _ChainSimulator(Simulator):
    def __init__(self, table: TransitionTable, start: int, method: Method) -> None:
        self.sampler = TransitionSampler(table.matrix, start, table.final, table.final, method)
        amounts = _amounts(table)[1]
        is_small = all(type(amount) is int and abs(amount) < 2**30 for amount in amounts)
        values = np.array(amounts, dtype=np.int64 if is_small else object)
        self.rewards = values[np.insert(table.reward_ids, self.sampler.loop_places, 0)]
        self.has_rewards = bool(table.reward_ids.any())
        self.payoffs = np.zeros(len(table.states), dtype=values.dtype)
        self.payoffs[list(table.payoffs)] = values[len(table.rewards) :]

    def play(self, generator: np.random.Generator, games: int, max_steps: int, tally: Tally) -> None:
        sampler = self.sampler
        states, earned = np.full(games, sampler.start), np.zeros(games, dtype=self.rewards.dtype)
        halts, halt_steps, halt_earned = [], [], []
        for step in range(max_steps + 1):
            if (idle := sampler.idle.take(states)).any():
                going = ~idle
                halts.append(states.compress(idle))
                halt_steps.append(step)
                states = states.compress(going)
                if self.has_rewards:
                    halt_earned.append(earned.compress(idle))
                    earned = earned.compress(going)
            if not len(states) or step == max_steps:
                break
            if self.has_rewards:
                edges = sampler.edges(generator, states)
                states, earned = sampler.targets.take(edges), earned + self.rewards.take(edges)
            else:
                states = sampler.step(generator, states)
        tally.cut_short += len(states)
        for step, halted in zip(halt_steps, halts):
            ended = int(np.count_nonzero(sampler.absorbing.take(halted)))
            tally.lengths[step] += ended
            tally.cut_short += len(halted) - ended
            tally.endless += len(halted) - ended
        if halts:
            last = np.concatenate(halts)
            is_over = sampler.absorbing.take(last)
            totals = (self.payoffs.take(last) + (np.concatenate(halt_earned) if halt_earned else 0))[is_over]
            count_into(tally.outcomes, last[is_over])
            count_into(tally.totals, totals)

    def play_one(self, source: Source, max_steps: int, tally: Tally) -> None:
        sampler, steps, earned = self.sampler, 0, 0
        state, idle, targets = sampler.start, sampler.idle.data, sampler.targets.data
        while not idle[state] and steps < max_steps:
            edge = sampler.one_edge(source, state)
            state, steps, earned = targets[edge], steps + 1, earned + self.rewards.item(edge)
        if sampler.absorbing[state]:
            tally.lengths[steps] += 1
            tally.outcomes[state] += 1
            tally.totals[earned + self.payoffs.item(state)] += 1
        else:
            tally.cut_short += 1
            tally.endless += idle[state]


class _RaceSimulator(Simulator):
    def __init__(self, times: list[HittingTime], method: Method) -> None:
        samplers = {time: _sampler(time, method) for time in set(times)}
        self.samplers = [samplers[time] for time in times]
        self.seats, self.starting_winner = len(times), starting_winner(times)
        self.batch = min(BATCH, MOST_POSITIONS // self.seats)
        self.is_plain = all((sampler.idle == sampler.target).all() for sampler in samplers.values())

    def play(self, generator: np.random.Generator, games: int, max_steps: int, tally: Tally) -> None:
        if self.starting_winner is not None:
            tally.wins[self.starting_winner] += games
            tally.lengths[0] += games
        elif self.is_plain:
            self._play_plain(generator, games, max_steps, tally)
        else:
            self._play_with_dropouts(generator, games, max_steps, tally)

    def _play_plain(self, generator: np.random.Generator, games: int, max_steps: int, tally: Tally) -> None:
        """Everybody takes every turn, so all the games are at the same ply."""
        positions, ply = [np.full(games, sampler.start) for sampler in self.samplers], 0
        while games and ply < max_steps:
            going = np.ones(games, dtype=bool)
            for seat, sampler in enumerate(self.samplers[: max_steps - ply]):
                positions[seat] = sampler.step(generator, positions[seat])
                going &= ~sampler.target.take(positions[seat])
                left, ply = int(np.count_nonzero(going)), ply + 1
                if left < games:
                    tally.wins[seat] += games - left
                    tally.lengths[ply] += games - left
                    games = left
            kept = np.flatnonzero(going)
            positions = [states.take(kept) for states in positions]
        tally.cut_short += games

    def _play_with_dropouts(self, generator: np.random.Generator, games: int, max_steps: int, tally: Tally) -> None:
        positions, plies = [np.full(games, sampler.start) for sampler in self.samplers], np.zeros(games, dtype=int)
        while len(plies):
            going = np.ones(len(plies), dtype=bool)
            for seat, sampler in enumerate(self.samplers):
                moving = going & ~sampler.absorbing[positions[seat]] & (plies < max_steps)
                positions[seat][moving] = sampler.step(generator, positions[seat][moving])
                plies += moving
                won = moving & sampler.target[positions[seat]]
                tally.wins[seat] += int(won.sum())
                going &= ~won
            are_out = np.all([sampler.absorbing[states] for sampler, states in zip(self.samplers, positions)], axis=0)
            are_idle = np.all([sampler.idle[states] for sampler, states in zip(self.samplers, positions)], axis=0)
            ended = ~going | are_out
            count_into(tally.lengths, plies[ended])
            going = ~ended & ~are_idle & (plies < max_steps)
            tally.cut_short += int((~ended & ~going).sum())
            tally.endless += int((~ended & are_idle).sum())
            positions, plies = [states[going] for states in positions], plies[going]

    def play_one(self, source: Source, max_steps: int, tally: Tally) -> None:
        positions, plies, winner = [sampler.start for sampler in self.samplers], 0, self.starting_winner
        busy = sum(not sampler.idle[sampler.start] for sampler in self.samplers)
        for seat, sampler in cycle(enumerate(self.samplers)):
            if winner is not None or plies == max_steps or not busy:
                break
            if not sampler.absorbing[here := positions[seat]]:
                positions[seat] = there = sampler.targets.item(sampler.one_edge(source, here))
                plies += 1
                if sampler.idle[there] and not sampler.idle[here]:
                    busy -= 1
                    winner = seat if sampler.target[there] else None
        if winner is not None:
            tally.wins[winner] += 1
        if winner is not None or all(b.absorbing[i] for b, i in zip(self.samplers, positions)):
            tally.lengths[plies] += 1
        else:
            tally.cut_short += 1
            tally.endless += not busy
