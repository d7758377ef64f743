"""A digest of each variable and attribute that some functions can read, found without calling them."""

import hashlib
import pickle
import sys
from argparse import Namespace
from array import array
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from numbers import Number
from types import FunctionType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import sympy

from gameprob.replay.reach import ATOMS, ATTRIBUTE, VARIABLE, code_facts, is_library, members, package_of
from gameprob.storage import Stored

__all__ = ["Survey", "Variable", "is_installed"]

_COLLECTIONS = (dict, list, tuple, set, frozenset, deque, array)
_PLAIN = ATOMS | set(_COLLECTIONS)
_BY_TEXT = frozenset({"getattr", "attrgetter", "vars", "__dict__", "asdict", "astuple"})  # these reach any attribute


class Variable(NamedTuple):
    name: str
    value: Any
    holder: Any
    digest: bytes

    @property
    def is_plain(self) -> bool:
        return type(self.value) in ATOMS or isinstance(self.value, Number)

    @property
    def identity(self) -> Hashable:
        """The same for every model that reads it."""
        return self.name, id(self.holder if self.is_plain else self.value)


class Survey:
    """Of the attributes, it looks only at special methods and at those among `names`, which some code mentions."""

    def __init__(self, roots: list[Any], names: frozenset[str]) -> None:
        self.names, self._mentioned, self._passed_over = names, set(names), set[str]()
        self._packages = {package_of(_module_of(root)) for root in roots}
        self._variables: dict[int, Variable] = {}  # by a hash of the way to each
        self._holders = {id(root): (k, "the rules", root) for k, root in enumerate(roots)}  # they keep each id in use
        self._waiting = list(self._holders.values())
        for place, name, holder in self._waiting:
            pattern, values = self._members(holder)
            for key, value in values.items():
                own_place, own_name = hash((place, key)), pattern.format(name[-40:], key)
                digest = self._digest(own_place, own_name, value)
                self._variables[own_place] = Variable(own_name, value, holder, digest)

    @classmethod
    def complete(cls, roots: list[Any]) -> "Survey":
        """An attribute may lead to more code, which mentions more attributes."""
        survey = cls(roots, frozenset())
        while not survey.is_complete:
            survey = cls(roots, frozenset(survey._mentioned))
        return survey

    @property
    def is_complete(self) -> bool:
        if _BY_TEXT.isdisjoint(self._mentioned):
            return self._passed_over.isdisjoint(self._mentioned)
        return not self._passed_over

    def changes(self, later: "Survey") -> Iterator[tuple[Variable, Variable]]:
        """It is no change to give a value to a name that had none, or to keep a model where None held its place."""
        for place, before in self._variables.items():
            after = later._variables.get(place, before)
            if after.digest != before.digest and not (before.value is None and isinstance(after.value, Stored)):
                yield before, after

    def _members(self, holder: Any) -> tuple[str, dict[Any, Any]]:
        pattern, values = members(holder, most_items=0)
        facts = code_facts(holder)
        if self._is_foreign(holder):  # its code is not followed, but it may wrap the user's, or hold a graph
            if pattern == ATTRIBUTE:
                return pattern, {key: x for key, x in values.items() if type(x) in _PLAIN and not key.startswith("__")}
            return pattern, {key: x for key, x in values.items() if str(key).partition(".")[0] not in facts.globals}
        self._mentioned |= facts.names
        if pattern == VARIABLE:
            return pattern, {key: value for key, value in values.items() if "." not in key or not is_library(key)}
        return pattern, self._attributes(holder, values) if pattern == ATTRIBUTE else values

    def _attributes(self, holder: Any, values: dict[str, Any]) -> dict[str, Any]:
        read = {key: value for key, value in values.items() if key.startswith("__") and callable(value)}
        ordinary = [] if _is_machinery(holder) else [key for key in values if not key.startswith("__")]
        reads_any = not _BY_TEXT.isdisjoint(self.names)
        for key in ordinary:
            if reads_any or key in self.names:
                read[key] = values[key]
            else:
                self._passed_over.add(key)
        return read

    def _is_foreign(self, value: Any) -> bool:
        """Whether it comes from an installed package, other than one that the rules come from."""
        module = _module_of(value)
        return is_installed(module) and not is_library(module) and package_of(module) not in self._packages

    def _digest(self, place: int, name: str, value: Any) -> bytes:
        """Pickle runs through plain data at the speed of C, and asks `stand_in` about all else."""
        if type(value) in ATOMS:
            return pickle.dumps(value)
        digest, parts, met = hashlib.sha256(), [value], 0

        def stand_in(part: Any) -> Any:
            nonlocal met
            if (numbers := _numbers_in(part)) is not None:
                return numbers
            met += 1
            if part is not value and not callable(part) and not is_library(type(part).__module__):
                if self._is_foreign(part):
                    return _items(part) or id(part)
                parts.append(self._members(part)[1])  # one of many, so it needs no variables of its own
                return _items(part)
            if id(part) not in self._holders:
                self._holders[id(part)] = hash((place, met)), name, part
                self._waiting.append(self._holders[id(part)])
            if type(part) is FunctionType:  # a notebook may define it again
                return part.__code__.co_code, part.__code__.co_names, repr(part.__code__.co_consts)
            return _items(part) if isinstance(part, _COLLECTIONS) else id(part)

        pickler = _Pickler(digest, stand_in)
        with suppress(RecursionError):  # from tuples within tuples, which cannot change
            for part in parts:
                pickler.dump(part)
        return digest.digest()


class _Pickler(pickle.Pickler):
    def __init__(self, digest: Any, stand_in: Any) -> None:
        super().__init__(SimpleNamespace(write=digest.update))
        self._stand_in = stand_in

    def reducer_override(self, value: Any) -> Any:
        """As an object's state, the stand-in may lead back to it."""
        return NotImplemented if value is list else (list, (), self._stand_in(value))


def _module_of(value: Any) -> str:
    return str((value if isinstance(value, FunctionType | type) else type(value)).__module__)


@cache
def is_installed(module: str) -> bool:
    return "-packages" in str(getattr(sys.modules.get(module), "__file__", ""))


def _is_machinery(value: Any) -> bool:
    """Such as a logger or a file, whose attributes are no part of the rules."""
    return is_library(type(value).__module__) and not isinstance(value, type | SimpleNamespace | Namespace)


def _items(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value.items())
    return list(value) if isinstance(value, _COLLECTIONS) else None


def _numbers_in(value: Any) -> Any:
    """Plain data that stand for a library's number or table, or None for anything else."""
    if isinstance(value, Fraction | sympy.Rational):
        return value.numerator, value.denominator
    if isinstance(value, np.ndarray | np.generic):
        return value.shape, value.dtype.str, value.tolist() if value.dtype.hasobject else value.tobytes()
    if isinstance(value, sympy.MatrixBase):
        return value.tolist()
    if isinstance(value, Number | range):
        return repr(value)
    package = package_of(type(value).__module__)
    if package == "pandas" and hasattr(value, "axes"):
        return [own.to_numpy() for own in (value, *value.axes)]
    if package == "scipy" and hasattr(value, "tocoo"):
        return (entries := value.tocoo()).coords, entries.data
    return None
