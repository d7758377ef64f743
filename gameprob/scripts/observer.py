"""The hooks that an instrumented script calls. Whatever goes wrong in them, the script goes on as it would."""

import operator
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

import numpy as np

from gameprob.replay.reach import ATOMS
from gameprob.scripts.estimates import Estimate
from gameprob.scripts.findings import Finding
from gameprob.scripts.functions import METHODS, MOST_CELLS, NAMES, Constant, Functions
from gameprob.scripts.instrumenting import OBSERVER, Instrumenter, Site
from gameprob.scripts.ledger import Dismissed
from gameprob.scripts.loops import Scope
from gameprob.scripts.marks import Marks, Vector, fresh, plain
from gameprob.scripts.results import Results
from gameprob.scripts.session import Session
from gameprob.scripts.views import view_of

__all__ = ["Observer"]

_BOUND = (BuiltinMethodType, MethodType)
_SHOWING = (print, str, format, repr)


def _call(function: Any, /, *arguments: Any, **options: Any) -> Any:
    return function(*arguments, **options)


class _Indexed:
    def __init__(self, array: Any, item: Callable[[Any, Any], Any]) -> None:
        self._array, self._item = array, item

    def __getitem__(self, key: Any) -> Any:
        return self._item(self._array, key)


class Observer:
    def __init__(self, instrumented: Instrumenter, session: Session, marks: Marks) -> None:
        self._loops, self._sites, self._session = instrumented.loops, instrumented.sites, session
        self._doubts, self._file = instrumented.doubts, session.file
        self._marks, self._functions = marks, Functions(marks)
        self._home, self._waiting = (os.getpid(), threading.get_ident()), threading.local()
        self._results: Results | None = None  # of the comprehension that is about to run
        self._callers: dict[int, Callable[..., Any]] = {}
        self._shown: set[Any] = set()

    def _is_active(self) -> bool:
        return self._home == (os.getpid(), threading.get_ident()) and not self._session.is_solving

    def enter(self, number: int, items: Any, names: Callable[[], Any]) -> bool:
        """Whether the loop is to run as it was written."""
        loop, is_plain = self._loops[number], False
        if self._is_active():
            self._results = None
            if id(items) in self._marks.by_id and loop.own and type(results := self._marks.meaning(items)) is Results:
                with suppress(Exception, Dismissed):
                    view = view_of(loop, Scope.of(names))
                    self._results = view and results.mapped(view)
                is_plain = True
            elif is_plain := self._session.begin(loop, items, names, sys._getframe(1)):
                self._results = self._session.results()
        self._waiting.items = items
        return is_plain

    def items(self) -> Any:
        return vars(self._waiting).pop("items")

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if error is None:
            self.leave(None)
        else:
            self._session.abandon(sys._getframe(1))

    def results(self, made: Any) -> Any:
        """A generator is yet to run."""
        results, self._results = self._results, None
        self._session.note_results(made)
        return self._marks.marked(made, results) if results else made

    def leave(self, value: Any) -> Any:
        self._session.end(sys._getframe(1 + (value is None)), value)
        return value

    def doubt(self, number: int) -> None:
        if self._marks.by_id and self._is_active():
            with suppress(Exception):
                self._session.doubt(self._doubts[number], sys._getframe(1))

    def unmarked(self, value: Any) -> Any:
        """For one that luck may have picked."""
        if type(value) is tuple and any(id(part) in self._marks.by_id for part in value):
            return tuple(map(self.unmarked, value))
        if id(value) not in self._marks.by_id or type(self._marks.meaning(value, len)) is not Estimate:
            return value
        return self._marks.marked(fresh(value), None)

    def indexed(self, value: Any) -> Any:
        if type(value) is np.ndarray and id(value) in self._marks.by_id and len(value) <= MOST_CELLS:
            return _Indexed(value, self._item)
        return value

    def _item(self, array: Any, key: Any) -> Any:
        result = array[key]
        with suppress(Exception):
            if type(vector := self._marks.meaning(array)) is Vector and self._is_active():
                return self._functions.item(result, vector, key)
        return result

    def _at(self, site: Site) -> Callable[..., Any]:
        """A function that makes a call as if from the script's line, so that a warning names that."""
        if site.line not in self._callers:
            code = _call.__code__.replace(co_filename=self._file, co_firstlineno=site.line - 1, co_name=OBSERVER)
            self._callers[site.line] = FunctionType(code, vars(sys.modules["__main__"]))
        return self._callers[site.line]

    def _operands(self, site: Site, values: Any, function: Any = None) -> list[Any]:
        found = []
        for value, text, is_steady in zip(values, site.texts, site.are_steady):
            is_constant = id(value) not in self._marks.by_id and (is_steady or self._session.is_rounds(text, value))
            found.append(Constant(value) if is_constant else self._marks.meaning(value, function))
        return found

    def operate(self, number: int, left: Any, right: Any) -> Any:
        site, marked = self._sites[number], self._marks.by_id
        if type(left) is str and site.operation is operator.mod:
            self._show_all(site._replace(texts=site.texts[1:]), right if type(right) is tuple else [right])
        if (id(left) not in marked and id(right) not in marked) or not self._is_active():
            is_simple = type(left) in ATOMS and type(right) in ATOMS
            return site.in_place(left, right) if is_simple else self._at(site)(site.in_place, left, right)
        operands = self._operands(site, (left, right))
        result = self._at(site)(site.in_place, plain(left), plain(right))
        with suppress(Exception, Dismissed):
            return self._functions.operated(site.operation, result, *operands)
        return result

    def negate(self, value: Any) -> Any:
        result = -value
        if id(value) in self._marks.by_id and self._is_active():
            with suppress(Exception, Dismissed):
                return self._functions.operated(operator.mul, result, self._marks.meaning(value), Constant(-1))
        return result

    def callee(self, number: int, function: Any) -> Any:
        """What to call in its place."""
        site, owner = self._sites[number], function.__self__ if type(function) in _BOUND else None
        if any(function is x for x in _SHOWING) or (type(owner) is str and function.__name__ == "format"):
            return partial(self._showing, site, function)
        if function is type and len(site.texts) == 1:
            return lambda value: type(plain(value))
        if id(function) in NAMES:
            return partial(self._call, site, NAMES[id(function)], function, ())
        if id(owner) in self._marks.by_id and getattr(function, "__name__", None) in METHODS:
            return partial(self._call, site, METHODS[function.__name__], function, (owner,))
        return function

    def _call(self, site: Site, name: str, function: Any, owner: Any, /, *arguments: Any, **options: Any) -> Any:
        result = self._at(site)(function, *map(plain, arguments) if name != "extreme" else arguments, **options)
        if not self._is_active() or (
            name != "extreme" and not any(id(x) in self._marks.by_id for x in (*owner, *arguments))
        ):
            return result
        with suppress(Exception, Dismissed):
            operands = [*map(self._marks.meaning, owner), *self._operands(site, arguments, function)]
            if name == "int" and type(arguments[0]) not in (float, np.float64) and result == arguments[0]:
                name = "float"
            return self._functions.called(name, result, operands, options)
        return result

    def _showing(self, site: Site, function: Any, /, *arguments: Any, **options: Any) -> Any:
        self._show_all(site, [*arguments, *options.values()])
        return function(*arguments, **options)

    def show(self, number: int, value: Any) -> Any:
        self._show_all(self._sites[number], [value])
        return value

    def _show_all(self, site: Site, values: Any) -> None:
        if self._marks.by_id and self._is_active():
            texts = site.texts if len(site.texts) == len(values) else [", ".join(site.texts)] * len(values)
            for text, value in zip(texts, values):
                with suppress(Exception, Dismissed):
                    self._show(site.line, text, value)

    def _show(self, line: int, text: str, value: Any, depth: int = 0) -> None:
        meaning = self._marks.meaning(value, len)
        if type(meaning) is Estimate:
            self._record(line, text, value, meaning)
        elif type(meaning) is Vector:
            for estimate, number in zip(meaning.estimates, value):
                self._record(line, text, number, estimate)
        elif isinstance(value, dict | list | tuple) and len(value) <= MOST_CELLS and depth < 3:
            for part in dict.values(value) if isinstance(value, dict) else value:
                self._show(line, text, part, depth + 1)

    def _record(self, line: int, text: str, number: Any, estimate: Estimate | None) -> None:
        if estimate is None or (estimate.rounds and not estimate.is_mean):
            return
        if (key := (line, text, estimate.sources, estimate.value)) not in self._shown:
            self._shown.add(key)
            places = list({id(trials): trials.place for trials, _ in estimate.sources}.values())
            cells = sorted({name for _, name in estimate.sources if name and name not in (text, estimate.cell)})
            quantity = f"mean of {estimate.cell or text}" if estimate.rounds else text
            cell = ", ".join(cells[:3]) + ", ..." * (len(cells) > 3)
            self._session.findings.printed.append(Finding(line, quantity, places, estimate.value, number, cell))
