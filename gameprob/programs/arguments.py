"""How a simulation is to be called."""

import inspect
import random
import re
from collections.abc import Callable
from itertools import pairwise
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, Literal

import numpy as np

from gameprob.errors import RulesError, brief
from gameprob.programs.surroundings import Surroundings, instructions
from gameprob.replay.generator_watch import WITH_STATE
from gameprob.replay.reach import package_of

__all__ = ["generator_taken", "has_generator", "parameters_of"]

Kind = Literal["python", "legacy", "numpy", None]  # they differ in what `randint` and `choice` mean

_PYTHONS = frozenset(name for name in dir(random.Random) if not name.startswith("_"))
_NUMPYS = frozenset(name for name in dir(np.random.Generator) if not name.startswith("_"))
_ON_NUMPY = ("numpy", "scipy", "sklearn")


def generator_taken(play: Callable[..., Any], surroundings: Surroundings, other: str | None = None) -> Kind:
    """The kind of its argument, or None if it is to get none. The parameter named `other` does not count."""
    try:
        parameters = [x for x in parameters_of(play) if x.name != other]
    except ValueError:  # it is built in
        return "python"
    positional = [x for x in parameters if x.kind is not x.KEYWORD_ONLY]
    required = [x.name for x in parameters if x.default is x.empty]
    if len(required) > bool(positional):
        raise _needs_values(play, required)
    if not positional:
        return None
    first = positional[0]
    methods = _called_on(first.name, surroundings) & (_PYTHONS | _NUMPYS)
    is_generator = bool(methods or re.search("rng|rand|gen", f"{first.name} {first.annotation}".lower()))
    if not required:  # then the function itself knows which generator it means
        is_left_open = first.default is None and (first.name == "rng" or methods)
        return "python" if is_left_open and not _has_numpy(surroundings) else None
    if not is_generator and has_generator(surroundings):
        raise _needs_values(play, required)
    for word, kind in (("RandomState", "legacy"), ("Generator", "numpy"), ("Random", "python")):
        if word in str(first.annotation):
            return kind  # type: ignore[return-value]
    return "numpy" if methods - _PYTHONS and not methods - _NUMPYS else "python"


def parameters_of(play: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those that have names. A decorator that takes only `*args` has those of the one function that it holds."""
    every = inspect.signature(play).parameters.values()
    named = [x for x in every if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)]
    if every and not named and type(play) is FunctionType:
        held = [x for x in inspect.getclosurevars(play).nonlocals.values() if type(x) is FunctionType and x is not play]
        if len(held) == 1:
            return parameters_of(*held)
    return named


def _needs_values(play: Callable[..., Any], names: list[str]) -> RulesError:
    return RulesError(
        f"{brief(getattr(play, '__name__', play))} takes {', '.join(names)}, but play may take only a generator, "
        "called rng. Give other arguments their values, as in lambda: play(10, 0.5)."
    )


def _called_on(name: str, surroundings: Surroundings) -> set[str]:
    """The attributes that are read from a local variable or an attribute of this name, or of the name rng."""
    found = set()
    for function in surroundings.functions:
        for (operation, loaded), (following, attribute) in pairwise(instructions(function.__code__)):
            if "LOAD" in operation and operation not in ("LOAD_GLOBAL", "LOAD_CONST"):
                last = loaded[-1] if type(loaded) is tuple else loaded  # one instruction may load two
                if following in ("LOAD_ATTR", "LOAD_METHOD") and last in (name, "rng"):
                    found.add(attribute)
    return found


def has_generator(surroundings: Surroundings) -> bool:
    values = (value for _, value in surroundings.objects.values())
    owners = (x.__self__ if type(x) in (MethodType, BuiltinFunctionType) else x for x in values)
    return "random" in surroundings.names or any(x is random or issubclass(type(x), WITH_STATE) for x in owners)


def _has_numpy(surroundings: Surroundings) -> bool:
    return any(package_of(_home(value)) in _ON_NUMPY for _, value in surroundings.objects.values())


def _home(value: Any) -> str | None:
    if type(value) is ModuleType:
        return value.__name__
    return getattr(value if callable(value) else type(value), "__module__", None)
