"""The iterator of a loop such as `for _ in range(2000)`, whose variable is never read.

A step cannot tell how many rounds are left unless it comes to the end. So a state keeps those counts apart, and states
that differ only in them share the work of their steps.
"""

from typing import Any, NoReturn

from gameprob.programs.forms import Form
from gameprob.programs.states.plans import Plan, StandIn

__all__ = ["Countdown"]


class Countdown(StandIn):
    """`origin` is its place among the counts of the state that it was thawed from. The program never sees it."""

    __slots__ = ("asked", "origin", "start")

    def __init__(self, start: int, origin: int | None = None) -> None:
        self.start, self.origin, self.asked = start, origin, 0

    def give_up(self) -> NoReturn:
        raise AssertionError

    def __next__(self) -> None:
        self.asked += 1
        if self.asked > self.start:
            raise StopIteration

    def frozen(self, freezer: Any, plan: Plan) -> Form:
        freezer.countdowns.append(self)
        return _thaw, len(freezer.countdowns) - 1


def _thaw(thawer: Any, place: int) -> Countdown:
    thawer.objects.append(None)
    return thawer.countdowns[place]  # type: ignore[no-any-return]
