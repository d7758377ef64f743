"""The rules for either wheel and any number of spins, as a `Game`. The other modules are faster ways for two spins."""

from functools import lru_cache
from typing import Any, NamedTuple

import sympy

from gameprob.games.game import Game
from gameprob.games.solution import Solution

__all__ = ["SPIN", "STAND", "Turn", "best_play", "game", "threshold"]

STAND, SPIN = "stand", "spin"


class Turn(NamedTuple):
    seat: int = 0
    best: Any = 0  # the best score of the earlier seats
    leader: int | None = None  # of those who hold it, the one who would win their spin-off
    tied: int = 0  # how many hold it
    total: Any = 0  # of this seat's spins
    spun: int = 0


def game(players: int, spins: int, segments: int | None) -> Game:
    def moves(turn: Turn) -> dict[str, Any]:
        seat, best, leader, tied, total, spun = turn

        def spin(rng: Any) -> Turn:
            more = total + (rng.randint(1, segments) if segments else rng.random())
            return Turn(seat + 1, best, leader, tied) if more > (segments or 1) else Turn(*turn[:4], more, spun + 1)

        def stand(rng: Any) -> Turn:
            if total == best:
                return Turn(seat + 1, best, rng.choice([seat] + [leader] * tied), tied + 1)
            return Turn(seat + 1, total, seat, 1) if total > best else Turn(seat + 1, best, leader, tied)

        return {} if seat == players else ({STAND: stand} if spun else {}) | ({SPIN: spin} if spun < spins else {})

    seats = range(players)
    return Game(Turn(), moves, player=lambda turn: turn.seat, payoff=lambda turn: [turn.leader == k for k in seats])


@lru_cache(maxsize=2)
def best_play(players: int, spins: int, segments: int | None) -> Solution:
    return game(players, spins, segments).solve()


def threshold(solution: Solution, seat: int, spun: int) -> Any:
    """Below which a leader on the continuous wheel spins again, or 0 for one who never does."""
    [level] = solution.thresholds(Turn(seat, total=sympy.Dummy(), spun=spun)) or [sympy.S.Zero]
    return level
