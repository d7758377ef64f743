"""Every path through a function of `rng`, depth first, with the checks that it is a function of its draws alone."""

import random
import statistics
from collections.abc import Callable, Iterator
from typing import Any

from gameprob import limits
from gameprob.errors import GameProbError, RulesError, brief
from gameprob.exact.elements import Element
from gameprob.polytopes.cells import Region
from gameprob.polytopes.ring import Ring
from gameprob.progress import ProgressBar
from gameprob.replay.discrete_laws import FEWER_PATHS
from gameprob.replay.generator import ScriptedRandom, restack
from gameprob.replay.script import Script, Step, inconsistency
from gameprob.replay.side_effects import GeneratorWatch, check_unchanged, contents

__all__ = ["Replayer"]

Play = Callable[[Any], Any]

ALL_REPLAYED = 16  # paths; after them, this many are replayed each time that the count doubles
FIRST_REPLAYS = 200  # more, of the first function, to show any randomness of its own
PROBED_AFTER, PROBED_AGAIN = 256, 16  # paths; and a factor
PROBE_GROUPS, PROBES = 5, 8


class Replayer:
    """Serves one question, or all the states of one model. Call `check` before trusting what it gave."""

    def __init__(self, *functions: Any, ring: Ring | None = None, unshuffles: bool = False) -> None:
        """`functions` are the user's own. `unshuffles` lets them shuffle a list that outlasts the call."""
        self.script = Script(ring or Ring(takes_symbols=True))
        self.has_drawn = False
        self.check = GeneratorWatch(*functions).check
        self._rng = ScriptedRandom(self.script)
        self.script.decks = {} if unshuffles else None
        self._replays = FIRST_REPLAYS

    def paths(self, play: Play, region: Region | None = None) -> Iterator[tuple[Any, Element, Region]]:
        """Each result, the chance of its discrete draws, and the region of its real ones, within a given region."""
        try:
            yield from self._paths(play, region or [()])
        except GameProbError:
            self.check()  # the likelier cause
            raise
        finally:
            for deck, order in (self.script.decks or {}).values():
                restack(deck, order)

    def _paths(self, play: Play, region: Region) -> Iterator[tuple[Any, Element, Region]]:
        script, samples = self.script, []
        script.steps, count, sampled, due, probed = [], 0, 0, 1, PROBED_AFTER
        with ProgressBar("following", "paths") as bar:
            while True:
                result = script.run(play, self._rng, region)
                yield result, script.chance(), script.region
                if (count := count + 1) == due:
                    samples.append((script.steps.copy(), result, contents(result)))
                    self.has_drawn |= bool(script.steps or script.reals)
                    bar.advance(count - sampled)
                    sampled, due = count, min(count + count // ALL_REPLAYED + 1, count + 50_000)
                    if count >= probed:
                        self.check()
                        self._replay(play, region, samples[:ALL_REPLAYED])
                        limits.check("paths", count, "following this function", FEWER_PATHS)
                        self._probe(play, region)
                        probed = min(count * PROBED_AGAIN, limits.current().paths + 1)
                if not script.advance():
                    break
        limits.check("paths", count, "following this function", FEWER_PATHS)
        more = random.Random(0).choices(samples, k=self._replays) if self._replays else []
        self._replay(play, region, samples[::-1] + more)
        self._replays = 0

    def _replay(self, play: Play, region: Region, samples: list[tuple[list[Step], Any, Any]]) -> None:
        script, paused = self.script, self.script.steps
        for steps, result, held in samples:
            check_unchanged(result, held)
            script.steps = steps.copy()
            again = script.run(play, self._rng, region)
            if len(script.steps) > len(steps):
                raise inconsistency("made more draws")
            if again is not result and again != result:
                if type(result).__eq__ is object.__eq__ and result is not None:
                    raise RulesError(
                        f"the function gave a new {type(result).__name__} object, which equals no other. Return a "
                        "number, a string, a tuple or a frozen dataclass."
                    )
                raise inconsistency(f"gave {brief(result)} and then {brief(again)}")
        script.steps = paused

    def _probe(self, play: Play, region: Region) -> None:
        """Refuse early what has far too many paths. Knuth's estimate is the product of the forks on a random path."""
        script, paused = self.script, self.script.steps

        def estimate(prober: random.Random) -> int:
            script.prober, script.steps = prober, []
            script.run(play, self._rng, region)
            return int(script.chance())

        try:
            prober = random.Random(0)
            means = [sum(estimate(prober) for _ in range(PROBES)) // PROBES for _ in range(PROBE_GROUPS)]
            if (paths := statistics.median_low(means)) > limits.current().paths:
                for k in range(PROBES):  # if a loop is the cause, one of these may stay in it, and is refused for that
                    estimate(_Stubborn(k / PROBES))
        finally:
            script.prober, script.steps = None, paused
        limits.check("paths", paths, "by an estimate, following this function", FEWER_PATHS)


class _Stubborn(random.Random):
    """Picks the same branch each time."""

    def __init__(self, share: float) -> None:
        self._share = share

    def random(self) -> float:
        return self._share

    def choice(self, seq: Any) -> Any:
        return seq[int(self._share * len(seq))]
