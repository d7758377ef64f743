"""Writes basic blocks, one after another."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from gameprob.programs.rewriting.blocks import Block, assignment, load

__all__ = ["MACHINE", "RESULT", "Layout", "hook"]

MACHINE, RESULT = "<machine>", "<result>"  # the variables that hold the hooks, and what the last call gave


def hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(load(MACHINE), name, ast.Load()), list(arguments), [])


class Layout:
    """What it writes is put at the line of `place`, for tracebacks."""

    def __init__(self, labels: Iterator[int], place: ast.AST) -> None:
        self._labels, self.place = labels, place
        self.block = self.new_block()
        self.blocks = [self.block]
        self.lines: dict[int, int] = {}  # of the labels from which a run may go on
        self.temporaries: dict[str, tuple[str, int]] = {}  # the text and the line of what each holds
        self._is_fresh = True  # no call has been made since the last stop

    def new_block(self) -> Block:
        return Block(next(self._labels))

    def emit(self, statement: Any) -> None:
        self.block.statements.append(statement)
        if not hasattr(statement, "lineno"):
            ast.copy_location(statement, self.place)

    def begin(self, block: Block, *, is_reached: bool = True) -> None:
        """Write into it from now on. If it is reached, the present block leads to it."""
        if is_reached:
            self.emit(*self.block.jump(block))
        self.blocks.append(block)
        self.block = block

    def go(self, target: Block) -> None:
        self.emit(*self.block.jump(target))

    def unless(self, test: ast.expr, target: Block) -> None:
        after = self.new_block()
        self.emit(ast.If(test, self.block.jump(after), self.block.jump(target)))
        self.begin(after, is_reached=False)

    def _resumable(self, block: Block) -> ast.Constant:
        self.lines[block.label] = self.place.lineno  # type: ignore[attr-defined]
        return ast.Constant(block.label)

    def stop(self, *, is_statement: bool) -> None:
        """A place at which the machine may cut the run."""
        if self.block.statements:
            self.begin(self.new_block())
        self.emit(ast.Expr(hook("before_statement" if is_statement else "before_call", self._resumable(self.block))))
        self._is_fresh = True

    def call(self, function: ast.expr, arguments: list[ast.expr], keywords: list[ast.keyword]) -> ast.Name:
        """None of its parts holds a call. The result lasts until the next one."""
        if not self._is_fresh:
            self.stop(is_statement=False)
        after = self.new_block()
        self.emit(assignment(RESULT, ast.Call(hook("callee", self._resumable(after), function), arguments, keywords)))
        self.begin(after)
        self._is_fresh = False
        return load(RESULT)

    def variable(self, text: str) -> str:
        name = f"<{len(self.temporaries)}>"
        self.temporaries[name] = text, self.place.lineno  # type: ignore[attr-defined]
        return name

    def temporary(self, value: ast.expr, origin: ast.AST) -> str:
        """A new variable with this value. Messages call it by the text of `origin`."""
        self.emit(assignment(name := self.variable(self.text(origin)), value))
        return name

    def kept(self, value: ast.expr, origin: ast.AST) -> ast.expr:
        """The value as it is now, whatever is called before it is used."""
        is_settled = isinstance(value, ast.Constant) or (isinstance(value, ast.Name) and value.id in self.temporaries)
        return value if is_settled else load(self.temporary(value, origin))

    def text(self, node: ast.AST) -> str:
        texts = {name: text for name, (text, _) in self.temporaries.items()}
        return re.sub(r"<\d+>", lambda name: texts.get(name[0], name[0]), ast.unparse(node))
