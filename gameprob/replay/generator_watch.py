"""Notices a user's function that draws from some generator other than an `rng` of ours.

A generator that lasts is caught by a change in its state. One that is made for the occasion, or has no state, is caught
in the act, by a profile function. That is slow, so it serves a sample of the calls, or all where the code names one.
"""

import pickle
import random
import sys
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, Self

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from gameprob.errors import GameProbError, RulesError
from gameprob.replay.generator import NUMPY_BOUND, ScriptedRandom
from gameprob.replay.reach import Reach, is_library, package_of

__all__ = ["IN_A_ROW", "IN_A_STRATEGY", "IN_THE_RULES", "WITH_STATE", "GeneratorWatch", "state_of"]

FROM_RNG = "Make every draw from the rng that it is given, and pass rng on to its helpers."
IN_A_ROW = (
    "Make every draw from an rng: for a random step, return a function such as lambda rng: state + rng.randint(1, 6). "
    "Draw a fixed board beforehand."
)
IN_THE_RULES = "Make the draw a step of the game, and keep its result in the state."
IN_A_STRATEGY = "To mix moves, return their chances, or a function such as lambda rng: rng.choice(moves)."
_PYTHONS, _NUMPYS = random.random.__self__, np.random.random.__self__  # type: ignore[attr-defined]
_GLOBALS = {id(_PYTHONS): "the global random module", id(_NUMPYS): "NumPy's global generator"}
WITH_STATE = (random.Random, np.random.RandomState, np.random.Generator)
_OF_NUMPY = frozenset({"default_rng", "RandomState", "Generator"})
_OTHER_MAKERS = frozenset({"secrets", "urandom", "uuid4"})
_MAKERS = _OF_NUMPY | _OTHER_MAKERS | {"Random", "SystemRandom"}
_PASSED_THROUGH = frozenset({"random", "secrets", "uuid", "abc", "numpy", "scipy", "pandas"})


class GeneratorWatch:
    """It watches from `start` to `check`, or within a `with` block."""

    def __init__(
        self, *functions: Any, who: str = "the function", advice: str = FROM_RNG, is_redirected: bool = False
    ) -> None:
        """Where the functions are redirected, the names of `random` and NumPy's generators lead to ours."""
        self._makers = _OTHER_MAKERS if is_redirected else _MAKERS
        self.reach, self._who, self._advice = Reach(), who, advice
        self._generators: dict[int, tuple[str, Any]] = {id(_NUMPYS): (_GLOBALS[id(_NUMPYS)], _NUMPYS)}
        self._states: dict[int, Any] = {}
        self._kinds: set[Any] = set()
        self._sees_maker = False
        self._caught: RulesError | None = None
        if threading.active_count() == 1:  # or else another thread may use it, and it is watched only if it is named
            self._generators[id(_PYTHONS)] = _GLOBALS[id(_PYTHONS)], _PYTHONS
        for function in functions:
            self._add(function)

    def start(self) -> Self:
        """Draws that were made before now do not count."""
        self._states = {key: state_of(generator) for key, (_, generator) in self._generators.items()}
        return self

    __enter__ = start

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if error is None or isinstance(error, GameProbError):  # then a stray draw is the likelier cause
            self.check()

    def meet(self, function: Any) -> bool:
        """Watch what it can reach too, unless a function with the same code was met. Returns whether it is new."""
        inner = function.func if type(function) is partial else function
        if (kind := getattr(inner, "__code__", type(inner))) in self._kinds:
            return False
        self._kinds.add(kind)
        self._add(function)
        for key in self._generators.keys() - self._states.keys():
            self._states[key] = state_of(self._generators[key][1])
        return True

    def _add(self, function: Any) -> None:
        for name, value in self.reach.add(function):
            kind = type(value)
            if issubclass(kind, random.SystemRandom) or _is_maker(value):
                self._sees_maker = True
            elif issubclass(kind, WITH_STATE) and not issubclass(kind, ScriptedRandom):
                self._generators[id(value)] = _GLOBALS.get(id(value), f"the generator {name}"), value
        self._sees_maker |= not self._makers.isdisjoint(self.reach.names)

    def check(self) -> None:
        for key, (name, generator) in self._generators.items():
            if state_of(generator) != self._states[key]:
                raise self._refusal(name, not isinstance(generator, random.Random)) from None
        if self._caught is not None:
            raise self._caught from None

    def rewind(self) -> None:
        """Put each generator back as it was at the start."""
        for key, state in self._states.items():
            if state_of(generator := self._generators[key][1]) != state:
                _set_state(generator, state)

    def around(self, function: Any, *, always: bool = False) -> Any:
        """The same function, or None, which is now watched: in the act, if there is a reason."""
        if function is None:
            return None
        self.meet(function)
        return partial(self._call, function) if always or self._sees_maker else function

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        previous: Any = sys.getprofile()
        sys.setprofile(self._see)
        try:
            result = function(*arguments)
        finally:
            sys.setprofile(previous if callable(previous) else None)
            if hasattr(previous, "enable"):  # cProfile
                previous.enable()
        if self._caught is not None:
            self.check()
        return result

    def _see(self, frame: FrameType, event: str, called: Any) -> None:
        """NumPy's compiled methods raise no event, but each new generator asks whether its seed is a sequence."""
        if event == "c_call":
            name = called.__name__
            if name == "urandom" or (name in ("random", "getrandbits") and isinstance(called.__self__, random.Random)):
                self._blame(frame, called.__self__)
        elif frame.f_code.co_name == "__instancecheck__" and frame.f_locals.get("cls") is ISeedSequence:
            self._blame(frame, None)

    def _blame(self, frame: FrameType, generator: Any) -> None:
        """A library's own draws, such as SymPy's, change no result."""
        while frame.f_back and _passes_on(frame):
            frame = frame.f_back
        if self._caught is None and not is_library(frame.f_globals.get("__name__")):
            makers = sorted(_MAKERS.intersection(frame.f_code.co_names))
            own = f"a generator of its own ({', '.join([*makers, f'line {frame.f_lineno}'])})"
            is_numpy = generator is None or not _OF_NUMPY.isdisjoint(makers)
            self._caught = self._refusal(_GLOBALS.get(id(generator), own), is_numpy)

    def _refusal(self, name: str, is_numpy: bool) -> RulesError:
        cause = f"{self._who} drew from {name}, which cannot be followed exactly."
        return RulesError(" ".join([cause, self._advice, *[NUMPY_BOUND] * is_numpy]))


def _passes_on(frame: FrameType) -> bool:
    """Whether it draws on behalf of its caller."""
    is_sample = frame.f_code.co_qualname == "Distribution.sample"
    return is_sample or package_of(frame.f_globals.get("__name__")) in _PASSED_THROUGH


def state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    return pickle.dumps(
        generator.get_state(False) if hasattr(generator, "get_state") else generator.bit_generator.state
    )


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        random.Random.setstate(generator, state)
    elif hasattr(generator, "set_state"):
        generator.set_state(pickle.loads(state))
    else:
        generator.bit_generator.state = pickle.loads(state)


def _is_maker(value: Any) -> bool:
    """Under whatever name it was imported."""
    if not callable(value) or not is_library(module := getattr(value, "__module__", None)):
        return False
    return module == "secrets" or getattr(value, "__name__", None) in _MAKERS
