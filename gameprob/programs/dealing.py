"""What the machine does in place of a shuffle, a sample, or a call that makes many draws, so that states stay few."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import attrgetter
from types import MethodType
from typing import Any, Protocol

from gameprob.programs.generators import Draws, PythonRandom
from gameprob.programs.numpy_generators import NumpyGenerator, NumpyRandomState
from gameprob.programs.rewriting.routines import Routine
from gameprob.programs.sized_draws import SIZED, as_loop, in_turn
from gameprob.programs.stack import Routines
from gameprob.programs.states.cards import Group, Partition
from gameprob.programs.states.piles import Deck, Pile, Stock
from gameprob.programs.states.plans import Plan, Planner, StandIn
from gameprob.programs.states.unordered import Bag, canonical_order
from gameprob.programs.surroundings import SETS_ATTRIBUTE, Surroundings, instructions

__all__ = ["Dealer"]

FEW_ORDERS = 100  # a shuffle or a sample that has no more is drawn at once
_MAKERS = ("__init__", "__post_init__")
_SHUFFLES = (PythonRandom.shuffle, NumpyGenerator.shuffle, NumpyRandomState.shuffle)


class Host(Protocol):
    """What it needs of the machine."""

    planner: Planner
    routines: Routines
    made: list[StandIn]

    def current_line(self) -> int: ...
    def call(self, routine: Any, function: Any, /, *arguments: Any) -> Any: ...
    def replace(self, items: Any, stand_in: StandIn) -> None: ...
    def is_outside(self, value: Any) -> bool: ...


def _stored_by(function: Any) -> Iterator[str]:
    """The attributes that it may set, but for those of an object that it is making."""
    own = function.__code__.co_varnames[:1] if function.__name__ in _MAKERS else ()
    for (_, loaded), (operation, name) in pairwise(instructions(function.__code__)):
        if operation in SETS_ATTRIBUTE and (loaded[-1] if type(loaded) is tuple and loaded else loaded) not in own:
            yield name


def _unlike(draw: Callable[..., Any], population: Any, count: int) -> list[Any]:
    """A sample, one label at a time. It is run rewritten."""
    taken: list[Any] = []
    for _ in range(count):
        taken.append(draw(population, taken))
    return taken


class Dealer:
    """Each call in the program has plans of its own, under its label."""

    def __init__(self, host: Host, draws: Draws, surroundings: Surroundings) -> None:
        self._host, self._draws = host, draws
        self._plans: dict[int, tuple[Plan, Partition]] = {}
        self._loops: dict[tuple[int, Any], Routine] = {}
        self._stored = {name for function in surroundings.functions for name in _stored_by(function)}
        self._may_set_any = not surroundings.names.isdisjoint({"setattr", "vars", "__dict__", "__setattr__", *_MAKERS})

    def substitute(self, label: int, function: Any, inner: Any) -> Callable[..., Any] | None:
        """For a call that comes to the function `inner`."""
        if inner in _SHUFFLES or inner is PythonRandom.sample:
            way: Any = self._sample if inner is PythonRandom.sample else self._shuffle
        elif inner in SIZED and type(function) is MethodType:
            way = self._sized
        else:
            return None
        return lambda *arguments, **options: way(label, function, *arguments, **options)

    def _looped(self, label: int, loop: Any, name: str, *arguments: Any) -> Any:
        host = self._host
        if (label, loop) not in self._loops:
            self._loops[label, loop] = host.routines.unlisted(loop, (f"the draws of {name}", host.current_line()))
        return host.call(self._loops[label, loop], loop, *arguments)

    def _sized(self, label: int, draw: Any, /, *arguments: Any, **options: Any) -> Any:
        """Once their order is kept, no two draws merge."""
        routine = self._loops.get((label, in_turn))
        is_useless = routine is not None and self._host.routines.keeps_lists_whole(routine)
        is_useless |= {"ends", "order"} <= self._host.planner.without
        loop = None if is_useless else as_loop(draw, arguments, options)
        return draw(*arguments, **options) if loop is None else self._looped(label, in_turn, draw.__name__, *loop)

    def cards(self) -> list[StandIn]:
        """One of each group that may yet be split."""
        return [card for _, partition in self._plans.values() for card in partition.cards()]

    def _is_constant(self, card: Any) -> bool:
        return not self._may_set_any and self._stored.isdisjoint(dir(card))

    def _plans_at(self, label: int) -> tuple[Plan, Partition]:
        if label not in self._plans:
            planner = self._host.planner
            plan, partition = (
                Plan(planner, "the shuffled list", self._host.current_line()),
                Partition(planner, self._is_constant),
            )
            plan.is_whole |= "shuffles" in planner.without
            partition.is_whole = "cards" in planner.without
            self._plans[label] = plan, partition
        return self._plans[label]

    def _pile(self, label: int, plan: Plan, items: Any, count: int) -> Pile:
        """A sample game draws its cards now, as the untouched function does."""
        draws, partition = self._draws, self._plans_at(label)[1]
        unseen = partition.groups(canonical_order(items))
        secrets = draws.rng.sample(draws.population(items), count) if draws.is_sample else None
        if unseen and type(unseen[0]) is Group:
            unseen, secrets = sorted(unseen, key=attrgetter("number")), secrets and partition.groups(secrets)
        return Pile.of(plan, Stock(unseen, draws.next), count, secrets)

    def _sample(self, label: int, sample: Any, population: Any, k: Any, **options: Any) -> Any:
        plan, items = self._plans_at(label)[0], population.items if type(population) is Bag else population
        is_plain = not options and type(items) in (list, tuple, range) and type(k) is int and 0 <= k <= len(items)
        if not is_plain or math.perm(len(items), min(k, 9)) <= FEW_ORDERS:
            return sample(population, k, **options)
        draws = self._draws
        if draws.labels and (domain := draws.labels.domain(items)):
            if draws.is_sample:
                return [draws.labels.of(domain, value) for value in sample(population, k)]
            return self._looped(label, _unlike, "sample", sample.__self__.unlike, domain.values, k)
        if plan.is_whole or len(items) > 100_000:
            return sample(population, k)
        self._host.made.append(pile := self._pile(label, plan, items, k))
        return pile

    def _shuffle(self, label: int, shuffle: Any, x: Any) -> None:
        plan, x = self._plans_at(label)[0], x.gathered() if type(x) is Deck else x
        if type(x) is Pile:
            x.items = self._pile(label, x.plan, x.gathered(), len(x)).items
            return
        is_own_list = type(x) in (list, Bag) and not self._host.is_outside(x)
        if plan.is_whole or not is_own_list or math.factorial(min(len(x), 9)) <= FEW_ORDERS:
            shuffle(x)
        else:
            self._host.replace(x, self._pile(label, plan, x.items if type(x) is Bag else x, len(x)))
            plan.keep_whole()
