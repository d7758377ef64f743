"""A list or an array of the results of rounds, and the limits of its statistics."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sympy

from gameprob.errors import UndefinedError, brief
from gameprob.scripts.estimates import Estimate
from gameprob.scripts.ledger import as_amount
from gameprob.scripts.recorders import Channel
from gameprob.scripts.trials import Trials
from gameprob.scripts.values import Value, as_value, of_number, sign

__all__ = ["Results", "tally_of"]


def tally_of(trials: Trials, rate: Value, name: str = "") -> Estimate:
    """A long run's start bears on its mean, though not on its limit. So may draws that set the number of rounds."""
    is_mean = trials.loop.is_counted and not trials.round.carried
    return Estimate(rate * trials.rounds, frozenset({(trials, name)}), trials.rounds, is_mean, cell=name)


@dataclass(frozen=True)
class Results:
    """`view` gives those that it holds for each item that the channel got."""

    trials: Trials
    channel: Channel
    view: Callable[[Any], list[Any]] | None = None
    is_array: bool = False
    has_all: bool = True  # the view gives one for each

    def each(self, function: Callable[[Any], Any]) -> "Results":
        """An array, with the function of each item."""
        return replace(self.mapped(lambda item: [function(item)]), is_array=True, has_all=self.has_all)

    def mapped(self, view: Callable[[Any], list[Any]]) -> "Results":
        first = self.view
        both = view if first is None else lambda item: [last for own in first(item) for last in view(own)]
        return replace(self, view=both, is_array=False, has_all=False)

    def _rate(self, amount: Callable[[Any], Any]) -> Value:
        if (view := self.view) is None:
            return self.trials.rate(self.channel, amount)
        return self.trials.rate(self.channel, lambda item: sum(map(amount, view(item))))

    def _count(self) -> Value:
        return self.trials.count(self.channel) if self.has_all else self._rate(lambda _: 1)

    def _settled(self, value: Value) -> Estimate:
        return Estimate(value, frozenset({(self.trials, "")}))

    def _mean_of(self, amount: Callable[[Any], Any]) -> Value:
        if not sign(count := self._count()):
            raise UndefinedError("there are no results.")
        return self._rate(amount) / count

    def _total(self) -> Any:
        """The law of one result, if the channel is set apart and that is known."""
        law, is_single = self.trials.laws.get(self.channel, (None, False))
        return law.total if law and is_single and self.view is None else None

    def length(self) -> Estimate:
        return tally_of(self.trials, self._count())

    def sum(self) -> Estimate:
        return tally_of(self.trials, self._rate(as_amount))

    def count(self, wanted: Any) -> Estimate:
        total, name = self._total(), f"count of {brief(self.trials.round.original(wanted))}"
        if total is not None and not self.trials.loop.counter:
            return tally_of(self.trials, total.pmf(of_number(as_amount(wanted))), name)
        return tally_of(self.trials, self._rate(lambda item: int(bool(item == wanted))), name)

    def mean(self) -> Estimate:
        return self._settled(self._mean_of(as_amount))

    def variance(self) -> Estimate:
        if (total := self._total()) is not None:
            digits = self.trials.laws[self.channel][0].digits
            return self._settled(as_value(total.variance(digits=digits), digits))
        return self._settled(self._mean_of(lambda item: as_amount(item) ** 2) - self.mean().value ** 2)

    def deviation(self) -> Estimate:
        return self._settled(self.variance().value ** sympy.S.Half)

    def quantile(self, level: Value) -> Estimate:
        """Where the chance up to some result is just the level, the sample's quantile never settles."""
        if not 0 < level < 1:
            raise UndefinedError("the least and the greatest result are not followed.")
        if (total := self._total()) is not None:
            found = total.quantile(level)
            excess = total.cdf(found) - level
        else:
            found, excess = self._listed_quantile(level)
        if not sign(excess):
            raise UndefinedError("this quantile has no limit.")
        return self._settled(found)

    def _listed_quantile(self, level: Value) -> tuple[Value, Value]:
        view, excess = self.view or (lambda item: [item]), -level * self._count()
        rates = [(of_number(as_amount(x)), rate) for item, rate in self.trials.items(self.channel) for x in view(item)]
        for result, rate in sorted(rates, key=lambda pair: pair[0]):
            if sign(excess := excess + rate) >= 0:
                return result, excess
        raise UndefinedError("the law of these results is not known.")
