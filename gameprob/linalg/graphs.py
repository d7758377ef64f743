"""What can lead where. Nothing here recurses, so a path may be of any length."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from gameprob.linalg.sparse import Array, SparseMatrix

__all__ = ["closed_classes", "component_labels", "components", "in_loops", "leads_to", "reached_from", "waves"]

FEW = 24  # nodes in a wave, for which a loop in Python beats arrays
SCIPY_FROM = 5_000  # edges; a smaller graph is done before SciPy has loaded


def components(
    roots: Iterable[int], successors: Callable[[int], Iterable[int]], done: Container[int] = ()
) -> Iterator[list[int]]:
    """Tarjan's strongly connected components below the roots, each after all those that it leads to."""
    finished = 1 << 62
    low: dict[int, int] = {}
    waiting: list[int] = []
    for root in roots:
        if root in low or root in done:
            continue
        low[root] = 0
        waiting.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, place, rest = path[-1]
            for other in rest:
                if other in low:
                    if low[other] < low[node]:
                        low[node] = low[other]
                elif other not in done:
                    low[other] = len(waiting)
                    path.append((other, len(waiting), iter(successors(other))))
                    waiting.append(other)
                    break
            else:
                path.pop()
                if low[node] == place:
                    component = waiting[place:]
                    del waiting[place:]
                    for member in component:
                        low[member] = finished
                    yield component
                elif low[node] < low[path[-1][0]]:
                    low[path[-1][0]] = low[node]


def component_labels(graph: SparseMatrix, method: Literal["auto", "python", "scipy"] = "auto") -> Array:
    """Number the strongly connected components so that no edge leads to a higher number."""
    if method == "scipy" or (method == "auto" and len(graph.columns) >= SCIPY_FROM):
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        ones = np.ones(len(graph.columns), dtype=bool)
        edges = csr_array((ones, graph.columns, graph.offsets), shape=(graph.size,) * 2, copy=True)
        edges.sum_duplicates()
        labels = connected_components(edges, connection="strong")[1]
        if (labels[graph.sources()] >= labels[graph.columns]).all():  # SciPy does not promise this order
            return np.asarray(labels)
    labels = np.zeros(graph.size, dtype=np.int32)
    for label, component in enumerate(components(range(graph.size), graph.successors)):
        labels[component] = label
    return labels


def in_loops(graph: SparseMatrix, labels: Array) -> Array:
    """Mark the nodes that lie on a cycle."""
    sources = graph.sources()
    marked = np.zeros(graph.size, dtype=bool)
    marked[sources[labels[sources] == labels[graph.columns]]] = True
    return marked


def closed_classes(graph: SparseMatrix) -> Array:
    """For each node, the label of its component if no edge leaves that but some lie in it; else -1."""
    labels = component_labels(graph)
    own = labels[graph.sources()]
    is_open = np.zeros(graph.size, dtype=bool)
    is_open[own[own != labels[graph.columns]]] = True
    return np.where(is_open[labels] | graph.empty_rows(), -1, labels)


def reached_from(graph: SparseMatrix, roots: Sequence[int] | Array) -> Array:
    """Mark the roots and all that they lead to."""
    if len(graph.columns) >= SCIPY_FROM:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import breadth_first_order

        # One more node leads to all the roots.
        columns = np.concatenate([graph.columns, roots], dtype=np.int32, casting="unsafe")
        offsets = np.append(graph.offsets, np.int64(len(columns))).astype(np.int32)
        edges = csr_array((np.ones(len(columns)), columns, offsets), shape=(graph.size + 1,) * 2)
        marked = np.zeros(graph.size + 1, dtype=bool)
        marked[breadth_first_order(edges, graph.size, return_predecessors=False)] = True
        return marked[:-1]
    seen = bytearray(graph.size)
    queue = list(map(int, roots))
    for root in queue:
        seen[root] = True
    for node in queue:
        for other in graph.successors(node):
            if not seen[other]:
                seen[other] = True
                queue.append(other)
    return np.frombuffer(seen, dtype=bool)


def leads_to(graph: SparseMatrix, goals: Array) -> Array:
    """Mark the goals and all that lead to one."""
    if not goals.any() or (goals | graph.empty_rows()).all():
        return goals.copy()
    return reached_from(graph.transposed(), np.flatnonzero(goals))


def waves(graph: SparseMatrix, needed: Array, first: Array) -> Array:
    """The wave in which each node fires, or -1 if it never does.

    The nodes marked `first` fire in wave 0. Any other fires once `needed` of the edges into it, at least one, come from
    nodes that have. If all of them are needed, this is Kahn's topological sort. Otherwise it finds an attractor.
    """
    wave, left = np.where(first, 0, -1), np.where(first, -1, needed).astype(np.int64)
    firing: Any = np.flatnonzero(first)
    wave_of, left_of, number = wave.data, left.data, 0
    while len(firing):
        number += 1
        if len(firing) < FEW:
            following = []
            for node in firing:
                for other in graph.successors(node):
                    left_of[other] -= 1
                    if not left_of[other]:
                        wave_of[other] = number
                        following.append(other)
            firing = following
            continue
        hit = graph.columns[graph.edges_of(np.asarray(firing))[1]]
        np.subtract.at(left, hit, 1)
        hit = hit[(left[hit] <= 0) & (wave[hit] < 0)]
        wave[hit] = places = np.arange(len(hit))  # of repeats, one is left standing
        firing = hit[wave[hit] == places]
        wave[firing], left[firing] = number, -1
        firing = firing.tolist() if len(firing) < FEW else firing
    return wave
