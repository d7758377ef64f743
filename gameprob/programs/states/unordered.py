"""Stand-ins for sets and lists whose order a state leaves out."""

import dis
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache, partial
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from gameprob.errors import RulesError
from gameprob.programs.forms import Form
from gameprob.programs.freezing import SIMPLE, Freezer
from gameprob.programs.states.labels import Label, hashing
from gameprob.programs.states.plans import Plan, StandIn, Undecided

__all__ = ["Bag", "Container", "OrderlessSet", "canonical_order", "check_not_in_place", "is_plain", "spelling"]


def is_plain(item: Any) -> bool:
    """Whether it is immutable, and its text tells it from any other item."""
    if type(item) in SIMPLE or type(item) in (bool, np.bool_, np.int64, np.str_) or issubclass(type(item), Enum):
        return True
    return issubclass(type(item), tuple) and not type(item).__dictoffset__ and all(map(is_plain, item))


def spelling(item: Any) -> str:
    if issubclass(type(item), Undecided):
        return item.spelling()  # type: ignore[no-any-return]
    if isinstance(item, Enum):
        return f"{type(item).__qualname__}.{item.name}"
    return repr(tuple(map(spelling, item)) if isinstance(item, tuple) else item)


def _is_orderable(item: Any) -> bool:
    return is_plain(item) or issubclass(type(item), Undecided)


def _frozen_items(freezer: Any, items: Iterable[Any]) -> tuple[tuple[Form, ...], int, Any]:
    """The forms of those that are no labels, the place of the labels, and what tells its values apart."""
    labels = [item for item in items if type(item) is Label]
    forms = freezer.each(
        canonical_order([item for item in items if type(item) is not Label] if labels else items), None
    )
    return forms, (labels and freezer.place(labels)) or 0, (forms, len(labels)) if labels else forms


def canonical_order(items: Iterable[Any]) -> list[Any]:
    """The same for plain items in any order. Others stay as they are."""
    items = list(items)
    if (kinds := set(map(type, items))) in ({int}, {str}):
        return sorted(items)
    return sorted(items, key=spelling) if kinds <= SIMPLE or all(map(_is_orderable, items)) else items


@lru_cache(maxsize=256)
def _plain_operations(code: CodeType) -> set[int]:
    steps = dis.get_instructions(code)
    return {step.offset for step in steps if step.opname == "BINARY_OP" and not step.argrepr.endswith("=")}


def check_not_in_place(right: StandIn) -> None:
    """Call it from a reflected operator. Python calls that for `a -= right` too, which must change `a` itself."""
    frame = sys._getframe(2)
    if frame.f_lasti not in _plain_operations(frame.f_code):
        right.give_up()


class Container(StandIn):
    """It keeps the plan that it came from, wherever it is put."""

    __slots__ = ("items", "plan")
    is_orderless = False

    def __init__(self, plan: Plan, items: Any) -> None:
        self.plan, self.items = plan, items

    def give_up(self) -> NoReturn:
        self.plan.planner.before_giving_up()
        self.plan.keep_whole()

    def builtin(self, function: Callable[..., Any]) -> Any:
        """What a built-in function gives, with this as its one argument."""
        return function(self)

    def __len__(self) -> int:
        return len(self.items)

    def __bool__(self) -> bool:
        return bool(self.items)


class _Orderless(Container):
    __slots__ = ()
    is_orderless = True

    def __contains__(self, item: Any) -> bool:
        return item in self.items

    def builtin(self, function: Callable[..., Any]) -> Any:
        if function is set:
            return OrderlessSet.of(self.plan.of_set(), self.items)
        if function is Counter and self._has_no_ties():
            return _Counts(self, hashing(partial(Counter, self.items), self.items))
        if function in (any, all) or (function in (sum, min, max, sorted) and self._has_no_ties()):
            return function(self.items)
        return function(self)

    def mapped(self, items: list[Any]) -> "Bag":
        """What a comprehension makes of it."""
        return Bag(self.plan, items)

    def _has_no_ties(self) -> bool:
        """Whether items that are equal are alike, so that it does not matter which comes first."""
        if set(map(type, items := [item for item in self.items if type(item) is not Label])) <= SIMPLE:
            return True
        for item in items:
            if issubclass(type(item), Undecided):
                item.give_up()
        return all(map(is_plain, items)) and len({(type(x), spelling(x)) for x in items}) == len(set(items))


