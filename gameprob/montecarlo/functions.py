"""Plays a user's simulation, untouched. Its generators are redirected to ours, so that a seed gives the same counts."""

import random
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np

from gameprob.errors import GameProbError, RulesError
from gameprob.montecarlo.direct import Direct, Player, count_outcome
from gameprob.montecarlo.simulation import Tally
from gameprob.programs.arguments import generator_taken
from gameprob.programs.redirection import Generators, Redirection
from gameprob.programs.surroundings import Surroundings

__all__ = ["DirectFunction"]


class _NotFed:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.refuse

    def refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise RulesError("a source feeds rng and the module random, but not NumPy's generators. Pass a seed instead.")


class DirectFunction(Direct):
    def __init__(self, function: Callable[..., Any]) -> None:
        generator_taken(function, set())  # refuses other arguments before any worker starts
        self.function = function

    def player(self, rng: random.Random, generator: np.random.Generator | None) -> Player:
        legacy = _NotFed() if generator is None else np.random.RandomState(generator.bit_generator)
        generators = Generators(rng, legacy, generator or legacy, None)
        play, names, original = self.function, set[str](), None
        try:
            names = (surroundings := Surroundings([play])).names
            redirection = Redirection([play], surroundings, generators)
        except GameProbError:
            pass  # it draws from its own generators, which is as good an estimate
        else:
            [play], original = redirection.roots, redirection.original
        taken = {"python": (rng,), "numpy": (generators.numpy,), None: ()}[generator_taken(self.function, names)]
        return partial(_play, partial(play, *taken), original or (lambda result: result))


def _play(game: Callable[[], Any], original: Callable[[Any], Any], max_steps: int, tally: Tally) -> None:
    count_outcome(tally, original(game()))
