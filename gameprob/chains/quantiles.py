"""Quantiles and the mode of a waiting time. Balls settle the search, and exact values break any near tie."""

from collections.abc import Callable
from itertools import count

from flint import arb

from gameprob import limits
from gameprob.chains.waiting_times import WaitingTime
from gameprob.errors import UndefinedError
from gameprob.exact.elements import ONE, Element, ball, sign
from gameprob.exact.precision import precision
from gameprob.progress import ProgressBar

__all__ = ["mode", "quantile", "search"]

SEARCH_BITS = 128


def quantile(time: WaitingTime, level: Element) -> int | None:
    """The least t with P(T <= t) >= level, if there is one."""
    if (own := getattr(time, "quantile", None)) is not None:
        return own(level)  # type: ignore[no-any-return]
    excess = sign(time.never() - (ONE - level))
    return None if excess > 0 or (excess == 0 and not time.is_bounded()) else search(time, level, lambda t: True)


def search(time: WaitingTime, level: Element, goes_on: Callable[[int], bool]) -> int | None:
    """The same, or None if the search comes to a t at which it is not to go on."""
    tail = ONE - level

    def is_reached(t: int) -> bool:
        with precision(SEARCH_BITS * (1 + t.bit_length() // 32)):
            gap = time.ball_sf(t) - ball(tail)
        return bool(gap < 0 or (not gap > 0 and sign(time.sf(t) - tail) <= 0))

    low, high = -1, 0
    while not is_reached(high):
        if not goes_on(high):
            return None
        low, high = high, high + high // 2 + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_reached(middle) else (middle, high)
    return high


def mode(time: WaitingTime) -> int:
    """The least of the likeliest finite values."""
    bits, patience = SEARCH_BITS, 16
    while (rivals := _likeliest(time, bits, patience)) is None:
        bits, patience = 4 * bits, 8 * patience
    if not rivals:
        raise UndefinedError("play never ends, so no finite length is likeliest. Check the final states.")
    best, *others = rivals
    most = time.pmf(best) if others else None
    for t in others:
        if sign((chance := time.pmf(t)) - most) > 0:
            best, most = t, chance
    return best


def _likeliest(time: WaitingTime, bits: int, patience: int) -> list[int] | None:
    """The lengths that balls cannot rule out; None if it takes more bits to rule out all the later ones."""
    floor = arb(0)
    rivals: list[tuple[int, arb]] = []
    with precision(bits), ProgressBar("searching", time.unit) as bar:
        for t in count():
            limits.check("steps", t, "the search for the mode")
            chance, later = time.ball_pmf(t), time.ball_later(t)
            if not chance.is_zero() and not chance < floor:
                floor = max(floor, chance.lower())
                while rivals and rivals[-1][1] < floor:
                    rivals.pop()
                rivals.append((t, chance))
            if later <= floor:
                break
            if rivals and later.overlaps(rivals[-1][1]) and not (patience := patience - 1):
                return None
            bar.advance()
    return [t for t, chance in rivals if not chance < floor]
