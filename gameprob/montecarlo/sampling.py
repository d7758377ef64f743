"""One player's chain as arrays, from which random steps are drawn."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from gameprob.errors import refuse_symbols
from gameprob.exact.elements import ONE, Element, ball, common_denominator, has_symbols
from gameprob.exact.precision import precision
from gameprob.linalg.graphs import leads_to
from gameprob.linalg.sparse import Array, SparseMatrix
from gameprob.montecarlo.simulation import Source

__all__ = ["Method", "TransitionSampler", "as_floats"]

Method = Literal["auto", "search"]

MOST_WEDGES = 2**20  # in the table of all states; past this, search the running sums of the chances


def as_floats(numbers: Sequence[Element], bits: int = 64) -> list[float]:
    refuse_symbols(any(map(has_symbols, numbers)), "a simulation")
    with precision(bits):
        return [float(ball(number)) for number in numbers]


class TransitionSampler:
    """An absorbing state leads to itself. A state is *idle* if it is absorbing, or can reach no state that is."""

    def __init__(
        self, matrix: SparseMatrix, start: int, absorbing: Array, target: Array, method: Method = "auto"
    ) -> None:
        self.start, self.absorbing, self.target = start, absorbing, target
        self.idle = absorbing | ~leads_to(matrix, absorbing)
        places = matrix.offsets[:-1][absorbing]
        self.offsets = matrix.offsets + np.concatenate([[0], np.cumsum(absorbing)])
        self.targets = np.insert(matrix.columns, places, np.flatnonzero(absorbing)).astype(np.intp)
        self.loop_places = places
        ids, values = np.insert(matrix.ids, places, len(matrix.values)), [*matrix.values, ONE]
        self.running = np.array(as_floats(values, 128))[ids]
        counts = np.diff(self.offsets)
        self.depth = int(counts.max() - 1).bit_length()
        rows = np.arange(matrix.size)
        for k in range(1, int(counts.max())):
            rows = rows[counts[rows] > k]
            self.running[self.offsets[rows] + k] += self.running[self.offsets[rows] + k - 1]
        self.running[self.offsets[1:] - 1] = 2  # whatever rounding leaves over goes to the last edge
        self.wedges = common_denominator(values, MOST_WEDGES // matrix.size) if method == "auto" else 0
        if self.wedges:  # a spinner of equal wedges serves every state: one look-up, and exact chances
            shares = np.array([int((value * self.wedges).p) for value in values])
            self.edge_of_wedge = np.repeat(np.arange(len(ids)), shares[ids])
            self.target_of_wedge = self.targets[self.edge_of_wedge]

    def _spin(self, generator: np.random.Generator, states: Array) -> Array:
        spins = states * self.wedges
        spins += generator.integers(
            self.wedges, size=len(states), dtype=np.uint16 if self.wedges < 2**12 else np.uint32
        )
        return spins

    def edges(self, generator: np.random.Generator, states: Array) -> Array:
        if self.wedges:
            return self.edge_of_wedge.take(self._spin(generator, states))
        draws, low, high = generator.random(len(states)), self.offsets[states], self.offsets[states + 1] - 1
        for _ in range(self.depth):
            middle = (low + high) >> 1
            is_past = self.running[middle] <= draws
            low, high = np.where(is_past, middle + 1, low), np.where(is_past, high, middle)
        return np.asarray(low)

    def step(self, generator: np.random.Generator, states: Array) -> Array:
        if self.wedges:
            return self.target_of_wedge.take(self._spin(generator, states))
        return self.targets.take(self.edges(generator, states))

    def one_edge(self, source: Source, state: int) -> int:
        return bisect_right(self._plain[1], source(), self._plain[0][state], self._plain[0][state + 1])

    @cached_property
    def _plain(self) -> tuple[list[int], list[float]]:
        """Lists are faster than arrays for one game at a time."""
        return self.offsets.tolist(), self.running.tolist()
