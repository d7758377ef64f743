"""The generators that a program gets in place of its own. All of them draw from one `rng`, which may be scripted."""

from collections.abc import Callable
from typing import Any, NoReturn

from gameprob import limits
from gameprob.errors import GameProbError, RulesError
from gameprob.programs.states.labels import Labels
from gameprob.programs.states.piles import Deck
from gameprob.programs.states.plans import StandIn
from gameprob.programs.states.unordered import Bag, canonical_order
from gameprob.replay.generator import ScriptedRandom

__all__ = ["Draws", "PythonRandom"]


class Draws:
    """Where the draws go."""

    def __init__(self) -> None:
        self.rng: Any = None
        self.before_each: Callable[[], None] = lambda: None
        self.before_decision: Callable[[], None] = lambda: None  # rewritten code never comes to that
        self.labels: Labels | None = None  # while the machine runs
        self.is_sample = False  # then populations are sorted, so that two runs which differ in their order draw alike

    def next(self) -> Any:
        """The generator, for one draw."""
        self.before_each()
        return self.rng

    def uniform(self, values: Any, draw: Callable[[Any], Any], kind: Any = None) -> Any:
        """A label for one of the values if that will do, and otherwise `draw(rng)`, made of this kind."""
        rng = self.next()
        if self.labels is None or (domain := self.labels.domain(values, kind)) is None:
            return draw(rng) if kind is None else kind(draw(rng))
        return self.labels.of(domain, draw(rng)) if self.is_sample else self.labels.draw(domain, rng)

    def population(self, items: Any) -> Any:
        """Its items, for a draw that treats them all alike."""
        if issubclass(type(items), StandIn):
            items = items.items if issubclass(type(items), Bag) else items.give_up()
        return canonical_order(items) if self.is_sample and type(items) in (list, tuple) else items

    def fail(self, error: GameProbError) -> NoReturn:
        self.rng.script.fail(error)
        raise error

    def check_unseeded(self, name: str, seed: Any) -> None:
        if seed is not None:
            self.fail(
                RulesError(
                    f"the function gives {name} a seed, so every game would be the same. Leave it out, or seed the "
                    "generator outside the function: every way that the draws can fall is followed."
                )
            )


class PythonRandom(ScriptedRandom):
    """In place of the module `random`, and of any `random.Random`."""

    def __new__(cls, draws: Draws) -> "PythonRandom":
        return super().__new__(cls)

    def __init__(self, draws: Draws) -> None:
        self._draws = draws

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        ScriptedRandom.__reduce_ex__(self._draws.rng, protocol)

    def seed(self, a: Any = None, version: int = 2) -> None:
        self._draws.check_unseeded("random.seed", a)

    def choice(self, seq: Any) -> Any:
        seq = self._draws.population(seq)
        return self._draws.uniform(seq, lambda rng: rng.choice(seq))

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> Any:
        are_whole = (
            type(start) is type(step) is int and step > 0 and (type(stop) is int or (stop is None and step == 1))
        )
        values = None if not are_whole else range(start) if stop is None else range(start, stop, step)
        return self._draws.uniform(values, lambda rng: rng.randrange(start, stop, step))

    def randint(self, a: int, b: int) -> Any:
        return self.randrange(a, b + 1)

    def unlike(self, values: Any, taken: Any) -> Any:
        """The next label of a sample."""
        rng, labels = self._draws.next(), self._draws.labels
        if issubclass(type(taken), StandIn):
            taken = (taken if type(taken) is Bag else taken.builtin(set)).items
        return labels.draw(labels.domain(values), rng, taken)  # type: ignore[union-attr,arg-type]

    def choices(self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
        """A sample game draws them one at a time, as the machine may."""
        if weights is None and cum_weights is None:
            population = self._draws.population(population)
            if type(k) is int and k == 1:
                return [self._draws.uniform(population, lambda rng: rng.choices(population)[0])]
        if self._draws.is_sample and type(k) is int and 1 < k <= limits.current().draws:
            weights, cum_weights = (x if x is None else list(x) for x in (weights, cum_weights))
            draw = self._draws.next().choices
            return [draw(population, weights, cum_weights=cum_weights)[0] for _ in range(k)]
        return self._draws.next().choices(population, weights, cum_weights=cum_weights, k=k)  # type: ignore[no-any-return]

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        population = self._draws.population(population) if counts is None else population
        return self._draws.next().sample(population, k, counts=counts)  # type: ignore[no-any-return]

    def shuffle(self, x: Any) -> None:
        x = x.gathered() if type(x) is Deck else x
        if issubclass(type(x), StandIn):
            x.give_up()
        if self._draws.is_sample and type(x) is list:
            x[:] = canonical_order(x)
        self._draws.next().shuffle(x)


def _forwarded(name: str) -> Callable[..., Any]:
    def draw(self: PythonRandom, *arguments: Any, **options: Any) -> Any:
        return getattr(self._draws.next(), name)(*arguments, **options)

    return draw


for _name in vars(ScriptedRandom).keys() - vars(PythonRandom).keys():
    if not _name.startswith("_"):
        setattr(PythonRandom, _name, _forwarded(_name))
