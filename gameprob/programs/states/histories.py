"""Stand-ins for a list or a string that is only added to, and of which only the end is read."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from gameprob.programs.forms import Form, Thawer
from gameprob.programs.freezing import Freezer
from gameprob.programs.states.labels import Label
from gameprob.programs.states.plans import Plan
from gameprob.programs.states.tallies import adds_in_turn, is_amount
from gameprob.programs.states.unordered import Container, OrderlessSet, is_plain

__all__ = ["ListEnd", "TextEnd"]


class _End(Container):
    """Before `items` come `earlier` others, which is None if there are none, and otherwise mostly a tally."""

    __slots__ = ("earlier",)

    def __init__(self, plan: Plan, items: Any, earlier: Any = None) -> None:
        super().__init__(plan, items)
        self.earlier = earlier

    def __len__(self) -> int:
        self.give_up()

    def __bool__(self) -> bool:
        return bool(self.items) or self.earlier is not None

    def builtin(self, function: Callable[..., Any]) -> Any:
        return self._length() if function is len else function(self)

    def _length(self) -> Any:
        return len(self.items) if self.earlier is None else self.earlier + len(self.items)

    def _end(self, count: int) -> Any:
        """Its items, which take in at least the last so many."""
        if self.earlier is not None and len(self.items) < count:
            self.plan.tail = count
            self.plan.planner.revise()
        return self.items

    def __getitem__(self, key: Any) -> Any:
        start, stop, step = (key.start, key.stop, key.step) if type(key) is slice else (key, None, None)
        if not (
            type(start) is int and start < 0 and step is None and (stop is None or (type(stop) is int and stop < 0))
        ):
            self.give_up()
        return self._end(-start)[key]

    def _cut(self, freezer: Freezer) -> tuple[Any, Any, Form]:
        """The items to drop, those to keep, and the form of the count before those."""
        count = max(0, len(self.items) - self.plan.tail)
        earlier = self._length() - (len(self.items) - count) if count or self.earlier is not None else None
        return self.items[:count], self.items[count:], freezer.freeze(earlier, self.plan.part(len, "len({})"))


class ListEnd(_End):
    __slots__ = ("earlier_set", "earlier_sum")

    def __init__(self, plan: Plan, items: list[Any], earlier: Any = None, kept: tuple[Any, Any] = (0, None)) -> None:
        super().__init__(plan, items, earlier)
        self.earlier_sum, self.earlier_set = kept

    def give_up(self) -> NoReturn:
        self.plan.planner.before_giving_up()
        self.plan.is_bag = True
        self.plan.is_whole |= "order" in self.plan.planner.without
        self.plan.planner.revise()

    def builtin(self, function: Callable[..., Any]) -> Any:
        if function not in (sum, set):
            return self.copy() if function is list else super().builtin(function)
        if not (self.plan.has_sum if function is sum else self.plan.has_set):
            setattr(self.plan, f"has_{function.__name__}", True)
            self.plan.planner.revise()
        return self._sum(self.items) if function is sum else self._set(self.items)

    def __contains__(self, item: Any) -> bool:
        return item in self.builtin(set) if is_plain(item) or type(item) is Label else self.give_up()

    def _set(self, items: list[Any]) -> OrderlessSet:
        if not all(is_plain(item) or type(item) is Label for item in items):
            self.give_up()
        earlier = () if self.earlier_set is None else self.earlier_set.items
        return OrderlessSet.of(self.plan.of_set(), [*earlier, *items])

    def _sum(self, items: list[Any]) -> Any:
        if not all(is_amount(item) and adds_in_turn(item) for item in items):
            self.give_up()
        return sum(items, self.earlier_sum)

    def copy(self) -> "ListEnd":
        return self + []  # noqa: RUF005

    def append(self, item: Any) -> None:
        self.items.append(item)

    def extend(self, others: Any) -> None:
        self.items.extend(others)

    def __iadd__(self, others: Any) -> "ListEnd":
        self.extend(others)
        return self

    def __add__(self, others: Any) -> "ListEnd":
        return ListEnd(self.plan, self.items + others, self.earlier, (self.earlier_sum, self.earlier_set))

    def clear(self) -> None:
        self.items, self.earlier, self.earlier_sum, self.earlier_set = [], None, 0, None

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        dropped, kept, earlier = self._cut(freezer)
        total = freezer.freeze(self._sum(dropped), self.plan.part(sum, "sum({})")) if self.plan.has_sum else 0
        seen = freezer.freeze(self._set(dropped), self.plan) if self.plan.has_set else None
        forms = tuple(freezer.freeze(item, self.plan.any_item()) for item in kept)
        self.plan.count(forms, len(forms), kept)
        return _thaw_list, self.plan, (earlier, total, seen, *forms)


Sequence.register(ListEnd)  # so that `match` asks it, and does not pass it over


def _thaw_list(thawer: Thawer, plan: Plan, forms: tuple[Form, ...]) -> ListEnd:
    thawed: ListEnd = thawer.numbered(ListEnd(plan, []))
    thawed.earlier, thawed.earlier_sum, thawed.earlier_set, *thawed.items = thawer.each(forms)
    return thawed


class TextEnd(_End):
    """`found` are the plan's patterns that have occurred."""

    __slots__ = ("found",)

    def __init__(self, plan: Plan, items: str, earlier: Any = None, found: frozenset[str] = frozenset()) -> None:
        super().__init__(plan, items, earlier)
        self.found = found

    def __add__(self, other: Any) -> "TextEnd":
        return TextEnd(self.plan, self.items + other, self.earlier, self.found)

    def endswith(self, endings: Any) -> bool:
        return self._end(max(map(len, endings if type(endings) is tuple else [endings]), default=0)).endswith(endings)  # type: ignore[no-any-return]

    def __contains__(self, pattern: Any) -> bool:
        plan = self.plan
        if type(pattern) is not str or len(plan.patterns) > 16:
            self.give_up()
        if pattern not in plan.patterns:
            plan.patterns, plan.tail = plan.patterns | {pattern}, max(plan.tail, len(pattern) - 1)
            plan.planner.revise()
        return pattern in self.found or pattern in self.items

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        _, kept, earlier = self._cut(freezer)
        self.plan.count((kept,), len(kept), kept)  # not the key of a whole string
        return _thaw_text, self.plan, earlier, kept, frozenset(filter(self.__contains__, self.plan.patterns))


def _thaw_text(thawer: Any, plan: Plan, earlier: Form, kept: str, found: frozenset[str]) -> TextEnd:
    thawer.unnumbered.append(text := TextEnd(plan, kept, thawer.thaw(earlier), found))
    return text
