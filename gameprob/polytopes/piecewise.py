"""Piecewise functions of the real variables, on cylindrical decompositions.

A function of variables i, i + 1, ... is `Sectors`: walls that are affine in the earlier variables, and between each two
a function of the later ones. A function of no variables is its value. None stands where there is no value.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cmp_to_key
from itertools import combinations
from typing import Any, NamedTuple

from flint import fmpq

from gameprob import limits
from gameprob.polytopes.affine import Affine
from gameprob.polytopes.cells import Cell, Region, split
from gameprob.polytopes.ring import Constant, Ring

__all__ = ["Piece", "Piecewise", "Sectors", "arranged", "pieces", "pulled_back"]

Piecewise = Any
Piece = tuple[Cell, Any]


class Sectors(NamedTuple):
    walls: tuple[Affine, ...]  # ascending, with the two ends
    parts: tuple[Piecewise, ...]


def pieces(function: Piecewise, base: Cell = ()) -> Iterator[Piece]:
    if type(function) is Sectors:
        for k, part in enumerate(function.parts):
            yield from pieces(part, (*base, (function.walls[k], function.walls[k + 1])))
    elif function is not None:
        yield base, function


def arranged(ring: Ring, terms: Iterable[Piece], combine: Callable[[list[Any]], Any]) -> Piecewise:
    """The function that `combine` makes, at each point, from the values of all the cells that hold it."""
    by_cell: dict[Cell, list[Any]] = {}
    for cell, value in terms:
        by_cell.setdefault(cell, []).append(value)
    return _Arrangement(ring, combine).lifted(list(by_cell.items()), [])


class _Arrangement:
    """Collins's decomposition, for linear walls. Equal neighbours are merged, or their number would explode."""

    def __init__(self, ring: Ring, combine: Callable[[list[Any]], Any]) -> None:
        self._ring, self._combine, self._count = ring, combine, 0

    def lifted(self, terms: list[tuple[Cell, list[Any]]], point: list[Affine]) -> Piecewise:
        """The function above a cell of the first variables, of which `point` is a sample."""
        if not terms:
            return None
        if (level := len(point)) == len(terms[0][0]):
            self._count += 1
            limits.check("cells", self._count, "this function of the state", "Keep fewer real numbers in the state")
            return self._combine([value for _, values in terms for value in values])
        walls, heights, rank = self._sorted(_walls_at(level, [cell for cell, _ in terms]), point)
        spans = [range(rank[cell[level][0]], rank[cell[level][1]]) for cell, _ in terms]
        kept: list[Affine] = []
        parts: list[Piecewise] = []
        for k in range(min(span.start for span in spans), end := max(span.stop for span in spans)):
            inside = [term for term, span in zip(terms, spans) if k in span]
            part = self.lifted(inside, [*point, Affine((heights[k] + heights[k + 1]) * fmpq(1, 2))])
            if not parts or part != parts[-1]:
                kept.append(walls[k])
                parts.append(part)
        return Sectors((*kept, walls[end]), tuple(parts))

    def _sorted(
        self, walls: list[Affine], point: list[Affine]
    ) -> tuple[list[Affine], list[Constant], dict[Affine, int]]:
        """The different walls in order, their heights at the point, and the place of each wall among them."""
        sign = self._ring.sign
        found = [(wall, wall.of(point).constant) for wall in walls]
        found.sort(key=cmp_to_key(lambda a, b: sign(a[1] - b[1])))  # type: ignore[index]
        different: list[Affine] = []
        heights: list[Constant] = []
        rank = {}
        for wall, height in found:
            if not heights or sign(height - heights[-1]):
                different.append(wall)
                heights.append(height)
            rank[wall] = len(heights) - 1
        return different, heights, rank


def _walls_at(level: int, cells: list[Cell]) -> list[Affine]:
    """The cells' own walls for one variable, and those above which two walls of a later variable meet."""
    walls = [dict.fromkeys(wall for cell in cells for wall in cell[i]) for i in range(len(cells[0]))]
    for i in reversed(range(level + 1, len(walls))):
        limits.check("cells", len(walls[i]) ** 2 // 100, "this function of the state")
        for a, b in combinations(walls[i], 2):
            if a.terms != b.terms and (last := (gap := a.minus(b)).terms[-1][0]) >= level:
                walls[last][gap.root()] = None
    return list(walls[level])


def pulled_back(
    ring: Ring, function: Piecewise, region: Region, arguments: Sequence[Affine], level: int = 0
) -> Iterator[tuple[Region, Any]]:
    """The parts of a region on which the arguments lie in each piece. They must be independent."""
    if type(function) is not Sectors:
        if function is not None:
            yield region, function
        return
    for wall, part in zip(function.walls, (None, *function.parts)):
        below, region = split(ring, region, arguments[level].minus(wall.of(arguments)))
        if below:
            yield from pulled_back(ring, part, below, arguments, level + 1)
        if not region:
            return
