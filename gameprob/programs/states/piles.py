"""The stand-in for a shuffled list. A card is drawn only when it is first read.

Every order is as likely as any other, so a card that is face down is equally likely to be any that has not been seen.
"""

import operator
from collections.abc import Callable, Iterator, MutableSequence
from itertools import groupby
from typing import Any, NoReturn

from gameprob.programs.forms import Form, PlainObject, Thawer
from gameprob.programs.freezing import Freezer
from gameprob.programs.states.cards import Group
from gameprob.programs.states.plans import Plan, StandIn
from gameprob.programs.states.unordered import Container, check_not_in_place, spelling

__all__ = ["Deck", "Pile", "Stock"]

_DOWN: Any = object()
_FORGOTTEN: Any = object()


def _face(item: Any) -> Any:
    return item.card() if type(item) is Group else item


class Stock:
    """The items of one shuffle that have not been seen, or their groups. `draw` gives the generator that picks."""

    def __init__(self, unseen: list[Any], draw: Callable[[], Any]) -> None:
        self.unseen, self.draw = unseen, draw

    def take(self, secret: Any) -> Any:
        rng = self.draw()
        if secret is _DOWN and type(self.unseen[0]) is Group:
            numbers = [group.number for group in self.unseen]
            return self.unseen.pop(numbers.index(rng.choice(numbers))).card()
        item = rng.choice(self.unseen) if secret is _DOWN else secret
        place = next((k for k, own in enumerate(self.unseen) if own is item), None)
        place = list(map(spelling, self.unseen)).index(spelling(item)) if place is None else place
        return _face(self.unseen.pop(place))

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        if id(self) in freezer.numbers:
            return freezer.freeze(self)
        freezer.number(self)
        forms = tuple([x.form if type(x) is Group else freezer.freeze(x) for x in self.unseen])
        plan.count(forms, len(forms), self.unseen)
        return _thaw_stock, forms, self.draw


def _thaw_stock(thawer: Thawer, forms: tuple[Form, ...], draw: Callable[[], Any]) -> Stock:
    stock: Stock = thawer.numbered(Stock([], draw))
    stock.unseen = thawer.each(forms)
    return stock


class _Card:
    """Several piles may hold it. It has a `secret` only in a sample game, which has really been shuffled."""

    __slots__ = ("face", "secret", "stock")

    def __init__(self, stock: Stock, face: Any = _DOWN, secret: Any = _DOWN) -> None:
        self.stock, self.face, self.secret = stock, face, secret


class _Cursor(PlainObject):
    def __init__(self, pile: "Pile | Deck") -> None:
        self.pile, self.place = pile, 0

    def __setstate__(self, place: int) -> None:
        """It takes over from the iterator of a list that has since been shuffled."""
        self.place = place

    def __iter__(self) -> "_Cursor":
        return self

    def __next__(self) -> Any:
        if self.place >= len(self.pile):
            raise StopIteration
        self.place += 1
        return self.pile[self.place - 1]


