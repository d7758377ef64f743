"""Notices a function that draws from some generator other than its `rng`."""

import pickle
import random
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from gameprob.errors import RulesError

__all__ = ["GeneratorWatch", "enclosed"]


def _within_reach(function: Any) -> Iterator[tuple[str, Any]]:
    """The variables of a function's module and closure, and what is bound to it."""
    while isinstance(function, partial):
        yield from (("that it was given", value) for value in (*function.args, *function.keywords.values()))
        function = function.func
    yield from list(getattr(function, "__globals__", {}).items())
    yield from getattr(getattr(function, "__self__", function), "__dict__", {}).items()
    yield from enclosed(function)


def enclosed(function: Any) -> Iterator[tuple[str, Any]]:
    """The variables of a closure."""
    for k, cell in enumerate(getattr(function, "__closure__", None) or ()):
        with suppress(ValueError):  # not yet assigned
            yield function.__code__.co_freevars[k], cell.cell_contents


class GeneratorWatch:
    """A generator that is made inside the function cannot be seen here. Replays show it."""

    def __init__(self, *functions: Any) -> None:
        generators = {
            "the global random module": random.random.__self__,  # type: ignore[attr-defined]
            "NumPy's global generator": np.random.random.__self__,  # type: ignore[attr-defined]
        }
        for name, value in (pair for function in functions for pair in _within_reach(function)):
            if type(value) in (random.Random, np.random.RandomState, np.random.Generator):
                generators[f"the generator {name}"] = value
        self._watched = [(name, generator, pickle.dumps(generator)) for name, generator in generators.items()]

    def check(self) -> None:
        for name, generator, before in self._watched:
            if pickle.dumps(generator) != before:
                raise RulesError(
                    f"the function drew from {name}, which cannot be followed exactly. Make every draw from the rng "
                    "that it is given, as in rng.randint(1, 6), and pass rng on to its helpers."
                )
