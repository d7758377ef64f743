"""A *routine* is a function that has been rewritten to run from any of its labels.

    def name(parameters):              # Python binds the arguments, and makes a cell for every variable
        def name(label, machine):      # the body
            nonlocal every, variable
            while True:
                if label == 7: ...     # one basic block
        return name

So a call in progress is just a label and a tuple of cells, which can be read, and made anew.
"""

import ast
import inspect
import symtable
from collections.abc import Iterator
from copy import deepcopy
from types import CellType, CodeType, FunctionType
from typing import Any

from gameprob.programs.rewriting.blocks import LABEL, assignment, live_variables, load
from gameprob.programs.rewriting.layout import MACHINE, RESULT, hook
from gameprob.programs.rewriting.source import FUTURE_FLAGS, Definition, NotRewritable, definition_of
from gameprob.programs.rewriting.statements import Statements
from gameprob.replay.reach import code_facts

__all__ = ["Routine"]

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_READ_THE_FRAME = frozenset({"locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"})


class _Tidier(ast.NodeTransformer):
    """Takes out of a function's own scope what cannot stand beside `nonlocal`, or depends on its parameters."""

    def __init__(self, code: CodeType) -> None:
        self._first = code.co_varnames[: min(code.co_argcount, 1)] if "__class__" in code.co_freevars else ()

    def visit_Global(self, node: ast.stmt) -> ast.stmt:
        return ast.copy_location(ast.Pass(), node)

    visit_Nonlocal = visit_Global

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        return ast.copy_location(ast.Assign([node.target], self.visit(node.value)) if node.value else ast.Pass(), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args and self._first:
            node.args = [load("__class__"), load(*self._first)]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = visit_FunctionDef


class _Membership(ast.NodeTransformer):
    """Has the machine work out `in`, since a set would ask a stand-in only for its hash."""

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if len(node.ops) > 1 or not isinstance(node.ops[0], ast.In | ast.NotIn):
            return node
        test = ast.copy_location(hook("contains", node.left, *node.comparators), node)
        return test if isinstance(node.ops[0], ast.In) else ast.UnaryOp(ast.Not(), test)

    def visit_Lambda(self, node: ast.AST) -> ast.AST:
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_GeneratorExp = visit_Lambda


def _function(name: str, arguments: ast.arguments | list[str], body: list[Any]) -> ast.FunctionDef:
    [node] = ast.parse("def f(): pass").body
    assert isinstance(node, ast.FunctionDef)
    if isinstance(arguments, list):
        arguments = ast.arguments([], list(map(ast.arg, arguments)), None, [], [], None, [])
    node.name, node.args, node.body = name, arguments, body
    return node


def _bare(definition: Definition) -> ast.FunctionDef:
    """A copy without decorators, defaults and annotations, which were worked out when it was defined."""
    node = deepcopy(definition)
    body = [ast.copy_location(ast.Return(node.body), node.body)] if isinstance(node, ast.Lambda) else node.body
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    for part in ast.walk(node.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    return _function("f", node.args, body)


def _scope(node: ast.FunctionDef, code: CodeType) -> symtable.Function:
    text = ast.unparse(_function("outer", list(code.co_freevars), [node]))
    scope: Any = symtable.symtable(text, code.co_filename, "exec")
    for name in ("outer", node.name):
        [scope] = (inner for inner in scope.get_children() if inner.get_name() == name)
    return scope  # type: ignore[no-any-return]


def _inner_code(code: CodeType, name: str) -> CodeType:
    return next(inner for inner in code.co_consts if type(inner) is CodeType and inner.co_name == name)


def _captured(node: ast.FunctionDef) -> set[str]:
    """The names that an inner scope mentions."""
    scopes = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda | ast.GeneratorExp
    inner = (part for statement in node.body for part in ast.walk(statement) if isinstance(part, scopes))
    return {name.id for scope in inner for name in ast.walk(scope) if isinstance(name, ast.Name)}


def _mark_unread(node: ast.FunctionDef) -> None:
    """Each name that it sets and that nothing can read."""
    parts = list(ast.walk(node))
    read = {x.id for x in parts if isinstance(x, ast.Name) and not isinstance(x.ctx, ast.Store)}
    read |= {getattr(x.target, "id", "") for x in parts if isinstance(x, ast.AugAssign)}
    read |= {name for x in parts if isinstance(x, ast.Global | ast.Nonlocal) for name in x.names}
    for name in (x for x in parts if isinstance(x, ast.Name) and x.id not in read):
        name.is_unread = True  # type: ignore[attr-defined]


def _naming(node: ast.FunctionDef) -> Iterator[tuple[set[str], range]]:
    """The variables of each `for` loop and those that are passed to each `choose`, with the lines where they hold."""
    for part in ast.walk(node):
        if isinstance(part, ast.For):
            named, first, last = part.target, part.body[0], part.body[-1]
        elif isinstance(part, ast.Call) and ast.unparse(part.func).endswith("choose"):
            named = first = last = part  # type: ignore[assignment]
        else:
            continue
        names = {x.id for x in ast.walk(named) if isinstance(x, ast.Name)}
        yield names, range(first.lineno, (last.end_lineno or 0) + 1)


class Routine:
    """`variables` names the cells of a call. Those in `shared` may be held by a closure too."""

    def __init__(self, function: Any, labels: Iterator[int], *, has_decisions: bool = False) -> None:
        """In a program that has decisions, more variables are live, so that they can name those."""
        code, self.namespace = function.__code__, function.__globals__
        if code.co_flags & _SUSPENDS:
            raise NotRewritable("is a generator: have it return a list, or move its loop into the caller")
        if readers := _READ_THE_FRAME & code_facts(function).names:
            raise NotRewritable(f"calls {min(readers)}(), which may read any variable: name them instead")
        self.name, node = code.co_name, _bare(definition := definition_of(code))
        scope = _scope(node, code)
        own = list(scope.get_locals())
        if any(name.startswith("__") and not name.endswith("__") for name in own):
            raise NotRewritable("has a variable whose name starts with two underscores: rename it")
        self.shared = _captured(node) | set(code.co_freevars)
        self.origins = {name: (name, definition.lineno) for name in [*own, *code.co_freevars]}
        stores = (x for x in ast.walk(node) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
        self.origins |= {
            x.id: (x.id, x.lineno)
            for x in sorted(stores, key=lambda x: -x.lineno)
            if x.id not in scope.get_parameters()
        }

        def lookup(name: str) -> Any:
            is_global = name not in own and name not in code.co_freevars
            return self.namespace.get(name, function.__builtins__.get(name)) if is_global else None

        naming = list(_naming(node)) if has_decisions else []
        if not has_decisions:
            _mark_unread(node)
        layout = Statements(labels, definition, lookup)
        layout.add(_Tidier(code).generic_visit(node).body)  # type: ignore[attr-defined]
        blocks = list(layout.finished())
        self.start, self.lines, self.tail_calls = blocks[0].label, layout.lines, layout.tail_calls
        self.live = live_variables(blocks)
        for names, lines in naming:
            for label in (label for label, line in self.lines.items() if line in lines and label in self.live):
                self.live[label] |= names & set(own)
        for block in blocks:
            block.statements = list(map(_Membership().visit, block.statements))
        self.origins |= layout.temporaries | {RESULT: ("the result of a call", definition.lineno)}
        own += [*layout.temporaries, RESULT]
        declared = [symbol.get_name() for symbol in scope.get_symbols() if symbol.is_declared_global()]
        tests = (ast.Compare(load(LABEL), [ast.Eq()], [ast.Constant(block.label)]) for block in blocks)
        dispatch: list[ast.stmt] = [ast.If(test, block.statements, []) for test, block in zip(tests, blocks)]
        declarations = [ast.Nonlocal([*own, *code.co_freevars]), *[ast.Global(declared)] * bool(declared)]
        body = _function("<body>", [LABEL, MACHINE], [*declarations, ast.While(ast.Constant(True), dispatch, [])])
        node.body = [body, ast.Return(load("<body>")), *(assignment(name, ast.Constant(None)) for name in own)]
        self._binder = _compiled(node, code)
        self.body = _inner_code(self._binder, "<body>").replace(co_name=code.co_name, co_qualname=code.co_qualname)
        self.variables = self.body.co_freevars
        self.result = self.variables.index(RESULT)

    def cells(
        self, function: FunctionType, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[CellType, ...]:
        """Of a new call of a function that has this code."""
        closure = function.__closure__
        binder = FunctionType(self._binder, self.namespace, None, function.__defaults__, closure)
        binder.__kwdefaults__ = function.__kwdefaults__
        return binder(*arguments, **keywords).__closure__  # type: ignore[no-any-return]


def _compiled(binder: ast.FunctionDef, code: CodeType) -> CodeType:
    """Inside a function that has its free variables, and a class that mangles private names as its own does."""
    *outer, _ = code.co_qualname.split(".")
    classes = [name for name, after in zip(outer, [*outer[1:], ""]) if name.isidentifier() and after != "<locals>"]
    [module] = ast.parse(f"class {classes[-1] if classes else '_'}: pass").body
    assert isinstance(module, ast.ClassDef)
    module.body = [_function("outer", list(code.co_freevars), [binder])]
    tree = ast.fix_missing_locations(ast.Module([module], []))
    whole = compile(tree, code.co_filename, "exec", code.co_flags & FUTURE_FLAGS, dont_inherit=True)
    found = _inner_code(_inner_code(_inner_code(whole, module.name), "outer"), "f")
    if found.co_freevars != code.co_freevars:
        raise NotRewritable("uses super() outside a class: move it into the class")
    return found.replace(co_name=code.co_name, co_qualname=code.co_qualname)
