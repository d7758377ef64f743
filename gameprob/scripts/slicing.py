"""Takes out of a round the statements that bear on no tally, and puts the usual ways to count by key into one form."""

import ast
from copy import deepcopy
from typing import Any

from gameprob.programs.purity import has_acting_hooks, has_growing_dicts, has_iterators
from gameprob.programs.surroundings import Surroundings
from gameprob.scripts.effects import acts_outside
from gameprob.scripts.loops import Scope, assigned, mentioned, root_of
from gameprob.scripts.steady import name_of

__all__ = ["Purity", "sliced"]

_READ_ALL = frozenset({"join", "max", "min", "sorted", "sum", "tuple"})
_PURE = _READ_ALL | {"abs", "float", "format", "int", "len", "round", "str"}
_OUTPUT = frozenset({"debug", "error", "flush", "info", "log", "pprint", "sleep", "warning", "write", "writerow"})
_OUTPUT |= {"set_description", "set_postfix", "update"}  # of a progress bar


class Purity:
    """What a round can do without. The loop assigns the `names`."""

    def __init__(self, surroundings: Surroundings, scope: Scope, names: set[str]) -> None:
        self._surroundings, self._scope, self._names = surroundings, scope, names
        self._hidden = names | scope.cells.keys() | scope.namespace.keys()
        self._has_hooks, self._has_iterators = has_acting_hooks(surroundings), has_iterators(surroundings)
        self._has_dicts = has_growing_dicts(surroundings)

    def is_output(self, function: ast.expr) -> bool:
        name = getattr(root := root_of(function), "id", None)
        if function is root and name == "print":
            return name not in self._hidden
        is_outside = name not in self._names and acts_outside(self._scope.value(root), self._surroundings)
        return is_outside and name_of(function) in _OUTPUT

    def is_pure(self, node: ast.AST) -> bool:
        """Whether working it out changes nothing."""
        return not any(map(self._may_act, ast.walk(node)))

    def _may_act(self, node: Any) -> bool:
        match node:
            case ast.Call(ast.Attribute(ast.Constant(), name)) | ast.Call(ast.Name(name)):
                is_known = isinstance(node.func, ast.Attribute) or name in _PURE - self._hidden
                return not is_known or (name in _READ_ALL and len(node.args) == 1 and self._has_iterators)
            case ast.Call() | ast.NamedExpr() | ast.Starred() | ast.keyword(None):
                return True
            case ast.keyword("key", value):
                return not isinstance(value, ast.Lambda)
            case ast.keyword("file", value):
                return "getvalue" in self._surroundings.names or not self.is_output(ast.Attribute(value, "write"))
            case ast.Subscript():
                return self._has_dicts
            case ast.comprehension() | ast.In() | ast.NotIn():
                return self._has_iterators
        return isinstance(node, ast.Name) and self._has_hooks


class _Slicer(ast.NodeTransformer):
    """Drops output, and all that only sets `idle` variables."""

    def __init__(self, idle: set[str], purity: Purity) -> None:
        self._idle, self._purity = idle, purity

    def _is_idle(self, node: Any) -> bool:
        parts: list[Any]
        if isinstance(node, ast.If) and all(map(self._is_idle, node.body + node.orelse)):
            parts = [node.test]
        elif isinstance(node, ast.Assign) and all(getattr(x, "id", None) in self._idle for x in node.targets):
            parts = [node.value]
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            return self._purity.is_output(call.func) and all(map(self._purity.is_pure, [*call.args, *call.keywords]))
        else:
            return isinstance(node, ast.Pass)
        return all(map(self._purity.is_pure, parts))

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr | ast.Try | ast.With):  # an error may steer these
            return node
        if self._is_idle(node):
            return ast.copy_location(ast.Pass(), node)
        return (isinstance(node, ast.If) and _counting(node, self._purity)) or self.generic_visit(node)


def _counting(node: ast.If, purity: Purity) -> ast.stmt | None:
    """The same with `get` or `setdefault`, if it tests whether a key is new only to start its count or its list."""
    match node.test:
        case ast.Compare(left=key, ops=[ast.In() | ast.NotIn() as test], comparators=[table]):
            old, new = (node.body, node.orelse) if isinstance(test, ast.In) else (node.orelse, node.body)
        case _:
            return None
    match new:
        case [ast.Assign(targets=[target], value=first)] if purity.is_pure(key) and purity.is_pure(table):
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


def sliced(body: list[ast.stmt], local: set[str], purity: Purity) -> list[Any]:
    """A `local` variable is idle if only idle statements read it, as they do the longest game so far."""
    idle = local.difference(*(_adds_to_itself(part) for statement in body for part in ast.walk(statement)))
    while True:
        kept = [_Slicer(idle, purity).visit(statement) for statement in deepcopy(body)]
        if idle.isdisjoint(used := mentioned(kept)):
            return kept
        idle -= used
