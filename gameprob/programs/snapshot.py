"""What the surroundings of a program hold, so that a change is noticed, and undone."""

from collections import Counter, deque
from collections.abc import Container, Iterator
from enum import Enum
from gc import get_referents
from itertools import chain
from operator import is_
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from gameprob.errors import RulesError
from gameprob.programs.forms import UNSET, fields_of
from gameprob.programs.surroundings import CONTAINERS, SETS_ATTRIBUTE, SETS_GLOBAL, Surroundings
from gameprob.replay.reach import is_library, package_of

__all__ = ["Change", "Snapshot", "Variable", "keeps_state"]


def keeps_state(how: str, line: int | None = None) -> RulesError:
    return RulesError(
        f"the function keeps state between games: {how}. Make every deck, list, counter and object anew inside it, and "
        "return what you want counted. For a memo, use functools.cache, and read a defaultdict with get().",
        line=line,
    )


class Variable:
    """A global, an attribute, or a variable of an enclosing function."""

    def __init__(self, name: str, holder: Any, key: str) -> None:
        self.name, self.holder, self.key = name, holder, key

    def get(self) -> Any:
        return _fields(self.holder).get(self.key, UNSET)

    def set(self, value: Any) -> None:
        holder, key = self.holder, self.key
        if type(holder) is dict:
            holder.pop(key, None) if value is UNSET else holder.update({key: value})
        elif type(holder) is CellType:
            delattr(holder, key) if value is UNSET else setattr(holder, key, value)
        elif value is not UNSET or self.get() is not UNSET:
            kind: Any = type if isinstance(holder, type) else object
            kind.__delattr__(holder, key) if value is UNSET else kind.__setattr__(holder, key, value)


def _fields(holder: Any) -> Any:
    if type(holder) is not CellType:
        return holder if type(holder) is dict else fields_of(holder)
    try:
        return {"cell_contents": holder.cell_contents}
    except ValueError:
        return {}


class Change(NamedTuple):
    """Of a variable, or within a container."""

    name: str
    variable: Variable | None = None
    is_mild: bool = False  # it only grew, got its first value or changed its order, as a cache, a log or a deck does
    container: Any = None


class _Attributes:
    """Those of one holder, or those that have some names."""

    def __init__(self, pattern: str, holder: Any, keys: list[str] | None = None) -> None:
        self._pattern, self._holder, self._keys = pattern, holder, keys
        self._before, self.is_cell = self._read(), type(holder) is CellType

    def views(self) -> list[Any] | None:
        """Collections that show any change, if there are such."""
        holder = self._holder
        if type(holder) in (CellType, dict, ModuleType) or fields_of(holder) is not getattr(holder, "__dict__", None):
            return [vars(holder).values()] if isinstance(holder, type) else None
        return [vars(holder), vars(holder).values()]

    def _read(self) -> dict[str, Any]:
        fields = _fields(self._holder)
        if self._keys is not None:
            return {key: fields[key] for key in self._keys if key in fields}
        return {key: value for key, value in fields.items() if not key.startswith("__")}

    def is_same(self) -> bool:
        now = self._read()
        return len(now) == len(self._before) and all(map(is_, map(now.get, self._before), self._before.values()))

    def changes(self) -> Iterator[Change]:
        now = self._read()
        for key in now | self._before:
            if now.get(key, UNSET) is not (old := self._before.get(key, UNSET)):
                name = self._pattern.format(key)
                yield Change(name, Variable(name, self._holder, key), is_mild=old is None or old is UNSET)

    def restore(self) -> None:
        for _, variable, *_ in list(self.changes()):
            assert variable is not None
            variable.set(self._before.get(variable.key, UNSET))


