"""What each move is worth less the value of its state, to any precision, though only 64-bit integers are used.

A number of size at most 1 is cut into *limbs* of b bits, and limb k counts 2^(-bk), from k = 1. Products and sums of
limbs are exact, so the only errors are the limbs that are left off, and the last conversion to a float.
"""

import math
from collections.abc import Sequence

import numpy as np
from flint import fmpq

from gameprob.exact.precision import Unproved
from gameprob.games.finite.float_game import FloatGame
from gameprob.linalg.sparse import Array

__all__ = ["OUT_OF_RANGE", "residuals"]

MOST_BITS = 850  # of precision, and of size; within them no float here overflows or underflows
MOST_LIMBS = 64
OUT_OF_RANGE = "its bounds would need over about 230 digits, or numbers beyond the range of floats"


def residuals(game: FloatGame, terms: list[Array], size: float, error: float) -> Array:
    """By the game's moves. A final state's value is its payoff, and any other's is the sum of its `terms`.

    No term or amount may be larger than `size`. Each result is within `error`, and then 2^-40 of itself, of the truth.
    """
    arena, top = game.arena, math.frexp(size)[1] + 1
    widest, layers = int(np.diff(game.matrix.indptr).max()), len(terms) + 2
    bits = min(30 - layers.bit_length(), (62 - (MOST_LIMBS * widest * layers).bit_length()) // 2)
    # Each edge loses less than `layers` units of the last limb from its chance, its value and each product left out.
    needed = top - math.frexp(error)[1] + 1 + (4 * MOST_LIMBS * (widest + 1) * layers).bit_length()
    count = max(1, -(-needed // bits))
    if max(needed, abs(top)) > MOST_BITS or count > MOST_LIMBS or not error >= 2.0**-MOST_BITS:
        raise Unproved(OUT_OF_RANGE)
    chances = _limbs(arena.moves.values, 0, bits, count)
    amounts = _limbs(arena.amounts[0], top, bits, count)
    values = amounts.astype(np.int32)[:, arena.payoff_ids[game.order]]
    for term in terms:
        rest = np.ldexp(term, -top)
        for limb in values:
            limb += (whole := np.rint(rest := np.ldexp(rest, bits))).astype(np.int32)
            rest -= whole
    found, used = np.empty(len(game.moves)), [j for j in range(count) if chances[j].any()]
    for _, moves in game.slices():
        edges, reward_ids = arena.played(game.moves[moves])
        targets, owners = game.place[edges.columns], game.owners[moves]
        weights = {j: chances[j][edges.ids] for j in used}
        worth = [limb[targets] + rewards[reward_ids] for limb, rewards in zip(values, amounts)]
        total, carry = np.zeros(len(owners)), np.zeros(len(owners), dtype=np.int64)
        for k in range(count, -1, -1):  # limb k + 1 of the result
            if products := [weights[j] * worth[k - 1 - j] for j in used if j < k]:
                carry += np.add.reduceat(sum(products), edges.offsets[:-1])
            if k < count:
                carry -= values[k][owners]
            above = (carry + (1 << bits - 1)) >> bits  # limbs of both signs, so that a small number starts with zeros
            total, carry = np.ldexp(total + (carry - (above << bits)), -bits), above
        found[moves] = np.ldexp(total + carry, top)
    return found


def _limbs(numbers: Sequence[fmpq], top: int, bits: int, count: int) -> Array:
    """Row k - 1 has limb k of each number over 2^top, rounded down. Only the first limb may be negative."""
    scale = fmpq(2) ** (bits * count - top)
    wholes = np.array([int((number * scale).floor()) for number in numbers], dtype=object)
    first, *others = (wholes >> bits * k for k in reversed(range(count)))
    return np.array([first, *(limb & (1 << bits) - 1 for limb in others)], dtype=np.int64)
