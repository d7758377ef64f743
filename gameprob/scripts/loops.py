"""A loop of a script, and one round of it as a function."""

import ast
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from types import CellType, CodeType, FunctionType
from typing import Any

from gameprob.programs.rewriting.source import FUTURE_FLAGS, TREES, codes_in

__all__ = ["Loop", "Scope", "assigned", "in_scope", "is_update", "mentioned", "root_of", "round_function"]

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_ROUND = """
def outer({free}):
    def a_round(*, _ledger_):
        {declarations}
        _ledger_.begin()
        while _ledger_.goes_on():
            TARGET = _ledger_.start()
        else:
            return _ledger_.result()
        _ledger_.leave_early()
"""
_numbers = count()


@dataclass(eq=False)
class Loop:
    """A comprehension is taken as a loop that appends to its result."""

    node: Any
    target: ast.expr | None
    body: list[Any]
    counter: str | None = None  # what a while loop counts its rounds in, as text
    own: set[str] = field(default_factory=set)  # the names that belong to a comprehension
    steady: set[str] = field(default_factory=set)  # the others of its names that no draw bears on
    is_counted: bool = False  # no draw bears on how many rounds it has
    doubt: Any = None  # for when it has no answer
    starts: set[str] = field(default_factory=set)  # the names that are steady but for what the loop does

    @property
    def line(self) -> int:
        return self.node.lineno  # type: ignore[no-any-return]

    @classmethod
    def of_comprehension(cls, node: ast.ListComp | ast.GeneratorExp) -> "Loop":
        append = ast.Attribute(ast.Name("_ledger_", ast.Load()), "append", ast.Load())
        statement: Any = ast.Expr(ast.Call(append, [node.elt], []))
        for part in reversed(node.generators):
            for test in reversed(part.ifs):
                statement = ast.If(test, [statement], [])
            if part is not node.generators[0]:
                statement = ast.For(part.target, part.iter, [statement], [])
        own = assigned([part.target for part in node.generators])
        return cls(node, node.generators[0].target, [ast.copy_location(statement, node)], own=own)


@dataclass
class Scope:
    """Where the names of a loop lead, as it is about to run."""

    namespace: dict[str, Any]
    cells: dict[str, CellType]
    flags: int

    @classmethod
    def of(cls, function: Callable[[], Any]) -> "Scope":
        """That of a function which mentions them all."""
        code = function.__code__
        cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        return cls(function.__globals__, cells, code.co_flags & FUTURE_FLAGS)

    def value(self, node: ast.expr) -> Any:
        """Of a name, or an attribute of one. None if there is no such thing."""
        if isinstance(node, ast.Attribute):
            return getattr(self.value(node.value), "__dict__", {}).get(node.attr)
        if not isinstance(node, ast.Name):
            return None
        try:
            return self.cells[node.id].cell_contents if node.id in self.cells else self.namespace.get(node.id)
        except ValueError:
            return None


def in_scope(node: Any) -> Iterator[Any]:
    """It and its parts, but for what belongs to an inner scope."""
    yield node
    if not isinstance(node, _SCOPES):
        for part in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and part is node.target):
                yield from in_scope(part)


def assigned(nodes: list[Any]) -> set[str]:
    names = set()
    for part in (part for node in nodes for part in in_scope(node)):
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.alias):
            names.add((part.asname or part.name).partition(".")[0])
        elif type(name := getattr(part, "name", None) or getattr(part, "rest", None)) is str:
            names.add(name)
    return names


def mentioned(nodes: list[Any]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)} | assigned(nodes)


def root_of(node: ast.expr) -> ast.expr:
    """That whose attribute it is, at any depth."""
    return root_of(node.value) if isinstance(node, ast.Attribute) else node


def is_update(node: Any) -> bool:
    """Whether it adds to its target, or takes from it."""
    if isinstance(node, ast.AugAssign):
        return isinstance(node.op, ast.Add | ast.Sub)
    if not (isinstance(node, ast.Assign) and isinstance(getattr(node.value, "op", None), ast.Add | ast.Sub)):
        return False
    target = node.targets[0]
    texts = {ast.unparse(part) for part in ast.walk(node.value) if isinstance(part, ast.expr)}
    return ast.unparse(target.value if isinstance(target, ast.Subscript) else target) in texts


class _Moved(ast.NodeTransformer):
    """Suits the body of a loop to a function of its own."""

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        [leave] = ast.parse("_ledger_.leave_early()").body
        return _placed(leave, node)  # type: ignore[no-any-return]

    def visit_Global(self, node: ast.stmt) -> ast.stmt:
        return ast.copy_location(ast.Pass(), node)

    visit_Nonlocal = visit_Global

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        return ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef


def _placed(tree: Any, place: Any) -> Any:
    for part in ast.walk(tree):
        ast.copy_location(part, place)
    return tree


def round_function(loop: Loop, body: list[ast.stmt], scope: Scope, local: set[str], ledger: Any) -> FunctionType:
    """The names in `local` are its own. The others lead where they do in the script."""
    target = deepcopy(loop.target) or ast.Name("_round_", ast.Store())
    shared = assigned([target, *body]) - local
    free = sorted(scope.cells.keys() - local)
    declarations = [f"{'nonlocal' if name in free else 'global'} {name}" for name in sorted(shared)]
    text = _ROUND.format(free=", ".join(free), declarations="; ".join(declarations))
    tree = _placed(ast.parse(text), loop.node)
    rounds = next(part for part in ast.walk(tree) if isinstance(part, ast.While))
    rounds.body[0].targets = [target]  # type: ignore[attr-defined]
    rounds.body += [_Moved().visit(statement) for statement in deepcopy(body)]
    TREES[name := f"<round {next(_numbers)}>"] = ast.fix_missing_locations(tree)
    whole = compile(tree, name, "exec", scope.flags, dont_inherit=True)
    code: CodeType = next(code for code in codes_in(whole) if code.co_name == "a_round")
    function = FunctionType(code, scope.namespace, None, None, tuple(scope.cells[x] for x in code.co_freevars))
    function.__kwdefaults__, function.__name__ = {"_ledger_": ledger}, "a round"
    return function
