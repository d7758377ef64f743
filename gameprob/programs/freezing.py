"""Freezes objects, with their aliasing, into forms.

Objects are numbered as they are met, so equal forms mean objects that no program can tell apart.
"""

import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from gc import get_referents
from itertools import islice, repeat
from operator import length_hint
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
import sympy

from gameprob.programs.forms import DICTS, Form, Thawer, fields_of, held, layout
from gameprob.programs.states.plans import Plan
from gameprob.replay.reach import is_library, package_of

__all__ = ["SIMPLE", "CannotFreeze", "Freezer"]

SIMPLE = frozenset({int, str, type(None)})
_VALUES = (bool, bytes, Fraction, np.integer, np.bool_, np.str_, np.dtype, sympy.Basic)
_REDUCED = frozenset({"builtins", "collections", "_collections", "functools", "operator", "array", "datetime"})
_VIEWS: dict[type, str] = {type(view({})): view.__name__ for view in (dict.keys, dict.values, dict.items)}
_WALKS = {type(iter(getattr({}, name)())): name for name in _VIEWS.values()}
# These reduce to a copy of the values that are left, though those may still change.
_COPYING = {type(walk) for walk in (reversed(_WALKS.items()), reversed(_WALKS.values()), iter(OrderedDict(_WALKS)))}


class CannotFreeze(Exception):
    """Its message names the object."""

    def __init__(self, value: Any) -> None:
        super().__init__(f"the class {value.__name__}" if type(value) is type else f"a {type(value).__name__} object")


def _is_named(value: Any) -> bool:
    """Whether a module offers it under its own name, so that it was not made during a game."""
    module = getattr(value, "__module__", None) or "numpy"  # a ufunc may name none
    return getattr(sys.modules.get(module), getattr(value, "__name__", ""), None) is value


