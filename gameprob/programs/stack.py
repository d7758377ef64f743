"""The calls that are in progress, and their frozen form."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, starmap
from types import CellType, FunctionType
from typing import Any, NamedTuple

from gameprob.programs.forms import Form, Thawer
from gameprob.programs.freezing import CannotFreeze
from gameprob.programs.rewriting.layout import RESULT
from gameprob.programs.rewriting.routines import Routine
from gameprob.programs.states.freezer import StateFreezer
from gameprob.programs.states.plans import Plan, Planner
from gameprob.programs.states.tallies import INTEGERS, Tally
from gameprob.replay.reach import is_library

__all__ = ["Frame", "Routines", "Unfrozen"]


class Unfrozen(Exception):
    """Its message names a variable that cannot be frozen."""


class Frame:
    __slots__ = ("cells", "label", "routine")

    def __init__(self, routine: Routine, cells: tuple[CellType, ...], label: int) -> None:
        self.routine, self.cells, self.label = routine, cells, label


class _Kept(NamedTuple):
    """A cell that a frozen frame keeps. A dead one is kept only for the sake of a closure that shares it."""

    place: int
    plan: Plan
    is_shared: bool
    is_live: bool


class Routines:
    """Those of one program, with a plan for each of their variables."""

    def __init__(self, planner: Planner, *, has_decisions: bool = False) -> None:
        self._planner, self._labels, self._has_decisions = planner, count(), has_decisions
        self._routines: dict[tuple[int, int], tuple[Routine, Any]] = {}
        self._kept: dict[tuple[int, bool], list[_Kept]] = {}
        self._plans: dict[Routine, dict[str, Plan]] = {}
        self.at: dict[int, Routine] = {}  # under each label from which a run may go on

    @staticmethod
    def _key(function: FunctionType) -> tuple[int, int]:
        return id(function.__code__), id(function.__globals__)

    def known(self, function: FunctionType) -> Routine | None:
        entry = self._routines.get(self._key(function))
        return entry and entry[0]

    def add(self, function: FunctionType) -> None:
        self._routines[self._key(function)] = self.unlisted(function), function.__code__

    def unlisted(self, function: Any, origin: tuple[str, int] | None = None) -> Routine:
        """One that `known` does not give. Messages may call all its variables by the name and the line of `origin`."""
        routine = Routine(function, self._labels, has_decisions=self._has_decisions)
        self.at |= dict.fromkeys([routine.start, *routine.lines], routine)
        self._plans[routine] = {name: Plan(self._planner, *origin or own) for name, own in routine.origins.items()}
        self._plans[routine]["<depth>"] = Plan(
            self._planner, f"the calls of {routine.name} that are in progress", function.__code__.co_firstlineno
        )
        return routine

    def plans(self) -> Iterator[Plan]:
        return (plan for own in self._plans.values() for plan in own.values())

    def keeps_lists_whole(self, routine: Routine) -> bool:
        return any(plan.is_bag and plan.is_whole for plan in self._plans[routine].values())

    def line(self, labels: list[int]) -> int | None:
        """The innermost of the user's."""
        own = (label for label in labels[::-1] if not is_library(self.at[label].namespace.get("__name__")))
        return next((self.at[label].lines.get(label) for label in own), None)

    def _kept_at(self, label: int, is_waiting: bool) -> list[_Kept]:
        """Named variables come before temporaries, so that an object's plan is under its own name."""
        if (kept := self._kept.get((label, is_waiting))) is None:
            routine = self.at[label]
            live = routine.live[label] - {RESULT} if is_waiting else routine.live[label]
            places = sorted(enumerate(routine.variables), key=lambda x: (x[1] not in routine.shared, x[1][0] == "<"))
            kept = self._kept[label, is_waiting] = [
                _Kept(place, self._plans[routine][name], name in routine.shared, name in live)
                for place, name in places
                if name in live or name in routine.shared
            ]
        return kept

    def variables(self, frame: Frame) -> Iterator[tuple[str, bool, Any]]:
        """Of a call that waits for a result: the name or text of each live one, whether it is temporary, its value."""
        for place, plan, _, is_live in self._kept_at(frame.label, True):
            with suppress(ValueError):  # it is unset
                if is_live:
                    yield plan.name, frame.routine.variables[place][0] == "<", frame.cells[place].cell_contents

    def frozen(self, frames: list[Frame], freezer: StateFreezer) -> tuple[tuple[int, tuple[Form, ...]], ...]:
        frozen = []
        for frame in (frames := _without_tail_calls(frames)):
            forms = []
            for place, plan, is_shared, is_live in self._kept_at(frame.label, frame is not frames[-1]):
                freezer.within, cell = plan, frame.cells[place]
                try:
                    if is_shared:
                        forms.append(freezer.cell(cell, plan, is_live=is_live))
                    else:
                        forms.append(freezer.variable(cell, plan))
                except CannotFreeze as error:
                    raise Unfrozen(f"{plan} holds {error}") from None
                except RecursionError:
                    raise Unfrozen(f"{plan} is nested too deeply") from None
            frozen.append((frame.label, tuple(forms)))
        if len(frames) > 8:
            self._plans[frames[-1].routine]["<depth>"].count(len(frames), 10 * len(frames), len(frames))
        return tuple(frozen)

    def thawed(self, frozen: tuple[tuple[int, tuple[Form, ...]], ...], thawer: Thawer) -> list[Frame]:
        frames = []
        for depth, (label, forms) in enumerate(frozen, 1):
            routine = self.at[label]
            cells = list(starmap(CellType, [()] * len(routine.variables)))
            for (place, _, is_shared, _), form in zip(self._kept_at(label, depth < len(frozen)), forms):
                if type(form) is not tuple:
                    cells[place].cell_contents = form
                else:
                    cells[place] = thawer.thaw(form) if is_shared else thawer.variable(form)
            frames.append(Frame(routine, tuple(cells), label))
        return frames


def _addend(frame: Frame) -> int | None:
    """The place of a whole number that it will just add to the result of its call, and return."""
    name = frame.routine.tail_calls.get(frame.label)
    if name is None:
        return None
    value = frame.cells[place := frame.routine.variables.index(name)].cell_contents
    return place if type(value.base if type(value) is Tally else value) in INTEGERS else None


def _without_tail_calls(frames: list[Frame]) -> list[Frame]:
    """A stack that gives the same result. So `return roll + again()` has as few states as a loop."""
    kept: list[Frame] = []
    for frame in frames[:-1]:
        if frame.label not in frame.routine.tail_calls:
            kept.append(frame)
        elif frame.routine.tail_calls[frame.label] is not None:
            inner, outer = _addend(frame), _addend(kept[-1]) if kept else None
            if inner is None or outer is None:
                kept.append(frame)
            else:
                cells = list(kept[-1].cells)
                cells[outer] = CellType(cells[outer].cell_contents + frame.cells[inner].cell_contents)
                kept[-1] = Frame(kept[-1].routine, tuple(cells), kept[-1].label)
    return [*kept, frames[-1]]