class _Items:
    is_cell = False

    def __init__(self, name: str, container: Any) -> None:
        self._name, self._container = name, container
        self._base: Any = next(base for base in CONTAINERS if isinstance(container, base))
        self._is_packed = (
            self._base not in (list, dict, set, deque) and not getattr(container, "dtype", np.dtype(int)).hasobject
        )
        self._before = self._read()
        self._copy = np.array(container) if self._base is np.ndarray else None

    def views(self) -> list[Any] | None:
        if self._base is dict:
            return [dict.keys(self._container), dict.values(self._container)]
        return [self._container] if type(self._container) in (list, set, deque) else None

    def _read(self) -> Any:
        container = self._container
        if self._is_packed:
            return container.tobytes() if self._base is np.ndarray else bytes(container)
        if self._base is dict:
            return [*dict.keys(container), *dict.values(container)]
        return list(container.flat if self._base is np.ndarray else self._base.__iter__(container))

    def is_same(self) -> bool:
        now = self._read()
        return (
            now == self._before
            if self._is_packed
            else len(now) == len(self._before) and all(map(is_, now, self._before))
        )

    def changes(self) -> Iterator[Change]:
        if self.is_same():
            return
        now, before = self._read(), self._before
        if self._base is dict:
            pairs = [{*zip(map(id, x), map(id, x[len(x) // 2 :]))} for x in (before, now)]
            yield Change(self._name, is_mild=pairs[0] <= pairs[1], container=self._container)
        else:
            counts = [Counter(x if self._is_packed else map(id, x)) for x in (before, now)]
            yield Change(self._name, is_mild=counts[0] <= counts[1], container=self._container)

    def restore(self) -> None:
        container, before, base = self._container, self._before, self._base
        if self.is_same():
            return
        if base is np.ndarray:
            container[...] = self._copy
        elif self._is_packed:
            container[:] = before if base is bytearray else type(container)(container.typecode, before)
        elif base is dict:
            base = next(own for own in type(container).__mro__ if is_library(own.__module__) and issubclass(own, dict))
            base.clear(container)
            deque(map(base.__setitem__, [container] * len(before), before, before[len(before) // 2 :]), maxlen=0)
        else:
            base.clear(container)
            (set.update if base is set else base.extend)(container, before)


class _Table:
    """A DataFrame or a Series."""

    is_cell = False

    def __init__(self, name: str, table: Any) -> None:
        self._name, self._table, self._before = name, table, table.copy()

    def views(self) -> None:
        return None

    def is_same(self) -> bool:
        return bool(self._table.equals(self._before))

    def changes(self) -> Iterator[Change]:
        yield Change(self._name)

    def restore(self) -> None:
        if not self.is_same():
            self._table.__init__(self._before.copy())


class Snapshot:
    def __init__(self, surroundings: Surroundings, without: Container[int] = ()) -> None:
        """It leaves out the containers that have these ids."""
        self._parts: list[_Attributes | _Items | _Table] = []
        if names := sorted(surroundings.named_by(*SETS_GLOBAL)):
            namespaces = {id(function.__globals__): function.__globals__ for function in surroundings.functions}
            self._parts += [_Attributes("{}", namespace, names) for namespace in namespaces.values()]
        stored = surroundings.named_by(*SETS_ATTRIBUTE)
        for name, value in surroundings.objects.values():
            kind, pattern = type(value), name.replace("{", "{{").replace("}", "}}")
            if issubclass(kind, CONTAINERS) and id(value) not in without and package_of(kind.__module__) != "gameprob":
                self._parts.append(_Items(name, value))
            if package_of(kind.__module__) == "pandas" and hasattr(kind, "iloc"):
                self._parts.append(_Table(name, value))
            elif kind is CellType:
                self._parts.append(_Attributes(pattern, value))
            elif kind is ModuleType or kind is FunctionType or issubclass(kind, type | Enum):
                if stored and surroundings.is_users(value.__name__ if kind is ModuleType else value.__module__):
                    self._parts.append(_Attributes(pattern + ".{}", value, sorted(stored)))
            elif surroundings.has_users_attributes(value):
                self._parts.append(_Attributes(pattern + ".{}", value))
        self._cells = [value for _, value in surroundings.objects.values() if type(value) is CellType]
        self._views = [view for part in self._parts for view in part.views() or ()]
        self._others = [part for part in self._parts if part.views() is None and not part.is_cell]
        self._sizes, self._items = list(map(len, self._views)), list(self._each_item())

    def _each_item(self) -> Iterator[Any]:
        return chain(*self._views, get_referents(*self._cells), [UNSET])

    def changes(self) -> list[Change]:
        """It is asked after every step, so it first looks at all that it can in loops that run in C."""
        is_same = list(map(len, self._views)) == self._sizes and all(map(is_, self._each_item(), self._items))
        return [
            change
            for part in (self._others if is_same else self._parts)
            if not part.is_same()
            for change in part.changes()
        ]

    def restore(self) -> None:
        for part in self._parts:
            part.restore()
