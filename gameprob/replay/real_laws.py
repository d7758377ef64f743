"""The forks of real draws. Each branch is an answer, with the part of the region in which it holds."""

import random
from collections.abc import Iterator
from typing import Any

from flint import fmpq

from gameprob import limits
from gameprob.errors import RulesError, brief, refuse_symbols
from gameprob.exact.elements import ONE, Element, to_sympy
from gameprob.polytopes.affine import Affine
from gameprob.polytopes.cells import Region, bounds_on, split
from gameprob.replay.discrete_laws import FEWER_PATHS
from gameprob.replay.script import Law, Script

__all__ = ["Floor", "IsBelow"]


def _linear(form: Any) -> Affine:
    if type(form) is not Affine:
        raise RulesError(
            "a comparison of real draws is not linear: it holds a product or a power of draws, or a slope that is no "
            "fraction. Compare sums of draws times fractions. Products may be amounts, but cannot be compared."
        )
    return form


class IsBelow(Law):
    """Whether a traced real is below a number or another real."""

    def __init__(self, script: Script, left: Any, right: Any) -> None:
        difference = left - right
        form = _linear(difference.value) if hasattr(difference, "script") else Affine(script.ring.read(difference))
        if len(form.terms) > 1:
            script.ring.place(form.terms[-1][0])  # refuses too many
            refuse_symbols(script.ring.has_symbols(form.constant), "a comparison of several draws")
        elif form.terms and script.ring.has_symbols(form.constant):  # it stands for a chance
            chance = script.ring.element(form.root().constant)
            if not (script.ring.assumptions.add(chance) and script.ring.assumptions.add(1 - chance)):
                raise RulesError(
                    f"no values of the symbols put {brief(to_sympy(chance))} between 0 and 1, along with all else "
                    "that draws are compared with. Put numbers in their place."
                )
        below, above = split(script.ring, script.region, form)
        self._sides = [side for side in ((True, below), (False, above)) if side[1]]

    def branches(self) -> Iterator[tuple[tuple[bool, Region], Element]]:
        return ((side, ONE) for side in self._sides)

    def probe(self, generator: random.Random) -> tuple[tuple[bool, Region], int]:
        return generator.choice(self._sides), len(self._sides)


class Floor(Law):
    def __init__(self, script: Script, real: Any) -> None:
        self._ring, self._region, self._form = script.ring, script.region, _linear(real.value)
        low, high = bounds_on(script.ring, script.region, self._form)
        self._values = range(script.ring.floor(low), -script.ring.floor(-high))
        limits.check("paths", self._values.stop - self._values.start, "rounding this draw", FEWER_PATHS)

    def _part(self, n: int) -> tuple[int, Region]:
        above = split(self._ring, self._region, self._form.minus(Affine(fmpq(n))))[1]
        return n, split(self._ring, above, self._form.minus(Affine(fmpq(n + 1))))[0]

    def branches(self) -> Iterator[tuple[tuple[int, Region], Element]]:
        return ((part, ONE) for part in map(self._part, self._values) if part[1])

    def probe(self, generator: random.Random) -> tuple[tuple[int, Region], int]:
        part = self._part(generator.choice(self._values))
        return (part, len(self._values)) if part[1] else (self._part(self._values[0]), 0)
