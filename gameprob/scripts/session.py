"""Decides which loops of a running script are loops of trials, solves them, and marks their tallies afterwards."""

import ast
import gc
import inspect
import warnings
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

from gameprob import limits
from gameprob.errors import GameProbError, TooLargeError, brief
from gameprob.programs.rewriting.source import codes_in
from gameprob.programs.snapshot import Variable
from gameprob.replay.reach import ATOMS
from gameprob.scripts.branches import Doubt
from gameprob.scripts.findings import Findings, Refusal, Tallied, tallied
from gameprob.scripts.ledger import Dismissed, NotAlike
from gameprob.scripts.loops import Loop, Scope, assigned, mentioned
from gameprob.scripts.marking import mark_tallies, starts_of
from gameprob.scripts.marks import Marks, plain
from gameprob.scripts.results import Results
from gameprob.scripts.steady import Steadiness
from gameprob.scripts.trials import Place, Trials

__all__ = ["LEAST_ROUNDS", "Session"]

LEAST_ROUNDS = 100
MOST_CASES = 1_000  # a longer loop whose rounds are not alike is not searched for loops of trials
TRIES = 3  # after so many runs of a loop have been too large or no trials, the rest are left alone


def _numbers(items: Any) -> range | None:
    """The rounds of a loop over these, unless they are not mere numbers in turn."""
    if type(items).__module__.startswith("tqdm"):
        items = items.iterable
    if type(items) is np.ndarray and items.ndim == 1 and np.array_equal(items, np.arange(len(items))):
        return range(len(items))
    return items if type(items) is range and not items[10**15 :] else None


def _label(value: Any) -> Any:
    """For a value that may tell one run of a loop from another."""
    value = value.item() if isinstance(value, np.generic) else plain(value)
    if type(value) in ATOMS:
        return str(value) if type(value) is float and not np.isfinite(value) else value
    if isinstance(value, Enum | type) or type(value) is FunctionType:
        return value.name if isinstance(value, Enum) else value.__name__
    return brief(value) if type(value) in (tuple, list) and ATOMS.issuperset(map(type, value)) else ...


