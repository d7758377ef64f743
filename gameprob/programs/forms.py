"""A *form* is a hashable description of an object, from which a `Thawer` makes a new one.

The form of an integer, a string or None is itself. Any other is a tuple, which starts with the function that thaws it.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from functools import cache
from itertools import repeat
from types import CellType, FunctionType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np

from gameprob.replay.reach import is_library

__all__ = ["DICTS", "UNSET", "Form", "PlainObject", "Thawer", "fields_of", "held", "layout"]

Form = Any
UNSET: Any = object()
DICTS = (dict, Counter, defaultdict, OrderedDict)
_MIXINS = ("abc", "typing", "collections.abc")


class PlainObject:
    """A class of ours whose objects are frozen as the user's are."""


class _Box:
    """Stands in a form for an object that equals only itself there, whatever its own `==` does."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


def held(value: Any) -> Form:
    """A form that thaws into this very object. It equals no other form, so keep it."""
    return Thawer.unbox, _Box(value)


@cache
def layout(kind: Any) -> tuple[Any, tuple[tuple[str, Any], ...]]:
    """The library's class that it is built on, and the slots that the classes above that add."""
    own = [base for base in kind.__mro__ if not is_library(base.__module__) or issubclass(base, PlainObject)]
    built_on = next(base for base in kind.__mro__ if base not in own and base.__module__ not in _MIXINS)
    slots = ((name, x) for base in own for name, x in vars(base).items() if type(x) is MemberDescriptorType)
    return built_on, tuple(slots)


def fields_of(value: Any) -> dict[str, Any]:
    """Its attributes, with those in slots."""
    kind: Any = type(value)
    fields = getattr(value, "__dict__", {}) if kind.__dictoffset__ else {}
    for name, slot in layout(kind)[1]:
        try:
            fields = fields | {name: slot.__get__(value)}
        except AttributeError:
            continue
    return fields


class Thawer:
    """Serves one state. It meets the forms in the order in which they were made."""

    def __init__(self) -> None:
        self.objects: list[Any] = []

    def thaw(self, form: Form) -> Any:
        return form[0](self, *form[1:]) if type(form) is tuple else form

    def each(self, forms: Iterable[Form]) -> list[Any]:
        return [x if type(x) is not tuple else x[1].value if x[0] is _UNBOX else x[0](self, *x[1:]) for x in forms]

    def numbered(self, value: Any) -> Any:
        self.objects.append(value)
        return value

    def variable(self, form: Form) -> CellType:
        return CellType() if (value := self.thaw(form)) is UNSET else CellType(value)

    def contents(self, forms: tuple[tuple[int, Form], ...]) -> None:
        for number, form in forms:
            if (value := self.thaw(form)) is not UNSET:
                self.objects[number].cell_contents = value

    def unbox(self, box: _Box) -> Any:
        return box.value

    def again(self, number: int) -> Any:
        return self.objects[number]

    def unset(self) -> Any:
        return UNSET

    def constant(self, key: Any, value: Any) -> Any:
        return value

    def cell(self) -> CellType:
        return self.numbered(CellType())  # type: ignore[no-any-return]

    def made(self, make: Callable[..., Any], forms: tuple[Form, ...]) -> Any:
        self.objects.append(number := len(self.objects))
        self.objects[number] = make(*self.each(forms))
        return self.objects[number]

    def record(self, forms: tuple[Form, ...]) -> tuple[Any, ...]:
        return tuple(self.each(forms))

    def named_record(self, kind: Form, forms: tuple[Form, ...]) -> tuple[Any, ...]:
        return tuple.__new__(self.thaw(kind), self.each(forms))

    def sequence(self, forms: tuple[Form, ...]) -> list[Any]:
        value: list[Any] = self.numbered([])
        value += self.each(forms)
        return value

    def instance(self, form: Form, base: Any, inner: Any, names: tuple[str, ...], forms: tuple[Form, ...]) -> Any:
        kind = self.thaw(form)
        if base is tuple:
            value = self.made(lambda *items: tuple.__new__(kind, items), inner)
        else:
            value = self.numbered(base.__new__(kind))
        if base is list:
            list.extend(value, self.each(inner[0]))
        elif base is deque:
            deque.__init__(value, self.each(inner[0]), inner[1])
        elif base in DICTS:
            if (factory := self.thaw(inner[0])) is not None:
                value.default_factory = factory
            store = OrderedDict.__setitem__ if base is OrderedDict else dict.__setitem__
            deque(map(store, repeat(value), *map(self.each, inner[1])), maxlen=0)
        slots = dict(layout(kind)[1])
        for name, field in zip(names, map(self.thaw, forms)):  # in turn, since a later one may hash this object
            if name in slots:
                slots[name].__set__(value, field)
            else:
                vars(value)[name] = field
        return value

    def function(self, code: Form, namespace: Form, closure: Any, module: str, extras: Any) -> FunctionType:
        function = self.numbered(
            FunctionType(self.thaw(code), self.thaw(namespace), None, None, tuple(self.each(closure)))
        )
        function.__defaults__, function.__kwdefaults__, attributes = self.each(extras)
        function.__module__ = module
        vars(function).update(attributes or {})
        return function  # type: ignore[no-any-return]

    def method(self, function: Form, owner: Form) -> MethodType:
        return MethodType(self.thaw(function), self.thaw(owner))

    def attribute(self, owner: Form, name: str) -> Any:
        return getattr(self.thaw(owner), name)

    def array(self, shape: tuple[int, ...], dtype: Any, data: bytes) -> Any:
        return self.numbered(np.ndarray(shape, dtype, data).copy())


_UNBOX = Thawer.unbox