class Pile(Container):
    """Its items are cards, and whatever has been put in since. A stock stands for a card that no other pile holds."""

    __slots__ = ()

    @classmethod
    def of(cls, plan: Plan, stock: Stock, count: int, secrets: list[Any] | None) -> "Pile":
        return cls(plan, [_Card(stock, secret=secret) for secret in secrets] if secrets else [stock] * count)

    def shared(self, places: slice = slice(None)) -> list[Any]:
        """Some of its items, for another pile to hold too."""
        for place in range(len(self.items))[places]:
            self._item(place)
        return self.items[places]  # type: ignore[no-any-return]

    def _item(self, place: int) -> Any:
        if type(self.items[place]) is Stock:
            self.items[place] = _Card(self.items[place])
        return self.items[place]

    def _read(self, item: Any) -> Any:
        if type(item) is not _Card:
            return item
        if item.face is _DOWN:
            item.face = item.stock.take(item.secret)
        elif item.face is _FORGOTTEN:
            self.plan.remembers = True
            self.plan.planner.revise()
        return item.face

    def gathered(self) -> list[Any]:
        """Its items in some order. Cards are turned only if it holds part of a stock."""
        down = [item for item in self.shared() if type(item) is _Card and item.face is _DOWN]
        if not (down and len(set(down)) == len(down) == len(down[0].stock.unseen)):
            return list(self)
        if any(card.stock is not down[0].stock for card in down):
            return list(self)
        others = [item for item in self.items if not (type(item) is _Card and item.face is _DOWN)]
        return [*map(_face, down[0].stock.unseen), *map(self._read, others)]

    def builtin(self, function: Callable[..., Any]) -> Any:
        return self.copy() if function is list else function(self)

    def __getitem__(self, key: Any) -> Any:
        return Pile(self.plan, self.shared(key)) if type(key) is slice else self._read(self._item(key))

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = _items(value) if type(key) is slice else value

    def __delitem__(self, key: Any) -> None:
        del self.items[key]

    def __iter__(self) -> Iterator[Any]:
        return _Cursor(self)

    def __eq__(self, other: object) -> bool:
        return list(self) == other

    def __ne__(self, other: object) -> bool:
        return list(self) != other

    def __hash__(self) -> NoReturn:
        self.give_up()

    def __add__(self, other: Any) -> "Pile":
        return Pile(self.plan, self.shared() + (other.shared() if type(other) is Pile else other))

    def __radd__(self, other: Any) -> "Pile":
        check_not_in_place(self)
        return Pile(self.plan, other + self.shared())

    def __iadd__(self, others: Any) -> "Pile":
        self.extend(others)
        return self

    def copy(self) -> "Pile":
        return self[:]  # type: ignore[no-any-return]

    def pop(self, place: int = -1, /) -> Any:
        item = self[operator.index(place)]
        del self.items[place]
        return item

    def insert(self, place: int, item: Any, /) -> None:
        self.items.insert(place, item)

    def append(self, item: Any, /) -> None:
        self.items.append(item)

    def extend(self, others: Any, /) -> None:
        self.items.extend(_items(others))

    def reverse(self) -> None:
        self.items.reverse()

    def clear(self) -> None:
        self.items.clear()

    def sort(self, **options: Any) -> None:
        self.items = sorted(self, **options)

    def __contains__(self, item: Any) -> bool:
        return item in _Cursor(self)

    def count(self, item: Any, /) -> int:
        return self.gathered().count(item)

    index, remove = MutableSequence.index, MutableSequence.remove

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        runs = (list(run) for _, run in groupby(self.items, lambda item: item if type(item) is Stock else object()))
        forms = tuple([(self._form(freezer, run[0]), len(run)) for run in runs])
        if self.plan.remembers or any(type(item) not in (Stock, _Card) for item in self.items):
            self.plan.part("order", "the known order of {}").count(forms, len(forms), len(forms))
        return _thaw_pile, self.plan, forms

    def _form(self, freezer: Freezer, item: Any) -> Form:
        if type(item) is Stock:
            return item.frozen(freezer, self.plan)
        if type(item) is not _Card:
            return freezer.freeze(item)
        if item.face is not _DOWN:
            return freezer.freeze(item.face) if self.plan.remembers else (_thaw_forgotten,)
        if id(item) in freezer.numbers:
            return freezer.freeze(item)
        freezer.number(item)
        stock = item.stock.frozen(freezer, self.plan)
        if item.secret is _DOWN:
            return _thaw_down, stock
        return _thaw_down, stock, item.secret.form if type(item.secret) is Group else freezer.freeze(item.secret)


MutableSequence.register(Pile)  # so that `match` asks it, and does not pass it over


def _items(values: Any) -> list[Any]:
    return list(values.shared() if type(values) is Pile else values)


def _thaw_forgotten(thawer: Thawer) -> _Card:
    return _Card(None, _FORGOTTEN)  # type: ignore[arg-type]


def _thaw_down(thawer: Thawer, stock: Form, *secret: Form) -> _Card:
    card: _Card = thawer.numbered(_Card(None))  # type: ignore[arg-type]
    card.stock, card.secret, *_ = *thawer.each((stock, *secret)), _DOWN
    return card


def _thaw_pile(thawer: Thawer, plan: Plan, forms: tuple[tuple[Form, int], ...]) -> Pile:
    pile: Pile = thawer.numbered(Pile(plan, []))
    for form, count in forms:
        pile.items += [thawer.thaw(form)] * count
    return pile


class Deck(StandIn):
    """For a list that outlasts the game, and keeps its items. Its order may be read only once it is shuffled."""

    __slots__ = ("_cards", "_give_up", "_items")

    def __init__(self, items: Callable[[], list[Any]], give_up: Callable[[], NoReturn]) -> None:
        self._items, self._give_up = items, give_up
        self._cards: Any = None

    def give_up(self) -> NoReturn:
        self._give_up()

    def gathered(self) -> list[Any]:
        """The list to shuffle in its place."""
        self._cards = cards = self._items().copy()
        return cards

    def _shuffled(self) -> Any:
        return self.give_up() if self._cards is None else self._cards

    def __len__(self) -> int:
        return len(self._items())

    def __getitem__(self, key: Any) -> Any:
        return self._shuffled()[key]

    def __iter__(self) -> Iterator[Any]:
        return _Cursor(self)

    def copy(self) -> Any:
        return self[:]

    def index(self, *arguments: Any) -> Any:
        return self._shuffled().index(*arguments)

    def frozen(self, freezer: Freezer, plan: Plan) -> Form:
        return _thaw_deck, self._items, self._give_up, freezer.freeze(self._cards, plan)


def _thaw_deck(thawer: Thawer, items: Any, give_up: Any, cards: Form) -> Deck:
    deck: Deck = thawer.numbered(Deck(items, give_up))
    deck._cards = thawer.thaw(cards)
    return deck
