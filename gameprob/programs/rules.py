"""The chain of a program, in which its tallies are rewards.

Its states are plain tuples: `(place, number, *reals)` for a cut or an end, and `("earning", next state, number,
*amounts)` on a step that has events, or adds to hidden parts. A result that is a tally is a constant plus multiples of
the hidden parts. Going back along the steps gives each hidden part of each state a *weight*, which is what one unit of
it will add to the result. A step then earns what it adds to each part, times that weight. A part that has no one weight
is no tally.
"""

import sys
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property, partial
from operator import le
from typing import Any

from gameprob import limits
from gameprob.chains.chain import Chain, has_reals
from gameprob.exact.elements import read_element, to_sympy
from gameprob.programs.machine import START, Arrival, Machine
from gameprob.programs.program import EXCLUDED, NO_EVENTS, Program
from gameprob.programs.states.plans import Plan
from gameprob.programs.states.tallies import Hidden, Tally
from gameprob.replay.containers import types_in
from gameprob.replay.paths import Replayer
from gameprob.replay.reals import Real
from gameprob.replay.sums import RealOutcome, masses

__all__ = ["ProgramRules", "ProgramSteps"]

State = tuple[Any, ...]
Terms = tuple[tuple[tuple[int, Any], ...], ...]  # of each hidden part of the next state
_EARNING = "earning"


