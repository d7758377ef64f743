"""Simulations as rules."""

import random

import sympy

from founding import storm_cherryo
from gameprob import distribution, expectation, hands, probability
from gameprob.programs.answers import Chances
from gameprob.programs.questions import ask
from harness import compare, heading, measure, measure_in_turn
from loops import chutes_and_ladders, craps, duel
from rulebooks import punto_banco, seven_dice

FACES = [1, 2, 3, 4, 5, 6]
WAYS = {
    "`randint`": seven_dice,
    "`choice`": lambda rng: len({rng.choice(FACES) for _ in range(7)}) == 6,
    "`choices`": lambda rng: len(set(rng.choices(FACES, k=7))) == 6,
}
LOOPS = {
    "craps, the chance to win": (craps, probability, lambda result: result[0]),
    "Chutes and Ladders, the mean length": (chutes_and_ladders, expectation, lambda turns: turns),
    "a duel of two objects, 30 points each": (duel, probability, lambda name: name == "first"),
}


def seven(way, is_exact):
    play, rng = WAYS[way], random.Random(1)
    return probability(play) if is_exact else sum(play(rng) for _ in range(6**7))


def total_of(count):
    return ask(Chances, lambda rng: sum(rng.choices(FACES, k=count)), method="paths")


def looped(game, is_exact):
    play, question, view = LOOPS[game]
    return question(play, view) if is_exact else sum(view(play()) for _ in range(10**6)) / 10**6


def banker():
    return distribution(punto_banco)["banker"]


def full_house():
    return sum(x for hand, x in hands(list(range(13)) * 4, 5).items() if len(set(hand)) == 2 and hand[1] != hand[3])


def main():
    heading("work", "gameprob", "against", "result", "target")
    for game in LOOPS:
        ours, plain = measure(looped, game, True), measure(looped, game, False)
        assert abs(plain.answer / ours.answer - 1) < 0.005
        compare(game, ours, "a million games", plain, faster=1)
    for way in WAYS:
        ours, plain = measure_in_turn(seven, (way, True), (way, False))
        assert ours.answer == sympy.Rational(35, 648)
        compare(f"the 279,936 rolls of seven dice, by {way}", ours, "simulating as many", plain, faster=1 / 3)
    few, many = measure(total_of, 4), measure(total_of, 8)
    memory = f"{many.megabytes:.0f} MB | four dice: {few.megabytes:.0f} MB"
    print(f"| the 1,679,616 rolls of eight, path by path | {many}, {memory} | | no growth |")
    ours, storm, poker = measure(banker), measure(storm_cherryo, peer=True), measure(full_house)
    assert ours.answer == sympy.Rational(2292252566437888, 4998398275503360) and poker.answer == sympy.Rational(6, 4165)
    compare("punto banco from eight decks", ours, "Storm, Cherry-O for 2", storm, faster=1 / 5)
    print(f"| a full house, from `hands` | {poker} | | | |")
