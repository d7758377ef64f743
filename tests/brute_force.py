"""Runs the source of a simulation once for each sequence of picks. It shares no code with the package."""

import itertools
import linecache
from collections import Counter
from fractions import Fraction
from types import SimpleNamespace

from hypothesis import assume
from hypothesis import strategies as st

_files = itertools.count()


def filled(patterns, parts):
    """One of the patterns, with a part in each gap."""
    return st.sampled_from(patterns).flatmap(
        lambda pattern: st.tuples(*[parts] * pattern.count("{}")).map(lambda own: pattern.format(*own))
    )


def defined(source, generator):
    name = f"<program {next(_files)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), names := {"__name__": "generated", "random": generator})
    return names["play"]


def brute_force(source, most_paths=1500):
    """The chance of each result of its function `play`."""

    def choice(items):
        if len(sizes) == len(picks):
            picks.append(0)
        sizes.append(len(items))
        return items[picks[len(sizes) - 1]]

    def shuffle(items):
        for k in range(1, len(items)):
            other = choice(range(k + 1))
            items[k], items[other] = items[other], items[k]

    def sample(items, k):
        left = list(items)
        return [left.pop(choice(range(len(left)))) for _ in range(k)]

    generator = SimpleNamespace(
        choice=choice, shuffle=shuffle, sample=sample, randint=lambda a, b: choice(range(a, b + 1))
    )
    generator.choices = lambda items, k: [choice(items) for _ in range(k)]
    play, picks, chances = defined(source, generator), [], Counter()
    for _ in range(most_paths):
        sizes, chance = [], Fraction(1)
        result = play()
        for size in sizes:
            chance /= size
        chances[result] += chance
        while picks and picks[-1] == sizes[len(picks) - 1] - 1:
            picks.pop()
        if not picks:
            return chances
        picks[-1] += 1
    return assume(False)
