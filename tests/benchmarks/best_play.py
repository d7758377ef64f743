"""Best play in large games, to proved digits."""

from gameprob import Game, to_decimal
from harness import compare, heading, measure
from large import plain_search
from loops import shut_the_box
from rulebooks import hog, ur, ur_moves


def search_ur():
    return plain_search(*ur_moves(3), lambda state: state[0], lambda state: state[0] == 1)


def solve_ur():
    return ur(3).solve(digits=12).value


def solve_hog():
    return hog().solve(digits=12).value


def solve_box():
    return Game.from_program(shut_the_box).solve().value


def main():
    heading("work", "gameprob", "against", "result", "target")
    plain, ours = measure(search_ur), measure(solve_ur)
    assert to_decimal(ours.answer, 10) == "0.5162011022"
    compare(f"Ur, 3 pieces, {plain.answer:,} states", ours, "a plain search", plain, faster=1 / 4, megabytes=1500)
    for name, work, value in (("Hog to 100", solve_hog, "0.5298653943"), ("Shut the Box", solve_box, "0.0714316223")):
        ours = measure(work)
        assert to_decimal(ours.answer, 10) == value
        print(f"| {name} | {ours}, {ours.megabytes:,.0f} MB | | | |")
