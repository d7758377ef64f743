"""A round is played many times over while it is solved. So it may reach nothing that acts outside the script."""

import builtins
import collections
from inspect import unwrap
from io import IOBase
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from gameprob.programs.surroundings import Surroundings, instructions
from gameprob.replay.reach import package_of

__all__ = ["acts_outside", "is_generated", "outside_name"]

_MODULES = (
    "abc argparse array bisect builtins cmath collections copy dataclasses decimal enum flint fractions functools "
    "gameprob heapq itertools math numbers numpy operator queue random re scipy statistics string sympy thread types "
    "typing"
)
_HARMLESS = frozenset(_MODULES.split())
_BUILT_IN = frozenset({"breakpoint", "eval", "exec", "exit", "globals", "help", "input", "open", "quit", "type"})
_FILES = "dump fromfile genfromtxt loadtxt memmap save savetxt savez savez_compressed tofile"  # NumPy's


def _is_harmless(module: Any, surroundings: Surroundings) -> bool:
    return package_of(module).lstrip("_") in _HARMLESS or surroundings.is_users(module)


def is_generated(function: Any) -> bool:
    """As the methods of a dataclass or a named tuple are."""
    if type(function) is not FunctionType:
        return False
    return unwrap(function).__code__.co_filename == "<string>" or function.__globals__ is vars(collections)


def acts_outside(value: Any, surroundings: Surroundings) -> bool:
    if type(value) is ModuleType:
        return not _is_harmless(value.__name__, surroundings)
    is_named = isinstance(value, type) or type(value) in (FunctionType, BuiltinFunctionType)
    home = (value.__module__ if is_named else type(value).__module__) or "builtins"
    return isinstance(value, IOBase) or not _is_harmless(home, surroundings)


def outside_name(surroundings: Surroundings) -> str | None:
    """That of something which may, or which could tell a recorder from a tally."""
    names = [name for name, value in surroundings.objects.values() if acts_outside(value, surroundings)]
    names += [name for name in surroundings.named_by("IMPORT_NAME") if not _is_harmless(name, surroundings)]
    hidden = {name for function in surroundings.functions for name in function.__globals__.keys() & vars(builtins)}
    written = (x.__code__ for x in surroundings.functions if not is_generated(x))
    loaded = {name for code in written for operation, name in instructions(code) if operation == "LOAD_GLOBAL"}
    names += sorted(loaded & _BUILT_IN - hidden)
    names += sorted(surroundings.named_by("LOAD_ATTR", "LOAD_METHOD") & set(_FILES.split()))
    return next(iter(names), None)