class Session:
    def __init__(
        self, tree: ast.Module, codes: tuple[CodeType, CodeType], digits: int | None, marks: Marks, line: int | None
    ) -> None:
        """`codes` are those of the script as it was written, and as it is run."""
        self._line = line
        self.findings, self.is_solving, self._digits, self._marks = Findings(), False, digits, marks
        written = {(code.co_qualname, code.co_firstlineno, code.co_freevars): code for code in codes_in(codes[0])}
        run = (x for x in codes_in(codes[1]) if x.co_name.isidentifier())
        self._codes = {id(x): (x, written.get((x.co_qualname, x.co_firstlineno, x.co_freevars), x)) for x in run}
        self.file, self._swapped = codes[0].co_filename, list[tuple[FunctionType, CodeType]]()
        self._enclosing = [
            x for x in ast.walk(tree) if isinstance(x, ast.For | ast.While | ast.ListComp | ast.DictComp)
        ]
        self._failures: Counter[Loop] = Counter()
        self._sizes: set[tuple[str, int]] = set()  # each name that says how many rounds a loop had, with its value
        self._solved = 0
        self._frame: FrameType | None = None  # in which a loop is being played
        self._trials: Trials | None = None
        self._rows: list[Tallied] = []
        self._starts: dict[Any, Any] = {}
        self._made: Any = None
        self._tallies: dict[str, Variable] = {}  # the latest of each name
        self._drawn = Steadiness(tree).drawn

    def _as_written(self) -> None:
        """Give each of the script's functions the code that the user wrote."""
        for function in gc.get_referrers(*(code for code, _ in self._codes.values())):
            if type(function) is FunctionType and id(function.__code__) in self._codes:
                self._swapped.append((function, function.__code__))
                function.__code__ = self._codes[id(function.__code__)][1]

    def _instrumented(self, count: int = 0) -> None:
        while len(self._swapped) > count:
            function, code = self._swapped.pop()
            function.__code__ = code

    @contextmanager
    def _solving(self) -> Iterator[None]:
        limits.check("loops", self._solved + 1, "this script")
        self._solved, self.is_solving, count = self._solved + 1, True, len(self._swapped)
        try:
            self._as_written()
            with warnings.catch_warnings(action="ignore"):
                yield
        finally:
            self.is_solving = False
            self._instrumented(count)

    def is_rounds(self, text: str, value: Any) -> bool:
        return type(value) is int and (text, value) in self._sizes

    def _place(self, loop: Loop, rounds: int, frame: FrameType) -> Place:
        place = Place(loop.line, rounds)
        for own in [x for x in _stack(frame) if x.f_code.co_filename == self.file][::-1]:
            line, values = loop.line if own is frame else own.f_lineno, own.f_globals | own.f_locals
            for node in self._enclosing:
                is_other = (node.lineno, node.col_offset) != (loop.node.lineno, loop.node.col_offset)
                if (
                    is_other
                    and node.lineno <= line <= (node.end_lineno or 0)
                    and node.lineno >= own.f_code.co_firstlineno
                ):
                    place.variables |= {x: _label(values[x]) for x in _variables_of(node) if x in values}
            arguments = inspect.getargs(own.f_code).args if own.f_code.co_name.isidentifier() else []
            place.arguments |= {name: _label(values[name]) for name in arguments if name in values}
        place.variables = {name: x for name, x in place.variables.items() if x is not ...}
        place.arguments = {name: x for name, x in place.arguments.items() if x is not ...}
        return place

    def begin(self, loop: Loop, items: Any, names: Callable[[], Any], frame: FrameType) -> bool:
        """Whether it is a loop of trials, with or without an answer. If so, no loop within it is."""
        if self._frame is not None and self._frame in _stack(frame.f_back):
            return False
        self.abandon(self._frame)  # an error may have ended a comprehension
        if self._line not in (None, loop.line):
            return False
        numbers = None
        if loop.counter is None:
            rounds = len(numbers) if (numbers := _numbers(items)) else 0
        else:
            try:
                rounds = items()
            except Exception:
                rounds = 0
        if not isinstance(rounds, int | float) or not LEAST_ROUNDS <= rounds < 10**15 or rounds % 1:
            return False
        if self._failures[loop] >= TRIES and not any(x.place.line == loop.line for x in self.findings.refusals):
            return False
        trials = Trials(loop, self._place(loop, int(rounds), frame), self._digits, self._solving)
        scope, code = Scope.of(names), frame.f_code
        if (
            others := mentioned([loop.node])
            & {*code.co_varnames, *code.co_cellvars, *code.co_freevars} - scope.cells.keys()
        ):
            if not others.issubset(code.co_varnames) or not others.isdisjoint(code.co_cellvars):
                return False
            values = frame.f_locals
            scope.cells |= {name: CellType(values[name]) if name in values else CellType() for name in others}
        if not self._solve(trials, scope, numbers):
            return False
        if self._trials is None:
            self.doubt(loop.doubt, frame)
        self._frame = frame
        self._as_written()
        return True

    def _solve(self, trials: Trials, scope: Scope, numbers: range | None) -> bool:
        loop, findings = trials.loop, self.findings
        reason: Any = "it was too large in the runs before."
        try:
            if self._failures[loop] < TRIES:
                with self._solving():
                    trials.solve(scope, numbers)
                    self._rows, reason = list(tallied(trials)), None
        except NotAlike as error:
            self._failures[loop] += 1
            if not error.args or trials.rounds <= MOST_CASES:
                findings.doubts += [Refusal(trials.place, reason) for reason in error.args]
                return False
            reason = str(error)
        except (GameProbError, Dismissed) as error:
            self._failures[loop] += isinstance(error, TooLargeError)
            reason = error if isinstance(error, GameProbError) else str(error)
        except (Exception, SystemExit) as error:
            reason = f"some round, however unlikely, raises {type(error).__name__}: {error}."
        findings.places.append(trials.place)
        if reason is not None:
            findings.refusals.append(Refusal(trials.place, reason))
            return True
        self._trials, self._starts = trials, starts_of(trials, self._marks)
        trials.place.variables |= self._given(trials)
        findings.tallies += [row.finding for row in self._rows]
        findings.long_runs += [trials.place] * bool(trials.round.carried)
        head = loop.node.test if loop.counter else getattr(loop.node, "generators", [loop.node])[0].iter
        for part in ast.walk(head):
            if isinstance(part, ast.Name | ast.Attribute) and scope.value(part) is not None:
                self._sizes.add((ast.unparse(part), trials.rounds))
        return True

    def _given(self, trials: Trials) -> dict[str, Any]:
        """The variables that the rounds read, and that earlier draws have set."""
        found = trials.round.constants().items()
        labels = {name: _label(x) for name, x in found if name in self._drawn or id(x) in self._marks.by_id}
        return {name: "as drawn" if label is ... else label for name, label in labels.items()}

    def doubt(self, doubt: Doubt, frame: FrameType) -> None:
        values = ChainMap(frame.f_locals, frame.f_globals)
        for value in [values.get(name) for name in doubt.variables | doubt.tallies]:
            self._marks.forget(value)
        for name in doubt.tallies & self._tallies.keys():
            self._marks.forget(self._tallies[name].get())

    def results(self) -> Results | None:
        """Of the comprehension that has just been solved."""
        trials = self._trials
        return Results(trials, (trials.ledger.results, ())) if trials and trials.loop.own else None

    def note_results(self, made: Any) -> None:
        self._made = made

    def abandon(self, frame: FrameType | None) -> None:
        if frame is self._frame:
            self._frame = self._trials = self._made = None
            self._instrumented()

    def end(self, frame: FrameType, value: Any) -> None:
        """For a comprehension, `value` is what it came to."""
        trials, made = self._trials, self._made
        if frame is not self._frame:
            return
        self.abandon(frame)
        if trials is None:
            return
        meaning = None
        with suppress(Exception):
            meaning = self._marks.meaning(value)
        for row in self._rows:
            with suppress(Exception):
                if (account := row.channel[0]).variables:
                    row.compare(trials.in_script(account).get())
                else:
                    row.compare_results(made if type(made) is list else value, meaning)
        with suppress(Exception, Dismissed):
            mark_tallies(trials, self._starts, self._marks)
        self._tallies |= {x.name.rpartition(".")[2]: trials.in_script(x) for x in trials.round.tallies}


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _variables_of(node: Any) -> list[str]:
    if isinstance(node, ast.While):
        return sorted(mentioned([node.test]) & assigned(node.body))
    targets = [part.target for part in getattr(node, "generators", [node])]
    return [x.id for target in targets for x in ast.walk(target) if isinstance(x, ast.Name) and x.id != "_"]
