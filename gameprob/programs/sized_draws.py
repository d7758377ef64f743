"""Takes a call that makes many independent draws, such as `choices(faces, k=20)`, as a loop that can be cut."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gameprob import limits
from gameprob.programs.generators import PythonRandom
from gameprob.programs.numpy_generators import NumpyGenerator, NumpyRandomState
from gameprob.programs.states.arrays import SMALL, as_array
from gameprob.programs.states.plans import StandIn

__all__ = ["SIZED", "as_loop", "in_turn"]

_OF_NUMPY = (NumpyRandomState.randint, NumpyGenerator.integers, NumpyGenerator.choice, NumpyGenerator.binomial)
SIZED = {function: inspect.signature(function) for function in (PythonRandom.choices, *_OF_NUMPY)}


def in_turn(draw: Callable[..., Any], options: dict[str, Any], count: int, dtype: Any) -> Any:
    """It is run rewritten. With no dtype, each draw gives a list of one."""
    if dtype is None:
        return [draw(**options)[0] for _ in range(count)]
    return as_array([draw(**options) for _ in range(count)], dtype)


def as_loop(draw: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...] | None:
    """The arguments of `in_turn` that do the same as this call, if there are such."""
    if len(arguments) < 2 and "k" not in keywords and "size" not in keywords:
        return None
    try:
        options = SIZED[draw.__func__].bind(None, *arguments, **keywords).arguments
    except TypeError:
        return None
    del options["self"]
    is_pythons = type(draw.__self__) is PythonRandom
    count = options.pop("k" if is_pythons else "size", None)
    for value in (count, *options.values()):
        if issubclass(type(value), StandIn):
            value.give_up()
    if not is_pythons and count is not None and np.size(count) == 1:
        count = np.ravel(count)[0].item()
    if type(count) is not int or not 1 < count <= limits.current().draws:
        return None
    if is_pythons:
        is_reusable = all(x is None or type(x) in (list, tuple, range, str) for x in options.values())
        return (draw, options, count, None) if is_reusable else None
    is_choice = draw.__func__ is NumpyGenerator.choice
    depths = (np.ndim(value) for value in options.values() if type(value) is not int)
    if not options.get("replace", True) or max(depths, default=0) > is_choice:
        return None
    dtype = draw(**options, size=0).dtype
    is_small = dtype == np.int64 and all(_is_small(options.get(name)) for name in ("low", "high", "n", "a"))
    return (draw, options, count, dtype) if is_small or dtype.kind in "bU" else None


def _is_small(bound: Any) -> bool:
    return bound is None or bool(abs(bound) < SMALL if type(bound) is int else np.all(np.abs(bound) < SMALL))
