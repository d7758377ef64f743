"""What rewritten code calls in place of some library functions, so that its values can be frozen, or be stand-ins."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinMethodType
from typing import Any

from gameprob import limits
from gameprob.programs.forms import PlainObject
from gameprob.programs.states.countdowns import Countdown
from gameprob.programs.states.flags import Flags
from gameprob.programs.states.labels import Label
from gameprob.programs.states.plans import FEW, StandIn, Undecided
from gameprob.programs.states.tallies import adds_in_turn
from gameprob.programs.states.unordered import Bag, Container, OrderlessSet

__all__ = ["Helpers", "construct", "substitute_for"]

MOST_LISTED = 1_000  # combinations; more are left to itertools, and cannot be frozen


def construct(kind: Any, /, *arguments: Any, **options: Any) -> Any:
    """A call of a class, in a form that can be rewritten."""
    made = object.__new__(kind)
    made.__init__(*arguments, **options)
    return made


def _fold(name: str, parts: tuple[Any, ...], term: Any) -> tuple[Any, ...]:
    """Terms whose sum, min or max is that of all so far."""
    terms = (*parts, term)
    if name != "sum":
        return ((min if name == "min" else max)(terms),)
    return (sum(terms),) if all(map(adds_in_turn, terms)) else terms


class Helpers:
    """What rewritten code needs, under names that the user cannot have taken."""

    fold = staticmethod(_fold)
    iter, next, list, set, dict = iter, next, list, set, dict
    end = object()  # of a loop

    @staticmethod
    def rounds(items: Any) -> Any:
        """An iterator whose items will not be read."""
        is_long = type(items) is range and items[FEW:] and not items[limits.current().values :]
        return Countdown(len(items)) if is_long else iter(items)

    @staticmethod
    def contains(item: Any, items: Any) -> bool:
        if issubclass(type(item), Undecided) and type(items) in (set, frozenset, dict, range, str):
            return item.is_in(items)  # type: ignore[no-any-return]
        return item in items

    walked: Any = None  # what a comprehension is going through in some order, and gives up if it raises
    has_own_methods = False  # with the names of those that a pure comprehension may call

    def unordered(self, items: Any) -> Any:
        """The same as a stand-in whose order is not kept, or None."""
        items = items.unordered() if type(items) is Flags else items
        if self.has_own_methods or not (issubclass(type(items), Container) and items.is_orderless):
            return None
        self.walked = items
        return items

    def bag(self, source: Any, items: Any) -> Any:
        """What a comprehension has made of one."""
        self.walked = None
        return source.mapped(items)


class _Count(PlainObject):
    def __init__(self, start: Any = 0, step: Any = 1) -> None:
        self.count, self.step = start, step

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        count, self.count = self.count, self.count + self.step
        return count


class _Cycle(PlainObject):
    def __init__(self, items: Iterable[Any]) -> None:
        self.source: Iterator[Any] | None = iter(items)
        self.items: list[Any] = []
        self.place = 0

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        for item in self.source or ():
            self.items.append(item)
            return item
        self.source = None
        if not self.items:
            raise StopIteration
        item, self.place = self.items[self.place], (self.place + 1) % len(self.items)
        return item


class _Enumerate(PlainObject):
    def __init__(self, items: Iterator[Any], start: int = 0) -> None:
        self.items, self.count = items, start

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> tuple[Any, Any]:
        item, count, self.count = next(self.items), self.count, self.count + 1
        return count, item


def _enumerate(iterable: Any, *arguments: Any, **options: Any) -> Iterator[Any]:
    """Where it has no end, its count may have to be a tally."""
    return (_Enumerate if type(iterable) in (_Count, _Cycle) else enumerate)(iterable, *arguments, **options)


def _int(*arguments: Any, **options: Any) -> Any:
    is_label = len(arguments) == 1 and type(arguments[0]) is Label and not options
    return arguments[0].converted(None) if is_label else int(*arguments, **options)


def _listed(function: Callable[..., Iterator[Any]]) -> Callable[..., Iterator[Any]]:
    """For those that read their arguments at once."""

    def listed(*arguments: Any, **options: Any) -> Iterator[Any]:
        firsts = tuple(itertools.islice(walk := function(*arguments, **options), MOST_LISTED))
        return iter(firsts) if len(firsts) < MOST_LISTED else itertools.chain(firsts, walk)

    return listed


def _of_labels(items: Any) -> Bag:
    domain = next(item.domain for item in items if type(item) is Label)
    return Bag(domain.plan, list(items))


def _set_method(method: Any) -> Callable[..., Any]:
    """One that does not change its set."""

    def call(*others: Any) -> Any:
        if len(others) != 1 or not issubclass(type(other := others[0]), Container):
            return method(*others)
        other = other.builtin(set)
        own = OrderlessSet(other.plan, method.__self__) if type(other) is OrderlessSet else method.__self__
        return getattr(own, method.__name__)(other)

    return call


def _asking_stand_ins(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        if len(arguments) == 1 and not options:
            [items] = arguments
            if issubclass(type(items), StandIn) and hasattr(type(items), "builtin"):
                return items.builtin(function)
            if function in (set, Counter) and type(items) in (list, tuple) and Label in map(type, items):
                return _of_labels(items).builtin(function)
        if function is sorted and len(arguments) == 1 and [*options] == ["reverse"]:
            items = arguments[0]
            return sorted(
                call(items) if issubclass(type(items), Container) and items.is_orderless else items, **options
            )
        return function(*arguments, **options)

    return call


_FINITE = (itertools.product, itertools.permutations, itertools.combinations, itertools.combinations_with_replacement)
_SUBSTITUTES: dict[int, Callable[..., Any]] = {  # under the id of the original
    id(itertools.count): _Count,
    id(itertools.cycle): _Cycle,
    id(enumerate): _enumerate,
    id(int): _int,
    **{id(function): _listed(function) for function in _FINITE},
    **{
        id(function): _asking_stand_ins(function)
        for function in (len, sum, min, max, any, all, sorted, list, tuple, set, Counter)
    },
}
_SET_METHODS = ("difference", "intersection", "isdisjoint", "issubset", "issuperset")


def substitute_for(function: Any) -> Callable[..., Any] | None:
    if type(function) is BuiltinMethodType and type(function.__self__) is set and function.__name__ in _SET_METHODS:
        return _set_method(function)
    return _SUBSTITUTES.get(id(function))
