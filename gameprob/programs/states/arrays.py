"""The stand-in for a NumPy array of draws. It rests on the stand-in for the list of its items."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from gameprob.programs.forms import Form, Thawer
from gameprob.programs.freezing import Freezer
from gameprob.programs.states.labels import Label
from gameprob.programs.states.plans import Plan, StandIn
from gameprob.programs.states.unordered import Bag, Container, OrderlessSet

__all__ = ["DrawnArray", "as_array"]

_METHODS = ("sum", "mean", "min", "max", "any", "all")
_ORDERLESS = (*(getattr(np, name) for name in _METHODS), np.amin, np.amax, np.median, np.ptp, np.count_nonzero)
_ORDERLESS += (np.sort, np.unique, np.bincount)
_ORDERLESS_OPTIONS = {"return_counts", "minlength"}
_SCALARS = (int, bool, str, np.int64)
SMALL = 2**32  # whole numbers below this add up without overflow or rounding, in any order


def as_array(items: Any, dtype: Any) -> Any:
    return DrawnArray(items, dtype) if issubclass(type(items), StandIn) else np.array(items, dtype)


class DrawnArray(Container):
    __slots__ = ("dtype",)

    def __init__(self, items: Any, dtype: Any) -> None:
        super().__init__(items.plan, items)
        self.dtype = dtype

    def give_up(self) -> NoReturn:
        self.items.give_up()
        raise AssertionError

    def _in_some_order(self) -> Any:
        if type(self.items) is not Bag:
            self.give_up()
        array = np.array(self.items.items, self.dtype)
        if self.dtype.kind not in "bU" and not (self.dtype == np.int64 and (abs(array) < SMALL).all()):
            self.give_up()
        return array

    def __bool__(self) -> bool:
        self.give_up()

    def __contains__(self, item: Any) -> bool:
        return item in self._in_some_order() if type(item) in _SCALARS else self.give_up()

    def builtin(self, function: Callable[..., Any]) -> Any:
        if function is len:
            return self.items.builtin(len)
        if function is sum and self.dtype == np.int64:
            return np.int64(0) + self.items.builtin(sum)
        if function is set and self.dtype == np.int64:
            distinct = self.items.builtin(set)
            return OrderlessSet.of(
                distinct.plan, [x.converted(np.int64) if type(x) is Label else np.int64(x) for x in distinct.items]
            )
        return Bag(self.plan, list(self._in_some_order())).builtin(function)

    @property
    def size(self) -> Any:
        return self.builtin(len)

    def tolist(self) -> Bag:
        return Bag(self.plan, self._in_some_order().tolist())

    def __array_function__(self, function: Any, types: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        is_alone = len(arguments) == 1 and arguments[0] is self and options.keys() <= _ORDERLESS_OPTIONS
        if not is_alone or function not in _ORDERLESS:
            self.give_up()
        if function is np.sum and self.dtype == np.int64 and not options:
            return self.builtin(sum)
        if function is np.unique and self.dtype == np.int64 and not options:
            distinct = list(self.builtin(set).items)
            has_labels = Label in set(map(type, distinct))
            return (
                DrawnArray(Bag(self.plan, distinct), self.dtype) if has_labels else np.array(sorted(distinct), np.int64)
            )
        return function(self._in_some_order(), **options)

    def item_by_item(self, operation: Callable[[Any, Any], Any], other: Any) -> "DrawnArray":
        if type(other) not in _SCALARS:
            self.give_up()
        result = operation(self._in_some_order(), other)
        return DrawnArray(Bag(self.plan, list(result)), result.dtype)

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        return _thaw_array, self.plan, self.dtype, freezer.freeze(self.items, plan)


def _thaw_array(thawer: Thawer, plan: Plan, dtype: Any, items: Form) -> DrawnArray:
    array: DrawnArray = thawer.numbered(DrawnArray(Bag(plan, []), dtype))
    array.items = thawer.thaw(items)
    return array


def _method(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **options: self.__array_function__(
        getattr(np, name), (), (self, *arguments), options
    )


def _operator(name: str) -> Callable[..., Any]:
    return lambda self, other: self.item_by_item(getattr(operator, name), other)


for _name in _METHODS:
    setattr(DrawnArray, _name, _method(_name))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(DrawnArray, f"__{_name}__", _operator(_name))
for _name in ("add", "sub", "mul", "mod"):
    setattr(DrawnArray, f"__{_name}__", _operator(_name))
    setattr(DrawnArray, f"__i{_name}__", lambda self, other: self.give_up())
