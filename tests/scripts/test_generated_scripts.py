"""Hypothesis writes the body of a loop. The rate of each tally is held to brute force on one round."""

from textwrap import indent

import pytest
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

from brute_force import brute_force, filled

START = "n, counts, results = 0, [0, 0], []\n"
AMOUNTS = st.sampled_from(["x", "1", "random.randint(0, 2)", "wait()", "(x > 1)", "2 * x - 1"])
ACTIONS = [
    "n += {}",
    "n = {} + n - {}",
    "x = {}",
    "counts[({}) % 2] += {}",
    "results.append({})",
    "results += [{}, {}]",
    "if {}: n -= {}",
    "if {} > 1: continue",
    "for _ in range(2): n += {}",
]
WAIT = "def wait():\n    k = 0\n    while k < 3 and random.randint(0, 1):\n        k += 1\n    return k\n"


@pytest.mark.parametrize("share", [0.15, pytest.param(2, marks=pytest.mark.slow)])
def test_rates_agree_with_brute_force(solve, share):
    @settings(max_examples=int(share * settings().max_examples), suppress_health_check=list(HealthCheck))
    @given(st.lists(filled(ACTIONS, AMOUNTS), min_size=1, max_size=3), st.booleans())
    def check(actions, as_chain):
        body = indent("\n".join(["x = random.randint(0, 2)", "n += x", *actions]), "    ")
        once = f"{START}for _ in range(1):\n{body}\nreturn n, counts[0], counts[1], len(results), sum(results)"
        chances = brute_force(f"{WAIT}def play():\n{indent(once, '    ')}\n")
        means = [sum(result[k] * chance for result, chance in chances.items()) for k in range(5)]
        shown = ["n", "counts[0]", "counts[1]", "len(results)", "sum(results)"]
        note(source := f"{WAIT}{START}for _ in range(100):\n{body}\nprint({', '.join(f'{x} / 100' for x in shown)})")
        found = solve(source, *["--limit", "paths=3"] * as_chain).exact
        for text, mean in zip(shown, means):
            assert found.get(f"{text} / 100", [0]) == [mean]

    check()
