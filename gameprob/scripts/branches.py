"""Finds what luck may decide in a script by its branches. An estimate that comes out of such a branch has no one value.

So after `if heads > tails: lead = heads - tails`, whether or not that was true, `lead` is no estimate.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from gameprob.scripts.loops import assigned, in_scope, is_update
from gameprob.scripts.steady import Steadiness, name_of

__all__ = ["Branches", "Doubt"]

_AVERAGES = frozenset({"average", "fmean", "mean", "median", "std", "stdev"})
_ADDERS = frozenset({"append", "extend", "update"})
_LOOPS = (ast.For, ast.While)


class Doubt(NamedTuple):
    """The variables of its scope that a statement may set, and the names of other tallies that it may add to."""

    variables: frozenset[str]
    tallies: frozenset[str]


def _holder(target: Any) -> Any:
    return _holder(target.value) if isinstance(target, ast.Subscript) else name_of(target)


def _updated(node: Any) -> Any:
    """The target that it adds to, if it does."""
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in _ADDERS:
        return ast.Subscript(node.func.value, node)  # type: ignore[attr-defined]
    return (node.target if isinstance(node, ast.AugAssign) else node.targets[0]) if is_update(node) else None


def _outside_loops(node: Any) -> Iterator[Any]:
    yield node
    for part in ast.iter_child_nodes(node):
        if not isinstance(part, (*_LOOPS, ast.FunctionDef)):
            yield from _outside_loops(part)


class Branches:
    def __init__(self, tree: ast.Module, steadiness: Steadiness) -> None:
        self._steadiness, nodes = steadiness, list(ast.walk(tree))
        divisors = [x.right for x in nodes if isinstance(x, ast.BinOp) and isinstance(x.op, ast.Div)]
        divisors += [
            x for call in nodes if isinstance(call, ast.Call) and name_of(call.func) in _AVERAGES for x in call.args
        ]
        self._divisors = {ast.unparse(x) for divisor in divisors for x in ast.walk(divisor) if isinstance(x, ast.expr)}
        self._shared = {name for x in nodes if isinstance(x, ast.Global | ast.Nonlocal) for name in x.names}
        self._functions: dict[str, list[tuple[set[str], set[str]]]] = defaultdict(list)
        for function in (x for x in nodes if isinstance(x, ast.FunctionDef)):
            self._functions[function.name].append(self._effects(list(_outside_loops(function))))

    def _effects(self, parts: list[Any]) -> tuple[set[str], set[str]]:
        """The tallies that they add to, and the functions that they call."""
        targets = filter(None, map(_updated, parts))
        tallies = {_holder(x) for x in targets if not isinstance(x, ast.Name) or x.id in self._shared}
        return tallies, {name_of(part.func) for part in parts if isinstance(part, ast.Call)}

    def is_lucky(self, test: ast.expr) -> bool:
        """A test that only guards a division is not, since a divisor is proved to grow."""
        match test:
            case ast.UnaryOp(ast.Not(), inner) | ast.Compare(
                inner, [ast.Gt() | ast.Eq() | ast.NotEq()], [ast.Constant(0)]
            ):
                return self.is_lucky(inner)
            case ast.Call(ast.Name("len"), [inner]) if ast.unparse(inner) in self._divisors:
                return False
        return ast.unparse(test) not in self._divisors and not self._steadiness.is_steady(test)

    def is_branch(self, node: Any) -> bool:
        """Whether luck may decide what it runs."""
        if isinstance(node, ast.If | ast.IfExp):
            return self.is_lucky(node.test)
        if isinstance(node, ast.For):
            is_cut = any(isinstance(part, ast.Break | ast.Continue) for part in ast.walk(node))
            return is_cut or not self._steadiness.is_steady(node.iter)
        return isinstance(node, ast.While | ast.Match) or bool(isinstance(node, ast.Try) and node.handlers)

    def picks_its_result(self, function: ast.FunctionDef) -> bool:
        branches = (
            x for own in function.body for x in in_scope(own) if self.is_branch(x) and not isinstance(x, ast.Try)
        )
        return any(isinstance(part, ast.Return) for branch in branches for part in in_scope(branch))

    def doubt(self, node: Any, *, is_whole: bool = False) -> Doubt:
        """The loops within it have doubts of their own, unless it is run whole, as it was written.

        What a loop sets afresh in each round is still an estimate, of the last.
        """
        parts = list(ast.walk(node) if is_whole else _outside_loops(node))
        variables = {x.id for x in map(_updated, parts) if isinstance(x, ast.Name)}
        tallies, calls = self._effects(parts)
        if isinstance(node, ast.If | ast.Match):
            variables |= assigned([part for part in parts if isinstance(part, ast.Assign | ast.AugAssign)])
            stores = (x for x in parts if isinstance(x, ast.Subscript | ast.Attribute) and isinstance(x.ctx, ast.Store))
            variables |= {store.value.id for store in stores if isinstance(store.value, ast.Name)}
        for name in (waiting := list(calls)):
            for own, called in self._functions.get(name, ()):
                waiting += called - calls
                tallies, calls = tallies | own, calls | called
        return Doubt(frozenset(variables), frozenset(tallies))