class Freezer:
    """Serves one state. It holds the objects in `outside` by the forms given there, and does not look inside them.

    A plan goes along with each value, for a subclass to follow. With None, the value is kept whole.
    """

    def __init__(self, outside: dict[int, Form], *, tells_tuples_apart: bool) -> None:
        self.outside, self._tells_tuples_apart = outside, tells_tuples_apart
        self.numbers: dict[int, int] = {}
        self.mentions = 0  # of numbered objects; a form that makes none describes a constant
        self._alive: list[Any] = []  # so that no other object takes one's id
        self._unmade: set[int] = set()  # the ids of those that are thawed after their parts
        self._waiting: dict[int, tuple[CellType, Plan | None]] = {}

    def freeze(self, value: Any, plan: Plan | None = None) -> Form:
        if type(value) in SIMPLE:
            return value
        if (key := id(value)) in self.outside:
            return self.outside[key]
        if type(value) is CellType:
            return self.cell(value, plan, is_live=True)
        if key in self.numbers:
            if key in self._unmade:
                raise CannotFreeze(value)
            return self._again(key)
        return self.first(value, plan)

    def first(self, value: Any, plan: Plan | None) -> Form:
        """The form of an object that has not been met."""
        kind: Any = type(value)
        return getattr(self, _method_for(kind))(value, plan)

    def number(self, value: Any) -> None:
        self.numbers[id(value)] = len(self._alive)
        self._alive.append(value)
        self.mentions += 1

    def _again(self, key: int) -> Form:
        self.mentions += 1
        return Thawer.again, self.numbers[key]

    def each(self, values: Any, plan: Plan | None) -> tuple[Form, ...]:
        if plan is not None:
            return tuple(map(self.freeze, values, plan.items(len(values))))
        known = self.outside.get
        return tuple([x if type(x) in SIMPLE else known(id(x)) or self.freeze(x) for x in values])

    def hold(self, value: Any) -> Form:
        """Count it as outside from now on."""
        return self.outside.setdefault(id(value), held(value))

    def cell(self, cell: CellType, plan: Plan | None, *, is_live: bool) -> Form:
        """Its contents follow in `contents`, unless all that hold it have no more use for them."""
        if (key := id(cell)) in self.outside:
            return self.outside[key]
        if is_live:
            self._waiting.setdefault(key, (cell, plan))
        if key in self.numbers:
            return self._again(key)
        self.number(cell)
        return (Thawer.cell,)

    def variable(self, cell: CellType, plan: Plan | None) -> Form:
        try:
            value = cell.cell_contents
        except ValueError:
            return (Thawer.unset,)
        return self.freeze(value, plan)

    def contents(self) -> tuple[tuple[int, Form], ...]:
        """Of the cells. Call it last."""
        forms: list[tuple[int, Form]] = []
        while waiting := list(islice(self._waiting.items(), len(forms), None)):
            forms += [(self.numbers[key], self.variable(cell, plan)) for key, (cell, plan) in waiting]
        return tuple(forms)

    def _value(self, value: Any, plan: Plan | None) -> Form:
        return Thawer.constant, type(value), value

    def _spelled(self, value: Any, plan: Plan | None) -> Form:
        """Equal floats may differ, as 0.0 and -0.0 do."""
        return (Thawer.constant, (type(value), repr(value)), value) if value == value else self.hold(value)

    def _held(self, value: Any, plan: Plan | None) -> Form:
        if isinstance(value, type) and not (is_library(value.__module__) or _is_named(value)):
            raise CannotFreeze(value)
        return self.hold(value)

    def _made(self, value: Any, make: Callable[..., Any], parts: Any, plan: Plan | None) -> Form:
        """The form of `make(*parts)`."""
        self.number(value)
        self._unmade.add(id(value))
        forms = self.each(parts, plan)
        self._unmade.remove(id(value))
        return Thawer.made, make, forms

    def _tuple(self, value: tuple[Any, ...], plan: Plan | None) -> Form:
        if self._tells_tuples_apart:
            return self._made(value, _packed, value, plan)
        return Thawer.record, self.each(value, plan)

    def _list(self, value: list[Any], plan: Plan | None) -> Form:
        self.number(value)
        return Thawer.sequence, self.each(value, plan)

    def _set(self, value: Any, plan: Plan | None) -> Form:
        return self._made(value, _set if type(value) is set else _frozenset, list(value), None)

    def _items(self, value: Any, plan: Plan | None) -> tuple[Form, ...]:
        if plan is None or len(value) > 8:
            plans: Any = repeat(plan and plan.any_item())
        else:
            plans = [plan.part(key) if type(key) is str else plan.any_item() for key in dict.keys(value)]
        keys = self.each(dict.keys(value) if not issubclass(type(value), OrderedDict) else list(value), None)
        items = OrderedDict.values(value) if issubclass(type(value), OrderedDict) else dict.values(value)
        return keys, tuple(map(self.freeze, items, plans))

    def _instance(self, value: Any, plan: Plan | None) -> Form:
        """Of a class that is written in Python, a dict or a deque. No code of the user's is run."""
        kind: Any = type(value)
        base = layout(kind)[0]
        form = self.freeze(kind, plan)
        if base is tuple and not (kind.__dictoffset__ or self._tells_tuples_apart):
            return Thawer.named_record, form, self.each(tuple.__getitem__(value, slice(None)), plan)
        self.number(value)
        inner: Any = None
        if base is tuple:
            self._unmade.add(id(value))
            inner = self.each(tuple.__getitem__(value, slice(None)), plan)
            self._unmade.remove(id(value))
        elif base in (list, deque):
            inner = (
                self.each(list(base.__iter__(value)), plan),
                getattr(value, "maxlen", None) if base is deque else None,
            )
        elif base in DICTS:
            inner = self.freeze(value.default_factory if base is defaultdict else None), self._items(value, plan)
        fields = fields_of(value)
        plans = repeat(None) if plan is None else [plan.part(("." + name), "{}{}") for name in fields]
        return Thawer.instance, form, base, inner, tuple(fields), tuple(map(self.freeze, fields.values(), plans))

    def _function(self, function: FunctionType, plan: Plan | None) -> Form:
        if is_library(function.__module__) and (
            not function.__closure__ or package_of(function.__module__) == "gameprob"
        ):
            return self.hold(function)
        code, cells = function.__code__, function.__closure__ or ()
        plans = repeat(None) if plan is None else [plan.part("." + name, "{}{}") for name in code.co_freevars]
        closure = tuple(map(self.freeze, cells, plans))
        self.number(function)
        extras = self.each((function.__defaults__, function.__kwdefaults__, vars(function) or None), None)
        return Thawer.function, self.hold(code), self.hold(function.__globals__), closure, function.__module__, extras

    def _method(self, method: Any, plan: Plan | None) -> Form:
        if type(method) is MethodType:
            return Thawer.method, self.freeze(method.__func__), self.freeze(method.__self__, plan)
        if method.__self__ is None or type(method.__self__) is ModuleType:
            return self.hold(method)
        return Thawer.attribute, self.freeze(method.__self__, plan), method.__name__

    def _array(self, array: Any, plan: Plan | None) -> Form:
        base, has_objects = array.base, array.dtype.hasobject
        if base is None and has_objects:
            return self._made(array, _objects, [array.shape, *array.flat], None)
        if base is None and array.flags.c_contiguous:
            self.number(array)
            return Thawer.array, array.shape, array.dtype, array.tobytes()
        if type(base) is not np.ndarray or has_objects or not base.flags.c_contiguous:
            raise CannotFreeze(array)
        offset = array.__array_interface__["data"][0] - base.__array_interface__["data"][0]
        return self._made(array, np.ndarray, [array.shape, array.dtype, base, offset, array.strides], None)

    def _view(self, view: Any, plan: Plan | None) -> Form:
        """Of a dict, or a walk through one, which sees the values as they change."""
        mapping: Any = next((x for x in get_referents(view) if issubclass(type(x), dict)), {})
        left = length_hint(view) if type(view) in _WALKS else None
        return self._made(view, _view, [mapping, (_VIEWS | _WALKS)[type(view)], left], None)

    def _reduced(self, value: Any, plan: Plan | None) -> Form:
        if _is_named(value):
            return self.hold(value)
        kind = type(value)
        if kind in _COPYING or not (package_of(kind.__module__) in _REDUCED or hasattr(kind, "has_amounts_as_keys")):
            raise CannotFreeze(value)
        try:
            reduced: list[Any] = [*value.__reduce_ex__(4), None]
        except (TypeError, ValueError):
            raise CannotFreeze(value) from None
        if any(reduced[3:]):
            raise CannotFreeze(value)
        return self._made(value, _rebuilt, reduced[:3], None)


