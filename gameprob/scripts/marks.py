"""Says which of the script's objects are estimates or results, by their identity, so the script sees no difference."""

import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from gameprob.scripts.estimates import Estimate

__all__ = ["NUMBERS", "Counts", "Marks", "Vector", "fresh"]

# Python shares its small integers, so one of those cannot be told from a constant.
_Small: Any = type("int", (int,), {"__module__": "builtins", "__slots__": (), "__reduce__": lambda x: (int, (+x,))})
NUMBERS = (int, _Small, float, np.int64, np.float64, Fraction)


class Vector(NamedTuple):
    """An array of estimates. `total` takes in the counts past its end too."""

    estimates: list[Estimate | None]
    total: Estimate | None = None


class Counts(NamedTuple):
    """A list or a dict of counts, each of which has its own mark. `total` takes in the keys that never came up."""

    total: Estimate


def fresh(value: Any) -> Any:
    """An equal number that is no other object."""
    if type(value) in (int, _Small):
        return _Small(value) if -6 < value < 257 else value + 1 - 1
    return value * 1 if type(value) in NUMBERS else value


def _contents(value: Any) -> Any:
    """It changes whenever they do. The order of a list of results does not matter."""
    if type(value) is np.ndarray:
        return value.shape, hash(value.tobytes())
    if isinstance(value, dict | type({}.values())):
        return hash(repr(value))
    if type(value) not in (list, tuple):
        return None
    try:
        return hash(frozenset(Counter(value).items()))
    except TypeError:
        return hash(repr(value))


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

    def _forget_unused(self) -> None:
        self.by_id = {key: mark for key, mark in self.by_id.items() if sys.getrefcount(mark.value) > 2}
        self._due = 2 * len(self.by_id) + 100

    def meaning(self, value: Any, function: Callable[..., Any] | None = None) -> Any:
        """None if it has none, or has changed since. For `len`, only its size must be the same."""
        if (mark := self.by_id.get(id(value))) is None:
            return None
        is_same = len(value) == mark.size if function is len and mark.size else _contents(value) == mark.contents
        return mark.meaning if is_same else None
