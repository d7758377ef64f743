"""How a simulation is to be called."""

import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any, Literal

from gameprob.errors import RulesError, brief
from gameprob.programs.surroundings import Surroundings
from gameprob.replay.reach import package_of

__all__ = ["generator_taken"]

_ONLY_NUMPYS = frozenset({"integers", "permutation", "binomial", "geometric", "multinomial"})
_ON_NUMPY = ("numpy", "scipy", "sklearn")
_ONLY_PYTHONS = frozenset({"randint", "randrange", "choices", "sample", "getrandbits", "binomialvariate"})


def generator_taken(play: Callable[..., Any], surroundings: Surroundings) -> Literal["python", "legacy", "numpy", None]:
    """The kind of its argument, or None if it is to get none. The kinds differ in what `randint` means."""
    try:
        parameters = list(inspect.signature(play).parameters.values())
    except ValueError:  # it is built in
        return "python"
    positional = [x for x in parameters if x.kind not in (x.KEYWORD_ONLY, x.VAR_KEYWORD)]
    required = [x.name for x in parameters if x.default is x.empty and x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)]
    if len(required) > bool(positional):
        raise RulesError(
            f"{brief(getattr(play, '__name__', play))} takes the arguments {', '.join(required)}, but play may take "
            "only rng. Give them their values, as in lambda: play(10, 0.5)."
        )
    if not positional:
        return None
    first, names = positional[0], surroundings.names
    if first.default is not first.empty:  # then the function itself knows which generator it means
        is_left_open = first.name == "rng" and first.default is None
        return "python" if is_left_open and not _has_numpy(surroundings) else None
    if "RandomState" in str(first.annotation):
        return "legacy"
    is_numpys = "Generator" in str(first.annotation) or (names & _ONLY_NUMPYS and not names & _ONLY_PYTHONS)
    return "numpy" if is_numpys else "python"


def _has_numpy(surroundings: Surroundings) -> bool:
    return any(package_of(_home(value)) in _ON_NUMPY for _, value in surroundings.objects.values())


def _home(value: Any) -> str | None:
    if type(value) is ModuleType:
        return value.__name__
    return getattr(value if callable(value) else type(value), "__module__", None)
