"""Says which of the script's objects are estimates or results, by their identity, so the script sees no difference."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Collection
from enum import Enum
from itertools import chain, repeat
from operator import eq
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


def _opener(kind: type) -> Callable[[Any], Collection[Any]]:
    """It gives all that a value of this kind holds, and runs none of the user's code."""
    base: Any = next((x for x in _HOLDERS if issubclass(kind, x)), None)
    has_fields = kind is SimpleNamespace or not (is_library(kind.__module__) or issubclass(kind, type | Enum))

    def parts(value: Any) -> list[Any]:
        found = [*base.__iter__(value), *(dict.values(value) if base is dict else ())] if base else []
        return [*found, *(fields := fields_of(value)), *fields.values(), kind] if has_fields else found

    if issubclass(kind, np.ndarray):
        return lambda value: [*value.shape, value.tobytes()]
    return tuple if kind in (list, tuple) else parts


def _contents(value: Any) -> Any:
    """It changes whenever they do, at any depth. The order of a list of plain results does not matter."""
    if type(value) in NUMBERS:
        return None
    if type(value) in (list, tuple) and _SCALARS.issuperset(map(type, value)):
        counts = Counter(value)
        return hash(frozenset(counts.items())), counts[-1]  # which has the hash of -2
    digests, layer, seen = [], [value], set[int]()
    while layer:
        holders = {id(x): x for x in layer if type(x) not in _SCALARS and id(x) not in seen}
        seen.update(holders)
        shown = tuple([x if type(x) in _SCALARS else id(x) for x in layer])
        openers = {kind: _opener(kind) for kind in set(map(type, holders.values()))}
        held = [openers[type(x)](x) for x in holders.values()]
        digests.append((hash(shown), tuple(map(eq, shown, repeat(-1))), *map(len, held)))
        layer = list(chain.from_iterable(held))
    return hash(tuple(digests))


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