class ProgramSteps:
    """`results` has those of the ends that have been found, under their numbers. Of a tally, it has the base."""

    def __init__(self, program: Program, machine: Machine, *, has_amounts: bool, is_endless: bool) -> None:
        """The rows of an endless chain are left to its engine, which paces its search by what they cost."""
        self._replayer = None if is_endless else Replayer(program.watch, is_trusted=True)
        self._places = [program.name]
        self._program, self._machine, self._has_amounts = program, machine, has_amounts
        self._numbers: dict[Hashable, int] = {START: 0}
        self._frozen: list[Any] = [START]
        self._plans: list[tuple[Plan, ...]] = [()]
        self._sources: dict[int, set[tuple[int, Terms]]] = defaultdict(set)
        self._rows: dict[Any, Any] = {}  # under a state less its counts: those, the rounds asked of each, and the steps
        self._taken: dict[State, Any] = {}  # the arrival for each next state, in the row that is being worked out
        self._asked: list[list[int]] = []  # of each countdown, on each of its paths
        self.results: dict[int, Any] = {}
        self.events = {NO_EVENTS: 0}  # those of the steps, each with its number
        self.open_ends: set[int] = set()  # whose results have a hidden part

    def _row(self, state: State) -> Any:
        if state[0] is _EARNING:
            return {state[1]: 1}
        if state[1] in self.results:
            return {}
        step = partial(self._step, self._program.roots, state)
        if self._replayer is not None:
            with suppress(RealOutcome):
                return self._shared_row(state) or self._new_row(state, self._replayer, step)
        self._replayer = None  # reals are traced in a ring of the engine's own
        return step

    def _new_row(self, state: State, replayer: Replayer, step: Any) -> dict[State, Any]:
        self._taken, self._asked = {}, []
        row, frozen = masses(replayer, step), self._frozen[state[1]]
        if frozen is not START and frozen[-1] and None not in self._taken.values():
            asked = tuple(map(max, zip(*self._asked)))
            if all(map(le, asked, frozen[-1])):
                self._rows[frozen[:-1]] = frozen[-1], asked, [(self._taken[after], p) for after, p in row.items()]
        return row

    def _shared_row(self, state: State) -> dict[State, Any] | None:
        """From that of a state which differs only in its countdowns, if none of them ends in either."""
        frozen = self._frozen[state[1]]
        if frozen is START or not frozen[-1] or (known := self._rows.get(frozen[:-1])) is None:
            return None
        counts, (first, asked, steps) = frozen[-1], known
        if not all(map(le, asked, counts)):
            return None
        row: dict[State, Any] = {}
        for arrival, chance in steps:
            if arrival.state is not None:
                left = (
                    n if k is None else n + counts[k] - first[k] for n, k in zip(arrival.state[-1], arrival.origins)
                )
                arrival = arrival._replace(state=(*arrival.state[:-1], tuple(left)))
            after = self._arrive(state, arrival)
            row[after] = row[after] + chance if after in row else chance
        return row

    def _step(self, roots: list[Any], state: State, rng: Any) -> State:
        """It is given the user's functions so that the explorer watches them."""
        arrival = self._machine.step(self._frozen[state[1]], state[2:], rng)
        after = self._arrive(state, arrival)
        if self._replayer is not None and self._machine.countdowns:
            self._asked.append([countdown.asked for countdown in self._machine.countdowns])
            other = self._taken.setdefault(after, arrival)
            if other is None or other.origins != arrival.origins:  # they meet only by chance of the counts
                self._taken[after] = None
        return after

    def _arrive(self, state: State, arrival: Arrival) -> State:
        number, hidden = self._end(arrival.result) if arrival.state is None else (self._cut(arrival), arrival.hidden)
        after = (self._places[number], number, *arrival.reals)
        if not self._has_amounts:
            return after
        self._sources[number].add((state[1], tuple(part.terms for part in hidden)))
        amounts = [part.constant for part in hidden]
        if not arrival.events and not any(type(x) is Real or x != 0 for x in amounts):
            return after
        return _EARNING, after, self.events.setdefault(arrival.events, len(self.events)), *map(_exactly, amounts)

    def _cut(self, arrival: Arrival, place: str | None = None) -> int:
        number = self._numbers.setdefault(arrival.state, len(self._frozen))
        if number == len(self._frozen):
            self._frozen.append(arrival.state)
            self._plans.append(arrival.plans)
            self._places.append(place or sys.intern(f"line {self._machine.line(arrival.state)}"))
        return number

    def _end(self, result: Any) -> tuple[int, tuple[Hidden, ...]]:
        hidden: tuple[Hidden, ...] = ()
        if type(result) in (Tally, Real):
            tally = result if type(result) is Tally else Tally(result, {})
            result = 0.0 if type(tally.base) is Real else tally.base
            hidden = (tally.hidden(result),)
        number = self._cut(Arrival((tuple(types_in([result])), bool(hidden), result)), "end")
        self.results[number] = result
        self.open_ends.update([number] * bool(hidden))
        return number, hidden

    def result(self, state: State) -> Any:
        """EXCLUDED for any state that is not an end which counts."""
        return EXCLUDED if state[0] is _EARNING else self.results.get(state[1], EXCLUDED)

    @staticmethod
    def events_at(state: State) -> int:
        """Their number."""
        return state[2] if state[0] is _EARNING else 0  # type: ignore[no-any-return]

    def counts(self, state: State) -> bool:
        return self.result(state) is not EXCLUDED

    def may_never_end(self) -> bool:
        """Whether some state leads to no end. Ask once all are explored."""
        ending = list(found := set(self.results))
        for number in ending:
            ending += (sources := {source for source, _ in self._sources[number]} - found)
            found |= sources
        return len(found) < len(self._frozen)

    @cached_property
    def weights(self) -> dict[int, tuple[Any, ...]]:
        """Of the states that lead to an end which counts. Ask once all are explored."""
        weights = {n: (1,) * (n in self.open_ends) for n, result in self.results.items() if result is not EXCLUDED}
        for number in (waiting := list(weights)):
            for source, terms in self._sources[number]:
                own: list[Any] = [0] * len(self._plans[source])
                for weight, part in zip(weights[number], terms):
                    for place, coefficient in part:
                        own[place] += weight * coefficient
                if source not in weights:
                    weights[source] = tuple(own)
                    waiting.append(source)
                for plan, first, second in zip(self._plans[source], weights[source], own):
                    if first != second:
                        plan.make_rivals(plan.sources)  # it may just trail them, as in `for turn in count()`
                        plan.keep_whole()
        return weights

    def keep_results_whole(self) -> None:
        """Revise the plans of all the tallies that they hold."""
        plans = [plan for n, own in self.weights.items() for plan, weight in zip(self._plans[n], own) if weight]
        for plan in plans[1:]:
            plan.is_whole = True
        plans[0].keep_whole()

    def reward(self, state: State, after: State) -> Any:
        if state[0] is not _EARNING:
            return 0
        return sum(weight * amount for weight, amount in zip(self.weights.get(after[1], ()), state[3:]) if weight)


class ProgramRules(ProgramSteps):
    def __init__(self, program: Program, machine: Machine, *, has_amounts: bool, is_endless: bool) -> None:
        super().__init__(program, machine, has_amounts=has_amounts, is_endless=is_endless)
        self.chain = Chain((program.name, 0), self._row, max_states=limits.current().states)
        self.has_reals = not is_endless and has_reals(self.chain)


def _exactly(amount: Any) -> Any:
    return amount if type(amount) in (int, Real) else to_sympy(read_element(amount))
