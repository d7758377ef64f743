"""Says whether a mere look at a value may change something. If not, what is only printed need not be worked out."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from inspect import CO_GENERATOR
from types import FunctionType
from typing import Any

from gameprob.programs.rewriting.source import codes_in
from gameprob.programs.surroundings import SETS_ATTRIBUTE, SETS_GLOBAL, Surroundings, instructions
from gameprob.replay.reach import code_facts

__all__ = ["has_acting_hooks", "has_growing_dicts", "has_iterators", "hooks_of"]

_STORES = {*SETS_ATTRIBUTE, *SETS_GLOBAL, "STORE_DEREF", "STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR"}
_CHANGERS = re.compile(
    r"(add|append|clear|discard|extend|heap|insert|insort|next|pop|put|remove|reverse|rotate|setattr|setdefault|"
    r"shuffle|sort|subtract|update)(left|item|push|pop)?"
)
_NO_LOOK = re.compile(r"__(init|post_init|new|call|enter|exit|(set|del)(attr|item)|i(add|sub|mul))__")
_ITERATORS = {"enumerate", "filter", "iter", "map", "reversed", "zip", *vars(itertools)}


def hooks_of(kind: type) -> Iterator[Any]:
    """The members of a class that Python may run without a call in sight, as in `len(hand)` or `hand.total`."""
    for name, member in vars(kind).items():
        if type(member) in (property, cached_property):
            yield getattr(member, "fget", member)
        elif type(member) is FunctionType and re.fullmatch(r"__\w+__|write", name) and not _NO_LOOK.fullmatch(name):
            yield member


def has_acting_hooks(surroundings: Surroundings) -> bool:
    """A function acts if it stores something, or mentions a name of one that acts."""
    functions = surroundings.functions
    names = {x: code_facts(x).names for x in functions}
    acting = {x for x in functions if any(step[0] in _STORES for step in instructions(x.__code__))}
    acting |= {x for x in functions if any(map(_CHANGERS.fullmatch, names[x]))}
    while more := {x for x in functions if any(own.__name__ in names[x] for own in acting)} - acting:
        acting |= more
    kinds = [x for _, x in surroundings.objects.values() if isinstance(x, type) and surroundings.is_users(x.__module__)]
    return any(hook in acting or type(hook) is cached_property for kind in kinds for hook in hooks_of(kind))


def has_growing_dicts(surroundings: Surroundings) -> bool:
    """To read a key of one may add it."""
    values = (value for _, value in surroundings.objects.values())
    return "defaultdict" in surroundings.names or any(x is defaultdict or isinstance(x, defaultdict) for x in values)


def has_iterators(surroundings: Surroundings) -> bool:
    """To read one uses it up."""
    codes = (code for function in surroundings.functions for code in codes_in(function.__code__))
    return (
        not surroundings.names.isdisjoint(_ITERATORS)
        or any(code.co_flags & CO_GENERATOR for code in codes)
        or any(issubclass(type(value), Iterator) for _, value in surroundings.objects.values())
    )
