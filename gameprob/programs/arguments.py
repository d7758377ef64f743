"""How a simulation is to be called."""

import inspect
from collections.abc import Callable
from typing import Any

from gameprob.errors import RulesError, brief

__all__ = ["generator_taken"]

_ONLY_NUMPYS = frozenset({"integers", "permutation", "binomial", "geometric", "multinomial"})
_ONLY_PYTHONS = frozenset({"randint", "randrange", "choices", "sample", "getrandbits", "binomialvariate"})


def generator_taken(play: Callable[..., Any], names: set[str]) -> str | None:
    """ "python" or "numpy", or None if it takes no `rng`. `names` are those that its code mentions."""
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
    if not positional or (
        not required and positional[0].name != "rng" and positional[0].default is not positional[0].empty
    ):
        return None
    is_numpys = "Generator" in str(positional[0].annotation) or (names & _ONLY_NUMPYS and not names & _ONLY_PYTHONS)
    return "numpy" if is_numpys else "python"
