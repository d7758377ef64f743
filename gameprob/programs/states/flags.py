"""The stand-in for a list or an array that is indexed by labels, and otherwise read in no order."""

import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from gameprob.programs.forms import Form
from gameprob.programs.states.arrays import DrawnArray
from gameprob.programs.states.labels import Domain, Label
from gameprob.programs.states.plans import FEW, MOST_TALLIES, Plan, StandIn
from gameprob.programs.states.unordered import Bag

__all__ = ["Flags"]

_ITEMS = (bool, int, np.bool_, np.int64)


class Flags(StandIn):
    """The cells of the values that are neither named nor `marked` are all `blank`. `others` has those of no label."""

    __slots__ = ("_blank", "_domain", "_dtype", "_marked", "_others", "plan")

    def __init__(self, plan: Plan, domain: Domain, dtype: Any, blank: Any, others: dict[int, Any]) -> None:
        self.plan, self._domain, self._dtype, self._blank, self._others = plan, domain, dtype, blank, others
        self._marked: dict[int, tuple[Label, Any]] = {}

    @classmethod
    def of(cls, items: Any, plan: Plan, domains: list[Domain]) -> "Flags | None":
        """If a domain that serves as an index fits it, and it treats all the labels alike."""
        dtype = getattr(items, "dtype", None)
        if plan.is_whole or (
            dtype is not None and (items.ndim != 1 or items.base is not None or dtype.type not in _ITEMS)
        ):
            return None
        for domain in domains:
            values: Any = domain.values
            if values.step == 1 and values.start >= 0 and len(items) - values.stop in (0, 1):
                cells = {
                    (type(items[k]), items[k]) if type(items[k]) in _ITEMS else None
                    for k in values
                    if k not in domain.named
                }
                others = {k: x for k, x in enumerate(items) if k not in values or k in domain.named}
                if len(cells) == 1 and None not in cells and all(type(x) in _ITEMS for x in others.values()):
                    return cls(plan, domain, dtype, cells.pop()[1], others)  # type: ignore[index]
        return None

    def give_up(self) -> NoReturn:
        self.plan.planner.before_giving_up()
        self.plan.keep_whole()

    def __len__(self) -> int:
        return len(self._others) + len(self._domain.values) - len(self._domain.named)

    def _place(self, key: Any) -> Any:
        if type(key) is Label and key.domain is self._domain:
            return key
        if type(key) not in (int, np.int64):
            self.give_up()
        self._domain.tell_apart([place := range(len(self))[key]])
        return place

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice:
            places, values = range(len(self))[key], self._domain.values
            is_all = places.step == 1 and places.start <= values[0] and values[-1] < places.stop
            return self.unordered(places) if is_all and self._dtype is None else self.give_up()
        if type(place := self._place(key)) is Label:
            return self._marked.get(id(place), (place, self._blank))[1]
        return self._others[place]

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(value) not in _ITEMS or (len(self) <= MOST_TALLIES and abs(value) > FEW):  # tallies may do better
            self.give_up()
        value = value if self._dtype is None else self._dtype.type(value)
        if type(place := self._place(key)) is Label:
            self._marked[id(place)] = place, value
        else:
            self._others[place] = value

    def unordered(self, places: range | None = None) -> Any:
        """Its items as they are now."""
        items = [x for place, x in self._others.items() if places is None or place in places]
        items += [value for _, value in self._marked.values()]
        items += [self._blank] * (len(self) - len(self._others) - len(self._marked))
        bag = Bag(self.plan, items)
        return bag if self._dtype is None else DrawnArray(bag, self._dtype)

    def builtin(self, function: Callable[..., Any]) -> Any:
        return len(self) if function is len else self.unordered().builtin(function)

    def __contains__(self, item: Any) -> bool:
        return item in self.unordered()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unordered(), name) if name in _READS else self.give_up()

    def __array_function__(self, function: Any, types: Any, arguments: tuple[Any, ...], options: Any) -> Any:
        if self._dtype is None or arguments[0] is not self:
            self.give_up()
        return function(self.unordered(), *arguments[1:], **options)

    def frozen(self, freezer: Any, plan: Plan) -> Form:
        marked = defaultdict(list)
        for label, value in self._marked.values():
            if (type(value), value) != (type(self._blank), self._blank):
                marked[int(value), type(value).__name__, freezer.freeze(value)].append(label)
        places = tuple((key[2], freezer.place(marked[key])) for key in sorted(marked, key=lambda key: key[:2]))
        others = tuple(self._others), freezer.each(self._others.values(), None)
        self.plan.count(
            (others, *((key, len(marked[key])) for key in sorted(marked, key=lambda key: key[:2]))), 0, len(marked)
        )
        return _thaw_flags, (self.plan, self._domain, self._dtype), freezer.freeze(self._blank), others, places


_READS = ("all", "any", "count", "max", "mean", "min", "size", "sum")


def _thaw_flags(thawer: Any, facts: Any, blank: Form, others: Any, places: Any) -> Flags:
    plan, domain, dtype = facts
    cells = dict(zip(others[0], thawer.each(others[1])))
    flags: Flags = thawer.numbered(Flags(plan, domain, dtype, thawer.thaw(blank), cells))
    for form, place in places:
        value = thawer.thaw(form)
        flags._marked |= {id(label): (label, value) for label in thawer.labels[place]}
    return flags


def _comparison(name: str) -> Callable[..., Any]:
    return lambda self, other: (
        self.give_up() if self._dtype is None else getattr(operator, name)(self.unordered(), other)
    )


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Flags, f"__{_name}__", _comparison(_name))
