"""Says which of the script's objects are estimates or results, by their identity, so the script sees no difference."""

import sys
from collections import Counter, deque
from collections.abc import Callable
from enum import Enum
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from gameprob.programs.forms import fields_of
from gameprob.replay.reach import ATOMS, is_library
from gameprob.scripts.estimates import Estimate
from gameprob.scripts.recorders import NUMBERS, SmallInt

__all__ = ["MOST_MARKED", "Counts", "Marks", "Vector", "fresh", "plain"]

MOST_MARKED = 1_000  # cells of one container
_SCALARS = ATOMS | {*NUMBERS, bytes, np.bool_}
_HOLDERS: tuple[Any, ...] = (list, tuple, dict, set, frozenset, deque, type({}.values()))


class Vector(NamedTuple):
    """An array of estimates. `total` takes in the counts past its end too."""

    estimates: list[Estimate | None]
    total: Estimate | None = None


class Counts(NamedTuple):
    """A list or a dict of counts, each of which has its own mark. `total` takes in the keys that never came up."""

    total: Estimate | None


def fresh(value: Any) -> Any:
    """An equal number that is no other object."""
    if type(value) in (int, SmallInt):
        return SmallInt(value) if -6 < value < 257 else value + 1 - 1
    return value * 1 if type(value) in NUMBERS else value


def plain(value: Any) -> Any:
    """As it would be under Python."""
    return +value if type(value) is SmallInt else value


def _digest(value: Any, known: dict[int, int]) -> int:
    """Of all that it holds, at any depth. None of the user's code is run."""
    kind = type(value)
    if kind in _SCALARS:
        return hash(value) + (value == -1)  # which has the hash of -2
    if id(value) not in known:
        known[id(value)] = id(value)
        base: Any = next((x for x in _HOLDERS if issubclass(kind, x)), None)
        parts = [*(base.__iter__(value) if base else ()), *(dict.values(value) if base is dict else ())]
        if kind is SimpleNamespace or not (is_library(kind.__module__) or issubclass(kind, type | Enum)):
            parts += [*fields_of(value).items(), id(kind)]
        elif issubclass(kind, np.ndarray):
            parts = [value.shape, value.tobytes()]
        elif base is None:
            return id(value)
        known[id(value)] = hash(tuple(_digest(part, known) for part in parts))
        if kind is tuple:  # it may have been made just now, and its id be used again
            return known.pop(id(value))
    return known[id(value)]


def _contents(value: Any) -> Any:
    """It changes whenever they do. The order of a list of results does not matter."""
    if type(value) not in (list, tuple):
        return None if type(value) in NUMBERS else _digest(value, {})
    known: dict[int, int] = {}
    is_flat = _SCALARS.issuperset(map(type, value))
    counts = Counter(value if is_flat else (_digest(item, known) for item in value))
    return hash(frozenset(counts.items())), counts[-1]


class _Mark(NamedTuple):
    value: Any  # so that no other object takes its id
    meaning: Any
    contents: Any
    size: int | None


class Marks:
    def __init__(self) -> None:
        self.by_id: dict[int, _Mark] = {}
        self._due = 100

    def marked(self, value: Any, meaning: Any) -> Any:
        """The object to use in its place."""
        if type(meaning) is Estimate:
            if type(value) not in NUMBERS:
                return value
            value = fresh(value)
        size = len(value) if type(value) in (list, tuple) else None
        self.by_id[id(value)] = _Mark(value, meaning, _contents(value), size)
        if size or len(self.by_id) > self._due:
            self._forget_unused()
        return value

    def forget(self, value: Any, depth: int = 3) -> None:
        """It, and all that it holds, has no known value now. The mark stays, to say that draws bear on it."""
        if (mark := self.by_id.get(id(value))) is not None:
            self.by_id[id(value)] = mark._replace(meaning=None)
        if depth and type(value) not in ATOMS and not callable(value) and type(value) is not ModuleType:
            held = value if isinstance(value, list | tuple | dict) else fields_of(value)
            for part in (held.values() if isinstance(held, dict) else held) if len(held) <= MOST_MARKED else ():
                self.forget(part, depth - 1)

    def _forget_unused(self) -> None:
        self.by_id = {key: mark for key, mark in self.by_id.items() if sys.getrefcount(mark.value) > 2}
        self._due = 2 * len(self.by_id) + 100

    def meaning(self, value: Any, function: Callable[..., Any] | None = None) -> Any:
        """None if it has none, or has changed since. For `len`, only its size must be the same."""
        if (mark := self.by_id.get(id(value))) is None or mark.meaning is None:
            return None
        is_same = len(value) == mark.size if function is len and mark.size else _contents(value) == mark.contents
        return mark.meaning if is_same else None
