"""Finds the states that rules lead to, checks every set of chances, and keeps them in flat arrays.

States are taken in batches. Python's loop only calls the rules and copies what they return, since they may reuse it.
All else is done to a whole batch at once, in loops that run in C. Where few states lie at each depth, as on a path, a
batch spans several depths.
"""

import math
from array import array
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, compress, count, islice, pairwise, zip_longest
from operator import sub
from typing import Any

import numpy as np

from gameprob import limits
from gameprob.errors import RulesError, TooLargeError, brief, located, note_place, warn
from gameprob.exact.elements import ZERO, read_element
from gameprob.exact.reading import read_count
from gameprob.linalg.sparse import Array
from gameprob.progress import ProgressBar
from gameprob.replay.generator_watch import IN_A_ROW, GeneratorWatch
from gameprob.replay.reach import Tests
from gameprob.replay.sums import RealOutcome
from gameprob.rules.callbacks import RngRows
from gameprob.rules.checks import NO_MOVE, as_moves, check_chances, is_function, is_plainly_stochastic, place_of, unpack
from gameprob.rules.interning import InternTable
from gameprob.rules.memory_estimate import MemoryEstimate
from gameprob.rules.results import ResultDict
from gameprob.rules.states import State, symbolic_parts
from gameprob.rules.twins import Row, Twins, coarse

__all__ = ["BATCH_STATES", "Batch", "Explorer", "read_max_states"]

BATCH_STATES, BATCH_EDGES = 64, 20_000
THIN = 4  # states at one depth
CHECK_EVERY = 13  # depths or batches; a small state that doubles at each step is caught before it passes 64 MB
CHECK_EVERY_STATES = 100
UNBOUNDED = (
    "If they have no bound, ask for prob_bounds(), for digits= of prob() or outcomes(), or about a finite time; or use "
    "RandomWalk or BranchingProcess. "
)
LARGE_GAME = "For Game.solve(digits=), the default limits are three times as high. "
SYMBOLIC_STATES, LABELLED_STATES = 2_000, 200_000  # before a warning: with a formula in the state, or a bare symbol
REPLAYED_STATES, REPLAYED_DEPTH = 20_000, 1_000  # before a warning: functions of rng take minutes to reach the limit
POINTER = np.dtype(object).itemsize
EDGE_BYTES = 16
FEW_MISSES = 16  # batches in a row
REMEMBERED = 50_000  # chances in the rows that are remembered as checked


def read_max_states(max_states: int | None) -> int | None:
    return None if max_states is None else read_count(max_states, "max_states", 1)


class Batch:
    """What the rules gave for some states. A *row* is a state of a chain, or a move of a game.

    State k has the rows from `first_row[k]` up to the next, and row r the edges from `first_edge[r]` up to the next.
    """

    def __init__(self, rules: Callable[[State], Any], has_moves: bool, functions: RngRows) -> None:
        self._rules, self._has_moves, self._functions = rules, has_moves, functions
        self.states: list[State] = []
        self.successors: list[State] = []
        self.chances: list[Any] = []
        self.rewards: list[Any] = []  # of the first edges; the others have none
        self.moves: list[Any] = []
        self.first_edge, self.first_row = [0], [0]

    def ask(self, states: Iterable[State]) -> None:
        """It takes fewer of the states if they have very many edges."""
        rules, has_moves, first_edge, first_row = self._rules, self._has_moves, self.first_edge, self.first_row
        successors, chances, moves, asked = self.successors, self.chances, self.moves, self.states
        for state in states:
            asked.append(state)
            try:
                rows = rules(state)
            except Exception as error:
                note_place(error, f"state {brief(state)}")
                raise
            if has_moves:
                if type(rows) is not dict:
                    rows = as_moves(rows, state)
                moves += rows
            for row in rows.values() if has_moves else (rows,):
                if type(row) is dict or (isinstance(row, ResultDict) and not row.spellings):
                    successors.extend(row)
                    chances += row.values()
                else:
                    move = moves[len(first_edge) - 1] if has_moves else NO_MOVE
                    if type(row) is not list and is_function(row):
                        row = self._functions.chances(row, state, move, rows if has_moves else {})
                    self._functions.spellings += getattr(row, "spellings", ())
                    self._add(*unpack(row, state, move))
                first_edge.append(len(successors))
            first_row.append(len(first_edge) - 1)
            if len(successors) > BATCH_EDGES:
                break

    def _add(self, successors: Iterable[State], chances: Iterable[Any], rewards: Iterable[Any] | None) -> None:
        if rewards:
            self.rewards += [0] * (len(self.successors) - len(self.rewards))
            self.rewards += rewards
        self.successors += successors
        self.chances += chances

    def place(self, row: int) -> tuple[State, Any]:
        """The state and the move of a row."""
        return self.states[bisect_right(self.first_row, row) - 1], self.moves[row] if self.moves else NO_MOVE

    def place_of_edge(self, edge: int) -> tuple[State, Any]:
        return self.place(bisect_right(self.first_edge, edge) - 1)

    def keep_edges(self, kept: tuple[int, ...]) -> None:
        before = list(accumulate(map(bool, kept), initial=0))
        self.first_edge = [before[edge] for edge in self.first_edge]
        self.successors, self.rewards = list(compress(self.successors, kept)), list(compress(self.rewards, kept))