class Bag(_Orderless):
    """A list in no order. Its items are plain."""

    __slots__ = ()

    def builtin(self, function: Callable[..., Any]) -> Any:
        return self.copy() if function is list else super().builtin(function)

    def copy(self) -> "Bag":
        return Bag(self.plan, self.items.copy())

    def append(self, item: Any) -> None:
        self.items.append(item)

    def extend(self, others: Any) -> None:
        self.items.extend(others.items if type(others) is Bag else others)

    def __iadd__(self, others: Any) -> "Bag":
        self.extend(others)
        return self

    def __add__(self, others: Any) -> "Bag":
        return Bag(self.plan, self.items + (others.items if type(others) is Bag else others))

    def count(self, item: Any) -> int:
        return self.items.count(item)  # type: ignore[no-any-return]

    def remove(self, item: Any) -> None:
        if not self._has_no_ties():
            self.give_up()
        self.items.remove(item)

    def clear(self) -> None:
        self.items.clear()

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        if not all(map(_is_orderable, self.items)):
            self.give_up()
        forms, place, key = _frozen_items(freezer, self.items)
        self.plan.count(key, len(forms), self.items)
        return _thaw_bag, self.plan, forms, place


Sequence.register(Bag)  # so that `match` asks it, and does not pass it over


def _thaw_bag(thawer: Any, plan: Plan, forms: tuple[Form, ...], place: int) -> Bag:
    bag: Bag = thawer.numbered(Bag(plan, []))
    bag.items = thawer.each(forms) + thawer.labels[place]
    return bag


class _Tied(StandIn):
    """One of several keys that have the same count. Which comes first depends on the order."""

    __slots__ = ("_source",)

    def __init__(self, source: _Orderless) -> None:
        self._source = source

    def give_up(self) -> NoReturn:
        self._source.give_up()

    def frozen(self, freezer: Freezer, plan: Plan) -> NoReturn:
        self.give_up()


class _Counts(StandIn):
    """A `Counter` of a bag. It is never changed."""

    __slots__ = ("_counts", "_source")

    def __init__(self, source: _Orderless, counts: Counter[Any]) -> None:
        self._source, self._counts = source, counts

    def give_up(self) -> NoReturn:
        self.keys().give_up()

    def builtin(self, function: Callable[..., Any]) -> Any:
        return self.give_up() if function is Counter else self.keys().builtin(function)

    def __len__(self) -> int:
        return len(self._counts)

    def __contains__(self, key: Any) -> bool:
        return bool(self[key])

    def __getitem__(self, key: Any) -> Any:
        return hashing(lambda: self._counts[key], self._counts, [key])

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] or default

    def keys(self) -> Bag:
        return self._source.mapped(list(self._counts))

    def values(self) -> Bag:
        return self._source.mapped(list(self._counts.values()))

    def items(self) -> Bag:
        return self._source.mapped(list(self._counts.items()))

    def most_common(self, n: int | None = None) -> list[tuple[Any, int]]:
        ties = Counter(self._counts.values())
        return [(key if ties[count] == 1 else _Tied(self._source), count) for key, count in self._counts.most_common(n)]

    def frozen(self, freezer: Freezer, plan: Plan) -> NoReturn:
        self.give_up()


class _Listing(Bag):
    """`list` or `tuple` of a set whose order is not known."""

    __slots__ = ("_source",)

    def __init__(self, source: "OrderlessSet", items: list[Any]) -> None:
        super().__init__(source.plan, items)
        self._source = source

    def give_up(self) -> NoReturn:
        self._source.give_up()

    def frozen(self, freezer: Freezer, plan: Plan) -> NoReturn:
        self.give_up()

    def mapped(self, items: list[Any]) -> Bag:
        return self._source.mapped(items)

    def append(self, *arguments: Any, **options: Any) -> NoReturn:
        self.give_up()

    copy = extend = remove = clear = __add__ = append


