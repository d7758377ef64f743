"""The draws of one run of a user's function, which the next run follows up to its last fork."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NoReturn

from gameprob import limits
from gameprob.errors import GameProbError, RulesError, TooLargeError
from gameprob.exact.elements import ONE, Element, read_element
from gameprob.polytopes.cells import Region
from gameprob.polytopes.ring import Ring

__all__ = ["IN_STEPS", "Law", "Script", "Step", "inconsistency"]

IN_STEPS = "write one turn of the game, for Chain.from_simulation(start, turn, until=...)"


class Law(ABC):
    """The ways in which one draw can fall. It is made from the script and the arguments of the draw."""

    is_plain = True  # equal arguments mean the same draw, and comparing them runs none of the user's code

    @abstractmethod
    def branches(self) -> Iterator[tuple[Any, Element]]:
        """Each value with its chance."""

    @abstractmethod
    def probe(self, generator: random.Random) -> tuple[Any, int]:
        """Some value, and 1 over the chance that it was picked. The mean of that is the number of branches."""

    def matches(self, other: Any) -> bool:
        """Whether a law of the same kind, whose arguments are not plain, is the same draw."""
        return False


Request = tuple[Any, ...]  # a kind of law, then its arguments
Step = tuple[Request | None, Any, Element, Law, Iterator[tuple[Any, Element]]]
"""The request if it is plain, the value, the chance of the path so far, the law, and the branches still to take."""


class _Stop(BaseException):
    """Ends a run. The user's code may catch any `Exception`."""


def inconsistency(symptom: str) -> RulesError:
    return RulesError(
        f"the function {symptom} when it was run again with the same draws, so it keeps state between calls or has "
        "randomness of its own. Make every deck, list and counter anew inside it, and draw only from rng."
    )


class Script:
    def __init__(self, ring: Ring) -> None:
        self.ring, self.most_draws = ring, limits.current().draws
        self.read_weight: Callable[[Any], Element] = lru_cache(maxsize=1024, typed=True)(read_element)
        self.steps: list[Step] = []
        self.position = -1  # of the next step, while a run lasts
        self.region: Region = [()]  # where the real numbers may lie, on the path so far
        self.reals = 0  # how many of them there are
        self.has_hashed = False  # some real
        self.decks: dict[int, tuple[list[Any], list[Any]]] | None = None  # shuffled lists, with their first order
        self.prober: random.Random | None = None  # picks the branches, in place of taking the first
        self.failure: GameProbError | None = None

    def run(self, function: Callable[[Any], Any], rng: Any, region: Region) -> Any:
        """Follow the steps, and past their end take the first branch of each draw."""
        self.position, self.region, self.reals, self.failure = 0, region, len(region[0]), None
        try:
            result = function(rng)
        except _Stop:
            pass
        except Exception as error:
            if isinstance(error, RecursionError) and self.position > 50:
                self.failure = self._endless(f"{self.position:,} draws, and then past Python's limit on recursion")
            elif self.failure is None:
                raise
        finally:
            taken, self.position = self.position, -1
        if self.failure is not None:
            raise self.failure
        if taken < len(self.steps):
            raise inconsistency("made fewer draws")
        return result

    def fail(self, error: GameProbError) -> NoReturn:
        """Refuse the function, even if it catches everything."""
        if self.position < 0:
            raise error
        self.failure = self.failure or error
        raise _Stop

    def draw(self, request: Request) -> Any:
        position, steps = self.position, self.steps
        if 0 <= position < len(steps) and (step := steps[position])[0] == request:
            self.position = position + 1
            return step[1]
        try:
            step = self._step(request)
        except GameProbError as error:
            self.fail(error)
        self.position += 1
        return step[1]

    def _step(self, request: Request) -> Step:
        steps = self.steps
        if self.position < 0:
            raise RulesError("rng, or a draw, was used after its function had returned. Return a finished value.")
        law = request[0](self, *request[1:])
        if self.position < len(steps):
            step = steps[self.position]
            if type(step[3]) is not type(law) or not step[3].matches(law):
                raise inconsistency("asked for a different draw")
            return step
        if len(steps) >= self.most_draws:
            raise self._endless(f"more than {self.most_draws:,} draws")
        branches = iter([law.probe(self.prober)]) if self.prober else law.branches()
        value, chance = next(branches)
        steps.append((request if law.is_plain else None, value, self.chance() * chance, law, branches))
        return steps[-1]

    def _endless(self, length: str) -> TooLargeError:
        return TooLargeError(
            f"one run of the function goes on for {length}, so it seems to hold a loop with no bound.",
            advice=f"For such a loop, {IN_STEPS}. To draw again until a draw fits, choose among those that fit",
            options=("limit",),
            limit="draws",
            needed=len(self.steps) + 1,
            allowed=self.most_draws,
        )

    def chance(self) -> Element:
        """Of the path so far, leaving out the real draws, whose chance is the volume of the region."""
        return self.steps[-1][2] if self.steps else ONE

    def advance(self) -> bool:
        """Take the next branch of the last fork that has one. Returns False once there is none."""
        steps = self.steps
        while steps:
            request, _, _, law, branches = steps.pop()
            for value, chance in branches:
                steps.append((request, value, steps[-1][2] * chance if steps else chance, law, branches))
                return True
        return False
