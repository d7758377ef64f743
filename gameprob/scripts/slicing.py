"""Takes out of a round the statements that bear on no tally, and puts the usual ways to count by key into one form."""

import ast
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from gameprob.scripts.loops import assigned, mentioned

__all__ = ["sliced"]

_PURE = frozenset({"abs", "float", "format", "int", "len", "max", "min", "round", "sorted", "str", "sum", "tuple"})


def _is_pure(node: ast.AST, hidden: set[str]) -> bool:
    """Whether working it out changes nothing. The script has its own meanings for the `hidden` names."""
    for part in ast.walk(node):
        if isinstance(part, ast.NamedExpr | ast.Starred):
            return False
        if isinstance(part, ast.Call):
            function: Any = part.func
            is_format = isinstance(function, ast.Attribute) and isinstance(function.value, ast.Constant)
            if not is_format and getattr(function, "id", None) not in _PURE - hidden:
                return False
    return True


class _Slicer(ast.NodeTransformer):
    """Drops output, and all that only sets `idle` variables."""

    def __init__(self, idle: set[str], is_output: Callable[[ast.expr], bool], hidden: set[str]) -> None:
        self._idle, self._is_output, self._hidden = idle, is_output, hidden

    def _is_idle(self, node: Any) -> bool:
        parts: list[Any]
        if isinstance(node, ast.If) and all(map(self._is_idle, node.body + node.orelse)):
            parts = [node.test]
        elif isinstance(node, ast.Assign) and all(getattr(x, "id", None) in self._idle for x in node.targets):
            parts = [node.value]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and self._is_output(node.value.func):
            parts = [*node.value.args, *node.value.keywords]
        else:
            return isinstance(node, ast.Pass)
        return all(_is_pure(part, self._hidden) for part in parts)

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr | ast.Try | ast.With):  # an error may steer these
            return node
        if self._is_idle(node):
            return ast.copy_location(ast.Pass(), node)
        return (isinstance(node, ast.If) and _counting(node)) or self.generic_visit(node)


def _counting(node: ast.If) -> ast.stmt | None:
    """The same with `get` or `setdefault`, if it tests whether a key is new only to start its count or its list."""
    match node.test:
        case ast.Compare(left=key, ops=[ast.In() | ast.NotIn() as test], comparators=[table]):
            old, new = (node.body, node.orelse) if isinstance(test, ast.In) else (node.orelse, node.body)
        case _:
            return None
    match new:
        case [ast.Assign(targets=[target], value=first)] if _is_pure(node.test, set()):
            holder, name, start = (ast.unparse(x) for x in (table, key, first))
        case _:
            return None
    place, later = ast.unparse(target), [ast.unparse(statement) for statement in old]
    if place != ast.unparse(ast.Subscript(table, key)):
        return None
    if not old and start in ("0", "0.0", "[]"):
        text = f"{holder}.setdefault({name}, {start})"
    elif later == [f"{place} += {start}"]:
        text = f"{place} = {holder}.get({name}, 0) + ({start})"
    elif isinstance(first, ast.List) and later == [f"{place}.append({start[1:-1]})"]:
        text = f"{holder}.setdefault({name}, []).append({start[1:-1]})"
    else:
        return None
    [statement] = ast.parse(text).body
    for part in ast.walk(statement):
        ast.copy_location(part, node)
    return statement


def _adds_to_itself(node: Any) -> set[str]:
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.BinOp | ast.IfExp):
        return assigned(node.targets) & mentioned([node.value])
    return set()


def sliced(body: list[ast.stmt], local: set[str], is_output: Callable[[ast.expr], bool], hidden: set[str]) -> list[Any]:
    """A `local` variable is idle if only idle statements read it, as they do the longest game so far."""
    idle = local.difference(*(_adds_to_itself(part) for statement in body for part in ast.walk(statement)))
    while True:
        kept = [_Slicer(idle, is_output, hidden).visit(statement) for statement in deepcopy(body)]
        if idle.isdisjoint(used := mentioned(kept)):
            return kept
        idle -= used
