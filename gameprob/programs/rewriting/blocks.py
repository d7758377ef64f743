"""A control-flow graph of basic blocks, and the variables that are live at the start of each."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

__all__ = ["LABEL", "Block", "assignment", "live_variables", "load"]

LABEL = "<label>"  # the variable that says which block is next; no user can write such a name


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assignment(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value)


@dataclass(eq=False)
class Block:
    """It leaves by a jump, which may lie inside one of its statements."""

    label: int
    statements: list[ast.stmt] = field(default_factory=list)
    successors: list["Block"] = field(default_factory=list)

    def jump(self, target: "Block") -> list[ast.stmt]:
        """Statements that go there, for use inside this block."""
        self.successors.append(target)
        return [assignment(LABEL, ast.Constant(target.label))]


def _read(statement: ast.stmt) -> Iterator[str]:
    """With the names in any function that it defines, which may read them later."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            yield node.target.id


def _stored(target: ast.expr) -> Iterator[str]:
    if isinstance(target, ast.Name):
        yield target.id
    elif isinstance(target, ast.Tuple | ast.List):
        for part in target.elts:
            yield from _stored(part)


def _surely_set(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Assign):
        return {name for target in statement.targets for name in _stored(target)}
    return {statement.name} if isinstance(statement, ast.FunctionDef) else set()


def live_variables(blocks: list[Block]) -> dict[int, set[str]]:
    """Under each label, the names that may be read before they are set. No block sets one after it may have left."""
    live: dict[int, set[str]] = {}
    killed: dict[int, set[str]] = {}
    for block in blocks:
        live[block.label], killed[block.label] = set(), set()
        for statement in block.statements:
            live[block.label] |= set(_read(statement)) - killed[block.label]
            killed[block.label] |= _surely_set(statement)
    has_grown = True
    while has_grown:
        has_grown = False
        for block in reversed(blocks):
            later = set().union(*(live[after.label] for after in block.successors)) - killed[block.label]
            if not later <= live[block.label]:
                live[block.label] |= later
                has_grown = True
    return live
