"""What a run of a script has found: the value of each tally, and of each number that it printed."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gameprob.errors import GameProbError, brief
from gameprob.programs.program import Events
from gameprob.scripts.estimates import Estimate
from gameprob.scripts.functions import MOST_CELLS
from gameprob.scripts.ledger import COUNT, SUM, as_amount
from gameprob.scripts.recorders import NUMBERS, Channel
from gameprob.scripts.results import Results
from gameprob.scripts.trials import Place, Trials
from gameprob.scripts.values import Value, middle

__all__ = ["Finding", "Findings", "Refusal", "Tallied", "name_of", "tallied"]

DEVIATIONS = 8  # an estimate that is further off contradicts the value


@dataclass
class Finding:
    line: int
    quantity: str
    places: list[Place]  # of the loops that it rests on
    value: Value
    estimate: Any = None
    cell: str = ""
    contradicts: bool = False


class Refusal(NamedTuple):
    place: Place
    reason: GameProbError | str


@dataclass
class Findings:
    printed: list[Finding] = field(default_factory=list)
    tallies: list[Finding] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    doubts: list[Refusal] = field(default_factory=list)  # why other loops were not taken for loops of trials
    long_runs: list[Place] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)  # of all the loops of trials


def name_of(trials: Trials, channel: Channel) -> str:
    account, path = channel
    return account.name + "".join(f"[{brief(trials.round.original(key))}]" for key in path)


def _at(value: Any, path: tuple[Any, ...]) -> Any:
    """None for a key that is not there."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None if value is None else value[key]
    return value


def _amounts(event_amount: Callable[[Any], Any], channel: Channel) -> Callable[[Events], Any]:
    return lambda events: sum(count * event_amount(what) for (own, what), count in events if own == channel)


@dataclass
class Tallied:
    """A finding for a tally. `observe` gives the total of the script's own rounds, from all that the channel got."""

    trials: Trials
    channel: Channel
    finding: Finding
    rate: Value
    observe: Callable[[Any], Any]
    amount: Callable[[Any], Any] | None  # of each kind of event, unless the channel is set apart
    is_average: bool = False  # over the items of a list

    def compare(self, whole: Any) -> None:
        """`whole` is the number or the container, now that the loop is over."""
        account, path = self.channel
        path_in_script = tuple(map(self.trials.round.original, path))
        first, last, rounds = _at(account.first, path), _at(whole, path_in_script), self.trials.rounds
        if type(last) is list and account.uses.get(path) == "append":
            last = last[len(first or ()) :]
        elif isinstance(last, dict):
            last = [key for key, count in last.items() for _ in range(int(count - first.get(key, 0)))]
        elif not isinstance(last, list | np.ndarray):
            last = [] if last is None else [last - (first or 0)]
        self._compare_total(float(self.observe(last)), len(last) if self.is_average else rounds)

    def compare_results(self, value: Any, meaning: Any) -> None:
        """For a comprehension. Of a generator there is only what was made of it, which may be its sum."""
        trials = self.trials
        if type(value) in (list, tuple, Counter):
            self.compare(list(value.elements() if type(value) is Counter else value))
        elif type(meaning) is Estimate and meaning.rounds and meaning.value == self.rate * trials.rounds:
            is_per_round = not self.is_average or trials.count(self.channel) == 1
            self._compare_total(float(value), trials.rounds * is_per_round)

    def _compare_total(self, total: float, count: float) -> None:
        self.finding.estimate, rounds = total / count if count else None, self.trials.rounds
        if self.trials.loop.counter is None:
            self.finding.contradicts = self._is_far(abs(total - rounds * middle(self.rate)))

    def _is_far(self, gap: float) -> bool:
        """The variance is worked out only if a first guess at it leaves a doubt."""
        trials, rate = self.trials, middle(self.rate)
        if self.amount is None:
            law = trials.laws[self.channel][0]
            greatest, variance = abs(rate), lambda: float(law.total.variance(digits=3)) if law.total else math.inf
        else:
            amount = _amounts(self.amount, self.channel)
            greatest = float(max(abs(amount(events)) for events in trials.law.steps))
            variance = lambda: trials.law.variance(amount)  # noqa: E731
        gap -= DEVIATIONS * greatest + 1e-9 * trials.rounds * abs(rate)
        guess = min(abs(rate) * greatest, greatest * (greatest - abs(rate)) if self.amount else math.inf)
        if gap <= DEVIATIONS / 2 * math.sqrt(trials.rounds * max(guess, 0)):
            return False
        return gap > DEVIATIONS * math.sqrt(trials.rounds * variance())


def _is_number(item: Any) -> bool:
    return type(item) in (*NUMBERS, bool, np.bool_)


def _in_order(pairs: list[Any]) -> list[Any]:
    try:
        return sorted(pairs, key=lambda pair: pair[0])[:MOST_CELLS]
    except TypeError:
        return pairs[:MOST_CELLS]


def tallied(trials: Trials) -> Iterator[Tallied]:
    counter = trials.loop.counter
    per = "per round" if counter is None or trials.counts_every_round() else f"per 1 of {counter}"

    def row(channel: Channel, text: str, rate: Value, observe: Any, amount: Any, over: Value = None) -> Tallied:
        finding = Finding(trials.loop.line, text, [trials.place], rate if over is None else rate / over)
        return Tallied(trials, channel, finding, rate, observe, amount, is_average=over is not None)

    def sum_of(items: Any) -> float:
        return math.fsum(map(float, items))

    for account in trials.accounts():
        for _, channel in _in_order([(x[1], x) for x in trials.channels(account)]):
            name, count, items = name_of(trials, channel), trials.count(channel), trials.items(channel)
            is_apart = channel in trials.ledger.apart
            if count == 0:
                if account is not trials.counter and (not is_apart or channel in trials.laws):
                    yield row(channel, f"{name} {per}", trials.rate(channel), sum_of, None if is_apart else lambda _: 1)
                continue
            name = f"the keys of {name}" if account.uses.get(channel[1]) == "key" else name
            if count != 1 and account is not trials.counter:
                yield row(
                    channel,
                    f"length of {name} {per}",
                    count,
                    len,
                    lambda what: int(what is COUNT),
                )
            if len(items) == 1 and count != 1:
                continue
            if channel in trials.laws or (not is_apart and all(_is_number(item) for item, _ in items)):
                amount = None if is_apart else lambda what: 0 if what is COUNT else as_amount(what[1])
                yield row(channel, f"mean of {name}", trials.rate(channel), sum_of, amount, over=count)
            elif len(items) <= MOST_CELLS // 4:
                for item in dict(_in_order(items)):
                    rate = Results(trials, channel).count(item).value / trials.rounds
                    text, observe = f"share of {brief(item)} in {name}", partial(_count_of, item)
                    yield row(channel, text, rate, observe, _equal_to(trials, item), over=count)


def _count_of(item: Any, items: Any) -> int:
    return list(items).count(item)


def _equal_to(trials: Trials, item: Any) -> Callable[[Any], int]:
    return lambda what: int(what not in (SUM, COUNT) and bool(trials.round.in_users_terms(what[1]) == item))