class Explorer:
    """`batches` asks the rules about each state once, in the order in which the states are found."""

    def __init__(
        self,
        starts: Iterable[State],
        max_states: int | None,
        limit: str = "states",
        read_reward: Callable[[Any], Any] = read_element,
    ) -> None:
        """Without `max_states`, the stated limit called `limit` applies."""
        self.states = list(starts)
        self.index = defaultdict(count(len(self.states)).__next__, zip(self.states, count()))
        self.chances, self.rewards = InternTable(), InternTable(read_reward)
        self.watch = GeneratorWatch(who="the rules", advice=IN_A_ROW)
        self.functions, self.twins = RngRows(self.watch), Twins(self.states, self.index)
        self.targets = array("i")
        self._row_sizes: list[int] = []
        self._chance_ids, self._reward_ids = array("i"), array("i")
        self._max_states = max_states or getattr(limits.current(), limit)
        self._limit = None if max_states else limit
        self._memory = MemoryEstimate()
        self._watched = CHECK_EVERY_STATES
        self._measured = self._due = self._edges_due = 0
        self.done, self._level_end = 0, len(self.states)  # how far `batches` has got, and where that depth ends
        self.depth = 0  # every state that is fewer steps away has been explored
        self.holds_reals = False  # it stops at the first state that does
        self._if_endless = UNBOUNDED if limit == "states" else ""
        if self._limit == "game_states" and limits.current() == limits.Limits():
            self._if_endless = LARGE_GAME
        self._by_addresses: dict[bytes, bytes] = {}
        self._misses = 0
        self._alive: list[Any] = []
        self._checked: set[tuple[int, ...]] = set()
        self._warns_from: float = SYMBOLIC_STATES

    def run(self, step: Callable[[State], Any], depth: float = math.inf, at_least: float = 0) -> None:
        """Explore a chain, as `batches` does."""
        deque(self.batches(step, has_moves=False, depth=depth, at_least=at_least), maxlen=0)

    def batches(
        self, rules: Callable[[State], Any], *, has_moves: bool, depth: float = math.inf, at_least: float = 0
    ) -> Iterator[Batch]:
        """Each batch has been checked and recorded by the time that it is given.

        It stops short once it has done `at_least` some states, and all that are fewer than `depth` steps away. Another
        call goes on from there.
        """
        self._warns_from = SYMBOLIC_STATES if depth == math.inf else math.inf
        with ProgressBar("exploring", "states") as bar, self.asking(rules, has_moves) as rules:
            while (done := self.done) < len(self.states) and (self.depth < depth or done < at_least):
                self._watch_size(bar)
                batch, ends = Batch(rules, has_moves, self.functions), [self._level_end]
                if self._memory.is_large or len(self.states) - done > THIN:
                    batch.ask(self.states[done : min(ends[0], done + (1 if self._memory.is_large else BATCH_STATES))])
                    self._record(batch)
                else:
                    self._follow(batch, done, ends, min(self._due, max(depth - self.depth, (at_least - done) // THIN)))
                self.done += len(batch.states)
                self.depth += (passed := bisect_right(ends, self.done))
                self._level_end = ends[passed] if passed < len(ends) else len(self.states)
                yield batch
            self._check_size()
        if self.done == len(self.states):
            self.index.default_factory = None

    @contextmanager
    def asking(self, rules: Callable[[State], Any], has_moves: bool) -> Iterator[Callable[[State], Any]]:
        """The rules to call meanwhile. At the end, they must have drawn from no generator, and confused no states."""
        with self.watch:
            try:
                yield self.watch.around(rules)
            except RealOutcome:
                self.holds_reals = True
            else:
                self.twins.check(partial(self._outcomes, rules, has_moves))

    def _outcomes(self, rules: Callable[[State], Any], has_moves: bool, state: State) -> Row:
        """The chance and the states of each move, next state and reward, without regard to the rounding of floats."""
        (batch := Batch(rules, has_moves, self.functions)).ask([state])
        found: dict[Any, tuple[Any, list[State]]] = {}
        for edge, (after, chance, reward) in enumerate(zip_longest(batch.successors, batch.chances, batch.rewards)):
            key = coarse((batch.place_of_edge(edge)[1], after, tuple(reward) if type(reward) is list else reward or 0))
            total, states = found.get(key, (ZERO, []))
            found[key] = total + read_element(chance), [*states, after]
        return {key: entry for key, entry in found.items() if entry[0]}

    def _follow(self, batch: Batch, done: int, ends: list[int], depths: float) -> None:
        """Fill a batch with some depths in turn, and add to `ends` the number of states up to each."""

        def in_turn() -> Iterator[State]:
            queue, found, edge, end, possible = self.states[done:], set(), 0, ends[0] - done, object()
            index, successors, chances = self.index, batch.successors, batch.chances
            for k, state in enumerate(queue):
                if k == end:
                    if len(ends) >= depths or len(queue) - k > THIN:
                        return
                    ends.append(done + (end := len(queue)))
                yield state
                try:
                    for after in successors[edge:]:
                        if (
                            after not in found
                            and after not in index
                            and (chances[edge] is possible or self.chances.id(chances[edge]))
                        ):
                            possible = chances[edge]  # the last chance that was not 0, which is often the next too
                            found.add(after)
                            queue.append(after)
                        edge += 1
                except (TypeError, RulesError):  # recording will say where the fault lies
                    return

        try:
            batch.ask(in_turn())
        except Exception:
            self._record(batch)  # faulty chances may have led to a state that the rules do not expect
            raise
        self._record(batch)
        self._due -= len(ends) - 1

    def expand(self, numbers: list[int], rules: Callable[[State], Any]) -> list[list[tuple[int, int]]]:
        """Explore some states of a chain, out of turn, while `asking`. Returns each one's targets and chance ids."""
        rows: list[list[tuple[int, int]]] = []
        while len(rows) < len(numbers):
            self._watch_size(None)
            first, batch = len(self.targets), Batch(rules, False, self.functions)
            batch.ask(self.states[i] for i in numbers[len(rows) :])
            self._record(batch)
            edges = list(zip(self.targets[first:], self._chance_ids[first:]))
            rows += [edges[low:high] for low, high in pairwise(batch.first_edge)]
        return rows

    def _watch_size(self, bar: ProgressBar | None) -> None:
        """Before each batch."""
        self._due -= 1
        if (
            self._due <= 0
            or len(self.targets) > self._edges_due
            or len(self.states) > self._measured + CHECK_EVERY_STATES
        ):
            if bar is not None:
                bar.advance(len(self.states) - self._measured)
            self._check_size()
            self._due = 1 if self._memory.needs_watching else CHECK_EVERY
            self._edges_due = len(self.targets) + BATCH_EDGES

    def _check_size(self) -> None:
        count, newest = len(self.states), self.states[-1]
        if count > 2 * self._watched:
            self._watched = count
            self.watch.check()
        if count > self._warns_from:
            self._warn_if_endless()
        if count > self._max_states:
            raise TooLargeError(
                f"the rules make more than {self._max_states:,} states; the last found is {brief(newest)}.",
                advice=f"{self._if_endless}Cap any counter or history that can grow for ever",
                options=("max_states", "limit") if self._limit else ("max_states",),
                limit=self._limit,
                needed=count,
                allowed=self._max_states,
            )
        if count > self._measured:
            self._memory.add(newest, count - self._measured)
            self._measured = count
        used = self._memory.bytes + EDGE_BYTES * len(self.targets) + self.chances.bytes + self.rewards.bytes
        if len(self.targets) > (most := limits.current().transitions):
            raise TooLargeError(
                f"the rules make more than {most:,} transitions, from the first {count:,} states like {brief(newest)}.",
                advice=f"{self._if_endless}Split a turn into steps with fewer outcomes, or merge states that "
                "play alike",
                options=("limit",),
                limit="transitions",
                needed=len(self.targets),
                allowed=most,
            )
        if used > limits.current().memory:
            what = f"holding the first {count:,} states, like {brief(newest)},"
            limits.check(
                "memory", used, what, f"Keep less in the state. {self._if_endless}Cap anything that can grow for ever"
            )

    def _warn_if_endless(self) -> None:
        """A bare symbol may be a mere label, so its warning comes later, unless the chances keep changing too."""
        count, formulas = len(self.states), symbolic_parts(self.states[-1])
        self._warns_from = 2 * count
        may_be_labels = count <= LABELLED_STATES and len(self.chances.values) <= SYMBOLIC_STATES
        if formulas and not (may_be_labels and all(part.is_Symbol for part in formulas)):
            self._warns_from = math.inf
            warn(
                f"{count:,} states have been found, and the newest holds {brief(formulas[0])}. A symbol never equals a "
                "number, so these rules may have no end. For a formula in n, solve the game for each whole n in a "
                "function, and pass that to guess_formula."
            )
        elif self.functions.were_met and self._limit and count > REPLAYED_STATES and self.depth > REPLAYED_DEPTH:
            self._warns_from = math.inf
            warn(
                f"new states like {brief(self.states[-1])} still appear {self.depth:,} steps from the start, so these "
                f"rules may have no end. {self._if_endless}Cap any counter that can grow for ever. To set your own "
                "bound, pass max_states=."
            )

    def _record(self, batch: Batch) -> None:
        self._chance_ids.frombytes(self._read_chances(batch))
        if batch.rewards:
            self.set_rewards(len(self.targets), batch, batch.rewards)
        self._row_sizes += map(sub, batch.first_edge[1:], batch.first_edge)
        targets: list[int] = []
        try:
            targets += map(self.index.__getitem__, batch.successors)
        except TypeError:
            state, move = batch.place_of_edge(edge := len(targets))
            raise RulesError(
                f"a state must be hashable, but {place_of(state, move)} leads to {brief(batch.successors[edge])}, "
                "which is not. Use tuples and frozensets.",
                state=state,
            ) from None
        self.targets.fromlist(targets)
        self.states += list(islice(reversed(self.index), len(self.index) - len(self.states)))[::-1]
        self.twins.meet(batch.successors, targets, tests_types=Tests.TYPE in self.watch.reach.tests)
        if self.functions.spellings:
            self.twins.add(self.functions.spellings)
            self.functions.spellings = []

    def _read_chances(self, batch: Batch) -> bytes:
        """Their ids. Rules mostly return the same few objects, so most rows are known by those objects' addresses.

        Where they make new objects each time, addresses are tried only now and then.
        """
        self._misses += 1
        keys = []
        if self._misses < FEW_MISSES or not self._misses % FEW_MISSES:
            addresses = np.fromiter(batch.chances, dtype=object, count=len(batch.chances)).tobytes()
            keys = [addresses[POINTER * low : POINTER * high] for low, high in pairwise(batch.first_edge)]
            with suppress(KeyError):
                known = b"".join(map(self._by_addresses.__getitem__, keys))
                self._misses = 0
                return known
        ids = self._ids(self.chances, batch.chances, batch, "a chance from")
        self._check_rows(batch, rows := [ids[low:high] for low, high in pairwise(batch.first_edge)])
        if max(len(self._alive), len(self._checked)) > REMEMBERED:
            self._by_addresses, self._alive, self._checked = {}, [], set()
        if keys:
            self._alive += batch.chances  # so that no other object takes one's address
            different = dict(zip(keys, rows))
            self._by_addresses |= {key: array("i", row).tobytes() for key, row in different.items() if all(row)}
        if 0 in ids:
            batch.keep_edges(ids)
            return array("i", filter(None, ids)).tobytes()
        return array("i", ids).tobytes()

    def _check_rows(self, batch: Batch, rows: list[tuple[int, ...]]) -> None:
        for row, ids in enumerate(rows):
            if ids not in self._checked:
                if not is_plainly_stochastic(values := list(map(self.chances.values.__getitem__, ids))):
                    check_chances(batch.successors[batch.first_edge[row] :], values, *batch.place(row))
                self._checked.add(ids)

    def _ids(self, table: InternTable, numbers: list[Any], batch: Batch, what: str) -> tuple[int, ...]:
        try:
            return table.ids(numbers)
        except RulesError:
            for edge, number in enumerate(numbers):  # find the culprit
                try:
                    table.id(number)
                except RulesError as error:
                    state, move = batch.place_of_edge(edge)
                    raise located(error, f"{what} {place_of(state, move)}", state=state) from None
            raise

    def rewarded_edge(self, first: int) -> int | None:
        """The first edge, counted from edge `first`, that has a reward other than 0."""
        return next(compress(count(), self._reward_ids[first:]), None)

    def set_rewards(self, first: int, batch: Batch, rewards: list[Any]) -> None:
        """Give rewards to a batch's edges, which start at edge `first`. Edges never given one have none."""
        del self._reward_ids[first:]
        self._reward_ids.frombytes(bytes(4 * (first - len(self._reward_ids))))
        self._reward_ids.extend(self._ids(self.rewards, rewards, batch, "a reward for"))

    def arrays(self) -> tuple[Array, Array, Array, Array]:
        """Where each row starts, and each edge's target, chance id and reward id."""
        self._reward_ids.frombytes(bytes(4 * (len(self.targets) - len(self._reward_ids))))
        offsets = np.concatenate([[0], np.cumsum(self._row_sizes, dtype=np.int64)])
        return offsets, np.asarray(self.targets), np.asarray(self._chance_ids), np.asarray(self._reward_ids)
