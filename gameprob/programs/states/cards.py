"""The stand-in for a card of which the program reads only a part, such as its suit, or whether it is an ace.

The cards of a deck start as one *group*. A card that is dealt stands for any member of its group, and does what it is
asked to each of them. Where the answers differ and the program needs one, the group is split by those answers.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from enum import Enum
from functools import partial
from itertools import count
from types import FunctionType, MethodType
from typing import Any, NoReturn

from gameprob.programs.forms import Form, fields_of, held, layout
from gameprob.programs.states.plans import Planner, Undecided
from gameprob.programs.states.unordered import is_plain, spelling

__all__ = ["Group", "Partition"]

MOST_ADDITIONS = 3  # of cards to a deck; one that keeps getting new ones is left as it is
_TOLD_BY_IDENTITY = (bool, type(None), Enum)
_METHODS = frozenset({"count", "endswith", "index", "isdigit", "lower", "startswith", "strip", "upper"})
_OURS = ("apply", "frozen", "give_up", "is_in", "spelling", "_group", "_values")  # they would hide a card's own
_numbers = count()


def _key(item: Any) -> tuple[type, str]:
    return type(item), spelling(item if is_plain(item) else tuple(fields_of(item).items()))


class Partition:
    """Of the cards that one shuffle or sample has been given. An object is a card if its class is `is_constant`."""

    def __init__(self, planner: Planner, is_constant: Callable[[Any], bool]) -> None:
        self.planner, self._is_constant = planner, is_constant
        self._groups: dict[Hashable, Group] = {}
        self._additions = 0
        self.is_whole = False

    def _is_card(self, item: Any) -> bool:
        if issubclass(type(item), Undecided):
            item.give_up()
        if type(item) not in (int, str, tuple) and any(hasattr(type(item), x) or x in fields_of(item) for x in _OURS):
            return False
        if is_plain(item):
            return not isinstance(item, _TOLD_BY_IDENTITY)
        is_object = layout(type(item))[0] is object and type(item) is not object  # type: ignore[arg-type]
        return is_object and self._is_constant(item) and all(map(is_plain, fields_of(item).values()))

    def groups(self, items: list[Any]) -> list[Any]:
        """That of each, or the items themselves."""
        if self.is_whole or not all(map(self._is_card, items)):
            return items
        keys = list(map(_key, items))
        if new := {key: item for key, item in zip(keys, items) if key not in self._groups}:
            self._additions += 1
            self.is_whole = self._additions > MOST_ADDITIONS
            self.make_group(list(new.values()))
            if self.is_whole:
                self.planner.revise()
        return [self._groups[key] for key in keys]

    def cards(self) -> list[Any]:
        cards = (group.card() for group in self._groups.values() if not self.is_whole)
        return [card for card in cards if type(card) is _Unread]

    def make_group(self, members: list[Any]) -> None:
        self._groups |= dict.fromkeys(map(_key, members), Group(self, members))


class Group:
    """`outcomes` has what each operation has given, so that it is worked out once."""

    def __init__(self, partition: Partition, members: list[Any]) -> None:
        self.partition, self.members, self.number = partition, members, next(_numbers)
        self.outcomes: dict[Hashable, Any] = {}
        self.form = held(self)

    def __repr__(self) -> str:
        return _key(self.members[0])[1]

    def card(self) -> Any:
        """A new one each time, since a list takes an object to equal itself."""
        [first, *others] = self.members
        return _Unread(self, self.members) if others or not is_plain(first) else first

    def split(self, answers: list[Any]) -> NoReturn:
        parts = defaultdict(list)
        for member, answer in zip(self.members, answers):
            parts[answer].append(member)
        self.partition.is_whole |= len(parts) == 1
        for part in parts.values():
            self.partition.make_group(part)
        self.partition.planner.revise()


class _Unread(Undecided):
    """A card, or something worked out from one. It has a value for each member of its group."""

    __slots__ = ("_group", "_values")

    def __init__(self, group: Group, values: list[Any]) -> None:
        self._group, self._values = group, values

    def give_up(self) -> NoReturn:
        self._group.split(list(map(_key, self._values)))

    def _outcome(self, operation: Callable[[Any], Any]) -> Any:
        """The one answer, or the list of them all. No code of the user's is run."""
        try:
            answers = list(map(operation, self._values))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            self.give_up()
        if not all(map(is_plain, answers)):
            self.give_up()
        keys = list(map(_key, answers))
        if len(set(keys)) == 1:
            return answers[0]
        return self._group.split(keys) if any(isinstance(x, _TOLD_BY_IDENTITY) for x in answers) else answers

    def _each(self, name: Hashable, operation: Callable[[Any], Any]) -> Any:
        known = self._group.outcomes
        if (key := (id(self._values), name)) not in known:
            known[key] = self._outcome(operation)
        if type(outcome := known[key]) is not list:
            return outcome
        self._group.partition.planner.undecided = part = _Unread(self._group, outcome)
        return part

    def _are_built_in(self) -> bool:
        return self._each(_is_built_in, _is_built_in)  # type: ignore[no-any-return]

    def apply(self, operation: Callable[..., Any], *others: Any) -> Any:
        """To a value and some constants."""
        if not (self._are_built_in() and all(map(_is_built_in, others))):
            self.give_up()
        return self._each((operation, *map(spelling, others)), lambda value: operation(value, *others))

    def is_in(self, items: Any) -> bool:
        if not (self._are_built_in() and all(map(_is_built_in, [items] if type(items) in (str, range) else items))):
            self.give_up()
        return self._outcome(items.__contains__)  # type: ignore[no-any-return]

    def __len__(self) -> int:
        return length if type(length := self.apply(len)) is int else length.give_up()  # type: ignore[no-any-return]

    def __bool__(self) -> bool:
        return self.apply(bool)  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Any]:
        return iter([self.apply(operator.getitem, place) for place in range(len(self))])

    def __getattr__(self, name: str) -> Any:
        kinds = set(map(type, self._values))
        if kinds == {str} and name in _METHODS:
            return partial(self.apply, getattr(str, name))
        if name.startswith("__") or len(kinds) > 1:
            self.give_up()
        own = next((vars(kind)[name] for kind in kinds.pop().__mro__ if name in vars(kind)), None)
        if type(own) is FunctionType and all(name not in fields_of(value) for value in self._values):
            return MethodType(own, self)
        if type(own) is property:
            return own.fget(self)  # type: ignore[misc]
        is_field = name in getattr(self._values[0], "_fields", ()) or name in fields_of(self._values[0])
        return self._each(name, operator.attrgetter(name)) if is_field else self.give_up()

    def spelling(self) -> str:
        return f"card {self._group.number}" if self._values is self._group.members else self.give_up()

    def frozen(self, freezer: Any, plan: Any) -> Form:
        self.spelling()
        return _thaw_card, self._group


def _is_built_in(value: Any) -> bool:
    """Whether its operators are Python's own."""
    if issubclass(type(value), tuple):
        own = {name for kind in type(value).__mro__[:-2] for name in vars(kind)}
        return own.isdisjoint(_DUNDERS) and all(map(_is_built_in, tuple.__iter__(value)))
    return type(value) in (int, str, bool, float, type(None), slice, range)


def _thaw_card(thawer: Any, group: Group) -> Any:
    return thawer.numbered(group.card())


def _operator(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: self.apply(operation, other)


_NAMES = ("eq", "ne", "lt", "le", "gt", "ge", "getitem", "contains", "add", "sub", "mod", "floordiv", "and", "rshift")
_DUNDERS = frozenset(f"__{name}__" for name in (*_NAMES, "len", "iter", "bool", "hash"))
for _name in _NAMES:
    setattr(_Unread, f"__{_name}__", _operator(getattr(operator, f"__{_name}__")))
