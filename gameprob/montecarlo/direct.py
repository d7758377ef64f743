"""Plays rules that draw from an `rng` by calling them with a real `random.Random`. No table of ours takes part."""

import numbers
import random
import threading
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable, MutableSequence, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import accumulate, cycle
from typing import Any

import numpy as np
import sympy

from gameprob import limits
from gameprob.errors import RulesError, brief, refuse_symbols
from gameprob.exact.elements import ZERO, Element, lift, read_element
from gameprob.exact.literals import guess_float
from gameprob.montecarlo.sampling import as_floats
from gameprob.montecarlo.shipping import receive, receive_back, send, send_back
from gameprob.montecarlo.simulation import Simulator, Source, Tally
from gameprob.replay.decks import Decks, rearrange
from gameprob.replay.generator import refuse_chances
from gameprob.replay.side_effects import check_unchanged, contents
from gameprob.rules.checks import NO_MOVE, as_moves, check_chances, is_function, unpack
from gameprob.rules.rulebook import Rules, find_move, mixture
from gameprob.rules.states import State

__all__ = ["Direct", "DirectChain", "DirectRace", "Mover", "Player", "count_numbers", "count_outcome"]

REMEMBERED_ROWS = 100_000
MOST_CUT_AT = 100_000  # different states; past these, where games were cut is not kept
Mover = Callable[[State, random.Random], tuple[State, Any] | None]  # the next state and the reward; None at the end
Player = Callable[[int, Tally], None]  # plays one game of at most so many steps, and counts it


_ONE_AT_A_TIME = threading.RLock()  # a user's function may use an outside deck; and Python's threads gain nothing here


class _Random(random.Random):
    """Python's own draws. It notes the decks that it shuffles, and refuses a mapping of chances as a population."""

    decks: Decks

    def choice(self, seq: Any) -> Any:
        if isinstance(seq, dict) and (refusal := refuse_chances(seq)):
            raise refusal
        return random.Random.choice(self, seq)

    def choices(self, population: Any, *arguments: Any, **options: Any) -> list[Any]:
        if isinstance(population, dict) and (refusal := refuse_chances(population)):
            raise refusal
        return super().choices(population, *arguments, **options)

    def shuffle(self, x: MutableSequence[Any]) -> None:
        self.decks.note(x)
        super().shuffle(order := [x[i] for i in range(len(x))])
        rearrange(x, order)


class _FromSource(_Random):
    def __init__(self, source: Source) -> None:
        self._source, self.gauss_next = source, None

    def random(self) -> float:
        return self._source()

    def getrandbits(self, k: int, /) -> int:
        """From the leading bits of a float, which are its best."""
        bits = 0
        for width in (min(24, k - done) for done in range(0, k, 24)):
            bits = bits << width | int(self._source() * 2**width)
        return bits


