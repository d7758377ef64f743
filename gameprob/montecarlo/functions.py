"""Plays a user's simulation, untouched. Its generators are redirected to ours, so that a seed gives the same counts."""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NoReturn

import numpy as np

from gameprob.errors import RulesError
from gameprob.montecarlo.direct import Direct, Player, count_outcome
from gameprob.montecarlo.simulation import Tally
from gameprob.programs.arguments import generator_taken
from gameprob.programs.redirection import Generators, Redirection
from gameprob.programs.surroundings import Surroundings

__all__ = ["DirectFunction"]

REMEMBERED_RESULTS = 1024  # with their originals, since finding one costs as much as a short game


class _NotFed:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.refuse

    def refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise RulesError("a source feeds rng and the module random, but not NumPy's generators. Pass a seed instead.")


class DirectFunction(Direct):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._takes = function, generator_taken(function, Surroundings([function]))

    def player(self, rng: random.Random, generator: np.random.Generator | None) -> Player:
        legacy = _NotFed() if generator is None else np.random.RandomState(generator.integers(2**32, size=8))
        generators = Generators(rng, legacy, generator or legacy, None)
        taken = () if self._takes is None else (getattr(generators, self._takes),)
        try:
            redirection = Redirection([self.function], Surroundings([self.function]), generators)
        except RulesError:  # it draws from its own generators, which gives as good an estimate
            return partial(_play, partial(self.function, *taken), lambda result: result)
        return partial(
            _play, partial(redirection.roots[0], *taken), lru_cache(REMEMBERED_RESULTS)(redirection.original)
        )


def _play(game: Callable[[], Any], original: Callable[[Any], Any], max_steps: int, tally: Tally) -> None:
    result = game()
    with suppress(TypeError):  # it is not hashable, and counting it says so
        result = original(result)
    count_outcome(tally, result)
