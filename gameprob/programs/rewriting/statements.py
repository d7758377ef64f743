"""Lays out the statements of a function as basic blocks, with a stop before each statement and each call.

Whatever has no rule here, such as `try` or `with`, stays whole within one block, and Python runs it as it is.
"""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from gameprob.programs.redirection import silent
from gameprob.programs.rewriting.blocks import Block, load
from gameprob.programs.rewriting.expressions import Expressions, has_call
from gameprob.programs.rewriting.layout import RESULT

__all__ = ["Statements"]

_MAY_ACT = (ast.Call, ast.NamedExpr, ast.Starred, ast.comprehension, ast.In, ast.NotIn)


class _Loop(NamedTuple):
    head: Block
    end: Block


class _Exits(ast.NodeTransformer):
    """Turns the `break` and `continue` that leave a whole statement into jumps."""

    def __init__(self, block: Block, loop: _Loop) -> None:
        self._block, self._loop = block, loop

    def visit_Break(self, node: ast.Break) -> list[ast.stmt]:
        return [*self._block.jump(self._loop.end), ast.Continue()]

    def visit_Continue(self, node: ast.Continue) -> list[ast.stmt]:
        return [*self._block.jump(self._loop.head), ast.Continue()]

    def visit_For(self, node: ast.For | ast.While) -> ast.stmt:
        """Only those in its `else` leave it."""
        self.generic_visit(after := ast.Module(node.orelse, []))
        node.orelse = after.body
        return node

    visit_While = visit_For


class Statements(Expressions):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._loops: list[_Loop] = []
        self.tail_calls: dict[int, str | None] = {}  # after these, it returns the result, plus any such variable

    def add(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.place = statement
            self.stop(is_statement=True)
            getattr(self, f"_{type(statement).__name__.lower()}", self._whole)(statement)

    def _whole(self, node: ast.stmt) -> None:
        self.emit(_Exits(self.block, self._loops[-1]).generic_visit(node) if self._loops else node)
        self.begin(self.new_block())

    def _expr(self, node: ast.Expr) -> None:
        if not self._only_prints(node.value):
            self.emit(ast.Expr(self.value(node.value)))

    def _only_prints(self, node: ast.expr) -> bool:
        """Nothing is printed, so what this reads need not be kept."""
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            return False
        may_act = any(isinstance(part, _MAY_ACT) for part in ast.walk(node) if part is not node)
        return self._lookup(node.func.id) is silent and not may_act

    def _assign(self, node: ast.Assign) -> None:
        [target, *others], value = node.targets, self.value(node.value)
        if has_call(target) and not others and isinstance(target, ast.Attribute | ast.Subscript):
            value, target = self.kept(value, node.value), self.value(target)
        self.emit(ast.Assign([target, *others], value))

    def _augassign(self, node: ast.AugAssign) -> None:
        """Python reads the target before it works out the value."""
        if not has_call(node):
            self.emit(node)
            return
        target: Any = node.target
        if not isinstance(target, ast.Name):
            target.value = self.kept(self.value(target.value), target.value)
        if isinstance(target, ast.Subscript):
            target.slice = self.kept(self.value(target.slice), target.slice)
        read = type(target)(**dict(ast.iter_fields(target)) | {"ctx": ast.Load()})
        old = self.temporary(read, read)
        self.emit(ast.AugAssign(ast.Name(old, ast.Store()), node.op, self.value(node.value)))
        self.emit(ast.Assign([target], load(old)))

    def _return(self, node: ast.Return) -> None:
        whole = node.value or ast.Constant(None)
        if isinstance(whole, ast.IfExp):
            first, second = (ast.copy_location(ast.Return(x), x) for x in (whole.body, whole.orelse))
            self._if(ast.If(whole.test, [first], [second]))
            return
        added = None
        if _adds_to_call(whole):
            whole = self._with_addend(whole)
            [added] = (side.id for side in (whole.left, whole.right) if isinstance(side, ast.Name))
        value = self.value(whole)
        parts = [value.left, value.right] if added else [value]  # type: ignore[attr-defined]
        if not self.block.statements and any(isinstance(x, ast.Name) and x.id == RESULT for x in parts):
            self.tail_calls[self.block.label] = added
        self.emit(ast.Return(value))
        self.begin(self.new_block(), is_reached=False)

    def _with_addend(self, node: Any) -> ast.BinOp:
        """The same sum, in which what is added to the call is a temporary."""
        if isinstance(node.right, ast.Call):
            return ast.BinOp(load(self.temporary(self.value(node.left), node.left)), node.op, node.right)
        return ast.BinOp(node.left, node.op, load(self.temporary(node.right, node.right)))

    def _if(self, node: ast.If) -> None:
        other, end = self.new_block(), self.new_block()
        self.unless(self.value(node.test), other)
        self.add(node.body)
        self.go(end)
        self.begin(other, is_reached=False)
        self.add(node.orelse)
        self.begin(end)

    def _match(self, node: ast.Match) -> None:
        subject, end = self.value(node.subject), self.new_block()
        starts = [self.new_block() for _ in node.cases]
        jumps = [[*self.block.jump(start), ast.Continue()] for start in starts]
        self.emit(ast.Match(subject, [ast.match_case(x.pattern, x.guard, jump) for x, jump in zip(node.cases, jumps)]))
        for start, case in zip(starts, node.cases):
            self.go(end)
            self.begin(start, is_reached=False)
            self.add(case.body)
        self.begin(end)

    def _while(self, node: ast.While) -> None:
        self.begin(head := self.new_block())
        self.stop(is_statement=True)
        self.unless(self.value(node.test), done := self.new_block())
        self._loop(node, head, done)

    def _for(self, node: ast.For) -> None:
        done = self.new_block()
        self._loop(node, self.each(node.target, node.iter, done), done)

    def _loop(self, node: ast.For | ast.While, head: Block, done: Block) -> None:
        self._loops.append(_Loop(head, end := self.new_block()))
        self.add(node.body)
        self._loops.pop()
        self.go(head)
        self.begin(done, is_reached=False)
        self.add(node.orelse)
        self.begin(end)

    def _break(self, node: ast.Break | ast.Continue) -> None:
        self.go(self._loops[-1].end if isinstance(node, ast.Break) else self._loops[-1].head)
        self.begin(self.new_block(), is_reached=False)

    _continue = _break

    def finished(self) -> Iterator[Block]:
        self.emit(ast.Return(None))
        yield from self.blocks


def _adds_to_call(node: ast.expr) -> bool:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)):
        return False
    return isinstance(node.right, ast.Call) or (
        isinstance(node.left, ast.Call) and isinstance(node.right, ast.Constant)
    )
