"""The function `choose`, which a program calls for each decision."""

from typing import Any

from gameprob import limits
from gameprob.errors import RulesError, brief
from gameprob.exact.reading import is_iterable
from gameprob.programs.generators import Draws
from gameprob.programs.states.plans import StandIn
from gameprob.programs.states.unordered import Bag, OrderlessSet, canonical_order

__all__ = ["Chooser"]


class Chooser:
    """It takes the option at the place `taken`. While that is None, as in a sample game, it draws one."""

    def __init__(self, draws: Draws) -> None:
        self._draws = draws
        self.taken: int | None = None

    def __call__(self, options: Any, player: Any = 0) -> Any:
        self._draws.before_decision()
        return self.pick(self.read(options, player)[0])

    def read(self, options: Any, player: Any = 0) -> tuple[list[Any], int]:
        """The items of a set are sorted, so that its order decides no tie."""
        if issubclass(type(options), Bag | OrderlessSet):
            options = canonical_order(options.items)
        elif isinstance(options, set | frozenset):
            options = canonical_order(options)
        if not isinstance(options, str) and not is_iterable(options):
            self._fail(f"choose takes a list of options, not {brief(options)}. Write choose(['hit', 'stand']).")
        if issubclass(type(player), StandIn):
            player.give_up()
        if not hasattr(player, "__index__") or player < 0:
            self._fail(
                f"choose got {brief(player)} as the player. Put the options in one list, and count players from 0."
            )
        most = limits.current().values
        listed = [option for option, _ in zip(options, range(most + 1))]
        limits.check("values", len(listed), "listing the options of one decision", "Split it into several")
        if not listed:
            self._fail("choose was given no options. Skip it where there are none, or offer one, such as 'pass'.")
        return listed, int(player)

    def _fail(self, message: str) -> None:
        self._draws.fail(RulesError(message))

    def pick(self, options: list[Any]) -> Any:
        if self.taken is not None:
            return options[self.taken]
        return (canonical_order(options) if self._draws.is_sample else options)[self._draws.rng.randrange(len(options))]
