"""Finds the syntax tree of a function. It counts only if it compiles to the very code that the function has."""

import __future__

import ast
import inspect
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import or_
from types import CodeType
from typing import TypeGuard

__all__ = ["FUTURE_FLAGS", "TREES", "Definition", "NotRewritable", "codes_in", "definition_of"]

Definition = ast.FunctionDef | ast.Lambda
FUTURE_FLAGS = reduce(or_, (getattr(__future__, name).compiler_flag for name in ("annotations", "barry_as_FLUFL")))
TREES: dict[str, ast.Module] = {}  # under the file names of code that was compiled from a tree


class NotRewritable(Exception):
    """Its message goes on from the name of the function."""


@lru_cache(maxsize=16)
def _parsed(text: str) -> ast.Module:
    return ast.parse(text)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if type(inner) is CodeType:
            yield from codes_in(inner)


def _compiles_to(statements: list[ast.stmt], code: CodeType) -> bool:
    flags = code.co_flags & FUTURE_FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return code in codes_in(compile(ast.Module(statements, []), code.co_filename, "exec", flags, dont_inherit=True))


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def _spans(node: ast.Lambda, code: CodeType) -> bool:
    """Whether all the code comes from within its body."""
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    places = (((line, left), (last, right)) for line, last, left, right in code.co_positions() if right)
    is_within = all(start <= first and final <= end for first, final in places)  # type: ignore[operator]
    return is_within and node.lineno == code.co_firstlineno


def _may_define(node: ast.AST, code: CodeType) -> TypeGuard[Definition]:
    if isinstance(node, ast.FunctionDef):
        return (node.name, _first_line(node)) == (code.co_name, code.co_firstlineno)
    return isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and _spans(node, code)


def definition_of(code: CodeType) -> Definition:
    """The tree is shared, so copy it before changing it."""
    try:
        tree = TREES.get(code.co_filename) or _parsed("".join(inspect.findsource(code)[0]))
    except OSError:
        raise NotRewritable("has no source that Python can find: define it in a file, IPython or a notebook") from None
    except SyntaxError:
        tree = ast.Module([], [])
    for statement in tree.body:
        if _first_line(statement) <= code.co_firstlineno <= (statement.end_lineno or 0):
            # IPython compiles each statement alone, which gives other code for calls into an imported module.
            found = [node for node in ast.walk(statement) if _may_define(node, code)]  # the innermost comes last
            if found and (_compiles_to([statement], code) or _compiles_to(tree.body, code)):
                return found[-1]
    raise NotRewritable("is not what its source now says: if the file was edited, import it again")
