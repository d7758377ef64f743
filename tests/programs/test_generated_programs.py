"""Hypothesis writes small programs. Each answer of the chain is held to brute force, which shares no code with it."""

import random
from textwrap import indent

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from brute_force import brute_force, defined, filled
from gameprob.programs.answers import Chances, Mean, Probability
from gameprob.programs.questions import ask

OPENING = """\
class Box:
    def __init__(self):
        self.value = 0

    def spin(self, most):
        for turn in range(most):
            if random.randint(0, 1):
                return turn
            self.value += 1
        return most

def play():
    a, b, count = 0, 1, 0
    items, other, seen, table, box, text = [0], [1], set(), {}, Box(), ""
    alias, boxes, fixed = items, [box, Box()], [1, random.randint(0, 1)]

    def bump(by):
        nonlocal b
        b += by + random.randint(0, 1)
        return b
"""
DRAWS = st.sampled_from(
    ["random.randint(0, 1)", "random.randint(-1, 1)", "random.choice([0, 0, 2])", "bump(1)", "box.spin(2)"]
)
READS = st.sampled_from(
    [
        "0",
        "2",
        "a",
        "b",
        "count",
        "box.value",
        "boxes[0].value",
        "fixed[1]",
        "len(items)",
        "sum(alias)",
        "items[-1]",
        "other[0]",
        "max(other)",
        "len(seen)",
        "(1 in seen)",
        "table.get(1, 0)",
        "next(iter(table), 0)",
        "len(text)",
        "text.endswith('ab')",
        "('ba' in text)",
        "(alias is items)",
        "(lambda: a)()",
        "sorted(items)[0]",
        "items.count(0)",
    ]
)
SHAPES = [
    "({} + {})",
    "({} - {})",
    "(2 * {})",
    "({} % 3)",
    "({} // 2)",
    "max({}, {})",
    "({} or {})",
    "({} if {} else {})",
    "abs({})",
    "({} < {})",
    "sum({} for _ in range(2))",
    "[{}, {}][0]",
    "any({} > k for k in (1, 0))",
]
ACTIONS = [
    "a = {}",
    "a += {}",
    "b -= {}",
    "count += 1",
    "count += {}",
    "a, b = b, {}",
    "box.value += {}",
    "items.append({})",
    "alias.append({})",
    "alias += [{}]",
    "alias = other",
    "alias = items[:]",
    "items[0] = {}",
    "items, other = other, items",
    "seen.add({})",
    "seen.discard({})",
    "table[{} % 2] = {}",
    "text += 'ab'[{} % 2]",
    "other = [{} for _ in range(2)]",
    "random.shuffle(other)",
]
FORS = st.sampled_from(
    [
        "for a in range(3):",
        "for a in fixed:",
        "for b, a in enumerate(items[:2]):",
        "for box in boxes:",
        "for alias, other in [(items, other), (other, items)]:",
    ]
)


EXPRESSIONS = st.recursive(DRAWS | READS, lambda parts: filled(SHAPES, parts), max_leaves=3)


@st.composite
def blocks(draw, depth=0, is_in_loop=False):
    def inner(is_in_loop):
        return indent(draw(blocks(depth + 1, is_in_loop)), "    ")

    lines = []
    for _ in range(draw(st.integers(1, 2) if depth else st.integers(2, 4))):
        kinds = ["act", "act", "return"] + ["if", "while", "for", "try"] * (depth < 2)
        kind = draw(st.sampled_from(kinds + ["break", "continue"] * is_in_loop))
        if kind == "act":
            lines.append(draw(filled(ACTIONS, EXPRESSIONS)))
        elif kind == "if":
            lines.append(f"if {draw(EXPRESSIONS)}:\n{inner(is_in_loop)}\nelse:\n{inner(is_in_loop)}")
        elif kind == "try":
            lines.append(f"try:\n    a += 2 // {draw(DRAWS)}\nexcept ZeroDivisionError:\n    count += 1")
        elif kind in ("while", "for"):
            fuel = f"fuel{depth}"
            head = f"{fuel} = 0\nwhile ({fuel} := {fuel} + 1) < 4 and {draw(EXPRESSIONS)} < 2:"
            lines.append(f"{head if kind == 'while' else draw(FORS)}\n{inner(True)}")
            lines += ["else:\n    count += 2"] * draw(st.booleans())
        else:
            leave = f"return {draw(EXPRESSIONS)} + count" if kind == "return" else kind
            lines.append(f"if {draw(EXPRESSIONS)} > 0:\n    {leave}")
    return "\n".join(lines)


@st.composite
def sources(draw):
    body = f"a += {draw(DRAWS)}\n{draw(blocks())}\nreturn {draw(EXPRESSIONS)} + {draw(READS)} + count"
    return OPENING + indent(body, "    ") + "\n"


@pytest.mark.parametrize("share", [0.25, pytest.param(3, marks=pytest.mark.slow)])
def test_the_chain_agrees_with_brute_force(share):
    cases = given(sources(), st.sampled_from(["distribution", "mean", "mean given", "tail", "parity"]))
    settings(max_examples=int(share * settings().max_examples))(cases(check))()


def check(source, question):
    note(source)
    chances, play = brute_force(source), defined(source, random)
    if question == "distribution":
        assert ask(Chances, play, method="chain") == dict(chances)
    elif question == "mean":
        assert ask(Mean, play, method="chain") == sum(x * chance for x, chance in chances.items())
    elif question == "mean given":
        least = sorted(chances)[len(chances) // 2]
        kept = {x: chance for x, chance in chances.items() if x >= least}
        expected = sum(x * chance for x, chance in kept.items()) / sum(kept.values())
        assert ask(Mean, play, given=lambda x: x >= least, method="chain") == expected
    else:
        event = (lambda x: x > 2) if question == "tail" else (lambda x: x % 2 == 1)
        assert ask(Probability, play, event, method="chain") == sum(chances[x] for x in filter(event, chances))
