"""The stand-in for a uniform draw that is only tested for equality, as a birthday is. This is symmetry reduction.

A *label* is some value of a *domain*, and differs from every other label. A value that the program compares one with is
*named*, and is drawn as itself from then on. A state keeps only how many labels lie in the same places. Those are
interchangeable, so a draw has one branch for each such group, and one for all the values that have not come up.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from gameprob.programs.states.plans import Plan, Planner, Undecided

__all__ = ["Domain", "Label", "Labels", "Places", "hashing"]

FEWEST_VALUES, MOST_DOMAINS, MOST_NAMED = 7, 6, 24
_AN_INDEX = object()
_CONSTANTS = frozenset({int, str, bool, float, type(None), np.int64, np.str_})


class Domain:
    """`kind` is the type of its values, if they are NumPy's."""

    def __init__(self, planner: Planner, values: Sequence[Any], kind: Any, number: int) -> None:
        self.planner, self.values, self.kind, self.number = planner, values, kind, number
        self.members: Collection[Any] = values if type(values) is range else frozenset(values)
        self.named: list[Any] = []
        self.plan = Plan(planner, "a set of draws", planner.place()[1])
        self.is_index = self.is_hashable = False
        self.is_converted = False  # some label has gone between Python's type and NumPy's

    @property
    def is_whole(self) -> bool:
        """A container that is made of labels within one step has its plan, and gives that up."""
        return self.plan.is_whole

    def give_up(self) -> NoReturn:
        self.planner.before_giving_up()
        self.plan.keep_whole()

    def tell_apart(self, others: Iterable[Any]) -> None:
        """Make sure that none of these equals a label of its own, unless it is that label."""
        found = []
        for other in others:
            if type(other) is Label and other.domain is self:
                continue
            if type(other) not in _CONSTANTS:
                self.give_up()
            value = other.item() if isinstance(other, np.generic) else other
            is_foreign = type(self.values) is range and (value is None or type(value) is str)
            if not is_foreign and value in self.members and value not in self.named:
                found.append(self.values[self.values.index(value)])
        if found:
            self.named = sorted({*self.named, *found}, key=self.values.index)
            self.plan.is_whole = len(self.named) > min(MOST_NAMED, len(self.values) // 2)
            self.planner.revise()


class Label(Undecided):
    """It has a `secret` only in a sample game, whose draws are really made."""

    __slots__ = ("domain", "secret")

    def __init__(self, domain: Domain, secret: Any = None) -> None:
        self.domain, self.secret = domain, secret

    def give_up(self) -> NoReturn:
        """NumPy goes on to ask more of an index that has raised."""
        if self.secret is _AN_INDEX:
            self.domain.planner.revise()
        self.domain.give_up()

    def __eq__(self, other: object) -> Any:
        if type(other) is not Label or other.domain is not self.domain:
            self.domain.tell_apart([other])
        if self.domain.is_converted and not self.domain.is_hashable:
            self.give_up()  # the two kinds of True add up differently
        is_numpys = self.domain.kind is not None or issubclass(type(other), np.generic)
        return np.bool_(self is other) if is_numpys else self is other

    def __ne__(self, other: object) -> Any:
        return (self == other) ^ True

    def __hash__(self) -> int:
        """A set that knows nothing of labels would miss an equal constant."""
        return id(self) >> 4 if self.domain.is_hashable else self.give_up()

    def __index__(self) -> int:
        domain = self.domain
        if domain.is_index or type(domain.values) is not range or "flags" in domain.planner.without:
            self.give_up()
        domain.is_index, self.secret = True, _AN_INDEX
        domain.planner.revise()

    def converted(self, kind: Any) -> "Label":
        """To `np.int64`, or with None to `int`."""
        domain = self.domain
        if type(domain.values) is not range:
            self.give_up()
        if domain.kind is not kind and not domain.is_converted:
            domain.is_converted = True
            domain.planner.revise()
        return self

    def is_in(self, items: Any) -> bool:
        self.domain.tell_apart(self.give_up() if type(items) is str else items)
        return False

    def spelling(self) -> str:
        return "label"

    def frozen(self, freezer: Any, plan: Any) -> Any:
        return _thaw_label, freezer.place([self])


def _thaw_label(thawer: Any, place: int) -> Label:
    return thawer.labels[place][0]  # type: ignore[no-any-return]


def hashing(operation: Callable[[], Any], *collections: Collection[Any]) -> Any:
    """Do what puts their items in a set or a dict together."""
    labels = (item for items in collections if Label in set(map(type, items)) for item in items if type(item) is Label)
    if (label := next(labels, None)) is None:
        return operation()
    domain = label.domain
    domain.tell_apart([x for items in collections for x in items if type(x) is not Label or x.domain is not domain])
    was_hashable, domain.is_hashable = domain.is_hashable, True
    try:
        return operation()
    finally:
        domain.is_hashable = was_hashable


class Places:
    """Where the labels of one state lie. A place is a variable, or a container whose order is not kept."""

    def __init__(self) -> None:
        self._labels: dict[int, Label] = {}
        self._places: dict[int, tuple[int, ...]] = defaultdict(tuple)
        self._count = 0

    def add(self, labels: list[Label]) -> int:
        self._count += 1
        for label in labels:
            self._labels[id(label)] = label
            self._places[id(label)] += (self._count,)
        return self._count

    def frozen(self) -> tuple[Any, ...]:
        """Each group of labels, with its size."""
        groups = Counter((self._places[key], label.domain, label.secret) for key, label in self._labels.items())
        return tuple(sorted(groups.items(), key=lambda x: (x[0][0], x[0][1].number, str(x[0][2]))))


class Labels:
    """The domains of a program, and the labels of the step that is being taken."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._groups: dict[Domain, list[list[Label]]] = defaultdict(list)
        self.domains: dict[Any, Domain] = {}

    def are_drawn(self) -> bool:
        return any(not domain.is_whole for domain in self.domains.values())

    def thawed(self, groups: tuple[Any, ...]) -> dict[int, list[Label]]:
        """Start a step, and give the labels in each place."""
        self._groups = defaultdict(list)
        found: dict[int, list[Label]] = defaultdict(list)
        for (places, domain, secret), size in groups:
            self._groups[domain].append(labels := [Label(domain, secret) for _ in range(size)])
            for place in places:
                found[place] += labels
        return found

    def domain(self, values: Any, kind: Any = None) -> Domain | None:
        """None if a draw from these is to be itself."""
        if type(values) is not range:
            if type(values) not in (list, tuple, str) or set(map(type, values)) not in ({int}, {str}):
                return None
            values = tuple(sorted(values))
        if (domain := self.domains.get((values, kind))) is None:
            is_fit = values[FEWEST_VALUES - 1 :] and not values[10**15 :]
            if (
                not is_fit
                or len(self.domains) >= MOST_DOMAINS
                or (type(values) is tuple and len({*values}) < len(values))
            ):
                return None
            self.domains[values, kind] = Domain(self._planner, values, kind, len(self.domains))
            self._planner.revise()
        return None if domain.is_whole else domain

    def _typed(self, domain: Domain, value: Any) -> Any:
        return value if domain.kind is None else domain.kind(value)

    def of(self, domain: Domain, value: Any) -> Any:
        """For a value that a sample game has drawn."""
        if value in domain.named:
            return self._typed(domain, value)
        groups = self._groups[domain]
        if not (found := next((group for group in groups if group[0].secret == value), None)):
            groups.append(found := [Label(domain, value)])
        return found[0]

    def draw(self, domain: Domain, rng: Any, taken: Collection[Any] = ()) -> Any:
        """One of the values that are not among those taken."""
        groups, ids = self._groups[domain], set(map(id, taken))
        left = [value for value in domain.named if value not in [x for x in taken if type(x) is not Label]]
        unseen = len(domain.values) - len(domain.named) - sum(map(len, groups))
        weights = [*(len(group) * (id(group[0]) not in ids) for group in groups), unseen, *[1] * len(left)]
        [place] = rng.choices(range(len(weights)), weights)
        if place > len(groups):
            return self._typed(domain, left[place - len(groups) - 1])
        if place == len(groups):
            groups.append([Label(domain)])
        elif len(groups[place]) > 1:
            groups.append([groups[place].pop()])
        else:
            return groups[place][0]
        return groups[-1][0]
