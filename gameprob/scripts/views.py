"""A comprehension over the results of rounds is a *view*, if what it makes of an item rests on that item alone."""

import ast
import builtins
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

from gameprob.errors import UndefinedError
from gameprob.programs.purity import hooks_of
from gameprob.programs.rewriting.expressions import PURE_METHODS
from gameprob.replay.reach import is_library
from gameprob.scripts.effects import is_generated
from gameprob.scripts.ledger import parts_of
from gameprob.scripts.loops import Loop, Scope, mentioned

__all__ = ["view_of"]

_FUNCTIONS = {f.__name__ for f in (abs, all, any, bool, float, int, len, max, min, range, round, set, sorted, sum)}
_METHODS = {*PURE_METHODS, "items", "keys", "values"}
_TEXTS = ("__repr__", "__str__", "__format__")


def _is_known(node: ast.AST, hidden: set[str]) -> bool:
    """Whether it calls nothing, or only what is built in and changes nothing."""
    match node:
        case ast.Call(ast.Name(name)) | ast.keyword("key", ast.Name(name)):
            return name in _FUNCTIONS - hidden
        case ast.Call(ast.Attribute(_, name)):
            return name in _METHODS
    return not isinstance(node, ast.Call | ast.NamedExpr) and getattr(node, "arg", None) != "key"


def view_of(loop: Loop, scope: Scope) -> Callable[[Any], list[Any]] | None:
    """What it makes of one item. That raises for an item with which it might run the user's code, which may draw."""
    node, first = loop.node, loop.node.generators[0]
    body = [node.elt, *first.ifs, *node.generators[1:]]
    parts, names = [part for own in body for part in ast.walk(own)], mentioned(body) - loop.own
    values = {name: scope.value(ast.Name(name)) for name in names if name in scope.cells or name in scope.namespace}
    if not values.keys() <= loop.steady or not names - values.keys() <= _FUNCTIONS:
        return None
    if not all(_is_known(part, loop.own | values.keys()) for part in parts):
        return None
    attributes = {part.attr for part in parts if isinstance(part, ast.Attribute)}
    makes_text = any(isinstance(part, ast.JoinedStr | ast.Mod) for part in parts)

    @cache
    def is_plain(kind: type) -> bool:
        own = [base for base in kind.__mro__ if not is_library(base.__module__)]
        hooks = (getattr(x, "__name__", "") for base in own for x in hooks_of(base) if not is_generated(x))
        members = (vars(base).get(name) for base in own for name in attributes)
        is_computed = any(type(x) is FunctionType or hasattr(x, "fget") or hasattr(x, "func") for x in members)
        return not is_computed and not any(x.startswith("__") and (makes_text or x not in _TEXTS) for x in hooks)

    once = ast.comprehension(first.target, ast.List([ast.Name("_item_", ast.Load())], ast.Load()), first.ifs, 0)
    tree: Any = ast.parse("lambda _item_: None", mode="eval")
    tree.body.body = ast.ListComp(node.elt, [once, *node.generators[1:]])
    function = eval(compile(ast.fix_missing_locations(tree), "<view>", "eval"), values | {"__builtins__": builtins})

    def view(item: Any) -> list[Any]:
        if not all(is_plain(kind) for kind in set(map(type, parts_of(item)))):
            raise UndefinedError("the results have methods of their own.")
        return function(item)  # type: ignore[no-any-return]

    return view