class Direct(Simulator):
    task = 2**12
    _copies: list[Any] | None = None  # in a worker, of the objects that were sent
    _fed: tuple[_Random, Player] | None = None  # by a source, which gives one game at a time

    @abstractmethod
    def player(self, rng: random.Random, generator: np.random.Generator | None) -> Player:
        """There is no NumPy generator if a source feeds `rng`."""

    def play(self, generator: np.random.Generator, games: int, max_steps: int, tally: Tally) -> None:
        rng = _Random(generator.bytes(32))
        with _ONE_AT_A_TIME:
            self._play(rng, self.player(rng, generator), games, max_steps, tally)

    def _play(self, rng: _Random, player: Player, games: int, max_steps: int, tally: Tally) -> None:
        """Each task finds the user's decks in their first order, so the counts are the same with any workers."""
        rng.decks = Decks()
        with _ONE_AT_A_TIME:
            try:
                for _ in range(games):
                    player(max_steps, tally)
            except TypeError as error:  # from SymPy
                refuse_symbols("Relational" in str(error) or "expression to float" in str(error), "a simulation")
                raise
            finally:
                rng.decks.restack_all()

    def play_one(self, source: Source, max_steps: int, tally: Tally) -> None:
        if self._fed is None:
            rng = _FromSource(source)
            self._fed = rng, self.player(rng, None)
        self._play(*self._fed, 1, max_steps, tally)
        self.check_size(tally)

    def check_size(self, tally: Tally) -> None:
        different = max(len(tally.outcomes), len(tally.totals))
        limits.check("states", different, "counting each different result", "Round the results, or play fewer games")
        if len(tally.cut_at) > MOST_CUT_AT:
            tally.cut_at.clear()

    @cached_property
    def _sent(self) -> tuple[bytes, list[Any]]:
        return send(dict(vars(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (type(self), self._sent[0])

    def packed(self, tally: Tally) -> Any:
        return tally if self._copies is None else send_back(tally, self._copies)

    def unpacked(self, packed: Any) -> Tally:
        if isinstance(packed, Tally):
            return packed
        tally, again = (receive_back(packed, self._sent[1]) for _ in range(2))
        for result in tally.outcomes.keys() - again.outcomes.keys():
            raise RulesError(
                f"a worker gave {brief(result)}, which equals no copy of itself, so it cannot be counted with others. "
                "Return a number, a string, a tuple, an Enum member or a frozen dataclass."
            )
        return tally  # type: ignore[no-any-return]


def _received(kind: type[Direct], message: bytes) -> Direct:
    attributes, copies = receive(message)
    vars(simulator := kind.__new__(kind)).update(attributes, _copies=copies)
    return simulator


def count_outcome(tally: Tally, outcome: Any) -> None:
    try:
        tally.outcomes[outcome] += 1
    except TypeError:
        raise RulesError(f"a result must be hashable, but {brief(outcome)} is not. Use tuples.") from None


def count_numbers(tally: Tally) -> None:
    """Results that are all numbers are totals too."""
    refuse_symbols(any(isinstance(result, sympy.Rel) for result in tally.outcomes), "a simulation")
    if all(isinstance(result, numbers.Real) for result in tally.outcomes):
        for result, count in tally.outcomes.items():
            tally.totals[_amount(result)] += count


@lru_cache(maxsize=1024, typed=True)
def _element(number: Any) -> Element:
    return read_element(number)


def _running_sums(chances: Sequence[Element]) -> list[float]:
    return as_floats(list(accumulate(chances)))


def _read_row(row: Any, state: State, move: Any) -> Any:
    """A function as it is. Otherwise the successors, the running sums of their chances, and any rewards."""
    if is_function(row):
        return row
    successors, given, rewards = unpack(row, state, move)
    check_chances(successors, chances := lift(map(_element, given)), state, move)
    return successors, _running_sums(chances), rewards


class DirectChain(Direct):
    def __init__(self, rules: Rules, start: State) -> None:
        self.rules, self.start, self._held = rules, start, contents(start)
        self._rows: dict[State, Any] = {}

    def step(self, state: State, rng: random.Random) -> tuple[State, Any] | None:
        rules, move = self.rules, NO_MOVE
        if rules.strategy is not None:
            if not (moves := as_moves(rules.moves(state), state)):
                return None
            move = self._move(rules.strategy(state), list(moves), state, rng)
            row = _read_row(moves[move], state, move)
        elif not self._rows or (row := self._rows.get(state)) is None:
            row = _read_row(rules.moves(state), state, move)
            if type(row) is tuple and row[0] and len(self._rows) < REMEMBERED_ROWS:
                self._rows[state] = row
        if type(row) is not tuple:
            after, reward = row(rng), 0
        elif row[0]:
            k = bisect_right(row[1], rng.random(), hi=len(row[0]) - 1)
            after, reward = row[0][k], row[2][k] if row[2] else 0
        else:
            return None
        return after, reward if rules.reward is None else rules.reward(state, move, after)

    def _move(self, named: Any, legal: list[Any], state: State, rng: random.Random) -> Any:
        if (place := find_move(named, legal)) is None:
            mixed = mixture(named(rng) if is_function(named) else named, legal, state)
            [place] = rng.choices(list(mixed), cum_weights=_running_sums(list(mixed.values())))
        return legal[place]

    def player(self, rng: random.Random, generator: np.random.Generator | None) -> Player:
        return partial(self._game, rng)

    def _game(self, rng: random.Random, max_steps: int, tally: Tally) -> None:
        check_unchanged(self.start, self._held)
        state, amounts = self.start, []
        for steps in range(max_steps + 1):
            if (step := self.step(state, rng)) is None:
                amounts.append(self.rules.payoff(state) if self.rules.payoff else 0)
                tally.lengths[steps] += 1
                tally.totals[_total(amounts)] += 1
                count_outcome(tally, state)
                return
            if steps < max_steps:
                state = step[0]
                amounts.append(step[1])
        tally.cut_short += 1
        with suppress(TypeError):  # not hashable
            tally.cut_at[state] += 1


def _total(amounts: list[Any]) -> Any:
    """Of what player 0 gets. It is exact, unless some amount is a float that came from a real draw."""
    shares = [_amount(x[0] if isinstance(x, tuple | list) else x) for x in amounts if type(x) is not int or x]
    if any(type(share) is float for share in shares):
        return sum(share if type(share) is float else as_floats([share])[0] for share in shares)
    return sum(shares, ZERO)


def _amount(number: Any) -> Any:
    if isinstance(number, float) and guess_float(number).sure is None:
        return float(number)
    return _element(number)


class DirectRace(Direct):
    def __init__(self, movers: list[Mover], starts: list[State], goals: list[dict[State, bool]]) -> None:
        """`goals` says, of each state in which a seat stops, whether that wins. No seat starts on a win."""
        self.movers, self.starts, self.goals, self.seats = movers, starts, goals, len(starts)

    def player(self, rng: random.Random, generator: np.random.Generator | None) -> Player:
        return partial(self._game, rng)

    def _game(self, rng: random.Random, max_steps: int, tally: Tally) -> None:
        states, plies = list(self.starts), 0
        playing = {seat for seat, state in enumerate(states) if state not in self.goals[seat]}
        for seat in cycle(range(self.seats)):
            if not playing or plies == max_steps:
                break
            if seat in playing:
                states[seat], _ = self.movers[seat](states[seat], rng)  # type: ignore[misc]
                plies += 1
                if has_won := self.goals[seat].get(states[seat]):
                    tally.wins[seat] += 1
                    playing.clear()
                elif has_won is not None:
                    playing.remove(seat)
        if playing:
            tally.cut_short += 1
        else:
            tally.lengths[plies] += 1
