"""Marks the tallies of a loop that has been played, so that what the script makes of them can be followed."""

import operator
from contextlib import suppress
from typing import Any

import numpy as np

from gameprob.errors import GameProbError
from gameprob.scripts.estimates import Estimate, combined
from gameprob.scripts.findings import name_of
from gameprob.scripts.functions import MOST_CELLS, Functions
from gameprob.scripts.marks import MOST_MARKED, Counts, Marks, Vector, fresh
from gameprob.scripts.recorders import NUMBERS, Account, Channel
from gameprob.scripts.results import Results, tally_of
from gameprob.scripts.trials import Trials
from gameprob.scripts.values import of_number

__all__ = ["mark_tallies", "starts_of"]


def starts_of(trials: Trials, marks: Marks) -> dict[Account, Any]:
    """What each tally means before the loop, if earlier rounds have marked it. Then it means nothing for a while."""
    starts = {}
    for account in trials.round.tallies:
        if id(value := trials.in_script(account).get()) in marks.by_id:
            starts[account] = marks.meaning(value)
        if type(value) not in NUMBERS:
            marks.forget(value)
    return starts


def mark_tallies(trials: Trials, starts: dict[Account, Any], marks: Marks) -> None:
    for account in trials.round.tallies:
        variable = trials.in_script(account)
        with suppress(GameProbError):
            if type(account.first) in NUMBERS:
                variable.set(marks.marked(fresh(variable.get()), _sum(trials, account, starts)))
            elif account not in starts:
                _Marker(trials, marks).mark((account, ()), account.first, variable.get())


def _sum(trials: Trials, account: Account, starts: dict[Account, Any]) -> Estimate | None:
    """What it started from must be known too."""
    estimate = tally_of(trials, trials.rate((account, ())))
    if account in starts:
        return starts[account] and combined(operator.add, starts[account], estimate)  # type: ignore[no-any-return]
    if account.first == 0:
        return estimate
    is_known = account.name.rpartition(".")[2] in trials.loop.starts
    return combined(operator.add, estimate, of_number(account.first)) if is_known else None


class _Marker:
    """Only what started empty or at 0 is marked."""

    def __init__(self, trials: Trials, marks: Marks) -> None:
        self._trials, self._marks = trials, marks

    def _cell(self, channel: Channel, first: Any) -> Estimate | None:
        trials = self._trials
        is_blank = first is None or (type(first) in NUMBERS and first == 0 and id(first) not in self._marks.by_id)
        return tally_of(trials, trials.rate(channel), name_of(trials, channel)) if is_blank else None

    def _total(self, channel: Channel, first: Any) -> Estimate | None:
        """Of a container of numbers."""
        trials, (account, path) = self._trials, channel
        inner = [own for own in trials.channels(account) if own[1][: len(path)] == path]
        values = first.values() if isinstance(first, dict) else np.ravel(first) if first is not None else ()
        if any(len(own[1]) > len(path) + 1 or trials.count(own) != 0 for own in inner) or any(x != 0 for x in values):
            return None
        return tally_of(trials, sum(map(trials.rate, inner)))

    def mark(self, channel: Channel, first: Any, last: Any) -> None:
        trials, marks, (account, path) = self._trials, self._marks, channel
        use = account.uses.get(path)
        if channel in trials.ledger.ignored or use is None or id(last) in marks.by_id:
            return
        if use == "round" or (use == "append" and not first):
            marks.marked(last, Results(trials, channel, is_array=type(last) is np.ndarray))
        elif channel in trials.ledger.apart:
            if use == "key" and not any((first or {}).values()):
                Functions(marks).counted(last, Results(trials, channel))
        elif type(last) is np.ndarray:
            if last.ndim == 1 and len(last) <= MOST_CELLS:
                cells = [self._cell((account, (*path, k)), first[k]) for k in range(len(last))]
                marks.marked(last, Vector(cells, self._total(channel, first)))
        elif use == "key" and len(last) <= MOST_MARKED:
            self._mark_each(channel, first, last)

    def _mark_each(self, channel: Channel, first: Any, last: Any) -> None:
        trials, (account, path) = self._trials, channel
        keys = {trials.round.original(x[len(path)]): x[len(path)] for x in account.held if x[:-1] == path and x}
        for key, value in list(last.items() if isinstance(last, dict) else enumerate(last)):
            own = keys.get(key, key)
            inner, start = (account, (*path, own)), first.get(own) if isinstance(first, dict) else first and first[key]
            if type(value) not in NUMBERS:
                self.mark(inner, start, value)
            elif (estimate := self._cell(inner, start)) is not None:
                last[key] = self._marks.marked(value, estimate)
        total = self._total(channel, first)
        self._marks.marked(last, Counts(total) if isinstance(last, dict) else Vector([], total))