class OrderlessSet(_Orderless):
    """The order of a set depends on its past. It is known only until something is added, and only if it is planned."""

    __slots__ = ("order",)

    def __init__(self, plan: Plan, items: set[Any], order: list[Any] | None = None) -> None:
        super().__init__(plan, items)
        self.order = order

    @classmethod
    def of(cls, plan: Plan, items: Any) -> "OrderlessSet":
        return cls(plan, hashing(partial(set, items), items))

    def __contains__(self, item: Any) -> bool:
        return hashing(lambda: item in self.items, self.items, [item])  # type: ignore[no-any-return]

    def give_up(self) -> NoReturn:
        self.plan.planner.before_giving_up()
        for plan in (self.plan.source, self.plan):
            if plan is not None and not plan.is_whole:
                plan.keep_whole()
        self.plan.planner.refuse(
            RulesError(
                f"the program reads the set {self.plan} in a way that may depend on its order, which depends on its "
                "past: {0, 8} and {8, 0} are equal, and iterate differently. Read sorted() of it, or use a list.",
                line=self.plan.line,
            )
        )

    def __iter__(self) -> Iterator[Any]:
        if len(self.items) <= 1:
            return iter(self.items)
        return iter([item for item in self.order if item in self.items]) if self.order else self.give_up()

    def builtin(self, function: Callable[..., Any]) -> Any:
        is_listed = function in (list, tuple) and not self.order
        return self.mapped(list(self.items)) if is_listed else super().builtin(function)

    @property
    def is_orderless(self) -> bool:  # type: ignore[override]
        return not (self.order and self.plan.is_whole)

    def mapped(self, items: list[Any]) -> Bag:
        return _Listing(self, items)

    def pop(self) -> Any:
        return self.items.pop() if len(self.items) <= 1 else self.give_up()

    def discard(self, item: Any) -> None:
        hashing(partial(self.items.discard, item), self.items, [item])

    def remove(self, item: Any) -> None:
        hashing(partial(self.items.remove, item), self.items, [item])

    def __hash__(self) -> int:
        return hash(self.items)

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        is_ordered = bool(self.order) and self.plan.is_whole
        if is_ordered:
            key = forms = freezer.each(list(self), None)
            place = 0
        else:
            forms, place, key = _frozen_items(freezer, self.items)
        self.plan.count(key, len(forms), self.items)
        return _thaw_set, self.plan, forms, place, is_ordered and len(forms) > 1


def _thaw_set(thawer: Any, plan: Plan, forms: tuple[Form, ...], place: int, is_ordered: bool) -> OrderlessSet:
    thawed: OrderlessSet = thawer.numbered(OrderlessSet(plan, set()))
    items = thawer.each(forms) + thawer.labels[place]
    thawed.items, thawed.order = hashing(partial(set, items), items), items if is_ordered else None
    return thawed


def _passed_to_set(name: str) -> Callable[..., Any]:
    is_reflected = name in ("__ror__", "__rand__", "__rsub__", "__rxor__")
    is_change = name.endswith(("add", "update", "clear")) or name in ("__ior__", "__iand__", "__isub__", "__ixor__")

    def method(self: OrderlessSet, *others: Any) -> Any:
        if is_reflected:
            check_not_in_place(self)
        sizes = len(self.items)
        plain = [x.items if type(x) is OrderlessSet or (type(x) is Bag and name[0] != "_") else x for x in others]
        if is_reflected and type(others[0]) is not set:
            self.give_up()
        if name != "add" and name[0] != "_":
            plain = [x if type(x) in (set, frozenset, list, tuple) else list(x) for x in plain]
        operation = partial(getattr(self.items, name), *(others if name == "add" else plain))
        met = [others] if name == "add" else [x for x in plain if issubclass(type(x), set | frozenset | list | tuple)]
        if name != "add" and len(met) < len(others) and Label in set(map(type, self.items)):
            self.give_up()
        result = hashing(operation, self.items, *met)
        if is_change and (name != "add" or len(self.items) != sizes):
            self.order = None
        if result is self.items:
            return self
        return OrderlessSet(self.plan, result) if type(result) is set else result

    return method


_OPERATORS = [f"__{kind}{name}__" for name in ("or", "and", "sub", "xor") for kind in ("", "r", "i")]
_COMPARISONS = [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")]
_METHODS = (
    "add update clear copy union intersection difference symmetric_difference intersection_update difference_update "
    "symmetric_difference_update issubset issuperset isdisjoint"
)
for _name in [*_OPERATORS, *_COMPARISONS, *_METHODS.split()]:
    setattr(OrderlessSet, _name, _passed_to_set(_name))