@cache
def _method_for(kind: Any) -> str:
    if issubclass(kind, Enum | type | ModuleType) or kind is type(...):
        return "_held"
    if is_library(kind.__module__) and issubclass(kind, _VALUES):
        return "_value"
    if kind in (float, complex, Decimal, range) or issubclass(kind, np.inexact):
        return "_spelled"
    exact = {tuple: "_tuple", list: "_list", set: "_set", frozenset: "_set", np.ndarray: "_array"}
    exact |= {FunctionType: "_function", MethodType: "_method", BuiltinFunctionType: "_method"}
    if kind in exact:
        return exact[kind]
    if kind in _VIEWS or kind in _WALKS:
        return "_view"
    if (base := layout(kind)[0]) not in (object, tuple, list, deque, SimpleNamespace, *DICTS):
        return "_reduced"
    try:
        base.__new__(kind)  # fails if some class on the way is compiled
    except TypeError:
        return "_reduced"
    return "_instance"


def _packed(*items: Any) -> tuple[Any, ...]:
    return items


def _set(*items: Any) -> set[Any]:
    return set(items)


def _frozenset(*items: Any) -> frozenset[Any]:
    return frozenset(items)


def _objects(shape: tuple[int, ...], *items: Any) -> Any:
    array = np.empty(shape, dtype=object)
    for place, item in zip(np.ndindex(shape), items):
        array[place] = item
    return array


def _view(mapping: dict[Any, Any], name: str, left: int | None) -> Any:
    view = getattr(dict, name)(mapping)
    if left is None:
        return view
    deque(islice(walk := iter(view), len(mapping) - left), maxlen=0)
    return walk


def _rebuilt(make: Callable[..., Any], arguments: tuple[Any, ...], state: Any) -> Any:
    value = make(*arguments)
    if state is not None:
        value.__setstate__(state)
    return value
