"""Stand-ins for sets and lists whose order a state leaves out."""

import dis
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, NoReturn

import numpy as np

from gameprob.errors import RulesError
from gameprob.programs.forms import Form, Thawer
from gameprob.programs.freezing import SIMPLE, Freezer
from gameprob.programs.states.plans import Plan, StandIn

__all__ = ["Bag", "Container", "OrderlessSet", "canonical_order", "check_not_in_place", "is_plain", "spelling"]


def is_plain(item: Any) -> bool:
    """Whether it is immutable, and its text tells it from any other item."""
    if type(item) in SIMPLE or type(item) in (bool, np.int64, np.str_):
        return True
    return issubclass(type(item), tuple) and not type(item).__dictoffset__ and all(map(is_plain, item))


def spelling(item: Any) -> str:
    return repr(tuple(map(spelling, item)) if isinstance(item, tuple) else item)


def canonical_order(items: Iterable[Any]) -> list[Any]:
    """The same for plain items in any order. Others stay as they are."""
    items = list(items)
    if (kinds := set(map(type, items))) in ({int}, {str}):
        return sorted(items)
    return sorted(items, key=spelling) if kinds <= SIMPLE or all(map(is_plain, items)) else items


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
            return OrderlessSet(self.plan.part(set, "set({})"), set(self.items))
        if function in (any, all) or (function in (sum, min, max, sorted) and self._has_no_ties()):
            return function(self.items)
        return function(self)

    def _has_no_ties(self) -> bool:
        """Whether items that are equal are alike, so that it does not matter which comes first."""
        if set(map(type, self.items)) <= SIMPLE:
            return True
        return all(map(is_plain, self.items)) and len({(type(x), spelling(x)) for x in self.items}) == len(
            set(self.items)
        )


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
        if not all(map(is_plain, self.items)):
            self.give_up()
        forms = freezer.each(items := canonical_order(self.items), None)
        self.plan.count(forms, len(forms), items)
        return _thaw_bag, self.plan, forms


Sequence.register(Bag)  # so that `match` asks it, and does not pass it over


def _thaw_bag(thawer: Thawer, plan: Plan, forms: tuple[Form, ...]) -> Bag:
    return thawer.numbered(Bag(plan, thawer.each(forms)))  # type: ignore[no-any-return]


class _Listing(Bag):
    """`list` or `tuple` of a set whose order is not known."""

    __slots__ = ("_source",)

    def __init__(self, source: "OrderlessSet") -> None:
        super().__init__(source.plan, list(source.items))
        self._source = source

    def give_up(self) -> NoReturn:
        self._source.give_up()

    def frozen(self, freezer: Freezer, plan: Plan) -> NoReturn:
        self.give_up()

    def append(self, *arguments: Any, **options: Any) -> NoReturn:
        self.give_up()

    copy = extend = remove = clear = __add__ = append


class OrderlessSet(_Orderless):
    """The order of a set depends on its past. It is known only until something is added, and only if it is planned."""

    __slots__ = ("order",)

    def __init__(self, plan: Plan, items: set[Any], order: list[Any] | None = None) -> None:
        super().__init__(plan, items)
        self.order = order

    def give_up(self) -> NoReturn:
        if not self.plan.is_whole:
            super().give_up()
        self.plan.planner.before_giving_up()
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
        return _Listing(self) if function in (list, tuple) and not self.order else super().builtin(function)

    def pop(self) -> Any:
        return self.items.pop() if len(self.items) <= 1 else self.give_up()

    def discard(self, item: Any) -> None:
        self.items.discard(item)

    def remove(self, item: Any) -> None:
        self.items.remove(item)

    def __hash__(self) -> int:
        return hash(self.items)

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        is_ordered = bool(self.order) and self.plan.is_whole
        forms = freezer.each(items := list(self) if is_ordered else canonical_order(self.items), None)
        self.plan.count(forms, len(forms), self.items)
        return _thaw_set, self.plan, forms, is_ordered and len(items) > 1


def _thaw_set(thawer: Thawer, plan: Plan, forms: tuple[Form, ...], is_ordered: bool) -> OrderlessSet:
    thawed: OrderlessSet = thawer.numbered(OrderlessSet(plan, set()))
    thawed.items.update(items := thawer.each(forms))
    thawed.order = items if is_ordered else None
    return thawed


def _passed_to_set(name: str) -> Callable[..., Any]:
    is_reflected = name in ("__ror__", "__rand__", "__rsub__", "__rxor__")
    is_change = name.endswith(("add", "update", "clear")) or name in ("__ior__", "__iand__", "__isub__", "__ixor__")

    def method(self: OrderlessSet, *others: Any) -> Any:
        if is_reflected:
            check_not_in_place(self)
        sizes = len(self.items)
        plain = (x.items if type(x) is OrderlessSet or (type(x) is Bag and name[0] != "_") else x for x in others)
        if is_reflected and type(others[0]) is not set:
            self.give_up()
        result = getattr(self.items, name)(*(others if name == "add" else plain))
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
